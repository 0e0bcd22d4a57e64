// The transcendental functions, within the errors that CUDA documents.

#include "overloads.h"

// In a template on T, the constant for floats or the one for doubles.
#define PICK(for_float, for_double) (sizeof(T) == 4 ? (T)(for_float) : (T)(for_double))

// ln 2 in two parts. The first is so short that multiplying it by an exponent is exact.
#define LN2_HIGH PICK(0x1.62e4p-1, 0x1.62e42fefa38p-1)
#define LN2_LOW PICK(1.4286068e-06f, 5.497923018708371e-14)

#include "polynomial.h"
#include "exp.h"
#include "log.h"
#include "power.h"
#include "trig.h"
#include "erf.h"
#include "gamma.h"

#undef LN2_LOW
#undef LN2_HIGH
#undef PICK
#undef THROUGH_DOUBLE
#undef BINARY
#undef UNARY
#undef BINARY_OVERLOADS
#undef UNARY_OVERLOADS
#undef IN_STD
