//! Packs strands into tufts as they are made. The same piece of sixteen hairs that lie side by side is a tight leaf already,
//! so nothing has to be sorted afterward.

use glam::Vec3;

use super::strands::{Cut, Spine, Strand};
use super::tufts::Tuft;
use crate::lanes::LANES;

/// A hair's tip has this share of its root's radius.
const TIP: f32 = 0.35;

#[derive(Default)]
pub(super) struct Planter {
    pub tufts: Vec<Tuft>,
    pub hairs: u64,
    /// The tufts that are being filled, one for each piece of their hairs, and how many hairs they have.
    open: Vec<Tuft>,
    count: usize,
}

impl Planter {
    /// Adds the strands of one guide, each with its small tube's number. The guide is posed at both ends of the shutter, at
    /// `scale` times its size at rest.
    pub fn plant(
        &mut self,
        (cut, scale, allowed): (&Cut, f32, f32),
        (guide, [open, close]): (u32, &[Spine; 2]),
        mut strands: Vec<(u32, Strand)>,
    ) {
        let length = open.length() / scale;
        let pieces = cut.pieces(length, allowed);
        // Guides follow each other closely, but for a jump now and then, which would make a very large leaf.
        let reach = scale * cut.spacing * (2.0 + 2.0 * (LANES as f32 / strands.len() as f32).sqrt());
        let is_apart = |tuft: &Tuft| tuft.start.get(0).distance(open.0[0][0]) > reach;
        if self.open.first().is_some_and(is_apart) || self.open.len().abs_diff(pieces) > pieces / 3 {
            self.flush();
        }
        strands.sort_by_key(|own| own.0);
        for (_, strand) in strands.iter().filter(|own| own.1.radius > 0.0) {
            if self.open.is_empty() {
                let along = |piece: usize| [piece, piece + 1].map(|end| end as f32 / pieces as f32);
                self.open.extend((0..pieces).map(|at| Tuft {
                    along: along(at),
                    shadow: cut.groom.self_shadow,
                    ..Tuft::default()
                }));
            }
            let (lane, mut start) = (self.count, cut.point((open, length), strand, 0.0));
            for tuft in &mut self.open {
                let (end, middle) =
                    (cut.point((open, length), strand, tuft.along[1]), tuft.along[0].midpoint(tuft.along[1]));
                tuft.start.set(lane, start);
                tuft.span.set(lane, end - start);
                tuft.radius[lane] = strand.radius * (1.0 - (1.0 - TIP) * middle * middle);
                tuft.marks[lane] = guide << 8 | (strand.shade * 255.0) as u32;
                let knot = (middle * (open.0.len() - 1) as f32).round() as usize;
                tuft.travel += close.0[knot][0] - open.0[knot][0];
                start = end;
            }
            (self.count, self.hairs) = (self.count + 1, self.hairs + 1);
            if self.count == LANES {
                self.flush();
            }
        }
    }

    pub fn flush(&mut self) {
        let count = Vec3::splat(std::mem::take(&mut self.count) as f32);
        self.tufts.extend(self.open.drain(..).map(|tuft| Tuft { travel: tuft.travel / count, ..tuft }));
    }
}
