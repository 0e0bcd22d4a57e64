//! The host compiler, and the cache that spares it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::{Folder, Outcome, PRINT_VALUE};

/// A project with a cache of its own, and a compiler that counts its runs.
struct Project(Folder);

impl Project {
    fn new(header: &str) -> Self {
        let project =
            Project(Folder::with(&[("main.cu", PRINT_VALUE), ("include/value.h", header), ("runs", "")]));
        project.install_compiler("");
        project
    }

    fn install_compiler(&self, flags: &str) {
        self.0.write("compiler.sh", format!("echo >> runs\nexec c++ {flags} \"$@\"\n"));
        fs::set_permissions(self.0.path("compiler.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Checks the output, and says whether the host compiler ran.
    #[track_caller]
    fn compiles(&self, flags: &[&str], stdout: &str) -> bool {
        let runs = || fs::read(self.0.path("runs")).unwrap().len();
        let before = runs();
        let mut command = self.0.command(&["run", "main.cu", "-I", "include"]);
        command.args(flags).env("MINICUDA_CACHE_DIR", "cache").env("CXX", "sh ./compiler.sh");
        Outcome::of(&mut command).assert_prints(stdout);
        runs() > before
    }

    fn cached_files(&self) -> impl Iterator<Item = std::path::PathBuf> {
        fs::read_dir(self.0.path("cache/host-objects")).unwrap().map(|entry| entry.unwrap().path())
    }
}

#[test]
fn an_unchanged_program_runs_no_compiler() {
    let project = Project::new("#define VALUE 1");
    assert!(project.compiles(&[], "1 1\n"));
    assert!(!project.compiles(&[], "1 1\n"));
    assert!(!project.compiles(&["--engine", "interp"], "1 1\n"));
}

#[test]
fn changed_headers_and_options_are_noticed() {
    let project = Project::new("#define VALUE 1");
    project.compiles(&[], "1 1\n");
    project.0.write("include/value.h", "#define VALUE N");
    project.compiles(&["-DN=2"], "2 2\n");
    project.compiles(&["-D", "N=3"], "3 3\n");
    assert!(project.compiles(&["-DN=3", "-O0"], "3 3\n"));
    // A new file that hides the old one.
    project.0.write("value.h", "#define VALUE 4");
    project.compiles(&["-DN=3"], "4 4\n");
}

#[test]
fn changes_that_only_the_host_compiler_sees_are_noticed() {
    let project = Project::new("#ifdef __CUDA_ARCH__\n#define VALUE 0\n#else\n#include \"host.h\"\n#endif");
    project.0.write("include/host.h", "#define VALUE 1");
    project.compiles(&[], "0 1\n");
    project.0.write("include/host.h", "#define VALUE __LINE__ + EXTRA");
    project.install_compiler("-DEXTRA=10");
    project.compiles(&[], "0 19\n");
    project.0.write("include/host.h", "#define VALUE EXTRA");
    project.compiles(&[], "0 10\n");
    project.install_compiler("-DEXTRA=200");
    project.compiles(&[], "0 200\n");
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let project = Project::new("#define VALUE 1");
    project.compiles(&[], "1 1\n");
    for manifests in [false, true] {
        for file in project.cached_files().filter(|path| path.extension().is_some() == manifests) {
            fs::write(file, "damaged").unwrap();
        }
        assert!(project.compiles(&[], "1 1\n"));
    }
}

#[test]
fn a_cache_that_others_can_write_to_is_not_used() {
    let project = Project::new("#define VALUE 1");
    project.compiles(&[], "1 1\n");
    fs::set_permissions(project.0.path("cache/host-objects"), fs::Permissions::from_mode(0o777)).unwrap();
    assert!(project.compiles(&[], "1 1\n"));
}

#[test]
fn programs_run_without_a_cache_and_leave_nothing_behind() {
    let folder =
        Folder::with(&[("main.cu", PRINT_VALUE), ("value.h", "#define VALUE 1"), ("not-a-folder", "")]);
    fs::create_dir(folder.path("tmp")).unwrap();
    let mut command = folder.command(&["run", "main.cu"]);
    command.env("MINICUDA_CACHE_DIR", "not-a-folder").env("TMPDIR", folder.path("tmp"));
    Outcome::of(&mut command).assert_prints("1 1\n");
    assert_eq!(fs::read_dir(folder.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_missing_compiler_is_named_with_what_to_install() {
    let folder = Folder::with(&[("main.cu", "int main() {}")]);
    let without_path =
        Outcome::of(folder.command(&["run", "main.cu"]).env_remove("CXX").env("PATH", folder.path("none")));
    without_path.assert_fails_saying(&["`g++`", "`clang++`", "install"]);
    Outcome::of(folder.command(&["run", "main.cu"]).env("CXX", "g++-0"))
        .assert_fails_saying(&["`g++-0`", "$CXX"]);
    Outcome::of(folder.command(&["run", "main.cu"]).env("CXX", "false"))
        .assert_fails_saying(&["host compiler failed"]);
}
