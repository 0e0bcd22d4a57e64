int main() {
    float *data;
    cudaMalloc(data, 64);  // ERROR: the address of a pointer
}
