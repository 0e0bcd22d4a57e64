// Channel formats from C++ types, and the texture and surface references from before CUDA 12.
#pragma once

// A vector's channels have the type of its `x`, and a scalar is its own.
template <class T> auto __minicuda_channel(T vector, int) -> decltype(vector.x);
template <class T> T __minicuda_channel(T scalar, long);

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() {
    typedef decltype(__minicuda_channel(T(), 0)) Channel;
    int bits = 8 * sizeof(Channel), count = sizeof(T) / sizeof(Channel);
    cudaChannelFormatKind kind = Channel(0.5) > Channel(0) ? cudaChannelFormatKindFloat
                                 : Channel(-1) < Channel(0) ? cudaChannelFormatKindSigned
                                                            : cudaChannelFormatKindUnsigned;
    return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind};
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf() { return {16, 0, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() { return {16, 16, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() { return {16, 16, 16, 16, cudaChannelFormatKindFloat}; }

// Newer programs have a `texture` of their own, so the rewriter names this namespace where it is meant.
namespace __minicuda_legacy {
template <class T, int dimensions = 1, cudaTextureReadMode mode = cudaReadModeElementType>
struct texture : textureReference {
    texture() : textureReference{0, 0, cudaFilterModePoint, {}, cudaCreateChannelDesc<T>(), mode} {
        addressMode[0] = addressMode[1] = addressMode[2] = cudaAddressModeClamp;
    }
};
template <class T, int dimensions = 1> struct surface : textureReference {
    surface() : textureReference() {}
};
}

inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &reference, const void *pointer,
                                   const cudaChannelFormatDesc &format, size_t size = ~0u) {
    cudaResourceDesc resource = {cudaResourceTypeLinear, {}};
    resource.res.linear = {(void *)pointer, format, size};
    if (offset) *offset = 0;
    return __minicuda_bind_reference(&reference, &resource);
}
inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &reference, const void *pointer,
                                   size_t size = ~0u) {
    return cudaBindTexture(offset, reference, pointer, reference.channelDesc, size);
}
inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &reference, const void *pointer,
                                     const cudaChannelFormatDesc &format, size_t width, size_t height, size_t pitch) {
    cudaResourceDesc resource = {cudaResourceTypePitch2D, {}};
    resource.res.pitch2D = {(void *)pointer, format, width, height, pitch};
    if (offset) *offset = 0;
    return __minicuda_bind_reference(&reference, &resource);
}
inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &reference, const void *pointer, size_t width,
                                     size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, reference, pointer, reference.channelDesc, width, height, pitch);
}
// An array knows its own format.
inline cudaError_t cudaBindTextureToArray(const textureReference &reference, cudaArray_const_t array,
                                          const cudaChannelFormatDesc & = {}) {
    cudaResourceDesc resource = {cudaResourceTypeArray, {{(cudaArray_t)array}}};
    return __minicuda_bind_reference(&reference, &resource);
}
// The forms for C, which take pointers.
inline cudaError_t cudaBindTexture(size_t *offset, const textureReference *reference, const void *pointer,
                                   const cudaChannelFormatDesc *format, size_t size = ~0u) {
    return reference && format ? cudaBindTexture(offset, *reference, pointer, *format, size) : cudaErrorInvalidValue;
}
inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference *reference, const void *pointer,
                                     const cudaChannelFormatDesc *format, size_t width, size_t height, size_t pitch) {
    if (!reference || !format) return cudaErrorInvalidValue;
    return cudaBindTexture2D(offset, *reference, pointer, *format, width, height, pitch);
}
inline cudaError_t cudaBindTextureToArray(const textureReference *reference, cudaArray_const_t array,
                                          const cudaChannelFormatDesc *) {
    return reference ? cudaBindTextureToArray(*reference, array) : cudaErrorInvalidValue;
}
#define cudaBindSurfaceToArray cudaBindTextureToArray
inline cudaError_t cudaUnbindTexture(const textureReference &reference) { return __minicuda_bind_reference(&reference, 0); }
inline cudaError_t cudaUnbindTexture(const textureReference *reference) { return __minicuda_bind_reference(reference, 0); }
