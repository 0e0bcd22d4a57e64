//! A warp's registers.
//!
//! A register holds one value per lane, side by side, so that an instruction is a loop that the host's
//! vector unit can run. It is one or more [`Row`]s; see [`rows`](super::rows).
//!
//! Invariant: a write touches only the lanes that it is given. Lanes on different paths may use the same
//! register for different values, even of different functions, and never disturb each other.

use minicuda_compiler::ir::Type;

use super::lanes::{LaneMask, Lanes, MAX_LANES};
use super::rows::{ROW, make_row, row_mask, vectorized};

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Row<T>([T; ROW]);

/// Names a register: narrow (32 bits, predicates too) or wide, in the current frame or among the constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reg {
    pub first_row: u32,
    pub is_wide: bool,
    pub is_constant: bool,
}

/// A number of rows of each width.
#[derive(Clone, Copy, Debug, Default)]
pub struct RowCount {
    pub narrow: u32,
    pub wide: u32,
}

#[derive(Default)]
pub struct File {
    narrow: Vec<Row<u32>>,
    wide: Vec<Row<u64>>,
}

pub struct Registers<'a> {
    file: File,
    /// Each constant, already copied to every lane. All warps share them.
    constants: &'a File,
    rows_per_register: usize,
    /// Where the running function's registers start.
    pub base: RowCount,
}

/// One lane of a narrow or wide register.
pub trait Word: Copy + Default + Into<u64> {
    fn truncate(bits: u64) -> Self;
    fn rows(file: &File) -> &[Row<Self>];
    fn rows_mut(file: &mut File) -> &mut [Row<Self>];
    fn share(count: RowCount) -> u32;
}

macro_rules! word {
    ($word:ty, $field:ident) => {
        impl Word for $word {
            #[inline(always)]
            fn truncate(bits: u64) -> Self {
                bits as $word
            }
            #[inline(always)]
            fn rows(file: &File) -> &[Row<Self>] {
                &file.$field
            }
            #[inline(always)]
            fn rows_mut(file: &mut File) -> &mut [Row<Self>] {
                &mut file.$field
            }
            #[inline(always)]
            fn share(count: RowCount) -> u32 {
                count.$field
            }
        }
    };
}
word!(u32, narrow);
word!(u64, wide);

pub fn is_wide(ty: Type) -> bool {
    ty.scalar().size() == 8
}

impl File {
    /// Appends a constant that spans `rows` rows.
    pub fn add_constant(&mut self, is_wide: bool, bits: u64, rows: usize) -> Reg {
        let first_row = if is_wide { self.wide.len() } else { self.narrow.len() };
        if is_wide {
            self.wide.resize(first_row + rows, Row([bits; ROW]));
        } else {
            self.narrow.resize(first_row + rows, Row([bits as u32; ROW]));
        }
        Reg { first_row: first_row as u32, is_wide, is_constant: true }
    }
}

impl<'a> Registers<'a> {
    pub fn new(constants: &'a File, warp_size: u32) -> Self {
        let rows_per_register = warp_size as usize / ROW;
        Self { file: File::default(), constants, rows_per_register, base: RowCount::default() }
    }

    /// Makes sure that the file has this many rows.
    pub fn reserve(&mut self, count: RowCount) {
        let File { narrow, wide } = &mut self.file;
        narrow.resize(narrow.len().max(count.narrow as usize), Row::default());
        wide.resize(wide.len().max(count.wide as usize), Row::default());
    }

    #[inline(always)]
    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.rows_per_register
    }

    #[inline(always)]
    pub fn row<T: Word>(&self, reg: Reg, row: usize) -> &[T; ROW] {
        self.row_in(self.base, reg, row)
    }

    #[inline(always)]
    fn row_in<T: Word>(&self, base: RowCount, reg: Reg, row: usize) -> &[T; ROW] {
        let (file, base) = if reg.is_constant { (self.constants, 0) } else { (&self.file, T::share(base)) };
        &T::rows(file)[(base + reg.first_row) as usize + row].0
    }

    #[inline(always)]
    pub fn row_mut<T: Word>(&mut self, reg: Reg, row: usize) -> &mut [T; ROW] {
        &mut T::rows_mut(&mut self.file)[(T::share(self.base) + reg.first_row) as usize + row].0
    }

    #[inline(always)]
    pub fn write_row<T: Word>(&mut self, reg: Reg, row: usize, lanes: LaneMask, values: [T; ROW]) {
        let (old, mask) = (self.row_mut(reg, row), row_mask(lanes, row));
        if mask == u32::MAX {
            *old = values;
        } else {
            // Blending with bit operations keeps the compiler from making a branch per lane.
            for lane in 0..ROW {
                let chosen = if mask & (1 << lane) != 0 { u64::MAX } else { 0 };
                old[lane] = T::truncate(values[lane].into() & chosen | old[lane].into() & !chosen);
            }
        }
    }

    #[inline]
    pub fn get(&self, reg: Reg, lane: usize) -> u64 {
        self.get_in(self.base, reg, lane)
    }

    /// As [`Self::get`], in the frame at `base`.
    #[inline]
    pub fn get_in(&self, base: RowCount, reg: Reg, lane: usize) -> u64 {
        let (row, lane) = (lane / ROW, lane % ROW);
        if reg.is_wide {
            self.row_in::<u64>(base, reg, row)[lane]
        } else {
            self.row_in::<u32>(base, reg, row)[lane].into()
        }
    }

    #[inline]
    pub fn set(&mut self, reg: Reg, lane: usize, bits: u64) {
        let (row, lane) = (lane / ROW, lane % ROW);
        if reg.is_wide {
            self.row_mut(reg, row)[lane] = bits
        } else {
            self.row_mut(reg, row)[lane] = bits as u32
        }
    }

    /// Every lane of a register.
    #[inline]
    pub fn read(&self, reg: Reg) -> Lanes {
        self.read_in(self.base, reg)
    }

    #[inline]
    pub fn read_in(&self, base: RowCount, reg: Reg) -> Lanes {
        let mut values = [0; MAX_LANES];
        for (row, values) in self.rows().zip(values.as_chunks_mut().0) {
            *values = if reg.is_wide {
                *self.row_in(base, reg, row)
            } else {
                self.row_in::<u32>(base, reg, row).map(u64::from)
            };
        }
        values
    }

    /// Sets each of `lanes` to `value(lane)`, which is evaluated for the warp's other lanes too.
    #[inline]
    pub fn write(&mut self, reg: Reg, lanes: LaneMask, value: impl Fn(usize) -> u64) {
        vectorized(
            #[inline(always)]
            || {
                for row in self.rows() {
                    if reg.is_wide {
                        self.write_row(reg, row, lanes, make_row(|lane| value(row * ROW + lane)));
                    } else {
                        self.write_row(reg, row, lanes, make_row(|lane| value(row * ROW + lane) as u32));
                    }
                }
            },
        );
    }

    pub fn broadcast(&mut self, reg: Reg, lanes: LaneMask, bits: u64) {
        self.write(reg, lanes, |_| bits);
    }

    /// Carries out `(to, from)` moves, in order.
    pub fn copy(&mut self, moves: &[(Reg, Reg)], lanes: LaneMask) {
        vectorized(
            #[inline(always)]
            || {
                for row in self.rows() {
                    for &(to, from) in moves {
                        if to.is_wide {
                            self.write_row::<u64>(to, row, lanes, *self.row(from, row));
                        } else {
                            self.write_row::<u32>(to, row, lanes, *self.row(from, row));
                        }
                    }
                }
            },
        );
    }

    /// The lanes in which a wide register holds `bits`.
    #[inline]
    pub fn lanes_holding(&self, reg: Reg, bits: u64) -> LaneMask {
        if reg.is_constant {
            return if self.get(reg, 0) == bits { LaneMask::ALL } else { LaneMask::NONE };
        }
        self.lanes_where(reg, |value: u64| value == bits)
    }

    /// The lanes in which a predicate is true.
    pub fn true_lanes(&self, reg: Reg) -> LaneMask {
        self.lanes_where(reg, |value: u32| value != 0)
    }

    #[inline(always)]
    fn lanes_where<T: Word>(&self, reg: Reg, test: impl Fn(T) -> bool) -> LaneMask {
        vectorized(
            #[inline(always)]
            || {
                let mut lanes = 0;
                for row in self.rows() {
                    let mut bits = 0u32;
                    for (lane, &value) in self.row(reg, row).iter().enumerate() {
                        bits |= u32::from(test(value)) << lane;
                    }
                    lanes |= u64::from(bits) << (row * ROW);
                }
                LaneMask(lanes)
            },
        )
    }
}

impl Reg {
    /// This register of the frame at `base`, as seen from a base of zero.
    pub fn in_frame(self, base: RowCount) -> Reg {
        let base = if self.is_wide { base.wide } else { base.narrow };
        if self.is_constant { self } else { Reg { first_row: base + self.first_row, ..self } }
    }
}
