//! Graded exercises, for `minicuda learn`. `docs/learn.md` is the student's guide and `docs/teaching.md` the teacher's.
//!
//! A [`Course`] is a folder of exercises, each with a `manifest`. A `handout` of one has the results of the
//! teacher's solution in place of the solution itself. The `judge` holds the `subject` that a student's file makes against those, against
//! the sanitizer and against each `budget`, and gives a `verdict`. It works in a process of its own, which `worker`
//! starts and limits. `class` does this for many students, and `reports` writes down their marks.

mod budget;
mod class;
mod course;
mod handout;
mod judge;
mod manifest;
pub mod reports;
mod subject;
mod verdict;
pub mod worker;

pub use self::class::{Class, Marks};
pub use self::course::{Course, Exercise};
pub use self::handout::{Audience, hand_out};
pub use self::verdict::{Kind, Status, Verdict};
use crate::Error;

/// A failure to read or write a course's files.
fn file_error(verb: &str, path: &std::path::Path) -> impl FnOnce(std::io::Error) -> Error {
    let what = format!("cannot {verb} `{}`", path.display());
    move |why| Error::plain("learn", format!("{what}: {why}"))
}
