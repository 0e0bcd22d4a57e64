//! The report that people read: a section for each `launch` that differs from the others, then an `overview`.

mod launch;
mod overview;
mod text;

use std::collections::HashMap;

use minicuda_vgpu::Dim3;
use minicuda_vgpu::profiler::{Coverage, LaunchReport, Memory};

pub use self::launch::{basis, bottleneck};
use self::text::heading;
pub use self::text::table;
use super::Session;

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

fn launch_syntax(report: &LaunchReport) -> String {
    let shape = |shape: Dim3| match shape {
        Dim3 { x, y: 1, z: 1 } => x.to_string(),
        Dim3 { x, y, z: 1 } => format!("({x}, {y})"),
        Dim3 { x, y, z } => format!("({x}, {y}, {z})"),
    };
    let name = report.signature.split('(').next().filter(|name| name.len() <= 50).unwrap_or(&report.kernel);
    format!("{name}<<<{}, {}>>>", shape(report.config.grid), shape(report.config.block))
}
