//! `mov`, which keeps bits, and `cvt`, which keeps numbers.

use super::Translated;
use super::arithmetic::{finish_float, rounding};
use super::parse::{Instruction, elements};
use super::registers::{Registers, bind};
use super::types::{F32, F64, Kind, Type};

/// Either side may be a list of parts, lowest first: `mov.b64 {low, high}, a`.
pub fn mov(instruction: &Instruction, registers: &Registers) -> Translated<String> {
    let (&[ty], &[to, from], []) =
        (&instruction.types[..], &instruction.operands[..], &instruction.modifiers[..])
    else {
        return Err(instruction.unsupported());
    };
    let (to, from) = (elements(to), elements(from));
    let part = Type::unsigned(ty.bits / (to.len() * from.len()).max(1) as u32);
    let shifts = (0..).map(|index| index * part.bits);
    match (&to[..], &from[..]) {
        ([to], [from]) => registers.write(to, ty, &registers.read(from, ty)?),
        _ if !ty.is_integer() || part.bits < 8 => Err(instruction.unsupported()),
        ([to], [_, _] | [_, _, _, _]) => {
            let placed = from.iter().zip(shifts).map(|(from, shift)| {
                registers.read(from, part).map(|value| format!("({ty}){value} << {shift}"))
            });
            registers.write(to, ty, &placed.collect::<Translated<Vec<_>>>()?.join(" | "))
        }
        ([_, _] | [_, _, _, _], [_]) => {
            let parts =
                to.iter().zip(shifts).map(|(to, shift)| registers.write(to, part, &format!("a >> {shift}")));
            Ok(bind(instruction, 1, [ty], registers)? + &parts.collect::<Translated<String>>()?)
        }
        _ => Err(instruction.unsupported()),
    }
}

pub fn cvt(instruction: &Instruction, registers: &Registers) -> Translated<String> {
    let is_known = instruction.key("rn rz rm rp rna rni rzi rmi rpi ftz sat") == "cvt";
    let (&[to, from], true) = (&instruction.types[..], is_known) else {
        return Err(instruction.unsupported());
    };
    let is_pair = |ty: Type| ty.narrow_format().is_some() && ty.bits == 32;
    let one = |name| converted(instruction, name, to, from).ok_or_else(|| instruction.unsupported());
    let value = match (instruction.operands.len(), is_pair(to), is_pair(from)) {
        (2, false, false) => one("a")?,
        (3, true, false) => format!("{} << 16 | {}", one("a")?, one("b")?),
        _ => return Err(instruction.unsupported()),
    };
    Ok(bind(instruction, 1, [from; 2], registers)? + &registers.write(instruction.operands[0], to, &value)?)
}

fn converted(instruction: &Instruction, name: &str, to: Type, from: Type) -> Option<String> {
    let (mut value, from) = match from.narrow_format() {
        Some(format) => (format!("{format}::widen({name})"), F32),
        None => (name.to_owned(), from),
    };
    let wholes = [("rni", "rint"), ("rzi", "trunc"), ("rmi", "floor"), ("rpi", "ceil")];
    if let Some((_, function)) = wholes.iter().find(|(modifier, _)| instruction.has(modifier)) {
        value = format!("::{function}({value})");
    }
    let mode = rounding(instruction);
    Some(match to.kind {
        Kind::Unsigned | Kind::Signed if from.is_integer() && !instruction.has("sat") => value,
        // Converting a float to a word saturates by itself.
        Kind::Unsigned | Kind::Signed if !from.is_integer() && to.bits >= 32 => format!("({to}){value}"),
        Kind::Unsigned | Kind::Signed if !from.is_integer() => {
            format!("__mc_ptx::saturate<{to}>((int){value})")
        }
        Kind::Unsigned | Kind::Signed => format!("__mc_ptx::saturate<{to}>({value})"),
        Kind::Float => {
            let source = match from.kind {
                Kind::Signed => "ll",
                Kind::Unsigned => "ull",
                _ => "double",
            };
            let is_plain = mode == "rn" || (to == F64 && !from.is_integer());
            let function = if is_plain { format!("({to})") } else { format!("__{source}2{to}_{mode}") };
            finish_float(instruction, format!("{function}({value})"))
        }
        Kind::Half | Kind::Bfloat => {
            let format = to.narrow_format()?;
            let odd = finish_float(instruction, format!("__mc_narrow_float::to_odd({value})"));
            match ["rd", "rz", "ru"].iter().position(|directed| *directed == mode) {
                Some(place) => format!("__mc_narrow_float::directed<{format}>({odd}, {place} - 1)"),
                None => format!("{format}::nearest({odd})"),
            }
        }
        Kind::Tf32 if from == F32 && instruction.has("rna") => {
            format!("(__float_as_uint({value}) + (::isfinite({value}) ? 0x1000 : 0)) & ~0x1fff")
        }
        Kind::Tf32 | Kind::Predicate => return None,
    })
}
