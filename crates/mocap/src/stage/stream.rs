//! Listens to a stream, records it as a take, and sends a take as one.

use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use glam::Vec3;
use walla_anim::{Curve, Joint, MorphCurve, RawClip, Rigid, Skeleton};
use walla_base::{Counting, Diagnostic, FrameRate, Progress, Result, Time, Timecode, limits};
use walla_formats::osc;
use walla_formats::vmc::{BONES, Frame};
use walla_geom::{Material, Mesh, MeshPiece};
use walla_rig::{Channel, Character, Controls, Morph, SkinnedMesh};

use super::live::{local_pose, skeleton_of};
use super::{Performance, Player, Scene};

/// A frame that nothing follows for this long has ended.
const PAUSE: Duration = Duration::from_millis(100);
/// So many frames wait for someone to take them. Older ones are let go.
const WAITING: usize = 600;

#[derive(Default)]
struct Heard {
    waiting: Vec<(Instant, Frame)>,
    recording: Option<Recording>,
}

/// Hears a stream on a thread of its own, so that no frame is lost while a picture is drawn.
pub struct Listener {
    /// Where it listens.
    pub address: SocketAddr,
    heard: Arc<Mutex<Heard>>,
}

fn locked(heard: &Mutex<Heard>) -> MutexGuard<'_, Heard> {
    heard.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Listener {
    /// `typed` is `PORT` or `HOST:PORT`.
    pub fn new(typed: &str) -> Result<Self> {
        let (socket, heard) =
            (osc::listen(typed, |own| own.set_read_timeout(Some(PAUSE)))?, Arc::<Mutex<Heard>>::default());
        let (address, shared) =
            (socket.local_addr().map_err(|error| Diagnostic::io("listen on", typed, &error))?, Arc::downgrade(&heard));
        std::thread::spawn(move || {
            let (mut frame, mut bytes, mut last) = (Frame::default(), vec![0; osc::PACKET_BYTES], Instant::now());
            while let (length, Some(heard)) = (socket.recv(&mut bytes), shared.upgrade()) {
                let ended = |frame: &Frame| {
                    let Heard { waiting, recording } = &mut *locked(&heard);
                    recording.iter_mut().for_each(|own| own.add(last, frame));
                    waiting.drain(..waiting.len().saturating_sub(WAITING));
                    waiting.push((last, frame.clone()));
                };
                match length {
                    Ok(length) => frame.hear(&bytes[..length], ended),
                    Err(_) => frame.pause(ended),
                }
                last = Instant::now();
            }
        });
        Ok(Self { address, heard })
    }

    /// The frames that have come since it was last asked, and when each did.
    pub fn take(&self) -> Vec<(Instant, Frame)> {
        std::mem::take(&mut locked(&self.heard).waiting)
    }

    /// Keeps every frame from now on.
    pub fn record(&self) {
        locked(&self.heard).recording = Some(Recording::default());
    }

    /// How long it has recorded for, if it does.
    pub fn recorded(&self) -> Option<Duration> {
        locked(&self.heard).recording.as_ref().map(|own| {
            own.frames.first().zip(own.frames.last()).map_or(Duration::ZERO, |(first, last)| last.0 - first.0)
        })
    }

    /// Stops recording.
    pub fn cut(&self) -> Option<Recording> {
        locked(&self.heard).recording.take()
    }
}

/// Frames of a stream.
#[derive(Default)]
pub struct Recording {
    frames: Vec<(Instant, Frame)>,
    began: Option<SystemTime>,
}

impl Recording {
    fn add(&mut self, when: Instant, frame: &Frame) {
        self.began.get_or_insert_with(|| SystemTime::now() - when.elapsed());
        self.frames.extend(((self.frames.len() as u64) < limits::FRAMES.most).then(|| (when, frame.clone())));
    }

    /// The seconds of each frame: by the sender's clock if that is steady, and else by when they came.
    fn times(&self) -> Vec<f32> {
        let (start, first) = (&self.frames[0].0, &self.frames[0].1);
        let came: Vec<_> = self.frames.iter().map(|own| (own.0 - *start).as_secs_f32()).collect();
        let sent = self.frames.iter().map(|own| Some(own.1.seconds? - first.seconds?)).collect::<Option<Vec<_>>>();
        sent.filter(|all| all.windows(2).all(|pair| (1e-4..1.0).contains(&(pair[1] - pair[0])))).unwrap_or(came)
    }

    /// Its body at a rate, its face if it has one, and the time of day in UTC at which it began.
    pub fn takes(mut self, name: &str, rate: FrameRate) -> Result<(Character, Option<Character>, Timecode)> {
        // A stream that was joined in the middle of a frame lacks some bones in that.
        let count = |own: &(Instant, Frame)| own.1.bones.iter().flatten().count();
        let most = self.frames.iter().map(count).max().unwrap_or(0);
        self.frames.drain(..self.frames.iter().position(|own| count(own) == most).unwrap_or(0));
        if self.frames.len() < 2 {
            return Err(Diagnostic::error("no stream came, so there is nothing to record").into());
        }
        let ((skeleton, sent), times) = (skeleton_of(&self.frames[0].1)?, self.times());
        let count = (f64::from(times[times.len() - 1]) * rate.fps() + 1.01) as usize;
        limits::FRAMES.check(count as u64)?;
        let (mut roots, mut rotations, mut faces) = (Vec::new(), Vec::new(), Vec::new());
        let wanted: Vec<_> = (0..count).map(|frame| (frame as f64 / rate.fps()) as f32).collect();
        for &seconds in &wanted {
            let next = times.partition_point(|&own| own <= seconds).clamp(1, times.len() - 1);
            let share = ((seconds - times[next - 1]) / (times[next] - times[next - 1]).max(1e-6)).min(1.0);
            let [from, to] =
                [next - 1, next].map(|at| local_pose(&self.frames[at].1, (&skeleton, &sent)).collect::<Vec<_>>());
            roots.push(from[0].translation.lerp(to[0].translation, share));
            rotations.extend(from.iter().zip(&to).map(|(from, to)| from.rotation.slerp(to.rotation, share)));
            faces.push(self.frames[next - usize::from(share < 0.5)].1.face);
        }
        let clips = vec![RawClip::captured(name.to_owned(), rate.fps(), roots, &rotations)];
        let face = faces.iter().any(Option::is_some).then(|| face_take(&clips[0], &wanted, &faces)).transpose()?;
        let since = self.began.and_then(|own| own.duration_since(SystemTime::UNIX_EPOCH).ok()).unwrap_or_default();
        let start = Counting::new(rate, true).at(Time::from_seconds(since.as_secs_f64() % 86_400.0));
        Ok((Character { name: name.to_owned(), skeleton, clips, ..Character::default() }, face, start))
    }
}

/// glTF keeps weights only on a mesh, so they are on one small triangle.
fn face_take(body: &RawClip, times: &[f32], faces: &[Option<Controls>]) -> Result<Character> {
    let curve = |unit: Channel| MorphCurve {
        morph: unit.name(),
        weight: Curve::through(times, faces.iter().map(|own| own.map_or(0.0, |own| own[unit])).collect(), |_, _| false),
    };
    let clip = RawClip {
        name: body.name.clone(),
        duration: body.duration,
        rate: body.rate,
        morphs: Channel::units().map(curve).collect(),
        ..RawClip::default()
    };
    let (positions, pieces) =
        (Vec3::AXES.map(|axis| 0.01 * axis).into(), vec![MeshPiece { triangles: 0..1, material: 0 }]);
    let mesh = Mesh { name: "face".into(), positions, triangles: vec![[0, 1, 2]], pieces, ..Mesh::default() };
    let morphs = Channel::units().map(|unit| Morph::sparse(&unit.name(), &[0.001 * Vec3::Y], 0.0)).collect();
    let skeleton = Skeleton::new(vec![Joint { name: "Head".into(), parent: None, rest: Rigid::IDENTITY, tip: None }])?;
    let skin = walla_rig::Skin::rigid(mesh.positions.len());
    let (meshes, materials) = (vec![SkinnedMesh { mesh, skin, morphs }], vec![Material::plain("face", Vec3::ONE)]);
    Ok(Character { name: body.name.clone(), skeleton, meshes, materials, clips: vec![clip], ..Character::default() })
}

impl Performance {
    /// Each of its samples as a frame of a stream, on the bones of the protocol that its actor has.
    pub fn streamed(&self) -> Result<Vec<Frame>> {
        let (anatomy, roles) = (&self.profile.anatomy, self.profile.anatomy.roles());
        let joint_of = |role: &str| match (role, anatomy.spine.len()) {
            ("spine_2", count @ 4..) => Some(anatomy.spine[count / 2]),
            ("spine_3", 4..) => Some(anatomy.chest()),
            _ => roles.iter().find(|own| own.0 == role).map(|own| own.1),
        };
        // A lone joint for a finger is a marker on a mitten.
        let is_whole = |role: &str| {
            role.strip_suffix("_1")
                .filter(|own| own.contains('_'))
                .is_none_or(|own| joint_of(&format!("{own}_2")).is_some())
        };
        let places: Vec<_> = BONES
            .iter()
            .map(|bone| {
                joint_of(&bone.role).filter(|_| is_whole(&bone.role)).map(|joint| self.size * self.profile.at(joint))
            })
            .collect();
        let offset = |bone: usize| {
            let parent =
                std::iter::successors(BONES[bone].parent, |&own| BONES[own].parent).find_map(|own| places[own]);
            Some(Rigid::from_translation(places[bone]? - parent.unwrap_or_default()))
        };
        let mut rest = Frame::default();
        rest.bones = (0..BONES.len()).map(offset).collect();
        let (skeleton, sent) = skeleton_of(&rest)?;
        let acted = Scene::default().play(&[(self, &Player::bare(&skeleton)?)]).actors.swap_remove(0);
        let frame = |(at, (pose, face)): (usize, (&Vec<Rigid>, &Vec<f32>))| {
            let mut own = rest.clone();
            sent.iter().zip(pose).for_each(|(&bone, &joint)| own.bones[bone] = Some(joint));
            (own.face, own.seconds) = (face[..].try_into().ok().map(Controls), Some(at as f32 * self.step));
            own
        };
        Ok(acted.poses.iter().zip(&acted.face).enumerate().map(frame).collect())
    }
}

/// Sends frames that are some seconds apart, each when it is due, so many times over.
pub fn send(frames: &[Frame], (step, laps): (f32, u64), to: SocketAddr, progress: &dyn Progress) -> Result<()> {
    let failed = |error| Diagnostic::error(format!("cannot send to {to}: {error}"));
    // What goes to this machine comes from an address that only this machine has.
    let from = match to {
        _ if to.ip().is_loopback() => to.ip(),
        SocketAddr::V4(_) => std::net::Ipv4Addr::UNSPECIFIED.into(),
        SocketAddr::V6(_) => std::net::Ipv6Addr::UNSPECIFIED.into(),
    };
    let (socket, began) = (UdpSocket::bind((from, 0)).map_err(failed)?, Instant::now());
    for (frame, number) in (0..laps).flat_map(|_| frames).zip(0u64..) {
        let (due, mut frame) = (number as f64 * f64::from(step), frame.clone());
        frame.seconds = Some(due as f32);
        std::thread::sleep(Duration::from_secs_f64(due).saturating_sub(began.elapsed()));
        frame.packets().iter().try_for_each(|packet| socket.send_to(packet, to).map(drop)).map_err(failed)?;
        progress.advance(1);
    }
    Ok(())
}
