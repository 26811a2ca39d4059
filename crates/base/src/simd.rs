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

/// Asks for a value from memory, so that it comes while other work goes on. It changes no result.
#[inline(always)]
#[cfg_attr(target_arch = "x86_64", expect(unsafe_code, reason = "Rust has no other way to prefetch"))]
pub fn prefetch<T>(value: &T) {
    for _line in (0..size_of::<T>()).step_by(64).map(|at| std::ptr::from_ref(value).cast::<i8>().wrapping_add(at)) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 has SSE, and a prefetch of any address is harmless.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_line);
        }
    }
}
