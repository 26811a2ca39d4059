//! A sprite on the picture. Its motion, the lens and the pixel filter all widen it, and thin it by as much.

use glam::{Mat2, Vec2, Vec3};

use super::sheets::{Cell, Cells};
use super::{Outline, Sprite};
use crate::lens::Lens;

/// The variance of the pixel filter, in square pixels.
const FILTER: f32 = 0.18;
/// A unit sprite's own variance, about.
const OWN: f32 = 0.16;
/// Nothing is drawn nearer than this many of its radii, and it fades in over as many more.
const NEAREST: f32 = 0.6;

#[derive(Clone, Copy)]
pub(super) struct Splat<'a> {
    pub middle: Vec2,
    /// Half the sides of the box around it, in pixels.
    pub reach: Vec2,
    /// Takes pixels from its middle to its cell, from -1 to 1.
    pub cell_from_pixel: Mat2,
    pub texels: &'a [u32],
    pub side: u32,
    pub depth: f32,
    /// One over the metres of depth in which it sinks into the scene.
    pub hardness: f32,
    /// Both are multiplied by its texels.
    pub light: Vec3,
    pub opacity: f32,
    /// Its sprite's index, the share of that one's scattered light that it has, and its glow.
    pub source: (u32, f32, Vec3),
    /// Whether its light is that of the picture behind it, turned over.
    pub refracts: bool,
    /// Whether its texels are of the cells that its sheet has for glow alone.
    pub is_glow: bool,
}

/// The symmetric root of a symmetric matrix that is positive.
fn root(matrix: Mat2) -> Mat2 {
    let root = matrix.determinant().max(0.0).sqrt();
    (matrix + Mat2::IDENTITY * root) * (matrix.x_axis.x + matrix.y_axis.y + 2.0 * root).sqrt().recip()
}

impl<'a> Splat<'a> {
    /// One that is opaque and black, with the `axes` of its cell in pixels, and blurred by some covariance. It gives the share of
    /// itself that is left at each pixel.
    pub fn new(cell: &'a Cell, (middle, axes): (Vec2, Mat2), blur: Mat2) -> (Self, f32) {
        let own = axes * axes.transpose();
        let wide = root(own + (blur + Mat2::IDENTITY * FILTER) * OWN.recip());
        let turn = root(own + Mat2::IDENTITY * (1e-6 * (own.x_axis.x + own.y_axis.y) + 1e-12)).inverse() * axes;
        let (widened, kept) = (wide * turn, axes.determinant().abs() / wide.determinant());
        let sharpest = 3.0 * widened.x_axis.length().max(widened.y_axis.length());
        let (texels, side) = cell.level(if kept > 0.5 { sharpest } else { sharpest.min(8.0 / (1.0 - kept)) });
        let (reach, cell_from_pixel) = (widened.x_axis.abs() + widened.y_axis.abs(), widened.inverse());
        let (source, light, side) = ((0, 0.0, Vec3::ZERO), Vec3::ZERO, side as u32);
        (
            Self {
                middle,
                reach,
                cell_from_pixel,
                texels,
                side,
                depth: 0.0,
                hardness: 1e6,
                light,
                opacity: kept,
                source,
                refracts: false,
                is_glow: false,
            },
            kept,
        )
    }

    /// Those of a sprite: its glow, if that has cells of its own, and then itself. `scattered` is its light if it were opaque.
    /// `gain` is the exposure, as a factor.
    pub fn all(
        (lens, gain): (&Lens, f32),
        (sprite, index): (&Sprite, usize),
        cells: &'a Cells,
        scattered: Vec3,
    ) -> impl Iterator<Item = Self> + use<'a> {
        let position = (sprite.position.as_dvec3() - lens.position).as_vec3();
        let (at, turn, is_flat) =
            (lens.on_picture(position), Vec2::from_angle(sprite.angle), sprite.facing != Vec3::ZERO);
        let axes = [turn, turn.perp()].map(|way| match is_flat {
            true => {
                let across = Vec3::X.reject_from(sprite.facing).normalize_or(Vec3::Z);
                (lens.on_picture(position + (across * way.x + sprite.facing.cross(across) * way.y) * sprite.radius)
                    - at)
                    .truncate()
            }
            false => Vec2::new(way.x, -way.y) * sprite.radius / (at.z * lens.pixel_width()),
        });
        let streak = lens.streak(position, sprite.travel);
        let blur = Mat2::from_cols(streak * streak.x, streak * streak.y) * (1.0 / 12.0)
            + Mat2::IDENTITY * (0.25 * lens.blur_at(at.z).powi(2));
        // A flat thing at the lens would flash over the whole picture.
        let nearest =
            (NEAREST * sprite.radius.max(0.05)).max(if is_flat { (20.0 * sprite.radius).min(0.5) } else { 0.0 });
        let fade = (at.z / nearest - 1.0).clamp(0.0, 1.0);
        let made = |all: &'a [Cell], lit: f32, glow: Vec3| {
            let (plain, kept) = Self::new(
                &all[usize::from(sprite.cell) % all.len()],
                (at.truncate(), Mat2::from_cols(axes[0], axes[1])),
                blur,
            );
            let (opacity, glow) = ((sprite.opacity * kept).min(1.0) * fade * lit, glow * kept * fade * gain);
            // A hard thing that lies on a surface is in front of it, however that slopes away under it.
            let is_hard = is_flat || cells.outline == Some(Outline::Drop);
            let slack = sprite.radius + 0.004 * at.z;
            let (depth, hardness) = if is_hard { (at.z - 2.0 * slack, 4.0 / slack) } else { (at.z, 0.7 / slack) };
            let (refracts, source) =
                (cells.outline == Some(Outline::Drop) && lit > 0.0, (index as u32, opacity * gain, glow));
            let light = if refracts { Vec3::splat(opacity) } else { scattered * source.1 + glow };
            let splat = Self { depth, hardness, light, opacity, source, refracts, is_glow: lit == 0.0, ..plain };
            (splat.cell_from_pixel.is_finite() && light.is_finite() && light.max_element().max(opacity) > 1e-5)
                .then_some(splat)
        };
        // A bead's glint is the light that falls on it.
        let glow = sprite.glow
            + if cells.outline == Some(Outline::Drop) { scattered * 2.0 * sprite.opacity } else { Vec3::ZERO };
        let apart = cells.glowing.as_ref().and_then(|all| made(all, 0.0, glow));
        apart.into_iter().chain(made(&cells.lit, 1.0, if cells.glowing.is_some() { Vec3::ZERO } else { glow }))
    }
}
