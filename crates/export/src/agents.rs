//! One agent: references to its skeleton and its parts, with its own motion laid over them.

use walla_base::FrameRange;
use walla_crowd::Crowd;
use walla_geom::Aabb;
use walla_hero::Promotion;

use crate::framing::Framing;
use crate::performance::{Performance, is_alive, life};
use crate::referenced::{ADDED_ANIMATION, ASSET};
use crate::rigs::{ANIMATION, Rig, SKELETON};
use crate::sharing::{Joints, ROOT_SHARE};
use crate::skel::{SKEL_BINDING, pose_samples, pose_values, rest_transforms};
use crate::transforms::placed;
use crate::usd::{Attribute, Kind, Prim, Reference, Value};
use crate::{keys, promoted};

/// An agent, and what it is exported as.
pub struct Performer<'a> {
    pub crowd: &'a Crowd,
    pub framing: Framing,
    pub rig: &'a Rig<'a>,
    /// Its prim's name.
    pub name: String,
    pub frames: FrameRange,
}

impl Performer<'_> {
    pub fn path(&self) -> String {
        format!("/World/Crowd/{}", self.name)
    }

    /// Its SkelRoot. Without `shared` joints, it has its own on every frame.
    pub fn prim(&self, own: &Performance, shared: Option<Joints>) -> Prim {
        self.playing(own, shared, if self.rig.asset.is_some() { ADDED_ANIMATION } else { ANIMATION })
    }

    /// The same with two animations, of which `final` is bound.
    pub fn promoted_prim(&self, hero: &Promotion) -> Prim {
        let keys = self.animation(&promoted::key_poses(self.crowd, hero), None, promoted::KEYS);
        self.playing(&promoted::finals(self.crowd, hero), None, promoted::FINAL).holding([keys])
    }

    fn animation(&self, own: &Performance, shared: Option<Joints>, name: &str) -> Prim {
        let rig = self.rig;
        let joints = shared.unwrap_or_else(|| {
            let poses: Vec<_> = match rig.asset.is_none() {
                true => own.local_poses(&rig.body.skeleton, rig.space).collect(),
                false => own.moments.iter().map(|at| rig.local_pose(rig.as_modelled(own, at))).collect(),
            };
            Joints::Keys(pose_samples(own.moments.iter().zip(poses).map(|(at, pose)| (at.frame, pose_values(&pose)))))
        });
        let animation = match joints {
            Joints::Keys(keys) if rig.asset.is_some() => Prim::over(name).with(keys),
            Joints::Keys(keys) => Prim::copy_of(format!("{}/{ANIMATION}", rig.path()), name).with(keys),
            Joints::Take(take) => Prim { reference: Some(take), ..Prim::def("", name) },
        };
        animation.with(self.weights(own))
    }

    fn playing(&self, own: &Performance, shared: Option<Joints>, name: &str) -> Prim {
        let (rig, look) = (self.rig, self.crowd.look_of(self.framing.id));
        let has_own_bind = shared.is_none() && rig.asset.is_none();
        let mut root = self.root("SkelRoot", own);
        let skeleton = match &rig.asset {
            Some(asset) => {
                root.reference = Some(Reference::to(format!("{}/{ASSET}", rig.path())));
                asset.within(&asset.origin.skeleton).unwrap_or_default().to_owned()
            }
            None => {
                let bind = (has_own_bind && look.is_tailored())
                    .then(|| rest_transforms(&rig.body.skeleton, look.rest(), rig.space));
                root.children.push(
                    Prim::copy_of(format!("{}/{SKELETON}", rig.path()), SKELETON).with(bind.into_iter().flatten()),
                );
                root.bind(SKEL_BINDING, "skel:animationSource", format!("{}/{name}", self.path()));
                format!("/{SKELETON}")
            }
        };
        root.bind(SKEL_BINDING, "skel:skeleton", self.path() + &skeleton);
        self.dress(root.holding([self.animation(own, shared, name)]), |mesh| mesh)
    }

    /// A prim with its name, its transform, its extent, its visibility and its primvars.
    pub fn root(&self, type_name: &'static str, own: &Performance) -> Prim {
        let (rooms, tolerance) = (self.rooms(own), self.framing.tolerance);
        let whole = rooms.iter().fold(Aabb::EMPTY, |all, room| all.union(*room));
        let roots: Vec<_> = own.roots(self.rig.space).collect();
        let keys = keys::of_root(own, whole.reach() * own.scale, tolerance * ROOT_SHARE);
        let (translate, orient) = keys
            .iter()
            .map(|&at| ((own.moments[at].frame, roots[at].0.into()), (own.moments[at].frame, roots[at].1.into())))
            .unzip();
        let scale = vec![(0.0, Value::tuple(Kind::FLOAT3, [own.scale; 3]))];
        let operations = [("translate", translate), ("orient", orient), ("scale", scale)];
        let (transform, own_from_model) = match &self.rig.asset {
            Some(asset) => {
                let [translate, orient, scale] = operations;
                let bind = ("transform:walla", vec![(0.0, asset.placement())]);
                (placed([translate, orient, scale, bind]), asset.origin.model_from_bind.inverse())
            }
            None => (placed(operations), self.rig.space.matrix()),
        };
        let extent = |room: Aabb| Value::from(room.transformed(&own_from_model.as_affine3a()));
        let extents = match tolerance > 0.0 {
            true => vec![(0.0, extent(whole.grown(tolerance / own.scale)))],
            false => own.moments.iter().zip(rooms).map(|(at, room)| (at.frame, extent(room))).collect(),
        };
        Prim::def(type_name, &self.name)
            .shown_as(&self.crowd.roster().name(self.framing.id))
            .with(transform)
            .with((type_name == "SkelRoot").then(|| Attribute::changing("extent", extents)))
            .with(visibility(life(self.crowd, self.framing.id), self.frames))
            .with(self.primvars())
    }

    /// Its box in its own space at each moment.
    fn rooms(&self, own: &Performance) -> Vec<Aabb> {
        let mut boxes = self.rig.body.joint_bounds().to_vec();
        if let Some((other, _)) = self.crowd.look_of(self.framing.id).toward {
            boxes.iter_mut().zip(other.body.joint_bounds()).for_each(|(own, &other)| *own = own.union(other));
        }
        let room = |moment| {
            let moved = own.agent_from_rest(moment).zip(&boxes).filter(|joint| !joint.1.is_empty());
            moved.fold(Aabb::EMPTY, |all, (moved, bounds)| all.union(bounds.transformed(&moved.matrix())))
        };
        own.moments.iter().map(room).collect()
    }

    /// Its animation's blend shapes. With a tolerance, those that never show are left out.
    fn weights(&self, own: &Performance) -> Vec<Attribute> {
        let Framing { level, tolerance, .. } = self.framing;
        let (tolerance, reaches) = (tolerance / own.scale, &self.rig.reaches[level]);
        let reaches: Vec<f32> = own.morphs.iter().map(|&morph| reaches.get(morph).copied().unwrap_or(0.0)).collect();
        let keys = keys::of_weights(own, &reaches, tolerance);
        let shows = |&at: &usize| {
            tolerance == 0.0 || own.moments.iter().any(|it| it.weights[at].abs() * reaches[at] > tolerance)
        };
        let tokens = |at: usize| self.rig.shape_names[own.morphs[at]].iter().map(move |token| (at, token));
        let shown: Vec<_> = (0..own.morphs.len()).filter(shows).flat_map(tokens).collect();
        if shown.is_empty() {
            return Vec::new();
        }
        let sample = |&key: &usize| {
            (own.moments[key].frame, Value::floats(shown.iter().map(|&(at, _)| own.moments[key].weights[at])))
        };
        vec![
            Attribute::uniform("blendShapes", Value::tokens(shown.iter().map(|shape| shape.1))),
            Attribute::sampled("blendShapeWeights", keys.iter().map(sample).collect()),
        ]
    }
}

/// For something with a birth and a death, as frames, if it has either.
pub fn visibility([birth, death]: [Option<f64>; 2], frames: FrameRange) -> Option<Attribute> {
    let at =
        |frame: f64| (frame, Value::token(if is_alive([birth, death], frame) { "inherited" } else { "invisible" }));
    let start = f64::from(frames.first) - 1.0;
    let mut changes: Vec<f64> = birth.into_iter().chain(death).filter(|&frame| frame > start).collect();
    changes.push(start);
    changes.sort_by(f64::total_cmp);
    changes.dedup();
    birth.or(death).map(|_| Attribute::changing("visibility", changes.into_iter().map(at).collect()))
}
