//! Turns mesh sequences into morphs of the bodies that they were made on: what is left when skinning is undone.

use glam::{Affine3A, Mat3A, Vec3};
use rayon::prelude::*;
use walla_anim::{Curve, JointCurves, JointId, RawClip, Rigid};
use walla_base::{Diagnostic, Place, Result, Space, Spread, nearest_name};
use walla_crowd::{Cast, Cycle, Timing};
use walla_geom::{Mesh, Sequence};
use walla_rig::{Character, Morph, SkinnedMesh, bare, sample_name};

use crate::{BodySource, Catalogue, TakeSource, nominal_rate};

/// Each sample is a morph that every pose lists.
const MOST_SAMPLES: usize = 2000;
/// A point that moves by a smaller share of its body's size stays put. That is 0.02 mm on a person.
const LEAST_MOVE: f32 = 1e-5;
/// A mesh whose points are on average a greater share of its body's size away was not made on that body.
const FURTHEST: f32 = 0.3;
/// A loop whose ends are more steps apart than this fades into its beginning over a quarter of its length.
const WIDEST_SEAM: f32 = 2.0;

/// A mesh sequence that is to be a cycle of a cast.
pub struct CycleSource {
    /// What cues and edits call it.
    pub name: String,
    /// As it was read.
    pub sequence: Sequence,
    /// The clip that it was made on, and where that was written. Without one, it was made on the rest pose.
    pub clip: Option<(String, Place)>,
    /// How much of it each agent has.
    pub amount: Spread,
    /// Without a clip, how fast each agent plays it.
    pub pace: Spread,
    /// Without a clip, whether it repeats.
    pub is_looped: bool,
    /// Where it was written.
    pub place: Place,
}

impl CycleSource {
    /// Gives its samples to each body that it lies on, and keeps its clip from being mirrored unless the user says.
    pub fn attach(&mut self, bodies: &mut [BodySource], takes: &mut [TakeSource]) -> Result<()> {
        if self.sequence.samples.len() > MOST_SAMPLES {
            let cause =
                format!("this cycle has {} frames, and the limit is {MOST_SAMPLES}", self.sequence.samples.len());
            return Err(Diagnostic::error(cause).at(self.place.clone()).into());
        }
        let take = self.take(takes)?.map(|at| {
            takes[at].settings.mirror.get_or_insert(false);
            &takes[at]
        });
        if take.is_none() && self.is_looped {
            close(&mut self.sequence.samples);
        }
        let mut outcomes: Vec<_> = bodies.iter_mut().map(|body| self.attach_to(&mut body.character, take)).collect();
        outcomes.sort_by_key(std::result::Result::is_err);
        outcomes.swap_remove(0).map_err(|error| error.at(self.place.clone()).into())
    }

    fn take(&self, takes: &[TakeSource]) -> Result<Option<usize>> {
        let Some((name, place)) = &self.clip else { return Ok(None) };
        let near = nearest_name(name, takes.iter().map(|take| take.name.as_str()));
        let hint =
            near.map_or("`walla clips --list` names the cast's clips".into(), |near| format!("the cast has {near:?}"));
        let error = || Diagnostic::error(format!("no clip is called {name:?}")).at(place.clone()).hint(hint).into();
        takes.iter().position(|take| take.name == *name).map(Some).ok_or_else(error)
    }

    /// The first sample's time in a take. Files that are as long begin together, and others go by their timelines.
    fn start_in(&self, raw: &RawClip) -> f64 {
        let Sequence { rate, first_frame, ref samples, .. } = self.sequence;
        let is_as_long = (f64::from(raw.duration) * rate - (samples.len() - 1) as f64).abs() < 0.5;
        if is_as_long { 0.0 } else { f64::from(first_frame) / rate - raw.start }
    }

    fn attach_to(&self, body: &mut Character, take: Option<&TakeSource>) -> std::result::Result<(), Diagnostic> {
        let (sequence, size) = (&self.sequence, body.bounds().size().max_element());
        let (own_starts, starts) = (starts(body.meshes.iter().map(|part| &part.mesh)), starts(sequence.meshes.iter()));
        let pairs = pairs(body, sequence)?;
        let body_from_cycle = between(sequence.space, body.playback.space);
        let unskinned = |(sample, points): (usize, &Vec<Vec3>)| {
            let seconds = take.map_or(0.0, |take| self.start_in(take.raw()) + sample as f64 / sequence.rate) as f32;
            let clip = take.map_or_else(RawClip::default, |take| held(take, seconds, body));
            let (skinned, pose) = (body.points_at(&clip, seconds), clip.model_pose(&body.skeleton, seconds));
            let turn = |(posed, rest): (&Rigid, Rigid)| Mat3A::from_quat(posed.rotation * rest.rotation.inverse());
            let turns: Vec<_> = pose.iter().zip(body.skeleton.rest_model()).map(turn).collect();
            let offsets = |&(own, theirs): &(usize, usize)| -> Vec<Vec3> {
                let part = &body.meshes[own];
                let offset = |at: usize| {
                    let moved =
                        body_from_cycle.transform_point3(points[starts[theirs] + at]) - skinned[own_starts[own] + at];
                    let blend =
                        part.skin.of(at).fold(Mat3A::ZERO, |sum, (joint, weight)| sum + turns[joint.index()] * weight);
                    // Where joints turn against each other, skinning has no inverse worth having.
                    if blend.determinant() > 0.05 { blend.inverse() * moved } else { blend.transpose() * moved }
                };
                (0..part.mesh.points().len()).map(offset).collect()
            };
            pairs.iter().map(offsets).collect::<Vec<_>>()
        };
        let samples: Vec<_> = sequence.samples.par_iter().enumerate().map(unskinned).collect();
        let all = || samples.iter().flatten().flatten();
        if all().map(|offset| f64::from(offset.length())).sum::<f64>()
            > f64::from(FURTHEST * size) * all().count() as f64
        {
            let posed = take.map_or("at rest".into(), |take| format!("as it plays {:?}", take.name));
            let hint =
                "a cycle is made on the body's own rig, in its file's space: at rest, or playing the cycle's `clip`";
            return Err(
                Diagnostic::error(format!("this cycle does not lie on the body {:?} {posed}", body.name)).hint(hint)
            );
        }
        for (at, &(own, _)) in pairs.iter().enumerate() {
            let SkinnedMesh { mesh, morphs, .. } = &mut body.meshes[own];
            let morph = |(sample, offsets): (usize, &Vec<Vec<Vec3>>)| {
                Morph::sparse(
                    &sample_name(&self.name, take.is_some(), sample),
                    &mesh.vertices_at(&offsets[at]),
                    LEAST_MOVE * size,
                )
            };
            morphs.extend(samples.iter().enumerate().map(morph));
        }
        Ok(())
    }

    /// Adds it to the cast that was prepared from those bodies and takes.
    pub fn add_to(self, cast: &mut Cast, catalogue: &Catalogue, takes: &[TakeSource]) -> Result<()> {
        let rate = self.sequence.rate;
        let timing = match self.take(takes)? {
            None => Timing::Free { rate: rate as f32, pace: self.pace, is_looped: self.is_looped },
            Some(at) => {
                let raw = takes[at].raw();
                let sample = |frame: f32| ((f64::from(frame / nominal_rate(raw)) - self.start_in(raw)) * rate) as f32;
                Timing::Clip(walla_anim::ClipId(at as u16), catalogue.clips[at].frames.map(sample))
            }
        };
        cast.add_cycle(Cycle { name: self.name, samples: self.sequence.samples.len(), timing, amount: self.amount });
        Ok(())
    }
}

/// Where each mesh's points begin among those of all.
fn starts<'a>(meshes: impl Iterator<Item = &'a Mesh>) -> Vec<usize> {
    meshes.scan(0, |end, mesh| Some(std::mem::replace(end, *end + mesh.points().len()))).collect()
}

/// A body's meshes that a sequence has too, each with its index there. Exporters rename meshes, so one that has no
/// namesake goes by its number of points, if that is its alone.
fn pairs(body: &Character, sequence: &Sequence) -> std::result::Result<Vec<(usize, usize)>, Diagnostic> {
    let own = |theirs: &Mesh| {
        let alike =
            || (0..body.meshes.len()).filter(|&at| body.meshes[at].mesh.points().len() == theirs.points().len());
        let named = alike().find(|&at| bare(&body.meshes[at].mesh.name) == bare(&theirs.name));
        named.or(alike().next().filter(|_| alike().count() == 1))
    };
    let mut pairs: Vec<_> =
        sequence.meshes.iter().enumerate().filter_map(|(at, mesh)| Some((own(mesh)?, at))).collect();
    pairs.sort_unstable();
    pairs.dedup_by_key(|pair| pair.0);
    let listed = |meshes: &mut dyn Iterator<Item = &Mesh>| {
        meshes
            .take(8)
            .map(|mesh| format!("{:?} of {} points", mesh.name, mesh.points().len()))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let (theirs, own) = (listed(&mut sequence.meshes.iter()), listed(&mut body.meshes.iter().map(|part| &part.mesh)));
    let error = Diagnostic::error("no mesh of this cycle has the points of a mesh of the cast's bodies");
    if pairs.is_empty() { Err(error.hint(format!("it has {theirs}; {:?} has {own}", body.name))) } else { Ok(pairs) }
}

/// From one file's space to another's. They are taken to be the same unless both are known.
fn between(from: Option<Space>, to: Option<Space>) -> Affine3A {
    from.zip(to).map_or(Affine3A::IDENTITY, |(from, to)| {
        let scale = (from.metres_per_unit / to.metres_per_unit) as f32;
        Affine3A::from_mat3(to.upright().transpose() * from.upright() * scale)
    })
}

/// A moment of a take, on the joints of a body that have the same names, with the take's morphs.
fn held(take: &TakeSource, seconds: f32, body: &Character) -> RawClip {
    let (own, skeleton) = (&take.character.skeleton, &body.skeleton);
    let (theirs, body_from_take) =
        (take.raw().model_pose(own, seconds), between(take.character.playback.space, body.playback.space));
    let (turn, mut pose) = (body_from_take.to_scale_rotation_translation().1, Vec::<Rigid>::new());
    for joint in skeleton.joints() {
        let twin =
            own.ids().find(|&other| bare(&own[other].name) == bare(&joint.name)).map(|twin| theirs[twin.index()]);
        let placed = |twin: Rigid| Rigid {
            rotation: turn * twin.rotation,
            translation: body_from_take.transform_point3(twin.translation),
        };
        pose.push(
            twin.map_or_else(|| joint.parent.map_or(joint.rest, |parent| pose[parent.index()] * joint.rest), placed),
        );
    }
    skeleton.to_local(&mut pose);
    let curves = |(joint, local): (JointId, Rigid)| JointCurves {
        joint,
        translation: Some(Curve::held(local.translation)),
        rotation: Some(Curve::held(local.rotation)),
    };
    RawClip {
        joints: skeleton.ids().zip(pose).map(curves).collect(),
        morphs: take.raw().morphs.clone(),
        ..RawClip::default()
    }
}

/// Makes the first sample follow the last as each follows the one before.
fn close(samples: &mut Vec<Vec<Vec3>>) {
    let apart = |a: &[Vec3], b: &[Vec3]| a.iter().zip(b).map(|(a, b)| a.distance(*b)).sum::<f32>();
    let (count, step) = (samples.len(), samples.windows(2).map(|pair| apart(&pair[0], &pair[1])).fold(0.0, f32::max));
    let seam = apart(&samples[0], &samples[count - 1]);
    if seam < 0.1 * step {
        samples.pop();
    } else if seam > WIDEST_SEAM * step {
        let ending = samples.split_off(count - count / 4);
        for (at, (own, before)) in samples.iter_mut().zip(&ending).enumerate() {
            let share = walla_base::math::ease((at + 1) as f32 / (ending.len() + 1) as f32);
            own.iter_mut().zip(before).for_each(|(own, before)| *own = before.lerp(*own, share));
        }
    }
}
