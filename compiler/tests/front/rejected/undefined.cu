__device__ int elsewhere(int);
extern __device__ int counter;
__global__ void k(int *p) {
    p[0] = elsewhere(1); // error[undefined]: `elsewhere(int)`
    p[1] = counter; // error[undefined]: `counter`
}
