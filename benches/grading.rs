//! How long a class takes to grade: `cargo bench --bench grading`.
//!
//! Every submission is a different file. Most are right, and the rest are starters, slow, broken or endless.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const STUDENTS: usize = 200;

fn main() -> std::io::Result<()> {
    let mut exercises: Vec<PathBuf> =
        fs::read_dir("exercises/kernels")?.flatten().map(|it| it.path()).collect();
    exercises.sort();
    let class = tempfile::tempdir()?;
    for student in 0..STUDENTS {
        let folder = class.path().join(format!("student-{student}"));
        fs::create_dir(&folder)?;
        exercises.iter().try_for_each(|exercise| submit(exercise, student, &folder))?;
    }
    let matmul = exercises.iter().rfind(|it| it.to_string_lossy().contains("matmul")).expect("there is one");
    time("the tiled matmul", matmul, class.path())?;
    time(&format!("all {} kernel exercises", exercises.len()), Path::new("exercises/kernels"), class.path())
}

fn submit(exercise: &Path, student: usize, folder: &Path) -> std::io::Result<()> {
    let manifest: toml::Table =
        fs::read_to_string(exercise.join("exercise.toml"))?.parse().expect("it is TOML");
    let named = |key: &str| manifest[key].as_str().expect("it is a file's name");
    let slow = manifest.get("slow").and_then(|files| files.get(0)?.as_str());
    let solution = fs::read_to_string(exercise.join(named("reference")))?;
    let text = match student % 20 {
        0 | 1 => fs::read_to_string(exercise.join(named("file")))?,
        2..=5 if let Some(slow) = slow => fs::read_to_string(exercise.join(slow))?,
        6 => solution.replacen(';', "", 1),
        7 => solution.replace(") {\n", ") {\nwhile (threadIdx.x < 1024) {}\n"),
        _ => solution,
    };
    fs::write(folder.join(named("file")), format!("{text}// student {student}\n"))
}

fn time(what: &str, course: &Path, class: &Path) -> std::io::Result<()> {
    let start = Instant::now();
    let output = Command::new(env!("CARGO_BIN_EXE_minicuda"))
        .args(["learn", "grade"])
        .args([course, class])
        .output()?;
    let seconds = start.elapsed().as_secs_f64();
    let rows = String::from_utf8_lossy(&output.stdout);
    assert_eq!(rows.lines().count(), STUDENTS, "{}", String::from_utf8_lossy(&output.stderr));
    let is_full =
        |row: &&str| matches!(row.split_whitespace().collect::<Vec<_>>()[..], [_, got, _, of] if got == of);
    println!(
        "{STUDENTS} submissions of {what}: {seconds:.1} s, {} with full marks",
        rows.lines().filter(is_full).count()
    );
    Ok(())
}
