//! Finds a kernel's definition among the tokens, so that the stages before the IR can be shown for it alone.

use std::ops::RangeInclusive;

use bumpalo::Bump;

use super::index::{Entry, Item, index};
use super::token::Tokens;

/// A kernel's own name, and the positions of its tokens.
pub type Extent<'a> = (&'a str, RangeInclusive<u32>);

pub fn kernels<'a>(arena: &'a Bump, tokens: Tokens<'a>) -> Vec<Extent<'a>> {
    let within = |entry| match entry {
        Entry::Namespace { body, .. } | Entry::Linked(body) => kernels(arena, body),
        Entry::Item(item) if item.has("__global__") => Vec::from_iter(extent(item)),
        _ => Vec::new(),
    };
    index(arena, tokens, None, &mut Vec::new()).into_iter().flat_map(within).collect()
}

fn extent<'a>(item: &Item<'a>) -> Option<Extent<'a>> {
    let first_parameter = item.template.and_then(|params| params.first()?.tokens.first());
    // `template <` comes before that.
    let start = first_parameter.map_or(item.head[0].position, |token| token.position - 2);
    Some((item.function_name()?.path.last.name, start..=item.body?.last()?.position))
}
