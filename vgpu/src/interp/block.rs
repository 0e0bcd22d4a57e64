//! Runs a block: the warps take turns, and a barrier opens when every warp that is left has reached it.

use std::hash::{Hash, Hasher};

use minicuda_compiler::ir::{Op, Reduction};
use rustc_hash::FxHasher;

use super::code::Code;
use super::observer::Observer;
use super::spin::Pause;
use super::warp::{Status, Warp};
use crate::launch::{Launch, Output};
use crate::{Dim3, Fault};

/// Whether a block got anywhere in its turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Moved,
    Stalled,
}

/// What the warps of a block share.
pub struct Block {
    pub index: u64,
    pub position: Dim3,
    pub shared: Vec<u8>,
    /// `threadIdx` along each axis, by thread, padded to whole warps.
    pub thread_positions: [Vec<u32>; 3],
}

/// The state of a block in progress. It is reused from block to block.
pub struct BlockRunner<'a> {
    launch: &'a Launch<'a>,
    code: &'a Code,
    block: Block,
    /// A kernel without barriers needs just one, which then stays in the host's cache.
    warps: Vec<Warp<'a>>,
    /// The warps that have started and not exited, in the block's order: an index into `warps`, and a status.
    running: Vec<(usize, Status)>,
    idle: Vec<usize>,
    /// The fingerprint at the end of the last turn.
    last_wait: Option<u64>,
}

impl<'a> BlockRunner<'a> {
    pub fn new(launch: &'a Launch, code: &'a Code) -> Self {
        let block = Block {
            index: 0,
            position: Dim3::new(0, 0, 0),
            shared: vec![0; launch.shared_size as usize],
            thread_positions: thread_positions(launch.config.block, launch.profile.warp_size),
        };
        Self {
            launch,
            code,
            block,
            warps: Vec::new(),
            running: Vec::new(),
            idle: Vec::new(),
            last_wait: None,
        }
    }

    pub fn index(&self) -> u64 {
        self.block.index
    }

    pub fn has_ended(&self) -> bool {
        self.running.is_empty()
    }

    pub fn start(
        &mut self,
        index: u64,
        output: &mut Output,
        observer: &mut impl Observer,
    ) -> Result<(), Fault> {
        (self.block.index, self.block.position) = (index, self.launch.config.grid.position(index));
        // What a kernel finds in uninitialised memory must not depend on which worker runs it.
        self.block.shared.fill(0);
        self.last_wait = None;
        observer.block_begin(self.block.position);
        self.start_warps(output, observer)
    }

    pub fn announce_turn(&self, observer: &mut impl Observer) {
        observer.block_resume(self.block.position);
    }

    /// Gives each warp its first turn.
    fn start_warps(&mut self, output: &mut Output, observer: &mut impl Observer) -> Result<(), Fault> {
        self.running.clear();
        for index in 0..self.launch.warps_per_block() {
            let id = self.idle.pop().unwrap_or_else(|| {
                self.warps.push(Warp::new(self.launch, self.code));
                self.warps.len() - 1
            });
            self.warps[id].start(index);
            match self.warps[id].take_turn(&mut self.block, output, observer)? {
                Status::Exited => self.idle.push(id),
                status => self.running.push((id, status)),
            }
        }
        Ok(())
    }

    /// Goes round the warps until all have exited, or one is waiting for another thread.
    pub fn take_turn(&mut self, output: &mut Output, observer: &mut impl Observer) -> Result<Turn, Fault> {
        let mut has_passed_barrier = false;
        while !self.running.is_empty() {
            if let Some(fault) = observer.verdict() {
                return Err(fault);
            }
            let released = self.running.iter().all(|&(_, status)| status == Status::AtBarrier);
            if released {
                self.release_barrier(observer);
            }
            has_passed_barrier |= released;
            for (id, status) in &mut self.running {
                if released || *status != Status::AtBarrier {
                    *status = self.warps[*id].take_turn(&mut self.block, output, observer)?;
                }
            }
            let exited = self.running.extract_if(.., |(_, status)| *status == Status::Exited);
            self.idle.extend(exited.map(|(id, _)| id));

            if self.running.iter().any(|&(_, status)| status == Status::Paused(Pause::Waiting)) {
                let wait = self.fingerprint();
                let is_same_wait = self.last_wait.replace(wait) == Some(wait);
                return Ok(if is_same_wait && !has_passed_barrier { Turn::Stalled } else { Turn::Moved });
            } else if self.launch.progress.is_cancelled(self.block.index) {
                return Ok(Turn::Moved);
            }
        }
        observer.block_end(self.block.position);
        Ok(Turn::Moved)
    }

    /// A hash of where the threads are. If it stays the same, they are going round in circles.
    fn fingerprint(&self) -> u64 {
        let mut hasher = FxHasher::default();
        for &(id, _) in &self.running {
            let paths = &self.warps[id].paths;
            let places = paths.ready.iter().map(|path| path.lanes.0.wrapping_mul(u64::from(path.pc) * 2 + 1));
            (paths.live, places.fold(0, u64::wrapping_add)).hash(&mut hasher);
        }
        hasher.finish()
    }

    fn release_barrier(&mut self, observer: &mut impl Observer) {
        self.check_same_barrier();
        let (agreed, asked) = self.count_votes();
        for &(id, _) in &self.running {
            let warp = &mut self.warps[id];
            while let Some(path) = warp.paths.at_barrier.pop() {
                if let Op::BarrierReduce(reduction) = self.code.op(path.pc) {
                    let result = match reduction {
                        Reduction::Popc => agreed,
                        Reduction::And => (agreed == asked).into(),
                        Reduction::Or => (agreed > 0).into(),
                    };
                    warp.switch_to(path);
                    warp.registers.broadcast(
                        self.code.instructions[path.pc as usize].results[0],
                        path.lanes,
                        result,
                    );
                }
                warp.paths.resume(path.advanced());
            }
        }
        observer.barrier_released();
    }

    /// How many of the threads at a counting barrier pass a true predicate, and how many there are.
    fn count_votes(&mut self) -> (u64, u64) {
        let (mut agreed, mut asked) = (0, 0);
        for &(id, _) in &self.running {
            let Warp { paths, registers, .. } = &mut self.warps[id];
            for &path in paths.at_barrier.iter().filter(|path| self.code.op(path.pc) != Op::Barrier) {
                registers.base = paths.frame(path).registers_start;
                let votes = registers.true_lanes(self.code.instructions[path.pc as usize].args[0]);
                agreed += u64::from((votes & path.lanes).count());
                asked += u64::from(path.lanes.count());
            }
        }
        (agreed, asked)
    }

    fn check_same_barrier(&self) {
        let warps = self.running.iter().map(|&(id, _)| &self.warps[id]);
        let mut waiting = warps.flat_map(|warp| {
            warp.paths
                .at_barrier
                .iter()
                .map(move |&path| (warp, path, (path.pc, warp.paths.frame(path).call_sites)))
        });
        if let Some((warp, path, place)) = waiting.next()
            && let Some((other_warp, other_path, _)) = waiting.find(|&(_, _, other)| other != place)
        {
            self.launch.warn_of_different_barriers(
                self.block.index,
                warp.user_loc(path),
                other_warp.user_loc(other_path),
            );
        }
    }
}

fn thread_positions(shape: Dim3, warp_size: u32) -> [Vec<u32>; 3] {
    let padded = shape.count().next_multiple_of(warp_size.into()) as usize;
    let [mut xs, mut ys, mut zs] = [(); 3].map(|()| Vec::with_capacity(padded));
    for z in 0..shape.z {
        for y in 0..shape.y {
            xs.extend(0..shape.x);
            ys.resize(xs.len(), y);
        }
        zs.resize(xs.len(), z);
    }
    [xs, ys, zs].map(|mut positions| {
        positions.resize(padded, 0);
        positions
    })
}
