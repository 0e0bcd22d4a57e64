//! Where checking starts: the declarations that the user wrote for the device.

use super::Sema;
use super::names::{Entity, ItemId, Lazy};
use super::types::{Kind, Type};
use crate::source::Span;
use crate::syntax::index::Item;
use crate::syntax::scopes::Scopes;
use crate::syntax::token::{Tokens, text_at};

impl Sema<'_> {
    /// Checks what the user wrote for the device, whether or not anything uses it.
    ///
    /// A `__host__ __device__` function may be meant for the host alone, so it waits to be called.
    pub(super) fn check_roots(&mut self) {
        let mut next = 0;
        while let Some(&Lazy { item, scope, .. }) = self.items.get(ItemId(next)) {
            let id = ItemId(next);
            next += 1;
            let is_generic = item.template.is_some() || self.scopes.table[scope].in_template;
            if is_generic || self.is_builtin(item.head[0].span) {
                continue;
            }
            let is_root =
                ["__global__", "__constant__", "__managed__", "__shared__"].iter().any(|word| item.has(word))
                    || (item.has("__device__") && !item.has("__host__"))
                    || looks_like_texture(item);
            if !is_root && !item.members.is_some_and(has_device_method) {
                continue;
            }
            self.resolve_item(id);
            for (_, _, entity) in self.items[id].entities.clone() {
                match entity {
                    Entity::Function(function) => self.require_body(function, Span::NOWHERE),
                    Entity::Type(Type { kind: Kind::Class(class), .. }) => _ = self.open_class(class),
                    _ => {}
                }
            }
        }
    }

    pub(super) fn has_main(&self) -> bool {
        self.items_named(Scopes::GLOBAL, "main").into_iter().any(|id| self.items[id].item.body.is_some())
    }
}

/// Is there a `__device__` with no `__host__` beside it?
fn has_device_method(members: Tokens) -> bool {
    let is_alone = |index: usize| {
        [index.wrapping_sub(1), index + 1].iter().all(|&at| text_at(members, at) != "__host__")
    };
    members.iter().enumerate().any(|(index, tok)| tok.text == "__device__" && is_alone(index))
}

/// Does it start like `texture<float, 2> image;`?
fn looks_like_texture(item: &Item) -> bool {
    let start = usize::from(matches!(item.head[0].text, "static" | "extern"));
    matches!(text_at(item.head, start), "texture" | "surface")
        && text_at(item.head, start + 1) == "<"
        && item.function_name().is_none()
}
