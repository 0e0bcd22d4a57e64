// Odd and even threads take different paths. The block's second warp has only 8 threads.
__global__ void collatz(int *numbers) {
    int i = threadIdx.x;
    int n = numbers[i];
    if (n % 2 == 0) {
        n = n / 2;
    } else {
        n = 3 * n + 1;
    }
    numbers[i] = n;
}

int main() {
    int start[40], *numbers;
    for (int i = 0; i < 40; i++) start[i] = i;
    cudaMalloc(&numbers, sizeof start);
    cudaMemcpy(numbers, start, sizeof start, cudaMemcpyHostToDevice);
    collatz<<<1, 40>>>(numbers);
    cudaDeviceSynchronize();
}
