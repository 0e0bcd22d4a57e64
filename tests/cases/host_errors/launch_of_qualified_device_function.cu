namespace image {
__device__ void brighten(int *out) { *out += 1; }
}

int main() {
    image::brighten<<<1, 32>>>(nullptr);  // ERROR: neither launch nor call
}
