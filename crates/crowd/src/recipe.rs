//! One agent's performance: where its root goes, which clips it plays, and where its feet fall.

use std::f64::consts::TAU;

use glam::{DVec3, DVec4, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_anim::{ClipId, JointId, Motion, Playhead};
use walla_base::math::ease;
use walla_base::{FrameRate, Time};

use crate::{AgentId, Carriage, Layer};

/// A recipe's unit of time: an eighth of a frame, counted from the shot's first frame.
pub type Beat = i32;

/// Relates a shot's time to its recipes' beats and root keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clock {
    /// The shot's frame rate.
    pub rate: FrameRate,
    /// The frame of beat 0 and key 0.
    pub first_frame: i32,
    /// Beats from one root key to the next.
    pub key_beats: Beat,
}

impl Clock {
    /// Beats in a frame.
    pub const FRAME_BEATS: Beat = 8;

    /// A clock with about twelve root keys a second: the root is free of sway, so that follows it to a millimetre.
    pub fn new(rate: FrameRate, first_frame: i32) -> Self {
        let frames = rate.fps() / 12.0;
        let key_beats = if frames < 1.0 { frames * 8.0 } else { (frames + 0.25).floor() * 8.0 };
        Self { rate, first_frame, key_beats: (key_beats as Beat).max(1) }
    }

    /// The beat, whole or not, at a time.
    pub fn beat(&self, time: Time) -> f64 {
        self.beat_of_frame(self.rate.frame(time))
    }

    /// The beat, whole or not, of a frame.
    pub fn beat_of_frame(&self, frame: f64) -> f64 {
        (frame - f64::from(self.first_frame)) * f64::from(Self::FRAME_BEATS)
    }

    /// The frame, whole or not, of a beat.
    pub fn frame_of_beat(&self, beat: Beat) -> f64 {
        f64::from(self.first_frame) + f64::from(beat) / f64::from(Self::FRAME_BEATS)
    }

    /// Seconds in a beat.
    #[inline]
    pub fn beat_seconds(&self) -> f64 {
        1.0 / (self.rate.fps() * f64::from(Self::FRAME_BEATS))
    }

    /// Seconds from one root key to the next.
    #[inline]
    pub fn key_seconds(&self) -> f32 {
        (f64::from(self.key_beats) * self.beat_seconds()) as f32
    }

    /// The nearest whole number of beats to a duration.
    #[inline]
    pub fn beats(&self, seconds: f32) -> Beat {
        (f64::from(seconds) / self.beat_seconds() + 0.5) as Beat
    }
}

/// The root at one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RootKey {
    /// Millimetres.
    pub position: [i32; 3],
    /// In 8,192ths of a turn, and not wrapped.
    pub heading: i32,
}

impl RootKey {
    const HEADING_UNIT: f64 = TAU / 8192.0;

    /// The key nearest to a position and a heading.
    #[inline]
    pub fn new(position: Vec3, heading: f32) -> Self {
        Self {
            position: position.to_array().map(|metres| nearest(f64::from(metres) * 1000.0)),
            heading: nearest(f64::from(heading) / Self::HEADING_UNIT),
        }
    }

    /// Its position in metres.
    #[inline]
    pub fn point(self) -> Vec3 {
        Vec3::from_array(self.position.map(|millimetres| millimetres as f32 * 0.001))
    }

    #[inline]
    fn vector(self) -> DVec4 {
        let [x, y, z] = self.position.map(f64::from);
        DVec4::new(x, y, z, f64::from(self.heading))
    }
}

/// Rounds without a call into the C library.
#[inline]
pub(crate) fn nearest(value: f64) -> i32 {
    (value + 0.5f64.copysign(value)) as i32
}

/// What a stretch of the root's track is measured from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum RootSpace {
    /// The world.
    #[default]
    World,
    /// A moving prop, by its index among the roster's tracks.
    Prop(u32),
    /// A joint of an agent with a lower ID, which rules out circles.
    Joint(AgentId, JointId),
}

/// A run of root keys in one space. It lasts until the next stretch begins.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stretch {
    /// Its space, which is also that of the footfalls that land during it.
    pub space: RootSpace,
    /// The number of its first key.
    pub first_key: i32,
    /// At least one.
    pub keys: Vec<RootKey>,
}

impl Stretch {
    /// Position and heading on the Catmull-Rom curve through the keys, which holds beyond them.
    #[inline]
    pub fn root(&self, clock: &Clock, beat: f64) -> (DVec3, f32) {
        // Splitting off the whole keys first gives the same bits in whichever chunk the stretch was cut.
        let (keys, last) = (beat / f64::from(clock.key_beats), self.keys.len() as i64 - 1);
        let whole = keys as i64 - i64::from(keys < (keys as i64) as f64);
        let (t, index) = (keys - whole as f64, whole.saturating_sub(self.first_key.into()));
        let key = |offset: i64| self.keys[index.saturating_add(offset).clamp(0, last) as usize].vector();
        let inside =
            usize::try_from(index.wrapping_sub(1)).ok().and_then(|first| self.keys.get(first..)?.first_chunk());
        let [before, a, b, after] = inside.map_or_else(|| [-1, 0, 1, 2].map(key), |four| four.map(RootKey::vector));
        let bulge = ((b - before) * (1.0 - t) - (after - a) * t) * (0.5 * t * (1.0 - t));
        let root = a + (b - a) * (t * t * (3.0 - 2.0 * t)) + bulge;
        (root.truncate() * 0.001, (root.w * RootKey::HEADING_UNIT) as f32)
    }
}

/// A clip playing from a beat on. It lasts until the next span has blended in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// When it begins to blend in.
    pub start: Beat,
    /// How long that takes. With none, it carries on from the span before it at a new rate.
    pub blend: Beat,
    /// The source clip.
    pub clip: ClipId,
    /// Whether left and right are swapped.
    pub mirrored: bool,
    /// The source time at `start`, in 1,024ths of a second.
    pub source: i32,
    /// Source seconds per second, in 128ths.
    pub rate: i32,
}

impl Span {
    /// The span nearest to one that plays from `at`.
    pub fn new(start: Beat, blend: Beat, at: Playhead, rate: f32) -> Self {
        let (source, rate) = (nearest(f64::from(at.seconds) * 1024.0), nearest(f64::from(rate) * 128.0).max(1));
        Self { start, blend, clip: at.clip, mirrored: at.mirrored, source, rate }
    }

    /// Source seconds per second.
    #[inline]
    pub fn pace(&self) -> f32 {
        self.rate as f32 / 128.0
    }

    /// The source time at a beat, neither wrapped nor held.
    #[inline]
    pub fn source_seconds(&self, clock: &Clock, beat: f64) -> f64 {
        f64::from(self.source) / 1024.0 + (beat - f64::from(self.start)) * clock.beat_seconds() * f64::from(self.pace())
    }

    /// What it shows at a beat.
    #[inline]
    pub fn playhead(&self, motion: &Motion, clock: &Clock, beat: f64) -> Playhead {
        let seconds = motion[self.clip].inside(self.source_seconds(clock, beat));
        Playhead { clip: self.clip, mirrored: self.mirrored, seconds }
    }

    /// How far it has blended in.
    #[inline]
    pub fn weight(&self, beat: f64) -> f32 {
        if self.blend == 0 { 1.0 } else { ease((beat - f64::from(self.start)) as f32 / self.blend as f32) }
    }
}

/// One contact of a foot with the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Footfall {
    /// When the foot lands.
    pub landing: Beat,
    /// When it lifts.
    pub lifting: Beat,
    /// The footprint: the point of the ground under the ankle of the flat foot.
    pub position: Vec3,
    /// The way it points.
    pub heading: f32,
    /// The ground's normal there, in plan: its upward part follows.
    pub slope: Vec2,
    /// From where the clips have the foot to the footprint, in plan, as it lands. The swing before eases into this.
    pub landing_slack: Vec2,
    /// The same as it lifts.
    pub lifting_slack: Vec2,
}

/// All of a performance, or the part that one chunk of the cache covers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    /// The root's track, in order; at least one.
    pub stretches: Vec<Stretch>,
    /// The clips of the whole body, in order; at least one. The first also plays backward from its start.
    pub spans: Vec<Span>,
    /// For each leg, its footfalls in order.
    pub footfalls: Vec<Vec<Footfall>>,
    /// What goes on top, in order.
    pub layers: Vec<Layer>,
    /// How an animal or a flyer leans. Like the footfalls, `plant` derives it.
    pub carriage: Carriage,
}

impl Recipe {
    /// No more spans than this show at once.
    pub const MOST_BLENDED: usize = 3;

    /// The stretch in force at a beat.
    #[inline]
    pub fn stretch(&self, clock: &Clock, beat: f64) -> &Stretch {
        let begun = |stretch: &Stretch| f64::from(stretch.first_key) * f64::from(clock.key_beats) <= beat;
        &self.stretches[self.stretches.partition_point(begun).saturating_sub(1)]
    }

    /// The spans that show between two beats, oldest first. At one beat, the first has full weight and each later
    /// one is blended over those before it.
    #[inline]
    pub fn spans_during(&self, from: f64, to: f64) -> &[Span] {
        let begun = |beat: f64| self.spans.partition_point(|span| f64::from(span.start) <= beat).max(1);
        let newest = begun(from) - 1;
        let oldest = (newest + 1).saturating_sub(Self::MOST_BLENDED);
        let whole = |&at: &usize| f64::from(self.spans[at].start) + f64::from(self.spans[at].blend) <= from;
        let first = (oldest..=newest).rev().find(whole).unwrap_or(oldest);
        &self.spans[first..if to > from { begun(to) } else { newest + 1 }]
    }

    /// The spans that show at a beat, newest first, each with its share of `whole`.
    pub(crate) fn shares(&self, beat: f64, whole: f32) -> impl Iterator<Item = (&Span, f32)> {
        let mut left = whole;
        self.spans_during(beat, beat).iter().enumerate().rev().map(move |(at, span)| {
            let share = left * if at == 0 { 1.0 } else { span.weight(beat) };
            left -= share;
            (span, share)
        })
    }

    /// The layers that show at any time between two beats, in order.
    #[inline]
    pub(crate) fn layers_during(&self, from: f64, to: f64) -> impl DoubleEndedIterator<Item = &Layer> {
        self.layers.iter().filter(move |layer| layer.touches(from, to))
    }

    /// The footfalls of a leg that bear on the time between two beats: those during it, and the one to either side.
    pub fn footfalls_during(&self, leg: usize, from: f64, to: f64) -> &[Footfall] {
        let all = self.footfalls.get(leg).map_or(&[][..], Vec::as_slice);
        let first = all.partition_point(|fall| f64::from(fall.landing) <= from).saturating_sub(1);
        let end = all.partition_point(|fall| f64::from(fall.lifting) < to) + 1;
        &all[first..end.clamp(first, all.len())]
    }
}
