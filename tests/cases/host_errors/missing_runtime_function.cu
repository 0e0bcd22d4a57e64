int main() {
    cudaGraphicsUnregisterResource(0);  // ERROR: `cudaGraphicsUnregisterResource` is not in minicuda
}
