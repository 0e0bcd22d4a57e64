// Hiding latency. A load from DRAM takes hundreds of cycles and a multiply-add about four, and a warp that
// needs the result waits. An SM stays busy only if it has other work to issue: from other warps, or from
// independent instructions of the same warp. Steps 1 to 4 show this for a copy, and 5 to 7 for arithmetic.
// Every launch has one block per SM, so the block size sets the occupancy.
//
// In `minicuda profile`, watch the time beside the occupancy: steps 4 and 7 are fast with few warps.
//
//     minicuda profile kernels/latency_hiding.cu [-- SIZE]
//
// Each SM copies SIZE floats, and computes 2048 chains of SIZE / 64 multiply-adds.
//
// Small size: 2048
#include <math.h>

#include "ladder.h"

const int CHAINS_PER_SM = 2048;

// Copies `n` floats, with each thread starting BATCH loads before it stores anything.
template <int BATCH>
__device__ __forceinline__ void copy_in_batches(const float *in, float *out, int n) {
    int threads = gridDim.x * blockDim.x;
#pragma unroll 1  // or the compiler might make batches of its own
    for (int first = blockIdx.x * blockDim.x + threadIdx.x; first < n; first += BATCH * threads) {
        float x[BATCH];
        for (int j = 0; j < BATCH; j++) x[j] = in[first + j * threads];
        for (int j = 0; j < BATCH; j++) out[first + j * threads] = x[j];
    }
}

// 1. One warp per SM, with one load in flight. Nearly all of the time is spent waiting for it.
__global__ void copy_1_warp(const float *in, float *out, int n) { copy_in_batches<1>(in, out, n); }

// 2. Four warps wait at the same time, so the same code runs almost four times as fast.
__global__ void copy_4_warps(const float *in, float *out, int n) { copy_in_batches<1>(in, out, n); }

// 3. More warps keep helping until the bytes in flight reach latency times bandwidth (Little's law).
__global__ void copy_32_warps(const float *in, float *out, int n) { copy_in_batches<1>(in, out, n); }

// 4. A warp stalls when it uses a value, not when it asks for it. Four warps that each start eight loads have
// as much in flight as step 3.
__global__ void copy_8_loads(const float *in, float *out, int n) { copy_in_batches<8>(in, out, n); }

__host__ __device__ __forceinline__ float next_link(float x) { return fmaf(x, 0.999f, 0.5f); }

// Computes chains of `length` multiply-adds, a multiple of 32, with each thread working on BATCH at a time.
template <int BATCH>
__device__ __forceinline__ void run_chains(float *out, int length) {
    float *own = out + blockIdx.x * CHAINS_PER_SM;
#pragma unroll 1
    for (int first = threadIdx.x; first < CHAINS_PER_SM; first += BATCH * blockDim.x) {
        float x[BATCH];
        for (int j = 0; j < BATCH; j++) x[j] = first + j * blockDim.x;
        for (int done = 0; done < length; done += 32) {
#pragma unroll  // so that counting costs little
            for (int link = 0; link < 32; link++) {
                for (int j = 0; j < BATCH; j++) x[j] = next_link(x[j]);
            }
        }
        for (int j = 0; j < BATCH; j++) own[first + j * blockDim.x] = x[j];
    }
}

// 5. Each multiply-add needs the one before. Four warps are one for each scheduler of a recent SM, and it
// idles between one link and the next.
__global__ void fma_4_warps(float *out, int length) { run_chains<1>(out, length); }

// 6. With more warps, a scheduler fills those gaps from the others.
__global__ void fma_16_warps(float *out, int length) { run_chains<1>(out, length); }

// 7. Four independent chains per thread fill them too. They cost registers instead of warps.
__global__ void fma_4_chains(float *out, int length) { run_chains<4>(out, length); }

int main(int argc, char **argv) {
    int size = size_argument(argc, argv, 8192, 2048, 1 << 20);
    cudaDeviceProp device = device_properties();
    int sms = device.multiProcessorCount;
    auto threads = [&](int warps) { return min(warps * device.warpSize, device.maxThreadsPerBlock); };
    Ladder ladder;

    int n = sms * size;
    std::vector<float> values = random_values<float>(n, 1 << 16);
    DeviceArray<float> in(values);
    auto copy_step = [&](const char *name, void (*kernel)(const float *, float *, int), int warps) {
        DeviceArray<float> out(n);
        float ms = time_launch([&] { kernel<<<sms, threads(warps)>>>(in, out, n); });
        ladder.report(name, ms, 8.0 * n, "GB/s", out.read() == values);
    };
    copy_step("copy, 1 warp per SM", copy_1_warp, 1);
    copy_step("copy, 4 warps", copy_4_warps, 4);
    copy_step("copy, 32 warps", copy_32_warps, 32);
    copy_step("copy, 4 warps with 8 loads each", copy_8_loads, 4);

    int length = size / 64, chains = sms * CHAINS_PER_SM;
    std::vector<float> want(chains);
    for (int chain = 0; chain < CHAINS_PER_SM; chain++) {
        float x = chain;
        for (int link = 0; link < length; link++) x = next_link(x);
        for (int sm = 0; sm < sms; sm++) want[sm * CHAINS_PER_SM + chain] = x;
    }
    auto fma_step = [&](const char *name, void (*kernel)(float *, int), int warps) {
        DeviceArray<float> out(chains);
        float ms = time_launch([&] { kernel<<<sms, threads(warps)>>>(out, length); });
        ladder.report(name, ms, 2.0 * length * chains, "GFLOP/s", out.read() == want);
    };
    fma_step("multiply-add, 4 warps", fma_4_warps, 4);
    fma_step("multiply-add, 16 warps", fma_16_warps, 16);
    fma_step("multiply-add, 4 warps with 4 chains", fma_4_chains, 4);
    return ladder.finish();
}
