// The kernel never ran, and the program never found out.
__global__ void nothing() {}

int main() {
    nothing<<<1, 2048>>>();  // FAILS: launch-config
    cudaDeviceSynchronize();
}
