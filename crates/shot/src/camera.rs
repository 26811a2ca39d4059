//! A shot's camera: its file's, with the shot's own keys over that.

use std::ops::Range;

use glam::{Vec2, Vec3};
use walla_base::{Diagnostic, Keyed, Place, Result};
use walla_formats::CameraTake;
use walla_geom::Aabb;
use walla_scene::{Aim, Camera, Crane, FilmFit, RawCamera};
use walla_sim::Direction;

use crate::file::{CameraTable, CraneTable};
use crate::meshes::{fits_path, walla_from};
use crate::resolver::Resolver;
use crate::values::At;
use crate::{Asset, Look, Source};

const FITS: [(&str, FilmFit); 4] = [
    ("horizontal", FilmFit::Horizontal),
    ("vertical", FilmFit::Vertical),
    ("fill", FilmFit::Fill),
    ("overscan", FilmFit::Overscan),
];

/// Where a mounted camera is and what it looks at, unless the shot says.
const FROM_BEHIND: [Vec3; 2] = [Vec3::new(0.0, 1.9, -3.0), Vec3::new(0.0, 1.3, 4.0)];

/// What a camera rides on. Only the crowd and the props' files can say where that is.
#[derive(Clone, Debug)]
pub struct MountPlan {
    /// A prop's name or an agent's ID, and where that was written.
    pub name: (String, Place),
    /// The same for an agent's joint.
    pub joint: Option<(String, Place)>,
}

/// The one camera that a source means.
fn choose(mut all: Vec<RawCamera>, source: &Source) -> Result<RawCamera> {
    let known = all.iter().map(|camera| format!("{:?}", camera.name)).collect::<Vec<_>>().join(", ");
    let label = source.asset.label();
    all.retain(|camera| source.part.as_ref().is_none_or(|part| fits_path(part, &camera.name)));
    let error = match (all.pop(), &source.part) {
        (Some(one), _) if all.is_empty() => return Ok(one),
        (Some(_), _) => Diagnostic::error(format!("this could be any of {} cameras", all.len() + 1)),
        (None, Some(part)) if !known.is_empty() => Diagnostic::error(format!("no camera is called {part:?}")),
        (None, _) => return Err(Diagnostic::error(format!("{label} has no perspective camera")).into()),
    };
    Err(error.hint(format!("write \"{label}#NAME\"; it has {known}")).into())
}

/// Where the groups start, unless the table says where the camera is or what it looks at.
pub(crate) fn framed(table: &CameraTable, direction: &Direction) -> Vec<Aabb> {
    let is_placed = table.position.is_some() || table.file.is_some() || table.mount.is_some();
    let is_free = !is_placed && table.look_at.is_none() && table.crane.is_none();
    direction.groups.iter().map(|group| group.layout.bounds()).filter(|start| is_free && !start.is_empty()).collect()
}

impl Resolver<'_> {
    /// The camera, and how long its shutter is open if that is stated.
    pub fn camera(&mut self, table: &CameraTable, direction: &Direction) -> (Camera, Option<f32>) {
        let start = direction.groups.iter().fold(Aabb::EMPTY, |all, group| all.union(group.layout.bounds()));
        let (middle, span) = if start.is_empty() { (Vec3::ZERO, 0.0) } else { (start.centre(), start.size().length()) };
        let [position, look_at] = [Vec3::new(0.0, 1.6 + 0.3 * span, 5.0 + span), Vec3::Y].map(|at| middle + at);
        let [position, look_at] = match (&table.mount, &table.joint) {
            (None, _) => [position, look_at],
            (Some(_), joint) => FROM_BEHIND.map(|at| if joint.is_some() { at.with_y(0.2) } else { at }),
        };
        let usual = Camera::level(Keyed::constant(position), Keyed::constant(look_at), Keyed::constant(35.0));
        let (mut camera, mut shutter) = self.camera_of_file(table, direction).unwrap_or((usual, None));
        if table.position.is_some() {
            camera.position = self.moving(&table.position, position);
        }
        if table.look_at.is_some() {
            camera.aim = Aim::At(self.moving(&table.look_at, look_at));
        }
        if table.focal_length.is_some() {
            camera.focal_length = self.changing(&table.focal_length, "focal_length", 1.0..=10_000.0, 35.0);
        }
        camera.roll = self.changing(&table.roll, "roll", -3600.0..=3600.0, 0.0).map(f32::to_radians);
        camera.crane = table.crane.as_ref().map(|typed| self.crane(typed));
        let mut side = |typed, key: &str| self.number(typed, key, 1.0..=1000.0).map(Keyed::constant);
        camera.film_width = side(&table.film_width, "film_width").unwrap_or(camera.film_width);
        camera.film_height = side(&table.film_height, "film_height").unwrap_or(camera.film_height);
        if let Some(typed) = &table.film_offset {
            let is_near = typed.iter().all(|part| part.abs() <= 1000.0);
            self.require(is_near, &typed.span, "`film_offset` must be within 1000 mm");
            camera.film_offset = Keyed::constant(Vec2::from(typed.value));
        }
        let fits = FITS.map(|(name, _)| name.to_owned());
        let fit = table.film_fit.as_ref().and_then(|typed| self.one_of(typed, "film_fit", &fits));
        camera.fit = fit.map_or(camera.fit, |index| FITS[index].1);
        camera.overscan = self.number(&table.overscan, "overscan", 0.0..=1.0).unwrap_or(camera.overscan);
        if let Some(typed) = &table.shutter {
            let cause = "`shutter` is when it opens and closes, each within a frame, such as [-0.25, 0.25]";
            shutter = self.require(is_shutter(typed.value), &typed.span, cause).map(|()| typed.value);
        }
        if let (Aim::At(look_at), Some(typed)) = (&camera.aim, table.look_at.as_ref().or(table.position.as_ref())) {
            let mut keyed = camera.position.keys().iter().chain(look_at.keys()).map(|key| key.0);
            let has_aim = keyed.all(|frame| camera.position.at(frame).distance(look_at.at(frame)) > 1e-5);
            self.require(
                has_aim || camera.crane.is_some(),
                &typed.span,
                "the camera's `position` and `look_at` are the same point",
            );
        }
        camera.shutter_delay = shutter.map_or(0.0, |[open, close]| open.midpoint(close));
        (camera, shutter.map(|[open, close]| close - open))
    }

    fn crane(&mut self, table: &CraneTable) -> Crane {
        let unit = self.space.metres_per_unit as f32;
        Crane {
            arm: self.changing(&table.arm, "arm", 0.0..=1000.0 / unit, 5.0 / unit).map(|arm| arm * unit),
            swing: self.changing(&table.swing, "swing", -3600.0..=3600.0, 0.0).map(f32::to_radians),
            boom: self.changing(&table.boom, "boom", -90.0..=90.0, 0.0).map(f32::to_radians),
        }
    }

    pub fn mount(&mut self, table: &CameraTable) -> Option<MountPlan> {
        let placed = |typed: &At<String>| self.mention(typed);
        let (name, joint) = (table.mount.as_ref().map(placed), table.joint.as_ref().map(placed));
        if let Some(typed) = &table.joint {
            let is_agent = name.as_ref().is_some_and(|name| self.prop_paths.iter().all(|prop| prop.0 != name.0));
            self.require(is_agent, &typed.span, "`joint` goes with a `mount` that is an agent");
        }
        Some(MountPlan { name: name?, joint })
    }

    /// Where the camera is for those who heed it, unless it rides on the crowd itself.
    pub fn camera_track(&self, look: &Look, direction: &Direction) -> Option<Keyed<Vec3>> {
        let mount = match &look.mount {
            Some(mount) => Some(self.prop_paths.iter().find(|prop| prop.0 == mount.name.0)?.1.clone()),
            None => None,
        };
        let frames = direction.frames.with_handles(direction.rate);
        Some(Camera { mount, ..look.travel.clone() }.track(frames))
    }

    pub fn camera_as_target(&mut self, span: &Range<usize>) -> Option<Keyed<Vec3>> {
        self.is_camera_heeded = true;
        let cause = "a camera that is mounted on an agent cannot be a target: name that agent";
        self.require(self.camera_position.is_some(), span, cause).and(self.camera_position.clone())
    }

    /// A camera with the motion and the lens of the shot's take, if it has one.
    pub fn taken(&mut self, table: &CameraTable, travel: &Camera) -> Option<Camera> {
        let take = CameraTake::read(&self.plain_file(table.take.as_ref()?, "takes")?);
        let Camera { position, aim, roll, focal_length, .. } = self.diagnostics.keep(take)?.camera();
        Some(Camera { position, crane: None, mount: None, aim, roll, focal_length, ..travel.clone() })
    }

    fn camera_of_file(&mut self, table: &CameraTable, direction: &Direction) -> Option<(Camera, Option<[f32; 2]>)> {
        let timing = self.timing(&table.frame_offset, direction.rate);
        let (plan, span) = (self.mesh(&table.file, &table.units, &table.up)?, &table.file.as_ref()?.span);
        let Asset::File(path) = &plan.source.asset else {
            return self.require(false, span, "the stock has no cameras").and(None);
        };
        let all = walla_formats::read_cameras(path, self.diagnostics);
        let all = self.diagnostics.keep(all)?;
        let (raw, fps) = (self.keep(choose(all, &plan.source), span)?, direction.rate.fps());
        let walla_from_file = walla_from(plan.space((raw.metres_per_unit, raw.up), self.space));
        let camera = raw.build(walla_from_file, |seconds| timing.frame(seconds)).ok_or_else(|| {
            let error = Diagnostic::error("this camera has a place, a lens or a film back that cannot be");
            error.at(Place::within(path, &raw.name)).into()
        });
        let camera = self.diagnostics.keep(camera)?;
        let mut warnings = Vec::new();
        if let [(first, _), .., (last, _)] = camera.position.keys() {
            warnings.extend(timing.doubts(raw.rate, [*first, *last], direction.frames));
        }
        let shutter = raw.shutter.map(|times| times.map(|seconds| (seconds * fps) as f32));
        if shutter.is_some_and(|times| !is_shutter(times)) && table.shutter.is_none() {
            warnings.push(Diagnostic::warning("this camera's shutter is not within a frame, so it is not used"));
        }
        self.diagnostics.extend(warnings.into_iter().map(|warning| warning.at(plan.source.place.clone())));
        Some((camera, shutter.filter(|&times| is_shutter(times))))
    }
}

fn is_shutter([open, close]: [f32; 2]) -> bool {
    -1.0 <= open && open <= close && close <= 1.0
}
