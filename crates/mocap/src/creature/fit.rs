//! Relates two animals once: joint for joint if they have the same joints, or else part for part.

use glam::{Quat, Vec3};
use walla_anim::{Creature, Detail, Driver, Fit, JointId, Leg, Limb, Link, Motion, MotionPose, Playhead};
use walla_base::math::plan;
use walla_base::{Diagnostic, Result};

use super::Build;

/// The least span of a body, as a share of its leg: one on two legs bends and pitches as if it were this long.
const LEAST_SPAN: f32 = 0.4;

impl Build {
    /// Whether the other has every joint that has a part to play in this one, under the same name.
    pub(super) fn shares_joints(&self, other: &[crate::names::Name]) -> bool {
        self.roles().iter().all(|(_, joint)| other.contains(&self.names[joint.index()]))
    }

    /// The joint of another skeleton that has the name of one of this. Where names repeat, the order decides.
    pub(super) fn namesake(&self, joint: JointId, other: &[crate::names::Name]) -> Option<JointId> {
        let name = &self.names[joint.index()];
        let before = self.names[..joint.index()].iter().filter(|each| *each == name).count();
        (0..other.len()).filter(|&at| other[at] == *name).nth(before).map(|at| JointId(at as u16))
    }

    /// A chain's joints, each with where the middle of its bone is along the chain, from 0 to 1.
    fn measured(&self, chain: &[JointId]) -> Vec<(JointId, f32)> {
        let mut lengths: Vec<_> = chain.windows(2).map(|bone| self.at(bone[0]).distance(self.at(bone[1]))).collect();
        lengths.push(0.5 * lengths.last().copied().unwrap_or(1.0));
        let (whole, mut reached) = (lengths.iter().sum::<f32>().max(1e-6), 0.0);
        let middle = |(&joint, length): (&JointId, &f32)| {
            reached += length;
            (joint, (reached - 0.5 * length) / whole)
        };
        chain.iter().zip(&lengths).map(middle).collect()
    }

    fn stations(&self, span: f32) -> Vec<f32> {
        let mut stations = vec![0.0; self.rest.len()];
        let (neck, tail) = (self.measured(&self.neck), self.measured(&self.tail));
        let along = |chain: &[(JointId, f32)], joint: JointId| Some(chain.iter().find(|each| each.0 == joint)?.1);
        for &(joint, anchor) in &self.order {
            let in_spine = self.spine.iter().position(|&each| each == joint).map(|at| {
                let next = self.spine.get(at + 1).unwrap_or(&joint);
                (self.at(joint).z.midpoint(self.at(*next).z) / span).clamp(-0.5, 0.5)
            });
            let beyond = along(&neck, joint).map(|share| 0.5 + 0.6 * share);
            let beyond = beyond.or(along(&tail, joint).map(|share| -0.5 - 0.4 * share));
            stations[joint.index()] = in_spine.or(beyond).unwrap_or(anchor.map_or(0.0, |on| stations[on.index()]));
        }
        stations
    }

    fn limb(&self, leg: usize, shift: glam::Vec2) -> Limb {
        let joints = self.legs[leg].joints.clone();
        let mut carriers = vec![None; self.rest.len()];
        for &(joint, anchor) in &self.order {
            let own = joints.iter().position(|&each| each == joint);
            carriers[joint.index()] = own.or(anchor.and_then(|anchor| carriers[anchor.index()]));
        }
        let carried = self.order.iter().filter_map(|&(joint, _)| Some((joint, carriers[joint.index()]?))).collect();
        // A leg under the body hinges about the body's width. One that sprawls hinges across its own way out.
        let (home, line) = (plan(self.at(self.legs[leg].foot())), self.at(self.legs[leg].foot()) - self.at(joints[0]));
        let axis = if line.x.abs() < -0.5 * line.y { Vec3::X } else { Vec3::Y.cross(line).normalize_or(Vec3::X) };
        let mut limb = Limb { folds: vec![0.0; joints.len() - 1], joints, carried, axis, home, shift };
        let angles = limb.angles(&self.rest, &vec![Quat::IDENTITY; self.rest.len()]);
        limb.folds = angles.into_iter().map(|angle| 0.1f32.copysign(angle)).collect();
        limb
    }
}

/// For each joint of the target, what in the source turns it, if anything does.
fn drivers(source: &Build, target: &Build) -> Vec<Option<Driver>> {
    let ids = (0..target.rest.len() as u16).map(JointId);
    let same = target.shares_joints(&source.names);
    let mut drivers: Vec<_> =
        ids.map(|at| target.namesake(at, &source.names).filter(|_| same).map(Driver::Copy)).collect();
    if same {
        return drivers;
    }
    let mut chains = vec![(&source.spine, &target.spine), (&source.neck, &target.neck), (&source.tail, &target.tail)];
    chains.extend(source.legs.iter().zip(&target.legs).map(|(from, to)| (&from.joints, &to.joints)));
    for (from, to) in chains {
        let from = source.measured(from);
        for (at, (joint, place)) in target.measured(to).into_iter().enumerate() {
            // Heads and feet go with heads and feet.
            let apart = |each: &&(JointId, f32)| (each.1 - if at + 1 == to.len() { 1.0 } else { place }).abs();
            let nearest = from.iter().min_by(|a, b| apart(a).total_cmp(&apart(b)));
            drivers[joint.index()] = nearest.map(|each| Driver::Copy(each.0));
        }
    }
    drivers
}

/// The map that poses `target`, at `size` times its own, from the motion of `source` at the standard size.
pub(super) fn sync(source: &Build, target: &Build, size: f32) -> Result<Fit> {
    let (legs, wanted) = (source.legs.len(), target.legs.len());
    if legs != wanted {
        let error = Diagnostic::error(format!("an animal on {wanted} legs cannot share the motion of one on {legs}"));
        return Err(error.hint("give each kind of animal a cast of its own").into());
    }
    let is_alike = target.shares_joints(&source.names);
    if legs == 0 && !is_alike {
        let error = Diagnostic::error("bodies that have no legs share their motion only if they have the same joints");
        return Err(error.hint("give each kind of animal a cast of its own").into());
    }
    let (drivers, scale) = (drivers(source, target), size / target.to_standard());
    // One rig's tail hangs at rest and another's sticks out, so each bone is first laid along the source's.
    let hang = |joint: JointId| {
        let bone = |of: &Build, joint: JointId| {
            let at = of.tail.iter().position(|&each| each == joint)?.min(of.tail.len().checked_sub(2)?);
            (of.at(of.tail[at + 1]) - of.at(of.tail[at])).try_normalize()
        };
        let Some(Driver::Copy(from)) = drivers[joint.index()].filter(|_| !is_alike) else { return Quat::IDENTITY };
        bone(target, joint).zip(bone(source, from)).map_or(Quat::IDENTITY, |(own, to)| Quat::from_rotation_arc(own, to))
    };
    let link = |&(joint, anchor): &(JointId, Option<JointId>)| {
        let origin = anchor.map_or(if joint == target.hips { target.pelvis() } else { Vec3::ZERO }, |on| target.at(on));
        let driver = drivers[joint.index()].filter(|_| anchor.is_some() || joint == target.hips);
        let offset = anchor.map_or(Quat::IDENTITY, hang) * (target.at(joint) - origin) * size;
        let reference = hang(joint) * target.rest[joint.index()].rotation;
        Link {
            joint,
            anchor,
            offset,
            reference,
            driver: driver.unwrap_or(Driver::Follow(Quat::IDENTITY)),
            coarse: None,
        }
    };
    let leg = |chain: &super::legs::Chain| {
        let (thigh, shin, foot) = (chain.joints[0], chain.joints[chain.joints.len() / 2], chain.foot());
        let [upper, lower] = [thigh, foot].map(|end| target.at(end).distance(target.at(shin)) * size);
        Leg { thigh, shin, foot, toe: None, socket: target.at(thigh) - target.pelvis(), upper, lower, sole: chain.sole }
    };
    let rescaled = source.to_standard() * scale;
    let home = |of: &Build, leg: usize| plan(of.at(of.legs[leg].foot()));
    let limb = |leg: usize| target.limb(leg, home(target, leg) * size - home(source, leg) * rescaled);
    let span = if legs == 0 { 0.0 } else { home(target, 0).y - home(target, legs - 1).y };
    let span = span.max(LEAST_SPAN * target.leg);
    Ok(Fit {
        links: target.order.iter().map(link).collect(),
        hips: target.hips,
        neck: target.neck.clone(),
        legs: target.legs.iter().map(leg).collect(),
        arms: Vec::new(),
        scale,
        lift: target.pelvis().y * size - source.pelvis().y * rescaled,
        straddle: 0.0,
        creature: Some(Creature {
            limbs: (0..legs).map(limb).collect(),
            stations: target.stations(span),
            span,
            spine: target.spine.clone(),
            tail: target.tail.clone(),
            tack: None,
        }),
    })
}

/// Learns how each leg folds from the moments at which the clips lift it.
pub(super) fn learn_folds(fit: &mut Fit, motion: &Motion, clips: impl Iterator<Item = walla_anim::ClipId>) {
    const GLANCES: usize = 24;
    let Some(mut creature) = fit.creature.take() else { return };
    let (mut source, mut turns, mut joints) = (MotionPose::default(), Vec::new(), Vec::new());
    // The shape at rest counts a little, for a body whose clips never lift a foot.
    let mut weights = vec![1e-3; creature.limbs.len()];
    for (clip, at) in clips.flat_map(|clip| (0..2 * GLANCES).map(move |at| (clip, at))) {
        let seconds = motion[clip].duration() * (at / 2) as f32 / GLANCES as f32;
        motion.sample(Playhead { clip, mirrored: at % 2 == 1, seconds }, &mut source);
        fit.turns(&source.turns, Detail::Full, &mut turns);
        fit.place_joints(Vec3::ZERO, Detail::Full, &mut turns, &mut joints);
        for ((limb, foot), whole) in creature.limbs.iter_mut().zip(&source.feet).zip(&mut weights) {
            let (angles, weight) = (limb.angles(&joints, &turns), foot.clearance.clamp(0.0, 0.1));
            *whole += weight;
            for (fold, angle) in limb.folds.iter_mut().zip(angles) {
                *fold += (angle.clamp(-0.6, 0.6) - *fold) * weight / *whole;
            }
        }
    }
    fit.creature = Some(creature);
}
