//! The portable back end: lane IR to 128-bit vector code through Cranelift, for any host that it supports.
//!
//! Cranelift has no masks, gathers or per-lane shifts. A mask is a vector of 0 and -1, and the others go lane
//! by lane, which with four lanes is short.

mod ops;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{
    self, AbiParam, BlockArg, InstBuilder, LibCall, MemFlagsData, Signature, Value, types,
};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CompiledCode, Context, FinalizedRelocTarget, binemit::Reloc};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::Type;
use smallvec::{SmallVec, smallvec};

use super::code::MachineCode;
use super::lanes::{Exit, Label, LaneOp, MaskedStores, Program, Reg, Target, Ty};
use super::workspace::SERVICE_FUNCTION;

pub const TARGET: Target =
    Target { lanes: 4, vector_registers: 16, has_mask_registers: false, masked_stores: MaskedStores::Absent };

/// The Cranelift values that hold one lane-IR register.
type Parts = SmallVec<[Value; 2]>;

pub fn is_on_host() -> bool {
    cfg!(all(target_endian = "little", target_pointer_width = "64")) && cranelift_native::builder().is_ok()
}

pub fn compile(program: &Program) -> Result<MachineCode, String> {
    let code = generate(program, false)?;
    let mut bytes = code.code_buffer().to_vec();
    for reloc in code.buffer.relocs() {
        let (Reloc::Abs8, FinalizedRelocTarget::ExternalName(ir::ExternalName::LibCall(call))) =
            (reloc.kind, &reloc.target)
        else {
            return Err(format!("unexpected relocation {}", reloc.kind));
        };
        let address = library_function(*call).ok_or_else(|| format!("this CPU needs {call}"))?;
        bytes[reloc.offset as usize..][..8].copy_from_slice(&(address as u64).to_le_bytes());
    }
    Ok(MachineCode { bytes, entry: 0 })
}

pub fn assembly(program: &Program) -> Result<String, String> {
    Ok(generate(program, true)?.vcode.unwrap_or_default())
}

/// What Cranelift calls on a CPU without fused multiply-add.
fn library_function(call: LibCall) -> Option<*const ()> {
    extern "C" fn fma32(a: f32, b: f32, c: f32) -> f32 {
        a.mul_add(b, c)
    }
    extern "C" fn fma64(a: f64, b: f64, c: f64) -> f64 {
        a.mul_add(b, c)
    }
    match call {
        LibCall::FmaF32 => Some(fma32 as _),
        LibCall::FmaF64 => Some(fma64 as _),
        _ => None,
    }
}

fn host_isa() -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    // The lane IR is already optimised, and Cranelift's own scheduling would only lengthen live ranges.
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    let choices = [
        ("opt_level", "none"),
        ("enable_verifier", verify),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ];
    choices
        .into_iter()
        .try_for_each(|(name, value)| flags.set(name, value))
        .map_err(|error| error.to_string())?;
    cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}

fn generate(program: &Program, disassemble: bool) -> Result<CompiledCode, String> {
    let isa = host_isa()?;
    let mut context = Context::new();
    context.func.signature =
        Signature { params: vec![AbiParam::new(types::I64)], ..Signature::new(isa.default_call_conv()) };
    let mut scratch = FunctionBuilderContext::new();
    let mut translator = Translator::new(program, FunctionBuilder::new(&mut context.func, &mut scratch));
    translator.function();
    translator.build.finalize(isa.frontend_config());
    context.set_disasm(disassemble);
    context.compile(&*isa, &mut ControlPlane::default()).map_err(|error| format!("{:?}", error.inner))?;
    Ok(context.take_compiled_code().expect("it has just been compiled"))
}

struct Translator<'a> {
    program: &'a Program,
    build: FunctionBuilder<'a>,
    blocks: Table<Label, ir::Block>,
    values: Table<Reg, Parts>,
    workspace: Value,
    /// Returns at once, after a service has failed.
    failed: ir::Block,
}

impl<'a> Translator<'a> {
    fn new(program: &'a Program, mut build: FunctionBuilder<'a>) -> Self {
        let blocks: Table<Label, ir::Block> = program.blocks.keys().map(|_| build.create_block()).collect();
        let mut values = Table::filled(program.nodes.len(), Parts::new());
        for (label, block) in program.blocks.iter() {
            for &phi in &block.phis {
                let ty = program.nodes[phi].ty;
                values[phi] =
                    (0..ty.parts()).map(|_| build.append_block_param(blocks[label], clif_type(ty))).collect();
            }
        }
        let workspace = build.append_block_param(blocks[program.order[0]], types::I64);
        let failed = build.create_block();
        Self { program, build, blocks, values, workspace, failed }
    }

    fn function(&mut self) {
        for &label in &self.program.order {
            let block = &self.program.blocks[label];
            self.build.switch_to_block(self.blocks[label]);
            if block.cold {
                self.build.set_cold_block(self.blocks[label]);
            }
            for &reg in &block.insts {
                self.values[reg] = self.instruction(reg);
            }
            self.exit(label, block.exit);
        }
        self.build.switch_to_block(self.failed);
        self.build.set_cold_block(self.failed);
        self.build.ins().return_(&[]);
        self.build.seal_all_blocks();
    }

    fn exit(&mut self, label: Label, exit: Exit) {
        match exit {
            Exit::Jump(target) => {
                let args: Vec<BlockArg> = self
                    .program
                    .jump_args(label, target)
                    .flat_map(|reg| self.parts(reg))
                    .map(BlockArg::Value)
                    .collect();
                self.build.ins().jump(self.blocks[target], &args)
            }
            Exit::Branch(cond, [yes, no]) => {
                let cond = self.value(cond);
                self.build.ins().brif(cond, self.blocks[yes], &[], self.blocks[no], &[])
            }
            Exit::Return => self.build.ins().return_(&[]),
        };
    }

    fn service(&mut self) {
        let signature =
            Signature { returns: vec![AbiParam::new(types::I32)], ..self.build.func.signature.clone() };
        let signature = self.build.import_signature(signature);
        let after = self.build.create_block();
        let function =
            self.build.ins().load(types::I64, MemFlagsData::trusted(), self.workspace, SERVICE_FUNCTION);
        let call = self.build.ins().call_indirect(signature, function, &[self.workspace]);
        let status = self.build.inst_results(call)[0];
        self.build.ins().brif(status, self.failed, &[], after, &[]);
        if self.build.current_block().is_some_and(|block| self.build.func.layout.is_cold(block)) {
            self.build.set_cold_block(after);
        }
        self.build.switch_to_block(after);
    }

    fn value(&mut self, reg: Reg) -> Value {
        self.parts(reg)[0]
    }

    fn parts(&mut self, reg: Reg) -> Parts {
        let ty = self.program.nodes[reg].ty;
        match (self.program.nodes[reg].op, ty) {
            (LaneOp::Workspace, _) => smallvec![self.workspace],
            (LaneOp::Const(bits), Ty::Scalar(_)) => {
                smallvec![self.build.ins().iconst(clif_type(ty), bits as i64)]
            }
            (LaneOp::Const(_) | LaneOp::Table(_), _) => {
                let sign = if ty == Ty::MASK { u64::MAX } else { 1 };
                let element = |lane: usize| {
                    sign.wrapping_mul(self.program.element(reg, lane).unwrap_or(0)).to_le_bytes()
                };
                let bytes: Vec<u8> = (0..TARGET.lanes)
                    .flat_map(|lane| element(lane).into_iter().take(4 * ty.parts()))
                    .collect();
                bytes.chunks(16).map(|bytes| self.constant(clif_type(ty), bytes)).collect()
            }
            _ => self.values[reg].clone(),
        }
    }

    fn constant(&mut self, ty: types::Type, bytes: &[u8]) -> Value {
        let handle = self.build.func.dfg.constants.insert(bytes.into());
        self.build.ins().vconst(ty, handle)
    }
}

/// The type of each part of a register.
fn clif_type(ty: Ty) -> types::Type {
    match ty {
        Ty::Scalar(Type::Pred) => types::I8,
        Ty::Scalar(Type::I32) => types::I32,
        Ty::Vector(Type::Pred | Type::I32) => types::I32X4,
        Ty::Vector(Type::I64) => types::I64X2,
        Ty::Vector(Type::F32) => types::F32X4,
        Ty::Vector(Type::F64) => types::F64X2,
        _ => types::I64,
    }
}
