//! Hide sets: why macro expansion always ends.
//!
//! ```c
//! #define ping 1 + pong
//! #define pong 2 + ping
//! ```
//!
//! Every token carries the set of macros whose expansion it is part of, and a name is never expanded while it
//! is in its own set. Writing the sets in braces:
//!
//! ```text
//! ping{}   →   1 + pong{ping}   →   1 + 2 + ping{ping, pong}      and there it stops
//! ```
//!
//! A set only ever grows by one name, so it is a linked list that shares its tail with the set it came from.

use std::rc::Rc;

use smol_str::SmolStr;

#[derive(Clone, Default)]
pub(super) struct HideSet(Option<Rc<Node>>);

struct Node {
    name: SmolStr,
    len: usize,
    rest: HideSet,
}

impl HideSet {
    pub fn with(&self, name: SmolStr) -> HideSet {
        HideSet(Some(Rc::new(Node { name, len: self.len() + 1, rest: self.clone() })))
    }

    pub fn contains(&self, name: &SmolStr) -> bool {
        std::iter::successors(self.0.as_deref(), |node| node.rest.0.as_deref()).any(|node| node.name == *name)
    }

    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |node| node.len)
    }
}
