// Running totals (an inclusive scan) within segments of 512 values. This is the heart of a scan of any
// length, which goes on to scan the segments' totals and add them back. Each total depends on the one before,
// so the parallel versions pay with extra additions, barriers or both.
//
// In `minicuda profile`, watch the occupancy and the sectors per request (step 1), the bank conflicts (3 and
// 4), and the barriers and instruction count (2 to 6).
//
//     minicuda profile kernels/scan.cu [-- VALUES]
//
// Small size: 2048
#include "ladder.h"

const int SEGMENT = 512;

// 1. One thread per segment, as on a CPU. It does the fewest additions, but there are few threads, and their
// addresses are a segment apart.
__global__ void scan_serial(const int *in, int *out, int n) {
    int start = (blockIdx.x * blockDim.x + threadIdx.x) * SEGMENT;
    if (start >= n) return;
    int sum = 0;
    for (int i = start; i < start + SEGMENT; i++) out[i] = sum += in[i];
}

// 2. One thread per value (Kogge-Stone): add the value 1 place to the left, then 2, 4 and so on. The accesses
// are coalesced, but there are eight times as many additions. Two buffers keep reads apart from writes.
__global__ void scan_doubling(const int *in, int *out, int n) {
    __shared__ int buffer[2][SEGMENT];
    int t = threadIdx.x, i = blockIdx.x * SEGMENT + t;
    int sum = in[i];
    for (int gap = 1, side = 0; gap < SEGMENT; gap *= 2, side ^= 1) {
        buffer[side][t] = sum;
        __syncthreads();
        if (t >= gap) sum += buffer[side][t - gap];
    }
    out[i] = sum;
}

// Sums pairs up a tree, then hands the totals back down it (Brent-Kung), with a thread per two values.
template <bool PADDED>
__device__ __forceinline__ void scan_by_tree(const int *in, int *out) {
    __shared__ int cells[SEGMENT + (PADDED ? SEGMENT / 32 : 0)];
    auto at = [&](unsigned i) -> int & { return cells[PADDED ? i + i / 32 : i]; };
    const int HALF = SEGMENT / 2;
    int t = threadIdx.x, first = blockIdx.x * SEGMENT + t;

    at(t) = in[first], at(t + HALF) = in[first + HALF];
    for (int gap = 1; gap <= HALF; gap *= 2) {
        __syncthreads();
        int i = 2 * gap * (t + 1) - 1;
        if (i < SEGMENT) at(i) += at(i - gap);
    }
    for (int gap = HALF / 2; gap > 0; gap /= 2) {
        __syncthreads();
        int i = 2 * gap * (t + 1) - 1;
        if (i + gap < SEGMENT) at(i + gap) += at(i);
    }
    __syncthreads();
    out[first] = at(t), out[first + HALF] = at(t + HALF);
}

// 3. A tree needs only two additions per value. It has twice the barriers, though, and its lanes are 2, 4,
// 8... words apart, which conflicts in the banks.
__global__ void scan_tree(const int *in, int *out, int n) { scan_by_tree<false>(in, out); }

// 4. An unused word after every 32 spreads those strides over the banks, for a little more arithmetic.
__global__ void scan_padded_tree(const int *in, int *out, int n) { scan_by_tree<true>(in, out); }

__device__ __forceinline__ int warp_scan(int sum) {
    int lane = threadIdx.x % warpSize;
#pragma unroll
    for (int gap = 1; gap < warpSize; gap *= 2) {
        int left = __shfl_up_sync(0xffffffff, sum, gap);
        if (lane >= gap) sum += left;
    }
    return sum;
}

// Each warp scans its own values, and the first warp scans their totals.
__device__ __forceinline__ int block_scan(int value) {
    __shared__ int totals[32];
    int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize, warps = blockDim.x / warpSize;
    int sum = warp_scan(value);
    if (lane == warpSize - 1) totals[warp] = sum;
    __syncthreads();
    if (warp == 0) {
        int total = warp_scan(lane < warps ? totals[lane] : 0);
        if (lane < warps) totals[lane] = total;
    }
    __syncthreads();
    return warp == 0 ? sum : sum + totals[warp - 1];
}

// 5. Step 2 within each warp, by shuffles. Two barriers are left.
__global__ void scan_shuffles(const int *in, int *out, int n) {
    int i = blockIdx.x * SEGMENT + threadIdx.x;
    out[i] = block_scan(in[i]);
}

// 6. Step 1 within each thread, on four values from one load. The costly parallel part shrinks to a quarter.
__global__ void scan_four_each(const int *in, int *out, int n) {
    int i = blockIdx.x * (SEGMENT / 4) + threadIdx.x;
    int4 v = ((const int4 *)in)[i];
    v.y += v.x, v.z += v.y, v.w += v.z;
    int before = block_scan(v.w) - v.w;
    ((int4 *)out)[i] = make_int4(before + v.x, before + v.y, before + v.z, before + v.w);
}

int main(int argc, char **argv) {
    int n = size_argument(argc, argv, 1 << 20, SEGMENT, 1 << 28), segments = n / SEGMENT;
    std::vector<int> values = random_values<int>(n, 100), want = values;
    for (int i = 0; i < n; i++) {
        if (i % SEGMENT != 0) want[i] += want[i - 1];
    }
    DeviceArray<int> in(values);

    Ladder ladder;
    auto step = [&](const char *name, void (*kernel)(const int *, int *, int), int blocks, int threads) {
        DeviceArray<int> out(n);
        float ms = time_launch([&] { kernel<<<blocks, threads>>>(in, out, n); });
        ladder.report(name, ms, 8.0 * n, "GB/s", out.read() == want);
    };
    step("a thread per segment", scan_serial, (segments + 63) / 64, 64);
    step("doubling", scan_doubling, segments, SEGMENT);
    step("tree", scan_tree, segments, SEGMENT / 2);
    step("padded tree", scan_padded_tree, segments, SEGMENT / 2);
    step("shuffles", scan_shuffles, segments, SEGMENT);
    step("four values per thread", scan_four_each, segments, SEGMENT / 4);
    return ladder.finish();
}
