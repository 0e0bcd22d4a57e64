//! What went wrong, as a value.

use std::fmt::{self, Debug, Display, Formatter};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Sources;
use minicuda_host::build::Messages;
use minicuda_host::report::draw;

/// What the library's functions give.
pub type Result<T> = std::result::Result<T, Error>;

/// One or more errors, perhaps with warnings. It prints as the command line would show it, source lines included.
pub struct Error(pub(crate) Messages);

impl Error {
    /// Each of its messages, of which at least one is an error.
    pub fn diagnostics(&self) -> Vec<crate::Diagnostic> {
        crate::Diagnostic::all(&self.0.diagnostics, &self.0.sources)
    }

    pub(crate) fn new(diagnostics: Vec<Diagnostic>, sources: Sources) -> Self {
        Self(Messages { diagnostics, sources })
    }

    /// An error with no place in any source.
    pub(crate) fn plain(code: &'static str, message: impl Into<String>) -> Self {
        Self::of(Diagnostic::error(code, Default::default(), message))
    }

    pub(crate) fn of(error: impl Into<Box<Diagnostic>>) -> Self {
        Self::new(vec![*error.into()], Sources::new())
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.diagnostics[0].help = Some(help.into());
        self
    }

    pub(crate) fn draw(&self, color: bool) -> String {
        self.0.diagnostics.iter().map(|diagnostic| draw(diagnostic, &self.0.sources, color)).collect()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.draw(false).trim_end())
    }
}

/// So that `unwrap` and a `main` that returns an error show something readable.
impl Debug for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}
