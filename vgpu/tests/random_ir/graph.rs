//! Random control-flow graphs, often irreducible, that every thread gets out of.
//!
//! Each block burns one unit of the thread's fuel, and every cycle has an edge that is taken only while some is
//! left: either an edge that goes backwards, or the way on from a *gate*, which any block may jump to.

use fastrand::Rng;

#[derive(Clone, Copy)]
pub enum Exit {
    Return,
    Jump(usize),
    /// Both targets are safe to take, whatever the condition.
    Branch([usize; 2]),
    /// The first target needs fuel.
    Fuelled([usize; 2]),
    /// The first target is a loop with no way out, so it must never be taken.
    Never([usize; 2]),
}

pub struct Graph {
    pub exits: Vec<Exit>,
    /// The reachable blocks, each after those that dominate it.
    pub order: Vec<usize>,
}

impl Graph {
    pub fn random(rng: &mut Rng, blocks: usize) -> Self {
        let (last, endless) = (blocks - 1, blocks);
        let gates: Vec<usize> = (1..last).filter(|_| rng.u8(..5) == 0).collect();
        let mut exit = |block: usize| {
            let onwards = |rng: &mut Rng| if rng.bool() { block + 1 } else { rng.usize(block + 1..blocks) };
            let (next, other, any) = (onwards(rng), onwards(rng), rng.usize(1..blocks));
            match rng.u8(..20) {
                _ if gates.contains(&block) => Exit::Fuelled([rng.usize(1..last), last]),
                0 if block > 1 => Exit::Return,
                1 => Exit::Never([endless, next]),
                2..5 if !gates.is_empty() => Exit::Jump(gates[rng.usize(..gates.len())]),
                2..12 if any != next => Exit::Fuelled([any, next]),
                2..19 if other != next => Exit::Branch([next, other]),
                _ => Exit::Jump(next),
            }
        };
        let exits = (0..last).map(&mut exit).chain([Exit::Return, Exit::Jump(endless)]).collect();
        let mut graph = Self { exits, order: Vec::new() };
        graph.order = graph.reachable_without(usize::MAX);
        graph
    }

    pub fn predecessors(&self, block: usize) -> Vec<usize> {
        self.order.iter().copied().filter(|&from| self.successors(from).contains(&block)).collect()
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        !self.reachable_without(above).contains(&below)
    }

    fn successors(&self, block: usize) -> &[usize] {
        match &self.exits[block] {
            Exit::Return => &[],
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(targets) | Exit::Fuelled(targets) | Exit::Never(targets) => targets,
        }
    }

    fn reachable_without(&self, avoided: usize) -> Vec<usize> {
        let (mut found, mut stack) = (Vec::new(), vec![0]);
        while let Some(block) = stack.pop() {
            if block != avoided && !found.contains(&block) {
                found.push(block);
                stack.extend(self.successors(block));
            }
        }
        found
    }
}
