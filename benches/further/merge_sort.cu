// Merge sort, a launch to a level. Each thread finds its key's place by a binary search of the other run.
#include <algorithm>

#include "bench.h"

__global__ void merge_runs(const int *in, int *out, int n, int run) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int start = i / (2 * run) * (2 * run), is_right = i - start >= run;
    int other = is_right ? start : start + run, key = in[i];
    int low = 0, high = run;
    while (low < high) {
        int middle = (low + high) / 2, found = in[other + middle];
        if (found < key || (is_right && found == key)) low = middle + 1;
        else high = middle;
    }
    out[i - is_right * run + low] = key;
}

int main() {
    const int n = 1 << 16;
    std::vector<int> keys;
    for (float u : uniform(n)) keys.push_back(u * 16777216);
    int *d_keys = upload(keys), *d_spare = upload(keys);
    auto sort = [&] {
        for (int run = 1; run < n; run *= 2) {
            merge_runs<<<n / 256, 256>>>(d_keys, d_spare, n, run);
            std::swap(d_keys, d_spare);
        }
    };
    float ms = best_ms(sort, [&] { write(d_keys, keys); });

    std::vector<int> sorted = download(d_keys, n);
    std::sort(keys.begin(), keys.end());
    for (int i = 0; i < n; i++) expect_near(sorted[i], keys[i], 0, i);
    printf("best_ms %.4f\n", ms);
}
