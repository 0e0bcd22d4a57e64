// Lets `--launch 'solve(...)'` call a host function. Pointer parameters get device memory, as from an online judge.
#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "cuda_runtime.h"

// These two structs are also in the `call` module of the host crate.
struct __minicuda_argument {
    void *bytes;  // the number, or what the buffer holds
    size_t size;
};

struct __minicuda_callee {
    // Three characters for each parameter: `*` or a space; `b`, `s`, `u`, `f` or `?`; and the size of one number.
    const char *params;
    int (*call)(const __minicuda_argument *);
};

namespace __minicuda_call {

template <class P> struct format {
    using T = std::remove_cv_t<std::remove_pointer_t<std::decay_t<P>>>;
    static constexpr char pointer = std::is_pointer_v<std::decay_t<P>> ? '*' : ' ';
    static constexpr char kind = std::is_same_v<T, bool>       ? 'b'
                                 : std::is_floating_point_v<T> ? 'f'
                                 : std::is_signed_v<T>         ? 's'
                                 : std::is_unsigned_v<T>       ? 'u'
                                                               : '?';
    static constexpr char size = '0' + sizeof(std::conditional_t<kind == '?', char, T>);
};

// The device's copies of the buffers. One that is passed twice has one copy.
struct Buffers {
    std::vector<std::pair<__minicuda_argument, void *>> copies;

    template <class P> P pass(__minicuda_argument argument) {
        if constexpr (!std::is_pointer_v<P>) {
            return *(P *)argument.bytes;
        } else {
            for (auto &[known, copy] : copies)
                if (known.bytes == argument.bytes) return (P)copy;
            if (!argument.bytes) return nullptr;
            void *copy = nullptr;
            cudaMalloc(&copy, argument.size);
            cudaMemcpy(copy, argument.bytes, argument.size, cudaMemcpyHostToDevice);
            copies.push_back({argument, copy});
            return (P)copy;
        }
    }

    cudaError_t fetch() {
        cudaError_t status = cudaDeviceSynchronize();
        for (auto &[argument, copy] : copies) {
            if (!status) status = cudaMemcpy(argument.bytes, copy, argument.size, cudaMemcpyDeviceToHost);
            cudaFree(copy);
        }
        return status ? status : cudaGetLastError();
    }
};

template <auto function, class... Params, size_t... index>
int call(const __minicuda_argument *arguments, std::index_sequence<index...>) {
    Buffers buffers;
    function(buffers.pass<std::decay_t<Params>>(arguments[index])...);
    return buffers.fetch();
}

template <auto function, class Result, class... Params> __minicuda_callee describe(Result (*)(Params...)) {
    static char params[3 * sizeof...(Params) + 1];
    char *next = params;
    ((*next++ = format<Params>::pointer, *next++ = format<Params>::kind, *next++ = format<Params>::size), ...);
    return {params, [](const __minicuda_argument *arguments) {
                return call<function, Params...>(arguments, std::index_sequence_for<Params...>());
            }};
}

}
