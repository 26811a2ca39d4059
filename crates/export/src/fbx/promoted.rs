//! A promoted agent's nodes: Euler curves in the first layer, and what the simulation added in the second.

use glam::{Quat, Vec3};
use walla_anim::{Euler, Gimbal, Keyframe, Spline};
use walla_crowd::Crowd;
use walla_hero::Promotion;

use super::Writer;
use super::curves::Node;
use super::records::record;
use super::scene::Id;

impl Writer<'_> {
    /// Something in the root's space, or in the world.
    fn placed(&self, translation: &Spline<Vec3>, Euler { gimbal, lanes }: Euler) -> Node {
        let gimbal = Gimbal { before: self.space.rotation * gimbal.before, ..gimbal };
        Node { translation: translation.map(|own| self.space.point(own)), angles: Euler { gimbal, lanes }, added: None }
    }

    /// The root's, then each joint's.
    pub(super) fn promoted_nodes(&self, crowd: &Crowd, hero: &Promotion) -> Vec<Node> {
        let (root, joints) = hero.in_angles(crowd);
        let mut root = self.placed(&hero.root.translation, root);
        // Readers take a take to end with its last key, so even a root that stands has one there.
        if let [only] = root.translation.0[..] {
            root.translation =
                Spline([hero.frames.first, hero.frames.last].map(|at| Keyframe { time: at.into(), ..only }).into());
        }
        root.angles.gimbal.after *= self.space.rotation.conjugate();
        let each = joints.into_iter().zip(&hero.joints).zip(self.costume.body.skeleton.joints());
        let joints = each.map(|(((angles, moves), keys), joint)| {
            let (mut node, mut moves) = (self.placed(&keys.translation, angles.keys.clone()), moves);
            if joint.parent.is_some() {
                let scaled = |keys: &Spline<Vec3>| keys.map(|own| own * self.space.units_per_metre as f32);
                (node.translation, node.angles, moves) = (scaled(&keys.translation), angles.keys, scaled(&moves));
            } else {
                moves = moves.map(|own| self.space.point(own));
            }
            Node { added: Some([moves, angles.added]), ..node }
        });
        std::iter::once(root).chain(joints).collect()
    }

    /// Adds its goals under its root, and its controls as the attributes of a null there.
    pub(super) fn goals_and_controls(&mut self, hero: &Promotion, root: Id) {
        for (name, keys) in &hero.goals {
            let node = self.placed(&keys.translation, keys.angles(Quat::IDENTITY));
            self.moving_model((name, "Null"), &node, Vec::new(), root);
        }
        let by_node = |name: &str| name.split_once('.').map_or(("controls", name), |both| both).0.to_owned();
        for controls in hero.controls.chunk_by(|a, b| by_node(&a.0) == by_node(&b.0)) {
            let attribute = |name: &str| name.split_once('.').map_or(name, |both| both.1).replace('.', "_");
            let properties = controls.iter().map(|(name, keys)| {
                record!("P", attribute(name).as_str(), "Number", "", "A+U", f64::from(keys.at(self.timing.first)))
            });
            let null =
                self.model((&format!("{}_controls", by_node(&controls[0].0)), "Null"), properties.collect(), root);
            for (name, keys) in controls.iter().map(|own| (attribute(&own.0), &own.1)) {
                self.animate((null, &name, &name), &[&name], vec![keys.clone()], None);
            }
        }
    }
}
