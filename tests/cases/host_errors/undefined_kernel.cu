__global__ void fill(int *out, int n);
__global__ void fill(int *out) { *out = 1; }

int main() {
    fill<<<1, 1>>>(nullptr, 1);  // ERROR: never defined
}
