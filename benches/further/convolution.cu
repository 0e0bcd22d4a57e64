// A 7 x 7 convolution of an image, with its filter in constant memory and zeros beyond the edges.
#include "bench.h"

__constant__ float filter[15 * 15];

__global__ void convolution(const float *in, float *out, int width, int height, int radius) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float sum = 0.0f;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            int row = y + dy, col = x + dx;
            if (row >= 0 && row < height && col >= 0 && col < width)
                sum += filter[(dy + radius) * (2 * radius + 1) + dx + radius] * in[row * width + col];
        }
    out[y * width + x] = sum;
}

int main() {
    const int width = 1500, height = 1000, radius = 3, side = 2 * radius + 1;
    std::vector<float> in = uniform(width * height), weights = uniform(side * side);
    check(cudaMemcpyToSymbol(filter, weights.data(), side * side * sizeof(float)));
    float *d_in = upload(in), *d_out = upload(in);
    dim3 block(16, 16), grid((width + 15) / 16, (height + 15) / 16);
    float ms = best_ms([&] { convolution<<<grid, block>>>(d_in, d_out, width, height, radius); });

    std::vector<float> out = download(d_out, in.size());
    for (int i = 0; i < width * height; i += 7) {
        double want = 0;
        for (int k = 0; k < side * side; k++) {
            int row = i / width + k / side - radius, col = i % width + k % side - radius;
            if (row >= 0 && row < height && col >= 0 && col < width) want += weights[k] * in[row * width + col];
        }
        expect_near(out[i], want, 1e-4, i);
    }
    printf("best_ms %.4f\n", ms);
}
