//! What an operator adds to a camera's travel, live and as it is recorded.

use glam::{EulerRot, FloatExt, Quat, Vec3, Vec4};
use walla::live::Scene;
use walla_anim::Rigid;
use walla_base::Random;
use walla_base::math::wrap_angle;
use walla_crowd::wander;
use walla_formats::{CameraTake, Exposure, Operation};
use walla_scene::View;
use walla_shot::Gearing;

use super::head::Head;

/// What can be recorded again by itself.
pub const AXES: [&str; 5] = ["pan", "tilt", "roll", "zoom", "shift"];
/// A sway of 1 is the sum of these: the seconds from one rest to the next, and degrees. Breath, balance and tremor.
const SWAYS: [(f32, f32); 3] = [(1.9, 0.45), (0.7, 0.2), (0.22, 0.05)];
/// Metres that the camera drifts for each of those degrees.
const DRIFT: f32 = 0.02;

/// A tracked camera's move from where it was first seen.
#[derive(Clone, Copy)]
struct Tracking {
    /// Its first position, and its first pan, tilt and roll in radians.
    origin: (Vec3, Vec3),
    shift: Vec3,
    turn: Vec3,
}

#[derive(Default)]
pub struct Operator {
    pub gearing: Gearing,
    head: Head,
    tracking: Option<Tracking>,
    /// The take that is played under the axes that are not live, with its number.
    pub under: Option<(u32, CameraTake)>,
    /// Beside [`AXES`].
    pub live: [bool; 5],
    /// Each take sways in its own way.
    pub seed: u64,
    /// What has been recorded, from the shot's first frame on.
    pass: Option<Vec<Operation>>,
}

fn mixed(a: Operation, b: Operation, shares: [f32; 5]) -> Operation {
    let [pan, tilt, roll, zoom] = [(a.pan, b.pan, 0), (a.tilt, b.tilt, 1), (a.roll, b.roll, 2), (a.zoom, b.zoom, 3)]
        .map(|(a, b, axis)| if shares[axis] == 1.0 { b } else { a.lerp(b, shares[axis]) });
    Operation { pan, tilt, roll, zoom, shift: a.shift.lerp(b.shift, shares[4]) }
}

/// A head pans about the vertical, whichever way its camera was keyed to point.
fn operated(mut view: View, Operation { pan, tilt, roll, zoom, shift }: Operation) -> View {
    let right = (view.rotation * Vec3::X).with_y(0.0).normalize_or(Vec3::X);
    view.position += (right * shift.x + Vec3::Y * shift.y + right.cross(Vec3::Y) * shift.z).as_dvec3();
    let own = Quat::from_rotation_x(tilt.to_radians()) * Quat::from_rotation_z(roll.to_radians());
    view.rotation = (Quat::from_rotation_y(pan.to_radians()) * view.rotation * own).normalize();
    view.optics.focal_length = (view.optics.focal_length * zoom.exp2()).clamp(1.0, 10_000.0);
    view
}

impl Operator {
    /// Puts the head and the tracked camera back on the keyed aim.
    pub fn centre(&mut self) {
        (self.head, self.tracking) = Default::default();
    }

    pub fn track(&mut self, Rigid { rotation, translation }: Rigid) {
        let angles = Vec3::from(rotation.to_euler(EulerRot::YXZ));
        let own = self.tracking.get_or_insert(Tracking {
            origin: (translation, angles),
            shift: Vec3::ZERO,
            turn: Vec3::ZERO,
        });
        own.shift = Quat::from_rotation_y(-own.origin.1.x) * (translation - own.origin.0);
        own.turn += (angles - own.origin.1 - own.turn).map(wrap_angle);
    }

    pub fn is_tracking(&self) -> bool {
        self.tracking.is_some()
    }

    /// What it adds at a frame, with the head as it is now.
    pub fn operation(&self, scene: &Scene, frame: f64) -> Operation {
        let (random, seconds) = (Random::new(self.seed), frame / scene.plan.direction.rate.fps());
        let sway = |axis: u64| {
            let each = SWAYS
                .iter()
                .zip(0..)
                .map(|(&(length, size), at)| size * wander(seconds, length, random.with(axis).with(at)));
            self.gearing.sway * each.sum::<f32>()
        };
        let (shift, turn) =
            self.tracking.map_or((Vec3::ZERO, Vec3::ZERO), |own| (own.shift, own.turn.map(f32::to_degrees)));
        let [pan, tilt, roll, zoom] =
            (self.head.at + turn.extend(0.0) + Vec4::new(sway(0), sway(1), 0.6 * sway(2), 0.0)).to_array();
        let own = Operation { pan, tilt, roll, zoom, shift: shift + DRIFT * Vec3::new(sway(3), sway(4), sway(5)) };
        let Some((_, take)) = &self.under else { return own };
        let [before, after] = [frame.floor(), frame.ceil()].map(|frame| take.operation(frame as i32));
        mixed(mixed(before, after, [(frame - frame.floor()) as f32; 5]), own, self.live.map(f32::from))
    }

    pub fn view(&self, scene: &Scene, frame: f64) -> View {
        operated(scene.travel.view(frame), self.operation(scene, frame))
    }

    pub fn is_recording(&self) -> bool {
        self.pass.is_some()
    }

    pub fn record(&mut self) {
        self.pass = Some(Vec::new());
    }

    /// The wheels go through some turns in some seconds, while the playhead goes from one frame to another. Every whole
    /// frame on the way is recorded, however few of them were drawn.
    pub fn advance(&mut self, scene: &Scene, (turns, seconds): (Vec4, f32), [from, to]: [f64; 2]) {
        let (frames, mut done) = (scene.plan.direction.frames, 0.0);
        let next = |pass: &Vec<Operation>| {
            Some(f64::from(frames.first) + pass.len() as f64).filter(|&next| next <= to.min(frames.last.into()))
        };
        while let Some(frame) = self.pass.as_ref().and_then(next) {
            let share = if to > from { ((frame - from) / (to - from)).max(0.0) as f32 } else { 1.0 };
            self.head.advance(turns * (share - done), seconds * (share - done), &self.gearing);
            let operation = self.operation(scene, frame);
            self.pass.iter_mut().for_each(|pass| pass.push(operation));
            done = share;
        }
        self.head.advance(turns * (1.0 - done), seconds * (1.0 - done), &self.gearing);
    }

    /// Ends a recording, and gives its take unless that has no frames. One over another is as long as that: its live
    /// axes hold from where it was stopped.
    pub fn cut(&mut self, scene: &Scene) -> Option<CameraTake> {
        let (mut pass, direction) = (self.pass.take().filter(|pass| !pass.is_empty())?, &scene.plan.direction);
        let (first, size) = (direction.frames.first, scene.plan.look.render.size);
        let live =
            AXES.iter().zip(self.live).filter_map(|(axis, is_live)| is_live.then_some(*axis)).collect::<Vec<_>>();
        if let Some((_, under)) = &self.under {
            let (rest, held) =
                (first + pass.len() as i32..=under.range().last.min(direction.frames.last), pass[pass.len() - 1]);
            pass.extend(rest.map(|frame| mixed(under.operation(frame), held, self.live.map(f32::from))));
        }
        let exposure = |(frame, operator): (i32, Operation)| {
            let View { position, rotation, optics, .. } = operated(scene.travel.view(frame.into()), operator);
            Exposure { position: position.as_vec3(), rotation, focal_length: optics.focal_length, operator }
        };
        let view = scene.travel.view(first.into());
        Some(CameraTake {
            format: CameraTake::FORMAT.version,
            note: self
                .under
                .as_ref()
                .map_or(String::new(), |(number, _)| format!("take {number} with a new {}", live.join(", "))),
            fps: direction.rate.fps(),
            first_frame: first,
            size,
            film: view.gate(size),
            film_offset: view.optics.offset,
            space: direction.space,
            frames: (first..).zip(pass).map(exposure).collect(),
        })
    }
}
