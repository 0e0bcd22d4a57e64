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

#[test]
fn parallel_runs_share_a_cache_that_only_its_user_can_read() {
    let project = Project::new("#define VALUE 1");
    fs::create_dir_all(project.0.path("cache/host-objects")).unwrap();
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| project.compiles(&[], "1 1\n"))));
    assert!(!project.compiles(&[], "1 1\n"));
    assert_eq!(
        fs::metadata(project.0.path("cache/host-objects")).unwrap().permissions().mode() & 0o777,
        0o700
    );
}

#[test]
fn a_killed_build_leaves_nothing_that_is_trusted() {
    let project = Project::new("#define VALUE 1");
    project.0.write(
        "compiler.sh",
        "echo >> runs\nc++ \"$@\"\nif [ $(wc -l < runs) = 4 ]; then kill -9 $PPID; fi\n",
    );
    let mut command = project.0.command(&["run", "main.cu", "-I", "include"]);
    command
        .env("MINICUDA_CACHE_DIR", "cache")
        .env("CXX", "sh ./compiler.sh")
        .env("TMPDIR", project.0.path(""));
    assert_eq!(Outcome::of(&mut command).status, None);
    assert!(project.compiles(&[], "1 1\n"));
}

#[test]
fn a_header_that_is_saved_during_a_build_is_noticed() {
    let project = Project::new("#define VALUE 1");
    let edit = "if [ $(wc -l < runs) = 3 ]; then echo '#define VALUE 2' > include/value.h; fi";
    project.0.write("compiler.sh", format!("echo >> runs\n{edit}\nexec c++ \"$@\"\n"));
    project.compiles(&[], "1 1\n");
    project.compiles(&[], "2 2\n");
}

#[test]
fn a_new_header_that_hides_one_from_the_host_compiler_is_noticed() {
    let project = Project::new("#ifdef __CUDA_ARCH__\n#define VALUE 0\n#else\n#include <host.h>\n#endif");
    project.0.write("later/host.h", "#define VALUE 1");
    project.compiles(&["-Ilater"], "0 1\n");
    project.0.write("include/host.h", "#define VALUE 2");
    project.compiles(&["-Ilater"], "0 2\n");
}

#[test]
fn what_was_used_longest_ago_goes_when_the_cache_is_full() {
    let project = Project::new("#define VALUE 1");
    project.compiles(&[], "1 1\n");
    for (name, hours) in [("older", 2), ("newer", 1)] {
        let file = fs::File::create(project.0.path("cache/host-objects").join(name)).unwrap();
        file.set_len(300 << 20).unwrap();
        file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(hours * 3600))
            .unwrap();
    }
    project.compiles(&["-DOTHER"], "1 1\n");
    let has = |name| project.cached_files().any(|path| path.ends_with(name));
    assert!(!has("older") && has("newer") && !project.compiles(&[], "1 1\n"));
}
