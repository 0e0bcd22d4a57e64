//! PTX text to a list of lines. Operands stay text, since their meaning depends on the instruction.

use super::types::Type;

pub enum Line<'a> {
    Open,
    Close,
    Label(&'a str),
    /// `.reg` is one of these too.
    Instruction(Instruction<'a>),
}

/// `@!p ld.global.u32 a, [b]`
pub struct Instruction<'a> {
    /// `!p`
    pub guard: Option<&'a str>,
    /// `ld.global.u32`
    pub opcode: &'a str,
    /// `ld`
    pub name: &'a str,
    /// `global`
    pub modifiers: Vec<&'a str>,
    /// `u32`
    pub types: Vec<Type>,
    pub operands: Vec<&'a str>,
}

impl<'a> Instruction<'a> {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    /// The first modifier that is one of the words in `choices`.
    pub fn choice(&self, choices: &str) -> Option<&'a str> {
        self.modifiers.iter().copied().find(|modifier| is_among(modifier, choices))
    }

    /// The name and the modifiers that are not among the words of `ignored`, as in `mul.hi`.
    pub fn key(&self, ignored: &str) -> String {
        let kept = self.modifiers.iter().copied().filter(|modifier| !is_among(modifier, ignored));
        [self.name].into_iter().chain(kept).collect::<Vec<_>>().join(".")
    }

    pub fn unsupported(&self) -> String {
        let text = format!("{} {}", self.opcode, self.operands.join(", "));
        format!("the PTX instruction `{}`", text.trim_end())
    }
}

pub fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other == word)
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_$%".contains(c))
}

/// Removes comments, makes `%%` a `%`, and joins `.reg .u32` into one word.
pub fn clean(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some(start) = [rest.find("//"), rest.find("/*")].into_iter().flatten().min() {
        kept = kept + &rest[..start] + " ";
        let end = if rest[start..].starts_with("//") { "\n" } else { "*/" };
        rest = rest[start + 2..].split_once(end).map_or("", |(_, after)| after);
    }
    let words = (kept + rest).split_whitespace().collect::<Vec<_>>().join(" ");
    words.replace("%%", "%").replace(" .", ".")
}

pub fn lines(mut text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    loop {
        text = text.trim_start_matches([' ', ';']);
        let (line, rest) = if text.is_empty() {
            return lines;
        } else if let Some(rest) = text.strip_prefix('{') {
            (Line::Open, rest)
        } else if let Some(rest) = text.strip_prefix('}') {
            (Line::Close, rest)
        } else if let Some((label, rest)) = text.split_once(':').filter(|(label, _)| is_name(label.trim())) {
            (Line::Label(label.trim()), rest)
        } else {
            let (line, rest) = text.split_once(';').unwrap_or((text, ""));
            (Line::Instruction(instruction(line)), rest)
        };
        lines.push(line);
        text = rest;
    }
}

fn instruction(text: &str) -> Instruction<'_> {
    let (guard, text) = match text.strip_prefix('@').and_then(|rest| rest.trim_start().split_once(' ')) {
        Some((guard, rest)) => (Some(guard), rest),
        None => (None, text),
    };
    let (opcode, operands) = text.split_at(text.find([' ', '{', '[', '%']).unwrap_or(text.len()));
    let mut parts = opcode.trim_start_matches('.').split('.');
    let name = parts.next().unwrap_or_default();
    let types = parts.clone().filter_map(Type::named).collect();
    let modifiers = parts.filter(|part| Type::named(part).is_none()).collect();
    Instruction { guard, opcode, name, modifiers, types, operands: split_list(operands) }
}

/// Splits at the commas that are outside braces.
fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let items = text.split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    items.map(str::trim).filter(|item| !item.is_empty()).collect()
}

/// The elements of `{a, b}`, or a lone operand.
pub fn elements(operand: &str) -> Vec<&str> {
    operand.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).map_or(vec![operand], split_list)
}
