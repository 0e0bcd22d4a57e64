// OpenCL twin of convolution.cu.
__kernel void convolution(__global const float *in, __global float *out, __constant float *filter, int width,
                          int height, int radius) {
    long x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    float sum = 0.0f;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            long row = y + dy, col = x + dx;
            if (row >= 0 && row < height && col >= 0 && col < width)
                sum += filter[(dy + radius) * (2 * radius + 1) + dx + radius] * in[row * width + col];
        }
    out[y * width + x] = sum;
}
