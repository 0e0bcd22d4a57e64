#ifdef __CUDA_ARCH__
typedef float real;
#else
typedef double real;
#endif

__global__ void scale(float *data, real by) {  // ERROR: parameter 2 of `scale` takes 4 bytes
    *data *= by;
}

int main() {}
