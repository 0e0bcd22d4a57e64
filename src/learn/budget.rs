//! Budgets on the profiler's counters. These are counted and not timed, so every machine gives the same mark.

use std::collections::BTreeMap;
use std::sync::Arc;

use minicuda_compiler::diagnostic::Diagnostic;
use minicuda_compiler::ir::Module;
use minicuda_compiler::source::Span;
use minicuda_vgpu::profiler::{Counters, LaunchReport, Memory};
use minicuda_vgpu::{AccessKind, Meter};
use serde::{Deserialize, Serialize};

use super::manifest::{Case, one_point};

const MOST_LINES_BLAMED: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub counter: Counter,
    min: Option<f64>,
    max: Option<f64>,
    /// Otherwise it holds for each case.
    case: Option<String>,
    #[serde(default = "one_point")]
    pub points: f64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Counter {
    SectorsPerRequest,
    GlobalSectors,
    GlobalLoads,
    GlobalAtomics,
    BankConflicts,
    SharedRequests,
    LocalRequests,
    ActiveLanes,
    DivergentBranches,
    Instructions,
    IrInstructions,
    SharedBytes,
    Occupancy,
}

/// What was counted in one case.
pub struct Counts<'a> {
    pub module: &'a Module,
    pub reports: Vec<Arc<LaunchReport>>,
    pub meter: Meter,
}

/// A counter's value is `amount / per`. `waste` ranks the lines: it is what a better line would save.
#[derive(Clone, Copy, Default)]
struct Reading {
    amount: f64,
    per: Option<f64>,
    waste: f64,
}

impl Budget {
    pub fn applies_to(&self, case: &Case) -> bool {
        self.case.as_ref().is_none_or(|name| *name == case.name)
    }

    pub fn problem(&self, cases: &[Case]) -> Option<String> {
        let bounds: Vec<_> = self.min.into_iter().chain(self.max).collect();
        let problem = if bounds.is_empty() || bounds.iter().any(|bound| !bound.is_finite()) {
            "needs a number as its `min` or `max`"
        } else if !cases.iter().any(|case| self.applies_to(case)) {
            "names a case that is not there"
        } else {
            return None;
        };
        Some(format!("the budget on `{}` {problem}", self.counter))
    }

    /// "at most 4 sectors per request, in `large`"
    pub fn name(&self) -> String {
        let case = self.case.as_ref().map(|case| format!(", in `{case}`")).unwrap_or_default();
        format!("{} {}{case}", self.bounds(), self.counter.unit())
    }

    fn bounds(&self) -> String {
        let bounds = [("at least", self.min), ("at most", self.max)].into_iter();
        bounds
            .filter_map(|(words, bound)| Some(format!("{words} {}", bound?)))
            .collect::<Vec<_>>()
            .join(" and ")
    }

    /// By how much it is missed, and which lines cost the most. `None` if it is kept.
    pub fn miss(&self, counts: &Counts) -> Option<Diagnostic> {
        let (value, mut lines) = self.counter.measure(counts)?;
        if self.min.is_none_or(|min| value >= min) && self.max.is_none_or(|max| value <= max) {
            return None;
        }
        lines.sort_by(|(_, a), (_, b)| b.waste.total_cmp(&a.waste));
        let is_notable = |(_, line): &&(Span, Reading)| line.waste > 0.0 || lines[0].1.waste == 0.0;
        let blamed =
            lines.iter().filter(|(_, line)| line.amount > 0.0).filter(is_notable).take(MOST_LINES_BLAMED);
        let mut blamed =
            blamed.map(|(span, line)| (whole_line(counts.module, *span), self.counter.cost(*line)));
        let message =
            format!("{} {}, but the budget is {}", rounded(value), self.counter.unit(), self.bounds());
        let (span, label) = blamed.next().unzip();
        let error = Diagnostic::error("budget", span.unwrap_or(Span::NOWHERE), message);
        Some(Diagnostic { label, related: blamed.collect(), ..error })
    }
}

impl Counter {
    fn unit(self) -> &'static str {
        match self {
            Counter::SectorsPerRequest => "sectors per request",
            Counter::GlobalSectors => "sectors of global memory",
            Counter::GlobalLoads => "loads from global memory",
            Counter::GlobalAtomics => "atomics on global memory",
            Counter::BankConflicts => "bank conflicts",
            Counter::SharedRequests => "requests to shared memory",
            Counter::LocalRequests => "requests to local memory",
            Counter::ActiveLanes => "active lanes per instruction",
            Counter::DivergentBranches => "divergent branches",
            Counter::Instructions => "warp instructions",
            Counter::IrInstructions => "executed IR instructions",
            Counter::SharedBytes => "bytes of shared memory per block",
            Counter::Occupancy => "percent occupancy",
        }
    }

    /// The value over all the case's launches, and each line's part. `None` for an average of nothing.
    fn measure(self, counts: &Counts) -> Option<(f64, Vec<(Span, Reading)>)> {
        let lines = match self {
            Counter::IrInstructions => {
                counts.meter.by_line.iter().map(|(&span, &n)| (span, total(n as f64))).collect()
            }
            Counter::SharedBytes | Counter::Occupancy => return self.of_worst_launch(counts),
            _ => self.by_line(counts),
        };
        let sum = lines.values().fold(Reading::default(), |sum, &line| sum.plus(line));
        Some((sum.value()?, lines.into_iter().collect()))
    }

    fn by_line(self, counts: &Counts) -> BTreeMap<Span, Reading> {
        let mut lines = BTreeMap::<Span, Reading>::new();
        for report in &counts.reports {
            for line in &report.lines {
                let file = counts.module.sources.iter().find(|(_, file)| file.name == line.file);
                let span =
                    file.map_or(Span::NOWHERE, |(file, _)| Span { file, line: line.line, column: 0, len: 0 });
                let sum = lines.entry(span).or_default();
                *sum = sum.plus(self.read(&line.counters, report.device.warp_size.into()));
            }
        }
        lines
    }

    fn read(self, counters: &Counters, warp_size: f64) -> Reading {
        let (global, shared) =
            (counters.plain_traffic(Memory::Global), counters.plain_traffic(Memory::Shared));
        let (instructions, lanes) = (counters.warp_instructions(), counters.working_lanes);
        match self {
            Counter::SectorsPerRequest => Reading {
                amount: global.sectors,
                per: Some(global.requests),
                waste: global.sectors - global.ideal_sectors,
            },
            Counter::ActiveLanes => {
                Reading { amount: lanes, per: Some(instructions), waste: instructions * warp_size - lanes }
            }
            Counter::GlobalSectors => total(global.sectors),
            Counter::GlobalLoads => total(counters.traffic(Memory::Global, AccessKind::Read).lanes),
            Counter::GlobalAtomics => total(counters.traffic(Memory::Global, AccessKind::Atomic).lanes),
            Counter::BankConflicts => total(shared.extra_passes()),
            Counter::SharedRequests => {
                total(shared.requests + counters.traffic(Memory::Shared, AccessKind::Atomic).requests)
            }
            Counter::LocalRequests => total(counters.plain_traffic(Memory::Local).requests),
            Counter::DivergentBranches => total(counters.divergent_branches),
            _ => total(instructions),
        }
    }

    /// These belong to a launch as a whole. Its shared arrays are the lines to blame, or else the kernel itself.
    fn of_worst_launch(self, counts: &Counts) -> Option<(f64, Vec<(Span, Reading)>)> {
        let values = counts.reports.iter().map(|report| match self {
            Counter::Occupancy => 100.0 * report.theoretical_occupancy(),
            _ => report.shared_bytes as f64,
        });
        let worst = values.reduce(if self == Counter::Occupancy { f64::min } else { f64::max })?;
        let arrays =
            counts.module.globals.values().filter(|it| it.space == minicuda_compiler::ir::Space::Shared);
        Some((
            worst,
            arrays.map(|array| (counts.module.user_span(array.loc), total(array.size as f64))).collect(),
        ))
    }

    fn cost(self, line: Reading) -> String {
        let value = rounded(line.value().unwrap_or(0.0));
        match (self, line.per) {
            (Counter::SectorsPerRequest, Some(requests)) => {
                let ideal = rounded((line.amount - line.waste) / requests);
                format!("{value} sectors in each of {requests} requests, where {ideal} would do")
            }
            (_, Some(instructions)) => format!("{value} active lanes in each of {instructions} instructions"),
            (Counter::Occupancy, _) => format!("{value} {}", Counter::SharedBytes.unit()),
            _ => format!("{value} {}", self.unit()),
        }
    }
}

impl Reading {
    fn plus(self, other: Reading) -> Reading {
        let per = other.per.map(|per| per + self.per.unwrap_or(0.0));
        Reading { amount: self.amount + other.amount, per, waste: self.waste + other.waste }
    }

    fn value(self) -> Option<f64> {
        self.per.map_or(Some(self.amount), |per| (per > 0.0).then(|| self.amount / per))
    }
}

fn total(amount: f64) -> Reading {
    Reading { amount, per: None, waste: amount }
}

fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

fn whole_line(module: &Module, span: Span) -> Span {
    let text = module.sources.get(span.file).and_then(|file| file.line(span.line)).unwrap_or_default();
    let indent = text.chars().take_while(|c| c.is_whitespace()).count();
    Span { column: indent as u32 + 1, len: text.trim().chars().count() as u32, ..span }
}
