//! The bones with which an agent stirs water.

use walla_anim::{Fit, JointId};

/// Poses have the detail of this level, which is enough for legs.
pub(crate) const COARSE: usize = 4;
/// The radii of a foot, a shin, a thigh and a trunk, as shares of a body's height.
const RADII: [f32; 4] = [0.032, 0.033, 0.045, 0.08];

/// The ends and the radius of each foot, shin and thigh, and then of the trunk.
pub(crate) fn bones(fit: &Fit) -> impl Iterator<Item = ([JointId; 2], f32)> {
    let legs = fit.legs.iter().flat_map(|leg| {
        [[leg.toe.unwrap_or(leg.foot), leg.foot], [leg.foot, leg.shin], [leg.shin, leg.thigh]].into_iter().zip(RADII)
    });
    legs.chain(fit.neck.last().map(|&head| ([fit.hips, head], RADII[3])))
}
