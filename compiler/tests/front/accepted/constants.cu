// Literals, promotions and the constant evaluator.
template <class A, class B> struct Same { static constexpr bool value = false; };
template <class A> struct Same<A, A> { static constexpr bool value = true; };
#define HAS_TYPE(expr, type) static_assert(Same<decltype(expr), type>::value, #expr)

constexpr int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
constexpr int collatz(long n) {
    int steps = 0;
    do {
        switch (n % 2) {
        case 0: n /= 2; break;
        default: n = 3 * n + 1;
        }
        ++steps;
    } while (n != 1);
    return steps;
}
constexpr int length(const char *s) { int n = 0; while (*s++) n++; return n; }
constexpr void twice(int &n) { n <<= 1; }
constexpr int doubled(int n) { twice(n); return n; }
struct Table {
    int v[5];
    constexpr Table() : v{} { for (int i = 0; i < 5; i++) v[i] = i * i; }
};
const int rows = 3, cols = rows + 1;
constexpr int primes[] = {2, 3, 5, 7};
enum { A, B = A + 4, C };
enum class Small : unsigned char { X = 255 };
enum Wide { Big = 1LL << 40 };

__global__ void k(int *out, char c, unsigned short us, unsigned u, long l, float f) {
    HAS_TYPE(c + c, int);
    HAS_TYPE(-us, int);
    HAS_TYPE(u + 1, unsigned);
    HAS_TYPE(u + l, long);
    HAS_TYPE(1ul + 1ll, unsigned long long);
    HAS_TYPE(c << l, int);
    HAS_TYPE(f * 2.0, double);
    HAS_TYPE(c ? c : us, int);
    HAS_TYPE(out - out, long);
    HAS_TYPE(*out, int &);
    HAS_TYPE(2147483648, long);
    HAS_TYPE(0x80000000, unsigned);
    HAS_TYPE(threadIdx.x + 0, unsigned);
    static_assert(1'000 == 01750 && 0b101 == 5 && 0x1.8p1f == 3 && 1e2 == 100 && .5f == 0.5);
    static_assert('\n' == 10 && '\x7f' == 127 && '\377' == -1 && sizeof("a\0b" "c") == 5);
    static_assert(-1 > 0u && -7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4 && (unsigned char)300 == 44);
    static_assert(1 + 2 * 3 - 4 - 1 == 2 && (1 | 2 ^ 3 & 1) == 3 && 1 << 2 + 1 == 8 && !0 + !0 == 2);
    static_assert(gcd(12, 18) == 6 && collatz(27) == 111 && length("four") == 4 && doubled(4) == 8);
    static_assert(Table().v[4] == 16 && primes[3] == 7 && sizeof primes == 16);
    static_assert(C == 5 && sizeof(Small) == 1 && int(Small::X) == 255 && sizeof(Wide) == 8);
    const int local = cols * 2;
    __shared__ int tile[rows][local + gcd(4, 6)];
    static_assert(sizeof(tile) == 120 && sizeof(tile[0]) / sizeof **tile == 10);
    *out = tile[0][0] + primes[u];
}
