//! What is made afresh for each frame that the viewer shows: sprites with their light, and the surfaces of covers.

use std::time::Duration;

use glam::Vec3;
use rayon::prelude::*;
use walla_base::{Diagnostic, Place, Result, files};
use walla_geom::{Aabb, Material, Mesh};
use walla_render::{Lighting, LitSprites, Patchwork, RenderSettings, Renderer, Shooting, Styling, WithProps};
use walla_scene::{Camera, Set, View};

use super::Scene;
use crate::filming::billing::Billing;
use crate::filming::figures::CrowdFigures;
use crate::filming::shooting::{Floor, link};
use crate::preparing::assets::image;
use crate::store::Store;
use crate::watcher::Watching;
use crate::world::effects::Grounds;
use crate::{Quiet, Shot};

/// The most particles that are shown, and about the most flakes and drops.
const SPRITES: usize = 300_000;
/// The most triangles that covers have.
const TRIANGLES: usize = 1_000_000;
/// The pixels by which their levels may stray: the first of these that keeps to that.
const ERRORS: [f32; 7] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0];
/// A patch that is out of view counts as so many times further. It is still made, since the camera may turn.
const UNSEEN: f32 = 8.0;
/// The pixels by which the level of an agent that shadows sprites may stray.
const DETAIL: f32 = 1.0;

/// A frame, and how it is looked at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Glance {
    /// One of the shot's.
    pub frame: i32,
    /// Unless it is through the shot's camera.
    pub view: Option<View>,
    /// Pixels.
    pub size: [u32; 2],
}

/// What a glance finds.
pub struct Spectacle {
    /// Its particles and its weather, if the shot has any.
    pub sprites: Option<LitSprites>,
    /// Its trodden ground, water and grass, in the world.
    pub covers: Set,
}

/// The patches of some covers, each as fine as its distance asks for and all can afford. If they are too many even at their
/// coarsest, the furthest are left out.
fn surfaces(covers: &[&dyn Patchwork], frame: f64, (view, size): (View, [u32; 2])) -> Set {
    let (eye, [low, high]) = (view.position.as_vec3(), view.window(size));
    let models: Vec<_> = covers.iter().map(|cover| cover.model()).collect();
    let meshes = |cover: usize| (0..models[cover].level_errors.len()).map(|level| covers[cover].mesh(level)).collect();
    let meshes: Vec<Vec<Mesh>> = (0..covers.len()).map(meshes).collect();
    let away = |bounds: Aabb| {
        let (own, radius) = (view.rotation.conjugate() * (bounds.centre() - eye), 0.5 * bounds.size().length());
        let outside = (low * -own.z - own.truncate()).max(own.truncate() + high * own.z).max_element();
        eye.distance(eye.clamp(bounds.min, bounds.max)).max(0.5) * if outside > 2.0 * radius { UNSEEN } else { 1.0 }
    };
    let mut patches = Vec::new();
    for (at, cover) in covers.iter().enumerate() {
        let bounds = (0..cover.patch_count()).map(|patch| (patch, cover.bounds(patch, frame)));
        let there = bounds.filter(|own| !own.1.is_empty());
        patches.extend(there.map(|(patch, own)| (away(own), at, patch)));
    }
    patches.sort_by(|a, b| a.0.total_cmp(&b.0));
    let level = |&(away, cover, _): &(f32, usize, usize), angle: f32| {
        models[cover].level_errors.iter().rposition(|&error| error <= angle * away).unwrap_or(0)
    };
    let count = |own: &(f32, usize, usize), angle| meshes[own.1][level(own, angle)].triangles.len();
    let angles = ERRORS.map(|pixels| pixels * (high.x - low.x) / size[0] as f32);
    let fits = |&angle: &f32| patches.iter().map(|own| count(own, angle)).sum::<usize>() <= TRIANGLES;
    let (angle, mut left) = (angles.into_iter().find(fits).unwrap_or(angles[ERRORS.len() - 1]), TRIANGLES);
    patches.truncate(patches.iter().map_while(|own| left.checked_sub(count(own, angle)).map(|it| left = it)).count());
    let shaped = |own @ &(_, cover, patch): &(f32, usize, usize)| {
        let mut mesh = meshes[cover][level(own, angle)].clone();
        let placed = covers[cover].shape((patch, level(own, angle)), frame, &mut mesh.positions, &mut mesh.normals);
        mesh.positions.iter_mut().for_each(|own| *own = placed.transform_point3(own.as_dvec3()).as_vec3());
        mesh.normals.iter_mut().for_each(|own: &mut Vec3| *own = placed.transform_vector3(own.as_dvec3()).as_vec3());
        // Each blade of grass has a material and a colour of its own.
        mesh.colors = vec![Vec3::ONE; mesh.positions.len()];
        for piece in &mut mesh.pieces {
            let material = piece.material as usize;
            let color = covers[cover].color(patch, material).unwrap_or(models[cover].materials[material].color);
            let corners = mesh.triangles[piece.triangles.start as usize..piece.triangles.end as usize].as_flattened();
            corners.iter().for_each(|&corner| mesh.colors[corner as usize] = color);
            piece.material += models[..cover].iter().map(|own| own.materials.len() as u32).sum::<u32>();
        }
        mesh
    };
    let materials =
        models.iter().flat_map(|own| &own.materials).map(|own| Material { color: Vec3::ONE, ..own.clone() });
    Set::new(patches.par_iter().map(shaped).collect(), materials.collect())
}

impl Scene {
    /// Whether a glance would find anything.
    pub fn has_effects(&self) -> bool {
        self.has_sprites() || self.plan.footprints.len() + self.plan.water.len() + self.plan.grass.len() > 0
    }

    fn has_sprites(&self) -> bool {
        !self.plan.effects.particles.is_empty() || !self.plan.effects.falls.is_empty()
    }

    /// The shot as it was read, whatever has been saved since.
    fn shot(&self) -> Shot<'static> {
        Shot {
            plan: self.plan.clone(),
            path: self.path.clone(),
            packed_selections: Default::default(),
            checkpoint_interval: Duration::MAX,
            work: self.work.clone(),
            store: Store(self.store.clone()),
            watching: Watching(&Quiet),
            steering: None,
            deformer: None,
            server: None,
        }
    }

    /// Answers glances until there are no more, and keeps what they share. It fails if that cannot be made.
    pub fn answer(&self, glances: impl Iterator<Item = Glance>, mut tell: impl FnMut(Result<Spectacle>)) -> Result<()> {
        let (shot, look, direction) = (self.shot(), &self.plan.look, &self.plan.direction);
        let (set, props, agents) = (self.set.as_ref().as_ref(), &self.props[..], CrowdFigures::new(&self.crowd));
        let laid = shot.ground_covers((set, props), Some(&self.cache), direction.frames)?;
        let (covers, figures) = (laid.all(), WithProps::new(&agents, props, direction.rate));
        if !covers.is_empty() && files::stamp(&self.cache) != self.stamp {
            let error = Diagnostic::error("another run has replaced the crowd that crosses this shot's covers");
            return Err(error.at(Place::file(&self.cache)).hint("press F5 to run the shot again").into());
        }
        let groups = self.crowd.roster().groups.iter().map(|own| (&*own.name, own.agents.clone()));
        let billing = &Billing::new(groups, (props, &covers), &look.scatter);
        let images = &look.images.iter().map(image).collect::<Result<Vec<_>>>()?;
        let styling = Styling { images, sky: look.lighting.sky, forests: &self.forests, ..Styling::default() };
        let renderer = self.has_sprites().then(|| Renderer::styled(set, &figures, styling)).transpose()?;
        let links = look.lighting.lights.iter().map(|light| link(&light.links, billing)).collect::<Result<Vec<_>>>()?;
        let grounds = Grounds {
            set,
            props,
            covers: &laid,
            billing,
            crowd: (Some(&self.cache), self.keys[0]),
            open: Some(&self.crowd),
        };
        let effects = &shot.effects(grounds, images, &[])?;
        shot.all_running(grounds, |simulations| {
            for Glance { frame, view, size } in glances {
                let (other, now) = (view.map(Camera::from), f64::from(frame));
                let camera = other.as_ref().unwrap_or(self.camera());
                let lit = |renderer: &Renderer| {
                    shot.add_frame(effects, simulations, frame)?;
                    // The viewer's scene has no haze for them to fade into.
                    let lighting = Lighting { haze: None, ..look.lighting.at(now, look.daylight(now), &links) };
                    let settings = RenderSettings { size, detail: DETAIL, subdivide: 0, ..look.render };
                    let shooting = Shooting::new(camera, &lighting, (now, direction.rate), &settings);
                    let floor =
                        Floor { renderer, camera, billing, figures: &figures, set, props, effects, spills: &[] };
                    shot.with_sprites(&floor, frame, |sprites| {
                        renderer.light(&Shooting { sprites, ..shooting }, SPRITES)
                    })
                };
                let sprites = renderer.as_ref().map(lit).transpose();
                tell(
                    sprites
                        .map(|sprites| Spectacle { sprites, covers: surfaces(&covers, now, (camera.view(now), size)) }),
                );
            }
        })
    }
}
