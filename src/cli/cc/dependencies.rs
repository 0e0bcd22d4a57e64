//! The rules that tell `make` which headers an object depends on.

use std::path::{Path, PathBuf};

use super::flags::Dependencies;

impl Dependencies {
    /// `inputs` starts with the source file.
    pub fn rule(&self, object: &Path, inputs: &[PathBuf]) -> String {
        let is_wanted =
            |&(index, file): &(usize, &PathBuf)| index == 0 || !(self.skip_system_headers && is_system(file));
        let inputs: Vec<_> =
            inputs.iter().enumerate().filter(is_wanted).map(|(_, file)| escape(file)).collect();
        let target = self.target.clone().unwrap_or_else(|| escape(object));
        let mut rule = format!("{target} : {}\n", inputs.join(" \\\n    "));
        if self.phony_targets {
            rule.extend(inputs.iter().skip(1).map(|header| format!("\n{header}:\n")));
        }
        rule
    }
}

fn is_system(file: &Path) -> bool {
    ["/usr/include", "/usr/lib", "/usr/local/include", "/usr/bin"]
        .iter()
        .any(|folder| file.starts_with(folder))
}

fn escape(path: &Path) -> String {
    path.to_string_lossy().replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$")
}
