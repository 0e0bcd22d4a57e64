// Texture fetches and surface accesses. An object is the address of a descriptor that the runtime wrote.

// `Descriptor` in host/src/runtime/texture/object.rs. A mipmap has one for each level, in a row.
struct __mc_texture {
    char *texels;
    size_t row_bytes;
    int size[3], channels, channel_bytes, kind, last_level;
    cudaTextureDesc sampling;

    __device__ char *at(int x, int y, int z) const {
        return texels + ((size_t)z * size[1] + y) * row_bytes + (size_t)x * (channels * channel_bytes);
    }

    // A channel's bits, extended as its kind says.
    __device__ int bits(const char *texel, int channel) const {
        bool is_signed = kind == cudaChannelFormatKindSigned;
        if (channel >= channels) return 0;
        if (channel_bytes == 4) return ((const int *)texel)[channel];
        if (channel_bytes == 2)
            return is_signed ? ((const short *)texel)[channel] : ((const unsigned short *)texel)[channel];
        return is_signed ? ((const signed char *)texel)[channel] : ((const unsigned char *)texel)[channel];
    }

    __device__ float value(const char *texel, int channel) const {
        int raw = bits(texel, channel);
        if (kind == cudaChannelFormatKindFloat && channel_bytes == 2) {
            // Multiplying moves a half's exponent to a float's bias, and gets subnormals right too.
            int moved = (raw & 0x8000) << 16 | (raw & 0x7fff) << 13;
            return (raw & 0x7c00) == 0x7c00 ? __int_as_float(moved | 0x7f800000) : __int_as_float(moved) * 0x1p112f;
        }
        if (kind == cudaChannelFormatKindFloat || sampling.readMode == cudaReadModeElementType) return __int_as_float(raw);
        int largest = (1 << (8 * channel_bytes - (kind == cudaChannelFormatKindSigned))) - 1;
        return fmaxf((float)raw / largest, -1);
    }

    // Applies an axis's address mode to an index. -1 is the border.
    __device__ int address(int index, int axis) const {
        int count = size[axis], mode = sampling.addressMode[axis];
        if (mode == cudaAddressModeClamp) return min(max(index, 0), count - 1);
        if (mode == cudaAddressModeBorder) return (unsigned)index < (unsigned)count ? index : -1;
        int period = mode == cudaAddressModeWrap ? count : 2 * count, rest = index % period;
        if (rest < 0) rest += period;
        return rest < count ? rest : period - 1 - rest;
    }
};

// The two texels on either side of a coordinate, and the second one's share, which has 8 bits as on hardware.
struct __mc_taps {
    int low, high;
    float share;

    __device__ __mc_taps(int index) : low(index), high(index), share(0) {}
    __device__ __mc_taps(const __mc_texture &t, float x, int axis, bool filters) {
        if (t.sampling.normalizedCoords) x *= t.size[axis];
        x = fminf(fmaxf(filters ? x - 0.5f : x, -0x1p30f), 0x1p30f);
        float whole = floorf(x);
        low = t.address((int)whole, axis);
        high = t.address((int)whole + 1, axis);
        share = filters ? rintf((x - whole) * 256) / 256 : 0;
    }
    __device__ int index(bool second) const { return second ? high : low; }
    __device__ float weight(bool second) const { return second ? share : 1 - share; }
};

// The type of each of a texel's channels.
template <class T> struct __mc_channel { typedef decltype(T().x) type; };
#define SCALAR(T) template <> struct __mc_channel<T> { typedef T type; };
SCALAR(char) SCALAR(signed char) SCALAR(unsigned char) SCALAR(short) SCALAR(unsigned short)
SCALAR(int) SCALAR(unsigned) SCALAR(float)
#undef SCALAR

template <class T> __device__ T __mc_texel(const __mc_texture &t, int x, int y, int z) {
    typedef typename __mc_channel<T>::type Channel;
    T texel;
    bool is_border = (x | y | z) < 0;
    const char *place = is_border ? t.texels : t.at(x, y, z);
    for (int c = 0; c < (int)(sizeof(T) / sizeof(Channel)); c++) {
        Channel value = Channel(0.5f) != Channel(0) ? (Channel)t.value(place, c) : (Channel)t.bits(place, c);
        ((Channel *)&texel)[c] = is_border ? (Channel)t.sampling.borderColor[c] : value;
    }
    return texel;
}

// Adds a share of a texel to a sum. Only floats are ever filtered.
template <class T> __device__ void __mc_blend(T &sum, T texel, float weight) {
    for (int c = 0; c < (int)(sizeof(T) / sizeof(float)); c++) ((float *)&sum)[c] += weight * ((float *)&texel)[c];
}

template <class T, int axes> __device__ T __mc_sample(cudaTextureObject_t object, float x, float y, float z, int layer) {
    typedef typename __mc_channel<T>::type Channel;
    const __mc_texture &t = *(const __mc_texture *)object;
    bool filters = Channel(0.5f) != Channel(0) && t.sampling.filterMode == cudaFilterModeLinear;
    __mc_taps u(t, x, 0, filters);
    __mc_taps v = axes > 1 ? __mc_taps(t, y, 1, filters) : __mc_taps(0);
    __mc_taps w = axes > 2 ? __mc_taps(t, z, 2, filters) : __mc_taps(min(max(layer, 0), t.size[2] - 1));
    if (!filters) return __mc_texel<T>(t, u.low, v.low, w.low);
    T sum = T();
#pragma unroll 1
    for (int corner = 0; corner < 1 << axes; corner++) {
        float weight = u.weight(corner & 1) * v.weight(corner & 2) * w.weight(corner & 4);
        if (weight > 0)
            __mc_blend(sum, __mc_texel<T>(t, u.index(corner & 1), v.index(corner & 2), w.index(corner & 4)), weight);
    }
    return sum;
}

template <class T, int axes>
__device__ T __mc_sample_level(cudaTextureObject_t object, float x, float y, float z, float level) {
    const __mc_texture &t = *(const __mc_texture *)object;
    level += t.sampling.mipmapLevelBias;
    level = fminf(fmaxf(level, t.sampling.minMipmapLevelClamp), t.sampling.maxMipmapLevelClamp);
    level = fminf(fmaxf(level, 0), t.last_level);
    typedef typename __mc_channel<T>::type Channel;
    bool blends = Channel(0.5f) != Channel(0) && t.sampling.mipmapFilterMode == cudaFilterModeLinear;
    int first = blends ? level : level + 0.5f;
    T near = __mc_sample<T, axes>(object + first * sizeof t, x, y, z, 0), sum = T();
    if (!blends || level == first) return near;
    float share = rintf((level - first) * 256) / 256;
    __mc_blend(sum, near, 1 - share);
    __mc_blend(sum, __mc_sample<T, axes>(object + (first + 1) * sizeof t, x, y, z, 0), share);
    return sum;
}

#define FETCH(name, ...) template <class T> __device__ T name(cudaTextureObject_t t, __VA_ARGS__)
FETCH(tex1Dfetch, int x) {
    const __mc_texture &line = *(const __mc_texture *)t;
    return __mc_texel<T>(line, (unsigned)x < (unsigned)line.size[0] ? x : -1, 0, 0);
}
FETCH(tex1D, float x) { return __mc_sample<T, 1>(t, x, 0, 0, 0); }
FETCH(tex2D, float x, float y) { return __mc_sample<T, 2>(t, x, y, 0, 0); }
FETCH(tex3D, float x, float y, float z) { return __mc_sample<T, 3>(t, x, y, z, 0); }
FETCH(tex1DLayered, float x, int layer) { return __mc_sample<T, 1>(t, x, 0, 0, layer); }
FETCH(tex2DLayered, float x, float y, int layer) { return __mc_sample<T, 2>(t, x, y, 0, layer); }
FETCH(tex1DLod, float x, float level) { return __mc_sample_level<T, 1>(t, x, 0, 0, level); }
FETCH(tex2DLod, float x, float y, float level) { return __mc_sample_level<T, 2>(t, x, y, 0, level); }
FETCH(tex3DLod, float x, float y, float z, float level) { return __mc_sample_level<T, 3>(t, x, y, z, level); }
// The longest axis picks a face, in the order +x, -x, +y, -y, +z, -z, and the others a point on it.
FETCH(texCubemap, float x, float y, float z) {
    float longest = fmaxf(fabsf(x), fmaxf(fabsf(y), fabsf(z)));
    int face = longest == fabsf(z) ? 4 + (z < 0) : longest == fabsf(y) ? 2 + (y < 0) : x < 0;
    float across = face == 0 ? -z : face == 1 ? z : face == 5 ? -x : x, down = face == 2 ? z : face == 3 ? -z : -y;
    const __mc_texture &cube = *(const __mc_texture *)t;
    float scale = cube.sampling.normalizedCoords ? 0.5f : 0.5f * cube.size[0];
    return __mc_sample<T, 2>(t, (across / longest + 1) * scale, (down / longest + 1) * scale, 0, face);
}
#undef FETCH

// ---- Surfaces, whose x is in bytes ----

// Null where a read gives zero and a write is dropped.
template <class T>
__device__ T *__mc_surface(cudaSurfaceObject_t object, int x, int y, int z, cudaSurfaceBoundaryMode mode) {
    const __mc_texture &s = *(const __mc_texture *)object;
    int near_x = min(max(x, 0), (int)(s.row_bytes - sizeof(T)));
    int near_y = min(max(y, 0), s.size[1] - 1), near_z = min(max(z, 0), s.size[2] - 1);
    bool is_outside = near_x != x || near_y != y || near_z != z;
    if (is_outside && mode == cudaBoundaryModeTrap) __mc_assert_fail("a surface is accessed within its bounds");
    return is_outside && mode == cudaBoundaryModeZero ? nullptr : (T *)(s.at(0, near_y, near_z) + near_x);
}

#define MODE cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap
#define SURFACE(name, y, z, ...)                                                                        \
    template <class T> __device__ T name##read(cudaSurfaceObject_t s, __VA_ARGS__, MODE) {              \
        T *place = __mc_surface<T>(s, x, y, z, mode);                                                   \
        return place ? *place : T();                                                                    \
    }                                                                                                   \
    template <class T> __device__ void name##read(T *value, cudaSurfaceObject_t s, __VA_ARGS__, MODE) { \
        T *place = __mc_surface<T>(s, x, y, z, mode);                                                   \
        *value = place ? *place : T();                                                                  \
    }                                                                                                   \
    template <class T> __device__ void name##write(T value, cudaSurfaceObject_t s, __VA_ARGS__, MODE) { \
        if (T *place = __mc_surface<T>(s, x, y, z, mode)) *place = value;                               \
    }
SURFACE(surf1D, 0, 0, int x)
SURFACE(surf2D, y, 0, int x, int y)
SURFACE(surf3D, y, z, int x, int y, int z)
SURFACE(surf1DLayered, 0, layer, int x, int layer)
SURFACE(surf2DLayered, y, layer, int x, int y, int layer)
#undef SURFACE
#undef MODE

// ---- The references from before CUDA 12 ----

template <class T, int dimensions = 1, cudaTextureReadMode mode = cudaReadModeElementType>
struct texture : textureReference {};
template <class T, int dimensions = 1> struct surface : textureReference {
    __device__ operator cudaSurfaceObject_t() const { return __object; }
};

// A normalised read gives as many floats as the texel has channels.
template <int count> struct __mc_floats { typedef float type; };
template <> struct __mc_floats<2> { typedef float2 type; };
template <> struct __mc_floats<4> { typedef float4 type; };
template <class T, cudaTextureReadMode mode> struct __mc_read { typedef T type; };
template <class T> struct __mc_read<T, cudaReadModeNormalizedFloat> {
    typedef typename __mc_floats<sizeof(T) / sizeof(typename __mc_channel<T>::type)>::type type;
};

#define FETCH(name, arguments, ...)                                                                      \
    template <class T, int dimensions, cudaTextureReadMode mode>                                         \
    __device__ typename __mc_read<T, mode>::type name(const texture<T, dimensions, mode> &t, __VA_ARGS__) { \
        return name<typename __mc_read<T, mode>::type> arguments;                                        \
    }
FETCH(tex1Dfetch, (t.__object, x), int x)
FETCH(tex1D, (t.__object, x), float x)
FETCH(tex2D, (t.__object, x, y), float x, float y)
FETCH(tex3D, (t.__object, x, y, z), float x, float y, float z)
#undef FETCH
