// Counting how often each byte occurs. Any thread may want any counter, so the updates are atomic, and
// atomics on one address take turns. Like an image with a flat background, the input has runs of one value.
//
// In `minicuda profile`, watch the atomics move from global to shared memory (steps 1 to 3), then the number
// of loads (4) and of shared atomics (5).
//
//     minicuda profile kernels/histogram.cu [-- BYTES]
//
// Small size: 4096
#include "ladder.h"

const int BINS = 256, BLOCK = 256;

// 1. One thread per byte, and one set of counters that the whole GPU competes for.
__global__ void histogram_global(const unsigned char *in, unsigned *counts, int n) {
    atomicAdd(&counts[in[blockIdx.x * blockDim.x + threadIdx.x]], 1);
}

__device__ __forceinline__ void clear(unsigned *own) {
    for (int bin = threadIdx.x; bin < BINS; bin += BLOCK) own[bin] = 0;
    __syncthreads();
}

__device__ __forceinline__ void merge(const unsigned *own, unsigned *counts) {
    __syncthreads();
    for (int bin = threadIdx.x; bin < BINS; bin += BLOCK) {
        if (own[bin] != 0) atomicAdd(&counts[bin], own[bin]);
    }
}

// 2. Each block counts in shared memory and merges at the end. Only its own threads compete, but it clears
// and merges 256 counters for the sake of 256 bytes.
__global__ void histogram_shared(const unsigned char *in, unsigned *counts, int n) {
    __shared__ unsigned own[BINS];
    clear(own);
    atomicAdd(&own[in[blockIdx.x * blockDim.x + threadIdx.x]], 1);
    merge(own, counts);
}

// 3. Launch only enough blocks to fill the GPU, so that each spreads that cost over many bytes.
__global__ void histogram_grid_stride(const unsigned char *in, unsigned *counts, int n) {
    __shared__ unsigned own[BINS];
    clear(own);
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) atomicAdd(&own[in[i]], 1);
    merge(own, counts);
}

// 4. A warp that loads bytes gets a single sector per request. Load four bytes per thread.
__global__ void histogram_words(const unsigned char *in, unsigned *counts, int n) {
    __shared__ unsigned own[BINS];
    clear(own);
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n / 4; i += gridDim.x * BLOCK) {
        unsigned word = ((const unsigned *)in)[i];
        for (int shift = 0; shift < 32; shift += 8) atomicAdd(&own[(word >> shift) & 0xff], 1);
    }
    merge(own, counts);
}

// 5. Count four equal bytes with one atomic. This pays on input with long runs, and costs a little on noise.
__global__ void histogram_runs(const unsigned char *in, unsigned *counts, int n) {
    __shared__ unsigned own[BINS];
    clear(own);
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n / 4; i += gridDim.x * BLOCK) {
        unsigned word = ((const unsigned *)in)[i], first = word & 0xff;
        if (word == first * 0x01010101) {
            atomicAdd(&own[first], 4);
        } else {
            for (int shift = 0; shift < 32; shift += 8) atomicAdd(&own[(word >> shift) & 0xff], 1);
        }
    }
    merge(own, counts);
}

int main(int argc, char **argv) {
    int n = size_argument(argc, argv, 1 << 21, 4 * BLOCK, 1 << 30);
    std::vector<unsigned char> bytes = random_values<unsigned char>(n, BINS);
    std::vector<unsigned> want(BINS);
    for (int i = 0; i < n; i++) {
        if (i % 1024 >= 256) bytes[i] = bytes[i - 1];  // a stretch of noise, then a run three times as long
        want[bytes[i]]++;
    }
    DeviceArray<unsigned char> in(bytes);

    Ladder ladder;
    auto step = [&](const char *name, void (*kernel)(const unsigned char *, unsigned *, int), int blocks) {
        DeviceArray<unsigned> counts(BINS);
        float ms = time_launch([&] { kernel<<<blocks, BLOCK>>>(in, counts, n); });
        ladder.report(name, ms, n, "GB/s", counts.read() == want);
    };
    int filling = min(n / (4 * BLOCK), 4 * device_properties().multiProcessorCount);
    step("global atomics", histogram_global, n / BLOCK);
    step("counters in shared memory", histogram_shared, n / BLOCK);
    step("many bytes per thread", histogram_grid_stride, filling);
    step("four bytes per load", histogram_words, filling);
    step("runs counted at once", histogram_runs, filling);
    return ladder.finish();
}
