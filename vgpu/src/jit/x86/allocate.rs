//! Register allocation: describes the machine function to regalloc2.

use iced_x86::Register;
use regalloc2::{
    Allocation, Block, InstRange, MachineEnv, Operand, OperandConstraint, OperandKind, OperandPos, Output,
    PReg, PRegSet, RegClass, RegallocOptions, VReg,
};

use super::frame::WORKSPACE;
use super::inst::{Arg, Inst, MachineFunction, Var};
use super::select::MASK_CLASS;

/// Spill slots are counted in units of this many bytes.
pub const SLOT_UNIT: usize = 8;

pub struct Allocated {
    pub output: Output,
    operands: Vec<Vec<Operand>>,
}

pub fn allocate(function: &MachineFunction) -> Result<Allocated, String> {
    let jump_args = |inst: &Inst| match inst {
        Inst::Jump(args) => args.iter().map(|&vreg| function.resolve(vreg)).collect(),
        _ => Vec::new(),
    };
    let problem = Problem {
        function,
        operands: function.insts.iter().map(|inst| operands(function, inst)).collect(),
        jump_args: function.insts.iter().map(jump_args).collect(),
    };
    let options = RegallocOptions { validate_ssa: cfg!(debug_assertions), ..Default::default() };
    let output =
        regalloc2::run(&problem, &registers(function), &options).map_err(|error| error.to_string())?;
    Ok(Allocated { output, operands: problem.operands })
}

impl Allocated {
    /// Where `vreg` is during an instruction. If it may be on the stack, `constraint` picks that operand.
    pub fn location(&self, inst: usize, vreg: VReg, may_spill: bool) -> Allocation {
        let is_it = |operand: &Operand| {
            operand.vreg() == vreg && (operand.constraint() == OperandConstraint::Any) == may_spill
        };
        let index = self.operands[inst].iter().position(is_it).expect("every argument is an operand");
        self.output.inst_allocs(regalloc2::Inst::new(inst))[index]
    }
}

fn registers(function: &MachineFunction) -> MachineEnv {
    let set = |class: RegClass, numbers: &mut dyn Iterator<Item = usize>| {
        numbers.map(|number| PReg::new(number, class)).fold(PRegSet::empty(), PRegSet::with)
    };
    let reserved = [Register::RSP.number(), WORKSPACE.number()];
    MachineEnv {
        preferred_regs_by_class: [
            set(RegClass::Int, &mut (0..16).filter(|number| !reserved.contains(number))),
            // As a write mask, k0 means "all lanes".
            set(MASK_CLASS, &mut (1..8)),
            set(RegClass::Vector, &mut (0..function.isa.target().vector_registers)),
        ],
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

fn operands(function: &MachineFunction, inst: &Inst) -> Vec<Operand> {
    let Inst::Machine(group) = inst else { return Vec::new() };
    let vreg = |var: Var| function.resolve(var.vreg);
    let fixed = |register: Register| PReg::new(register.number(), RegClass::Int);
    let early =
        |var: Var, constraint| Operand::new(vreg(var), constraint, OperandKind::Def, OperandPos::Early);
    let mut operands: Vec<Operand> = Vec::new();
    for &arg in group.iter().flat_map(|(_, args)| args) {
        match arg {
            Arg::Def(var) => operands.push(Operand::reg_def(vreg(var))),
            Arg::EarlyDef(var) => operands.push(early(var, OperandConstraint::Reg)),
            // A gather's mask was introduced by the copy before it.
            Arg::Mask(var) if operands.iter().any(|operand| operand.vreg() == vreg(var)) => {}
            Arg::Use(var) | Arg::Mask(var) => operands.push(Operand::reg_use(vreg(var))),
            Arg::Any(var) => operands.push(Operand::any_use(vreg(var))),
            Arg::Update { result, input } => {
                operands.extend([
                    Operand::reg_use(vreg(input)),
                    Operand::reg_reuse_def(vreg(result), operands.len()),
                ]);
            }
            Arg::FixedUse(var, register) => operands.push(Operand::reg_fixed_use(vreg(var), fixed(register))),
            Arg::FixedDef(var, register) => operands.push(Operand::reg_fixed_def(vreg(var), fixed(register))),
            Arg::Scratch(var, register) => {
                operands.push(early(var, OperandConstraint::FixedReg(fixed(register))))
            }
            Arg::Memory(address) => {
                operands.extend(
                    address.base.into_iter().chain(address.index).map(|var| Operand::reg_use(vreg(var))),
                );
            }
            Arg::Again(_) | Arg::Pool(_) | Arg::Imm(..) => {}
        }
    }
    operands
}

struct Problem<'a> {
    function: &'a MachineFunction,
    operands: Vec<Vec<Operand>>,
    jump_args: Vec<Vec<VReg>>,
}

impl regalloc2::Function for Problem<'_> {
    fn num_insts(&self) -> usize {
        self.function.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.function.blocks.len()
    }

    fn num_vregs(&self) -> usize {
        self.function.aliases.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let range = &self.function.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(range.start), regalloc2::Inst::new(range.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.function.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.function.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.function.blocks[block.index()].params
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.function.blocks[block.index()].cold
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.function.insts[inst.index()], Inst::Return)
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.function.insts[inst.index()], Inst::Jump(_) | Inst::Branch(_))
    }

    fn branch_blockparams(&self, _: Block, inst: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.jump_args[inst.index()]
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.operands[inst.index()]
    }

    fn inst_clobbers(&self, _: regalloc2::Inst) -> PRegSet {
        PRegSet::empty()
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Vector { self.function.isa.vector_bytes() / SLOT_UNIT } else { 1 }
    }
}
