__device__ int square(int x) { return x * x; }

int main() {
    return square(3);  // ERROR: host code cannot call `square`
}
