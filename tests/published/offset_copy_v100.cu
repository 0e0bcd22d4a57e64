// A copy that starts on a sector boundary, then one float past it. The length and the block are not stated:
// 2^24 floats are far more than L2 holds, and 256 threads are usual.
#include "published.h"

__global__ void copy_from_offset(const float *in, float *out, int offset) {
    int i = blockIdx.x * blockDim.x + threadIdx.x + offset;
    out[i] = in[i];
}

int main() {
    const int n = 1 << 24, block = 256;
    float *in = device_array<float>(n + 1), *out = device_array<float>(n + 1);
    copy_from_offset<<<n / block, block>>>(in, out, 0);
    copy_from_offset<<<n / block, block>>>(in, out, 1);
    return finish();
}
