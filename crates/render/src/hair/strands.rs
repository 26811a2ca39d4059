//! From one posed guide to its tube, its smaller tubes and its hairs.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use walla_base::Random;

use super::guides::KNOTS;
use super::{Groom, GroomLevel, Growth};

/// A tube's radius, in spacings. Neighbours overlap, so that their roots leave no gaps.
const TUBE: f32 = 0.85;
/// A tube that lies along a sculpt is this much flatter than it is wide.
const FLATNESS: f32 = 0.3;
/// A feather's half width, as a share of its length.
const VANE: f32 = 0.24;

/// A guide in a pose: at each knot, where it is, and the two axes across its tube.
pub(super) struct Spine(pub [[Vec3; 3]; KNOTS]);

impl Spine {
    /// Each knot has its foot, the way from there, and the normal. `room` is the share of their height that they keep.
    pub fn new(knots: &[[Vec3; 3]; KNOTS], growth: &Growth, room: f32) -> Self {
        let points = knots.map(|[foot, offset, normal]| foot + offset - normal * (offset.dot(normal) * (1.0 - room)));
        Self(std::array::from_fn(|at| {
            let (normal, is_rooted) = (knots[at][2], matches!(growth, Growth::Out));
            let [from, to] = if is_rooted { [0, KNOTS - 1] } else { [at.saturating_sub(1), (at + 1).min(KNOTS - 1)] };
            let ahead = (points[to] - points[from]).normalize_or_zero();
            let side = normal.cross(ahead).normalize_or(normal.any_orthonormal_vector());
            let up = match growth {
                Growth::Out => side.cross(normal),
                Growth::Along => normal * FLATNESS * room.max(0.0),
                _ => ahead.cross(side),
            };
            [points[at], side, up]
        }))
    }

    pub fn length(&self) -> f32 {
        self.0.windows(2).map(|pair| pair[0][0].distance(pair[1][0])).sum()
    }

    /// The point at a share of its length, and so far off it along its two axes.
    #[inline]
    fn at(&self, share: f32, off: Vec2) -> Vec3 {
        let along = share.clamp(0.0, 0.9999) * (KNOTS - 1) as f32;
        let (at, t) = (along as usize, along.fract());
        let ([a, a_side, a_up], [b, b_side, b_up]) = (self.0[at], self.0[at + 1]);
        let before = at.checked_sub(1).map_or(a + a - b, |at| self.0[at][0]);
        let after = self.0.get(at + 2).map_or(b + b - a, |knot| knot[0]);
        let bend = ((a + a - before - b) * (1.0 - t) + (b + b - a - after) * t) * (0.5 * t * (1.0 - t));
        (a + a_side * off.x + a_up * off.y).lerp(b + b_side * off.x + b_up * off.y, t) + bend
    }
}

/// What all the strands of a groom share on one agent.
pub(super) struct Cut<'a> {
    pub groom: &'a Groom,
    pub spacing: f32,
    pub wet: f32,
    /// The radius of a hair's root, once it has been widened.
    pub radius: f32,
}

/// One strand: a hair, or a tube in a preview.
#[derive(Clone, Copy)]
pub(super) struct Strand {
    /// Across the guide: its small tube's root, and its own from that.
    clump: Vec2,
    own: Vec2,
    /// How far its tip strays, in lengths.
    stray: Vec2,
    /// The shares of the guide at which it starts and ends.
    span: [f32; 2],
    phase: f32,
    pub radius: f32,
    /// From 0 to 1. A barb has its place along its feather here.
    pub shade: f32,
}

impl Strand {
    /// With at least some radius, times a factor.
    pub fn widened(self, least: f32, times: f32) -> Self {
        Self { radius: self.radius.max(least) * times, ..self }
    }
}

fn on_disc(key: Random) -> Vec2 {
    // Without sines, since there are millions of these.
    let point = |key: Random| Vec2::new(key.bits() as u16 as f32, (key.bits() >> 16) as u16 as f32) / 32768.0 - 1.0;
    (0..8).map(|round| point(key.with(round))).find(|at| at.length_squared() < 1.0).unwrap_or(Vec2::ZERO)
}

impl Cut<'_> {
    /// How many strands a guide has in a preview.
    pub fn previewed(&self) -> Option<u32> {
        match self.groom.show {
            GroomLevel::Guides | GroomLevel::Tubes => Some(1),
            GroomLevel::Clumps => Some(self.groom.clumps),
            GroomLevel::Hairs => None,
        }
    }

    /// A guide's strand number `index`. It is the same however many there are, so that thinning moves nothing.
    pub fn strand(&self, guide: Random, index: u32) -> Strand {
        let (Groom { clumps, show, growth, frizz, .. }, tube) = (self.groom, TUBE * self.spacing);
        let (key, clump) = (guide.with(u64::from(index) << 8), guide.with(u64::from(index % clumps) << 8 | 1));
        let small = tube * (1.2 / (*clumps as f32).sqrt()).min(1.0);
        let turn = Vec2::from_angle(2.399_963 * (index % clumps) as f32 + TAU * guide.unit());
        let middle = turn * (tube - 0.5 * small) * (((index % clumps) as f32 + 0.5) / *clumps as f32).sqrt();
        let middle = if *clumps > 1 { middle } else { Vec2::ZERO };
        let plain = Strand {
            clump: Vec2::ZERO,
            own: Vec2::ZERO,
            stray: Vec2::ZERO,
            span: [0.0, 1.0],
            phase: TAU * (guide.with(2).unit() + 0.3 * clump.unit()),
            radius: self.radius,
            shade: 0.5,
        };
        let shade = 0.3 * guide.with(3).unit() + 0.3 * clump.with(1).unit() + 0.4 * key.with(1).unit();
        // A few hairs stray far, and most hardly at all.
        let stray = on_disc(key.with(2)) * frizz * (1.0 - 0.85 * self.wet) * (0.5 + 4.0 * key.with(3).unit().powi(12));
        match show {
            GroomLevel::Guides => Strand { radius: 0.08 * tube, ..plain },
            GroomLevel::Tubes => Strand { radius: 0.5 * tube, ..plain },
            GroomLevel::Clumps => Strand { clump: middle, radius: 0.4 * small, shade: clump.unit(), ..plain },
            GroomLevel::Hairs if *growth == Growth::Feathers => {
                // The first is the shaft, and each of the rest a barb, on one side or the other.
                let start = (0.618_034 * (index / 2) as f32).fract() * 0.86;
                let split = self.groom.clumping[1] * ((start * 9.0).round() / 9.0 - start);
                let reach =
                    VANE * (PI * (0.12 + 0.95 * start).min(0.93)).sin().sqrt() * [1.0, -1.0][index as usize % 2];
                let barb = Strand {
                    span: [start, start + 0.14 + split],
                    stray: stray + Vec2::X * reach,
                    shade: start / 0.86,
                    ..plain
                };
                if index == 0 { plain } else { barb }
            }
            GroomLevel::Hairs => {
                let span = [0.0, clump.with(2).between(0.8, 1.0) * (1.0 - 0.35 * key.with(4).unit().powi(2))];
                Strand { clump: middle, own: on_disc(key) * small, stray, span, shade, ..plain }
            }
        }
    }

    /// A strand's point at a share of its own length.
    #[inline]
    pub fn point(&self, (spine, length): (&Spine, f32), strand: &Strand, share: f32) -> Vec3 {
        let (Groom { clumping, curl, growth, .. }, [start, end]) = (self.groom, strand.span);
        let along = start + (end - start) * share;
        // Hair that is shorter than its tube is wide cannot reach to gather.
        let gathered = along * (2.0 - along) * (length / (3.0 * self.spacing)).min(1.0);
        let [outer, inner] = clumping.map(|dry| 1.0 - (dry + (0.97 - dry).max(0.0) * self.wet) * gathered);
        let strayed = if *growth == Growth::Feathers { share * (1.25 - 0.25 * share) } else { share * share };
        let mut off = strand.clump * outer + strand.own * inner + strand.stray * (length * strayed);
        if curl[0] > 0.0 {
            let radius = curl[0] * (1.0 - 0.6 * self.wet) * (4.0 * along).min(1.0);
            off += Vec2::from_angle(strand.phase + TAU * curl[1] * along) * radius;
        }
        spine.at(along, off)
    }

    /// How many straight pieces a strand needs, if none may stray by more than `allowed`.
    pub fn pieces(&self, length: f32, allowed: f32) -> usize {
        let Groom { curl, growth, show, .. } = self.groom;
        let curled = (curl[1] * PI * (curl[0] / (2.0 * allowed)).sqrt()).min(8.0 * curl[1]);
        match (growth, show) {
            (Growth::Feathers, GroomLevel::Hairs) => 2,
            // Long pieces have large boxes, which cost rays more than they save.
            (Growth::Along | Growth::Curves(_), _) => {
                (length / (12.0 * allowed).max(0.008)).max(curled).ceil() as usize
            }
            _ => (0.25 * length / allowed).sqrt().min(5.0).max(curled).ceil() as usize,
        }
        .clamp(1, 48)
    }
}
