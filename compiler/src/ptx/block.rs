//! One `asm` statement as a C++ block: a variable for each register, then a statement for each instruction.

use rustc_hash::FxHashMap;

use super::parse::{self, Instruction, Line, is_among};
use super::statement::Statement;
use super::types::{F32, F64, PREDICATE, S64, Type, U32, U64};
use super::{Translated, arithmetic, convert, memory, warp};

/// With a number after it, this stands for the expression of that operand.
pub const EXPRESSION: &str = "__mc_expression";
/// More registers than this in one `r<N>` are a mistake.
const MAX_REGISTERS: usize = 4096;

/// What a statement must know of the whole program.
#[derive(Clone, Copy)]
pub struct Context {
    /// Has `cuda_fp16.h` been included?
    pub has_narrow_floats: bool,
    /// Does any statement read a carry that another has set?
    pub shares_carry: bool,
}

/// The registers in scope, innermost last, each with its variable.
#[derive(Default)]
pub struct Registers {
    scopes: Vec<FxHashMap<String, (String, Type)>>,
    declarations: Vec<String>,
}

pub fn translate(statement: &Statement, context: Context) -> Translated<String> {
    let text = parse::clean(&statement.text);
    let lines = parse::lines(&text);
    let mut registers = Registers { scopes: vec![FxHashMap::default()], ..Registers::default() };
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
    Ok(format!("{{ bool __mc_carry; {} {before} {body} {after} }}", registers.declarations.concat()))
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
            Line::Open => registers.scopes.push(FxHashMap::default()),
            Line::Close if registers.scopes.len() == 1 => return Err(OPEN_SCOPE.into()),
            Line::Close => drop(registers.scopes.pop()),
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
    if registers.scopes.len() == 1 { Ok(code) } else { Err(OPEN_SCOPE.into()) }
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

impl Registers {
    fn declare(&mut self, name: String, ty: Type) -> String {
        let variable = format!("__mc_register{}", self.declarations.len());
        self.declarations.push(format!("{ty} {variable};"));
        self.scopes.last_mut().expect("the outermost scope stays").insert(name, (variable.clone(), ty));
        variable
    }

    /// `.reg .u32 a, r<2>` declares `a`, `r0` and `r1`.
    fn declare_all(&mut self, declaration: &Instruction) -> Translated<()> {
        let (&[ty], []) = (&declaration.types[..], &declaration.modifiers[..]) else {
            return Err(declaration.unsupported());
        };
        for &name in &declaration.operands {
            let Some((stem, count)) = name.strip_suffix('>').and_then(|rest| rest.split_once('<')) else {
                self.declare(name.to_owned(), ty);
                continue;
            };
            let count = count.parse().ok().filter(|&count| count <= MAX_REGISTERS);
            for number in 0..count.ok_or_else(|| declaration.unsupported())? {
                self.declare(format!("{stem}{number}"), ty);
            }
        }
        Ok(())
    }

    fn find(&self, name: &str) -> Option<&(String, Type)> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name))
    }

    pub fn is_predicate(&self, operand: &str) -> bool {
        self.find(operand).is_some_and(|(_, ty)| *ty == PREDICATE)
    }

    /// An expression for the value of `operand` as a `ty`.
    pub fn read(&self, operand: &str, ty: Type) -> Translated<String> {
        let operand = operand.trim();
        if let Some(predicate) = operand.strip_prefix('!').filter(|rest| parse::is_name(rest)) {
            Ok(format!("!{}", self.read(predicate, ty)?))
        } else if let Some((variable, held)) = self.find(operand) {
            Ok(held.reinterpret(variable, ty))
        } else if let Some((value, held)) = special_register(operand) {
            Ok(held.reinterpret(&value, ty))
        } else {
            literal(operand, ty).ok_or_else(|| unknown(operand))
        }
    }

    /// A statement that gives `operand` a `value` of type `ty`.
    pub fn write(&self, operand: &str, ty: Type, value: &str) -> Translated<String> {
        match self.find(operand.trim()) {
            Some((variable, held)) => Ok(format!("{variable} = {};", ty.reinterpret(value, *held))),
            None if operand.trim() == "_" => Ok(format!("(void)({value});")),
            None => Err(unknown(operand)),
        }
    }

    /// A `void *` for `[base + offset]`.
    pub fn address(&self, operand: &str, is_shared: bool) -> Translated<String> {
        let inside = operand
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
            .ok_or_else(|| unknown(operand))?;
        let terms: Vec<_> = inside.split('+').map(|term| self.read(term, U64)).collect::<Translated<_>>()?;
        Ok(format!(
            "{}({})",
            if is_shared { "__cvta_shared_to_generic" } else { "(void *)" },
            terms.join(" + ")
        ))
    }
}

fn unknown(operand: &str) -> String {
    format!("the PTX operand `{operand}`, which this `asm` statement does not declare,")
}

fn literal(text: &str, ty: Type) -> Option<String> {
    let lower = text.to_ascii_lowercase();
    let in_radix = |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('u'), radix).ok();
    for (prefix, bits, float) in [("0f", U32, F32), ("0d", U64, F64)] {
        if let Some(digits) = lower.strip_prefix(prefix) {
            let value = bits.reinterpret(&format!("{}ull", in_radix(digits, 16)?), float);
            return Some(if ty == F32 || ty == F64 {
                format!("({ty}){value}")
            } else {
                float.reinterpret(&value, ty)
            });
        }
    }
    let (sign, digits) = lower.strip_prefix('-').map_or(("", lower.as_str()), |rest| ("-", rest.trim()));
    let radixes = [("0x", 16), ("0b", 2), ("0", 8), ("", 10)];
    match radixes.into_iter().find_map(|(prefix, radix)| in_radix(digits.strip_prefix(prefix)?, radix)) {
        Some(value) => Some(format!("({ty})({S64}){sign}{value}ull")),
        None => {
            digits.parse::<f64>().ok().filter(|x| x.is_finite()).map(|value| format!("({ty}){sign}{value:?}"))
        }
    }
}

fn special_register(name: &str) -> Option<(String, Type)> {
    if let Some((vector, axis @ ("x" | "y" | "z"))) = name.split_once('.') {
        let vectors =
            [("%tid", "threadIdx"), ("%ntid", "blockDim"), ("%ctaid", "blockIdx"), ("%nctaid", "gridDim")];
        return vectors
            .iter()
            .find(|(ptx, _)| *ptx == vector)
            .map(|(_, cuda)| (format!("{cuda}.{axis}"), U32));
    }
    let (value, ty) = match name {
        "%laneid" => ("__mc_lane()", U32),
        "%warpid" => ("__mc_thread_rank() / warpSize", U32),
        "WARP_SZ" => ("warpSize", U32),
        "%lanemask_eq" => ("1u << __mc_lane()", U32),
        "%lanemask_lt" => ("(1u << __mc_lane()) - 1", U32),
        "%lanemask_le" => ("(2u << __mc_lane()) - 1", U32),
        "%lanemask_ge" => ("~0u << __mc_lane()", U32),
        "%lanemask_gt" => ("~1u << __mc_lane()", U32),
        // Any block may run on any multiprocessor, so the first is as true an answer as another.
        "%smid" => ("0", U32),
        "%clock" => ("clock()", U32),
        "%clock64" | "%globaltimer" => ("clock64()", U64),
        _ => return None,
    };
    Some((value.to_owned(), ty))
}
