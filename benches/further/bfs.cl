// OpenCL twin of bfs.cu.
__kernel void bfs(__global const int *first_edge, __global const int *targets, __global int *levels, int n,
                  int level) {
    long v = get_global_id(0);
    if (v >= n || levels[v] != level) return;
    for (int e = first_edge[v]; e < first_edge[v + 1]; e++) {
        int next = targets[e];
        if (levels[next] < 0) levels[next] = level + 1;
    }
}
