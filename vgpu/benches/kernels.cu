// The interpreter's benchmark kernels. Each takes two inputs, an output and a size.

__global__ void saxpy(const float *a, const float *b, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n * n) out[i] = 2.0f * a[i] + b[i];
}

__global__ void matmul_tiled(const float *a, const float *b, float *out, int n) {
    __shared__ float tile_a[16][16], tile_b[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        tile_a[y][x] = a[row * n + start + x];
        tile_b[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += tile_a[y][k] * tile_b[k][x];
        __syncthreads();
    }
    out[row * n + column] = sum;
}

__global__ void mandelbrot(const float *a, const float *b, float *out, int n) {
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y, steps = 0;
    float re = 0, im = 0, c_re = 3.0f * x / n - 2, c_im = 3.0f * y / n - 1.5f;
    while (steps < 256 && re * re + im * im < 4) {
        float next = re * re - im * im + c_re;
        im = 2 * re * im + c_im;
        re = next;
        steps++;
    }
    out[y * n + x] = steps;
}

__global__ void reduce_shared(const float *a, const float *b, float *out, int n) {
    __shared__ float part[256];
    int t = threadIdx.x;
    part[t] = a[blockIdx.x * 256 + t];
    for (int gap = 128; gap > 0; gap /= 2) {
        __syncthreads();
        if (t < gap) part[t] += part[t + gap];
    }
    if (t == 0) out[blockIdx.x] = part[0];
}

__global__ void reduce_shuffle(const float *a, const float *b, float *out, int n) {
    float sum = a[blockIdx.x * blockDim.x + threadIdx.x];
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(0xffffffff, sum, gap);
    if (threadIdx.x % 32 == 0) atomicAdd(out, sum);
}

__global__ void empty(const float *a, const float *b, float *out, int n) {}
