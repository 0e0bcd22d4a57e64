//! The lane IR as text, for `minicuda ir --emit lanes`.

use std::fmt::{self, Write};

use minicuda_compiler::ir::{Const, Module, Type};

use super::{Exit, LaneOp, Program, Reg, Ty};

impl Program {
    /// The listing, with each source line above the instructions that came from it.
    pub fn listing(&self, module: &Module) -> String {
        let mut text = String::new();
        self.write(&mut text, module).expect("writing to a string cannot fail");
        text
    }

    fn write(&self, out: &mut String, module: &Module) -> fmt::Result {
        let mut shown = None;
        for &label in &self.order {
            let block = &self.blocks[label];
            writeln!(out, "{label:?}:{}", if block.cold { "  // cold" } else { "" })?;
            for &reg in block.phis.iter().chain(&block.insts) {
                let line = self.locs[reg].map(|loc| module.user_span(loc)).map(|span| (span.file, span.line));
                if let Some((file, number)) = line.filter(|_| std::mem::replace(&mut shown, line) != line)
                    && let Some(source) = module.sources.get(file).and_then(|file| file.line(number))
                {
                    writeln!(out, "    // {number}: {}", source.trim())?;
                }
                writeln!(out, "    {}", self.instruction(reg))?;
            }
            match block.exit {
                Exit::Jump(target) => writeln!(out, "    jump {target:?}")?,
                Exit::Branch(cond, [yes, no]) => {
                    writeln!(out, "    branch {}, {yes:?}, {no:?}", self.operand(cond))?
                }
                Exit::Return => writeln!(out, "    return")?,
            }
        }
        Ok(())
    }

    fn instruction(&self, reg: Reg) -> String {
        let node = &self.nodes[reg];
        let args: Vec<String> = node.args.iter().map(|&arg| self.operand(arg)).collect();
        let (name, args) = match node.op {
            LaneOp::Pure(op) => (op.to_string(), args),
            LaneOp::Load(memory) => (format!("load.{}", memory.scalar), with_address(&args, memory.offset)),
            LaneOp::LoadSplat(memory) => {
                (format!("load.splat.{}", memory.scalar), with_address(&args, memory.offset))
            }
            LaneOp::Store(memory) => (format!("store.{}", memory.scalar), with_address(&args, memory.offset)),
            LaneOp::Stream(memory) => {
                (format!("stream.{}", memory.scalar), with_address(&args, memory.offset))
            }
            LaneOp::Gather { scale } => (format!("gather.scale{scale}"), args),
            other => (format!("{other:?}").to_lowercase(), args),
        };
        let result = match node.ty {
            Ty::Scalar(element) => format!("{reg:?}: {element} = "),
            Ty::Vector(element) => format!("{reg:?}: {element}x{} = ", self.target.lanes),
            Ty::Nothing => String::new(),
        };
        format!("{result}{name} {}", args.join(", ")).trim_end().to_owned()
    }

    fn operand(&self, reg: Reg) -> String {
        let node = &self.nodes[reg];
        let number = |&bits: &u64| match node.ty.element() {
            Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Type::F64 => format!("{:?}", f64::from_bits(bits)),
            ty => Const::new(ty, bits).signed().to_string(),
        };
        match node.op {
            LaneOp::Const(bits) => number(&bits),
            LaneOp::Table(index) => {
                format!("<{}>", self.tables[index].iter().map(number).collect::<Vec<_>>().join(" "))
            }
            LaneOp::Workspace => "workspace".to_owned(),
            _ => format!("{reg:?}"),
        }
    }
}

fn with_address(args: &[String], offset: i32) -> Vec<String> {
    let offset = offset.to_string();
    let parts: Vec<&str> =
        [&args[0], &args[1], &offset].into_iter().map(String::as_str).filter(|&part| part != "0").collect();
    std::iter::once(format!("[{}]", parts.join(" + "))).chain(args[2..].iter().cloned()).collect()
}
