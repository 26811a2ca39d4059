//! Lays a skeleton's file over moving points: their times, their spaces, and their meshes.

use std::path::{Path, PathBuf};

use glam::Vec3;
use walla_anim::{Joint, Key, RawClip, Rigid, Skeleton};
use walla_bake::{Examples, Known, find_points, out_of_order};
use walla_base::{Diagnostic, Diagnostics, Place, Result, Space};
use walla_geom::{Mesh, Sequence};
use walla_rig::{Character, Correctives};
use walla_shot::Source;

use super::points::{Moving, check_order, miscounted, reorder};
use super::rigs;

/// A pose whose joints are within this of rest is the rest pose, for all that anyone would see. Radians.
const AT_REST: f32 = 0.02;

/// The character that `--skeleton` names.
pub(super) struct Given {
    path: PathBuf,
    character: Character,
    clip: Option<RawClip>,
    /// Each pose's time in the clip.
    times: Vec<f32>,
}

fn meshes_of(character: &Character) -> Vec<&Mesh> {
    character.meshes.iter().map(|part| &part.mesh).collect()
}

fn points_of(character: &Character) -> Vec<Vec3> {
    character.meshes.iter().flat_map(|part| part.mesh.points()).copied().collect()
}

impl Given {
    pub fn read(path: &Path, diagnostics: &mut Diagnostics) -> Result<Self> {
        let mut character = rigs::character(&Source::typed(path), diagnostics)?;
        let mut clips = std::mem::take(&mut character.clips);
        clips.retain(|clip| clip.duration > 0.0 && !clip.joints.is_empty());
        if let [first, _, ..] = &clips[..] {
            let error = Diagnostic::error("this skeleton has several clips, and none was named").at(Place::file(path));
            return Err(error.hint(format!("name the poses' own, as in {}#{}", path.display(), first.name)).into());
        }
        Ok(Self { path: path.to_owned(), character, clip: clips.pop(), times: Vec::new() })
    }

    pub fn space(&self) -> Option<Space> {
        self.character.playback.space
    }

    pub fn has_meshes(&self) -> bool {
        !self.character.meshes.is_empty()
    }

    /// Its meshes' points or else its joints, in one of the poses or at rest.
    fn landmarks(&self, pose: Option<usize>) -> Vec<Vec3> {
        let (still, skeleton) = (RawClip::default(), &self.character.skeleton);
        let (clip, time) = self.clip.as_ref().zip(pose.map(|pose| self.times[pose])).unwrap_or((&still, 0.0));
        match self.has_meshes() {
            true if pose.is_none() => points_of(&self.character),
            true => self.character.points_at(clip, time),
            false => clip.model_pose(skeleton, time).iter().map(|joint| joint.translation).collect(),
        }
    }

    /// Finds each pose's time, and the poses' rate if they have none.
    fn time(&mut self, Moving { sequence, has_rate, step }: &mut Moving) -> Result<()> {
        let Some(clip) = &self.clip else { return Ok(()) };
        let (last, duration) = ((sequence.samples.len() - 1) as f64, f64::from(clip.duration));
        if !*has_rate {
            let own = self.character.playback.rate.or_else(|| walla_formats::rate_of(clip));
            sequence.rate = own.map_or(sequence.rate, |rate| rate / *step);
        }
        let (rate, first) = (sequence.rate, f64::from(sequence.first_frame));
        // Two files of one length begin together, though one count its frames from 0 and the other from 1.
        let start = if (duration * rate - last).abs() < 0.5 { 0.0 } else { first / rate - clip.start };
        if start * rate < -1.5 || (start - duration) * rate + last > 1.5 {
            let [from, to] = [clip.start, clip.start + duration].map(|seconds| (seconds * rate).round());
            let cause = format!(
                "the poses are frames {first} to {} at {rate:.3} a second, and this skeleton moves from {from} to {to}",
                first + last
            );
            let error = Diagnostic::error(cause.replace(".000 ", " ")).at(Place::file(&self.path));
            return Err(error.hint("export both over the same frames; --fps gives the poses' rate").into());
        }
        self.times = (0..sequence.samples.len()).map(|pose| (start + pose as f64 / rate) as f32).collect();
        Ok(())
    }

    /// Brings itself to metres with Y up and to the poses' times, and gives the poses' space.
    pub fn meet(
        &mut self,
        moving: &mut Moving,
        (known, path): (Known, &Path),
        diagnostics: &mut Diagnostics,
    ) -> Result<Space> {
        self.time(moving)?;
        let (first, pose) = (&moving.sequence.samples[0], self.clip.as_ref().map(|_| 0));
        let (stated, others): (_, Vec<_>) =
            (self.space(), first.iter().map(|&point| known.space().to_walla(point)).collect());
        let own = stated.unwrap_or_else(|| {
            Known::new(None, known.space()).settle(&self.landmarks(pose), &others, &self.path, diagnostics)
        });
        self.character.clips.extend(self.clip.take());
        rigs::to_walla(&mut self.character, own);
        self.clip = self.character.clips.pop();
        Ok(if stated.is_some() { known.settle(first, &self.landmarks(pose), path, diagnostics) } else { known.space() })
    }

    /// Moves a rest mesh to where the skeleton stands at rest, if that is clearly elsewhere.
    pub fn seat(&self, poses: &mut Sequence) {
        if let Some(clip) = &self.clip {
            walla_bake::seat(poses, &self.character.skeleton, clip, &self.times);
        }
    }

    /// The pose that is nearest to the rest pose, and the furthest that any joint then turns.
    fn calmest(&self) -> (usize, f32) {
        let skeleton = &self.character.skeleton;
        let turn = |time: f32| {
            let pose = self.clip.iter().flat_map(|clip| clip.local_pose(skeleton, time));
            let turns: Vec<_> =
                pose.zip(skeleton.joints()).map(|(own, joint)| own.rotation.apart(joint.rest.rotation)).collect();
            (turns.iter().sum::<f32>(), turns.into_iter().fold(0.0, f32::max))
        };
        let turns = self.times.iter().map(|&time| turn(time)).enumerate();
        turns.min_by(|a, b| a.1.0.total_cmp(&b.1.0)).map_or((0, 0.0), |(pose, own)| (pose, own.1))
    }

    /// For each point of its own meshes, which of the poses' it is, if they are the same meshes.
    fn order(
        &self,
        others: &Character,
        (poses, has_rest): (&Sequence, bool),
        calmest: usize,
    ) -> Result<Option<Vec<u32>>> {
        let (own, count) = (meshes_of(&self.character), points_of(&self.character).len());
        let in_order = || (0..count as u32).collect();
        if others.meshes.is_empty() {
            if count != poses.samples[0].len() {
                return Err(miscounted(poses.samples[0].len(), count, &self.path));
            }
            return check_order(&own, poses, &self.path.display().to_string()).map(|()| Some(in_order()));
        } else if own.is_empty() {
            return Ok(None);
        } else if !has_rest && count == poses.samples[0].len() && out_of_order(&own, &poses.samples[..1]).is_none() {
            return Ok(Some(in_order()));
        }
        let (ours, theirs) = match has_rest {
            true => (self.landmarks(None), points_of(others)),
            false => (self.landmarks(self.clip.as_ref().map(|_| calmest)), poses.samples[calmest].clone()),
        };
        Ok(find_points((&own, &ours), (&meshes_of(others), &theirs)))
    }

    /// Gives examples their skeleton, and its file's meshes if those are the poses' own, as they have materials and morphs.
    pub fn join(
        self,
        examples: &mut Examples,
        (poses, has_rest): (&mut Sequence, bool),
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let ((calmest, turn), skeleton) = (self.calmest(), &self.character.skeleton);
        let posed = |clip: &RawClip| self.times.iter().map(|&time| clip.model_pose(skeleton, time)).collect();
        (examples.joints, examples.rate) = (self.clip.as_ref().map_or(Vec::new(), posed), poses.rate);
        if let Some(order) = self.order(&examples.character, (poses, has_rest), calmest)? {
            reorder(&mut poses.samples, &order);
            (examples.character, examples.has_weights) = (self.character, true);
            examples
                .character
                .meshes
                .iter_mut()
                .for_each(|part| part.morphs.retain(|morph| !Correctives::is_one(&morph.name)));
            return Ok(());
        }
        examples.character.skeleton = skeleton.clone();
        let Some(mut bind) = examples.joints.get(calmest).filter(|_| !has_rest).cloned() else { return Ok(()) };
        let mut points = &poses.samples[calmest][..];
        for mesh in examples.character.meshes.iter_mut().map(|part| &mut part.mesh) {
            let vertices = mesh.vertices_at(points.split_off(..mesh.points().len()).unwrap_or_default());
            if calmest > 0 {
                (mesh.normals, mesh.positions) = (walla_geom::Welded::new(mesh).normals(&vertices), vertices);
            }
        }
        skeleton.to_local(&mut bind);
        let bound = |(joint, rest): (&Joint, Rigid)| Joint { rest, ..joint.clone() };
        examples.character.skeleton = Skeleton::new(skeleton.joints().iter().zip(bind).map(bound).collect())?;
        if turn > AT_REST {
            let frame = i64::from(poses.first_frame) + calmest as i64;
            let warning = Diagnostic::warning(format!(
                "no pose is the skeleton's rest pose, so it is bound as it is on frame {frame}"
            ));
            diagnostics.push(warning.hint("for a crowd, give the mesh in its rest pose with --rest FILE"));
        }
        Ok(())
    }
}
