//! Which agents are posed so alike that, from afar, one's geometry will do for another. Nobody is posed to find out.

use std::f32::consts::TAU;

use glam::Vec3;
use walla_anim::{ClipId, Playhead};
use walla_base::{Interval, Random};

use crate::{AgentId, Cast, Crowd, Effect, Pose, Recipe, RootSpace};

/// How far apart the skins of one class may be, for each of three classes. Shares of the body's size.
const TOLERANCES: [f32; 3] = [0.125, 0.25, 0.5];
/// The shares of that for a pose from its letter, for all that is added to the clip, and for the heading.
const SHARES: (f32, f32, f32) = (0.25, 0.2, 0.25);
/// Moments of a clip in a second.
const RATE: f32 = 40.0;
/// Two clips that are blended are taken to be this far apart. A share of the body's size.
const BLENDED: f32 = 0.3;

/// For each clip and its mirror image, and each moment of that: a letter at each tolerance. Moments of any clips whose
/// joints are near each other have the same one.
pub(crate) struct Alphabet(Vec<Vec<[u32; 3]>>);

impl Alphabet {
    fn new(cast: &Cast) -> Self {
        let (member, mut pose, mut letters) = (&cast.members[0], Pose::default(), <[Vec<Vec<Vec3>>; 3]>::default());
        let mut spell = |at: Playhead, before: [u32; 3]| {
            member.pose_freely((&cast.motion, &member.fit), at, (&mut pose.source, &mut pose.turns, &mut pose.joints));
            let points = || pose.joints.iter().map(|joint| joint.translation / member.size());
            std::array::from_fn(|class| {
                let (all, near) = (&mut letters[class], (SHARES.0 * TOLERANCES[class]).powi(2));
                let fits = |&letter: &usize| {
                    // The ends of limbs come last, and differ most.
                    all.get(letter)
                        .is_some_and(|own| own.iter().zip(points()).rev().all(|(a, b)| a.distance_squared(b) < near))
                };
                let found = std::iter::once(before[class] as usize).chain(0..all.len()).find(fits);
                found.unwrap_or_else(|| {
                    all.push(points().collect());
                    all.len() - 1
                }) as u32
            })
        };
        let image = |image: usize| {
            let (clip, mirrored) = (ClipId((image / 2) as u16), image % 2 == 1);
            let duration = cast.motion[clip].duration();
            let moment = |before: &mut [u32; 3], moment: usize| {
                *before = spell(Playhead { clip, mirrored, seconds: (moment as f32 / RATE).min(duration) }, *before);
                Some(*before)
            };
            (0..=(duration * RATE).ceil() as usize).scan([0; 3], moment).collect()
        };
        Self((0..2 * cast.motion.clips.len()).map(image).collect())
    }

    fn at(&self, at: Playhead) -> [u32; 3] {
        let moments = &self.0[2 * usize::from(at.clip.0) + usize::from(at.mirrored)];
        moments[((at.seconds * RATE + 0.5) as usize).min(moments.len() - 1)]
    }
}

impl crate::Member {
    fn size(&self) -> f32 {
        self.height.max(self.footprint.size().max_element())
    }
}

/// How far an agent's feet, layers and lean take it from its clips, as a share of its size.
fn slack(recipe: &Recipe, (beat, root): (f64, Vec3), size: f32) -> f32 {
    let falls = (0..recipe.footfalls.len()).flat_map(|leg| recipe.footfalls_during(leg, beat, beat));
    let feet = falls
        .map(|fall| fall.landing_slack.length().max(fall.lifting_slack.length()) + (fall.position.y - root.y).abs());
    let layers = recipe.layers_during(beat, beat).map(|layer| match layer.effect {
        Effect::Face(_) => 0.0,
        Effect::Hands(_) => 0.04,
        Effect::LookAt { .. } | Effect::Swing(_) => 0.09,
        Effect::Lift(lift) => lift.abs() / size,
        Effect::Play { .. } | Effect::Cycle(_) | Effect::AllFours | Effect::Keys(_) => 1.0,
    });
    layers.fold(feet.fold(0.0, f32::max) / size, f32::max)
}

impl Crowd {
    /// An agent's classes, where 0 is none; how many metres apart about their roots two of each class may be; and its
    /// root at both ends of the interval.
    pub fn likeness(&self, agent: AgentId, interval: Interval) -> ([u32; 3], [f32; 3], [Vec3; 2]) {
        let (clock, drawn, look) = (&self.roster().clock, &self.roster().agents[agent.index()], self.look_of(agent));
        let (beat, size) =
            (self.beat(interval.start).midpoint(self.beat(interval.end)), look.member.size() * drawn.scale);
        let (recipe, cast) = (self.recipe_at(agent, beat), self.cast(agent));
        let (stretch, spans) = (recipe.stretch(clock, beat), recipe.spans_during(beat, beat));
        if stretch.space != RootSpace::World || !self.is_present(agent, interval) {
            return Default::default();
        }
        let ((root, heading), lean) = (stretch.root(clock, beat), recipe.carriage.lean(clock, beat));
        let newest = if spans.len() > 1 { spans[spans.len() - 1].weight(beat) } else { 1.0 };
        let shown = spans[spans.len() - 1 - usize::from(newest < 0.5)].playhead(&cast.motion, clock, beat);
        let blended = BLENDED * if spans.len() > 2 { 1.0 - newest } else { newest.min(1.0 - newest) };
        let leaned = 0.6 * (lean.pitch.abs() + lean.bank.abs() + lean.curve.abs() + lean.arch.abs());
        let slack = slack(recipe, (beat, root.as_vec3()), size).max(blended) + leaned;

        let letters = self.alphabets[usize::from(drawn.cast)].get_or_init(|| Alphabet::new(cast)).at(shown);
        let who = Random::new(drawn.cast.into()).with(drawn.member.into());
        let who = look.options().iter().fold(who, |all, &option| all.with(option.into()));
        let reach = 0.5 * look.member.footprint.size().max_element().max(0.6 * look.member.height) * drawn.scale / size;
        let class = |at: usize| {
            let headings = (TAU * reach / (SHARES.2 * TOLERANCES[at])).ceil();
            let sizes = libm::logf(look.measure(|body| body.height) * drawn.scale) / (SHARES.2 * TOLERANCES[at]);
            let steps = [(heading / TAU * headings).round().rem_euclid(headings), sizes.round(), at as f32];
            let class = steps.iter().fold(who.with(letters[at].into()), |all, &step| all.with(step as i64 as u64));
            if slack < SHARES.1 * TOLERANCES[at] { class.bits() as u32 } else { 0 }
        };
        let roots = [interval.start, interval.end].map(|time| self.root(agent, time).as_vec3());
        ([0, 1, 2].map(class), TOLERANCES.map(|share| share * size), roots)
    }
}
