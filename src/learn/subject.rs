//! From a student's file to what is run: their kernel, or the exercise's programs after their pass.

use std::io;
use std::path::Path;

use minicuda_compiler::{ir, passes};
use minicuda_host::DeviceOptions;

use super::course::Exercise;
use super::file_error;
use super::manifest::{PassSetting, place_of_support};
use crate::compiler::read_source;
use crate::pipeline::{Filter, Step, Steps};
use crate::{Compiler, Error, Module, Result};

const UNOPTIMISED: passes::Options = passes::Options { optimize: false, fmad: true, keep_assignments: false };

/// What is run for a case.
#[derive(Clone)]
pub struct Subject {
    /// With all the source's mistakes still in it.
    pub plain: ir::Module,
    /// What is counted.
    pub optimised: ir::Module,
}

impl Subject {
    /// A pass may fail on some programs and not on others.
    pub fn for_each_case(exercise: &Exercise, file: &Path) -> Result<Vec<Result<Subject>>> {
        if !file.exists() {
            let error = Error::plain("learn", format!("`{}` is missing", file.display()));
            return Err(error.with_help("repeat `minicuda learn init` to get the starter back"));
        }
        let Exercise { manifest, folder, .. } = exercise;
        let Some(pass) = &manifest.pass else {
            let module = compile_kernel(exercise, file)?;
            let subject = Subject { plain: module.ir_within(UNOPTIMISED), optimised: module.ir() };
            return Ok(manifest.cases.iter().map(|_| Ok(subject.clone())).collect());
        };
        let stage = tempfile::tempdir().map_err(file_error("write in", &std::env::temp_dir()))?;
        let steps = steps(exercise, pass, file, stage.path())?;
        let transform = |program| {
            let module = steps.run(&compile_kernel(exercise, &folder.join(program))?)?;
            Ok(Subject { plain: module.clone(), optimised: module })
        };
        Ok(manifest.cases.iter().flat_map(|case| &case.program).map(transform).collect())
    }
}

/// It may include the exercise's support files and no others, since the solution is on the same disk.
pub fn compile_kernel(exercise: &Exercise, file: &Path) -> Result<Module> {
    let Exercise { manifest, folder, .. } = exercise;
    let headers =
        |path: &str| match manifest.support.iter().find(|it| Path::new(path).ends_with(place_of_support(it)))
        {
            Some(support) => std::fs::read(folder.join(support)),
            None => Err(io::ErrorKind::NotFound.into()),
        };
    let cases =
        manifest.cases.iter().filter(|case| case.program.as_ref().is_none_or(|it| file.ends_with(it)));
    let instances = cases.flat_map(|case| exercise.plan(case).needs("").instances);
    let compiler = Compiler::with(&DeviceOptions::default(), &exercise.profile()?).instantiate_all(instances);
    let name = file.to_string_lossy();
    compiler.compile_with_headers(&name, &read_source(&name)?, &headers).map_err(|mut error| {
        let helps = error.0.diagnostics.iter_mut().flat_map(|diagnostic| &mut diagnostic.help);
        for help in helps.filter(|help| help.contains("-I ")) {
            *help = "an exercise can include only the headers that come with it".into();
        }
        error
    })
}

/// The student's pass is run in `stage`, beside the exercise's own support files.
fn steps(exercise: &Exercise, pass: &PassSetting, file: &Path, stage: &Path) -> Result<Steps> {
    let Exercise { manifest, folder, .. } = exercise;
    let staged = stage.join(&manifest.file);
    let support = manifest.support.iter().map(|it| (folder.join(it), stage.join(place_of_support(it))));
    for (from, to) in support.chain([(file.into(), staged.clone())]) {
        let made = std::fs::create_dir_all(to.parent().unwrap_or(stage));
        made.and_then(|()| std::fs::copy(&from, to)).map_err(file_error("copy", &from))?;
    }
    let mistake = |problem| Error::plain("manifest", problem);
    let mut filter = Filter::new(&pass.command, pass.form).map_err(mistake)?;
    filter.words.push(staged.to_string_lossy().into());
    filter.name = manifest.file.clone();
    filter.memory_limit = Some(u64::from(manifest.limits.memory_mib) << 20);
    let mut steps: Steps = pass.before.parse().map_err(mistake)?;
    steps.list.push(Step::Filter(filter));
    steps.list.extend(pass.after.parse::<Steps>().map_err(mistake)?.list);
    Ok(steps)
}
