// What is carried out of 32 bits is gone, and a later division or shift must not find it.
// launch: wrapping<<<1, 1>>>(zeros(4))
__global__ void wrapping(unsigned *out) {
    unsigned big = 4000000000u, one = 1;
    out[0] = (big + big) / 3;
    out[1] = (big * 7) >> 4;
    out[2] = (one - 2) % 1000;
    out[3] = ((one << 31) << 1) / 2 + 5;
}
