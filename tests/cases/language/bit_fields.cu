// The same function runs on both sides, so the host compiler is the reference for values and for layout.
#include <stdint.h>
#include <stdio.h>

enum Colour { RED, GREEN, BLUE };

struct Packet {
    char tag;
    unsigned kind : 3, length : 11;
    int delta : 5;
    uint32_t : 2;
    bool urgent : 1;
    Colour colour : 2;
    unsigned : 0;
    unsigned long long stamp : 40;
    signed char small : 3, : 1, other : 4;
    short tail;
    unsigned whole : 32;
};

struct Counter {
    unsigned low : 4, high : 4;
    __host__ __device__ Counter(int n) : low(n), high(n >> 4) {}
};

__constant__ Packet preset = {'p', 5, 1000, -7, true, BLUE};

__host__ __device__ unsigned long long churn(Packet *p, int n) {
    Packet q = {'q', (unsigned)n, 2047, -n, n % 2 == 0, GREEN, 1ull << 39, -2, 7, 99};
    unsigned long long hash = q.kind - 8 < 0;
    hash = hash * 31 + q.length++;
    hash = hash * 31 + (q.delta -= 9);
    hash = hash * 31 + (q.kind = n * 3);
    hash = hash * 31 + ++q.other;
    hash = hash * 31 + (n & 1 ? q.small : q.other);
    q.stamp += 0xfffffffff0ull * n;
    q.urgent = n & 2;
    q.whole = -n;
    q.length += 2.5f;
    const unsigned &copy = q.kind;
    Counter counter(n * 7);
    *p = q;
    return hash * 31 + copy + counter.low * 3 + counter.high + q.stamp + q.colour + q.urgent + q.whole;
}

__global__ void run(Packet *packets, unsigned long long *hashes) {
    int n = threadIdx.x;
    hashes[n] = churn(&packets[n], n) + preset.length + preset.delta + preset.colour;
}

int main() {
    Packet *packets, want;
    unsigned long long *hashes;
    cudaMallocManaged(&packets, 40 * sizeof *packets);
    cudaMallocManaged(&hashes, 40 * sizeof *hashes);
    run<<<1, 40>>>(packets, hashes);
    cudaDeviceSynchronize();
    bool ok = true;
    for (int n = 0; n < 40; n++) {
        ok &= hashes[n] == churn(&want, n) + 995;
#define SAME(field) (packets[n].field == want.field)
        ok &= SAME(tag) && SAME(kind) && SAME(length) && SAME(delta) && SAME(urgent) && SAME(colour);
        ok &= SAME(stamp) && SAME(small) && SAME(other) && SAME(tail) && SAME(whole);
    }
    puts(ok ? "PASS" : "FAIL");
    return !ok;
}
