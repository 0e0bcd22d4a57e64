__global__ void rank_scores(const int *scores, int *ranks) {
    __shared__ int tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = scores[i];
    __syncthreads();
    int greater = 0;
    for (int j = 0; j < blockDim.x; j++) greater += tile[j] > tile[threadIdx.x];
    ranks[i] = greater;
}
