// Every thread reads the block's scores from global memory.
__global__ void rank_scores(const int *scores, int *ranks) {
    const int *group = scores + blockIdx.x * blockDim.x;
    int above = 0;
    for (int j = 0; j < blockDim.x; j++) above += group[j] > group[threadIdx.x];
    ranks[blockIdx.x * blockDim.x + threadIdx.x] = above;
}
