// A pointer keeps its object however it travels.
struct Span {
    int *data;
    __device__ int &operator[](int i) { return data[i]; }
};

__device__ int table[8];
__device__ int last(const int *row, int n) { return row[n]; } // FAULT: out-of-bounds

// launch: through_calls<<<1, 8>>>(zeros(8))
__global__ void through_calls(int *out) {
    __shared__ int a[8], b[8];
    a[threadIdx.x] = b[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = last(a, 8);
    Span span = {out};
    if (threadIdx.x == 0) span[8] = 0; // FAULT: out-of-bounds
}

// launch: through_choices<<<1, 8>>>(zeros(8))
__global__ void through_choices(int *out) {
    __shared__ int even[8], odd[8];
    int *chosen = threadIdx.x % 2 ? odd : even;
    chosen[threadIdx.x + 2] = 0; // FAULT: out-of-bounds
    int sum = 0;
    for (int *p = table; p <= table + 8; p++) sum += *p; // FAULT: out-of-bounds
    out[threadIdx.x] = sum;
}

// launch: by_one_byte<<<1, 1>>>(zeros(7), ones(4))
__global__ void by_one_byte(char *bytes, int *numbers) {
    reinterpret_cast<int *>(bytes)[1] = 0; // FAULT: out-of-bounds
    atomicAdd(&numbers[-1], 1); // FAULT: out-of-bounds
    memcpy(bytes, numbers, 8); // FAULT: out-of-bounds
}

// launch: on_the_heap<<<1, 1>>>(zeros(1))
__global__ void on_the_heap(int *out) {
    int *piece = (int *)malloc(3 * sizeof(int));
    piece[3] = 1; // FAULT: out-of-bounds
    out[0] = piece[0] + 1; // FAULT: uninitialized
    free(piece);
    piece[1] = 2; // FAULT: use-after-free
}
