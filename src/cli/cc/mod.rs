//! `minicuda cc`: the stand-in for nvcc. `flags` reads its command line, and this file carries it out.

mod dependencies;
mod flags;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use clap::Args;
use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_host::build::{Binary, Builder, Compiled, Language, Output, is_linker_input};
use minicuda_host::report::{Format, Reported};
use minicuda_host::settings::Settings;
use minicuda_host::{cannot_write, in_parallel, process, replace_file, replace_file_by, toolkit};
use minicuda_vgpu::Profile;

pub use self::flags::add_host_flags;
use self::flags::{Goal, Request};
use super::options::{report_failure, resolve};
use super::{check_readable, print, usage};

const HELP: &str = "\
Usage: minicuda cc [OPTIONS] FILE...

Builds a CUDA program for the virtual GPU, with nvcc's command line.

  -o FILE                    Name the output [default: a.out]
  -c, -dc, -dlink, -lib      Make objects, objects with shared device code, a device link, or an archive
  -shared, -run, -E, -M      Make a shared library, run the result, preprocess, or list the headers
  -I, -D, -U, -include       Folders, macros and headers for the preprocessor
  -l, -L, -Xlinker           Host libraries
  -ccbin, -Xcompiler, -O     The host compiler and its options

The program takes the options of `minicuda run` from the environment, as in MINICUDA_ENGINE=interp.
docs/toolkit.md has the whole list.
";

/// The compute capabilities that build scripts may choose among. Any other is accepted too.
const ARCHITECTURES: [u32; 13] = [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 89, 90];

#[derive(Args)]
pub struct Cc {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

impl Cc {
    pub fn execute(self, format: Option<Format>) -> Result<(), Reported> {
        let (settings, profile) = resolve(&Settings { message_format: format, ..Settings::default() })?;
        let format = settings.format();
        let extra = |name| flags::words(&env::var(name).unwrap_or_default());
        let words = extra("NVCC_PREPEND_FLAGS").chain(self.words).chain(extra("NVCC_APPEND_FLAGS"));
        let mut request = flags::parse(words.collect()).map_err(|error| format.fail(&error))?;
        if let Some(answer) = answer(request.goal) {
            return write_output(None, answer.as_bytes(), format);
        }
        if request.options.echo {
            describe_toolkit(request.toolkit.as_deref(), &profile);
        }
        // Not $CXX, which a Makefile may have set to nvcc.
        request.options.compiler = request.options.compiler.or_else(|| env::var("NVCC_CCBIN").ok());
        request.options.cuda_arch = profile.cuda_arch();
        let builder =
            Builder::new(request.options.clone()).map_err(|error| report_failure(format, &error))?;
        Job { request, builder, format }.run(&settings)
    }
}

/// What to print, for the goals that need no files.
fn answer(goal: Goal) -> Option<String> {
    let (major, minor) = toolkit::cuda_version();
    match goal {
        Goal::Help => Some(HELP.into()),
        // Build systems look for these very words.
        Goal::Version => Some(format!(
            "minicuda {}, standing in for nvcc: NVIDIA (R) Cuda compiler driver\n\
             Cuda compilation tools, release {major}.{minor}, V{major}.{minor}.0\n",
            env!("CARGO_PKG_VERSION")
        )),
        Goal::Architectures(kind) => Some(ARCHITECTURES.map(|number| format!("{kind}_{number}\n")).concat()),
        _ => None,
    }
}

/// The lines of `nvcc -v` from which CMake learns where things are.
fn describe_toolkit(toolkit: Option<&Path>, profile: &Profile) {
    if let Some(top) = toolkit.map(Path::display) {
        let libraries = format!("-L{top}/lib64");
        eprintln!("#$ TOP={top}\n#$ PATH={}", env::var("PATH").unwrap_or_default());
        eprintln!(
            "#$ INCLUDES=\"-I{top}/include\"\n#$ LIBRARIES={}",
            shlex::try_quote(&libraries).unwrap_or_default()
        );
    }
    eprintln!("#$ : device code is checked for -arch compute_{}", profile.cuda_arch() / 10);
}

struct Job {
    request: Request,
    builder: Builder,
    format: Format,
}

/// A source file, and the object that it becomes.
struct Source<'a> {
    path: &'a str,
    language: Language,
    object: PathBuf,
}

impl Job {
    fn run(&self, settings: &Settings) -> Result<(), Reported> {
        let scratch = tempfile::tempdir().map_err(|why| report_failure(self.format, &why.into()))?;
        let (sources, objects) = self.plan(scratch.path()).map_err(|error| self.format.fail(&error))?;
        check_readable(self.request.files.iter(), self.format)?;
        if matches!(self.request.goal, Goal::Preprocess | Goal::Dependencies) {
            return self.preprocess(&sources);
        }
        let results = in_parallel(&sources, None, |source| {
            replace_file_by(&source.object, |object| {
                self.builder.compile(source.path, source.language, object)
            })
        });
        let outcomes = sources.iter().zip(results).map(|(source, result)| {
            self.finish_object(source, result.map_err(|errors| report_failure(self.format, &errors))?)
        });
        // Every file gets to report before any failure ends the build.
        outcomes.collect::<Vec<_>>().into_iter().collect::<Result<(), _>>()?;
        let Some(output) = self.join(&objects)?.filter(|_| self.request.goal == Goal::Run) else {
            return Ok(());
        };
        drop(scratch);
        let args =
            [output.clone().into()].into_iter().chain(self.request.run_args.iter().map(Into::into)).collect();
        // SAFETY: running this program's native code is what the user asked for.
        let Err(error) = unsafe { process::run(Binary::executable(output), args, settings) };
        Err(self.format.fail(&error))
    }

    /// The files to compile, and all that the linker is then given, in order.
    fn plan(&self, scratch: &Path) -> Result<(Vec<Source<'_>>, Vec<PathBuf>), Box<Diagnostic>> {
        let Request { files, goal, output, .. } = &self.request;
        let (mut sources, mut objects) = (Vec::new(), Vec::new());
        for path in files {
            if is_linker_input(path) {
                objects.push(path.into());
                continue;
            }
            let unknown = || {
                usage(format!("cannot tell what kind of file `{path}` is"))
                    .with_help("if it is CUDA, add `-x cu`")
            };
            let language = self.request.language.or(Language::of(path)).ok_or_else(unknown)?;
            let name = Path::new(Path::new(path).file_name().unwrap_or_default()).with_extension("o");
            let object = match goal {
                Goal::Objects => self.output_or(&name),
                Goal::Dependencies => self.request.output_folder.join(name),
                _ => scratch.join(format!("{}-{}", sources.len(), name.display())),
            };
            objects.push(object.clone());
            sources.push(Source { path, language, object });
        }
        if files.is_empty() {
            return Err(usage("there are no files to compile").with_help("see `minicuda cc --help`").into());
        } else if *goal == Goal::Objects && output.is_some() && sources.len() > 1 {
            return Err(usage("`-o` names one object, but there are several source files").into());
        }
        Ok((sources, objects))
    }

    fn output_or(&self, name: impl AsRef<Path>) -> PathBuf {
        self.request.output.clone().unwrap_or_else(|| self.request.output_folder.join(name))
    }

    fn preprocess(&self, sources: &[Source]) -> Result<(), Reported> {
        let (Request { goal, dependencies, output, .. }, mut all) = (&self.request, Vec::new());
        for source in sources {
            let preprocessed = self.builder.preprocess(source.path, source.language);
            let (text, inputs) = preprocessed.map_err(|errors| report_failure(self.format, &errors))?;
            all.extend(if *goal == Goal::Preprocess {
                text
            } else {
                dependencies.rule(&source.object, &inputs).into()
            });
        }
        let file = dependencies.file.as_ref().filter(|_| *goal == Goal::Dependencies).or(output.as_ref());
        write_output(file.map(PathBuf::as_path), &all, self.format)
    }

    /// Shows a file's warnings, and writes its dependencies.
    fn finish_object(&self, source: &Source, compiled: Compiled) -> Result<(), Reported> {
        let Compiled { warnings, host_warnings, inputs, .. } = compiled;
        if !self.request.hide_warnings {
            self.format.report_all(&warnings.diagnostics, &warnings.sources)?;
            eprint!("{}", String::from_utf8_lossy(&host_warnings));
            if self.request.warnings_are_errors && !warnings.diagnostics.is_empty() {
                // `make` would take it for finished, and there is nothing to add if it cannot be removed.
                let _ = fs::remove_file(&source.object);
                return Err(self.format.fail(&usage("`-Werror all-warnings` makes these warnings errors")));
            }
        }
        let dependencies = &self.request.dependencies;
        if !dependencies.with_compile {
            return Ok(());
        }
        let target =
            if self.request.goal == Goal::Objects { source.object.clone() } else { self.output_or("a.out") };
        let file = dependencies.file.clone().unwrap_or_else(|| target.with_extension("d"));
        write_output(Some(&file), dependencies.rule(&target, &inputs).as_bytes(), self.format)
    }

    /// Makes one file of the objects, if that is asked for.
    fn join(&self, objects: &[PathBuf]) -> Result<Option<PathBuf>, Reported> {
        let output = self.output_or(match self.request.goal {
            Goal::Objects => return Ok(None),
            Goal::DeviceLink => "a_dlink.o",
            Goal::Archive => "a.a",
            _ => "a.out",
        });
        let kind = if self.request.shared { Output::SharedLibrary } else { Output::Executable };
        let libraries = self.request.toolkit.as_ref().map(|toolkit| toolkit.join("lib64"));
        let result = replace_file_by(&output, |output| match self.request.goal {
            Goal::DeviceLink => self.builder.link_device_code(objects, output),
            Goal::Archive => archive(objects, output).map_err(Into::into),
            _ => self.builder.link(objects, kind, output, libraries.as_deref()),
        });
        result.map(|()| Some(output)).map_err(|errors| report_failure(self.format, &errors))
    }
}

fn archive(objects: &[PathBuf], output: &Path) -> io::Result<()> {
    // `ar` would add to an old one.
    if output.is_file() {
        fs::remove_file(output)?;
    }
    let status = Command::new("ar").arg("rcs").arg(output).args(objects).status()?;
    if status.success() { Ok(()) } else { Err(io::Error::other(format!("`ar` failed ({status})"))) }
}

/// Writes to a file, or else to standard output.
fn write_output(file: Option<&Path>, bytes: &[u8], format: Format) -> Result<(), Reported> {
    let Some(file) = file else { return print(bytes, format) };
    replace_file(file, |out| out.write_all(bytes)).map_err(|why| format.fail(&cannot_write(file, &why)))
}
