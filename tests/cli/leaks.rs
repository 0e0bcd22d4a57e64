//! A long program must not grow: whatever it makes and destroys again gives its memory back.

use crate::Folder;

/// Prints the name of each round whose 100,000 repeats add more than ten bytes each to resident memory.
const ROUNDS: &str = r#"#include <stdio.h>
#include <unistd.h>

__global__ void nothing() {}

long resident_bytes() {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (fscanf(file, "%*d %ld", &pages) != 1) puts("no size");
    fclose(file);
    return pages * getpagesize();
}

template <class Round> void repeat(const char *name, Round round) {
    for (int i = 0; i < 5000; i++) round();
    const long before = resident_bytes();
    for (int i = 0; i < 100000; i++) round();
    const long growth = resident_bytes() - before;
    if (growth > 1000000 || cudaGetLastError()) printf("%s: %ld bytes\n", name, growth);
}

int main() {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    repeat("launches", [] {
        nothing<<<1, 1>>>();
        cudaDeviceSynchronize();
    });
    repeat("allocations", [&] {
        void *device, *managed, *pinned, *ordered;
        cudaMalloc(&device, 8), cudaMallocManaged(&managed, 8), cudaMallocHost(&pinned, 8);
        cudaMallocAsync(&ordered, 8, stream), cudaFreeAsync(ordered, stream);
        cudaFree(device), cudaFree(managed), cudaFreeHost(pinned);
    });
    repeat("events", [&] {
        cudaEvent_t event;
        cudaEventCreate(&event), cudaEventRecord(event, stream), cudaEventDestroy(event);
    });
    repeat("streams", [] {
        cudaStream_t own;
        cudaStreamCreate(&own);
        nothing<<<1, 1, 0, own>>>();
        cudaStreamSynchronize(own), cudaStreamDestroy(own);
    });
    repeat("graphs", [&] {
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        nothing<<<1, 1, 0, stream>>>();
        cudaStreamEndCapture(stream, &graph), cudaGraphInstantiate(&executable, graph, 0);
        cudaGraphLaunch(executable, stream), cudaStreamSynchronize(stream);
        cudaGraphExecDestroy(executable), cudaGraphDestroy(graph);
    });
    puts("done");
}
"#;

#[test]
fn what_is_destroyed_again_takes_no_memory() {
    Folder::with(&[("main.cu", ROUNDS)]).minicuda(&["run", "main.cu"]).assert_prints("done\n");
}
