// Shuffles of every width, votes, matches and reductions, over a whole warp, a scattered mask and a short warp.
#include <stdio.h>

#define EXPECT(condition) \
    if (!(condition)) atomicAdd(wrong, 1), printf("lane %d of mask %x: %s\n", lane, mask, #condition)

__device__ int value_of(int lane) { return (lane * 37 + 5) % 11 - 4; }

// Both halves differ from lane to lane.
__device__ long long wide_of(int lane) { return -0x100000003LL * (lane + 1); }

__global__ void shuffles(int *wrong)
{
    int lane = threadIdx.x;
    unsigned mask = 0xffffffff;
    long long wide = wide_of(lane);
    EXPECT(__shfl_sync(mask, wide, 40 - lane) == wide_of((40 - lane) % 32));
    EXPECT(__shfl_xor_sync(mask, (size_t)wide, 5) == (size_t)wide_of(lane ^ 5));
    EXPECT(__shfl_up_sync(mask, wide / 3.0, 2, 8) == wide_of(lane % 8 < 2 ? lane : lane - 2) / 3.0);
    EXPECT(__shfl_down_sync(mask, lane + 0.5f, 3) == (lane < 29 ? lane + 3 : lane) + 0.5f);
    EXPECT(__shfl_sync(mask, (signed char)-lane, 7, 16) == -(lane / 16 * 16 + 7));
    EXPECT(__syncthreads_count(lane & 6) == 24);
    EXPECT(__syncthreads_and(lane + 2) == 1);
    EXPECT(__syncthreads_or(lane & 32) == 0);
}

__global__ void collectives(unsigned mask, int *wrong)
{
    int lane = threadIdx.x, value = value_of(lane);
    if (!(mask >> lane & 1)) return;

    int sum = 0, least = 99, most = -99, same;
    unsigned peers = 0, positive = 0, parity = 0, lanes = 0;
    for (int other = 0; other < blockDim.x; other++) {
        if (!(mask >> other & 1)) continue;
        int theirs = value_of(other);
        sum += theirs, least = min(least, theirs), most = max(most, theirs), parity ^= theirs;
        lanes |= 1u << other, peers |= unsigned(theirs == value) << other, positive |= unsigned(theirs > 0) << other;
    }
    EXPECT(__ballot_sync(mask, value > 0) == positive);
    EXPECT(__any_sync(mask, value == most) == 1);
    EXPECT(__all_sync(mask, value == most) == 0);
    EXPECT(__uni_sync(mask, value > 99) == 1);
    EXPECT(__match_any_sync(mask, value) == peers);
    EXPECT(__match_any_sync(mask, (long long)value << 40) == peers);
    EXPECT(__match_any_sync(mask, value * 0.1) == peers);
    EXPECT(__match_all_sync(mask, nanf(""), &same) == lanes && same);
    EXPECT(__match_all_sync(mask, value, &same) == 0 && !same);
    EXPECT(__reduce_add_sync(mask, value) == sum);
    EXPECT(__reduce_min_sync(mask, value) == least);
    EXPECT(__reduce_max_sync(mask, unsigned(value + 4)) == most + 4);
    EXPECT(__reduce_xor_sync(mask, (unsigned)value) == parity);
}

int main()
{
    int *wrong;
    cudaMallocManaged(&wrong, sizeof(int));
    *wrong = 0;
    shuffles<<<1, 32>>>(wrong);
    collectives<<<1, 32>>>(0xffffffff, wrong);
    collectives<<<1, 32>>>(0x9d30f1a6, wrong);
    collectives<<<1, 19>>>(0x7ffff, wrong);
    bool passed = cudaDeviceSynchronize() == cudaSuccess && *wrong == 0;
    puts(passed ? "PASS" : "FAIL");
    return !passed;
}
