// The softmax of each row of a matrix: a block to a row, with two reductions in shared memory.
#include "bench.h"

#define BLOCK 128

__global__ void softmax(const float *in, float *out, int cols) {
    __shared__ float partial[BLOCK];
    int tid = threadIdx.x;
    const float *row = in + blockIdx.x * cols;
    float *result = out + blockIdx.x * cols;
    float largest = -INFINITY;
    for (int i = tid; i < cols; i += BLOCK) largest = fmaxf(largest, row[i]);
    partial[tid] = largest;
    __syncthreads();
    for (int s = BLOCK / 2; s > 0; s /= 2) {
        if (tid < s) partial[tid] = fmaxf(partial[tid], partial[tid + s]);
        __syncthreads();
    }
    largest = partial[0];
    __syncthreads();

    float sum = 0.0f;
    for (int i = tid; i < cols; i += BLOCK) sum += result[i] = expf(row[i] - largest);
    partial[tid] = sum;
    __syncthreads();
    for (int s = BLOCK / 2; s > 0; s /= 2) {
        if (tid < s) partial[tid] += partial[tid + s];
        __syncthreads();
    }
    for (int i = tid; i < cols; i += BLOCK) result[i] /= partial[0];
}

int main() {
    const int rows = 4096, cols = 1000;
    std::vector<float> in = uniform(rows * cols);
    for (float &x : in) x *= 16;
    float *d_in = upload(in), *d_out = upload(in);
    float ms = best_ms([&] { softmax<<<rows, BLOCK>>>(d_in, d_out, cols); });

    std::vector<float> out = download(d_out, in.size());
    for (int start = 0; start < rows * cols; start += 5 * cols) {
        double sum = 0;
        for (int i = start; i < start + cols; i++) sum += exp(in[i]);
        for (int i = start; i < start + cols; i++) expect_near(out[i], exp(in[i]) / sum, 1e-6, i);
    }
    printf("best_ms %.4f\n", ms);
}
