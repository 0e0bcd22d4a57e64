// Add 10 to each element of `in`, and store it in `out`.
//
// A kernel says what ONE thread does. The launch below starts one block of four threads, one for each element.
// `minicuda run map.cu` runs that launch and prints the buffers that changed.
//
// launch: add_ten<<<1, 4>>>([0, 1, 2, 3], zeros(4))
__global__ void add_ten(const float *in, float *out) {
    // TODO
}
