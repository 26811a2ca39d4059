//! Brings a rest mesh to its skeleton, if the two were exported in different places.

use walla_anim::{RawClip, Rigid, Skeleton, rigid_fit};
use walla_geom::{Mesh, Sequence};

use crate::spread_of;

/// Moves a rest mesh to where a skeleton stands at rest, if that is clearly elsewhere. The points that ride most
/// rigidly on some joint say where, once that joint's moves are taken off them.
/// `times` has each pose's in the clip.
pub fn seat(poses: &mut Sequence, skeleton: &Skeleton, clip: &RawClip, times: &[f32]) {
    let undone = |pose: usize| {
        let own = skeleton.rest_model().into_iter().zip(clip.model_pose(skeleton, times[pose]));
        (&poses.samples[pose], own.map(|(rest, posed)| rest * posed.inverse()).collect::<Vec<_>>())
    };
    let glances: Vec<_> = (0..times.len()).step_by(times.len().div_ceil(24)).map(undone).collect();
    let rest: Vec<_> = poses.meshes.iter().flat_map(Mesh::points).copied().collect();
    let size = spread_of(&rest).1;
    let pair = |point: usize| {
        let on = |joint: usize| spread_of(&Vec::from_iter(glances.iter().map(|own| own.1[joint].point(own.0[point]))));
        let (place, wander) = (0..skeleton.len()).map(on).min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((rest[point], place, (wander / size + 1e-4).powi(-2)))
    };
    let pairs: Vec<_> = (0..rest.len()).step_by(rest.len().div_ceil(500)).filter_map(pair).collect();
    let miss = |moved: Rigid| {
        let squares: f32 =
            pairs.iter().map(|&(from, to, weight)| weight * moved.point(from).distance_squared(to)).sum();
        (squares / pairs.iter().map(|pair| pair.2).sum::<f32>()).sqrt()
    };
    let is_better = |moved: &Rigid| miss(Rigid::IDENTITY) > (4.0 * miss(*moved)).max(0.05 * size);
    if let Some(moved) = rigid_fit(pairs.iter().copied()).filter(is_better) {
        poses.meshes.iter_mut().for_each(|mesh| mesh.transform(&moved.matrix()));
    }
}
