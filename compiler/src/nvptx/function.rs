//! One function: its header, its declarations, and a walk over its instructions.

use super::writer::{Writer, data_type, param_names};
use super::{Unit, names};
use crate::entity::Table;
use crate::ir::*;

pub fn define(unit: &mut Unit, id: FuncId) -> String {
    let header = header(unit, id);
    let mut writer = Writer::new(unit, id);
    let func = writer.func;
    writer.load_params();
    // Whether a block needs its label is known only once every branch is printed.
    let blocks: Table<BlockId, String> = func.blocks.keys().map(|block| writer.block(block)).collect();

    let is_renamed = func.name != writer.unit.symbols.functions[id];
    let title = if is_renamed { format!("// {}\n", names::comment(&func.name)) } else { String::new() };
    let mut text = format!("\n{title}{header}{}\n{{\n{}", launch_bounds(func), writer.declarations());
    for (block, code) in blocks.iter() {
        if writer.targets.contains(&block) {
            text += &format!("${block:?}:\n");
        }
        text += code;
    }
    text + "}\n"
}

/// What a definition and a prototype both start with.
pub fn header(unit: &Unit, id: FuncId) -> String {
    let (func, name) = (&unit.module.functions[id], &unit.symbols.functions[id]);
    let declare = |(param, name): (&Param, String)| match param.kind {
        ParamKind::Aggregate { size, align } => {
            format!("\n    .param .align {align} .b8 {name}[{}]", size.max(1))
        }
        kind => format!("\n    .param .{} {name}", param_format(func, kind)),
    };
    let params = func.params.iter().zip(param_names(func)).map(declare).collect::<Vec<_>>().join(",");
    match func.result {
        _ if func.is_kernel => format!(".visible .entry {name}({params})"),
        Some(ty) => format!(".func (.param .{} $result) {name}({params})", passed_as(ty)),
        None => format!(".func {name}({params})"),
    }
}

/// Device functions pass whole registers, and no predicates.
pub fn passed_as(ty: Type) -> Scalar {
    if ty == Type::Pred { Scalar::U32 } else { data_type(ty.scalar()) }
}

/// A kernel's arguments are laid out by the host, each in its own size.
fn param_format(func: &Function, kind: ParamKind) -> Scalar {
    match kind {
        ParamKind::Scalar(scalar) if func.is_kernel => data_type(scalar),
        _ => passed_as(kind.register()),
    }
}

fn launch_bounds(func: &Function) -> String {
    let Some(threads) = func.max_threads.filter(|&count| func.is_kernel && count > 0) else {
        return String::new();
    };
    let blocks = func.min_blocks.filter(|&count| count > 0).map(|count| format!("\n.minnctapersm {count}"));
    format!("\n.maxntid {threads}, 1, 1{}", blocks.unwrap_or_default())
}

impl Writer<'_, '_> {
    fn declarations(&self) -> String {
        let mut text = self.registers.declarations();
        for (id, slot) in self.func.slots.iter() {
            text +=
                &format!("    .local .align {} .b8 {}[{}];\n", slot.align, self.slots[id], slot.size.max(1));
        }
        if self.printf_bytes > 0 {
            text += &format!("    .local .align 8 .b8 $printf[{}];\n", self.printf_bytes);
        }
        if text.is_empty() { text } else { text + "\n" }
    }

    /// A struct stays where it is: its register is only another name for the parameter's address.
    fn load_params(&mut self) {
        for (param, name) in self.func.params.iter().zip(self.params.clone()) {
            if !matches!(param.kind, ParamKind::Aggregate { .. }) {
                let ty = param_format(self.func, param.kind);
                self.receive(&[param.value], |this, to| {
                    this.emit(format!("ld.param.{ty} {}, [{name}]", to[0]))
                });
                self.settle(param.value);
            }
        }
    }

    fn block(&mut self, id: BlockId) -> String {
        self.converted.clear();
        for inst in &self.func.blocks[id].insts {
            if inst.results.first().is_some_and(|&sum| self.pointers.folded(sum).is_some()) {
                continue;
            }
            self.locate(inst.loc);
            self.instruction(inst);
            if !matches!(inst.op, Op::PtrAdd | Op::Select(_)) {
                inst.results.iter().for_each(|&result| self.settle(result));
            }
        }
        self.terminator(id);
        std::mem::take(&mut self.text)
    }

    fn instruction(&mut self, inst: &Inst) {
        match inst.op {
            Op::Unary(op, s) => self.unary(op, s, inst),
            Op::Binary(op, s) => self.binary(op, s, inst),
            Op::Fma(s) => self.plain(&format!("fma.rn.{s}"), inst),
            Op::Compare(how, s) => self.compare(how, s, inst),
            Op::Select(ty) => self.select(ty, inst),
            Op::Convert { to, from } => self.convert(to, from, inst),
            Op::Bitcast { to, .. } => self.plain(&format!("mov.b{}", to.scalar().bits()), inst),
            Op::PtrAdd => self.on_pointers("add.s64", inst),
            Op::Special(Special::WarpSize) => self.finish("mov.u32", "WARP_SZ", inst),
            Op::Special(special) => self.finish("mov.u32", &special.to_string(), inst),
            Op::Clock => self.finish("mov.u64", "%clock64", inst),
            Op::Load(access) => self.load(access, inst),
            Op::Store(access) => self.store(access, inst),
            Op::Atomic(op, space, s) => self.atomic(op, space, s, inst),
            Op::Copy { to, from, align } => self.copy(to, from, align, &inst.args),
            Op::Fill { to, align } => self.fill(to, align, &inst.args),
            Op::Fence(scope) => self.emit(format!("membar.{scope}")),
            Op::Barrier => self.emit("bar.sync 0"),
            Op::BarrierReduce(reduction) => self.barrier_reduce(reduction, inst),
            Op::SyncWarp => self.sync_warp(inst),
            Op::Shuffle(mode, _) => self.shuffle(mode, inst),
            Op::Vote(mode) => self.vote(mode, inst),
            Op::ActiveMask => self.active_mask(inst),
            Op::Call(callee) => self.call(callee, inst),
            Op::Printf => self.printf(inst),
            Op::AssertFail => self.assert_fail(inst),
            Op::Trap => self.emit("trap"),
            Op::Service(service) => self.service(service, inst),
        }
    }
}
