// Sizes and offsets are those of the Itanium ABI on x86-64.
#define OFFSET(type, field) ((size_t)&((type *)0)->field)
struct Empty {};
struct Padded { char a; double b; short c; };
struct __align__(16) Aligned { float x, y, z; };
struct Packed { char a; int b; short c[2]; } __attribute__((packed));
struct Member { char a; alignas(8) char b; char c __attribute__((aligned(4))); };
union Either { char bytes[5]; int word; };
struct Anonymous { char tag; union { int i; struct { float x, y; }; }; };
struct Nested { struct Inner { long l; } inner[2]; bool flag; FILE *host_only; };
struct Outer { struct Early { short s; } __attribute__((aligned(8))) *first; };

__global__ void k(Packed *p, Anonymous *a, Outer::Early early) {
    static_assert(sizeof(Empty) == 1 && sizeof(Padded) == 24 && OFFSET(Padded, c) == 16);
    static_assert(sizeof(Aligned) == 16 && alignof(Aligned) == 16);
    static_assert(sizeof(Packed) == 9 && alignof(Packed) == 1 && OFFSET(Packed, c) == 5);
    static_assert(sizeof(Member) == 16 && OFFSET(Member, b) == 8 && OFFSET(Member, c) == 12);
    static_assert(sizeof(Either) == 8 && sizeof(Anonymous) == 12 && OFFSET(Anonymous, y) == 8);
    static_assert(sizeof(Nested) == 32 && sizeof(Nested::Inner) == 8 && sizeof(Padded::c) == 2);
    static_assert(alignof(float4) == 16 && alignof(float2) == 8 && sizeof(float3) == 12);
    static_assert(sizeof early == 8 && sizeof(Outer) == 8);
    p->b += p->c[1] + a->y;
}
