//! Cuts a file, a namespace or a class into declarations, and finds the names that each one declares.
//!
//! It goes by punctuation alone. In `static std::map<int, Foo> *cache[4] = {};` the declared name is the
//! last one before a `(`, `[`, `=`, `{`, `,` or `;`. That holds for host code that the parser could not read,
//! so such code is harmless until a kernel uses it.

use bumpalo::Bump;

use super::ast::{CONSTRUCTOR, CONVERSION, GUIDE, Import, Path};
use super::parser::missing_semicolon;
use super::path;
use super::scopes::NameKind;
use super::token::{Keyword, Kind, Tok, Tokens, inside, kind_at, outermost, split_at_commas, text_at};
use crate::diagnostic::Diagnostic;

pub enum Entry<'a> {
    /// `names` has two for `namespace a::b`, and none for an unnamed namespace.
    Namespace {
        names: Vec<&'a Tok<'a>>,
        is_inline: bool,
        body: Tokens<'a>,
    },
    /// `extern "C" { ... }`
    Linked(Tokens<'a>),
    /// What follows the `template` of an explicit instantiation.
    Instantiation(&'a Item<'a>),
    Import(Import<'a>),
    Item(&'a Item<'a>),
}

impl<'a> Entry<'a> {
    pub fn item(self) -> Option<&'a Item<'a>> {
        if let Entry::Item(item) = self { Some(item) } else { None }
    }
}

/// One declaration, not yet parsed.
#[derive(Debug)]
pub struct Item<'a> {
    pub template: Option<&'a [TemplateParam<'a>]>,
    /// From after `template <...>` to before the `;` or the function's body. Never empty.
    pub head: Tokens<'a>,
    /// A function's braces, from the `:` if it has member initialisers.
    pub body: Option<Tokens<'a>>,
    /// What is between the braces of the class that it defines.
    pub members: Option<Tokens<'a>>,
    pub names: &'a [Declared<'a>],
    pub is_public: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Declared<'a> {
    pub path: Path<'a>,
    pub kind: NameKind,
    /// The position of the path's first token.
    pub start: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateParam<'a> {
    pub name: Option<&'a Tok<'a>>,
    pub kind: ParamKind,
    pub is_pack: bool,
    /// All of it but the default.
    pub tokens: Tokens<'a>,
    pub default: Option<Tokens<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ParamKind {
    Type,
    Value,
    Template,
}

impl<'a> Item<'a> {
    /// Is `keyword` in the head, outside all brackets?
    pub fn has(&self, keyword: &str) -> bool {
        outermost(self.head).any(|(_, tok)| tok.text == keyword)
    }

    pub fn function_name(&self) -> Option<&'a Declared<'a>> {
        self.names.iter().find(|declared| declared.kind == NameKind::Function)
    }
}

/// The class whose members are being indexed.
#[derive(Clone, Copy)]
pub struct Enclosing<'a> {
    pub name: &'a str,
    pub starts_public: bool,
}

/// The declarations in `tokens`, which are a file or what is between the braces of a namespace or a `class`.
pub fn index<'a>(
    arena: &'a Bump,
    tokens: Tokens<'a>,
    class: Option<Enclosing<'a>>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Entry<'a>> {
    let is_public = class.is_none_or(|class| class.starts_public);
    let mut indexer = Indexer { arena, tokens, at: 0, class, is_public, diagnostics, names: Vec::new() };
    let mut entries = Vec::new();
    while indexer.at < tokens.len() {
        entries.extend(indexer.entry());
    }
    entries
}

struct Indexer<'a, 'd> {
    arena: &'a Bump,
    tokens: Tokens<'a>,
    at: usize,
    class: Option<Enclosing<'a>>,
    is_public: bool,
    diagnostics: &'d mut Vec<Diagnostic>,
    /// Those of the current declaration.
    names: Vec<Declared<'a>>,
}

/// How far one declarator has been read.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    BeforeName,
    AfterName,
    AfterParameters,
    Initializer,
}

impl<'a> Indexer<'a, '_> {
    fn rest(&self) -> Tokens<'a> {
        &self.tokens[self.at..]
    }

    fn peek(&self, ahead: usize) -> &'a str {
        text_at(self.tokens, self.at + ahead)
    }

    /// Steps over one token or one bracketed group.
    fn skip(&mut self) {
        self.at += self.rest().first().map_or(0, |tok| tok.group);
    }

    fn skip_until(&mut self, stops: &[&str]) {
        while self.at < self.tokens.len() && !stops.contains(&self.peek(0)) {
            self.skip();
        }
    }

    fn braces(&mut self) -> Tokens<'a> {
        let contents = inside(self.rest());
        self.skip();
        contents
    }

    fn entry(&mut self) -> Option<Entry<'a>> {
        if let Some((import, len)) = path::import(self.arena, self.rest()) {
            self.at += len;
            return Some(Entry::Import(import));
        }
        match [0, 1, 2].map(|ahead| self.peek(ahead)) {
            [";", ..] => self.skip(),
            [access @ ("public" | "private" | "protected"), ":", _] => {
                self.is_public = access == "public";
                self.at += 2;
            }
            ["extern", _, "{"] if self.rest()[1].kind == Kind::Str => {
                self.at += 2;
                return Some(Entry::Linked(self.braces()));
            }
            ["namespace", ..] | ["inline", "namespace", _] => return self.namespace(),
            ["extern", "template", _] => self.skip_until(&[";"]),
            ["template", next, _] if next != "<" => {
                self.skip();
                return self.instantiation().map(Entry::Instantiation);
            }
            _ => return self.item().map(Entry::Item),
        }
        None
    }

    fn namespace(&mut self) -> Option<Entry<'a>> {
        let (start, is_inline) = (self.at, self.peek(0) == "inline");
        self.skip_until(&["{", ";"]);
        let header = outermost(&self.tokens[start..self.at]).map(|(_, tok)| tok);
        let names = header.filter(|tok| tok.kind == Kind::Name).collect();
        (self.peek(0) == "{").then(|| Entry::Namespace { names, is_inline, body: self.braces() })
    }

    fn item(&mut self) -> Option<&'a Item<'a>> {
        let template = self.template_header();
        let start = self.at;
        self.names.clear();
        let members = self.head();
        let head = &self.tokens[start..self.at];
        let body = self.function_body();
        let names = self.arena.alloc_slice_copy(&self.names);
        let item = Item { template, head, body, members, names, is_public: self.is_public };
        let last = head.last()?;
        // A host macro from a header that we do not read looks like a call with no `;`.
        let may_be_macro = last.text == ")" && !item.has("__device__") && !item.has("__global__");
        if body.is_none() && self.peek(0) != ";" && !may_be_macro {
            self.diagnostics.push(missing_semicolon(last));
        }
        Some(self.arena.alloc(item))
    }

    fn instantiation(&mut self) -> Option<&'a Item<'a>> {
        let start = self.at;
        self.names.clear();
        self.head();
        self.skip_until(&[";"]);
        let head = Some(&self.tokens[start..self.at]).filter(|head| !head.is_empty())?;
        let names = self.arena.alloc_slice_copy(&self.names);
        Some(self.arena.alloc(Item {
            template: None,
            head,
            body: None,
            members: None,
            names,
            is_public: true,
        }))
    }

    /// `template <...>`. A member template that is defined outside its class template has two, read as one.
    fn template_header(&mut self) -> Option<&'a [TemplateParam<'a>]> {
        let mut params: Option<Vec<_>> = None;
        while self.peek(0) == "template" {
            self.skip();
            let list = Some(self.rest()).filter(|rest| text_at(rest, 0) == "<");
            let (list, len) = list.and_then(path::template_arguments).unwrap_or_default();
            params.get_or_insert_default().extend(list.into_iter().map(template_param));
            self.at += len;
        }
        params.map(|params| &*self.arena.alloc_slice_copy(&params))
    }

    /// Reads up to the `;` or the function body, and gives the members of a class defined on the way.
    fn head(&mut self) -> Option<Tokens<'a>> {
        let start = self.at;
        let (mut stage, mut candidate, mut members) = (Stage::BeforeName, None::<Declared>, None);
        let mut kind = NameKind::Value;
        while let Some(tok) = self.rest().first() {
            let is_open = stage == Stage::BeforeName;
            let after_parens = stage == Stage::AfterParameters;
            match tok.text {
                ";" => break,
                "{" | ":" | "try" if after_parens => break,
                _ if self.at > start && !is_open && self.starts_another_declaration() => break,
                _ if self.skip_attribute() => continue,
                "typedef" | "using" => kind = NameKind::Alias,
                "," => {
                    self.declare(candidate.take(), kind);
                    stage = Stage::BeforeName;
                }
                "=" => stage = Stage::Initializer,
                "(" if is_open && let Some(start) = nested_declarator(self.rest()) => {
                    let name = (start..tok.group).find(|&index| self.rest()[index].kind == Kind::Name);
                    candidate = name.and_then(|index| self.name_at(self.at + index)).map(|(name, _)| name);
                    stage = Stage::AfterParameters;
                }
                "(" if is_open => {
                    let is_value =
                        matches!(kind_at(self.rest(), 1), Some(Kind::Number | Kind::Char | Kind::Str));
                    if kind == NameKind::Value && !is_value {
                        self.declare_function(candidate.take());
                    }
                    stage = Stage::AfterParameters;
                }
                ":" if is_open => {
                    // In the padding `uint32_t : 4`, the only name is a type.
                    candidate = candidate.filter(|name| name.start != self.tokens[start].position);
                    stage = Stage::AfterName;
                }
                "[" | "{" if is_open => stage = Stage::AfterName,
                "<" if (after_parens || stage == Stage::Initializer) && self.skip_template_arguments() => {
                    continue;
                }
                _ if is_open && tok.kind == Kind::Keyword(Keyword::Tag) => {
                    let defined = self.tag();
                    members = members.or(defined);
                    if self.tokens[self.at - 1].text == "}" && self.starts_another_declaration() {
                        break;
                    }
                    continue;
                }
                _ if is_open && let Some((name, len)) = self.name_at(self.at) => {
                    self.at += len;
                    if name.path.last.name == CONVERSION {
                        self.skip_until(&["(", ";"]);
                    }
                    candidate = Some(name);
                    continue;
                }
                _ => {}
            }
            self.skip();
        }
        self.declare(candidate, kind);
        members
    }

    /// Is the next line a declaration of its own? Then the `;` before it is missing.
    fn starts_another_declaration(&self) -> bool {
        let (before, Some(next)) = (&self.tokens[self.at - 1], self.rest().first()) else { return false };
        let ends_a_phrase = matches!(before.kind, Kind::Name | Kind::Number | Kind::Char | Kind::Str)
            || matches!(before.text, ")" | "]" | "}");
        let starts_one = match next.kind {
            Kind::Keyword(Keyword::Type | Keyword::Tag) => true,
            Kind::Keyword(Keyword::Qualifier) => {
                before.text != ")" || !matches!(next.text, "const" | "volatile")
            }
            Kind::Name => kind_at(self.rest(), 1) == Some(Kind::Name) && before.text != ")",
            _ => matches!(next.text, "template" | "namespace" | "using"),
        };
        ends_a_phrase && starts_one && before.span.line != next.span.line
    }

    fn function_body(&mut self) -> Option<Tokens<'a>> {
        let start = self.at;
        if !matches!(self.peek(0), "{" | ":" | "try") {
            return None;
        }
        // In `: v{} {`, the body is the brace that follows a finished initialiser.
        while self.at < self.tokens.len() {
            let is_last = self.peek(0) == "{"
                && (self.at == start || matches!(self.tokens[self.at - 1].text, ")" | "}" | "..." | "try"));
            self.skip();
            if is_last {
                break;
            }
        }
        Some(&self.tokens[start..self.at])
    }

    fn skip_attribute(&mut self) -> bool {
        let takes_parens =
            kind_at(self.rest(), 0) == Some(Kind::Keyword(Keyword::Attribute)) || self.peek(0) == "decltype";
        match (self.peek(0), self.peek(1)) {
            (_, "(") if takes_parens => self.at += 1,
            ("[", "[") => {}
            _ => return false,
        }
        self.skip();
        true
    }

    /// Keeps the comma of `= f<1, 2>()` from starting a declarator, but not that of `= a < b, c = d > e`.
    fn skip_template_arguments(&mut self) -> bool {
        let len = path::template_arguments(self.rest()).map_or(0, |(_, len)| len);
        let is_list = len > 0 && outermost(&self.rest()[..len]).all(|(_, tok)| tok.text != "=");
        self.at += if is_list { len } else { 0 };
        is_list
    }

    /// `struct Name : Base { ... }` or `enum Name { ... }`, with any part missing. Gives a class's members.
    fn tag(&mut self) -> Option<Tokens<'a>> {
        let is_enum = self.peek(0) == "enum";
        let is_scoped = is_enum && matches!(self.peek(1), "class" | "struct");
        self.at += 1 + usize::from(is_scoped);
        while self.skip_attribute() {}
        let name = self.name_at(self.at).map(|(name, len)| {
            self.at += len;
            name
        });
        if self.peek(0) == ":" || (self.peek(0) == "final" && matches!(self.peek(1), ":" | "{")) {
            self.skip_until(&["{", ";"]);
        }
        if matches!(self.peek(0), "{" | ";") {
            self.declare(name, NameKind::Tag);
        }
        let body = (self.peek(0) == "{").then(|| self.braces())?;
        if is_enum && !is_scoped {
            for enumerator in split_at_commas(body) {
                let name = declared(self.arena, &enumerator[..1]).map(|(name, _)| name);
                self.declare(name, NameKind::Value);
            }
        }
        (!is_enum).then_some(body)
    }

    fn name_at(&self, index: usize) -> Option<(Declared<'a>, usize)> {
        declared(self.arena, &self.tokens[index..])
    }

    fn declare(&mut self, name: Option<Declared<'a>>, kind: NameKind) {
        self.names.extend(name.map(|name| Declared { kind, ..name }));
    }

    /// `Box(T) -> Box<T>`, read as far as its `(`. A function with a `->` has an `auto`.
    fn is_deduction_guide(&self, name: &Declared<'a>) -> bool {
        let mut before = self.tokens[..self.at].iter().rev().skip_while(|tok| tok.position >= name.start);
        let first = before.find(|tok| tok.kind != Kind::Keyword(Keyword::Qualifier));
        self.peek(self.rest()[0].group) == "->" && first.is_none_or(|tok| matches!(tok.text, ">" | ";" | "}"))
    }

    fn declare_function(&mut self, name: Option<Declared<'a>>) {
        let Some(mut name) = name else { return };
        let class = name.path.qualifiers.last().map(|segment| segment.name);
        if class.or(self.class.map(|class| class.name)) == Some(name.path.last.name) {
            name.path.last.name = CONSTRUCTOR;
        } else if self.is_deduction_guide(&name) {
            name.path.last.name = self.arena.alloc_str(&format!("{GUIDE}{}", name.path.last.name));
        }
        self.declare(Some(name), NameKind::Function);
    }
}

/// If `tokens` start with `(*`, `(&` or `(Class::*`, the index after that.
pub fn nested_declarator(tokens: Tokens) -> Option<usize> {
    let group = &tokens[..tokens.first().filter(|tok| tok.text == "(")?.group];
    let (before, mark) =
        outermost(&group[1..]).find(|(_, tok)| matches!(tok.text, "*" | "&" | "&&" | ","))?;
    let is_member =
        mark.text == "*" && group[before].text == "::" && matches!(text_at(tokens, group.len()), "(" | "[");
    (is_member || (before == 0 && mark.text != ",")).then_some(before + 2)
}

fn declared<'a>(arena: &'a Bump, tokens: Tokens<'a>) -> Option<(Declared<'a>, usize)> {
    let (path, len) = path::scan_declared(arena, tokens)?;
    Some((Declared { path, kind: NameKind::Value, start: tokens[0].position }, len))
}

fn template_param<'a>(whole: Tokens<'a>) -> TemplateParam<'a> {
    let equals = outermost(whole).find(|&(index, tok)| index > 0 && tok.text == "=").map(|(index, _)| index);
    let tokens = &whole[..equals.unwrap_or(whole.len())];
    let name = match tokens {
        [.., before, last] if last.kind == Kind::Name && before.text != "::" => Some(last),
        // A function, as in `float (*op)(float)` or `float op(float)`.
        [.., last] if last.text == ")" => {
            let (open, _) = outermost(tokens).find(|(_, tok)| tok.text == "(").unwrap_or((0, last));
            let start =
                nested_declarator(&tokens[open..]).map_or(open.saturating_sub(1), |start| open + start);
            tokens[start.max(1)..].first().filter(|tok| tok.kind == Kind::Name)
        }
        _ => None,
    };
    let is_type = matches!(tokens[0].text, "typename" | "class") && tokens.iter().all(|tok| tok.text != "::");
    let default = equals.map(|index| &whole[index + 1..]).filter(|default| !default.is_empty());
    let kind = match tokens[0].text {
        "template" => ParamKind::Template,
        _ if is_type => ParamKind::Type,
        _ => ParamKind::Value,
    };
    let is_pack = tokens.iter().rev().nth(usize::from(name.is_some())).is_some_and(|tok| tok.text == "...");
    TemplateParam { name, kind, is_pack, tokens, default }
}
