//! Lines and tinted faces in the world, which overlays are made of.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use eframe::wgpu;
use glam::{Affine3A, Vec3};
use walla_base::math::{direction_of, raised};

use crate::Gpu;

/// No more corners than this are drawn of one overlay, which keeps its buffer within what any GPU allows.
const MOST_CORNERS: usize = 6_000_000;

/// How a mark is drawn.
#[derive(Clone, Copy)]
pub struct Pen {
    /// sRGB and alpha.
    pub color: [u8; 4],
    /// In points.
    pub width: f32,
    /// Whether it shows through what is in front of it.
    pub is_on_top: bool,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Corner {
    own: Vec3,
    side: f32,
    other: Vec3,
    color: [u8; 4],
    is_on_top: u32,
}

#[derive(Default)]
pub struct Marks(Vec<Corner>);

/// Marks on the GPU.
#[derive(Clone)]
pub struct Ink(Option<wgpu::Buffer>);

/// The points of a level ring, the last of which is its first.
pub fn ring(middle: Vec3, radius: f32) -> impl Iterator<Item = Vec3> {
    (0..=32u8).map(move |at| middle + raised(direction_of(TAU * f32::from(at) / 32.0) * radius, 0.0))
}

impl Marks {
    fn corner(&mut self, pen: Pen, own: Vec3, other: Vec3, side: f32) {
        self.0.push(Corner { own, side: side * pen.width, other, color: pen.color, is_on_top: pen.is_on_top.into() });
    }

    /// A line through some points.
    pub fn line(&mut self, pen: Pen, points: impl IntoIterator<Item = Vec3>) {
        points.into_iter().reduce(|a, b| {
            for (own, other, side) in [(a, b, 1.0), (a, b, -1.0), (b, a, 1.0), (b, a, 1.0), (b, a, -1.0), (a, b, 1.0)] {
                self.corner(pen, own, other, side);
            }
            b
        });
    }

    /// The same, back to the first.
    pub fn outline(&mut self, pen: Pen, points: &[Vec3]) {
        self.line(pen, points.iter().chain(points.first()).copied());
    }

    /// A convex face.
    pub fn face(&mut self, pen: Pen, corners: &[Vec3]) {
        for pair in corners.windows(2).skip(1) {
            [corners[0], pair[0], pair[1]].into_iter().for_each(|own| self.corner(pen, own, own, 0.0));
        }
    }

    /// The head of a level arrow.
    pub fn arrowhead(&mut self, pen: Pen, tip: Vec3, way: Vec3) {
        let back = -0.5 * way.with_y(0.0).normalize_or_zero();
        self.line(pen, [tip + back + 0.6 * back.cross(Vec3::Y), tip, tip + back - 0.6 * back.cross(Vec3::Y)]);
    }

    /// Adds some marks, and moves those.
    pub fn moved(&mut self, by: Option<Affine3A>, add: impl FnOnce(&mut Self)) {
        let first = self.0.len();
        add(self);
        for (corner, by) in self.0[first..].iter_mut().zip(by.iter().cycle()) {
            [corner.own, corner.other] = [corner.own, corner.other].map(|point| by.transform_point3(point));
        }
    }

    pub fn ink(&self, gpu: &Gpu) -> Ink {
        let corners = &self.0[..self.0.len().min(MOST_CORNERS)];
        Ink((!corners.is_empty()).then(|| gpu.buffer_of(corners, wgpu::BufferUsages::VERTEX)))
    }
}

impl Ink {
    pub fn draw(&self, pass: &mut wgpu::RenderPass) {
        if let Some(buffer) = &self.0 {
            pass.set_vertex_buffer(0, buffer.slice(..));
            pass.draw(0..(buffer.size() as usize / size_of::<Corner>()) as u32, 0..1);
        }
    }
}
