//! Launching a kernel from device code: `child<<<grid, block>>>(args)` calls the library's `__mc_launch_child`.

use super::overload::{Call, Form};
use crate::sema::Sema;
use crate::sema::names::Entity;
use crate::sema::tree::Expr;
use crate::sema::types::Type;
use crate::source::Span;
use crate::syntax::ast::{self, Argument, Path, Segment};
use crate::syntax::scopes::{ANYWHERE, Scopes};
use crate::syntax::token::Tokens;

impl<'a> Sema<'a> {
    pub fn launch(
        &mut self,
        kernel: &ast::Expr<'a>,
        config: Tokens<'a>,
        args: &[ast::Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        let (config, mut args) = (self.launch_config(config, span), self.expressions(args).to_vec());
        let kernel = match kernel.kind {
            _ if args.iter().any(|arg| arg.is_error()) => return self.poison(span),
            ast::ExprKind::Name(path) if self.find(path).last().is_some_and(Entity::is_callable) => {
                self.choose_kernel(path, &mut args, span)
            }
            _ => self.expression(kernel),
        };
        let kernel = self.value(kernel);
        let Some(signature) =
            kernel.ty.pointee().and_then(Type::signature).filter(|it| it.params.len() == args.len())
        else {
            return if kernel.is_error() {
                kernel
            } else {
                self.error("kernel-call", span, "this is not a kernel that takes these arguments")
            };
        };
        // A struct of the parameters is laid out just as they are.
        let values: Vec<Expr> =
            args.iter().zip(signature.params).map(|(arg, &ty)| self.convert(arg, ty)).collect();
        let members: Vec<_> = signature.params.iter().map(|&ty| ("argument", ty)).collect();
        let record = self.add_record("(arguments)", self.context.scope, &members, span);
        let parts: Vec<_> =
            self.program.fields(record).iter().map(|field| field.offset).zip(values).collect();
        let packed = self.aggregate(Type::of_class(record), false, &parts, span);
        let packed = self.materialize(packed);
        let addresses = [kernel, self.address_of(packed, span)]
            .map(|it| self.convert_scalar(it, self.pointer_to(Type::VOID)));
        let name = Segment::plain("__mc_launch_child", span, ANYWHERE);
        let overloads = self.members(Scopes::GLOBAL, name.name, ANYWHERE);
        self.call_overloads(&overloads, &name, None, &[&addresses[..], &config].concat(), span)
    }

    /// Also adds the kernel's default arguments to `args`.
    fn choose_kernel(&mut self, path: &Path<'a>, args: &mut Vec<Expr<'a>>, span: Span) -> Expr<'a> {
        let (overloads, given) = (self.find(path), path.last.args.map(|written| self.arguments(written)));
        let call = Call {
            template_args: given.as_deref(),
            ..Call::new(path.last.name, Form::Plain(None), args, span)
        };
        match self.resolve(&overloads, call) {
            Ok(id) if self.is_kernel(id) => {
                for index in args.len()..self.program.functions[id].params.len() {
                    args.push(self.default_argument(id, index, span));
                }
                self.function_place(id, span)
            }
            Ok(_) => self.error(
                "kernel-call",
                span,
                format!("`{}` is not `__global__`, so it cannot be launched", path.last.name),
            ),
            Err(failure) => self.report_overloads(failure, &overloads, call),
        }
    }

    fn launch_config(&mut self, tokens: Tokens<'a>, span: Span) -> Vec<Expr<'a>> {
        let Some(Argument::Value(mut rest)) = self.parse(|grammar, site| grammar.argument(tokens, site))
        else {
            return vec![self.error("syntax", span, "a launch needs `<<<grid, block>>>`")];
        };
        let mut parts = Vec::new();
        while let ast::ExprKind::Binary(",", before, last) = rest.kind {
            parts.push(last);
            rest = before;
        }
        [rest].into_iter().chain(parts.into_iter().rev()).map(|part| self.expression(part)).collect()
    }
}
