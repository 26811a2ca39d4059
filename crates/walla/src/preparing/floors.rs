//! The stage that finds where each cast can walk.

use glam::{UVec2, Vec3};
use walla_base::{Diagnostic, Diagnostics, Progress, Result};
use walla_crowd::Cast;
use walla_geom::Aabb;
use walla_nav::{NavMesh, NavSettings};
use walla_scene::{Set, height_mesh};

use crate::Shot;
use crate::store::Key;

/// Up to this many square metres, all of a set's floors are found. Of a larger one, only those near the crowd are.
const WHOLE_SET_AREA: f32 = 1300.0 * 1300.0;
/// With larger cells than this, doors begin to close. Metres.
const COARSE_CELL: f32 = 0.25;
/// With no set, costs and gates are drawn on a floor that goes this far beyond the crowd. Metres.
const OPEN_MARGIN: f32 = 200.0;
/// There is this much room for ways round the regions that have costs. Metres.
const WAY_ROUND: f32 = 5.0;

/// The navigation meshes of some casts. Those with the same limits share one.
#[derive(Default)]
pub(crate) struct Floors {
    meshes: Vec<(NavSettings, NavMesh)>,
    /// Each cast's index in the shot, and its mesh's.
    casts: Vec<(usize, usize)>,
}

impl Floors {
    pub fn meshes(&self) -> impl Iterator<Item = &NavMesh> {
        self.meshes.iter().map(|own| &own.1)
    }

    /// None for a cast that walks on the endless plane.
    pub fn of(&self, cast: usize) -> Option<&NavMesh> {
        self.casts.iter().find(|own| own.0 == cast).map(|own| &self.meshes[own.1].1)
    }
}

impl Shot<'_> {
    /// The floors of some casts, each with its index in the shot. `area` is where the crowd may go.
    pub(crate) fn floors<'a>(
        &self,
        (set, key): (Option<&Set>, Key),
        casts: impl Iterator<Item = (usize, &'a Cast)>,
        area: Aabb,
        diagnostics: &mut Diagnostics,
    ) -> Result<Floors> {
        let (mut floors, zones) = (Floors::default(), &self.plan.zones);
        let reach = area.grown(OPEN_MARGIN);
        let corner = |at: glam::Vec2| (reach.min + reach.size() * Vec3::new(at.x, 0.0, at.y)).with_y(0.0);
        let plane = Set::new(vec![height_mesh("", UVec2::splat(2), corner)], Vec::new());
        let Some(ground) = set.or((!zones.is_empty()).then_some(&plane)) else { return Ok(floors) };
        let size = ground.ground_bounds().size();
        let is_cropped = set.is_none() || size.x * size.z > WHOLE_SET_AREA;
        let crop = is_cropped.then_some(if set.is_some() { area } else { reach });
        // A crossing may lie well to the side of where the crowd would otherwise go.
        let is_near = |bounds: &Aabb| bounds.meets(reach);
        let costly = zones.iter().filter(|zone| zone.cost.is_some()).map(|zone| zone.region.shape.bounds());
        let heeded = costly.filter(is_near).fold(area, |all, own| all.union(own.grown(WAY_ROUND)));
        let heeded = Aabb { min: heeded.min.max(reach.min), max: heeded.max.min(reach.max) };
        for (index, cast) in casts {
            let usual = self.plan.footings[index];
            let animals = cast.members.iter().filter(|member| member.fit.creature.is_some());
            let radius =
                animals.map(|member| (5.0 * member.footprint.size().x).round() / 10.0).fold(usual.radius, f32::max);
            let settings = NavSettings { radius, area: crop, ..usual };
            let at = floors.meshes.iter().position(|known| known.0 == settings).unwrap_or(floors.meshes.len());
            if at == floors.meshes.len() {
                let mut mesh = self.mesh((ground, key), &settings, area, diagnostics)?;
                mesh.zone(zones, heeded);
                floors.meshes.push((settings, mesh));
            }
            floors.casts.push((index, at));
        }
        Ok(floors)
    }

    /// If there is too much broken ground for fine cells, only that within `area` is used.
    fn mesh(
        &self,
        (set, key): (&Set, Key),
        settings: &NavSettings,
        area: Aabb,
        diagnostics: &mut Diagnostics,
    ) -> Result<NavMesh> {
        let place = self.plan.set.as_ref().map(|plan| &plan.place);
        let mut find = |settings: NavSettings| {
            self.store.remember(key.with_shown(&settings), diagnostics, |_| {
                self.watching.begin("Finding the floors", 1);
                NavMesh::build(set, &settings).map_err(|error| place.into_iter().fold(error, |it, at| it.or_at(at)))
            })
        };
        let (mut nav, is_coarse) = (find(*settings)?, |nav: &NavMesh| nav.cell_size() > 0.55 * settings.radius);
        if is_coarse(&nav) && settings.area.is_none() {
            nav = find(NavSettings { area: Some(area), ..*settings })?;
        }
        if let Some(place) = place.filter(|_| nav.cell_size() > COARSE_CELL.max(settings.radius)) {
            let narrowest = 5.0 * nav.cell_size();
            let cause =
                format!("the crowd ranges over so much that passages under {narrowest:.1} m wide may be closed");
            let hint = "list what nobody comes near under `scenery`, or bring the boxes and goals nearer together";
            diagnostics.push(Diagnostic::warning(cause).at(place.clone()).hint(hint));
        }
        Ok(nav)
    }
}
