//! The grammar of declarations and types.

use chumsky::prelude::*;

use super::expression::{arguments, clause};
use super::lookahead::starts_wrapped_name;
use super::primary::strings;
use super::{
    Rule, State, comma_separated, expect, fail, guard, identifier, many, one_of, parenthesized, rule, scan,
    scoped, stored, token, token_if, token_in,
};
use crate::syntax::ast::{
    Attribute, CONVERSION, Class, Declaration, Declarator, Derived, Enum, InitDeclarator, Initializer,
    Parameter, Path, Signature, Specifier, Specifiers, TypeName,
};
use crate::syntax::index::nested_declarator;
use crate::syntax::path;
use crate::syntax::scopes::NameKind;
use crate::syntax::token::{
    Keyword, Kind, Tokens, inside, kind_at, outermost, span_of, split_at_commas, text_at,
};

const NO_DECLARATOR: Declarator = Declarator {
    name: None,
    derived: &[],
    attributes: &[],
    converts_to: None,
    is_pack: false,
    bindings: &[],
};

/// ```text
/// declaration = import | 'using' name '=' type-name | 'static_assert' '(' assignment (',' string)? ')'
///             | specifiers (init-declarator (',' init-declarator)*)?
/// ```
pub fn declaration<'a>() -> Rule<'a, &'a Declaration<'a>> {
    let import = scan(|rest, state: &mut State<'a>| {
        let (import, len) = path::import(state.arena, rest)?;
        state.scopes.import(state.scope, import);
        Some((Declaration::Import(import), len))
    });
    let alias =
        token("using").ignore_then(identifier()).then_ignore(expect("=")).then(rule(|g| &g.type_name));
    let alias = alias.validate(|(name, ty), extra, _| {
        extra.state().declare(name.text, NameKind::Alias);
        Declaration::Alias(name, ty)
    });
    let assertion = stored(rule(|g| &g.assignment)).then(token(",").ignore_then(strings()).or_not());
    let assertion = token("static_assert").ignore_then(parenthesized(assertion.boxed()));
    let simple = rule(|g| &g.specifiers).then(comma_separated(init_declarator()));
    // Both parts are optional, but a rule that matched nothing would be repeated for ever.
    let simple = simple.filter(|(specifiers, declarators)| specifiers.list.len() + declarators.len() > 0);
    let simple = simple.validate(|(specifiers, declarators), extra, _| {
        let kind = if specifiers.has("typedef") { NameKind::Alias } else { NameKind::Value };
        declarators.iter().for_each(|declarator| extra.state().declare(declarator.name.last.name, kind));
        Declaration::Simple(specifiers, declarators)
    });
    let assertion = assertion.map(|(test, message)| Declaration::StaticAssert(test, message));
    stored(one_of([import, alias.boxed(), assertion.boxed(), simple.boxed()]))
}

/// `init-declarator = declarator initializer? | declarator? ':' assignment`
fn init_declarator<'a>() -> Rule<'a, InitDeclarator<'a>> {
    let unnamed = scan(|rest: Tokens<'a>, state: &mut State<'a>| {
        let colon = rest.first().filter(|tok| tok.text == ":")?;
        let name = state.alloc(Path::plain("", colon.span, colon.position));
        Some((Declarator { name: Some(name), ..NO_DECLARATOR }, 0))
    });
    one_of([unnamed, rule(|g| &g.named_declarator)])
        .then(token(":").ignore_then(stored(rule(|g| &g.assignment))).or_not())
        .then(initializer().or_not())
        .map(|((declarator, width), initializer)| InitDeclarator {
            name: declarator.name.expect("the rule demands a name"),
            declarator,
            width,
            initializer,
        })
        .boxed()
}

/// `initializer = '=' ('default' | 'delete' | clause) | direct-initializer`
pub fn initializer<'a>() -> Rule<'a, Initializer<'a>> {
    let value = one_of([
        token("default").to(Initializer::Defaulted).boxed(),
        token("delete").to(Initializer::Deleted).boxed(),
        stored(clause()).map(Initializer::Equals).boxed(),
    ]);
    one_of([token("=").ignore_then(value).boxed(), direct_initializer()])
}

/// `direct-initializer = arguments | braced-list`
pub fn direct_initializer<'a>() -> Rule<'a, Initializer<'a>> {
    let braces = stored(rule(|g| &g.braced_list)).map(Initializer::Braces);
    one_of([arguments().map(Initializer::Parens).boxed(), braces.boxed()])
}

/// `type-name = specifiers declarator`, where the declarator may leave out the name.
pub fn type_name<'a>() -> Rule<'a, &'a TypeName<'a>> {
    let specifiers = rule(|g| &g.specifiers).filter(|specifiers| !specifiers.list.is_empty());
    let whole = specifiers.then(rule(|g| &g.any_declarator)).map_with(|(specifiers, declarator), extra| {
        TypeName { specifiers, declarator, span: span_of(extra.slice()) }
    });
    one_of([stored(whole.boxed()), fail("a type")])
}

/// The `T` of `T(a)` or `T{a}`, which is a single specifier.
pub fn constructed_type<'a>() -> Rule<'a, &'a TypeName<'a>> {
    let is_followed = guard(|rest, _| matches!(text_at(rest, 0), "(" | "{"));
    let specifier = one_of([keyword(Keyword::Type), decltype(), named_type()]).then_ignore(is_followed);
    let ty = specifier.map_with(|specifier, extra| {
        let span = span_of(extra.slice());
        let specifiers = Specifiers { list: extra.state().slice(&[specifier]), span };
        TypeName { specifiers, declarator: NO_DECLARATOR, span }
    });
    stored(ty.boxed())
}

/// `specifiers = qualifier* (type-keyword | class | enum | decltype | path)? (qualifier | type-keyword)*`
pub fn specifiers<'a>() -> Rule<'a, Specifiers<'a>> {
    let ty = one_of([keyword(Keyword::Type), named_type(), class(), enumeration(), decltype()]);
    many(qualifier())
        .then(ty.or_not())
        .then(many(one_of([qualifier(), keyword(Keyword::Type)])))
        .map_with(|((mut list, ty), after), extra| {
            list.extend(ty.into_iter().chain(after));
            Specifiers { list: extra.state().slice(&list), span: span_of(extra.slice()) }
        })
        .boxed()
}

fn keyword<'a>(class: Keyword) -> Rule<'a, Specifier<'a>> {
    token_if(move |tok| tok.kind == Kind::Keyword(class)).map(Specifier::Keyword).boxed()
}

fn qualifier<'a>() -> Rule<'a, Specifier<'a>> {
    // `extern "C"` only affects how a linker spells the name.
    let linkage = scan(|rest: Tokens<'a>, _| {
        let is_linkage = text_at(rest, 0) == "extern" && kind_at(rest, 1) == Some(Kind::Str);
        is_linkage.then_some((Specifier::Attributes(&[]), 2))
    });
    one_of([linkage, keyword(Keyword::Qualifier), attribute().map(Specifier::Attributes).boxed()])
}

/// Gathers `item*` as specifiers.
fn qualifiers<'a>(item: Rule<'a, Specifier<'a>>) -> Rule<'a, Specifiers<'a>> {
    many(item)
        .map_with(|list, extra| Specifiers { list: extra.state().slice(&list), span: span_of(extra.slice()) })
        .boxed()
}

fn named_type<'a>() -> Rule<'a, Specifier<'a>> {
    scan(|rest: Tokens<'a>, state| {
        let marked = usize::from(text_at(rest, 0) == "typename");
        let is_declared_name = Some(rest.first()?.position) == state.function_name;
        let (path, len) = state.path(&rest[marked..]).filter(|_| !is_declared_name)?;
        (text_at(rest, marked + len) != "::").then_some(())?;
        Some((Specifier::Named(state.alloc(path)), marked + len))
    })
}

fn decltype<'a>() -> Rule<'a, Specifier<'a>> {
    token("decltype")
        .ignore_then(parenthesized(one_of([
            token("auto").to(None).boxed(),
            stored(rule(|g| &g.expression)).map(Some).boxed(),
        ])))
        .map(Specifier::Decltype)
        .boxed()
}

/// `attribute = '[[' ... ']]' | '__attribute__' '((' entry (',' entry)* '))' | attribute-keyword '(' ... ')'`
fn attribute<'a>() -> Rule<'a, &'a [Attribute<'a>]> {
    scan(|rest: Tokens<'a>, state| {
        let entry = |tokens: Tokens<'a>| {
            let args =
                if text_at(tokens, 1) == "(" { split_at_commas(inside(&tokens[1..])) } else { Vec::new() };
            let name = match tokens[0].text.trim_matches('_') {
                "alignas" | "align" => "aligned",
                name => name,
            };
            Attribute { name, args: state.slice(&args), span: tokens[0].span }
        };
        let entries = match (rest.first()?.text, text_at(rest, 1)) {
            ("[", "[") => {
                let of_gnu = split_at_commas(inside(&rest[1..]))
                    .into_iter()
                    .filter(|it| it[0].text == "gnu" && it.len() > 2);
                let entries: Vec<_> = of_gnu.map(|tokens| entry(&tokens[2..])).collect();
                return Some((state.slice(&entries), rest[0].group));
            }
            ("__attribute__", "(") if text_at(rest, 2) == "(" => split_at_commas(inside(&rest[2..])),
            (_, "(") if rest[0].kind == Kind::Keyword(Keyword::Attribute) => vec![rest],
            _ => return None,
        };
        Some((state.slice(&entries.into_iter().map(entry).collect::<Vec<_>>()), 1 + rest[1].group))
    })
}

fn attributes<'a>() -> Rule<'a, &'a [Attribute<'a>]> {
    many(attribute()).map_with(|lists, extra| extra.state().slice(&lists.concat())).boxed()
}

/// A name that is being declared, after which a `<` can only start template arguments.
fn declared_name<'a>() -> Rule<'a, &'a Path<'a>> {
    scan(|rest, state: &mut State<'a>| {
        path::scan_declared(state.arena, rest).map(|(path, len)| (state.alloc(path), len))
    })
}

/// `class = ('struct' | 'class' | 'union') attribute* path? ('final'? (':' ...)? '{' ... '}' attribute*)?`
fn class<'a>() -> Rule<'a, Specifier<'a>> {
    let definition = scan(|rest: Tokens<'a>, _| {
        let start = usize::from(text_at(rest, 0) == "final");
        matches!(text_at(rest, start), ":" | "{").then_some(())?;
        let (open, brace) = outermost(rest).find(|(_, tok)| matches!(tok.text, "{" | ";" | ")"))?;
        let bases = Some(&rest[start..open]).filter(|bases| !bases.is_empty());
        (brace.text == "{").then(|| ((bases, inside(&rest[open..])), open + brace.group))
    });
    token_in(&["struct", "class", "union"])
        .then(attributes())
        .then(declared_name().or_not())
        .then(definition.then(attributes()).or_not())
        .validate(|(((keyword, before), name), definition), extra, _| {
            let state: &mut State<'a> = extra.state();
            let (bases, body, after) = match definition {
                Some(((bases, body), after)) => (bases, Some(body), after),
                None => (None, None, &[][..]),
            };
            if let Some(name) = name.filter(|_| body.is_some()) {
                state.declare(name.last.name, NameKind::Tag);
            }
            let attributes = state.slice(&[before, after].concat());
            Specifier::Class(state.alloc(Class { keyword, name, attributes, bases, body }))
        })
        .boxed()
}

/// `enum = 'enum' ('class' | 'struct')? path? (':' specifiers)? ('{' (name ('=' assignment)? ','?)* '}')?`
fn enumeration<'a>() -> Rule<'a, Specifier<'a>> {
    let enumerator = identifier().then(token("=").ignore_then(rule(|g| &g.assignment)).or_not());
    let enumerators = token("{")
        .ignore_then(comma_separated(enumerator.boxed()))
        .then_ignore(token(",").or_not())
        .then_ignore(expect("}"));
    token("enum")
        .ignore_then(token_in(&["class", "struct"]).or_not())
        .then(declared_name().or_not())
        .then(token(":").ignore_then(rule(|g| &g.specifiers)).or_not())
        .then(enumerators.boxed().or_not())
        .validate(|(((scoped, name), underlying), enumerators), extra, _| {
            let span = name.map_or(span_of(extra.slice()), |name| name.span);
            let state: &mut State<'a> = extra.state();
            if let Some(name) = name {
                state.declare(name.last.name, NameKind::Tag);
            }
            Specifier::Enum(state.alloc(Enum {
                is_scoped: scoped.is_some(),
                name,
                underlying,
                enumerators,
                span,
            }))
        })
        .boxed()
}

/// `declarator = pointer* '...'? (path | bindings | '(' declarator ')') ('[' expression? ']' | signature)* attribute*`
pub fn declarator<'a>(needs_name: bool) -> Rule<'a, Declarator<'a>> {
    let inner = if needs_name { rule(|g| &g.named_declarator) } else { rule(|g| &g.any_declarator) };
    let nested = guard(|rest, _| nested_declarator(rest).is_some() || starts_wrapped_name(rest));
    let named = |name| Declarator { name: Some(name), ..NO_DECLARATOR };
    let conversion = declared_name().filter(|name| name.last.name == CONVERSION).then(conversion_type());
    let core = one_of([
        nested.ignore_then(parenthesized(inner)).boxed(),
        conversion.map(move |(name, ty)| Declarator { converts_to: Some(ty), ..named(name) }).boxed(),
        declared_name().map(named).boxed(),
        bindings(),
        if needs_name { fail("a name") } else { empty().to(NO_DECLARATOR).boxed() },
    ]);
    let bound =
        guard(|rest, _| text_at(rest, 0) == "[" && text_at(rest, 1) != "[").ignore_then(array_bound());
    let suffix = one_of([bound.boxed(), signature().map(Derived::Function).boxed()]);
    pointers()
        .then(token("...").or_not())
        .then(core)
        .then(many(suffix))
        .then(attributes())
        .map_with(|((((mut derived, dots), core), suffixes), attributes), extra| {
            // C reads from the name outwards, so types are built from the outside in.
            derived.extend(suffixes.iter().rev().chain(core.derived));
            Declarator {
                derived: extra.state().slice(&derived),
                attributes,
                is_pack: dots.is_some() || core.is_pack,
                ..core
            }
        })
        .boxed()
}

/// `'[' expression? ']'`
fn array_bound<'a>() -> Rule<'a, Derived<'a>> {
    stored(rule(|g| &g.expression)).or_not().delimited_by(token("["), expect("]")).map(Derived::Array).boxed()
}

/// `bindings = '[' name (',' name)* ']'`
fn bindings<'a>() -> Rule<'a, Declarator<'a>> {
    let names = comma_separated(identifier()).delimited_by(token("["), expect("]"));
    let declarator = names.validate(|bindings, extra, _| {
        let name = Path::plain("bindings", span_of(extra.slice()), 0);
        let state: &mut State<'a> = extra.state();
        bindings.iter().for_each(|name| state.declare(name.text, NameKind::Value));
        Declarator { name: Some(state.alloc(name)), bindings, ..NO_DECLARATOR }
    });
    guard(|rest, state| state.starts_bindings(rest)).ignore_then(declarator).boxed()
}

/// `pointer = ('*' | '&' | '&&' | path '::' '*') qualifier*`
fn pointers<'a>() -> Rule<'a, Vec<Derived<'a>>> {
    let pointer =
        token_in(&["*", "&", "&&"]).then(qualifiers(qualifier())).map(|(op, qualifiers)| match op.text {
            "*" => Derived::Pointer(qualifiers),
            op => Derived::Reference { is_rvalue: op == "&&" },
        });
    let class = scan(|rest: Tokens<'a>, state: &mut State<'a>| {
        matches!(text_at(rest, 1), "::" | "<").then_some(())?;
        let (path, len) = state.path(rest)?;
        (text_at(rest, len) == "::").then(|| (state.alloc(path), len + 2))
    });
    let to_member = class.then(qualifiers(qualifier())).map(|(class, cv)| Derived::MemberPointer(class, cv));
    many(one_of([pointer.boxed(), to_member.boxed()]))
}

/// `allocated-type = '(' type-name ')' | specifiers pointer* ('[' expression? ']')*`
pub fn allocated_type<'a>() -> Rule<'a, &'a TypeName<'a>> {
    let plain = conversion_type().then(many(array_bound())).map_with(|(ty, bounds), extra| {
        let derived: Vec<Derived> =
            ty.declarator.derived.iter().chain(bounds.iter().rev()).copied().collect();
        TypeName { declarator: Declarator { derived: extra.state().slice(&derived), ..NO_DECLARATOR }, ..*ty }
    });
    one_of([parenthesized(rule(|g| &g.type_name)), stored(plain.boxed())])
}

/// The `T` of `operator T`: `specifiers pointer*`.
fn conversion_type<'a>() -> Rule<'a, &'a TypeName<'a>> {
    let ty = rule(|g| &g.specifiers).then(pointers()).map_with(|(specifiers, derived), extra| {
        let declarator = Declarator { derived: extra.state().slice(&derived), ..NO_DECLARATOR };
        TypeName { specifiers, declarator, span: span_of(extra.slice()) }
    });
    stored(ty.boxed())
}

/// `signature = '(' (type-name ('=' clause)? ','?)* '...'? ')' (qualifier | 'noexcept')* ('->' type-name)?`
fn signature<'a>() -> Rule<'a, &'a Signature<'a>> {
    let parameter = rule(|g| &g.type_name).then(token("=").ignore_then(stored(clause())).or_not());
    let parameter = parameter.validate(|(ty, default), extra, _| {
        extra.state().declare_value(ty);
        Parameter { ty, default }
    });
    let ellipsis = token(",").or_not().then(token("...")).or_not().map(|ellipsis| ellipsis.is_some());
    let no_effect = scan(|rest: Tokens<'a>, _| {
        let len = match (text_at(rest, 0), text_at(rest, 1)) {
            ("noexcept" | "throw", "(") => 1 + rest[1].group,
            ("noexcept" | "override" | "final" | "&" | "&&", _) => {
                return Some((Specifier::Keyword(&rest[0]), 1));
            }
            _ => return None,
        };
        Some((Specifier::Attributes(&[]), len))
    });
    let whole = parenthesized(comma_separated(parameter.boxed()).then(ellipsis).boxed())
        .then(qualifiers(one_of([qualifier(), no_effect])))
        .then(token("->").ignore_then(rule(|g| &g.type_name)).or_not())
        .map(|(((params, is_variadic), qualifiers), result)| {
            let is_void = matches!(params, [Parameter { ty, .. }]
                if ty.specifiers.has("void") && ty.declarator.derived.is_empty() && ty.declarator.name.is_none());
            Signature { params: if is_void { &[] } else { params }, is_variadic, qualifiers, result }
        });
    guard(|rest, state| state.starts_parameters(rest)).ignore_then(stored(scoped(whole.boxed()))).boxed()
}
