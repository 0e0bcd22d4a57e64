// What is declared first and defined later is one thing.
enum class Colour : int;
constexpr int rank(Colour colour);
enum class Colour : int { Red, Green };
constexpr int rank(Colour colour) { return int(colour) + 1; }

__device__ int twice(int), thrice(int);
struct Pair {
    __device__ int first(), second();
};

__global__ void k(int *out, Pair pair) {
    static_assert(rank(Colour::Green) == 2);
    *out = twice(1) + thrice(2) + pair.first() + pair.second();
}

__device__ int twice(int x) { return 2 * x; }
__device__ int thrice(int x) { return 3 * x; }
__device__ int Pair::first() { return 1; }
__device__ int Pair::second() { return 2; }
