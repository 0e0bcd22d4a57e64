//! What the outside sees of a module: kernel parameters, device variables and struct layouts.

use super::Unit;
use crate::entity::Entity;
use crate::interface::{Interface, Kernel, KernelParam, StructLayout, Variable};
use crate::ir::{FuncId, GlobalId, ParamKind, Scalar};
use crate::preprocess::EPILOGUE;
use crate::sema::tree::{Class, Function, Program, Role};
use crate::sema::types::{Kind, Type};
use crate::syntax::with_stack;

pub fn describe(unit: &Unit) -> Interface {
    let program = unit.program;
    let functions = unit.functions.iter().map(|&id| &program.functions[id]).enumerate();
    let kernels = functions.filter(|(_, function)| {
        function.role == Role::Kernel && function.template_args.is_empty() && function.body.is_some()
    });
    let instances = program.instances.iter().filter_map(|id| {
        Some(kernel(program, FuncId::new(unit.functions.get_index_of(id)?), &program.functions[*id]))
    });
    let variables =
        unit.globals.iter().enumerate().filter(|&(_, &id)| unit.is_host_visible(id)).map(|(index, &id)| {
            let variable = &program.variables[id];
            Variable {
                global: GlobalId::new(index),
                name: format!("{}{}", variable.prefix, variable.name),
                span: variable.span,
            }
        });
    let is_in_file =
        |class: &Class| unit.is_users(class.span) && unit.module.sources[class.span.file].name != EPILOGUE;
    let classes = program.classes.values().filter(|class| class.is_nameable && is_in_file(class));
    Interface {
        kernels: kernels.map(|(index, function)| kernel(program, FuncId::new(index), function)).collect(),
        instances: instances.collect(),
        variables: variables.collect(),
        structs: classes.filter_map(layout).collect(),
        ..Interface::default()
    }
}

fn kernel<'a>(program: &Program<'a>, func: FuncId, function: &Function<'a>) -> Kernel {
    let params = function.params.iter().map(|param| KernelParam {
        name: param.name.to_owned(),
        ty: program.spell(param.ty.unqualified()),
        size: program.size_of(param.ty),
        align: program.align_of(param.ty),
    });
    Kernel {
        func,
        name: format!("{}{}", function.prefix, function.name),
        span: function.span,
        params: params.collect(),
    }
}

fn layout(class: &Class) -> Option<StructLayout> {
    let layout = class.layout?;
    let nameable = layout
        .fields
        .iter()
        .filter(|field| field.is_public && field.bits.is_none() && !field.name.is_empty());
    let fields = nameable.map(|field| (field.name.to_owned(), field.offset)).collect();
    Some(StructLayout {
        name: class.name.to_owned(),
        span: class.span,
        size: layout.size,
        align: layout.align,
        fields,
    })
}

/// How a kernel receives a parameter of type `ty`.
pub fn kernel_param<'a>(program: &Program<'a>, ty: Type<'a>) -> ParamKind {
    let buffer = ty.pointee().and_then(|element| {
        let scalar = only_scalar(program, element).filter(|&scalar| scalar != Scalar::Ptr)?;
        let count = u32::try_from(program.size_of(element)).ok()? / scalar.size();
        (count > 0).then_some(ParamKind::Buffer { element: scalar, count })
    });
    let aggregate = ParamKind::Aggregate { size: program.size_of(ty) as u32, align: program.align_of(ty) };
    buffer.or(ty.scalar().map(ParamKind::Scalar)).unwrap_or(aggregate)
}

/// The one format that all the parts of `ty` have, if they have one.
fn only_scalar<'a>(program: &Program<'a>, ty: Type<'a>) -> Option<Scalar> {
    let element = ty.innermost_element();
    let Kind::Class(class) = element.kind else { return element.scalar() };
    let mut types: Vec<Type> =
        program.parts(class).map(|(_, ty)| ty).filter(|&ty| program.data_size(ty) > 0).collect();
    types.dedup();
    let mut scalars = types.into_iter().map(|ty| with_stack(|| only_scalar(program, ty)));
    let first = scalars.next()??;
    (!program.is_dynamic(class) && scalars.all(|scalar| scalar == Some(first))).then_some(first)
}
