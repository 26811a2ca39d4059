//! A camera take: what an operator did on each frame, and the camera that came of it. docs/wheels.md has the format.

use std::path::Path;

use glam::{DAffine3, Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::{Axis, Diagnostic, Format, FrameRange, FrameRate, Place, Result, Space, files, limits};
use walla_scene::{Camera, CameraSample, Optics, RawCamera};

/// What an operator adds to a camera's keyed travel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    /// Degrees to the left.
    pub pan: f32,
    /// Degrees up.
    pub tilt: f32,
    /// Degrees by which it leans to its left.
    pub roll: f32,
    /// Doublings of the lens.
    pub zoom: f32,
    /// Metres to the right, up and back.
    pub shift: Vec3,
}

/// One frame of a take, in metres with Y up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exposure {
    /// Where the camera is.
    pub position: Vec3,
    /// world_from_camera.
    pub rotation: Quat,
    /// Millimetres.
    pub focal_length: f32,
    /// What of that was the operator's.
    pub operator: Operation,
}

/// A `.take` file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CameraTake {
    /// The version of the format.
    pub format: u32,
    /// What it is to the takes before it, in words.
    pub note: String,
    /// Frames a second.
    pub fps: f64,
    /// The number of its first frame.
    pub first_frame: i32,
    /// The picture's width and height in pixels.
    pub size: [u32; 2],
    /// The part of the film that the picture covers. Millimetres.
    pub film: Vec2,
    /// How far its middle is to the right of the lens's axis, and above it.
    pub film_offset: Vec2,
    /// The shot's, for exports.
    pub space: Space,
    /// At least one.
    pub frames: Vec<Exposure>,
}

impl CameraTake {
    /// What its file's name ends in.
    pub const EXTENSION: &str = "take";
    /// Its format.
    pub const FORMAT: Format = Format { name: "camera take", version: 1 };

    /// Reads and checks one.
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path)?;
        let fault = |cause: String| Diagnostic::error(cause).at(Place::file(path));
        let misread = |error| fault(format!("cannot read this camera take: {error}"));
        Self::FORMAT.check_json(&text).map_err(|fault| fault.at(Place::file(path)))?;
        let take: Self = serde_json::from_str(&text).map_err(misread)?;
        limits::FRAMES.check(take.frames.len() as u64).map_err(|error| error.or_at(&Place::file(path)))?;
        let is_side = |&side: &u32| (1..=limits::IMAGE_SIDE.most).contains(&side.into());
        let is_operated = |frame: &Exposure| {
            let Operation { pan, tilt, roll, zoom, shift } = frame.operator;
            (pan + tilt + roll + zoom).is_finite() && shift.is_finite() && frame.rotation.is_normalized()
        };
        let rules = [
            (FrameRate::new(take.fps).is_some(), "`fps` must be from 1 to 1000"),
            (take.first_frame.unsigned_abs() <= 100_000_000, "`first_frame` is too far from 0"),
            (take.size.iter().all(is_side), "`size` is not that of a picture"),
            ((1e-6..=1e3).contains(&take.space.metres_per_unit), "`metres_per_unit` must be from 0.000001 to 1000"),
            (!take.frames.is_empty(), "this take has no frames"),
            (
                take.frames.iter().all(is_operated),
                "a frame of this take has a `rotation` or an `operator` that cannot be",
            ),
            (take.built().is_some(), "this take has a place, a lens or a film back that cannot be"),
        ];
        rules.into_iter().find(|rule| !rule.0).map_or(Ok(take), |(_, cause)| Err(fault(cause.into()).into()))
    }

    /// Its file's text, with a line for each frame.
    pub fn text(&self) -> String {
        let text = serde_json::to_string(self).unwrap_or_default();
        text.replace("{\"position\":", "\n{\"position\":") + "\n"
    }

    /// Its frame rate.
    pub fn rate(&self) -> FrameRate {
        FrameRate::new(self.fps).unwrap_or(FrameRate::FILM)
    }

    /// The numbers of its frames.
    pub fn range(&self) -> FrameRange {
        FrameRange { first: self.first_frame, last: self.first_frame + self.frames.len() as i32 - 1 }
    }

    /// What the operator did on a frame. That holds before the first and after the last.
    pub fn operation(&self, frame: i32) -> Operation {
        self.frames[(frame.clamp(self.first_frame, self.range().last) - self.first_frame) as usize].operator
    }

    pub(crate) fn raw(&self) -> RawCamera {
        let sample = |(frame, own): (i32, &Exposure)| CameraSample {
            seconds: f64::from(frame) / self.fps,
            world_from_camera: DAffine3::from_rotation_translation(own.rotation.as_dquat(), own.position.as_dvec3()),
            optics: Optics { focal_length: own.focal_length, film: self.film, offset: self.film_offset },
        };
        RawCamera {
            name: "take".into(),
            metres_per_unit: Some(1.0),
            up: Some(Axis::Y),
            rate: Some(self.fps),
            samples: (0..).map(|at| self.first_frame.saturating_add(at)).zip(&self.frames).map(sample).collect(),
            ..RawCamera::default()
        }
    }

    fn built(&self) -> Option<Camera> {
        self.raw().build(DAffine3::IDENTITY, |seconds| (seconds * self.fps).round())
    }

    /// Its camera.
    pub fn camera(&self) -> Camera {
        self.built().expect("a take is checked as it is read, and sound as it is recorded")
    }
}
