// This kernel transposes a matrix of `height` rows and `width` columns. It is right, but slow. Speed it up.
//
// A warp reads along a row of `in`, so it writes down a column of `out`, and each lane touches a sector of its own.
// Swapping the two only moves the trouble. Turn the corner in shared memory instead: read a tile by rows, and write
// its transpose by rows too.
//
// Blocks have 32 by 8 threads. Each takes a tile of 32 by 32 elements, which may stick out of the matrix.
// Budgets: 5 sectors per request, and no bank conflicts.
//
// launch: transpose<<<dim3(2, 1), dim3(32, 8)>>>(iota(64 * 32), zeros(64 * 32), 64, 32)
__global__ void transpose(const float *in, float *out, int width, int height) {
    int x = blockIdx.x * 32 + threadIdx.x;
    for (int r = threadIdx.y; r < 32; r += 8) {
        int y = blockIdx.y * 32 + r;
        if (x < width && y < height) out[x * height + y] = in[y * width + x];
    }
}
