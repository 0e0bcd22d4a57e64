//! The report that people read: a section for each `launch` that differs from the others, then an `overview`.

mod launch;
mod overview;

use std::collections::HashMap;
use std::io::IsTerminal;

use comfy_table::{CellAlignment, Table, presets};
use minicuda_vgpu::Dim3;
use minicuda_vgpu::profiler::{Coverage, LaunchReport, Memory};

pub use self::launch::{basis, bottleneck};
use super::Session;

const WIDTH: usize = 110;
/// A kernel with more kinds of launch than this has a section only for its slowest, unless it was asked for.
const SECTIONS: [usize; 2] = [3, 40];

/// Launches of one kernel that did the same work.
struct Group<'a> {
    report: &'a LaunchReport,
    count: usize,
    /// How many of them were not counted exactly.
    sampled: usize,
}

pub fn report(session: &Session, is_narrowed: bool) -> String {
    let mut text = format!("\n{}\n", heading(&format!("Profile on {}", session.device.name)));
    if session.launches.is_empty() {
        text += "No kernel ran to its end.\n";
    } else {
        text += "Figures marked ~ are modelled. The others are counted from what the kernel did.\n";
    }
    let kernels = by_kernel(session);
    for groups in &kernels {
        let slowest = groups.iter().max_by(|a, b| a.report.cycles.total_cmp(&b.report.cycles));
        if groups.len() <= SECTIONS[usize::from(is_narrowed)] {
            text.extend(groups.iter().map(|group| launch::section(group, "")));
        } else {
            text.extend(
                slowest
                    .map(|group| launch::section(group, &format!(", the slowest of {} kinds", groups.len()))),
            );
        }
    }
    text + &overview::kernels(&kernels) + &overview::timeline(&session.activities)
}

/// Both levels are in order of first launch.
fn by_kernel<'a>(session: &'a Session) -> Vec<Vec<Group<'a>>> {
    let mut kernels: Vec<Vec<Group>> = Vec::new();
    let (mut kernel_places, mut group_places) = (HashMap::new(), HashMap::new());
    for report in &session.launches {
        let kernel = *kernel_places.entry(&report.signature).or_insert_with(|| {
            kernels.push(Vec::new());
            kernels.len() - 1
        });
        let [global, shared] =
            [Memory::Global, Memory::Shared].map(|memory| report.counters.plain_traffic(memory));
        let work = [report.ir_instructions, global.sectors, shared.passes].map(f64::to_bits);
        let group = *group_places.entry((kernel, report.config, work)).or_insert_with(|| {
            kernels[kernel].push(Group { report, count: 0, sampled: 0 });
            kernels[kernel].len() - 1
        });
        kernels[kernel][group].count += 1;
        kernels[kernel][group].sampled += usize::from(report.coverage != Coverage::Exact);
    }
    kernels
}

fn heading(text: &str) -> String {
    let is_styled = std::io::stdout().is_terminal() && crate::report::allows_color();
    let rule = "─".repeat(WIDTH.saturating_sub(text.chars().count() + 4));
    if is_styled { format!("── \x1b[1m{text}\x1b[0m {rule}") } else { format!("── {text} {rule}") }
}

/// Text that hangs beside a label.
fn paragraph(label: &str, text: &str) -> String {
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

fn launch_syntax(report: &LaunchReport) -> String {
    let shape = |shape: Dim3| match shape {
        Dim3 { x, y: 1, z: 1 } => x.to_string(),
        Dim3 { x, y, z: 1 } => format!("({x}, {y})"),
        Dim3 { x, y, z } => format!("({x}, {y}, {z})"),
    };
    let name = report.signature.split('(').next().filter(|name| name.len() <= 50).unwrap_or(&report.kernel);
    format!("{name}<<<{}, {}>>>", shape(report.config.grid), shape(report.config.block))
}

fn time(nanoseconds: f64) -> String {
    scaled(nanoseconds, &[" ns", " µs", " ms", " s"])
}

fn bytes(count: f64) -> String {
    scaled(count, &[" B", " kB", " MB", " GB", " TB"])
}

fn count(count: f64) -> String {
    if count < 1e5 { format!("{count:.0}") } else { scaled(count, &["", " k", " M", " G", " T"]) }
}

fn percent(fraction: f64) -> String {
    format!("{:.0}%", if fraction.is_finite() { fraction * 100.0 } else { 0.0 })
}

/// To about three figures, with no zeros after the point.
fn number(value: f64) -> String {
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
