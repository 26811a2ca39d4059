//! One agent's recipe while it is being edited, and what every kind of edit asks of it.

use std::ops::RangeInclusive;

use glam::Vec3;
use walla_anim::{Motion, Playhead, Root};
use walla_base::math::{plan, raised};
use walla_base::series::{quantile, smooth};
use walla_crowd::{Agent, Beat, Clock, Recipe, RootKey, Span, Support};
use walla_scene::Ground;

/// How long a cut between two clips is blended over. Seconds.
const SEAM_SECONDS: f32 = 0.35;
/// The root finds ground this far above where it was a key before, and further by half of the way between. That is
/// more than a step, and less than a seat. Metres.
const HIGHEST_STEP: f32 = 0.33;
/// Ground that is further under it than this has ended. Metres.
const DEEPEST_DROP: f32 = 1.2;
/// A root that is mostly higher than this over the ground is flying. Metres.
const AIRBORNE: f32 = 0.5;
/// The bell that makes a ramp of stairs. Seconds.
const HEIGHT_SIGMA: f32 = 0.15;
/// Poses are compared at a moment and this much later, which tells which way the feet are going. Seconds.
const GLANCE: f32 = 0.12;

/// A root and its height.
pub(crate) type Footing = (Root, f32);

/// An agent whose root stays in one space.
pub(crate) struct Performance<'a> {
    pub recipe: &'a mut Recipe,
    pub agent: &'a mut Agent,
    pub motion: &'a Motion,
    /// What its clips' travel is multiplied by.
    pub size: f32,
    pub clock: Clock,
    /// The first and the last key that the cache holds.
    pub held: (i32, i32),
}

impl Performance<'_> {
    pub fn at(&self, beat: f64) -> Footing {
        let (position, heading) = self.recipe.stretches[0].root(&self.clock, beat);
        (Root { position: plan(position.as_vec3()), heading }, position.y as f32)
    }

    pub fn keys(&self) -> RangeInclusive<i32> {
        let stretch = &self.recipe.stretches[0];
        stretch.first_key..=stretch.first_key + stretch.keys.len() as i32 - 1
    }

    pub fn beat_of(&self, key: i32) -> f64 {
        f64::from(key) * f64::from(self.clock.key_beats)
    }

    /// The root at each key.
    pub fn track(&self) -> Vec<Footing> {
        self.keys().map(|key| self.at(self.beat_of(key))).collect()
    }

    /// The index in the track of the key nearest to a beat.
    pub fn index_of(&self, beat: Beat) -> usize {
        let (key, keys) = ((beat + self.clock.key_beats / 2).div_euclid(self.clock.key_beats), self.keys());
        (key.clamp(*keys.start(), *keys.end()) - keys.start()) as usize
    }

    pub fn set_track(&mut self, first_key: i32, track: &[Footing]) {
        let stretch = &mut self.recipe.stretches[0];
        stretch.first_key = first_key;
        stretch.keys = track.iter().map(|(root, y)| RootKey::new(raised(root.position, *y), root.heading)).collect();
    }

    pub fn seam(&self) -> Beat {
        self.clock.beats(SEAM_SECONDS)
    }

    /// The spans that play from one beat until another, moved later by `shift`. The first blends in at a seam.
    pub fn cut(&self, from: Beat, until: Beat, shift: Beat) -> Vec<Span> {
        let spans = &self.recipe.spans;
        let first = spans.iter().rposition(|span| span.start <= from).unwrap_or(0);
        let source = (spans[first].source_seconds(&self.clock, from.into()) * 1024.0).round() as i32;
        let mut all = vec![Span { start: from, blend: self.seam(), source, ..spans[first] }];
        // A change of rate shows at once, so one that falls in the seam has to blend in as well.
        let softened = |span: &Span| Span { blend: span.blend.max(from + self.seam() - span.start), ..*span };
        all.extend(spans[first + 1..].iter().take_while(|span| span.start < until).map(softened));
        all.iter_mut().for_each(|span| span.start += shift);
        all
    }

    /// The span that has most say at a beat.
    pub fn leading(&self, beat: f64) -> Span {
        let spans = self.recipe.spans_during(beat, beat);
        *spans.iter().rfind(|span| span.weight(beat) >= 0.5).unwrap_or(&spans[0])
    }

    /// How unlike the legs are in two spans, each at a beat. Square metres.
    pub fn mismatch(&self, a: (Span, f64), b: (Span, f64)) -> f32 {
        let apart = |later: f64| {
            let [a, b] = [a, b].map(|(span, beat)| span.playhead(self.motion, &self.clock, beat + later));
            let foot = |at: Playhead, leg: usize| {
                let foot = self.motion.foot(at, leg);
                foot.place.extend(2.0 * foot.clearance)
            };
            let pelvis = |at: Playhead| self.motion[at.clip].pelvis(at.seconds).y;
            let legs = 0..self.motion[a.clip].contacts.len();
            legs.map(|leg| foot(a, leg).distance_squared(foot(b, leg))).sum::<f32>() + (pelvis(a) - pelvis(b)).powi(2)
        };
        apart(0.0) + apart(self.clock.beats(GLANCE).into())
    }

    /// How high over the ground the root mostly is, or none if it flies.
    pub fn clearance(&self, ground: &Ground) -> Option<f32> {
        let over = |point: Vec3| ground.under(point, HIGHEST_STEP).map_or(f32::INFINITY, |hit| point.y - hit.height);
        (self.recipe.carriage.support == Support::Ground).then_some(())?;
        let usual = quantile(self.recipe.stretches[0].keys.iter().map(|key| over(key.point())), 0.5)?;
        (usual < AIRBORNE).then_some(usual.max(0.0))
    }

    /// Lays the track on the floor that is nearest in height to it at a beat, and follows that floor both ways. Gives a
    /// beat at which there is none, if there is such a beat.
    pub fn lay_on(&mut self, ground: &Ground, clearance: f32, from: Beat) -> Option<Beat> {
        let (mut track, first, start) = (self.track(), *self.keys().start(), self.index_of(from));
        let point = raised(track[start].0.position, track[start].1 - clearance);
        let floors = (0..12).filter_map(|rise| ground.under(point, HIGHEST_STEP * (1 << rise) as f32));
        let nearest = floors.map(|hit| hit.height).min_by(|a, b| (a - point.y).abs().total_cmp(&(b - point.y).abs()));
        let (mut heights, mut lost) = (vec![nearest.unwrap_or(point.y); track.len()], None);
        let pairs = (start..track.len()).map(|at| (at, at.saturating_sub(1).max(start)));
        for (at, before) in pairs.chain((0..start).rev().map(|at| (at, at + 1))) {
            let step = HIGHEST_STEP + 0.5 * track[at].0.position.distance(track[before].0.position);
            let hit = ground.under(raised(track[at].0.position, heights[before]), step);
            let hit = hit.filter(|hit| hit.height > heights[before] - DEEPEST_DROP);
            lost = lost.or(hit.is_none().then_some((first + at as i32) * self.clock.key_beats));
            heights[at] = hit.map_or(heights[before], |hit| hit.height);
        }
        let heights = smooth(&heights, HEIGHT_SIGMA / self.clock.key_seconds());
        track.iter_mut().zip(heights).for_each(|(footing, height)| footing.1 = height + clearance);
        self.set_track(first, &track);
        lost
    }
}

/// The move from one footing to the next, in the space of the first.
pub(crate) fn step(from: Footing, to: Footing) -> Footing {
    (from.0.to(to.0), to.1 - from.1)
}

/// The footing after such a move.
pub(crate) fn after(from: Footing, step: Footing) -> Footing {
    (from.0.then(step.0), from.1 + step.1)
}
