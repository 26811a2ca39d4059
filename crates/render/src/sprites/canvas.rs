//! Lays splats on from the front, sixteen pixels at a time, over a few depths of the scene in each.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x16, u32x16};
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::splat::Splat;
use crate::Layers;
use crate::fragments::Fragment;
use crate::lanes::{Floats, LANES, Lanes, Lanes3, Vectors, gather, rest, splat};
use crate::lighting::GLOW;

/// A tile's runs of sixteen pixels across, and its rows.
const TILE: [usize; 2] = [4, 32];
/// The scene's depths that a pixel keeps.
const DEPTHS: usize = 3;
/// A run that lets less than this through is finished.
const OPAQUE: f32 = 0.004;

/// Sixteen pixels.
#[derive(Clone, Copy, Default)]
struct Run {
    /// From the front. One that a pixel lacks is as deep as its last, with no cover.
    depths: [Lanes; DEPTHS],
    /// The share of the pixel that each covers, times what the sprites in front of it let through.
    shown: [Lanes; DEPTHS],
    light: Lanes3,
    nearest: f32,
    /// How many of the depths any of its pixels has.
    used: usize,
}

struct Tile {
    runs: Vec<Run>,
    /// For each run, the depth beyond which nothing more shows.
    furthest: Vec<f32>,
    /// How many are not finished.
    open: usize,
    /// For each run, the light of each group.
    groups: Vec<Lanes3>,
}

pub(super) struct Canvas {
    size: [usize; 2],
    across: usize,
    tiles: Vec<Tile>,
    groups: usize,
}

/// A pixel's fragments as so few: each one's depth, cover and light, and the part of its cover that is neither sky nor holdout.
fn strata(fragments: &[Fragment]) -> [(f32, f32, Vec3, f32); DEPTHS] {
    let part = |own: &Fragment| (own.depth, own.cover, own.light, own.cover * f32::from(own.surface.is_some()));
    if let [only] = fragments {
        return std::array::from_fn(|at| if at == 0 { part(only) } else { (only.depth, 0.0, Vec3::ZERO, 0.0) });
    }
    let mut all: Vec<_> = fragments.iter().map(part).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    while all.len() > DEPTHS {
        // The two that cover least and differ least in parallax, since few sprites are as far off as the horizon.
        let cost =
            |at: &usize| ((all[*at].0.recip() - all[at + 1].0.recip()) * all[*at].1.min(all[at + 1].1)).to_bits();
        let at = (0..all.len() - 1).min_by_key(cost).unwrap_or(0);
        let (near, far) = (all[at], all.remove(at + 1));
        all[at] = (if near.1 > far.1 { near.0 } else { far.0 }, near.1 + far.1, near.2 + far.2, near.3 + far.3);
    }
    std::array::from_fn(|at| {
        all.get(at).copied().unwrap_or((all.last().map_or(0.0, |own| own.0), 0.0, Vec3::ZERO, 0.0))
    })
}

impl Canvas {
    /// Over a picture's fragments, with the light of so many groups kept apart too.
    pub fn new(size: [usize; 2], layers: &Layers, groups: usize) -> Self {
        Self::over(size, groups, |at| strata(layers.fragments.at(at)).map(|own| (own.0, own.1)))
    }

    /// `pixel` gives depths and their covers.
    pub fn over(size: [usize; 2], groups: usize, pixel: impl Fn(usize) -> [(f32, f32); DEPTHS] + Sync) -> Self {
        let (across, count) = (size[0].div_ceil(TILE[0] * LANES), TILE[0] * TILE[1]);
        let run = |tile: usize, at: usize| {
            let (left, y) = ((tile % across * TILE[0] + at % TILE[0]) * LANES, tile / across * TILE[1] + at / TILE[0]);
            let (mut run, mut furthest) = (Run { nearest: f32::MAX, ..Run::default() }, f32::MIN);
            for x in (left..size[0].min(left + LANES)).filter(|_| y < size[1]) {
                for (at, (depth, cover)) in pixel(y * size[0] + x).into_iter().enumerate() {
                    (run.depths[at][x], run.shown[at][x]) = (depth, cover);
                    run.used = run.used.max(if cover > 0.0 { at + 1 } else { 0 });
                    (run.nearest, furthest) = (run.nearest.min(depth), furthest.max(depth));
                }
            }
            (run, furthest)
        };
        let tile = |tile| {
            let (runs, furthest): (_, Vec<_>) = (0..count).map(|at| run(tile, at)).unzip();
            let open = furthest.iter().filter(|&&own| own > f32::MIN).count();
            Tile { runs, furthest, open, groups: vec![Lanes3::default(); count * groups] }
        };
        Self {
            size,
            across,
            tiles: (0..across * size[1].div_ceil(TILE[1])).into_par_iter().map(tile).collect(),
            groups,
        }
    }

    /// The splats are in order, and behind all that have been drawn. `lights` has for each sprite its scattered light, and then each
    /// group's part of that. `behind` is the picture.
    pub fn draw(&mut self, level: Level, splats: &[Splat], (lights, behind): (&[Vec3], &[Vec3])) {
        let (mut bins, side) =
            (vec![Vec::new(); self.tiles.len()], Vec2::new((TILE[0] * LANES) as f32, TILE[1] as f32));
        let counts = Vec2::new(self.across as f32, (self.tiles.len() / self.across) as f32);
        for (own, at) in splats.iter().zip(0u32..) {
            let [low, high] = [own.middle - own.reach, own.middle + own.reach + side]
                .map(|end| (end / side).clamp(Vec2::ZERO, counts).as_usizevec2());
            (low.y..high.y)
                .for_each(|y| bins[y * self.across..][low.x..high.x].iter_mut().for_each(|bin| bin.push(at)));
        }
        let (across, size, groups) = (self.across, self.size, self.groups);
        self.tiles.par_iter_mut().zip(bins).enumerate().with_max_len(1).for_each(|(at, (tile, bin))| {
            let corner = Vec2::new((at % across) as f32, (at / across) as f32) * side;
            for own in bin.iter().map(|&at| &splats[at as usize]) {
                if tile.open == 0 {
                    break;
                }
                let parts =
                    lights.get(own.source.0 as usize * (1 + groups) + 1..).map_or(&[][..], |rest| &rest[..groups]);
                dispatch!(level, simd => tile.lay(simd, (own, corner), parts, (behind, size)));
            }
        });
    }

    fn place(&self, pixel: usize) -> (&Tile, usize, usize) {
        let (x, y) = (pixel % self.size[0], pixel / self.size[0]);
        (
            &self.tiles[y / TILE[1] * self.across + x / (TILE[0] * LANES)],
            y % TILE[1] * TILE[0] + x / LANES % TILE[0],
            x % LANES,
        )
    }

    /// The light that has been laid on a pixel, and how much of each of its depths still shows.
    pub fn at(&self, pixel: usize) -> (Vec3, [f32; DEPTHS]) {
        let (tile, run, lane) = self.place(pixel);
        (tile.runs[run].light.get(lane), tile.runs[run].shown.map(|own| own[lane]))
    }

    /// Puts it over a picture and its light groups, and may keep it as passes. It gives what it adds to each pixel's alpha.
    pub fn finish(&self, pixels: &mut [Vec3], layers: &mut Layers, is_kept: bool) -> Vec<f32> {
        let mixed = |(at, pixel): (usize, &mut Vec3)| {
            let ((light, shown), strata) = (self.at(at), strata(layers.fragments.at(at)));
            let each =
                || strata.iter().zip(shown).filter(|own| own.0.1 > 0.0).map(|(own, shown)| (own, 1.0 - shown / own.1));
            let (hidden, before) = (each().map(|(own, hidden)| own.2 * hidden).sum::<Vec3>(), *pixel);
            *pixel = (before - hidden).max(Vec3::ZERO) + light;
            let [cover, added] =
                [0.0, 1.0].map(|solid| each().map(|(own, hidden)| (own.1 - solid * own.3) * hidden).sum::<f32>());
            (added, (cover, (*pixel - light) / before.max(Vec3::splat(1e-12))))
        };
        let (added, rest): (Vec<_>, Vec<_>) = pixels.par_iter_mut().enumerate().map(mixed).unzip();
        let of_group = |group: usize, at: usize| {
            Some(self.place(at))
                .map_or(Vec3::ZERO, |(tile, run, lane)| tile.groups[run * self.groups + group].get(lane))
        };
        for (group, all) in layers.groups.iter_mut().enumerate() {
            all.iter_mut().enumerate().for_each(|(at, light)| *light = *light * rest[at].1 + of_group(group, at));
        }
        if is_kept {
            layers.effects = rest.iter().enumerate().map(|(at, own)| self.at(at).0.extend(own.0)).collect();
            layers.effect_groups =
                (0..self.groups).map(|group| (0..pixels.len()).map(|at| of_group(group, at)).collect()).collect();
        }
        added
    }
}

impl Tile {
    #[inline(always)]
    fn lay<S: Simd>(
        &mut self,
        simd: S,
        (own, corner): (&Splat, Vec2),
        groups: &[Vec3],
        (behind, size): (&[Vec3], [usize; 2]),
    ) {
        let (middle, most) = (own.middle - corner, Vec2::new((TILE[0] * LANES) as f32, TILE[1] as f32));
        let [low, high] =
            [middle - own.reach, middle + own.reach + 1.0].map(|end| end.clamp(Vec2::ZERO, most).as_usizevec2());
        let (lanes, half, softness) =
            (Lanes(std::array::from_fn(|lane| lane as f32)).load(simd), 0.5 * own.side as f32, 0.5 / own.hardness);
        let step = own.cell_from_pixel.x_axis;
        for (y, column) in
            (low.y..high.y).flat_map(|y| (low.x / LANES..high.x.div_ceil(LANES)).map(move |column| (y, column)))
        {
            let at = y * TILE[0] + column;
            if own.depth - softness > self.furthest[at] {
                continue;
            }
            let from = Vec2::new((column * LANES) as f32, y as f32) + 0.5 - middle;
            let (run, first) = (&mut self.runs[at], own.cell_from_pixel * from);
            let (u, v) = (lanes.mul_add(step.x, first.x), lanes.mul_add(step.y, first.y));
            let is_inside = u.abs().max(v.abs()).simd_lt(1.0);
            if !is_inside.any_true() {
                continue;
            }
            let (column, row) = (texel(u, half), texel(v, half));
            let words =
                is_inside.select(gather(simd, own.texels, row * own.side as i32 + column), u32x16::splat(simd, 0));
            let (mut color, alpha) =
                (Vectors { x: byte(words, 0), y: byte(words, 8), z: byte(words, 16) }, byte(words, 24) * own.opacity);
            let (mut seen, mut left) = (splat(simd, 0.0), splat(simd, 0.0));
            for (shown, depths) in run.shown.iter_mut().zip(&run.depths).take(run.used) {
                let ahead = match own.depth + softness < run.nearest {
                    true => shown.load(simd),
                    false => {
                        shown.load(simd) * (depths.load(simd) - own.depth).mul_add(own.hardness, 0.5).max(0.0).min(1.0)
                    }
                };
                *shown = Lanes::of(shown.load(simd) - ahead * alpha);
                (seen, left) = (seen + ahead, left + shown.load(simd));
            }
            if own.refracts {
                color = color * turned_over((own, from), (behind, size)).load(simd);
            }
            color = color * seen;
            run.light = Lanes3::of(run.light.load(simd) + color * Vectors::splat(simd, own.light));
            for (group, (sum, part)) in self.groups[at * groups.len()..].iter_mut().zip(groups).enumerate() {
                let glow = if group == GLOW { own.source.2 } else { Vec3::ZERO };
                *sum = Lanes3::of(sum.load(simd) + color * Vectors::splat(simd, part * own.source.1 + glow));
            }
            if !rest(left).simd_lt(1.0 - OPAQUE).any_true() {
                self.furthest[at] = f32::MIN;
                self.open -= 1;
            }
        }
    }
}

/// The column or the row of a place from -1 to 1, in a cell of twice so many.
#[inline(always)]
fn texel<S: Simd>(place: Floats<S>, half: f32) -> i32x16<S> {
    place.mul_add(half, half).max(0.0).min(2.0 * half - 1.0).to_int()
}

#[inline(always)]
fn byte<S: Simd>(words: u32x16<S>, shift: u32) -> Floats<S> {
    ((words >> shift) & 255).bitcast::<i32x16<S>>().to_float::<Floats<S>>() * (1.0 / 255.0)
}

/// What a bead shows at sixteen pixels from one that is so far from its middle: a wider view, through a lens.
#[inline(never)]
fn turned_over((own, from): (&Splat, Vec2), (behind, [width, height]): (&[Vec3], [usize; 2])) -> Lanes3 {
    let mut all = Lanes3::default();
    for lane in 0..LANES {
        let at = (own.middle - (from + Vec2::X * lane as f32) * 2.5).as_usizevec2();
        all.set(lane, behind[at.y.min(height - 1) * width + at.x.min(width - 1)]);
    }
    all
}
