// Coalescing, with nothing else in the way: every step copies the same number of floats, and only their
// addresses differ. Memory moves in aligned sectors of 32 bytes, and a warp pays for each one it touches.
//
// In `minicuda profile`, watch the sectors per request: 32, 32, 8, 5 and 4 for a warp of 32, then 16 for a
// quarter as many requests.
//
//     minicuda profile kernels/copy.cu [-- FLOATS]
//
// Small size: 4096
#include "ladder.h"

const int BLOCK = 256;

__device__ __forceinline__ void copy_one(const float *in, float *out, int stride, int offset) {
    int i = (blockIdx.x * blockDim.x + threadIdx.x) * stride + offset;
    out[i] = in[i];
}

// 1. Lanes 128 bytes apart, as when walking down a column. Each has a cache line to itself.
__global__ void copy_stride_32(const float *in, float *out) { copy_one(in, out, 32, 0); }

// 2. Lanes 32 bytes apart, as for one field of an array of structs. They share lines, but still no sectors:
// seven eighths of what moves is wasted.
__global__ void copy_stride_8(const float *in, float *out) { copy_one(in, out, 8, 0); }

// 3. Every other float. Half of each sector is used.
__global__ void copy_stride_2(const float *in, float *out) { copy_one(in, out, 2, 0); }

// 4. Adjacent floats that start inside a sector. A warp touches one sector too many, but its neighbour wants
// the rest of that one, so the caches hide most of the cost.
__global__ void copy_offset(const float *in, float *out) { copy_one(in, out, 1, 1); }

// 5. Adjacent and aligned: every byte that moves is wanted.
__global__ void copy_aligned(const float *in, float *out) { copy_one(in, out, 1, 0); }

// 6. Four floats per thread. The sectors are the same, with a quarter of the instructions.
__global__ void copy_float4(const float *in, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    ((float4 *)out)[i] = ((const float4 *)in)[i];
}

int main(int argc, char **argv) {
    int n = size_argument(argc, argv, 1 << 19, 4 * BLOCK, 1 << 23);
    std::vector<float> values = random_values<float>(32 * n, 1 << 16);
    DeviceArray<float> in(values);

    Ladder ladder;
    auto step = [&](const char *name, void (*kernel)(const float *, float *), int threads, int stride,
                    int offset) {
        std::vector<float> want(n * stride + offset);
        for (int i = offset; i < n * stride + offset; i += stride) want[i] = values[i];
        DeviceArray<float> out(want.size());
        float ms = time_launch([&] { kernel<<<threads / BLOCK, BLOCK>>>(in, out); });
        ladder.report(name, ms, 8.0 * n, "GB/s", out.read() == want);
    };
    step("stride 32", copy_stride_32, n, 32, 0);
    step("stride 8", copy_stride_8, n, 8, 0);
    step("stride 2", copy_stride_2, n, 2, 0);
    step("offset by one float", copy_offset, n, 1, 1);
    step("aligned", copy_aligned, n, 1, 0);
    step("float4", copy_float4, n / 4, 1, 0);
    return ladder.finish();
}
