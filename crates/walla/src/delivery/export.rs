//! The stage that hands a crowd on to other programs.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use glam::{Quat, Vec3};
use walla_base::{Diagnostic, Diagnostics, FrameRange, Place, Result, files};
use walla_crowd::{AgentId, Crowd};
use walla_export::{Detail, ExportOptions, Tolerance, is_layer, texture_folder};
use walla_formats::point_cache;
use walla_render::Forest;
use walla_scene::Set;

use crate::describe::bytes_in_words;
use crate::outputs::check_apart;
use crate::staging::caches::Simulated;
use crate::watcher::Watching;
use crate::world::traffic::Traffic;
use crate::{Shot, Watcher};

/// Above so many joints times frames, exact USD would take about 4 GB, and some is given up unless the user says.
const LARGE: u64 = 140_000_000;
/// What a large crowd gives up if there is no camera to go by.
const WITHOUT_CAMERA: (Detail, Tolerance) = (Detail::Level(2), Tolerance::Metres(0.05));

/// What is exported, and how. The default is all of it, and exactly, unless that would be about 4 GB of USD or more.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// The frames, which may reach a second beyond the shot's.
    pub frames: Option<RangeInclusive<i32>>,
    /// The agents, by IDs such as `east_12`, or by their group's name.
    pub agents: Option<Vec<String>>,
    /// The level of detail.
    pub detail: Option<Detail>,
    /// How far a point may stray for a smaller file. In USD, agents then share motion. A point cache keeps to 0.5 mm
    /// unless this is given.
    pub tolerance: Option<Tolerance>,
    /// In USD, agents who are never this many pixels tall go in a PointInstancer.
    pub instance_below: Option<f32>,
    /// Agents who never come within so many metres of the camera's view are left out.
    pub cull: Option<f32>,
    /// Whether USD has points on each frame, and no skeletons.
    pub is_baked: bool,
    /// Whether bodies that came from USD are copied, and not referenced.
    pub copies_bodies: bool,
    /// Whether USD only names the cache, for the Hydra procedural.
    pub is_procedural: bool,
    /// For [`export_points`](crate::export_points), which of the file's clips is played.
    pub clip: Option<String>,
}

impl Selection {
    pub(super) fn frames(&self) -> Option<FrameRange> {
        self.frames.as_ref().map(|frames| FrameRange { first: *frames.start(), last: *frames.end() })
    }

    /// A warning for each choice that is made, unless its flag is among those that are `used`.
    pub(super) fn unused(&self, used: &[&str], to: &Path) -> Vec<Diagnostic> {
        let made = [
            ("agents", self.agents.is_some()),
            ("detail", self.detail.is_some()),
            ("tolerance", self.tolerance.is_some()),
            ("instance-below", self.instance_below.is_some()),
            ("cull", self.cull.is_some()),
            ("baked", self.is_baked),
            ("copy-bodies", self.copies_bodies),
            ("procedural", self.is_procedural),
            ("clip", self.clip.is_some()),
        ];
        let unused = made.into_iter().filter(|(flag, is_made)| *is_made && !used.contains(flag));
        unused
            .map(|(flag, _)| Diagnostic::warning(format!("--{flag} does nothing in this export")).at(Place::file(to)))
            .collect()
    }
}

/// Exports the crowd in a `.walla` file in the format that `to` ends in. A cache has no set and no camera.
pub fn export_cache(
    cache: impl AsRef<Path>,
    to: impl AsRef<Path>,
    selection: &Selection,
    watcher: &dyn Watcher,
) -> crate::Result<()> {
    let watching = Watching(watcher);
    watching.over(|diagnostics| {
        let (paths, around) = ((cache.as_ref(), to.as_ref()), ExportOptions::default());
        export(paths, selection, (around, &BTreeSet::new()), watching, diagnostics).map(drop)
    })
}

/// The agents with some IDs, and those of the groups with those names.
pub(crate) fn find_agents(crowd: &Crowd, names: &[String]) -> Result<Vec<AgentId>> {
    let find = |name: &String| match crowd.roster().groups.iter().find(|group| group.name == *name) {
        Some(group) if crowd.roster().agent(name).is_err() => Ok(group.agents.clone().map(AgentId).collect()),
        _ => crowd.roster().agent(name).map(|agent| vec![agent]),
    };
    names.iter().map(find).collect::<Result<Vec<Vec<_>>>>().map(|all| all.concat())
}

/// Those of some agents who are ever there.
fn present(crowd: &Crowd, names: &[String]) -> Result<Vec<AgentId>> {
    let mut agents = find_agents(crowd, names)?;
    let named = agents.first().map(|&agent| crowd.roster().name(agent));
    agents.retain(|&agent| crowd.is_ever_present(agent));
    match named.filter(|_| agents.is_empty()) {
        Some(name) => {
            Err(Diagnostic::error(format!("{name} is not there on any frame, nor is any other that was named")).into())
        }
        None => Ok(agents),
    }
}

/// Gives the files of the agents that are delivered apart. None may replace one of the `inputs`.
fn export(
    (cache, to): (&Path, &Path),
    selection: &Selection,
    (around, inputs): (ExportOptions, &BTreeSet<PathBuf>),
    watching: Watching,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<PathBuf>> {
    let Selection { detail, tolerance, instance_below, cull, is_baked, copies_bodies, is_procedural, .. } = *selection;
    let (frames, is_usd) = (selection.frames(), is_layer(to));
    let own: &[&str] = match files::extension(to).as_str() {
        _ if is_procedural => &["procedural"],
        _ if is_usd && is_baked && instance_below.is_none() => &["baked", "copy-bodies"],
        _ if is_usd => &["baked", "copy-bodies", "instance-below", "tolerance"],
        point_cache::EXTENSION => &["baked", "tolerance"],
        _ => &[],
    };
    let detailed: &[&str] = if files::extension(to) == "bvh" { &[] } else { &["detail"] };
    diagnostics.extend(selection.unused(&[own, detailed, &["agents", "cull"]].concat(), to));
    let crowd = Crowd::open(cache, frames.filter(|frames| frames.first <= frames.last))?;
    let agents = selection.agents.as_ref().map(|names| present(&crowd, names)).transpose()?;
    let all = ExportOptions { agents: agents.as_deref(), ..around }.agents_of(&crowd)?;
    let can_part =
        all.len() > 1 && (is_usd || ["glb", "gltf", point_cache::EXTENSION].contains(&&*files::extension(to)));
    let (apart, together): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|own| can_part && crowd.roster().assets.contains(own));
    let file_of = |agent: AgentId| {
        let name = files::name_part(&crowd.roster().name(agent));
        to.with_file_name(format!("{}.{name}.{}", files::stem(to), files::extension(to)))
    };
    for file in apart.iter().map(|&agent| file_of(agent)).chain([to.to_owned()]).filter(|file| file.exists()) {
        inputs.iter().try_for_each(|input| check_apart(input, &file))?;
    }
    let agents = if apart.is_empty() { agents } else { Some(together) };
    let sized = |bytes| watching.0.note(&format!("{} will take about {}", to.display(), bytes_in_words(bytes)));
    let mut options = ExportOptions {
        frames,
        agents: agents.as_deref(),
        detail: detail.unwrap_or(if is_procedural { Detail::Camera } else { around.detail }),
        tolerance,
        instance_below: instance_below.filter(|_| is_usd),
        cull,
        is_baked,
        copies_bodies,
        procedural: is_procedural.then_some(cache),
        sized: Some(&sized),
        ..around
    };
    if is_usd && !is_baked && !is_procedural && tolerance.is_none() && options.joint_samples(&crowd)? > LARGE {
        let (coarser, looser) = around.camera.map_or(WITHOUT_CAMERA, |_| (Detail::Camera, Tolerance::Pixels(1.0)));
        (options.detail, options.tolerance) = (detail.unwrap_or(coarser), Some(looser));
        let flags = format!("--detail {} --tolerance {looser}", options.detail);
        watching.0.note(&format!("This crowd is large, so it is exported with {flags}; --tolerance 0 makes it exact"));
    }
    walla_export::export(&crowd, &options, to, &watching, diagnostics)?;
    let alone = |agent: AgentId| {
        let (name, agents, file) = (crowd.roster().name(agent), [agent], file_of(agent));
        let options =
            ExportOptions { frames, agents: Some(&agents), is_baked, copies_bodies, ..ExportOptions::default() };
        walla_export::export(&crowd, &options, &file, &watching, diagnostics)?;
        watching.0.note(&format!("{name} is an asset of its own: {}", file.display()));
        Ok(file)
    };
    apart.into_iter().map(alone).collect()
}

/// The images that an export keeps beside its layer.
fn textures_beside(layer: &Path) -> Vec<PathBuf> {
    let entries = texture_folder(&std::path::absolute(layer).unwrap_or_default()).read_dir().into_iter().flatten();
    entries.flatten().map(|entry| entry.path()).filter(|file| file.to_str().is_some()).collect()
}

impl Shot<'_> {
    /// Exports the whole shot, unless that layer and its textures are up to date.
    pub(crate) fn refresh_usd(&self, cache: &Simulated, to: &Path, diagnostics: &mut Diagnostics) -> Result<()> {
        let key = self.with_styles(cache.key.with(env!("WALLA_PICTURE_CODE")).with_shown(&self.plan.look))?;
        let key = self.with_effects(key)?.with_shown(&(&self.plan.footprints, &self.plan.water));
        if self.store.fresh::<Vec<PathBuf>>(to, key).is_some_and(|textures| textures.iter().all(|file| file.exists())) {
            return Ok(());
        }
        let write = || {
            let assets = self.usd(cache, to, &Selection::default(), diagnostics)?;
            Ok([textures_beside(to), assets].concat())
        };
        self.store.make(to, key, write).map(drop)
    }

    pub(crate) fn usd(
        &self,
        simulated: &Simulated,
        to: &Path,
        selection: &Selection,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<PathBuf>> {
        let (look, set, cache) = (&self.plan.look, self.set_again()?, &*simulated.path);
        if let Some(place) = &look.keyed_light {
            let first = self.plan.direction.frames.first;
            let cause = format!("the light is keyed, but the USD holds it as it is at frame {first}");
            diagnostics.push(Diagnostic::warning(cause).at(place.clone()));
        }
        let (frames, first) = (self.plan.direction.frames, self.plan.direction.frames.first);
        let props = self.shown_props(&Crowd::open(cache, Some(FrameRange { first, last: first }))?.roster().held)?;
        // Frames that the shot lacks are reported by the export itself.
        let reach = frames.with_handles(self.plan.direction.rate);
        let within = |frame: i32| frame.clamp(reach.first, reach.last);
        let frames =
            selection.frames().map_or(frames, |own| FrameRange { first: within(own.first), last: within(own.last) });
        let covers = match is_layer(to) {
            true => self.covers((set.as_ref(), &props), Some(simulated), frames)?,
            false => self.ground_covers((set.as_ref(), &props), Some(cache), frames)?,
        };
        let sheets = if is_layer(to) { self.sheets(&covers, frames)? } else { Vec::new() };
        let carrier = self.is_mounted().then(|| Crowd::open(cache, selection.frames())).transpose()?;
        let camera = self.camera(carrier.as_ref())?;
        drop(carrier);
        let traffic = Traffic { props: &props, cache: Some(cache), frames };
        let forests = if is_layer(to) { self.forests(set.as_ref(), traffic)? } else { Vec::new() };
        let named = look.scatter.iter().zip(forests).map(|(own, forest)| Exported(&own.sprinkling.name.0, forest));
        let forests: Vec<_> = named.collect();
        let scattered: Vec<_> = forests.iter().map(|own| own as &dyn walla_export::Copies).collect();
        let clouds = is_layer(to).then(|| self.clouds((set.as_ref(), &props, &covers), (cache, &camera), frames));
        let clouds = clouds.transpose()?.unwrap_or_default();
        let around = ExportOptions {
            clouds: &clouds,
            scattered: &scattered,
            props: &props,
            meadows: &covers.meadows,
            sheets: &sheets,
            set: set.as_ref(),
            camera: Some(&camera),
            daylight: Some(look.daylight(self.plan.direction.frames.first.into())),
            size: look.render.size,
            detail_pixels: look.render.detail,
            focus: Some(&|camera, frame| look.optics.focus(camera, frame).map(|own| [own.f_stop, own.distance])),
            shutter: look.render.shutter,
            ..ExportOptions::default()
        };
        let assets = export((cache, to), selection, (around, &self.plan.origins.files()), self.watching, diagnostics)?;
        if is_layer(to) { self.write_maps(&covers, frames, to).map(|()| assets) } else { Ok(assets) }
    }
}

/// A forest as the exporter takes one.
struct Exported<'a>(&'a str, Forest);

impl walla_export::Copies for Exported<'_> {
    fn mesh(&self) -> (&str, &Set) {
        (self.0, &self.1.set)
    }

    fn places(&self) -> Vec<(Vec3, f32, Vec3)> {
        self.1.copies.iter().map(|own| (own.position, own.scale, own.tint)).collect()
    }

    fn turns(&self, frame: f64) -> Vec<Quat> {
        let swaying = self.1.sway.as_ref().map(|sway| sway.at(frame));
        self.1.copies.iter().map(|own| swaying.as_ref().map_or(own.turn, |swaying| swaying.turn(own))).collect()
    }

    fn sways(&self) -> bool {
        self.1.sway.is_some()
    }
}
