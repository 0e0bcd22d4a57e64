//! A message for the library's callers. Unlike the compiler's own, it needs no sources to be understood.

use std::fmt::{self, Display, Formatter};

use minicuda_compiler::diagnostic::Diagnostic as Found;
use minicuda_compiler::source::Sources;
use minicuda_host::report::draw;

/// An error, a warning or a note. It prints as the command line would show it, source lines included.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// False for a warning or a note.
    pub is_error: bool,
    /// A stable name for the kind of problem, such as `unknown-name` or `race`.
    pub code: &'static str,
    /// One sentence. Its wording may change from one release to the next.
    pub message: String,
    /// The file, line and column, if it has a place in the source.
    pub place: Option<(String, u32, u32)>,
    /// What to try.
    pub help: Option<String>,
    drawing: String,
}

impl Diagnostic {
    pub(crate) fn all(found: &[Found], sources: &Sources) -> Vec<Self> {
        let convert = |found: &Found| {
            let file = sources.get(found.span.file).filter(|_| found.span.line > 0);
            Self {
                is_error: found.is_error(),
                code: found.code,
                message: found.message.clone(),
                place: file.map(|file| (file.name.clone(), found.span.line, found.span.column)),
                help: found.help.clone(),
                drawing: draw(found, sources, false),
            }
        };
        found.iter().map(convert).collect()
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.drawing.trim_end())
    }
}
