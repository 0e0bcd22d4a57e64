void fill(int *out) { *out = 1; }

int main() {
    fill<<<1, 32>>>(nullptr);  // ERROR: `fill` is not a kernel
}
