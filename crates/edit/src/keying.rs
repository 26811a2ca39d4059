//! Lays keys over an agent: from the shot, or from a file.

use glam::{EulerRot, Quat, Vec3};
use walla_anim::{Curve, Detail, JointCurves, JointId, Key, RawClip, Rigid};
use walla_base::math::ease_between;
use walla_base::{Diagnostic, FrameRange, Place, Result, did_you_mean};
use walla_crowd::{AgentId, BODY_PARTS, Crowd, Effect, LEG_PARTS, Layer, Member, Overlay, Pose, body_mask};
use walla_hero::{Returned, frames_there};
use walla_rig::Character;

use crate::editor::LONG_AGO;
use crate::{Edit, Editor, JointKeys, Keying, Take};

/// Keys ease in and out over this long, outside their frames. Seconds.
const FADE: f64 = 0.25;
/// A weight that is within this of the crowd's has not been changed.
const SAME_WEIGHT: f32 = 0.01;

/// One agent that an edit puts keys on.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    /// With all that has been done before.
    pub crowd: &'a Crowd,
    pub agent: AgentId,
    pub edit: &'a Edit,
}

pub(crate) fn unknown_joint(member: &Member, (name, place): &(String, Place)) -> Diagnostic {
    let joints = member.body.skeleton.joints().iter().map(|joint| joint.name.as_str());
    let near = did_you_mean(name, joints.chain(member.roles.iter().map(|role| role.0.as_str())));
    let hint = near.unwrap_or("`walla inspect` lists a body's joints and their roles".into());
    Diagnostic::error(format!("the body {:?} has no joint called {name:?}", member.body.name))
        .at(place.clone())
        .hint(hint)
}

impl<'a> Subject<'a> {
    pub fn member(self) -> &'a Member {
        self.crowd.member(self.agent)
    }

    /// The frames on which its keys show in full, among those of the shot on which it is there.
    pub fn frames(self) -> Option<FrameRange> {
        let shot = self.crowd.roster().frames;
        let first = self.edit.start().map_or(shot.first, |frame| shot.first.max(frame.floor() as i32));
        let last = self.edit.frames.map_or(shot.last, |[_, last]| shot.last.min(last.ceil() as i32));
        frames_there(self.crowd, self.agent, FrameRange { first, last })
    }

    pub fn posed(self, frame: f64) -> Pose {
        let mut pose = Pose::default();
        self.crowd.pose(self.agent, self.crowd.roster().clock.rate.time(frame), Detail::Full, &mut pose);
        pose
    }

    /// The joints that the edit is kept to, or else all.
    pub fn mask(self) -> Result<Vec<JointId>> {
        let (member, mut all) = (self.member(), Vec::new());
        for part in self.edit.animating.joints.iter().filter(|part| part.0 != "face") {
            let own = Some(body_mask(member, &part.0)).filter(|own| !own.is_empty());
            all.extend(own.ok_or_else(|| {
                unknown_joint(member, part)
                    .hint(format!("name a joint, or one of {:?}", [&BODY_PARTS[..], &LEG_PARTS].concat()))
            })?);
        }
        Ok(member
            .body
            .skeleton
            .ids()
            .filter(|joint| self.edit.animating.joints.is_empty() || all.contains(joint))
            .collect())
    }

    /// Whether the edit takes in morphs.
    fn has_face(self) -> bool {
        let joints = &self.edit.animating.joints;
        joints.is_empty() || joints.iter().any(|part| ["face", "head", "upper_body"].contains(&part.0.as_str()))
    }

    /// A value on each of some frames, as an overlay counts time.
    pub fn curve<T: Key>(self, first: i32, values: Vec<T>) -> Curve<T> {
        let clock = &self.crowd.roster().clock;
        let time = |at: usize| (f64::from(first + at as i32 - clock.first_frame) / clock.rate.fps()) as f32;
        Curve::through(&(0..values.len()).map(time).collect::<Vec<_>>(), values, |a, b| a.apart(b) < 1e-6)
    }

    /// The frames of the shot and of its handles.
    fn all_frames(self) -> FrameRange {
        let roster = self.crowd.roster();
        roster.frames.with_handles(roster.clock.rate)
    }

    /// Layers for some curves, which show between two frames as far as `share` and the edit's blend say.
    pub fn layers(self, overlay: Overlay, [from, to]: [f64; 2], share: impl Fn(i32) -> f32) -> Vec<Layer> {
        let (all, fade) = (self.all_frames(), FADE * self.crowd.roster().clock.rate.fps());
        let blend = |frame: i32| {
            let outside = (from - f64::from(frame)).max(f64::from(frame) - to) as f32;
            let asked = self.edit.animating.share_at(frame);
            // The first frame outside stays whole, for the shutter.
            asked * ease_between(1.0 + fade as f32, 1.0, outside)
        };
        let (mut layers, Overlay { is_added, joints, morphs, .. }) = (Vec::new(), overlay);
        let shares: Vec<_> = all.iter().map(|frame| blend(frame) * share(frame)).collect();
        let shown = shares.iter().position(|&own| own > 0.0).zip(shares.iter().rposition(|&own| own > 0.0));
        if let Some((first, last)) = shown.filter(|_| !joints.is_empty()) {
            let beat = |at: i32| self.crowd.roster().clock.beat_of_frame((all.first + at).into()) as walla_crowd::Beat;
            let overlay =
                Overlay { root: None, is_added, joints, morphs: Vec::new(), blend: self.curve(all.first, shares) };
            layers.push(Layer {
                start: beat(first as i32 - 1),
                end: beat(last as i32 + 1),
                fade: 0,
                effect: Effect::Keys(overlay.into()),
            });
        }
        if !morphs.is_empty() {
            let overlay = Overlay {
                root: None,
                is_added,
                joints: Vec::new(),
                morphs,
                blend: self.curve(all.first, all.iter().map(blend).collect()),
            };
            layers.push(Layer { start: LONG_AGO, end: -LONG_AGO, fade: 0, effect: Effect::Keys(overlay.into()) });
        }
        layers
    }

    /// The frames that the edit gives, or else all time.
    pub fn window(self) -> [f64; 2] {
        [self.edit.start().unwrap_or(f64::MIN), self.edit.frames.map_or(f64::MAX, |[_, last]| last)]
            .map(|frame| frame.clamp(-1e9, 1e9))
    }

    /// Keys from the shot. Where they are not added, they are from the rest pose.
    fn table(self, table: &[JointKeys], is_added: bool) -> Result<Vec<Layer>> {
        let (member, rest, all) = (self.member(), self.crowd.look_of(self.agent).rest(), self.all_frames());
        let (upright, scale) =
            (self.crowd.roster().space.rotation(), self.crowd.roster().agents[self.agent.index()].scale);
        let mask = self.mask()?;
        let curves = |keys: &JointKeys| {
            let joint = member.joint(&keys.joint.0).ok_or_else(|| unknown_joint(member, &keys.joint))?;
            if !mask.contains(&joint) {
                let error = Diagnostic::error(format!("{:?} is not among this edit's `joints`", keys.joint.0));
                return Err(error.at(keys.joint.1.clone()).into());
            }
            let parent = member.body.skeleton[joint].parent.map_or(Rigid::IDENTITY, |parent| rest[parent.index()]);
            let (own, base) = (
                rest[joint.index()].rotation,
                if is_added { Rigid::IDENTITY } else { parent.inverse() * rest[joint.index()] },
            );
            let turned = |degrees: Vec3| {
                let Vec3 { x, y, z } = degrees.map(f32::to_radians);
                base.rotation
                    * own.conjugate()
                    * upright
                    * Quat::from_euler(EulerRot::ZYX, z, y, x)
                    * upright.conjugate()
                    * own
            };
            let moved = |offset: Vec3| base.translation + parent.rotation.conjugate() * offset / scale;
            Ok(JointCurves {
                joint,
                translation: keys
                    .offset
                    .as_ref()
                    .map(|keys| self.curve(all.first, all.iter().map(|at| moved(keys.at(at.into()))).collect())),
                rotation: keys
                    .turn
                    .as_ref()
                    .map(|keys| self.curve(all.first, all.iter().map(|at| turned(keys.at(at.into()))).collect())),
            })
        };
        let joints = table.iter().map(curves).collect::<Result<_>>()?;
        Ok(self.layers(Overlay { is_added, joints, ..Overlay::default() }, self.window(), |_| 1.0))
    }

    /// Some joints of a pose of parent_from_joint on each frame from `first`. They go on for a frame at each end.
    pub fn joint_curves(self, joints: &[JointId], first: i32, poses: &[Vec<Rigid>]) -> Vec<JointCurves> {
        fn extended<T: Key>(mut values: Vec<T>) -> Vec<T> {
            let (second, last) = (1.min(values.len() - 1), values.len() - 1);
            values.push(values[last - second].toward(values[last], 2.0));
            values.insert(0, values[second].toward(values[0], 2.0));
            values
        }
        let curves = |&joint: &JointId| {
            let (places, turns) =
                poses.iter().map(|pose| (pose[joint.index()].translation, pose[joint.index()].rotation)).unzip();
            JointCurves {
                joint,
                translation: Some(self.curve(first - 1, extended(places))),
                rotation: Some(self.curve(first - 1, extended(turns))),
            }
        };
        joints.iter().map(curves).collect()
    }
}

/// Each parent_from_joint, from each agent_from_joint that a file has. The rest are as in `others`.
pub(crate) fn locals(member: &Member, found: &[Option<Rigid>], others: &[Rigid]) -> Vec<Rigid> {
    let (skeleton, mut all) = (&member.body.skeleton, others.to_vec());
    for (at, joint) in skeleton.joints().iter().enumerate() {
        let carried = joint.parent.map_or(others[at], |on| all[on.index()] * others[on.index()].inverse() * others[at]);
        all[at] = found[at].unwrap_or(carried);
    }
    skeleton.to_local(&mut all);
    all
}

impl<'a> Editor<'a> {
    fn clip_of(&self, take: &Take) -> Result<(&'a Character, &'a RawClip)> {
        let file = &self.stage.takes[&take.path];
        let named =
            |name: &str| file.clips.iter().find(|clip| clip.name == name || clip.name.ends_with(&format!("|{name}")));
        let found = match (&take.clip, &file.clips[..]) {
            (None, [only]) => Some(only),
            (name, _) => named(name.as_deref().unwrap_or("final")),
        };
        let names: Vec<_> = file.clips.iter().map(|clip| &clip.name).collect();
        let error = match (&take.clip, names.first()) {
            (_, None) => Diagnostic::error("this file has no animation"),
            (Some(name), _) => Diagnostic::error(format!("this file has no animation called {name:?}"))
                .hint(format!("it has {names:?}")),
            (None, Some(first)) => {
                Diagnostic::error(format!("this file has the animations {names:?}, and none is called \"final\""))
                    .hint(format!("name one after the file, as in \"FILE#{first}\""))
            }
        };
        Ok((file, found.ok_or(error.at(take.place.clone()))?))
    }

    /// A file matched to an agent, which has to have some frames, and those `needed` joints that move skin.
    pub(crate) fn matched<'s>(
        &self,
        subject: Subject<'s>,
        take: &Take,
        needed: &[JointId],
        frames: FrameRange,
    ) -> Result<Returned<'s>>
    where
        'a: 's,
    {
        let (bounds, rigging) = (subject.member().body.joint_bounds(), &subject.member().rigging);
        let needed: Vec<_> = needed
            .iter()
            .copied()
            .filter(|&joint| !bounds[joint.index()].is_empty() && !rigging.drives(joint))
            .collect();
        let is_gltf = walla_base::files::extension(&take.path).starts_with("gl");
        let origin = if is_gltf { subject.crowd.roster().frames.first.min(0) } else { 0 };
        let file = Returned::new(self.clip_of(take)?, (subject.crowd, subject.agent), &needed, origin);
        file.and_then(|file| file.check_frames(frames).map(|()| file)).map_err(|error| error.or_at(&take.place))
    }

    /// What a file adds to the weights of an agent's morphs, with any new shapes that it has.
    pub(crate) fn file_morphs(
        &mut self,
        subject: Subject,
        (file, take): (&Returned, &Take),
        frames: FrameRange,
        is_added: bool,
    ) -> Result<Vec<(usize, Curve<f32>)>> {
        let names = subject.member().body.morph_names().iter().cloned().enumerate();
        let mut all: Vec<_> = names.filter(|_| subject.has_face()).collect();
        for (name, shapes) in file.sculpts().map_err(|error| error.or_at(&take.place))? {
            all.push((self.add_sculpt(subject.agent, &name, shapes), name));
        }
        let poses: Vec<_> =
            frames.iter().filter(|_| !is_added).map(|frame| subject.posed(frame.into()).morphs).collect();
        let change = |(morph, name): (usize, String)| {
            let own = |at: usize| {
                poses.get(at).into_iter().flatten().filter(|own| own.0 == morph).map(|own| own.1).sum::<f32>()
            };
            let each = frames.iter().enumerate().map(|(at, frame)| Some(file.weight(&name, frame.into())? - own(at)));
            let changes =
                each.collect::<Option<Vec<_>>>().filter(|all| all.iter().any(|own| own.abs() > SAME_WEIGHT))?;
            Some((morph, subject.curve(frames.first, changes)))
        };
        Ok(all.into_iter().filter_map(change).collect())
    }

    /// The layers of an edit's `add` or its `pose`.
    pub(crate) fn keyed(&mut self, subject: Subject, keying: &Keying, is_added: bool) -> Result<Vec<Layer>> {
        let (take, frames) = match (keying, subject.frames()) {
            (Keying::Table(table), _) => return subject.table(table, is_added),
            (Keying::File(take), Some(frames)) => (take, frames),
            (Keying::File(_), None) => return Ok(Vec::new()),
        };
        let (member, mut mask, rest) = (subject.member(), subject.mask()?, subject.crowd.look_of(subject.agent).rest());
        let file =
            self.matched(subject, take, if subject.edit.animating.joints.is_empty() { &[] } else { &mask }, frames)?;
        let (known, bound) =
            (file.joints_in_place(frames.first.into()), locals(member, &vec![None; rest.len()], &rest));
        // The crowd keeps the say in where the body is and which way it faces.
        let is_placed =
            |joint: JointId| !is_added && member.body.skeleton.lineage(member.fit.hips).any(|above| above == joint);
        mask.retain(|&joint| known[joint.index()].is_some() && !is_placed(joint));
        let pose = |frame: i32| {
            let mut all = locals(member, &file.joints_in_place(frame.into()), &rest);
            for (own, rest) in all.iter_mut().zip(&bound).filter(|_| is_added) {
                *own = Rigid {
                    rotation: rest.rotation.conjugate() * own.rotation,
                    translation: own.translation - rest.translation,
                };
            }
            all
        };
        let joints = subject.joint_curves(&mask, frames.first, &frames.iter().map(pose).collect::<Vec<_>>());
        let morphs = self.file_morphs(subject, (&file, take), frames, is_added)?;
        Ok(subject.layers(Overlay { is_added, joints, morphs, ..Overlay::default() }, subject.window(), |_| 1.0))
    }

    /// The crowd as the edits so far have left it.
    pub(crate) fn so_far(&mut self) -> Crowd {
        self.plant();
        self.crowd.revised(&self.roster, &self.changed)
    }

    /// Puts an edit's keys on the agents that it selects.
    pub(crate) fn animate(&mut self, edit: &Edit, agents: &[AgentId]) -> Result<()> {
        type Step<'a, 'e> = &'e dyn Fn(&mut Editor<'a>, Subject) -> Result<Vec<Layer>>;
        let asked = &edit.animating;
        if asked.hero.is_some() && agents.len() > 1 {
            let error = Diagnostic::error(format!("a hero is one agent, and this edit selects {}", agents.len()));
            return Err(error.hint("to give several the same keys, use `pose`").into());
        }
        let steps: [(bool, Step); 4] = [
            (asked.hero.is_some(), &|this, own| {
                asked.hero.as_ref().map_or(Ok(Vec::new()), |take| this.hero(own, take))
            }),
            (asked.pose.is_some(), &|this, own| {
                asked.pose.as_ref().map_or(Ok(Vec::new()), |keys| this.keyed(own, keys, false))
            }),
            (asked.add.is_some(), &|this, own| {
                asked.add.as_ref().map_or(Ok(Vec::new()), |keys| this.keyed(own, keys, true))
            }),
            (!asked.sculpt.is_empty(), &|this, own| this.sculpt(own)),
        ];
        for (_, step) in steps.into_iter().filter(|step| step.0) {
            let crowd = self.so_far();
            for &agent in agents {
                let layers = step(self, Subject { crowd: &crowd, agent, edit })?;
                let mut recipe = self.recipe(agent);
                recipe.layers.extend(layers);
                self.changed.insert(agent, recipe);
            }
        }
        Ok(())
    }
}
