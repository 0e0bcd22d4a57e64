//! Calls through pointers, without an indirect call.
//!
//! The whole program is known, and so is every function whose address it takes. A call through a pointer can
//! therefore compare that pointer with each candidate, and call the one that it finds:
//!
//! ```text
//! dispatch(f, x):  if (f == &square) return square(x);
//!                  if (f == &cube)   return cube(x);
//!                  badcall f
//! ```
//!
//! These are ordinary calls, so they inline and vectorise, and lanes with different targets diverge as they
//! would at any branch. A pointer to anything else fails the launch, and can never run as code.

use super::{Object, Target};
use crate::ir::{Builder, Comparison, FuncId, Function, Op, Operand, Scalar, Service, Terminator};

/// Gives each dispatcher its body: a test and a call for each function of its family and its types.
pub fn write_dispatchers(object: &mut Object) {
    for (id, family) in &object.dispatchers {
        let wanted = object.module.signature(Op::Call(*id));
        let fits = |target: &&Target| {
            let signature = object.module.signature(Op::Call(target.func));
            target.family == *family
                && !object.module.functions[target.func].is_kernel
                && (&signature.args[..], &signature.results) == (&wanted.args[1..], &wanted.results)
        };
        let mut targets: Vec<_> =
            object.targets.iter().filter(fits).map(|target| (target.descriptor, target.func)).collect();
        targets.sort_unstable();
        targets.dedup();

        let mut build = start_body(&mut object.module.functions[*id]);
        for (descriptor, func) in targets {
            call_if(&mut build, Operand::Global(descriptor), func);
        }
        let pointer = build.func.params[0].value.into();
        build.emit(Op::Service(Service::BadCall), &[pointer]);
        build.terminate(Terminator::Return(build.func.result.map(Operand::Undef)));
    }
}

fn start_body(func: &mut Function) -> Builder<'_> {
    (func.blocks, func.slots) = Default::default();
    let (entry, loc) = (func.add_block(), func.loc);
    Builder::new(func, entry, loc)
}

/// Returns `callee`'s result if the pointer is `address`, and otherwise goes on in a new block.
fn call_if(build: &mut Builder, address: Operand, callee: FuncId) {
    let params: Vec<Operand> = build.func.params.iter().map(|param| param.value.into()).collect();
    let is_it = build.value(Op::Compare(Comparison::Eq, Scalar::Ptr), &[params[0], address]);
    let (call, otherwise) = (build.func.add_block(), build.func.add_block());
    build.terminate(Terminator::branch(is_it, call, otherwise));

    build.block = call;
    let result = build.call(callee, &params[1..], build.func.result);
    build.terminate(Terminator::Return(result));
    build.block = otherwise;
}

/// A descriptor holds its function's name, by which a `launch` instruction finds its kernel.
pub fn write_descriptors(object: &mut Object) {
    for target in &object.targets {
        let descriptor = &mut object.module.globals[target.descriptor];
        descriptor.init = [object.module.functions[target.func].name.as_bytes(), b"\0"].concat();
        descriptor.size = descriptor.init.len() as u64;
    }
}
