//! Keeps the guides of each mesh, and grows an agent's hair from them.

use std::sync::OnceLock;

use glam::{Affine3A, Vec3};
use walla_base::math::ease_between;
use walla_base::{Result, matches};
use walla_geom::{Mesh, Triangles};

use super::coat::{Coat, Lock};
use super::guides::{COLOR, Field, Guide, Guides, Maps, Skin};
use super::planter::Planter;
use super::strands::{Cut, Spine};
use super::tufts::Tufts;
use super::{Groom, GroomLevel, Growth, press};
use crate::finish::{Finish, Finisher};
use crate::{Figures, Model};

/// A hair is widened until it is this many times the error that a level of detail may have: half a pixel by default.
const WIDENING: f32 = 2.0;
/// Hair thins away to nothing between these shares of its length as its width. The surface under it has its colour.
const TOO_WIDE: [f32; 2] = [0.25, 0.5];
/// The share of the hairs, last in rank, that narrow to nothing, so that none pops as the rest are thinned.
const FADING: f32 = 0.2;

/// One mesh of a model, and the guides of each groom on it.
struct Scalp {
    mesh: Mesh,
    guides: Vec<(usize, Guides)>,
}

/// The grooms of a shot, and their guides on each mesh once a ray has needed them.
pub(crate) struct Barber<'a> {
    pub grooms: &'a [Groom],
    maps: Vec<Maps>,
    models: Vec<Groomed>,
}

/// The grooms that fit one of a model's materials, and then its meshes, part by part if it has a wardrobe.
struct Groomed(Vec<usize>, Vec<OnceLock<Vec<Scalp>>>);

/// An agent as it is to be groomed.
pub(crate) struct Sitting<'a> {
    pub figures: &'a dyn Figures,
    pub agent: usize,
    pub model: usize,
    pub finishes: &'a [Finish],
    /// Its points and normals at full detail, and what takes those to about the camera, as the shutter opens and closes.
    pub poses: [(&'a [Vec3], &'a [Vec3], Affine3A); 2],
    /// The metres by which it may stray.
    pub allowed: f32,
    pub frame: f64,
    /// Gives the triangles of another figure, about the camera.
    pub neighbour: &'a dyn Fn(usize) -> Vec<[Vec3; 3]>,
}

impl<'a> Barber<'a> {
    pub fn new(models: &[Model], finisher: &mut Finisher<'a>) -> Result<Self> {
        let grooms = finisher.styling.grooms;
        let mut maps = vec![Maps::default(); grooms.len()];
        for (groom, maps) in grooms.iter().zip(&mut maps) {
            let ids = [groom.direction_map, groom.length_map, groom.density_map, groom.color_map];
            for (at, id) in ids.into_iter().enumerate() {
                maps[at] = id.map(|id| finisher.image(id, at == COLOR)).transpose()?;
            }
        }
        let of_model = |model: &Model| {
            let fits = |&at: &usize| model.materials.iter().any(|own| matches(&grooms[at].material, &own.name));
            let own: Vec<_> = (0..grooms.len()).filter(fits).collect();
            let parts = if own.is_empty() { 0 } else { model.wardrobe.len().max(1) };
            Groomed(own, (0..parts).map(|_| OnceLock::new()).collect())
        };
        Ok(Self { grooms, maps, models: models.iter().map(of_model).collect() })
    }

    /// The first groom that no figure could have.
    pub fn idle(&self, figures: &dyn Figures) -> Option<usize> {
        let grows = |groom: &Groom, (model, own): (usize, &Model)| {
            let has_roots = |mesh: &Mesh| match &groom.growth {
                Growth::Curves(all) => Some(mesh.bounds().grown(4.0 * groom.spacing))
                    .is_some_and(|near| all.iter().any(|curve| near.contains(curve[0]))),
                _ => true,
            };
            let is_groomed = |mesh: &Mesh| {
                mesh.pieces.iter().any(|piece| self.fits(groom, (own, mesh), piece.material)) && has_roots(mesh)
            };
            figures.parts(model, 0).iter().any(|mesh| is_groomed(mesh))
        };
        (0..self.grooms.len()).find(|&at| !self.wearers(at, figures).any(|model| grows(&self.grooms[at], model)))
    }

    /// The models that have a groom's material, each with its index.
    pub fn wearers<'f>(&self, groom: usize, figures: &'f dyn Figures) -> impl Iterator<Item = (usize, &'f Model)> {
        figures.models().iter().enumerate().filter(move |own| self.models[own.0].0.contains(&groom))
    }

    fn fits(&self, groom: &Groom, (model, mesh): (&Model, &Mesh), material: u32) -> bool {
        model.materials.get(material as usize).is_some_and(|own| matches(&groom.material, &own.name))
            && (groom.parts.is_empty() || groom.parts.iter().any(|part| matches(part, &mesh.name)))
    }

    /// How far a model's hair may stand off it, unless it has none or is too small on screen to show it.
    pub fn reach(&self, model: usize, allowed: f32) -> Option<f32> {
        let own = self.models[model].0.iter().map(|&at| &self.grooms[at]);
        let shown =
            own.filter(|groom| groom.show != GroomLevel::Hairs || WIDENING * allowed < TOO_WIDE[1] * groom.length);
        shown
            .map(|groom| groom.length * (1.3 + 5.0 * groom.frizz) + 2.0 * groom.spacing + groom.curl[0])
            .reduce(f32::max)
    }

    fn scalp(&self, sitting: &Sitting, mesh: Mesh) -> Scalp {
        let (model, mut guides) = (&sitting.figures.models()[sitting.model], Vec::new());
        let fits = |groom: &Groom, material: u32| self.fits(groom, (model, &mesh), material);
        for (at, groom) in self.grooms.iter().enumerate() {
            let pieces =
                mesh.pieces.iter().filter(|own| self.grooms.iter().rposition(|it| fits(it, own.material)) == Some(at));
            let texture = |material: u32| sitting.finishes[material as usize].color_image.as_deref();
            let faces: Vec<_> = pieces
                .flat_map(|own| own.triangles.clone().map(|face| (face, own.material, texture(own.material))))
                .collect();
            if !faces.is_empty() {
                guides.push((at, Field { groom, maps: &self.maps[at], mesh: &mesh, faces }.guides()));
            }
        }
        Scalp { mesh, guides }
    }

    /// The meshes that an agent has on, each with its first vertex and its hidden triangles.
    fn worn(&self, sitting: &Sitting) -> Vec<(&Scalp, usize, Vec<bool>)> {
        let Sitting { figures, agent, model, .. } = *sitting;
        let (wardrobe, mut all) = (&figures.models()[model].wardrobe, Vec::new());
        if wardrobe.is_empty() {
            let scalps =
                || figures.parts(model, 0).into_iter().map(|mesh| self.scalp(sitting, mesh.into_owned())).collect();
            all.extend(self.models[model].1[0].get_or_init(scalps).iter().map(|scalp| (scalp, 0, Vec::new())));
        }
        for worn in if wardrobe.is_empty() { Vec::new() } else { figures.outfit(agent, 0) } {
            let (holder, part) = wardrobe[worn.part];
            let scalp = || vec![self.scalp(sitting, figures.part(holder, part, 0).into_owned())];
            let kept = self.models[holder].1.get(part).unwrap_or(&self.models[model].1[worn.part]);
            all.push((&kept.get_or_init(scalp)[0], 0, worn.hidden));
        }
        all.iter_mut().fold(0, |first, own| {
            own.1 = first;
            first + own.0.mesh.positions.len()
        });
        all
    }

    /// The triangles that press a groom, in the agent's space.
    fn presser(&self, groom: &Groom, sitting: &Sitting, worn: &[(&Scalp, usize, Vec<bool>)]) -> Option<Triangles> {
        let ((patterns, others), (points, _, placed)) = (&groom.pressed_by, sitting.poses[0]);
        let materials = &sitting.figures.models()[sitting.model].materials;
        let presses = |material: u32| {
            materials.get(material as usize).is_some_and(|own| patterns.iter().any(|it| matches(it, &own.name)))
        };
        let mut all = Vec::new();
        for &(Scalp { mesh, .. }, first, _) in worn {
            let skin = Skin { triangles: &mesh.triangles, points: &points[first..], normals: &[] };
            let faces = mesh.pieces.iter().filter(|own| presses(own.material)).flat_map(|own| own.triangles.clone());
            all.extend(faces.map(|face| skin.corners(face)));
        }
        let (own_from_camera, others) = (placed.inverse(), others.figures.iter().cloned().flatten());
        let theirs = others
            .filter(|&other| other as usize != sitting.agent)
            .flat_map(|other| (sitting.neighbour)(other as usize));
        all.extend(theirs.map(|corners| corners.map(|corner| own_from_camera.transform_point3(corner))));
        (!all.is_empty()).then(|| Triangles::new(all))
    }

    pub fn coat(&self, sitting: &Sitting) -> Coat {
        let (worn, mut planter, mut locks) = (self.worn(sitting), Planter::default(), Vec::new());
        let scale = sitting.poses[0].2.matrix3.determinant().abs().cbrt().max(1e-6);
        let (allowed, mut wanted) = ((sitting.allowed / scale).max(1e-6), 0);
        for &at in &self.models[sitting.model].0 {
            let (groom, presser) = (&self.grooms[at], self.presser(&self.grooms[at], sitting, &worn));
            let own = || {
                worn.iter().flat_map(|part| part.0.guides.iter().filter(|it| it.0 == at).map(move |it| (part, &it.1)))
            };
            let count: usize = own().map(|(_, guides)| guides.all.len()).sum();
            let width = groom.width.hypot(WIDENING * allowed);
            let kept = groom.width / width * ease_between(TOO_WIDE[1], TOO_WIDE[0], width / groom.length);
            // With every hair kept, none has to fade.
            let fading = FADING * (1.0 - kept);
            let each = groom.hairs as f32 * kept / (1.0 - 0.5 * fading) / count.max(1) as f32;
            wanted += if count > 0 { u64::from(groom.hairs) } else { 0 };
            for ((scalp, first, hidden), guides) in own() {
                let wet = groom.wet.at(sitting.frame).clamp(0.0, 1.0);
                let cut = Cut { groom, spacing: guides.spacing, wet, radius: 0.5 * width };
                let skins = sitting.poses.map(|(points, normals, _)| Skin {
                    triangles: &scalp.mesh.triangles,
                    points: &points[*first..],
                    normals: &normals[*first..],
                });
                let is_hidden = |guide: &Guide| {
                    guide.knots.iter().step_by(3).any(|own| hidden.get(own.face as usize) == Some(&true))
                };
                for guide in guides.all.iter().filter(|guide| !is_hidden(guide)) {
                    // A guide's rank spreads the thinning evenly, even once there are fewer hairs than guides.
                    let (most, rank) = (each * guide.density, guide.key.with(4).unit());
                    let count = cut.previewed().unwrap_or((most - rank).ceil().max(0.0) as u32);
                    if count == 0 {
                        continue;
                    }
                    let knots = skins.map(|skin| guide.knots.each_ref().map(|knot| skin.place(knot)));
                    let room = presser.as_ref().map_or(1.0, |own| press::room(own, &knots[0])) * (1.0 - 0.45 * wet);
                    let mut spines = knots.each_ref().map(|knots| Spine::new(knots, &groom.growth, room));
                    for (spine, (.., placed)) in spines.iter_mut().zip(&sitting.poses) {
                        spine.0 = spine.0.map(|[at, side, up]| {
                            [placed.transform_point3(at), placed.transform_vector3(side), placed.transform_vector3(up)]
                        });
                    }
                    // A feather's barbs touch, however few of them there are.
                    let is_vane = groom.growth == Growth::Feathers && cut.previewed().is_none();
                    let closed = if is_vane { 1.3 * spines[0].length() / (scale * most.max(6.0)) } else { 0.0 };
                    let strands = (0..count).map(|index| {
                        let (strand, left) = (cut.strand(guide.key, index), 1.0 - (index as f32 + rank) / most);
                        let fade = if cut.previewed().is_some() { 1.0 } else { (left / fading.max(1e-6)).min(1.0) };
                        (index % groom.clumps, strand.widened(closed, scale * fade))
                    });
                    let normal = sitting.poses[0].2.transform_vector3(knots[0][0][2]).normalize_or(Vec3::Y);
                    let color = self.color(sitting, (at, guide)) * (1.0 - 0.35 * wet);
                    let lock = Lock { color, normal, groom: at as u32, material: guide.material };
                    planter.plant((&cut, scale, allowed), (locks.len() as u32, &spines), strands.collect());
                    locks.push(lock);
                }
                planter.flush();
            }
        }
        Coat { tufts: Tufts::new(planter.tufts), locks, hairs: [planter.hairs, wanted] }
    }

    fn color(&self, sitting: &Sitting, (groom, guide): (usize, &Guide)) -> Vec3 {
        let (Groom { color, color_map, show, .. }, material) = (&self.grooms[groom], guide.material as usize);
        let own = || sitting.figures.color(sitting.agent, material).unwrap_or(sitting.finishes[material].color);
        let Groom { growth, variation, .. } = &self.grooms[groom];
        let shade =
            1.0 + if *growth == Growth::Feathers { variation * guide.key.with(3).between(-1.0, 1.0) } else { 0.0 };
        match show {
            GroomLevel::Hairs => guide.tint * shade * color.or(color_map.map(|_| Vec3::ONE)).unwrap_or_else(own),
            _ => Vec3::from([5, 6, 7].map(|channel| guide.key.with(channel).between(0.05, 0.8))),
        }
    }
}
