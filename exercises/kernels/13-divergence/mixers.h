// Two slow functions. This file is not graded, so leave it as it is.

__device__ unsigned stir(unsigned v, int rounds) {
    for (int r = 0; r < rounds; r++) v = (v ^ (v >> 7)) * 40503u + r;
    return v;
}

__device__ unsigned shake(unsigned v, int rounds) {
    for (int r = 0; r < rounds; r++) v = (v + (v << 5)) ^ (v >> 3) ^ r;
    return v;
}
