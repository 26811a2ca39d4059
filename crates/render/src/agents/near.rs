//! What agents have only near the camera: hair, and light under their skin.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, Vec3};
use walla_base::{Result, Time};
use walla_geom::Aabb;

use super::{Agents, Deformed, Geometry, Held, Member, PoseId, fault};
use crate::bvh::{Boxes, Tree};
use crate::finish::Finish;
use crate::hair::Sitting;
use crate::lens::Lens;
use crate::models::Models;
use crate::outfit::Outfit;
use crate::shape::{Colors, Pose};

/// The members whose hair shows, and a tree over them with that.
pub(crate) struct Hairy {
    /// Rising, each with the metres by which it may stray.
    pub members: Vec<(u32, f32)>,
    pub tree: Tree,
    pub boxes: Vec<Boxes>,
}

impl<'a> Agents<'a> {
    /// Finds whose hair shows, and whose skin. `bounds` are the members'.
    pub(super) fn look_closely(&mut self, bounds: &[Aabb], lens: &Lens, detail: f32) {
        let Models { figures, finishes, barber, .. } = self.models;
        let furthest =
            |all: &Arc<[Finish]>| all.iter().filter_map(Finish::subsurface).map(|own| own.reach).reduce(Vec3::max);
        let reaches: Vec<_> = finishes.iter().map(furthest).collect();
        let (mut hairy, mut coats) = (Vec::new(), Vec::new());
        for ((&Member { agent, model, choices: [choice, _], .. }, &bounds), member) in
            self.members.iter().zip(bounds).zip(0..)
        {
            let pixel = || lens.pixel_width_at(bounds);
            if reaches[model as usize]
                .is_some_and(|reach| crate::skin::shown(reach, pixel()) > 0.0 && lens.sees(bounds))
            {
                let levels =
                    [choice.fine, choice.coarse].into_iter().take(1 + usize::from(choice.fine != choice.coarse));
                self.scattering.extend(levels.map(|level| PoseId { member, level }));
            }
            if barber.reach(model as usize, 0.0).is_some() {
                let scale = figures.figure(agent as usize, self.shutter).map_or(1.0, |own| own.scale.abs().max(1e-6));
                let Some(reach) = barber.reach(model as usize, detail * pixel() / scale) else { continue };
                hairy.push((member, detail * pixel()));
                coats.push(bounds.grown(reach * scale));
            }
        }
        let tree = Tree::over(&coats);
        self.hairy = (!hairy.is_empty()).then(|| Hairy { members: hairy, boxes: tree.fit(&coats), tree });
    }

    /// A figure's points and normals at full detail, and what takes them to about the camera.
    fn posed(&self, agent: usize, time: Time) -> (Vec<Vec3>, Vec<Vec3>, Affine3A) {
        let (mut points, mut normals) = (Vec::new(), Vec::new());
        let world_from_agent = self.models.figures.deform(agent, time, 0, &mut points, &mut normals);
        (points, normals, (DAffine3::from_translation(-self.camera) * world_from_agent).as_affine3a())
    }

    /// A hairy member's hair.
    pub(super) fn coat(&self, member: u32) -> Result<Deformed<'a>> {
        let (Member { agent, model, .. }, Models { figures, finishes, barber, .. }) =
            (self.members[member as usize], self.models);
        let (agent, model) = (agent as usize, model as usize);
        figures.fetch(agent, 0)?;
        let ends = [self.shutter.start, self.shutter.end].map(|time| self.posed(agent, time));
        let neighbour = |other: usize| {
            let Some(figure) = figures.figure(other, self.shutter) else { return Vec::new() };
            let (points, _, placed) = self.posed(other, self.shutter.start);
            let corners = |ids: [u32; 3]| ids.map(|id| placed.transform_point3(points[id as usize]));
            crate::shown_triangles(*figures, other, figure.model).0.into_iter().map(corners).collect()
        };
        if !ends.iter().all(|(points, _, placed)| placed.is_finite() && points.iter().all(|point| point.is_finite())) {
            return Err(fault(agent, "its points are not finite").into());
        }
        let allowed =
            self.hairy.iter().flat_map(|hairy| &hairy.members).find(|own| own.0 == member).map_or(0.0, |own| own.1);
        let poses = ends.each_ref().map(|(points, normals, placed)| (&points[..], &normals[..], *placed));
        let sitting = Sitting {
            figures: *figures,
            agent,
            model,
            finishes: &finishes[model],
            poses,
            allowed,
            frame: self.frame,
            neighbour: &neighbour,
        };
        let (bare, patches) = Outfit::pose(&[], &[], &[], None);
        let geometry =
            Geometry { form: Held::Dressed(bare), pose: Pose { patches, ..Pose::default() }, centres: [Vec3::ZERO; 2] };
        let (coat, colors) = (Some(Box::new(barber.coat(&sitting))), Colors::Flat(Vec3::ZERO));
        Ok(Deformed {
            geometry: Arc::new(geometry),
            is_twin: false,
            colors,
            anchor: Vec3::ZERO,
            drift: Vec3::ZERO,
            coat,
        })
    }
}
