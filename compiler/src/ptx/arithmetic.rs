//! The instructions that are one C++ expression of their operands, as a table, and comparisons.

use super::Translated;
use super::parse::{Instruction, is_among};
use super::registers::{Registers, bind};
use super::types::{F32, F64, Kind, PREDICATE, S32, Type, U16, U32, U64};

/// The instruction's types that a row is for.
#[derive(Clone, Copy)]
enum For {
    Integer,
    Float,
    Only(Type),
    /// Integers, floats, predicates, or no type at all.
    Any,
}
use For::{Any, Float, Integer, Only};

/// A name with its modifiers, its types, its operands, and its value.
///
/// Operands are spelt `result=inputs`: `t` has the instruction's type and `w` twice its width; `u` is a `u32`,
/// `l` a `u64` and `p` a predicate. The value calls the inputs `a` to `d`. In it, `$` stands for the rounding mode
/// and `#` for the `f` or `d` in the names of CUDA's intrinsics.
#[rustfmt::skip]
const TABLE: &[(&str, For, &str, &str)] = &[
    ("add", Integer, "t=tt", "a + b"),
    ("sub", Integer, "t=tt", "a - b"),
    ("add.sat", Only(S32), "t=tt", "__mc_ptx::saturate<int>((long long)a + b)"),
    ("sub.sat", Only(S32), "t=tt", "__mc_ptx::saturate<int>((long long)a - b)"),
    ("mul.lo", Integer, "t=tt", "a * b"),
    ("mul.hi", Integer, "t=tt", "__mc_ptx::high(a, b)"),
    ("mul.wide", Integer, "w=tt", "(Result)a * b"),
    ("mad.lo", Integer, "t=ttt", "a * b + c"),
    ("mad.hi", Integer, "t=ttt", "__mc_ptx::high(a, b) + c"),
    ("mad.wide", Integer, "w=ttw", "(Result)a * b + c"),
    ("mul24.lo", Integer, "t=tt", "(a << 8 >> 8) * (b << 8 >> 8)"),
    ("mad24.lo", Integer, "t=ttt", "(a << 8 >> 8) * (b << 8 >> 8) + c"),
    ("div", Integer, "t=tt", "a / b"),
    ("rem", Integer, "t=tt", "a % b"),
    ("sad", Integer, "t=ttt", "c + (a < b ? b - a : a - b)"),
    ("dp4a", Integer, "t=ttt", "__dp4a(a, b, c)"),
    ("dp2a.lo", Integer, "t=ttt", "__dp2a_lo(a, b, c)"),
    ("dp2a.hi", Integer, "t=ttt", "__dp2a_hi(a, b, c)"),
    ("vabsdiff4.add", Only(U32), "t=ttt", "__vsadu4(a, b) + c"),
    ("vabsdiff2.add", Only(U32), "t=ttt", "__vsadu2(a, b) + c"),

    ("add.cc", Integer, "t=tt", "__mc_ptx::add(a, b, false, __mc_carry)"),
    ("addc", Integer, "t=tt", "a + b + __mc_carry"),
    ("addc.cc", Integer, "t=tt", "__mc_ptx::add(a, b, __mc_carry, __mc_carry)"),
    ("sub.cc", Integer, "t=tt", "__mc_ptx::subtract(a, b, false, __mc_carry)"),
    ("subc", Integer, "t=tt", "a - b - __mc_carry"),
    ("subc.cc", Integer, "t=tt", "__mc_ptx::subtract(a, b, __mc_carry, __mc_carry)"),
    ("mad.lo.cc", Integer, "t=ttt", "__mc_ptx::add(a * b, c, false, __mc_carry)"),
    ("mad.hi.cc", Integer, "t=ttt", "__mc_ptx::add(__mc_ptx::high(a, b), c, false, __mc_carry)"),
    ("madc.lo", Integer, "t=ttt", "a * b + c + __mc_carry"),
    ("madc.hi", Integer, "t=ttt", "__mc_ptx::high(a, b) + c + __mc_carry"),
    ("madc.lo.cc", Integer, "t=ttt", "__mc_ptx::add(a * b, c, __mc_carry, __mc_carry)"),
    ("madc.hi.cc", Integer, "t=ttt", "__mc_ptx::add(__mc_ptx::high(a, b), c, __mc_carry, __mc_carry)"),

    ("and", Any, "t=tt", "a & b"),
    ("or", Any, "t=tt", "a | b"),
    ("xor", Any, "t=tt", "a ^ b"),
    ("not", Integer, "t=t", "~a"),
    ("not", Only(PREDICATE), "t=t", "!a"),
    ("cnot", Integer, "t=t", "!a"),
    ("lop3", Only(U32), "t=tttt", "__mc_ptx::look_up(a, b, c, d)"),
    ("shl", Integer, "t=tu", "__mc_ptx::shift_left(a, b)"),
    ("shr", Integer, "t=tu", "__mc_ptx::shift_right(a, b)"),
    ("shf.l.wrap", Only(U32), "t=ttu", "__funnelshift_l(a, b, c)"),
    ("shf.r.wrap", Only(U32), "t=ttu", "__funnelshift_r(a, b, c)"),
    ("shf.l.clamp", Only(U32), "t=ttu", "__funnelshift_lc(a, b, c)"),
    ("shf.r.clamp", Only(U32), "t=ttu", "__funnelshift_rc(a, b, c)"),
    ("popc", Only(U32), "u=t", "__popc(a)"),
    ("popc", Only(U64), "u=t", "__popcll(a)"),
    ("clz", Only(U32), "u=t", "__clz(a)"),
    ("clz", Only(U64), "u=t", "__clzll(a)"),
    ("brev", Only(U32), "t=t", "__brev(a)"),
    ("brev", Only(U64), "t=t", "__brevll(a)"),
    ("bfind", Integer, "u=t", "__mc_ptx::find(a, false)"),
    ("bfind.shiftamt", Integer, "u=t", "__mc_ptx::find(a, true)"),
    ("fns", Only(U32), "t=ttt", "__fns(a, b, c)"),
    ("bfe", Integer, "t=tuu", "__mc_ptx::extract(a, b & 255, c & 255)"),
    ("bfi", Integer, "t=ttuu", "__mc_ptx::insert(a, b, c & 255, d & 255)"),
    ("prmt", Only(U32), "t=ttt", "__mc_ptx::permute(a, b, c)"),

    ("neg", Any, "t=t", "-a"),
    ("abs", Any, "t=t", "::abs(a)"),
    ("min", Any, "t=tt", "::min(a, b)"),
    ("max", Any, "t=tt", "::max(a, b)"),
    ("selp", Any, "t=ttp", "c ? a : b"),

    ("add", Float, "t=tt", "__#add_$(a, b)"),
    ("sub", Float, "t=tt", "__#sub_$(a, b)"),
    ("mul", Float, "t=tt", "__#mul_$(a, b)"),
    ("div", Float, "t=tt", "__#div_$(a, b)"),
    ("rcp", Float, "t=t", "__#rcp_$(a)"),
    ("sqrt", Float, "t=t", "__#sqrt_$(a)"),
    ("fma", Only(F32), "t=ttt", "__fmaf_$(a, b, c)"),
    ("mad", Only(F32), "t=ttt", "__fmaf_$(a, b, c)"),
    ("fma", Only(F64), "t=ttt", "::fma(a, b, c)"),
    ("mad", Only(F64), "t=ttt", "::fma(a, b, c)"),
    ("rsqrt", Float, "t=t", "::rsqrt(a)"),
    ("sin", Only(F32), "t=t", "__sinf(a)"),
    ("cos", Only(F32), "t=t", "__cosf(a)"),
    ("ex2", Only(F32), "t=t", "::exp2f(a)"),
    ("lg2", Only(F32), "t=t", "__log2f(a)"),
    ("tanh", Only(F32), "t=t", "::tanhf(a)"),
    ("copysign", Float, "t=tt", "::copysign(b, a)"),
    ("testp.finite", Float, "p=t", "::isfinite(a)"),
    ("testp.infinite", Float, "p=t", "::isinf(a)"),
    ("testp.number", Float, "p=t", "a == a"),
    ("testp.notanumber", Float, "p=t", "a != a"),

    ("cvta.shared", Any, "t=t", "(size_t)__cvta_shared_to_generic(a)"),
    ("cvta.to.shared", Any, "t=t", "(unsigned)a"),
    ("cvta.global", Any, "t=t", "a"),
    ("cvta.to.global", Any, "t=t", "a"),
    ("cvta.const", Any, "t=t", "a"),
    ("cvta.to.const", Any, "t=t", "a"),
    ("cvta.local", Any, "t=t", "a"),
    ("cvta.to.local", Any, "t=t", "a"),
    ("isspacep.global", Any, "p=l", "__isGlobal((void *)a)"),
    ("isspacep.shared", Any, "p=l", "__isShared((void *)a)"),
    ("isspacep.local", Any, "p=l", "__isLocal((void *)a)"),

    ("activemask", Any, "u=", "__activemask()"),
    ("vote.sync.all", Any, "p=pu", "__all_sync(b, a)"),
    ("vote.sync.any", Any, "p=pu", "__any_sync(b, a)"),
    ("vote.sync.uni", Any, "p=pu", "__uni_sync(b, a)"),
    ("vote.sync.ballot", Any, "u=pu", "__ballot_sync(b, a)"),
    ("vote.all", Any, "p=p", "__all(a)"),
    ("vote.any", Any, "p=p", "__any(a)"),
    ("vote.ballot", Any, "u=p", "__ballot(a)"),
    ("match.any.sync", Integer, "u=tu", "__match_any_sync(b, a)"),
    ("redux.sync.add", Integer, "t=tu", "__reduce_add_sync(b, a)"),
    ("redux.sync.min", Integer, "t=tu", "__reduce_min_sync(b, a)"),
    ("redux.sync.max", Integer, "t=tu", "__reduce_max_sync(b, a)"),
    ("redux.sync.and", Only(U32), "t=tu", "__reduce_and_sync(b, a)"),
    ("redux.sync.or", Only(U32), "t=tu", "__reduce_or_sync(b, a)"),
    ("redux.sync.xor", Only(U32), "t=tu", "__reduce_xor_sync(b, a)"),

    // A barrier without a count is for the whole block, whatever its number.
    ("bar.sync", Any, "=u", "__syncthreads()"),
    ("barrier.sync", Any, "=u", "__syncthreads()"),
    ("bar.sync", Any, "=uu", "__mc_ptx::sync_some(a, b, true)"),
    ("barrier.sync", Any, "=uu", "__mc_ptx::sync_some(a, b, true)"),
    ("bar.arrive", Any, "=uu", "__mc_ptx::sync_some(a, b, false)"),
    ("barrier.arrive", Any, "=uu", "__mc_ptx::sync_some(a, b, false)"),
    ("bar.red.popc", Any, "u=up", "__syncthreads_count(b)"),
    ("bar.red.and", Any, "p=up", "__syncthreads_and(b)"),
    ("bar.red.or", Any, "p=up", "__syncthreads_or(b)"),
    ("bar.warp.sync", Any, "=u", "__syncwarp(a)"),
    ("nanosleep", Any, "=u", "__nanosleep(a)"),
    ("trap", Any, "=", "__trap()"),
];

/// How the names of CUDA's intrinsics spell the instruction's rounding mode.
pub fn rounding(instruction: &Instruction) -> &'static str {
    match instruction.choice("rz rm rp") {
        Some("rz") => "rz",
        Some("rm") => "rd",
        Some("rp") => "ru",
        _ => "rn",
    }
}

pub fn compute(instruction: &Instruction, registers: &Registers) -> Translated<String> {
    let ty = instruction.types.first().copied().unwrap_or(U32);
    if ty.narrow_format().is_some() {
        return compute_narrow(instruction, ty, registers);
    }
    let is_float = ty.kind == Kind::Float;
    let key = instruction.key(if is_float { "rn rz rm rp ftz sat approx full" } else { "aligned cta" });
    let row = TABLE.iter().find(|(name, types, shape, value)| {
        let fits = match *types {
            Integer => ty.is_integer(),
            Float => is_float,
            Only(only) => ty == only,
            Any => true,
        };
        let can_round = value.contains('$') || rounding(instruction) == "rn";
        *name == key && fits && can_round && shape.len() - 1 == instruction.operands.len()
    });
    let (_, _, shape, value) = row
        .filter(|_| instruction.types.iter().all(|other| *other == ty))
        .ok_or_else(|| instruction.unsupported())?;
    let type_of = |letter| match letter {
        'w' => Type { bits: 2 * ty.bits, ..ty },
        'u' => U32,
        'l' => U64,
        'p' => PREDICATE,
        _ => ty,
    };
    let (result, inputs) = shape.split_once('=').expect("a shape has an equals sign");
    let code = bind(instruction, result.len(), inputs.chars().map(type_of), registers)?;
    let value = value.replace('$', rounding(instruction)).replace('#', if ty == F32 { "f" } else { "d" });
    let Some(result) = result.chars().next().map(type_of) else { return Ok(code + &value + ";") };
    let value = if is_float { finish_float(instruction, value) } else { value };
    Ok(format!(
        "typedef {result} Result; {code} {}",
        registers.write(instruction.operands[0], result, &value)?
    ))
}

/// Applies `.ftz` and `.sat` to a result.
pub fn finish_float(instruction: &Instruction, mut value: String) -> String {
    for (modifier, function) in [("ftz", "__mc_ptx::flush"), ("sat", "__mc_ptx::clamp")] {
        if instruction.has(modifier) {
            value = format!("{function}({value})");
        }
    }
    value
}

/// Arithmetic on 16-bit floats, one half of the register at a time.
fn compute_narrow(instruction: &Instruction, ty: Type, registers: &Registers) -> Translated<String> {
    let (inputs, value) = match instruction.key("rn approx").as_str() {
        "add" => (2, "A + B"),
        "sub" => (2, "A - B"),
        "mul" => (2, "A * B"),
        "fma" => (3, "__mc_narrow_float::sum_to_odd((double)A * B, C)"),
        "min" => (2, "__mc_narrow_float::smaller(A, B)"),
        "max" => (2, "__mc_narrow_float::larger(A, B)"),
        "neg" => (1, "-A"),
        "abs" => (1, "::fabsf(A)"),
        "ex2" => (1, "::exp2f(A)"),
        "tanh" => (1, "::tanhf(A)"),
        _ => return Err(instruction.unsupported()),
    };
    let format = ty.narrow_format().filter(|_| instruction.operands.len() == inputs + 1);
    let format = format.ok_or_else(|| instruction.unsupported())?;
    let half = |shift| {
        let widen = |value: String, name: char| {
            value.replace(name.to_ascii_uppercase(), &format!("{format}::widen(({U16})({name} >> {shift}))"))
        };
        format!("{format}::nearest({}) << {shift}", ('a'..='c').fold(value.to_owned(), widen))
    };
    let halves: Vec<_> = (0..ty.bits).step_by(16).map(half).collect();
    Ok(bind(instruction, 1, [ty; 3], registers)?
        + &registers.write(instruction.operands[0], ty, &halves.join(" | "))?)
}

/// `setp.lt.and.s32 p|q, a, b, c`, and `set`, which gives a number.
pub fn compare(instruction: &Instruction, registers: &Registers) -> Translated<String> {
    let unsupported = || instruction.unsupported();
    let ty = *instruction.types.last().filter(|ty| ty.narrow_format().is_none()).ok_or_else(unsupported)?;
    let test =
        instruction.modifiers.first().and_then(|relation| comparison(relation)).ok_or_else(unsupported)?;
    let (combine, operands) = match instruction.choice("and or xor") {
        Some("and") => ("& c", 4),
        Some("or") => ("| c", 4),
        Some(_) => ("^ c", 4),
        None => ("", 3),
    };
    let is_known = instruction.modifiers[1..].iter().all(|modifier| is_among(modifier, "and or xor ftz"));
    if !is_known || instruction.operands.len() != operands {
        return Err(unsupported());
    }
    let mut code = bind(instruction, 1, [ty, ty, PREDICATE], registers)?;
    for (target, negation) in instruction.operands[0].split('|').zip(["", "!"]) {
        let holds = format!("({negation}({test}) {combine})");
        code += &match instruction.types[..] {
            [_] => registers.write(target, PREDICATE, &holds)?,
            [F32, _] => registers.write(target, F32, &holds)?,
            [result, _] if result.is_integer() => {
                registers.write(target, result, &format!("-(int){holds}"))?
            }
            _ => return Err(unsupported()),
        };
    }
    Ok(code)
}

/// The relations that end in `u` also hold for a NaN.
fn comparison(relation: &str) -> Option<&'static str> {
    Some(match relation {
        "eq" => "a == b",
        "ne" => "(a < b) | (a > b)",
        "lt" | "lo" => "a < b",
        "le" | "ls" => "a <= b",
        "gt" | "hi" => "a > b",
        "ge" | "hs" => "a >= b",
        "equ" => "!(a < b) & !(a > b)",
        "neu" => "a != b",
        "ltu" => "!(a >= b)",
        "leu" => "!(a > b)",
        "gtu" => "!(a <= b)",
        "geu" => "!(a < b)",
        "num" => "(a == a) & (b == b)",
        "nan" => "(a != a) | (b != b)",
        _ => return None,
    })
}
