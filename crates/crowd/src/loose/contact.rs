//! Pushes nodes out of capsules. Cloth is pushed along the whole of each link, so that no limb slips between two nodes.

use std::ops::Range;

use glam::Vec3A;

use super::{Capsule, Loose};

/// A node as a capsule sees it.
#[derive(Clone, Copy, Debug, Default)]
struct Gap {
    /// From the core to it, and how long that has to be.
    way: Vec3A,
    room: f32,
    /// By how much its square is longer than that.
    spare: f32,
}

/// Room to work in. Reuse one, and pushing allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Contacts {
    gaps: Vec<Gap>,
    /// How far along its chains each row starts and ends.
    rows: Vec<[f32; 2]>,
}

impl Loose {
    /// Pushes all but its roots out of its colliders, to a multiple of their clearances.
    pub fn push_out(
        &self,
        capsules: &[Capsule],
        scale: f32,
        points: &mut [Vec3A],
        Contacts { gaps, rows }: &mut Contacts,
    ) {
        let (count, chains) = (points.len(), self.chains);
        let middle = |first: usize| points[first] + points[first + chains / 2];
        let axis = (middle(count - chains) - middle(0)).normalize_or(Vec3A::NEG_Y);
        let span = |row: &[Vec3A]| {
            let wider = |[low, high]: [f32; 2], own: f32| {
                [if own < low { own } else { low }, if own > high { own } else { high }]
            };
            row.iter().map(|point| point.dot(axis)).fold([f32::MAX, f32::MIN], wider)
        };
        rows.clear();
        rows.extend(points.chunks(chains).map(span).take_while(|_| !capsules.is_empty()));
        gaps.resize(count, Gap::default());
        // A link dips under both of its ends by no more than a quarter of its own square. The last are about the longest.
        let longest = [1, chains].map(|back| points[count - 1].distance_squared(points[count - 1 - back]));
        let doubt = if self.kind.is_cloth() { 0.3 * longest[0].max(longest[1]) } else { 0.0 };
        for (capsule, clearances) in capsules.iter().zip(self.clearances.chunks(count)) {
            let reach =
                capsule.radii[0].max(capsule.radii[1]) + clearances[count - 1].max(0.0) * scale + longest[1].sqrt();
            let ends = [capsule.start, capsule.start + capsule.along].map(|end| end.dot(axis));
            let is_level =
                |row: &[f32; 2]| row[1] > ends[0].min(ends[1]) - reach && row[0] < ends[0].max(ends[1]) + reach;
            let Some((first, last)) = rows.iter().position(is_level).zip(rows.iter().rposition(is_level)) else {
                continue;
            };
            let nodes = first.max(1) * chains..(last + 1) * chains;
            let each = gaps[nodes.clone()].iter_mut().zip(&points[nodes.clone()]).zip(&clearances[nodes.clone()]);
            for ((gap, &point), clearance) in each {
                let (way, radius) = capsule.gap(point);
                let room = (radius + clearance * scale).max(0.0);
                *gap = Gap { way, room, spare: way.length_squared() - room * room };
            }
            self.push_nodes(nodes, doubt, points, gaps);
        }
    }

    fn push_nodes(&self, nodes: Range<usize>, doubt: f32, points: &mut [Vec3A], gaps: &mut [Gap]) {
        let (chains, is_cloth) = (self.chains, self.kind.is_cloth());
        for row in nodes.clone().step_by(chains) {
            for at in row..row + chains {
                let spare = gaps[at].spare;
                if spare >= doubt {
                    continue;
                }
                let ends = if self.is_closed { [row + chains - 1, row] } else { [usize::MAX; 2] };
                let beside =
                    [if at > row { at - 1 } else { ends[0] }, if at + 1 < row + chains { at + 1 } else { ends[1] }];
                for other in [beside[0], beside[1], at - chains, at + chains] {
                    // Of a link's two ends, the nearer looks after it.
                    if is_cloth && nodes.contains(&other) && gaps[other].spare >= spare {
                        push_link([at, other], points, gaps);
                    }
                }
                let Gap { way, room, .. } = gaps[at];
                if way.length_squared() < room * room {
                    let push = way * (room / way.length().max(1e-6) - 1.0);
                    (points[at], gaps[at].way) = (points[at] + push, way + push);
                }
            }
        }
    }
}

#[inline(always)]
fn push_link([a, b]: [usize; 2], points: &mut [Vec3A], gaps: &mut [Gap]) {
    let (near, link) = (gaps[a].way, gaps[b].way - gaps[a].way);
    let toward = -near.dot(link);
    // If the link leads away from the capsule, only its end can be in it.
    if toward <= 0.0 {
        return;
    }
    let share = (toward / link.length_squared()).min(1.0);
    let (way, room) = (near + link * share, gaps[a].room + (gaps[b].room - gaps[a].room) * share);
    if way.length_squared() < room * room {
        let push = way * ((room / way.length().max(1e-6) - 1.0) / (share * share + (1.0 - share) * (1.0 - share)));
        for (at, push) in [(a, push * (1.0 - share)), (b, push * share)] {
            points[at] += push;
            gaps[at].way += push;
        }
    }
}
