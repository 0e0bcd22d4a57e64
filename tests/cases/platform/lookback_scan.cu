// Single-pass prefix sum with decoupled look-back: a block spins on the status words of blocks that started before it.
// FALLBACK
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <vector>

constexpr int TILE = 64;
using word = unsigned long long;  // status in the high half, value in the low half
constexpr word AGGREGATE = 1ull << 32, PREFIX = 2ull << 32;

__global__ void scan(const uint32_t *in, uint32_t *out, int n, word *status, int *nextTile) {
  __shared__ uint32_t buf[TILE];
  __shared__ uint32_t carry;
  __shared__ int tile;
  const int t = threadIdx.x;
  if (t == 0) tile = atomicAdd(nextTile, 1);  // numbered in starting order, so waiting cannot deadlock
  __syncthreads();
  const int i = tile * TILE + t;
  uint32_t v = i < n ? in[i] : 0;
  for (int d = 1; d < TILE; d *= 2) {
    buf[t] = v;
    __syncthreads();
    if (t >= d) v += buf[t - d];
    __syncthreads();
  }

  if (t == TILE - 1) {
    atomicExch(&status[tile], AGGREGATE | v);
    uint32_t before = 0;
    for (int look = tile - 1; look >= 0; --look) {
      word s;
      do s = atomicAdd(&status[look], 0ull);
      while (s >> 32 == 0);
      before += uint32_t(s);
      if (s & PREFIX) break;
    }
    atomicExch(&status[tile], PREFIX | uint32_t(before + v));
    carry = before;
  }
  __syncthreads();
  if (i < n) out[i] = carry + v;
}

int main() {
  const int n = 2500, tiles = (n + TILE - 1) / TILE;
  std::vector<uint32_t> in(n), want(n), got(n);
  for (int i = 0; i < n; ++i) in[i] = (i + 1) * 2246822519u >> 8;
  std::partial_sum(in.begin(), in.end(), want.begin());
  uint32_t *dIn, *dOut;
  word *status;
  int *nextTile;
  cudaMalloc(&dIn, n * 4);
  cudaMalloc(&dOut, n * 4);
  cudaMalloc(&status, tiles * sizeof(word));
  cudaMalloc(&nextTile, sizeof(int));
  cudaMemcpy(dIn, in.data(), n * 4, cudaMemcpyHostToDevice);
  cudaMemset(status, 0, tiles * sizeof(word));
  cudaMemset(nextTile, 0, sizeof(int));
  scan<<<tiles, TILE>>>(dIn, dOut, n, status, nextTile);
  cudaMemcpy(got.data(), dOut, n * 4, cudaMemcpyDeviceToHost);
  cudaFree(dIn); cudaFree(dOut); cudaFree(status); cudaFree(nextTile);
  std::puts(got == want ? "PASS" : "FAIL");
  return got != want;
}
