//! Shuffles, votes and `__syncwarp`: operations in which the lanes named by a mask meet.
//!
//! Usually all of them are on one path, and the operation happens at once. Otherwise those that come first
//! wait. As on hardware, the rest may arrive at *another* instruction, if it is of the same kind and has the
//! same mask. If they can never come, the operation goes ahead without them.

use minicuda_compiler::ir::{Op, Type, VoteMode, eval};
use smallvec::SmallVec;

use super::code::Instruction;
use super::lanes::{LaneMask, MAX_LANES};
use super::observer::Observer;
use super::paths::Path;
use super::registers::Reg;
use super::warp::Warp;

/// Lanes meet if they agree on this: the kind of operation, and the lanes named.
type Key = (Op, LaneMask);

impl<'a> Warp<'a> {
    /// True if the operation is done for the whole path. Otherwise all its lanes are left waiting.
    pub fn reach_collective(&mut self, path: Path, observer: &mut impl Observer) -> bool {
        let masks = self.registers.read(self.mask_operand(path));
        let mut groups: SmallVec<[(Path, LaneMask); 4]> = SmallVec::new();
        let mut rest = path.lanes;
        while !rest.is_empty() {
            let named = masks[rest.lowest()];
            let all_alike = masks[..self.launch.profile.warp_size as usize]
                .iter()
                .fold(0, |all, mask| all | (mask ^ named))
                == 0;
            let lanes = if all_alike { rest } else { rest.filter(|lane| masks[lane] == named) };
            groups.push((path.with_lanes(lanes), LaneMask(named)));
            rest -= lanes;
        }
        let complete = groups.iter().all(|&(group, named)| self.is_complete(named, group.lanes));
        for (group, named) in groups {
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
        self.meetings().first().map(|&((_, named), arrived)| self.finish(named, arrived, observer)).is_some()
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
    fn exchange(&mut self, paths: &[Path], named: LaneMask, observer: &mut impl Observer) {
        let present = paths.iter().fold(LaneMask::NONE, |all, path| all | path.lanes);
        observer.lanes_synchronized(self.index, present, named);
        match self.code.op(paths[0].pc) {
            Op::Shuffle(..) => self.shuffle(paths),
            Op::Vote(mode) => self.vote(mode, paths, present & named),
            _ => {}
        }
    }

    fn shuffle(&mut self, paths: &[Path]) {
        let mut offered = [0; MAX_LANES];
        for &path in paths {
            self.switch_to(path);
            let values = self.registers.read(self.instruction_at(path).args[0]);
            path.lanes.iter().for_each(|lane| offered[lane] = values[lane]);
        }
        let warp_size = self.launch.profile.warp_size;
        for &path in paths {
            let (Op::Shuffle(mode, _), instruction) = (self.code.op(path.pc), self.instruction_at(path))
            else {
                continue;
            };
            self.switch_to(path);
            let (operands, widths) =
                (self.registers.read(instruction.args[1]), self.registers.read(instruction.args[2]));
            self.registers.write(instruction.results[0], self.writable(path.lanes), |lane| {
                let source = eval::shuffle_source(
                    mode,
                    lane as u32,
                    operands[lane] as u32,
                    widths[lane] as u32,
                    warp_size,
                );
                offered[source as usize % MAX_LANES]
            });
        }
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
