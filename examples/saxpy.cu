// A kernel on its own. With no `main` it needs no C++ compiler: the comment below launches it, and minicuda
// prints the buffers that changed. `--launch` takes the same syntax.
//
// launch: saxpy<<<4, 256>>>(1000, 2.0, iota(1000), ones(1000))
__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}
