//! What the host side of a program must know about its device side.
//!
//! Two compilers read one file, so they have to agree on names, argument bytes and struct layouts. The
//! device compiler states its view here, and the host side registers and checks it.

use crate::ir::{FuncId, GlobalId};
use crate::source::Span;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interface {
    /// The user's files that were read, the main file first.
    pub files: Vec<String>,
    /// In source order.
    pub kernels: Vec<Kernel>,
    /// The template kernels that were asked for, in the order of [`Options::instances`](crate::Options::instances).
    pub instances: Vec<Kernel>,
    /// The `__device__`, `__constant__` and `__managed__` variables at namespace scope, in source order.
    pub variables: Vec<Variable>,
    /// The user's structs that device code uses and that host code can name.
    pub structs: Vec<StructLayout>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    pub func: FuncId,
    /// With its namespaces, as in `geo::store`. Overloads share one, and unnamed namespaces are left out.
    pub name: String,
    /// The name in its definition.
    pub span: Span,
    pub params: Vec<KernelParam>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KernelParam {
    /// Empty if it has none.
    pub name: String,
    /// Its type as C++ text with aliases resolved, such as `const float *`.
    pub ty: String,
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Its space, size and initial value are in the module.
    pub global: GlobalId,
    /// With its namespaces.
    pub name: String,
    /// The name in its definition.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StructLayout {
    /// With its namespaces. For an unnamed struct, the name of its `typedef`.
    pub name: String,
    pub span: Span,
    pub size: u64,
    pub align: u32,
    /// The name and offset of each public field.
    pub fields: Vec<(String, u64)>,
}

impl Interface {
    pub(crate) fn kernels_mut(&mut self) -> impl Iterator<Item = &mut Kernel> {
        self.kernels.iter_mut().chain(&mut self.instances)
    }

    pub(crate) fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        let of_kernels = self.kernels.iter_mut().chain(&mut self.instances).map(|kernel| &mut kernel.span);
        let of_variables = self.variables.iter_mut().map(|variable| &mut variable.span);
        of_kernels.chain(of_variables).chain(self.structs.iter_mut().map(|layout| &mut layout.span))
    }
}
