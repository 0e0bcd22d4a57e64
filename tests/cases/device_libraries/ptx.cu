// Inline PTX, against the same computations in C++ and values worked out from the ISA's definitions.
#include <cuda_fp16.h>

#include "check.h"

typedef unsigned long long u64;

#define RESULT(T, constraint, expected, text, ...)            \
    {                                                         \
        T result;                                             \
        asm volatile(text : constraint(result) : __VA_ARGS__); \
        CHECK(result == (T)(expected));                       \
    }
#define WORD(...) RESULT(unsigned, "=r", __VA_ARGS__)
#define LONG(...) RESULT(u64, "=l", __VA_ARGS__)
#define FLOAT(...) RESULT(float, "=f", __VA_ARGS__)

__global__ void integers() {
    unsigned t = threadIdx.x, x = (t + 1) * 0x9e3779b9;
    WORD(t % 32, "mov.u32 %0, %%laneid;", )
    WORD(t, "mov.u32 %0, %tid.x;", )
    WORD(~0ull << t % 32 << 1, "mov.u32 %0, %%lanemask_gt;", )
    WORD((long long)(int)x * -3 >> 32, "mul.hi.s32 %0, %1, -3;", "r"(x))
    LONG((long long)(int)x * 010 + 5, "mad.wide.s32 %0, %1, 010, %2;", "r"(x), "l"(5ull))
    WORD(INT_MAX, "add.sat.s32 %0, %1, 0x7fffffff;", "r"(t))
    WORD((int)(x << 20) >> 24, "bfe.s32 %0, %1, 4, %2;", "r"(x), "n"(8))
    WORD((int)x >> 28, "bfe.s32 %0, %1, 28, 9;", "r"(x))
    WORD((x & ~0xf0) | (t & 15) << 4, "bfi.b32 %0, %1, %2, 4, 4;", "r"(t), "r"(x))
    WORD(31 - __clz(t), "bfind.u32 %0, %1;", "r"(t))
    WORD(0x00ff8011, "prmt.b32 %0, 0x80000011, 0, 0x8b30;", )
    WORD((x & t) | 6, "lop3.b32 %0, %1, %2, 6, 0xea;", "r"(x), "r"(t))
    WORD(t < 32 ? x << t : 0, "shl.b32 %0, %1, %2;", "r"(x), "r"(t))
    WORD((int)x >> min(t, 31), "shr.s32 %0, %1, %2;", "r"(x), "r"(t))
    WORD(min((int)t * 9 - 200, 127) < -128 ? -128 : min((int)t * 9 - 200, 127), "cvt.sat.s8.s32 %0, %1;", "r"(t * 9 - 200))
    WORD(x << 16 | x >> 16, "{ .reg .b16 h<2>; mov.b32 {h0, h1}, %1; /* swap */ mov.b32 %0, {h1, h0}; }", "r"(x))
    WORD(t * (t + 1) / 2,
         "{ .reg .pred done; .reg .u32 i; mov.u32 i, 0; mov.u32 %0, 0;\n"
         "again: add.u32 %0, %0, i; // each number once\n"
         "setp.ge.u32 done, i, %1; add.u32 i, i, 1; @!done bra again; }", "r"(t))

    // A carry lasts from one statement to the next.
    unsigned low = x, high = t;
    asm volatile("sub.cc.u32 %0, %0, 0x80000000;" : "+r"(low));
    if (t < 1000) asm volatile("subc.u32 %0, %0, 0;" : "+r"(high));
    CHECK(((u64)high << 32 | low) == ((u64)t << 32 | x) - 0x80000000);
}

__global__ void floats(float one) {
    FLOAT(1 + 0x1p-23f, "add.rp.f32 %0, %1, 0f00000001;", "f"(one))
    FLOAT(0, "mul.ftz.f32 %0, %1, 0f00000001;", "f"(one))
    FLOAT(1, "fma.rn.sat.f32 %0, %1, 2.5, %1;", "f"(one))
    FLOAT(8, "ex2.approx.ftz.f32 %0, %1;", "f"(3 * one))
    FLOAT(0x1p24f, "cvt.rz.f32.s32 %0, 16777217;", )
    WORD(-2, "cvt.rmi.s32.f32 %0, %1;", "f"(-1.5f * one))
    WORD(0x3f800000, "mov.b32 %0, %1;", "f"(one))
    WORD(-1, "set.ltu.u32.f32 %0, %1, 0f7fc00000;", "f"(one))
    WORD(0x3c004000, "cvt.rn.f16x2.f32 %0, %1, 2.0;", "f"(one))
    WORD(0x40004600, "fma.rn.f16x2 %0, %1, %1, %1;", "r"(0x3c004000))
}

__global__ void memory(uint4 *global) {
    __shared__ uint4 shared[64];
    unsigned t = threadIdx.x, own = __cvta_generic_to_shared(&shared[t]);
    CHECK(__isShared(shared) && __isGlobal(global) && __isLocal(&t) && !__isGlobal(shared));
    asm volatile("st.global.cs.v4.u32 [%0], {%1, 1, 2, -1};" ::"l"(global + t), "r"(t) : "memory");
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, 13;\n cp.async.wait_all;" ::"r"(own), "l"(global + t));
    asm volatile("bar.sync 0;");
    WORD(t ^ 1, "ld.shared.u32 %0, [%1];", "r"(own ^ 16))
    WORD(0xff, "ld.volatile.shared.u32 %0, [%1+12];", "r"(own))
    WORD(-1, "ld.global.nc.s8 %0, [%1 + 12];", "l"(global + t))
    WORD(2, "atom.acq_rel.gpu.global.cas.b32 %0, [%1+8], 2, 7;", "l"(global + t))
    asm volatile("red.global.add.u32 [%0+8], 1; membar.gl;" ::"l"(global + t));
    CHECK(global[t].z == 8);
    WORD(t % 8 < 6 ? t + 2 : 0,
         "{ .reg .pred p; shfl.sync.down.b32 %0|p, %1, 2, 0x181f, -1; @!p mov.u32 %0, 0; }", "r"(t))
    WORD(0xaaaaaaaa, "{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }", "r"(t & 1))
}

__global__ void matrices() {
    __shared__ __align__(16) half a[16][16], b[16][8];
    int t = threadIdx.x;
    for (int i = t; i < 256; i += 32) a[i / 16][i % 16] = i * 7 % 13 - 6, b[i / 16][i % 8] = i / 16 * (i % 8) % 5;
    __syncwarp();
    unsigned x[4], y[2];
    float sums[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "l"(__cvta_generic_to_shared(&a[t % 16][t / 16 * 8])));
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(y[0]), "=r"(y[1]) : "l"(__cvta_generic_to_shared(b[t % 16])));
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%10,%10,%10};"
        : "=f"(sums[0]), "=f"(sums[1]), "=f"(sums[2]), "=f"(sums[3])
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]), "f"(0.5f));
    for (int i = 0; i < 4; i++) {
        float expected = 0.5f;
        for (int k = 0; k < 16; k++) expected += (float)a[t / 4 + i / 2 * 8][k] * (float)b[k][t % 4 * 2 + i % 2];
        CHECK(sums[i] == expected);
    }
}

__global__ void packed(unsigned x, unsigned y) {
    CHECK(__vadd4(x, y) == 0x0000ff04 && __vaddus4(x, y) == 0xffffff04 && __vaddss4(x, y) == 0x8000ff04);
    CHECK(__vsubus2(y, x) == 0x00000102 && __vsadu4(x, y) == 0xfe + 1 + 2 && __vmaxs4(x, y) == 0x80017f03);
    CHECK(__vcmpgtu4(x, y) == 0x00ff0000 && __vsetges4(x, y) == 0x01000100 && __vabsss4(x) == 0x7f017f01);
    CHECK(__vavgs4(x, y) == 0x8000ff02 && __vhaddu4(x, y) == 0x80807f02 && __vneg2(x) == 0x7f0180ff);
}

// The host's own assembly is none of the device's business.
int renamed() asm("other_name");

int main() {
    asm volatile("nop" ::: "memory");
    uint4 *global;
    cudaMalloc(&global, 64 * sizeof(uint4));
    integers<<<1, 48>>>();
    floats<<<1, 1>>>(1);
    memory<<<1, 64>>>(global);
    matrices<<<1, 32>>>();
    packed<<<1, 1>>>(0x80ff7f01, 0x80018003);
    return finish();
}
