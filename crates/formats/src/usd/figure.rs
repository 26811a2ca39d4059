//! A skeleton with its meshes and its animations, as a character.

use glam::{DAffine3, DVec3};
use walla_anim::{Curve, MorphCurve, RawClip};
use walla_base::{Diagnostics, Result, Space, limits};
use walla_rig::{Character, Skin, SkinnedMesh};

use super::layer::turn;
use super::materials::Materials;
use super::places::{Places, held};
use super::stage::{Prim, Stage};
use super::{meshes, origin, skins};
use crate::drivers;
use crate::graph::{Graph, Joints, Kind, Node, Part, invertible};

const TRACKS: [&str; 4] = ["translations", "rotations", "scales", "blendShapeWeights"];

/// The prims of one character.
pub(super) struct Figure<'a> {
    pub stage: &'a Stage,
    /// A Skeleton, or the SkelAnimation of a file that has none. Without one, its meshes are rigid.
    pub skeleton: Option<Prim<'a>>,
    pub meshes: Vec<Prim<'a>>,
    /// Each makes a clip. None stands for the motion of its transforms alone.
    pub animations: Vec<Option<Prim<'a>>>,
}

/// A skeleton's joints, in its order.
#[derive(Default)]
pub(super) struct Bones {
    pub paths: Vec<String>,
    parents: Vec<Option<usize>>,
    /// parent_from_joint.
    rest: Vec<DAffine3>,
    /// world_from_joint when the meshes were bound.
    pub bind: Vec<DAffine3>,
}

/// parent_from_joint for each of an animation's joints, or none if it has no transforms.
fn pose(animation: Prim, time: f64) -> Result<Vec<DAffine3>> {
    let [places, scales] = ["translations", "scales"].map(|name| animation.tuples::<3>(name, time));
    let (places, scales, turns) = (places?, scales?, animation.tuples("rotations", time)?);
    if places.len() != turns.len() || !scales.is_empty() && scales.len() != turns.len() {
        return Err(
            animation.error(format!("its translations, rotations and scales are not equally many at time {time}"))
        );
    }
    let joint = |at: usize| {
        let scale = invertible(scales.get(at).map_or(DVec3::ONE, |&scale| scale.into()));
        DAffine3::from_scale_rotation_translation(scale, turn(turns[at]), places[at].into())
    };
    Ok((0..turns.len()).map(joint).collect())
}

impl Bones {
    fn read(prim: Prim, time: f64) -> Result<Self> {
        let paths = prim.words("joints")?;
        limits::JOINTS.check(paths.len() as u64).map_err(|error| error.or_at(&prim.place()))?;
        let parent =
            |path: &String| path.rmatch_indices('/').find_map(|(at, _)| paths.iter().position(|it| *it == path[..at]));
        let parents: Vec<_> = paths.iter().map(parent).collect();
        if let Some(early) = (0..paths.len()).find(|&at| parents[at].is_some_and(|parent| parent > at)) {
            return Err(prim.error(format!("the joint {:?} comes before its parent", paths[early])));
        }
        let mut bind = prim.matrices("bindTransforms", time)?;
        let mut rest =
            if prim.kind() == "Skeleton" { prim.matrices("restTransforms", time)? } else { pose(prim, time)? };
        let fits = |list: &[DAffine3]| list.is_empty() || list.len() == paths.len();
        if !fits(&bind) || !fits(&rest) || bind.len() + rest.len() < paths.len() {
            let (joints, bind, rest) = (paths.len(), bind.len(), rest.len());
            return Err(prim.error(format!("it has {joints} joints, but {bind} bind and {rest} rest transforms")));
        }
        for at in bind.len()..paths.len() {
            bind.push(parents[at].map_or(rest[at], |parent| bind[parent] * rest[at]));
        }
        rest.extend(
            (rest.len()..paths.len())
                .map(|at| parents[at].map_or(bind[at], |parent| bind[parent].inverse() * bind[at])),
        );
        Ok(Self { paths, parents, rest, bind })
    }
}

impl<'a> Figure<'a> {
    /// A skeleton with those of some prims that it deforms, and the animation that is bound to it.
    pub fn of(skeleton: Prim<'a>, meshes: Vec<Prim<'a>>) -> Self {
        let animation = skeleton.inherited_target("skel:animationSource").filter(|it| it.kind() == "SkelAnimation");
        Self { stage: skeleton.stage, skeleton: Some(skeleton), meshes, animations: vec![animation] }
    }

    fn is_skinned(&self, mesh: Prim) -> bool {
        self.skeleton.is_some() && mesh.holder_of(skins::JOINT_INDICES).is_some()
    }

    /// The prims whose transforms matter: the skeleton, and then each mesh that has no weights.
    fn carriers(&self) -> impl Iterator<Item = Prim<'a>> {
        let rigid = self.meshes.iter().copied().filter(|&mesh| !self.is_skinned(mesh));
        std::iter::once(self.skeleton.unwrap_or(self.stage.root())).chain(rigid)
    }

    /// The times of every sample that moves it in one of its animations.
    pub fn times(&self, animation: Option<Prim>) -> Vec<f64> {
        let tracks = animation.into_iter().flat_map(|prim| TRACKS.map(|name| prim.times(name)));
        tracks.chain(self.carriers().flat_map(Prim::lineage).map(Prim::move_times)).flatten().collect()
    }

    /// Its clips keep within the stage's range if `is_trimmed`.
    pub fn read(
        &self,
        materials: &mut Materials,
        is_trimmed: bool,
        diagnostics: &mut Diagnostics,
    ) -> Result<Character> {
        let start = [self.stage.header().number("startTimeCode").filter(|it| it.is_finite()).unwrap_or(0.0)];
        let bones = self.skeleton.map(|prim| Bones::read(prim, start[0])).transpose()?.unwrap_or_default();
        // The joints come first, and the carriers after them.
        let (count, mut places) = (bones.paths.len(), Places::within(self.stage.root(), &start));
        let joint = |(path, &rest): (&String, &DAffine3)| Node {
            name: path.rsplit('/').next().unwrap_or_default().to_owned(),
            label: format!("joint {path}"),
            parent_from_node: rest,
            kind: Kind::Bone,
            ..Node::default()
        };
        let mut nodes: Vec<Node> = bones.paths.iter().zip(&bones.rest).map(joint).collect();
        for prim in self.carriers() {
            let (name, label, parent_from_node) = (prim.label(), prim.path().to_owned(), places.of(prim)?[0]);
            nodes.push(Node { name, label, parent_from_node, ..Node::default() });
        }
        bones.parents.iter().enumerate().for_each(|(at, parent)| nodes[parent.unwrap_or(count)].children.push(at));
        let graph = Graph::new(&self.stage.file, &self.stage.budget, nodes)?;

        let (mut parts, mut shapes, mut node) = (Vec::new(), Vec::new(), count);
        for &prim in &self.meshes {
            let mesh = meshes::read(prim, start[0], materials, diagnostics)?;
            let (points, mut part, mut morphs) = (mesh.points().len(), Part::default(), Vec::new());
            for (name, shape) in skins::shapes(prim, diagnostics)? {
                morphs.extend(skins::morphs(&name, shape, points)?);
                shapes.push((name, shape));
            }
            let skin = if self.is_skinned(prim) {
                let bind_from_mesh = prim.geom_bind(start[0])?;
                part.joints = bones.bind.iter().map(|bind| bind.inverse() * bind_from_mesh).enumerate().collect();
                (part.node, part.dual) = (count, vec![1.0; if prim.is_dual()? { points } else { 0 }]);
                skins::weights(prim, points, &bones.paths, start[0], diagnostics)?
            } else {
                node += 1;
                part.node = node;
                Skin::rigid(points)
            };
            parts.push(Part { mesh: SkinnedMesh::from_points(mesh, skin, morphs), ..part });
        }
        let (mut character, joints) = graph.character(parts, diagnostics)?;
        for &animation in &self.animations {
            let mut clip = self.clip(animation, (&bones, &joints), is_trimmed)?;
            character.drive_in_betweens(&mut clip);
            character.clips.extend((animation.is_some() || clip.duration > 0.0).then_some(clip));
        }
        let shapes = origin::merge_shapes(&mut character, &shapes);
        if self.carriers().count() == 1 {
            character.origin = origin::find(self, (&bones, &joints), &character, shapes, &materials.paths)?;
        }
        let metres_per_unit = self.stage.metres_per_unit().unwrap_or(super::USUAL_UNIT);
        character.playback.space = Some(Space { metres_per_unit, up: self.stage.up() });
        character.playback.rate = Some(self.stage.rate());
        if let Some(prim) = self.skeleton
            && let Some(text) = prim.word(drivers::USD_KEY)?
        {
            drivers::read(&text, &mut character, prim.place(), diagnostics);
        }
        Ok(character)
    }

    fn clip(&self, animation: Option<Prim>, (bones, joints): (&Bones, &Joints), is_trimmed: bool) -> Result<RawClip> {
        let (keyed, per_second) = (self.times(animation), self.stage.codes_per_second());
        let seconds = self.stage.frames(&keyed, is_trimmed)?.with_subframes(keyed.iter().map(|code| code / per_second));
        let codes: Vec<f64> = seconds.iter().map(|seconds| seconds * per_second).collect();
        let times: Vec<f32> = seconds.iter().map(|time| (time - seconds[0]) as f32).collect();
        let mut places = Places::within(self.stage.root(), &codes);
        let carried: Vec<_> = self.carriers().map(|prim| places.of(prim)).collect::<Result<_>>()?;
        let animation = animation.unwrap_or(self.stage.root());
        let in_skeleton = |path: String| bones.paths.iter().position(|other| *other == path);
        let animated: Vec<_> = animation.words("joints")?.into_iter().map(in_skeleton).collect();

        let mut fault = Ok(());
        let mut clip = joints.sampled_clip(&times, |at| {
            let mut locals: Vec<_> =
                bones.rest.iter().copied().chain(carried.iter().map(|own| held(own, at))).collect();
            match pose(animation, codes[at]) {
                Ok(own) if own.is_empty() || own.len() == animated.len() => {
                    animated
                        .iter()
                        .zip(own)
                        .filter_map(|(joint, own)| Some(((*joint)?, own)))
                        .for_each(|(joint, own)| locals[joint] = own);
                }
                Ok(own) => {
                    fault =
                        Err(animation.error(format!("it has {} joints, but {} transforms", animated.len(), own.len())))
                }
                Err(error) => fault = Err(error),
            }
            joints.graph.to_model(locals)
        })?;
        fault?;
        let weights: Vec<_> =
            codes.iter().map(|&code| animation.value("blendShapeWeights", code)).collect::<Result<_>>()?;
        for (at, morph) in animation.words("blendShapes")?.into_iter().enumerate() {
            let values: Vec<f32> =
                weights.iter().map(|all| all.numbers().get(at).map_or(0.0, |&it| it as f32)).collect();
            if !values.iter().all(|weight| weight.is_finite()) {
                return Err(animation.error(format!("a weight of {morph:?} is not a number")));
            }
            if values.iter().any(|&weight| weight != 0.0) {
                clip.morphs.push(MorphCurve { morph, weight: Curve::through(&times, values, |a, b| a == b) });
            }
        }
        let (rate, is_dense) = (self.stage.rate(), 2 * animation.times("rotations").len() > times.len());
        let rate = (is_dense && walla_anim::is_capture(rate, clip.duration.into())).then_some(rate as f32);
        Ok(RawClip { name: animation.label(), start: seconds[0], rate, ..clip })
    }
}
