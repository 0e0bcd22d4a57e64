// Rows of ten floats: every second row starts 8 bytes off a 16-byte boundary.
#include <cstdio>

__global__ void head_sum(const float *matrix, float *out, int cols) {
    int row = threadIdx.x;
    const float4 *head = reinterpret_cast<const float4 *>(matrix + row * cols);
    float4 v = *head; // FAULT: misaligned
    out[row] = v.x + v.y + v.z + v.w;
}

int main() {
    const int rows = 32, cols = 10;
    float h[rows * cols];
    for (int i = 0; i < rows * cols; i++) h[i] = (float)i;
    float *matrix, *out;
    cudaMalloc(&matrix, sizeof h);
    cudaMalloc(&out, rows * sizeof(float));
    cudaMemcpy(matrix, h, sizeof h, cudaMemcpyHostToDevice);
    head_sum<<<1, rows>>>(matrix, out, cols);
    cudaMemcpy(h, out, rows * sizeof(float), cudaMemcpyDeviceToHost);
    printf("%g\n", h[1]);
    cudaFree(matrix);
    cudaFree(out);
    return 0;
}

// REPAIR: cols = 10 => cols = 12
