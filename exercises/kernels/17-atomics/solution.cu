__global__ void pay(const int *accounts, const int *amounts, int *balances, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&balances[accounts[i]], amounts[i]);
}
