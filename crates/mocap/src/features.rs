//! How unlike two moments are, as a distance in which 1 is about what a viewer would notice in a quick blend.

use glam::{Vec2, Vec3};
use walla_anim::{Clip, JointId, Motion, Playhead};
use walla_base::math::{ease_between, raised};

/// The differences that count as 1: metres, and metres a second.
const FOOT_PLACE: f32 = 0.16;
const FOOT_VELOCITY: f32 = 1.3;
const PELVIS_HEIGHT: f32 = 0.05;
const ROOT_VELOCITY: f32 = 0.6;
const LEVER_TIP: f32 = 0.28;
/// Between an animal's gaits, the difference in the logarithm of speed that counts as 1.
const GAIT_RATIO: f32 = 0.6;
/// What a foot adds that is planted in one and not in the other.
const CONTACT: f32 = 0.7;
/// The span that velocities are measured over. Seconds.
const GLANCE: f32 = 1.0 / 15.0;

/// A moment as a point.
#[derive(Clone, Copy)]
pub(crate) struct Features([f32; 32]);

/// The root's velocity in its own space, and its rate of turn.
pub(crate) fn pace(clip: &Clip, mirrored: bool, seconds: f32) -> (Vec2, f32) {
    let now = clip.root(seconds);
    let [before, after] = [-0.5, 0.5].map(|side| now.to(clip.root(seconds + side * GLANCE)));
    let [before, after] = if mirrored { [before.mirrored(), after.mirrored()] } else { [before, after] };
    ((after.position - before.position) / GLANCE, (after.heading - before.heading) / GLANCE)
}

impl Features {
    /// `levers` are bones of the upper body whose tips are compared.
    pub fn new(motion: &Motion, levers: &[(JointId, Vec3)], at: Playhead) -> Self {
        let (clip, turns) = (&motion[at.clip], motion.turns(at));
        let velocity = pace(clip, at.mirrored, at.seconds).0;
        if clip.contacts.len() != 2 {
            return Self::of_animal(motion, levers, at, velocity);
        }
        let mut all = vec![clip.pelvis(at.seconds).y / PELVIS_HEIGHT];
        all.extend((velocity / ROOT_VELOCITY).to_array());
        for leg in 0..2 {
            let [before, now, after] = [-0.5, 0.0, 0.5].map(|side| {
                let foot =
                    motion.foot(Playhead { seconds: clip.inside((at.seconds + side * GLANCE).into()), ..at }, leg);
                raised(foot.place, foot.clearance)
            });
            let planted = motion.contacts(at.clip, at.mirrored, leg).iter().any(|run| run.contains(&at.seconds));
            // A runner's feet go so far and so fast that the same error is harder to see.
            let care = 1.0 - 0.4 * ease_between(1.8, 3.0, velocity.length());
            all.extend((now * care / FOOT_PLACE).to_array());
            all.extend(((after - before) * care / (GLANCE * FOOT_VELOCITY)).to_array());
            all.push(if planted { CONTACT } else { 0.0 });
        }
        all.extend(levers.iter().flat_map(|&(joint, bone)| (turns(joint.index()) * bone / LEVER_TIP).to_array()));
        Self(std::array::from_fn(|at| all.get(at).copied().unwrap_or_default()))
    }

    /// An animal's library is a few cycles that are far apart, with nothing between them. So each foot counts by its
    /// place in its own stride, whatever that stride's length, and speed by its ratios: the best moment to change gait is
    /// the one at which most legs are in phase, and the cheapest gait to change to is the next.
    fn of_animal(motion: &Motion, levers: &[(JointId, Vec3)], at: Playhead, velocity: Vec2) -> Self {
        let (clip, turns, speed) = (&motion[at.clip], motion.turns(at), velocity.length());
        let mut all = vec![clip.pelvis(at.seconds).y / (2.0 * PELVIS_HEIGHT)];
        all.extend((velocity.normalize_or_zero() * libm::log1pf(speed) / GAIT_RATIO).to_array());
        for leg in 0..clip.contacts.len().min(6) {
            let [before, now, after] = [-0.5, 0.0, 0.5].map(|side| {
                motion.foot(Playhead { seconds: clip.inside((at.seconds + side * GLANCE).into()), ..at }, leg)
            });
            let planted = motion.contacts(at.clip, at.mirrored, leg).iter().any(|run| run.contains(&at.seconds));
            all.push(now.place.y / (3.0 * FOOT_PLACE));
            all.push(now.clearance / (3.0 * FOOT_PLACE));
            all.push(0.25 * (after.place.y - before.place.y) / (GLANCE * (speed + 0.5)));
            all.push(if planted { 0.5 * CONTACT } else { 0.0 });
        }
        all.extend(levers.iter().flat_map(|&(joint, bone)| (turns(joint.index()) * bone / LEVER_TIP).to_array()));
        Self(std::array::from_fn(|at| all.get(at).copied().unwrap_or_default()))
    }

    #[inline]
    pub fn distance(&self, other: &Self) -> f32 {
        // Eight sums side by side vectorise without changing the order of any addition.
        let mut sums = [0.0f32; 8];
        for (a, b) in self.0.as_chunks::<8>().0.iter().zip(other.0.as_chunks::<8>().0) {
            (0..8).for_each(|lane| sums[lane] += (a[lane] - b[lane]) * (a[lane] - b[lane]));
        }
        sums.iter().sum::<f32>().sqrt()
    }
}
