// Set `out[i]` to the sum of the seven elements from `in[i - 3]` to `in[i + 3]`. Those outside the array count as 0.
//
// Neighbouring threads need nearly the same elements, so load them once, into shared memory. The threads at the ends
// of a block also need three elements that belong to the next block or the last. This border is called the halo.
//
// Blocks have 64 threads, and the launch has at least `n`.
// Budget: 1.5 loads from global memory for each element, where the plain way takes 7.
//
// launch: window_sum<<<1, 64>>>(ones(10), zeros(10), 10)
constexpr int BLOCK = 64, RADIUS = 3;

__global__ void window_sum(const int *in, int *out, int n) {
    // TODO
}
