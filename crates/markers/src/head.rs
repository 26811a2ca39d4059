//! A head with the common face units, and how a cloud of face markers lies on it.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use glam::{Mat3, Quat, Vec3};
use rayon::prelude::*;
use walla_base::linear::System;
use walla_base::{Diagnostic, Result};
use walla_geom::{Material, Mesh, MeshPiece, Triangles};
use walla_rig::{Channel, Character, Morph, Skin, SkinnedMesh};

use crate::cloud::{centre, is_seen, spread};
use crate::linear::trust;

/// A head is what lies within this of the middle of its face. Metres.
const REACH: f32 = 0.2;
/// The cloud is tried at so many rolls, and from these places about that middle.
const ROLLS: usize = 12;
const SHIFTS: [[f32; 2]; 5] = [[0.0, 0.0], [0.025, 0.0], [-0.025, 0.0], [0.0, 0.025], [0.0, -0.025]];
/// The head may be this much smaller or larger than the actor's.
const SCALES: (f32, f32) = (0.7, 1.4);

/// The skin of a head, in metres.
pub(crate) struct Head {
    /// Its morphs are units, and have their names.
    pub skin: SkinnedMesh,
    /// For each unit, how each vertex moves.
    units: Vec<Vec<Vec3>>,
    surface: Triangles,
    /// The way that its face looks, whose middle is the origin.
    ahead: Vec3,
}

/// A turn and a scale about the cloud's middle, and where that goes.
#[derive(Clone, Copy)]
pub(crate) struct Laying {
    pub rotation: Quat,
    pub scale: f32,
    pub middle: Vec3,
}

impl Laying {
    pub fn point(self, from_middle: Vec3) -> Vec3 {
        self.middle + self.rotation * from_middle * self.scale
    }
}

impl Head {
    /// From the mesh that has most units. The character is in metres.
    pub fn new(character: &Character) -> Result<Self> {
        let is_unit = |morph: &&Morph| {
            Channel::of_morph(&morph.name).is_some_and(|own| own.1)
                && morph.position_offsets.iter().any(|own| own.length() > 0.001)
        };
        let units_of = |part: &SkinnedMesh| part.morphs.iter().filter(is_unit).count();
        let part = character.meshes.iter().max_by_key(|part| units_of(part)).filter(|part| units_of(part) >= 8);
        let lacks = || {
            Diagnostic::error("this character has no face of morphs to solve for")
                .hint("they are known by ARKit's names, such as jawOpen")
        };
        let SkinnedMesh { mesh: whole, morphs, .. } = part.ok_or_else(lacks)?;
        let mut moves = vec![vec![Vec3::ZERO; whole.positions.len()]; Channel::UNITS];
        for (morph, (unit, _)) in
            morphs.iter().filter_map(|morph| Some((morph, Channel::of_morph(&morph.name).filter(|own| own.1)?)))
        {
            morph
                .vertices
                .iter()
                .zip(&morph.position_offsets)
                .for_each(|(&at, &offset)| moves[unit.index()][at as usize] += offset);
        }
        let is_moved = |corners: &&[u32; 3]| moves.iter().any(|own| own[corners[0] as usize].length() > 0.001);
        let faces =
            whole.triangles.iter().filter(is_moved).map(|corners| corners.map(|at| whole.positions[at as usize]));
        let (mut middle, mut ahead, mut area) = (Vec3::ZERO, Vec3::ZERO, 0.0);
        for (corner, normal) in faces.map(|[a, b, c]| (a, (b - a).cross(c - a))) {
            (middle, ahead, area) = (middle + corner * normal.length(), ahead + normal, area + normal.length());
        }
        let (middle, ahead) = (middle / area, ahead.try_normalize().ok_or_else(lacks)?);

        let (mut kept, mut places) = (Vec::new(), BTreeMap::new());
        let near = whole
            .triangles
            .iter()
            .filter(|corners| corners.iter().all(|&at| whole.positions[at as usize].distance(middle) < REACH));
        let mut place = |at: u32| {
            *places.entry(at).or_insert_with(|| {
                kept.push(at as usize);
                kept.len() as u32 - 1
            })
        };
        let triangles: Vec<_> = near.map(|corners| corners.map(&mut place)).collect();
        let some = |all: &[Vec3]| kept.iter().filter_map(|&at| all.get(at).copied()).collect::<Vec<_>>();
        let (positions, pieces) = (
            some(&whole.positions).iter().map(|own| own - middle).collect(),
            vec![MeshPiece { triangles: 0..triangles.len() as u32, material: 0 }],
        );
        let mesh = Mesh {
            name: "face".into(),
            positions,
            normals: some(&whole.normals),
            triangles,
            pieces,
            ..Mesh::default()
        };
        let units: Vec<_> = moves.iter().map(|own| some(own)).collect();
        let morphs = Channel::units()
            .zip(&units)
            .map(|(unit, own)| Morph::sparse(&unit.name(), own, 1e-6))
            .filter(|own| !own.vertices.is_empty())
            .collect();
        if mesh.triangles.is_empty() {
            return Err(lacks().into());
        }
        let (surface, skin) = (Triangles::new(mesh.corners().collect()), Skin::rigid(mesh.positions.len()));
        Ok(Self { skin: SkinnedMesh { mesh, skin, morphs }, units, surface, ahead })
    }

    pub fn material() -> Material {
        Material::plain("clay", Vec3::new(0.55, 0.42, 0.35))
    }

    /// How each unit moves the skin that is nearest to a point.
    pub fn moves_at(&self, point: Vec3) -> Vec<Vec3> {
        let Some((triangle, on)) = self.surface.nearest(point, f32::MAX.sqrt()) else {
            return vec![Vec3::ZERO; Channel::UNITS];
        };
        let [a, b, c] = self.surface.corners(triangle).map(|corner| corner - on);
        let shares = Vec3::new(b.cross(c).length(), c.cross(a).length(), a.cross(b).length()) + 1e-15;
        let corners = self.skin.mesh.triangles[triangle];
        self.units
            .iter()
            .map(|own| (0..3).map(|at| own[corners[at] as usize] * shares[at]).sum::<Vec3>() / shares.element_sum())
            .collect()
    }

    /// The point of the skin that a unit moves furthest, and how it does.
    pub fn peak(&self, unit: Channel) -> (Vec3, Vec3) {
        let all = self.skin.mesh.positions.iter().copied().zip(self.units[unit.index()].iter().copied());
        all.max_by(|a, b| a.1.length().total_cmp(&b.1.length())).unwrap_or_default()
    }

    /// Lays a neutral face's markers on the skin, whichever way they point. They are given about their middle. Gives
    /// their mean distance from it too.
    pub fn lay(&self, markers: &[Vec3]) -> (Laying, f32) {
        let all: Vec<_> = markers.iter().copied().filter(|&own| is_seen(own)).collect();
        let few: Vec<_> = spread(all.len(), 40).map(|at| all[at]).collect();
        // A face is flattest from front to back.
        let scatter = all
            .iter()
            .fold(Mat3::IDENTITY * 1e-8, |sum, &own| sum + Mat3::from_cols(own * own.x, own * own.y, own * own.z))
            .inverse();
        let thinnest = (0..30).fold(Vec3::new(0.5, 0.6, 0.7), |way, _| (scatter * way).normalize_or(Vec3::Z));
        let (across, up) = self.ahead.any_orthonormal_pair();
        let start = |at: usize| {
            let (way, roll, [x, y]) = ([thinnest, -thinnest][at % 2], at / 2 % ROLLS, SHIFTS[at / 2 / ROLLS]);
            let rotation = Quat::from_axis_angle(self.ahead, TAU * roll as f32 / ROLLS as f32)
                * Quat::from_rotation_arc(way, self.ahead);
            self.settled(
                Laying { rotation, scale: 1.0, middle: across * x + up * y + self.ahead * 0.02 },
                &few,
                (10, false),
            )
        };
        let mut tried: Vec<_> = (0..2 * ROLLS * SHIFTS.len()).into_par_iter().map(start).collect();
        tried.sort_by(|a, b| a.1.total_cmp(&b.1));
        let finer: Vec<_> = tried[..8].par_iter().map(|own| self.settled(own.0, &all, (30, true))).collect();
        finer.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(tried[0])
    }

    /// Slides points along the skin toward it, for some steps.
    fn settled(&self, mut laying: Laying, points: &[Vec3], (steps, scales): (usize, bool)) -> (Laying, f32) {
        let mut mean = 0.02;
        for _ in 0..steps {
            let (mut system, mut pulls, mut errors) = (System::new(7), [0.0; 7], Vec::new());
            for point in points.iter().map(|&own| laying.point(own)) {
                let Some((triangle, on)) = self.surface.nearest(point, 1.0) else { continue };
                let ([a, b, c], arm) = (self.surface.corners(triangle), point - laying.middle);
                let normal = (point - on).try_normalize().unwrap_or((b - a).cross(c - a).normalize_or_zero());
                let row: Vec<_> = [normal, arm.cross(normal)]
                    .iter()
                    .flat_map(Vec3::to_array)
                    .chain([arm.dot(normal) * f32::from(scales)])
                    .map(f64::from)
                    .collect();
                let weight = f64::from(trust(point.distance(on), 2.0 * mean + 3e-4));
                system.add_square(&row, weight);
                walla_base::linear::add_scaled(&mut pulls, &row, weight * f64::from((on - point).dot(normal)));
                errors.push(Vec3::splat(point.distance(on)));
            }
            (0..7).for_each(|at| system.row(at)[at] += if at < 3 { 0.3 } else { 1e-3 });
            system.factored().solve(&mut pulls);
            let step = pulls.map(|own| own as f32);
            laying.middle += Vec3::from_slice(&step);
            laying.rotation = (Quat::from_scaled_axis(Vec3::from_slice(&step[3..])) * laying.rotation).normalize();
            (laying.scale, mean) =
                ((laying.scale * (1.0 + step[6])).clamp(SCALES.0, SCALES.1), centre(errors).x.min(1.0));
        }
        (laying, mean / laying.scale)
    }
}
