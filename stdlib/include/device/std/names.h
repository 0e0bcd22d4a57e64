// The names that C++ also has in `std`, beside those that `math/overloads.h` puts there.

namespace std {
using ::size_t; using ::ptrdiff_t; using ::intptr_t; using ::uintptr_t; using ::intmax_t; using ::uintmax_t;
using ::clock_t; using ::int8_t; using ::uint8_t; using ::int16_t; using ::uint16_t; using ::int32_t;
using ::uint32_t; using ::int64_t; using ::uint64_t; using ::printf; using ::memcpy; using ::memset;
using ::clock; using ::abs; using ::labs; using ::llabs; using ::isnan;
using ::isinf; using ::isfinite; using ::signbit; using ::fma; using ::fmaf; using ::frexp; using ::frexpf;
using ::modf; using ::modff; using ::ldexp; using ::ldexpf; using ::scalbn; using ::scalbnf; using ::scalbln;
using ::scalblnf; using ::ilogb; using ::ilogbf; using ::lround; using ::lroundf; using ::llround;
using ::llroundf; using ::lrint; using ::lrintf; using ::llrint; using ::llrintf; using ::remquo;
using ::remquof; using ::nan; using ::nanf;
using ::malloc; using ::free;
using nullptr_t = decltype(nullptr);
enum class byte : unsigned char {};
}
