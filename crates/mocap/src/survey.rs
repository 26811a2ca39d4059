//! Works out how a file holds its person: the way up, the way they face, the unit, and a pose to measure from.

use glam::{Mat3, Quat, Vec3};
use walla_anim::{JointId, Rigid};
use walla_base::{Axis, Diagnostic, Result, Space};
use walla_rig::Character;

use crate::anatomy::Limb;
use crate::{Anatomy, JointMap, STANDARD_LEG};

/// A body whose legs are within these lengths in metres is taken at its word: from a doll to a giant.
const PLAUSIBLE_BODY_LEG: std::ops::Range<f32> = 0.15..4.0;
/// An adult's leg, from hip to ankle, in metres.
const ADULT_LEG: std::ops::Range<f32> = 0.62..1.12;
/// How many poses of a take are looked at.
const GLANCES: usize = 48;

/// What the user says about a file, in place of what would be detected.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The way up.
    pub up: Option<Axis>,
    /// The way the person faces in the base pose.
    pub facing: Option<Axis>,
    /// The length of one unit.
    pub metres_per_unit: Option<f64>,
    /// Which joint is which.
    pub map: JointMap,
}

/// The pose in which the trunk is taken to be upright and the feet flat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BasePose {
    /// The bind pose, or a take's zero pose.
    Rest,
    /// The T-pose that opens the take.
    Opening,
    /// The take's most upright frame, as its zero pose is no standing person.
    Upright,
}

/// What was understood of a file's person.
#[derive(Clone, Debug)]
pub struct Survey {
    /// Which joint is which.
    pub anatomy: Anatomy,
    /// The file's unit and up axis.
    pub space: Space,
    /// Whether the unit was stated or has a name. If not, it is the one that makes the person an adult's size.
    pub unit_is_known: bool,
    /// The way the person faces in the base pose, in the file's axes.
    pub facing: Axis,
    /// Which pose that is.
    pub base_pose: BasePose,
    /// From hip to ankle, in the file's units.
    pub leg: f32,
    /// model_from_joint in the base pose, in the file's axes.
    pub(crate) base: Vec<Rigid>,
    /// Stands the base pose up, facing +Z.
    pub(crate) upright_from_base: Quat,
}

impl Survey {
    /// Surveys a character or a take. The caller adds the place to an error.
    pub fn new(character: &Character, reading: &Reading) -> Result<Self> {
        let (skeleton, rest) = (&character.skeleton, character.skeleton.rest_model());
        let take = character.clips.first().filter(|_| character.meshes.is_empty());
        let glance = |at: usize| take.map(|take| take.model_pose(skeleton, take.duration * at as f32 / GLANCES as f32));
        let glances: Vec<_> = (0..=GLANCES).map_while(glance).collect();
        let mut anatomy = Anatomy::find(skeleton, glances.first().unwrap_or(&rest), &reading.map)?;

        let standing = if glances.is_empty() { std::slice::from_ref(&rest) } else { &glances };
        let file_up = Axis::nearest(standing.iter().map(|pose| anatomy.rise(pose)).sum());
        let file_up = reading.up.unwrap_or(file_up);
        let (base_pose, base, up) = match glances.first() {
            None => (BasePose::Rest, rest, file_up),
            Some(first) if anatomy.is_t_pose(first, file_up.vector()) => (BasePose::Opening, first.clone(), file_up),
            Some(first) if anatomy.stands_at(&rest, first) => {
                let up = Axis::nearest(anatomy.rise(&rest));
                (BasePose::Rest, rest, up)
            }
            Some(first) => {
                let height = |pose: &&Vec<Rigid>| anatomy.rise(pose).dot(file_up.vector());
                let tallest = glances.iter().max_by(|a, b| height(a).total_cmp(&height(b)));
                (BasePose::Upright, tallest.unwrap_or(first).clone(), file_up)
            }
        };
        if reading.facing.is_some_and(|facing| facing.vector().dot(up.vector()) != 0.0) {
            return Err(Diagnostic::error(format!("a person cannot face along their up axis, {up}")).into());
        }
        let stated = reading.facing.map(Axis::vector);
        // In mid-stride a foot may point anywhere.
        let knees = (base_pose == BasePose::Upright).then(|| kneeward(&anatomy, &base, up)).flatten();
        let found = || knees.or_else(|| toeward(character, &anatomy, &base, up));
        let evidence = stated.or_else(|| reading.map.is_empty().then(found)?);
        let forward = anatomy.settle_sides(&base, up.vector(), evidence);
        let snapped = Axis::nearest(forward);
        let is_square = base_pose == BasePose::Rest && snapped.vector().dot(forward) > 0.9;
        let forward = stated.unwrap_or(if is_square { snapped.vector() } else { forward });

        let leg = anatomy.leg_length(&base);
        let unit = reading.metres_per_unit.or_else(|| unit_for(leg, character));
        let axes = Mat3::from_cols(up.vector().cross(forward), up.vector(), forward);
        let survey = Self {
            anatomy,
            space: Space { metres_per_unit: unit.unwrap_or(f64::from(STANDARD_LEG / leg)), up: file_up },
            unit_is_known: unit.is_some(),
            facing: Axis::nearest(forward),
            base_pose,
            leg,
            base,
            upright_from_base: Quat::from_mat3(&axes.transpose()).normalize(),
        };
        // A map says that the limbs are meant, whatever else the creature has.
        let is_biped = || survey.trunk_is_upright() && (!reading.map.is_empty() || survey.is_on_two_legs(character));
        if !character.meshes.is_empty() && !is_biped() {
            let error = Diagnostic::error("this body is not two-legged, or does not stand upright at rest");
            return Err(error.hint("if it is a person, give it its `up` axis or a `map`").into());
        }
        Ok(survey)
    }

    /// A joint in the base pose, stood up, from the pelvis, in lengths of a leg.
    fn stood(&self, joint: JointId) -> Vec3 {
        self.upright_from_base * (self.base[joint.index()].translation - self.anatomy.pelvis(&self.base)) / self.leg
    }

    fn trunk_is_upright(&self) -> bool {
        self.anatomy.spine.is_empty() || self.stood(self.anatomy.chest()).normalize_or(Vec3::Y).y > 0.6
    }

    /// An animal can pass for upright in two ways: stood on its tail, so that its legs stick out, or with its forelegs
    /// and neck taken for a person, so that two more feet are on the ground far behind.
    fn is_on_two_legs(&self, character: &Character) -> bool {
        let mut carries_skin = vec![false; character.skeleton.len()];
        for skin in character.meshes.iter().map(|part| &part.skin) {
            skin.joints.iter().zip(&skin.weights).for_each(|(id, &weight)| carries_skin[id.index()] |= weight > 0.5);
        }
        let own = self.anatomy.own_joints(&character.skeleton);
        let has_spare_foot = |side: f32| {
            let joints = character.skeleton.ids().filter(|id| own[id.index()] && carries_skin[id.index()]);
            joints.map(|id| self.stood(id)).any(|at| at.y < -0.8 && at.z.abs() > 0.9 && at.x * side > 0.05)
        };
        self.anatomy.legs.iter().all(|leg| self.stood(leg[2]).y < -0.65)
            && !(has_spare_foot(1.0) && has_spare_foot(-1.0))
    }
}

/// The unit that the file states, if that gives a likely leg. Files are often wrong about it.
fn unit_for(leg: f32, character: &Character) -> Option<f64> {
    let likely = if character.meshes.is_empty() { ADULT_LEG } else { PLAUSIBLE_BODY_LEG };
    let stated = character.playback.space.map(|space| space.metres_per_unit);
    let believed = stated.into_iter().chain([1.0]).find(|&unit| likely.contains(&(leg * unit as f32)));
    believed.or(Space::UNITS.iter().map(|unit| unit.2).find(|&unit| ADULT_LEG.contains(&(leg * unit as f32))))
}

/// The way the knees point, if they are clearly bent.
fn kneeward(anatomy: &Anatomy, pose: &[Rigid], up: Axis) -> Option<Vec3> {
    let of_leg = |leg: Limb| {
        let [hip, knee, ankle] = leg.map(|joint| pose[joint.index()].translation);
        (knee - hip).reject_from_normalized((ankle - hip).normalize_or_zero())
    };
    let both = (of_leg(anatomy.legs[0]) + of_leg(anatomy.legs[1])).reject_from_normalized(up.vector());
    (both.length() > 0.15 * anatomy.leg_length(pose)).then_some(both)
}

/// The way the feet point, from their toes or their skin, if that is clear.
fn toeward(character: &Character, anatomy: &Anatomy, pose: &[Rigid], up: Axis) -> Option<Vec3> {
    let of_foot = |side: usize| {
        let foot = anatomy.legs[side][2];
        let toe = anatomy.toes[side].map(|toe| pose[toe.index()].translation);
        let tip = character.skeleton[foot].tip.map(|tip| pose[foot.index()].point(tip));
        let skin: Vec<_> = skin_of(character, &[foot]).collect();
        let middle = (!skin.is_empty()).then(|| skin.iter().sum::<Vec3>() / skin.len() as f32);
        Some(toe.or(tip).or(middle)? - pose[foot.index()].translation)
    };
    let both = (of_foot(0)? + of_foot(1)?).reject_from_normalized(up.vector());
    (both.length() > 0.04 * anatomy.leg_length(pose)).then_some(both)
}

/// The rest positions of the vertices that mostly follow these joints, or joints under them.
pub(crate) fn skin_of(character: &Character, joints: &[JointId]) -> impl Iterator<Item = Vec3> {
    let skeleton = &character.skeleton;
    let under: Vec<_> = skeleton.ids().map(|id| skeleton.lineage(id).any(|above| joints.contains(&above))).collect();
    let vertices = character.meshes.iter().flat_map(|part| (0..part.mesh.positions.len()).map(move |at| (part, at)));
    vertices.filter_map(move |(part, at)| {
        let share: f32 = part.skin.of(at).filter(|(joint, _)| under[joint.index()]).map(|(_, weight)| weight).sum();
        (share > 0.5).then_some(part.mesh.positions[at])
    })
}

fn along(pose: &[Rigid], limb: Limb) -> Vec3 {
    pose[limb[2].index()].translation - pose[limb[0].index()].translation
}

impl Anatomy {
    /// From between the ankles to the neck or the chest.
    fn rise(&self, pose: &[Rigid]) -> Vec3 {
        let top = self.neck.first().copied().unwrap_or(self.chest());
        let ankles = self.legs.map(|leg| pose[leg[2].index()].translation);
        pose[top.index()].translation - ankles[0].midpoint(ankles[1])
    }

    /// Whether the legs are straight down and the arms straight out.
    pub(crate) fn is_t_pose(&self, pose: &[Rigid], up: Vec3) -> bool {
        self.holds_arms_out(pose, up, 0.3)
    }

    /// The same with arms that sag or rise by up to this sine.
    pub(crate) fn holds_arms_out(&self, pose: &[Rigid], up: Vec3, sag: f32) -> bool {
        let Some([left, right]) = self.arms.as_ref().map(|arms| [0, 1].map(|side| along(pose, arms[side].limb))) else {
            return false;
        };
        let (left, right, leg) = (left.normalize_or_zero(), right.normalize_or_zero(), self.leg_length(pose));
        self.legs.iter().all(|&limb| -along(pose, limb).dot(up) > 0.95 * leg)
            && left.dot(right) < 1.7 * sag * sag - 1.0
            && left.dot(up).abs().max(right.dot(up).abs()) < sag
    }

    /// Whether a zero pose is a standing person, of the size that `sample` shows.
    fn stands_at(&self, rest: &[Rigid], sample: &[Rigid]) -> bool {
        let (up, leg) = (Axis::nearest(self.rise(rest)).vector(), self.leg_length(sample));
        let trunk = rest[self.chest().index()].translation - self.pelvis(rest);
        self.legs.iter().all(|&limb| (0.85..1.05).contains(&(-along(rest, limb).dot(up) / leg)))
            && trunk.normalize_or(up).dot(up) > 0.9
    }

    /// Puts the left limbs first, given which way is roughly forward if that is known. Gives the exact way forward.
    fn settle_sides(&mut self, pose: &[Rigid], up: Vec3, roughly: Option<Vec3>) -> Vec3 {
        let across = |a: Limb, b: Limb| pose[a[0].index()].translation - pose[b[0].index()].translation;
        let mut forward = across(self.legs[0], self.legs[1]).cross(up).normalize_or(up.any_orthonormal_vector());
        let usual = self.by_shape.then(|| Space { metres_per_unit: 1.0, up: Axis::nearest(up) }.walla_to(Vec3::Z));
        if roughly.or(usual).is_some_and(|roughly| roughly.dot(forward) < 0.0) {
            self.legs.swap(0, 1);
            self.toes.swap(0, 1);
            forward = -forward;
        }
        if let Some(arms) =
            self.arms.as_mut().filter(|arms| across(arms[0].limb, arms[1].limb).cross(up).dot(forward) < 0.0)
        {
            arms.swap(0, 1);
        }
        forward
    }
}
