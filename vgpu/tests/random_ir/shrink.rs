//! Makes a failing module small enough to read.

use crate::runner::Failure;

/// Drops one statement after another, as long as the same culprit still fails.
pub fn shrink(
    mut text: String,
    mut failure: Failure,
    check: impl Fn(&str) -> Result<(), Failure>,
) -> (String, Failure) {
    for index in (0..text.lines().count()).rev() {
        if let Some(smaller) = without_line(&text, index)
            && let Err(again) = check(&smaller)
            && again.culprit == failure.culprit
        {
            (text, failure) = (smaller, again);
        }
    }
    (text, failure)
}

/// The registers that the line defined become `undef`.
fn without_line(text: &str, index: usize) -> Option<String> {
    let mut lines: Vec<_> = text.lines().collect();
    let dropped = lines.remove(index).strip_prefix("    ")?;
    let assigned = dropped.split(';').filter_map(|instruction| Some(instruction.split_once(" = ")?.0));
    let defined: Vec<_> =
        assigned.flat_map(|names| names.split([' ', ','])).filter(|it| it.starts_with('%')).collect();
    let is_separator = |c: char| " ,;[]@!\n".contains(c);
    let rest = lines.join("\n") + "\n";
    let words = rest.split_inclusive(is_separator).map(|word| match word.trim_end_matches(is_separator) {
        name if defined.contains(&name) => word.replace(name, "undef"),
        _ => word.into(),
    });
    Some(words.collect())
}
