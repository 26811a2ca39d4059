//! An agent's clips alone, blended joint by joint, and what the crowd makes of them.

use std::collections::{BTreeMap, BTreeSet};

use glam::DAffine3;
use rayon::prelude::*;
use walla_anim::{ClipId, Detail, Driver, JointId, Motion, Playhead, Rigid};
use walla_base::FrameRange;
use walla_crowd::{Effect, Layer, Pose, Recipe, Span};

use crate::figure::{Figure, between};
use crate::timeline::Run;
use crate::{Sample, Source, Stint};

/// A clip on some joints alone.
pub(crate) struct Gesture {
    pub layer: Layer,
    pub span: Span,
    /// Beside the body's joints.
    pub joints: Vec<bool>,
    pub has_face: bool,
}

pub(crate) struct Mix<'a> {
    pub figure: Figure<'a>,
    pub recipe: Recipe,
    pub gestures: Vec<Gesture>,
    /// By clip and mirror: those that play, and have keys that suit the body.
    pub sources: BTreeMap<(ClipId, bool), Source>,
    /// The body's morphs that the agent uses, rising, each with the weight that its look gives it.
    pub morphs: Vec<(usize, f32)>,
    pub goals: Vec<String>,
    pub controls: Vec<String>,
}

/// The weight of each of some morphs, of which a pose may list one twice.
fn weights(morphs: &[(usize, f32)], listed: &[(usize, f32)]) -> Vec<f32> {
    morphs.iter().map(|morph| listed.iter().filter(|own| own.0 == morph.0).map(|own| own.1).sum()).collect()
}

impl<'a> Mix<'a> {
    pub fn new(figure: Figure<'a>, frames: FrameRange) -> Self {
        let (crowd, recipe, fit) = (figure.crowd, figure.crowd.whole_recipe(figure.agent), figure.look.fit());
        let [from, to] = [frames.first, frames.last].map(|frame| crowd.roster().clock.beat_of_frame(frame.into()));
        let gesture = |layer: &Layer| {
            let Effect::Play { span, mask } = &layer.effect else { return None };
            let is_masked = |joint: JointId| {
                let mut links = fit.links.iter().filter(|link| link.joint == joint);
                links.any(|link| matches!(link.driver, Driver::Copy(own) if mask.contains(&own)))
            };
            let joints = figure.skeleton.ids().map(|joint| figure.skeleton.lineage(joint).any(is_masked)).collect();
            Some(Gesture { layer: layer.clone(), span: *span, joints, has_face: mask.contains(&Motion::FACE) })
        };
        let gestures: Vec<_> =
            recipe.layers.iter().filter(|layer| layer.touches(from, to)).filter_map(gesture).collect();
        let spans = recipe.spans_during(from, to).iter().chain(gestures.iter().map(|gesture| &gesture.span));
        let images: BTreeSet<_> = spans.map(|span| (span.clip, span.mirrored)).collect();
        let source = |image: (ClipId, bool)| Some((image, Source::new(&figure, image.0, image.1)?));
        let sources: BTreeMap<_, _> = images.into_par_iter().filter_map(source).collect();

        let (mut pose, names) = (Pose::default(), figure.look.member.body.morph_names());
        crowd.pose(figure.agent, crowd.roster().clock.rate.time(frames.first.into()), Detail::Full, &mut pose);
        let used: Vec<_> = pose.morphs.iter().map(|own| (own.0, 0.0)).collect::<BTreeMap<_, _>>().into_iter().collect();
        let held = weights(&used, &figure.look.morphs().collect::<Vec<_>>());
        let distinct = |all: BTreeSet<&String>| all.into_iter().cloned().collect();
        let numbers = sources.values().flat_map(|source| &source.numbers).map(|own| &own.0);
        Self {
            morphs: used.iter().map(|morph| morph.0).zip(held).collect(),
            goals: distinct(sources.values().flat_map(|source| &source.goals).map(|own| &own.0).collect()),
            controls: distinct(numbers.filter(|name| !names.contains(name)).collect()),
            figure,
            recipe,
            gestures,
            sources,
        }
    }

    pub fn motion(&self) -> &'a Motion {
        &self.figure.crowd.cast(self.figure.agent).motion
    }

    /// The name of one of a sample's numbers, and its value where no clip keys it.
    pub fn number(&self, at: usize) -> (&str, f32) {
        match self.morphs.get(at) {
            Some(&(morph, held)) => (&self.figure.look.member.body.morph_names()[morph], held),
            None => (&self.controls[at - self.morphs.len()], 0.0),
        }
    }

    /// One clip. Its root is the locomotion root in the space of the crowd's.
    fn clip(&self, at: Playhead) -> Sample {
        let (time, count) = (f64::from(at.seconds), self.morphs.len() + self.controls.len());
        let Some(source) = self.sources.get(&(at.clip, at.mirrored)) else {
            let mut pose = Pose::default();
            self.figure.crowd.clip_pose(self.figure.agent, at, &mut pose);
            let (mut numbers, mut locals) = (weights(&self.morphs, &pose.morphs), pose.joints);
            self.figure.skeleton.to_local(&mut locals);
            locals.resize(locals.len() + self.goals.len(), Rigid::IDENTITY);
            numbers.resize(count, 0.0);
            return Sample { root: Rigid::IDENTITY, locals, numbers };
        };
        let nodes = (0..source.joints.len() + self.goals.len()).map(|at| self.node(source, at));
        let number = |at: usize| self.keys(source, at).map_or(0.0, |keys| keys.at(time)) + self.number(at).1;
        Sample {
            root: source.travel.sway(time),
            locals: nodes.map(|keys| keys.map_or(Rigid::IDENTITY, |keys| keys.at(time))).collect(),
            numbers: (0..count).map(number).collect(),
        }
    }

    /// A source's keys for one of a sample's locals, if it has any.
    pub fn node<'s>(&self, source: &'s Source, at: usize) -> Option<&'s crate::Moving> {
        let goal = || source.goals.iter().find(|own| own.0 == self.goals[at - source.joints.len()]);
        source.joints.get(at).or_else(|| goal().map(|own| &own.1))
    }

    /// The same for one of its numbers.
    pub fn keys<'s>(&self, source: &'s Source, at: usize) -> Option<&'s walla_anim::Spline<f32>> {
        source.numbers.iter().find(|own| own.0 == self.number(at).0).map(|own| &own.1)
    }

    /// The clips at a frame, on the locomotion root.
    pub fn clips(&self, frame: f64) -> Sample {
        let (clock, motion) = (&self.figure.crowd.roster().clock, self.motion());
        let (beat, joints) = (clock.beat_of_frame(frame), self.figure.rest.len());
        let spans = self.recipe.spans_during(beat, beat);
        let mut all = self.clip(spans[0].playhead(motion, clock, beat));
        let bodies = spans[1..].iter().map(|span| (span, span.weight(beat), None));
        let gestures = self.gestures.iter().map(|own| (&own.span, own.layer.weight(beat), Some(own)));
        for (span, weight, gesture) in bodies.chain(gestures).filter(|own| own.1 > 0.0) {
            let own = self.clip(span.playhead(motion, clock, beat));
            all.root = if gesture.is_none() { between(all.root, own.root, weight) } else { all.root };
            for at in (0..all.locals.len()).filter(|&at| gesture.is_none_or(|own| at < joints && own.joints[at])) {
                all.locals[at] = between(all.locals[at], own.locals[at], weight);
            }
            for at in
                (0..all.numbers.len()).filter(|&at| gesture.is_none_or(|own| own.has_face && at < self.morphs.len()))
            {
                all.numbers[at] += (own.numbers[at] - all.numbers[at]) * weight;
            }
        }
        let world = self.posed(frame).world_from_agent;
        let (_, rotation, _) = world.to_scale_rotation_translation();
        let translation = world.transform_point3(all.root.translation.as_dvec3()).as_vec3();
        Sample { root: Rigid { rotation: (rotation.as_quat() * all.root.rotation).normalize(), translation }, ..all }
    }

    fn posed(&self, frame: f64) -> Pose {
        let (crowd, mut pose) = (self.figure.crowd, Pose::default());
        crowd.pose(self.figure.agent, crowd.roster().clock.rate.time(frame), Detail::Full, &mut pose);
        pose
    }

    /// The crowd's own joints and morphs at a frame, on some root.
    pub fn crowd(&self, frame: f64, root: Rigid) -> Sample {
        let (pose, scale) = (self.posed(frame), glam::DVec3::splat(self.figure.scale.into()));
        let world_from_root = DAffine3::from_scale_rotation_translation(
            scale,
            root.rotation.as_dquat().normalize(),
            root.translation.as_dvec3(),
        );
        let root_from_agent = Rigid::from(world_from_root.inverse() * pose.world_from_agent);
        let mut locals = pose.joints;
        self.figure.skeleton.to_local(&mut locals);
        for (local, joint) in locals.iter_mut().zip(self.figure.skeleton.joints()) {
            *local = if joint.parent.is_none() { root_from_agent * *local } else { *local };
        }
        Sample { root, locals, numbers: weights(&self.morphs, &pose.morphs) }
    }

    /// Some stints of the whole body, with the gestures that something takes part in cut into them. Those with no
    /// source keys are left out.
    pub fn stints(&self, whole: &[Stint], frames: FrameRange, takes_part: impl Fn(&Gesture) -> bool) -> Vec<Stint> {
        let (clock, mut all) = (&self.figure.crowd.roster().clock, whole.to_vec());
        for Gesture { layer, span, .. } in self.gestures.iter().filter(|gesture| takes_part(gesture)) {
            let [start, end] = [layer.start, layer.end].map(|beat| clock.frame_of_beat(beat));
            let [from, to] = [layer.start + layer.fade, layer.end - layer.fade].map(|beat| clock.frame_of_beat(beat));
            let own = Stint { frames: [from.ceil(), to.floor()], run: Run::new(span, clock) };
            let before = all.iter().filter_map(|stint| stint.within([f64::MIN, start.floor().min(from.ceil() - 1.0)]));
            let after = all.iter().filter_map(|stint| stint.within([end.ceil().max(to.floor() + 1.0), f64::MAX]));
            all = before.chain(own.within([frames.first.into(), frames.last.into()])).chain(after).collect();
        }
        all.retain(|stint| self.sources.contains_key(&(stint.run.clip, stint.run.mirrored)));
        all
    }
}
