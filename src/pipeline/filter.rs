//! A pass in any language: a command that reads IR on its standard input and prints IR.

use std::io::{self, Read, Seek, Write};
use std::process::{Command, ExitStatus, Stdio};

use minicuda_compiler::entity::Table;
use minicuda_compiler::ir::{self, FuncId, Module, Names};
use minicuda_compiler::lex::decode;
use minicuda_host::confine;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// What a filter may print beyond a few times its input, so that one which prints for ever is stopped.
const OUTPUT_ALLOWANCE: usize = 16 << 20;
const LARGEST_GROWTH: usize = 8;

#[derive(Clone)]
pub struct Filter {
    /// What messages call it.
    pub name: String,
    pub words: Vec<String>,
    pub form: Form,
    /// In bytes.
    pub memory_limit: Option<u64>,
}

/// How the filter is given the IR. It may answer in either form.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Text,
    #[default]
    Json,
}

impl Filter {
    pub fn new(command: &str, form: Form) -> std::result::Result<Self, String> {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| format!("`{command}` is not a command"))?;
        Ok(Self { name: command.into(), words, form, memory_limit: None })
    }

    /// The verified module that it prints, and how it spells that module's registers.
    pub fn run(&self, module: &Module) -> Result<(Module, Table<FuncId, Names>)> {
        let output = self.answer(&match self.form {
            Form::Text => ir::print(module),
            Form::Json => ir::print_json(module),
        })?;
        let name = format!("the output of {}", self.name);
        let parsed = match output.trim_start().starts_with('{') {
            true => ir::parse_json(&name, &output),
            false => ir::parse(&format!("{name}, as .simt"), &output),
        };
        let mut changed = parsed.module.ok_or(Error::new(parsed.diagnostics, parsed.sources))?;
        // A listing quotes only some of the source's lines.
        for file in changed.sources.values_mut().skip(1) {
            let known = module.sources.values().find(|known| known.name == file.name);
            file.text = known.and_then(|known| known.text.clone()).or(file.text.take());
        }
        Ok((changed, parsed.names))
    }

    fn answer(&self, input: &str) -> Result<String> {
        let error = |problem: String| Error::plain("pass", format!("`{}` {problem}", self.name));
        let most = OUTPUT_ALLOWANCE + LARGEST_GROWTH * input.len();
        let (status, output) = self.execute(input, most).map_err(|why| {
            let help = "name its interpreter, as in `exec:python3 my_pass.py`, or give it a `#!` line and `chmod +x` it";
            error(format!("cannot be run: {why}")).with_help(help)
        })?;
        match output.len() {
            length if length > most => Err(error(format!("printed more than {} MiB", most >> 20))),
            _ if !status.success() => Err(error(format!("failed, with {status}"))),
            0 => {
                Err(error("printed nothing".into())
                    .with_help("print the IR on standard output, changed or not"))
            }
            _ => Ok(decode(&output)),
        }
    }

    fn execute(&self, input: &str, most: usize) -> io::Result<(ExitStatus, Vec<u8>)> {
        // With a file rather than a pipe, the command may read as little as it likes, and as late.
        let mut file = tempfile::tempfile()?;
        file.write_all(input.as_bytes()).and_then(|()| file.rewind())?;
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).stdin(file).stdout(Stdio::piped());
        self.memory_limit.into_iter().for_each(|bytes| confine::limit_memory(&mut command, bytes));
        let (mut child, mut output) = (command.spawn()?, Vec::new());
        child.stdout.take().expect("it is piped").take(most as u64 + 1).read_to_end(&mut output)?;
        if output.len() > most {
            child.kill()?;
        }
        Ok((child.wait()?, output))
    }
}
