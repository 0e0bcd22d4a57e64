//! How an [`Op`] is spelt: `ld.volatile.global.v4.f32`, `setp.lt.s32`, `mov.u32 %laneid`.
//!
//! IR text and the `__intrinsic__` declarations of the device headers share these spellings. The generic
//! address space is left out, except in a `copy` whose other side is known.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use super::{Access, Op, Scalar, Space, Special, Type};

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Op::Unary(op, s) => write!(f, "{op}.{s}"),
            Op::Binary(op, s) => write!(f, "{op}.{s}"),
            Op::Fma(s) => write!(f, "fma.{s}"),
            Op::Compare(how, s) => write!(f, "setp.{how}.{s}"),
            Op::Select(ty) => write!(f, "selp.{ty}"),
            Op::Convert { to, from } => write!(f, "cvt.{to}.{from}"),
            Op::Bitcast { to, from } => write!(f, "mov.{to}.{from}"),
            Op::PtrAdd => f.write_str("add.ptr"),
            Op::Special(special) => write!(f, "mov.u32 {special}"),
            Op::Load(access) => write!(f, "ld{}", AccessSuffix(access)),
            Op::Store(access) => write!(f, "st{}", AccessSuffix(access)),
            Op::Atomic(op, space, s) => write!(f, "atom{}.{op}.{s}", SpaceSuffix(space)),
            Op::Copy { to: Space::Generic, from: Space::Generic, align } => write!(f, "copy.align{align}"),
            Op::Copy { to, from, align } => write!(f, "copy.{to}.{from}.align{align}"),
            Op::Fill { to, align } => write!(f, "fill{}.align{align}", SpaceSuffix(to)),
            Op::Fence(scope) => write!(f, "membar.{scope}"),
            Op::Barrier => f.write_str("bar.sync"),
            Op::BarrierReduce(reduction) => write!(f, "bar.red.{reduction}"),
            Op::SyncWarp => f.write_str("bar.warp.sync"),
            Op::Shuffle(mode, ty) => write!(f, "shfl.sync.{mode}.{ty}"),
            Op::Vote(mode) => write!(f, "vote.sync.{mode}"),
            Op::ActiveMask => f.write_str("activemask"),
            Op::Call(_) => f.write_str("call"),
            Op::Printf => f.write_str("printf"),
            Op::AssertFail => f.write_str("assertfail"),
            Op::Trap => f.write_str("trap"),
            Op::Clock => f.write_str("clock"),
            Op::Service(service) => service.fmt(f),
        }
    }
}

/// The error of parsing text that names no instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownMnemonic(String);

impl Display for UnknownMnemonic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "there is no instruction `{}`", self.0)
    }
}

impl std::error::Error for UnknownMnemonic {}

/// Reads every instruction that [exists](Op::exists) but `call`, whose mnemonic does not name the callee.
impl FromStr for Op {
    type Err = UnknownMnemonic;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let op = match text.strip_prefix("mov.u32 ") {
            Some(register) => special(register.trim()).map(Op::Special),
            None => word(text).map(Op::Service).or_else(|| from_parts(&text.split('.').collect::<Vec<_>>())),
        };
        op.filter(|op| op.exists()).ok_or_else(|| UnknownMnemonic(text.to_owned()))
    }
}

fn from_parts(parts: &[&str]) -> Option<Op> {
    Some(match *parts {
        ["add", "ptr"] => Op::PtrAdd,
        ["fma", s] => Op::Fma(word(s)?),
        ["setp", how, s] => Op::Compare(word(how)?, word(s)?),
        ["selp", ty] => Op::Select(register(ty)?),
        ["cvt", to, from] => Op::Convert { to: word(to)?, from: word(from)? },
        ["mov", to, from] => Op::Bitcast { to: register(to)?, from: register(from)? },
        ["ld", ref rest @ ..] => Op::Load(access(rest)?),
        ["st", ref rest @ ..] => Op::Store(access(rest)?),
        ["atom", ref space @ .., op, s] => Op::Atomic(word(op)?, optional_space(space)?, word(s)?),
        ["copy", align] => Op::Copy { to: Space::Generic, from: Space::Generic, align: alignment(align)? },
        ["copy", to, from, align] => Op::Copy { to: word(to)?, from: word(from)?, align: alignment(align)? },
        ["fill", ref to @ .., align] => Op::Fill { to: optional_space(to)?, align: alignment(align)? },
        ["membar", scope] => Op::Fence(word(scope)?),
        ["bar", "sync"] => Op::Barrier,
        ["bar", "red", reduction] => Op::BarrierReduce(word(reduction)?),
        ["bar", "warp", "sync"] => Op::SyncWarp,
        ["shfl", "sync", mode, ty] => Op::Shuffle(word(mode)?, register(ty)?),
        ["vote", "sync", mode] => Op::Vote(word(mode)?),
        ["activemask"] => Op::ActiveMask,
        ["printf"] => Op::Printf,
        ["assertfail"] => Op::AssertFail,
        ["trap"] => Op::Trap,
        ["clock"] => Op::Clock,
        [ref name @ .., s] => {
            let (name, s) = (name.join("."), word(s)?);
            word(&name).map(|op| Op::Unary(op, s)).or_else(|| Some(Op::Binary(word(&name)?, s)))?
        }
        [] => return None,
    })
}

fn word<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

/// A register type. `s32` and `u32` are as good as `i32` where the sign makes no difference.
pub(super) fn register(text: &str) -> Option<Type> {
    word(text).or_else(|| word::<Scalar>(text).filter(|s| s.size() >= 4).map(Scalar::register))
}

fn alignment(text: &str) -> Option<u32> {
    word(text.strip_prefix("align")?)
}

fn optional_space(parts: &[&str]) -> Option<Space> {
    match parts {
        [] => Some(Space::Generic),
        [space] => word(space),
        _ => None,
    }
}

fn access(parts: &[&str]) -> Option<Access> {
    let (scalar, parts) = parts.split_last()?;
    let volatile = parts.first() == Some(&"volatile");
    let (space, count) = match &parts[usize::from(volatile)..] {
        [space @ .., "v2"] => (space, 2),
        [space @ .., "v4"] => (space, 4),
        space => (space, 1),
    };
    Some(Access { space: optional_space(space)?, scalar: word(scalar)?, count, volatile })
}

struct AccessSuffix(Access);

impl Display for AccessSuffix {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Access { space, scalar, count, volatile } = self.0;
        write!(f, "{}{}", if volatile { ".volatile" } else { "" }, SpaceSuffix(space))?;
        if count == 1 { write!(f, ".{scalar}") } else { write!(f, ".v{count}.{scalar}") }
    }
}

struct SpaceSuffix(Space);

impl Display for SpaceSuffix {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0 == Space::Generic { Ok(()) } else { write!(f, ".{}", self.0) }
    }
}

impl Display for Special {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Special::ThreadIdx(axis) => write!(f, "%tid.{axis}"),
            Special::BlockDim(axis) => write!(f, "%ntid.{axis}"),
            Special::BlockIdx(axis) => write!(f, "%ctaid.{axis}"),
            Special::GridDim(axis) => write!(f, "%nctaid.{axis}"),
            Special::LaneId => f.write_str("%laneid"),
            Special::WarpSize => f.write_str("%warpsize"),
        }
    }
}

fn special(text: &str) -> Option<Special> {
    Some(match text.split_once('.') {
        Some(("%tid", axis)) => Special::ThreadIdx(word(axis)?),
        Some(("%ntid", axis)) => Special::BlockDim(word(axis)?),
        Some(("%ctaid", axis)) => Special::BlockIdx(word(axis)?),
        Some(("%nctaid", axis)) => Special::GridDim(word(axis)?),
        None if text == "%laneid" => Special::LaneId,
        None if text == "%warpsize" => Special::WarpSize,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mnemonics_print_as_they_parse() {
        let mnemonics = "neg.f32, rsqrt.approx.f32, mul.hi.u64, not.pred, add.ptr, fma.f64, setp.lt.ptr, \
            selp.i32, cvt.u8.f32, mov.ptr.i64, mov.u32 %nctaid.z, mov.u32 %laneid, ld.pred, ld.v2.u64, \
            ld.volatile.global.v4.f32, st.shared.s8, atom.add.s32, atom.shared.cas.u16, copy.align1, \
            copy.generic.param.align16, fill.align1, fill.local.align4, membar.gl, bar.sync, bar.red.popc, \
            bar.warp.sync, shfl.sync.bfly.f32, vote.sync.ballot, activemask, printf, assertfail, trap, clock, \
            malloc, launch, launch.wait, grid.counter";
        for mnemonic in mnemonics.split(", ") {
            assert_eq!(mnemonic.parse::<Op>().unwrap().to_string(), mnemonic);
        }
    }

    #[test]
    fn instructions_that_do_not_exist_do_not_parse() {
        for text in
            ["", ".", "ld", "call", "sqrt.s32", "st.const.f32", "ld.v4.f64", "copy.align3", "mov.u32 %x"]
        {
            assert_eq!(text.parse::<Op>(), Err(UnknownMnemonic(text.to_owned())));
        }
    }
}
