// With no rounds, `step` is never read and `ran` is never written.
// launch: empty<<<1, 32>>>(nullptr, zeros(32), ones(32), 0)
__global__ void empty(const int *step, int *out, int *ran, int rounds) {
    int sum = threadIdx.x;
    for (int r = 0; r < rounds; r++) sum += *step + 100 / rounds;
    for (int r = 0; r < rounds; r++) ran[threadIdx.x] = 7;
    out[threadIdx.x] = sum + ran[threadIdx.x];
}
