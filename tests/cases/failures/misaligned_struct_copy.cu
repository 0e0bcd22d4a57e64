// A copy too long to be unrolled still needs its type's alignment.
struct __align__(16) Block { int words[256]; };

__global__ void copy(Block *to, const char *from) {
    *to = *(const Block *)(from + 4); // FAILS: misaligned
}

int main() {
    Block *blocks;
    cudaMalloc(&blocks, 3 * sizeof(Block));
    copy<<<1, 1>>>(blocks, (const char *)(blocks + 1));
    cudaDeviceSynchronize();
}
