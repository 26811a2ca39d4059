//! An animator's file, read as poses of an agent.
//!
//! Programs turn a bone's axes as they please, and keep their own units and up axes. So the file's bind pose is laid on
//! the body's, and each joint moves as its namesake moves from there.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DQuat, DVec3, Vec3};
use walla_anim::{JointId, Key, RawClip, Rigid, Skeleton};
use walla_base::{Diagnostic, FrameRange, Result};
use walla_crowd::{AgentId, Crowd, Look};
use walla_geom::BoxTree;
use walla_rig::{Character, Morph, bare};

/// A bind pose is the body's if each joint is within this share of its height.
const SAME_POSE: f64 = 0.002;
/// A bone is another body's if its length is off by this share of the height.
const OTHER_BONE: f64 = 0.01;
/// A vertex of the file is the body's if it is this near. Metres.
const SAME_POINT: f32 = 0.002;

/// A name, and its shape on each of the parts that it moves.
type Sculpt = (String, Vec<(usize, Morph)>);
/// A message lists no more names than this.
const LISTED: usize = 12;

/// A file's clip, matched to one agent.
pub struct Returned<'a> {
    file: &'a Character,
    clip: &'a RawClip,
    look: Look<'a>,
    /// Beside the body's joints, the file's of the same names.
    namesakes: Vec<Option<JointId>>,
    /// From the body at rest to the file at rest, if those are one pose.
    file_from_body: Option<DAffine3>,
    /// For each of the body's joints that has a namesake, its place in that one's space.
    grips: Vec<Rigid>,
    /// The file's units in one of the body's metres.
    size: f64,
    fps: f64,
    /// The frame at the start of the file's timeline.
    origin: f64,
}

fn in_words(names: &[&str]) -> String {
    let more = if names.len() > LISTED { format!(" and {} more", names.len() - LISTED) } else { String::new() };
    names[..names.len().min(LISTED)].join(", ") + &more
}

/// Stretches of frames, as in `1-10 and 200`.
fn spans_in_words(spans: impl IntoIterator<Item = [i32; 2]>) -> String {
    let spans = spans.into_iter().filter(|[first, last]| first <= last);
    let words = spans.map(|[first, last]| if first == last { first.to_string() } else { format!("{first}-{last}") });
    words.collect::<Vec<_>>().join(" and ")
}

/// The turn, scale and move that best take the first of each pair of points onto the second.
fn similarity(pairs: &[[DVec3; 2]]) -> DAffine3 {
    let [own, theirs] = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<DVec3>() / pairs.len() as f64);
    let centred = || pairs.iter().map(|pair| [pair[0] - own, pair[1] - theirs]);
    // Horn's method: the rotation is the leading eigenvector of a matrix of 4 by 4, which squaring brings out.
    let sums: DMat3 = centred().map(|[a, b]| DMat3::from_cols(b * a.x, b * a.y, b * a.z)).sum();
    let (trace, even) = (sums.x_axis.x + sums.y_axis.y + sums.z_axis.z, sums + sums.transpose());
    let odd = DVec3::new(sums.y_axis.z - sums.z_axis.y, sums.z_axis.x - sums.x_axis.z, sums.x_axis.y - sums.y_axis.x);
    let lift: f64 = centred().map(|[a, b]| a.length() * b.length()).sum();
    let column = |at: usize| (even.col(at) + DVec3::AXES[at] * (lift - trace)).extend(odd[at]);
    let mut matrix = glam::DMat4::from_cols(column(0), column(1), column(2), odd.extend(lift + trace));
    for _ in 0..24 {
        matrix *= matrix;
        matrix *= (0..4).map(|at| matrix.col(at)[at]).sum::<f64>().recip();
    }
    let leading = (0..4).map(|at| matrix.col(at)).max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default();
    let rotation = DQuat::from_vec4(leading.normalize_or(glam::DVec4::W));
    let [small, large] = [0, 1].map(|side| centred().map(|pair| pair[side].length_squared()).sum::<f64>());
    let scale = Some((large / small).sqrt()).filter(|scale| scale.is_normal()).unwrap_or(1.0);
    DAffine3::from_scale_rotation_translation(DVec3::splat(scale), rotation, theirs - rotation * own * scale)
}

fn namesake(skeleton: &Skeleton, (body, joint): (&Skeleton, JointId)) -> Option<JointId> {
    let (name, before) = (&body[joint].name, &body.joints()[..joint.index()]);
    let spelled = |tidy: fn(&str) -> String| {
        let count = before.iter().filter(|own| tidy(&own.name) == tidy(name)).count();
        skeleton.ids().filter(|&own| tidy(&skeleton[own].name) == tidy(name)).nth(count)
    };
    // USD and Maya allow few marks in a name.
    let plain = |name: &str| bare(name).replace(|letter: char| !letter.is_alphanumeric(), "_");
    spelled(str::to_owned).or_else(|| spelled(plain))
}

impl<'a> Returned<'a> {
    /// `needed` are the joints that the file has to have. `origin` is the frame at the start of its timeline. The
    /// caller adds the place to an error.
    pub fn new(
        (file, clip): (&'a Character, &'a RawClip),
        (crowd, agent): (&'a Crowd, AgentId),
        needed: &[JointId],
        origin: i32,
    ) -> Result<Self> {
        let (look, id) = (crowd.look_of(agent), crowd.roster().name(agent));
        let (body, rest, theirs) = (&look.member.body.skeleton, look.rest(), file.skeleton.rest_model());
        let namesakes: Vec<_> = body.ids().map(|joint| namesake(&file.skeleton, (body, joint))).collect();
        let other = |cause: String| {
            let hint =
                format!("start from `walla promote SHOT --agent {id}`, and keep the names and lengths of its bones");
            Err(Diagnostic::error(format!("this file has another skeleton than {id}: {cause}")).hint(hint).into())
        };
        let hips = &body[look.member.fit.hips].name;
        let [own_hips, their_hips] =
            [body, &file.skeleton].map(|all| all.joints().iter().filter(|joint| joint.name == *hips).count());
        if their_hips > own_hips {
            let error = Diagnostic::error(format!(
                "this file holds several characters: {their_hips} joints are called {hips:?}"
            ));
            return Err(error.hint(format!("export {id} alone")).into());
        }
        let missing = needed.iter().filter(|joint| namesakes[joint.index()].is_none());
        let missing: Vec<_> = missing.map(|&joint| body[joint].name.as_str()).collect();
        if !missing.is_empty() || namesakes.iter().all(Option::is_none) {
            return other(format!(
                "it lacks {}",
                if missing.is_empty() { "every joint".to_owned() } else { in_words(&missing) }
            ));
        }
        let pair = |joint: JointId| {
            Some([rest[joint.index()], theirs[namesakes[joint.index()]?.index()]].map(|own| own.translation.as_dvec3()))
        };
        // Joints that move no skin are bound nowhere, and programs put them anywhere.
        let bound = || body.ids().filter(|joint| !look.member.body.joint_bounds()[joint.index()].is_empty());
        let (pairs, height) = (bound().filter_map(pair).collect::<Vec<_>>(), f64::from(look.member.height));
        let fit = Some(&pairs).filter(|pairs| !pairs.is_empty()).map(|pairs| similarity(pairs)).filter(|fit| {
            let near = SAME_POSE * height * fit.matrix3.x_axis.length();
            pairs.iter().all(|[own, theirs]| fit.transform_point3(*own).distance(*theirs) < near)
        });
        let link = |joint: JointId| look.member.fit.links.iter().find(|link| link.joint == joint);
        let bone = |joint: JointId| {
            let (own, above) = (pair(joint)?, pair(link(joint)?.anchor.filter(|&on| body[joint].parent == Some(on))?)?);
            Some((joint, [0, 1].map(|side| own[side].distance(above[side]))))
        };
        let bones: Vec<_> = bound().filter_map(bone).filter(|bone| bone.1[0] > OTHER_BONE * height).collect();
        let usual = walla_base::series::quantile(bones.iter().map(|bone| (bone.1[1] / bone.1[0]) as f32), 0.5);
        let size = fit.map_or(usual.map_or(1.0, f64::from), |fit| fit.matrix3.x_axis.length());
        let odd = bones.iter().filter(|(joint, [own, theirs])| {
            needed.contains(joint) && (theirs / size - own).abs() > OTHER_BONE * height
        });
        let odd: Vec<_> = odd.map(|bone| body[bone.0].name.as_str()).collect();
        if !odd.is_empty() || !size.is_normal() {
            return other(format!("the bones that end at {} have other lengths", in_words(&odd)));
        }
        let grip = |joint: JointId| {
            let (theirs, fit) = (theirs[namesakes[joint.index()]?.index()], fit?);
            let grip =
                Rigid::from(theirs.inverse().matrix().as_daffine3() * fit * rest[joint.index()].matrix().as_daffine3());
            Some(Rigid {
                translation: if bound().any(|own| own == joint) { grip.translation } else { Vec3::ZERO },
                ..grip
            })
        };
        let grips = body.ids().map(|joint| grip(joint).unwrap_or_default()).collect();
        let (fps, origin) = (crowd.roster().clock.rate.fps(), origin.into());
        Ok(Self { file, clip, look, namesakes, file_from_body: fit, grips, size, fps, origin })
    }

    /// Fails unless the clip has keys from the first of some frames to the last. One with a single pose has any.
    pub fn check_frames(&self, FrameRange { first, last }: FrameRange) -> Result<()> {
        let frame = |seconds: f32| self.origin + (self.clip.start + f64::from(seconds)) * self.fps;
        let (from, to) = ((frame(0.0) - 0.05).ceil() as i32, (frame(self.clip.duration) + 0.05).floor() as i32);
        if self.clip.duration == 0.0 || from <= first && last <= to {
            return Ok(());
        }
        let missing = spans_in_words([[first, last.min(from - 1)], [first.max(to.saturating_add(1)), last]]);
        let cause = format!("this file lacks frames {missing}: it has {from}-{to}, and the edit is for {first}-{last}");
        let hint =
            format!("export it over those frames at {:.5} a second, or give the edit its `frames`", self.fps as f32);
        Err(Diagnostic::error(cause).hint(hint.replace(".00000", "")).into())
    }

    fn seconds(&self, frame: f64) -> f32 {
        ((frame - self.origin) / self.fps - self.clip.start) as f32
    }

    /// Those of the body's joints that the file has, in the file's space.
    fn posed(&self, frame: f64) -> impl Iterator<Item = Option<Rigid>> {
        let pose = self.clip.model_pose(&self.file.skeleton, self.seconds(frame));
        self.namesakes.iter().zip(&self.grips).map(move |(namesake, &grip)| Some(pose[(*namesake)?.index()] * grip))
    }

    /// Each agent_from_joint that the file has, for an agent whose root is at some place.
    pub fn joints(&self, frame: f64, world_from_agent: DAffine3) -> Vec<Option<Rigid>> {
        let space = self.file.playback.space.unwrap_or_default();
        let world_from_file = DAffine3::from_mat3(space.upright().as_dmat3() * space.metres_per_unit);
        let agent_from_file = world_from_agent.inverse() * world_from_file;
        self.posed(frame).map(|joint| Some(Rigid::from(agent_from_file * joint?.matrix().as_daffine3()))).collect()
    }

    /// The same wherever the file has put the figure as a whole, if it is bound as the body is. Then at the file's rest,
    /// this is the body's.
    pub fn joints_in_place(&self, frame: f64) -> Vec<Option<Rigid>> {
        let body_from_file = self.file_from_body.unwrap_or(DAffine3::from_scale(DVec3::splat(self.size))).inverse();
        self.posed(frame).map(|joint| Some(Rigid::from(body_from_file * joint?.matrix().as_daffine3()))).collect()
    }

    /// The weight of a morph, if the file keys it.
    pub fn weight(&self, morph: &str, frame: f64) -> Option<f32> {
        let curve = self.clip.morphs.iter().find(|curve| curve.morph == morph)?;
        let built_in = self.file.playback.built_in.iter().find(|own| own.0 == morph).map_or(0.0, |own| own.1);
        Some(curve.weight.at(self.seconds(frame)) + built_in)
    }

    /// A part's points with the agent's own dials and blend, which a file may have baked into its meshes.
    fn dialled(&self, part: usize) -> Vec<Vec3> {
        let body = &self.look.member.body;
        let own = body.parts()[part].skinned(0, body.morph_names());
        let toward = self.look.toward.and_then(|(other, share)| {
            Some((body.parts()[part].morph_toward(other.body.counterpart(body, part)?, 0), share))
        });
        let named = |(morph, weight): (usize, f32)| {
            own.morphs.iter().filter(move |it| it.name == body.morph_names()[morph]).map(move |it| (it, weight))
        };
        let mut points = own.mesh.positions.clone();
        for (morph, weight) in self.look.morphs().flat_map(named).chain(toward.iter().map(|it| (&it.0, it.1))) {
            morph
                .vertices
                .iter()
                .zip(&morph.position_offsets)
                .for_each(|(&at, &by)| points[at as usize] += by * weight);
        }
        points
    }

    /// The shapes that the file keys and the body lacks, each on the body's parts. The caller adds the place to an error.
    pub fn sculpts(&self) -> Result<Vec<Sculpt>> {
        let body = &self.look.member.body;
        let is_new = |name: &&String| !body.morph_names().contains(name) && !name.starts_with("toward_");
        let keyed = self.clip.morphs.iter().filter(|curve| curve.weight.values.iter().any(|own| own.apart(0.0) > 1e-4));
        let names: Vec<_> = keyed.map(|curve| &curve.morph).filter(is_new).collect();
        let sculpt = |name: &String| {
            let unbound =
                || Diagnostic::error(format!("the shape {name:?} cannot come back, since the bind pose has changed"));
            let body_from_file = self.file_from_body.ok_or_else(unbound)?.inverse().as_affine3a();
            // For each part, the shape from the file's mesh that has most of its points: hair lies on the scalp.
            let mut best = BTreeMap::<usize, (usize, Morph)>::new();
            for part in &self.file.meshes {
                let Some(morph) = part.morphs.iter().find(|own| own.name == *name && !own.vertices.is_empty()) else {
                    continue;
                };
                let mut points = part.mesh.positions.clone();
                // The mesh may hold the weights that it was saved with.
                for (own, weight) in part
                    .morphs
                    .iter()
                    .filter_map(|own| Some((own, self.file.playback.built_in.iter().find(|it| it.0 == own.name)?.1)))
                {
                    own.vertices
                        .iter()
                        .zip(&own.position_offsets)
                        .for_each(|(&at, &by)| points[at as usize] -= by * weight);
                }
                points.iter_mut().for_each(|point| *point = body_from_file.transform_point3(*point));
                let tree = BoxTree::of_points(points.iter().copied());
                let twin = |(&plain, dialled): (&Vec3, Vec3)| {
                    let both = [plain, dialled].map(|point| tree.nearest(point, |at| points[at]));
                    let nearest = both.into_iter().min_by(|a, b| a.1.total_cmp(&b.1));
                    nearest.filter(|own| own.1 < SAME_POINT).map(|own| own.0 as u32)
                };
                let offset = |twin: &Option<u32>| {
                    let moved = twin.and_then(|at| morph.vertices.binary_search(&at).ok());
                    moved.map_or(Vec3::ZERO, |at| body_from_file.transform_vector3(morph.position_offsets[at]))
                };
                for own in self.look.parts() {
                    let twins: Vec<_> = body.parts()[own].positions().iter().zip(self.dialled(own)).map(twin).collect();
                    let shared = twins.iter().flatten().count();
                    if shared > best.get(&own).map_or(twins.len() / 2, |other| other.0) {
                        let offsets: Vec<_> = twins.iter().map(offset).collect();
                        best.insert(own, (shared, Morph::sparse(name, &offsets, 1e-6)));
                    }
                }
            }
            let shapes = best.into_iter().map(|(part, (_, shape))| (part, shape));
            let shapes: Vec<_> = shapes.filter(|shape| !shape.1.vertices.is_empty()).collect();
            let error = || Diagnostic::error(format!("the shape {name:?} is on no mesh of the body {:?}", body.name));
            let error =
                || error().hint("sculpt it on the promoted meshes, and leave their points where they are at rest");
            if shapes.is_empty() { Err(error().into()) } else { Ok((name.clone(), shapes)) }
        };
        let moves = |name: &&String| {
            self.file
                .meshes
                .iter()
                .flat_map(|part| &part.morphs)
                .any(|own| own.name == **name && !own.vertices.is_empty())
        };
        names.into_iter().filter(moves).map(sculpt).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_turn_with_a_scale_is_found_from_flat_points() {
        let rotation = DQuat::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), std::f64::consts::PI);
        let wanted =
            DAffine3::from_scale_rotation_translation(DVec3::splat(100.0), rotation, DVec3::new(5.0, -2.0, 1.0));
        let points = [DVec3::ZERO, DVec3::X, DVec3::Y * 2.0, DVec3::new(-0.3, 1.0, 0.0)];
        assert!(similarity(&points.map(|point| [point, wanted.transform_point3(point)])).abs_diff_eq(wanted, 1e-6));
    }
}
