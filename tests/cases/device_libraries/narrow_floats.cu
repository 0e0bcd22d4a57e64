// half and bfloat16: rounding at and around every tie, arithmetic, atomics, and wmma in every shape.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include "check.h"

using namespace nvcuda;

// `bits` and its upper neighbour are finite and positive.
#define ROUNDING(name, T)                                                                                     \
    __host__ __device__ void round_##name(unsigned short bits) {                                              \
        float low = __ushort_as_##name(bits), high = __ushort_as_##name(bits + 1), tie = low + (high - low) / 2; \
        CHECK(low < high && __##name##_as_ushort(T(low)) == bits);                                            \
        CHECK(__##name##_as_ushort(T(tie)) == bits + bits % 2);                                               \
        CHECK((float)T(tie * (1 + 0x1p-40)) == high && (float)T(-tie * (1 - 0x1p-40)) == -low);               \
        CHECK((float)__float2##name##_ru(tie) == high && (float)__float2##name##_rd(-tie) == -high);          \
        CHECK((float)__float2##name##_rz(-tie) == -low && (float)__float2##name##_ru(low) == low);            \
    }
ROUNDING(half, half)
ROUNDING(bfloat16, nv_bfloat16)

__host__ __device__ void corners() {
    CHECK(__hisinf(half(65520)) == 1 && __float2half_rz(1e9f) == CUDART_MAX_NORMAL_FP16 && __hisnan(half(NAN)));
    CHECK((float)half(0x1p-24f) == 0x1p-24f && __half_as_ushort(half(1.0f)) == 0x3c00);
    CHECK((float)__ll2bfloat16_rn((257ll << 54) + 1) == 258 * 0x1p54f && (float)__int2half_rd(-2049) == -2050);
    CHECK(__half2int_rn(half(2.5f)) == 2 && __half2short_rz(half(60000)) == 32767 && __half2uint_rd(half(-1)) == 0);
    // The product is a tie, which the tiny addend must break.
    CHECK((float)__hfma(nv_bfloat16(7), nv_bfloat16(37), nv_bfloat16(-1e-30f)) == 258);
    half2 pair = __floats2half2_rn(1, -2);
    pair *= pair + make_half2(3, 3);
    CHECK(pair == half2(4, -2) && __hgt2_mask(pair, half2(0, 0)) == 0xffff && __hltu(CUDART_NAN_FP16, pair.x));
    CHECK(__half_as_ushort(__hmin(half(0.0f), half(-0.0f))) == 0x8000 && (int)++pair.x == 5);
    cuComplex quotient = cuCdivf(make_cuComplex(-5e30f, 10e30f), make_cuComplex(3e30f, 4e30f));
    CHECK(cuCabsf(cuCsubf(quotient, make_cuComplex(1, 2))) < 1e-5f);
}

__managed__ half sum;
__managed__ nv_bfloat162 sums;

__global__ void numbers() {
    unsigned t = threadIdx.x, bits = blockIdx.x * 32 + t;
    if (bits < 0x7bff) round_half(bits);
    if (bits < 0x7f7f) round_bfloat16(bits);
    if (blockIdx.x != 0) return;
    corners();
    CHECK(hsqrt(half(t * t)) == half(t));
    CHECK(__shfl_xor_sync(~0u, half2(t, 1), 1) == half2(t ^ 1, 1));
    atomicAdd(&sum, half(t));
    atomicAdd(&sums, nv_bfloat162(1, 2));
}

template <int M, int N, int K, class T, class Stored, class Sum, class LayoutA, class LayoutB>
__device__ void multiply(bool is_a_by_rows, bool is_b_by_rows, wmma::layout_t layout, int elements) {
    __shared__ __align__(32) Stored a[32 * 32], b[32 * 32];
    __shared__ __align__(32) Sum c[32 * 32];
    for (int i = threadIdx.x; i < 32 * 32; i += 32) a[i] = i * 7 % 13, b[i] = i * 5 % 11, c[i] = i % 17;
    wmma::fragment<wmma::matrix_a, M, N, K, T, LayoutA> left;
    wmma::fragment<wmma::matrix_b, M, N, K, T, LayoutB> right;
    wmma::fragment<wmma::accumulator, M, N, K, Sum> sums;
    CHECK(left.num_elements == elements);
    wmma::load_matrix_sync(left, a, 32);
    wmma::load_matrix_sync(right, b, 32);
    wmma::load_matrix_sync(sums, c, 32, layout);
    wmma::mma_sync(sums, left, right, sums);
    wmma::store_matrix_sync(c, sums, 32, layout);
    for (int i = threadIdx.x; i < M * N; i += 32) {
        int m = i / N, n = i % N, at = layout == wmma::mem_row_major ? m * 32 + n : n * 32 + m, expected = at % 17;
        for (int k = 0; k < K; k++)
            expected += (int)a[is_a_by_rows ? m * 32 + k : k * 32 + m] * (int)b[is_b_by_rows ? k * 32 + n : n * 32 + k];
        CHECK((int)c[at] == expected);
    }
}

typedef wmma::row_major Rows;
typedef wmma::col_major Columns;

__global__ void narrow_products() {
    multiply<16, 16, 16, half, half, half, Rows, Rows>(true, true, wmma::mem_col_major, 16);
    multiply<32, 8, 16, half, half, float, Columns, Rows>(false, true, wmma::mem_row_major, 16);
    multiply<8, 32, 16, nv_bfloat16, nv_bfloat16, float, Rows, Columns>(true, false, wmma::mem_row_major, 4);
    multiply<16, 16, 16, signed char, signed char, int, Columns, Columns>(false, false, wmma::mem_row_major, 8);
}
__global__ void wide_products() {
    multiply<16, 16, 8, wmma::precision::tf32, float, float, Rows, Columns>(true, false, wmma::mem_row_major, 4);
    multiply<8, 8, 4, double, double, double, Rows, Columns>(true, false, wmma::mem_col_major, 1);
}

int main() {
    for (int bits = 0; bits < 0x7bff; bits++) round_half(bits), round_bfloat16(bits);
    corners();
    numbers<<<1024, 32>>>();
    narrow_products<<<1, 32>>>();
    wide_products<<<1, 32>>>();
    cudaDeviceSynchronize();
    CHECK((float)sum == 496 && sums == nv_bfloat162(32, 64));
    return finish();
}
