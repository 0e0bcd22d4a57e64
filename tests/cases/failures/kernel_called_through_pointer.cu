__global__ void nothing() {}

int main() {
    void (*volatile kernel)() = nothing;
    kernel();  // FAILS: bad-launch
}
