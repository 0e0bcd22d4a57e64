//! Text to IR.
//!
//! The format has one item per line, so a mistake costs only its own line and a run reports them all. Names may
//! be used before they are defined: a first sweep declares the files, globals and functions, and a second reads
//! the bodies.
//!
//! While it is verified, every item is located at its own line of the IR text, which is where a mistake must be
//! mended. Only then do the `#` fields take over and point back at the CUDA source.

mod body;
mod line;
mod origins;

use rustc_hash::FxHashMap;

use self::body::Body;
use self::line::{Line, Result, Token, error, hex_byte};
use self::origins::Origins;
use super::*;
use crate::analysis::check_loop_depth;
use crate::diagnostic::Diagnostic;
use crate::entity::{Entity, Table};
use crate::files::MAX_SOURCE_BYTES;
use crate::source::{SourceFile, Sources, Span};

/// A line of IR takes a hundred bytes of memory, however short it is.
const MAX_LINES: usize = 1_000_000;
/// More than this many mistakes means that the file is not IR at all.
const MAX_DIAGNOSTICS: usize = 100;

/// What came of reading IR text.
#[derive(Debug, Default)]
pub struct Parsed {
    /// The files that the diagnostics point into.
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// The verified module, unless there is a diagnostic.
    pub module: Option<Module>,
    /// How the text spells the registers of each function.
    pub names: Table<FuncId, Names>,
}

/// Reads and verifies `text`, the contents of the file `name`.
pub fn parse(name: &str, text: &str) -> Parsed {
    let mut parser = Parser::default();
    parser.module.sources.push(SourceFile { name: name.to_owned(), text: Some(text.into()), builtin: false });
    let bodies = parser.declarations(text);
    if parser.diagnostics.is_empty() {
        parser.resolve_relocations();
        bodies.into_iter().for_each(|body| parser.body(body));
    }
    let Parser { mut module, mut diagnostics, origins, .. } = parser;
    if diagnostics.is_empty() {
        diagnostics = verify(&module);
    }
    if diagnostics.is_empty() {
        diagnostics = check_loop_depth(&module);
    }
    if diagnostics.is_empty() {
        diagnostics = origins.apply(&mut module);
    }
    let names = module.functions.values_mut().map(body::name_after_variables).collect();
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    diagnostics.truncate(MAX_DIAGNOSTICS);
    Parsed {
        sources: module.sources.clone(),
        module: diagnostics.is_empty().then_some(module),
        diagnostics,
        names,
    }
}

#[derive(Default)]
struct Parser<'t> {
    module: Module,
    diagnostics: Vec<Diagnostic>,
    origins: Origins<'t>,
    globals: FxHashMap<String, GlobalId>,
    functions: FxHashMap<String, FuncId>,
    /// Each relocation's owner and offset, and the name of its target.
    relocations: Vec<(GlobalId, u64, (String, Span))>,
}

impl<'t> Parser<'t> {
    /// Declares everything at the top level, and gathers the lines of each function.
    fn declarations(&mut self, text: &'t str) -> Vec<Body<'t>> {
        if text.len() > MAX_SOURCE_BYTES || text.lines().count() > MAX_LINES {
            let message = format!("IR may have at most {} MiB, in {MAX_LINES} lines", MAX_SOURCE_BYTES >> 20);
            self.diagnostics.push(Diagnostic::error("too-large", Line::new(1, "").span, message));
            return Vec::new();
        }
        let mut lines = Vec::new();
        for (number, text) in (1..).zip(text.lines()) {
            let line = Line::new(number, text);
            if !line.is_at_end() {
                lines.push(line);
            } else if let Some(comment) = line.comment {
                self.origins.note_comment(comment);
            }
        }
        let mut lines = lines.into_iter();
        let first = lines.next().unwrap_or_else(|| Line::new(1, ""));
        if (first.peek(0), first.peek(1), first.peek(2)) != (".version", "1", "") {
            self.diagnostics.push(*error(first.span, "IR text starts with the line `.version 1`"));
            return Vec::new();
        }

        let mut bodies = Vec::new();
        while let Some(mut line) = lines.next() {
            let outcome = match line.peek(0) {
                ".file" => self.origins.declare_file(&mut line, &mut self.module),
                ".kernel" | ".func" => {
                    let body = lines_to_closing_brace(&mut lines, line.span);
                    self.function(&mut line).and_then(|declared| {
                        bodies.push(declared.with_lines(body?));
                        Ok(())
                    })
                }
                _ => self.global(&mut line),
            };
            self.report(outcome.and_then(|()| line.expect_end()));
        }
        bodies
    }

    /// `.SPACE [managed | dynamic] $NAME size N align N [= BYTES] (reloc OFFSET $NAME)*`
    fn global(&mut self, line: &mut Line<'t>) -> Result<()> {
        let directives = "`.kernel`, `.func`, `.global`, `.const`, `.shared` or `.file`";
        let space = line.word_as(directives, |word| word.strip_prefix('.')?.parse().ok())?;
        let kind = if line.eat("managed") {
            GlobalKind::Managed
        } else if line.eat("dynamic") {
            GlobalKind::Dynamic
        } else {
            GlobalKind::Plain
        };
        line.expect("$")?;
        let (name, _) = line.symbol()?;
        let (size, align) = (line.attribute("size")?, line.attribute("align")?);
        let init = if line.eat("=") { initialiser(line)? } else { Vec::new() };
        let loc = self.locate(line);
        let global =
            Global { name: name.clone(), space, kind, size, align, init, relocations: Vec::new(), loc };
        let id = self.module.globals.push(global);
        self.globals.insert(name, id);
        while let Some(offset) = line.optional_attribute("reloc")? {
            line.expect("$")?;
            self.relocations.push((id, offset, line.symbol()?));
        }
        Ok(())
    }

    fn resolve_relocations(&mut self) {
        for (owner, offset, name) in std::mem::take(&mut self.relocations) {
            match self.global_named(name) {
                Ok(target) => self.module.globals[owner].relocations.push(Relocation { offset, target }),
                Err(diagnostic) => self.diagnostics.push(*diagnostic),
            }
        }
    }

    fn global_named(&self, (name, span): (String, Span)) -> Result<GlobalId> {
        self.globals.get(&name).copied().ok_or_else(|| error(span, format!("there is no global `${name}`")))
    }

    /// `(.kernel | .func) NAME(PARAM, ...) [returns TYPE] [maxntid N] [minnctapersm N] {`
    fn function(&mut self, line: &mut Line<'t>) -> Result<Body<'t>> {
        let is_kernel = line.take(Token::Word, "`.kernel` or `.func`")?.text == ".kernel";
        let (name, _) = line.symbol()?;
        let mut func = Function { is_kernel, ..Function::new(name.clone(), self.locate(line)) };
        let mut body = Body::new(FuncId::new(self.module.functions.len()));
        line.expect("(")?;
        while !line.eat(")") {
            if !func.params.is_empty() {
                line.expect(",")?;
            }
            let (kind, is_restrict) = (param_kind(line)?, line.eat("restrict"));
            let align = line.optional_attribute("align")?;
            let value = body.define(&mut func, line.take(Token::Register, "a register")?, kind.register())?;
            func.params.push(Param { value, kind, is_restrict, align });
        }
        if line.eat("returns") {
            func.result = Some(line.word_as("a register type, such as `i32`", mnemonic::register)?);
        }
        func.max_threads = line.optional_attribute("maxntid")?;
        func.min_blocks = line.optional_attribute("minnctapersm")?;
        line.expect("{")?;
        self.functions.insert(name, self.module.functions.push(func));
        Ok(body)
    }

    /// A new location at `line` itself, which its `#` field replaces in the end.
    fn locate(&mut self, line: &Line<'t>) -> Loc {
        let loc = self.module.add_location(line.span);
        self.origins.note_location(loc, line.location_field());
        loc
    }

    fn report(&mut self, outcome: Result<()>) {
        self.diagnostics.extend(outcome.err().map(|diagnostic| *diagnostic));
        self.diagnostics.truncate(MAX_DIAGNOSTICS);
    }
}

fn lines_to_closing_brace<'t>(lines: impl Iterator<Item = Line<'t>>, header: Span) -> Result<Vec<Line<'t>>> {
    let mut body = Vec::new();
    for mut line in lines {
        if line.eat("}") {
            return line.expect_end().map(|()| body);
        }
        body.push(line);
    }
    Err(error(header, "this function has no closing `}`"))
}

/// `FORMAT`, `FORMAT*`, `FORMAT[COUNT]*` or `struct size N align N`
fn param_kind(line: &mut Line) -> Result<ParamKind> {
    if line.eat("struct") {
        return Ok(ParamKind::Aggregate { size: line.attribute("size")?, align: line.attribute("align")? });
    }
    let element = line.word("a parameter's format, such as `s32` or `f32*`")?;
    if line.eat("[") {
        let count = line.word("a number of elements")?;
        line.expect("]")?;
        line.expect("*")?;
        return Ok(ParamKind::Buffer { element, count });
    }
    Ok(if line.eat("*") { ParamKind::Buffer { element, count: 1 } } else { ParamKind::Scalar(element) })
}

/// `"text"` or `{0000803f 00}`
fn initialiser(line: &mut Line) -> Result<Vec<u8>> {
    if !line.eat("{") {
        return line.string();
    }
    let mut bytes = Vec::new();
    while !line.eat("}") {
        let read = |word: &str| word.as_bytes().chunks(2).map(hex_byte).collect::<Option<Vec<_>>>();
        bytes.extend(line.word_as("pairs of hexadecimal digits", read)?);
    }
    Ok(bytes)
}
