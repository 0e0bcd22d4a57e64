//! The profile's part of the page: for each launch, what `profile --json` says and what is needed to draw it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use minicuda_vgpu::profiler::LaunchReport;
use serde_json::{Value, json};

use crate::profile::{Session, json, terminal};

/// Beyond these, only launches that have a drawing are kept.
const MOST_LAUNCHES: usize = 200;
const MOST_ACTIVITIES: usize = 3000;
/// How many points the curve of occupancy over shared memory has.
const SHARED_POINTS: u64 = 128;

pub fn part(session: &Session) -> Value {
    let (mut distinct, mut places) = (Vec::new(), HashMap::new());
    // For each kernel, which of the distinct reports each of its launches has.
    let mut orders: BTreeMap<&str, Vec<Option<usize>>> = BTreeMap::new();
    for report in &session.launches {
        let place = *places.entry(Arc::as_ptr(report)).or_insert_with(|| {
            (distinct.len() < MOST_LAUNCHES || report.drawing.is_some()).then(|| {
                distinct.push(launch(report));
                distinct.len() - 1
            })
        });
        orders.entry(&report.signature).or_default().push(place);
    }
    let timeline: Vec<_> = session.activities.iter().take(MOST_ACTIVITIES).map(json::activity).collect();
    json!({ "launches": distinct, "orders": orders, "timeline": timeline })
}

/// Those of the same launch in the other run. If it has no drawing of its own, it borrows that of one like it.
pub fn of_walk(part: &Value, walk: &Value) -> Value {
    let (signature, launches) = (walk["signature"].as_str().unwrap_or_default(), &part["launches"]);
    let own = part["orders"][signature][walk["ordinal"].as_u64().unwrap_or(0) as usize]
        .as_u64()
        .map(|place| &launches[place as usize]);
    let is_alike = |launch: &&Value| {
        launch["signature"] == signature
            && ["grid", "block"]
                .iter()
                .all(|&key| (0..3).all(|axis| launch[key][axis] == walk[key][["x", "y", "z"][axis]]))
    };
    let drawn = launches
        .as_array()
        .into_iter()
        .flatten()
        .filter(is_alike)
        .find(|launch| !launch["drawing"].is_null());
    let Some(mut figures) = own.filter(is_alike).or(drawn).cloned() else { return Value::Null };
    if let Some(drawn) = drawn.filter(|_| figures["drawing"].is_null()) {
        figures["drawing"] = drawn["drawing"].clone();
    }
    figures
}

fn launch(report: &LaunchReport) -> Value {
    let mut launch = json::launch(report);
    launch["verdict"] = terminal::bottleneck(report).into();
    launch["basis"] = terminal::basis(report).into();
    launch["peakFlops"] = report.peak_gflop_per_s().into();
    launch["curves"] = curves(report);
    launch["drawing"] = json!(report.drawing.as_deref());
    launch
}

/// Occupancy in per cent as one thing changes and the others stay, with where the launch is on each curve.
fn curves(report: &LaunchReport) -> Value {
    let device = &report.device;
    let now = [report.config.block.count(), report.registers.into(), report.shared_bytes];
    let curve = |which: usize, step: u64, last: u32| {
        let mut values: Vec<u64> =
            (u64::from(which != 2) * step..=last.into()).step_by(step as usize).chain([now[which]]).collect();
        values.sort_unstable();
        values.dedup();
        let point = |value: u64| {
            let [threads, registers, shared] =
                std::array::from_fn(|index| if index == which { value } else { now[index] });
            let warps = device.occupancy(threads as u32, registers as u32, shared).warps();
            (value, 100.0 * f64::from(warps) / f64::from(device.max_warps_per_multiprocessor()))
        };
        json!({ "now": now[which], "points": values.into_iter().map(point).collect::<Vec<_>>() })
    };
    let most_shared = device.shared_memory_per_block_optin;
    json!({
        "block": curve(0, device.warp_size.into(), device.max_threads_per_block),
        "registers": curve(1, 1, device.max_registers_per_thread),
        "shared": curve(2, (u64::from(most_shared) / SHARED_POINTS).max(1), most_shared),
    })
}
