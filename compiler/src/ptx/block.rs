//! One `asm` statement as a C++ block: a variable for each register, then a statement for each instruction.

use super::parse::{self, Instruction, Line, is_among};
use super::registers::Registers;
use super::statement::Statement;
use super::types::{PREDICATE, Type};
use super::{Translated, arithmetic, convert, memory, warp};

/// With a number after it, this stands for the expression of that operand.
pub const EXPRESSION: &str = "__mc_expression";

/// What a statement must know of the whole program.
#[derive(Clone, Copy)]
pub struct Context {
    /// Has `cuda_fp16.h` been included?
    pub has_narrow_floats: bool,
    /// Does any statement read a carry that another has set?
    pub shares_carry: bool,
}

pub fn translate(statement: &Statement, context: Context) -> Translated<String> {
    let text = parse::clean(&statement.text);
    let lines = parse::lines(&text);
    let mut registers = Registers::new();
    let may_skip =
        instructions(&lines).any(|instruction| instruction.guard.is_some() || instruction.name == "bra");
    let (mut before, mut after) = bind_operands(statement, may_skip, &mut registers)?;
    if needs_earlier_carry(&statement.text) {
        before += "__mc_carry = __mc_ptx::saved_carry();";
    }
    if context.shares_carry && instructions(&lines).any(|instruction| instruction.has("cc")) {
        after += "__mc_ptx::saved_carry() = __mc_carry;";
    }
    let body = body(&lines, statement.range.start, context, &mut registers)?;
    Ok(format!("{{ bool __mc_carry; {} {before} {body} {after} }}", registers.declarations()))
}

/// Does the text read the carry flag before it sets it?
pub fn needs_earlier_carry(text: &str) -> bool {
    let reads = |instruction: &Instruction| is_among(instruction.name, "addc subc madc");
    let text = parse::clean(text);
    let lines = parse::lines(&text);
    instructions(&lines).find(|instruction| reads(instruction) || instruction.has("cc")).is_some_and(reads)
}

fn instructions<'a>(lines: &'a [Line]) -> impl Iterator<Item = &'a Instruction<'a>> {
    lines
        .iter()
        .filter_map(|line| if let Line::Instruction(instruction) = line { Some(instruction) } else { None })
}

/// The code that copies operands in, and the code that copies them out. An output whose write may be skipped
/// keeps its value, which programs rely on.
fn bind_operands(
    statement: &Statement,
    may_skip: bool,
    registers: &mut Registers,
) -> Translated<(String, String)> {
    let (mut before, mut after) = (String::new(), String::new());
    for (number, operand) in statement.operands.iter().enumerate() {
        let constraint = operand.constraint.as_str();
        let ty = Type::of_constraint(constraint.trim_start_matches(['=', '+', '&']))
            .ok_or_else(|| format!("the `asm` constraint `{constraint}`"))?;
        let register = registers.declare(format!("%{number}"), ty);
        let mut value = format!("{EXPRESSION}{number}");
        if constraint.starts_with(['=', '+']) {
            before += &format!("auto &__mc_output{number} = {value};");
            value = format!("__mc_output{number}");
            after += &format!("__mc_ptx::output({value}, {register});");
        }
        if may_skip || !constraint.starts_with('=') {
            before += &format!("{register} = __mc_ptx::input<{ty}>({value});");
        }
    }
    Ok((before, after))
}

/// `id` tells this statement's labels from those of others.
fn body(lines: &[Line], id: usize, context: Context, registers: &mut Registers) -> Translated<String> {
    const OPEN_SCOPE: &str = "a PTX scope that spans several `asm` statements";
    let label = |name: &str| {
        let place = lines.iter().position(|line| matches!(line, Line::Label(label) if *label == name));
        place.map(|place| format!("__mc_label{id}_{place}"))
    };
    let mut code = String::new();
    for line in lines {
        match line {
            Line::Open => registers.open_scope(),
            Line::Close if registers.has_inner_scope() => registers.close_scope(),
            Line::Close => return Err(OPEN_SCOPE.into()),
            Line::Label(name) => code.extend(label(name).map(|label| label + ":;")),
            Line::Instruction(declaration) if declaration.name == "reg" => {
                registers.declare_all(declaration)?
            }
            Line::Instruction(instruction) => {
                if let Some(guard) = instruction.guard {
                    code += &format!("if ({})", registers.read(guard, PREDICATE)?);
                }
                let effect = match (instruction.name, &instruction.operands[..]) {
                    ("bra", [target]) => {
                        format!("goto {};", label(target).ok_or_else(|| instruction.unsupported())?)
                    }
                    _ => effect(instruction, context, registers)?,
                };
                code += &format!("{{ {effect} }}");
            }
        }
    }
    if registers.has_inner_scope() { Err(OPEN_SCOPE.into()) } else { Ok(code) }
}

fn effect(instruction: &Instruction, context: Context, registers: &Registers) -> Translated<String> {
    let code = match instruction.name {
        "mov" => convert::mov(instruction, registers),
        "cvt" => convert::cvt(instruction, registers),
        "ld" | "ldu" | "st" => memory::access(instruction, registers),
        "atom" | "red" => memory::atomic(instruction, registers),
        "cp" => memory::copy(instruction, registers),
        "membar" | "fence" => memory::fence(instruction),
        "prefetch" | "prefetchu" | "pragma" => Ok(String::new()),
        "shfl" => warp::shuffle(instruction, registers),
        "ldmatrix" => warp::load_matrix(instruction, registers),
        "mma" => warp::multiply_matrices(instruction, registers),
        "setp" | "set" => arithmetic::compare(instruction, registers),
        _ => arithmetic::compute(instruction, registers),
    }?;
    if code.contains("__mc_narrow_float") && !context.has_narrow_floats {
        return Err(format!("{} without `#include <cuda_fp16.h>`", instruction.unsupported()));
    }
    Ok(code)
}
