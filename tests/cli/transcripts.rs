//! Runs the transcripts in `docs/`, so that what the manual and the book show is what happens.
//!
//! In a `console` block, a line that starts with `$ ` is a command for `sh`, and the lines under it are what it
//! prints on both streams. A line of `...` stands for any lines, and spaces at the ends of lines do not count.
//! Each page starts in a fresh copy of its own folder. A code block after `<!-- file: NAME -->` is saved as that
//! file, and one after `<!-- from: PATH -->` must be part of that file of the repository.

use std::fs;
use std::path::Path;
use std::process::Command;

use walkdir::WalkDir;

use crate::{Folder, Outcome};

#[test]
fn transcripts_are_true() {
    let mut mistakes = Vec::new();
    let only = std::env::var("MINICUDA_PAGE").unwrap_or_default();
    for page in pages().iter().filter(|page| page.to_str().unwrap().contains(&only)) {
        mistakes.extend(follow(page).into_iter().map(|mistake| format!("{}: {mistake}", page.display())));
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n\n"));
}

#[test]
fn links_lead_somewhere() {
    let summary = fs::read_to_string("docs/SUMMARY.md").unwrap();
    for page in pages().into_iter().chain(["README.md".into()]) {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        let targets = prose.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(
                page.parent().unwrap().join(target).exists() || target.is_empty(),
                "{page:?} links to {target}"
            );
        }
        let name = page.strip_prefix("docs").ok().filter(|name| !name.ends_with("SUMMARY.md"));
        assert!(
            name.is_none_or(|name| summary.contains(&format!("({})", name.display()))),
            "{page:?} is not in SUMMARY.md"
        );
    }
}

fn pages() -> Vec<std::path::PathBuf> {
    let files = WalkDir::new("docs").sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// What goes otherwise than the page says.
fn follow(page: &Path) -> Vec<String> {
    let (text, folder) = (fs::read_to_string(page).unwrap(), copy_of(page.parent().unwrap()));
    let parts: Vec<&str> = text.split("\n```").collect();
    let mut mistakes = Vec::new();
    for pair in parts.chunks_exact(2) {
        let (language, block) = pair[1].split_once('\n').unwrap_or((pair[1], ""));
        let mark = pair[0]
            .trim_end()
            .lines()
            .last()
            .and_then(|line| line.strip_prefix("<!-- ")?.strip_suffix(" -->"));
        match mark.and_then(|mark| mark.split_once(": ")) {
            Some(("file", name)) => folder.write(name, format!("{block}\n")),
            Some(("from", path)) if !is_quoted(block, &fs::read_to_string(path).unwrap()) => {
                mistakes.push(format!("{path} no longer has\n{block}"))
            }
            _ if language == "console" => mistakes.extend(
                format!("\n{block}").split("\n$ ").skip(1).filter_map(|step| try_step(step, &folder)),
            ),
            _ => {}
        }
    }
    mistakes
}

fn copy_of(source: &Path) -> Folder {
    let folder = Folder::with(&[]);
    for entry in
        WalkDir::new(source).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file())
    {
        let name = entry.path().strip_prefix(source).unwrap().to_str().unwrap();
        folder.write(name, "");
        fs::copy(entry.path(), folder.path(name)).unwrap();
    }
    folder
}

fn try_step(step: &str, folder: &Folder) -> Option<String> {
    let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
    let binaries = Path::new(env!("CARGO_BIN_EXE_minicuda")).parent().unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", &format!("exec 2>&1; {line}")]).current_dir(folder.path(""));
    command.envs(crate::common::minicuda().get_envs().map(|(name, value)| (name, value.unwrap())));
    command.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
    let printed = Outcome::of(&mut command).stdout;
    let [shown_lines, printed_lines] =
        [shown, &printed].map(|text| text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>());
    (!fits(&shown_lines, &printed_lines))
        .then(|| format!("`{line}` is shown to print\n{shown}\nbut prints\n{printed}"))
}

fn is_quoted(block: &str, file: &str) -> bool {
    let quoted: Vec<_> = ["..."].into_iter().chain(block.lines().map(str::trim)).chain(["..."]).collect();
    fits(&quoted, &file.lines().map(str::trim).collect::<Vec<_>>())
}

fn fits(shown: &[&str], lines: &[&str]) -> bool {
    match shown.split_first() {
        Some((first, rest)) if first.trim() == "..." => {
            (0..=lines.len()).any(|skipped| fits(rest, &lines[skipped..]))
        }
        Some((first, rest)) => lines.first() == Some(first) && fits(rest, &lines[1..]),
        None => lines.is_empty(),
    }
}
