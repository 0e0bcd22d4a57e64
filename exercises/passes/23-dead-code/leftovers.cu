// Only the last of the dead values is unused. The others are used, but by dead code.
// launch: leftovers<<<1, 32>>>(iota(32), zeros(32))
__global__ void leftovers(const int *in, int *out) {
    int x = in[threadIdx.x];
    int square = x * x;
    int cubic = square * x + 3 * square - 7 * x;
    int result = (cubic >> 2) ^ (cubic + square);
    result = x + 1;
    out[threadIdx.x] = result;
}
