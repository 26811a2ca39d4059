//! Sets whose nodes move.

use glam::DAffine3;
use walla_base::{Diagnostics, Result, limits};
use walla_scene::{MovingObject, MovingSet};

use super::{Graph, NodeMorphs, Part};

/// Whole frames on a file's own clock.
#[derive(Clone, Copy)]
pub(crate) struct Frames {
    /// Frames a second.
    pub rate: f64,
    pub first: i32,
    /// At least 1.
    pub count: usize,
}

impl Frames {
    /// Those nearest to a span of seconds, and all between.
    pub fn spanning(seconds: [f64; 2], rate: f64) -> Result<Self> {
        let [first, last] = seconds.map(|time| (time * rate).round());
        let count = ((last - first) as u64).saturating_add(1);
        limits::FRAMES.check(count).map(|()| Self { rate, first: first as i32, count: count as usize })
    }

    /// When one of them is.
    pub fn seconds(self, at: usize) -> f64 {
        (f64::from(self.first) + at as f64) / self.rate
    }

    /// Each one's seconds from the first.
    pub fn times(self) -> Vec<f32> {
        (0..self.count).map(|at| (at as f64 / self.rate) as f32).collect()
    }
}

impl Graph<'_> {
    /// The parts in turn, with no materials or space yet. `pose` gives model_from_node for every node at a time on the
    /// file's clock, and the times of `morphs` count from the first frame.
    pub fn moving_set(
        &self,
        parts: Vec<Part>,
        frames: Frames,
        pose: impl Fn(f64) -> Vec<DAffine3>,
        morphs: &NodeMorphs,
    ) -> Result<MovingSet> {
        let is_shaped = |part: &Part| !part.mesh.morphs.is_empty() && morphs.iter().any(|own| own.0 == part.node);
        let (mut objects, mut rigid, mut bending, mut bent) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, part) in parts.into_iter().enumerate() {
            objects.push(MovingObject::default());
            if part.joints.is_empty() && !is_shaped(&part) {
                let moves = self.lineage(part.node).any(|node| self.nodes[node].moves);
                objects[index].places.extend((!moves).then_some(self.model_from_node[part.node]));
                rigid.extend(moves.then_some((index, part.node)));
                objects[index].mesh = part.mesh.mesh;
            } else {
                bending.push(part);
                bent.push(index);
            }
        }
        self.afford(if rigid.is_empty() { 0 } else { frames.count })?;
        bending.iter().try_for_each(|part| self.budget.meshes(1, part.mesh.mesh.points().len(), [0, frames.count]))?;
        for at in (0..frames.count).take_while(|_| !rigid.is_empty()) {
            let posed = pose(frames.seconds(at));
            for &(index, node) in &rigid {
                self.check(node, posed[node])?;
                objects[index].places.push(posed[node]);
            }
        }
        if !bending.is_empty() {
            // The one warning is about a rest pose, which a set has no use for.
            let (mut character, joints) = self.character(bending, &mut Diagnostics::default())?;
            let mut clip = joints.sampled_clip(&frames.times(), |at| pose(frames.seconds(at)))?;
            joints.key_morphs(&mut clip, morphs);
            character.drive_in_betweens(&mut clip);
            for seconds in frames.times() {
                let mut points = character.points_at(&clip, seconds).into_iter();
                for (&index, part) in bent.iter().zip(&character.meshes) {
                    objects[index].points.push(points.by_ref().take(part.mesh.points().len()).collect());
                }
            }
            bent.iter().zip(character.meshes.drain(..)).for_each(|(&index, part)| objects[index].mesh = part.mesh);
        }
        Ok(MovingSet { objects, rate: frames.rate, first_frame: frames.first, ..MovingSet::default() })
    }
}
