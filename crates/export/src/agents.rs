//! One agent: a reference to its rig, with its own motion and colours laid over it.

use walla_base::{FrameRange, Result};
use walla_crowd::{AgentId, Crowd};
use walla_geom::Aabb;

use crate::names::identifiers;
use crate::performance::{Performance, life};
use crate::rigs::{ANIMATION, Rig};
use crate::space::StageSpace;
use crate::usd::{Attribute, Kind, Prim, Value};
use crate::view::placed;

/// Primvars that a group's attributes must not hide.
const KNOWN_PRIMVARS: [&str; 7] = ["displayColor", "displayOpacity", "st", "normals", "skel", "indices", "look"];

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
        let (own, mut tracks) = (Performance::sample(self.crowd, self.id, frames)?, Tracks::default());
        let toward = self.crowd.look_of(self.id).toward;
        let bodies: Vec<_> = std::iter::once(self.rig.body).chain(toward.map(|toward| &toward.0.body)).collect();
        let poses = own.local_poses(&self.rig.body.skeleton, space);
        for ((moment, (position, rotation)), joints) in own.moments.iter().zip(own.roots(space)).zip(poses) {
            let frame = moment.frame;
            tracks.translate.push((frame, position.into()));
            tracks.orient.push((frame, rotation.into()));
            tracks.scale.push((frame, Value::tuple(Kind::FLOAT3, [own.scale; 3])));
            let boxes = bodies.iter().flat_map(|body| {
                own.agent_from_rest(moment)
                    .zip(body.joint_bounds())
                    .map(|(moved, bounds)| bounds.transformed(&moved.matrix()))
            });
            tracks.extent.push((frame, space.bounds(boxes.fold(Aabb::EMPTY, Aabb::union)).into()));
            let translations = Value::vectors(Kind::FLOAT3, joints.iter().map(|joint| joint.translation));
            tracks.translations.push((frame, translations));
            tracks.rotations.push((frame, Value::quats(joints.iter().map(|joint| joint.rotation))));
            tracks.weights.push((frame, Value::floats(moment.weights.iter().copied())));
        }
        Ok(Tracks { morphs: own.morphs.clone(), ..tracks })
    }

    fn visibility(&self, frames: FrameRange) -> Option<Attribute> {
        let ([birth, death], start) = (life(self.crowd, self.id), f64::from(frames.first) - 1.0);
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
