//! PTX's operands as C++: registers are variables, and literals and special registers are expressions.

use rustc_hash::FxHashMap;

use super::Translated;
use super::parse::{self, Instruction};
use super::types::{F32, F64, PREDICATE, S64, Type, U32, U64};

/// More registers than this in one `r<N>` are a mistake.
const MAX_REGISTERS: usize = 4096;

/// The registers in scope, innermost last, each with its variable.
pub struct Registers {
    scopes: Vec<FxHashMap<String, (String, Type)>>,
    declarations: Vec<String>,
}

impl Registers {
    pub fn new() -> Self {
        Self { scopes: vec![FxHashMap::default()], declarations: Vec::new() }
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(FxHashMap::default());
    }

    pub fn close_scope(&mut self) {
        self.scopes.pop();
    }

    pub fn has_inner_scope(&self) -> bool {
        self.scopes.len() > 1
    }

    /// The variables of every scope, to stand at the top of the block.
    pub fn declarations(&self) -> String {
        self.declarations.concat()
    }

    pub fn declare(&mut self, name: String, ty: Type) -> String {
        let variable = format!("__mc_register{}", self.declarations.len());
        self.declarations.push(format!("{ty} {variable};"));
        self.scopes.last_mut().expect("the outermost scope stays").insert(name, (variable.clone(), ty));
        variable
    }

    /// `.reg .u32 a, r<2>` declares `a`, `r0` and `r1`.
    pub fn declare_all(&mut self, declaration: &Instruction) -> Translated<()> {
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
        let cast = if is_shared { "__cvta_shared_to_generic" } else { "(void *)" };
        Ok(format!("{cast}({})", terms.join(" + ")))
    }
}

/// Declares `a`, `b` and so on, for the operands from `first`.
pub fn bind(
    instruction: &Instruction,
    first: usize,
    types: impl IntoIterator<Item = Type>,
    registers: &Registers,
) -> Translated<String> {
    let flush = if instruction.has("ftz") { "__mc_ptx::flush" } else { "" };
    let inputs = instruction.operands[first..].iter().zip(types).zip('a'..='z');
    inputs
        .map(|((operand, ty), name)| Ok(format!("{ty} {name} = {flush}({});", registers.read(operand, ty)?)))
        .collect()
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
