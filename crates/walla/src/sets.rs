//! Reads a shot's set and its props.

use glam::{Affine3A, UVec2, Vec3};
use walla_base::series::quantile;
use walla_base::{Diagnostic, Diagnostics, Result, Space, files};
use walla_geom::Material;
use walla_scene::{Prop, PropRole, Set, SetRole, height_mesh};
use walla_shot::{Asset, MeshPlan, PropPlan, SetPlan, TerrainPlan, matches};

use crate::Shot;
use crate::assets::{no_stock, unknown_name};
use crate::describe::rounded;
use crate::store::Key;

impl Key {
    fn with_mesh(self, plan: &MeshPlan) -> Result<Self> {
        self.with_shown(&(plan.metres_per_unit, plan.up)).with_asset(&plan.source)
    }

    fn with_prop(self, plan: &PropPlan) -> Result<Self> {
        self.with_shown(&(&plan.name, plan.role, plan.scale, &plan.path)).with_mesh(&plan.mesh)
    }
}

impl Shot<'_> {
    /// Stands for what the crowd meets of the set.
    pub(crate) fn set_key(&self) -> Result<Key> {
        let key = Key::new("set").with_shown(&self.plan.direction.space);
        let Some(plan) = &self.plan.set else { return Ok(key) };
        let key = plan.roles.iter().fold(key, |key, (pattern, role, _)| key.with_shown(&(pattern, role)));
        let key = plan.mesh.iter().try_fold(key, Key::with_mesh)?;
        plan.terrain.iter().try_fold(key, |key, terrain| {
            Ok(key.with_shown(&(terrain.corners, terrain.resolution)).with(files::read(&terrain.image)?))
        })
    }

    /// `key`, with the props that the crowd meets.
    pub(crate) fn with_props(&self, key: Key) -> Result<Key> {
        self.plan.props.iter().filter(|prop| prop.role != PropRole::Scenery).try_fold(key, Key::with_prop)
    }

    /// `key`, with what is only seen of the set and the props.
    pub(crate) fn with_scenery(&self, key: Key) -> Result<Key> {
        let terrain = self.plan.set.as_ref().and_then(|set| set.terrain.as_ref());
        let texture = terrain.and_then(|terrain| terrain.texture.as_deref()).map(files::read).transpose()?;
        let key = key.with_shown(&terrain.map(|terrain| terrain.color)).with(texture.unwrap_or_default());
        self.plan.props.iter().filter(|prop| prop.role == PropRole::Scenery).try_fold(key, Key::with_prop)
    }

    /// The set, in metres with Y up.
    pub(crate) fn set(&self, diagnostics: &mut Diagnostics) -> Result<Option<Set>> {
        let Some(plan) = &self.plan.set else { return Ok(None) };
        let mut set = Set::default();
        if let Some(mesh) = &plan.mesh {
            set = meshes(mesh, self.plan.direction.space, true, diagnostics)?;
            if mesh.metres_per_unit.is_none() && has_unlikely_size(&set) {
                let [x, y, z] = set.bounds().size().to_array().map(rounded);
                let warning = Diagnostic::warning(format!("this set is {x} by {z} m, and {y} m high"));
                let hint = "give [set] its `units`, such as \"cm\"; \"m\" says that the size is meant";
                diagnostics.push(warning.at(plan.place.clone()).hint(hint));
            }
        }
        set.add(plan.terrain.as_ref().map(terrain).transpose()?.unwrap_or_default());
        assign_roles(&mut set, plan, diagnostics).map(|()| Some(set))
    }

    /// The set, for a stage after the cache, which has already given its warnings.
    pub(crate) fn set_again(&self) -> Result<Option<Set>> {
        self.set(&mut Diagnostics::default())
    }

    /// Every prop, in the shot's order.
    pub(crate) fn props(&self, diagnostics: &mut Diagnostics) -> Result<Vec<Prop>> {
        let read = |plan: &PropPlan| {
            let mut set = meshes(&plan.mesh, self.plan.direction.space, false, diagnostics)?;
            set.meshes.iter_mut().for_each(|mesh| mesh.transform(&Affine3A::from_scale(Vec3::splat(plan.scale))));
            Ok(Prop {
                name: plan.name.clone(),
                role: plan.role,
                bounds: set.bounds(),
                set,
                path: plan.path.clone(),
                bending: None,
            })
        };
        self.plan.props.iter().map(read).collect()
    }
}

/// What the shot does not state of a file's space is taken from the file, or else from the shot's own. Only a set's
/// faces show which way is up.
pub(crate) fn meshes(plan: &MeshPlan, shot: Space, is_set: bool, diagnostics: &mut Diagnostics) -> Result<Set> {
    let path = match &plan.source.asset {
        Asset::File(path) => path,
        Asset::Stock(name) if name == "square" => return Ok(walla_stock::square()),
        Asset::Stock(name) if name == "street" => return Ok(walla_stock::street()),
        Asset::Stock(name) if name == "stadium" => return Ok(walla_stock::stadium()),
        Asset::Stock(name) if name == "hills" => return Ok(walla_stock::hills()),
        Asset::Stock(name) if name == "truck" => return Ok(walla_stock::truck()),
        Asset::Stock(name) if name == "lance" => return Ok(walla_stock::lance()),
        Asset::Stock(name) if name == "flag" => return Ok(walla_stock::flag()),
        Asset::Stock(name) => return Err(no_stock(name, if is_set { "a set" } else { "a prop" }, &plan.source)),
    };
    let (mut set, no_faces) = (walla_formats::read_set(path, diagnostics)?, Set::default());
    let found = walla_formats::detect_set_space(path, if is_set { &set } else { &no_faces });
    let metres_per_unit = plan.metres_per_unit.or(found.metres_per_unit).unwrap_or(shot.metres_per_unit);
    set.convert_from(Space { metres_per_unit, up: plan.up.or(found.up).unwrap_or(shot.up) });
    Ok(set)
}

fn terrain(plan: &TerrainPlan) -> Result<Set> {
    let (mut image, [near, far]) = (walla_formats::read_grey(&plan.image)?, plan.corners);
    let counts = image.size.clamp(UVec2::splat(2), UVec2::splat(plan.resolution));
    if image.levels < 256 && image.size.max_element() < 2 * plan.resolution {
        image.remove_terraces();
    }
    let mesh = height_mesh("terrain", counts, |at| near + (far - near) * Vec3::new(at.x, image.at(at), at.y));
    let color_texture = plan.texture.as_deref().map(walla_formats::read_texture).transpose()?;
    Ok(Set::new(vec![mesh], vec![Material { color_texture, roughness: 1.0, ..Material::plain("terrain", plan.color) }]))
}

fn assign_roles(set: &mut Set, plan: &SetPlan, diagnostics: &mut Diagnostics) -> Result<()> {
    set.roles.resize(set.meshes.len(), SetRole::Ground);
    if plan.roles.iter().any(|(_, role, _)| *role == SetRole::Ground) {
        let of_mesh = set.roles.iter_mut().take(set.meshes.len() - usize::from(plan.terrain.is_some()));
        of_mesh.filter(|role| **role == SetRole::Ground).for_each(|role| *role = SetRole::Obstacle);
    }
    let names = || set.meshes.iter().map(|mesh| mesh.name.as_str());
    for (pattern, role, place) in &plan.roles {
        let named = names().zip(&mut set.roles).filter(|(name, _)| matches(pattern, name));
        if named.map(|(_, own)| *own = *role).count() == 0 {
            let error = unknown_name(format!("no object is called {pattern:?}"), pattern, "the set", names());
            diagnostics.push(error.at(place.clone()));
        }
    }
    if !set.roles.contains(&SetRole::Ground) {
        let error = Diagnostic::error("none of this set's objects is left as ground").at(plan.place.clone());
        diagnostics.push(error.hint("`obstacles` and `scenery` win over `ground`, so narrow their patterns"));
    }
    diagnostics.stop_on_errors()
}

/// Whether a set has no room for people, or towers over them with nothing of their size on its walls. Wide ground and
/// coarse hills have no walls, and a real city has doors and steps.
fn has_unlikely_size(set: &Set) -> bool {
    let (size, is_wall) = (set.bounds().size(), |normal: glam::Vec3| normal.y.abs() < 0.1 * normal.length());
    let walls = set.triangles().filter(|&[a, b, c]| is_wall((b - a).cross(c - a)));
    let shortest_sides = walls.map(|[a, b, c]| a.distance(b).min(b.distance(c)).min(c.distance(a)));
    (0.0..1.5).contains(&size.max_element())
        || size.y > 100.0 && quantile(shortest_sides, 0.25).is_some_and(|side| side > 3.0)
}
