//! Typed indices, and the tables that they index.
//!
//! Compiler objects refer to each other by small integers rather than by pointers. Giving each kind of
//! index its own type means that a block number can never be used to look up a value.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A typed index. Declare one with [`entity!`](crate::entity!).
pub trait Entity: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares a typed index that debug-prints as `prefix` followed by its number.
#[macro_export]
macro_rules! entity {
    ($(#[$doc:meta])* $vis:vis struct $name:ident = $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(pub u32);

        impl $crate::entity::Entity for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }
            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    };
}

/// A vector indexed by `K`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table<K, V> {
    items: Vec<V>,
    key: PhantomData<K>,
}

impl<K: Entity, V> Table<K, V> {
    pub fn new() -> Self {
        Self { items: Vec::new(), key: PhantomData }
    }

    pub fn filled(len: usize, value: V) -> Self
    where
        V: Clone,
    {
        Self { items: vec![value; len], key: PhantomData }
    }

    pub fn push(&mut self, item: V) -> K {
        self.items.push(item);
        K::new(self.items.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn get(&self, key: K) -> Option<&V> {
        self.items.get(key.index())
    }

    /// The keys in use now. The iterator does not borrow the table, so the table may change under it.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> + use<K, V> {
        (0..self.items.len()).map(K::new)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        self.items.iter().enumerate().map(|(index, item)| (K::new(index), item))
    }

    pub fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = (K, &mut V)> {
        self.items.iter_mut().enumerate().map(|(index, item)| (K::new(index), item))
    }

    pub fn values(&self) -> std::slice::Iter<'_, V> {
        self.items.iter()
    }

    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, V> {
        self.items.iter_mut()
    }

    pub fn into_values(self) -> std::vec::IntoIter<V> {
        self.items.into_iter()
    }
}

impl<K: Entity, V> Default for Table<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Entity, V> FromIterator<V> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(items: I) -> Self {
        Self { items: items.into_iter().collect(), key: PhantomData }
    }
}

impl<K: Entity, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        &self.items[key.index()]
    }
}

impl<K: Entity, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.items[key.index()]
    }
}

impl<K: Entity, V> Extend<V> for Table<K, V> {
    fn extend<I: IntoIterator<Item = V>>(&mut self, items: I) {
        self.items.extend(items);
    }
}

/// What `roots` reach in a graph of `count` nodes, each after its `successors` as far as cycles allow. The last
/// root is visited first.
pub(crate) fn postorder<K: Entity, I: Iterator<Item = K>>(
    count: usize,
    roots: impl IntoIterator<Item = K>,
    successors: impl Fn(K) -> I,
) -> Vec<K> {
    let mut order = Vec::new();
    let mut seen = Table::filled(count, false);
    let mut work: Vec<_> = roots.into_iter().map(|id| (id, false)).collect();
    while let Some((id, is_finished)) = work.pop() {
        if is_finished {
            order.push(id);
        } else if !std::mem::replace(&mut seen[id], true) {
            work.push((id, true));
            work.extend(successors(id).map(|next| (next, false)));
        }
    }
    order
}
