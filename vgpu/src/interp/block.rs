//! Runs blocks: the warps take turns, and a barrier opens when every warp that is left has reached it.

use std::ops::Range;

use minicuda_compiler::ir::{Op, Reduction};

use super::code::Code;
use super::observer::Observer;
use super::spin::Pause;
use super::warp::{Status, Warp};
use crate::launch::{Launch, Output};
use crate::{Dim3, Fault};

/// After another block has faulted, this many fruitless rounds mean that we were waiting for it.
const PATIENCE: u32 = 100;

/// What the warps of a block share.
pub struct Block {
    pub index: u64,
    pub position: Dim3,
    pub shared: Vec<u8>,
    /// `threadIdx` along each axis, by thread, padded to whole warps.
    pub thread_positions: [Vec<u32>; 3],
}

/// One worker's state, reused from block to block.
pub struct BlockRunner<'a> {
    launch: &'a Launch<'a>,
    code: &'a Code,
    block: Block,
    /// A kernel without barriers needs just one, which then stays in the host's cache.
    warps: Vec<Warp<'a>>,
    /// The warps that have started and not exited, in the block's order: an index into `warps`, and a status.
    running: Vec<(usize, Status)>,
    idle: Vec<usize>,
}

impl<'a> BlockRunner<'a> {
    pub fn new(launch: &'a Launch, code: &'a Code) -> Self {
        let block = Block {
            index: 0,
            position: Dim3::new(0, 0, 0),
            shared: vec![0; launch.shared_size as usize],
            thread_positions: thread_positions(launch.config.block, launch.profile.warp_size),
        };
        Self { launch, code, block, warps: Vec::new(), running: Vec::new(), idle: Vec::new() }
    }

    pub fn run(
        &mut self,
        blocks: Range<u64>,
        output: &mut Output,
        observer: &mut impl Observer,
    ) -> Result<(), Fault> {
        for index in blocks {
            (self.block.index, self.block.position) = (index, self.launch.config.grid.position(index));
            // What a kernel finds in uninitialised memory must not depend on which worker runs it.
            self.block.shared.fill(0);
            observer.block_begin(self.block.position);
            self.start_warps(output, observer)?;
            if !self.finish_warps(output, observer)? {
                break;
            }
            observer.block_end(self.block.position);
        }
        Ok(())
    }

    /// Gives each warp its first turn.
    fn start_warps(&mut self, output: &mut Output, observer: &mut impl Observer) -> Result<(), Fault> {
        self.running.clear();
        for index in 0..(self.launch.config.block.count() as u32).div_ceil(self.launch.profile.warp_size) {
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

    /// Goes round the warps until all have exited. False if it gave up, because the launch has failed.
    fn finish_warps(&mut self, output: &mut Output, observer: &mut impl Observer) -> Result<bool, Fault> {
        let progress = &self.launch.progress;
        let mut fruitless_rounds = 0;
        while !progress.is_cancelled(self.block.index) && fruitless_rounds < PATIENCE {
            if self.running.is_empty() {
                return Ok(true);
            }
            let released = self.running.iter().all(|&(_, status)| status == Status::AtBarrier);
            if released {
                self.release_barrier(observer);
            } else if self.running.iter().any(|&(_, status)| status == Status::Paused(Pause::Waiting)) {
                // The block that it waits for may be on a host thread that needs this core.
                std::thread::yield_now();
                fruitless_rounds += u32::from(progress.has_failed());
            }
            for (id, status) in &mut self.running {
                if released || *status != Status::AtBarrier {
                    *status = self.warps[*id].take_turn(&mut self.block, output, observer)?;
                }
            }
            let exited = self.running.extract_if(.., |(_, status)| *status == Status::Exited);
            self.idle.extend(exited.map(|(id, _)| id));
        }
        Ok(false)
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
