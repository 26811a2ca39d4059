//! The passes that a compositor is given beside the picture, and how they are gathered tile by tile.

use glam::{DVec3, Vec2, Vec3, Vec4};

use crate::denoise::Sums;
use crate::film::{Exposure, Film, SIDE, Stamp, develop};
use crate::paths::Sighting;

/// The depth of the sky, as Cycles writes it.
pub(crate) const SKY_DEPTH: f32 = 1e10;
/// Samples of one surface that are within this share of their depth are one fragment.
const SAME_DEPTH: f32 = 0.02;

/// One pass. docs/compositing.md says what each holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are named as in a shot")]
pub enum Pass {
    Z,
    N,
    P,
    Albedo,
    Motion,
    Ao,
    Lights,
    Cryptomatte,
    Deep,
    Effects,
}

/// The passes that are wanted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Watch {
    /// Each once.
    pub passes: Vec<Pass>,
    /// The names of the light groups, by their numbers.
    pub groups: Vec<String>,
    /// The metres within which anything counts as occluding.
    pub ao_reach: f32,
    /// The three light groups whose light on sprites goes in the channels of one layer, unless each has its own.
    pub packed: Option<[usize; 3]>,
}

impl Watch {
    /// Whether a pass is among them.
    pub fn has(&self, pass: Pass) -> bool {
        self.passes.contains(&pass)
    }

    fn has_fragments(&self) -> bool {
        self.has(Pass::Cryptomatte) || self.has(Pass::Deep)
    }
}

/// What a camera ray can hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub enum Seen {
    /// By its index.
    Figure(u32),
    /// What stands still.
    #[default]
    Set,
    /// The endless ground.
    Ground,
    /// A copy in the forest with this index.
    Forest(u32),
}

/// The part of a pixel that one surface covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fragment {
    pub pixel: u32,
    /// With its material, unless it is the sky.
    pub surface: Option<(Seen, u32)>,
    pub depth: f32,
    pub cover: f32,
    /// Its part of the pixel's light, before any denoising.
    pub light: Vec3,
}

/// Joins those that are of one surface of one pixel, and leaves them in the order of their pixels.
fn merge(fragments: &mut Vec<Fragment>) {
    fragments.sort_by(|a, b| (a.pixel, a.surface).cmp(&(b.pixel, b.surface)).then(a.depth.total_cmp(&b.depth)));
    fragments.dedup_by(|next, kept| {
        let is_same =
            (next.pixel, next.surface) == (kept.pixel, kept.surface) && next.depth <= kept.depth * (1.0 + SAME_DEPTH);
        if is_same {
            (kept.cover, kept.light) = (kept.cover + next.cover, kept.light + next.light);
            kept.depth += (next.depth - kept.depth) * next.cover / kept.cover;
        }
        is_same
    });
}

/// A frame's passes, each row by row. Those that were not asked for may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layers {
    /// Of the sample nearest each pixel's middle, as are the next two, since a blend of two surfaces lies on neither.
    pub depth: Vec<f32>,
    /// In the world.
    pub position: Vec<Vec3>,
    /// Pixels a frame, to the right and up.
    pub motion: Vec<Vec2>,
    /// Through the pixel filter, as are the rest.
    pub normal: Vec<Vec3>,
    /// The share of even light that each would send back.
    pub albedo: Vec<Vec3>,
    /// 1 in the open.
    pub ao: Vec<f32>,
    /// What is not sky or holdout.
    pub alpha: Vec<f32>,
    /// The light of each group.
    pub groups: Vec<Vec<Vec3>>,
    /// The sprites alone, with their alpha.
    pub effects: Vec<Vec4>,
    /// Each group's part of that.
    pub effect_groups: Vec<Vec<Vec3>>,
    /// What the sample nearest each pixel's middle saw, and where that is on it at rest.
    pub(crate) anchors: Vec<Option<(Seen, Vec3)>>,
    pub(crate) fragments: Vec<Fragment>,
}

/// One pixel's samples so far.
#[derive(Clone, Default)]
struct Gathering {
    /// The albedo with the alpha, the normal with the openness, and then each group's light.
    stamps: Vec<Stamp<Vec4>>,
    /// With its weight for its own pixel.
    nearest: (f32, Option<Sighting>),
    fragments: Vec<(Fragment, Stamp<f32>)>,
}

/// The passes of a tile that is being rendered.
pub(crate) struct Watcher<'a> {
    watch: &'a Watch,
    pixels: Vec<Gathering>,
    /// For each pixel and group, the sum of its soft light and of that one's squared brightness.
    soft: Vec<Vec4>,
    groups: usize,
    is_denoised: bool,
}

/// A pixel's position with its depth, its motion, and its anchor.
type Nearest = (Vec4, Vec2, (Seen, Vec3));

/// Those of one that has been.
pub(crate) struct Watched {
    films: Vec<Film<Vec4>>,
    nearest: Vec<Option<Nearest>>,
    soft: Vec<Vec4>,
    fragments: Vec<Fragment>,
}

impl<'a> Watcher<'a> {
    pub fn new(watch: &'a Watch, groups: usize, is_denoised: bool) -> Self {
        let pixels =
            vec![Gathering { stamps: vec![Stamp::default(); 2 + groups], ..Gathering::default() }; SIDE * SIDE];
        Self { watch, pixels, soft: vec![Vec4::ZERO; SIDE * SIDE * groups], groups, is_denoised }
    }

    /// Adds a sample of a pixel: what it saw, its light, and each group's sharp and soft part of that.
    pub fn add(
        &mut self,
        place: usize,
        weights: [[f32; 3]; 2],
        (sighting, light): (Option<Sighting>, Vec3),
        groups: &[[Vec3; 2]],
    ) {
        let Gathering { stamps, nearest, fragments } = &mut self.pixels[place];
        // A holdout is as the sky is, but for what it hides.
        let (depth, sighting) = (sighting.map_or(SKY_DEPTH, |own| own.depth), sighting.filter(|own| !own.is_held));
        let seen =
            sighting.map_or([Vec4::ZERO, Vec4::W], |own| [own.albedo.extend(1.0), own.normal.extend(own.openness)]);
        let lights =
            groups.iter().map(|&[sharp, soft]| if self.is_denoised { sharp } else { sharp + soft }.extend(0.0));
        stamps.iter_mut().zip(seen.into_iter().chain(lights)).for_each(|(stamp, value)| stamp.add(value, weights));
        for (sum, [_, soft]) in self.soft[place * self.groups..].iter_mut().zip(groups) {
            *sum += soft.extend(soft.element_sum().powi(2));
        }
        if weights[0][1] * weights[1][1] > nearest.0 {
            *nearest = (weights[0][1] * weights[1][1], sighting);
        }
        if self.watch.has_fragments() {
            let surface = sighting.map(|own| (own.seen, own.material));
            let is_same =
                |(own, _): &(Fragment, _)| own.surface == surface && (own.depth - depth).abs() <= SAME_DEPTH * depth;
            let at = fragments.iter().position(is_same).unwrap_or(fragments.len());
            let empty = Fragment { pixel: 0, surface, depth, cover: 0.0, light: Vec3::ZERO };
            fragments.extend((at == fragments.len()).then_some((empty, Stamp::default())));
            let (own, stamp) = &mut fragments[at];
            (own.cover, own.light) = (own.cover + 1.0, own.light + light);
            own.depth += (depth - own.depth) / own.cover;
            stamp.add(1.0, weights);
        }
    }

    /// `counts` are the pixels' samples, and `corner` is the tile's in a picture of some size.
    pub fn finish(self, counts: impl Iterator<Item = u32>, corner: [usize; 2], size: [u32; 2]) -> Watched {
        let (mut films, mut fragments) = (Vec::from_iter((0..2 + self.groups).map(|_| Film::new())), Vec::new());
        for ((at, pixel), count) in self.pixels.iter().enumerate().zip(counts).filter(|own| own.1 > 0) {
            let place = [at % SIDE, at / SIDE];
            films.iter_mut().zip(&pixel.stamps).for_each(|(film, stamp)| film.add(place, stamp, count));
            for (own, (step, weight)) in pixel.fragments.iter().flat_map(|own| own.1.cells().map(|cell| (own.0, cell)))
            {
                let [x, y] = [0, 1].map(|axis| ((corner[axis] + place[axis] + step[axis]) as u32).wrapping_sub(1));
                let cover = weight / count as f32;
                let part = Fragment {
                    pixel: y.wrapping_mul(size[0]).wrapping_add(x),
                    cover,
                    light: own.light / own.cover * cover,
                    ..own
                };
                fragments.extend((x < size[0] && y < size[1] && cover > 0.0).then_some(part));
            }
        }
        merge(&mut fragments);
        fragments.shrink_to_fit();
        let nearest = self
            .pixels
            .iter()
            .map(|pixel| pixel.nearest.1.map(|own| (own.position.extend(own.depth), own.motion, (own.seen, own.rest))));
        Watched { films, nearest: nearest.collect(), soft: self.soft, fragments }
    }
}

impl Layers {
    /// From the tiles in reading order. `soften` gives a group's soft light over the albedo, if it is denoised, from a way to
    /// put that group's in place of a pixel's own.
    pub(crate) fn new(
        tiles: &[&Watched],
        (size, camera): ([usize; 2], DVec3),
        exposures: &[Exposure],
        soften: impl Fn(&(dyn Fn([usize; 2], Sums) -> Sums + Sync)) -> Option<Vec<Vec3>>,
    ) -> Self {
        let plane = |at: usize| -> Vec<Vec4> {
            let sums = develop(tiles.iter().map(|tile| &tile.films[at]), size);
            sums.into_iter().zip(exposures).map(|(sum, exposure)| sum / exposure.weight()).collect()
        };
        let within =
            |[x, y]: [usize; 2]| (tiles[y / SIDE * size[0].div_ceil(SIDE) + x / SIDE], y % SIDE * SIDE + x % SIDE);
        let nearest =
            || (0..size[0] * size[1]).map(|at| within([at % size[0], at / size[0]])).map(|(tile, at)| tile.nearest[at]);
        let (albedo, alpha) = plane(0).into_iter().map(|both| (both.truncate(), both.w)).unzip();
        let (normal, ao) = plane(1).into_iter().map(|both| (both.truncate(), both.w)).unzip();
        let count = tiles[0].films.len() - 2;
        let group = |group: usize| {
            let mut light: Vec<_> = plane(2 + group).into_iter().map(Vec4::truncate).collect();
            let own = |at: [usize; 2], sums: Sums| {
                Some(within(at)).map_or(sums, |(tile, at)| sums.with_soft(tile.soft[at * count + group]))
            };
            let has_soft = tiles.iter().any(|tile| tile.soft.iter().skip(group).step_by(count).any(|sum| sum.w > 0.0));
            let soft = has_soft.then(|| soften(&own)).flatten().unwrap_or_default();
            light
                .iter_mut()
                .zip(soft)
                .zip(exposures)
                .for_each(|((light, soft), exposure)| *light += exposure.albedo() * soft);
            light
        };
        let mut fragments: Vec<_> = tiles.iter().flat_map(|tile| &tile.fragments).copied().collect();
        merge(&mut fragments);
        for own in &mut fragments {
            let weight = exposures[own.pixel as usize].weight();
            (own.cover, own.light) = (own.cover / weight, own.light / weight);
        }
        Self {
            depth: nearest().map(|own| own.map_or(SKY_DEPTH, |own| own.0.w)).collect(),
            position: nearest()
                .map(|own| own.map_or(Vec3::ZERO, |own| (own.0.truncate().as_dvec3() + camera).as_vec3()))
                .collect(),
            motion: nearest().map(|own| own.map_or(Vec2::ZERO, |own| own.1)).collect(),
            anchors: nearest().map(|own| own.map(|own| own.2)).collect(),
            effects: Vec::new(),
            effect_groups: Vec::new(),
            groups: (0..count).map(group).collect(),
            normal,
            albedo,
            ao,
            alpha,
            fragments,
        }
    }

    /// What covers most of a pixel, unless that is the sky. It needs the pass `Cryptomatte` or `Deep`.
    pub fn seen_at(&self, pixel: u32) -> Option<Seen> {
        self.fragments_at(pixel).iter().max_by(|a, b| a.cover.total_cmp(&b.cover))?.surface.map(|surface| surface.0)
    }

    pub(crate) fn fragments_at(&self, pixel: u32) -> &[Fragment] {
        let rest = &self.fragments[self.fragments.partition_point(|own| own.pixel < pixel)..];
        &rest[..rest.iter().take_while(|own| own.pixel == pixel).count()]
    }

    /// Shares the finished picture out among the groups and the fragments, so that each set sums to it. They differ from it
    /// by the exposure, and by what denoising them apart has done.
    pub(crate) fn reconcile(&mut self, pixels: &[Vec3]) {
        fn share_out<'a>(whole: Vec3, parts: impl Iterator<Item = (&'a mut Vec3, f32)>) {
            let parts: Vec<_> = parts.map(|(light, floor)| (light.max(Vec3::ZERO) + 1e-12 * floor, light)).collect();
            let sum: Vec3 = parts.iter().map(|part| part.0).sum();
            parts.into_iter().for_each(|(own, light)| *light = whole * (own / sum.max(Vec3::splat(1e-30))));
        }
        for (at, &whole) in pixels.iter().enumerate().take(self.groups.first().map_or(0, Vec::len)) {
            // Light that only the denoiser gave a pixel is the sun's, whose shadows it smooths.
            share_out(
                whole,
                self.groups.iter_mut().zip(0..).map(|(group, index)| (&mut group[at], f32::from(index == 0))),
            );
        }
        for own in self.fragments.chunk_by_mut(|a, b| a.pixel == b.pixel) {
            share_out(pixels[own[0].pixel as usize], own.iter_mut().map(|own| (&mut own.light, own.cover)));
        }
    }
}
