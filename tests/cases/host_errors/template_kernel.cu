template <class T> __global__ void zero(T *out) { *out = 0; }  // ERROR: template

int main() {
    zero<float><<<1, 1>>>(nullptr);  // ERROR: template kernel `zero`
}
