//! Brings each hand to what it touched: by standing nearer, by leaning, and with the arm.

use glam::{Quat, Vec3};
use rayon::prelude::*;
use walla_anim::{Driver, JointId};
use walla_base::math::{ease, soft_positive};
use walla_base::series::{runs, smooth};

use super::blending::{faded, held, smooth_known};
use super::performance::Stance;
use super::scene::{Actor, PropTake};
use super::skin::{BELLY, CHEST, HANDS, HEAD, clearing};
use super::touches::{Contact, Thing, Touch};

/// A hand is eased to a touch over the first, and the touch is smoothed under the second. Seconds.
const EASING: (f32, f32) = (0.3, 0.025);
/// The shares of an arm's length beyond which its body stands nearer, and leans.
const EASY_REACH: f32 = 0.85;
const FULL_REACH: f32 = 0.93;
/// It stands no nearer than this share.
const KEPT_APART: f32 = 0.6;
/// The furthest that a body stands nearer or crouches, in legs; and that it leans and shrugs, in radians.
const MOST_APPROACH: f32 = 0.6;
const MOST_LEAN: f32 = 0.3;
const MOST_SHRUG: f32 = 0.12;
/// A prop goes wholly with the hands that hold it once it is this far from where it rests. Metres.
const CARRIED: f32 = 0.35;

/// Where a wrist has to be on a sample, how much that counts, and how much it is for a touch.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    wrist: Vec3,
    weight: f32,
    touch: f32,
}

/// For each hand, on each sample.
pub(super) type Goals = [Vec<Goal>; 2];

impl Actor<'_> {
    fn arm(&self, side: usize) -> [JointId; 3] {
        self.fit.arms[side].joints
    }

    fn arm_length(&self, side: usize) -> f32 {
        let [shoulder, elbow, wrist] = self.arm(side).map(|joint| self.player.profile.at(joint));
        shoulder.distance(elbow) + elbow.distance(wrist)
    }

    fn palm(&self, side: usize, at: usize) -> Vec3 {
        self.player.skin.0[HANDS[side]].middle(&self.stances[at])
    }

    pub(super) fn sides(&self) -> std::ops::Range<usize> {
        0..if self.has_hands() { 2 } else { 0 }
    }

    /// How far a hand has to move to be out of its own head and trunk, which may be larger than its actor's.
    fn crowding(&self, side: usize, at: usize) -> Vec3 {
        let (skin, stance, palm) = (&self.player.skin.0, &self.stances[at], self.palm(side, at));
        [HEAD, CHEST, BELLY].into_iter().fold(Vec3::ZERO, |moved, part| {
            let (from_middle, far) =
                (palm + moved - skin[part].middle(stance), skin[part].locate(stance, palm + moved).1);
            let depth = from_middle.length() * (far.recip() - 1.0) + skin[HANDS[side]].half.min_element();
            moved + from_middle.normalize_or_zero() * depth.max(0.0)
        })
    }

    /// Fingers that the take does not move lie flat on what they rest on.
    pub(super) fn flatten_fingers(&mut self) {
        for (side, arm) in self.sides().zip(self.player.profile.anatomy.arms.iter().flatten()) {
            let is_flat =
                |own: &Option<Touch>| own.filter(|own| matches!(own.thing, Thing::Set | Thing::Body(..))).map(|_| 0.8);
            let shares =
                faded(&self.touches[side].iter().map(is_flat).collect::<Vec<_>>(), EASING.0 / self.performance.step);
            let is_idle = |joint: &&JointId| {
                self.fit.links.iter().any(|link| link.joint == **joint && matches!(link.driver, Driver::Follow(_)))
            };
            for (stance, share) in self.stances.iter_mut().zip(shares) {
                for joint in arm.fingers[1..].iter().flatten().filter(is_idle) {
                    stance.turns[joint.index()] =
                        stance.turns[joint.index()].lerp(stance.turns[arm.limb[2].index()], share);
                }
                stance.place(&self.placing);
            }
        }
    }

    /// How far a goal is beyond a share of an arm's reach, or beyond where that arm is anyway.
    fn excess(&self, side: usize, stance: &Stance, goal: Goal, share: f32) -> Vec3 {
        let ([shoulder, _, wrist], length) = (self.arm(side).map(|joint| stance.at(joint)), self.arm_length(side));
        let reach = wrist.distance(shoulder).clamp(share * length, (share + 0.04) * length);
        (goal.wrist - shoulder).normalize_or_zero()
            * soft_positive(goal.wrist.distance(shoulder) - reach, 0.02 * length)
            * goal.touch
    }

    /// Moves its roots toward what it cannot reach, for good, so that it does not shuffle. Gives how far it crouches.
    pub(super) fn approach(&mut self, goals: &Goals) -> Vec<f32> {
        let (count, step, most) = (self.roots.len(), self.performance.step, MOST_APPROACH * self.fit.legs[0].length());
        let (mut moves, mut crouches) = (vec![None; count], vec![None; count]);
        let is_apart = |own: &Option<Touch>| {
            own.is_some_and(
                |own| !matches!(own.thing, Thing::Hand(whose, _) | Thing::Body(whose, _) if whose == self.index),
            )
        };
        let longest = |a: Vec3, b: Vec3| if b.length_squared() > a.length_squared() { b } else { a };
        let excess = |at: usize| {
            let sides = self.sides().filter(|&side| is_apart(&self.touches[side][at]));
            let own = |side: usize| {
                let (stance, goal) = (&self.stances[at], goals[side][at]);
                // Standing right over or under a hand would be standing in whoever it meets.
                let room = (goal.wrist - stance.at(self.arm(side)[0])).with_y(0.0).length()
                    - KEPT_APART * self.arm_length(side);
                let excess = self.excess(side, stance, goal, EASY_REACH);
                excess.with_y(0.0).clamp_length_max(room.max(0.0)).with_y(excess.y)
            };
            sides.map(own).reduce(longest)
        };
        for run in runs(count, |at| excess(at).is_some()) {
            let furthest = run.clone().filter_map(|at| Some(excess(at)?.with_y(0.0))).fold(Vec3::ZERO, longest);
            moves[run.clone()].fill(Some(furthest.clamp_length_max(most)));
            run.for_each(|at| crouches[at] = excess(at).map(|own| (0.7 * own.y).clamp(-most, 0.0)));
        }
        for (root, by) in self.roots.iter_mut().zip(smooth(&held(&moves, ease).unwrap_or_default(), 0.3 / step)) {
            root.position += walla_base::math::plan(by);
        }
        smooth(&faded(&crouches, 2.0 * EASING.0 / step), 0.1 / step)
    }

    /// Bends the spine and the clavicles toward what is still out of reach. The head and the hands keep their turns.
    pub(super) fn lean(&mut self, goals: &Goals) {
        let (anatomy, mut stances) = (&self.player.profile.anatomy, std::mem::take(&mut self.stances));
        let toward =
            |arm: Vec3, by: Vec3, most: f32| (arm.cross(by) / arm.length_squared().max(1e-6)).clamp_length_max(most);
        for (at, stance) in
            stances.iter_mut().enumerate().filter(|own| self.sides().any(|side| goals[side][own.0].touch > 0.0))
        {
            for (side, arm) in (0..4).flat_map(|_| anatomy.arms.iter().flatten().enumerate()) {
                let (excess, shoulder) =
                    (self.excess(side, stance, goals[side][at], FULL_REACH), stance.at(arm.limb[0]));
                let lean = toward(shoulder - stance.pelvis, 0.85 * excess, MOST_LEAN);
                let shares =
                    anatomy.spine.iter().zip(1..).map(|(&joint, number)| {
                        (joint, lean * (0.5 + 0.8 * number as f32 / anatomy.spine.len() as f32))
                    });
                let shrug =
                    arm.clavicle.map(|joint| (joint, toward(shoulder - stance.at(joint), 0.25 * excess, MOST_SHRUG)));
                let carried = anatomy.arms.iter().flatten().filter_map(|arm| Some((arm.clavicle?, 1.3 * lean)));
                for (joint, by) in shares.chain(shrug).chain(carried) {
                    stance.turns[joint.index()] = Quat::from_scaled_axis(by) * stance.turns[joint.index()];
                }
                stance.place(&self.placing);
            }
        }
        self.stances = stances;
    }

    /// Bends the arms to their goals, and says how each touch went.
    pub(super) fn reach(&mut self, goals: &Goals, props: &[PropTake]) -> Vec<Contact> {
        let mut contacts = Vec::new();
        for side in self.sides() {
            let (arm, length) = (self.fit.arms[side], self.arm_length(side));
            for ((stance, goal), root) in
                self.stances.iter_mut().zip(&goals[side]).zip(&self.roots).filter(|own| own.0.1.weight > 0.0)
            {
                // A straight arm bends with its elbow back, which is along -Z only in a root's own space.
                let (mut turns, pole) =
                    (stance.turns.clone(), 0.05 * length * (Vec3::Z - Quat::from_rotation_y(root.heading) * Vec3::Z));
                self.placing.reach_arm(
                    &arm,
                    (goal.wrist, Some(turns[arm.joints[2].index()])),
                    pole,
                    &stance.joints,
                    &mut turns,
                );
                stance.turns.iter_mut().zip(turns).for_each(|(own, reached)| *own = own.lerp(reached, goal.weight));
                stance.place(&self.placing);
            }
            let mut first = 0;
            for run in self.touches[side].chunk_by(|a, b| a.map(|own| own.thing) == b.map(|own| own.thing)) {
                let samples = first..first + run.len();
                first = samples.end;
                let miss = samples
                    .clone()
                    .map(|at| self.stances[at].at(arm.joints[2]).distance(goals[side][at].wrist))
                    .fold(0.0, f32::max);
                contacts.extend(run[0].map(|own| own.thing.described(props)).map(|(what, actor)| Contact {
                    side,
                    what,
                    actor,
                    samples,
                    miss,
                }));
            }
        }
        contacts
    }
}

/// How far each prop is from where the set's scale alone would put it, on each sample: a child carries it lower.
pub(super) fn carry(actors: &[Actor], props: &[PropTake], scale: f32) -> Vec<Vec<Vec3>> {
    let shifts = |(index, prop): (usize, &PropTake)| {
        let (places, step) = (&prop.places, actors[0].performance.step);
        let wish = |at: usize| {
            let hands = actors.iter().flat_map(|actor| actor.sides().map(move |side| (actor, side)));
            let holding = hands
                .filter(|(actor, side)| actor.touches[*side][at].is_some_and(|own| own.thing == Thing::Prop(index)));
            let each: Vec<_> =
                holding.map(|(actor, side)| actor.palm(side, at) - scale * actor.captured_palm(side, at)[0]).collect();
            (!each.is_empty()).then(|| each.iter().sum::<Vec3>() / each.len() as f32)
        };
        let mut known: Vec<_> = (0..places.len()).map(wish).collect();
        for run in runs(places.len(), |at| known[at].is_some()) {
            let rests = [run.start.checked_sub(1), Some(run.end)].map(|at| places.get(at?));
            let away = |at: usize| {
                rests
                    .iter()
                    .flatten()
                    .map(|rest| rest.translation.distance(places[at].translation))
                    .fold(CARRIED, f32::min)
            };
            run.for_each(|at| known[at] = known[at].map(|own| own * ease(away(at) / CARRIED)));
        }
        smooth(&faded(&known, EASING.0 / step), 0.08 / step)
    };
    props.iter().enumerate().map(shifts).collect()
}

/// The actors as they stand, and where props have been carried.
pub(super) struct Aims<'a> {
    pub actors: &'a [Actor<'a>],
    pub shifts: &'a [Vec<Vec3>],
    pub scale: f32,
}

impl Aims<'_> {
    /// How far a hand has to move for its skin to touch.
    fn way(&self, (own, side): (&Actor, usize), Touch { thing, place, out }: Touch, at: usize) -> Vec3 {
        let (hand, palm) = (&own.player.skin.0[HANDS[side]], own.palm(side, at));
        let skin = |to: Vec3| hand.points(&own.stances[at]).map(move |point| point + to - palm);
        match thing {
            Thing::Set => place - palm - out * skin(place).map(|point| (point - place).dot(out)).fold(0.0, f32::min),
            Thing::Prop(prop) => self.scale * place + self.shifts[prop][at] - palm,
            Thing::Body(actor, part) => {
                let (part, stance) = (&self.actors[actor].player.skin.0[part], &self.actors[actor].stances[at]);
                let [on, out] = part.surface(stance, place);
                on - palm
                    + out
                        * clearing(skin(on), part.points(stance), out, hand.spacing.max(0.7 * part.spacing))
                            .unwrap_or(0.0)
            }
            Thing::Hand(actor, other_side) => {
                let (other, is_mutual) = (
                    &self.actors[actor],
                    self.actors[actor].touches[other_side][at]
                        .is_some_and(|its| its.thing == Thing::Hand(own.index, side)),
                );
                let (its_hand, its_palm) = (&other.player.skin.0[HANDS[other_side]], other.palm(other_side, at));
                // The longer arm goes further.
                let lengths = [own.arm_length(side), other.arm_length(other_side)];
                let share = if is_mutual { lengths[0] / (lengths[0] + lengths[1]) } else { 1.0 };
                // The taller can stoop, but the shorter cannot grow.
                let highest = |actor: &Actor, side: usize| {
                    actor.stances[at].at(actor.arm(side)[0]).y + 0.55 * actor.arm_length(side)
                };
                let meeting = palm.lerp(its_palm, share);
                let ceiling = if actor == own.index || !is_mutual {
                    meeting.y
                } else {
                    highest(own, side).min(highest(other, other_side))
                };
                let meeting = meeting.with_y(meeting.y.min(ceiling.max(palm.y.min(its_palm.y))));
                let its_skin = its_hand.points(&other.stances[at]).map(|point| point + meeting - its_palm);
                meeting - palm
                    + out
                        * share
                        * clearing(skin(meeting), its_skin, out, 0.7 * hand.spacing.max(its_hand.spacing))
                            .unwrap_or(0.0)
            }
        }
    }

    pub fn goals(&self) -> Vec<Goals> {
        let of_hand = |own: &Actor, side: usize| {
            let (step, touches) = (own.performance.step, &own.touches[side]);
            if !own.has_hands() {
                return Vec::new();
            }
            let wrist = |at: usize| own.stances[at].at(own.arm(side)[2]);
            let mut wrists: Vec<_> = touches
                .par_iter()
                .enumerate()
                .map(|(at, touch)| Some(wrist(at) + self.way((own, side), (*touch)?, at)))
                .collect();
            smooth_known(&mut wrists, EASING.1 / step);
            let ways = faded(
                &wrists.iter().enumerate().map(|(at, own)| Some((*own)? - wrist(at))).collect::<Vec<_>>(),
                EASING.0 / step,
            );
            let weights = faded(&touches.iter().map(|own| own.map(|_| 1.0)).collect::<Vec<_>>(), EASING.0 / step);
            let mut crowding =
                smooth(&(0..ways.len()).map(|at| own.crowding(side, at)).collect::<Vec<_>>(), 0.05 / step);
            own.hoisting(side, &crowding).into_iter().zip(&mut crowding).for_each(|(rise, own)| own.y += rise);
            let goal = |at: usize| {
                let way = ways[at] + crowding[at] * (1.0 - weights[at]);
                Goal {
                    wrist: wrist(at) + way,
                    touch: weights[at],
                    weight: weights[at].max(ease(crowding[at].length() / (0.05 * own.arm_length(side)))),
                }
            };
            (0..ways.len()).map(goal).collect()
        };
        self.actors.iter().map(|own| [0, 1].map(|side| of_hand(own, side))).collect()
    }
}
