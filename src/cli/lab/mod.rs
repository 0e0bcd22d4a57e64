//! `minicuda lab`: records a program, and writes one web page to explore it in.

mod runs;
mod stamp;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;
use minicuda_host::cannot_write;
use minicuda_host::report::{Format, Reported};
use minicuda_host::settings::Settings;
use minicuda_host::walk::Walking;
use minicuda_vgpu::Profile;
use serde_json::{Value, json};

use self::runs::Runner;
use self::stamp::Stamp;
use super::run::Run;
use super::watch;

#[derive(Args)]
pub struct Lab {
    /// Where to write the page [default: the first file's name, with .html]
    #[arg(short, long, value_name = "OUT.html")]
    output: Option<PathBuf>,
    /// Run the sanitizer too, and link each finding to its step
    #[arg(long)]
    check: bool,
    /// Record again whenever a source file is saved; the open page follows
    #[arg(long)]
    watch: bool,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    /// How this command asks itself for one of the two runs.
    #[arg(long, hide = true, requires = "part_file")]
    part: Option<Part>,
    #[arg(long, hide = true)]
    part_file: Option<PathBuf>,
    #[command(flatten)]
    run: Run,
    #[command(flatten)]
    walking: Walking,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Walks,
    Figures,
}

impl Lab {
    pub fn execute(self, message_format: Option<Format>) -> Result<(), Reported> {
        let mut settings =
            Settings { message_format, lab_part: self.part_file.clone(), ..Settings::default() };
        match self.part {
            Some(Part::Walks) => (settings.walk, settings.check) = (Some(self.walking), self.check),
            Some(Part::Figures) => settings.profile = true,
            None => return self.make_pages(settings),
        }
        self.run.execute(settings)
    }

    fn make_pages(&self, given: Settings) -> Result<(), Reported> {
        let (settings, device) = self.run.settings(given)?;
        let format = settings.format();
        let path = self.page_path().map_err(|error| format.fail(&error))?;
        let (mut runner, mut is_first) = (Runner::new(), true);
        loop {
            let started = std::time::SystemTime::now();
            let (report, has_succeeded) =
                self.record(&mut runner, &device).map_err(|why| format.fail(&cannot_start(&why)))?;
            if report["walks"].is_array() || self.watch {
                self.write(&report, &path).map_err(|why| format.fail(&cannot_write(&path, &why)))?;
                let message = format!(
                    "wrote `{}`{}",
                    path.display(),
                    if self.watch { "; watching for changes" } else { "" }
                );
                format.fail(&Diagnostic::note("lab", Span::NOWHERE, message));
                if std::mem::take(&mut is_first) && !self.no_open && has_browser() {
                    // The page is there either way, and we have said where.
                    _ = open::that_detached(&path);
                }
            }
            if !self.watch {
                return if has_succeeded && report["walks"].is_array() { Ok(()) } else { Err(Reported) };
            }
            let read = report["read"].as_array().into_iter().flatten().filter_map(Value::as_str);
            watch::until_changed(
                &read.chain(self.run.files().iter().map(String::as_str)).collect::<Vec<_>>(),
                started,
            );
        }
    }

    /// The report, which has only the output if the program did not get to its end, and whether it succeeded.
    fn record(&self, runner: &mut Runner, device: &Profile) -> std::io::Result<(Value, bool)> {
        let first = runner.run(Part::Walks)?;
        let mut report = match first.part {
            Some(walks) => {
                // A deadlock ends only under the sanitizer.
                let would_hang =
                    walks["findings"].as_array().into_iter().flatten().any(|it| it["code"] == "deadlock");
                let figures = if would_hang { None } else { runner.run(Part::Figures)?.part };
                minicuda_host::lab::combine(walks, figures, device)
            }
            None => json!({}),
        };
        report["title"] = self.run.files().join(" ").into();
        report["output"] = first.output.into();
        report["isChecked"] = self.check.into();
        Ok((report, first.has_succeeded))
    }

    fn write(&self, report: &Value, path: &Path) -> std::io::Result<()> {
        let stamp = self.watch.then(|| Stamp::beside(path));
        let page = minicuda_lab::page(&report.to_string(), stamp.as_ref().map(Stamp::watch));
        minicuda_host::replace_file(path, |file| file.write_all(page.as_bytes()))?;
        stamp.map_or(Ok(()), |stamp| stamp.write())
    }

    fn page_path(&self) -> Result<PathBuf, Box<Diagnostic>> {
        let name = || {
            Path::new(Path::new(&self.run.files()[0]).file_name().unwrap_or_default()).with_extension("html")
        };
        let path = self.output.clone().unwrap_or_else(name);
        let is_input = |file: &String| {
            path.canonicalize()
                .is_ok_and(|path| Path::new(file).canonicalize().is_ok_and(|file| file == path))
        };
        if self.run.files().iter().any(is_input) {
            return Err(super::usage(format!("the page would overwrite `{}`", path.display())).into());
        }
        minicuda_host::check_replaceable(&path).map_err(|why| cannot_write(&path, &why))?;
        Ok(path)
    }
}

fn cannot_start(why: &std::io::Error) -> Diagnostic {
    Diagnostic::error("lab", Span::NOWHERE, format!("cannot run the program: {why}"))
}

/// Is somebody at a desktop?
fn has_browser() -> bool {
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_desktop =
        cfg!(target_os = "macos") || ["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"].iter().any(is_set);
    has_desktop && std::io::stderr().is_terminal()
}
