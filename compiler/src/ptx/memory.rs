//! Loads, stores, atomics, copies and fences.

use super::Translated;
use super::parse::{Instruction, elements, is_among};
use super::registers::{Registers, bind};
use super::types::{S64, U32, U64};

const SPACES: &str = "global shared shared::cta local const";
const SCOPES: &str = "cta gpu gl sys";
const ORDERS: &str = "weak volatile relaxed acquire release acq_rel sc";
/// With those that begin with `L1::` or `L2::`, these only say where hardware should keep a value.
const CACHE_HINTS: &str = "ca cg cs lu cv wb wt nc";

/// The modifiers that say what to do, rather than where or in which order.
fn operation<'a>(instruction: &Instruction<'a>) -> Vec<&'a str> {
    let is_manner = |modifier: &str| {
        [SPACES, SCOPES, ORDERS, CACHE_HINTS].iter().any(|words| is_among(modifier, words))
            || ((modifier.starts_with("L1::") || modifier.starts_with("L2::"))
                && modifier != "L2::cache_hint")
    };
    instruction.modifiers.iter().copied().filter(|modifier| !is_manner(modifier)).collect()
}

pub fn address(instruction: &Instruction, operand: &str, registers: &Registers) -> Translated<String> {
    registers.address(operand, instruction.choice("shared shared::cta").is_some())
}

/// `ld` and `st`, of one value or a vector.
pub fn access(instruction: &Instruction, registers: &Registers) -> Translated<String> {
    let (&[ty], &[first, second]) = (&instruction.types[..], &instruction.operands[..]) else {
        return Err(instruction.unsupported());
    };
    let is_store = instruction.name == "st";
    let (place, values) = if is_store { (first, elements(second)) } else { (second, elements(first)) };
    let count = values.len();
    if !matches!((&operation(instruction)[..], count), ([], 1) | (["v2"], 2) | (["v4"], 4)) {
        return Err(instruction.unsupported());
    }
    let place = address(instruction, place, registers)?;
    // A plain vector moves as a whole, by way of `v`.
    let is_volatile = instruction.choice("volatile relaxed acquire release cv").is_some();
    let vector = format!("__mc_ptx::vector<{ty}, {count}>");
    let (start, end) = match (is_volatile, count, is_store) {
        (true, ..) => (format!("volatile {ty} *x = (volatile {ty} *){place};"), String::new()),
        (_, 1, _) => (format!("{ty} *x = ({ty} *){place};"), String::new()),
        (.., true) => (format!("{vector} v; {ty} *x = v.x;"), format!("*({vector} *){place} = v;")),
        (.., false) => (format!("{vector} v = *({vector} *){place}; {ty} *x = v.x;"), String::new()),
    };
    let moves = values.iter().enumerate().map(|(i, value)| match is_store {
        true => registers.read(value, ty).map(|value| format!("x[{i}] = {value};")),
        false => registers.write(value, ty, &format!("x[{i}]")),
    });
    Ok(ordered(instruction, &(start + &moves.collect::<Translated<String>>()? + &end)))
}

/// `atom`, and `red`, which has no result.
pub fn atomic(instruction: &Instruction, registers: &Registers) -> Translated<String> {
    let unsupported = || instruction.unsupported();
    let operation = operation(instruction);
    let (&[ty], &[operation]) = (&instruction.types[..], &operation[..]) else { return Err(unsupported()) };
    let functions = ["Add", "Min", "Max", "And", "Or", "Xor", "Inc", "Dec", "Exch", "CAS"];
    let function =
        functions.iter().find(|name| name.eq_ignore_ascii_case(operation)).ok_or_else(unsupported)?;
    let (results, inputs) =
        (usize::from(instruction.name == "atom"), if operation == "cas" { "a, b" } else { "a" });
    if instruction.operands.len() != results + 1 + inputs.split(',').count() || ty.narrow_format().is_some() {
        return Err(unsupported());
    }
    let ty = if ty == S64 && operation == "add" { U64 } else { ty };
    let place = address(instruction, instruction.operands[results], registers)?;
    let target = if results == 1 { instruction.operands[0] } else { "_" };
    let update = registers.write(target, ty, &format!("::atomic{function}(({ty} *){place}, {inputs})"))?;
    Ok(bind(instruction, results + 1, [ty; 2], registers)? + &ordered(instruction, &update))
}

/// `cp.async` is complete at once, so there is nothing to commit or to wait for.
pub fn copy(instruction: &Instruction, registers: &Registers) -> Translated<String> {
    match (&operation(instruction)[..], &instruction.operands[..]) {
        (["async", "commit_group" | "wait_group" | "wait_all"], _) => Ok(String::new()),
        (["async"], &[to, from, bytes, ref available @ ..]) if available.len() <= 1 => {
            let (to, from) = (registers.address(to, true)?, registers.address(from, false)?);
            let bytes = registers.read(bytes, U32)?;
            let available = match available {
                [ignore] if registers.is_predicate(ignore) => {
                    format!("{} ? 0 : {bytes}", registers.read(ignore, U32)?)
                }
                [count] => registers.read(count, U32)?,
                _ => bytes.clone(),
            };
            Ok(format!("__mc_ptx::copy({to}, {from}, {bytes}, {available});"))
        }
        _ => Err(instruction.unsupported()),
    }
}

pub fn fence(instruction: &Instruction) -> Translated<String> {
    if operation(instruction).is_empty() {
        Ok(fence_call(instruction).into())
    } else {
        Err(instruction.unsupported())
    }
}

fn fence_call(instruction: &Instruction) -> &'static str {
    match instruction.choice(SCOPES) {
        Some("cta") => "__threadfence_block();",
        Some("sys") => "__threadfence_system();",
        _ => "__threadfence();",
    }
}

/// A release has a fence before it, and an acquire one after it.
fn ordered(instruction: &Instruction, access: &str) -> String {
    let fence_for = |orders| instruction.choice(orders).map_or("", |_| fence_call(instruction));
    format!("{} {access} {}", fence_for("release acq_rel"), fence_for("acquire acq_rel"))
}
