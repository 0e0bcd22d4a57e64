//! Recursive functions as one loop, with an explicit stack.
//!
//! Each function becomes a *step*, which runs from its start, or from just after one of its calls, up to the next
//! call or return. There it says which *state* comes next, and stops. The machine runs steps until the first call
//! has returned:
//!
//! ```text
//! call g(x):   push what is live and the state to come back to;  argument = x;  state = start of g
//! return y:    result = y;  state = pop
//! ```
//!
//! The state, the depth, arguments and results are in the machine's *registers*, a small slot that the optimiser
//! takes apart. A function's own slots, and the values that outlive a call, are in its frame on the stack.

use indexmap::IndexMap;
use minicuda_compiler::analysis::{Cfg, Liveness};
use minicuda_compiler::ir::{
    BinaryOp, BlockId, Builder, Comparison, FuncId, Function, Inst, Module, Op, Operand, Param, ParamKind,
    Scalar, Service, Slot, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::interp::DEEPEST_CALL;
use crate::jit::regions::{Variable, demote};
use crate::program::FrameLayout;

/// Leaves room for other local variables in the 512 KiB that a thread may have.
const LARGEST_STACK: u32 = 384 << 10;
/// Every register, and every value in a frame, has this many bytes.
const CELL: u32 = 8;
/// The offsets of the first registers.
const STATE: u32 = 0;
const DEPTH: u32 = CELL;
/// The state in which the machine stops.
const DONE: i32 = 0;

/// The layout that all of a kernel's machines share.
pub struct Frames {
    members: IndexMap<FuncId, Member>,
    stack: Operand,
    /// A frame is the function's slots, its saved values, and last the state that its callee returns to.
    frame_bytes: u32,
    register_bytes: u32,
}

/// A function that runs in a machine.
struct Member {
    /// Its body, with an empty entry block, and each call of a member at the end of a block.
    func: Function,
    calls: Vec<Call>,
    /// The state at its start. Those after its calls follow.
    state: i32,
    /// The offset of its result's register. Those of its arguments follow.
    registers: u32,
}

struct Call {
    before: BlockId,
    after: BlockId,
    live: Vec<Value>,
}

impl Frames {
    pub fn new(module: &Module, members: impl Iterator<Item = FuncId>, stack: Operand) -> Self {
        let functions: IndexMap<_, _> = members.map(|id| (id, &module.functions[id])).collect();
        let mut frames = Self { members: IndexMap::new(), stack, frame_bytes: 0, register_bytes: 2 * CELL };
        let mut state = DONE + 1;
        for (&id, &func) in &functions {
            let mut func = func.clone();
            let calls = split_at_calls(&mut func, |callee| functions.contains_key(&callee));
            let saved = calls.iter().map(|call| call.live.len() as u32).max().unwrap_or(0);
            let bytes = (FrameLayout::of(&func).size as u32 + (saved + 1) * CELL).next_multiple_of(16);
            let member = Member { func, calls, state, registers: frames.register_bytes };
            frames.frame_bytes = frames.frame_bytes.max(bytes);
            frames.register_bytes += (1 + member.func.params.len() as u32) * CELL;
            state += 1 + member.calls.len() as i32;
            frames.members.insert(id, member);
        }
        frames
    }

    fn depths(&self) -> u32 {
        (LARGEST_STACK / self.frame_bytes).clamp(2, DEEPEST_CALL)
    }

    pub fn stack_bytes(&self) -> u32 {
        self.depths() * self.frame_bytes
    }

    /// Adds a function that does what `entry` does, given the members that it can reach.
    pub fn machine(
        &self,
        module: &mut Module,
        entry: FuncId,
        reached: impl Iterator<Item = FuncId>,
    ) -> FuncId {
        let model = &self.members[&entry].func;
        let mut func = Function { result: model.result, ..Function::new(&model.name, model.loc) };
        for &Param { kind, .. } in &model.params {
            let value = func.add_value(kind.register());
            func.params.push(Param { value, kind, is_restrict: false, align: None });
        }
        let args: Vec<Operand> = func.params.iter().map(|param| param.value.into()).collect();
        let slot = Slot { name: "registers".into(), size: self.register_bytes, align: CELL, loc: model.loc };
        let registers = Operand::Slot(func.slots.push(slot));
        let (round, end) = (func.add_block(), func.add_block());

        let mut build = Builder::new(&mut func, Function::ENTRY, model.loc);
        let bottom = self.activation(&mut build, registers, Operand::i32(0));
        self.call(&mut build, bottom, entry, &args, DONE);
        build.terminate(Terminator::Jump(round));
        build.block = round;
        for id in reached {
            let step = module.functions.push(self.step(id));
            build.func.blocks[round].insts.push(Inst::new(Op::Call(step), &[registers], &[], model.loc));
        }
        let state = cell(&mut build, registers, STATE, Type::I32).read(&mut build);
        branch_if_equal(&mut build, state, DONE, [end, round]);
        build.block = end;
        let result = model.result.map(|ty| self.result(&mut build, registers, entry, ty).read(&mut build));
        build.terminate(Terminator::Return(result));
        module.functions.push(func)
    }

    /// A function of the registers' address, which does nothing unless the state is one of this member's.
    fn step(&self, id: FuncId) -> Function {
        let member = &self.members[&id];
        let mut func = member.func.clone();
        let slots = FrameLayout::of(&func);
        let start = func.blocks[Function::ENTRY].terminator.successors()[0];
        let returns: Vec<BlockId> = func
            .blocks
            .keys()
            .filter(|&block| func.blocks[block].terminator.successors().is_empty())
            .collect();
        let registers = func.add_value(Type::Ptr);
        let params = std::mem::replace(
            &mut func.params,
            vec![Param {
                value: registers,
                kind: ParamKind::Scalar(Scalar::Ptr),
                is_restrict: false,
                align: None,
            }],
        );

        let mut build = Builder::new(&mut func, Function::ENTRY, member.func.loc);
        let depth = cell(&mut build, registers.into(), DEPTH, Type::I32).read(&mut build);
        let own = self.activation(&mut build, registers.into(), depth);
        move_slots(&mut build, &slots, own.frame);
        for (index, param) in params.iter().enumerate() {
            let argument = self.argument(&mut build, own.registers, id, index, param.kind.register());
            argument.define(build.func, start, param.value);
        }
        let resumptions = self.rewrite_calls(&mut build, member, own, slots.size as u32);
        for block in returns {
            build.block = block;
            self.leave(&mut build, own, id);
        }

        build.block = Function::ENTRY;
        let state = cell(&mut build, own.registers, STATE, Type::I32).read(&mut build);
        for (number, block) in (member.state..).zip([start].into_iter().chain(resumptions)) {
            let otherwise = build.func.add_block();
            branch_if_equal(&mut build, state, number, [block, otherwise]);
            build.block = otherwise;
        }
        Function { result: None, ..func }
    }

    /// Makes each call a return, and gives the blocks at which the function resumes after them.
    fn rewrite_calls(
        &self,
        build: &mut Builder,
        member: &Member,
        own: Activation,
        saves: u32,
    ) -> Vec<BlockId> {
        let mut variables = FxHashMap::default();
        for &value in member.calls.iter().flat_map(|call| &call.live) {
            variables.entry(value).or_insert_with(|| Variable::like(build.func, value));
        }
        let mut resumptions = Vec::new();
        for (call, state) in member.calls.iter().zip(member.state + 1..) {
            build.block = call.before;
            let inst = build.func.blocks[build.block].insts.pop().expect("a call ends the block");
            let Op::Call(callee) = inst.op else { unreachable!("a call ends the block") };
            build.loc = inst.loc;
            self.call(build, own, callee, &inst.args, state);
            build.terminate(Terminator::Return(None));
            let resumption = build.func.add_block();
            resumptions.push((std::mem::replace(&mut build.block, resumption), resumption));
            if let [result] = inst.results[..] {
                let register = self.result(build, own.registers, callee, build.func.values[result].ty);
                register.define(build.func, call.after, result);
            }
            build.terminate(Terminator::Jump(call.after));
        }
        demote(build.func, &variables);
        for (&(leaving, resumption), call) in resumptions.iter().zip(&member.calls) {
            for (&value, offset) in call.live.iter().zip((saves..).step_by(CELL as usize)) {
                let (variable, ty) = (variables[&value], build.func.values[value].ty);
                build.block = leaving;
                let saved = variable.read(build);
                cell(build, own.frame, offset, ty).write(build, saved);
                build.block = resumption;
                let restored = cell(build, own.frame, offset, ty).read(build);
                variable.write(build, restored);
            }
        }
        resumptions.into_iter().map(|(_, resumption)| resumption).collect()
    }

    fn call(&self, build: &mut Builder, caller: Activation, callee: FuncId, args: &[Operand], then: i32) {
        let is_full = build.value(
            Op::Compare(Comparison::Ge, Scalar::U32),
            &[caller.depth, Operand::i32(self.depths() as i32 - 1)],
        );
        let (overflow, room) = (build.func.add_block(), build.func.add_block());
        build.terminate(Terminator::branch(is_full, overflow, room));
        build.block = overflow;
        build.emit(Op::Service(Service::StackOverflow), &[]);
        build.terminate(Terminator::Jump(room));

        build.block = room;
        for (index, &arg) in args.iter().enumerate() {
            self.argument(build, caller.registers, callee, index, build.func.type_of(arg)).write(build, arg);
        }
        cell(build, caller.frame, self.frame_bytes - CELL, Type::I32).write(build, Operand::i32(then));
        go_to(build, caller, 1, Operand::i32(self.members[&callee].state));
    }

    fn leave(&self, build: &mut Builder, own: Activation, id: FuncId) {
        if let Some(value) = build.func.blocks[build.block].terminator.operand() {
            self.result(build, own.registers, id, build.func.type_of(value)).write(build, value);
        }
        let below = build.value(Op::PtrAdd, &[own.frame, Operand::i64(-i64::from(CELL))]);
        let state = Variable::at(below, Type::I32).read(build);
        go_to(build, own, -1, state);
        build.terminate(Terminator::Return(None));
    }

    fn activation(&self, build: &mut Builder, registers: Operand, depth: Operand) -> Activation {
        let offset = build.binary(BinaryOp::Mul, Scalar::U32, depth, Operand::i32(self.frame_bytes as i32));
        let offset = build.value(Op::Convert { to: Scalar::U64, from: Scalar::U32 }, &[offset]);
        Activation { registers, depth, frame: build.value(Op::PtrAdd, &[self.stack, offset]) }
    }

    fn result(&self, build: &mut Builder, registers: Operand, id: FuncId, ty: Type) -> Variable {
        cell(build, registers, self.members[&id].registers, ty)
    }

    fn argument(
        &self,
        build: &mut Builder,
        registers: Operand,
        id: FuncId,
        index: usize,
        ty: Type,
    ) -> Variable {
        cell(build, registers, self.members[&id].registers + (1 + index as u32) * CELL, ty)
    }
}

/// Where one run of a function finds its things.
#[derive(Clone, Copy)]
struct Activation {
    registers: Operand,
    depth: Operand,
    frame: Operand,
}

/// Ends a block after each call of a member, and finds what has to survive that call.
fn split_at_calls(func: &mut Function, is_member: impl Fn(FuncId) -> bool) -> Vec<Call> {
    let calls_member = |inst: &Inst| matches!(inst.op, Op::Call(callee) if is_member(callee));
    func.split_block(Function::ENTRY, 0);
    let mut edges = Vec::new();
    for mut before in func.blocks.keys() {
        while let Some(index) = func.blocks[before].insts.iter().position(calls_member) {
            let after = func.split_block(before, index + 1);
            edges.push((before, after));
            before = after;
        }
    }
    let liveness = Liveness::new(func, &Cfg::new(func));
    let call = |(before, after): (BlockId, BlockId)| {
        let results = &func.blocks[before].insts.last().expect("a call ends the block").results;
        let live = liveness.live_in(after).iter().copied().filter(|value| !results.contains(value));
        Call { before, after, live: live.collect() }
    };
    edges.into_iter().map(call).collect()
}

/// Puts a function's slots at the start of `frame`.
fn move_slots(build: &mut Builder, layout: &FrameLayout, frame: Operand) {
    let address = |&offset: &u64| build.value(Op::PtrAdd, &[frame, Operand::i64(offset as i64)]);
    let addresses: Vec<Operand> = layout.offsets.values().map(address).collect();
    for operand in build.func.operands_mut() {
        if let Operand::Slot(slot) = *operand {
            *operand = addresses[slot.0 as usize];
        }
    }
    build.func.slots = Default::default();
}

/// Moves up or down the stack, into another state.
fn go_to(build: &mut Builder, from: Activation, frames: i32, state: Operand) {
    let depth = build.binary(BinaryOp::Add, Scalar::U32, from.depth, Operand::i32(frames));
    cell(build, from.registers, DEPTH, Type::I32).write(build, depth);
    cell(build, from.registers, STATE, Type::I32).write(build, state);
}

fn branch_if_equal(build: &mut Builder, state: Operand, number: i32, [equal, different]: [BlockId; 2]) {
    let is_equal = build.value(Op::Compare(Comparison::Eq, Scalar::U32), &[state, Operand::i32(number)]);
    build.terminate(Terminator::branch(is_equal, equal, different));
}

fn cell(build: &mut Builder, base: Operand, offset: u32, ty: Type) -> Variable {
    Variable::at(build.value(Op::PtrAdd, &[base, Operand::i64(offset.into())]), ty)
}
