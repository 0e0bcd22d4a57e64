//! A small interpreter of the typed tree, over bytes.
//!
//! Arithmetic is the IR's own [`eval`], so a constant has the value that the same code would have at run time.

use rustc_hash::FxHashMap;

use super::address::{
    OFFSET_BITS, SCRATCH, VARIABLE, address_bits, decode, little_endian, stored_pointers, variable_at,
};
use crate::ir::{self, Op, Scalar, eval};
use crate::sema::Sema;
use crate::sema::expression::convert::divides_by_zero;
use crate::sema::tree::{Expr, ExprKind, FunctionId, Loop, Role, Stmt, Storage, Switch, VariableId};
use crate::sema::types::{Kind, Type};
use crate::source::Span;
use crate::syntax::with_stack;

/// How many steps cost as much as a unit of the whole program's budget.
const STEPS_PER_UNIT: u64 = 8;
const MAX_CALL_DEPTH: usize = 512;

pub enum Stop {
    /// It ran into an error that the user already knows of.
    Reported,
    Because(Span, String),
}

fn stop<T>(span: Span, reason: impl Into<String>) -> Result<T, Stop> {
    Err(Stop::Because(span, reason.into()))
}

/// How a statement ended.
enum Flow {
    Next,
    Break,
    Continue,
    Return(u64),
}

/// Bytes beyond the end of `written` are zero, so a huge array that stays zero costs nothing.
struct Object {
    size: u64,
    written: Vec<u8>,
}

pub struct Machine<'s, 'a> {
    sema: &'s mut Sema<'a>,
    scratch: Vec<Object>,
    /// The addresses of the running function's variables, and of its result if that is an aggregate.
    locals: FxHashMap<VariableId, u64>,
    result: u64,
    /// The values of `Old` and `Operand`.
    update: [u64; 2],
    steps_left: u64,
    depth: usize,
}

impl<'s, 'a> Machine<'s, 'a> {
    /// The first bytes of `value`; the rest are zero.
    pub fn run(sema: &'s mut Sema<'a>, value: Expr<'a>, steps_left: u64) -> Result<&'a [u8], Stop> {
        if !sema.spend(0, value.span) {
            return Err(Stop::Reported);
        }
        let mut machine = Self {
            sema,
            scratch: Vec::new(),
            locals: FxHashMap::default(),
            result: 0,
            update: [0; 2],
            steps_left,
            depth: 0,
        };
        let outcome = machine.create(value);
        machine.sema.spend((steps_left - machine.steps_left) / STEPS_PER_UNIT, value.span);
        outcome?;
        let bytes = &machine.scratch[0].written;
        if stored_pointers(&machine.sema.program, value.ty, bytes)
            .iter()
            .any(|&(_, address)| decode(address).0 == SCRATCH)
        {
            return stop(value.span, "it points to a temporary object");
        }
        Ok(machine.sema.slice(bytes))
    }

    fn spend(&mut self, steps: u64, span: Span) -> Result<(), Stop> {
        self.steps_left = self
            .steps_left
            .checked_sub(steps)
            .ok_or_else(|| Stop::Because(span, "it takes too many steps".into()))?;
        Ok(())
    }

    fn allocate(&mut self, ty: Type<'a>) -> u64 {
        self.scratch.push(Object { size: self.sema.program.size_of(ty), written: Vec::new() });
        SCRATCH | (self.scratch.len() as u64 - 1) << OFFSET_BITS
    }

    /// A new object that holds `value`.
    fn create(&mut self, value: Expr<'a>) -> Result<u64, Stop> {
        let address = self.allocate(value.ty);
        self.build(value, address).map(|()| address)
    }

    /// Up to `len` bytes; any that are missing are zero.
    fn read(&self, address: u64, len: u64, span: Span) -> Result<&[u8], Stop> {
        let (table, index, offset) = decode(address);
        let variable = self.sema.program.variables.get(VariableId(index as u32));
        let (size, bytes) = match (table, self.scratch.get(index), variable) {
            (SCRATCH, Some(object), _) => (object.size, &object.written[..]),
            (VARIABLE, _, Some(variable)) => match variable
                .value
                .filter(|_| variable.ty.cv.is_const || variable.storage == Storage::Literal)
            {
                Some(bytes) => (self.sema.program.size_of(variable.ty), bytes),
                None => return stop(span, format!("`{}` is not a constant", variable.name)),
            },
            _ => (0, &[][..]),
        };
        if offset + len > size {
            return stop(span, "this reads outside any object");
        }
        let clamp = |at: u64| (at as usize).min(bytes.len());
        Ok(&bytes[clamp(offset)..clamp(offset + len)])
    }

    /// Writes `bytes` and then zeros, `len` bytes in all.
    fn write(&mut self, address: u64, bytes: &[u8], len: u64, span: Span) -> Result<(), Stop> {
        let (table, index, offset) = decode(address);
        let Some(known) =
            self.scratch.get(index).filter(|object| table == SCRATCH && offset + len <= object.size)
        else {
            return stop(span, "this writes outside the objects that the constant is made from");
        };
        let (start, end, old_len) = (offset as usize, offset as usize + bytes.len(), known.written.len());
        let new_len = if bytes.is_empty() { old_len } else { old_len.max(end) };
        let touched = start.min(new_len)..(start + len as usize).min(new_len);
        self.spend((new_len - old_len + touched.len()) as u64 / 16, span)?;
        let written = &mut self.scratch[index].written;
        written.resize(new_len, 0);
        written[touched.clone()].fill(0);
        written[touched][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn load(&self, address: u64, ty: Type<'a>, span: Span) -> Result<u64, Stop> {
        let scalar = ty.scalar().ok_or(Stop::Reported)?;
        Ok(scalar.loaded(little_endian(self.read(address, scalar.size().into(), span)?)))
    }

    fn store(&mut self, address: u64, ty: Type<'a>, bits: u64, span: Span) -> Result<(), Stop> {
        let size = ty.scalar().map(Scalar::size).ok_or(Stop::Reported)?;
        self.write(address, &bits.to_le_bytes()[..size as usize], size.into(), span)
    }

    /// Evaluates a value straight into the object at `address`.
    fn build(&mut self, value: Expr<'a>, address: u64) -> Result<(), Stop> {
        let (size, span) = (self.sema.program.data_size(value.ty), value.span);
        self.spend(1, span)?;
        with_stack(|| match value.kind {
            ExprKind::Merge(bits) => {
                let merged = self.evaluate(bits)? | self.load(address, value.ty, span)?;
                self.store(address, value.ty, merged, span)
            }
            _ if !value.ty.is_aggregate() => {
                let bits = self.evaluate(value)?;
                self.store(address, value.ty, bits, span)
            }
            ExprKind::Load(source) => {
                let source = self.evaluate(source)?;
                let bytes = if size == 0 { Vec::new() } else { self.read(source, size, span)?.to_vec() };
                self.write(address, &bytes, size, span)
            }
            ExprKind::Aggregate { is_zeroed, parts } => {
                if is_zeroed {
                    self.write(address, &[], size, span)?;
                }
                parts.iter().try_for_each(|&(offset, part)| self.build(part, address + offset))
            }
            ExprKind::Repeat(each) => {
                let stride = self.sema.program.size_of(each.ty).max(1);
                (0..size / stride).try_for_each(|index| self.build(each, address + index * stride))
            }
            ExprKind::Call(function, args) => self.call(function, args, address, span).map(drop),
            ExprKind::Conditional(test, a, b) => {
                self.evaluate(test).and_then(|test| self.build(if test != 0 { a } else { b }, address))
            }
            ExprKind::Comma(first, then) => self.evaluate(first).and_then(|_| self.build(then, address)),
            _ => Err(Stop::Reported),
        })
    }

    /// The address of a place, or the bits of a scalar. An aggregate value is built and given by address.
    fn evaluate(&mut self, expr: Expr<'a>) -> Result<u64, Stop> {
        let span = expr.span;
        self.spend(1, span)?;
        with_stack(|| match expr.kind {
            _ if expr.is_error() => Err(Stop::Reported),
            _ if expr.ty.is_aggregate() && !expr.is_place() => self.create(expr),
            ExprKind::Constant(bits) => Ok(bits),
            ExprKind::Variable(id) => self.address_of(id, span),
            ExprKind::Load(place) => {
                self.evaluate(place).and_then(|address| self.load(address, place.ty, span))
            }
            ExprKind::AddressOf(inner) | ExprKind::Deref(inner) | ExprKind::Discard(inner) => {
                self.evaluate(inner)
            }
            ExprKind::Field(object, offset) => Ok(self.evaluate(object)?.wrapping_add(offset)),
            ExprKind::BitField(..) => stop(span, "minicuda cannot evaluate this use of a bit-field"),
            ExprKind::Temporary(value) => self.create(value),
            ExprKind::Op(op, args) => self.operate(op, args, span),
            ExprKind::Call(function, args) => self.call(function, args, 0, span),
            ExprKind::Conditional(test, a, b) => {
                self.evaluate(test).and_then(|test| self.evaluate(if test != 0 { a } else { b }))
            }
            ExprKind::Comma(first, then) => self.evaluate(first).and_then(|_| self.evaluate(then)),
            ExprKind::Assign(place, value) if place.ty.is_aggregate() => {
                let address = self.evaluate(place)?;
                self.build(value, address).map(|()| address)
            }
            ExprKind::Assign(place, value) => {
                let (bits, address) = (self.evaluate(value)?, self.evaluate(place)?);
                self.store(address, place.ty, bits, span).map(|()| address)
            }
            ExprKind::Update { place, operand, value, gives_old } => {
                let (operand, address) = (self.evaluate(operand)?, self.evaluate(place)?);
                let old = self.load(address, place.ty, span)?;
                self.update = [old, operand];
                let new = self.evaluate(value)?;
                self.store(address, place.ty, new, span).map(|()| if gives_old { old } else { address })
            }
            ExprKind::Statements(statements) => match self.execute_all(statements)? {
                Flow::Next => Ok(0),
                _ => stop(span, "a constant cannot jump out of an expression"),
            },
            ExprKind::Old => Ok(self.update[0]),
            ExprKind::Operand => Ok(self.update[1]),
            _ => Err(Stop::Reported),
        })
    }

    fn address_of(&mut self, id: VariableId, span: Span) -> Result<u64, Stop> {
        let variable = self.sema.program.variables[id];
        let is_fixed = variable.value.is_some()
            || !matches!(variable.storage, Storage::Automatic | Storage::Shared | Storage::DynamicShared);
        match self.locals.get(&id) {
            Some(&address) => Ok(address),
            None if is_fixed => Ok(address_bits(id)),
            // There is nothing to know about an empty object, such as an `integral_constant`.
            None if self.sema.program.data_size(variable.ty) == 0 => Ok(self.allocate(variable.ty)),
            None => stop(span, format!("`{}` is only known when the kernel runs", variable.name)),
        }
    }

    fn operate(&mut self, op: Op, args: &[Expr<'a>], span: Span) -> Result<u64, Stop> {
        let bits = args.iter().map(|arg| self.evaluate(arg)).collect::<Result<Vec<u64>, Stop>>()?;
        match eval::pure(op, &bits) {
            _ if divides_by_zero(op, &bits) => stop(span, "this divides by zero"),
            _ if matches!(op, Op::Bitcast { from: ir::Type::Ptr, .. }) && bits[0] >= SCRATCH => {
                stop(span, "an address is not known until the program is loaded")
            }
            Some(result) => Ok(result),
            None => stop(span, "this is only known when the kernel runs"),
        }
    }

    /// `target` is the object that a constructor builds, or that receives an aggregate result.
    fn call(&mut self, id: FunctionId, args: &[Expr<'a>], target: u64, span: Span) -> Result<u64, Stop> {
        let function = self.sema.program.functions[id];
        if let (Role::Dispatcher, [pointer, args @ ..]) = (function.role, args) {
            let descriptor = variable_at(&self.evaluate(pointer)?.to_le_bytes());
            return match descriptor.and_then(|id| self.sema.program.targets.get(&id)) {
                Some(&(callee, _)) => self.call(callee, args, target, span),
                None => stop(span, "this is not the address of a function"),
            };
        } else if !(self.sema.functions[id].is_constexpr
            || function.role == Role::Constructor
            || self.sema.is_builtin(function.span))
        {
            return stop(span, format!("`{}` is not `constexpr`", function.name));
        } else if self.depth == MAX_CALL_DEPTH {
            return stop(span, format!("the calls go more than {MAX_CALL_DEPTH} deep"));
        }
        let mut addresses = Vec::new();
        if function.role == Role::Constructor {
            let pointer = self.sema.pointer_to(Type::VOID);
            addresses.push(self.allocate(pointer));
            self.store(addresses[0], pointer, target, span)?;
        }
        for arg in args {
            addresses.push(self.create(arg)?);
        }
        self.sema.check_body(id);
        let Some(body) = self.sema.program.functions[id].body else {
            return stop(span, format!("`{}` has no usable definition here", function.name));
        };
        let locals = body.params.iter().copied().zip(addresses).collect();
        let outer =
            (std::mem::replace(&mut self.locals, locals), std::mem::replace(&mut self.result, target));
        self.depth += 1;
        let flow = self.execute_all(body.statements)?;
        self.depth -= 1;
        (self.locals, self.result) = outer;
        match flow {
            Flow::Return(bits) => Ok(bits),
            _ if function.result.is_void() => Ok(0),
            _ => stop(body.end, "the function ends without returning a value"),
        }
    }

    fn execute_all(&mut self, statements: &[Stmt<'a>]) -> Result<Flow, Stop> {
        for statement in statements {
            match self.execute(statement)? {
                Flow::Next => {}
                jump => return Ok(jump),
            }
        }
        Ok(Flow::Next)
    }

    fn execute(&mut self, statement: &Stmt<'a>) -> Result<Flow, Stop> {
        with_stack(|| match *statement {
            Stmt::Block(statements) => self.execute_all(statements),
            Stmt::Expr(expr) => self.evaluate(expr).map(|_| Flow::Next),
            Stmt::Declare(id, value) => {
                let address = self.allocate(self.sema.program.variables[id].ty);
                self.locals.insert(id, address);
                value.map_or(Ok(()), |value| self.build(value, address)).map(|()| Flow::Next)
            }
            Stmt::Initialize(place, value) => {
                self.evaluate(place).and_then(|address| self.build(value, address)).map(|()| Flow::Next)
            }
            Stmt::If(test, then, otherwise) => {
                let branch = if self.evaluate(test)? != 0 { Some(then) } else { otherwise };
                branch.map_or(Ok(Flow::Next), |branch| self.execute(branch))
            }
            Stmt::Loop(repeated) => self.repeat(repeated),
            Stmt::Switch(switch) => self.switch(switch),
            Stmt::Label(..) => Ok(Flow::Next),
            Stmt::Destroy(object) | Stmt::DestroyLater(object) => {
                stop(object.span, "a constant cannot run a destructor")
            }
            Stmt::Goto(_, span) => stop(span, "`goto` is not allowed in a constant"),
            Stmt::Break(_) => Ok(Flow::Break),
            Stmt::Continue(_) => Ok(Flow::Continue),
            Stmt::Return(Some(value), _) if value.ty.is_aggregate() => {
                self.build(value, self.result).map(|()| Flow::Return(0))
            }
            Stmt::Return(value, _) => value.map_or(Ok(0), |value| self.evaluate(value)).map(Flow::Return),
        })
    }

    fn repeat(&mut self, repeated: &Loop<'a>) -> Result<Flow, Stop> {
        let mut must_test = repeated.tests_first;
        loop {
            self.execute_all(repeated.setup)?;
            if must_test && self.evaluate(repeated.test)? == 0 {
                return Ok(Flow::Next);
            }
            must_test = true;
            match self.execute(&repeated.body)? {
                Flow::Break => return Ok(Flow::Next),
                done @ Flow::Return(_) => return Ok(done),
                Flow::Next | Flow::Continue => repeated.step.map(|step| self.evaluate(step)).transpose()?,
            };
        }
    }

    fn switch(&mut self, switch: &Switch<'a>) -> Result<Flow, Stop> {
        let Kind::Number(number) = switch.value.ty.kind else { return Err(Stop::Reported) };
        let value = number.read(self.evaluate(switch.value)?);
        let case = switch.cases.iter().find(|(case, _)| *case == value).map(|&(_, label)| label);
        let Some(target) = case.or(switch.default) else { return Ok(Flow::Next) };
        let statements = if let Stmt::Block(statements) = switch.body { statements } else { &[] };
        match statements
            .iter()
            .position(|statement| matches!(statement, Stmt::Label(label, _) if *label == target))
        {
            Some(start) => self
                .execute_all(&statements[start..])
                .map(|flow| if let Flow::Break = flow { Flow::Next } else { flow }),
            None => stop(
                switch.value.span,
                "minicuda cannot evaluate a `case` inside a nested block at compile time",
            ),
        }
    }
}
