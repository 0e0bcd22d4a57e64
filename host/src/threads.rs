//! Where work runs: on every core, or on a larger stack.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Does `work` for each item on so many threads, or else one for each core, and keeps the results in order.
pub fn in_parallel<T: Sync, R: Send + Sync>(
    items: &[T],
    threads: Option<usize>,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let (next, results) = (AtomicUsize::new(0), items.iter().map(|_| OnceLock::new()).collect::<Vec<_>>());
    let worker = || {
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && index < items.len()
        {
            results[index].get_or_init(|| work(&items[index]));
        }
    };
    let threads = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    std::thread::scope(|scope| {
        for _ in 1..threads.min(items.len()) {
            scope.spawn(worker);
        }
        worker();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// Runs a part of the compiler with enough stack for the deepest nesting that it accepts.
///
/// It stays on this thread: a library's constructors may need device code, and no new thread runs until `dlopen` returns.
pub fn with_big_stack<T>(work: impl FnOnce() -> T) -> T {
    const STACK_SIZE: usize = 256 << 20;
    // `grow` panics if memory is limited, and ordinary programs do not need it.
    let has_room = std::hint::black_box(&mut Vec::<u8>::new()).try_reserve(STACK_SIZE + (1 << 20)).is_ok();
    if has_room { stacker::grow(STACK_SIZE, work) } else { work() }
}
