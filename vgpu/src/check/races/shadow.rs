//! The marks that accesses leave on a stretch of memory.
//!
//! Each *cell* has the last write and two of the reads and atomics: with two, whoever writes next differs from at
//! least one of them. A cell is as wide as the narrowest access to its page so far, and each of the three planes of
//! a page is made when it is first needed. So an array of floats that is only read costs twice its size.

use std::ops::Range;

use super::Mark;

const PAGE: u64 = 4096;
const WIDEST_CELL: u64 = 16;

pub const LAST_WRITE: usize = 0;
pub const FIRST_SHARER: usize = 1;
pub const SECOND_SHARER: usize = 2;

#[derive(Default)]
pub struct Shadow {
    pages: Vec<Page>,
}

#[derive(Default)]
pub struct Page {
    /// Its cells are `1 << shift` bytes wide, and there are none before its first use.
    shift: u32,
    cells: usize,
    planes: [Box<[u64]>; 3],
}

impl Shadow {
    /// Visits the cells of `len` bytes at `offset`, in memory that has `size` bytes in all.
    #[inline]
    pub fn visit(&mut self, offset: u64, len: u64, size: u64, mut visit: impl FnMut(&mut Page, usize)) {
        let shift = (offset | len | WIDEST_CELL).trailing_zeros();
        let (mut at, end) = (offset, offset + len);
        while at < end {
            let page = self.page((at / PAGE) as usize, shift, size);
            visit(page, (at % PAGE) as usize >> page.shift);
            at += 1 << page.shift;
        }
    }

    /// If accesses of `len` bytes at all these offsets are whole cells of one page: that page, and its offset.
    #[inline]
    pub fn page_of(
        &mut self,
        mut offsets: impl Iterator<Item = u64>,
        len: u64,
        size: u64,
    ) -> Option<(&mut Page, u64)> {
        let start = offsets.next()?;
        let spread = offsets.fold(0, |spread, offset| spread | (offset ^ start));
        let (number, shift) =
            ((start / PAGE) as usize, (start | spread | len | WIDEST_CELL).trailing_zeros());
        if spread >= PAGE || len != 1 << shift {
            return None;
        }
        let page = self.page(number, shift, size);
        (page.shift == shift).then_some((page, start / PAGE * PAGE))
    }

    /// A page whose cells are at most `1 << shift` bytes wide.
    #[inline]
    fn page(&mut self, number: usize, shift: u32, size: u64) -> &mut Page {
        if self.pages.get(number).is_none_or(|page| page.cells == 0 || page.shift > shift) {
            self.prepare(number, shift, size);
        }
        &mut self.pages[number]
    }

    /// Makes a page, or splits its cells.
    #[cold]
    fn prepare(&mut self, number: usize, shift: u32, size: u64) {
        self.pages.resize_with(self.pages.len().max(number + 1), Page::default);
        let page = &mut self.pages[number];
        let cells = (size - number as u64 * PAGE).min(PAGE).div_ceil(1 << shift) as usize;
        for plane in page.planes.iter_mut().filter(|plane| !plane.is_empty()) {
            *plane = (0..cells).map(|cell| plane[cell >> (page.shift - shift)]).collect();
        }
        (page.shift, page.cells) = (shift, cells);
    }

    /// Every mark in a range, with the offset of its cell.
    pub fn marks(&self, range: Range<u64>) -> impl Iterator<Item = (u64, Mark)> {
        let pages = (0..).step_by(PAGE as usize).zip(&self.pages);
        let pages = pages.take(range.end.div_ceil(PAGE) as usize).skip((range.start / PAGE) as usize);
        pages.flat_map(move |(start, page): (u64, _)| {
            let first = range.start.saturating_sub(start) as usize >> page.shift;
            let end = (range.end - start).div_ceil(1 << page.shift) as usize;
            let cells =
                page.planes.iter().flat_map(move |plane| plane.iter().enumerate().take(end).skip(first));
            cells.map(move |(cell, &mark)| (start + ((cell as u64) << page.shift), Mark(mark)))
        })
    }
}

impl Page {
    #[inline]
    pub fn get(&self, plane: usize, cell: usize) -> Mark {
        Mark(self.planes[plane].get(cell).copied().unwrap_or(0))
    }

    #[inline]
    pub fn set(&mut self, plane: usize, cell: usize, mark: Mark) {
        self.row_mut(plane, cell..cell + 1)[0] = mark.0;
    }

    /// Empty if the plane has no marks.
    #[inline]
    pub fn row(&self, plane: usize, cells: Range<usize>) -> &[u64] {
        self.planes[plane].get(cells).unwrap_or_default()
    }

    #[inline]
    pub fn row_mut(&mut self, plane: usize, cells: Range<usize>) -> &mut [u64] {
        if self.planes[plane].is_empty() {
            self.add_plane(plane);
        }
        &mut self.planes[plane][cells]
    }

    #[cold]
    fn add_plane(&mut self, plane: usize) {
        self.planes[plane] = vec![0; self.cells].into();
    }
}
