//! nvcc's command line.
//!
//! Each option has a short name after one dash and a long name after two. A value follows after a space or `=`, or
//! directly if the name is one letter. Most values are lists, separated by commas.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Span;
use minicuda_host::build::{Language, Options};

use crate::cli::usage;

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// Options files may name each other, but not for ever.
const MAX_OPTIONS_FILES: usize = 100;

/// Where the build stops.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Goal {
    Help,
    Version,
    /// `--list-gpu-arch` or `--list-gpu-code`, with the prefix of each line.
    Architectures(&'static str),
    Preprocess,
    Dependencies,
    Objects,
    DeviceLink,
    Archive,
    #[default]
    Link,
    Run,
}

/// What to write for `make` about the headers that a file reads.
#[derive(Default)]
pub struct Dependencies {
    pub with_compile: bool,
    pub skip_system_headers: bool,
    pub phony_targets: bool,
    pub target: Option<String>,
    pub file: Option<PathBuf>,
}

#[derive(Default)]
pub struct Request {
    pub goal: Goal,
    pub shared: bool,
    pub files: Vec<String>,
    /// From `-x`: the language of every source file.
    pub language: Option<Language>,
    pub output: Option<PathBuf>,
    pub output_folder: PathBuf,
    pub dependencies: Dependencies,
    pub run_args: Vec<String>,
    pub hide_warnings: bool,
    pub warnings_are_errors: bool,
    /// The toolkit whose `nvcc` this is.
    pub toolkit: Option<PathBuf>,
    pub options: Options,
    undefines: Vec<String>,
}

enum Action {
    Stop(Goal),
    Set(fn(&mut Request)),
    /// Takes the value whole.
    Value(fn(&mut Request, &str) -> Result<()>),
    /// Takes each item of a list.
    Each(fn(&mut Request, String)),
    /// Only tunes NVIDIA's compiler, or asks for what we do anyway.
    Hint,
    HintWithValue,
    Refused(&'static str),
}

use Action::{Each, Hint, HintWithValue, Refused, Set, Stop, Value};

const NO_GPU_CODE: &str =
    "programs run on the virtual GPU only; `minicuda ir FILE --emit ptx` prints a file's PTX";

/// Each row starts with the option's names.
#[rustfmt::skip]
const OPTIONS: &[(&str, Action)] = &[
    ("-h --help", Stop(Goal::Help)),
    ("-V --version", Stop(Goal::Version)),
    ("-arch-ls --list-gpu-arch", Stop(Goal::Architectures("compute"))),
    ("-code-ls --list-gpu-code", Stop(Goal::Architectures("sm"))),
    ("-E --preprocess", Stop(Goal::Preprocess)),
    ("-M --generate-dependencies", Stop(Goal::Dependencies)),
    ("-MM --generate-nonsystem-dependencies", Set(|r| (r.goal, r.dependencies.skip_system_headers) = (Goal::Dependencies, true))),
    ("-c --compile -dw --device-w", Stop(Goal::Objects)),
    ("-dc --device-c", Set(|r| (r.goal, r.options.device.separate) = (Goal::Objects, true))),
    ("-dlink --device-link", Stop(Goal::DeviceLink)),
    ("-lib --lib", Stop(Goal::Archive)),
    ("-link --link", Stop(Goal::Link)),
    ("-run --run", Stop(Goal::Run)),
    ("-shared --shared", Set(|r| r.shared = true)),
    ("-run-args --run-args", Each(|r, arg| r.run_args.push(arg))),
    ("-o --output-file", Value(|r, path| set(&mut r.output, Some(path.into())))),
    ("-odir --output-directory", Value(|r, path| set(&mut r.output_folder, path.into()))),
    ("-x --x", Value(|r, name| set(&mut r.language, Some(language(name)?)))),
    ("--toolkit", Value(|r, path| set(&mut r.toolkit, Some(path.into())))),

    ("-MD --generate-dependencies-with-compile", Set(|r| r.dependencies.with_compile = true)),
    ("-MMD --generate-nonsystem-dependencies-with-compile", Set(|r| (r.dependencies.with_compile, r.dependencies.skip_system_headers) = (true, true))),
    ("-MP --generate-dependency-targets", Set(|r| r.dependencies.phony_targets = true)),
    ("-MT --dependency-target-name", Value(|r, name| set(&mut r.dependencies.target, Some(name.into())))),
    ("-MF --dependency-output", Value(|r, path| set(&mut r.dependencies.file, Some(path.into())))),

    ("-I --include-path -isystem --system-include", Each(|r, dir| r.options.device.include_dirs.push(dir))),
    ("-include --pre-include", Each(|r, header| r.options.device.pre_includes.push(header))),
    ("-D --define-macro", Each(|r, define| r.options.device.defines.push(define))),
    ("-U --undefine-macro", Each(|r, name| r.undefines.push(name))),
    ("-std --std", Value(|r, standard| set(&mut r.options.standard, Some(standard.into())))),
    ("-rdc --relocatable-device-code", Value(|r, value| set(&mut r.options.device.separate, boolean(value)?))),
    ("-fmad --fmad", Value(|r, value| set(&mut r.options.device.fmad, boolean(value)?))),
    ("-default-stream --default-stream", Value(default_stream)),
    ("-extended-lambda --extended-lambda -expt-extended-lambda --expt-extended-lambda", Set(|r| r.define("__CUDACC_EXTENDED_LAMBDA__"))),
    ("-expt-relaxed-constexpr --expt-relaxed-constexpr", Set(|r| r.define("__CUDACC_RELAXED_CONSTEXPR__"))),
    ("-G --device-debug", Set(|r| r.define("__CUDACC_DEBUG__"))),
    ("-w --disable-warnings", Set(|r| r.hide_warnings = true)),
    ("-Werror --Werror", Each(|r, kind| r.warnings_are_errors |= kind == "all-warnings")),
    ("-v --verbose", Set(|r| r.options.echo = true)),

    ("-ccbin --compiler-bindir", Value(|r, path| set(&mut r.options.compiler, Some(host_compiler(path))))),
    ("-Xcompiler --compiler-options", Value(host_flags)),
    ("-O --optimize", Each(|r, level| r.options.host_flags.push(format!("-O{level}")))),
    ("-g --debug", Set(|r| r.options.host_flags.push("-g".into()))),
    ("-pg --profile", Set(|r| r.options.host_flags.push("-pg".into()))),
    ("-m --machine", Value(|_, bits| if bits == "64" { Ok(()) } else { Err(unsupported(&format!("-m{bits}"), "programs are 64-bit")) })),
    ("-l --library", Each(|r, name| r.options.link_flags.push(format!("-l{name}")))),
    ("-L --library-path", Each(|r, dir| r.options.link_flags.push(format!("-L{dir}")))),
    ("-Xlinker --linker-options", Each(|r, flags| r.options.link_flags.extend(words(&flags).map(|flag| format!("-Wl,{flag}"))))),

    // The device is chosen when the program runs, and decides `__CUDA_ARCH__`.
    ("-arch --gpu-architecture -code --gpu-code -gencode --generate-code", HintWithValue),
    // These allow less precise results, and do not demand them.
    ("-use_fast_math --use_fast_math", Hint),
    ("-ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt", HintWithValue),
    ("-lineinfo --generate-line-info -keep --keep -save-temps --save-temps -res-usage --resource-usage \
      -src-in-ptx --source-in-ptx -dlto --dlink-time-opt -restrict --restrict -ewp --extensible-whole-program \
      -extra-device-vectorization --extra-device-vectorization -no-compress --no-compress -nodlink --no-device-link \
      -Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets -Wno-deprecated-declarations --Wno-deprecated-declarations \
      -Wreorder --Wreorder -Wdefault-stream-launch --Wdefault-stream-launch -Wext-lambda-captures-this \
      -allow-unsupported-compiler --allow-unsupported-compiler -err-no --display-error-number \
      -forward-unknown-to-host-linker --forward-unknown-to-host-linker", Hint),
    ("-Xptxas --ptxas-options -Xnvlink --nvlink-options -Xfatbin --fatbin-options -Xcudafe -Xcicc \
      -maxrregcount --maxrregcount -t --threads -split-compile --split-compile -keep-dir --keep-dir \
      -cudart --cudart -cudadevrt --cudadevrt -dopt --dopt -diag-suppress --diag-suppress -diag-warn --diag-warn \
      -compress-mode --compress-mode -ftemplate-backtrace-limit --ftemplate-backtrace-limit \
      -static-global-template-stub --static-global-template-stub", HintWithValue),

    ("-ptx --ptx -cubin --cubin -fatbin --fatbin -optix-ir --optix-ir -ltoir --ltoir", Refused(NO_GPU_CODE)),
    ("-cuda --cuda -dryrun --dryrun", Refused("`-v` shows the host compiler's commands")),
];

const FORWARD_UNKNOWN: &str = "-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler \
                               -forward-unknown-opts --forward-unknown-opts";
const OPTIONS_FILE: &str = "-optf --options-file";

pub fn parse(words: Vec<String>) -> Result<Request> {
    let mut words = expand_options_files(words)?;
    let forwards = words.iter().any(|word| is_among(FORWARD_UNKNOWN, word));
    words.retain(|word| !is_among(FORWARD_UNKNOWN, word) && !word.is_empty());
    let mut request = Request::default();
    while let Some(word) = words.pop_front() {
        match find_option(&word) {
            _ if !word.starts_with('-') => request.files.push(word),
            Some((name, action, value)) => {
                let value = || value.map(String::from).or_else(|| words.pop_front());
                request.apply(name, action, value)?;
            }
            None if forwards && word.starts_with("-Wl,") => request.options.link_flags.push(word),
            None if forwards => request.options.host_flags.push(word),
            None => {
                let help = format!("if it is for the host compiler, write `-Xcompiler {word}`");
                return Err(usage(format!("`{word}` is not an option that minicuda knows"))
                    .with_help(help)
                    .into());
            }
        }
    }
    Ok(request.finish())
}

/// The option's name and action, and its value if that is in the same word.
fn find_option(word: &str) -> Option<(&str, &'static Action, Option<&str>)> {
    let action = |name| OPTIONS.iter().find(|(names, _)| is_among(names, name)).map(|(_, action)| action);
    let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
    if let Some(action) = action(name) {
        return Some((name, action, value));
    }
    let (letter, value) = word.split_at_checked(2)?;
    // `-mavx2` and `-march=native` are the host compiler's.
    let is_joined = is_among("-I -D -U -l -L -O -o", letter)
        || (is_among("-m -t", letter) && value.parse::<u32>().is_ok());
    Some((letter, action(letter).filter(|_| is_joined)?, Some(value)))
}

impl Request {
    fn apply(&mut self, name: &str, action: &Action, value: impl FnOnce() -> Option<String>) -> Result<()> {
        let value = || value().ok_or_else(|| Box::new(usage(format!("`{name}` needs a value"))));
        match action {
            Stop(goal) => self.goal = *goal,
            Set(set) => set(self),
            Value(take) => take(self, &value()?)?,
            Each(take) => split_list(&value()?).into_iter().for_each(|item| take(self, item)),
            Hint => {}
            HintWithValue => drop(value()?),
            Refused(help) => return Err(unsupported(name, help)),
        }
        Ok(())
    }

    fn define(&mut self, name: &str) {
        self.options.device.defines.push(name.into());
    }

    fn finish(mut self) -> Self {
        if self.options.device.separate {
            self.define("__CUDACC_RDC__");
        }
        let is_undefined =
            |define: &String| self.undefines.iter().any(|name| define.split(['=', '(']).next() == Some(name));
        self.options.device.defines.retain(|define| !is_undefined(define));
        self.options.host_flags.extend(self.undefines.iter().map(|name| format!("-U{name}")));
        self
    }
}

fn expand_options_files(words: Vec<String>) -> Result<VecDeque<String>> {
    let (mut rest, mut expanded, mut files_read) = (VecDeque::from(words), VecDeque::new(), 0);
    while let Some(word) = rest.pop_front() {
        let files = match word.split_once('=') {
            Some((name, files)) if is_among(OPTIONS_FILE, name) => files.into(),
            None if is_among(OPTIONS_FILE, &word) => rest.pop_front().unwrap_or_default(),
            _ if word.starts_with('@') => word[1..].into(),
            _ => {
                expanded.push_back(word);
                continue;
            }
        };
        for file in files.rsplit(',') {
            files_read += 1;
            if files_read > MAX_OPTIONS_FILES {
                return Err(usage(format!("the options file `{file}` names itself")).into());
            }
            let text = std::fs::read_to_string(file)
                .map_err(|why| usage(format!("cannot read the options file `{file}`: {why}")))?;
            rest = self::words(&text).chain(rest).collect();
        }
    }
    Ok(expanded)
}

/// Adds what follows `-Xcompiler`. Device code sees those macros and folders too.
pub fn add_host_flags(options: &mut Options, list: &str) {
    for flag in split_list(list).iter().flat_map(|item| words(item)) {
        match flag.split_at_checked(2) {
            Some(("-D", define)) if !define.is_empty() => options.device.defines.push(define.into()),
            Some(("-I", dir)) if !dir.is_empty() => options.device.include_dirs.push(dir.into()),
            _ if flag.starts_with("-std=") && flag.contains("++") => {
                options.standard = Some(flag[5..].into())
            }
            _ => options.host_flags.push(flag),
        }
    }
}

fn host_flags(request: &mut Request, list: &str) -> Result<()> {
    add_host_flags(&mut request.options, list);
    Ok(())
}

/// Splits at the commas that are neither escaped nor in quotes or parentheses.
fn split_list(list: &str) -> Vec<String> {
    let (mut items, mut item, mut depth, mut quoted) = (Vec::new(), String::new(), 0, false);
    for character in list.chars() {
        match character {
            ',' if item.ends_with('\\') => drop(item.pop()),
            ',' if depth == 0 && !quoted => {
                items.push(std::mem::take(&mut item));
                continue;
            }
            '"' => quoted = !quoted,
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
        item.push(character);
    }
    items.into_iter().chain([item]).filter(|item| !item.is_empty()).collect()
}

/// Splits as a shell would.
pub fn words(text: &str) -> impl Iterator<Item = String> + use<> {
    shlex::split(text).unwrap_or_else(|| vec![text.into()]).into_iter()
}

fn is_among(names: &str, word: &str) -> bool {
    names.split_whitespace().any(|name| name == word)
}

fn set<T>(place: &mut T, value: T) -> Result<()> {
    *place = value;
    Ok(())
}

fn boolean(value: &str) -> Result<bool> {
    value.parse().map_err(|_| usage(format!("expected `true` or `false`, not `{value}`")).into())
}

fn language(name: &str) -> Result<Language> {
    Language::of(&format!("file.{name}"))
        .ok_or_else(|| usage(format!("`-x` takes `c`, `c++` or `cu`, not `{name}`")).into())
}

fn default_stream(request: &mut Request, kind: &str) -> Result<()> {
    match kind {
        "per-thread" => request.define("CUDA_API_PER_THREAD_DEFAULT_STREAM"),
        "legacy" | "null" => {}
        _ => {
            return Err(usage(format!("the default stream is `legacy` or `per-thread`, not `{kind}`")).into());
        }
    }
    Ok(())
}

/// `-ccbin` names the compiler, or its folder.
fn host_compiler(path: &str) -> String {
    let path = path.trim_matches('"');
    if Path::new(path).is_dir() { format!("{path}/g++") } else { path.into() }
}

fn unsupported(option: &str, help: &str) -> Box<Diagnostic> {
    Diagnostic::error("unsupported", Span::NOWHERE, format!("`{option}` is not supported"))
        .with_help(help)
        .into()
}
