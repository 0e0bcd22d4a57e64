//! The pieces of a report: headings, paragraphs, tables, and numbers as people read them.

use std::io::IsTerminal;

use comfy_table::{CellAlignment, Table, presets};

const WIDTH: usize = 110;

pub fn heading(text: &str) -> String {
    let is_styled = std::io::stdout().is_terminal() && crate::report::allows_color();
    let rule = "─".repeat(WIDTH.saturating_sub(text.chars().count() + 4));
    if is_styled { format!("── \x1b[1m{text}\x1b[0m {rule}") } else { format!("── {text} {rule}") }
}

/// Text that hangs beside a label.
pub fn paragraph(label: &str, text: &str) -> String {
    let (first, others) = (format!("{label:12}"), " ".repeat(12));
    textwrap::fill(
        text,
        textwrap::Options::new(WIDTH).initial_indent(&first).subsequent_indent(&others).break_words(false),
    ) + "\n"
}

/// The columns in `words` are aligned left, and the others right. One with nothing in it is left out.
pub fn table(header: &[&str], rows: &[Vec<String>], words: &[usize]) -> String {
    let shown: Vec<usize> =
        (0..header.len()).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(shown.iter().map(|&column| header[column]));
    table.add_rows(rows.iter().map(|row| shown.iter().map(|&column| &row[column])));
    for (column, index) in table.column_iter_mut().zip(&shown) {
        column.set_padding((0, 2));
        column.set_cell_alignment(if words.contains(index) {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt() + "\n"
}

pub fn time(nanoseconds: f64) -> String {
    scaled(nanoseconds, &[" ns", " µs", " ms", " s"])
}

pub fn bytes(count: f64) -> String {
    scaled(count, &[" B", " kB", " MB", " GB", " TB"])
}

pub fn count(count: f64) -> String {
    if count < 1e5 { format!("{count:.0}") } else { scaled(count, &["", " k", " M", " G", " T"]) }
}

pub fn percent(fraction: f64) -> String {
    format!("{:.0}%", if fraction.is_finite() { fraction * 100.0 } else { 0.0 })
}

/// To about three figures, with no zeros after the point.
pub fn number(value: f64) -> String {
    let text = format!(
        "{value:.*}",
        if value >= 99.95 {
            0
        } else if value >= 9.995 {
            1
        } else {
            2
        }
    );
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

fn scaled(value: f64, units: &[&str]) -> String {
    let power = (value.max(1.0).log10() as usize / 3).min(units.len() - 1);
    number(value / 1000f64.powi(power as i32)) + units[power]
}
