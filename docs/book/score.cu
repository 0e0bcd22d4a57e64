// launch: score<<<1, 8>>>(6, 4, iota(24), zeros(6))
#define LIMIT 10
__global__ void score(int rows, int cols, const float *in, float *out) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int k = 0; k < cols; k++) {
        float x = in[row * cols + k];
        if (x > LIMIT) x = x * 0.5f;
        sum += x;
    }
    out[row] = sum / cols;
}
