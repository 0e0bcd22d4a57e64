//! Turns IR into [`Code`].
//!
//! Most values die in the block that defines them, so these share registers, handed out in one sweep of the
//! block. Every other value has a register to itself. That keeps a warp's registers in the host's first
//! cache without any analysis. Phis become moves on the edges that lead to them.

use minicuda_compiler::analysis::Cfg;
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{
    BlockId, FuncId, Function, Inst, Module, Op, Operand, Reconverge, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

use super::arithmetic;
use super::code::{Action, Code, Edge, Instruction, Origin, Pc, Routine};
use super::registers::{Reg, RowCount, is_wide};
use super::rows::ROW;
use crate::program::{FrameLayout, Kernel};

pub fn decode(module: &Module, kernel: &Kernel) -> Code {
    let mut code = Code::default();
    let mut constants = FxHashMap::default();
    for &id in &kernel.functions {
        let func = &module.functions[id];
        let order = Cfg::new(func).reverse_postorder().to_vec();
        let mut allocator = Allocator::new(kernel.warp_size);
        let layout = FrameLayout::of(func);
        let decoder = Decoder {
            starts: block_starts(func, &order, code.instructions.len()),
            registers: assign_registers(func, &order, &mut allocator),
            slots: layout.offsets.values().map(|&offset| (allocator.fresh(true), offset)).collect(),
            code: &mut code,
            constants: &mut constants,
            kernel,
            func,
            allocator,
        };
        decoder.routine(id, &order, layout.size);
    }
    code
}

struct Decoder<'a> {
    code: &'a mut Code,
    /// By width and bits.
    constants: &'a mut FxHashMap<(bool, u64), Reg>,
    kernel: &'a Kernel,
    func: &'a Function,
    starts: Table<BlockId, Option<Pc>>,
    registers: Table<Value, Reg>,
    slots: Vec<(Reg, u64)>,
    allocator: Allocator,
}

impl Decoder<'_> {
    fn routine(mut self, function: FuncId, order: &[BlockId], local_bytes: u64) {
        let entry = self.code.instructions.len() as Pc;
        for &id in order {
            let block = &self.func.blocks[id];
            for inst in &block.insts {
                let instruction = self.instruction(inst);
                self.code.instructions.push(instruction);
            }
            let terminator = self.terminator(id);
            self.code.instructions.push(terminator);
            let locs = block.insts.iter().map(|inst| inst.loc).chain([block.terminator_loc]);
            self.code.origins.extend(locs.zip(0..).map(|(loc, index)| Origin {
                function,
                block: id,
                index,
                loc,
            }));
        }
        let Self { registers, slots, allocator, .. } = self;
        let params = self.func.params.iter().map(|param| registers[param.value]).collect();
        let routine = Routine { entry, params, registers, slots, rows: allocator.used, local_bytes };
        self.code.routines.insert(function, routine);
    }

    fn instruction(&mut self, inst: &Inst) -> Instruction {
        let args: Box<[Reg]> = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        Instruction {
            args: padded(args.iter().copied()),
            results: padded(inst.results.iter().map(|&result| self.registers[result])),
            guard: inst.guard.map(|guard| (self.operand(guard.pred), guard.negated)),
            action: match inst.op {
                Op::Printf => Action::Printf(args),
                Op::Service(service) => Action::Service(service),
                Op::Call(callee) => Action::Call { callee, args, has_result: !inst.results.is_empty() },
                op => arithmetic::loop_for(op).map_or(Action::Plain(op), Action::Arithmetic),
            },
        }
    }

    fn terminator(&mut self, id: BlockId) -> Instruction {
        let terminator = &self.func.blocks[id].terminator;
        let action = match *terminator {
            Terminator::Jump(target) => Action::Jump(self.edge(id, target)),
            Terminator::Branch { targets, reconverge, .. } => Action::Branch {
                edges: targets.map(|target| self.edge(id, target)).into(),
                meeting: match reconverge {
                    Reconverge::At(block) => self.starts.get(block).copied().flatten(),
                    Reconverge::Uniform | Reconverge::AtReturn => None,
                },
            },
            Terminator::Return(value) => Action::Return { has_value: value.is_some() },
        };
        let args = padded(terminator.operand().map(|operand| self.operand(operand)));
        Instruction { action, args, results: Default::default(), guard: None }
    }

    fn edge(&mut self, from: BlockId, to: BlockId) -> Edge {
        let mut moves = Vec::new();
        let mut saves = Vec::new();
        for phi in &self.func.blocks[to].phis {
            let (result, mut source) = (self.registers[phi.result], self.operand(phi.operand_from(from)));
            // Phis all read before any writes, so a source that an earlier move overwrites is saved first.
            if moves.iter().any(|&(written, _)| written == source) {
                let saved = self.allocator.fresh(source.is_wide);
                saves.push((saved, source));
                source = saved;
            }
            if result != source {
                moves.push((result, source));
            }
        }
        Edge {
            target: self.starts[to].expect("a successor is reachable"),
            moves: [saves, moves].concat().into(),
        }
    }

    fn operand(&mut self, operand: Operand) -> Reg {
        let bits = match operand {
            Operand::Value(value) => return self.registers[value],
            Operand::Slot(slot) => return self.slots[slot.0 as usize].0,
            Operand::Const(constant) => constant.bits,
            Operand::Undef(_) => 0,
            Operand::Global(global) => self.kernel.addresses[global],
        };
        let (wide, rows) = (is_wide(self.func.type_of(operand)), self.allocator.rows_per_register as usize);
        *self
            .constants
            .entry((wide, bits))
            .or_insert_with(|| self.code.constants.add_constant(wide, bits, rows))
    }
}

/// As many of `regs` as fit, then fillers.
fn padded<const N: usize>(regs: impl IntoIterator<Item = Reg>) -> [Reg; N] {
    let mut regs = regs.into_iter().fuse();
    std::array::from_fn(|_| regs.next().unwrap_or_default())
}

fn block_starts(func: &Function, order: &[BlockId], mut pc: usize) -> Table<BlockId, Option<Pc>> {
    let mut starts = Table::filled(func.blocks.len(), None);
    for &id in order {
        starts[id] = Some(pc as Pc);
        pc += func.blocks[id].insts.len() + 1;
    }
    starts
}

fn assign_registers(func: &Function, order: &[BlockId], allocator: &mut Allocator) -> Table<Value, Reg> {
    let wide = |value: Value| is_wide(func.values[value].ty);
    let mut registers: Table<Value, Option<Reg>> = Table::filled(func.values.len(), None);
    let lasting = lasting_values(func);
    for value in func.values.keys().filter(|&value| lasting[value]) {
        registers[value] = Some(allocator.fresh(wide(value)));
    }
    // Going backwards, a value takes a register at its last use and gives it up at its definition.
    for block in order.iter().map(|&id| &func.blocks[id]) {
        let mut claim = |value: Value, allocator: &mut Allocator| {
            *registers[value].get_or_insert_with(|| allocator.recycled(wide(value)))
        };
        if let Some(Operand::Value(value)) = block.terminator.operand() {
            claim(value, allocator);
        }
        for inst in block.insts.iter().rev() {
            // Results never share with operands, so an instruction may write before it has read everything.
            for value in inst.results.iter().copied().chain(inst.operands().filter_map(Operand::as_value)) {
                claim(value, allocator);
            }
            for &result in inst.results.iter().filter(|&&result| !lasting[result]) {
                let reg = claim(result, allocator);
                allocator.free[usize::from(reg.is_wide)].push(reg);
            }
        }
    }
    registers.into_values().map(Option::unwrap_or_default).collect()
}

/// Parameters, phis, the values that are read outside their block, and the pointers that others are derived from,
/// which the checker looks back at.
fn lasting_values(func: &Function) -> Table<Value, bool> {
    let home = func.defining_blocks();
    let mut lasting = Table::filled(func.values.len(), false);
    func.params.iter().for_each(|param| lasting[param.value] = true);
    for (id, block) in func.blocks.iter() {
        let reads = block.insts.iter().flat_map(Inst::operands).chain(block.terminator.operand());
        reads.filter_map(Operand::as_value).for_each(|value| lasting[value] |= home[value] != id);
        let bases = block.insts.iter().filter(|inst| inst.op != Op::PtrAdd).flat_map(|inst| &inst.results);
        bases.for_each(|&value| lasting[value] |= func.values[value].ty == Type::Ptr);
        for phi in &block.phis {
            lasting[phi.result] = true;
            phi.incoming
                .iter()
                .filter_map(|(_, source)| source.as_value())
                .for_each(|value| lasting[value] = true);
        }
    }
    lasting
}

struct Allocator {
    rows_per_register: u32,
    used: RowCount,
    /// Narrow, then wide.
    free: [Vec<Reg>; 2],
}

impl Allocator {
    fn new(warp_size: u32) -> Self {
        Self {
            rows_per_register: warp_size / ROW as u32,
            used: RowCount::default(),
            free: Default::default(),
        }
    }

    fn fresh(&mut self, is_wide: bool) -> Reg {
        let used = if is_wide { &mut self.used.wide } else { &mut self.used.narrow };
        let first_row = std::mem::replace(used, *used + self.rows_per_register);
        Reg { first_row, is_wide, is_constant: false }
    }

    fn recycled(&mut self, is_wide: bool) -> Reg {
        self.free[usize::from(is_wide)].pop().unwrap_or_else(|| self.fresh(is_wide))
    }
}
