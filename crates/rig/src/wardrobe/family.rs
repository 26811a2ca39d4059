//! Fits every garment to the bodies of one topology.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rayon::prelude::*;
use walla_base::{Diagnostic, Diagnostics};
use walla_geom::{Aabb, Material, MeshPiece};

use super::binding::{Binding, Refit, Surface};
use super::layers::{Layers, Piece};
use super::press::lifts;
use super::rehearsal::Rehearsal;
use super::{Costume, Rack};
use crate::part::Cover;
use crate::simplify::Simplifier;
use crate::topology::Topology;
use crate::{Body, LEVELS, Morph, Part, SkinnedMesh, checks, share_twist_weights};

/// The height that lengths here are given for. Metres, as are the next.
const ADULT: f32 = 1.75;
/// A garment follows a morph that moves some of it by the first, with the vertices that move by the second.
const NOTICED: (f32, f32) = (5e-4, 5e-5);
/// A garment is lifted out of the skin in up to this many steps.
const INFLATIONS: usize = 6;
/// A garment keeps at least this many triangles, until it is too small to see at all.
const FEWEST_TRIANGLES: f64 = 40.0;

/// What one body gains.
#[derive(Default)]
pub(super) struct Addition {
    materials: Vec<Material>,
    parts: Vec<(Part, Vec<Morph>)>,
    /// Each with the name of the part that is covered, and that of the part that covers it.
    covers: Vec<(String, String, Vec<u64>)>,
}

impl Addition {
    pub fn add_to(self, body: &mut Body) {
        body.materials.extend(self.materials);
        for (mut part, morphs) in self.parts {
            part.add_morphs(&morphs, &mut body.morph_names);
            body.parts.push(part);
        }
        for (inner, outer, vertices) in self.covers {
            let Some(by) = body.parts.iter().rposition(|part| part.name() == outer) else { continue };
            let is_inner =
                |part: &&mut Part| part.name() == inner && part.positions.len().div_ceil(64) == vertices.len();
            body.parts
                .iter_mut()
                .rfind(is_inner)
                .into_iter()
                .for_each(|part| part.covers.push(Cover { by, vertices: vertices.clone() }));
        }
    }
}

/// A garment on a family's skeleton, with its materials numbered from the first that garments have.
struct Garment {
    mesh: SkinnedMesh,
    /// Which of the surfaces it is tied to.
    surface: usize,
    is_borrowed: bool,
}

struct Family<'a> {
    bodies: Vec<&'a Body>,
    /// Each body's skin, if any of it is always there.
    skins: Vec<&'a Part>,
    size: f32,
    costume: &'a dyn Costume,
}

fn size_of(points: &[Vec3]) -> f32 {
    Aabb::around(points.iter().copied()).size().max_element().max(1e-6) / ADULT
}

fn area(points: &[Vec3], triangles: &[[u32; 3]]) -> f64 {
    let corners = triangles.iter().map(|ids| ids.map(|id| points[id as usize]));
    corners.map(|[a, b, c]| f64::from((b - a).cross(c - a).length())).sum()
}

/// `members` are kin, and `poses` are the first one's.
pub(super) fn fit(
    all: &[Body],
    (members, poses): (&[usize], &[Vec<Affine3A>]),
    racks: &[Rack],
    costume: &dyn Costume,
    diagnostics: &mut Diagnostics,
) -> Vec<Addition> {
    let bodies: Vec<&Body> = members.iter().map(|&member| &all[member]).collect();
    let skin = Some(bodies[0].largest()).filter(|part| costume.slot(part.name()).is_none());
    let like = |body: &&'_ Body| body.parts.iter().position(|part| skin.is_some_and(|skin| skin.is_like(part)));
    let skins = bodies.iter().filter_map(|&body| Some(&body.parts[like(&body)?])).collect();
    let size = size_of(&bodies[0].parts.iter().flat_map(|part| part.positions.iter().copied()).collect::<Vec<_>>());
    let family = Family { bodies, skins, size, costume };

    let (mut surfaces, mut garments, mut materials) = (Vec::new(), Vec::new(), Vec::<Material>::new());
    for rack in racks {
        let own = rack.modelled_on(members);
        let mannequin = skin
            .and_then(|skin| rack.mannequin(skin, racks.iter()))
            .map(|own| [&own.mesh.positions[..], &own.mesh.normals]);
        let shape =
            mannequin.or_else(|| family.skins.get(own.unwrap_or(0)).map(|skin| [&skin.positions[..], &skin.normals]));
        surfaces.extend(skin.zip(shape).map(|(skin, shape)| Surface::new(shape, skin.weights(), size_of(shape[0]))));
        let (skeleton, is_borrowed) = (&family.bodies[0].skeleton, mannequin.is_none() && own.is_none());
        let known = garments.len();
        for &garment in rack.garments.iter().filter(|_| !(rack.is_bespoke && is_borrowed)) {
            let offered = &rack.character.meshes[garment].mesh;
            let is_same = |part: &Part| {
                part.name() == offered.name && part.has_topology(offered.positions.len(), &offered.triangles)
            };
            let is_own = family.bodies.iter().all(|body| body.parts.iter().any(is_same));
            let Some(mut mesh) = rack.rehang(garment, skeleton).filter(|_| !is_own) else { continue };
            if is_borrowed || skin.is_none() {
                rack.stretch(&mut mesh, skeleton);
            }
            share_twist_weights(skeleton, &mut mesh);
            checks::settle(&mut mesh);
            surfaces.last().filter(|_| is_borrowed).into_iter().for_each(|surface| inflate(&mut mesh, surface));
            for piece in &mut mesh.mesh.pieces {
                let wanted = &rack.character.materials[piece.material as usize];
                piece.material = materials.iter().position(|known| known == wanted).unwrap_or(materials.len()) as u32;
                materials.extend((piece.material as usize == materials.len()).then(|| wanted.clone()));
            }
            garments.push(Garment { mesh, surface: surfaces.len().saturating_sub(1), is_borrowed });
        }
        if is_borrowed && skin.is_some() && garments.len() > known {
            let cause = format!("these parts are only stretched to {}, which may show", family.bodies[0].name);
            let hint =
                "for a close fit, put the body that they were modelled on in their file, with this one's topology";
            diagnostics.push(Diagnostic::warning(cause).at(rack.place.clone()).hint(hint));
        }
    }
    garments
        .par_iter_mut()
        .for_each(|own| surfaces.get(own.surface).into_iter().for_each(|on| family.let_out(&mut own.mesh, on, poses)));
    let bindings: Vec<_> =
        garments.par_iter().map(|own| Some(Binding::new(surfaces.get(own.surface)?, &own.mesh))).collect();
    let layers = family.layers(&garments, &bindings, &materials);
    let fitted =
        (0..garments.len()).into_par_iter().map(|at| family.fitted(&garments[at], bindings[at].as_ref(), &layers, at));
    let mut fitted: Vec<_> = fitted.map(Vec::into_iter).collect();
    let addition = |_| Addition {
        materials: materials.clone(),
        parts: fitted.iter_mut().filter_map(Iterator::next).collect(),
        covers: layers.covers.clone(),
    };
    members.iter().map(addition).collect()
}

impl Family<'_> {
    /// Tries a garment on the first body, and changes it where that would walk through it.
    fn let_out(&self, garment: &mut SkinnedMesh, surface: &Surface, poses: &[Vec<Affine3A>]) {
        if garment.skin.influences == 1 || poses.is_empty() {
            return;
        }
        let (binding, SkinnedMesh { mesh, skin: weights, .. }) = (Binding::new(surface, garment), &*garment);
        let points = self.on_first(garment, Some(&binding));
        let (skin, size) = (self.skins[0], self.size);
        let rehearsal =
            Rehearsal { skin, points: &points, triangles: &mesh.triangles, weights, binding: &binding, size };
        if let Some((weights, offsets)) = rehearsal.run(poses) {
            garment.skin = weights;
            checks::settle(garment);
            displace(garment, &offsets);
        }
    }

    /// How all the parts lie on the first body: its own, then the garments.
    fn layers(&self, garments: &[Garment], bindings: &[Option<Binding>], materials: &[Material]) -> Layers {
        let worn = |(garment, binding): (&Garment, &Option<Binding>)| self.on_first(&garment.mesh, binding.as_ref());
        let (first, points): (_, Vec<_>) = (self.bodies[0], garments.par_iter().zip(bindings).map(worn).collect());
        let is_cut = |pieces: &[MeshPiece], all: &[Material]| {
            pieces.iter().any(|piece| all[piece.material as usize].alpha_cutoff.is_some())
        };
        let own = first.parts.iter().map(|part| Piece {
            name: part.name(),
            points: &part.positions,
            faces: (part.triangles(), part.weights()),
            binding: None,
            is_cut: is_cut(&part.topology().levels[0].pieces, &first.materials),
            is_borrowed: false,
            is_skin: self.skins.first().is_some_and(|&skin| std::ptr::eq(skin, part)),
        });
        let added = garments.iter().zip(bindings).zip(&points).map(|((own, binding), points)| Piece {
            name: &own.mesh.mesh.name,
            points,
            faces: (&own.mesh.mesh.triangles, &own.mesh.skin),
            binding: binding.as_ref(),
            is_cut: is_cut(&own.mesh.mesh.pieces, materials),
            is_borrowed: own.is_borrowed,
            is_skin: false,
        });
        Layers::new(&own.chain(added).collect::<Vec<_>>(), self.costume, self.size)
    }

    /// A garment's points on the first body.
    fn on_first(&self, garment: &SkinnedMesh, binding: Option<&Binding>) -> Vec<Vec3> {
        let change = binding.map(|binding| binding.refit(&self.skins[0].positions).change());
        let mut points = garment.mesh.positions.clone();
        points.iter_mut().zip(change.into_iter().flatten()).for_each(|(point, change)| *point += change);
        points
    }

    /// A garment on each body in turn.
    fn fitted(
        &self,
        garment: &Garment,
        binding: Option<&Binding>,
        layers: &Layers,
        index: usize,
    ) -> Vec<(Part, Vec<Morph>)> {
        let mut topologies: Vec<(usize, Arc<Topology>)> = Vec::new();
        let (coarse, index) = (self.coarse(&garment.mesh), self.bodies[0].parts.len() + index);
        let on = |(at, body): (usize, &&Body)| {
            let first_material = body.materials.len();
            if topologies.iter().all(|known| known.0 != first_material) {
                let mut topology = Topology::new(&garment.mesh, coarse.iter().cloned());
                topology
                    .levels
                    .iter_mut()
                    .flat_map(|level| &mut level.pieces)
                    .for_each(|piece| piece.material += first_material as u32);
                topologies.push((first_material, Arc::new(topology)));
            }
            let (mut own, skin) = (garment.mesh.clone(), self.skins.get(at));
            own.morphs.extend(layers.presses[index].iter().cloned());
            if let Some((binding, &skin)) = binding.zip(skin) {
                let refit = binding.refit(&skin.positions);
                reshape(&mut own, &refit);
                let followed = self.followed((body, skin), (binding, &refit), &layers.over_skin[index]);
                let lacking: Vec<_> =
                    followed.filter(|new| own.morphs.iter().all(|known| known.name != new.name)).collect();
                own.morphs.extend(lacking);
            }
            let topology =
                topologies.iter().find(|known| known.0 == first_material).unwrap_or(&topologies[0]).1.clone();
            (Part::new(topology, own.mesh.positions, own.mesh.normals), own.morphs)
        };
        self.bodies.iter().enumerate().map(on).collect()
    }

    /// A garment's coarse levels, with triangles about as large as those of the body's.
    fn coarse(&self, garment: &SkinnedMesh) -> Vec<crate::topology::Faces> {
        let (body, mesh) = (self.bodies[0], &garment.mesh);
        let count = |level: usize| {
            body.parts.iter().map(|part| part.topology().levels[level].triangles.len() as f64).sum::<f64>()
        };
        let share = area(&mesh.positions, &mesh.triangles)
            / body.parts.iter().map(|part| area(&part.positions, part.triangles())).sum::<f64>();
        let plain = vec![
            Material::plain("", Vec3::ONE);
            mesh.pieces.iter().map(|piece| piece.material as usize + 1).max().unwrap_or(0)
        ];
        let mut simplifier = Simplifier::new(std::slice::from_ref(garment), &plain);
        simplifier.wearer = Some(self.size / size_of(&mesh.positions));
        let aim = |level| (count(level) * share.max(mesh.triangles.len() as f64 / count(0))).max(FEWEST_TRIANGLES);
        (1..LEVELS).flat_map(|level| simplifier.toward(aim(level))).collect()
    }

    /// The morphs of a body's skin as they move a garment. Those of a performance move only what lies over them, so a
    /// beard goes with the jaw, and spectacles do not wince.
    fn followed<'a>(
        &'a self,
        (body, skin): (&'a Body, &'a Part),
        (binding, refit): (&'a Binding, &'a Refit),
        over_skin: &'a [bool],
    ) -> impl Iterator<Item = Morph> {
        body.morph_names.iter().enumerate().filter_map(move |(id, name)| {
            let moved = || skin.shifts_of(id).flat_map(|shift| shift.offsets());
            let is_under = |vertex: usize| over_skin.get(vertex) == Some(&true) && !name.to_lowercase().contains("eye");
            let is_look = self.costume.range(name).is_some();
            let least = NOTICED.0 * self.size;
            moved().find(|&(at, offset)| offset.length() > least && binding.hears(at) && (is_look || is_under(at)))?;
            let mut change = vec![Vec3::ZERO; skin.positions.len()];
            moved().for_each(|(vertex, offset)| change[vertex] += offset);
            let offsets = refit.follow(&change);
            offsets
                .iter()
                .any(|offset| offset.length() > least)
                .then(|| Morph::sparse(name, &offsets, NOTICED.1 * self.size))
        })
    }
}

/// Moves each vertex, and turns its normal as its triangles turn.
fn displace(garment: &mut SkinnedMesh, offsets: &[Vec3]) {
    let morphs = std::mem::replace(&mut garment.morphs, vec![Morph::sparse("", offsets, 0.0)]);
    garment.add_normal_offsets();
    for change in std::mem::replace(&mut garment.morphs, morphs) {
        for ((&vertex, position), normal) in
            change.vertices.iter().zip(change.position_offsets).zip(change.normal_offsets)
        {
            garment.mesh.positions[vertex as usize] += position;
            garment.mesh.normals[vertex as usize] += normal;
        }
    }
}

/// Lifts a garment that was modelled on another topology out of the skin.
fn inflate(garment: &mut SkinnedMesh, surface: &Surface) {
    for _ in 0..INFLATIONS {
        let Some(offsets) = lifts(garment, surface) else { return };
        displace(garment, &offsets);
    }
}

/// Moves a garment onto a body, with its morphs.
fn reshape(garment: &mut SkinnedMesh, refit: &Refit) {
    displace(garment, &refit.change());
    for Morph { vertices, position_offsets, .. } in &mut garment.morphs {
        let offsets = vertices.iter().zip(position_offsets);
        offsets.for_each(|(&vertex, offset)| *offset = refit.turned(vertex as usize, *offset));
    }
}
