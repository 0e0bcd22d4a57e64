//! Reading names such as `geo::Vec<float, 3>::size` and `operator+=`.
//!
//! The index and the parser both do this, with different knowledge of whether a `<` opens template arguments
//! or compares, so the caller answers that question.

use bumpalo::Bump;
use smallvec::SmallVec;

use super::ast::{CONVERSION, DESTRUCTOR, Import, Path, Segment};
use super::token::{Kind, MAX_NESTING, Tokens, kind_at, span_of, text_at};

/// Is the path a template's name, given the tokens from the `<` that follows it?
pub type IsTemplate<'f, 'a> = &'f dyn Fn(&Path<'_>, Tokens<'a>) -> bool;

/// The path that starts `tokens`, and its length. For `operator T` it ends before the `T`.
pub fn scan<'a>(
    arena: &'a Bump,
    tokens: Tokens<'a>,
    is_template: IsTemplate<'_, 'a>,
) -> Option<(Path<'a>, usize)> {
    let is_global = text_at(tokens, 0) == "::";
    let mut at = usize::from(is_global);
    let mut qualifiers: SmallVec<[Segment; 2]> = SmallVec::new();
    loop {
        let is_marked = at > 0 && text_at(tokens, at) == "template";
        at += usize::from(is_marked);
        if let Some(len) = decltype_qualifier(&tokens[at..]) {
            let (args, position) =
                (Some(&*arena.alloc([&tokens[at..at + len]]) as &[_]), tokens[at].position);
            qualifiers.push(Segment { name: "decltype", args, span: tokens[at].span, position });
            at += len + 1;
            continue;
        }
        let (name, len) = unqualified_name(arena, &tokens[at..])?;
        let span = span_of(&tokens[at..at + len]);
        let mut last = Segment::plain(name, span, tokens[at].position);
        at += len;
        if text_at(tokens, at) == "<"
            && (is_marked
                || is_template(&Path { is_global, qualifiers: &qualifiers, last, span }, &tokens[at..]))
            && let Some((args, len)) = template_arguments(&tokens[at..])
        {
            last.args = Some(arena.alloc_slice_copy(&args));
            at += len;
        }
        if text_at(tokens, at) != "::" || text_at(tokens, at + 1) == "*" || name == CONVERSION {
            let qualifiers = arena.alloc_slice_copy(&qualifiers);
            return Some((Path { is_global, qualifiers, last, span: span_of(&tokens[..at]) }, at));
        }
        qualifiers.push(last);
        at += 1;
    }
}

/// Like [`scan`], where no comparison can stand, so that every `<` opens template arguments.
pub fn scan_declared<'a>(arena: &'a Bump, tokens: Tokens<'a>) -> Option<(Path<'a>, usize)> {
    scan(arena, tokens, &|_, _| true)
}

/// The length of the `decltype(x)` that starts `tokens`, if `::` follows it.
pub fn decltype_qualifier(tokens: Tokens) -> Option<usize> {
    let len = 1 + tokens.get(1)?.group;
    (tokens[0].text == "decltype" && text_at(tokens, len) == "::").then_some(len)
}

fn unqualified_name<'a>(arena: &'a Bump, tokens: Tokens<'a>) -> Option<(&'a str, usize)> {
    let first = tokens.first()?;
    let operator = |symbol: &str, len| Some((&*arena.alloc_str(&format!("operator{symbol}")), len));
    match (first.text, text_at(tokens, 1)) {
        _ if first.kind == Kind::Name => Some((first.text, 1)),
        ("~", _) if kind_at(tokens, 1) == Some(Kind::Name) => Some((DESTRUCTOR, 2)),
        ("operator", "(") if tokens[1].group == 2 => operator("()", 3),
        ("operator", "[") if tokens[1].group == 2 => operator("[]", 3),
        ("operator", ">") if tokens[1].glued => operator(">>", 3),
        ("operator", "" | "(" | "[" | "{") => None,
        ("operator", symbol @ ("new" | "delete")) if text_at(tokens, 2) == "[" => {
            operator(&format!("{symbol}[]"), 4)
        }
        ("operator", "\"\"") => operator(&format!("\"\"{}", tokens.get(2)?.text), 3),
        ("operator", symbol) if tokens[1].kind == Kind::Str => operator(symbol, 2),
        ("operator", symbol @ ("new" | "delete")) => operator(symbol, 2),
        ("operator", symbol) if tokens[1].kind == Kind::Punct && symbol != "::" => operator(symbol, 2),
        ("operator", _) => Some((CONVERSION, 1)),
        _ => None,
    }
}

/// The arguments between the `<` that starts `tokens` and its `>`, and the length with both.
///
/// A `<` after a name is taken to open a nested list. If the brackets then never balance, as in `A<n < 3>`,
/// they are all taken as comparisons.
pub fn template_arguments<'a>(tokens: Tokens<'a>) -> Option<(Vec<Tokens<'a>>, usize)> {
    let attempt = |nests: bool| {
        let (mut args, mut start, mut at, mut depth) = (Vec::new(), 1, 1, 1);
        while depth <= MAX_NESTING {
            let tok = tokens.get(at)?;
            let before = &tokens[at - 1];
            match tok.text {
                "<" if nests && matches!(before.kind, Kind::Name | Kind::Keyword(_)) => depth += 1,
                ">" if depth > 1 => depth -= 1,
                "," | ">" if depth == 1 => {
                    args.extend(Some(&tokens[start..at]).filter(|arg| !arg.is_empty()));
                    if tok.text == ">" {
                        return Some((args, at + 1));
                    }
                    start = at + 1;
                }
                ";" | ")" | "]" | "}" => return None,
                "{" if before.text == ")" => return None,
                _ => {}
            }
            at += tok.group;
        }
        None
    };
    attempt(true).or_else(|| attempt(false))
}

/// Cuts a list of types at the commas that are outside all brackets, `<>` included.
pub fn split_list<'a>(tokens: Tokens<'a>) -> Vec<Tokens<'a>> {
    let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(tok) = tokens.get(at) {
        if tok.text == "," {
            parts.push(&tokens[std::mem::replace(&mut start, at + 1)..at]);
        }
        let arguments = (tok.text == "<").then(|| template_arguments(&tokens[at..])).flatten();
        at += arguments.map_or(tok.group, |(_, len)| len);
    }
    parts.push(&tokens[start..]);
    parts.retain(|part| !part.is_empty());
    parts
}

/// The `using` or `namespace` declaration that starts `tokens`, and its length without the `;`.
pub fn import<'a>(arena: &'a Bump, tokens: Tokens<'a>) -> Option<(Import<'a>, usize)> {
    let path_at = |start: usize| {
        let (path, len) = scan_declared(arena, &tokens[start..])?;
        Some((&*arena.alloc(path), start + len))
    };
    match [0, 1, 2].map(|index| text_at(tokens, index)) {
        ["using", "namespace", _] => path_at(2).map(|(path, len)| (Import::All(path), len)),
        ["namespace", _, "="] => path_at(3).map(|(path, len)| (Import::Renamed(&tokens[1], path), len)),
        ["using", "typename", _] => path_at(2).map(|(path, len)| (Import::One(path), len)),
        ["using", _, next] if next != "=" => path_at(1).map(|(path, len)| (Import::One(path), len)),
        _ => None,
    }
}
