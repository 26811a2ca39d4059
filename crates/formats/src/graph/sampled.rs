//! Clips from poses of the nodes, however their file composes them.

use glam::{DAffine3, Mat3, Quat, Vec3};
use walla_anim::{Curve, JointCurves, RawClip, Stretch};
use walla_base::Result;

use super::{Joints, rigid_part};

/// A scale that strays by a smaller share than this is an exporter's noise.
const SCALE_NOISE: f32 = 1e-4;
/// Values that differ by less than this share are one.
const STILL: f32 = 1e-6;

impl Joints<'_> {
    /// A clip with no name and a key at each of the times, which rise from 0. There is at least one. `pose` is given a
    /// time's index, and gives model_from_node for every node.
    pub fn sampled_clip(&self, times: &[f32], mut pose: impl FnMut(usize) -> Vec<DAffine3>) -> Result<RawClip> {
        self.graph.afford(times.len())?;
        let kept: Vec<_> = self.kept().collect();
        let node_from_joint: Vec<_> = kept.iter().map(|&(node, _)| self.carrier(node).1.matrix3.inverse()).collect();
        let mut tracks: Vec<(Vec<Vec3>, Vec<Quat>, Vec<Mat3>)> = vec![Default::default(); kept.len()];
        for at in 0..times.len() {
            let posed = pose(at);
            let mut rigid = posed.clone();
            for ((&(node, _), track), node_from_joint) in kept.iter().zip(&mut tracks).zip(&node_from_joint) {
                self.graph.check(node, posed[node])?;
                rigid[node] = rigid_part(posed[node]);
                let local = self.local(&rigid, node);
                let flips = track.1.last().is_some_and(|last| last.dot(local.rotation) < 0.0);
                let stretch = (rigid[node].matrix3.transpose() * posed[node].matrix3 * *node_from_joint).as_mat3();
                track.0.push(local.translation);
                track.1.push(if flips { -local.rotation } else { local.rotation });
                // Most joints never stretch, and a long take would fill memory with their matrices.
                if !track.2.is_empty() || !stretch.abs_diff_eq(Mat3::IDENTITY, SCALE_NOISE) {
                    track.2.resize(at, Mat3::IDENTITY);
                    track.2.push(stretch);
                }
            }
        }
        let mut clip = RawClip { duration: times[times.len() - 1], ..RawClip::default() };
        for ((node, joint), (translations, rotations, stretches)) in kept.into_iter().zip(tracks) {
            let rest = self.rest_local(node);
            let same_place = |a: Vec3, b: Vec3| a.abs_diff_eq(b, STILL * a.length());
            let same_turn = |a: Quat, b: Quat| (a * b.conjugate()).xyz().length() < STILL;
            let translation = Some(Curve::through(times, translations, same_place))
                .filter(|curve| curve.values.len() > 1 || !same_place(rest.translation, curve.values[0]));
            let rotation = Some(Curve::through(times, rotations, same_turn))
                .filter(|curve| curve.values.len() > 1 || !same_turn(rest.rotation, curve.values[0]));
            if translation.is_some() || rotation.is_some() {
                clip.joints.push(JointCurves { joint, translation, rotation });
            }
            if !stretches.is_empty() {
                let matrix = Curve::through(times, stretches, |a, b| a.abs_diff_eq(b, STILL));
                clip.stretches.push(Stretch { joint, matrix });
            }
        }
        Ok(clip)
    }
}
