// <new> and <initializer_list>: what the language itself needs.

namespace std {
struct nothrow_t {};
constexpr nothrow_t nothrow{};

// The compiler fills in the two fields.
template <class T> class initializer_list {
    const T *first = nullptr;
    size_t count = 0;

public:
    using value_type = T;
    using iterator = const T *;
    using const_iterator = const T *;
    constexpr size_t size() const { return count; }
    constexpr const T *begin() const { return first; }
    constexpr const T *end() const { return first + count; }
};

template <class T> constexpr T min(initializer_list<T> values) {
    T least = *values.begin();
    for (const T &value : values) least = value < least ? value : least;
    return least;
}
template <class T> constexpr T max(initializer_list<T> values) {
    T most = *values.begin();
    for (const T &value : values) most = most < value ? value : most;
    return most;
}
}

__device__ void *operator new(size_t bytes) { return malloc(bytes); }
__device__ void *operator new[](size_t bytes) { return malloc(bytes); }
__device__ void *operator new(size_t bytes, std::nothrow_t) { return malloc(bytes); }
__device__ void *operator new[](size_t bytes, std::nothrow_t) { return malloc(bytes); }
__device__ void *operator new(size_t, void *place) { return place; }
__device__ void *operator new[](size_t, void *place) { return place; }
__device__ void operator delete(void *pointer) { free(pointer); }
__device__ void operator delete[](void *pointer) { free(pointer); }
