//! Races: two accesses to the same bytes, at least one a write, with nothing to say which comes first.
//!
//! The order in which the interpreter happened to run them does not count. What counts is *happens-before*:
//!
//! | Between | What orders them | Module |
//! | --- | --- | --- |
//! | Lanes and warps of a block | Barriers, `__syncwarp` | `order` |
//! | Any threads | A fence and an atomic, or a lock, which another thread then sees | `signals`, `channels` |
//! | Launches and copies | Streams, events, graph edges, the host's waits | `timeline` |
//!
//! One clock ticks at each such event. An access leaves a `mark` in the `shadow` of its bytes: its thread, its line
//! and the time. The time alone tells the block and the launch, by a search of the `history`. A later access is
//! compared with the marks that it finds, at a `glance` and then in `detect`. `transfers` does the same for the
//! host's copies, and `flags` for a flag that is polled before anything has cleared it.

mod channels;
mod detect;
mod flags;
mod glance;
mod history;
mod mark;
mod order;
mod shadow;
mod signals;
mod timeline;
mod transfers;

pub use self::history::{Actor, History, Time};
pub use self::mark::{Class, Mark};
pub use self::order::{BlockOrder, WarpOrder};
pub use self::shadow::Shadow;
pub use self::timeline::{Stamp, Timeline};
pub use self::transfers::Accesses;
