//! Finds the pose in which the skins were bound.

use glam::DAffine3;

use super::{Joints, Part, rigid_part};

/// Two matrices are one pose if they differ by less than this: in each axis, and as a share of the skeleton's size.
const SAME_POSE: f64 = 1e-3;
/// A bind pose stands in a place if its joints are on average within this share of the skeleton's size of it.
const SAME_PLACE: f64 = 0.25;

impl Joints<'_> {
    /// The pose that the inverse bind matrices describe, or the node at which they stop describing one.
    pub(super) fn bind_pose(&self, parts: &[Part]) -> Result<Vec<DAffine3>, usize> {
        let places = || self.kept().map(|(node, _)| self.default[node].translation);
        let middle = places().sum::<glam::DVec3>() / places().count().max(1) as f64;
        let size = 2.0 * places().map(|place| place.distance(middle)).fold(1e-6, f64::max);
        let same = |a: DAffine3, b: DAffine3| {
            a.matrix3.abs_diff_eq(b.matrix3, SAME_POSE) && a.translation.abs_diff_eq(b.translation, SAME_POSE * size)
        };
        let mut found: Vec<Option<DAffine3>> = vec![None; self.id.len()];
        for part in parts {
            // Exporters leave the matrix of a joint that moves nothing at the identity, or at zero.
            let telling = part.used_joints().into_iter().filter(|joint| joint.2 || joint.1 != DAffine3::IDENTITY);
            let joints =
                telling.map(|(node, node_from_mesh, used)| (node, self.carrier(node).1 * node_from_mesh, used));
            let mut joints: Vec<_> = joints.collect();
            joints.sort_by_key(|&(node, _, used)| (!used, self.id[node]));
            let shared = joints.iter().filter(|joint| joint.2).find_map(|joint| Some(found[joint.0]? * joint.1));
            let model_from_mesh = shared.unwrap_or_else(|| self.placement(part.node, &joints, size));
            for (node, joint_from_mesh, used) in joints {
                let model_from_joint = model_from_mesh * joint_from_mesh.inverse();
                let rigid = rigid_part(model_from_joint);
                if same(found[node].unwrap_or(rigid), model_from_joint) {
                    found[node].get_or_insert(rigid);
                } else if used {
                    return Err(node);
                }
            }
        }
        let mut rest = self.default.clone();
        for (node, _) in self.kept() {
            let follows = |parent: usize| rest[parent] * self.default[parent].inverse() * self.default[node];
            rest[node] = found[node].or(self.parent(node).map(follows)).unwrap_or(rest[node]);
        }
        Ok(rest)
    }

    /// model_from_mesh for a skin. Pinning its top joint to the default pose always serves, but would tilt the whole
    /// body with a tilted pelvis, so a space of the file is taken instead when the body stands there.
    fn placement(&self, mesh_node: usize, joints: &[(usize, DAffine3, bool)], size: f64) -> DAffine3 {
        let Some(&(top, top_from_mesh, _)) = joints.first() else { return DAffine3::IDENTITY };
        let pinned = self.default[top] * top_from_mesh;
        let used = || joints.iter().filter(|joint| joint.2);
        let miss = |model_from_mesh: DAffine3| {
            let bound = |joint: &(usize, DAffine3, bool)| (model_from_mesh * joint.1.inverse()).translation;
            used().map(|joint| bound(joint).distance(self.default[joint.0].translation)).sum::<f64>()
                / used().count() as f64
        };
        if miss(pinned) < SAME_POSE * size {
            return pinned;
        }
        let spaces = self.graph.lineage(top).skip(1).chain([mesh_node]).map(|node| self.graph.model_from_node[node]);
        let keeps_scale = |space: &DAffine3| {
            let model_from_top = *space * top_from_mesh.inverse();
            model_from_top.matrix3.abs_diff_eq(rigid_part(model_from_top).matrix3, SAME_POSE)
        };
        let scored = spaces.chain([DAffine3::IDENTITY]).filter(keeps_scale).map(|space| (miss(space), space));
        let best = scored.min_by(|a, b| a.0.total_cmp(&b.0));
        best.filter(|best| best.0 < SAME_PLACE * size).map_or(pinned, |best| best.1)
    }
}
