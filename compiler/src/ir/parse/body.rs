//! The lines between a function's braces: slots, labels, phis, instructions and terminators.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::line::{Lexeme, Line, Result, Token, error};
use super::{MAX_DIAGNOSTICS, Parser};
use crate::ir::{mnemonic, *};
use crate::source::Span;

/// A function whose header is read, and the names within it.
pub struct Body<'t> {
    id: FuncId,
    lines: Vec<Line<'t>>,
    /// Each register, and where it first appears.
    registers: FxHashMap<&'t str, (Value, Span)>,
    defined: FxHashSet<Value>,
    slots: FxHashMap<&'t str, SlotId>,
    labels: FxHashMap<&'t str, BlockId>,
    /// The block being read, and its label. There is none after a terminator.
    open: Option<(BlockId, Span)>,
}

impl<'t> Body<'t> {
    pub fn new(id: FuncId) -> Self {
        let (lines, registers, defined, slots, labels) = Default::default();
        Self { id, lines, registers, defined, slots, labels, open: None }
    }

    pub fn with_lines(self, lines: Vec<Line<'t>>) -> Self {
        Self { lines, ..self }
    }

    pub fn define(&mut self, func: &mut Function, register: Lexeme<'t>, ty: Type) -> Result<Value> {
        let value = self.register(func, register);
        func.values[value].ty = ty;
        if !self.defined.insert(value) {
            let message = format!("`{}` is defined twice: give each new value a new name", register.text);
            return Err(error(register.span, message));
        }
        Ok(value)
    }

    /// A register gets its number where it first appears, and its type where it is defined.
    fn register(&mut self, func: &mut Function, register: Lexeme<'t>) -> Value {
        let new = || {
            let name = Some(register.text[1..].into());
            (func.values.push(ValueInfo { ty: Type::I32, name }), register.span)
        };
        self.registers.entry(register.text).or_insert_with(new).0
    }

    fn label(&self, line: &mut Line) -> Result<BlockId> {
        let Lexeme { text, span, .. } = line.take(Token::Word, "a block's label")?;
        self.labels.get(text).copied().ok_or_else(|| error(span, format!("there is no block `{text}`")))
    }

    fn close_block(&mut self) -> Result<()> {
        self.open
            .take()
            .map_or(Ok(()), |(_, label)| Err(error(label, "this block must end with `bra` or `ret`")))
    }
}

/// Until now each register has had its whole spelling as its name, for the verifier to quote.
pub fn name_after_variables(func: &mut Function) -> Names {
    let mut names = Names::default();
    for value in func.values.keys() {
        let spelling = format!("%{}", func.values[value].name.take().unwrap_or_default());
        func.values[value].name = Some(variable_name(&spelling)).filter(|name| !name.is_empty());
        names.set(func, value, &spelling);
    }
    names
}

/// `sum` for `%sum.2`, and nothing for `%7`.
fn variable_name(text: &str) -> SmolStr {
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    match text[1..].rsplit_once('.') {
        Some((name, suffix)) if is_number(suffix) => name.into(),
        _ if is_number(&text[1..]) => SmolStr::default(),
        _ => text[1..].into(),
    }
}

fn is_label(line: &Line) -> bool {
    line.is_at(Token::Word) && line.peek(1) == ":"
}

impl<'t> Parser<'t> {
    pub(super) fn body(&mut self, mut body: Body<'t>) {
        let lines = std::mem::take(&mut body.lines);
        let errors_before = self.diagnostics.len();
        let func = &mut self.module.functions[body.id];
        func.blocks = Default::default();
        for line in lines.iter().filter(|line| is_label(line)) {
            if body.labels.insert(line.peek(0), func.add_block()).is_some() {
                self.diagnostics
                    .push(*error(line.span, format!("two blocks are labelled `{}`", line.peek(0))));
            }
        }
        for mut line in lines {
            let outcome = self.body_line(&mut body, &mut line);
            self.report(outcome.and_then(|()| line.expect_end()));
        }
        self.report(body.close_block());
        // A line that failed may have been the definition.
        if self.diagnostics.len() == errors_before && errors_before < MAX_DIAGNOSTICS {
            for (name, (_, span)) in
                body.registers.iter().filter(|(_, (value, _))| !body.defined.contains(value))
            {
                self.diagnostics.push(*error(*span, format!("`{name}` is never defined")));
            }
        }
    }

    fn body_line(&mut self, body: &mut Body<'t>, line: &mut Line<'t>) -> Result<()> {
        if is_label(line) {
            let unfinished = body.close_block();
            body.open = Some((body.label(line)?, line.span));
            return line.expect(":").and(unfinished);
        }
        let loc = self.locate(line);
        if line.eat(".local") {
            return self.slot(body, line, loc);
        }
        let (block, _) =
            body.open.ok_or_else(|| error(line.span, "a block starts with a label, such as `bb1:`"))?;
        if !matches!(line.peek(0), "bra" | "bra.uni" | "ret") {
            return self.definition(body, line, block, loc);
        }
        body.open = None;
        let terminator = self.terminator(body, line)?;
        Builder::new(&mut self.module.functions[body.id], block, loc).terminate(terminator);
        Ok(())
    }

    /// `.local &NAME size N align N`
    fn slot(&mut self, body: &mut Body<'t>, line: &mut Line<'t>, loc: Loc) -> Result<()> {
        let Lexeme { text, span, .. } = line.take(Token::Slot, "a slot, such as `&buffer`")?;
        let slot = Slot {
            name: variable_name(text),
            size: line.attribute("size")?,
            align: line.attribute("align")?,
            loc,
        };
        match body.slots.insert(text, self.module.functions[body.id].slots.push(slot)) {
            Some(_) => Err(error(span, format!("`{text}` is declared twice"))),
            None => Ok(()),
        }
    }

    /// `[@[!]OPERAND] [%RESULT, ... =] MNEMONIC OPERAND, ...`, or a phi.
    fn definition(
        &mut self,
        body: &mut Body<'t>,
        line: &mut Line<'t>,
        block: BlockId,
        loc: Loc,
    ) -> Result<()> {
        let mut guard = None;
        if line.eat("@") {
            guard = Some(Guard { negated: line.eat("!"), pred: self.operand(body, line, Some(Type::Pred))? });
        }
        let mut registers = Vec::new();
        if line.is_at(Token::Register) {
            while registers.is_empty() || line.eat(",") {
                registers.push(line.take(Token::Register, "a register")?);
            }
            line.expect("=")?;
        }
        if let ([result], None, true) = (&registers[..], guard, line.peek(0).starts_with("phi.")) {
            return self.phi(body, line, *result, block, loc);
        }

        let op = self.mnemonic(line)?;
        let signature = self.module.signature(op);
        if registers.len() != signature.results.len() {
            let (given, named) = (signature.results.len(), registers.len());
            let message = format!("`{op}` has {given} result(s), but this line names {named}");
            return Err(error(line.span, message));
        }
        let mut args = SmallVec::new();
        while !line.is_at_end() {
            if !args.is_empty() || matches!(op, Op::Call(_)) {
                line.expect(",")?;
            }
            let bracketed = line.eat("[");
            args.push(self.operand(body, line, signature.args.get(args.len()).copied())?);
            if bracketed {
                line.expect("]")?;
            }
        }
        let func = &mut self.module.functions[body.id];
        let results = registers.iter().zip(signature.results).map(|(&name, ty)| body.define(func, name, ty));
        let inst = Inst { op, args, results: results.collect::<Result<_>>()?, guard, loc };
        func.blocks[block].insts.push(inst);
        Ok(())
    }

    fn mnemonic(&self, line: &mut Line) -> Result<Op> {
        let Lexeme { text, span, .. } = line.take(Token::Word, "an instruction")?;
        let parsed = match text {
            "call" => {
                let (name, span) = line.symbol()?;
                let callee = self.functions.get(&name).map(|&id| Op::Call(id));
                return callee.ok_or_else(|| error(span, format!("there is no function `{name}`")));
            }
            "mov.u32" => format!("{text} {}", line.take(Token::Register, "a special register")?.text).parse(),
            _ => text.parse(),
        };
        parsed.map_err(|unknown: UnknownMnemonic| error(span, unknown.to_string()))
    }

    /// `phi.TYPE [LABEL: OPERAND], ...`
    fn phi(
        &mut self,
        body: &mut Body<'t>,
        line: &mut Line<'t>,
        result: Lexeme<'t>,
        block: BlockId,
        loc: Loc,
    ) -> Result<()> {
        let ty = line
            .word_as("`phi.` and a register type", |word| mnemonic::register(word.strip_prefix("phi.")?))?;
        let mut incoming = Vec::new();
        while incoming.is_empty() || line.eat(",") {
            line.expect("[")?;
            let from = body.label(line)?;
            line.expect(":")?;
            incoming.push((from, self.operand(body, line, Some(ty))?));
            line.expect("]")?;
        }
        let func = &mut self.module.functions[body.id];
        let result = body.define(func, result, ty)?;
        if !func.blocks[block].insts.is_empty() {
            return Err(error(line.span, "a block's phis come before its other instructions"));
        }
        func.blocks[block].phis.push(Phi { result, incoming, loc });
        Ok(())
    }

    /// `ret [OPERAND]`, `bra LABEL`, `bra OPERAND, LABEL, LABEL [reconverge LABEL]` or `bra.uni OPERAND, LABEL, LABEL`
    fn terminator(&mut self, body: &mut Body<'t>, line: &mut Line<'t>) -> Result<Terminator> {
        let keyword = line.take(Token::Word, "a terminator")?.text;
        if keyword == "ret" {
            let ty = self.module.functions[body.id].result;
            let value = (!line.is_at_end()).then(|| self.operand(body, line, ty));
            return value.transpose().map(Terminator::Return);
        }
        if line.peek(1).is_empty() {
            return body.label(line).map(Terminator::Jump);
        }
        let cond = self.operand(body, line, Some(Type::Pred))?;
        let mut target = || line.expect(",").and_then(|()| body.label(line));
        let targets = [target()?, target()?];
        let reconverge = match keyword {
            "bra.uni" => Reconverge::Uniform,
            _ if line.eat("reconverge") => Reconverge::At(body.label(line)?),
            _ => Reconverge::AtReturn,
        };
        Ok(Terminator::Branch { cond, targets, reconverge })
    }

    /// `%REGISTER`, `&SLOT`, `$GLOBAL`, `[TYPE] CONSTANT` or `[TYPE] undef`
    fn operand(
        &mut self,
        body: &mut Body<'t>,
        line: &mut Line<'t>,
        expected: Option<Type>,
    ) -> Result<Operand> {
        if line.is_at(Token::Register) {
            let register = line.take(Token::Register, "a register")?;
            return Ok(body.register(&mut self.module.functions[body.id], register).into());
        }
        if line.is_at(Token::Slot) {
            let Lexeme { text, span, .. } = line.take(Token::Slot, "a slot")?;
            let slot = body.slots.get(text).map(|&id| Operand::Slot(id));
            return slot.ok_or_else(|| error(span, format!("no `.local` line above declares `{text}`")));
        }
        if line.eat("$") {
            return self.global_named(line.symbol()?).map(Operand::Global);
        }
        let ty = match expected {
            Some(ty) if line.peek(0).parse::<Type>().is_err() => ty,
            _ => line.word("no more operands, or one with its type, as in `i32 7`")?,
        };
        if line.eat("undef") { Ok(Operand::Undef(ty)) } else { line.constant(ty).map(Operand::Const) }
    }
}
