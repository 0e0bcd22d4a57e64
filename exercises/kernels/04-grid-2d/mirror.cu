// Mirror an image from left to right: the first pixel of each row of `in` becomes the last of that row of `out`.
//
// Blocks and grids can have a second dimension: `threadIdx`, `blockIdx` and `blockDim` have a `.y` too. Memory has
// only one, so an image is stored row after row, and pixel (x, y) is at `y * width + x`.
//
// The grid covers the image, with x across and y down. It may stick out on both sides.
//
// launch: mirror<<<1, dim3(4, 4)>>>(iota(6), zeros(6), 3, 2)
__global__ void mirror(const int *in, int *out, int width, int height) {
    // TODO
}
