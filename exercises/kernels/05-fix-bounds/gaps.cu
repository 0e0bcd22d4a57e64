// This kernel finds the `n - 1` gaps between `n` times. Its answers are right, and yet it has a bug. Fix it.
//
// A GPU seldom notices an access just outside an array, so such a bug can hide for years. The sanitizer watches every
// access. Compare `minicuda run gaps.cu` with `minicuda check gaps.cu`.
//
// The launch has at least `n` threads.
//
// launch: gaps<<<1, 8>>>([1, 3, 4, 9, 20], zeros(4), 5)
__global__ void gaps(const int *times, int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int gap = times[i + 1] - times[i];
    if (i < n - 1) out[i] = gap;
}
