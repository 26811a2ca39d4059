//! One character by itself, with its skin and its clip.

use std::path::Path;

use glam::{DAffine3, Vec3};
use walla_anim::{Curve, JointId, MorphCurve, RawClip, Rigid, Skeleton};
use walla_base::files::{self, AtomicFile};
use walla_base::{Diagnostic, Diagnostics, FrameRange, Place, Result, Space};
use walla_crowd::{AgentId, Crowd};
use walla_formats::drivers;
use walla_host::names::identifiers;
use walla_rig::{Character, Deformer, Morph, SkinnedMesh};

use crate::costume::Costume;
use crate::framing::Framing;
use crate::gltf;
use crate::materials::Bindings;
use crate::meshes::Surface;
use crate::puppet::Puppet;
use crate::rigs::{ANIMATION, OWN_MATERIALS, SKELETON};
use crate::skel::{SKEL_BINDING, bind_skin, joint_paths, pose_samples, pose_values, shape_prim, skeleton_prim};
use crate::space::StageSpace;
use crate::textures::Textures;
use crate::tracks::{Timing, Track};
use crate::usd::{self, Attribute, Kind, Prim, Value};

/// A character with its first clip, which has a key on each frame.
pub struct KeyedCharacter<'a> {
    pub character: &'a Character,
    /// Beside its joints.
    pub tracks: Vec<Track>,
    pub frames: FrameRange,
    pub timing: Timing,
    still: Curve<f32>,
}

impl<'a> KeyedCharacter<'a> {
    pub fn new(character: &'a Character) -> Self {
        let (clip, skeleton) = (&character.clips[0], &character.skeleton);
        let track = |joint: JointId| {
            let (rest, own) = (skeleton[joint].rest, clip.joints.iter().find(|curves| curves.joint == joint));
            Track {
                translation: own.and_then(|own| own.translation.clone()).unwrap_or(Curve::held(rest.translation)),
                rotation: own.and_then(|own| own.rotation.clone()).unwrap_or(Curve::held(rest.rotation)),
            }
        };
        let fps = character.playback.rate.unwrap_or(clip.rate.unwrap_or(1.0).into());
        let [first, count] = [clip.start, clip.duration.into()].map(|seconds| (seconds * fps).round() as i32);
        let (frames, timing) = (FrameRange { first, last: first + count }, Timing { first: first.into(), fps });
        Self { character, tracks: skeleton.ids().map(track).collect(), frames, timing, still: Curve::held(0.0) }
    }

    /// A morph's weight.
    pub fn curve(&self, morph: &str) -> &Curve<f32> {
        self.character.clips[0].morphs.iter().find(|own| own.morph == morph).map_or(&self.still, |own| &own.weight)
    }

    fn animation(&self) -> Prim {
        let (skeleton, names) = (&self.character.skeleton, self.character.morph_names());
        let times = || self.frames.iter().map(|frame| (f64::from(frame), self.timing.time(frame.into())));
        let pose = |time: f32| pose_values(&self.tracks.iter().map(|track| track.at(time)).collect::<Vec<_>>());
        let curves: Vec<_> = names.iter().map(|name| self.curve(name)).collect();
        let weights = times().map(|(frame, time)| (frame, Value::floats(curves.iter().map(|curve| curve.at(time)))));
        let shapes = [
            Attribute::uniform("blendShapes", Value::tokens(&names)),
            Attribute::changing("blendShapeWeights", weights.collect()),
        ];
        Prim::def("SkelAnimation", ANIMATION)
            .shown_as(&self.character.clips[0].name)
            .with([Attribute::uniform("joints", Value::tokens(joint_paths(skeleton)))])
            .with(pose_samples(times().map(|(frame, time)| (frame, pose(time)))))
            .with([Attribute::new("scales", Value::vectors(Kind::HALF3, vec![Vec3::ONE; skeleton.len()]))])
            .with(shapes.into_iter().filter(|_| !names.is_empty()))
    }

    fn write_usd(&self, path: &Path) -> Result<()> {
        let Character { skeleton, meshes, materials, playback, .. } = self.character;
        let (space, mut textures) = (StageSpace::new(Space::default()), Textures::beside(path));
        let bindings =
            Bindings::new(materials, format!("/World/{OWN_MATERIALS}"), meshes.iter().map(|part| &part.mesh));
        let joints = identifiers(skeleton.joints().iter().map(|joint| joint.name.as_str()), &[]);
        let text = drivers::text(&playback.drivers, &joints).map(|text| Value::word(Kind::STRING, &text));
        let mut bones = skeleton_prim(skeleton, skeleton.rest_model(), space);
        bones.attributes.extend(text.map(|text| Attribute::uniform(drivers::USD_KEY, text)));
        bones.bind(SKEL_BINDING, "skel:animationSource", format!("/World/{ANIMATION}"));
        let mut root = Prim::def("SkelRoot", "World").shown_as(&self.character.name).holding([bones, self.animation()]);
        root.bind(SKEL_BINDING, "skel:skeleton", format!("/World/{SKELETON}"));
        let names =
            identifiers(meshes.iter().map(|part| part.mesh.name.as_str()), &[SKELETON, ANIMATION, OWN_MATERIALS]);
        for (SkinnedMesh { mesh, skin, morphs }, name) in meshes.iter().zip(names) {
            let surface = Surface::new(mesh.clone(), 0, &bindings);
            let mut prim = surface.prim(&name, &bindings, space);
            bind_skin(&mut prim, (&surface, skin), DAffine3::IDENTITY);
            let taken: Vec<_> = prim.children.iter().map(|child| child.name.as_str()).collect();
            let shapes = identifiers(morphs.iter().map(|morph| morph.name.as_str()), &taken);
            if !morphs.is_empty() {
                let targets = shapes.iter().map(|shape| format!("/World/{name}/{shape}"));
                prim.attributes
                    .push(Attribute::uniform("skel:blendShapes", Value::tokens(morphs.iter().map(|it| &it.name))));
                prim.relationships.push(("skel:blendShapeTargets", targets.collect()));
            }
            let shape = |(morph, name): (&Morph, &String)| shape_prim(name, &[morph], &surface, DAffine3::IDENTITY);
            root.children.push(prim.holding(morphs.iter().zip(&shapes).map(shape)));
        }
        root.children.push(bindings.scope(|_| None, &mut textures));
        let mut file = AtomicFile::create(path)?;
        usd::write_whole(&mut file, path, (Space::default(), self.timing.fps), self.frames, root)?;
        textures.commit_with(file)
    }
}

/// Fails unless a character can be written to a file of this name.
pub fn check_character(path: &Path) -> Result<()> {
    if usd::is_layer(path) || ["glb", "gltf"].contains(&files::extension(path).as_str()) {
        return Ok(());
    }
    let error = Diagnostic::error("Walla cannot write a rig to this kind of file").at(Place::file(path));
    Err(error.hint("end its name with .glb, .gltf, .usdc or .usda").into())
}

/// Writes a character in metres with Y up, and its first clip, which has a key on each frame. Its skin is linear.
pub fn export_character(character: &Character, path: &Path, diagnostics: &mut Diagnostics) -> Result<()> {
    check_character(path)?;
    if usd::is_layer(path) {
        return KeyedCharacter::new(character).write_usd(path);
    }
    diagnostics.extend(gltf::write_take(&KeyedCharacter::new(character), path)?.or_at(&Place::file(path)));
    Ok(())
}

/// An agent as a character at its body's own size, with all that it does on some frames as a clip. Its root motion is left out.
pub fn as_character(crowd: &Crowd, id: AgentId, frames: FrameRange) -> Result<Character> {
    let agent = Framing::exact(id);
    let (mut puppet, costume) =
        (Puppet::sample(crowd, agent, frames, StageSpace::new(Space::default()))?, Costume::new(crowd, agent));
    let (body, timing) = (costume.body, Timing::new(crowd, frames));
    body.skeleton.to_local(&mut puppet.bind);
    let bound = body
        .skeleton
        .joints()
        .iter()
        .zip(&puppet.bind)
        .map(|(joint, &rest)| walla_anim::Joint { rest, ..joint.clone() });
    let pose =
        |frame: i32| -> Vec<Rigid> { puppet.joints.iter().map(|track| track.at(timing.time(frame.into()))).collect() };
    let mut clip = RawClip::posed(crowd.roster().name(id), timing.fps, &frames.iter().map(pose).collect::<Vec<_>>());
    let mut own =
        Character { name: body.name.clone(), skeleton: Skeleton::new(bound.collect())?, ..Character::default() };
    for part in costume.parts() {
        let mut mesh = costume.mesh(part);
        for (morph, weight) in &puppet.morphs {
            let Some(shape) = costume.shape((part, &mesh), *morph) else { continue };
            if clip.morphs.iter().all(|curve| curve.morph != shape.name) {
                clip.morphs.push(MorphCurve { morph: shape.name.clone(), weight: weight.clone() });
            }
            mesh.morphs.extend((*morph >= body.morph_names().len()).then_some(shape));
        }
        let hidden = costume.hidden(part);
        if hidden.contains(&true) {
            mesh.mesh.retain(|at, _| !hidden[at]);
        }
        let dual = vec![1.0; if crowd.cast(id).wardrobe.is_dual { mesh.mesh.points().len() } else { 0 }];
        if !mesh.mesh.triangles.is_empty() {
            own.playback.deformers.push(Deformer { dual, bound: None });
            own.meshes.push(mesh);
        }
    }
    clip.start = f64::from(frames.first) / timing.fps;
    (own.materials, own.clips) = ((0..body.materials.len()).map(|at| costume.material(at)).collect(), vec![clip]);
    (own.playback.space, own.playback.rate) = (Some(Space::default()), Some(timing.fps));
    Ok(own)
}
