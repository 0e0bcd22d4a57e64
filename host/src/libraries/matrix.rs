//! Matrices in device memory, of any element type. A vector is a matrix with one column.
//!
//! A [`Matrix`] describes one, and can wait in a stream. A [`View`] reaches its elements, as `f64`, which holds
//! every type exactly. So each routine is written once for all precisions.

use half::{bf16, f16};
use minicuda_vgpu::Memory;

use super::Address;
use crate::runtime::Code;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Type {
    F16,
    BF16,
    F32,
    F64,
    I8,
    I32,
}

impl Type {
    pub fn from_cuda(data_type: i32) -> Option<Type> {
        let types = [
            (0, Type::F32),
            (1, Type::F64),
            (2, Type::F16),
            (3, Type::I8),
            (10, Type::I32),
            (14, Type::BF16),
        ];
        types.into_iter().find(|&(number, _)| number == data_type).map(|(_, ty)| ty)
    }

    pub fn size(self) -> i64 {
        match self {
            Type::I8 => 1,
            Type::F16 | Type::BF16 => 2,
            Type::F32 | Type::I32 => 4,
            Type::F64 => 8,
        }
    }

    /// # Safety
    /// `at` must point to a readable element.
    #[inline]
    pub unsafe fn read(self, at: *const u8) -> f64 {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Type::F16 => at.cast::<f16>().read_unaligned().to_f64(),
                Type::BF16 => at.cast::<bf16>().read_unaligned().to_f64(),
                Type::F32 => at.cast::<f32>().read_unaligned().into(),
                Type::F64 => at.cast::<f64>().read_unaligned(),
                Type::I8 => at.cast::<i8>().read().into(),
                Type::I32 => at.cast::<i32>().read_unaligned().into(),
            }
        }
    }

    /// # Safety
    /// `at` must point to a writable element.
    #[inline]
    pub unsafe fn write(self, at: *mut u8, value: f64) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Type::F16 => at.cast::<f16>().write_unaligned(f16::from_f64(value)),
                Type::BF16 => at.cast::<bf16>().write_unaligned(bf16::from_f64(value)),
                Type::F32 => at.cast::<f32>().write_unaligned(value as f32),
                Type::F64 => at.cast::<f64>().write_unaligned(value),
                Type::I8 => at.cast::<i8>().write(value.round_ties_even() as i8),
                Type::I32 => at.cast::<i32>().write_unaligned(value as i64 as i32),
            }
        }
    }
}

/// Element `(i, j)` is `i * row_step + j * column_step` elements from the first. Only a vector's step may be
/// negative, and then, as in BLAS, its first element is the last in memory.
#[derive(Clone, Copy)]
pub(super) struct Matrix {
    /// The parameter's name, for messages.
    pub name: &'static str,
    pub address: Address,
    pub ty: Type,
    pub rows: usize,
    pub columns: usize,
    pub row_step: i64,
    pub column_step: i64,
}

impl Matrix {
    pub fn vector(name: &'static str, ty: Type, address: Address, len: i32, step: i32) -> Matrix {
        Matrix {
            name,
            address,
            ty,
            rows: len.max(0) as usize,
            columns: 1,
            row_step: step.into(),
            column_step: 0,
        }
    }

    pub fn transposed(self) -> Matrix {
        let Matrix { rows, columns, row_step, column_step, .. } = self;
        Matrix { rows: columns, columns: rows, row_step: column_step, column_step: row_step, ..self }
    }

    pub fn transposed_if(self, test: bool) -> Matrix {
        if test { self.transposed() } else { self }
    }

    /// The same shape, `elements` further on.
    pub fn moved(self, elements: i64) -> Matrix {
        Matrix { address: self.address.wrapping_add_signed(elements.wrapping_mul(self.ty.size())), ..self }
    }

    /// From the lowest element to the end of the highest.
    pub fn bytes(&self) -> u64 {
        if self.rows == 0 || self.columns == 0 {
            return 0;
        }
        let reach = |count: usize, step: i64| (count as u64 - 1).saturating_mul(step.unsigned_abs());
        let last = reach(self.rows, self.row_step).saturating_add(reach(self.columns, self.column_step));
        last.saturating_add(1).saturating_mul(self.ty.size() as u64)
    }

    /// The view may be used until the stream's work returns, since nothing else has the memory till then.
    pub fn open(self, memory: &mut Memory) -> Result<View, Code> {
        let lowest = super::open(memory, self.name, self.address, self.bytes())?.as_mut_ptr();
        let back = |count: usize, step: i64| count.saturating_sub(1) as i64 * -step.min(0);
        let before = back(self.rows, self.row_step) + back(self.columns, self.column_step);
        Ok(View { shape: self, first: lowest.wrapping_offset((before * self.ty.size()) as isize) })
    }
}

/// Views may overlap, as the program's arguments may, so they use raw pointers.
///
/// Invariant: every element of `shape` lies in writable memory. No lifetime says for how long, so a view must not
/// outlive the stream's work that opened it, or the `Temporary` that holds it.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub shape: Matrix,
    pub first: *mut u8,
}

impl View {
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        // SAFETY: `element` checks the position against the shape, all of which a view may reach.
        unsafe { self.shape.ty.read(self.element(row, column)) }
    }

    #[inline]
    pub fn set(&self, row: usize, column: usize, value: f64) {
        // SAFETY: as in `get`. No reference to the elements exists, so a write through `&self` breaks none.
        unsafe { self.shape.ty.write(self.element(row, column), value) }
    }

    /// `factor` times an element. As BLAS promises, zero times anything is zero, even an uninitialised NaN.
    #[inline]
    pub fn scaled(&self, factor: f64, row: usize, column: usize) -> f64 {
        if factor == 0.0 { 0.0 } else { factor * self.get(row, column) }
    }

    /// Column by column.
    pub fn positions(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let Matrix { rows, columns, .. } = self.shape;
        (0..columns).flat_map(move |column| (0..rows).map(move |row| (row, column)))
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.positions().map(|(row, column)| self.get(row, column))
    }

    pub fn fill(&self, mut value: impl FnMut(usize, usize) -> f64) {
        self.positions().for_each(|(row, column)| self.set(row, column, value(row, column)));
    }

    #[inline]
    fn element(&self, row: usize, column: usize) -> *mut u8 {
        let shape = &self.shape;
        assert!(row < shape.rows && column < shape.columns);
        let offset = row as i64 * shape.row_step + column as i64 * shape.column_step;
        self.first.wrapping_offset((offset * shape.ty.size()) as isize)
    }
}
