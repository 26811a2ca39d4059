//! A body's poses that its agents share. Each frame of an agent takes one that is within its tolerance, or adds its own.

use std::collections::HashMap;

use glam::{Quat, Vec3};
use walla_anim::{Playhead, Rigid, Skeleton};
use walla_geom::Aabb;

/// Poses are filed under the moment of the clip that they came from, in so many steps a second.
const STEPS: f32 = 8.0;
/// Only so many of a step's latest poses are tried, so that the time grows no faster than the crowd.
const MOST_TRIED: usize = 1024;
/// Of those whose ends are near enough, only the nearest are compared joint by joint.
const NEAREST_TRIED: usize = 12;

/// A pose's signature, and its index.
type Filed = ([Vec3; 4], u32);

/// The box of the skin that a joint moves, in the joint's own space.
struct Flesh {
    centre: Vec3,
    /// From the centre to the middles of three faces.
    axes: [Vec3; 3],
    radius: f32,
}

/// Bounds how far any point of a body's skin is between two poses.
pub struct Gauge<'a> {
    skeleton: &'a Skeleton,
    /// Beside the joints.
    flesh: Vec<Option<Flesh>>,
    /// The joints whose flesh is furthest left, right, up and forward, which tell poses apart soonest.
    ends: [usize; 4],
}

impl<'a> Gauge<'a> {
    /// `bounds` is each joint's skin in the rest pose.
    pub fn new(skeleton: &'a Skeleton, bounds: &[Aabb]) -> Self {
        let flesh = |(rest, bounds): (Rigid, &Aabb)| {
            let (half, joint_from_rest) = (0.5 * bounds.size(), rest.inverse());
            let axes = Vec3::AXES.map(|axis| joint_from_rest.rotation * (axis * half));
            (!bounds.is_empty()).then(|| Flesh {
                centre: joint_from_rest.point(bounds.centre()),
                axes,
                radius: half.length(),
            })
        };
        let end = |way: Vec3| {
            let along = |joint: &usize| bounds[*joint].centre().dot(way);
            (0..bounds.len()).filter(|&joint| !bounds[joint].is_empty()).max_by(|a, b| along(a).total_cmp(&along(b)))
        };
        let ends = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::Z - Vec3::Y].map(|way| end(way).unwrap_or(0));
        Self { skeleton, flesh: skeleton.rest_model().into_iter().zip(bounds).map(flesh).collect(), ends }
    }

    fn signature(&self, joints: &[Rigid]) -> [Vec3; 4] {
        self.ends.map(|end| joints[end].point(self.flesh[end].as_ref().map_or(Vec3::ZERO, |flesh| flesh.centre)))
    }

    /// Whether a pose, given by each parent_from_joint, is within a tolerance of one of agent_from_joint. A skinned
    /// point is a mean of where its joints put it, so it is enough that every corner of every box is.
    pub fn fits(
        &self,
        local: impl Fn(usize) -> Rigid,
        wanted: &[Rigid],
        tolerance: f32,
        model: &mut Vec<Rigid>,
    ) -> bool {
        model.clear();
        self.skeleton.joints().iter().zip(&self.flesh).zip(wanted).enumerate().all(|(at, ((joint, flesh), wanted))| {
            let own = joint.parent.map_or_else(|| local(at), |parent| model[parent.index()] * local(at));
            model.push(own);
            let Some(Flesh { centre, axes, radius }) = flesh else { return true };
            let off = own.point(*centre) - wanted.point(*centre);
            let turn: Quat = wanted.rotation.conjugate() * own.rotation;
            off.length() + 2.0 * radius * turn.xyz().length() <= tolerance || {
                let [a, b, c] = axes.map(|axis| own.rotation * axis - wanted.rotation * axis);
                let is_near = |corner: Vec3| {
                    (off + corner).length_squared().max((off - corner).length_squared()) <= tolerance * tolerance
                };
                [a + b + c, a + b - c, a - b + c, a - b - c].into_iter().all(is_near)
            }
        })
    }
}

/// A share of the way between two poses of parent_from_joint, as USD finds it for poses that are near.
pub fn between<'p>(from: &'p [Rigid], to: &'p [Rigid], share: f32) -> impl Fn(usize) -> Rigid + 'p {
    move |at| Rigid {
        rotation: from[at].rotation.lerp(to[at].rotation, share),
        translation: from[at].translation.lerp(to[at].translation, share),
    }
}

pub struct Pool<'a> {
    pub gauge: Gauge<'a>,
    /// Each parent_from_joint.
    pub poses: Vec<Vec<Rigid>>,
    /// By clip, mirror and step.
    filed: HashMap<(u16, bool, u32), Vec<Filed>>,
}

impl<'a> Pool<'a> {
    pub fn new(gauge: Gauge<'a>) -> Self {
        Self { gauge, poses: Vec::new(), filed: HashMap::new() }
    }

    /// A pose for each of an agent's, which are agent_from_joint with the clip that shows most. One is held for as long
    /// as it fits.
    pub fn choose(&mut self, wanted: &[(Vec<Rigid>, Playhead)], tolerance: f32) -> Vec<u32> {
        let (mut held, mut scratch, mut near) = (None, Vec::new(), Vec::new());
        let mut one = |(joints, at): &(Vec<Rigid>, Playhead)| {
            let Self { gauge, poses, filed } = self;
            let mut fits =
                |pose: &u32| gauge.fits(|joint| poses[*pose as usize][joint], joints, tolerance, &mut scratch);
            if let Some(pose) = held.filter(&mut fits) {
                return pose;
            }
            let (own, filed) = (
                gauge.signature(joints),
                filed.entry((at.clip.0, at.mirrored, (at.seconds * STEPS) as u32)).or_default(),
            );
            near.clear();
            for (other, pose) in filed.iter().rev().take(MOST_TRIED) {
                let apart = |end: usize| other[end].distance_squared(own[end]);
                if (0..4).all(|end| apart(end) <= tolerance * tolerance) {
                    near.push(((0..4).map(apart).sum::<f32>(), *pose));
                }
            }
            near.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let found = near.iter().map(|near| near.1).take(NEAREST_TRIED).find(&mut fits);
            *held.insert(found.unwrap_or_else(|| {
                let mut local = joints.clone();
                gauge.skeleton.to_local(&mut local);
                filed.push((own, poses.len() as u32));
                poses.push(local);
                poses.len() as u32 - 1
            }))
        };
        wanted.iter().map(&mut one).collect()
    }

    /// The frames that need a key, given each one's pose. Where a straight way from the middle of one hold to the
    /// middle of the next fits, it is taken, so that slow motion does not step.
    pub fn keys(&self, chosen: &[u32], wanted: &[(Vec<Rigid>, Playhead)], tolerance: f32) -> Vec<usize> {
        let (mut keys, mut scratch, mut start) = (Vec::<usize>::new(), Vec::new(), 0);
        for hold in chosen.chunk_by(|a, b| a == b) {
            let middle = start + hold.len() / 2;
            if let Some(&last) = keys.last() {
                let (from, to) = (&self.poses[chosen[last] as usize], &self.poses[hold[0] as usize]);
                let share = |at: usize| (at - last) as f32 / (middle - last) as f32;
                let fits = |at| self.gauge.fits(between(from, to, share(at)), &wanted[at].0, tolerance, &mut scratch);
                if !(last + 1..middle).all(fits) {
                    keys.extend([start - 1, start].into_iter().filter(|at| (last + 1..middle).contains(at)));
                }
            }
            keys.push(middle);
            start += hold.len();
        }
        keys
    }
}
