//! Shuffles, and the matrix instructions that a warp carries out together.

use super::Translated;
use super::memory::address;
use super::parse::{Instruction, elements};
use super::registers::{Registers, bind};
use super::types::{F32, Kind, PREDICATE, S32, Type, U32};

/// `shfl.sync.down.b32 d|p, a, b, c, lanes`, and the old form that names no lanes.
pub fn shuffle(instruction: &Instruction, registers: &Registers) -> Translated<String> {
    let (mode, lanes) =
        match (instruction.choice("up down bfly idx"), instruction.has("sync"), instruction.operands.len()) {
            (Some(mode), true, 5) => (&mode[..1], "d"),
            (Some(mode), false, 4) => (&mode[..1], "__activemask()"),
            _ => return Err(instruction.unsupported()),
        };
    let (target, flag) = instruction.operands[0].split_once('|').unwrap_or((instruction.operands[0], "_"));
    let value = format!("__mc_ptx::shuffle('{mode}', a, b, c, {lanes}, is_valid)");
    let writes = registers.write(target, U32, &value)? + &registers.write(flag, PREDICATE, "is_valid")?;
    Ok(bind(instruction, 1, [U32; 4], registers)? + "bool is_valid;" + &writes)
}

/// `ldmatrix.sync.aligned.m8n8.x4.shared.b16 {a, b, c, d}, [row]`
pub fn load_matrix(instruction: &Instruction, registers: &Registers) -> Translated<String> {
    let is_known = instruction.key("sync aligned m8n8 x1 x2 x4 trans shared shared::cta") == "ldmatrix";
    let (&[targets, row], true) = (&instruction.operands[..], is_known) else {
        return Err(instruction.unsupported());
    };
    let loads = elements(targets).into_iter().enumerate().map(|(matrix, target)| {
        let value = format!("__mc_ptx::load_matrix(row, {matrix}, {})", instruction.has("trans"));
        registers.write(target, U32, &value)
    });
    let row = address(instruction, row, registers)?;
    Ok(format!("void *row = {row}; {}", loads.collect::<Translated<String>>()?))
}

/// `mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 d, a, b, c`, for any depth and element type.
pub fn multiply_matrices(instruction: &Instruction, registers: &Registers) -> Translated<String> {
    let unsupported = || instruction.unsupported();
    let depth = instruction.key("sync aligned").strip_prefix("mma.m16n8k").and_then(|rest| {
        rest.strip_suffix(".row.col")?.parse::<usize>().ok().filter(|depth| [4, 8, 16, 32].contains(depth))
    });
    let (Some(depth), &[d_type, a_type, b_type, c_type], &[d, a, b, c]) =
        (depth, &instruction.types[..], &instruction.operands[..])
    else {
        return Err(unsupported());
    };
    let sum = if d_type == S32 { S32 } else { F32 };
    let mut code = String::new();
    for (name, list, ty, count) in
        [("a", a, a_type, depth / 2), ("b", b, b_type, depth / 4), ("c", c, c_type, 4)]
    {
        let values = unpack(list, ty, registers)?;
        if values.len() != count {
            return Err(unsupported());
        }
        code += &format!("{sum} {name}[] = {{ {} }};", values.join(", "));
    }
    code += &format!("__mc_ptx::multiply_matrices<{depth}, {}>(c, a, b);", 32 / a_type.bits);
    for (i, target) in elements(d).into_iter().enumerate() {
        code += &match d_type.narrow_format() {
            Some(format) if i < 2 => {
                let pair = format!("{format}::nearest(c[2 * {i}]) | {format}::nearest(c[2 * {i} + 1]) << 16");
                registers.write(target, U32, &pair)?
            }
            None if i < 4 => registers.write(target, sum, &format!("c[{i}]"))?,
            _ => return Err(unsupported()),
        };
    }
    Ok(code)
}

/// The numbers in a list of 32-bit registers.
fn unpack(list: &str, ty: Type, registers: &Registers) -> Translated<Vec<String>> {
    let mut values = Vec::new();
    for register in elements(list) {
        let word = registers.read(register, U32)?;
        values.extend((0..32 / ty.bits).map(|part| {
            let bits = format!("{word} >> {}", part * ty.bits);
            match (ty.narrow_format(), ty.kind) {
                (Some(format), _) => format!("{format}::widen({bits} & 0xffff)"),
                (_, Kind::Tf32) => U32.reinterpret(&format!("{bits} & ~0x1fff"), F32),
                _ => U32.reinterpret(&bits, ty),
            }
        }));
    }
    Ok(values)
}
