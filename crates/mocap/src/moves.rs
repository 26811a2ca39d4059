//! The tables that a simulation reads in place of poses: where each moment of each clip goes, and what can follow it.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use walla_anim::{ClipId, Motion, Playhead};

use crate::Catalogue;
use crate::features::pace;
use crate::transitions::{self, Transition};

/// Moments a second.
const MOMENT_RATE: f32 = 30.0;
/// How far ahead a moment's path is known. Seconds.
pub const AHEAD_SECONDS: [f32; 3] = [1.0 / 3.0, 2.0 / 3.0, 1.0];
/// A root that is slower than this is standing. Metres a second, for the standard leg.
pub const STANDING_SPEED: f32 = 0.2;
/// A moment is coming to rest if it stands within this long. Seconds.
const REST_HORIZON: f32 = 1.6;

/// A clip or its mirror image.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reel {
    /// The clip.
    pub clip: ClipId,
    /// Whether left and right are swapped.
    pub mirrored: bool,
    /// Whether time wraps.
    pub looped: bool,
    /// Whether agents may choose it. Others play only on a cue.
    pub chosen: bool,
    /// Whether it stands throughout.
    pub is_idle: bool,
    /// Whether it breaks into a run.
    pub runs: bool,
    /// Whether it is an animal's trot.
    pub trots: bool,
    /// In seconds.
    pub duration: f32,
    /// The index of its moment at time 0.
    pub first: u32,
    /// Steps from that moment to its last, which is at `duration`.
    pub steps: u32,
}

impl Reel {
    /// Where a time inside it falls among the moments.
    #[inline]
    fn place(&self, seconds: f32) -> f32 {
        (seconds / self.duration).clamp(0.0, 1.0) * self.steps as f32
    }

    /// The moment nearest to a time inside it.
    #[inline]
    pub fn moment(&self, seconds: f32) -> u32 {
        self.first + (self.place(seconds) + 0.5) as u32
    }

    /// The number of the exit that is nearest to a time inside it. Every second moment is one.
    #[inline]
    pub fn exit(&self, seconds: f32) -> usize {
        (self.first + ((self.place(seconds) * 0.5 + 0.5) as u32 * 2).min(self.steps - 1)) as usize / 2
    }

    /// The time of one of its moments.
    #[inline]
    pub fn seconds(&self, moment: u32) -> f32 {
        (moment - self.first) as f32 / self.steps as f32 * self.duration
    }

    /// How long it plays on from a time inside it.
    #[inline]
    pub fn left(&self, seconds: f32) -> f32 {
        if self.looped { f32::INFINITY } else { self.duration - seconds }
    }

    /// A time as one inside it: wrapped if it loops, held at the ends if not.
    #[inline]
    pub fn inside(&self, seconds: f32) -> f32 {
        let wraps = self.looped && !(0.0..self.duration).contains(&seconds);
        if wraps { seconds.rem_euclid(self.duration) } else { seconds.clamp(0.0, self.duration) }
    }

    /// What it shows at a time inside it.
    pub fn playhead(&self, seconds: f32) -> Playhead {
        Playhead { clip: self.clip, mirrored: self.mirrored, seconds }
    }
}

/// What the root does from one moment on, in its own space, for the standard leg.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Moment {
    /// Its reel's index.
    pub reel: u32,
    /// Metres a second.
    pub velocity: Vec2,
    /// Radians a second.
    pub turn_rate: f32,
    /// Where it is after each of [`AHEAD_SECONDS`].
    pub path: [Vec2; 3],
    /// How far it has turned by then.
    pub turned: [f32; 3],
    /// Its speed after the last of them.
    pub later_speed: f32,
    /// How far it goes before it stands, if it soon does and stays so.
    pub to_rest: Option<f32>,
    /// The cost of the transition that has to come before its clip ends, as far as that is pressing.
    pub debt: f32,
}

/// The moves that are open to a group.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Moves {
    /// Each clip, then its mirror image.
    pub reels: Vec<Reel>,
    /// The moments of each reel in turn.
    pub moments: Vec<Moment>,
    /// For every second moment, what may follow it.
    pub exits: Vec<Vec<Transition>>,
}

impl Moves {
    /// Finds the transitions into the `chosen` clips.
    pub fn new(motion: &Motion, catalogue: &Catalogue, chosen: &[bool]) -> Self {
        let mut moves = Self { reels: Vec::new(), moments: Vec::new(), exits: Vec::new() };
        for (index, facts) in catalogue.clips.iter().enumerate() {
            let (clip, duration) = (ClipId(index as u16), motion.clips[index].duration());
            for mirrored in [false, true] {
                let reel = Reel {
                    clip,
                    mirrored,
                    looped: motion[clip].looped,
                    chosen: chosen[index] && (facts.mirror || !mirrored),
                    is_idle: facts.is_idle(),
                    runs: facts.has_tag("run"),
                    trots: facts.has_tag("trot"),
                    duration,
                    first: moves.moments.len() as u32,
                    // An odd number of steps keeps every reel's first moment an exit.
                    steps: (duration * MOMENT_RATE) as u32 | 1,
                };
                let number = moves.reels.len() as u32;
                moves
                    .moments
                    .extend((0..=reel.steps).map(|at| moment(motion, &reel, number, reel.seconds(reel.first + at))));
                moves.reels.push(reel);
            }
        }
        transitions::find(&mut moves, motion, catalogue);
        moves
    }

    /// The reel of a clip.
    pub fn reel_of(clip: ClipId, mirrored: bool) -> u32 {
        u32::from(clip.0) * 2 + u32::from(mirrored)
    }

    /// The root's velocity and rate of turn at a time inside a reel, and the moment before that.
    #[inline]
    pub fn pace(&self, reel: &Reel, seconds: f32) -> (Vec2, f32, &Moment) {
        let place = reel.place(seconds);
        let step = (place as u32).min(reel.steps - 1);
        let (a, b) = (&self.moments[(reel.first + step) as usize], &self.moments[(reel.first + step) as usize + 1]);
        let t = place - step as f32;
        (a.velocity.lerp(b.velocity, t), a.turn_rate + (b.turn_rate - a.turn_rate) * t, a)
    }

    /// What may follow a time inside a reel, and the seconds to add to each target to stay in step.
    #[inline]
    pub fn exits(&self, reel: &Reel, seconds: f32) -> (&[Transition], f32) {
        let exit = reel.exit(seconds);
        (&self.exits[exit], seconds - reel.seconds(2 * exit as u32))
    }

    /// Whether any chosen clip travels.
    pub fn can_travel(&self) -> bool {
        self.moments.iter().any(|moment| self.reels[moment.reel as usize].chosen && moment.goes())
    }

    /// How many transitions there are.
    pub fn transition_count(&self) -> usize {
        self.exits.iter().map(Vec::len).sum()
    }
}

impl Moment {
    /// Whether it is under way a second from now.
    #[inline]
    pub fn goes(&self) -> bool {
        self.to_rest.is_none() && self.later_speed > 1.5 * STANDING_SPEED
    }

    /// Whether the root is still.
    #[inline]
    pub fn stands(&self) -> bool {
        self.velocity.length_squared() < STANDING_SPEED * STANDING_SPEED
    }
}

fn moment(motion: &Motion, reel: &Reel, number: u32, seconds: f32) -> Moment {
    let clip = &motion[reel.clip];
    let pace_after = |later: f32| pace(clip, reel.mirrored, reel.inside(seconds + later));
    let is_still = |later: f32| reel.is_idle || pace_after(later).0.length() < STANDING_SPEED;
    let ends_standing = !reel.looped && is_still(reel.duration);
    let after = |later: f32| {
        let later = if ends_standing { later.min(reel.left(seconds)) } else { later };
        let root = clip.root(seconds).to(clip.root(seconds + later));
        if reel.mirrored { root.mirrored() } else { root }
    };
    let glances = (0..=16).map(|at| at as f32 * REST_HORIZON / 16.0);
    let rest = glances.rev().take_while(|&later| is_still(later)).last();
    let ((velocity, turn_rate), ahead) = (pace_after(0.0), AHEAD_SECONDS.map(after));
    Moment {
        reel: number,
        velocity,
        turn_rate,
        path: ahead.map(|root| root.position),
        turned: ahead.map(|root| root.heading),
        later_speed: pace_after(1.0).0.length(),
        to_rest: rest.map(|later| after(later + 0.3).position.length()),
        debt: 0.0,
    }
}
