//! Which bits of a stretch of memory are defined.

use rustc_hash::FxHashMap;

use super::{Handling, OriginId, Taint};

/// Past this many words, a later read of the rest counts as the first.
const MOST_HISTORIES: usize = 1 << 16;

#[derive(Default)]
pub struct Definedness {
    size: u64,
    /// A bit is set if its bit of memory is defined, so that fresh pages mean "undefined" and cost nothing.
    /// It is empty while all are alike.
    known: Vec<u8>,
    state: State,
    /// For the words to which an undefined value has been stored, where that came from.
    histories: FxHashMap<u64, (OriginId, Handling)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Undefined,
    Mixed,
    Defined,
    /// Defined for good.
    Untracked,
}

impl Definedness {
    pub fn undefined(size: u64) -> Self {
        Self { size, ..Self::default() }
    }

    pub fn untracked() -> Self {
        Self { state: State::Untracked, ..Self::default() }
    }

    #[inline]
    pub fn is_all_defined(&self) -> bool {
        matches!(self.state, State::Defined | State::Untracked)
    }

    /// The undefined bits among `len` bytes, which are at most eight.
    #[inline]
    pub fn undefined_bits(&self, offset: u64, len: u64) -> u64 {
        let all = u64::MAX >> (64 - 8 * len);
        match self.state {
            State::Undefined => all,
            State::Mixed => match self.known[offset as usize..].first_chunk() {
                Some(&word) => !u64::from_le_bytes(word) & all,
                None => unreachable!("there are spare bytes at the end"),
            },
            State::Defined | State::Untracked => 0,
        }
    }

    #[inline(always)]
    pub fn has_gaps(&self, offset: u64, len: u64) -> bool {
        match self.state {
            State::Mixed if len > 8 => {
                self.known[offset as usize..][..len as usize].iter().any(|&byte| byte != !0)
            }
            _ => self.undefined_bits(offset, len.min(8)) != 0,
        }
    }

    pub fn history(&self, offset: u64) -> Option<(OriginId, Handling)> {
        self.histories.get(&(offset / 4)).copied()
    }

    #[inline]
    pub fn define(&mut self, offset: u64, len: u64) {
        if self.is_all_defined() {
            return;
        }
        if len == self.size {
            *self = Self { size: len, state: State::Defined, ..Self::default() };
        } else if let Ok(word) = <&mut [u8; 4]>::try_from(self.bytes_mut(offset, len)) {
            *word = [!0; 4];
        } else {
            self.bytes_mut(offset, len).fill(!0);
        }
    }

    /// Makes a range as good as new. It may lie beyond the end, since a stack grows.
    pub fn undefine(&mut self, offset: u64, len: u64) {
        if len > 0 {
            self.bytes_mut(0, 0);
            self.size = self.size.max(offset + len);
            self.known.resize(self.size as usize + 8, 0);
            self.bytes_mut(offset, len).fill(0);
            self.histories.retain(|&word, _| word < offset / 4);
        }
    }

    /// Stores a value of at most eight bytes that is not wholly defined.
    pub fn store(&mut self, offset: u64, len: u64, taint: Taint) {
        self.set_bits(offset, &(!taint.bits).to_le_bytes()[..len as usize]);
        for word in offset / 4..(offset + len).div_ceil(4) {
            if self.histories.len() < MOST_HISTORIES {
                self.histories.insert(word, (taint.origin, taint.handling));
            }
        }
    }

    /// The defined bits of a range, unless all of them are.
    pub fn bits(&mut self, offset: u64, len: u64) -> Option<Vec<u8>> {
        let bits = (!self.is_all_defined()).then(|| &*self.bytes_mut(offset, len))?;
        bits.iter().any(|&byte| byte != !0).then(|| bits.to_vec())
    }

    pub fn set_bits(&mut self, offset: u64, bits: &[u8]) {
        if self.state != State::Untracked {
            self.bytes_mut(offset, bits.len() as u64).copy_from_slice(bits);
        }
    }

    #[inline]
    fn bytes_mut(&mut self, offset: u64, len: u64) -> &mut [u8] {
        if self.state != State::Mixed {
            self.known = vec![if self.state == State::Defined { !0 } else { 0 }; self.size as usize + 8];
            self.state = State::Mixed;
        }
        &mut self.known[offset as usize..][..len as usize]
    }
}
