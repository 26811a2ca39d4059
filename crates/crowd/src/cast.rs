//! Bodies that share their clips.

use glam::{Affine3A, Quat, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walla_anim::{ClipId, Detail, Driver, Fit, Foothold, JointId, Motion, MotionPose, Playhead, Rigid};
use walla_base::Diagnostic;
use walla_base::series::envelope;
use walla_geom::Aabb;
use walla_rig::{Body, Rigging};

use crate::{Cycle, Fitting, Flesh, Loose, Styling, Wardrobe};

/// Seconds of a clip that one box covers.
const BOX_SECONDS: f32 = 0.125;
/// Poses that each box is made from, less one. What moves between them is left to the margin in `bounds`.
const BOX_STEPS: usize = 4;
/// Samples a second of a dip, and the bell that it is spread under, in those samples.
const DIP_RATE: f32 = 60.0;
const DIP_SIGMA: f32 = 4.5;
/// The speeds of walks, for the standard leg. Metres a second.
const WALKS: std::ops::Range<f32> = 0.7..1.8;
/// The seconds of a walk that garments are tried on in, and the poses in those.
const STRIDE: (f32, u32) = (1.1, 12);

/// What a member is made from. Its fields are the member's.
#[allow(missing_docs)]
pub struct Figure {
    pub body: Body,
    pub fit: Fit,
    pub height: f32,
    pub roles: Vec<(String, JointId)>,
    pub rigging: Rigging,
}

/// A body, fitted to its cast's motion skeleton.
#[derive(Serialize, Deserialize)]
pub struct Member {
    /// Its skeleton, meshes and materials: in metres, standing on y = 0 and facing +Z.
    pub body: Body,
    /// From the motion skeleton to it.
    pub fit: Fit,
    /// From the ground to its top, at rest, without what it carries.
    pub height: f32,
    /// Its joints that have a part to play, with names such as `head` and `right_hand`.
    pub roles: Vec<(String, JointId)>,
    /// The box of the standing body in its own space: an animal without its tail, a person without their arms.
    pub footprint: Aabb,
    /// What its cast's wardrobe is on it, once it has been dressed.
    pub fitting: Option<Fitting>,
    /// Its face, fingers, twist joints and muscles.
    pub rigging: Rigging,
    /// What hangs loose on it.
    pub loose: Vec<Loose>,
    /// How many of its joints were added for that. They come last.
    pub(crate) loose_joints: usize,
    /// What its hands can dent.
    pub flesh: Flesh,
    /// Where its head's turn comes from.
    pub(crate) head_driver: Option<Driver>,
    /// For each of the motion's morphs, the body's morph of that name.
    pub(crate) morphs: Vec<Option<usize>>,
    /// For each of its cast's cycles, the body's morph for each sample, or none at all.
    pub(crate) cycles: Vec<Vec<usize>>,
    pub(crate) joint_from_rest: Vec<Rigid>,
    /// For each clip and then its mirror image, a box for each `BOX_SECONDS`.
    boxes: Vec<Vec<Aabb>>,
    /// For each clip, how far this body lowers its pelvis, at even steps from the clip's start to its end.
    dips: Vec<Vec<f32>>,
}

/// Bodies, and the clips that all of them play.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Cast {
    /// The clips.
    pub motion: Motion,
    /// The bodies.
    pub members: Vec<Member>,
    /// What their looks are made of.
    pub wardrobe: Wardrobe,
    /// What goes on top of each kind of thing that hangs loose on them.
    pub stylings: Vec<Styling>,
    /// What deformers add to their skinning.
    pub(crate) cycles: Vec<Cycle>,
}

impl Serialize for Cast {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Cast {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut cast = Self::deserialize(deserializer)?;
        let linked = Body::link(&mut cast.members.iter_mut().map(|member| &mut member.body).collect::<Vec<_>>());
        linked.map(|()| cast).ok_or_else(|| serde::de::Error::custom("a part has no topology"))
    }
}

impl Cast {
    /// Joins fitted bodies to their clips, and measures the room that each takes in each clip.
    pub fn new(motion: Motion, bodies: Vec<Figure>) -> Self {
        let members = bodies.into_par_iter().map(|figure| Member::new(figure, &motion)).collect();
        Self { motion, members, wardrobe: Wardrobe::default(), stylings: Vec::new(), cycles: Vec::new() }
    }

    /// Gives each member its body with more parts, and measures the room that those take.
    pub fn dress(&mut self, wardrobe: Wardrobe, bodies: Vec<(Body, Fitting)>) {
        self.wardrobe = wardrobe;
        self.members.par_iter_mut().zip(bodies).for_each(|(member, (body, fitting))| {
            member
                .fit
                .arms
                .iter_mut()
                .enumerate()
                .for_each(|(at, arm)| arm.carries = fitting.always.arms.contains(&at));
            (member.body, member.fitting) = (body, Some(fitting));
            member.measure_all(&self.motion);
        });
    }

    /// A warning that some of its bodies have `what`, such as "no face", if any `lacks` it.
    pub fn lack(&self, lacks: impl Fn(&Member) -> bool, what: &str) -> Option<Diagnostic> {
        let mut bodies = self.members.iter().filter(|member| lacks(member));
        let name = &bodies.next()?.body.name;
        Some(Diagnostic::warning(match bodies.count() {
            0 => format!("the body {name:?} has {what}"),
            others => format!("the body {name:?} and {others} more have {what}"),
        }))
    }
}

impl Member {
    fn new(Figure { body, fit, height, roles, rigging }: Figure, motion: &Motion) -> Self {
        let same_name = |name: &String| body.morph_names().iter().position(|own| own == name);
        let mut member = Self {
            height,
            roles,
            rigging,
            head_driver: fit.links.iter().find(|link| Some(&link.joint) == fit.neck.last()).map(|link| link.driver),
            footprint: footprint(&body, &fit),
            morphs: motion.morph_names.iter().map(same_name).collect(),
            joint_from_rest: body.skeleton.rest_model().into_iter().map(Rigid::inverse).collect(),
            fitting: None,
            loose: Vec::new(),
            loose_joints: 0,
            flesh: Flesh::default(),
            cycles: Vec::new(),
            boxes: Vec::new(),
            dips: (0..motion.clips.len()).map(|clip| dips(&fit, motion, ClipId(clip as u16))).collect(),
            body,
            fit,
        };
        member.measure_all(motion);
        member
    }

    /// Whether it can be blended toward another.
    pub fn blends_with(&self, other: &Self) -> bool {
        self.body.is_kin(&other.body) && self.fit.is_like(&other.fit)
    }

    fn measure_all(&mut self, motion: &Motion) {
        let images = (0..motion.clips.len() * 2).map(|image| (ClipId((image / 2) as u16), image % 2 == 1));
        self.boxes = images.map(|(clip, mirrored)| self.measure(motion, clip, mirrored)).collect();
    }

    /// Its joints at a moment of a clip, with nothing holding its feet.
    pub(crate) fn free_pose(
        &self,
        motion: &Motion,
        at: Playhead,
        (source, turns, joints): &mut (MotionPose, Vec<Quat>, Vec<Rigid>),
    ) {
        self.pose_freely((motion, &self.fit), at, (source, turns, joints));
    }

    /// The same with the fit of one look.
    pub(crate) fn pose_freely(
        &self,
        (motion, fit): (&Motion, &Fit),
        at: Playhead,
        (source, turns, joints): (&mut MotionPose, &mut Vec<Quat>, &mut Vec<Rigid>),
    ) {
        motion.sample(at, source);
        source.pelvis.y -= self.dip(motion, at);
        let free = source.feet.iter().enumerate().map(|(leg, &foot)| Foothold::free(fit.foot(leg, foot)));
        fit.solve(source, &free.collect::<Vec<_>>(), Detail::Full, turns, joints);
    }

    /// Those of its morphs that clips move, with their weights in a pose.
    pub(crate) fn played_morphs(&self, source: &MotionPose) -> impl Iterator<Item = (usize, f32)> {
        self.morphs.iter().zip(&source.morphs).filter_map(|(own, &weight)| Some(((*own)?, weight)))
    }

    /// Its skinning matrices through a stride of its briskest walk and of a middling one, if it has any.
    pub fn walking_poses(&self, motion: &Motion) -> Vec<Vec<Affine3A>> {
        let speed = |clip: &ClipId| {
            let [from, to] = [0.0, 1.0].map(|share| motion[*clip].root(share * motion[*clip].duration()).position);
            from.distance(to) / motion[*clip].duration()
        };
        let mut walks: Vec<_> =
            (0..motion.clips.len() as u16).map(ClipId).filter(|clip| WALKS.contains(&speed(clip))).collect();
        walks.sort_by(|a, b| speed(a).total_cmp(&speed(b)));
        let moments = walks.last().into_iter().chain(walks.get(walks.len() / 3)).flat_map(|&clip| {
            let from = 0.5 * f64::from(motion[clip].duration() - STRIDE.0);
            let seconds =
                move |step: u32| motion[clip].inside(from + f64::from(STRIDE.0 * step as f32 / STRIDE.1 as f32));
            (0..STRIDE.1).map(move |step| Playhead { clip, mirrored: step % 2 == 1, seconds: seconds(step) })
        });
        let mut scratch = Default::default();
        let matrices = |at: Playhead| {
            self.free_pose(motion, at, &mut scratch);
            self.agent_from_rest(&scratch.2).collect()
        };
        moments.map(matrices).collect()
    }

    fn measure(&self, motion: &Motion, clip: ClipId, mirrored: bool) -> Vec<Aabb> {
        let (duration, mut scratch) = (motion[clip].duration(), Default::default());
        let mut at_step = |step: usize| {
            let seconds = (step as f32 * BOX_SECONDS / BOX_STEPS as f32).min(duration);
            self.free_pose(motion, Playhead { clip, mirrored, seconds }, &mut scratch);
            self.box_of(&scratch.2)
        };
        let count = (duration / BOX_SECONDS) as usize + 1;
        let poses: Vec<_> = (0..=count * BOX_STEPS).map(&mut at_step).collect();
        poses
            .windows(BOX_STEPS + 1)
            .step_by(BOX_STEPS)
            .map(|run| run.iter().fold(Aabb::EMPTY, |a, &b| a.union(b)))
            .collect()
    }

    /// How far the body lowers the clip's pelvis at a moment, in the clip's own metres.
    #[inline]
    pub(crate) fn dip(&self, motion: &Motion, at: Playhead) -> f32 {
        let dips = &self.dips[usize::from(at.clip.0)];
        let place = at.seconds / motion[at.clip].duration() * (dips.len() - 1) as f32;
        let step = (place as usize).min(dips.len() - 2);
        dips[step] + (dips[step + 1] - dips[step]) * (place - step as f32)
    }

    /// The box around the body in a pose.
    pub(crate) fn box_of(&self, agent_from_joint: &[Rigid]) -> Aabb {
        let posed = self.agent_from_rest(agent_from_joint).zip(self.body.joint_bounds());
        posed.fold(Aabb::EMPTY, |all, (matrix, bounds)| all.union(bounds.transformed(&matrix)))
    }

    /// The skinning matrices of a pose.
    fn agent_from_rest(&self, agent_from_joint: &[Rigid]) -> impl Iterator<Item = Affine3A> {
        agent_from_joint.iter().zip(&self.joint_from_rest).map(|(&joint, &rest)| (joint * rest).matrix())
    }

    /// The room that the body takes, in its own space, between two source times that are neither wrapped nor held.
    pub(crate) fn room(&self, motion: &Motion, clip: ClipId, mirrored: bool, seconds: (f64, f64)) -> Aabb {
        let boxes = &self.boxes[usize::from(clip.0) * 2 + usize::from(mirrored)];
        let index = |seconds: f64| ((motion[clip].inside(seconds) / BOX_SECONDS) as usize).min(boxes.len() - 1);
        let (from, to) = (index(seconds.0), index(seconds.1));
        let runs: [&[Aabb]; 2] = if seconds.1 - seconds.0 >= f64::from(motion[clip].duration() - BOX_SECONDS) {
            [boxes, &[]]
        } else if from <= to {
            [&boxes[from..=to], &[]]
        } else {
            [&boxes[from..], &boxes[..=to]]
        };
        runs.into_iter().flatten().fold(Aabb::EMPTY, |all, &one| all.union(one))
    }

    /// No two points of the body are further apart than this, in any pose.
    pub fn girth(&self) -> f32 {
        let rest = self.body.joint_bounds().iter().fold(Aabb::EMPTY, |all, &one| all.union(one));
        rest.size().max(Vec3::ZERO).length() * 1.25
    }

    /// Whether it has boxes and dips for each of a motion's clips.
    pub(crate) fn is_measured(&self, motion: &Motion) -> bool {
        [self.boxes.len(), self.dips.len()] == [2 * motion.clips.len(), motion.clips.len()]
            && self.boxes.iter().all(|own| !own.is_empty())
            && self.dips.iter().all(|own| own.len() >= 2)
    }
}

fn footprint(body: &Body, fit: &Fit) -> Aabb {
    let counts = |joint: &JointId| match &fit.creature {
        Some(creature) => !creature.tail.contains(joint),
        None => {
            let in_leg = fit.legs.iter().any(|leg| [leg.thigh, leg.shin, leg.foot].contains(joint));
            in_leg || *joint == fit.hips || fit.neck.contains(joint)
        }
    };
    body.skeleton.ids().filter(counts).fold(Aabb::EMPTY, |all, joint| all.union(body.joint_bounds()[joint.index()]))
}

/// A body whose feet or hips differ from the performer's cannot always reach the clip's footprints. Leg IK alone would
/// tug it down as each heel lands, so it sinks toward those landings in good time.
fn dips(fit: &Fit, motion: &Motion, clip: ClipId) -> Vec<f32> {
    let (mut source, mut turns, duration) = (MotionPose::default(), Vec::new(), motion[clip].duration());
    let (steps, margin) = ((duration * DIP_RATE) as usize + 1, (4.0 * DIP_SIGMA) as usize);
    let mut needed = |step: usize| {
        let seconds = motion[clip].inside((step as f64 - margin as f64) / steps as f64 * f64::from(duration));
        motion.sample(Playhead { clip, mirrored: false, seconds }, &mut source);
        let is_planted =
            |&leg: &usize| motion[clip].contacts[leg].iter().any(|run| (run.start..=run.end).contains(&seconds));
        let hold = |leg: usize| Foothold { hold: 1.0, ..Foothold::free(fit.foot(leg, source.feet[leg])) };
        let planted = (0..source.feet.len()).filter(is_planted);
        planted.map(|leg| fit.drop_needed(&source, leg, &hold(leg), &mut turns)).fold(0.0, f32::max) / fit.scale
    };
    let needed: Vec<_> = (0..=steps + 2 * margin).map(&mut needed).collect();
    envelope(&needed, DIP_SIGMA)[margin..=margin + steps].to_vec()
}
