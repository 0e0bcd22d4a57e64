//! The syntax of a launch. Arithmetic is worked out as it is read.
//!
//! ```text
//! launches = launch (";" launch)* ";"?
//! launch   = NAME config? "(" argument,* ")"
//! config   = "<<<" shape "," shape ("," number ("," "0")?)? ">>>"
//! shape    = number | "dim3" "(" number,+ ")"
//! argument = number | FILLER "(" number ")" | "[" number,* "]" | "file" "(" STRING ")" | NAME
//! number   = C's literals, `sizeof(TYPE)`, parentheses, signs, and * / % + - << >>
//! ```

use std::path::{Path, PathBuf};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::lex::{Token, TokenKind, lex};
use minicuda_compiler::source::Span;
use minicuda_vgpu::{Dim3, LaunchConfig};

use super::number::Number;
use super::{Result, error};

const DEEPEST_NESTING: u32 = 64;
/// The binary operators, loosest first.
const PRECEDENCE: [&[&str]; 3] = [&["<<", ">>"], &["+", "-"], &["*", "/", "%"]];

pub struct Call {
    /// A kernel or host function, with white space only between words.
    pub kernel: String,
    pub kernel_span: Span,
    /// `None` in a call of a host function.
    pub config: Option<LaunchConfig>,
    pub config_span: Span,
    pub arguments: Vec<(Argument, Span)>,
}

pub enum Argument {
    Number(Number),
    Filled(Filler, u64),
    List(Vec<Number>),
    File(PathBuf),
    /// A buffer from an earlier launch.
    Name(String),
}

#[derive(Clone, Copy)]
pub enum Filler {
    Zeros,
    Ones,
    Iota,
    Random,
}

/// Reads `text`, which begins at `start`. The files that it names are looked for in `folder`.
pub fn parse(text: &str, start: Span, folder: &Path) -> Result<Vec<Call>> {
    let place = |mut token: Token| {
        token.span.line += start.line - 1;
        token.span.column += start.column - 1;
        token
    };
    let tokens: Vec<_> = lex(text, start.file).into_iter().map(|lexeme| place(lexeme.token)).collect();
    let mut parser = Parser { rest: &tokens, previous: start, folder, nesting: 0 };
    let mut calls = vec![parser.launch()?];
    while parser.eat(";") && !parser.rest.is_empty() {
        calls.push(parser.launch()?);
    }
    if parser.rest.is_empty() { Ok(calls) } else { Err(parser.expected("the end of the launch")) }
}

struct Parser<'a> {
    rest: &'a [Token],
    previous: Span,
    folder: &'a Path,
    nesting: u32,
}

impl<'a> Parser<'a> {
    fn launch(&mut self) -> Result<Call> {
        let mut kernel = self.take(TokenKind::Ident, "a kernel's name")?.to_owned();
        let first = self.previous;
        while !self.rest.is_empty() && !self.at(0, "<<") && !self.at(0, "(") {
            let is_word = |character: char| character.is_alphanumeric() || character == '_';
            let text = self.advance();
            if kernel.ends_with(is_word) && text.starts_with(is_word) {
                kernel.push(' ');
            }
            kernel += text;
        }
        let kernel_span = first.to(self.previous);
        let (config, config_span) = if self.at(0, "(") {
            (None, kernel_span)
        } else {
            self.spanned(|parser| parser.config().map(Some))?
        };
        self.expect("(")?;
        let arguments = self.list(")", |parser| parser.spanned(Self::argument))?;
        Ok(Call { kernel, kernel_span, config, config_span, arguments })
    }

    fn config(&mut self) -> Result<LaunchConfig> {
        self.chevrons("<<", "<")?;
        let grid = self.shape()?;
        self.expect(",")?;
        let block = self.shape()?;
        let shared_bytes = if self.eat(",") { self.count()? } else { 0 };
        if self.eat(",") && self.count::<u64>()? != 0 {
            return Err(error(self.previous, "a launch without `main` has only the default stream, 0").into());
        }
        self.chevrons(">>", ">")?;
        Ok(LaunchConfig { grid, block, shared_bytes })
    }

    fn chevrons(&mut self, two: &str, one: &str) -> Result<()> {
        if self.eat(two) && self.eat(one) { Ok(()) } else { Err(self.expected(&format!("`{two}{one}`"))) }
    }

    fn shape(&mut self) -> Result<Dim3> {
        if !self.eat("dim3") {
            return Ok(self.count::<u32>()?.into());
        }
        let start = self.previous;
        self.expect("(")?;
        match self.list(")", Self::count)?[..] {
            [x] => Ok(Dim3::new(x, 1, 1)),
            [x, y] => Ok(Dim3::new(x, y, 1)),
            [x, y, z] => Ok(Dim3::new(x, y, z)),
            _ => Err(error(start.to(self.previous), "`dim3` takes one, two or three numbers").into()),
        }
    }

    fn argument(&mut self) -> Result<Argument> {
        if self.eat("[") {
            return Ok(Argument::List(self.list("]", Self::number)?));
        }
        let is_name = |token: &Token| {
            token.kind == TokenKind::Ident && !token.is("sizeof") && constant(token).is_none()
        };
        if !self.rest.first().is_some_and(is_name) {
            return Ok(Argument::Number(self.number()?));
        }
        let (name, span) = (self.advance(), self.previous);
        if !self.eat("(") {
            return Ok(Argument::Name(name.into()));
        }
        let argument = match name {
            "zeros" => Argument::Filled(Filler::Zeros, self.count()?),
            "ones" => Argument::Filled(Filler::Ones, self.count()?),
            "iota" => Argument::Filled(Filler::Iota, self.count()?),
            "random" => Argument::Filled(Filler::Random, self.count()?),
            "file" => Argument::File(
                self.folder.join(self.take(TokenKind::Str, "a path in quotes")?.trim_matches('"')),
            ),
            _ => {
                let help = "a buffer is `zeros(N)`, `ones(N)`, `iota(N)`, `random(N)`, `[1, 2, 3]` or `file(\"x.npy\")`";
                return Err(error(span, format!("there is no kind of buffer called `{name}`"))
                    .with_help(help)
                    .into());
            }
        };
        self.expect(")")?;
        Ok(argument)
    }

    /// A whole number that is not negative.
    fn count<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let (number, span) = self.spanned(Self::number)?;
        let problem = match number {
            Number::Integer(value) if let Ok(count) = T::try_from(value) => return Ok(count),
            Number::Integer(..0) => "negative",
            Number::Integer(_) => "too large",
            Number::Float(_) => "not an integer",
        };
        Err(error(span, format!("this is a size, but {number} is {problem}")).into())
    }

    fn number(&mut self) -> Result<Number> {
        self.binary(0)
    }

    fn binary(&mut self, level: usize) -> Result<Number> {
        let Some(operators) = PRECEDENCE.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        // `>>` and then `>` is no shift, but the end of the configuration.
        while operators.iter().any(|operator| self.at(0, operator)) && !(self.at(0, ">>") && self.at(1, ">"))
        {
            let (operator, span) = (self.advance(), self.previous);
            left = left.apply(operator, self.binary(level + 1)?).map_err(|problem| error(span, problem))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Number> {
        if self.nesting == DEEPEST_NESTING {
            return Err(error(self.previous, "this expression is nested too deeply").into());
        }
        self.nesting += 1;
        let number = if self.eat("-") {
            self.unary()?.negated()
        } else if self.eat("+") {
            self.unary()?
        } else if self.eat("(") {
            let inner = self.number()?;
            self.expect(")")?;
            inner
        } else if self.eat("sizeof") {
            self.size_of()?
        } else {
            let number = self.rest.first().and_then(constant).ok_or_else(|| self.expected("a number"))?;
            self.advance();
            number
        };
        self.nesting -= 1;
        Ok(number)
    }

    fn size_of(&mut self) -> Result<Number> {
        self.expect("(")?;
        let size = match self.take(TokenKind::Ident, "a type")? {
            "char" | "bool" => 1,
            "short" => 2,
            "int" | "unsigned" | "float" => 4,
            "long" | "size_t" | "double" => 8,
            other => {
                let error = error(self.previous, format!("a launch does not know the size of `{other}`"));
                return Err(error.with_help("write the number of bytes").into());
            }
        };
        self.expect(")")?;
        Ok(Number::Integer(size))
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn spanned<T>(&mut self, rule: impl Fn(&mut Self) -> Result<T>) -> Result<(T, Span)> {
        let start = self.next_span();
        Ok((rule(self)?, start.to(self.previous)))
    }

    fn at(&self, ahead: usize, text: &str) -> bool {
        self.rest.get(ahead).is_some_and(|token| token.is(text))
    }

    fn advance(&mut self) -> &'a str {
        let token = self.rest.split_off_first().expect("the caller has seen a token");
        self.previous = token.span;
        &token.text
    }

    fn eat(&mut self, text: &str) -> bool {
        self.at(0, text).then(|| self.advance()).is_some()
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn take(&mut self, kind: TokenKind, what: &str) -> Result<&'a str> {
        if self.rest.first().is_some_and(|token| token.kind == kind) {
            Ok(self.advance())
        } else {
            Err(self.expected(what))
        }
    }

    fn next_span(&self) -> Span {
        self.rest.first().map_or(self.previous, |token| token.span)
    }

    fn expected(&self, what: &str) -> Box<Diagnostic> {
        let found =
            self.rest.first().map_or("the end of the launch".into(), |token| format!("`{}`", token.text));
        error(self.next_span(), format!("expected {what}, found {found}"))
            .with_help("a launch looks like `saxpy<<<4, 256>>>(1000, 2.0, iota(1000), ones(1000))`")
            .into()
    }
}

/// The value of a literal, or of a name that is as good as one.
fn constant(token: &Token) -> Option<Number> {
    match (token.kind, token.text.as_str()) {
        (TokenKind::Number, text) => Number::parse(text),
        (TokenKind::Char, text) if let &[b'\'', byte, b'\''] = text.as_bytes() => {
            Some(Number::Integer(byte.into()))
        }
        (_, "true") => Some(Number::Integer(1)),
        (_, "false" | "nullptr" | "NULL") => Some(Number::Integer(0)),
        (_, "INFINITY") => Some(Number::Float(f64::INFINITY)),
        (_, "NAN") => Some(Number::Float(f64::NAN)),
        _ => None,
    }
}
