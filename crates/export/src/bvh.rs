//! One agent as BVH, in the shot's units and axes.
//!
//! BVH has neither rest rotations nor scale. The zero pose is the agent's bind pose, at its own size.

use std::fmt::Write;
use std::path::Path;

use glam::{EulerRot, Vec3};
use walla_anim::{JointId, Rigid, Skeleton};
use walla_base::{Diagnostic, Diagnostics, Result, files};
use walla_crowd::Crowd;

use crate::ExportOptions;
use crate::puppet::Puppet;
use crate::tracks::{Timing, Track, eulers};

/// A joint that strays from its offset by less than this needs no position channels. Metres.
const FIXED: f64 = 1e-5;
/// A last bone whose file gave it no end goes on for this share of the one before it.
const END_SHARE: f32 = 0.5;

/// A joint of the file.
struct Bone {
    name: String,
    offset: Vec3,
    /// Where it ends, if nothing hangs from it.
    end: Vec3,
    children: Vec<usize>,
    /// parent_from_bone on each frame.
    motion: Vec<Rigid>,
}

pub fn export(crowd: &Crowd, options: &ExportOptions, path: &Path, diagnostics: &mut Diagnostics) -> Result<()> {
    let (puppet, frames) = (Puppet::alone(crowd, options, "BVH")?, options.frames_of(crowd)?);
    if puppet.morphs.iter().any(|(_, weight)| weight.values.len() > 1) {
        diagnostics.push(
            Diagnostic::warning("BVH has no morphs, so the face and the muscles are left out").hint("FBX has them"),
        );
    }
    let (timing, skeleton) = (Timing::new(crowd, frames), &crowd.member(puppet.agent.id).body.skeleton);
    let times: Vec<_> = frames.iter().map(|frame| timing.time(frame.into())).collect();
    let (bones, root) = bones(&puppet, skeleton, &times);
    write((bones, root), (FIXED / crowd.roster().space.metres_per_unit) as f32, timing.fps, path)
}

/// A skeleton with one root and no rest rotations, in centimetres. `tracks` are beside its joints, and in metres.
pub fn export_tracks(skeleton: &Skeleton, (tracks, times): (&[Track], &[f32]), fps: f64, path: &Path) -> Result<()> {
    const CENTIMETRES: f32 = 100.0;
    let bone = |(joint, track): (JointId, &Track)| {
        let (own, scaled) =
            (&skeleton[joint], |own: Rigid| Rigid { translation: own.translation * CENTIMETRES, ..own });
        Bone {
            name: own.name.clone(),
            offset: own.rest.translation * CENTIMETRES,
            end: own.tip.unwrap_or(own.rest.translation * END_SHARE) * CENTIMETRES,
            children: skeleton.children(joint).map(JointId::index).collect(),
            motion: times.iter().map(|&time| scaled(track.at(time))).collect(),
        }
    };
    write((skeleton.ids().zip(tracks).map(bone).collect(), 0), FIXED as f32 * CENTIMETRES, fps, path)
}

fn write((mut bones, root): (Vec<Bone>, usize), fixed: f32, fps: f64, path: &Path) -> Result<()> {
    // Some readers add a root's offset to its position, and some replace it.
    bones[root].offset = Vec3::ZERO;
    let words = walla_host::names::distinct(
        bones.iter().map(|bone| bone.name.replace(|it: char| it.is_whitespace() || "{}".contains(it), "_")),
    );
    bones.iter_mut().zip(words).for_each(|(bone, word)| bone.name = word);
    let frames = bones[root].motion.len();
    let mut file = File { bones, fixed, text: "HIERARCHY\n".into(), columns: Vec::new() };
    file.add(root, 0);
    _ = writeln!(file.text, "MOTION\nFrames: {frames}\nFrame Time: {:.8}", fps.recip());
    for frame in 0..frames {
        let row: Vec<_> = file.columns.iter().map(|column| spelled(column[frame])).collect();
        _ = writeln!(file.text, "{}", row.join(" "));
    }
    files::write(path, file.text.as_bytes())
}

/// Beside the joints, and which is the root. A skeleton with several gets one more bone, which holds them.
fn bones(puppet: &Puppet, skeleton: &Skeleton, times: &[f32]) -> (Vec<Bone>, usize) {
    let roots: Vec<_> = skeleton.ids().filter(|&joint| skeleton[joint].parent.is_none()).map(JointId::index).collect();
    let bound = |joint: JointId| puppet.bind[joint.index()];
    let bone = |joint: JointId| {
        let parent = skeleton[joint].parent.map_or(Rigid::IDENTITY, bound);
        let place = |&time: &f32| {
            let own = puppet.joints[joint.index()].at(time);
            let rotation = parent.rotation * own.rotation * bound(joint).rotation.conjugate();
            let own = Rigid { rotation, translation: parent.rotation * own.translation * puppet.scale };
            if roots == [joint.index()] { puppet.root.at(time) * own } else { own }
        };
        let offset = (bound(joint).translation - parent.translation) * puppet.scale;
        let tip = skeleton[joint].tip.map(|tip| (bound(joint).rotation * tip).normalize_or_zero());
        Bone {
            name: skeleton[joint].name.clone(),
            offset,
            end: tip.map_or(offset, |way| way * offset.length()) * END_SHARE,
            children: skeleton.children(joint).map(JointId::index).collect(),
            motion: times.iter().map(place).collect(),
        }
    };
    let mut bones: Vec<_> = skeleton.ids().map(bone).collect();
    let root = if let [only] = roots[..] { only } else { bones.len() };
    if root == bones.len() {
        let motion = times.iter().map(|&time| puppet.root.at(time)).collect();
        bones.push(Bone { name: "agent".into(), offset: Vec3::ZERO, end: Vec3::ZERO, children: roots, motion });
    }
    (bones, root)
}

struct File {
    bones: Vec<Bone>,
    /// [`FIXED`] in the file's units.
    fixed: f32,
    text: String,
    /// Three channels each, for every frame.
    columns: Vec<Vec<Vec3>>,
}

impl File {
    fn add(&mut self, bone: usize, depth: usize) {
        let (Bone { name, offset, end, children, motion }, tabs) = (&self.bones[bone], "\t".repeat(depth));
        let slides = depth == 0 || motion.iter().any(|place| place.translation.distance(*offset) > self.fixed);
        let (keyword, positions) =
            (if depth == 0 { "ROOT" } else { "JOINT" }, if slides { "6 Xposition Yposition Zposition" } else { "3" });
        _ = writeln!(self.text, "{tabs}{keyword} {name}\n{tabs}{{\n{tabs}\tOFFSET {}", spelled(*offset));
        _ = writeln!(self.text, "{tabs}\tCHANNELS {positions} Zrotation Xrotation Yrotation");
        self.columns.extend(slides.then(|| motion.iter().map(|place| place.translation).collect()));
        let angles = eulers(motion.iter().map(|place| place.rotation.as_dquat()), EulerRot::ZXY);
        self.columns.push(angles.map(|angles| angles.as_vec3()).collect());
        if children.is_empty() {
            _ = writeln!(self.text, "{tabs}\tEnd Site\n{tabs}\t{{\n{tabs}\t\tOFFSET {}\n{tabs}\t}}", spelled(*end));
        }
        children.clone().into_iter().for_each(|child| self.add(child, depth + 1));
        _ = writeln!(self.text, "{tabs}}}");
    }
}

fn spelled(Vec3 { x, y, z }: Vec3) -> String {
    format!("{x:.6} {y:.6} {z:.6}")
}
