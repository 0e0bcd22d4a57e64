// What inline PTX is translated into calls of. It is read only by programs that have some, and it is not
// preprocessed, so it can use no macro.

namespace __mc_ptx {

typedef unsigned long long u64;

template <class T, int N> struct alignas(sizeof(T) * N) vector { T x[N]; };

// An operand and its register have the same bits.
template <class Register, class T> __device__ Register input(T value) { return (Register)value; }
template <> __device__ unsigned input<unsigned, float>(float value) { return __float_as_uint(value); }
template <> __device__ u64 input<u64, double>(double value) { return __double_as_longlong(value); }
template <class T, class Register> __device__ void output(T &operand, Register value) { operand = (T)value; }
__device__ void output(float &operand, unsigned value) { operand = __uint_as_float(value); }
__device__ void output(double &operand, u64 value) { operand = __longlong_as_double(value); }

template <class T> __device__ T clamp(T a) { return a > 1 ? 1 : a > 0 ? a : 0; }
template <class T> __device__ u64 zero_extended(T a) { return (u64)a & ~0ull >> (64 - 8 * sizeof(T)); }
template <class T> __device__ T flush(T a) { return a; }
__device__ float flush(float a) { return fabsf(a) < 0x1p-126f ? copysignf(0, a) : a; }

// ---- Integers ----

__device__ short high(short a, short b) { return a * b >> 16; }
__device__ ushort high(ushort a, ushort b) { return (unsigned)a * b >> 16; }
__device__ int high(int a, int b) { return __mulhi(a, b); }
__device__ unsigned high(unsigned a, unsigned b) { return __umulhi(a, b); }
__device__ long long high(long long a, long long b) { return __mul64hi(a, b); }
__device__ u64 high(u64 a, u64 b) { return __umul64hi(a, b); }

// `a + b + in`, with the carry left in `out`. For a subtraction the flag is a borrow.
template <class T> __device__ T add(T a, T b, bool in, bool &out) {
    T sum = a + b + in;
    out = in ? zero_extended(sum) <= zero_extended(a) : zero_extended(sum) < zero_extended(a);
    return sum;
}
template <class T> __device__ T subtract(T a, T b, bool in, bool &out) {
    out = in ? zero_extended(a) <= zero_extended(b) : zero_extended(a) < zero_extended(b);
    return a - b - in;
}

// The nearest integer of type To.
template <class To, class From> __device__ To saturate(From a) {
    const To highest = ~0ull >> (64 - 8 * sizeof(To) + ((To)-1 < 0)), lowest = ~highest;
    if (a < 0) return (long long)a < (long long)lowest ? lowest : (To)a;
    return (u64)a > (u64)highest ? highest : (To)a;
}

// Unlike C's, these shifts are defined for any count.
template <class T> __device__ T shift_left(T a, unsigned count) { return count < 8 * sizeof(T) ? a << count : 0; }
template <class T> __device__ T shift_right(T a, unsigned count) {
    return count < 8 * sizeof(T) ? a >> count : a < 0 ? -1 : 0;
}

template <class T> __device__ T extract(T a, unsigned start, unsigned length) {
    T mask = shift_left((T)1, length) - 1, field = shift_right(a, start) & mask;
    bool is_negative = (T)-1 < 0 && length != 0 && (shift_right(a, start + length - 1) & 1);
    return is_negative ? field | ~mask : field;
}
template <class T> __device__ T insert(T field, T base, unsigned start, unsigned length) {
    T mask = shift_left((T)(shift_left((T)1, length) - 1), start);
    return (base & ~mask) | (shift_left(field, start) & mask);
}

// The place of the highest bit that is not a copy of the sign, or how far it is from the top.
template <class T> __device__ unsigned find(T a, bool from_top) {
    int place = 63 - __clzll(a < 0 ? ~a : a);
    return from_top && place >= 0 ? 8 * sizeof(T) - 1 - place : place;
}

// Like `__byte_perm`, but a digit's top bit asks for the sign of its byte.
__device__ unsigned permute(unsigned a, unsigned b, unsigned selector) {
    unsigned bytes = __byte_perm(a, b, selector), signs = 0;
    for (int i = 0; i < 4; i++) signs |= (selector >> (4 * i + 3) & 1) * 0xff << 8 * i;
    return (bytes & ~signs) | ((bytes >> 7 & 0x01010101) * 0xff & signs);
}

__device__ unsigned look_up(unsigned a, unsigned b, unsigned c, unsigned table) {
    unsigned result = 0;
    for (int row = 0; row < 8; row++)
        result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c) & -(table >> row & 1);
    return result;
}

// ---- Warps ----

// `limits` has the mask of a segment in its second byte, and the last lane that may be read in its first.
__device__ unsigned shuffle(char mode, unsigned a, unsigned b, unsigned limits, unsigned lanes, bool &is_valid) {
    int lane = __mc_lane(), operand = b & 31, segment = limits >> 8 & 31;
    int first = lane & segment, last = first | (limits & 31 & ~segment);
    int source = mode == 'u' ? lane - operand : mode == 'd' ? lane + operand : mode == 'b' ? lane ^ operand
                                                                             : first | (operand & ~segment);
    is_valid = mode == 'u' ? source >= last : source <= last;
    return __shfl_sync(lanes, a, is_valid ? source : lane);
}

// This lane's two elements of the 8x8 matrix whose rows lanes `8 * matrix` onwards point at.
__device__ unsigned load_matrix(const void *row, int matrix, bool is_transposed) {
    unsigned offset = __cvta_generic_to_shared(row), group = __mc_lane() / 4, pair = __mc_lane() % 4;
    if (!is_transposed)
        return ((unsigned *)__cvta_shared_to_generic(__shfl_sync(~0u, offset, 8 * matrix + group)))[pair];
    ushort *low = (ushort *)__cvta_shared_to_generic(__shfl_sync(~0u, offset, 8 * matrix + 2 * pair));
    ushort *high = (ushort *)__cvta_shared_to_generic(__shfl_sync(~0u, offset, 8 * matrix + 2 * pair + 1));
    return low[group] | (unsigned)high[group] << 16;
}

// Adds a 16xK matrix times a Kx8 one to `sums`. They are laid out as `mma.h` describes, in runs of `Run`.
template <int K, int Run, class T> __device__ void multiply_matrices(T *sums, const T *a, const T *b) {
    for (int k = 0; k < K; k++) {
        int tile = k / Run / 4, holder = k / Run % 4;
        for (int j = 0; j < 2; j++) {
            T right = __shfl_sync(~0u, b[tile * Run + k % Run], (__mc_lane() % 4 * 2 + j) * 4 + holder);
            for (int i = 0; i < 2; i++)
                sums[2 * i + j] += __shfl_sync(~0u, a[(2 * tile + i) * Run + k % Run], holder, 4) * right;
        }
    }
}

// One of the block's 16 numbered barriers, which `threads` share. A counter has its round above its arrivals.
__device__ void sync_some(unsigned number, unsigned threads, bool waits) {
    __shared__ unsigned counters[16];
    unsigned *counter = &counters[number];
    __syncwarp();
    if (__mc_lane() == 0) {
        __threadfence_block();
        unsigned before = atomicAdd(counter, 32);
        if (before % 0x10000 + 32 == threads) atomicAdd(counter, 0x10000 - threads);
        while (waits && *(volatile unsigned *)counter >> 16 == before >> 16) {}
        __threadfence_block();
    }
    __syncwarp();
}

// ---- Memory ----

// Copies `available` bytes, and fills the rest of `bytes` with zeros.
__device__ void copy(void *to, const void *from, unsigned bytes, unsigned available) {
    for (unsigned i = 0; i < bytes / 4; i++) {
        unsigned word = 4 * i + 4 <= available ? ((const unsigned *)from)[i] : 0;
        if (available / 4 == i)
            for (unsigned j = 0; j < available % 4; j++) word |= ((const uint8_t *)from)[4 * i + j] << 8 * j;
        ((unsigned *)to)[i] = word;
    }
}

// Where a thread's carry flag waits between one `asm` statement and the next.
__device__ bool &saved_carry() {
    __shared__ bool flags[1024];
    return flags[__mc_thread_rank()];
}

}
