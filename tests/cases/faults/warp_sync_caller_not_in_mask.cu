// The mask names sixteen lanes, and all thirty-two make the call.
#include <cstdio>

__global__ void broadcast(int *data) {
    int mine = data[threadIdx.x];
    int first = __shfl_sync(0xffff, mine, 0); // FAULT: warp-sync
    data[threadIdx.x] = mine - first;
}

int main() {
    int h[32];
    for (int i = 0; i < 32; i++) h[i] = 100 + i;
    int *data;
    cudaMalloc(&data, sizeof h);
    cudaMemcpy(data, h, sizeof h, cudaMemcpyHostToDevice);
    broadcast<<<1, 32>>>(data);
    cudaMemcpy(h, data, sizeof h, cudaMemcpyDeviceToHost);
    printf("%d\n", h[31]);
    cudaFree(data);
    return 0;
}

// REPAIR: 0xffff, => 0xffffffff,
