//! A buffer in device memory, and how it is shown.

use minicuda_compiler::ir::Scalar;
use minicuda_vgpu::Memory;

use super::number::{Number, bits_of};

/// A longer buffer is shown by its two ends.
const LONGEST_IN_FULL: usize = 64;
const SHOWN_AT_EACH_END: usize = 6;

#[derive(Clone)]
pub struct Buffer {
    /// That of the parameter that it is passed as.
    pub name: String,
    pub address: u64,
    pub element: Scalar,
    /// The numbers in each item: 4 for a `float4`.
    pub group: u32,
    /// As NumPy would have it.
    pub shape: Vec<u64>,
}

impl Buffer {
    pub fn numbers(&self) -> u64 {
        self.shape.iter().product()
    }

    pub fn bytes<'m>(&self, memory: &'m mut Memory) -> &'m [u8] {
        memory
            .bytes(self.address, self.numbers() * u64::from(self.element.size()))
            .expect("buffers are never freed")
    }

    /// The line that shows the buffer when it holds `bytes`.
    pub fn show(&self, bytes: &[u8]) -> String {
        let items = bytes.chunks((self.element.size() * self.group) as usize);
        let join = |items: std::slice::Chunks<u8>, skipped, shown| {
            items.skip(skipped).take(shown).map(|item| self.item(item)).collect::<Vec<_>>().join(", ")
        };
        let (name, count) = (&self.name, items.len());
        if count <= LONGEST_IN_FULL {
            return format!("{name} = [{}]\n", join(items, 0, count));
        }
        let first = join(items.clone(), 0, SHOWN_AT_EACH_END);
        let last = join(items, count - SHOWN_AT_EACH_END, SHOWN_AT_EACH_END);
        format!("{name} = [{first}, ..., {last}] ({count} elements)\n")
    }

    fn item(&self, bytes: &[u8]) -> String {
        let show = |bytes: &[u8]| Number::decode(self.element, bits_of(bytes)).spelt_as(self.element);
        let numbers = bytes.chunks(self.element.size() as usize).map(show).collect::<Vec<_>>().join(", ");
        if self.group == 1 { numbers } else { format!("({numbers})") }
    }
}
