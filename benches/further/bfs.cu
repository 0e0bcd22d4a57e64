// Breadth-first search of a random graph, a launch to a level and a thread to a vertex.
#include "bench.h"

__global__ void bfs(const int *first_edge, const int *targets, int *levels, int n, int level) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= n || levels[v] != level) return;
    for (int e = first_edge[v]; e < first_edge[v + 1]; e++) {
        int next = targets[e];
        if (levels[next] < 0) levels[next] = level + 1;
    }
}

int main() {
    const int n = 1 << 19, depth = 12;
    std::vector<int> first_edge = {0}, targets, levels(n, -1);
    for (float u : uniform(n)) first_edge.push_back(first_edge.back() + 2 + (int)(u * u * 16));
    for (float u : uniform(first_edge[n])) targets.push_back(u * n);
    levels[0] = 0;
    int *d_first = upload(first_edge), *d_targets = upload(targets), *d_levels = upload(levels);
    auto search = [&] {
        for (int level = 0; level < depth; level++) bfs<<<n / 256, 256>>>(d_first, d_targets, d_levels, n, level);
    };
    float ms = best_ms(search, [&] { write(d_levels, levels); });

    for (int level = 0; level < depth; level++)
        for (int v = 0; v < n; v++)
            for (int e = first_edge[v]; levels[v] == level && e < first_edge[v + 1]; e++)
                if (levels[targets[e]] < 0) levels[targets[e]] = level + 1;
    std::vector<int> found = download(d_levels, n);
    for (int v = 0; v < n; v++) expect_near(found[v], levels[v], 0, v);
    printf("best_ms %.4f\n", ms);
}
