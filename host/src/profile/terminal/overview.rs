//! The whole run: its kernels side by side, and its streams over time.

use std::collections::BTreeMap;

use super::text::{bytes, heading, number, paragraph, percent, table, time};
use super::{Group, launch_syntax};
use crate::profile::timeline::{Activity, Route, Task};

const MOST_ROWS_PER_KERNEL: usize = 40;
const MOST_STREAMS: usize = 8;
const COLUMNS: usize = 96;

/// Empty if there is nothing to compare.
pub fn kernels(kernels: &[Vec<Group>]) -> String {
    let total_of = |group: &Group| group.report.nanoseconds() * group.count as f64;
    let total: f64 = kernels.iter().flatten().map(total_of).sum();
    let row = |group: &Group| {
        let (report, advice) = (group.report, group.report.advice());
        let place = |line: usize| format!(", line {}", report.lines[line].line);
        vec![
            launch_syntax(report),
            group.count.to_string(),
            time(report.nanoseconds()),
            percent(total_of(group) / total),
            advice
                .first()
                .map_or(String::new(), |it| it.code.to_owned() + &it.line.map_or(String::new(), place)),
            if group.sampled == 0 { "" } else { "sampled" }.into(),
        ]
    };
    let mut rows = Vec::new();
    for groups in kernels {
        if groups.len() <= MOST_ROWS_PER_KERNEL {
            rows.extend(groups.iter().map(row));
            continue;
        }
        let (times, count) = (
            groups.iter().map(|it| it.report.nanoseconds()),
            groups.iter().map(|it| it.count).sum::<usize>(),
        );
        let range =
            [times.clone().fold(f64::MAX, f64::min), times.fold(0.0, f64::max)].map(time).join(" to ");
        let share = percent(groups.iter().map(total_of).sum::<f64>() / total);
        let counters = if groups.iter().any(|group| group.sampled > 0) { "sampled" } else { "" };
        rows.push(vec![
            groups[0].report.kernel.clone(),
            count.to_string(),
            range,
            share,
            String::new(),
            counters.into(),
        ]);
    }
    let header = ["launch", "count", "~each", "~share", "main waste", "counters"];
    if kernels.iter().flatten().count() < 2 {
        String::new()
    } else {
        format!("\n{}\n{}", heading("Kernels"), table(&header, &rows, &[0, 4, 5]))
    }
}

/// Empty if kernels were all that ran, one at a time.
pub fn timeline(activities: &[Activity]) -> String {
    let mut streams: BTreeMap<u64, Vec<&Activity>> = BTreeMap::new();
    activities.iter().for_each(|activity| streams.entry(activity.stream).or_default().push(activity));
    if streams.len() < 2 && activities.iter().all(|activity| matches!(activity.task, Task::Kernel(_))) {
        return String::new();
    }
    let busy = busy_spells(activities);
    let length: f64 = busy.iter().map(|spell| spell.end - spell.start).sum();
    let mut text = format!("\n{}\n", heading(&format!("Timeline  ~{} with the GPU at work", time(length))));
    for (stream, own) in streams.iter().take(MOST_STREAMS) {
        text += &format!("{:12}{}\n", format!("stream {stream}"), bar(own, &busy, length).trim_end());
    }
    text +=
        &paragraph("", "> copy in   < copy out   # kernel   = within the device   (idle gaps are left out)");
    text += &paragraph("Totals", &totals(activities).join("\n"));
    let sum: f64 = activities.iter().map(|activity| activity.end - activity.start).sum();
    if sum > 1.01 * length {
        text += &paragraph("Overlap", &format!("saves ~{} of ~{}", time(sum - length), time(sum)));
    }
    text
}

/// A stretch of time in which something is running, and how much such time came before it.
struct Spell {
    start: f64,
    end: f64,
    before: f64,
}

fn busy_spells(activities: &[Activity]) -> Vec<Spell> {
    let mut times: Vec<(f64, f64)> =
        activities.iter().map(|activity| (activity.start, activity.end)).collect();
    times.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut spells: Vec<Spell> = Vec::new();
    for (start, end) in times {
        match spells.last_mut() {
            Some(last) if start <= last.end => last.end = last.end.max(end),
            last => {
                let before = last.map_or(0.0, |last| last.before + last.end - last.start);
                spells.push(Spell { start, end, before });
            }
        }
    }
    spells
}

fn bar(activities: &[&Activity], busy: &[Spell], length: f64) -> String {
    let column = |time: f64| {
        let spell = &busy[busy.partition_point(|spell| spell.start <= time) - 1];
        ((spell.before + time - spell.start) / length * COLUMNS as f64).round() as usize
    };
    let mut cells = [' '; COLUMNS + 1];
    // Kernels go on top, so that a short one shows.
    let (kernels, others): (Vec<&Activity>, _) =
        activities.iter().partition(|it| matches!(it.task, Task::Kernel(_)));
    for activity in others.into_iter().chain(kernels) {
        let mark = match activity.task {
            Task::Kernel(_) => '#',
            Task::Copy { route: Route::In, .. } => '>',
            Task::Copy { route: Route::Out, .. } => '<',
            _ => '=',
        };
        let (start, end) = (column(activity.start), column(activity.end));
        cells[start..end.max(start + 1)].fill(mark);
    }
    cells.iter().collect()
}

fn totals(activities: &[Activity]) -> Vec<String> {
    // By description: how many, their bytes, and their time.
    let mut sums: BTreeMap<String, (usize, u64, f64)> = BTreeMap::new();
    for activity in activities {
        let (name, size) = match activity.task {
            Task::Kernel(_) => ("kernels".into(), 0),
            Task::Copy { route, bytes, is_pageable: true } => {
                (format!("copies, {route}, pageable (`cudaMallocHost` is faster)"), bytes)
            }
            Task::Copy { route, bytes, .. } => (format!("copies, {route}"), bytes),
            Task::Fill { bytes } => ("memsets".into(), bytes),
            Task::Library => ("library calls, whose time is NOT modelled".into(), 0),
        };
        let sum = sums.entry(name).or_default();
        *sum = (sum.0 + 1, sum.1 + size, sum.2 + activity.end - activity.start);
    }
    let describe = |(name, (count, size, nanoseconds)): (String, (usize, u64, f64))| match size as f64 {
        0.0 => format!("{name}: {count}, ~{}", time(nanoseconds)),
        size => format!(
            "{name}: {count}, ~{}, {} at ~{} GB/s",
            time(nanoseconds),
            bytes(size),
            number(size / nanoseconds)
        ),
    };
    sums.into_iter().map(describe).collect()
}
