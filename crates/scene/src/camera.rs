//! The camera over a shot, and what it sees at one moment.

use glam::{DAffine3, DVec3, Mat3, Quat, Vec2, Vec3};
use walla_base::math::{direction_of, raised};
use walla_base::{Axis, FrameRange, Keyed};

use crate::PropPath;
use crate::prop::keyed_turns;

/// How a film back meets a picture of another shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FilmFit {
    /// They are equally wide.
    #[default]
    Horizontal,
    /// They are equally high.
    Vertical,
    /// The film covers the picture.
    Fill,
    /// The picture covers the film.
    Overscan,
}

/// Which way a camera points.
#[derive(Clone, Debug, PartialEq)]
pub enum Aim {
    /// Level, toward a point.
    At(Keyed<Vec3>),
    /// world_from_camera.
    Turned(Keyed<Quat>),
}

/// An arm that carries a camera, and keeps it level.
#[derive(Clone, Debug, PartialEq)]
pub struct Crane {
    /// Its length.
    pub arm: Keyed<f32>,
    /// Its heading. Radians.
    pub swing: Keyed<f32>,
    /// How far it is raised. Radians.
    pub boom: Keyed<f32>,
}

/// A camera over a shot. Its lens and film are in millimetres.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    /// Where it is, or its crane's pivot.
    pub position: Keyed<Vec3>,
    /// The arm from there.
    pub crane: Option<Crane>,
    /// What it rides on. Its position, its crane and its aim are in that space.
    pub mount: Option<PropPath>,
    /// Which way it points.
    pub aim: Aim,
    /// Radians by which it then leans to its left.
    pub roll: Keyed<f32>,
    /// The lens.
    pub focal_length: Keyed<f32>,
    /// The film back's width.
    pub film_width: Keyed<f32>,
    /// Its height.
    pub film_height: Keyed<f32>,
    /// How far its middle is to the right of the lens's axis, and above it.
    pub film_offset: Keyed<Vec2>,
    /// How it meets the picture.
    pub fit: FilmFit,
    /// The share by which what is rendered is wider and higher than the picture.
    pub overscan: f32,
    /// Frames from a frame to the middle of its shutter.
    pub shutter_delay: f32,
}

/// A camera at one moment. In its own space it looks along -Z, with +Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Where it is.
    pub position: DVec3,
    /// world_from_camera.
    pub rotation: Quat,
    /// Its lens and film.
    pub optics: Optics,
    /// How the film meets the picture.
    pub fit: FilmFit,
}

/// A lens and a film back, in millimetres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Optics {
    /// The lens.
    pub focal_length: f32,
    /// The film's width and height.
    pub film: Vec2,
    /// How far its middle is to the right of the lens's axis, and above it.
    pub offset: Vec2,
}

impl View {
    /// The part of the film's plane that a picture of some size covers. Millimetres.
    pub fn gate(&self, size: [u32; 2]) -> Vec2 {
        let size = Vec2::from(size.map(|side| side.max(1) as f32));
        let pixel = self.optics.film / size;
        size * match self.fit {
            FilmFit::Horizontal => pixel.x,
            FilmFit::Vertical => pixel.y,
            FilmFit::Fill => pixel.min_element(),
            FilmFit::Overscan => pixel.max_element(),
        }
    }

    /// The bottom left and top right of a picture of some size, on the plane one unit in front of the camera. Overscan
    /// lies outside it.
    pub fn window(&self, size: [u32; 2]) -> [Vec2; 2] {
        [-0.5, 0.5].map(|side| (self.optics.offset + self.gate(size) * side) / self.optics.focal_length)
    }
}

impl Camera {
    /// A level camera with a full-frame film back, 36 by 24 mm.
    pub fn level(position: Keyed<Vec3>, look_at: Keyed<Vec3>, focal_length: Keyed<f32>) -> Self {
        Self {
            position,
            crane: None,
            mount: None,
            aim: Aim::At(look_at),
            roll: Keyed::constant(0.0),
            focal_length,
            film_width: Keyed::constant(36.0),
            film_height: Keyed::constant(24.0),
            film_offset: Keyed::constant(Vec2::ZERO),
            fit: FilmFit::Horizontal,
            overscan: 0.0,
            shutter_delay: 0.0,
        }
    }

    /// The camera at a frame, whole or not. Aimed straight down, it has -Z at the top of the picture.
    pub fn view(&self, frame: f64) -> View {
        let reach = |Crane { arm, swing, boom }: &Crane| {
            let up = direction_of(boom.at(frame));
            raised(direction_of(swing.at(frame)) * up.y, up.x) * arm.at(frame)
        };
        let position = self.position.at(frame) + self.crane.as_ref().map_or(Vec3::ZERO, reach);
        let rotation = match &self.aim {
            Aim::Turned(turns) => turns.at(frame),
            Aim::At(point) => {
                let back = (position - point.at(frame)).normalize_or(Vec3::Z);
                let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
                Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back))
            }
        };
        let (position, rotation) = self.mount.as_ref().map_or((position, rotation), |mount| {
            (mount.position.at(frame) + mount.rotation(frame) * position, mount.rotation(frame) * rotation)
        });
        View {
            position: position.as_dvec3(),
            rotation: rotation.normalize() * Quat::from_rotation_z(self.roll.at(frame)),
            optics: Optics {
                focal_length: self.focal_length.at(frame).max(1e-3),
                film: Vec2::new(self.film_width.at(frame), self.film_height.at(frame)).max(Vec2::splat(1e-3)),
                offset: self.film_offset.at(frame),
            },
            fit: self.fit,
        }
    }

    /// Where it is in the world over some frames.
    pub fn track(&self, frames: FrameRange) -> Keyed<Vec3> {
        let keys = frames.iter().map(f64::from).map(|frame| (frame, self.view(frame).position.as_vec3()));
        let is_carried = self.crane.is_some() || self.mount.is_some();
        is_carried.then(|| Keyed::new(keys.collect())).flatten().unwrap_or_else(|| self.position.clone())
    }
}

impl From<View> for Camera {
    /// One that stays as it is.
    fn from(View { position, rotation, optics, fit }: View) -> Self {
        let position = Keyed::constant(position.as_vec3());
        Self {
            aim: Aim::Turned(Keyed::constant(rotation)),
            film_width: Keyed::constant(optics.film.x),
            film_height: Keyed::constant(optics.film.y),
            film_offset: Keyed::constant(optics.offset),
            fit,
            ..Self::level(position.clone(), position, Keyed::constant(optics.focal_length))
        }
    }
}

/// A camera of a file at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraSample {
    /// On the file's own clock.
    pub seconds: f64,
    /// In the file's units and axes. The camera looks along its -Z, with +Y up. Scale is ignored.
    pub world_from_camera: DAffine3,
    /// Its lens and film.
    pub optics: Optics,
}

/// A perspective camera as a file has it, unchecked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RawCamera {
    /// Its name, or its path if the file has those.
    pub name: String,
    /// The file's unit, if it states one.
    pub metres_per_unit: Option<f64>,
    /// The same for its up axis.
    pub up: Option<Axis>,
    /// And for its frames a second.
    pub rate: Option<f64>,
    /// By rising time: one if nothing changes, or else at least one for each frame.
    pub samples: Vec<CameraSample>,
    /// How its film meets the picture.
    pub fit: FilmFit,
    /// When its shutter opens and closes, in seconds from the frame, if the file says.
    pub shutter: Option<[f64; 2]>,
    /// As a [`Camera`]'s.
    pub overscan: f32,
}

impl RawCamera {
    /// It in a shot, but for its shutter. None unless it has samples, and all are sound.
    pub fn build(&self, walla_from_file: DAffine3, frame_of: impl Fn(f64) -> f64) -> Option<Camera> {
        let place = |sample: &CameraSample| {
            let DAffine3 { matrix3, translation } = walla_from_file * sample.world_from_camera;
            let back = matrix3.z_axis.try_normalize()?.as_vec3();
            let right = matrix3.y_axis.as_vec3().cross(back).try_normalize()?;
            let Optics { focal_length, film, offset } = sample.optics;
            let has_lens = film.extend(focal_length).to_array().iter().all(|it| (1e-6..1e9).contains(it));
            let rotation = Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back));
            let key = (frame_of(sample.seconds), (translation.as_vec3(), rotation, sample.optics));
            (has_lens && offset.is_finite() && key.1.0.is_finite()).then_some(key)
        };
        let keys: Vec<_> = self.samples.iter().map(place).collect::<Option<_>>()?;
        let of_lens = |part: fn(&Optics) -> f32| Keyed::new(keys.iter().map(|key| (key.0, part(&key.1.2))).collect());
        Some(Camera {
            position: Keyed::new(keys.iter().map(|key| (key.0, key.1.0)).collect())?,
            crane: None,
            mount: None,
            aim: Aim::Turned(keyed_turns(keys.iter().map(|key| (key.0, key.1.1)))?),
            roll: Keyed::constant(0.0),
            focal_length: of_lens(|optics| optics.focal_length)?,
            film_width: of_lens(|optics| optics.film.x)?,
            film_height: of_lens(|optics| optics.film.y)?,
            film_offset: Keyed::new(keys.iter().map(|key| (key.0, key.1.2.offset)).collect())?,
            fit: self.fit,
            overscan: if (0.0..=1.0).contains(&self.overscan) { self.overscan } else { 0.0 },
            shutter_delay: 0.0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fit_keeps_the_side_that_it_names() {
        let camera = Camera::level(Keyed::constant(Vec3::Z), Keyed::constant(Vec3::ZERO), Keyed::constant(50.0));
        let gate = |fit, size| View { fit, ..camera.view(0.0) }.gate(size);
        let (wide, tall) = ([4, 2], [2, 4]);
        assert_eq!(gate(FilmFit::Horizontal, tall), Vec2::new(36.0, 72.0));
        assert_eq!(gate(FilmFit::Vertical, wide), Vec2::new(48.0, 24.0));
        assert_eq!([wide, tall].map(|size| gate(FilmFit::Fill, size).to_array()), [[36.0, 18.0], [12.0, 24.0]]);
        assert_eq!([wide, tall].map(|size| gate(FilmFit::Overscan, size).to_array()), [[48.0, 24.0], [36.0, 72.0]]);
    }
}
