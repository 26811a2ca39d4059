//! Gives each contact of a foot one footprint, and eases the swings from each to the next.

use std::f32::consts::PI;
use std::ops::Range;

use glam::{Vec2, Vec3};
use walla_anim::{Foot, Foothold, Root};
use walla_base::math::{direction_of, ease, from_facing, raised, wrap_angle};
use walla_base::series::{envelope, smooth};

use super::blending::{faded, held, steady};
use super::performance::Stance;
use super::player::under;
use super::scene::{Actor, Ground};

/// Shorter swings and shorter contacts are flicker. Seconds.
const FLICKER: [f32; 2] = [0.1, 0.05];
/// A contact takes its footprint from this share of the way through it, and no later than this many seconds.
const SETTLED: (f32, f32) = (0.35, 0.3);
/// A planted foot that strays further than so many metres, or radians, really slides or pivots.
const PLAY: (f32, f32) = (0.09, 0.25);
/// A foot is eased onto its footprint over the first, and what that moves it by fades over the second. Seconds.
const EASING: (f32, f32) = (0.11, 0.45);
/// The highest arc of a step that the take does not have. Metres.
const STEP_ARC: f32 = 0.05;
/// Footprints that differ by less than this in height are on one floor, which drifts. Metres.
const LEVEL: f32 = 0.16;
/// The bells under which the pelvis sinks toward a landing, and follows the ground. Seconds.
const SINKING: f32 = 0.075;
const CLIMBING: f32 = 0.15;

pub(super) fn in_world(root: Root, foot: Foot) -> Foot {
    Foot {
        place: root.position + from_facing(direction_of(root.heading), foot.place),
        heading: root.heading + foot.heading,
        ..foot
    }
}

impl Actor<'_> {
    /// How far the source's foot really slides and pivots on each sample of a contact, from one of them.
    fn slides(&self, leg: usize, run: &Range<usize>, from: usize) -> Vec<Vec3> {
        let foot = |at: usize| in_world(self.performance.samples[at].root, self.performance.samples[at].pose.feet[leg]);
        let ball = |own: Foot| own.place + direction_of(own.heading) * self.performance.profile.soles[leg].ball.z;
        let drag = |held: &mut Vec3, at: usize| {
            let (strayed, turned) = (
                ball(foot(at)) - ball(foot(from)) - held.truncate(),
                wrap_angle(foot(at).heading - foot(from).heading - held.z),
            );
            *held += (strayed - strayed.clamp_length_max(PLAY.0)).extend(turned - turned.clamp(-PLAY.1, PLAY.1));
            Some(*held)
        };
        let mut all: Vec<_> = (run.start..from).rev().scan(Vec3::ZERO, drag).collect();
        all.reverse();
        all.extend((from..run.end).scan(Vec3::ZERO, drag));
        smooth(&all, 0.04 / self.performance.step)
    }

    /// One foot on each sample, and how far the set's ground is over the take's.
    fn footholds(&self, leg: usize, ground: &Ground, climbs: bool) -> (Vec<Foothold>, Vec<f32>) {
        let (samples, step, size) = (&self.performance.samples, self.performance.step, self.fit.scale);
        let feet: Vec<_> = samples
            .iter()
            .zip(&self.roots)
            .map(|(own, &root)| in_world(root, self.fit.foot(leg, own.pose.feet[leg])))
            .collect();
        let floors: Vec<_> =
            samples.iter().map(|own| f32::from(climbs) * self.spread * (own.floors[leg] - self.floor)).collect();
        let contacts =
            steady(samples.len(), FLICKER.map(|seconds| seconds / step), |at| samples[at].planted[leg] > 0.5);
        let (mut slacks, mut rises, mut prints) =
            (vec![None; feet.len()], vec![None; feet.len()], vec![None; feet.len()]);
        for run in &contacts {
            let from = run.start + ((SETTLED.0 * run.len() as f32).min(SETTLED.1 / step) as usize);
            let (mut print, height) = (feet[from], floors[from]);
            if ground.is_set() && height > 0.5 * LEVEL * self.spread {
                // A foot on a step has to be on that step, whatever its stride.
                print.place = self.spread * in_world(samples[from].root, samples[from].pose.feet[leg]).place;
            }
            let (ball, near) = (self.fit.legs[leg].sole.ball.z, 0.3 * size);
            let hit =
                ground.under(raised(print.place + direction_of(print.heading) * 0.5 * ball, height + near), 2.0 * near);
            let (height, normal) = hit.filter(|_| ground.is_set()).unwrap_or((height, Vec3::Y));
            let height = height
                + 0.5 * ball * direction_of(print.heading).dot(Vec2::new(normal.x, normal.z)) / normal.y.max(0.3);
            for (at, slide) in run.clone().zip(self.slides(leg, run, from)) {
                let heading = print.heading + slide.z;
                let place = print.place
                    + size * slide.truncate()
                    + (direction_of(print.heading) - direction_of(heading)) * ball;
                (slacks[at], rises[at], prints[at]) =
                    (Some(raised(place - feet[at].place, 0.0)), Some(height - floors[at]), Some((heading, normal)));
            }
        }
        let (slacks, rises) = (faded(&slacks, EASING.1 / step), held(&rises, ease).unwrap_or(vec![0.0; feet.len()]));
        let hold = |at: usize| {
            let next = contacts.partition_point(|run| run.end <= at);
            let (left, coming) = (
                next.checked_sub(1).map(|last| contacts[last].end - 1),
                contacts.get(next).map(|run| run.start.max(at)),
            );
            let nearest = [left, coming].into_iter().flatten().min_by_key(|own| own.abs_diff(at));
            let (mut easing, mut arc) = (EASING.0 / step, 0.0);
            if let Some((left, coming)) = left.zip(coming).filter(|_| nearest != Some(at)) {
                easing = easing.min(0.5 * (coming - left) as f32);
                arc = (0.3 * slacks[left].distance(slacks[coming])).min(STEP_ARC * size)
                    * libm::sinf(PI * (at - left) as f32 / (coming - left) as f32);
            }
            let hold = nearest.map_or(0.0, |own| 1.0 - ease(own.abs_diff(at) as f32 / easing));
            let (heading, normal) = nearest.and_then(|own| prints[own]).unwrap_or((feet[at].heading, Vec3::Y));
            Foothold {
                place: raised(feet[at].place, floors[at] + rises[at]) + slacks[at],
                clearance: Vec2::new(feet[at].clearance, arc).length() * (1.0 - hold * hold),
                normal: Vec3::Y.lerp(normal, hold).normalize(),
                heading,
                hold,
            }
        };
        ((0..feet.len()).map(hold).collect(), rises)
    }

    /// Stands it on its roots, with its pelvis raised by some metres on each sample.
    pub(super) fn stand(&mut self, ground: &Ground, lifts: &[f32]) {
        let (performance, fit) = (self.performance, &self.fit);
        // Feet that seldom hold still, as in capture from video, show no floor to believe in.
        let planted = performance.samples.iter().filter(|own| own.planted[0].max(own.planted[1]) > 0.5).count();
        let is_uneven = performance.footprint_height(0.95) - performance.footprint_height(0.05) > LEVEL;
        let climbs = ground.is_set() || is_uneven && 4 * planted > 3 * performance.samples.len();
        let [(left, left_rises), (right, right_rises)] = [0, 1].map(|leg| self.footholds(leg, ground, climbs));
        let rises: Vec<_> = left_rises.iter().zip(right_rises).map(|(left, right)| left.midpoint(right)).collect();
        let rises = smooth(&rises, CLIMBING / performance.step);
        let lifted = |at: usize, dip: f32| {
            let (sample, mut pose) = (&performance.samples[at], performance.samples[at].pose.clone());
            pose.pelvis.y += (f32::from(climbs) * self.spread * (sample.floors.z - self.floor) + rises[at] + lifts[at]
                - dip)
                / fit.scale;
            pose
        };
        let needed = |at: usize| {
            let (pose, holds) =
                (lifted(at, 0.0), [left[at], right[at]].into_iter().enumerate().filter(|own| own.1.hold == 1.0));
            let most = holds
                .map(|(leg, hold)| fit.drop_needed(&pose, leg, &under(self.roots[at], &hold), &mut Vec::new()))
                .fold(0.0, f32::max);
            // Feet that cannot reach the floor from a seat hang.
            most * (1.0 - self.seated[at])
        };
        let dips = envelope(&(0..left.len()).map(needed).collect::<Vec<_>>(), SINKING / performance.step);
        let stance = |at: usize| {
            let (mut own, holds) = (
                Stance::default(),
                [left[at], right[at]].map(|own| Foothold { hold: own.hold * (1.0 - self.seated[at]), ..own }),
            );
            own.stand(fit, (self.roots[at], &lifted(at, dips[at])), &holds);
            self.stiffness.spread(&self.player.profile, &mut own);
            own.place(fit);
            self.lift_toes(&mut own, &holds);
            own
        };
        self.stances = (0..left.len()).map(stance).collect();
    }
}
