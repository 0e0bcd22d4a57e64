// Legal code that is almost surely a mistake.
__device__ int sign(int n) {
    if (n) return n > 0 ? 1 : -1;
} // warning[missing-return]: `sign` can reach its end

__device__ int forever() { while (true) {} }

__global__ void k(float f, int n) {
    printf("%d\n", f); // warning[printf-format]: `%d` does not print `float`
    printf("%d %s\n", sign(n)); // warning[printf-format]: needs 2 values
    printf("100%% %*.3f %lld\n", n, f, (long long)forever());
}
