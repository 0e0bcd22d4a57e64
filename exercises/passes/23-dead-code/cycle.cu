// `checksum` is used in every round, but only to make the next `checksum`.
// launch: cycle<<<1, 32>>>(zeros(32), 20)
__global__ void cycle(unsigned *out, int rounds) {
    unsigned sum = 0, checksum = 1;
    for (int r = 0; r < rounds; r++) {
        sum += threadIdx.x;
        checksum = (checksum * 31 + sum) ^ (checksum >> 3) ^ (checksum << 7);
    }
    out[threadIdx.x] = sum;
}
