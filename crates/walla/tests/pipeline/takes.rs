//! Writes the stock's clips as other people's BVH files.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use glam::{EulerRot, Quat, Vec3};
use walla_anim::Rigid;
use walla_rig::Character;

use crate::stage::write;

pub static STOCK: LazyLock<Character> = LazyLock::new(walla_stock::clips);
pub const RATE: f32 = 60.0;

/// A skeleton and its motion, all in model space, in metres with Y up.
#[derive(Clone)]
pub struct Take {
    /// Each joint's name and its parent's.
    pub joints: Vec<(String, Option<String>)>,
    /// The pose in which every channel is zero.
    pub zero: Vec<Rigid>,
    pub frames: Vec<Vec<Rigid>>,
    pub file_from_walla: Quat,
    pub units_per_metre: f32,
    pub frame_time: f32,
}

impl Take {
    pub fn of(clip: &str) -> Self {
        let (skeleton, clip) = (&STOCK.skeleton, STOCK.clips.iter().find(|each| each.name == clip).unwrap());
        let named =
            |joint: &walla_anim::Joint| (joint.name.clone(), joint.parent.map(|parent| skeleton[parent].name.clone()));
        Self {
            joints: skeleton.joints().iter().map(named).collect(),
            zero: skeleton.rest_model(),
            frames: (0..=(clip.duration * RATE) as u32).map(|at| clip.model_pose(skeleton, at as f32 / RATE)).collect(),
            file_from_walla: Quat::IDENTITY,
            units_per_metre: 1.0,
            frame_time: 1.0 / RATE,
        }
    }

    pub fn index(&self, name: &str) -> usize {
        self.joints.iter().position(|joint| joint.0 == name).unwrap()
    }

    fn is_under(&self, joint: usize, above: &str) -> bool {
        let (name, parent) = &self.joints[joint];
        name == above || parent.as_ref().is_some_and(|parent| self.is_under(self.index(parent), above))
    }

    /// Swings the left and right of a limb about its top, until the bone to `next` points along `to` or its mirror image.
    pub fn aimed(&self, mut pose: Vec<Rigid>, [top, next]: [&str; 2], to: Vec3) -> Vec<Rigid> {
        for (side, sign) in [("Left", 1.0), ("Right", -1.0)] {
            let [centre, end] = [top, next].map(|part| pose[self.index(&format!("{side}{part}"))].translation);
            let rotation = Quat::from_rotation_arc((end - centre).normalize(), to.with_x(to.x * sign).normalize());
            for joint in (0..pose.len()).filter(|&joint| self.is_under(joint, &format!("{side}{top}"))) {
                pose[joint] = Rigid { rotation, translation: centre - rotation * centre } * pose[joint];
            }
        }
        pose
    }

    /// Adds a joint under `parent`, posed by `place`, which takes over the child `adopted`.
    pub fn add(&mut self, (name, parent, adopted): (&str, &str, Option<&str>), place: impl Fn(&[Rigid]) -> Rigid) {
        for pose in self.frames.iter_mut().chain([&mut self.zero]) {
            pose.push(place(pose));
        }
        if let Some(child) = adopted.map(|child| self.index(child)) {
            self.joints[child].1 = Some(name.to_owned());
        }
        self.joints.push((name.to_owned(), Some(parent.to_owned())));
    }

    pub fn rename(&mut self, new: impl Fn(usize, &str) -> String) {
        let old = self.clone();
        for (index, (name, parent)) in self.joints.iter_mut().enumerate() {
            (*name, *parent) = (new(index, name), parent.as_ref().map(|parent| new(old.index(parent), parent)));
        }
    }

    fn parent(&self, joint: usize) -> Option<usize> {
        self.joints[joint].1.as_ref().map(|parent| self.index(parent))
    }

    fn hierarchy(&self, joint: usize, text: &mut String, order: &mut Vec<usize>) {
        let offset = self
            .parent(joint)
            .map_or(Vec3::ZERO, |parent| self.zero[joint].translation - self.zero[parent].translation);
        let Vec3 { x, y, z } = self.file_from_walla * offset * self.units_per_metre;
        let (keyword, moves) = if joint == 0 { ("ROOT", "6 Xposition Yposition Zposition") } else { ("JOINT", "3") };
        writeln!(
            text,
            "{keyword} {}\n{{\nOFFSET {x} {y} {z}\nCHANNELS {moves} Zrotation Xrotation Yrotation",
            self.joints[joint].0
        )
        .unwrap();
        order.push(joint);
        (0..self.joints.len())
            .filter(|&child| self.parent(child) == Some(joint))
            .for_each(|child| self.hierarchy(child, text, order));
        *text += if order.last() == Some(&joint) { "End Site\n{\nOFFSET 0 0 0\n}\n}\n" } else { "}\n" };
    }

    pub fn write(&self, name: &str) -> PathBuf {
        let (mut text, mut order) = ("HIERARCHY\n".to_owned(), Vec::new());
        self.hierarchy(0, &mut text, &mut order);
        writeln!(text, "MOTION\nFrames: {}\nFrame Time: {}", self.frames.len(), self.frame_time).unwrap();
        for pose in &self.frames {
            let turn = |joint: usize| {
                self.file_from_walla
                    * pose[joint].rotation
                    * (self.file_from_walla * self.zero[joint].rotation).conjugate()
            };
            let Vec3 { x, y, z } = self.file_from_walla * pose[0].translation * self.units_per_metre;
            write!(text, "{x} {y} {z}").unwrap();
            for &joint in &order {
                let (z, x, y) =
                    (self.parent(joint).map_or(Quat::IDENTITY, turn).conjugate() * turn(joint)).to_euler(EulerRot::ZXY);
                write!(text, " {} {} {}", z.to_degrees(), x.to_degrees(), y.to_degrees()).unwrap();
            }
            text.push('\n');
        }
        write(&format!("takes/{name}.bvh"), &text)
    }
}
