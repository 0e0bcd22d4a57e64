__global__ void nothing() {}

int main() {
    int blocks = 2            // ERROR: expected
    nothing<<<blocks, 1>>>();  // ERROR: before the launch
}
