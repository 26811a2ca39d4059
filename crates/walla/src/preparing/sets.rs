//! Reads a shot's set and its props.

use glam::{UVec2, Vec3};
use rayon::prelude::*;
use walla_base::limits::Limit;
use walla_base::series::quantile;
use walla_base::{Diagnostic, Diagnostics, Result, Space, files, unknown_name};
use walla_geom::Material;
use walla_scene::{Prop, PropPath, PropRole, Set, SetRole, height_mesh};
use walla_shot::{Asset, MeshPlan, PropPlan, SetPlan, Source, TerrainPlan, fits_mesh};

use super::assets::no_stock;
use super::moving_set::take_props;
use crate::Shot;
use crate::describe::{rounded, unit};
use crate::store::Key;

/// The simulation numbers them in 16 bits.
const PROPS: Limit = Limit { most: 65_000, of: "props and moving objects" };

impl Key {
    pub(crate) fn with_mesh(self, plan: &MeshPlan) -> Result<Self> {
        self.with_shown(&(plan.metres_per_unit, plan.up)).with_asset(&plan.source)
    }

    fn with_prop(self, plan: &PropPlan) -> Result<Self> {
        self.with_shown(&(&plan.name, plan.role, plan.scale, &plan.path, plan.timing)).with_mesh(&plan.mesh)
    }
}

impl Shot<'_> {
    /// Stands for what the crowd meets of the set.
    pub(crate) fn set_key(&self) -> Result<Key> {
        let key = Key::new("set").with_shown(&self.plan.direction.space);
        let Some(plan) = &self.plan.set else { return Ok(key) };
        let key = plan.roles.iter().fold(key, |key, (pattern, role, _)| key.with_shown(&(pattern, role)));
        let key = key.with_shown(&(&plan.hazards, plan.timing, self.parts_in_props().collect::<Vec<_>>()));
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
        let loose = self.plan.props.iter().flat_map(|prop| &prop.loose);
        let loose: Vec<_> = loose.map(|own| (own.rigged(), &own.dials, &own.styling, &own.time)).collect();
        let sown: Vec<_> = self.plan.grass.iter().map(|own| (&own.sowing, own.frame)).collect();
        let weather = (!loose.is_empty() || !sown.is_empty()).then_some(&self.plan.weather);
        let mut paintings = self.plan.grass.iter().flat_map(|own| &own.painting);
        let key = paintings.try_fold(key, |key, path| files::read(path).map(|bytes| key.with(bytes)))?;
        let key = self.plan.footprints.iter().fold(key, |key, own| key.with_shown(&own.cover));
        let key = self.plan.water.iter().fold(key, |key, own| key.with_shown(&own.cover));
        self.with_scenery_props(key.with_shown(&(weather, loose, sown)))
    }

    /// `key`, with the props that are only seen, as they are before they swing.
    pub(crate) fn with_scenery_props(&self, key: Key) -> Result<Key> {
        self.plan.props.iter().filter(|prop| prop.role == PropRole::Scenery).try_fold(key, Key::with_prop)
    }

    /// Stands for the set and every prop, which particles and spills meet.
    pub(crate) fn solids_key(&self) -> Result<Key> {
        self.with_scenery_props(self.with_props(self.set_key()?)?)
    }

    /// The props as they are seen: in the hands that hold them, with their flags flying and their flames lit.
    pub(crate) fn shown_props(&self, held: &[walla_crowd::Held]) -> Result<Vec<Prop>> {
        let mut props = self.props(&mut Diagnostics::default())?;
        hand_over(&mut props, held);
        let (weather, loose) =
            (&self.plan.weather, props.par_iter_mut().zip(&self.plan.props).filter(|own| !own.1.loose.is_empty()));
        let swung: Vec<_> = loose.map(|(prop, plan)| walla_dynamics::swing_prop(prop, &plan.loose, weather)).collect();
        swung.into_iter().collect::<Result<()>>().map(|()| props)
    }

    /// What stands still of the set, in metres with Y up.
    pub(crate) fn set(&self, diagnostics: &mut Diagnostics) -> Result<Option<Set>> {
        let Staged { set, space, .. } = self.staged(diagnostics)?;
        let shot = self.plan.direction.space;
        if let Some(own) = space.filter(|&own| own != shot) {
            let [own, shot] =
                [own, shot].map(|it| format!("{} with {} up", unit(it).to_string().trim_matches('"'), it.up));
            self.watching.0.note(&format!(
                "the set's file is in {own}, but positions and exports follow the shot's `units` and `up`: {shot}"
            ));
        }
        Ok(set)
    }

    /// The same, for a stage after the cache, which has already given its warnings.
    pub(crate) fn set_again(&self) -> Result<Option<Set>> {
        self.staged(&mut Diagnostics::default()).map(|staged| staged.set)
    }

    /// Whether a prop is taken out of the set's own file.
    pub(crate) fn is_of_set(&self, prop: &PropPlan) -> bool {
        let Source { asset, part, .. } = &prop.mesh.source;
        part.is_some() && self.plan.set.iter().flat_map(|set| &set.mesh).any(|mesh| mesh.source.asset == *asset)
    }

    /// The patterns of the set's objects that the shot makes props of.
    fn parts_in_props(&self) -> impl Iterator<Item = &String> {
        self.plan.props.iter().filter(|prop| self.is_of_set(prop)).flat_map(|prop| &prop.mesh.source.part)
    }

    fn staged(&self, diagnostics: &mut Diagnostics) -> Result<Staged> {
        let Some(plan) = &self.plan.set else { return Ok(Staged::default()) };
        let (mut set, mut props, mut space) = (Set::default(), Vec::new(), None);
        if let Some(mesh) = &plan.mesh {
            set = match &mesh.source.asset {
                Asset::Stock(name) => stock(name, "a set", mesh)?,
                Asset::File(path) => {
                    let mut all = walla_formats::read_moving_set(path, diagnostics)?;
                    let is_stated = all.up.is_some() && mesh.metres_per_unit.is_none() && mesh.up.is_none();
                    space = Some(mesh.adopt(path, &mut all, self.plan.direction.space, true)?).filter(|_| is_stated);
                    all.objects.retain(|own| !self.parts_in_props().any(|part| fits_mesh(part, &own.mesh)));
                    props = take_props(&mut all, plan, self.plan.direction.frames, diagnostics)?;
                    all.into_set()
                }
            };
            if mesh.metres_per_unit.is_none() && !set.meshes.is_empty() && has_unlikely_size(&set) {
                let [x, y, z] = set.bounds().size().to_array().map(rounded);
                let warning = Diagnostic::warning(format!("this set is {x} by {z} m, and {y} m high"));
                let hint = "give [set] its `units`, such as \"cm\"; \"m\" says that the size is meant";
                diagnostics.push(warning.at(plan.place.clone()).hint(hint));
            }
        }
        set.add(plan.terrain.as_ref().map(terrain).transpose()?.unwrap_or_default());
        assign_roles(&mut set, &props, plan, diagnostics)?;
        Ok(Staged { set: (!set.meshes.is_empty()).then_some(set), props, space })
    }

    /// The shot's props in its order, and then what moves of its set.
    pub(crate) fn props(&self, diagnostics: &mut Diagnostics) -> Result<Vec<Prop>> {
        let read = |plan: &PropPlan| match &plan.mesh.source.asset {
            Asset::File(path) => plan.read(path, self.plan.direction.space, diagnostics),
            Asset::Stock(name) => plan.build(stock(name, "a prop", &plan.mesh)?.into()),
        };
        let mut all: Vec<Prop> = self.plan.props.iter().map(read).collect::<Result<_>>()?;
        let may_move =
            |mesh: &MeshPlan| matches!(&mesh.source.asset, Asset::File(path) if files::extension(path) != "obj");
        if self.plan.set.iter().flat_map(|set| &set.mesh).any(may_move) {
            all.extend(self.staged(&mut Diagnostics::default())?.props);
        }
        PROPS.check(all.len() as u64).map(|()| all)
    }
}

/// Puts the paths of the props that agents hold in place of the shot's.
pub(crate) fn hand_over(props: &mut [Prop], held: &[walla_crowd::Held]) {
    for prop in props {
        if let Some(path) = held.iter().find(|own| own.prop == prop.name).and_then(|own| PropPath::through(&own.keys)) {
            prop.path = path;
        }
    }
}

/// A set, parted into what stands still and what moves.
#[derive(Default)]
struct Staged {
    set: Option<Set>,
    props: Vec<Prop>,
    /// That of its file, if only the file states it.
    space: Option<Space>,
}

/// The objects that a plan names of a stock set or prop.
fn stock(name: &str, wanted: &str, plan: &MeshPlan) -> Result<Set> {
    let mut set = whole_stock(name, wanted, plan)?;
    let Some(part) = &plan.source.part else { return Ok(set) };
    if !set.meshes.iter().any(|mesh| fits_mesh(part, mesh)) {
        let names = set.meshes.iter().map(|mesh| mesh.name.as_str());
        return Err(unknown_name(format!("no object is called {part:?}"), part, name, names)
            .at(plan.source.place.clone())
            .into());
    }
    set.roles.resize(set.meshes.len(), SetRole::Ground);
    (set.meshes, set.roles) = set.meshes.into_iter().zip(set.roles).filter(|own| fits_mesh(part, &own.0)).unzip();
    Ok(set)
}

fn whole_stock(name: &str, wanted: &str, plan: &MeshPlan) -> Result<Set> {
    match name {
        "square" => Ok(walla_stock::square()),
        "street" => Ok(walla_stock::street()),
        "stadium" => Ok(walla_stock::stadium()),
        "hills" => Ok(walla_stock::hills()),
        "truck" => Ok(walla_stock::truck()),
        "pine" => Ok(walla_stock::pine()),
        "oak" => Ok(walla_stock::oak()),
        "daisy" => Ok(walla_stock::daisy()),
        "poppy" => Ok(walla_stock::poppy()),
        "tulip" => Ok(walla_stock::tulip()),
        "lavender" => Ok(walla_stock::lavender()),
        "ivy" => Ok(walla_stock::ivy()),
        "lance" => Ok(walla_stock::lance()),
        "flag" => Ok(walla_stock::flag()),
        "torch" => Ok(walla_stock::torch()),
        "carriage" => Ok(walla_stock::carriage()),
        "locomotive" => Ok(walla_stock::locomotive()),
        "railway" => Ok(walla_stock::railway()),
        "ballroom" => Ok(walla_stock::ballroom()),
        _ => Err(no_stock(name, wanted, &plan.source)),
    }
}

/// Something that is carried, as it stands in its file, in metres with Y up.
pub(crate) fn load(plan: &MeshPlan, shot: Space, diagnostics: &mut Diagnostics) -> Result<Set> {
    match &plan.source.asset {
        Asset::Stock(name) => stock(name, "a prop", plan),
        Asset::File(path) => {
            let mut all = walla_formats::read_still_set(path, diagnostics)?;
            plan.adopt(path, &mut all, shot, false).map(|_| all.into_set())
        }
    }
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

fn assign_roles(set: &mut Set, props: &[Prop], plan: &SetPlan, diagnostics: &mut Diagnostics) -> Result<()> {
    set.roles.resize(set.meshes.len(), SetRole::Ground);
    if plan.roles.iter().any(|(_, role, _)| *role == SetRole::Ground) {
        let of_mesh = set.roles.iter_mut().take(set.meshes.len() - usize::from(plan.terrain.is_some()));
        of_mesh.filter(|role| **role == SetRole::Ground).for_each(|role| *role = SetRole::Obstacle);
    }
    let moving = || props.iter().flat_map(|prop| &prop.set.meshes);
    let names = || set.meshes.iter().chain(moving()).map(|mesh| mesh.name.as_str());
    for (pattern, role, place) in &plan.roles {
        let named = set.meshes.iter().zip(&mut set.roles).filter(|(mesh, _)| fits_mesh(pattern, mesh));
        if named.map(|(_, own)| *own = *role).count() == 0 && !moving().any(|mesh| fits_mesh(pattern, mesh)) {
            let error = unknown_name(format!("no object is called {pattern:?}"), pattern, "the set", names());
            diagnostics.push(error.at(place.clone()));
        } else if plan.hazards.contains(pattern) && !moving().any(|mesh| fits_mesh(pattern, mesh)) {
            let warning = Diagnostic::warning(format!("{pattern:?} does not move, so people only walk round it"));
            diagnostics.push(warning.at(place.clone()));
        }
    }
    if !set.meshes.is_empty() && !set.roles.contains(&SetRole::Ground) {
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
