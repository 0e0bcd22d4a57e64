//! Shuffles, votes and `__syncwarp`: operations in which the lanes named by a mask meet.
//!
//! Usually all of them are on one path, and the operation happens at once. Otherwise those that come first
//! wait. As on hardware, the rest may arrive at *another* instruction, if it is of the same kind and has the
//! same mask. If they can never come, the operation goes ahead without them.

use minicuda_compiler::ir::{Op, ShuffleMode, Type, VoteMode, eval};
use smallvec::SmallVec;

use super::code::Instruction;
use super::lanes::{LaneMask, MAX_LANES};
use super::observer::{Observer, Step};
use super::paths::Path;
use super::registers::Reg;
use super::rows::{ROW, for_lanes, make_row, row_mask, vectorized};
use super::warp::Warp;

/// Lanes meet if they agree on this: the kind of operation, and the lanes named.
type Key = (Op, LaneMask);

impl<'a> Warp<'a> {
    /// True if the operation is done for the whole path. Otherwise all its lanes are left waiting.
    pub fn reach_collective(&mut self, path: Path, observer: &mut impl Observer) -> bool {
        let masks = self.mask_operand(path);
        let mut groups: SmallVec<[(Path, LaneMask); 4]> = SmallVec::new();
        let mut rest = path.lanes;
        while !rest.is_empty() {
            let named = self.registers.get(masks, rest.lowest());
            let lanes = rest & self.registers.lanes_holding(masks, named);
            groups.push((path.with_lanes(lanes), LaneMask(named)));
            rest -= lanes;
        }
        let complete = groups.iter().all(|&(group, named)| self.is_complete(named, group.lanes));
        for &(group, named) in &groups {
            if complete {
                self.exchange(&[group], named, observer);
            } else {
                self.paths.at_collective.push(group);
            }
        }
        complete
    }

    /// Carries out the waiting operations that have all their lanes. False if there are none.
    pub fn finish_complete_collective(&mut self, observer: &mut impl Observer) -> bool {
        let mut any = false;
        for (key, arrived) in self.meetings() {
            if self.is_complete(key.1, arrived) {
                self.finish(key.1, arrived, observer);
                any = true;
            }
        }
        any
    }

    /// Carries out the operation that has waited longest, with the lanes that came. False if there is none.
    pub fn finish_incomplete_collective(&mut self, observer: &mut impl Observer) -> bool {
        let Some(&((_, named), arrived)) = self.meetings().first() else { return false };
        self.finish(named, arrived, observer);
        true
    }

    pub fn lanes_named_by_collectives(&mut self) -> LaneMask {
        self.meetings().iter().fold(LaneMask::NONE, |all, &((_, named), _)| all | named)
    }

    fn is_complete(&self, named: LaneMask, arrived: LaneMask) -> bool {
        ((named & self.paths.live) - arrived).is_empty()
    }

    /// The operations that lanes are waiting at, oldest first, each with the lanes that have arrived.
    fn meetings(&mut self) -> Vec<(Key, LaneMask)> {
        let mut meetings: Vec<(Key, LaneMask)> = Vec::new();
        for index in 0..self.paths.at_collective.len() {
            let path = self.paths.at_collective[index];
            self.switch_to(path);
            let kind = match self.code.op(path.pc) {
                Op::Shuffle(mode, _) => Op::Shuffle(mode, Type::I32),
                op => op,
            };
            let key = (kind, LaneMask(self.registers.get(self.mask_operand(path), path.lanes.lowest())));
            match meetings.iter_mut().find(|(other, _)| *other == key) {
                Some((_, arrived)) => *arrived |= path.lanes,
                None => meetings.push((key, path.lanes)),
            }
        }
        meetings
    }

    fn finish(&mut self, named: LaneMask, arrived: LaneMask, observer: &mut impl Observer) {
        let waiting = self.paths.at_collective.extract_if(.., |path| !(path.lanes & arrived).is_empty());
        let paths: SmallVec<[Path; 4]> = waiting.collect();
        self.exchange(&paths, named, observer);
        paths.iter().rev().for_each(|path| self.paths.resume(path.advanced()));
    }

    /// Gives the lanes of `paths` their results.
    fn exchange<O: Observer>(&mut self, paths: &[Path], named: LaneMask, observer: &mut O) {
        let present = paths.iter().fold(LaneMask::NONE, |all, path| all | path.lanes);
        if O::ENABLED {
            let steps: SmallVec<[Step; 4]> = paths.iter().map(|&path| Step::new(self, path)).collect();
            observer.lanes_synchronized(&steps, named);
        }
        match self.code.op(paths[0].pc) {
            Op::Shuffle(mode, _) => self.shuffle(mode, paths),
            Op::Vote(mode) => self.vote(mode, paths, present & named),
            _ => {}
        }
    }

    fn shuffle(&mut self, mode: ShuffleMode, paths: &[Path]) {
        let mut offered = [0u32; MAX_LANES];
        for &path in paths {
            self.switch_to(path);
            for (row, offered) in self.registers.rows().zip(offered.as_chunks_mut::<ROW>().0) {
                let values = self.registers.row(self.instruction_at(path).args[0], row);
                for_lanes(row_mask(path.lanes, row), |lane| offered[lane] = values[lane]);
            }
        }
        for &path in paths {
            self.switch_to(path);
            let instruction = self.instruction_at(path);
            for row in self.registers.rows() {
                let sources = self.shuffle_sources(mode, instruction, row);
                let results = self.registers.row_mut(instruction.results[0], row);
                for_lanes(row_mask(path.lanes, row), |lane| {
                    results[lane] = offered[sources[lane] as usize % MAX_LANES]
                });
            }
        }
    }

    /// The lane that each lane of a row reads.
    fn shuffle_sources(&self, mode: ShuffleMode, instruction: &Instruction, row: usize) -> [u32; ROW] {
        let operands = self.registers.row(instruction.args[1], row);
        let widths = self.registers.row(instruction.args[2], row);
        let (first, warp_size) = ((row * ROW) as u32, self.launch.profile.warp_size);
        macro_rules! sources {
            ($($mode:ident)*) => {
                match mode {
                    $(ShuffleMode::$mode => vectorized(#[inline(always)] || make_row(#[inline(always)] |lane| {
                        let (operand, width) = (operands[lane], widths[lane]);
                        eval::shuffle_source(ShuffleMode::$mode, first + lane as u32, operand, width, warp_size)
                    })),)*
                }
            };
        }
        sources!(Idx Up Down Bfly)
    }

    fn vote(&mut self, mode: VoteMode, paths: &[Path], voters: LaneMask) {
        let mut ballot = LaneMask::NONE;
        for &path in paths {
            self.switch_to(path);
            ballot |= self.registers.true_lanes(self.instruction_at(path).args[0]) & path.lanes & voters;
        }
        let result = match mode {
            VoteMode::Ballot => ballot.0,
            VoteMode::Any => (!ballot.is_empty()).into(),
            VoteMode::All => (ballot == voters).into(),
        };
        for &path in paths {
            self.switch_to(path);
            self.registers.broadcast(self.instruction_at(path).results[0], self.writable(path.lanes), result);
        }
    }

    fn instruction_at(&self, path: Path) -> &'a Instruction {
        &self.code.instructions[path.pc as usize]
    }

    fn mask_operand(&self, path: Path) -> Reg {
        self.instruction_at(path).args[match self.code.op(path.pc) {
            Op::Shuffle(..) => 3,
            Op::Vote(_) => 1,
            _ => 0,
        }]
    }
}
