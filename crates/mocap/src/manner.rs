//! How a clip moves: whether it really steps or really stands, and whether it does so plainly.

use glam::{Vec2, Vec3};
use walla_anim::{Clip, JointId};
use walla_base::math::{direction_of, from_facing};
use walla_base::series::{quantile, rates};

use crate::STANDARD_LEG;
use crate::features::pace;
use crate::moves::STANDING_SPEED;

/// People break into a run at about this speed. Metres a second, for the standard leg.
pub const RUNNING_SPEED: f32 = 2.1;
/// Glances a second: a sprinter's foot is down for two of them.
const GLANCE_RATE: f32 = 30.0;
/// Both feet are this far up in a jump, and as much again for each metre a second. Metres.
const JUMP_HEIGHT: f32 = 0.06;
/// A foot that is lower than this may be on the ground, though it slides too much to be planted. Metres.
const FLIGHT_HEIGHT: f32 = 0.025;
/// A firmly planted foot moves at under this share of the body's speed. Captured runs have up to 0.09, and a toy's
/// keyed walks 0.23.
const FIRM_FOOT: f32 = 0.14;
/// Someone whose pelvis is under this share of their leg's length is crouching, sitting or lying.
const LOW_PELVIS: f32 = 0.88;
/// A wrist that is this many forearms over its shoulder is making a gesture, unless it is in at the face.
const RAISED_ARM: f32 = 0.3;
/// An upper arm hangs if it points at least this far down. A stout toy's are at 0.45, and those that aim at 0.25.
const HANGING_ARM: f32 = 0.4;
/// Someone who stands and talks moves their arms at up to 1.9, and someone who waves at 3. Radians a second.
const BUSY_ARM: f32 = 2.5;
/// In a stride, each foot gets this far ahead of the other. Metres.
const STRIDE_LEAD: f32 = 0.08;
/// A shorter stand is a flinch, or the way into another clip. Seconds.
const SHORTEST_STAND: f32 = 0.9;

/// One moment of a clip.
struct Glance {
    /// The root's, in its own space.
    velocity: Vec2,
    /// From the right foot to the left.
    lead: Vec2,
    /// Each foot in the clip's world.
    feet: [Vec2; 2],
    planted: [bool; 2],
    /// Of the lower foot.
    clearance: f32,
    pelvis: Vec3,
    /// Where each upper arm and forearm points, with +X outward, and then the chest.
    levers: Vec<Vec3>,
}

impl Glance {
    fn new(clip: &Clip, levers: &[(JointId, Vec3)], seconds: f32) -> Self {
        let (root, turns, feet) = (clip.root(seconds), clip.turns(seconds), [0, 1].map(|leg| clip.foot(leg, seconds)));
        let pointing = |&(joint, bone): &(JointId, Vec3)| {
            turns(joint.index()) * bone.normalize() * Vec3::new(bone.x.signum(), 1.0, 1.0)
        };
        Self {
            velocity: pace(clip, false, seconds).0,
            lead: feet[0].place - feet[1].place,
            feet: feet.map(|foot| root.position + from_facing(direction_of(root.heading), foot.place)),
            planted: [0, 1].map(|leg| clip.contacts[leg].iter().any(|run| (run.start..=run.end).contains(&seconds))),
            clearance: feet[0].clearance.min(feet[1].clearance),
            pelvis: clip.pelvis(seconds),
            levers: levers.iter().map(pointing).collect(),
        }
    }

    fn speed(&self) -> f32 {
        self.velocity.length()
    }

    fn arms(&self) -> impl Iterator<Item = &[Vec3]> {
        self.levers.chunks_exact(2)
    }
}

/// A clip, looked at from end to end.
pub(crate) struct Manner<'a> {
    clip: &'a Clip,
    glances: Vec<Glance>,
    /// Seconds from one to the next.
    step: f32,
}

impl<'a> Manner<'a> {
    pub fn new(clip: &'a Clip, levers: &[(JointId, Vec3)]) -> Self {
        let steps = (clip.duration() * GLANCE_RATE) as usize + 1;
        let glance = |at: usize| Glance::new(clip, levers, clip.duration() * (at as f32 / steps as f32));
        Self { clip, glances: (0..=steps).map(glance).collect(), step: clip.duration() / steps as f32 }
    }

    fn share(&self, holds: impl Fn(&Glance) -> bool) -> f32 {
        self.glances.iter().filter(|glance| holds(glance)).count() as f32 / self.glances.len() as f32
    }

    fn under_way(&self) -> impl Iterator<Item = &Glance> {
        self.glances.iter().filter(|glance| glance.speed() > STANDING_SPEED)
    }

    pub fn mean_speed(&self) -> f32 {
        self.glances.iter().map(Glance::speed).sum::<f32>() / self.glances.len() as f32
    }

    /// Whether it stands at its start, and at its end.
    pub fn stands_at_ends(&self) -> [bool; 2] {
        [0, self.glances.len() - 1].map(|at| self.glances[at].speed() < STANDING_SPEED)
    }

    /// Whether its root moves. A lunge does, though it gets nowhere.
    pub fn travels(&self) -> bool {
        self.share(|glance| glance.speed() > 2.0 * STANDING_SPEED) > 0.0
            || self.clip.looped && self.mean_speed() > STANDING_SPEED
    }

    /// How fast the stiller foot moves, at a quantile of the time that the clip travels.
    fn stillest_foot(&self, share: f32) -> Option<f32> {
        let feet = [0, 1].map(|leg| rates(&self.glances.iter().map(|at| at.feet[leg]).collect::<Vec<_>>(), self.step));
        let moving = self.glances.iter().enumerate().filter(|(_, glance)| glance.speed() > STANDING_SPEED);
        quantile(moving.map(|(at, _)| feet[0][at].length().min(feet[1][at].length())), share)
    }

    /// Its speed at its stillest, if that is too fast for a foot on the ground.
    pub fn skate(&self) -> Option<f32> {
        self.stillest_foot(0.1).filter(|&speed| speed > 0.1 + 0.25 * self.mean_speed())
    }

    /// Whether it gets somewhere by standing on each foot in turn.
    pub fn steps(&self) -> bool {
        let bears = |leg: usize| self.under_way().any(|glance| glance.planted[leg] && !glance.planted[leg ^ 1]);
        let gone = self.clip.root(0.0).position.distance(self.clip.root(self.clip.duration()).position);
        let comes_back = self.clip.looped && gone < 0.5 * self.mean_speed() * self.clip.duration();
        let is_on_foot = self.runs() || self.share(|glance| glance.clearance < FLIGHT_HEIGHT) > 0.6;
        bears(0) && bears(1) && !comes_back && is_on_foot
    }

    /// Whether it goes forward for the most part, and each foot passes the other.
    pub fn strides_forward(&self) -> bool {
        let leads = |side: f32| self.under_way().any(|glance| side * glance.lead.y > STRIDE_LEAD);
        let forward = quantile(self.under_way().map(|glance| glance.velocity.y / glance.speed()), 0.5);
        leads(1.0) && leads(-1.0) && forward.is_some_and(|forward| forward > 0.3)
    }

    /// Whether it leaves the ground between steps. Speed alone would not tell: short legs walk fast for their length.
    pub fn runs(&self) -> bool {
        // Captured runners skim the ground, so where feet plant firmly, any time with none planted is flight. Feet
        // that were keyed loosely slip out of their contacts, and have to be seen to rise.
        let plants_firmly = self.stillest_foot(0.2).is_some_and(|speed| speed < FIRM_FOOT * self.mean_speed());
        let (height, share) = if plants_firmly { (0.0, 0.0) } else { (FLIGHT_HEIGHT, 0.04) };
        self.share(|glance| glance.speed() >= RUNNING_SPEED && glance.clearance > height) > share
    }

    pub fn jumps(&self) -> bool {
        self.share(|glance| glance.clearance > JUMP_HEIGHT + JUMP_HEIGHT * glance.speed()) > 0.0
    }

    pub fn is_low(&self) -> bool {
        self.share(|glance| glance.pelvis.y < LOW_PELVIS * STANDARD_LEG) > 0.125
    }

    pub fn raises_an_arm(&self) -> bool {
        let is_raised = |arm: &[Vec3]| arm[0].y + arm[1].y > RAISED_ARM && arm[0].x + arm[1].x > -0.1;
        self.share(|glance| glance.arms().any(is_raised)) > 0.125
    }

    /// Whether it is a T-pose, or any one pose held.
    pub fn is_pose(&self) -> bool {
        let first = &self.glances[0];
        let is_as_first = |glance: &Glance| {
            let points = glance.levers.iter().zip(&first.levers).chain([(&glance.pelvis, &first.pelvis)]);
            points.map(|(a, b)| a.distance(*b)).fold(glance.lead.distance(first.lead), f32::max) < 5e-4
        };
        let is_t = |glance: &Glance| glance.arms().count() == 2 && glance.arms().flatten().all(|bone| bone.x > 0.93);
        self.glances.iter().all(is_as_first) || self.share(is_t) > 0.8
    }

    /// Whether it keeps upright, with a foot on the ground and its arms down and calm.
    pub fn is_quiet(&self) -> bool {
        let swing = |pair: &[Glance]| {
            pair[0].levers.iter().zip(&pair[1].levers).map(|(a, b)| a.distance(*b) / self.step).fold(0.0, f32::max)
        };
        self.clip.duration() >= SHORTEST_STAND
            && self.share(|glance| glance.planted.contains(&true)) > 0.9
            && self.share(|glance| glance.arms().all(|arm| arm[0].y < -HANGING_ARM)) > 0.5
            && self.share(|glance| glance.levers.last().is_some_and(|chest| chest.y > 0.85)) > 0.5
            && quantile(self.glances.windows(2).map(swing), 0.8).unwrap_or_default() < BUSY_ARM
    }
}
