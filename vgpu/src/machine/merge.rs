//! Neighbouring accesses that become one of 8 or 16 bytes.
//!
//! That needs an address that is sure to be aligned. A compiler places shared arrays itself, so it knows. Of a
//! pointer argument it knows only what the type promises, which is why `float4` helps and four floats do not.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use minicuda_compiler::ir::{Guard, Op, Operand, Space};
use rustc_hash::FxHashMap;

use super::accesses::{Addresses, Effect, Fate};
use super::forms::{Form, Terms};
use super::pieces::Piece;

const WIDEST: i64 = 16;
/// With more groups open than this, the oldest is merged as it stands.
const MOST_GROUPS: usize = 64;

/// The accesses so far that could still be moved together.
pub struct Merger<'a> {
    addresses: &'a Addresses<'a>,
    piece: &'a Piece,
    groups: IndexMap<Key, Group>,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    is_store: bool,
    space: Space,
    guard: Option<Guard>,
    terms: Terms,
}

/// By offset: the item, its size and its effect.
type Group = BTreeMap<i64, (usize, i64, Effect)>;

impl<'a> Merger<'a> {
    pub fn new(addresses: &'a Addresses<'a>, piece: &'a Piece) -> Self {
        Self { addresses, piece, groups: IndexMap::new() }
    }

    /// Takes in the next item. No access can move past one that it conflicts with.
    pub fn add(&mut self, item: usize, effect: &Effect, fates: &mut FxHashMap<usize, Fate>) {
        let is_blocked = |group: &Group| match effect {
            Effect::None => false,
            _ => {
                group.values().any(|(.., earlier)| earlier.conflicts_with(effect))
                    || may_come_to_conflict(group, effect)
            }
        };
        let blocked: Vec<usize> =
            (0..self.groups.len()).rev().filter(|&index| is_blocked(&self.groups[index])).collect();
        for index in blocked.into_iter().chain((self.groups.len() > MOST_GROUPS).then_some(0)) {
            if let Some((key, group)) = self.groups.shift_remove_index(index) {
                self.merge(&key, group, fates);
            }
        }
        let inst = &self.piece.items[item].inst;
        let (place, is_store) = match (effect, inst.op) {
            (Effect::Reads(place), _) if matches!(place.space, Space::Shared | Space::Global) => {
                (place, false)
            }
            (Effect::Writes(place), Op::Store(_)) if place.space == Space::Global => (place, true),
            _ => return,
        };
        let key = Key { is_store, space: place.space, guard: inst.guard, terms: place.address.terms.clone() };
        self.groups.entry(key).or_default().entry(place.address.constant).or_insert((
            item,
            place.size,
            effect.clone(),
        ));
    }

    pub fn finish(mut self, fates: &mut FxHashMap<usize, Fate>) {
        std::mem::take(&mut self.groups).into_iter().for_each(|(key, group)| self.merge(&key, group, fates));
    }

    fn merge(&self, key: &Key, mut group: Group, fates: &mut FxHashMap<usize, Fate>) {
        let alignment = self.alignment(&key.terms, key.space);
        for bytes in [WIDEST, WIDEST / 2].into_iter().filter(|&bytes| bytes <= alignment) {
            let starts: Vec<i64> = group.keys().copied().filter(|start| start % bytes == 0).collect();
            for range in starts.into_iter().map(|start| start..start.saturating_add(bytes)) {
                let (mut items, sizes): (Vec<usize>, Vec<i64>) =
                    group.range(range.clone()).map(|(_, it)| (it.0, it.1)).unzip();
                if items.len() > 1 && sizes.iter().sum::<i64>() == bytes {
                    group.extract_if(range, |_, _| true).for_each(drop);
                    // A load happens as early as any of its parts, and a store as late.
                    items.sort_unstable();
                    let leader = items.remove(if key.is_store { items.len() - 1 } else { 0 });
                    fates.extend(items.iter().map(|&item| (item, Fate::Follows(key.space))));
                    fates.insert(leader, Fate::Leads(bytes as u32, items));
                }
            }
        }
    }

    /// The largest power of two, up to the widest access, that is sure to divide the sum.
    fn alignment(&self, terms: &Terms, space: Space) -> i64 {
        let Addresses { func, counting, .. } = self.addresses;
        let of_term = |&(operand, times): &(Operand, i64)| match (operand, counting.counter(operand)) {
            (Operand::Global(_), _) if space == Space::Shared => WIDEST,
            (_, Some(counter)) => {
                // Global accesses are counted as merged, so they must merge alike whether or not the loop is unrolled.
                let copies = if counter.header == self.piece.block && space == Space::Shared {
                    self.piece.copies
                } else {
                    1
                };
                let steps = Form::default().plus(&counter.step, copies.into());
                let [start, step] =
                    [&counter.start, &steps].map(|form| form.constant | self.alignment(&form.terms, space));
                times.wrapping_mul(lowest_bit(start | step))
            }
            _ => {
                let param = func.params.iter().find(|param| operand == param.value.into());
                times.wrapping_mul(param.and_then(|param| param.align).unwrap_or(1).into())
            }
        };
        lowest_bit(terms.iter().map(of_term).fold(WIDEST, |bits, factor| bits | factor))
    }
}

/// A later load is moved up to the first, so it must not pass a store to the bytes beside those.
fn may_come_to_conflict(group: &Group, effect: &Effect) -> bool {
    match (group.values().next(), effect) {
        (Some((.., Effect::Reads(read))), Effect::Writes(written)) => {
            read.address.terms == written.address.terms
        }
        _ => false,
    }
}

fn lowest_bit(bits: i64) -> i64 {
    bits & bits.wrapping_neg()
}
