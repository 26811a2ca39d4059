//! Fits the skeleton to one frame of markers: damped Gauss-Newton, robust to outliers, within the joints' limits.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};
use walla_anim::Rigid;
use walla_base::linear::System;

use crate::body::{FREEDOMS, LIMBS, PARTS, ROOT_FREEDOMS};
use crate::cloud::is_seen;
use crate::linear::{rigid_fit, trust};
use crate::marker_set::Worn;

/// How far skin moves over bone, and how much further for a marker on no landmark. Metres.
const SKIN: (f32, f32) = (0.01, 1.5);
/// A marker that is further than this from its place counts for ever less. Metres.
pub(crate) const OUTLIER: f32 = 0.04;
/// How far a joint goes beyond its limit for the cost of a marker that is out by the skin's play. Radians.
const LIMIT_PLAY: f32 = 0.01;
/// What keeps each step short, and a joint that no marker shows as it was.
const DAMPING: f64 = 4.0;
/// A step that turns nothing by more than this is the last. Radians.
const SETTLED: f64 = 0.003;

/// One actor's bones, and where their markers are on them.
#[derive(Clone)]
pub(crate) struct Model {
    /// Beside [`PARTS`]: from each joint's parent.
    pub offsets: Vec<Vec3>,
    /// Beside the subject's markers.
    pub worn: Vec<Option<Worn>>,
    /// Over the standard body's.
    pub size: f32,
}

#[derive(Clone)]
pub(crate) struct Pose {
    pub root: Rigid,
    /// Beside [`PARTS`].
    pub angles: Vec<Vec3>,
}

/// A pose in the world.
pub(crate) struct Posed {
    pub joints: Vec<Rigid>,
    /// For each joint, what each of its numbers turns it about.
    axes: Vec<[Vec3; 3]>,
}

impl Posed {
    /// How a point of a joint moves with each freedom of that joint's chain.
    pub fn motions(&self, joint: usize, point: Vec3) -> impl Iterator<Item = (usize, Vec3)> {
        FREEDOMS.chains[joint].iter().map(move |&at| {
            let (joint, axis) = FREEDOMS.all[at];
            (
                at,
                if at < 3 {
                    Vec3::AXES[at]
                } else {
                    self.axes[joint][axis].cross(point - self.joints[joint].translation)
                },
            )
        })
    }

    pub fn place(&self, worn: &Worn) -> Vec3 {
        self.joints[worn.joint].point(worn.offset)
    }
}

impl Worn {
    /// What its error counts for.
    pub fn weight(&self, error: Vec3, outlier: f32) -> f32 {
        trust(error.length(), outlier) / (SKIN.0 * if self.is_loose { SKIN.1 } else { 1.0 }).powi(2)
    }
}

/// What draws a joint's number to rest, and what holds it to its limits: each a weight, and how far it is out.
fn restraints(pose: &Pose, (joint, axis): (usize, usize)) -> [(f32, f32); 2] {
    let (angle, [low, high]) = (pose.angles[joint][axis], PARTS[joint].limits.map(|own| own[axis]));
    let beyond = angle - angle.clamp(low, high);
    [((4.0 / (high - low)).powi(2), angle), (if beyond == 0.0 { 0.0 } else { LIMIT_PLAY.powi(-2) }, beyond)]
}

impl Model {
    pub fn posed(&self, pose: &Pose) -> Posed {
        let (mut joints, mut axes) = (vec![pose.root], vec![Vec3::AXES]);
        for ((part, &angles), &translation) in PARTS.iter().zip(&pose.angles).zip(&self.offsets).skip(1) {
            let (parent, (rotation, own)) = (joints[part.parent.unwrap_or(0)], part.turn(angles));
            joints.push(parent * Rigid { rotation, translation });
            axes.push(own.map(|axis| parent.rotation * axis));
        }
        Posed { joints, axes }
    }

    /// Each marker that has a place and was seen, with its index.
    pub fn seen<'a>(&'a self, points: &'a [Vec3]) -> impl Iterator<Item = (usize, &'a Worn, Vec3)> {
        self.worn
            .iter()
            .zip(points)
            .enumerate()
            .filter_map(|(at, (worn, &point))| Some((at, worn.as_ref().filter(|_| is_seen(point))?, point)))
    }

    /// The normal equations of a step.
    pub fn equations(&self, (pose, posed): (&Pose, &Posed), points: &[Vec3], outlier: f32) -> (System, Vec<f64>) {
        let (mut system, mut pulls, mut motions) =
            (System::new(FREEDOMS.all.len()), vec![0.0; FREEDOMS.all.len()], Vec::new());
        for (_, worn, point) in self.seen(points) {
            let (place, error) = (posed.place(worn), point - posed.place(worn));
            let weight = worn.weight(error, outlier);
            motions.splice(.., posed.motions(worn.joint, place));
            for (count, &(at, motion)) in motions.iter().enumerate() {
                let (row, motion) = (system.row(at), motion * weight);
                motions[..=count].iter().for_each(|&(other, own)| row[other] += f64::from(motion.dot(own)));
                pulls[at] += f64::from(motion.dot(error));
            }
        }
        for (at, &freedom) in FREEDOMS.all.iter().enumerate() {
            system.row(at)[at] += DAMPING;
            for (weight, out) in restraints(pose, freedom).into_iter().filter(|_| at >= ROOT_FREEDOMS) {
                system.row(at)[at] += f64::from(weight);
                pulls[at] -= f64::from(weight * out);
            }
        }
        (system, pulls)
    }

    pub fn refine(&self, pose: &mut Pose, points: &[Vec3], (steps, outlier): (usize, f32)) {
        for _ in 0..steps {
            let (system, mut step) = self.equations((pose, &self.posed(pose)), points, outlier);
            system.factored().solve(&mut step);
            let longest = step.iter().fold(0.0, |most, own| own.abs().max(most));
            let step: Vec<_> = step.iter().map(|own| (own / (2.0 * longest).max(1.0)) as f32).collect();
            pose.root.translation += Vec3::from_slice(&step);
            pose.root.rotation =
                (Quat::from_scaled_axis(Vec3::from_slice(&step[3..])) * pose.root.rotation).normalize();
            FREEDOMS
                .all
                .iter()
                .zip(step)
                .skip(ROOT_FREEDOMS)
                .for_each(|(&(joint, axis), own)| pose.angles[joint][axis] += own);
            if longest < SETTLED {
                return;
            }
        }
    }

    /// What a step lowers.
    pub fn cost(&self, pose: &Pose, points: &[Vec3]) -> f32 {
        let (posed, held) =
            (self.posed(pose), FREEDOMS.all[ROOT_FREEDOMS..].iter().flat_map(|&own| restraints(pose, own)));
        let miss = |(_, worn, point): (_, &Worn, Vec3)| {
            -worn.weight(Vec3::ZERO, 1.0)
                * OUTLIER
                * OUTLIER
                * libm::logf(trust(point.distance(posed.place(worn)), OUTLIER))
        };
        self.seen(points).map(miss).sum::<f32>() + held.map(|(weight, out)| weight * out * out).sum::<f32>()
    }

    /// A pose from nothing, unless too little of the trunk is seen.
    pub fn find(&self, points: &[Vec3]) -> Option<Pose> {
        let mut pose = Pose { root: Rigid::IDENTITY, angles: vec![Vec3::ZERO; PARTS.len()] };
        let posed = self.posed(&pose);
        let trunk = self.seen(points).filter(|own| own.1.joint < 4);
        pose.root = rigid_fit(
            trunk.map(|(_, worn, point)| (posed.place(worn), point, if worn.joint == 0 { 1.0 } else { 0.02 })),
        )?;
        for (joint, part) in PARTS.iter().enumerate().skip(1) {
            // Each joint turns toward its own markers, and a little toward those of the next.
            let posed = self.posed(&pose);
            let local = posed.joints[joint].inverse();
            let share = |worn: &Worn| {
                f32::from(worn.joint == joint) + 0.05 * f32::from(PARTS[worn.joint].parent == Some(joint))
            };
            let pairs = self
                .seen(points)
                .map(|(_, worn, point)| (local.point(posed.place(worn)), local.point(point), share(worn)));
            let held = Vec3::AXES.map(|axis| (0.01 * axis, 0.01 * axis, 1.0)).into_iter().chain([(
                Vec3::ZERO,
                Vec3::ZERO,
                1e3,
            )]);
            pose.angles[joint] = part.angles(rigid_fit(pairs.chain(held))?.rotation);
        }
        self.settle(&mut pose, points);
        self.untwist(&mut pose, points);
        Some(pose)
    }

    fn settle(&self, pose: &mut Pose, points: &[Vec3]) {
        [(6, 5.0 * OUTLIER), (6, OUTLIER)].into_iter().for_each(|stage| self.refine(pose, points, stage));
    }

    /// A limb can settle wrung the wrong way round. One that fits ill is tried from other twists.
    fn untwist(&self, pose: &mut Pose, points: &[Vec3]) {
        for top in LIMBS {
            for (joint, by) in [(top, FRAC_PI_2), (top, -FRAC_PI_2), (top + 1, PI), (top, PI)] {
                let (posed, part) = (self.posed(pose), &PARTS[joint]);
                let limb = self.seen(points).filter(|own| (top..top + 3).contains(&own.1.joint) && !own.1.is_loose);
                if limb.map(|(_, worn, point)| point.distance(posed.place(worn))).all(|error| error < OUTLIER) {
                    break;
                }
                let mut tried = pose.clone();
                tried.angles[joint] = part.angles(part.turn(pose.angles[joint] + by * Vec3::AXES[part.along]).0);
                self.settle(&mut tried, points);
                if self.cost(&tried, points) < self.cost(pose, points) {
                    *pose = tried;
                }
            }
        }
    }
}

/// Follows an actor from frame to frame.
pub(crate) struct Tracker {
    pub model: Model,
    pub pose: Pose,
    /// What a frame cost when the model was calibrated.
    usual: f32,
    /// The frames until the pose may be looked for afresh.
    wait: usize,
}

impl Tracker {
    /// A frame that costs so many times the usual has lost its way, and it is looked for again after so many frames.
    const LOST: (f32, usize) = (2.5, 12);

    /// `pose` stands until a frame shows another.
    pub fn new(model: Model, pose: Pose, usual: f32) -> Self {
        Self { model, pose, usual, wait: 0 }
    }

    pub fn follow(&mut self, points: &[Vec3]) {
        // With so few, the pose is held.
        if self.model.seen(points).count() < 6 {
            return;
        }
        self.model.refine(&mut self.pose, points, (5, OUTLIER));
        let cost = self.model.cost(&self.pose, points);
        self.wait = self.wait.saturating_sub(1);
        if cost > Self::LOST.0 * self.usual && self.wait == 0 {
            let found = self.model.find(points).filter(|found| self.model.cost(found, points) < 0.8 * cost);
            found.into_iter().for_each(|found| self.pose = found);
            self.wait = Self::LOST.1;
        }
    }

    /// Each joint's rotation, strictly within its limits. Toes, which markers seldom show, bend against the floor.
    pub fn rotations(&self) -> impl Iterator<Item = Quat> {
        let posed = self.model.posed(&self.pose);
        let own = PARTS.iter().zip(&self.pose.angles).zip(posed.joints).skip(1).map(|((part, angles), joint)| {
            if !part.name.ends_with("ToeBase") {
                return part.turn(angles.clamp(part.limits[0], part.limits[1])).0;
            }
            let (ahead, up) = (joint.rotation * Vec3::Z, joint.rotation * Vec3::Y);
            let near = walla_base::math::ease_between(0.09, 0.04, joint.translation.y / self.model.size);
            Quat::from_rotation_x(-libm::atan2f(-ahead.y, up.y.abs()).clamp(0.0, 1.0) * near)
        });
        std::iter::once(self.pose.root.rotation).chain(own)
    }
}
