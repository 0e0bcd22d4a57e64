//! The profile as JSON, which `docs/profile.md` describes. It is written a launch at a time, as there may be millions.

use std::io::{self, BufWriter, Write};

use minicuda_vgpu::Dim3;
use minicuda_vgpu::profiler::{Advice, Bottleneck, Coverage, LaunchReport, LineReport};
use serde_json::{Value, json};

use super::Session;
use super::timeline::{Activity, Task};

const FORMAT: u32 = 1;

pub fn write(session: &Session, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    write!(out, "{{\"format\":{FORMAT},\"device\":{}", json!(session.device.name))?;
    write_list(&mut out, "launches", session.launches.iter().map(|report| launch(report)))?;
    write_list(&mut out, "timeline", session.activities.iter().map(activity))?;
    writeln!(out, "}}")?;
    out.flush()
}

/// One launch by itself, so with a format of its own.
pub fn launch_as_json(report: &LaunchReport) -> String {
    let mut object = launch(report);
    object["format"] = FORMAT.into();
    object.to_string()
}

fn write_list(out: &mut impl Write, key: &str, items: impl Iterator<Item = Value>) -> io::Result<()> {
    write!(out, ",\n\"{key}\":[")?;
    for (index, item) in items.enumerate() {
        write!(out, "{}\n{item}", if index == 0 { "" } else { "," })?;
    }
    write!(out, "]")
}

pub(crate) fn launch(report: &LaunchReport) -> Value {
    let dimensions = |shape: Dim3| [shape.x, shape.y, shape.z];
    let line = |line: &LineReport| json!({ "file": line.file, "line": line.line, "source": line.text, "metrics": metrics(report.line_metrics(line)) });
    let advice = |advice: Advice| {
        let line = advice.line.map(|index| &report.lines[index]);
        let (file, line) = (line.map(|line| &line.file), line.map(|line| line.line));
        json!({ "code": advice.code, "file": file, "line": line, "message": advice.problem, "help": advice.remedy })
    };
    json!({
        "kernel": report.kernel,
        "signature": report.signature,
        "grid": dimensions(report.config.grid),
        "block": dimensions(report.config.block),
        "sampled": report.coverage != Coverage::Exact,
        "occupancy_limiter": report.occupancy.limiter(),
        "bottleneck": bottleneck(report.bottleneck()),
        "advice": report.advice().into_iter().map(advice).collect::<Value>(),
        "metrics": metrics(report.metrics()),
        "lines": report.lines.iter().map(line).collect::<Value>(),
    })
}

fn bottleneck(bottleneck: Bottleneck) -> String {
    match bottleneck {
        Bottleneck::Launch => "launch".into(),
        Bottleneck::IdleMultiprocessors => "idle_multiprocessors".into(),
        Bottleneck::Throughput(unit) => format!("throughput:{}", <&str>::from(unit)),
        Bottleneck::Latency(stall) => format!("latency:{stall}"),
    }
}

/// A whole number is written without a point.
fn metrics(metrics: Vec<(String, f64)>) -> Value {
    let number = |value: f64| if value == value as u64 as f64 { json!(value as u64) } else { json!(value) };
    metrics.into_iter().map(|(name, value)| (name, number(value))).collect()
}

pub(crate) fn activity(activity: &Activity) -> Value {
    let mut object = match &activity.task {
        Task::Kernel(grids) => json!({ "kind": "kernel", "kernel": grids.first().map(|grid| &grid.kernel) }),
        Task::Copy { route, bytes, is_pageable } => {
            json!({ "kind": "copy", "direction": route.to_string(), "bytes": bytes, "pageable": is_pageable })
        }
        Task::Fill { bytes } => json!({ "kind": "memset", "bytes": bytes }),
        Task::Library => json!({ "kind": "library" }),
    };
    object["stream"] = activity.stream.into();
    object["start_ns"] = (activity.start.round() as u64).into();
    object["end_ns"] = (activity.end.round() as u64).into();
    object
}
