//! NumPy's `.npy` files. The `npyz` crate reads and writes the header; after it come the plain numbers.

use std::io::{self, Write};
use std::path::Path;

use minicuda_compiler::ir::Scalar;
use npyz::{DType, Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};

use super::number::{Number, bits_of};

/// NumPy's name for each format, without the byte order.
const FORMATS: [(Scalar, &str); 11] = [
    (Scalar::Pred, "b1"),
    (Scalar::S8, "i1"),
    (Scalar::U8, "u1"),
    (Scalar::S16, "i2"),
    (Scalar::U16, "u2"),
    (Scalar::S32, "i4"),
    (Scalar::U32, "u4"),
    (Scalar::S64, "i8"),
    (Scalar::U64, "u8"),
    (Scalar::F32, "f4"),
    (Scalar::F64, "f8"),
];

pub struct Array {
    pub shape: Vec<u64>,
    pub format: Scalar,
    /// Little-endian.
    pub bytes: Vec<u8>,
}

impl Array {
    pub fn read(path: &Path) -> io::Result<Self> {
        let contents = std::fs::read(path)?;
        let mut data = &contents[..];
        let header = NpyHeader::from_reader(&mut data)?;
        let unsupported =
            || io::Error::other(format!("its type {} is not one that a kernel has", header.dtype().descr()));
        let DType::Plain(dtype) = header.dtype() else { return Err(unsupported()) };
        let &(format, _) =
            FORMATS.iter().find(|(_, name)| dtype.to_string()[1..] == **name).ok_or_else(unsupported)?;
        if header.order() == Order::Fortran && header.shape().len() > 1 {
            return Err(io::Error::other(
                "it is in column (Fortran) order; save `numpy.ascontiguousarray(x)` instead",
            ));
        }
        let len = header.shape().iter().copied().fold(format.size().into(), u64::saturating_mul);
        let mut bytes = data.get(..len as usize).ok_or_else(|| io::Error::other("it is cut short"))?.to_vec();
        if dtype.endianness() == Endianness::Big {
            bytes.chunks_mut(format.size() as usize).for_each(<[u8]>::reverse);
        }
        Ok(Array { shape: header.shape().to_vec(), format, bytes })
    }

    pub fn of_floats(numbers: &[f64]) -> Self {
        let bytes = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
        Self { shape: vec![numbers.len() as u64], format: Scalar::F64, bytes }
    }

    pub fn to_npy(&self) -> Vec<u8> {
        let mut file = Vec::new();
        write(&mut file, self.format, &self.shape, &self.bytes).expect("memory can be written to");
        file
    }

    pub fn count(&self) -> usize {
        self.bytes.len() / self.format.size() as usize
    }

    pub fn numbers(&self) -> impl Iterator<Item = Number> {
        self.bytes
            .chunks(self.format.size() as usize)
            .map(|bytes| Number::decode(self.format, bits_of(bytes)))
    }
}

pub fn write(out: &mut dyn Write, format: Scalar, shape: &[u64], bytes: &[u8]) -> io::Result<()> {
    let (_, name) = FORMATS.iter().find(|&&(known, _)| known == format).expect("a buffer holds numbers");
    let dtype = DType::Plain(format!("<{name}").parse().map_err(io::Error::other)?);
    let options = WriteOptions::new_header_only().dtype(dtype).shape(shape);
    options.writer(out).write_header_only()?.write_all(bytes)
}
