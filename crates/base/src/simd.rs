//! Chooses the instruction set of the hot loops, once, at run time.

use std::sync::OnceLock;

use fearless_simd::Level;

/// Every level that this processor can run, by name, narrowest first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    let mut all = vec![("baseline", Level::baseline())];
    #[cfg(target_arch = "x86_64")]
    {
        all.extend(best.as_sse4_2().map(|simd| ("sse4.2", Level::Sse4_2(simd))));
        all.extend(best.as_avx2().map(|simd| ("avx2", Level::Avx2(simd))));
        all.extend(best.as_avx512().map(|simd| ("avx512", Level::Avx512(simd))));
    }
    #[cfg(not(target_arch = "x86_64"))]
    all.push(("native", best));
    all
}

/// The level in use: the one that the variable `WALLA_SIMD` names if this processor has it, or else the widest.
pub fn level() -> Level {
    static CHOSEN: OnceLock<Level> = OnceLock::new();
    *CHOSEN.get_or_init(|| {
        let wanted = std::env::var("WALLA_SIMD").unwrap_or_default();
        levels().into_iter().find(|(name, _)| *name == wanted).map_or_else(Level::new, |(_, level)| level)
    })
}
