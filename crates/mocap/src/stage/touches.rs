//! Finds what each hand touches, as it was captured.

use std::ops::Range;

use glam::Vec3;
use walla_geom::nearest_on;

use super::blending::steady;
use super::scene::{Actor, Ground, PropTake};
use super::skin::{HANDS, NAMES};

/// How near the middle of a standard hand is to what it touches: a surface, another hand, a body or a prop. Metres.
const SURFACE: f32 = 0.06;
const HAND: f32 = 0.12;
const BODY: f32 = 0.045;
const PROP: f32 = 0.11;
/// The same for the fingertips, and how far beyond the middle they are.
const TIPS: (f32, f32) = (0.02, 0.08);
/// A hand that passes a body or a prop faster than this does not touch it. Metres a second.
const PASSING: f32 = 0.25;
/// A touch that lets go for less than this goes on. Seconds.
const LAPSE: f32 = 0.08;

/// What can be touched. Actors and props are counted in their scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Thing {
    /// An actor's left or right hand.
    Hand(usize, usize),
    Prop(usize),
    Set,
    /// An actor, and a part of them.
    Body(usize, usize),
}

/// A touch on one sample.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub thing: Thing,
    /// On the set, the point under the hand. On a body, the place in its part's box. On a prop, where the hand was.
    pub place: Vec3,
    /// The way from the set, or from the other hand, to this one.
    pub out: Vec3,
}

/// A hand's touch from start to end.
#[derive(Clone, Debug)]
pub struct Contact {
    /// 0 for the left hand.
    pub side: usize,
    /// What it touches, in words.
    pub what: String,
    /// Whose that is, if it is someone's.
    pub actor: Option<usize>,
    /// When, in samples.
    pub samples: Range<usize>,
    /// The furthest that the hand is from where it should be. Metres.
    pub miss: f32,
}

impl Thing {
    /// In words, and whose it is.
    pub fn described(self, props: &[PropTake]) -> (String, Option<usize>) {
        match self {
            Self::Hand(actor, side) => (NAMES[HANDS[side]].into(), Some(actor)),
            Self::Body(actor, part) => (NAMES[part].into(), Some(actor)),
            Self::Prop(prop) => (props[prop].name.clone(), None),
            Self::Set => ("set".into(), None),
        }
    }
}

/// One hand among all that it may touch.
pub(super) struct Feeler<'a> {
    pub actors: &'a [Actor<'a>],
    pub props: &'a [PropTake],
    pub ground: &'a Ground<'a>,
    pub actor: usize,
    pub side: usize,
}

impl Actor<'_> {
    /// The middle of a hand as it was captured, and the way that its palm faces.
    pub(super) fn captured_palm(&self, side: usize, at: usize) -> [Vec3; 2] {
        let (hand, stance) = (&self.captured_skin.0[HANDS[side]], &self.captured[at]);
        [hand.middle(stance), stance.turns[hand.joint.index()] * Vec3::NEG_Y]
    }

    pub(super) fn has_hands(&self) -> bool {
        self.captured_skin.0.len() == NAMES.len() && self.player.skin.0.len() == NAMES.len()
    }
}

impl Feeler<'_> {
    /// Where it is beside a thing on a sample, and whether it is near enough and slow enough to touch that.
    fn beside(&self, thing: Thing, at: usize) -> (Touch, bool) {
        let own = &self.actors[self.actor];
        let ([palm, facing], size) = (own.captured_palm(self.side, at), own.performance.size);
        let touch = |place: Vec3, out: Vec3| Touch { thing, place, out };
        let rests = |local: &dyn Fn(usize) -> Vec3| {
            let [before, after] = [at.saturating_sub(1), (at + 1).min(own.captured.len() - 1)];
            local(before).distance(local(after)) < PASSING * size * (after - before) as f32 * own.performance.step
        };
        match thing {
            Thing::Hand(actor, side) => {
                let [other, other_facing] = self.actors[actor].captured_palm(side, at);
                // Hands that are captured in one place still face each other.
                let out = (palm - other + 0.015 * size * (other_facing - facing)).normalize_or(-facing);
                (touch(palm, out), palm.distance(other) < HAND * size)
            }
            Thing::Prop(prop) => {
                let PropTake { points, places, .. } = &self.props[prop];
                let local = |at: usize| places[at].inverse().point(own.captured_palm(self.side, at)[0]);
                let (here, mut edges) =
                    (local(at), points.iter().flat_map(|&a| points.iter().map(move |&b| [a, b, b])));
                (
                    touch(palm, -facing),
                    rests(&local) && edges.any(|edge| nearest_on(edge, here).distance(here) < PROP * size),
                )
            }
            Thing::Set => {
                let (wrist, scale) =
                    (own.captured[at].at(own.captured_skin.0[HANDS[self.side]].joint), self.ground.scale);
                let (tips, elbow) = (
                    palm + (palm - wrist).normalize_or_zero() * TIPS.1 * size,
                    own.captured[at].at(own.captured_skin.0[HANDS[self.side] - 1].joint),
                );
                let near =
                    |point: Vec3, reach: f32| self.ground.nearest(scale * point, scale * size * reach, scale * elbow);
                let found = near(palm, SURFACE).or_else(|| near(tips, TIPS.0));
                let [on, out] = found.or_else(|| near(palm, 1.0)).unwrap_or([scale * palm, Vec3::Y]);
                (touch(scale * palm - out * (scale * palm - on).dot(out), out), found.is_some())
            }
            Thing::Body(actor, part) => {
                let (part, stances) = (&self.actors[actor].captured_skin.0[part], &self.actors[actor].captured);
                let local = |at: usize| part.locate(&stances[at], own.captured_palm(self.side, at)[0]).0 * part.half;
                let (place, far) = part.locate(&stances[at], palm);
                (
                    touch(place / far, -facing),
                    (place * part.half).length() * (1.0 - far.recip()) < BODY * size && rests(&local),
                )
            }
        }
    }

    /// What it touches on each sample. A prop counts before a hand, that before the set, and that before a body.
    pub fn touches(&self) -> Vec<Option<Touch>> {
        let (own, actors) =
            (&self.actors[self.actor], || (0..self.actors.len()).filter(|&at| self.actors[at].has_hands()));
        let mut all = vec![None; own.captured.len()];
        let hands = actors()
            .flat_map(|actor| [0, 1].map(|side| Thing::Hand(actor, side)))
            .filter(|&hand| hand != Thing::Hand(self.actor, self.side));
        let is_of_own_arm =
            |actor: usize, part: usize| actor == self.actor && (HANDS[self.side] - 2..HANDS[self.side]).contains(&part);
        let parts = actors()
            .flat_map(|actor| (0..NAMES.len()).map(move |part| (actor, part)))
            .filter(|&(actor, part)| !HANDS.contains(&part) && !is_of_own_arm(actor, part));
        let things = (0..self.props.len())
            .map(Thing::Prop)
            .chain(hands)
            .chain([Thing::Set])
            .chain(parts.map(|(actor, part)| Thing::Body(actor, part)));
        for thing in things.filter(|_| own.has_hands()) {
            let least = match thing {
                Thing::Hand(..) => 0.0,
                Thing::Set => 0.08,
                Thing::Prop(_) | Thing::Body(..) => 0.25,
            };
            let touches = |at: usize| all[at].is_none() && self.beside(thing, at).1;
            for at in steady(all.len(), [LAPSE, least].map(|seconds| seconds / own.performance.step), touches)
                .into_iter()
                .flatten()
            {
                all[at] = all[at].or(Some(self.beside(thing, at).0));
            }
        }
        all
    }
}
