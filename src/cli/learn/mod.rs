//! `minicuda learn`: the commands of a student, and those of a teacher.

mod student;
mod teacher;

use clap::{Args, Subcommand};
use minicuda_host::report::{Format, Reported};

use self::student::Choice;
use super::{OrReport, is_coloured, mark, print};

#[derive(Args)]
pub struct Learn {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make a folder of exercises; files that are there already are left alone
    Init(student::Init),
    /// List the exercises, and which of them pass
    List(Choice),
    /// Show a hint for an exercise, or for the first that does not pass
    Hint(student::Hint),
    /// Grade your work; the exit status is 1 until all of it passes
    Check(Choice),
    /// Grade your work again whenever you save it
    Watch(Choice),
    /// For teachers: grade a folder of submissions
    Grade(teacher::Grade),
    /// For teachers: test that starters fail, solutions pass, and slow solutions miss a budget
    Verify(teacher::Verify),
}

/// What a command has to say, and whether all is well.
type Answer = crate::Result<(String, bool)>;

impl Learn {
    pub fn execute(self, format: Format) -> Result<(), Reported> {
        let answer = match self.command {
            Command::Init(init) => init.execute(),
            Command::List(choice) => choice.list(),
            Command::Hint(hint) => hint.execute(),
            Command::Check(choice) => choice.check(),
            Command::Watch(choice) => return choice.watch(format),
            Command::Grade(grade) => grade.execute(),
            Command::Verify(verify) => verify.execute(),
        };
        let (text, is_well) = answer.or_report(format)?;
        print(&text, format)?;
        if is_well { Ok(()) } else { Err(Reported) }
    }
}
