// Cooperative groups within a warp, libcu++'s atomics, and copies that need no waiting: all on the JIT.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>
#include <cuda/pipeline>
#include <cuda/std/limits>
#include <cuda_pipeline.h>

#include "check.h"

namespace cg = cooperative_groups;

struct Odd { char tag; double weight; short rank; };

__device__ int sum_by_halving(cg::thread_group group, int *scratch, int value) {
    int rank = group.thread_rank();
    for (int half = group.size() / 2; half > 0; half /= 2) {
        scratch[rank] = value;
        group.sync();
        if (rank < half) value += scratch[rank + half];
        group.sync();
    }
    return value;
}

__global__ void tiles() {
    __shared__ int scratch[64];
    cg::thread_block block = cg::this_thread_block();
    int t = block.thread_rank(), r = t % 8;
    int total = sum_by_halving(block, scratch, t);
    CHECK(t != 0 || total == 2016);
    total = sum_by_halving(cg::tiled_partition(block, 16), scratch + t / 16 * 16, 1);
    CHECK(t % 16 != 0 || total == 16);

    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(cg::tiled_partition<32>(block));
    CHECK(tile.meta_group_rank() == t % 32 / 8 && tile.meta_group_size() == 4 && tile.thread_rank() == r);
    Odd odd = tile.shfl_down(Odd{'x', t * 0.5, (short)t}, 1);
    CHECK(odd.tag == 'x' && odd.rank == t + (r < 7) && odd.weight == odd.rank * 0.5);
    CHECK(tile.ballot(r < 3) == 7);
    CHECK(tile.match_any(r / 2) == 3 << r / 2 * 2);
    CHECK(tile.any(r == 1));
    CHECK(!tile.all(r));
    CHECK(cg::reduce(tile, t, cg::greater<int>()) == (t | 7));
    CHECK(cg::exclusive_scan(tile, r) == r * (r - 1) / 2);
    CHECK(cg::reduce(tile, 2.0f, [](float a, float b) { return a * b; }) == 256);
    CHECK(cg::invoke_one_broadcast(tile, [&](int more) { return t + more; }, 1) == t - r + 1);

    auto whole = cg::tiled_partition<64>(block);
    CHECK(cg::reduce(whole, t, cg::plus<int>()) == 2016);
    CHECK(cg::inclusive_scan(whole, 1) == t + 1);
    CHECK(whole.shfl(t, 40) == 40);
    CHECK(whole.any(t == 50));
    CHECK(!whole.all(t));
    CHECK(cg::this_grid().thread_rank() == blockIdx.x * 64 + t && !cg::this_grid().is_valid());
}

__global__ void coalesced() {
    int t = threadIdx.x;
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    cg::coalesced_group third = cg::labeled_partition(warp, t % 3);
    int size = t % 3 == 2 ? 10 : 11, rank = t / 3;
    CHECK(third.size() == size);
    CHECK(third.thread_rank() == rank);
    CHECK(third.shfl(t, 2) == 6 + t % 3);
    CHECK(third.ballot(rank < 2) == 3);
    CHECK(cg::inclusive_scan(third, 1) == rank + 1);
    CHECK(cg::reduce(third, rank, cg::plus<int>()) == size * (size - 1) / 2);
    cg::coalesced_group four = cg::tiled_partition(third, 4);
    CHECK(four.size() == min(4, size - rank / 4 * 4) && four.thread_rank() == rank % 4);
    CHECK(cg::binary_partition(warp, t < 5).size() == (t < 5 ? 5 : 27));
    if (t % 4 == 1) {
        cg::coalesced_group active = cg::coalesced_threads();
        CHECK(active.size() == 8);
        CHECK(active.shfl_up(t, 1) == max(t - 4, 1));
    }
}

struct Counters {
    cuda::atomic<int, cuda::thread_scope_device> count;
    cuda::std::atomic<float> lowest;
    long long total;
    unsigned char bytes[2];
};

__global__ void atomics(Counters *counters) {
    int t = threadIdx.x;
    counters->count++;
    counters->lowest.fetch_min(cuda::std::numeric_limits<signed char>::min() + t, cuda::memory_order_relaxed);
    cuda::atomic_ref<unsigned char>(counters->bytes[t % 2]) += 1 + t % 2;
    auto tile = cg::tiled_partition<16>(cg::this_thread_block());
    cg::reduce_update_async(tile, cuda::atomic_ref<long long>(counters->total), (long long)t, cg::plus<long long>());
}

__global__ void copies(const int *in) {
    __shared__ int stages[2][64];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cg::this_thread_block();
    int t = threadIdx.x;
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int i = 0; i < 4; i++) {
        pipeline.producer_acquire();
        cuda::memcpy_async(block, stages[i % 2], in + i, cuda::aligned_size_t<4>(sizeof stages[0]), pipeline);
        pipeline.producer_commit();
        pipeline.consumer_wait();
        CHECK(stages[i % 2][63 - t] == 63 - t + i);
        pipeline.consumer_release();
    }
    cg::memcpy_async(block, stages[0], in + 9, 3 * sizeof(int));
    cg::wait(block);
    CHECK(stages[0][2] == 11 && stages[0][3] == 5);
    __pipeline_memcpy_async(&stages[1][t], in + t, 4, t % 2 * 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    CHECK(stages[1][t] == (t % 2 ? 0 : t));
}

__managed__ int numbers[80];

int main() {
    Counters *counters;
    cudaMallocManaged(&counters, sizeof *counters);
    memset((void *)counters, 0, sizeof *counters);
    counters->count = 5;
    for (int i = 0; i < 80; i++) numbers[i] = i;
    tiles<<<2, dim3(16, 4)>>>();
    coalesced<<<1, 32>>>();
    atomics<<<1, 64>>>(counters);
    copies<<<1, 64>>>(numbers);
    cudaDeviceSynchronize();
    CHECK(counters->count.fetch_add(1) == 69 && counters->count == 70 && counters->lowest.load() == -128);
    CHECK(counters->total == 2016 && counters->bytes[0] == 32 && counters->bytes[1] == 64);
    return finish();
}
