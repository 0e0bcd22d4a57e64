// Work is asynchronous and ordered by streams, events and a graph's edges.
// FALLBACK
#include <nvtx3/nvToolsExt.h>

#include "expect.h"

#define OK(call) EXPECT((call) == cudaSuccess)

__global__ void wait_for(volatile int *flag) { while (!*flag) {} }
__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }
static void hold(void *flag) { while (!*(volatile int *)flag) {} }

int main() {
    int *flag, *number;
    cudaStream_t a, b;
    cudaEvent_t event;
    nvtxRangePushA("streams");
    cudaMallocHost(&flag, 4), cudaMallocManaged(&number, 4), cudaEventCreate(&event);
    cudaStreamCreate(&a), cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking);

    *flag = 0;
    wait_for<<<1, 1, 0, a>>>(flag);
    cudaEventRecord(event, a);
    EXPECT(cudaStreamQuery(0) == cudaErrorNotReady && cudaEventQuery(event) == cudaErrorNotReady);
    OK(cudaStreamQuery(b));
    *(volatile int *)flag = 1;
    while (cudaEventQuery(event) == cudaErrorNotReady) {}

    // A blocked host function holds up its own stream and the default one, but not a non-blocking one.
    *flag = *number = 0;
    cudaLaunchHostFunc(a, hold, flag);
    append<<<1, 1, 0, a>>>(number, 2);
    append<<<1, 1>>>(number, 3);
    append<<<1, 1, 0, b>>>(number, 1);
    OK(cudaStreamSynchronize(b));
    *(volatile int *)flag = 1;
    EXPECT(cudaDeviceSynchronize() == cudaSuccess && *number == 123);

    cudaGraph_t child, graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
    EXPECT(cudaStreamSynchronize(a) == cudaErrorStreamCaptureUnsupported);
    EXPECT(cudaStreamEndCapture(a, &child) == cudaErrorStreamCaptureInvalidated && !child);
    OK(cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, a>>>(number, 5);
    OK(cudaStreamEndCapture(a, &child));

    int digit = 4;
    void *args[] = {&number, &digit};
    cudaKernelNodeParams launch = {(void *)append, 1, 1, 0, args, nullptr};
    cudaGraphNode_t first, second;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddChildGraphNode(&second, graph, nullptr, 0, child));
    OK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &launch));
    OK(cudaGraphAddDependencies(graph, &first, &second, 1));
    OK(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    OK(cudaGraphLaunch(executable, a));
    digit = 6;
    OK(cudaGraphExecKernelNodeSetParams(executable, first, &launch));
    OK(cudaGraphLaunch(executable, b));
    EXPECT(cudaStreamSynchronize(b) == cudaSuccess && *number == 1234565);
    cudaGraphExecUpdateResultInfo outcome;
    EXPECT(cudaGraphExecUpdate(executable, child, &outcome) == cudaErrorGraphExecUpdateFailure);
    return verdict();
}

// UNSOUND: it lets two streams race, to see their order.
