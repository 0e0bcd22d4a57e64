//! Which ranges of the arena are free: best fit, with neighbours merged, in logarithmic time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Debug, Default)]
pub struct FreeRanges {
    len_by_start: BTreeMap<u64, u64>,
    by_len: BTreeSet<(u64, u64)>,
}

impl FreeRanges {
    /// Takes `len` bytes from the start of the smallest range that has them.
    pub fn take(&mut self, len: u64) -> Option<u64> {
        let &(available, start) = self.by_len.range((len, 0)..).next()?;
        self.remove(start, available);
        if available > len {
            self.insert(start + len, available - len);
        }
        Some(start)
    }

    pub fn give(&mut self, Range { mut start, mut end }: Range<u64>) {
        if let Some((&before, &len)) = self.len_by_start.range(..start).next_back()
            && before + len == start
        {
            self.remove(before, len);
            start = before;
        }
        if let Some(&len) = self.len_by_start.get(&end) {
            self.remove(end, len);
            end += len;
        }
        self.insert(start, end - start);
    }

    pub fn contains(&self, offset: u64) -> bool {
        self.len_by_start.range(..=offset).next_back().is_some_and(|(start, len)| offset < start + len)
    }

    fn insert(&mut self, start: u64, len: u64) {
        self.len_by_start.insert(start, len);
        self.by_len.insert((len, start));
    }

    fn remove(&mut self, start: u64, len: u64) {
        self.len_by_start.remove(&start);
        self.by_len.remove(&(len, start));
    }
}
