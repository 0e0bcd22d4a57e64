// Barriers, fences, copies, and loads and stores with cache hints.

__device__ void __syncthreads() __intrinsic__("bar.sync");
__device__ int __mc_barrier_count(bool vote) __intrinsic__("bar.red.popc");
__device__ bool __mc_barrier_and(bool vote) __intrinsic__("bar.red.and");
__device__ bool __mc_barrier_or(bool vote) __intrinsic__("bar.red.or");
__device__ int __syncthreads_count(int predicate) { return __mc_barrier_count(predicate != 0); }
__device__ int __syncthreads_and(int predicate) { return __mc_barrier_and(predicate != 0); }
__device__ int __syncthreads_or(int predicate) { return __mc_barrier_or(predicate != 0); }

__device__ void __threadfence_block() __intrinsic__("membar.cta");
__device__ void __threadfence() __intrinsic__("membar.gl");
__device__ void __threadfence_system() __intrinsic__("membar.sys");

__device__ void __mc_copy(void *to, const void *from, size_t bytes) __intrinsic__("copy.align1");
__device__ void __mc_fill(void *to, int byte, size_t bytes) __intrinsic__("fill.align1");
__device__ void *memcpy(void *to, const void *from, size_t bytes) {
    __mc_copy(to, from, bytes);
    return to;
}
__device__ void *memset(void *to, int byte, size_t bytes) {
    __mc_fill(to, byte, bytes);
    return to;
}

// A hint changes where the hardware keeps a value, never the value.
template <typename T> __device__ T __ldg(const T *address) { return *address; }
template <typename T> __device__ T __ldca(const T *address) { return *address; }
template <typename T> __device__ T __ldcg(const T *address) { return *address; }
template <typename T> __device__ T __ldcs(const T *address) { return *address; }
template <typename T> __device__ T __ldlu(const T *address) { return *address; }
template <typename T> __device__ T __ldcv(const T *address) { return *address; }
template <typename T, typename V> __device__ void __stwb(T *address, V value) { *address = value; }
template <typename T, typename V> __device__ void __stcg(T *address, V value) { *address = value; }
template <typename T, typename V> __device__ void __stcs(T *address, V value) { *address = value; }
template <typename T, typename V> __device__ void __stwt(T *address, V value) { *address = value; }

// `__ldcv` fetches afresh each time, so a loop may wait on a flag with it.
__device__ int __ldcv(const int *address) __intrinsic__("ld.volatile.s32");
__device__ unsigned __ldcv(const unsigned *address) __intrinsic__("ld.volatile.u32");
__device__ long long __ldcv(const long long *address) __intrinsic__("ld.volatile.s64");
__device__ unsigned long long __ldcv(const unsigned long long *address) __intrinsic__("ld.volatile.u64");

__device__ void *__builtin_memcpy(void *to, const void *from, size_t bytes) { return memcpy(to, from, bytes); }
__device__ void *__builtin_memset(void *to, int byte, size_t bytes) { return memset(to, byte, bytes); }
__device__ void *__builtin_assume_aligned(const void *address, size_t, size_t = 0) { return (void *)address; }

// The top byte of an address names its window, if it is in one. Constant memory is a part of global memory.
__device__ unsigned __mc_window(const void *address) { return (size_t)address >> 56; }
__device__ unsigned __isGlobal(const void *address) { return __mc_window(address) == 0; }
__device__ unsigned __isShared(const void *address) { return __mc_window(address) == 'S'; }
__device__ unsigned __isLocal(const void *address) { return __mc_window(address) == 'L'; }

// An address in the shared space is a 32-bit offset. In the others it is the generic address.
__device__ size_t __cvta_generic_to_shared(const void *address) { return (unsigned)(size_t)address; }
__device__ void *__cvta_shared_to_generic(size_t offset) { return (void *)((size_t)'S' << 56 | (unsigned)offset); }
__device__ size_t __cvta_generic_to_global(const void *address) { return (size_t)address; }
__device__ size_t __cvta_generic_to_constant(const void *address) { return (size_t)address; }
__device__ size_t __cvta_generic_to_local(const void *address) { return (size_t)address; }
__device__ void *__cvta_global_to_generic(size_t address) { return (void *)address; }
__device__ void *__cvta_constant_to_generic(size_t address) { return (void *)address; }
__device__ void *__cvta_local_to_generic(size_t address) { return (void *)address; }
