// A division by zero that is never run, and arithmetic that is not on 32-bit integers.
// launch: others<<<1, 1>>>(zeros(2), zeros(1), zeros(1), 0)
__global__ void others(int *out, float *real, long long *wide, int wanted) {
    int total = 100, people = 0;
    out[0] = wanted ? total / people : 1;
    out[1] = wanted ? total % people : 2;
    float limit = 16777216.0f;
    real[0] = limit + 1.0f - limit + 0.5f;
    long long far = 3000000000;
    wide[0] = far * 4;
}
