// Asynchronous copies to shared memory. Each is complete when it returns, so there is nothing to wait for.
#pragma once

#ifdef __CUDACC__
inline __device__ void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0) {
    size_t words = (bytes - zeros) / 4;
    for (size_t i = 0; i < words; i++) ((unsigned *)to)[i] = ((const unsigned *)from)[i];
    for (size_t i = 4 * words; i < bytes; i++) ((char *)to)[i] = i < bytes - zeros ? ((const char *)from)[i] : 0;
}
inline __device__ void __pipeline_commit() {}
inline __device__ void __pipeline_wait_prior(size_t) {}
#endif
