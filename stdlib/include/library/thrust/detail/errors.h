// How Thrust reports a failure of the CUDA runtime: it throws `thrust::system_error`.
#pragma once

#include <thrust/detail/config.h>

#include <new>
#include <system_error>

namespace thrust {
namespace system {

using std::error_category;
using std::error_code;
using std::system_error;

inline const error_category &cuda_category() {
    static const struct : error_category {
        const char *name() const noexcept override { return "cuda"; }
        std::string message(int code) const override {
            return std::string(cudaGetErrorName(cudaError_t(code))) + ": " + cudaGetErrorString(cudaError_t(code));
        }
    } category;
    return category;
}

}  // namespace system

using system::cuda_category;
using system::error_category;
using system::error_code;
using system::system_error;

namespace detail {

inline void check(cudaError_t code, const char *what) {
    if (code == cudaSuccess) return;
    cudaGetLastError();  // The exception reports it, so the next call should not.
    if (code == cudaErrorMemoryAllocation) throw std::bad_alloc();
    throw system_error(code, cuda_category(), what);
}

inline void copy_bytes(void *to, const void *from, size_t bytes, cudaStream_t stream = 0) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "Thrust could not copy");
    check(cudaStreamSynchronize(stream), "Thrust could not copy");
}

// Reads a T that need not have a default constructor.
template <class T> T load(const T *from, cudaStream_t stream = 0) {
    alignas(T) char bytes[sizeof(T)];
    detail::copy_bytes(bytes, from, sizeof(T), stream);
    return *std::launder(reinterpret_cast<T *>(bytes));
}

}  // namespace detail
}  // namespace thrust
