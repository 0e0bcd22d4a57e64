// Each side of the block is allowed, but 64 x 64 is more than 1024 threads.
#include <cstdio>

__global__ void gradient(unsigned char *image, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    image[y * width + x] = (unsigned char)(x + y);
}

int main() {
    const int width = 64;
    unsigned char h[width * width];
    unsigned char *image;
    cudaMalloc(&image, sizeof h);
    cudaMemset(image, 0, sizeof h);
    dim3 block(width, width);
    gradient<<<1, block>>>(image, width); // FAULT: launch-config
    cudaMemcpy(h, image, sizeof h, cudaMemcpyDeviceToHost);
    printf("%d\n", h[width * width - 1]);
    cudaFree(image);
    return 0;
}

// REPAIR: block(width, width) => block(32, 32)
// REPAIR: <<<1, block>>> => <<<dim3(2, 2), block>>>
