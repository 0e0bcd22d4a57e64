//! Texture and surface references, the global `texture<float, 2> t;` of CUDA before version 12.
//!
//! A reference is a device variable that starts with a texture object. Its shadow on the host holds the settings,
//! which count as they are at each launch, and not only when it is bound.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Format;
use super::object::{self, Resource, Sampling};
use crate::runtime::copy::{Direction, Timing};
use crate::runtime::{Address, Code, Result, call, given, state, symbol};

/// `textureReference`.
#[repr(C)]
struct Reference {
    object: Address,
    has_normalized_coordinates: i32,
    filters: i32,
    address_modes: [i32; 3],
    format: Format,
    reads_normalized: i32,
}

/// Spares the launches of all other programs a lock.
static ANY_WAS_BOUND: AtomicBool = AtomicBool::new(false);

/// Binds a reference, or unbinds it if `resource` is null. `cudaBindTexture` and its kin are templates around this.
#[unsafe(no_mangle)]
extern "C" fn __minicuda_bind_reference(reference: Option<&Reference>, resource: Option<&Resource>) -> Code {
    call(|| bind(given(reference)?, resource.copied()))
}

/// Remakes the objects of references whose settings have changed since they were bound.
pub(crate) fn refresh_references() -> Result {
    if !ANY_WAS_BOUND.load(Ordering::Relaxed) {
        return Ok(());
    }
    let bindings = state().context.textures.bindings.clone();
    for (shadow, object) in bindings {
        // SAFETY: it was bound, so it is the shadow of a global variable, which lives as long as its program.
        let (reference, (resource, sampling)) =
            (unsafe { &*(shadow as *const Reference) }, object::origin(object)?);
        let settings = |of: Sampling| (of.has_normalized_coordinates, of.filters, of.address_modes);
        if settings(sampling) != settings(reference.sampling()) {
            bind(reference, Some(resource))?;
        }
    }
    Ok(())
}

fn bind(reference: &Reference, resource: Option<Resource>) -> Result {
    let shadow = std::ptr::from_ref(reference) as Address;
    let object = resource.map_or(Ok(0), |resource| object::create(resource, reference.sampling()))?;
    symbol::copy_to(
        shadow,
        &raw const object as Address,
        size_of::<Address>() as u64,
        0,
        Direction::DEFAULT,
    )?
    .issue(Timing::Blocking)?;
    ANY_WAS_BOUND.store(true, Ordering::Relaxed);
    let mut state = state();
    let bindings = &mut state.context.textures.bindings;
    let old = if object == 0 { bindings.remove(&shadow) } else { bindings.insert(shadow, object) };
    drop(state);
    object::destroy(old.unwrap_or(0))
}

impl Reference {
    fn sampling(&self) -> Sampling {
        let Self { has_normalized_coordinates, filters, address_modes, reads_normalized, .. } = *self;
        Sampling {
            has_normalized_coordinates,
            filters,
            address_modes,
            reads_normalized,
            ..Sampling::default()
        }
    }
}
