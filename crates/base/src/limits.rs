//! The largest inputs that Walla takes. Each is checked before memory is.

use crate::{Diagnostic, Result};

/// An upper bound on a count.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The largest count allowed.
    pub most: u64,
    /// What is counted, in the plural.
    pub of: &'static str,
}

/// Agents in a shot.
pub const AGENTS: Limit = Limit { most: 10_000_000, of: "agents" };
/// Frames in a shot.
pub const FRAMES: Limit = Limit { most: 1_000_000, of: "frames" };
/// Joints in a skeleton.
pub const JOINTS: Limit = Limit { most: 4_096, of: "joints" };
/// Points in a frame of markers.
pub const MARKERS: Limit = Limit { most: 8_192, of: "markers" };
/// Vertices in one mesh.
pub const VERTICES: Limit = Limit { most: 50_000_000, of: "vertices in one mesh" };
/// Vertices times poses in a bake, which takes 24 bytes for each.
pub const POSED_POINTS: Limit = Limit { most: 500_000_000, of: "vertices in all poses" };
/// Bytes in one input file.
pub const FILE_BYTES: Limit = Limit { most: 4 << 30, of: "bytes in one file" };
/// Pixels along an image's side.
pub const IMAGE_SIDE: Limit = Limit { most: 16_384, of: "pixels a side" };
/// Levels in a hierarchy.
pub const DEPTH: Limit = Limit { most: 1_024, of: "levels of hierarchy" };

impl Limit {
    /// Fails if `count` is over the limit. The caller adds the place.
    pub fn check(self, count: u64) -> Result<()> {
        if count > self.most {
            return Err(Diagnostic::error(format!("{count} {} is over the limit of {}", self.of, self.most)).into());
        }
        Ok(())
    }
}
