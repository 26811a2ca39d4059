//! A shot's set and its props.

use std::path::PathBuf;

use glam::{Vec2, Vec3};
use walla_base::{Diagnostics, FrameRate, Keyed, Place, limits};
use walla_scene::{PropPath, PropRole, SetRole};

use crate::assets::resolve_one;
use crate::file::{PropTable, SetTable, ShotFile, TerrainTable};
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;
use crate::values::{At, Maybe, Unit};
use crate::{Asset, MeshPlan, Timing};

/// Two million triangles.
const TERRAIN_RESOLUTION: u32 = 1025;
/// Linear.
const GRASS: Vec3 = Vec3::new(0.12, 0.18, 0.05);
const PROP_ROLES: [(&str, PropRole); 4] = [
    ("obstacle", PropRole::Obstacle),
    ("hazard", PropRole::Hazard),
    ("platform", PropRole::Platform),
    ("scenery", PropRole::Scenery),
];

/// Ground from a height image, in metres.
#[derive(Clone, Debug)]
pub struct TerrainPlan {
    /// The image.
    pub image: PathBuf,
    /// What is laid over it.
    pub texture: Option<PathBuf>,
    /// Where the image's top left pixel would be if it were black, and its bottom right one if it were white.
    pub corners: [Vec3; 2],
    /// The most vertices along a side.
    pub resolution: u32,
    /// Linear.
    pub color: Vec3,
}

/// A shot's set. It has a mesh, a terrain or both.
#[derive(Clone, Debug)]
pub struct SetPlan {
    /// Its file.
    pub mesh: Option<MeshPlan>,
    /// Its height image.
    pub terrain: Option<TerrainPlan>,
    /// Patterns of objects' names, with their roles and where they were written. The last that fits has the say.
    pub roles: Vec<(String, SetRole, Place)>,
    /// The patterns among those whose objects people escape from, if they move.
    pub hazards: Vec<String>,
    /// When its objects move.
    pub timing: Timing,
    /// Where its mesh is named, or else its terrain.
    pub place: Place,
}

/// A prop, before its file is read.
#[derive(Clone, Debug)]
pub struct PropPlan {
    /// What the shot calls it.
    pub name: String,
    /// What it is to the crowd.
    pub role: PropRole,
    /// Its file.
    pub mesh: MeshPlan,
    /// Multiplies its size.
    pub scale: f32,
    /// Where it is.
    pub path: PropPath,
    /// Its flags and its flames.
    pub loose: Vec<walla_crowd::LoosePlan>,
    /// Whether the shot gives its path. If not, it goes where its file takes it.
    pub is_keyed: bool,
    /// When its file's objects move.
    pub timing: Timing,
    /// Where it was written.
    pub place: Place,
}

impl Resolver<'_> {
    pub fn set(&mut self, table: &SetTable, rate: FrameRate) -> Option<SetPlan> {
        let mesh = self.mesh(&table.mesh, &table.units, &table.up);
        let terrain = table.terrain.as_ref().and_then(|typed| self.terrain(typed));
        let lists = [
            (&table.ground, SetRole::Ground),
            (&table.obstacles, SetRole::Obstacle),
            (&table.hazards, SetRole::Obstacle),
            (&table.scenery, SetRole::Scenery),
        ];
        let patterns = || lists.iter().flat_map(|&(list, role)| list.iter().map(move |pattern| (pattern, role)));
        let span = table.mesh.as_ref().map(|it| &it.span).or(table.terrain.as_ref().map(|it| &it.span));
        if let Some((pattern, _)) = patterns().next() {
            self.require(span.is_some(), &pattern.span, "this names an object, but the set has no `mesh`");
        }
        let roles = patterns().map(|(typed, role)| (typed.value.clone(), role, self.sources.place(&typed.span)));
        let (roles, hazards) = (roles.collect(), table.hazards.iter().map(|typed| typed.value.clone()).collect());
        self.goes_with(&table.frame_offset, "`frame_offset` goes with a `mesh`", table.mesh.is_some());
        let timing = self.timing(&table.frame_offset, rate);
        Some(SetPlan { mesh, terrain, roles, hazards, timing, place: self.sources.place(span?) })
    }

    pub fn timing(&mut self, offset: &Maybe<f64>, rate: FrameRate) -> Timing {
        Timing { rate, offset: self.number(offset, "frame_offset", -FURTHEST_FRAME..=FURTHEST_FRAME).unwrap_or(0.0) }
    }

    pub fn mesh(&mut self, file: &Maybe<String>, units: &Maybe<Unit>, up: &Maybe<String>) -> Option<MeshPlan> {
        let (metres_per_unit, axis) = (self.unit(units), self.axis(up));
        let source = match file {
            Some(file) => Some(self.diagnostics.keep(resolve_one(self.sources, file))?),
            None => None,
        };
        let is_file = source.as_ref().is_some_and(|source| matches!(source.asset, Asset::File(_)));
        self.goes_with(units, "these `units` are those of a file, and none is named here", is_file);
        self.goes_with(up, "this `up` is that of a file, and none is named here", is_file);
        Some(MeshPlan { source: source?, metres_per_unit, up: axis })
    }

    pub fn image(&mut self, typed: &At<String>) -> Option<PathBuf> {
        self.plain_file(typed, "images")
    }

    /// A file of a kind that the stock has none of.
    pub fn plain_file(&mut self, typed: &At<String>, kind: &str) -> Option<PathBuf> {
        match self.diagnostics.keep(resolve_one(self.sources, typed))?.asset {
            Asset::File(path) => Some(path),
            Asset::Stock(_) => self.require(false, &typed.span, format!("the stock has no {kind}")).and(None),
        }
    }

    fn terrain(&mut self, table: &At<TerrainTable>) -> Option<TerrainPlan> {
        let (Some(image), Some(size), Some(heights)) = (&table.image, &table.size, &table.heights) else {
            self.fault(&table.span, "a terrain needs its `image`, its `size` and its `heights`");
            return None;
        };
        let mut lengths = |typed: &At<[f32; 2]>, key: &str, least: f32| {
            let one = |value: f32| self.length(&Some(At { value, span: typed.span.clone() }), key, least..=40_000.0);
            let [a, b] = typed.map(one);
            Some(Vec2::new(a?, b?))
        };
        let (half, heights) = (0.5 * lengths(size, "size", 1.0)?, lengths(heights, "heights", -40_000.0)?);
        let middle = table.position.as_ref().map_or(Vec3::ZERO, |typed| self.point(typed.value, &typed.span));
        let most = limits::VERTICES.most.isqrt() as u32;
        let color = self.tint(&table.color);
        Some(TerrainPlan {
            texture: table.texture.as_ref().and_then(|typed| self.image(typed)),
            corners: [middle + Vec3::new(-half.x, heights.x, -half.y), middle + Vec3::new(half.x, heights.y, half.y)],
            resolution: self.number(&table.resolution, "resolution", 2..=most).unwrap_or(TERRAIN_RESOLUTION),
            color: color.unwrap_or(if table.texture.is_some() { Vec3::ONE } else { GRASS }),
            image: self.image(image)?,
        })
    }

    pub fn props(&mut self, file: &ShotFile, rate: FrameRate) -> Vec<PropPlan> {
        let mut all: Vec<PropPlan> = Vec::new();
        for (index, table) in file.prop.iter().enumerate() {
            let unnamed = if index == 0 { "prop".to_owned() } else { format!("prop{}", index + 1) };
            let (name, span) = table.name.as_ref().map_or((&unnamed, &table.span), |name| (&name.value, &name.span));
            self.require(!name.trim().is_empty(), span, "a prop's name cannot be empty");
            self.require(all.iter().all(|other| other.name != *name), span, format!("two props are called {name:?}"));
            all.extend(self.prop(name, table, rate));
        }
        self.prop_paths = all.iter().map(|prop| (prop.name.clone(), prop.path.clone())).collect();
        all
    }

    fn prop(&mut self, name: &str, table: &At<PropTable>, rate: FrameRate) -> Option<PropPlan> {
        let roles = PROP_ROLES.map(|(name, _)| name.to_owned());
        let role = table.role.as_ref().and_then(|typed| self.one_of(typed, "role", &roles));
        let position = self.moving(&table.position, Vec3::ZERO);
        let mut radians =
            |typed, key, most: f32| -> Keyed<f32> { self.changing(typed, key, -most..=most, 0.0).map(f32::to_radians) };
        let (heading, pitch) = (radians(&table.heading, "heading", 1e6), radians(&table.pitch, "pitch", 360.0));
        let roll = radians(&table.roll, "roll", 1e6);
        let heading = if table.heading.is_some() { heading } else { PropPath::heading_along(&position) };
        self.require(table.mesh.is_some(), &table.span, "a prop needs a `mesh`");
        let mut plan = PropPlan {
            name: name.to_owned(),
            role: role.map_or(PropRole::Obstacle, |index| PROP_ROLES[index].1),
            scale: self.number(&table.scale, "scale", 0.001..=1000.0).unwrap_or(1.0),
            mesh: self.mesh(&table.mesh, &table.units, &table.up)?,
            path: PropPath { heading, pitch, roll, ..PropPath::along(position) },
            is_keyed: table.position.is_some()
                || [&table.heading, &table.pitch, &table.roll].iter().any(|own| own.is_some()),
            loose: self.loose_plans(&table.loose, true),
            timing: self.timing(&table.frame_offset, rate),
            place: self.sources.place(&table.span),
        };
        // Cues and edits follow a prop's path. The file's warnings come when it is read for the simulation.
        if let (Asset::File(path), false) = (&plan.mesh.source.asset, plan.is_keyed) {
            plan.path = self.diagnostics.keep(plan.read(path, self.space, &mut Diagnostics::default()))?.path;
        }
        Some(plan)
    }
}
