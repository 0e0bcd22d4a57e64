//! The access explorer's answers. The page has no model of its own, so every choice that it offers is worked out here.

use indexmap::IndexSet;
use minicuda_compiler::ir::Space;
use minicuda_vgpu::profiler::Anatomy;
use minicuda_vgpu::{AccessKind, LaneMask, Profile};
use serde_json::{Value, json};

const SIZES: [u64; 5] = [1, 2, 4, 8, 16];
const LAST_OFFSET: u64 = 8;

/// Lane `n` loads element `offset + n * stride`. The answers are by size, then lanes, then stride, then offset.
pub fn table(device: &Profile) -> Value {
    let strides: Vec<u64> = (0..=33).chain([64]).collect();
    let counts: Vec<u32> =
        [1, 4, 8, 16, 24, 32, 64].into_iter().filter(|&count| count <= device.warp_size).collect();
    // Many answers share their lists, so each list is sent once.
    let (mut sectors, mut passes, mut answers) = (IndexSet::new(), IndexSet::new(), Vec::new());
    for (size, &count) in SIZES.into_iter().flat_map(|size| counts.iter().map(move |count| (size, count))) {
        for (stride, offset) in
            strides.iter().flat_map(|stride| (0..=LAST_OFFSET).map(move |offset| (stride, offset)))
        {
            let offsets: Vec<i64> = (0..device.warp_size.into())
                .map(|lane: u64| ((offset + lane * stride) * size) as i64)
                .collect();
            let lanes = LaneMask(u64::MAX >> (u64::BITS - count));
            let [global, shared] = [Space::Global, Space::Shared]
                .map(|space| Anatomy::of(device, AccessKind::Read, space, lanes, &offsets, size));
            let lists =
                [sectors.insert_full(global.sectors).0 as u32, passes.insert_full(shared.passes).0 as u32];
            answers.push([
                lists[0],
                global.ideal_sectors,
                global.useful_bytes,
                lists[1],
                shared.ideal_passes,
            ]);
        }
    }
    let (sectors, passes, offsets) =
        (Vec::from_iter(sectors), Vec::from_iter(passes), Vec::from_iter(0..=LAST_OFFSET));
    json!({ "sizes": SIZES, "lanes": counts, "strides": strides, "offsets": offsets, "sectors": sectors, "passes": passes, "answers": answers })
}
