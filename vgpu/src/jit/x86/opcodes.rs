//! The encodings of the vector instructions that both instruction sets have.

use iced_x86::Code::{self, *};
use minicuda_compiler::ir::{BinaryOp, Scalar};

/// An instruction as AVX2 and as AVX-512 encode it.
#[derive(Clone, Copy)]
pub struct Opcode(pub Code, pub Code);

/// An instruction for 32-bit elements, and for 64-bit ones.
pub type BySize = [Opcode; 2];

pub const LOAD: Opcode = Opcode(VEX_Vmovups_ymm_ymmm256, EVEX_Vmovups_zmm_k1z_zmmm512);
pub const STORE: Opcode = Opcode(VEX_Vmovups_ymmm256_ymm, EVEX_Vmovups_zmmm512_k1z_zmm);
pub const STREAM: Opcode = Opcode(VEX_Vmovntps_m256_ymm, EVEX_Vmovntps_m512_zmm);
pub const LOAD_S8: Opcode = Opcode(VEX_Vpmovsxbd_ymm_xmmm64, EVEX_Vpmovsxbd_zmm_k1z_xmmm128);
pub const LOAD_U8: Opcode = Opcode(VEX_Vpmovzxbd_ymm_xmmm64, EVEX_Vpmovzxbd_zmm_k1z_xmmm128);
pub const LOAD_S16: Opcode = Opcode(VEX_Vpmovsxwd_ymm_xmmm128, EVEX_Vpmovsxwd_zmm_k1z_ymmm256);
pub const LOAD_U16: Opcode = Opcode(VEX_Vpmovzxwd_ymm_xmmm128, EVEX_Vpmovzxwd_zmm_k1z_ymmm256);
pub const LOAD_SPLAT: BySize = [
    Opcode(VEX_Vbroadcastss_ymm_m32, EVEX_Vbroadcastss_zmm_k1z_xmmm32),
    Opcode(VEX_Vbroadcastsd_ymm_m64, EVEX_Vbroadcastsd_zmm_k1z_xmmm64),
];
pub const GATHER: BySize = [
    Opcode(VEX_Vpgatherdd_ymm_vm32y_ymm, EVEX_Vpgatherdd_zmm_k1_vm32z),
    Opcode(VEX_Vpgatherdq_ymm_vm32x_ymm, EVEX_Vpgatherdq_zmm_k1_vm32y),
];
pub const FIRST_LANE: BySize =
    [Opcode(VEX_Vmovd_rm32_xmm, EVEX_Vmovd_rm32_xmm), Opcode(VEX_Vmovq_rm64_xmm, EVEX_Vmovq_rm64_xmm)];

pub const PERMUTE: Opcode = Opcode(VEX_Vpermd_ymm_ymm_ymmm256, EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32);
pub const HIGH_HALF: Opcode =
    Opcode(VEX_Vextracti128_xmmm128_ymm_imm8, EVEX_Vextracti64x4_ymmm256_k1z_zmm_imm8);
pub const JOIN_HALVES: Opcode =
    Opcode(VEX_Vinserti128_ymm_ymm_xmmm128_imm8, EVEX_Vinserti64x4_zmm_k1z_zmm_ymmm256_imm8);

pub const S64_FROM_S32: Opcode = Opcode(VEX_Vpmovsxdq_ymm_xmmm128, EVEX_Vpmovsxdq_zmm_k1z_ymmm256);
pub const U64_FROM_U32: Opcode = Opcode(VEX_Vpmovzxdq_ymm_xmmm128, EVEX_Vpmovzxdq_zmm_k1z_ymmm256);
pub const F32_FROM_S32: Opcode = Opcode(VEX_Vcvtdq2ps_ymm_ymmm256, EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er);
pub const F64_FROM_S32: Opcode = Opcode(VEX_Vcvtdq2pd_ymm_xmmm128, EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er);
pub const F64_FROM_F32: Opcode = Opcode(VEX_Vcvtps2pd_ymm_xmmm128, EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae);
pub const F32_FROM_F64: Opcode = Opcode(VEX_Vcvtpd2ps_xmm_ymmm256, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er);
pub const S32_FROM_F32: Opcode = Opcode(VEX_Vcvttps2dq_ymm_ymmm256, EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae);
pub const S32_FROM_F64: Opcode = Opcode(VEX_Vcvttpd2dq_xmm_ymmm256, EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae);

pub const XOR: Opcode = Opcode(VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32);
/// These two give their second operand if either is a NaN.
pub const MIN_FLOATS: BySize = [
    Opcode(VEX_Vminps_ymm_ymm_ymmm256, EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae),
    Opcode(VEX_Vminpd_ymm_ymm_ymmm256, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae),
];
pub const MAX_FLOATS: BySize = [
    Opcode(VEX_Vmaxps_ymm_ymm_ymmm256, EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae),
    Opcode(VEX_Vmaxpd_ymm_ymm_ymmm256, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae),
];
/// Multiplies the low halves of 64-bit elements.
pub const MUL_HALVES: Opcode = Opcode(VEX_Vpmuludq_ymm_ymm_ymmm256, EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64);
pub const MUL_SIGNED_HALVES: Opcode =
    Opcode(VEX_Vpmuldq_ymm_ymm_ymmm256, EVEX_Vpmuldq_zmm_k1z_zmm_zmmm512b64);
pub const SQRT: BySize = [
    Opcode(VEX_Vsqrtps_ymm_ymmm256, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er),
    Opcode(VEX_Vsqrtpd_ymm_ymmm256, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er),
];
pub const ROUND: BySize = [
    Opcode(VEX_Vroundps_ymm_ymmm256_imm8, EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae),
    Opcode(VEX_Vroundpd_ymm_ymmm256_imm8, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae),
];
pub const COMPARE_FLOATS: BySize = [
    Opcode(VEX_Vcmpps_ymm_ymm_ymmm256_imm8, EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae),
    Opcode(VEX_Vcmppd_ymm_ymm_ymmm256_imm8, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae),
];

/// `c += a * b`, then `c -= a * b`.
pub const FMA_INTO_ADDEND: [BySize; 2] = [
    [
        Opcode(VEX_Vfmadd231ps_ymm_ymm_ymmm256, EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er),
        Opcode(VEX_Vfmadd231pd_ymm_ymm_ymmm256, EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er),
    ],
    [
        Opcode(VEX_Vfnmadd231ps_ymm_ymm_ymmm256, EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er),
        Opcode(VEX_Vfnmadd231pd_ymm_ymm_ymmm256, EVEX_Vfnmadd231pd_zmm_k1z_zmm_zmmm512b64_er),
    ],
];
/// `a = c + a * b`, then `a = c - a * b`.
pub const FMA_INTO_FACTOR: [BySize; 2] = [
    [
        Opcode(VEX_Vfmadd213ps_ymm_ymm_ymmm256, EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er),
        Opcode(VEX_Vfmadd213pd_ymm_ymm_ymmm256, EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er),
    ],
    [
        Opcode(VEX_Vfnmadd213ps_ymm_ymm_ymmm256, EVEX_Vfnmadd213ps_zmm_k1z_zmm_zmmm512b32_er),
        Opcode(VEX_Vfnmadd213pd_ymm_ymm_ymmm256, EVEX_Vfnmadd213pd_zmm_k1z_zmm_zmmm512b64_er),
    ],
];

/// AVX2 has no 64-bit multiplication or arithmetic shift: those come back as `INVALID`.
pub fn binary(op: BinaryOp, scalar: Scalar) -> Opcode {
    use BinaryOp::*;
    use Scalar::*;
    match (op, scalar) {
        (Add, F32) => Opcode(VEX_Vaddps_ymm_ymm_ymmm256, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er),
        (Sub, F32) => Opcode(VEX_Vsubps_ymm_ymm_ymmm256, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er),
        (Mul, F32) => Opcode(VEX_Vmulps_ymm_ymm_ymmm256, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er),
        (Div, F32) => Opcode(VEX_Vdivps_ymm_ymm_ymmm256, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er),
        (Add, F64) => Opcode(VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er),
        (Sub, F64) => Opcode(VEX_Vsubpd_ymm_ymm_ymmm256, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er),
        (Mul, F64) => Opcode(VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er),
        (Div, F64) => Opcode(VEX_Vdivpd_ymm_ymm_ymmm256, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er),
        (And, _) => Opcode(VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32),
        (Or, _) => Opcode(VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vpord_zmm_k1z_zmm_zmmm512b32),
        (Xor, _) => XOR,
        (Add, U32) => Opcode(VEX_Vpaddd_ymm_ymm_ymmm256, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32),
        (Sub, U32) => Opcode(VEX_Vpsubd_ymm_ymm_ymmm256, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32),
        (Mul, U32) => Opcode(VEX_Vpmulld_ymm_ymm_ymmm256, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32),
        (Min, S32) => Opcode(VEX_Vpminsd_ymm_ymm_ymmm256, EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32),
        (Min, U32) => Opcode(VEX_Vpminud_ymm_ymm_ymmm256, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32),
        (Max, S32) => Opcode(VEX_Vpmaxsd_ymm_ymm_ymmm256, EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32),
        (Max, U32) => Opcode(VEX_Vpmaxud_ymm_ymm_ymmm256, EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32),
        (Shl, U32) => Opcode(VEX_Vpsllvd_ymm_ymm_ymmm256, EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32),
        (Shr, U32) => Opcode(VEX_Vpsrlvd_ymm_ymm_ymmm256, EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32),
        (Shr, S32) => Opcode(VEX_Vpsravd_ymm_ymm_ymmm256, EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32),
        (Add, U64) => Opcode(VEX_Vpaddq_ymm_ymm_ymmm256, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64),
        (Sub, U64) => Opcode(VEX_Vpsubq_ymm_ymm_ymmm256, EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64),
        (Mul, U64) => Opcode(INVALID, EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64),
        (Shl, U64) => Opcode(VEX_Vpsllvq_ymm_ymm_ymmm256, EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64),
        (Shr, U64) => Opcode(VEX_Vpsrlvq_ymm_ymm_ymmm256, EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64),
        (Shr, S64) => Opcode(INVALID, EVEX_Vpsravq_zmm_k1z_zmm_zmmm512b64),
        _ => unreachable!("`{op}.{scalar}` is expanded before it reaches a back end"),
    }
}
