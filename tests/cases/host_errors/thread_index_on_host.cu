void fill(int *out) {
    out[threadIdx.x] = 1;  // ERROR: `threadIdx` exists only in device code
}

int main() {}
