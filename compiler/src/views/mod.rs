//! Ways to look at the IR besides its text: as a graph, with its uniformity, and as what a pass changed.

mod diff;
mod graph;
mod uniformity;

pub use diff::{diff_functions, diff_modules};
pub use graph::graphviz;
pub use uniformity::note_uniformity;
