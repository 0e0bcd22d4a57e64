//! The instruction set.
//!
//! An [`Op`] is everything in a mnemonic, suffixes included, so it alone fixes the types of its operands and
//! results (calls and `printf` apart). Lane masks are `i64`, since a warp may have 64 lanes.

use smallvec::{SmallVec, smallvec};
use strum::{Display, EnumIter, EnumString};

use super::{FuncId, Scalar, Space, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `neg.f32 a`
    Unary(UnaryOp, Scalar),
    /// `add.s32 a, b`. A shift's count is an `i32` whatever is shifted.
    Binary(BinaryOp, Scalar),
    /// `fma.f32 a, b, c`: `a * b + c`, rounded once.
    Fma(Scalar),
    /// `setp.lt.s32 a, b`
    Compare(Comparison, Scalar),
    /// `selp.f32 a, b, p`: `p ? a : b`.
    Select(Type),
    /// `cvt.f32.s32 a`: the same number in another format, between integers and floats of any width.
    Convert {
        to: Scalar,
        from: Scalar,
    },
    /// `mov.f32.i32 a`: the same bits in a register type of the same size.
    Bitcast {
        to: Type,
        from: Type,
    },
    /// `add.ptr p, bytes`, where `bytes` is an `i64`.
    PtrAdd,
    /// `mov.u32 %tid.x`
    Special(Special),

    /// `ld.global.f32 [p]`, with one result per element.
    Load(Access),
    /// `st.global.f32 [p], a`, with one operand per element.
    Store(Access),
    /// `atom.global.add.s32 [p], a`, giving the old value. `cas` takes `[p], expected, new`.
    Atomic(AtomicOp, Space, Scalar),
    /// `copy.global.local.align4 [to], [from], bytes`: an aggregate assignment. `bytes` is an `i64`.
    Copy {
        to: Space,
        from: Space,
        align: u32,
    },
    /// `fill.local.align4 [to], byte, bytes`
    Fill {
        to: Space,
        align: u32,
    },
    /// `membar.gl`
    Fence(FenceScope),

    /// `bar.sync`: waits for every thread of the block that has not exited.
    Barrier,
    /// `bar.red.popc p`: a barrier that also combines a predicate over the threads that arrive.
    BarrierReduce(Reduction),
    /// `bar.warp.sync mask`
    SyncWarp,
    /// `shfl.sync.down.f32 a, lane, width, mask`, on `i32` or `f32`. A lane that takes no part reads as 0.
    Shuffle(ShuffleMode, Type),
    /// `vote.sync.ballot p, mask`
    Vote(VoteMode),
    /// `activemask`: the lanes that run this instruction together.
    ActiveMask,

    /// `call f, a, b`
    Call(FuncId),
    /// `printf [format], a, b`, with arguments promoted as in C. Gives their number.
    Printf,
    /// `assertfail [text]`: fails the launch, quoting the condition.
    AssertFail,
    /// `trap`: fails the launch.
    Trap,
    /// `clock`: an `i64` count of cycles that never goes back.
    Clock,
    Service(Service),
}

/// What a thread can ask of the device as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Service {
    /// `malloc bytes`: global memory from the device's heap, or null.
    Malloc,
    /// `free p`
    Free,
    /// `launch kernel, config, arguments`: a child grid. They point at its name, its shape and its packed arguments.
    Launch,
    /// `launch.wait`: waits for the grids that this block has launched.
    #[strum(serialize = "launch.wait")]
    WaitForChildren,
    /// `launch.error clear`: the `cudaError_t` of this thread's last failed launch, or 0.
    #[strum(serialize = "launch.error")]
    LaunchError,
    /// `grid.counter`: in a cooperative launch, the address of a `u64` that starts at zero. Otherwise null.
    #[strum(serialize = "grid.counter")]
    GridCounter,
    /// `badcall p`: fails the launch, since `p` was called and is no function.
    BadCall,
    /// `stackoverflow`: fails the launch, since calls have nested too deeply.
    StackOverflow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum UnaryOp {
    Neg,
    Abs,
    Not,
    /// The number of set bits, in the operand's own type.
    Popc,
    /// The number of leading zeros, in the operand's own type.
    Clz,
    Brev,
    Sqrt,
    /// `1 / sqrt(a)` within 2 ULP. Engines may differ in the last bits.
    #[strum(serialize = "rsqrt.approx")]
    RsqrtApprox,
    Floor,
    Ceil,
    Trunc,
    /// To the nearest whole number, ties to even.
    Rint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// The upper half of the double-width product.
    #[strum(serialize = "mul.hi")]
    MulHi,
    Div,
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

/// As in C, a comparison with a NaN is false, except for `ne`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Axis {
    X,
    Y,
    Z,
}

/// A read-only `i32` register that tells a thread where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    /// `%tid.x`
    ThreadIdx(Axis),
    /// `%ntid.x`
    BlockDim(Axis),
    /// `%ctaid.x`
    BlockIdx(Axis),
    /// `%nctaid.x`
    GridDim(Axis),
    /// `%laneid`
    LaneId,
    /// `%warpsize`
    WarpSize,
}

/// The shape of a load or store. Its address must be a multiple of [`Access::size`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    pub scalar: Scalar,
    /// 1, or 2 or 4 for a vector access (`.v2`, `.v4`) of at most 16 bytes.
    pub count: u8,
    pub volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum AtomicOp {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Inc,
    Dec,
    Exch,
    Cas,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
pub enum FenceScope {
    #[strum(serialize = "cta")]
    Block,
    #[strum(serialize = "gl")]
    Device,
    #[strum(serialize = "sys")]
    System,
}

/// `popc` gives an `i32`; the others give a predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Reduction {
    Popc,
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum ShuffleMode {
    Idx,
    Up,
    Down,
    Bfly,
}

/// `ballot` gives a lane mask; the others give a predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum VoteMode {
    Ballot,
    Any,
    All,
}

/// The register types that an instruction takes and gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub args: SmallVec<[Type; 5]>,
    pub results: SmallVec<[Type; 4]>,
}

impl Op {
    /// `None` for a call, whose types are its callee's. `printf` takes further operands after these.
    pub fn signature(self) -> Option<Signature> {
        use Type::{I32, I64, Pred, Ptr};
        let of = |args: &[Type], results: &[Type]| Signature { args: args.into(), results: results.into() };
        Some(match self {
            Op::Unary(_, s) => of(&[s.register()], &[s.register()]),
            Op::Binary(BinaryOp::Shl | BinaryOp::Shr, s) => of(&[s.register(), I32], &[s.register()]),
            Op::Binary(_, s) => of(&[s.register(); 2], &[s.register()]),
            Op::Fma(s) => of(&[s.register(); 3], &[s.register()]),
            Op::Compare(_, s) => of(&[s.register(); 2], &[Pred]),
            Op::Select(ty) => of(&[ty, ty, Pred], &[ty]),
            Op::Convert { to, from } => of(&[from.register()], &[to.register()]),
            Op::Bitcast { to, from } => of(&[from], &[to]),
            Op::PtrAdd => of(&[Ptr, I64], &[Ptr]),
            Op::Special(_) => of(&[], &[I32]),
            Op::Load(access) => of(&[Ptr], &access.registers()),
            Op::Store(access) => of(&[&[Ptr], &access.registers()[..]].concat(), &[]),
            Op::Atomic(AtomicOp::Cas, _, s) => of(&[Ptr, s.register(), s.register()], &[s.register()]),
            Op::Atomic(_, _, s) => of(&[Ptr, s.register()], &[s.register()]),
            Op::Copy { .. } => of(&[Ptr, Ptr, I64], &[]),
            Op::Fill { .. } => of(&[Ptr, I32, I64], &[]),
            Op::Fence(_) | Op::Barrier | Op::Trap => of(&[], &[]),
            Op::BarrierReduce(Reduction::Popc) => of(&[Pred], &[I32]),
            Op::BarrierReduce(_) => of(&[Pred], &[Pred]),
            Op::SyncWarp => of(&[I64], &[]),
            Op::Shuffle(_, ty) => of(&[ty, I32, I32, I64], &[ty]),
            Op::Vote(VoteMode::Ballot) => of(&[Pred, I64], &[I64]),
            Op::Vote(_) => of(&[Pred, I64], &[Pred]),
            Op::ActiveMask | Op::Clock => of(&[], &[I64]),
            Op::Printf => of(&[Ptr], &[I32]),
            Op::AssertFail | Op::Service(Service::Free | Service::BadCall) => of(&[Ptr], &[]),
            Op::Service(Service::Malloc) => of(&[I64], &[Ptr]),
            Op::Service(Service::Launch) => of(&[Ptr; 3], &[]),
            Op::Service(Service::WaitForChildren | Service::StackOverflow) => of(&[], &[]),
            Op::Service(Service::LaunchError) => of(&[Pred], &[I32]),
            Op::Service(Service::GridCounter) => of(&[], &[Ptr]),
            Op::Call(_) => return None,
        })
    }

    /// Do the suffixes make an instruction that exists? There is no `sqrt.s32` or `add.u8`.
    pub fn exists(self) -> bool {
        use BinaryOp as B;
        use UnaryOp as U;
        let word = |s: Scalar| s.is_integer() && s.size() >= 4;
        let number = |s: Scalar| s.is_integer() || s.is_float();
        let writable = |space: Space| !matches!(space, Space::Const | Space::Param);
        match self {
            Op::Unary(U::Not, s) | Op::Binary(B::And | B::Or | B::Xor, s) => word(s) || s == Scalar::Pred,
            Op::Unary(U::Neg, s) => word(s) || s.is_float(),
            Op::Unary(U::Abs, s) => (word(s) && s.is_signed()) || s.is_float(),
            Op::Unary(U::Popc | U::Clz | U::Brev, s) => word(s),
            Op::Unary(U::RsqrtApprox, s) => s == Scalar::F32,
            Op::Unary(_, s) | Op::Fma(s) => s.is_float(),
            Op::Binary(B::MulHi | B::Rem | B::Shl | B::Shr, s) => word(s),
            Op::Binary(_, s) => word(s) || s.is_float(),
            Op::Compare(_, s) => s.size() >= 4,
            Op::Convert { to, from } => number(to) && number(from),
            Op::Bitcast { to, from } => to != Type::Pred && to.scalar().size() == from.scalar().size(),
            Op::Load(access) => access.exists(),
            Op::Store(access) => access.exists() && writable(access.space),
            Op::Atomic(op, space, s) => {
                let fits = match op {
                    AtomicOp::Add | AtomicOp::Exch => word(s) || s.is_float(),
                    AtomicOp::Inc | AtomicOp::Dec => s == Scalar::U32,
                    AtomicOp::Cas => word(s) || s == Scalar::U16,
                    _ => word(s),
                };
                fits && matches!(space, Space::Generic | Space::Global | Space::Shared)
            }
            Op::Copy { to, align, .. } | Op::Fill { to, align } => writable(to) && align.is_power_of_two(),
            Op::Shuffle(_, ty) => matches!(ty, Type::I32 | Type::F32),
            _ => true,
        }
    }

    /// Is the result a function of the operands and the thread's position, with no effect and no fault?
    /// Such an instruction may be moved, repeated or dropped.
    pub fn is_pure(self) -> bool {
        matches!(
            self,
            Op::Unary(..)
                | Op::Binary(..)
                | Op::Fma(_)
                | Op::Compare(..)
                | Op::Select(_)
                | Op::Convert { .. }
                | Op::Bitcast { .. }
                | Op::PtrAdd
                | Op::Special(_)
        )
    }

    pub fn is_barrier(self) -> bool {
        matches!(self, Op::Barrier | Op::BarrierReduce(_))
    }

    /// Does it involve the other lanes of the warp?
    pub fn is_collective(self) -> bool {
        matches!(self, Op::SyncWarp | Op::Shuffle(..) | Op::Vote(_) | Op::ActiveMask)
    }

    pub fn is_volatile(self) -> bool {
        matches!(self, Op::Load(access) | Op::Store(access) if access.volatile)
    }
}

impl BinaryOp {
    pub fn is_commutative(self) -> bool {
        !matches!(self, BinaryOp::Sub | BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shl | BinaryOp::Shr)
    }
}

impl Comparison {
    /// The comparison that gives the same answer with its operands exchanged.
    pub fn swapped(self) -> Self {
        match self {
            Comparison::Lt => Comparison::Gt,
            Comparison::Le => Comparison::Ge,
            Comparison::Gt => Comparison::Lt,
            Comparison::Ge => Comparison::Le,
            Comparison::Eq | Comparison::Ne => self,
        }
    }

    /// The comparison that gives the opposite answer on integers. (With a NaN, both may be false.)
    pub fn negated(self) -> Self {
        match self {
            Comparison::Eq => Comparison::Ne,
            Comparison::Ne => Comparison::Eq,
            Comparison::Lt => Comparison::Ge,
            Comparison::Le => Comparison::Gt,
            Comparison::Gt => Comparison::Le,
            Comparison::Ge => Comparison::Lt,
        }
    }
}

impl Access {
    /// An ordinary access to one element.
    pub fn plain(space: Space, scalar: Scalar) -> Self {
        Self { space, scalar, count: 1, volatile: false }
    }

    #[inline]
    pub fn size(self) -> u32 {
        self.scalar.size() * u32::from(self.count)
    }

    /// Where each element lies, if the first is at `start`.
    pub(crate) fn element_offsets(self, start: u32) -> impl Iterator<Item = u32> {
        (0..u32::from(self.count)).map(move |index| start.saturating_add(index * self.scalar.size()))
    }

    fn registers(self) -> SmallVec<[Type; 4]> {
        smallvec![self.scalar.register(); usize::from(self.count)]
    }

    fn exists(self) -> bool {
        matches!(self.count, 1 | 2 | 4) && self.size() <= 16
    }
}
