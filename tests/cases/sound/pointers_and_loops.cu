// Pointers that leave their objects and come back, and loops that are long but end.
// FALLBACK
struct Range {
    int *begin, *end;
};

// launch: from_the_end<<<1, 1>>>(zeros(4))
__global__ void from_the_end(int *out) {
    __shared__ int first[4], second[4];
    Range ranges[2] = {{first, first + 4}, {second, second + 4}};
    for (Range range : ranges) {
        for (int *p = range.end; p != range.begin;) *--p = 1;
    }
    int *from_one = out - 1;
    for (int i = 1; i <= 4; i++) from_one[i] = first[i - 1] + second[i - 1];
}

// launch: carved<<<1, 8, 8 * 12>>>(zeros(8))
__global__ void carved(double *out) {
    extern __shared__ double wide[];
    extern __shared__ int narrow[];
    wide[threadIdx.x] = 0.5;
    narrow[16 + threadIdx.x] = 2;
    out[threadIdx.x] = wide[threadIdx.x] * reinterpret_cast<int *>(wide + 8)[threadIdx.x];
}

// launch: patient<<<1, 33>>>(zeros(1), zeros(1))
__global__ void patient(volatile int *flag, unsigned *out) {
    if (threadIdx.x == 0) {
        while (*flag == 0) {}
    } else if (threadIdx.x == 32) {
        unsigned state = 1;
        for (int i = 0; i < 3000000; i++) state = state * 1664525 + 1013904223;
        *out = state;
        *flag = 1;
    }
}

// launch: many_short_waits<<<1, 1>>>(ones(1), zeros(1))
__global__ void many_short_waits(volatile int *flag, int *out) {
    int rounds = 0;
    for (int i = 0; i < 400000; i++, rounds++) while (*flag == 0) {}
    for (bool tired = false; !tired;) {
        if (*flag == 0 || ++rounds == 900000) tired = true;
    }
    *out = rounds;
}
