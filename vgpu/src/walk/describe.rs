//! From logs to a [`Walk`]: bits become text, and addresses become places in named arrays.

use minicuda_compiler::ir::{Operand, ParamKind, Space, Type};

use super::log::{Addresses, Entry, Log, Values};
use super::variables::{Variables, float_text};
use super::{Access, Assignment, Mark, Number, Recorder, Waiting, Walk, WalkStep, WarpWalk};
use crate::launch::Launch;
use crate::memory::address::{SHARED_BASE, space_of, window_offset};
use crate::profiler::Anatomy;
use crate::{AccessKind, LaneMask, Memory};

/// Offsets are counted from a multiple of this, so that they keep their sectors and banks.
const ORIGIN_ALIGN: u64 = 256;

struct Describer<'a> {
    launch: &'a Launch<'a>,
    memory: &'a Memory,
    variables: &'a Variables,
    /// The kernel's shared variables, by address.
    shared: Vec<(u64, &'a str)>,
}

pub fn describe(recorder: Recorder, ordinal: u64, memory: &Memory) -> Walk {
    let Recorder { launch, listing, variables, kept, .. } = recorder;
    let describer = Describer { launch, memory, variables: &variables, shared: shared_variables(launch) };
    let (mut warps, mut marks) = (Vec::new(), Vec::new());
    for (block, logs) in kept {
        for (warp, log) in (0..).zip(logs).filter(|(_, log)| !log.entries.is_empty()) {
            for found in &log.found {
                if let Some(step) =
                    found.step.checked_sub(log.first).filter(|&step| step < log.entries.len() as u64)
                {
                    let (code, message, span, lanes) =
                        (found.code, found.message.clone(), found.span, found.lanes);
                    marks.push(Mark { code, message, span, warp: warps.len(), step: step as usize, lanes });
                }
            }
            warps.push(describer.warp(block, warp, log));
        }
    }
    Walk {
        module: launch.program.module().clone(),
        kernel: launch.func.source_name().into(),
        signature: launch.func.name.clone(),
        ordinal,
        grid: launch.config.grid,
        block: launch.config.block,
        warp_size: launch.profile.warp_size,
        listing,
        variables: variables.all.into_iter().collect(),
        warps,
        marks,
    }
}

impl Describer<'_> {
    fn warp(&self, block: u64, warp: u32, log: Log) -> WarpWalk {
        let (config, width) = (self.launch.config, self.launch.profile.warp_size);
        WarpWalk {
            block: config.grid.position(block),
            warp,
            lanes: LaneMask::below(width.min(config.block.count() as u32 - warp * width)),
            steps_before: log.first,
            steps_after: log.count - log.first - log.entries.len() as u64,
            steps: log.entries.iter().map(|entry| self.step(entry)).collect(),
        }
    }

    fn step(&self, entry: &Entry) -> WalkStep {
        WalkStep {
            row: entry.row,
            active: entry.active,
            waiting: entry.waiting.iter().map(|&(lanes, row, why)| Waiting { lanes, row, why }).collect(),
            assigned: entry.assigned.iter().map(|values| self.assignment(values)).collect(),
            accesses: entry.accesses.iter().map(|addresses| self.access(addresses)).collect(),
            taken: entry.taken,
        }
    }

    fn assignment(&self, &Values { variable, ty, lanes, ref bits }: &Values) -> Assignment {
        let is_uniform = lanes.iter().all(|lane| bits[lane] == bits[lanes.lowest()]);
        let text = |lane: usize| match (ty, self.variables.number(variable, ty, bits[lane])) {
            (Type::Ptr, _) => self.pointer(bits[lane]),
            (Type::Pred, _) => (bits[lane] != 0).to_string(),
            _ if ty == Type::I64 && self.variables.is_unsigned(variable) => bits[lane].to_string(),
            (_, Number::Int(value)) => value.to_string(),
            (_, Number::Float(value)) => float_text(value),
        };
        Assignment {
            variable,
            lanes,
            values: lanes.iter().take(if is_uniform { 1 } else { usize::MAX }).map(text).collect(),
        }
    }

    fn pointer(&self, address: u64) -> String {
        match (self.object_at(address), space_of(address)) {
            _ if address == 0 => "null".into(),
            (Some((name, start)), _) if start == address => format!("→{name}"),
            (Some((name, start)), _) => format!("→{name}+{}B", address.wrapping_sub(start) as i64),
            (None, Space::Global) => "→?".into(),
            (None, space) => format!("→{space}"),
        }
    }

    fn access(&self, &Addresses { kind, space, lanes, size, pieces, ref by_lane }: &Addresses) -> Access {
        let first = by_lane[lanes.lowest()];
        let (name, start) = self.object_at(first).unwrap_or(("unknown memory", first));
        let origin = start / ORIGIN_ALIGN * ORIGIN_ALIGN;
        let offset = |address: u64| match space {
            Space::Shared => (window_offset(address).wrapping_sub(window_offset(origin)) as i32).into(),
            _ => address.wrapping_sub(origin) as i64,
        };
        let offsets: Vec<i64> = by_lane.iter().map(|&address| offset(address)).collect();
        Access {
            kind: match kind {
                AccessKind::Read => "load",
                AccessKind::Write => "store",
                AccessKind::Atomic => "atomic",
            },
            space: space.to_string(),
            name: name.into(),
            start: offset(start),
            size,
            pieces,
            lanes,
            anatomy: Anatomy::of(self.launch.profile, kind, space, lanes, &offsets, size),
            offsets: lanes.iter().map(|lane| offsets[lane]).collect(),
        }
    }

    /// The name and address of the array that an address is in, or has just run off the end of.
    fn object_at(&self, address: u64) -> Option<(&str, u64)> {
        if space_of(address) == Space::Shared {
            let address = SHARED_BASE + window_offset(address);
            let &(start, name) =
                self.shared.iter().rfind(|&&(start, _)| start <= address).or(self.shared.first())?;
            return Some((name, start));
        }
        let allocation = self
            .memory
            .allocation(address)
            .or_else(|| self.memory.allocation(address.checked_sub(ORIGIN_ALIGN)?))?;
        Some((
            self.parameter_for(allocation.address).or(allocation.name.as_deref()).unwrap_or("memory"),
            allocation.address,
        ))
    }

    /// An allocation is best known by what this kernel calls it.
    fn parameter_for(&self, address: u64) -> Option<&str> {
        let Launch { func, kernel, params, .. } = self.launch;
        let is_given =
            |&offset: &u32| params[offset as usize..].first_chunk() == Some(&address.to_le_bytes());
        let (param, _) =
            func.params.iter().zip(&kernel.param_offsets).find(|(_, offset)| is_given(offset))?;
        func.values[param.value]
            .name
            .as_deref()
            .filter(|_| !matches!(param.kind, ParamKind::Aggregate { .. }))
    }
}

fn shared_variables<'a>(launch: &Launch<'a>) -> Vec<(u64, &'a str)> {
    let module = launch.setting.module;
    let operands = launch.kernel.functions.iter().flat_map(|&id| module.functions[id].operands());
    let globals =
        operands.filter_map(|operand| if let Operand::Global(id) = operand { Some(id) } else { None });
    let shared = globals.filter(|&id| module.globals[id].space == Space::Shared);
    let short =
        |name: &'a str| name.rsplit("::").next().and_then(|name| name.split('.').next()).unwrap_or(name);
    let mut variables: Vec<_> =
        shared.map(|id| (launch.kernel.addresses[id], short(&module.globals[id].name))).collect();
    variables.sort_unstable();
    variables.dedup();
    variables
}
