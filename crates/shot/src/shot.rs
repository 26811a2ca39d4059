//! A shot, checked and resolved: in metres with Y up, with its files found.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use walla_base::{Axis, Diagnostic, Diagnostics, Format, FrameRange, FrameRate, Place, Result, Space, files, limits};
use walla_edit::Edit;
use walla_geom::Region;
use walla_nav::{NavSettings, Zone};
use walla_scene::Weather;
use walla_sim::Direction;

use crate::file::{RegionTable, ShotFile};
use crate::merge::{Includer, merge, parse};
use crate::resolver::Resolver;
use crate::sources::Sources;
use crate::values::At;
use crate::wardrobe::SlotOrder;
use crate::{
    CastPlan, Casting, FreezePlan, Gearing, GrassPlan, Look, Origins, PropPlan, STOCK_CASTING, SetPlan, overrides,
    wardrobe,
};

const FORMAT: Format = Format { name: "shot", version: 1 };
/// What messages call the text of an override.
const OVERRIDES: &str = "--with";
/// Frames are numbered within this of 0, which leaves room to count eighths of them in 32 bits.
pub(crate) const FURTHEST_FRAME: f64 = 1e8;

/// A shot that is ready to be worked on.
#[derive(Clone, Debug)]
pub struct Shot {
    /// Its file's stem, which its outputs are named after.
    pub name: String,
    /// What it was read from.
    pub origins: Origins,
    /// What it asks of its crowd. The clips that cues play are not known until the casts are: see [`Casting`].
    pub direction: Direction,
    /// Beside the direction's groups.
    pub castings: Vec<Casting>,
    /// Its casts, by name.
    pub casts: Vec<CastPlan>,
    /// Its set.
    pub set: Option<SetPlan>,
    /// Its named regions.
    pub regions: Vec<Region>,
    /// Its regions that have costs or are gates.
    pub zones: Vec<Zone>,
    /// Beside the casts: the ground that each can walk on.
    pub footings: Vec<NavSettings>,
    /// Its props.
    pub props: Vec<PropPlan>,
    /// Its wind and its gravity.
    pub weather: Weather,
    /// How near the camera someone has to come to be swung for themselves, if it says.
    pub near: Option<f32>,
    /// Its particles, its snow and its rain.
    pub effects: crate::EffectsPlan,
    /// Its grass.
    pub grass: Vec<GrassPlan>,
    /// What takes its footprints.
    pub footprints: Vec<crate::CoverPlan<walla_fx::prints::Cover>>,
    /// Its water.
    pub water: Vec<crate::CoverPlan<walla_fx::water::Pool>>,
    /// Its camera, its light and its render settings.
    pub look: Look,
    /// Its sound track, and the frame at which that starts.
    pub sound: Option<(PathBuf, f64)>,
    /// How the viewer's geared head is set.
    pub gearing: Gearing,
    /// All that it says to the simulation, whatever its layout and comments.
    pub direction_digest: String,
    /// The same for what it says about looks and colours.
    pub looks_digest: String,
    /// Its edits, in order.
    pub edits: Vec<Edit>,
    /// All that they say, whatever their layout and comments.
    pub edits_digest: String,
    /// A hash of what each of them says, whatever its layout and comments.
    pub edit_wordings: Vec<String>,
    /// The approved cache that it is pinned to.
    pub freeze: Option<FreezePlan>,
    /// The fault of a file that has no `frames`: it can be included or have its clips shown, but not be simulated.
    pub no_frames: Option<Diagnostic>,
}

impl Shot {
    /// Reads a shot, its includes and its overrides. Every fault that can be found without its assets is reported.
    /// `stock` is the inside of a cast's table: the defaults of any cast of stock people.
    pub fn open(path: &Path, overrides: &[String], stock: &str, diagnostics: &mut Diagnostics) -> Result<Self> {
        let mut includer = Includer::default();
        includer.read(path)?;
        let Includer { mut sources, order, .. } = includer;
        let folders = vec![path.parent().unwrap_or(path).to_owned(), PathBuf::new()];
        let add = |typed: &String| sources.add(Path::new(OVERRIDES), folders.clone(), &overrides::as_toml(typed));
        let overrides: Vec<_> = overrides.iter().map(add).collect();
        let stock = sources.add(Path::new(STOCK_CASTING), folders, stock);
        sources.merge_in(&[&[stock], &order[..]].concat());

        let (mut merged, mut slot_order) = (DeTable::new(), SlotOrder::default());
        for &start in &order {
            let file = parse(&sources, sources.text(start), start)?;
            check_format(&sources, file.get("format"))?;
            slot_order.note(&file);
            merge(&mut merged, file);
        }
        let mut merged = DeValue::Table(merged);
        overrides.iter().try_for_each(|&start| overrides::apply(&mut merged, &sources, start))?;
        wardrobe::add_stock_casting(&mut merged, (&sources, stock), &mut slot_order)?;
        check_format(&sources, merged.get("format"))?;
        let file = ShotFile::deserialize(ValueDeserializer::from(Spanned::new(0..0, merged)));
        let file = file.map_err(|error| sources.misread(&error, 0))?;
        let shot = Resolver {
            sources: &sources,
            slot_order,
            space: Space::default(),
            regions: Vec::new(),
            prop_paths: Vec::new(),
            camera_position: None,
            is_camera_heeded: false,
            words: Vec::new(),
            lacks_words: false,
            images: Vec::new(),
            inputs: blake3::Hasher::new(),
            diagnostics,
        }
        .shot(path, &file);
        diagnostics.stop_on_errors().map(|()| Self { origins: sources.origins(&order, &overrides), ..shot })
    }
}

/// Before any key is read, since a newer format has keys that this one would call unknown.
fn check_format(sources: &Sources, typed: Option<&Spanned<DeValue>>) -> Result<()> {
    let Some((typed, number)) = typed.and_then(|typed| Some((typed, typed.get_ref().as_integer()?))) else {
        return Ok(());
    };
    let found = i64::from_str_radix(number.as_str(), number.radix()).unwrap_or(i64::MAX);
    Ok(FORMAT.check(found).map_err(|fault| fault.at(sources.place(&typed.span())))?)
}

impl Resolver<'_> {
    fn shot(&mut self, path: &Path, file: &ShotFile) -> Shot {
        self.space.metres_per_unit = self.unit(&file.units).unwrap_or(1.0);
        self.space.up = self.axis(&file.up).unwrap_or(Axis::Y);
        if let Some(up) = file.up.as_ref().filter(|_| !matches!(self.space.up, Axis::Y | Axis::Z)) {
            self.fault(&up.span, "a shot is \"Y\" up or \"Z\" up, as USD is");
        }
        let rate = self.number(&file.fps, "fps", 1.0..=1000.0).and_then(FrameRate::new).unwrap_or(FrameRate::FILM);
        let frames =
            file.frames.as_ref().and_then(|typed| self.frames(typed)).unwrap_or(FrameRange { first: 1, last: 1 });
        let preroll = self.number(&file.preroll, "preroll", 0..=limits::FRAMES.most as u32).unwrap_or(0);
        self.read_regions(file);
        self.check_expressions(file);
        let props = self.props(file, rate);
        let casts: Vec<_> = file.cast.iter().map(|(name, table)| self.cast(name, table, rate)).collect();
        let (seed, space, (groups, signals, labels)) = (file.seed.unwrap_or(0) as u64, self.space, Default::default());
        let mut direction = Direction { rate, frames, preroll, seed, space, groups, signals, labels };
        let castings = self.groups(file, &casts, &props, &mut direction);
        let mut look = self.look(file, &direction);
        self.camera_position = self.camera_track(&look, &direction);
        self.cue_groups(file, &mut direction);
        // Frames that were cut short for one run leave cues outside them on purpose.
        if file.frames.as_ref().is_some_and(|typed| self.sources.place(&typed.span).file != OVERRIDES) {
            self.check_cue_frames(&direction);
        }
        let looks: Vec<_> = file.cast.iter().map(|(name, cast)| (name, &cast.height, &cast.blend)).collect();
        let groups: Vec<_> = file.group.iter().map(wardrobe::as_simulated).collect();
        let of_casts: Vec<_> =
            file.cast.values().map(|cast| (&cast.colors, &cast.odds, &cast.tags, &cast.rule)).collect();
        let of_groups: Vec<_> =
            file.group.iter().map(|own| (&own.value.with, &own.without, &own.odds, &own.casting)).collect();
        let looks_digest = serde_json::to_string(&(of_casts, of_groups)).unwrap_or_default();
        // Edits name regions too, and the simulation is to know nothing of those.
        let inputs = self.inputs.finalize().to_string();
        let is_felt = |table: &&RegionTable| table.cost.is_some() || table.opens.is_some() || table.shuts.is_some();
        let regions: Vec<_> = file.region.values().filter(is_felt).collect();
        let edits = self.edits(file, rate, frames);
        let targets: Vec<_> =
            edits.iter().map(|edit| (edit.gaze.as_ref().map(|gaze| &gaze.target), &edit.acting.faces)).collect();
        let edits_digest = format!("{}{targets:?}", serde_json::to_string(&file.edit).unwrap_or_default());
        let footings: Vec<_> = file.cast.values().zip(&casts).map(|(table, cast)| self.footing(table, cast)).collect();
        let digest = (&footings, rate, frames, preroll, seed, self.space, regions, &file.signal, groups, looks, inputs);

        look.scatter =
            file.scatter.iter().zip(0..).filter_map(|(table, at)| self.scatter(table, at, &direction)).collect();
        let weather = self.weather(file, rate, frames);
        let footprints = self.footprints_plans(file, &direction);
        let effects = self.effects(file, (&weather, &footprints), seed);
        look.framed.retain(|_| !self.is_camera_heeded);
        look.images = std::mem::take(&mut self.images);
        let no_frames = Diagnostic::error("this shot has no `frames`").hint("add a line such as: frames = [1, 120]");
        Shot {
            name: files::stem(path),
            origins: Origins::default(),
            weather,
            effects,
            near: file.dynamics.as_ref().and_then(|table| self.length(&table.near, "near", 0.0..=1e6)),
            grass: self.grass_plans(file, &direction),
            footprints,
            water: self.water_plans(file, &direction),
            castings,
            casts,
            set: file.set.as_ref().and_then(|set| self.set(set, rate)),
            props,
            look,
            sound: self.sound(file, frames),
            gearing: self.gearing(file),
            regions: self.regions.clone(),
            direction,
            direction_digest: serde_json::to_string(&digest).unwrap_or_default(),
            looks_digest,
            zones: self.zones(file),
            footings,
            edits,
            edits_digest,
            edit_wordings: file
                .edit
                .iter()
                .map(|edit| blake3::hash(crate::edits::worded(&serde_json::json!(edit)).as_bytes()).to_string())
                .collect(),
            freeze: file.freeze.as_ref().and_then(|table| {
                self.require(!file.group.is_empty(), &table.span, "a frozen shot needs a group of its own")?;
                self.freeze(table)
            }),
            no_frames: file.frames.is_none().then(|| no_frames.at(Place::file(path))),
        }
    }

    fn frames(&mut self, typed: &At<[i32; 2]>) -> Option<FrameRange> {
        let range = FrameRange { first: typed[0], last: typed[1] };
        let in_reach = typed.iter().all(|&frame| f64::from(frame).abs() <= FURTHEST_FRAME);
        self.require(range.first <= range.last, &typed.span, "the last frame comes before the first")?;
        self.keep(limits::FRAMES.check(range.count()), &typed.span)?;
        self.require(in_reach, &typed.span, format!("frames are numbered within ±{FURTHEST_FRAME}")).map(|()| range)
    }
}
