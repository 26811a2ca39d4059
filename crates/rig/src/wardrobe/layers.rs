//! How the parts of one body lie on one another: what covers what, and what presses what.

use glam::Vec3;
use rayon::prelude::*;

use super::binding::Binding;
use super::cover::{Layer, Shade, Shell};
use super::press::press;
use super::{Costume, pressed_by};
use crate::{Morph, Skin};

/// How far into the skin a garment that was modelled on another topology may end up. Metres for an adult.
const SUNK: f32 = 0.025;

/// A part on the body, at rest.
pub(super) struct Piece<'a> {
    pub name: &'a str,
    pub points: &'a [Vec3],
    pub faces: (&'a [[u32; 3]], &'a Skin),
    /// Only a garment has one.
    pub binding: Option<&'a Binding<'a>>,
    /// Whether a texture cuts holes in it.
    pub is_cut: bool,
    /// Whether it was modelled on another topology.
    pub is_borrowed: bool,
    /// Whether it is what garments are tied to.
    pub is_skin: bool,
}

pub(super) struct Layers {
    /// The name of a part, that of one which covers it, and a bit for each of its vertices that is hidden.
    pub covers: Vec<(String, String, Vec<u64>)>,
    /// For each piece, a morph for each that presses it.
    pub presses: Vec<Vec<Morph>>,
    /// For each piece, whether it lies over each vertex of the skin.
    pub over_skin: Vec<Vec<bool>>,
}

impl Layers {
    /// `size` is the body's over an adult's.
    pub fn new(all: &[Piece], costume: &dyn Costume, size: f32) -> Self {
        let shells: Vec<_> = all.par_iter().map(|piece| Shell::new(piece.points, piece.faces, size)).collect();
        let slots: Vec<_> = all.iter().map(|piece| costume.slot(piece.name)).collect();
        let presses = |outer: usize, inner: usize| costume.presses(all[outer].name, all[inner].name);
        let meet = |(inner, outer): (usize, usize)| {
            let (shell, binding) = (&shells[inner], all[inner].binding.filter(|_| presses(outer, inner)));
            let pressed = binding.and_then(|binding| press((shell, binding), all[inner].points, &shells[outer], size));
            let least = if slots[inner].is_none() && all[outer].is_borrowed { SUNK * size } else { 0.0 };
            let sunk = pressed.iter().flatten().map(|offset| offset.length()).fold(least, f32::max);
            let layer = Layer { is_skin: slots[inner].is_none(), sunk };
            let shades = (!presses(inner, outer)).then(|| shell.under(&shells[outer], layer)).flatten();
            (inner, outer, pressed.map(|offsets| Morph::sparse(&pressed_by(all[outer].name), &offsets, 0.0)), shades)
        };
        let pairs = (0..all.len()).flat_map(|inner| (0..all.len()).map(move |outer| (inner, outer)));
        let pairs: Vec<_> =
            pairs.filter(|&(inner, outer)| slots[outer].is_some_and(|own| Some(own) != slots[inner])).collect();
        let mut layers =
            Self { covers: Vec::new(), presses: vec![Vec::new(); all.len()], over_skin: vec![Vec::new(); all.len()] };
        for (inner, outer, pressed, shades) in pairs.into_par_iter().map(meet).collect::<Vec<_>>() {
            layers.presses[inner].extend(pressed);
            let Some(shades) = shades else { continue };
            if all[inner].is_skin {
                layers.over_skin[outer] = shades.iter().map(|&shade| shade != Shade::Open).collect();
            }
            if shades.contains(&Shade::Hidden) && !all[outer].is_cut {
                let word = |some: &[Shade]| {
                    some.iter().rev().fold(0, |word, &shade| word << 1 | u64::from(shade == Shade::Hidden))
                };
                layers.covers.push((
                    all[inner].name.to_owned(),
                    all[outer].name.to_owned(),
                    shades.chunks(64).map(word).collect(),
                ));
            }
        }
        layers
    }
}
