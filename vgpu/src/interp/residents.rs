//! The blocks that one worker has started and not finished.
//!
//! Usually that is a single block, run to its end. But a GPU runs many blocks at once, and some kernels rely on
//! it: at a barrier across the grid, the first block waits for the last. So when every block here is stalled, the
//! worker starts more, up to as many as the device could hold, and then goes round them all.

use std::ops::Range;

use super::block::{BlockRunner, Turn};
use super::code::Code;
use super::observer::Observer;
use crate::Fault;
use crate::launch::{Launch, Output};

/// Most waits are for a block on another worker, and soon over. This many fruitless turns suggest otherwise.
const TURNS_BEFORE_MORE_BLOCKS: usize = 64;
/// After another block has faulted, this many fruitless turns mean that we were waiting for it.
const TURNS_BEFORE_GIVING_UP: usize = 100;

pub struct Residents<'a> {
    launch: &'a Launch<'a>,
    code: &'a Code,
    /// In the order that they started.
    blocks: Vec<BlockRunner<'a>>,
    idle: Vec<BlockRunner<'a>>,
}

impl<'a> Residents<'a> {
    pub fn new(launch: &'a Launch, code: &'a Code) -> Self {
        Self { launch, code, blocks: Vec::new(), idle: Vec::new() }
    }

    /// Runs these blocks, and any later ones that it has to start for them.
    pub fn run(
        &mut self,
        mut blocks: Range<u64>,
        output: &mut Output,
        observer: &mut impl Observer,
    ) -> Result<(), Fault> {
        while let Some(index) = blocks.next() {
            let finished =
                self.start(index, output, observer).and_then(|()| self.finish(&mut blocks, output, observer));
            if finished != Ok(true) {
                self.blocks.clear();
                return finished.map(drop);
            }
        }
        Ok(())
    }

    fn start(&mut self, index: u64, output: &mut Output, observer: &mut impl Observer) -> Result<(), Fault> {
        let mut block = self.idle.pop().unwrap_or_else(|| BlockRunner::new(self.launch, self.code));
        block.start(index, output, observer)?;
        self.blocks.push(block);
        Ok(())
    }

    /// Runs until no block is left. False if it gave up, because the launch has failed.
    fn finish(
        &mut self,
        waiting: &mut Range<u64>,
        output: &mut Output,
        observer: &mut impl Observer,
    ) -> Result<bool, Fault> {
        let (launch, mut fruitless_turns) = (self.launch, 0);
        while let Some(first) = self.blocks.first() {
            let is_hopeless = launch.progress.has_failed() && fruitless_turns > TURNS_BEFORE_GIVING_UP;
            if is_hopeless || launch.progress.is_cancelled(first.index()) {
                return Ok(false);
            } else if self.go_round(output, observer)? {
                fruitless_turns = 0;
                continue;
            }
            // The block that these wait for may be on a host thread that needs this core.
            std::thread::yield_now();
            fruitless_turns += self.blocks.len();
            if fruitless_turns >= TURNS_BEFORE_MORE_BLOCKS {
                // Doubling keeps the time spent on stalled blocks linear in their number.
                let room = launch.request().resident_blocks().saturating_sub(self.blocks.len() as u64);
                for _ in 0..room.min(self.blocks.len() as u64) {
                    let Some(index) = waiting.next().or_else(|| launch.take_block()) else { break };
                    self.start(index, output, observer)?;
                }
            }
        }
        Ok(true)
    }

    /// Gives each block a turn, and says whether any got further.
    fn go_round(&mut self, output: &mut Output, observer: &mut impl Observer) -> Result<bool, Fault> {
        let (mut has_moved, is_shared) = (false, self.blocks.len() > 1);
        for block in &mut self.blocks {
            if is_shared {
                block.announce_turn(observer);
            }
            has_moved |= block.take_turn(output, observer)? == Turn::Moved;
        }
        self.idle.extend(self.blocks.extract_if(.., |block| block.has_ended()));
        if let ([last], true) = (&self.blocks[..], is_shared) {
            last.announce_turn(observer);
        }
        Ok(has_moved)
    }
}
