//! A report's figures under Nsight Compute's names. Those that it has no name for start with `minicuda__`.

use strum::IntoEnumIterator;

use super::watch::{LINE_BYTES, SECTOR_BYTES};
use super::{Class, Cost, Counters, LaunchReport, LineReport, Memory, Stall, Unit};
use crate::AccessKind::{Atomic, Read, Write};

#[derive(Default)]
struct Metrics(Vec<(String, f64)>);

impl LaunchReport {
    pub fn metrics(&self) -> Vec<(String, f64)> {
        let mut metrics = Metrics::default();
        metrics.of_launch(self);
        metrics.of_counters(&self.counters);
        metrics.of_model(self);
        metrics.of_cost(&self.cost);
        metrics.0
    }

    /// Those of one of its lines.
    pub fn line_metrics(&self, line: &LineReport) -> Vec<(String, f64)> {
        let mut metrics = Metrics::default();
        metrics.of_counters(&line.counters);
        metrics.of_cost(&line.cost);
        metrics.percent("minicuda__warp_cycles.pct", line.cost.warp_cycles(), self.cost.warp_cycles());
        metrics.0
    }
}

impl Metrics {
    fn of_launch(&mut self, report: &LaunchReport) {
        let (blocks, threads) = (report.config.grid.count() as f64, report.config.block.count() as f64);
        self.count("launch__grid_size", blocks);
        self.count("launch__block_size", threads);
        self.count("launch__thread_count", blocks * threads);
        self.count("launch__registers_per_thread", report.registers.into());
        self.count("minicuda__spilled_registers_per_thread", report.spilled_registers.into());
        self.count(
            "launch__shared_mem_per_block_static",
            (report.shared_bytes - report.config.shared_bytes) as f64,
        );
        self.count("launch__shared_mem_per_block_dynamic", report.config.shared_bytes as f64);
        for (name, (_, limit)) in
            ["warps", "registers", "shared_mem", "blocks"].iter().zip(report.occupancy.limits)
        {
            let limit = limit.unwrap_or(report.device.max_blocks_per_multiprocessor);
            self.count(format!("launch__occupancy_limit_{name}"), limit.into());
        }
        self.ratio("launch__waves_per_multiprocessor", report.waves(), 1.0);
        self.count("sm__maximum_warps_avg_per_active_cycle", report.occupancy.warps().into());
        self.percent("sm__maximum_warps_per_active_cycle_pct", report.theoretical_occupancy(), 1.0);
        self.count("smsp__warps_launched.sum", report.warps());
        self.ratio(
            "smsp__average_inst_executed_per_warp.ratio",
            report.counters.warp_instructions(),
            report.warps(),
        );
        self.count("minicuda__ir_inst_executed.sum", report.ir_instructions);
    }

    fn of_counters(&mut self, counters: &Counters) {
        let (instructions, branches) = (counters.warp_instructions(), counters.branches);
        self.count("smsp__inst_executed.sum", instructions);
        self.count("smsp__thread_inst_executed.sum", counters.active_lanes);
        self.ratio("smsp__thread_inst_executed_per_inst_executed.ratio", counters.active_lanes, instructions);
        self.ratio("derived__avg_thread_executed_true", counters.working_lanes, instructions);
        self.count("smsp__sass_branch_targets.sum", branches);
        self.count("smsp__branch_targets_threads_divergent", counters.divergent_branches);
        self.percent(
            "smsp__sass_average_branch_targets_threads_uniform.pct",
            branches - counters.divergent_branches,
            branches,
        );
        for class in Class::iter() {
            self.count(format!("minicuda__inst_executed_{class}.sum"), counters.instructions[class as usize]);
        }
        self.count("minicuda__flops_fp32.sum", counters.flops[0]);
        self.count("minicuda__flops_fp64.sum", counters.flops[1]);
        self.of_cached_memory(counters);
        self.of_shared_memory(counters);
        let constant = counters.traffic(Memory::Constant, Read);
        self.count("idc__requests.sum", constant.requests);
        self.count("minicuda__constant_passes.sum", constant.passes);
    }

    fn of_cached_memory(&mut self, counters: &Counters) {
        let kinds = [(Read, "ld"), (Write, "st"), (Atomic, "atom")];
        let cached = kinds.map(|kind| (Memory::Global, kind)).into_iter();
        for (memory, (kind, op)) in cached.chain(kinds[..2].iter().map(|&kind| (Memory::Local, kind))) {
            let (traffic, which) = (counters.traffic(memory, kind), format!("mem_{memory}_op_{op}"));
            self.count(format!("l1tex__t_requests_pipe_lsu_{which}.sum"), traffic.requests);
            self.count(format!("l1tex__t_sectors_pipe_lsu_{which}.sum"), traffic.sectors);
            self.count(format!("minicuda__sectors_ideal_{which}.sum"), traffic.ideal_sectors);
            self.ratio(
                format!("l1tex__average_t_sectors_per_request_pipe_lsu_{which}.ratio"),
                traffic.sectors,
                traffic.requests,
            );
            let fetched = traffic.sectors * SECTOR_BYTES as f64;
            self.percent(
                format!("smsp__sass_average_data_bytes_per_sector_{which}.pct"),
                traffic.bytes,
                fetched,
            );
        }
        let atomics = counters.traffic(Memory::Global, Atomic);
        self.count("minicuda__atomic_conflicts_mem_global.sum", atomics.extra_passes());
        self.count(
            "l1tex__t_output_wavefronts_pipe_lsu_mem_global_op_ld.sum",
            counters.traffic(Memory::Global, Read).lookups,
        );
        let passes = [Memory::Global, Memory::Local, Memory::Shared]
            .map(|memory| counters.plain_traffic(memory).passes);
        self.count("l1tex__data_pipe_lsu_wavefronts.sum", passes.iter().sum());
    }

    fn of_shared_memory(&mut self, counters: &Counters) {
        let mut total = counters.plain_traffic(Memory::Shared);
        total.add(counters.traffic(Memory::Shared, Atomic), 1.0);
        for (kind, op) in [(Read, "ld"), (Write, "st"), (Atomic, "atom")] {
            let traffic = counters.traffic(Memory::Shared, kind);
            self.count(format!("smsp__inst_executed_op_shared_{op}.sum"), traffic.requests);
            self.count(format!("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{op}.sum"), traffic.passes);
            self.count(
                format!("l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{op}.sum"),
                traffic.extra_passes(),
            );
        }
        self.count("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", total.extra_passes());
        self.count("memory_l1_wavefronts_shared", total.passes);
        self.count("memory_l1_wavefronts_shared_ideal", total.ideal_passes);
        self.percent(
            "smsp__sass_average_data_bytes_per_wavefront_mem_shared.pct",
            total.bytes,
            total.passes * LINE_BYTES as f64,
        );
    }

    fn of_model(&mut self, report: &LaunchReport) {
        let nanoseconds = report.nanoseconds();
        self.count("gpu__time_duration.sum", nanoseconds);
        self.count("sm__cycles_elapsed.max", nanoseconds * report.device.clock_ghz());
        self.count("sm__cycles_active.max", report.cycles);
        self.percent("sm__warps_active.avg.pct_of_peak_sustained_active", report.achieved_occupancy(), 1.0);
        self.ratio("dram__bytes.sum.per_second", report.dram_bytes() * 1e9, nanoseconds);
        self.ratio("minicuda__flops.sum.per_second", report.flops() * 1e9, nanoseconds);
        self.ratio("minicuda__flops_per_dram_byte.ratio", report.flops(), report.dram_bytes());
        for unit in Unit::iter() {
            let name = match unit {
                Unit::HostLink => "pcie__throughput",
                Unit::Dram => "dram__throughput",
                Unit::L2 => "lts__throughput",
                Unit::LoadStore => "l1tex__throughput",
                Unit::Atomics => "lts__d_atomic_input_cycles_active",
                Unit::Issue => "smsp__issue_active",
                Unit::Integer => "sm__pipe_alu_cycles_active",
                Unit::Fp32 => "sm__pipe_fma_cycles_active",
                Unit::Fp64 => "sm__pipe_fp64_cycles_active",
                Unit::Special => "sm__inst_executed_pipe_xu",
            };
            self.percent(format!("{name}.avg.pct_of_peak_sustained_elapsed"), report.utilization(unit), 1.0);
        }
    }

    fn of_cost(&mut self, cost: &Cost) {
        self.percent("l1tex__t_sector_hit_rate.pct", cost.l1_hits, cost.l1_sectors);
        self.percent("lts__t_sector_hit_rate.pct", cost.l2_hits, cost.l2_sectors);
        self.count("lts__t_sectors.sum", cost.l2_sectors);
        self.count("dram__bytes_read.sum", cost.dram_bytes[0]);
        self.count("dram__bytes_write.sum", cost.dram_bytes[1]);
        for stall in Stall::iter() {
            let name = format!("smsp__warp_issue_stalled_{stall}_per_warp_active.pct");
            self.percent(name, cost.stalls[stall as usize], cost.warp_cycles());
        }
    }

    fn count(&mut self, name: impl Into<String>, value: f64) {
        self.0.push((name.into(), value.round()));
    }

    /// As in Nsight Compute, it is 0 if there is nothing to divide by.
    fn ratio(&mut self, name: impl Into<String>, part: f64, whole: f64) {
        self.0.push((name.into(), if whole > 0.0 { part / whole } else { 0.0 }));
    }

    fn percent(&mut self, name: impl Into<String>, part: f64, whole: f64) {
        self.ratio(name, part * 100.0, whole);
    }
}
