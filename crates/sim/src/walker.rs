//! One agent while it is simulated, and what it shares with its group.

use glam::{Affine3A, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::Random;
use walla_base::math::{ease_between, heading_of, plan, wrap_angle};
use walla_crowd::{Beat, Clock, Group, Layer, RootKey, Sight, Span};
use walla_mocap::{Moment, Moves, Reel};
use walla_nav::Spot;

use crate::asides::Aside;
use crate::body::Build;
use crate::companions::Party;
use crate::cruise::Cruise;
use crate::cues::{Progress, Script};
use crate::escapes::Escaping;
use crate::falls::Upset;
use crate::flanks::Flanks;
use crate::formations::Drill;
use crate::freeze::Pin;
use crate::impasse::Impasse;
use crate::journal::{Entry, Note};
use crate::opening::Openings;
use crate::postures::{Posture, Repertoire, Settling};
use crate::routes::Route;
use crate::sieve::Sieve;
use crate::tally::Lack;
use crate::terrain::Terrain;
use crate::world::World;
use crate::{Direction, GroupDirection, Troupe};

/// The least distaste for a clip.
pub(crate) const LIKED: f32 = -0.4;
/// No more is noted of one agent than this.
const MOST_NOTES: usize = 400;

/// Whether an agent takes part in a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Presence {
    #[default]
    Here,
    /// It appears as soon as it has room, from this beat on.
    Due(Beat),
    Gone,
    /// It is in the shot, but not steered.
    Aloft,
}

/// What an agent's cue wants of it now.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Aim {
    /// To keep going at a velocity.
    Go(Vec2),
    /// To go at a velocity and then stand, this far on.
    Reach(Vec2, f32),
    /// To stand, perhaps turned to a heading.
    Stand(Option<f32>),
    /// To let its action play.
    Act,
}

impl Aim {
    pub fn velocity(self) -> Vec2 {
        match self {
            Self::Go(wanted) | Self::Reach(wanted, _) => wanted,
            Self::Stand(_) | Self::Act => Vec2::ZERO,
        }
    }
}

impl Default for Aim {
    fn default() -> Self {
        Self::Stand(None)
    }
}

/// What a group's agents share.
pub(crate) struct Company<'a> {
    pub group: &'a GroupDirection,
    pub troupe: Troupe<'a>,
    pub terrain: Terrain<'a>,
    /// Its agents' attributes.
    pub roll: Group,
    /// Each with the bits of the limits on clips that those who have it fail.
    pub openings: Vec<(u8, Openings)>,
    /// Beside those.
    pub sieves: Vec<std::sync::Arc<Sieve>>,
    pub repertoire: Repertoire,
    /// The most that its clips give, for the standard leg. Metres a second.
    pub top_speed: f32,
    pub has_triggers: bool,
    /// Where the prop that carries it is now.
    pub deck: Option<Affine3A>,
    /// That prop's index among the roster's tracks.
    pub track: Option<u32>,
    /// Beside the group's cues.
    pub routes: Vec<Option<Route>>,
    pub sights: Vec<Option<Sight>>,
    pub drills: Vec<Option<Drill>>,
}

/// All that one agent's step reads.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub direction: &'a Direction,
    pub world: &'a World,
    pub company: &'a Company<'a>,
    pub moves: &'a Moves,
    pub terrain: Terrain<'a>,
    pub clock: &'a Clock,
    /// The key that the step starts from.
    pub key: i32,
    /// How long it lasts, and how long a beat does.
    pub seconds: f32,
    pub beat_seconds: f64,
}

impl<'a> Step<'a> {
    #[inline]
    pub fn new(
        (direction, world): (&'a Direction, &'a World),
        company: &'a Company<'a>,
        clock: &'a Clock,
        key: i32,
    ) -> Self {
        let (moves, terrain, seconds) = (company.troupe.moves, company.terrain, clock.key_seconds());
        Self { direction, world, company, moves, terrain, clock, key, seconds, beat_seconds: clock.beat_seconds() }
    }

    #[inline]
    pub fn beat(&self) -> Beat {
        self.key * self.clock.key_beats
    }

    #[inline]
    pub fn frame(&self) -> f64 {
        self.clock.frame_of_beat(self.beat())
    }
}

/// What every step of a plain walk touches comes first, in as few of the processor's cache lines as it can.
#[derive(Default, Serialize, Deserialize)]
#[repr(C, align(64))]
pub(crate) struct Walker {
    pub presence: Presence,
    pub cruise: Cruise,
    pub agent: u32,
    pub group: u32,
    /// The newest span, and the two that it may be blending in over, newest first.
    pub playing: Span,
    pub fading: [Span; 2],
    /// When it next thinks about its clip, unless something is pressing.
    pub next_choice: Beat,
    /// Its leg over the standard leg, which scales all that its clips do.
    pub size: f32,
    pub build: Build,
    pub spot: Spot,
    /// How far the grid of neighbours has it over that.
    pub lift: f32,
    /// How far it still is from a perch that it has left.
    pub aside: Vec3,
    /// Not wrapped.
    pub heading: f32,
    pub velocity: Vec2,
    /// The velocity that steering chose.
    pub wish: Vec2,
    /// A flinch from those who are too near.
    pub recoil: Vec2,
    /// What is added to the clips' velocity, in the agent's own space, and to their rate of turn.
    pub drift: Vec2,
    pub turn_drift: f32,
    /// The velocity at which it shuffles.
    pub shuffle: Vec2,
    /// How many steps a wall held it back.
    pub forced_steps: u32,
    pub lacks: [u32; Lack::ALL.len()],
    /// Whether its spot is off the floors that can be walked.
    pub is_perched: bool,
    /// Whether it has to stop and turn before it can follow its wish.
    pub is_blocked: bool,
    /// Whether it has fallen, so that physics moves it.
    pub is_down: bool,
    /// Whether it has had any span.
    pub has_played: bool,
    /// A bit for each limit on clips that its look fails.
    pub barred: u8,
    /// Where it is stored.
    #[serde(skip)]
    pub slot: u32,
    pub escape: Option<Box<Escaping>>,
    #[serde(skip)]
    pub pin: Option<Box<Pin>>,
    /// Those since the last that were spooled, as are the spans.
    #[serde(skip)]
    pub keys: Vec<RootKey>,

    pub impasse: Impasse,
    pub cue: Progress,
    pub script: Script,
    pub aim: Aim,
    pub index_in_group: u32,
    pub random: Random,
    /// What it draws its speed and its choices from, as its friends do.
    pub fate: Random,
    pub party: Party,
    /// The posture that its clip leaves it in, and whether it gets up from that unasked.
    pub posture: Posture,
    pub is_winded: bool,
    /// When the clip that it was told to play may be left, and the same if nothing may cut it short.
    pub acts_until: Beat,
    pub busy_until: Option<Beat>,
    pub settling: Settling,
    /// How many have been within a few metres of it of late.
    pub crowding: f32,
    /// How many have been close to it of late: walking on before it, and on either side of it whatever they do.
    pub press: Vec2,
    /// The velocity that the crowd leaves it, if it is in a jam.
    pub jam: Option<Vec2>,
    /// The velocity at which it has room to shuffle.
    pub inching: Vec2,
    /// The velocities that get it out from before those who are frozen, and off those whom it touches.
    pub making_way: Vec2,
    pub shove: Vec2,
    /// What it has taken up of both.
    pub sidestep: Vec2,
    #[serde(skip)]
    pub spans: Vec<Span>,
    pub flanks: Flanks,
    /// Its size over its body's own.
    pub scale: f32,
    /// The gaps in its queue, and how long that is.
    pub queue_spacing: (f32, f32),
    /// The number of its first key, and how many are in the spool.
    pub first_key: i32,
    pub spooled_keys: u32,
    pub asides: Vec<Aside>,
    pub layers: Vec<Layer>,
    pub notes: Vec<Entry>,
    pub birth: Option<Beat>,
    pub death: Option<Beat>,
    /// The first prop that ran into it, and when.
    pub hit: Option<(u16, Beat)>,
    /// What physics has yet to hear of.
    pub upsets: Vec<Upset>,
    /// The key at which it came off its mount.
    pub thrown: Option<i32>,
}

pub(crate) type Shown<'a> = (&'a Reel, f32, &'a Moment);

/// A span's reel, and its time in that reel at a beat.
#[inline(always)]
pub(crate) fn showing<'a>(span: &Span, step: &Step<'a>, beat: f64) -> (&'a Reel, f32) {
    let reel = &step.moves.reels[Moves::reel_of(span.clip, span.mirrored) as usize];
    let played = (beat - f64::from(span.start)) * step.beat_seconds * f64::from(span.pace());
    let seconds = f64::from(span.source) / 1024.0 + played;
    // This wraps it with no branch, and no call into the C library.
    let laps = (seconds as f32 / reel.duration) as i32 * i32::from(reel.looped);
    (reel, reel.inside((seconds - f64::from(laps) * f64::from(reel.duration)) as f32))
}

impl Walker {
    #[inline]
    pub fn position(&self) -> Vec2 {
        plan(self.spot.position)
    }

    /// Where the grid of neighbours has it.
    #[inline]
    pub fn in_grid(&self) -> Vec3 {
        self.spot.position + Vec3::Y * self.lift
    }

    /// Where it is in the world.
    pub fn whereabouts(&self, step: &Step) -> Vec3 {
        step.company.deck.map_or(self.spot.position, |deck| deck.transform_point3(self.spot.position))
    }

    pub fn note(&mut self, beat: Beat, note: Note) {
        if self.notes.len() < MOST_NOTES {
            self.notes.push(Entry(beat, note));
        }
    }

    /// Its newest span's reel, its time in that, and its moment, as a step begins.
    #[inline]
    pub fn shown<'a>(&self, step: &Step<'a>) -> Shown<'a> {
        let (reel, seconds) = showing(&self.playing, step, step.beat().into());
        (reel, seconds, &step.moves.moments[reel.moment(seconds) as usize])
    }

    #[inline]
    pub fn moment<'a>(&self, step: &Step<'a>) -> &'a Moment {
        self.shown(step).2
    }

    /// How wide it takes corners, from 0 to 1. Someone alone cuts them, and a stream spreads over the room there is.
    #[inline]
    pub fn lane(&self) -> f32 {
        self.fate.with(2 << 32).unit() * ease_between(4.0, 16.0, self.crowding)
    }

    /// The velocity that it is heading for.
    #[inline]
    pub fn intent(&self) -> Vec2 {
        if self.is_blocked { Vec2::ZERO } else { self.wish }
    }

    /// The heading that it wants to stand with, if it minds.
    #[inline]
    pub fn standing_aim(&self) -> Option<f32> {
        match self.aim {
            Aim::Stand(heading) => heading,
            _ => (self.is_blocked && self.wish != Vec2::ZERO).then(|| heading_of(self.wish)),
        }
    }

    /// How far it has to turn to head along a direction.
    #[inline]
    pub fn turn_to(&self, direction: Vec2) -> f32 {
        wrap_angle(heading_of(direction) - self.heading)
    }

    /// How much it dislikes a clip, up to 1. This is what gives each agent a manner of its own. A loop is
    /// liked better than the same strides at the end of a start or a turn.
    #[inline]
    pub fn distaste(&self, reel: &Reel) -> f32 {
        let taste = self.random.with(u64::from(reel.clip.0) + (1 << 32)).unit();
        if reel.looped && !reel.is_idle { 0.5 * taste + LIKED } else { taste }
    }

    pub fn play(&mut self, span: Span) {
        if span.blend > 0 {
            self.fading = [self.playing, self.fading[0]];
        }
        (self.playing, self.has_played) = (span, true);
        self.spans.push(span);
    }

    /// One of a pool's clips that its look allows.
    pub fn draw_clip(&self, step: &Step, pool: &crate::Pool, random: Random) -> Option<walla_anim::ClipId> {
        pool.clips.draw_among(random, |&clip| !step.company.group.roll_call.bars(self.barred, clip)).copied()
    }
}
