//! The purposes for which a sample draws numbers. Two draws of one purpose and one sample are the same numbers, so each
//! has a range of its own.
//!
//! The camera's is 0. After that the sun's and a bounce's alternate, as far as twice the most bounces that there may be.

/// A point of the lens.
pub(super) const LENS_DRAW: u32 = 1 << 11;
/// A lamp, and a way to the sky's image. The depth is added to each.
pub(super) const LAMP_DRAWS: u32 = 1 << 12;
pub(super) const DOME_DRAWS: u32 = 1 << 13;
pub(super) const HAZE_DRAWS: u32 = 1 << 14;
pub(super) const AO_DRAWS: u32 = 1 << 15;
/// Between a liquid's foam and its clear part.
pub(super) const FOAM_DRAW: u32 = 1 << 16;
