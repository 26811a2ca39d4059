//! One fuzzer for all of Walla's parsers. `WALLA_FUZZ` names the one to feed: see README.md.

#![no_main]

mod cache;
mod files;
mod numbers;
mod scenes;
mod sealed;
mod server;
mod texts;
mod watchdog;

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

type Feed = fn(&[u8]);

const TARGETS: [(&str, Feed); 22] = [
    ("abc", |bytes| scenes::scene(&["a.abc"], bytes)),
    ("bvh", scenes::bvh),
    ("c3d", |bytes| texts::markers("a.c3d", bytes)),
    ("cache", cache::crowd),
    ("csv", texts::points),
    ("edl", |bytes| texts::cut("a.edl", bytes)),
    ("expression", texts::expression),
    ("fbx", |bytes| scenes::scene(&["a.fbx", "a.pc2"], bytes)),
    ("gltf", |bytes| scenes::scene(&["a.gltf", "a.bin"], bytes)),
    ("obj", scenes::obj),
    ("osc", texts::osc),
    ("otio", |bytes| texts::cut("a.otio", bytes)),
    ("pc2", scenes::pc2),
    ("server", server::request),
    ("shot", texts::shot),
    ("take", scenes::take),
    ("timecode", texts::timecode),
    ("trc", |bytes| texts::markers("a.trc", bytes)),
    ("usda", |bytes| scenes::scene(&["a.usda", "b.usda"], bytes)),
    ("usdc", |bytes| scenes::scene(&["a.usdc"], bytes)),
    ("usdz", |bytes| scenes::scene(&["a.usdz"], bytes)),
    ("wpc", scenes::point_cache),
];

static FEED: LazyLock<Feed> = LazyLock::new(|| {
    let name = std::env::var("WALLA_FUZZ").unwrap_or_default();
    let found = TARGETS.iter().find(|target| target.0 == name);
    found.unwrap_or_else(|| panic!("set WALLA_FUZZ to one of {:?}", TARGETS.map(|target| target.0))).1
});

fuzz_target!(init: watchdog::start(), |bytes: &[u8]| {
    watchdog::note_input();
    FEED(bytes);
});

fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    let own = sealed::mutated(&bytes[..size], seed).or_else(|| numbers::mutated(&bytes[..size], seed));
    match own.filter(|new| new.len() <= most) {
        Some(new) => {
            bytes[..new.len()].copy_from_slice(&new);
            new.len()
        }
        None => fuzzer_mutate(bytes, size, most),
    }
});
