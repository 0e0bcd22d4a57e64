__global__ void nothing() {}

int main() {
    nothing<<<1, 1>>>(3);  // ERROR: too many arguments in this launch of `nothing`
}
