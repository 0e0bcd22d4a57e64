//! The observer that writes the logs, and notices what is being searched for.
//!
//! Events come before their instruction runs. So a result is read at the *next* step of its path, which also
//! serves for calls and shuffles, whose results arrive late.

mod search;

use std::collections::BTreeMap;
use std::path::Path;

use minicuda_compiler::ir::{FuncId, Function, Inst, Op, Space, Value};
use minicuda_compiler::source::Span;

use super::listing::is_users;
use super::log::{Addresses, Entry, Found, Log, Values};
use super::variables::Variables;
use super::{Listing, Options, Search, Variable};
use crate::interp::Position;
use crate::launch::Launch;
use crate::memory::address::window_offset;
use crate::{Dim3, Fault, LaneMask, MemoryAccess, Observer, Step};

/// Blocks that wait for each other are all open at once, and only so many are searched.
const MOST_OPEN: usize = 256;
/// No more blocks are kept for their findings.
const MOST_KEPT: usize = 24;

pub struct Recorder<'a> {
    pub(super) launch: &'a Launch<'a>,
    options: &'a Options,
    pub(super) listing: Listing,
    pub(super) variables: Variables,
    /// The blocks to keep in any case, sorted.
    pub chosen: Vec<u64>,
    /// `None` once it has succeeded.
    search: Option<&'a Search>,
    /// May the sanitizer find something?
    pub is_checked: bool,
    /// By row: is it on the line that is searched for?
    pub(super) is_on_line: Vec<bool>,
    /// The row of the barrier at which some of the current block's lanes wait.
    barrier: Option<u32>,
    has_split_barrier: bool,
    block: u64,
    current: Vec<Log>,
    suspended: BTreeMap<u64, Vec<Log>>,
    pub(super) kept: BTreeMap<u64, Vec<Log>>,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(
        launch: &'a Launch<'a>,
        options: &'a Options,
        chosen: Vec<u64>,
        search: Option<&'a Search>,
    ) -> Self {
        let listing = Listing::new(launch.module, &launch.kernel.functions);
        let own_file = launch.module.sources.get(launch.module.user_span(launch.func.loc).file);
        let is_on_line = listing.rows.iter().map(|row| match search {
            Some(Search::Line { file: Some(file), line, .. }) => {
                row.line == *line && Path::new(&row.file).ends_with(file)
            }
            Some(Search::Line { line, .. }) => {
                row.line == *line && own_file.is_some_and(|file| file.name == row.file)
            }
            _ => false,
        });
        let is_on_line: Vec<bool> = is_on_line.collect();
        let search =
            search.filter(|search| matches!(search, Search::NonFinite) || is_on_line.contains(&true));
        let variables = Variables::new(launch.module, &launch.kernel.functions);
        let (current, suspended, kept) = Default::default();
        Self {
            launch,
            options,
            listing,
            variables,
            chosen,
            search,
            is_checked: false,
            is_on_line,
            barrier: None,
            has_split_barrier: false,
            block: 0,
            current,
            suspended,
            kept,
        }
    }

    /// Must it see every block?
    pub fn is_searching(&self) -> bool {
        self.search.is_some()
    }

    /// Notes that something has turned up at the latest step of a warp of the current block.
    pub fn mark(&mut self, warp: u32, lanes: LaneMask, code: &'static str, span: Span, message: String) {
        if let Some(log) = self.current.get_mut(warp as usize) {
            log.found.push(Found { code, message, span, step: log.count.saturating_sub(1), lanes });
        }
    }

    /// The launch is over, though some blocks may not have ended.
    pub(super) fn finish(&mut self, fault: Option<&Fault>) {
        let (config, width) = (self.launch.config, self.launch.profile.warp_size);
        if let Some(fault) = fault {
            self.block_resume(fault.block);
            let (thread, span) =
                (config.block.index_of(fault.thread) as u32, self.launch.module.user_span(fault.loc));
            self.mark(
                thread / width,
                LaneMask(1 << (thread % width)),
                "fault",
                span,
                "the kernel fails here".into(),
            );
        }
        self.close();
        while let Some((block, logs)) = self.suspended.pop_first() {
            (self.block, self.current) = (block, logs);
            self.close();
        }
    }

    fn close(&mut self) {
        let mut logs = std::mem::take(&mut self.current);
        let has_finding = self.kept.len() < MOST_KEPT && logs.iter().any(|log| !log.found.is_empty());
        if !logs.is_empty() && (has_finding || self.chosen.binary_search(&self.block).is_ok()) {
            logs.iter_mut().for_each(Log::settle);
            self.kept.insert(self.block, logs);
        }
    }

    fn is_watching(&self) -> bool {
        self.is_checked || self.search.is_some()
    }

    fn log(&mut self, step: &Step) -> Option<&mut Log> {
        let is_wanted = self.options.warp.is_none_or(|warp| warp == step.warp());
        self.current.get_mut(step.warp() as usize).filter(|_| is_wanted)
    }

    /// Adds a step at this row. False if there is no room for it.
    fn add_step(&mut self, step: &Step, row: u32) -> bool {
        let (limit, is_watching) = (self.options.steps, self.is_watching());
        let Some(log) = self.log(step) else { return false };
        if !log.has_room(limit, is_watching) {
            log.count += 1;
            return false;
        }
        let waiting = step
            .others()
            .filter_map(|(lanes, places, why)| Some((lanes, self.first_row(places)?, why)))
            .collect();
        let (assigned, accesses) = Default::default();
        let entry = Entry { row, active: step.active(), waiting, assigned, accesses, taken: None };
        self.current[step.warp() as usize].push(entry, limit);
        true
    }

    /// Marks the first lanes that come to one barrier while others wait at another.
    fn look_at_barrier(&mut self, step: &Step, row: u32) {
        let Some(inst) = step.inst().filter(|inst| inst.op.is_barrier()) else { return };
        let other = *self.barrier.get_or_insert(row);
        if other != row && !std::mem::replace(&mut self.has_split_barrier, true) {
            let line = self.listing.rows[other as usize].line;
            let message =
                format!("these lanes wait at this barrier, while others wait at the one on line {line}");
            let span = self.launch.module.user_span(inst.loc);
            self.mark(step.warp(), step.active(), "barrier-divergence", span, message);
        }
    }

    fn first_row(&self, mut places: impl Iterator<Item = Position>) -> Option<u32> {
        places.find_map(|position| self.listing.row_of(position))
    }

    /// Reads the values that the step's lanes have just been given.
    fn read_arrivals(&mut self, step: &Step) {
        let (function, block, index) = step.position();
        let func = &self.launch.module.functions[function];
        let (block, is_entry) = (&func.blocks[block], block == Function::ENTRY);
        match index.checked_sub(1).map(|previous| &block.insts[previous]) {
            Some(inst) => {
                inst.results.iter().for_each(|&value| self.assign(step, function, value));
                if let Some(Search::NonFinite) = self.search {
                    self.look_for_nonfinite(step, inst);
                }
            }
            None if is_entry => func.params.iter().for_each(|param| self.assign(step, function, param.value)),
            None => block.phis.iter().for_each(|phi| self.assign(step, function, phi.result)),
        }
    }

    fn assign(&mut self, step: &Step, function: FuncId, value: Value) {
        if let Some(variable) = self.variables.of_value(function, value) {
            let (ty, bits) = (step.type_of(value.into()), step.read_lanes(value.into()));
            let bits = bits[..self.launch.profile.warp_size as usize].into();
            self.current[step.warp() as usize].assign(Values { variable, ty, lanes: step.active(), bits });
        }
    }

    /// A store to a variable in local memory assigns one of its elements in each lane.
    fn assign_element(&mut self, step: &Step, access: &MemoryAccess, stored: &Inst) {
        let (mut rest, ty) = (access.lanes, step.type_of(stored.args[1]));
        while !rest.is_empty() {
            let address = access.addresses[rest.lowest()];
            let lanes = rest.filter(|lane| access.addresses[lane] == address);
            rest -= lanes;
            let holds = |&(.., start, size): &(_, _, u64, u64)| {
                (start..start + size).contains(&window_offset(address))
            };
            let Some((function, slot, start, size)) = step.slots().find(holds) else { continue };
            let func = &self.launch.module.functions[function];
            let index =
                (size > access.size).then(|| format!("[{}]", (window_offset(address) - start) / access.size));
            let name = format!("{}{}", func.slots[slot].name, index.unwrap_or_default());
            let is_named = name.starts_with(char::is_alphabetic) && is_users(self.launch.module, function);
            if let Some(variable) = is_named
                .then(|| self.variables.of_element(Variable { name, function: func.name.clone() }))
                .flatten()
            {
                let bits = step.read_lanes(stored.args[1])[..access.addresses.len()].into();
                self.current[step.warp() as usize].assign(Values { variable, ty, lanes, bits });
            }
        }
    }
}

impl Observer for Recorder<'_> {
    fn block_begin(&mut self, block: Dim3) {
        self.block_resume(block);
        let is_searched = self.is_watching() && self.suspended.len() < MOST_OPEN;
        if is_searched || self.chosen.binary_search(&self.block).is_ok() {
            self.current.resize_with(self.launch.warps_per_block() as usize, Log::default);
        }
    }

    fn block_resume(&mut self, block: Dim3) {
        let logs = std::mem::take(&mut self.current);
        self.suspended.extend((!logs.is_empty()).then_some((self.block, logs)));
        (self.block, self.barrier) = (self.launch.config.grid.index_of(block), None);
        self.current = self.suspended.remove(&self.block).unwrap_or_default();
    }

    fn block_end(&mut self, _block: Dim3) {
        self.close();
    }

    fn instruction(&mut self, step: &Step) {
        let (limit, is_watching) = (self.options.steps, self.is_watching());
        let Some(has_room) = self.log(step).map(|log| log.has_room(limit, is_watching)) else { return };
        let Some(row) = self.listing.row_of(step.position()) else {
            // Of our library, only what involves other threads or their memory is shown.
            let is_shared = |op: Op| op.is_barrier() || op.is_collective();
            if let Some(row) =
                self.first_row(step.places()).filter(|_| step.inst().is_some_and(|inst| is_shared(inst.op)))
            {
                self.add_step(step, row);
            }
            return;
        };
        if has_room {
            self.read_arrivals(step);
        }
        if self.add_step(step, row) {
            self.look_at_line(step, row);
            self.look_at_barrier(step, row);
        }
    }

    fn barrier_released(&mut self) {
        self.barrier = None;
    }

    fn memory_access(&mut self, step: &Step, access: &MemoryAccess) {
        let (space, inst) =
            (access.space_of(access.lanes.lowest()), step.inst().expect("an access is an instruction"));
        let is_in_library = self.listing.row_of(step.position()).is_none();
        if is_in_library
            && matches!(space, Space::Global | Space::Shared | Space::Const)
            && let Some(row) = self.first_row(step.places())
        {
            self.add_step(step, row);
        }
        let Some(entry) = self.log(step).and_then(Log::last_mut) else { return };
        match (space, inst.op) {
            (Space::Local, Op::Store(stored)) if stored.count == 1 => self.assign_element(step, access, inst),
            (Space::Local | Space::Param, _) => {}
            _ if access.size == 0 => {}
            (_, op) => {
                let align =
                    if let Op::Copy { align, .. } | Op::Fill { align, .. } = op { align } else { u32::MAX };
                let (size, pieces) = crate::profiler::pieces(access.size, align);
                let lanes = access.lanes.filter(|lane| access.space_of(lane) == space);
                entry.accesses.push(Addresses {
                    kind: access.kind,
                    space,
                    lanes,
                    size,
                    pieces,
                    by_lane: access.addresses.into(),
                });
            }
        }
    }

    fn branch(&mut self, step: &Step, taken: LaneMask) {
        if self.listing.row_of(step.position()).is_some()
            && let Some(entry) = self.log(step).and_then(Log::last_mut)
        {
            entry.taken = Some(taken);
        }
    }
}
