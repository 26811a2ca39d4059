//! Derives an agent's footfalls from its root, its spans and the ground.

use std::ops::Range;

use glam::{Vec2, Vec3};
use walla_anim::{Fit, Motion};
use walla_base::math::{direction_of, from_facing, plan, raised, wrap_angle};
use walla_base::series::envelope;
use walla_scene::Ground;

use crate::recipe::nearest;
use crate::{Beat, Carriage, Clock, Effect, Footfall, Recipe, RootSpace, Support, carriage};

/// No real swing is shorter, so contacts that blending left this close together are one. Seconds.
const SHORTEST_SWING: f32 = 0.14;
/// A shorter contact is flicker. Seconds.
const SHORTEST_CONTACT: f32 = 0.05;
/// A long contact takes its footprint from this long after it lands, when the foot is flat. Seconds.
const SETTLE_SECONDS: f32 = 0.3;
/// A standing foot that is this far from where the clips want it takes a step. A share of the leg's length.
const MOST_STRETCH: f32 = 0.13;
/// The same for its heading. Radians.
const MOST_TWIST: f32 = 0.6;
/// How long such a step takes. Seconds.
const STEP_SECONDS: f32 = 0.36;
/// How long a foot stays down before and after one, which leaves the other foot time for its own. Seconds.
const REST_SECONDS: f32 = 0.5;
/// A foot finds ground up to this far above the root. Metres.
const HIGHEST_STEP: f32 = 0.45;
/// A sole is flat on ground that is this near its plane. Metres.
const LEVEL_SOLE: f32 = 0.025;
/// The skin ends this far beyond the heel and the ball, and the toes no nearer than this to the ankle. Metres.
const SOLE_MARGIN: f32 = 0.02;
const TOE_TIP: f32 = 0.2;
/// A footprint that straddles an edge is moved along the foot in steps of this. Metres.
const SHIFT: f32 = 0.035;
/// A leg reaches this many metres under the root, and this much more for each metre that it trails, on tiptoe.
const SPARE_REACH: (f32, f32) = (0.008, 0.08);
/// The bell that the root sinks under, which spans a step. Seconds.
const SINKING_SIGMA: f32 = 0.18;
/// An animal's foot stays down this far from where it rests, and this much further than its clips have it. Shares of
/// the leg's length.
const EASY_REACH: (f32, f32) = (0.36, 0.05);
/// An animal with the standard leg that turns on the spot steps with each foot once in this long. Seconds.
const SHUFFLE_SECONDS: f32 = 0.75;

/// Replaces the recipe's footfalls with those of a body of this fit and scale, and lowers its root to them. An animal
/// gets its lean too, and a flyer only that. A rider is left as they are.
pub fn plant(recipe: &mut Recipe, motion: &Motion, (fit, scale): (&Fit, f32), clock: &Clock, ground: &Ground) {
    match recipe.carriage.support {
        Support::Air => return carriage::fly(recipe, clock),
        Support::Saddle => return,
        Support::Ground => {}
    }
    match &fit.creature {
        Some(creature) => carriage::walk(recipe, creature, (scale, fit.scale * scale), clock, ground),
        None => recipe.carriage = Carriage::default(),
    }
    let planter = Planter { recipe, motion, fit, scale, clock, ground };
    let mut contacts: Vec<_> = (0..fit.legs.len()).map(|leg| planter.contacts(leg)).collect();
    for leg in 0..contacts.len() {
        contacts[leg] = match fit.creature {
            Some(_) => planter.with_shuffles(leg, &contacts[leg]),
            None => planter.with_settling_steps(leg, &contacts[leg], &contacts[leg ^ 1]),
        };
    }
    let falls = |(leg, all): (usize, &Vec<Range<Beat>>)| all.iter().map(|one| planter.footfall(leg, one)).collect();
    recipe.footfalls = contacts.iter().enumerate().map(falls).collect();
    if fit.creature.is_none() {
        lower_root(recipe, clock, fit.scale * scale);
        crate::handprints::plant_hands(recipe, (fit, scale), clock, ground);
    }
}

/// On slopes and stairs the root sinks until the lower foot is in reach. Leg IK alone would drop it in one frame.
fn lower_root(recipe: &mut Recipe, clock: &Clock, size: f32) {
    let key_seconds = clock.key_seconds();
    for stretch in recipe.stretches.iter_mut().filter(|stretch| stretch.space == RootSpace::World) {
        let mut excess = vec![0.0f32; stretch.keys.len()];
        let index =
            |beat: Beat| ((beat + clock.key_beats / 2).div_euclid(clock.key_beats) - stretch.first_key).max(0) as usize;
        for fall in recipe.footfalls.iter().flatten() {
            for at in index(fall.landing - clock.key_beats / 2)..excess.len().min(index(fall.lifting) + 1) {
                let root = stretch.keys[at].point();
                let over = root.y - fall.position.y - SPARE_REACH.0 * size;
                if over > 0.0 {
                    let behind = plan(root - fall.position).dot(direction_of(fall.heading));
                    excess[at] = excess[at].max(over - SPARE_REACH.1 * behind.max(0.0));
                }
            }
        }
        if excess.iter().any(|&excess| excess > 0.0) {
            // A second round takes up what the first left of the sharpest peaks.
            let first = envelope(&excess, SINKING_SIGMA / key_seconds);
            let left: Vec<_> = excess.iter().zip(&first).map(|(excess, drop)| (excess - drop).max(0.0)).collect();
            let drops =
                envelope(&left, SINKING_SIGMA / key_seconds).into_iter().zip(first).map(|(more, drop)| more + drop);
            stretch
                .keys
                .iter_mut()
                .zip(drops)
                .for_each(|(key, drop)| key.position[1] -= nearest(f64::from(drop) * 1000.0));
        }
    }
}

struct Planter<'a> {
    recipe: &'a Recipe,
    motion: &'a Motion,
    fit: &'a Fit,
    scale: f32,
    clock: &'a Clock,
    ground: &'a Ground,
}

/// Where the clips have a foot, at the root's height, in the space of the root's track.
struct Wanted {
    position: Vec3,
    heading: f32,
}

impl Planter<'_> {
    /// When the clips have a foot down. Each span has the say from the middle of its blend to that of the next.
    fn contacts(&self, leg: usize) -> Vec<Range<Beat>> {
        let (Recipe { spans, stretches, .. }, clock) = (self.recipe, self.clock);
        let last = &stretches[stretches.len() - 1];
        let end = (last.first_key + last.keys.len() as i32 - 1) * clock.key_beats;
        let takes_over = |index: usize| spans.get(index).map_or(end, |span| (span.start + span.blend / 2).min(end));
        let (shortest_swing, shortest_contact) = (clock.beats(SHORTEST_SWING), clock.beats(SHORTEST_CONTACT));
        let mut all: Vec<Range<Beat>> = Vec::with_capacity(stretches[0].keys.len() / 8);
        for (index, span) in spans.iter().enumerate() {
            let from = if index == 0 { stretches[0].first_key * clock.key_beats } else { takes_over(index) };
            let (to, clip) = (takes_over(index + 1), &self.motion[span.clip]);
            let (duration, opening) = (f64::from(clip.duration()), span.source_seconds(clock, from.into()));
            let lap_of = |seconds: f64| if clip.looped { (seconds / duration).floor() as i32 } else { 0 };
            let beats_per_second = 1.0 / (clock.beat_seconds() * f64::from(span.pace()));
            for lap in lap_of(opening)..=lap_of(span.source_seconds(clock, to.into())) {
                let beat = |seconds: f32| {
                    let ahead = f64::from(lap) * duration + f64::from(seconds) - opening;
                    from.saturating_add((ahead * beats_per_second + 0.5) as Beat).clamp(from, to.max(from))
                };
                let shown = [opening, span.source_seconds(clock, to.into())]
                    .map(|own| (own - f64::from(lap) * duration) as f32);
                let contacts = self.motion.contacts(span.clip, span.mirrored, leg).iter();
                let is_shown = |own: &&Range<f32>| {
                    (own.end >= shown[0].min(clip.duration()) - 0.1) & (own.start <= shown[1].max(0.0) + 0.1)
                };
                for contact in contacts.filter(is_shown) {
                    // A clip that does not loop holds its first and last poses, and their contacts with them.
                    let landing = if !clip.looped && contact.start <= 0.0 { from } else { beat(contact.start) };
                    let lifting = if !clip.looped && contact.end >= clip.duration() { to } else { beat(contact.end) };
                    match all.last_mut() {
                        _ if landing >= lifting => {}
                        Some(before) if landing - before.end < shortest_swing => before.end = lifting.max(before.end),
                        _ => all.push(landing..lifting),
                    }
                }
            }
        }
        all.retain(|contact| contact.end - contact.start >= shortest_contact);
        all
    }

    /// Splits long contacts wherever the foot has to step to stay under the body, and the other foot is down.
    fn with_settling_steps(&self, leg: usize, contacts: &[Range<Beat>], other: &[Range<Beat>]) -> Vec<Range<Beat>> {
        let (step, rest) = (self.clock.beats(STEP_SECONDS), self.clock.beats(REST_SECONDS));
        let most_stretch = MOST_STRETCH * self.fit.legs[leg].length() * self.scale;
        let supported = |from: Beat| {
            let under = other.partition_point(|contact| contact.start <= from - step / 8);
            under > 0 && other[under - 1].end >= from + step + step / 8
        };
        let mut all = Vec::with_capacity(contacts.len());
        for mut contact in contacts.iter().cloned() {
            while contact.end - contact.start > rest + step + rest / 2 {
                let print = self.wanted(leg, self.anchor(&contact));
                let strained = |beat: Beat| {
                    let now = self.wanted(leg, beat + step / 2);
                    plan(now.position - print.position).length() > most_stretch
                        || wrap_angle(now.heading - print.heading).abs() > MOST_TWIST
                };
                let mut chances =
                    (contact.start + rest..contact.end - step - rest / 2).step_by((step / 4).max(1) as usize);
                let Some(lifting) = chances.find(|&beat| supported(beat) && strained(beat)) else { break };
                all.push(contact.start..lifting);
                contact.start = lifting + step;
            }
            all.push(contact);
        }
        all
    }

    /// Splits an animal's long contacts wherever a foot would be left behind. Each leg has its turn to step, in the
    /// order of a walk, so that the others always bear the body.
    fn with_shuffles(&self, leg: usize, contacts: &[Range<Beat>]) -> Vec<Range<Beat>> {
        let round = self.clock.beats(SHUFFLE_SECONDS * (self.fit.scale * self.scale).sqrt()).max(8);
        let (step, most_stretch) = (round * 3 / 8, 0.7 * MOST_STRETCH * self.fit.legs[leg].length() * self.scale);
        // No two animals keep the same time.
        let turn = round * (2 * (leg % 2) as Beat - (leg / 2) as Beat) / 4 + self.recipe.spans[0].source;
        let mut all = Vec::with_capacity(contacts.len());
        for mut contact in contacts.iter().cloned() {
            while contact.end - contact.start > round + step {
                let print = self.wanted(leg, self.anchor(&contact));
                let strained = |&beat: &Beat| {
                    let now = self.wanted(leg, (beat + round / 2).min(contact.end));
                    plan(now.position - print.position).length() > most_stretch
                };
                let first = contact.start + round / 2 + (turn - contact.start - round / 2).rem_euclid(round);
                let Some(lifting) = (first..contact.end - 2 * step).step_by(round as usize).find(strained) else {
                    break;
                };
                all.push(contact.start..lifting);
                contact.start = lifting + step;
            }
            all.push(contact);
        }
        all
    }

    /// The beat whose foot gives a contact its footprint. It is early, since a trailing leg can rise onto its toes to
    /// reach a footprint, and a leading one cannot.
    fn anchor(&self, contact: &Range<Beat>) -> Beat {
        let twentieths = if self.fit.creature.is_some() { 10 } else { 7 };
        contact.start + ((contact.end - contact.start) * twentieths / 20).min(self.clock.beats(SETTLE_SECONDS))
    }

    fn wanted(&self, leg: usize, beat: Beat) -> Wanted {
        let (clock, beat) = (self.clock, f64::from(beat));
        let spans = self.recipe.spans_during(beat, beat);
        let of = |index: usize| self.motion.foot(spans[index].playhead(self.motion, clock, beat), leg);
        let foot = (1..spans.len()).fold(of(0), |foot, index| foot.toward(of(index), spans[index].weight(beat)));
        let foot = self.fit.foot(leg, foot);
        let (root, heading) = self.recipe.stretch(clock, beat).root(clock, beat);
        let offset = from_facing(direction_of(heading), foot.place * self.scale);
        Wanted { position: root.as_vec3() + raised(offset, 0.0), heading: wrap_angle(heading + foot.heading) }
    }

    /// The ground near a wanted place that holds the whole foot, and its slope: on stairs, one tread.
    fn footprint(&self, leg: usize, wanted: Vec3, heading: f32) -> Option<(Vec3, Vec2)> {
        let (sole, ahead) = (&self.fit.legs[leg].sole, raised(direction_of(heading), 0.0) * self.scale);
        // On a slope, the ground under the ends of a long body is far from the root's height.
        let span = self.fit.creature.as_ref().map(|creature| creature.span * self.scale);
        let (step, toe_tip) =
            span.map_or((HIGHEST_STEP, TOE_TIP * self.fit.scale), |span| (HIGHEST_STEP + 0.5 * span, 0.0));
        let under = |point: Vec3| self.ground.under(point, step).filter(|hit| point.y - hit.height < step);
        let tried = |shift: f32| {
            let place = wanted + ahead * shift;
            let hit = under(place)?;
            // How far the ground at a point of the sole is over the plane under the ankle.
            let rise = |along: f32| {
                let level = hit.height - hit.normal.dot(ahead) * along / hit.normal.y;
                under(place + ahead * along).map_or(-HIGHEST_STEP, |there| there.height - level)
            };
            let (heel, toe) = (rise(sole.heel.z - SOLE_MARGIN), rise((sole.ball.z + SOLE_MARGIN).max(toe_tip)));
            let is_buried = heel.max(toe) > LEVEL_SOLE;
            let overhangs = toe < -LEVEL_SOLE && rise(0.6 * sole.ball.z) < -LEVEL_SOLE;
            Some((place.with_y(hit.height), plan(hit.normal), !is_buried && !overhangs))
        };
        let first = tried(0.0);
        let moved = || {
            (2..=11)
                .filter_map(|at| tried((at / 2) as f32 * if at % 2 == 0 { -SHIFT } else { SHIFT }))
                .find(|each| each.2)
        };
        first.filter(|first| first.2).or_else(moved).or(first).map(|(place, slope, _)| (place, slope))
    }

    /// The part of a contact in which a leg reaches its footprint. A change of an animal's gait can join the start of one
    /// stance to the end of another, which is longer than either.
    fn within_reach(&self, leg: usize, contact: &Range<Beat>, print: Vec3) -> Range<Beat> {
        let Some(creature) = &self.fit.creature else { return contact.clone() };
        let (home, length) = (creature.limbs[leg].home * self.scale, self.fit.legs[leg].length() * self.scale);
        let reaches = |&beat: &Beat| {
            let (root, heading) = self.recipe.stretch(self.clock, beat.into()).root(self.clock, beat.into());
            let home = plan(root.as_vec3()) + from_facing(direction_of(heading), home);
            let gap = plan(print).distance(home);
            gap < EASY_REACH.0 * length
                || gap < plan(self.wanted(leg, beat).position).distance(home) + EASY_REACH.1 * length
        };
        let anchor = self.anchor(contact);
        let landing = (contact.start..anchor).find(reaches).unwrap_or(anchor);
        landing..(anchor + 1..=contact.end).rfind(reaches).unwrap_or(anchor + 1)
    }

    fn footfall(&self, leg: usize, contact: &Range<Beat>) -> Footfall {
        let Wanted { mut position, heading } = self.wanted(leg, self.anchor(contact));
        let mut slope = Vec2::ZERO;
        // A short sitter's feet are under the edge of the seat, which is no floor.
        let (from, to) = (f64::from(contact.start), f64::from(contact.end));
        let sits =
            self.recipe.layers.iter().any(|layer| matches!(layer.effect, Effect::Lift(_)) && layer.touches(from, to));
        if self.recipe.stretch(self.clock, from).space == RootSpace::World && !sits {
            (position, slope) = self.footprint(leg, position, heading).unwrap_or((position, slope));
        }
        let slack = |beat: Beat| plan(position - self.wanted(leg, beat).position);
        let Range { start: landing, end: lifting } = self.within_reach(leg, contact, position);
        Footfall {
            landing,
            lifting,
            position,
            heading,
            slope,
            landing_slack: slack(landing),
            lifting_slack: slack(lifting),
        }
    }
}
