//! `pose` and `deform`: an agent's joints and points at any time, from nothing but its recipe.

use glam::{Affine3A, DAffine3, DQuat, DVec3, Quat, Vec3};
use walla_anim::{Detail, Foothold, JointId, MotionPose, Playhead, Rigid};
use walla_base::Time;
use walla_rig::{Dual, Guise, Joints};

use crate::feet::Stand;
use crate::{AgentId, Beat, Cast, Clock, Crowd, Effect, Hanging, Layer, Member, Recipe, RootKey, RootSpace};

/// From this level of detail on, fingers are too small to pose.
const FIRST_COARSE_LEVEL: usize = 3;

/// A clip's pelvis goes from standing to sitting between these heights. Metres, for the standard leg.
const SITTING: (f32, f32) = (0.85, 0.6);

/// An agent's joints at one moment. Reuse one, and posing allocates nothing but the fit of a look that changes that.
#[derive(Clone, Debug, Default)]
pub struct Pose {
    /// A rotation, a translation, and the agent's size as a uniform scale.
    pub world_from_agent: DAffine3,
    /// agent_from_joint for each joint of the body.
    pub joints: Vec<Rigid>,
    /// The body's morphs that its look and its performance move, as (index, weight). The same ones at every moment.
    pub morphs: Vec<(usize, f32)>,
    /// What was asked of each foot.
    pub footholds: Vec<Foothold>,
    pub(crate) source: MotionPose,
    pub(crate) turns: Vec<Quat>,
    pub(crate) joint_from_rest: Vec<Rigid>,
    pub(crate) hanging: Hanging,
    /// Whether what is loose is left where skinning puts it.
    pub(crate) is_stiff: bool,
    pub(crate) lamps: Vec<walla_scene::Lamp>,
    matrices: Vec<Affine3A>,
    duals: Vec<Dual>,
    parts: Vec<usize>,
}

impl Pose {
    /// The agent's own bind pose.
    pub fn joint_from_rest(&self) -> &[Rigid] {
        &self.joint_from_rest
    }

    /// What skinning moves the vertices of each joint by.
    pub fn agent_from_rest(&self) -> impl Iterator<Item = Rigid> {
        self.joints.iter().zip(&self.joint_from_rest).map(|(&joint, &rest)| joint * rest)
    }
}

/// Where `deform` puts an agent's points, in its own space. Its look's parts follow one another, each in kernel order.
pub struct Deformed<'a> {
    /// The points.
    pub points: &'a mut Vec<Vec3>,
    /// The normals, if they are wanted.
    pub normals: Option<&'a mut Vec<Vec3>>,
}

impl Crowd {
    /// Poses an agent. Before and after the handles, it holds still.
    pub fn pose(&self, agent: AgentId, time: Time, detail: Detail, pose: &mut Pose) {
        self.pose_at(agent, self.beat(time), detail, pose);
    }

    /// The same in as much detail as a level of its meshes shows.
    pub fn pose_for_level(&self, agent: AgentId, time: Time, level: usize, pose: &mut Pose) {
        self.pose(agent, time, if level < FIRST_COARSE_LEVEL { Detail::Full } else { Detail::Coarse }, pose);
    }

    /// Where an agent's root is in the world. Nobody is posed for it but a carrier.
    pub fn root(&self, agent: AgentId, time: Time) -> DVec3 {
        let (clock, beat) = (&self.roster().clock, self.beat(time));
        self.space_of(agent, time)
            .transform_point3(self.recipe_at(agent, beat).stretch(clock, beat).root(clock, beat).0)
    }

    /// world_from_space for the space that an agent's root and footfalls are in.
    #[inline]
    pub fn space_of(&self, agent: AgentId, time: Time) -> DAffine3 {
        let beat = self.beat(time);
        match self.recipe_at(agent, beat).stretch(&self.roster().clock, beat).space {
            RootSpace::World => DAffine3::IDENTITY,
            space => self.world_from_space(space, beat, &mut Pose::default()),
        }
    }

    /// The space of what rides on an agent's root, or on one of its joints, in the world.
    pub fn carrier(&self, agent: AgentId, joint: Option<JointId>, time: Time) -> Rigid {
        let (beat, mut pose) = (self.beat(time), Pose::default());
        Rigid::from(match joint {
            Some(joint) => self.world_from_space(RootSpace::Joint(agent, joint), beat, &mut pose),
            None => {
                self.pose_at(agent, beat, Detail::Coarse, &mut pose);
                pose.world_from_agent
            }
        })
    }

    /// Poses an agent into `pose`, and skins it at a level of detail, where 0 is the finest.
    pub fn deform(&self, agent: AgentId, time: Time, level: usize, pose: &mut Pose, into: Deformed) {
        self.pose_for_level(agent, time, level, pose);
        let (look, Pose { joints, joint_from_rest, morphs, matrices, duals, parts, .. }) = (self.look_of(agent), pose);
        let moves = joints.iter().zip(&*joint_from_rest).map(|(&joint, &rest)| joint * rest);
        let joints = if look.wardrobe.is_dual {
            duals.splice(.., moves.map(Dual::from));
            Joints::Dual(duals)
        } else {
            matrices.splice(.., moves.map(Rigid::matrix));
            Joints::Linear(matrices)
        };
        let parts = look.member.fitting.is_some().then(|| {
            parts.splice(.., look.parts());
            &parts[..]
        });
        let guise = Guise { parts, morphs, toward: look.toward.map(|(other, share)| (&other.body, share)) };
        look.member.body.skin(level, joints, guise, into.points, into.normals);
    }

    pub(crate) fn pose_at(&self, agent: AgentId, beat: f64, detail: Detail, pose: &mut Pose) {
        self.pose_by(agent, self.recipe_at(agent, beat), (beat, detail), pose);
    }

    /// Poses an agent at the origin at a moment of a clip, with free feet, and with the seat and the hands that it has
    /// at a time.
    pub fn rehearse(&self, agent: AgentId, time: Time, at: Playhead, pose: &mut Pose) {
        let beat = self.beat(time).round();
        let mut recipe = Recipe { layers: self.recipe_at(agent, beat).layers.clone(), ..Recipe::default() };
        recipe.stand(at, beat as Beat);
        self.pose_by(agent, &recipe, (beat, Detail::Full), pose);
    }

    /// Poses an agent as some keys and a face have it, at a place and a heading of its own.
    pub fn perform(&self, agent: AgentId, time: Time, (root, effects): &(RootKey, Vec<Effect>), pose: &mut Pose) {
        let (beat, mut recipe) = (self.beat(time), Recipe::default());
        recipe.stand(self.playhead(agent, time), beat as Beat);
        recipe.stretches[0].keys[0] = *root;
        recipe.layers.extend(effects.iter().cloned().map(Layer::throughout));
        self.pose_by(agent, &recipe, (beat, Detail::Full), pose);
    }

    /// Sets the joints and the morphs of `pose` to a moment of a clip on an agent's body, with nothing added.
    pub fn clip_pose(&self, agent: AgentId, at: Playhead, pose: &mut Pose) {
        let (look, motion) = (self.look_of(agent), &self.cast(agent).motion);
        look.member.pose_freely((motion, &look.fit()), at, (&mut pose.source, &mut pose.turns, &mut pose.joints));
        look.tailor(&mut pose.joints, &mut pose.joint_from_rest);
        pose.morphs.splice(.., look.morphs().chain(look.member.played_morphs(&pose.source)));
    }

    /// The moment of the clip that an agent began last.
    pub fn playhead(&self, agent: AgentId, time: Time) -> Playhead {
        let beat = self.beat(time);
        let spans = self.recipe_at(agent, beat).spans_during(beat, beat);
        spans[spans.len() - 1].playhead(&self.cast(agent).motion, &self.roster().clock, beat)
    }

    fn pose_by(&self, agent: AgentId, recipe: &Recipe, (beat, detail): (f64, Detail), pose: &mut Pose) {
        let (clock, member) = (&self.roster().clock, self.member(agent));
        let (stretch, look) = (recipe.stretch(clock, beat), self.look_of(agent));
        let fit = &*look.fit();
        let world_from_space = self.world_from_space(stretch.space, beat, pose);
        let (stand, lean) = Stand::new(recipe, (fit, self.roster().agents[agent.index()].scale), clock, beat);
        let world_from_agent = world_from_space * stand.space_from_agent();
        let astride = self.astride((agent, recipe, beat), (&world_from_agent, lean), pose);
        pose.world_from_agent = world_from_agent;

        self.cast(agent).blend_clips(member, recipe, (clock, beat), &mut pose.source);
        pose.footholds.clear();
        pose.footholds.extend(pose.source.feet.iter().enumerate().map(|(leg, &foot)| {
            stand.foothold(fit.foot(leg, foot), recipe.footfalls_during(leg, beat, beat), clock, beat)
        }));
        if fit.creature.is_none() {
            let near = (0..pose.footholds.len()).flat_map(|leg| recipe.footfalls_during(leg, beat, beat));
            pose.source.pelvis.y -= near.map(|fall| stand.lunge(fall, clock, beat)).sum::<f32>() / fit.scale;
        }
        let Pose { source, footholds, turns, joints, .. } = pose;
        let down = recipe.down(beat);
        match (astride, (down > 0.0).then(|| walla_anim::Crawl::new(fit)).flatten()) {
            (Some(astride), _) => fit.solve_astride(source, &astride, detail, turns, joints),
            (None, Some(crawl)) => {
                let hand = |side| stand.handhold(&crawl, side, recipe.footfalls_during(2 + side, beat, beat), beat);
                crawl.solve((fit, source), (footholds, [0, 1].map(hand)), (down, detail), turns, joints);
            }
            (None, None) => fit.solve_leaning((source, lean), footholds, detail, turns, joints),
        }
        look.tailor(joints, &mut pose.joint_from_rest);
        pose.morphs.clear();
        pose.morphs.extend(look.morphs().chain(member.played_morphs(&pose.source)));
        self.play_cycles(agent, recipe, beat, &mut pose.morphs);
        self.finish_pose((agent, fit), recipe, (beat, detail), pose);
    }

    /// `scratch` is used to pose a carrier.
    pub(crate) fn world_from_space(&self, space: RootSpace, beat: f64, scratch: &mut Pose) -> DAffine3 {
        match space {
            RootSpace::World => DAffine3::IDENTITY,
            RootSpace::Prop(track) => self.roster().tracks[track as usize].world_from_track(&self.roster().clock, beat),
            RootSpace::Joint(carrier, joint) => {
                self.pose_at(carrier, beat, Detail::Coarse, scratch);
                let (_, rotation, _) = scratch.world_from_agent.to_scale_rotation_translation();
                let origin = scratch.joints[joint.index()].translation.as_dvec3();
                // The joint's turn rather than its own axes, which differ from rig to rig.
                let rotation = rotation * scratch.turns[joint.index()].as_dquat();
                DAffine3::from_rotation_translation(rotation, scratch.world_from_agent.transform_point3(origin))
            }
        }
    }
}

impl Cast {
    pub(crate) fn blend_clips(
        &self,
        member: &Member,
        recipe: &Recipe,
        (clock, beat): (&Clock, f64),
        source: &mut MotionPose,
    ) {
        let (motion, spans) = (&self.motion, recipe.spans_during(beat, beat));
        let first = spans[0].playhead(motion, clock, beat);
        motion.sample(first, source);
        let mut dip = member.dip(motion, first);
        for span in &spans[1..] {
            let (at, weight) = (span.playhead(motion, clock, beat), span.weight(beat));
            motion.blend(at, weight, source);
            dip += (member.dip(motion, at) - dip) * weight;
        }
        source.pelvis.y -= dip;
        for layer in recipe.layers_during(beat, beat) {
            if let Effect::Play { span, mask } = &layer.effect {
                let (at, weight) = (span.playhead(motion, clock, beat), layer.weight(beat));
                let turns = motion.turns(at);
                for &joint in mask {
                    if joint != walla_anim::Motion::FACE {
                        source.turns[joint.index()] = source.turns[joint.index()].lerp(turns(joint.index()), weight);
                    } else if motion[at.clip].has_morphs() {
                        motion.blend_morphs(at, weight, source);
                    }
                }
            } else if let Effect::Lift(lift) = layer.effect {
                let sitting = walla_base::math::ease_between(SITTING.0, SITTING.1, source.pelvis.y);
                source.pelvis.y += lift / member.fit.scale * sitting * layer.weight(beat);
            }
        }
    }
}

impl Stand {
    pub(crate) fn space_from_agent(&self) -> DAffine3 {
        let (scale, rotation) = (DVec3::splat(self.scale.into()), DQuat::from_rotation_y(self.heading.into()));
        let rotation = self.tilt.map_or(rotation, |tilt| rotation * tilt.as_dquat());
        DAffine3::from_scale_rotation_translation(scale, rotation, self.position)
    }
}
