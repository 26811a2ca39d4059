//! Gives people's thighs places that their hands can dent.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use walla_base::math::ease;
use walla_crowd::{Cast, Dent, Flesh, Kind};
use walla_rig::Morph;

use crate::limbs::Limbs;

/// Where along a thigh the rings of places are, and how many each has.
const RINGS: [f32; 4] = [0.15, 0.37, 0.59, 0.81];
const AROUND: usize = 6;
/// The deepest dent, how far one spreads, and half the thickness of a hand. Shares of the body's height.
const SIZES: [f32; 3] = [0.011, 0.055, 0.014];

/// Adds the morphs to each body that has arms.
pub fn add_dents(cast: &mut Cast) {
    for member in cast.members.iter_mut().filter(|member| !member.fit.arms.is_empty()) {
        let (limbs, [depth, radius, thickness]) = (Limbs::new(member, |_| true), SIZES.map(|it| it * member.height));
        let hand = |arm: &walla_anim::Arm| {
            let palm = limbs.lump(arm.joints[2], Vec3::X, &limbs.skin_of(arm.joints[2], &[]));
            (arm.joints[2], palm.ends[0].midpoint(palm.ends[1]), thickness)
        };
        let mut flesh = Flesh { dents: Vec::new(), depth, hands: member.fit.arms.iter().map(hand).collect() };
        let mut thighs = limbs.colliders(Kind::Skirt);
        thighs.retain(|collider| member.fit.legs.iter().any(|leg| leg.thigh == collider.joint));
        let owners = limbs.owners(&thighs.iter().map(|thigh| thigh.joint).collect::<Vec<_>>());
        for (side, thigh) in thighs.iter().enumerate() {
            let axis = (thigh.ends[1] - thigh.ends[0]).normalize_or(Vec3::Y);
            for (share, step) in RINGS.into_iter().flat_map(|share| (0..AROUND).map(move |step| (share, step))) {
                let front = Vec3::Z.reject_from(axis).normalize_or(Vec3::Z);
                let normal = Quat::from_axis_angle(axis, TAU * step as f32 / AROUND as f32) * front;
                let girth = thigh.radii[0] + (thigh.radii[1] - thigh.radii[0]) * share;
                let point = thigh.ends[0].lerp(thigh.ends[1], share) + normal * girth;
                let shape = |(index, part): (usize, &walla_rig::Part)| {
                    let pressed = |(at, own): (usize, &Vec3)| {
                        let is_thigh = owners[part.weights().heaviest(at).index()] == Some(side);
                        normal * -depth * ease(1.0 - own.distance(point) / radius) * f32::from(is_thigh)
                    };
                    let offsets: Vec<_> = part.positions().iter().enumerate().map(pressed).collect();
                    Some((index, Morph::sparse("", &offsets, 1e-4))).filter(|own| !own.1.vertices.is_empty())
                };
                let shapes: Vec<_> = member.body.parts().iter().enumerate().filter_map(shape).collect();
                let morph = member.body.morph_names().len();
                member.body.add_morph(&format!("dent_{}", flesh.dents.len()), &shapes);
                flesh.dents.push(Dent { morph, joint: thigh.joint, point, normal, radius });
            }
        }
        member.flesh = flesh;
    }
}
