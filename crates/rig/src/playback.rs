//! Plays a character's own clip as its file means it, with what a crowd's rigid joints leave out.

use glam::{Affine3A, DAffine3, DMat3, DQuat, DVec3, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walla_anim::{JointId, RawClip};
use walla_base::{Result, Space, limits};
use walla_geom::Sequence;

use crate::{Character, Drivers, SkinnedMesh};

/// What a character's file says of how to play it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Playback {
    /// The file's units and up axis, if it states them.
    pub space: Option<Space>,
    /// The file's frames a second, if it states them.
    pub rate: Option<f64>,
    /// The pose that the file was saved in, which need not be the rest pose.
    pub pose: RawClip,
    /// Beside the meshes as they were read, or none.
    pub deformers: Vec<Deformer>,
    /// The weights of morphs that the meshes already hold, and that have been taken off their curves.
    pub built_in: Vec<(String, f32)>,
    /// What a bake left in it.
    pub drivers: Drivers,
}

/// How one mesh follows its joints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Deformer {
    /// For each of the file's points, how much of its skinning is by dual quaternions. Empty if all is linear.
    pub dual: Vec<f32>,
    /// The mesh as it was bound, if that was in another pose than the skeleton's rest.
    pub bound: Option<Bound>,
}

/// A mesh in its own space.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    /// Its weights index `joints`.
    pub part: SkinnedMesh,
    /// Each with its joint_from_mesh.
    pub joints: Vec<(JointId, Affine3A)>,
}

impl Character {
    /// Whether most of its points ask for dual quaternions.
    pub fn is_dual(&self) -> bool {
        let dual: f32 = self.playback.deformers.iter().flat_map(|deformer| &deformer.dual).sum();
        2.0 * dual > self.meshes.iter().map(|part| part.mesh.points().len()).sum::<usize>() as f32
    }

    /// Its meshes on each of the file's frames that a clip spans, at `rate` frames a second.
    pub fn sequence(&self, clip: &RawClip, rate: f64) -> Result<Sequence> {
        let [first, last] = [0.0, clip.duration].map(|seconds| ((clip.start + f64::from(seconds)) * rate).round());
        let frames = ((last - first) as u64).saturating_add(1);
        limits::FRAMES.check(frames)?;
        let sample = |frame: u64| self.points_at(clip, ((first + frame as f64) / rate - clip.start) as f32);
        let samples: Vec<_> = (0..frames).into_par_iter().map(sample).collect();
        let (mut meshes, mut points) = (Vec::new(), &samples[0][..]);
        for SkinnedMesh { mesh, .. } in &self.meshes {
            let (mut posed, own) = (mesh.clone(), points.split_off(..mesh.points().len()).unwrap_or_default());
            posed.positions = own.to_vec();
            mesh.polygons.iter().for_each(|polygons| polygons.spread(&mut posed.positions, 1));
            if posed.positions != mesh.positions {
                posed.compute_normals();
            }
            meshes.push(posed);
        }
        let (materials, space) = (self.materials.clone(), self.playback.space);
        Ok(Sequence { meshes, materials, space, rate, first_frame: first as i32, samples })
    }

    /// The file's points of every mesh in turn, at a time in a clip.
    pub fn points_at(&self, clip: &RawClip, seconds: f32) -> Vec<Vec3> {
        let mut posed: Vec<_> =
            clip.model_pose(&self.skeleton, seconds).iter().map(|it| it.matrix().as_daffine3()).collect();
        for stretch in &clip.stretches {
            posed[stretch.joint.index()].matrix3 *= stretch.matrix.at(seconds).as_dmat3();
        }
        let rest = self.skeleton.rest_model();
        let from_rest = posed.iter().zip(rest).map(|(posed, rest)| *posed * rest.inverse().matrix().as_daffine3());
        let (from_rest, plain): (Vec<_>, _) = (from_rest.collect(), Deformer::default());
        let mut all = Vec::new();
        for (index, part) in self.meshes.iter().enumerate() {
            let Deformer { dual, bound } = self.playback.deformers.get(index).unwrap_or(&plain);
            let tie = |&(joint, from_mesh): &(JointId, Affine3A)| posed[joint.index()] * from_mesh.as_daffine3();
            let own: Option<Vec<_>> = bound.as_ref().map(|bound| bound.joints.iter().map(tie).collect());
            let (part, moves) = (bound.as_ref().map_or(part, |bound| &bound.part), own.as_ref().unwrap_or(&from_rest));
            let screws: Vec<_> = moves.iter().filter(|_| !dual.is_empty()).map(Screw::new).collect();
            all.extend(morphed((index, part), clip, seconds).into_iter().enumerate().map(|(at, point)| {
                let (point, share) = (point.as_dvec3(), dual.get(at).map_or(0.0, |&share| f64::from(share)));
                let weights = || part.skin.of(at).map(|(joint, weight)| (joint.index(), f64::from(weight)));
                let linear: DVec3 =
                    weights().map(|(joint, weight)| moves[joint].transform_point3(point) * weight).sum();
                if share == 0.0 {
                    return linear.as_vec3();
                }
                let weighted: Vec<_> = weights().map(|(joint, weight)| (&screws[joint], weight)).collect();
                linear.lerp(Screw::blend(&weighted, point), share).as_vec3()
            }));
        }
        all
    }
}

fn morphed((index, part): (usize, &SkinnedMesh), clip: &RawClip, seconds: f32) -> Vec<Vec3> {
    let mut points = part.mesh.points().to_vec();
    for morph in &part.morphs {
        let Some(curve) = clip.morphs.iter().find(|curve| curve.morph == morph.name) else { continue };
        let apart = clip.morphs_apart.iter().find(|(mesh, own)| *mesh == index && own.morph == morph.name);
        let weight = apart.map_or(curve, |own| &own.1).weight.at(seconds);
        for (&vertex, &offset) in morph.vertices.iter().zip(&morph.position_offsets) {
            points.get_mut(vertex as usize).into_iter().for_each(|point| *point += offset * weight);
        }
    }
    points
}

/// A joint's move as a stretch, which blends linearly, and then a dual quaternion, as UsdSkel and Maya split it.
struct Screw {
    stretch: DMat3,
    real: DQuat,
    dual: DQuat,
}

impl Screw {
    fn new(moved: &DAffine3) -> Self {
        // Newton's iteration for the polar decomposition, scaled so that it settles in a few steps.
        let mut turn = moved.matrix3;
        for _ in 0..8 {
            turn /= libm::cbrt(turn.determinant());
            turn = (turn + turn.inverse().transpose()) * 0.5;
        }
        let real = if turn.is_finite() { DQuat::from_mat3(&turn).normalize() } else { DQuat::IDENTITY };
        let dual = DQuat::from_vec4((moved.translation * 0.5).extend(0.0)) * real;
        Self { stretch: DMat3::from_quat(real).transpose() * moved.matrix3, real, dual }
    }

    /// Signs follow the joint of the greatest weight.
    fn blend(weighted: &[(&Self, f64)], point: DVec3) -> DVec3 {
        let Some((pivot, _)) = weighted.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)) else { return point };
        let (mut stretched, [mut real, mut dual]) = (DVec3::ZERO, [DQuat::from_array([0.0; 4]); 2]);
        for &(screw, weight) in weighted {
            let signed = weight.copysign(screw.real.dot(pivot.real));
            stretched += screw.stretch * point * weight;
            (real, dual) = (real + screw.real * signed, dual + screw.dual * signed);
        }
        real.normalize() * stretched + (dual * real.conjugate()).xyz() * (2.0 / real.length_squared())
    }
}
