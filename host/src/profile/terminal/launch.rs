//! One launch: what limits it and what to change, then the lines, then the figures behind both.

use minicuda_vgpu::AccessKind::{Atomic, Read, Write};
use minicuda_vgpu::profiler::{
    Advice, Bottleneck, Class, Coverage, LaunchReport, LineReport, Memory, Stall, Traffic,
};
use strum::IntoEnumIterator;

use super::text::{bytes, count, heading, number, paragraph, percent, table, time};
use super::{Group, launch_syntax};

const MOST_ADVICE: usize = 3;
const MOST_LINES: usize = 12;
const SOURCE_WIDTH: usize = 56;

pub fn section(&Group { report, count, sampled }: &Group, remark: &str) -> String {
    let times = if count > 1 { format!(" each, {count} launches") } else { String::new() };
    let title = format!("{}  ~{}{times}{remark}", launch_syntax(report), time(report.nanoseconds()));
    let mut text = format!("\n{}\n{}", heading(&title), paragraph("Bottleneck", &bottleneck(report)));
    let advice = report.advice();
    text.extend(advice.iter().take(MOST_ADVICE).enumerate().map(|(rank, it)| change(report, it, rank == 0)));
    if advice.is_empty() || report.bottleneck() == Bottleneck::Launch {
        text += &paragraph(if advice.is_empty() { "Change" } else { "Also" }, without_waste(report));
    }
    text += &format!("\n{}\n", lines(report));
    let repeats = match sampled {
        1.. if report.coverage == Coverage::Exact => {
            format!(" {sampled} of the launches were only SAMPLED, or taken to be alike.")
        }
        _ => String::new(),
    };
    let figures = [
        ("Memory", memory(report)),
        ("Warps", warps(report)),
        ("Occupancy", occupancy(report)),
        ("~Stalls", stalls(report)),
        ("~Busy", busy(report)),
        ("~Roofline", roofline(report)),
        ("Basis", basis(report) + &repeats),
    ];
    text.extend(
        figures
            .iter()
            .filter(|(_, figures)| !figures.is_empty())
            .map(|(label, figures)| paragraph(label, figures)),
    );
    text
}

pub fn bottleneck(report: &LaunchReport) -> String {
    match report.bottleneck() {
        Bottleneck::Launch => format!(
            "The launch itself: any kernel takes ~{}, and this one has little to do.",
            time(report.device.host.kernel_ns.into())
        ),
        Bottleneck::IdleMultiprocessors => {
            let all = report.device.multiprocessors;
            format!(
                "Most of the GPU is idle: {} of its {all} SMs get no block.",
                all - report.active_multiprocessors()
            )
        }
        Bottleneck::Throughput(unit) => format!(
            "Throughput of {}, at ~{} of its peak.",
            unit.in_words(),
            percent(report.utilization(unit))
        ),
        Bottleneck::Latency(stall) => {
            let share = percent(report.cost.stalls[stall as usize] / report.cost.warp_cycles());
            format!(
                "Latency: nothing is kept busy, and warps spend ~{share} of their time {}.",
                stall.in_words()
            )
        }
    }
}

fn without_waste(report: &LaunchReport) -> &'static str {
    match report.bottleneck() {
        Bottleneck::Launch => "Give each launch more work, or join this kernel to the next.",
        _ => "No line wastes much. To go faster, the kernel has to ask less of what limits it.",
    }
}

fn change(report: &LaunchReport, advice: &Advice, is_first: bool) -> String {
    let place = advice.line.map(|index| &report.lines[index]);
    let place = place.map_or("the launch".into(), |line| {
        format!("{}:{}: {}", line.file, line.line, shortened(&line.text, 80))
    });
    let problem = format!("Problem: {}.", advice.problem);
    let label = if is_first { "Change" } else { "Then" };
    format!(
        "{label:12}{place}\n{}{}",
        paragraph("", &problem),
        paragraph("", &format!("Try: {}.", advice.remedy))
    )
}

/// The lines that cost most, in their own order.
fn lines(report: &LaunchReport) -> String {
    let mut shown: Vec<(usize, &LineReport)> = report.lines.iter().enumerate().collect();
    shown.sort_by(|a, b| b.1.cost.warp_cycles().total_cmp(&a.1.cost.warp_cycles()));
    let has_traffic =
        |line: &LineReport| Memory::iter().any(|memory| all_traffic(line, memory).requests > 0.0);
    shown
        .retain(|(_, line)| has_traffic(line) || line.cost.warp_cycles() >= 0.01 * report.cost.warp_cycles());
    shown.truncate(MOST_LINES);
    shown.sort_by_key(|&(index, _)| index);
    let has_several_files = shown.iter().any(|(_, line)| line.file != shown[0].1.file);
    let rows: Vec<_> = shown.iter().map(|(_, line)| row(report, line, has_several_files)).collect();
    let header = [
        "\nline",
        "\n~time",
        "active\nlanes",
        "divergent\nbranches",
        "sectors per\nrequest (ideal)",
        "bank passes per\nrequest (ideal)",
        "\nsource",
    ];
    table(&header, &rows, &[6])
}

fn row(report: &LaunchReport, line: &LineReport, names_file: bool) -> Vec<String> {
    let counters = &line.counters;
    let per_request = |traffic: Traffic, actual: f64, ideal: f64| match traffic.requests {
        0.0 => String::new(),
        requests => format!("{} ({})", number(actual / requests), number(ideal / requests)),
    };
    let worse = |memory, excess: fn(&Traffic) -> f64| {
        let kinds = [Read, Write, Atomic]
            .map(|kind| *counters.traffic(memory, kind))
            .into_iter()
            .filter(|it| it.requests > 0.0);
        kinds.max_by(|a, b| excess(a).total_cmp(&excess(b)))
    };
    let excess_sectors = |traffic: &Traffic| traffic.sectors - traffic.ideal_sectors;
    let cached =
        worse(Memory::Global, excess_sectors).or(worse(Memory::Local, excess_sectors)).unwrap_or_default();
    let shared = worse(Memory::Shared, Traffic::extra_passes).unwrap_or_default();
    let file =
        line.file.rsplit('/').next().filter(|_| names_file).map_or(String::new(), |file| format!("{file}:"));
    vec![
        format!("{file}{}", line.line),
        percent(line.cost.warp_cycles() / report.cost.warp_cycles()),
        Some(counters.working_lanes / counters.warp_instructions())
            .filter(|lanes| lanes.is_finite())
            .map_or(String::new(), number),
        if counters.divergent_branches > 0.0 {
            percent(counters.divergent_branches / counters.branches)
        } else {
            String::new()
        },
        per_request(cached, cached.sectors, cached.ideal_sectors),
        per_request(shared, shared.passes, shared.ideal_passes),
        shortened(&line.text, SOURCE_WIDTH),
    ]
}

fn all_traffic(line: &LineReport, memory: Memory) -> Traffic {
    let mut total = line.counters.plain_traffic(memory);
    total.requests += line.counters.traffic(memory, Atomic).requests;
    total
}

fn memory(report: &LaunchReport) -> String {
    let kinds = Memory::iter().flat_map(|memory| {
        [(Read, "loads"), (Write, "stores"), (Atomic, "atomics")].map(|kind| (memory, kind))
    });
    let describe = |(memory, (kind, name))| {
        let traffic = Some(report.counters.traffic(memory, kind)).filter(|traffic| traffic.requests > 0.0)?;
        let (actual, unit, ideal) = match memory {
            Memory::Global | Memory::Local => (traffic.sectors, "sectors", traffic.ideal_sectors),
            Memory::Shared | Memory::Constant => (traffic.passes, "passes", traffic.ideal_passes),
        };
        Some(format!(
            "{memory} {name}: {} requests, {} {unit} (ideal {})",
            count(traffic.requests),
            count(actual),
            count(ideal)
        ))
    };
    let (mut lines, cost): (Vec<String>, _) = (kinds.filter_map(describe).collect(), &report.cost);
    if cost.l1_sectors > 0.0 {
        let [read, written] = cost.dram_bytes.map(bytes);
        let [l1, l2] = [cost.l1_hits / cost.l1_sectors, cost.l2_hits / cost.l2_sectors].map(percent);
        lines.push(format!("hits: ~{l1} in L1, ~{l2} in L2; DRAM: ~{read} read, ~{written} written"));
    }
    lines.join("\n")
}

fn warps(report: &LaunchReport) -> String {
    let (counters, total) = (&report.counters, report.counters.warp_instructions());
    let shares = Class::iter().map(|class| (class, counters.instructions[class as usize] / total));
    let mix: Vec<_> = shares
        .filter(|&(_, share)| share >= 0.005)
        .map(|(class, share)| format!("{} {class}", percent(share)))
        .collect();
    format!(
        "{} in all, {} in a block; {} of {} lanes active on average; {} of {} branches diverge\n~{} instructions: {}",
        count(report.warps()),
        report.occupancy.warps_per_block,
        number(counters.working_lanes / total),
        report.device.warp_size,
        count(counters.divergent_branches),
        count(counters.branches),
        count(total),
        mix.join(", "),
    )
}

fn occupancy(report: &LaunchReport) -> String {
    let estimated = if report.are_registers_given { "" } else { "~" };
    let spilled = if report.spilled_registers > 0 {
        format!(" (~{} more spilled)", report.spilled_registers)
    } else {
        String::new()
    };
    format!(
        "{} possible ({} blocks in an SM, limited by {}), ~{} achieved; {} waves\n{estimated}{} registers in a thread{spilled}, {} bytes of shared memory in a block",
        percent(report.theoretical_occupancy()),
        report.occupancy.blocks(),
        report.occupancy.limiter_in_words(),
        percent(report.achieved_occupancy()),
        number(report.waves()),
        report.registers,
        report.shared_bytes,
    )
}

fn stalls(report: &LaunchReport) -> String {
    let share = |stall: Stall| report.cost.stalls[stall as usize] / report.cost.warp_cycles();
    let worst = report.cost.worst_stalls().into_iter().take(3).filter(|&stall| share(stall) >= 0.05);
    worst
        .map(|stall| format!("{} {} ({stall})", percent(share(stall)), stall.in_words()))
        .collect::<Vec<_>>()
        .join("\n")
}

fn busy(report: &LaunchReport) -> String {
    let units = report.busiest_units().into_iter().take(4).filter(|&unit| report.utilization(unit) >= 0.005);
    units
        .map(|unit| format!("{} {}", unit.in_words(), percent(report.utilization(unit))))
        .collect::<Vec<_>>()
        .join(", ")
}

fn roofline(report: &LaunchReport) -> String {
    let (peak_bytes, peak_flops) = (report.device.peak_gb_per_s(), report.peak_gflop_per_s());
    let bandwidth = format!("{} of {peak_bytes:.0} GB/s", number(report.dram_bytes() / report.nanoseconds()));
    let rate = format!("{} of {peak_flops:.0} GFLOP/s", number(report.flops() / report.nanoseconds()));
    match (report.flops(), report.dram_bytes()) {
        (0.0, 0.0) => String::new(),
        (0.0, _) => format!("{bandwidth}, with no floating-point arithmetic"),
        (_, 0.0) => format!("{rate}, with no DRAM traffic"),
        (flops, bytes) => {
            let (intensity, ridge) = (flops / bytes, peak_flops / peak_bytes);
            let roof = if intensity < ridge { "memory" } else { "compute" };
            format!(
                "{rate}, {bandwidth}; {} flop per byte is under the {roof} roof (they meet at {})",
                number(intensity),
                number(ridge)
            )
        }
    }
}

pub fn basis(report: &LaunchReport) -> String {
    let blocks = report.config.grid.count();
    let counted = match report.coverage {
        Coverage::Exact => "Counters are exact.".into(),
        Coverage::Sampled { blocks: sampled, has_cut_loops } => {
            let loops = if has_cut_loops { ", and from some trips of long loops" } else { "" };
            format!("Counters are SAMPLED from {sampled} of {blocks} blocks{loops}; `--exact` counts all.")
        }
        Coverage::Repeated => "Counters are SAMPLED from an earlier launch; `--exact` counts all.".into(),
    };
    let sample = if report.simulated_share < 0.999 {
        format!(", a sample of {}% of its work", number((report.simulated_share * 100.0).max(0.01)))
    } else {
        String::new()
    };
    let library = match report.emulated_share {
        share if share < 0.1 => String::new(),
        share => format!(
            " The time is too long: {} of the instructions imitate texture or tensor units.",
            percent(share)
        ),
    };
    format!(
        "{counted} Time is modelled from {} block(s) on one SM{sample}, with {} scheduling.{library}",
        report.simulated_blocks, report.scheduling
    )
}

/// Without its comment, and with nothing that a terminal would act on.
fn shortened(source: &str, width: usize) -> String {
    let code = source.split(" //").next().unwrap_or_default().trim_end().replace(char::is_control, " ");
    if code.chars().count() <= width { code } else { code.chars().take(width - 1).chain(['…']).collect() }
}
