//! The passes that a compositor is given beside the picture, and how they are gathered tile by tile.

use glam::{DVec3, Vec2, Vec3, Vec4};

use crate::RenderSettings;
use crate::denoise::Sums;
use crate::film::{Exposure, Film, REACH, SIDE, Stamp, develop};
use crate::fragments::{Fragment, Fragments};
use crate::paths::Sighting;

/// The depth of the sky, as Cycles writes it.
pub(crate) const SKY_DEPTH: f32 = 1e10;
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

    /// Whether what some passes hold is gathered. With fragments, which take much memory, it is only if they are asked for.
    fn needs(&self, passes: [Pass; 3]) -> bool {
        !self.has_fragments() || passes.into_iter().any(|pass| self.has(pass))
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
    pub(crate) fragments: Fragments,
}

/// One pixel's samples so far.
#[derive(Clone, Default)]
struct Gathering {
    /// The albedo with the alpha and the normal with the openness, if those are wanted, and then each group's light.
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
    /// The stamps that come before the groups'.
    surfaces: usize,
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
    /// Of its pixels and the ring around them.
    fragments: Fragments,
    surfaces: usize,
}

impl<'a> Watcher<'a> {
    pub fn new(watch: &'a Watch, groups: usize, settings: &RenderSettings) -> Self {
        let surfaces = if settings.uses_oidn || watch.needs([Pass::N, Pass::Albedo, Pass::Ao]) { 2 } else { 0 };
        let pixels =
            vec![Gathering { stamps: vec![Stamp::default(); surfaces + groups], ..Gathering::default() }; SIDE * SIDE];
        Self {
            watch,
            pixels,
            soft: vec![Vec4::ZERO; SIDE * SIDE * groups],
            surfaces,
            groups,
            is_denoised: settings.denoise,
        }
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
        stamps
            .iter_mut()
            .zip(seen.into_iter().take(self.surfaces).chain(lights))
            .for_each(|(stamp, value)| stamp.add(value, weights));
        for (sum, [_, soft]) in self.soft[place * self.groups..].iter_mut().zip(groups) {
            *sum += soft.extend(soft.element_sum().powi(2));
        }
        if weights[0][1] * weights[1][1] > nearest.0 {
            *nearest = (weights[0][1] * weights[1][1], sighting);
        }
        if self.watch.has_fragments() {
            let surface = sighting.map(|own| (own.seen, own.material));
            let sample = Fragment { pixel: 0, surface, depth, cover: 1.0, light };
            let at = fragments.iter().position(|own| own.0.is_like(&sample)).unwrap_or(fragments.len());
            fragments.extend((at == fragments.len()).then_some((sample.scaled(0.0), Stamp::default())));
            fragments[at].0.absorb(&sample);
            fragments[at].1.add(1.0, weights);
        }
    }

    /// `counts` are the pixels' samples.
    pub fn finish(self, counts: &[u32]) -> Watched {
        let mut films = Vec::from_iter((0..self.surfaces + self.groups).map(|_| Film::new()));
        for ((at, pixel), &count) in self.pixels.iter().enumerate().zip(counts).filter(|own| *own.1 > 0) {
            films
                .iter_mut()
                .zip(&pixel.stamps)
                .for_each(|(film, stamp)| film.add([at % SIDE, at / SIDE], stamp, count));
        }
        let cells = if self.pixels.iter().any(|own| !own.fragments.is_empty()) { REACH * REACH } else { 0 };
        let mut fragments = Fragments::with_room(cells, cells);
        for [x, y] in (0..cells).map(|cell| [cell % REACH, cell / REACH]) {
            let reaching = |cell: usize| cell.saturating_sub(2)..SIDE.min(cell + 1);
            for row in reaching(y) {
                for column in reaching(x) {
                    let at = row * SIDE + column;
                    for (own, stamp) in &self.pixels[at].fragments {
                        fragments.add(own.scaled(stamp.cell([x - column, y - row]) / (counts[at] as f32 * own.cover)));
                    }
                }
            }
            fragments.finish_pixel();
        }
        let nearest =
            self.pixels.iter().filter(|_| self.watch.needs([Pass::Z, Pass::P, Pass::Motion])).map(|pixel| {
                pixel.nearest.1.map(|own| (own.position.extend(own.depth), own.motion, (own.seen, own.rest)))
            });
        Watched { films, nearest: nearest.collect(), soft: self.soft, fragments, surfaces: self.surfaces }
    }
}

/// A picture's fragments, from those of its tiles.
fn fragments(tiles: &[&Watched], [width, height]: [usize; 2], exposures: &[Exposure]) -> Fragments {
    let count = tiles.iter().map(|tile| tile.fragments.all().len()).sum();
    let mut all = Fragments::with_room(if count > 0 { exposures.len() } else { 0 }, count);
    let reaching = |at: usize, size: usize| at.saturating_sub(1) / SIDE..(at + 1).min(size - 1) / SIDE + 1;
    for (at, exposure) in exposures.iter().enumerate().take_while(|_| count > 0) {
        let (x, y, share) = (at % width, at / width, exposure.weight().recip());
        for row in reaching(y, height) {
            for column in reaching(x, width) {
                let cell = (y + 1 - row * SIDE) * REACH + x + 1 - column * SIDE;
                let parts = tiles[row * width.div_ceil(SIDE) + column].fragments.at(cell);
                parts.iter().for_each(|own| all.add(own.scaled(share)));
            }
        }
        all.finish_pixel();
    }
    all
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
        let nearest = || {
            (0..size[0] * size[1])
                .map(|at| within([at % size[0], at / size[0]]))
                .map_while(|(tile, at)| tile.nearest.get(at).copied())
        };
        let (surfaces, fragments) = (tiles[0].surfaces, fragments(tiles, size, exposures));
        let [(albedo, mut alpha), (normal, ao)]: [(Vec<_>, Vec<_>); 2] = [0, 1].map(|at| {
            (at < surfaces).then(|| plane(at)).into_iter().flatten().map(|both| (both.truncate(), both.w)).unzip()
        });
        alpha.extend((alpha.len()..exposures.len()).map(|at| fragments.alpha(at)));
        let count = tiles[0].films.len() - surfaces;
        let group = |group: usize| {
            let mut light: Vec<_> = plane(surfaces + group).into_iter().map(Vec4::truncate).collect();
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
        self.fragments
            .at(pixel as usize)
            .iter()
            .max_by(|a, b| a.cover.total_cmp(&b.cover))?
            .surface
            .map(|surface| surface.0)
    }

    /// Shares the finished picture out among the groups and the fragments, so that each set sums to it. They differ from it
    /// by the exposure, and by what denoising them apart has done.
    pub(crate) fn reconcile(&mut self, pixels: &[Vec3]) {
        let part = |light: Vec3, floor: f32| light.max(Vec3::ZERO) + 1e-12 * floor;
        for (at, &whole) in pixels.iter().enumerate().take(self.groups.first().map_or(0, Vec::len)) {
            // Light that only the denoiser gave a pixel is the sun's, whose shadows it smooths.
            self.groups.iter_mut().zip(0..).for_each(|(all, index)| all[at] = part(all[at], f32::from(index == 0)));
            let sum: Vec3 = self.groups.iter().map(|all| all[at]).sum();
            self.groups.iter_mut().for_each(|all| all[at] = whole * (all[at] / sum));
        }
        for all in self.fragments.by_pixel() {
            let sum = all.iter().map(|own| part(own.light, own.cover)).sum::<Vec3>().max(Vec3::splat(1e-30));
            all.iter_mut().for_each(|own| own.light = pixels[own.pixel as usize] * (part(own.light, own.cover) / sum));
        }
    }
}
