//! Capsules that are fitted to a body's skin.

use glam::{Vec3, Vec3A};
use walla_anim::JointId;
use walla_base::series::quantile;
use walla_crowd::{Capsule, Collider, Kind, Member};
use walla_rig::Part;

/// A capsule holds this share of the skin at each end of its bone.
const HELD: f32 = 0.98;

/// A body's skin at rest, by the joint that moves each vertex most.
pub(crate) struct Limbs<'a> {
    member: &'a Member,
    /// Where each joint is.
    pub places: Vec<Vec3>,
    skin: Vec<(JointId, Vec3)>,
}

impl<'a> Limbs<'a> {
    /// `counts` is asked of each part that the body was modelled with.
    pub fn new(member: &'a Member, counts: impl Fn(usize) -> bool) -> Self {
        let parts = (0..member.modelled_parts()).filter(|&part| counts(part));
        // What is carried, or as rigid as that, is no flesh. A body that is all rigid pieces has nothing else.
        let is_rigid = |part: &&Part| part.weights().joints.iter().all(|joint| *joint == part.weights().joints[0]);
        let all: Vec<&Part> = parts.map(|part| &member.body.parts()[part]).collect();
        let is_jointed = all.iter().all(is_rigid);
        let vertices = all.iter().filter(|part| is_jointed || !is_rigid(part)).flat_map(|part| {
            part.positions().iter().enumerate().map(|(vertex, &point)| (part.weights().heaviest(vertex), point))
        });
        let places = member.body.skeleton.rest_model().into_iter().map(|joint| joint.translation).collect();
        Self { member, places, skin: vertices.collect() }
    }

    /// For each joint, the nearest of some joints that it hangs from, as an index into those.
    pub fn owners(&self, among: &[JointId]) -> Vec<Option<usize>> {
        let mut owners = vec![None; self.places.len()];
        for link in &self.member.fit.links {
            let own = among.iter().position(|&joint| joint == link.joint);
            owners[link.joint.index()] = own.or_else(|| owners[link.anchor?.index()]);
        }
        owners
    }

    /// The skin that goes with a joint, and with what hangs from that short of some others.
    pub fn skin_of(&self, joint: JointId, short_of: &[JointId]) -> Vec<Vec3> {
        let owners = self.owners(&[&[joint], short_of].concat());
        self.skin.iter().filter(|own| owners[own.0.index()] == Some(0)).map(|own| own.1).collect()
    }

    /// A capsule round a share of some skin, whose core is near the line between two points.
    pub fn capsule(&self, joint: JointId, ends: [Vec3; 2], (skin, held): (&[Vec3], f32)) -> Collider {
        let (along, usual) = (ends[1] - ends[0], 0.02 * self.member.height);
        let share = |point: Vec3| (point - ends[0]).dot(along) / along.length_squared().max(1e-10);
        let near = |end: usize| skin.iter().filter(move |&&point| (share(point) - 0.2 - 0.6 * end as f32).abs() < 0.25);
        // A bone seldom lies in the middle of its limb.
        let middle = |end: usize| {
            let room = walla_geom::Aabb::around(near(end).map(|&point| point - along * share(point) - ends[0]));
            ends[end] + if room.is_empty() { Vec3::ZERO } else { room.centre().reject_from(along + 1e-9) }
        };
        let ends = [0, 1].map(middle);
        let core = Capsule::new(ends[0].into(), (ends[1] - ends[0]).into(), [0.0; 2]);
        let radius = |end: usize| quantile(near(end).map(|&point| core.distance(Vec3A::from(point))), 0.7);
        let radii = [0, 1].map(|end| radius(end).or(radius(1 - end)).unwrap_or(usual));
        // A calf bulges beyond the line between those.
        let tapered = Capsule::new(core.start, core.along, radii);
        let bulge = |end: usize| quantile(near(end).map(|&point| tapered.distance(point.into())), held).unwrap_or(0.0);
        Collider { joint, ends, radii: [0, 1].map(|end| radii[end] + bulge(end)) }
    }

    fn bone(&self, joint: JointId, next: JointId) -> Collider {
        self.capsule(joint, [joint, next].map(|own| self.places[own.index()]), (&self.skin_of(joint, &[next]), HELD))
    }

    /// One that runs along an axis through the middle of some skin, and ends where that does.
    pub fn lump(&self, joint: JointId, axis: Vec3, skin: &[Vec3]) -> Collider {
        let room = walla_geom::Aabb::around(skin.iter().copied());
        let (middle, half) = if room.is_empty() {
            (self.places[joint.index()], Vec3::splat(0.02 * self.member.height))
        } else {
            (room.centre(), 0.5 * room.size())
        };
        let radius = 0.5 * (half.element_sum() - half.dot(axis));
        let reach = (half.dot(axis) - radius).max(1e-3);
        Collider { joint, ends: [middle - axis * reach, middle + axis * reach], radii: [radius; 2] }
    }

    /// The trunk's joints, from the hips to the one that carries the neck.
    pub fn spine(&self) -> Vec<JointId> {
        let (fit, skeleton) = (&self.member.fit, &self.member.body.skeleton);
        let below = fit.neck.first().into_iter().flat_map(|&neck| skeleton.lineage(neck).skip(1));
        let is_above_hips = |joint: &JointId| skeleton.lineage(fit.hips).all(|own| own != *joint);
        let mut spine: Vec<_> = below.take_while(is_above_hips).chain([fit.hips]).collect();
        spine.reverse();
        spine
    }

    /// Where the limbs, the neck and any tail leave the trunk.
    pub fn branches(&self) -> Vec<JointId> {
        let fit = &self.member.fit;
        let of_creature = fit.creature.iter().flat_map(|own| own.tail.first().copied());
        let limbs = fit.legs.iter().map(|leg| leg.thigh).chain(fit.arms.iter().map(|arm| arm.joints[0]));
        limbs.chain(fit.neck.first().copied()).chain(of_creature).collect()
    }

    /// What something of a kind keeps out of.
    pub fn colliders(&self, kind: Kind) -> Vec<Collider> {
        let (fit, spine, branches) = (&self.member.fit, self.spine(), self.branches());
        let legs = fit.legs.iter().flat_map(|leg| [self.bone(leg.thigh, leg.shin), self.bone(leg.shin, leg.foot)]);
        let feet = fit.legs.iter().map(|leg| self.lump(leg.foot, Vec3::Z, &self.skin_of(leg.foot, &[])));
        let arms = fit.arms.iter().map(|arm| self.bone(arm.joints[0], arm.joints[1]));
        let forearms = fit.arms.iter().map(|arm| self.bone(arm.joints[1], arm.joints[2]));
        let across = if fit.creature.is_some() { Vec3::Z } else { Vec3::X };
        let trunk = (0..spine.len())
            .map(|at| self.lump(spine[at], across, &self.skin_of(spine[at], &[&spine[at + 1..], &branches].concat())));
        let head = fit.neck.last().map(|&head| self.lump(head, Vec3::Y, &self.skin_of(head, &[])));
        let neck = fit.neck.windows(2).map(|pair| self.bone(pair[0], pair[1]));
        match kind {
            Kind::Skirt => trunk.take(1).chain(legs).chain(feet).collect(),
            Kind::Cape => legs.chain(trunk).chain(arms).chain(forearms).collect(),
            Kind::Hair => trunk.rev().take(3).chain(neck).chain(head).chain(arms).collect(),
            Kind::Tail => legs.take(4).chain(trunk.take(1)).collect(),
            Kind::Flag => head.into_iter().chain(trunk.rev().take(1)).collect(),
            Kind::Flame => Vec::new(),
        }
    }
}
