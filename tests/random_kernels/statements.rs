//! Random control flow, and the collectives that it leaves room for.
//!
//! A [`Context`] says which threads are sure to reach a statement together. A barrier needs the block, and a shuffle
//! the lanes of its mask. A divergent condition lowers the promise, and forbids the jumps that would break it for an
//! enclosing loop. Only ending the thread is always allowed, since nothing waits for a thread that has exited.
//!
//! Every loop has a counter that nothing else changes, so every program ends.

use crate::program::{Generator, Part, Statement};

const MAX_DEPTH: u32 = 4;
const FULL_MASK: &str = "0xffffffff";

#[derive(Clone, PartialEq)]
pub enum Together {
    Block,
    /// The lanes in the mask that this expression gives.
    Warp(String),
    Lane,
}

impl Together {
    pub fn whole_warp() -> Self {
        Together::Warp(FULL_MASK.to_owned())
    }

    fn mask(&self) -> Option<String> {
        match self {
            Together::Block => Some(FULL_MASK.to_owned()),
            Together::Warp(mask) => Some(mask.clone()),
            Together::Lane => None,
        }
    }
}

#[derive(Clone)]
pub struct Context {
    together: Together,
    depth: u32,
    /// The jumps that may be taken here, such as `break;`.
    jumps: Vec<String>,
    /// Whether a lane may leave a device function on its own.
    may_return: bool,
}

impl Context {
    pub fn function(together: Together) -> Self {
        Self { may_return: together == Together::Lane, together, depth: 0, jumps: Vec::new() }
    }

    /// Within a statement that everyone enters alike.
    fn uniform(&self) -> Self {
        Self { depth: self.depth + 1, ..self.clone() }
    }

    /// Within a statement that only some enter.
    fn narrowed(&self, together: Together) -> Self {
        let jumps = if self.together == Together::Lane { self.jumps.clone() } else { Vec::new() };
        Self { together, jumps, ..self.uniform() }
    }

    fn allowing(mut self, jumps: &[&str]) -> Self {
        self.jumps.extend(jumps.iter().map(|&jump| jump.to_owned()));
        self
    }
}

fn line(text: impl Into<String>) -> Part {
    Part::Line(text.into())
}

impl Generator {
    pub fn body(&mut self, context: &Context) -> Part {
        let count = if context.depth == 0 { usize::MAX } else { self.rng.usize(1..4) };
        let mut statements = Vec::new();
        while statements.len() < count && (self.budget > 0 || statements.is_empty()) {
            self.budget = self.budget.saturating_sub(1);
            let is_compound = context.depth < MAX_DEPTH && self.budget > 0 && self.below(5) < 2;
            statements.push(if is_compound {
                Statement(self.compound(context))
            } else {
                Statement::line(self.simple(context))
            });
        }
        Part::Body(statements)
    }

    fn simple(&mut self, context: &Context) -> String {
        match (self.below(16), context.together.mask()) {
            (0..3, _) if context.together == Together::Block => self.barrier_statement(),
            (3 | 4, Some(mask)) => self.collective(&mask),
            (5 | 6, _) if !context.jumps.is_empty() => {
                let test = if context.together == Together::Lane {
                    self.condition(1)
                } else {
                    self.uniform_condition()
                };
                format!("if ({test}) {}", self.rng.choice(&context.jumps).unwrap())
            }
            (7, _) if (self.in_kernel || context.may_return) && self.rng.bool() => {
                format!(
                    "if ({} && {}) {}",
                    self.condition(1),
                    self.pick("t % 3 == 1 | t >= 40 | (h & 6) == 0 | b == 1"),
                    self.exit()
                )
            }
            (8, _) => self.call(context).unwrap_or_else(|| self.assignment()),
            (9..13, _) => self.memory_statement(),
            _ => self.assignment(),
        }
    }

    fn call(&mut self, context: &Context) -> Option<String> {
        let is_callable = |needs: &Together| match needs {
            Together::Block => context.together == Together::Block,
            Together::Warp(_) => context.together.mask() == needs.mask(),
            Together::Lane => true,
        };
        let callable: Vec<_> =
            (0..self.helpers.len()).filter(|&index| is_callable(&self.helpers[index])).collect();
        // Calls in the loops of functions that are called in loops would take too long.
        let index = self.rng.choice(callable).filter(|_| self.in_kernel || self.counters.is_empty())?;
        let pointer = if self.in_kernel {
            self.pick("in + g | in | board + t | row | primes")
        } else {
            self.pick("p | row")
        };
        let (result, a, x, place) = (self.pick("item | spare"), self.integer(1), self.float(1), self.place());
        Some(format!(
            "{result} = helper{index}({a}, {x}, {pointer}, &{place}, {});",
            self.pick("item | spare")
        ))
    }

    fn collective(&mut self, mask: &str) -> String {
        let variable = self.pick("v | w | f | f | ll | d");
        match self.below(8) {
            0 => format!("w ^= __ballot_sync({mask}, {});", self.condition(1)),
            1 => format!("v += __{}_sync({mask}, {});", self.pick("any | all"), self.condition(1)),
            2 => format!(
                "for (int s = 16; s > 0; s >>= 1) {variable} += __shfl_{}_sync({mask}, {variable}, s);",
                self.pick("down | xor")
            ),
            3 if mask == FULL_MASK => {
                format!(
                    "relay[t] = {}; __syncwarp(); e += relay[t ^ {}]; __syncwarp();",
                    self.float(1),
                    self.below(32)
                )
            }
            _ => {
                let (mode, width) =
                    (self.pick("_ | _up_ | _down_ | _xor_"), self.pick("32 | 32 | 32 | 16 | 8 | 2"));
                let lane = self.pick("0 | 1 | 3 | 16 | 31 | t + 1 | k & 31 | u0 & 7");
                format!(
                    "{} += __shfl{mode}sync({mask}, {variable}, {lane}, {width});",
                    self.pick(if "fd".contains(variable) { "f | d" } else { "v | ll" })
                )
            }
        }
    }

    fn compound(&mut self, context: &Context) -> Vec<Part> {
        let lanes = context.narrowed(Together::Lane);
        match (self.below(16), context.together.mask()) {
            (0 | 1, _) => {
                let test = self.uniform_condition();
                self.conditional(format!("if ({test})"), &context.uniform(), &context.uniform())
            }
            (2 | 3, Some(mask)) => self.split_warp(context, &mask),
            (4, Some(mask)) => {
                let (counter, inner) = (self.fresh("i"), context.narrowed(Together::Warp(mask.clone())));
                let head = format!(
                    "for (int {counter} = 0; __any_sync({mask}, {counter} < (k & 3) && {counter} < 3); {counter}++)"
                );
                self.repeat(format!("{head} {{"), (counter, false), inner, "}".to_owned())
            }
            (5..8, _) => self.uniform_loop(context),
            (8 | 9, _) => self.divergent_loop(lanes),
            (10, _) => self.switch(context),
            (11, _) => self.goto(lanes),
            _ => {
                let test = self.condition(2);
                self.conditional(format!("if ({test})"), &lanes, &lanes)
            }
        }
    }

    fn conditional(&mut self, head: String, then: &Context, otherwise: &Context) -> Vec<Part> {
        let mut parts = vec![line(format!("{head} {{")), self.body(then)];
        if self.rng.bool() {
            parts.extend([line("} else {"), self.body(otherwise)]);
        }
        parts.push(line("}"));
        parts
    }

    /// A divergent `if` whose sides know their own lanes.
    fn split_warp(&mut self, context: &Context, mask: &str) -> Vec<Part> {
        let (test, yes, no) = (self.fresh("test"), self.fresh("yes"), self.fresh("no"));
        let head = format!(
            "{{ bool {test} = {}; unsigned {yes} = __ballot_sync({mask}, {test}), {no} = __ballot_sync({mask}, !{test}); if ({test})",
            self.condition(2)
        );
        let mut parts = self.conditional(
            head,
            &context.narrowed(Together::Warp(yes)),
            &context.narrowed(Together::Warp(no)),
        );
        parts.push(line("}"));
        parts
    }

    fn repeat(&mut self, head: String, counter: (String, bool), inner: Context, tail: String) -> Vec<Part> {
        self.counters.push(counter);
        let body = self.body(&inner.allowing(&["break;", "continue;"]));
        self.counters.pop();
        vec![line(head), body, line(tail)]
    }

    fn uniform_loop(&mut self, context: &Context) -> Vec<Part> {
        let i = self.fresh("i");
        let head = match self.below(5) {
            0 | 1 => format!("for (int {i} = 0; {i} < {}; {i}++) {{", self.below(5)),
            2 => format!("for (unsigned {i} = 8; {i} > 0; {i} /= 2) {{"),
            3 => format!("for (int {i} = 0; {i} < ({} & 3); ++{i}) {{", self.uniform(1)),
            _ => format!("for (long long {i} = {} & 7; {i} >= 0; {i} -= 2) {{", self.uniform(1)),
        };
        // Lanes may also leave a uniform loop at different times, if nothing in it needs them together.
        let inner = if self.below(3) == 0 { context.narrowed(Together::Lane) } else { context.uniform() };
        self.repeat(head, (i, true), inner, "}".to_owned())
    }

    fn divergent_loop(&mut self, lanes: Context) -> Vec<Part> {
        let i = self.fresh("i");
        let (head, tail) = match self.below(4) {
            0 => (format!("for (int {i} = 0; {i} < ({} & 3); {i}++) {{", self.integer(1)), "}".to_owned()),
            1 => (format!("for (int {i} = t & 7; {i} < 9; {i} += 3) {{"), "}".to_owned()),
            2 => (format!("{{ int {i} = 0; while ({i}++ < 4 && {}) {{", self.condition(1)), "} }".to_owned()),
            _ => (
                format!("{{ int {i} = 0; do {{"),
                format!("}} while (++{i} < 4 && {}); }}", self.condition(1)),
            ),
        };
        self.repeat(head, (i, false), lanes, tail)
    }

    fn switch(&mut self, context: &Context) -> Vec<Part> {
        let (selector, inner) = match self.below(3) {
            0 => (self.uniform(1), context.uniform()),
            _ => (self.integer(1), context.narrowed(Together::Lane)),
        };
        let inner = inner.allowing(&["break;"]);
        let mut parts = vec![line(format!("switch ({selector} & 7) {{"))];
        let mut labels = ["case 0:", "case 1: case 6:", "case 3:", "default:"];
        self.rng.shuffle(&mut labels);
        for label in &labels[..self.rng.usize(2..=4)] {
            parts.extend([
                line(*label),
                self.body(&inner),
                line(self.pick("    break; |     break; |     ;")),
            ]);
        }
        parts.push(line("}"));
        parts
    }

    fn goto(&mut self, lanes: Context) -> Vec<Part> {
        let (label, i) = (self.fresh("label"), self.fresh("i"));
        if !self.is_irreducible && self.rng.bool() {
            let body = self.body(&lanes.allowing(&[&format!("goto {label};")]));
            return vec![line("{"), body, line(format!("{label}:; }}"))];
        }
        let entry = if self.is_irreducible {
            format!("if ({}) goto into_{label}; ", self.condition(1))
        } else {
            String::new()
        };
        let mut parts = vec![line(format!("{{ int {i} = 0; {entry}{label}:;")), self.body(&lanes)];
        if self.is_irreducible {
            parts.extend([line(format!("into_{label}:;")), self.body(&lanes)]);
        }
        parts.push(line(format!("if (++{i} < 3 && {}) goto {label}; }}", self.condition(1))));
        parts
    }
}
