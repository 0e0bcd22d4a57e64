// A pointer that has been through memory may lead to any space, and to a different one in each thread.
#include <stdio.h>

struct View { int *data[4]; };
struct Table { int entries[4]; };

__global__ void kernel(int *out, int *global, Table table) {
    __shared__ int tile[48];
    __shared__ View views[48];
    int t = threadIdx.x, mine[2] = {100 + t, 0};
    tile[t] = 200 + t;
    global[t] = 300 + t;
    View view = {{mine, &tile[t], &global[t], &table.entries[t % 4]}};
    views[t] = view;
    __syncthreads();
    *views[t].data[t % 3] += 1000;
    atomicAdd(view.data[1 + t % 2], 10000);
    out[t] = *views[t].data[t % 4] + *view.data[blockIdx.x];
}

// One thread, not the first of its vector, leaves itself a note in global memory.
__global__ void note(int *volatile *place, int *const *same_place, int *out) {
    int mine[2] = {7, 100 + (int)threadIdx.x};
    if (threadIdx.x == 5) {
        *place = &mine[1];
        *out = **same_place;
    }
}

// Each thread follows such a note in a loop that runs for one thread at a time.
__global__ void walk(int **notes, int *out, const int *zero) {
    int t = threadIdx.x, mine[4] = {t, 2 * t, 3 * t, 4 * t}, sum = 0;
    notes[t] = mine;
    const int *row = notes[t + *zero];
    for (int j = 0; j <= (t + *zero) % 4; j++) sum += row[j];
    out[t] = sum;
}

int main() {
    int *out, bad = 0;
    cudaMallocManaged(&out, 96 * sizeof(int));
    kernel<<<1, 48>>>(out, out + 48, Table{{1, 2, 3, 4}});
    cudaDeviceSynchronize();
    for (int t = 0; t < 48; t++) {
        int values[4] = {100 + t, 200 + t, 300 + t, 1 + t % 4};
        values[t % 3] += 1000;
        values[1 + t % 2] += 10000;
        bad += out[t] != values[t % 4] + values[0];
    }
    note<<<1, 32>>>((int **)out, (int **)out, out + 2);
    cudaDeviceSynchronize();
    bad += out[2] != 105;
    out[95] = 0;
    walk<<<1, 24>>>((int **)out, out + 48, out + 95);
    cudaDeviceSynchronize();
    for (int t = 0; t < 24; t++) bad += out[48 + t] != t * (t % 4 + 1) * (t % 4 + 2) / 2;
    puts(bad ? "FAIL" : "PASS");
    return bad != 0;
}
