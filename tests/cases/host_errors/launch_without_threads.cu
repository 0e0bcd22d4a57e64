__global__ void nothing() {}

int main() {
    nothing<<<4>>>();  // ERROR: configuration
}
