//! A listing: IR with everything spelt out, one step away from text and from JSON.
//!
//! ```text
//! @%3 %9 = ld.global.f32 [%8]     #4:20+4
//! {"op":"ld.global.f32","results":["%9"],"args":["%8"],"labels":[],"guard":"%3","loc":"4:20+4"}
//! ```
//!
//! The printer makes a listing of a module. JSON is read by writing its listing as text and parsing that, so
//! the two forms cannot drift apart, and a mistake in either is shown on a line of IR.

use std::fmt::{self, Display, Formatter, Write};

use serde::{Deserialize, Serialize};

use super::Op;
use super::json::{Arg, one_per_line};

/// The column at which locations start, out of the way of the instructions.
const LOCATION_COLUMN: usize = 72;
/// The same for the notes that a view shows in their place.
const NOTE_COLUMN: usize = 44;

#[derive(Serialize, Deserialize)]
pub struct Listing {
    pub version: u32,
    #[serde(default, serialize_with = "one_per_line")]
    pub files: Vec<File>,
    #[serde(default, serialize_with = "one_per_line")]
    pub globals: Vec<Variable>,
    pub functions: Vec<Routine>,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    pub name: String,
    #[serde(default)]
    pub builtin: bool,
}

/// A global, or a function's slot.
#[derive(Default, Serialize, Deserialize)]
pub struct Variable {
    /// As an operand spells it, with its `$` or `&`.
    pub name: String,
    pub space: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    pub size: u64,
    pub align: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub init: Vec<u8>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub relocations: Vec<(u64, String)>,
    pub loc: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Routine {
    pub name: String,
    #[serde(default)]
    pub kernel: bool,
    #[serde(default, serialize_with = "one_per_line")]
    pub params: Vec<Parameter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returns: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maxntid: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minnctapersm: Option<u32>,
    pub loc: Option<String>,
    #[serde(default, serialize_with = "one_per_line")]
    pub slots: Vec<Variable>,
    pub blocks: Vec<Section>,
}

#[derive(Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
}

/// A block: its phis, its instructions and its terminator.
#[derive(Serialize, Deserialize)]
pub struct Section {
    pub label: String,
    #[serde(serialize_with = "one_per_line")]
    pub insts: Vec<Line>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Line {
    pub op: String,
    #[serde(default)]
    pub results: Vec<String>,
    #[serde(default)]
    pub args: Vec<Arg>,
    /// A branch's targets, or the block that each of a phi's operands comes from.
    #[serde(default)]
    pub labels: Vec<String>,
    /// `%p` or `!%p`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guard: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callee: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reconverge: Option<String>,
    pub loc: Option<String>,
    /// The source line to quote above it, as `12 | text`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// A comment to show in place of its location.
    #[serde(skip)]
    pub note: Option<String>,
}

impl Listing {
    /// Drops the locations and the quoted source lines.
    pub fn bare(mut self) -> Self {
        self.files.clear();
        self.globals.iter_mut().for_each(|global| global.loc = None);
        self.functions.iter_mut().for_each(Routine::make_bare);
        self
    }
}

impl Routine {
    pub fn lines_mut(&mut self) -> impl Iterator<Item = &mut Line> {
        self.blocks.iter_mut().flat_map(|block| &mut block.insts)
    }

    pub fn drop_locations(&mut self) {
        self.loc = None;
        self.slots.iter_mut().for_each(|slot| slot.loc = None);
        self.lines_mut().for_each(|line| line.loc = None);
    }

    /// Drops the quoted source lines as well.
    pub(crate) fn make_bare(&mut self) {
        self.drop_locations();
        self.lines_mut().for_each(|line| line.source = None);
    }

    pub fn header(&self) -> String {
        let keyword = if self.kernel { ".kernel" } else { ".func" };
        let params = join(self.params.iter().map(|param| format!("{} {}", param.ty, param.name)));
        let result = after(" returns ", &self.returns);
        let bounds = after(" maxntid ", &self.maxntid) + &after(" minnctapersm ", &self.minnctapersm);
        format!("{keyword} {}({params}){result}{bounds}", symbol(&self.name))
    }
}

impl Display for Listing {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, ".version {}", self.version)?;
        for (number, file) in self.files.iter().enumerate() {
            let builtin = if file.builtin { " builtin" } else { "" };
            writeln!(f, ".file {number} {}{builtin}", quote(file.name.as_bytes(), true))?;
        }
        if !self.globals.is_empty() {
            writeln!(f)?;
        }
        self.globals.iter().try_for_each(|global| located(f, &global.to_string(), &global.loc))?;
        self.functions.iter().try_for_each(|routine| write!(f, "\n{routine}"))
    }
}

impl Display for Routine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        located(f, &format!("{} {{", self.header()), &self.loc)?;
        self.slots.iter().try_for_each(|slot| located(f, &format!("    {slot}"), &slot.loc))?;
        for block in &self.blocks {
            writeln!(f, "{}:", block.label)?;
            for line in &block.insts {
                line.source.iter().try_for_each(|source| writeln!(f, "    // {source}"))?;
                let text = format!("    {line}");
                match &line.note {
                    Some(note) => writeln!(f, "{text:NOTE_COLUMN$} // {note}")?,
                    None => located(f, &text, &line.loc)?,
                }
            }
        }
        writeln!(f, "}}")
    }
}

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { name, space, size, align, .. } = self;
        write!(f, ".{space}{} {name} size {size} align {align}", after(" ", &self.kind))?;
        if !self.init.is_empty() {
            write!(f, " = {}", initialiser(&self.init))?;
        }
        self.relocations.iter().try_for_each(|(offset, target)| write!(f, " reloc {offset} {target}"))
    }
}

impl Display for Line {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.guard.iter().try_for_each(|guard| write!(f, "@{guard} "))?;
        if !self.results.is_empty() {
            write!(f, "{} = ", self.results.join(", "))?;
        }
        f.write_str(&self.op)?;
        let operands = self.operands();
        if !operands.is_empty() {
            f.write_char(' ')?;
        }
        write!(f, "{operands}{}", after(" reconverge ", &self.reconverge))
    }
}

impl Line {
    fn operands(&self) -> String {
        if self.op.starts_with("phi.") && self.labels.len() == self.args.len() {
            return join(self.labels.iter().zip(&self.args).map(|(from, arg)| format!("[{from}: {arg}]")));
        }
        let addresses = self.op.parse().map_or(0, address_count);
        let args = self.args.iter().enumerate();
        let args =
            args.map(|(index, arg)| if index < addresses { format!("[{arg}]") } else { arg.to_string() });
        join(self.callee.as_deref().map(symbol).into_iter().chain(args).chain(self.labels.iter().cloned()))
    }
}

fn located(f: &mut Formatter<'_>, text: &str, loc: &Option<String>) -> fmt::Result {
    match loc {
        Some(loc) => writeln!(f, "{text:LOCATION_COLUMN$} #{loc}"),
        None => writeln!(f, "{text}"),
    }
}

/// How many leading operands are addresses, written in brackets.
fn address_count(op: Op) -> usize {
    match op {
        Op::Copy { .. } => 2,
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Fill { .. } | Op::Printf | Op::AssertFail => 1,
        _ => 0,
    }
}

/// A string if the bytes look like one; otherwise hexadecimal, in groups of four bytes.
fn initialiser(bytes: &[u8]) -> String {
    let text = bytes.strip_suffix(&[0]).unwrap_or(bytes);
    if !text.is_empty() && text.iter().all(|&byte| byte.is_ascii_graphic() || b" \t\n".contains(&byte)) {
        return quote(bytes, false);
    }
    let group = |group: &[u8]| group.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    format!("{{{}}}", bytes.chunks(4).map(group).collect::<Vec<_>>().join(" "))
}

/// The name of a function or a global, in quotes unless it is a plain word.
pub(super) fn symbol(name: &str) -> String {
    let is_word = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    if is_word { name.to_owned() } else { quote(name.as_bytes(), true) }
}

fn quote(bytes: &[u8], keep_unicode: bool) -> String {
    let mut text = vec![b'"'];
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => text.extend([b'\\', byte]),
            b'\n' => text.extend(b"\\n"),
            b' '..=b'~' => text.push(byte),
            0x80.. if keep_unicode => text.push(byte),
            _ => text.extend(format!("\\{byte:02x}").bytes()),
        }
    }
    text.push(b'"');
    String::from_utf8_lossy(&text).into_owned()
}

/// Nothing, or the value with `words` before it.
fn after(words: &str, value: &Option<impl Display>) -> String {
    value.as_ref().map(|value| format!("{words}{value}")).unwrap_or_default()
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
