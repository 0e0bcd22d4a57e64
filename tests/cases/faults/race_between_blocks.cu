// __syncthreads() orders one block only. At each block's edge the neighbouring cell
// belongs to another block.
#include <cstdio>

__global__ void diffuse(float *cells, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    bool inner = i > 0 && i < n - 1;
    float next = 0.0f;
    if (inner) next = 0.5f * (cells[i - 1] + cells[i + 1]); // FAULT: race
    __syncthreads();
    if (inner) cells[i] = next; // FAULT: race
}

int main() {
    const int n = 256;
    float h[n];
    for (int i = 0; i < n; i++) h[i] = (float)(i * i);
    float *cells;
    cudaMalloc(&cells, sizeof h);
    cudaMemcpy(cells, h, sizeof h, cudaMemcpyHostToDevice);
    diffuse<<<4, 64>>>(cells, n);
    cudaMemcpy(h, cells, sizeof h, cudaMemcpyDeviceToHost);
    printf("%g\n", h[64]);
    cudaFree(cells);
    return 0;
}

// REPAIR: <<<4, 64>>> => <<<1, 256>>>
