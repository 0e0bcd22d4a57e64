//! The data of the lab's page, whose types are in `lab/web/report.ts`.
//!
//! A program is run twice for it. Unoptimised code keeps every branch and variable of the source, so the first run
//! records the walks and, if asked, checks. Only optimised code says anything about speed, so the second run gives
//! the `figures`. Each leaves its part in a file, and [`combine`] joins them.

mod explorer;
mod figures;

use std::collections::BTreeMap;
use std::path::Path;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::source::Sources;
use minicuda_vgpu::Profile;
use minicuda_vgpu::walk::{Mark, Recording, Walk};
use serde_json::{Value, json};

pub(crate) use self::figures::part as figures_part;
use crate::{cannot_write, report};

const FORMAT: u32 = 1;
/// The steps of all warps together, which keeps the page within a few megabytes.
const MOST_STEPS: usize = 40_000;

/// The first run's part. `findings` are the diagnostics that were reported, about `sources`.
pub(crate) fn walks_part(mut recording: Recording, findings: &[Diagnostic], sources: &Sources) -> Value {
    trim(&mut recording.walks);
    let mut texts = BTreeMap::new();
    for walk in &recording.walks {
        let listed = walk
            .module
            .sources
            .values()
            .filter(|file| walk.listing.rows.iter().any(|row| row.file == file.name));
        texts.extend(listed.map(|file| (file.name.clone(), file.text.as_deref().map(String::from))));
    }
    let findings: Vec<_> = findings.iter().map(|found| finding(found, &recording.walks, sources)).collect();
    let read: Vec<_> = sources.values().filter(|file| !file.builtin).map(|file| &file.name).collect();
    json!({ "sources": texts, "read": read, "launched": recording.launches, "walks": recording.walks, "findings": findings })
}

/// The whole report. There may be no `figures`, if the second run failed.
pub fn combine(mut report: Value, figures: Option<Value>, device: &Profile) -> Value {
    for walk in report["walks"].as_array_mut().into_iter().flatten() {
        walk["figures"] = figures.as_ref().map_or(Value::Null, |figures| figures::of_walk(figures, walk));
    }
    report["timeline"] = figures.map_or(json!([]), |mut figures| figures["timeline"].take());
    report["format"] = FORMAT.into();
    report["explorer"] = explorer::table(device);
    report["device"] = json!({
        "name": device.name,
        "multiprocessors": device.multiprocessors,
        "schedulers": device.core.schedulers,
        "warpSize": device.warp_size,
        "peakBandwidth": device.peak_gb_per_s(),
    });
    report
}

pub(crate) fn save(part: &Value, path: &Path) -> Option<Diagnostic> {
    std::fs::write(path, part.to_string()).err().map(|why| cannot_write(path, &why))
}

fn finding(found: &Diagnostic, walks: &[Walk], sources: &Sources) -> Value {
    let marks =
        walks.iter().enumerate().flat_map(|(index, walk)| walk.marks.iter().map(move |mark| (index, mark)));
    let is_other_barrier = |mark: &Mark| {
        mark.code == "barrier-divergence" && found.related.iter().any(|(span, _)| *span == mark.span)
    };
    let at_place = marks.filter(|(_, mark)| mark.span == found.span || is_other_barrier(mark));
    let mark = at_place.max_by_key(|(_, mark)| (mark.message == found.message, mark.code == found.code));
    json!({
        "severity": found.severity.to_string(),
        "code": found.code,
        "message": found.message,
        "help": found.help,
        "text": report::draw(found, sources, false),
        "at": mark.map(|(walk, mark)| json!({ "walk": walk, "warp": mark.warp, "step": mark.step, "lanes": mark.lanes })),
    })
}

/// Shortens the longest walks until all fit. Each launch's first warp, and any in which something turned up, stay whole.
fn trim(walks: &mut [Walk]) {
    let mut others = Vec::new();
    let mut room = MOST_STEPS;
    for Walk { warps, marks, .. } in walks {
        for (index, warp) in warps.iter_mut().enumerate() {
            if index == 0 || marks.iter().any(|mark| mark.warp == index) {
                room = room.saturating_sub(warp.steps.len()).max(MOST_STEPS / 4);
            } else {
                others.push(warp);
            }
        }
    }
    others.sort_by_key(|warp| warp.steps.len());
    for (left, warp) in (1..=others.len()).rev().zip(others) {
        let kept = warp.steps.len().min((room / left).max(1));
        warp.steps_after += (warp.steps.len() - kept) as u64;
        warp.steps.truncate(kept);
        room = room.saturating_sub(kept);
    }
}
