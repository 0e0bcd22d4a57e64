// Barriers for a part of a block: wide tiles, PTX's numbered barriers, cuda::barrier and a partitioned pipeline.
// FALLBACK
#include <cooperative_groups/reduce.h>
#include <cuda/pipeline>

#include "check.h"

namespace cg = cooperative_groups;

// The tiles take different numbers of turns, so the block's barrier would not do.
__global__ void wide_tiles() {
    __shared__ int values[256];
    auto tile = cg::tiled_partition<128>(cg::this_thread_block());
    int t = threadIdx.x, half = tile.meta_group_rank();
    for (int turn = 0; turn <= 2 * half; turn++) {
        CHECK(cg::reduce(tile, t, cg::less<int>()) == 128 * half && cg::exclusive_scan(tile, turn) == t % 128 * turn);
        values[t] = t + turn;
        asm volatile("bar.sync %0, 128;" ::"r"(1 + half));
        CHECK(values[t ^ 127] == (t ^ 127) + turn);
    }
}

__global__ void producers_and_consumers() {
    __shared__ int values[2][32];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    int t = threadIdx.x;
    if (t == 0) init(&barrier, 64);
    auto role = t < 32 ? cuda::pipeline_role::consumer : cuda::pipeline_role::producer;
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state, role);
    for (int i = 0; i < 5; i++) {
        if (role == cuda::pipeline_role::producer) {
            pipeline.producer_acquire();
            values[i % 2][t - 32] = i * t;
            pipeline.producer_commit();
        } else {
            pipeline.consumer_wait();
            CHECK(values[i % 2][t] == i * (t + 32));
            pipeline.consumer_release();
        }
    }
    barrier.arrive_and_wait();
    values[t / 32][t % 32] = -t;
    auto token = barrier.arrive();
    barrier.wait(token);
    CHECK(values[1 - t / 32][t % 32] == -(t ^ 32));
}

int main() {
    wide_tiles<<<2, 256>>>();
    producers_and_consumers<<<2, 64>>>();
    return finish();
}
