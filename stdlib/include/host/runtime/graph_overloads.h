// The forms that graph functions had before CUDA 12, and have since CUDA 13.
#pragma once

inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, cudaGraphNode_t *culprit, char *log,
                                        size_t log_size) {
    if (culprit) *culprit = nullptr;
    if (log && log_size) *log = 0;
    return cudaGraphInstantiate(executable, graph, 0);
}
inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphNode_t *culprit,
                                       cudaGraphExecUpdateResult *result) {
    cudaGraphExecUpdateResultInfo outcome = {cudaGraphExecUpdateError, nullptr, nullptr};
    cudaError_t error = cudaGraphExecUpdate(executable, graph, &outcome);
    if (culprit) *culprit = outcome.errorNode;
    if (result) *result = outcome.result;
    return error;
}

// `cudaGraphEdgeData` is never defined, so these pointers to it are null.
inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                                            const cudaGraphEdgeData *, size_t count) {
    return cudaGraphAddDependencies(graph, from, to, count);
}
inline cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, cudaGraphEdgeData *,
                                     size_t *count) {
    return cudaGraphGetEdges(graph, from, to, count);
}
