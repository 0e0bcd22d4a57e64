// What a kernel may ask of the device: memory from the heap, child launches, and a barrier for the whole grid.

__device__ void *malloc(size_t bytes) __intrinsic__("malloc");
__device__ void free(void *pointer) __intrinsic__("free");

// ---- Child launches ----

// `kernel<<<grid, block, shared, stream>>>(arguments)` in device code calls `__mc_launch_child`, with the
// arguments packed as the kernel's parameters are laid out.
struct __mc_launch_config {
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
};
__device__ void __mc_launch(const void *kernel, const __mc_launch_config *config, const void *arguments)
    __intrinsic__("launch");
__device__ void __mc_launch_child(const void *kernel, const void *arguments, dim3 grid, dim3 block,
                                  size_t shared = 0, cudaStream_t stream = 0) {
    __mc_launch_config config = {grid, block, shared, stream};
    __mc_launch(kernel, &config, arguments);
}

__device__ void __mc_wait_for_children() __intrinsic__("launch.wait");
__device__ int __mc_launch_error(bool clear) __intrinsic__("launch.error");
__device__ cudaError_t cudaGetLastError() { return (cudaError_t)__mc_launch_error(true); }
__device__ cudaError_t cudaPeekAtLastError() { return (cudaError_t)__mc_launch_error(false); }
__device__ cudaError_t cudaDeviceSynchronize() {
    __mc_wait_for_children();
    return cudaSuccess;
}

// Children run one at a time in the order of their launches, which satisfies every stream and event. So these
// need no state.
__device__ cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    *stream = (cudaStream_t)0x10;
    return cudaSuccess;
}
__device__ cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    *event = (cudaEvent_t)0x10;
    return cudaSuccess;
}
__device__ cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
__device__ cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }
__device__ cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t = 0) { return cudaSuccess; }
__device__ cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned = 0) { return cudaSuccess; }

// A copy or a fill is a child too, so that it takes its turn among the launches.
template <class Byte> __global__ void __mc_copy_bytes(Byte *to, const Byte *from, Byte filler, size_t count) {
    for (size_t i = threadIdx.x; i < count; i += blockDim.x) to[i] = from ? from[i] : filler;
}
template <class Byte = char>
__device__ cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                                       cudaStream_t stream = 0) {
    bool stays_on_device = kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault;
    if (!stays_on_device || (bytes && !from)) return cudaErrorInvalidValue;
    __mc_copy_bytes<Byte><<<1, 256, 0, stream>>>((Byte *)to, (const Byte *)from, 0, bytes);
    return cudaSuccess;
}
template <class Byte = char>
__device__ cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t stream = 0) {
    __mc_copy_bytes<Byte><<<1, 256, 0, stream>>>((Byte *)to, nullptr, byte, bytes);
    return cudaSuccess;
}

template <class T> __device__ cudaError_t cudaMalloc(T **pointer, size_t bytes) {
    *pointer = (T *)malloc(bytes);
    return *pointer || !bytes ? cudaSuccess : cudaErrorMemoryAllocation;
}
__device__ cudaError_t cudaFree(void *pointer) {
    free(pointer);
    return cudaSuccess;
}
__device__ const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorLaunchPendingCountExceeded:
        return "launch failed because launch would exceed cudaLimitDevRuntimePendingLaunchCount";
    case cudaErrorLaunchOutOfResources: return "too many resources requested for launch";
    default: return "unknown error";
    }
}

// ---- The whole grid ----

// A counter that starts at zero, or null unless the launch is cooperative.
__device__ unsigned long long *__mc_grid_counter() __intrinsic__("grid.counter");
__device__ bool __mc_is_cooperative() { return __mc_grid_counter() != nullptr; }

// One thread of each block takes a ticket, and waits until every block has taken one in this round.
__device__ void __mc_grid_sync() {
    unsigned long long *tickets = __mc_grid_counter();
    if (!tickets) __mc_assert_fail("grid.sync() needs a launch by cudaLaunchCooperativeKernel");
    __syncthreads();
    if (threadIdx.x + threadIdx.y + threadIdx.z == 0) {
        unsigned long long blocks = (unsigned long long)gridDim.x * gridDim.y * gridDim.z;
        __threadfence();
        unsigned long long end_of_round = (atomicAdd(tickets, 1ull) / blocks + 1) * blocks;
        while (*(volatile unsigned long long *)tickets < end_of_round) {}
        __threadfence();
    }
    __syncthreads();
}
