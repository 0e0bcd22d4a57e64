// Blocks inside a grid run code without edge tests, and a block goes through a long grid-stride loop together.
#include <stdio.h>

const int WIDTH = 141, HEIGHT = 75, COUNT = 300001;

__host__ __device__ int neighbours(const int *in, int x, int y) {
    int clamped = in[min(max(y - 1, 0), HEIGHT - 1) * WIDTH + min(x + 2, WIDTH - 1)];
    int wrapped = in[(y + 1) % HEIGHT * WIDTH + (x + WIDTH - 1) % WIDTH];
    return 3 * clamped + 5 * wrapped + (x >= 20 ? in[y * WIDTH + x - 20] : 1);
}

__global__ void stencil(const int *in, int *out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < WIDTH && y < HEIGHT) out[y * WIDTH + x] = neighbours(in, x, y);
}

__global__ void sum(const int *in, int *total, int n) {
    __shared__ int parts[256];
    int part = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) part += in[i];
    parts[threadIdx.x] = part;
    __syncthreads();
    atomicAdd(total, parts[255 - threadIdx.x]);
}

int main() {
    int *in, *out, bad = 0, total = 0;
    cudaMallocManaged(&in, (COUNT + 4096) * sizeof(int));
    cudaMallocManaged(&out, WIDTH * HEIGHT * sizeof(int));
    for (int i = 0; i < COUNT + 4096; i++) in[i] = i * 37 % 1009;
    stencil<<<dim3(9, 10), dim3(16, 8)>>>(in, out);
    cudaDeviceSynchronize();
    for (int i = 0; i < WIDTH * HEIGHT; i++) bad += out[i] != neighbours(in, i % WIDTH, i / WIDTH);

    *out = 0;
    sum<<<12, 256>>>(in, out, COUNT);
    cudaDeviceSynchronize();
    for (int i = 0; i < COUNT; i++) total += in[i];
    bad += *out != total;
    puts(bad ? "FAIL" : "PASS");
    return bad != 0;
}
