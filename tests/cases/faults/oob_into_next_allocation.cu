// One key is far larger than the table. The read skips over any small gap after the
// table and lands in the big buffer that was allocated next.
#include <cstdio>

__global__ void look_up(const int *table, const int *keys, int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int key = keys[i];
        out[i] = table[key]; // FAULT: out-of-bounds
    }
}

int main() {
    const int n = 64, table_size = 128, out_size = 1 << 18;
    int h[n];
    for (int i = 0; i < n; i++) h[i] = 2 * i;
    h[41] = 20000;
    int *table, *out, *keys;
    cudaMalloc(&table, table_size * sizeof(int));
    cudaMalloc(&out, out_size * sizeof(int));
    cudaMalloc(&keys, sizeof h);
    cudaMemset(table, 0, table_size * sizeof(int));
    cudaMemset(out, 0, out_size * sizeof(int));
    cudaMemcpy(keys, h, sizeof h, cudaMemcpyHostToDevice);
    look_up<<<1, n>>>(table, keys, out, n);
    cudaMemcpy(h, out, sizeof h, cudaMemcpyDeviceToHost);
    printf("%d\n", h[41]);
    cudaFree(table);
    cudaFree(out);
    cudaFree(keys);
    return 0;
}

// REPAIR: = table[key] => = key < 128 ? table[key] : -1
