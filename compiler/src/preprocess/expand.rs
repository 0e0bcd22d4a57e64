//! Macro expansion.
//!
//! A call is replaced by the macro's body with the arguments filled in, and the result is pushed back onto the
//! input to be scanned again. Each argument is first expanded on its own, unless `#` or `##` is applied to it.
//! [`hide_set`](super::hide_set) explains why this ends.
//!
//! Tokens from arguments keep their spans and tokens from the body take the span of the call, so every token
//! points at something that the user wrote there.

use std::rc::Rc;

use super::hide_set::HideSet;
use super::macros::{Definition, Dynamic, Macro, Params, Part, PartKind};
use super::{Preprocessor, predefined, quote, weight};
use crate::diagnostic::Diagnostic;
use crate::lex::{Token, TokenKind, lex};
use crate::source::Span;

/// Calls within the arguments of calls. Each level is a recursion of ours.
const MAX_ARGUMENT_NESTING: u32 = 200;
/// Macros used by the bodies of macros. Each level lengthens the hide sets.
const MAX_BODY_NESTING: usize = 1024;

/// A token on its way through expansion.
#[derive(Clone)]
pub(super) struct Item {
    pub token: Token,
    hidden: HideSet,
    /// The name was once found in its own hide set, so it stays unexpanded wherever it is passed.
    frozen: bool,
}

impl Item {
    pub fn new(token: Token) -> Self {
        Self { token, hidden: HideSet::default(), frozen: false }
    }

    fn is_hidden(&self) -> bool {
        self.frozen || (self.token.kind == TokenKind::Ident && self.hidden.contains(&self.token.text))
    }
}

/// One use of a macro.
struct Call {
    span: Span,
    variadic: bool,
    args: Vec<Vec<Item>>,
    /// The arguments with their own macros expanded, worked out when first needed.
    expanded: Vec<Option<Vec<Item>>>,
}

impl Preprocessor<'_> {
    /// The next token that is not a macro call.
    pub(super) fn next_expanded(&mut self) -> Option<Item> {
        loop {
            let item = self.next_raw()?;
            let found =
                if item.token.kind == TokenKind::Ident { self.macros.get(&item.token.text) } else { None };
            let Some(found) = found.map(Rc::clone) else { return Some(item) };
            // Searching a long hide set is work too.
            self.spend(item.hidden.len() / 16, item.token.span);
            match &*found {
                _ if item.is_hidden() => return Some(Item { frozen: true, ..item }),
                Macro::Dynamic(dynamic) => return Some(Item::new(self.dynamic_value(*dynamic, item.token))),
                Macro::Defined(definition) if definition.params.is_none() || self.at_open_paren() => {
                    self.expand_call(item, definition);
                }
                Macro::Defined(_) => return Some(item),
            }
        }
    }

    /// Expands the operands of a directive.
    pub(super) fn expand_line(&mut self, line: &[Token]) -> Vec<Token> {
        let items = line.iter().cloned().map(Item::new).collect();
        self.in_isolation(items, Self::next_expanded).into_iter().map(|item| item.token).collect()
    }

    /// Calls `next` until it runs dry, with `items` as the whole input.
    pub(super) fn in_isolation<T>(
        &mut self,
        mut items: Vec<Item>,
        next: fn(&mut Self) -> Option<T>,
    ) -> Vec<T> {
        items.reverse();
        let outer = std::mem::replace(&mut self.pending, items);
        self.isolation += 1;
        let results = std::iter::from_fn(|| next(self)).collect();
        self.isolation -= 1;
        self.pending = outer;
        results
    }

    fn expand_call(&mut self, name: Item, definition: &Definition) {
        let Item { token: name, hidden, .. } = name;
        if self.isolation > MAX_ARGUMENT_NESTING || hidden.len() > MAX_BODY_NESTING {
            let error = Diagnostic::error("expansion-limit", name.span, "macros are nested too deeply here");
            return self.give_up(error.with_help("compute the value in steps, or use a function"));
        }
        let (args, hidden) = match &definition.params {
            None => (Vec::new(), hidden),
            Some(params) => match self.arguments(&name, params, definition.span) {
                Some(found) => found,
                None => return,
            },
        };
        let variadic = definition.params.as_ref().is_some_and(|params| params.variadic);
        let mut call = Call { span: name.span, variadic, expanded: vec![None; args.len()], args };
        let mut result = self.substitute(&definition.body, &mut call);

        // The result stands where the name stood, so it takes over the space before the name.
        if let Some(first) = result.first_mut() {
            first.token.spaced = name.spaced;
        } else if let Some(next) = self.pending.last_mut() {
            next.token.spaced |= name.spaced;
        }
        let hidden = hidden.with(name.text);
        self.pending.extend(result.into_iter().rev().map(|item| Item { hidden: hidden.clone(), ..item }));
    }

    /// Reads `(a, b)`. Also gives the hide set of the `)`: the expansions that the whole call lies within.
    fn arguments(
        &mut self,
        name: &Token,
        params: &Params,
        defined_at: Span,
    ) -> Option<(Vec<Vec<Item>>, HideSet)> {
        self.next_raw();
        let (mut args, mut arg, mut depth) = (Vec::new(), Vec::new(), 0);
        let hidden = loop {
            let Some(item) = self.next_raw() else {
                let message = format!("this call of the macro `{}` has no closing `)`", name.text);
                let error = Diagnostic::error("macro-arguments", name.span, message);
                self.report(error.with_help("count the parentheses in its arguments"));
                return None;
            };
            self.spend(item.hidden.len() / 16, name.span);
            let takes_the_rest = params.variadic && args.len() + 1 == params.names.len();
            if depth == 0 && item.token.is(")") {
                break item.hidden;
            } else if depth == 0 && item.token.is(",") && !takes_the_rest {
                args.push(std::mem::take(&mut arg));
            } else {
                depth += i32::from(item.token.is("(")) - i32::from(item.token.is(")"));
                arg.push(Item { frozen: item.is_hidden(), ..item });
            }
        };
        if !(params.names.is_empty() && args.is_empty() && arg.is_empty()) {
            args.push(arg);
        }
        if params.variadic && args.len() + 1 == params.names.len() {
            args.push(Vec::new());
        }
        if args.len() != params.names.len() {
            self.report(self.wrong_argument_count(name, params, args.len(), defined_at));
            return None;
        }
        args.iter_mut().flatten().for_each(|item| item.hidden = hidden.clone());
        self.spend(args.iter().map(Vec::len).sum(), name.span);
        Some((args, hidden))
    }

    fn wrong_argument_count(
        &self,
        name: &Token,
        params: &Params,
        given: usize,
        defined_at: Span,
    ) -> Diagnostic {
        let wanted = params.names.len() - usize::from(params.variadic);
        let (least, plural) =
            (if params.variadic { "at least " } else { "" }, if wanted == 1 { "" } else { "s" });
        let message =
            format!("the macro `{}` takes {least}{wanted} argument{plural}, but gets {given}", name.text);
        let help = if given > wanted {
            "only parentheses protect a comma: put them around an argument that has `<a, b>` or `{a, b}`"
                .into()
        } else {
            format!("its parameters are `{}`", params.names.join(", "))
        };
        let error = Diagnostic::error("macro-arguments", name.span, message).with_help(help);
        if self.files.is_builtin(defined_at.file) {
            error
        } else {
            error.with_related(defined_at, "defined here")
        }
    }

    /// The body with the arguments filled in.
    fn substitute(&mut self, body: &[Part], call: &mut Call) -> Vec<Item> {
        let mut result: Vec<Item> = Vec::with_capacity(body.len());
        // Where the current chain `a ## b ## c` begins. Empty operands leave nothing to paste onto.
        let mut chain_start = 0;
        for (index, part) in body.iter().enumerate() {
            let start = result.len();
            let verbatim =
                part.pasted || part.stringified || body.get(index + 1).is_some_and(|next| next.pasted);
            self.fill_in(part, verbatim, call, &mut result);
            self.spend(
                result[start..].iter().map(|item| weight(&item.token)).sum::<usize>().max(1),
                call.span,
            );
            if self.gave_up {
                break;
            }
            if !part.pasted {
                chain_start = start;
                if let Some(first) = result.get_mut(start) {
                    first.token.spaced = part.spaced;
                }
            } else if is_optional_comma(&body[index - 1], part, call) {
                if result.len() == start {
                    result.pop();
                }
            } else if chain_start < start && start < result.len() {
                let right = result.remove(start);
                result[start - 1] = Item::new(self.paste(&result[start - 1].token, &right.token, call.span));
            }
        }
        result
    }

    fn fill_in(&mut self, part: &Part, verbatim: bool, call: &mut Call, result: &mut Vec<Item>) {
        let start = result.len();
        match &part.kind {
            PartKind::Token(token) => result.push(Item::new(Token { span: call.span, ..token.clone() })),
            PartKind::Param(index) if verbatim => result.extend_from_slice(&call.args[*index]),
            PartKind::Param(index) => result.extend_from_slice(self.expanded_argument(call, *index)),
            PartKind::Optional(parts) => {
                if !self.expanded_argument(call, call.args.len() - 1).is_empty() {
                    result.extend(self.substitute(parts, call));
                }
            }
        }
        if part.stringified {
            let text = stringify(&result.split_off(start));
            self.spend(text.len(), call.span);
            result.push(Item::new(Token {
                kind: TokenKind::Str,
                text: text.into(),
                span: call.span,
                spaced: false,
            }));
        }
    }

    fn expanded_argument<'c>(&mut self, call: &'c mut Call, index: usize) -> &'c [Item] {
        call.expanded[index]
            .get_or_insert_with(|| self.in_isolation(call.args[index].clone(), Self::next_expanded))
    }

    /// `left ## right`
    fn paste(&mut self, left: &Token, right: &Token, span: Span) -> Token {
        let text = format!("{}{}", left.text, right.text);
        self.spend(text.len(), span);
        match &lex(&text, span.file)[..] {
            [one] if one.token.kind != TokenKind::Stray => {
                Token { span, spaced: left.spaced, ..one.token.clone() }
            }
            _ => {
                let message = format!("pasting `{}` and `{}` does not make one token", left.text, right.text);
                self.report(Diagnostic::error("invalid-paste", span, message).with_help("remove the `##`"));
                left.clone()
            }
        }
    }

    fn dynamic_value(&mut self, dynamic: Dynamic, name: Token) -> Token {
        let file = self.open.last();
        let (kind, text) = match dynamic {
            Dynamic::File => {
                let presumed = file.and_then(|file| file.presumed_name.clone());
                (TokenKind::Str, presumed.unwrap_or_else(|| quote(&self.files.sources[name.span.file].name)))
            }
            Dynamic::Line => {
                let line = i64::from(name.span.line) + file.map_or(0, |file| file.line_shift);
                (TokenKind::Number, line.to_string())
            }
            Dynamic::Counter => {
                self.counter += 1;
                (TokenKind::Number, (self.counter - 1).to_string())
            }
            Dynamic::Date => (TokenKind::Str, quote(&predefined::date(self.options.unix_time))),
            Dynamic::Time => (TokenKind::Str, quote(&predefined::time(self.options.unix_time))),
        };
        let value = Token { kind, text: text.into(), ..name };
        self.spend(weight(&value), value.span);
        value
    }
}

/// GNU's `, ## __VA_ARGS__` pastes nothing: it drops the comma when there are no variable arguments.
fn is_optional_comma(left: &Part, right: &Part, call: &Call) -> bool {
    matches!(&left.kind, PartKind::Token(token) if token.is(","))
        && matches!(right.kind, PartKind::Param(index) if call.variadic && index + 1 == call.args.len())
}

/// `#argument`
fn stringify(items: &[Item]) -> String {
    let mut text = String::from('"');
    for (index, Item { token, .. }) in items.iter().enumerate() {
        if token.spaced && index > 0 {
            text.push(' ');
        }
        if matches!(token.kind, TokenKind::Str | TokenKind::Char) {
            let quoted = quote(&token.text);
            text += &quoted[1..quoted.len() - 1];
        } else {
            text += &token.text;
        }
    }
    text + "\""
}
