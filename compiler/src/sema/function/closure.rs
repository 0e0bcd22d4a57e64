//! Lambdas.
//!
//! `[n, &sum](int i) { ... }` makes an object of a class of its own, with a field for each capture. The rest is
//! respelt as the method `auto operator()(int i) const { ... }`, and checked like any other.
//!
//! A generic lambda's body cannot be checked before it is called, yet its captures are needed at once. So `[=]`
//! and `[&]` capture each local variable whose name is in the body.

use crate::diagnostic::Diagnostic;
use crate::sema::Sema;
use crate::sema::names::{Entity, Symbol};
use crate::sema::tree::{Category, ClassId, Expr, Storage};
use crate::sema::types::{Kind, Type};
use crate::source::Span;
use crate::syntax::ast::{Lambda, Path};
use crate::syntax::index::{Enclosing, Entry, index};
use crate::syntax::path::split_list;
use crate::syntax::scopes::NameKind;
use crate::syntax::token::{self, Tok, Tokens, inside, outermost, span_of, text_at};

struct Capture<'a> {
    name: &'a str,
    /// The first values of its fields. Only a pack has other than one.
    values: Vec<Expr<'a>>,
    is_pack: bool,
}

impl<'a> Sema<'a> {
    pub fn lambda(&mut self, syntax: &Lambda<'a>) -> Expr<'a> {
        self.in_new_scope(|sema| {
            sema.fix_packs(syntax.body);
            sema.closure(syntax)
        })
    }

    fn closure(&mut self, syntax: &Lambda<'a>) -> Expr<'a> {
        let (span, captures) = (span_of(syntax.captures), self.captures(syntax));
        let values =
            || captures.iter().flat_map(|capture| capture.values.iter().map(|&value| (capture.name, value)));
        if values().any(|(_, value)| value.is_error()) {
            return self.poison(span);
        }
        let scope = self.scopes.open(self.context.scope);
        let members: Vec<_> = values().map(|(name, value)| (name, value.ty)).collect();
        let class = self.add_record(&format!("(lambda at line {})", span.line), scope, &members, span);
        self.classes[class].is_closure = true;
        let mut fields = (0..).map(|index| Entity::Capture(class, index));
        for Capture { name, values, is_pack } in &captures {
            let own: Vec<Entity> = fields.by_ref().take(values.len()).collect();
            let entity = if *is_pack { Entity::Pack(self.slice(&own)) } else { own[0] };
            self.bind_in(scope, name, NameKind::Value, entity);
        }
        self.add_call_operator(class, syntax);
        let offsets = self.program.fields(class).iter().map(|field| field.offset);
        let parts: Vec<_> = offsets.zip(values().map(|(_, value)| value)).collect();
        self.aggregate(Type::of_class(class), false, &parts, span)
    }

    fn captures(&mut self, syntax: &Lambda<'a>) -> Vec<Capture<'a>> {
        let (mut captures, mut default) = (Vec::new(), None);
        for tokens in split_list(inside(syntax.captures)) {
            let (by_reference, span) = (tokens[0].text == "&", span_of(tokens));
            match &tokens[usize::from(by_reference)..] {
                [] | [Tok { text: "=", .. }] => default = Some(by_reference),
                [Tok { text: "this", .. }] => captures.push(self.capture_this(false, span)),
                [Tok { text: "*", .. }, Tok { text: "this", .. }] => {
                    captures.push(self.capture_this(true, span))
                }
                [name] | [name, Tok { text: "...", .. }] => {
                    match self.capture_variable(name, by_reference, true) {
                        Some(capture) => captures.push(capture),
                        None => _ = self.lookup(&Path::plain(name.text, name.span, name.position)),
                    }
                }
                [name, initializer @ ..] => {
                    captures.push(self.capture_value(name, initializer, by_reference))
                }
            }
        }
        let Some(by_reference) = default else { return captures };
        if self.implicit_object(span_of(syntax.captures)).is_some()
            && captures.iter().all(|it| it.name != "this")
        {
            captures.push(self.capture_this(false, span_of(syntax.captures)));
        }
        let params = if syntax.params.is_empty() { Vec::new() } else { split_list(inside(syntax.params)) };
        for pair in syntax.body.windows(2) {
            let name = &pair[1];
            let is_known = captures.iter().any(|it| it.name == name.text)
                || params.iter().any(|it| it[it.len() - 1].text == name.text);
            if name.kind == token::Kind::Name && !matches!(pair[0].text, "." | "->" | "::") && !is_known {
                // A name that cannot be captured may well mean something else in the body.
                captures.extend(
                    self.attempt(|sema| sema.capture_variable(name, by_reference, false)).ok().flatten(),
                );
            }
        }
        captures
    }

    fn capture_this(&mut self, is_copied: bool, span: Span) -> Capture<'a> {
        let object = self.this_object(span);
        let value = if is_copied { self.copy_object(object) } else { self.address_of(object, span) };
        Capture { name: "this", values: vec![value], is_pack: false }
    }

    /// `None` if the name needs no capture.
    fn capture_variable(
        &mut self,
        name: &Tok<'a>,
        by_reference: bool,
        is_explicit: bool,
    ) -> Option<Capture<'a>> {
        let symbol = self.scopes.find(self.context.scope, name.text, name.position).last()?.symbol?;
        let Symbol::Known(entity) = self.symbols[symbol] else { return None };
        let (elements, is_pack) = if let Entity::Pack(elements) = entity {
            (elements, true)
        } else {
            (self.slice(&[entity]), false)
        };
        let is_local = |entity: &Entity<'a>| match *entity {
            Entity::Variable(id) => {
                self.program.variables[id].storage == Storage::Automatic
                    && (is_explicit || self.known_scalar(id).is_none())
            }
            Entity::Constant(value) => value.is_place(),
            Entity::Capture(..) => true,
            _ => false,
        };
        (elements.iter().all(is_local) && (is_explicit || !elements.is_empty())).then_some(())?;
        let path = Path::plain(name.text, name.span, name.position);
        let values = elements.iter().map(|&entity| {
            let place = self.use_entity(entity, &path);
            match by_reference || place.ty.signature().is_some() {
                true => self.convert(place, self.reference_to(place.ty, false)),
                false => self.copy_object(place),
            }
        });
        Some(Capture { name: name.text, values: values.collect(), is_pack })
    }

    /// `name = value`, `name(value)` or `name{value}`.
    fn capture_value(&mut self, name: &Tok<'a>, initializer: Tokens<'a>, by_reference: bool) -> Capture<'a> {
        let tokens = if initializer[0].group > 1 { inside(initializer) } else { &initializer[1..] };
        let value = self.value_from(tokens, name.span);
        let auto = Type::new(Kind::Auto);
        let ty = self.deduce_auto(if by_reference { self.reference_to(auto, false) } else { auto }, value);
        Capture { name: name.text, values: vec![self.convert(value, ty)], is_pack: false }
    }

    fn add_call_operator(&mut self, class: ClassId, syntax: &Lambda<'a>) {
        let (scope, tokens) = (self.classes[class].scope, self.call_operator_tokens(syntax));
        let enclosing = Enclosing { name: "", starts_public: true };
        let entries = index(self.arena, tokens, Some(enclosing), &mut self.diagnostics);
        for item in entries.into_iter().filter_map(Entry::item) {
            self.add_item(item, scope);
        }
        if let [Entity::Function(id)] = self.own_members(class, "operator()")[..]
            && !self.context.is_unevaluated
            && self.context.expansion.is_none()
        {
            self.require_body(id, syntax.captures[0].span);
        }
    }

    /// Each `auto` among the parameters becomes a parameter of a template.
    fn call_operator_tokens(&self, syntax: &Lambda<'a>) -> Tokens<'a> {
        let word = |text| syntax.captures[0].respelt(text);
        let parens = [Tok { group: 2, ..word("(") }, word(")")];
        let mut params = if syntax.params.is_empty() { &parens } else { syntax.params }.to_vec();
        let mut template =
            syntax.template.get(1..syntax.template.len().saturating_sub(1)).unwrap_or_default().to_vec();
        for (at, _) in
            outermost(syntax.params.get(1..).unwrap_or_default()).filter(|(_, tok)| tok.text == "auto")
        {
            params[at + 1] = params[at + 1].respelt(self.text(format!("auto:{at}")));
            let mut rest = syntax.params[at + 1..].iter().take_while(|tok| tok.text != ",");
            template.extend([word(","), word("class")]);
            template.extend(rest.find(|tok| tok.text == "...").into_iter().chain([&params[at + 1]]));
        }
        let arrow = outermost(syntax.trailer)
            .find(|(_, tok)| tok.text == "->")
            .map_or(syntax.trailer.len(), |(at, _)| at);
        let is_mutable = (0..arrow).any(|at| text_at(syntax.trailer, at) == "mutable");
        let mut tokens = Vec::new();
        if !template.is_empty() {
            tokens.extend([&[word("template"), word("<")], &template[..], &[word(">")]].concat());
        }
        tokens.extend([&["constexpr", "auto", "operator"].map(word)[..], &parens, &params].concat());
        tokens.extend((!is_mutable).then(|| word("const")));
        tokens.extend([&syntax.trailer[arrow..], syntax.body].concat());
        self.slice(&tokens)
    }

    /// What a captured name means in the lambda's body.
    pub fn captured(&mut self, class: ClassId, index: usize, span: Span) -> Expr<'a> {
        let field = self.program.fields(class)[index];
        let closure = match self.current_class() {
            Some(current) if current == class => self.receiver(span),
            _ if self.context.is_unevaluated => {
                self.with_category(self.example(Type::of_class(class), span), Category::Lvalue)
            }
            _ => return self.not_captured(field.name, span),
        };
        self.through_reference(self.field_place(closure, &field, span))
    }

    pub fn not_captured(&mut self, name: &str, span: Span) -> Expr<'a> {
        let error = Diagnostic::error("unknown-name", span, format!("this lambda does not capture `{name}`"));
        self.reject(error.with_help(format!("write `[{name}]`, or `[&]` to capture all that it uses")))
    }
}
