//! One agent: a reference to its rig, with its own motion and colours laid over it.

use std::ops::RangeInclusive;

use glam::{DMat3, DQuat, Quat};
use walla_anim::Detail;
use walla_base::{Diagnostic, FrameRange, Result};
use walla_crowd::{AgentId, Beat, Clock, Crowd, Pose};
use walla_geom::Aabb;

use crate::names::identifiers;
use crate::rigs::{ANIMATION, Rig};
use crate::space::StageSpace;
use crate::usd::{Attribute, Kind, Prim, Value};
use crate::view::placed;

/// Primvars that a group's attributes must not hide.
const KNOWN_PRIMVARS: [&str; 7] = ["displayColor", "displayOpacity", "st", "normals", "skel", "indices", "look"];
/// Metres. A joint that is this near its rest place is there but for rounding, and writing that keeps its curves flat.
const AT_REST: f32 = 1e-6;

/// An agent, and what it is exported as.
pub struct Performer<'a> {
    pub crowd: &'a Crowd,
    pub id: AgentId,
    pub rig: &'a Rig<'a>,
    /// Its group's name as an identifier.
    pub prefix: &'a str,
}

#[derive(Default)]
struct Tracks {
    translate: Vec<(f64, Value)>,
    orient: Vec<(f64, Value)>,
    scale: Vec<(f64, Value)>,
    extent: Vec<(f64, Value)>,
    translations: Vec<(f64, Value)>,
    rotations: Vec<(f64, Value)>,
    weights: Vec<(f64, Value)>,
    /// The morphs that the weights are for.
    morphs: Vec<usize>,
}

impl Performer<'_> {
    /// Its birth and its death, as frames.
    fn life(&self) -> [Option<f64>; 2] {
        let (agent, clock) = (&self.crowd.roster().agents[self.id.index()], &self.crowd.roster().clock);
        let frame = |beat: Beat| f64::from(clock.first_frame) + f64::from(beat) / f64::from(Clock::FRAME_BEATS);
        [agent.birth.map(frame), agent.death.map(frame)]
    }

    /// The frames of a range that it is there for, and one either side for the shutter. There is at least one.
    pub fn sampled_frames(&self, frames: FrameRange) -> RangeInclusive<i64> {
        let ([birth, death], first, last) = (self.life(), i64::from(frames.first) - 1, i64::from(frames.last) + 1);
        let first = birth.map_or(first, |birth| (birth.ceil() as i64 - 1).clamp(first, last));
        first..=death.map_or(last, |death| (death.ceil() as i64).clamp(first, last))
    }

    pub fn prim(&self, frames: FrameRange, space: StageSpace) -> Result<Prim> {
        let (group, tracks) = (self.crowd.roster().group(self.id), self.tracks(frames, space)?);
        let index = self.id.0 - group.agents.start;
        let mut animation = Prim::over(ANIMATION).with([
            Attribute::sampled("translations", tracks.translations),
            Attribute::sampled("rotations", tracks.rotations),
        ]);
        if !tracks.morphs.is_empty() {
            let shapes = Value::tokens(tracks.morphs.iter().map(|&morph| &self.rig.shape_names[morph]));
            animation.attributes.push(Attribute::uniform("blendShapes", shapes));
            animation.attributes.push(Attribute::sampled("blendShapeWeights", tracks.weights));
        }
        let names = identifiers(group.attributes.iter().map(|attribute| attribute.name.as_str()), &KNOWN_PRIMVARS);
        let primvars = group.attributes.iter().zip(names).filter_map(|(attribute, name)| {
            let value = match attribute.value(index as usize) {
                walla_base::Value::Number(number) => Value::from(Some(number).filter(|number| !number.is_nan())?),
                walla_base::Value::Text(text) => Value::word(Kind::STRING, text),
            };
            Some(Attribute::primvar(&format!("primvars:{name}"), "constant", value))
        });
        let root =
            Prim { reference: Some(self.rig.path()), ..Prim::def("SkelRoot", &format!("{}_{index}", self.prefix)) };
        Ok(root
            .shown_as(&self.crowd.roster().name(self.id))
            .with(placed([("translate", tracks.translate), ("orient", tracks.orient), ("scale", tracks.scale)]))
            .with([Attribute::changing("extent", tracks.extent)])
            .with(self.visibility(frames))
            .with(primvars)
            .with(self.look_primvars())
            .holding([animation])
            .holding(self.look_prims(space)))
    }

    fn tracks(&self, frames: FrameRange, space: StageSpace) -> Result<Tracks> {
        let (roster, skeleton) = (self.crowd.roster(), &self.rig.body.skeleton);
        let scale = roster.agents[self.id.index()].scale;
        let toward = self.crowd.look_of(self.id).toward;
        let blend = roster.agents[self.id.index()].blend.map(|(other, share)| (self.rig.blend_shape(other), share));
        let bodies: Vec<_> = std::iter::once(self.rig.body).chain(toward.map(|toward| &toward.0.body)).collect();
        let (mut tracks, mut pose) = (Tracks::default(), Pose::default());
        // Each rotation takes the sign nearer to the one before, for programs that interpolate without looking.
        let (mut heading, mut turns) = (Quat::IDENTITY, vec![Quat::IDENTITY; skeleton.len()]);
        let follow = |last: &mut Quat, next: Quat| *last = if last.dot(next) < 0.0 { -next } else { next };
        for frame in self.sampled_frames(frames).map(|frame| frame as f64) {
            self.crowd.pose(self.id, roster.clock.rate.time(frame), Detail::Full, &mut pose);
            let world = pose.world_from_agent;
            let is_finite = pose.joints.iter().all(|joint| joint.rotation.is_finite() && joint.translation.is_finite());
            if !(is_finite && world.is_finite() && scale.is_normal()) {
                let cause = format!("the pose of {} at frame {frame} is not a number", roster.name(self.id));
                return Err(Diagnostic::error(cause).into());
            }
            let turn: DMat3 = world.matrix3 * f64::from(scale).recip();
            follow(&mut heading, space.turn(DQuat::from_mat3(&turn)));
            tracks.translate.push((frame, space.far_point(world.translation).into()));
            tracks.orient.push((frame, heading.into()));
            tracks.scale.push((frame, Value::tuple(Kind::FLOAT3, [scale; 3])));

            let boxes = bodies.iter().flat_map(|body| {
                pose.agent_from_rest()
                    .zip(body.joint_bounds())
                    .map(|(moved, bounds)| bounds.transformed(&moved.matrix()))
            });
            tracks.extent.push((frame, space.bounds(boxes.fold(Aabb::EMPTY, Aabb::union)).into()));

            skeleton.to_local(&mut pose.joints);
            for ((local, joint), turn) in pose.joints.iter_mut().zip(skeleton.joints()).zip(&mut turns) {
                if local.translation.abs_diff_eq(joint.rest.translation, AT_REST) {
                    local.translation = joint.rest.translation;
                }
                *local = space.joint(*local, joint.parent.is_none());
                follow(turn, local.rotation);
            }
            let translations = Value::vectors(Kind::FLOAT3, pose.joints.iter().map(|joint| joint.translation));
            tracks.translations.push((frame, translations));
            tracks.rotations.push((frame, Value::quats(turns.iter().copied())));
            // A morph that is listed twice, by a look and by a performance, has the sum of its weights.
            let mut weights = std::collections::BTreeMap::new();
            pose.morphs
                .iter()
                .chain(&blend)
                .for_each(|&(morph, weight)| *weights.entry(morph).or_insert(0.0) += weight);
            tracks.weights.push((frame, Value::floats(weights.values().copied())));
            tracks.morphs = weights.into_keys().collect();
        }
        Ok(tracks)
    }

    fn visibility(&self, frames: FrameRange) -> Option<Attribute> {
        let ([birth, death], start) = (self.life(), f64::from(frames.first) - 1.0);
        let at = |frame: f64| {
            let is_there = birth.is_none_or(|birth| birth <= frame) && death.is_none_or(|death| frame < death);
            (frame, Value::token(if is_there { "inherited" } else { "invisible" }))
        };
        let mut changes: Vec<f64> = birth.into_iter().chain(death).filter(|&frame| frame > start).collect();
        changes.push(start);
        changes.sort_by(f64::total_cmp);
        changes.dedup();
        birth.or(death).map(|_| Attribute::changing("visibility", changes.into_iter().map(at).collect()))
    }
}
