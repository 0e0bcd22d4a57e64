// Constructors, methods, operators, conversions and overload ranking.
struct Vec {
    float x = 1, y = x + 1;
    constexpr Vec() = default;
    constexpr Vec(float x, float y) : y(y), x(x) {}
    constexpr explicit Vec(float both) : Vec(both, both) {}
    constexpr Vec &operator+=(const Vec &o) { x += o.x; y += o.y; return *this; }
    constexpr float operator[](int i) const { return i ? y : x; }
    constexpr float operator()(float k) const { return k * x; }
    constexpr explicit operator bool() const { return x != 0; }
    constexpr int which() { return 1; }
    constexpr int which() const { return 2; }
    static constexpr Vec zero() { return {0, 0}; }
    friend constexpr Vec operator+(Vec a, const Vec &b) { return a += b; }
    __device__ float norm() const;
    void print(std::ostream &out) const { out << x; }
};
__device__ float Vec::norm() const { return sqrtf(x * x + this->y * y); }
struct Meters {
    int value;
    constexpr Meters(int value) : value(value) {}
    constexpr operator int() const { return value; }
};
struct Pair { Vec ends[2]; int id; };
enum Flags { One = 1, Two = 2 };
constexpr Flags operator|(Flags a, Flags b) { return Flags(int(a) + int(b) + 4); }

constexpr int pick(int) { return 1; }
constexpr int pick(double) { return 2; }
constexpr int pick(const char *) { return 3; }
constexpr int pick(Vec &) { return 4; }
constexpr int pick(const Vec &) { return 5; }
constexpr int pick(Vec &&) { return 6; }
constexpr int pick(bool) { return 7; }
constexpr int of_variable() { Vec v; return pick(v) * 10 + v.which(); }
constexpr int span(Meters m) { return m + 1; }
__device__ float fmaxf(float a, float b) { return a > b ? a : b; }

__global__ void k(Vec *out, Pair pair) {
    constexpr Vec fixed;
    static_assert(fixed.y == 2 && fixed.which() == 2 && of_variable() == 41);
    static_assert((Vec(2) + Vec{1, 3})[1] == 5 && Vec(3)(2) == 6 && !Vec::zero());
    static_assert(pick('a') == 1 && pick(1.f) == 2 && pick("s") == 3 && pick(One) == 1 && pick(1 < 2) == 7);
    static_assert(pick(fixed) == 5 && pick(Vec()) == 6 && pick(Meters(1)) == 1 && span(4) == 5);
    static_assert((One | Two) == 7 && (One | 2) == 3);
    static_assert(Pair{}.ends[1].y == 2 && Pair{{{5, 6}}, 7}.ends[1].x == 1);
    Vec several[3];
    *out = pair.id ? several[2] : pair.ends[0] + Vec(fmaxf(fixed.norm(), 0));
}

// Outside the class, only its parameters say whether an overload is the static one.
struct Counter {
    int count;
    static constexpr int next(int from);
    constexpr int next() const;
};
constexpr int Counter::next(int from) { return from + 1; }
constexpr int Counter::next() const { return next(count); }

struct Tracked { __device__ Tracked() {} __device__ Tracked(const Tracked &) {} };
struct NoneTracked { int id; Tracked rows[2][0]; };

__device__ int members(const NoneTracked &none) {
    static_assert(Counter{3}.next() == 4 && Counter::next(1) == 2);
    NoneTracked copy = none;
    return copy.id;
}
