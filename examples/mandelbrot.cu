// One thread per character. Neighbouring threads leave the loop at different times, so warps diverge.
#include <stdio.h>

const int WIDTH = 72, HEIGHT = 25, LIMIT = 200;

__constant__ char shades[] = " .,:;+=*%#";
__device__ char picture[HEIGHT][WIDTH];

__global__ void mandelbrot() {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col >= WIDTH || row >= HEIGHT) return;

    float cx = -2.1f + 2.8f * col / WIDTH, cy = (row - HEIGHT / 2) * 2.4f / HEIGHT;
    float x = 0, y = 0;
    int steps = 0;
    for (; steps < LIMIT && x * x + y * y <= 4; steps++) {
        float next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
    }
    picture[row][col] = steps == LIMIT ? '@' : shades[min(steps / 3, 9)];
}

int main() {
    mandelbrot<<<dim3((WIDTH + 15) / 16, (HEIGHT + 7) / 8), dim3(16, 8)>>>();
    char rows[HEIGHT][WIDTH];
    cudaMemcpyFromSymbol(rows, picture, sizeof rows);
    for (int row = 0; row < HEIGHT; row++) printf("%.*s\n", WIDTH, rows[row]);
    return rows[HEIGHT / 2][WIDTH * 3 / 4] != '@';  // the origin is in the set
}
