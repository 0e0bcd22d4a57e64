__global__ void fill(int n) {}

int main() {
    fill<<1, 32>>(3);  // ERROR: three `<` and three `>`
}
