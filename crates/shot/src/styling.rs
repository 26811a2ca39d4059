//! What a shot adds to its materials and its set, for the picture alone.

use glam::Vec3;
use walla_base::math::plan;
use walla_base::{Random, Spread, limits};
use walla_geom::{Path, Region};
use walla_render::{ImageId, Layer, Mask, MattePainting, Subsurface, Surfacing};
use walla_scene::Camera;
use walla_sim::Direction;

use crate::file::{LayerTable, MaterialTable, PaintingTable, ScatterTable, ShotFile};
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;
use crate::values::At;
use crate::{Asset, GroomPlan, MeshPlan, Name};

/// How far each channel goes in skin, as shares of red.
const SKIN: Vec3 = Vec3::new(1.0, 0.37, 0.2);

/// For each kind of layer: its mask of some size, its tint and its roughness.
type LayerKind = (fn(f32) -> Mask, f32, Vec3, Option<f32>);
const LAYERS: [(&str, LayerKind); 4] = [
    ("dirt", (Mask::Blotches, 0.1, Vec3::new(0.34, 0.28, 0.22), Some(0.9))),
    ("oil", (Mask::Blotches, 0.05, Vec3::splat(0.96), Some(0.3))),
    ("freckles", (Mask::Spots, 0.003, Vec3::new(0.6, 0.42, 0.3), None)),
    ("paint", (|_| Mask::All, 1.0, Vec3::ONE, None)),
];

/// A shot's materials, hair, scattered copies and matte paintings.
#[derive(Clone, Debug)]
pub struct StylingPlan {
    /// Each with its pattern as it was written.
    pub surfaces: Vec<(Surfacing, Name)>,
    /// Its hair.
    pub grooms: Vec<GroomPlan>,
    /// Its paintings.
    pub paintings: Vec<MattePainting>,
}

/// One entry of `[[scatter]]`.
#[derive(Clone, Debug)]
pub struct ScatterPlan {
    /// What is copied.
    pub mesh: MeshPlan,
    /// Where, and how.
    pub sprinkling: Sprinkling,
}

/// How copies are scattered.
#[derive(Clone, Debug)]
pub struct Sprinkling {
    /// What passes call them.
    pub name: Name,
    /// Where some are scattered.
    pub region: Option<Region>,
    /// Or what they are scattered along.
    pub strokes: Vec<Path>,
    /// The metres over which they spread about those.
    pub width: f32,
    /// Whether they join end to end along those, and are not counted.
    pub is_vine: bool,
    /// How many are scattered.
    pub count: u32,
    /// Where they are dense, and where they are large.
    pub maps: [Option<ImageId>; 2],
    /// The radians by which one leans in a wind of 5 m/s.
    pub sway: f32,
    /// Where those are not.
    pub avoid: Vec<Region>,
    /// The least metres between two of those.
    pub spacing: f32,
    /// Where others stand.
    pub positions: Vec<Vec3>,
    /// Multiplies the size of each.
    pub scale: Spread,
    /// In radians.
    pub heading: Spread,
    /// How much they differ in colour.
    pub variation: f32,
    /// The pixels under which one is drawn from cards.
    pub cards: f32,
    /// What all of that is drawn by.
    pub random: Random,
}

impl Resolver<'_> {
    /// `camera` and `size` are those of the picture.
    pub fn styling_plan(
        &mut self,
        file: &ShotFile,
        (camera, size): (&Camera, [u32; 2]),
        first_frame: i32,
    ) -> StylingPlan {
        let painting = |table: &At<PaintingTable>| {
            self.require(table.image.is_some(), &table.span, "a matte painting has an `image`")?;
            let frame =
                self.number(&table.frame, "frame", -FURTHEST_FRAME..=FURTHEST_FRAME).unwrap_or(first_frame.into());
            Some(MattePainting {
                image: self.picture(&table.image)?,
                projector: (camera.view(frame), size),
                beyond: self.length(&table.beyond, "beyond", 0.0..=1e7).unwrap_or(0.0),
                strength: self.number(&table.strength, "strength", 0.0..=1e4).unwrap_or(1.0),
            })
        };
        StylingPlan {
            paintings: file.matte_painting.iter().filter_map(painting).collect(),
            surfaces: file.material.iter().filter_map(|table| self.surfacing(table)).collect(),
            grooms: file.groom.iter().filter_map(|table| self.groom(table)).collect(),
        }
    }

    fn surfacing(&mut self, table: &At<MaterialTable>) -> Option<(Surfacing, Name)> {
        self.require(table.name.is_some(), &table.span, "give the `name` of the material that this changes")?;
        self.goes_with(&table.glow_color, "`glow_color` goes with `glow`", table.glow.is_some());
        self.goes_with(
            &table.displacement,
            "`displacement` goes with `displacement_map`",
            table.displacement_map.is_some(),
        );
        self.goes_with(&table.scatter, "`scatter` goes with `subsurface`", table.subsurface.is_some());
        self.goes_with(&table.scatter_color, "`scatter_color` goes with `subsurface`", table.subsurface.is_some());
        let (name, glow) = (self.names(&table.name).pop()?, self.tint(&table.glow_color).unwrap_or(Vec3::ONE));
        let reach = self.tint(&table.scatter_color).unwrap_or(SKIN).max(Vec3::splat(0.02))
            * self.length(&table.scatter, "scatter", 1e-5..=1.0).unwrap_or(0.003);
        let height = self.length(&table.displacement, "displacement", -100.0..=100.0).unwrap_or(0.01);
        let surfacing = Surfacing {
            pattern: name.0.clone(),
            color: self.tint(&table.color),
            roughness: self.number(&table.roughness, "roughness", 0.0..=1.0),
            metallic: self.number(&table.metallic, "metallic", 0.0..=1.0),
            emission: self.number(&table.glow, "glow", 0.0..=1e6).map(|strength| glow * strength),
            texture: self.picture(&table.texture),
            normal_map: self.picture(&table.normal_map),
            displacement: self.picture(&table.displacement_map).zip(Some(height)),
            tile: self.length(&table.tile, "tile", 0.001..=1e5),
            hides_repeats: table.hide_repeats.or(table.tile.is_some().then_some(true)),
            subsurface: self
                .number(&table.subsurface, "subsurface", 0.0..=1.0)
                .map(|share| Subsurface { share, reach }),
            wet: table.wet.is_some().then(|| self.changing(&table.wet, "wet", 0.0..=1.0, 0.0)),
            is_eye: table.eye,
            layers: table.layer.iter().filter_map(|layer| self.material_layer(layer)).collect(),
        };
        Some((surfacing, name))
    }

    fn material_layer(&mut self, table: &At<LayerTable>) -> Option<Layer> {
        self.require(
            table.kind.is_some(),
            &table.span,
            "a layer has a `kind`: \"dirt\", \"oil\", \"freckles\" or \"paint\"",
        )?;
        let (pattern, size, tint, roughness) = self.word(&table.kind, "kind of layer", &LAYERS)?;
        let is_paint = matches!(pattern(size), Mask::All);
        self.require(!is_paint || table.map.is_some(), &table.span, "paint has a `map`")?;
        self.goes_with(&table.over, "`over` goes with `map`", table.map.is_some());
        self.goes_with(&table.size, "`size` is for a layer with no `map`", table.map.is_none());
        let over = table.over.as_ref().and_then(|typed| {
            let [a, b] = typed.value.map(|corner| plan(self.point(corner, &typed.span)));
            self.require((a - b).abs().min_element() > 0.0, &typed.span, "these corners have no area between them")
                .map(|()| [a.min(b), a.max(b)])
        });
        let mask = match self.picture(&table.map) {
            Some(image) if is_paint => Mask::Paint(image, over),
            Some(image) => Mask::Grey(image, over),
            None => pattern(self.length(&table.size, "size", 1e-4..=1e4).unwrap_or(size)),
        };
        Some(Layer {
            mask,
            amount: self.drawn(&table.amount, "amount", 0.0..=1.0, 1.0).unwrap_or(Spread::exactly(1.0)),
            tint: self.tint(&table.color).unwrap_or(tint),
            roughness: self.number(&table.roughness, "roughness", 0.0..=1.0).or(roughness),
        })
    }

    pub fn scatter(&mut self, table: &At<ScatterTable>, index: u64, direction: &Direction) -> Option<ScatterPlan> {
        let name = table.name.clone().unwrap_or_else(|| table.with("scatter".to_owned()));
        self.require(table.mesh.is_some(), &table.span, "give the `mesh` that is scattered")?;
        self.require(
            table.region.is_none() || table.area.is_none(),
            &table.span,
            "give a `region` or an `area`, not both",
        )?;
        let region = match (&table.area, &table.region) {
            (Some(area), _) => Some(self.area(&name, area)),
            (_, Some(named)) => Some(self.named_region(named)?),
            _ => None,
        };
        let (mesh, has_strokes) = (self.mesh(&table.mesh, &table.units, &table.up)?, !table.strokes.is_empty());
        let stock = if let Asset::Stock(name) = &mesh.source.asset { name.as_str() } else { "" };
        let is_vine = table.vine.as_ref().map_or(stock == "ivy", |typed| typed.value);
        let is_spread = region.is_some() || has_strokes;
        let causes = [
            (is_spread || !table.positions.is_empty(), "give a `region`, an `area`, `strokes` or `positions`"),
            (region.is_none() || !has_strokes, "give `strokes`, or a `region` or an `area`, not both"),
            (has_strokes || !is_vine, "a vine grows along `strokes`; with `vine = false` it is scattered"),
        ];
        causes.into_iter().try_for_each(|(holds, cause)| self.require(holds, &table.span, cause))?;
        let goes = |key: &str| format!("`{key}` goes with a `region`, an `area`, or `strokes` that are not a vine's");
        self.goes_with(&table.count, &goes("count"), is_spread && !is_vine);
        self.goes_with(&table.density_map, &goes("density_map"), is_spread && !is_vine);
        self.goes_with(&table.scale_map, &goes("scale_map"), is_spread && !is_vine);
        self.goes_with(&table.spacing, &goes("spacing"), is_spread && !is_vine);
        self.goes_with(&table.avoid.first().cloned(), "`positions` are exact, and `avoid` nothing", is_spread);
        self.goes_with(&table.heading, "a vine has no `heading`", !is_vine);
        self.goes_with(&table.width, "`width` goes with `strokes`", has_strokes);
        let usual_sway = match stock {
            "pine" | "oak" => 1.2,
            "daisy" | "poppy" | "tulip" | "lavender" | "ivy" => 12.0,
            _ => 0.0,
        };
        let count = self.number(&table.count, "count", 0..=limits::AGENTS.most as u32 / 2).unwrap_or(100);
        let degrees =
            self.drawn(&table.heading, "heading", -3600.0..=3600.0, 1.0).unwrap_or(Spread { low: 0.0, high: 360.0 });
        let sprinkling = Sprinkling {
            name: self.names([&name]).pop()?,
            region,
            strokes: table.strokes.iter().filter_map(|points| self.path(points)).collect(),
            width: self.length(&table.width, "width", 0.0..=1e3).unwrap_or(1.0),
            is_vine,
            count: if is_spread { count } else { 0 },
            maps: [self.picture(&table.density_map), self.picture(&table.scale_map)],
            sway: self.number(&table.sway, "sway", 0.0..=60.0_f32).unwrap_or(usual_sway).to_radians(),
            avoid: table.avoid.iter().filter_map(|name| self.named_region(name)).collect(),
            spacing: self.length(&table.spacing, "spacing", 0.0..=1e4).unwrap_or(0.0),
            positions: table.positions.iter().map(|at| self.point(at.value, &at.span)).collect(),
            scale: self.drawn(&table.scale, "scale", 1e-3..=1e3, 1.0).unwrap_or(Spread { low: 0.8, high: 1.2 }),
            heading: Spread { low: degrees.low.to_radians(), high: degrees.high.to_radians() },
            variation: self.number(&table.variation, "variation", 0.0..=1.0).unwrap_or(0.2),
            cards: self.number(&table.cards, "cards", 0.0..=1000.0).unwrap_or(if is_vine { 0.0 } else { 100.0 }),
            random: Random::new(direction.seed).named("scatter").with(index),
        };
        Some(ScatterPlan { mesh, sprinkling })
    }
}
