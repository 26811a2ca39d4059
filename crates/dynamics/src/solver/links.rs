//! What corrects nodes once they have moved: hinges, links, one another, the body and the floor.

use glam::Vec3A;
use walla_crowd::Kind;

use super::{Moment, Solver};

/// No link is longer than this many times its own length.
const LONGEST: f32 = 1.01;
/// The share of its stretch that a link between chains takes back in a step, and of its shrinking.
const WEFT: [f32; 2] = [0.9, 0.04];
/// Folds of cloth keep this share of the gap between two chains apart.
const THICKNESS: f32 = 0.55;
/// The share of its depth in the field round the body that a strand is moved out by in a step.
const FIELD: f32 = 0.03;
/// The share of its slide over the floor that a node loses in a step.
const FLOOR_FRICTION: f32 = 0.3;

impl Solver<'_> {
    /// Hinges: each chain, and each row of cloth, tends to the curve that its goals have.
    pub(super) fn bend(&mut self, seconds: f32, frame: f64) {
        let broad = self.broad(frame);
        let (rate, chains) = (110.0 * self.dials.stiffness.at(frame).clamp(0.0, 1.0) * seconds, self.loose.chains);
        let (points, goals) = (&mut self.points, &self.goals);
        // A flag's goals stick out stiffly from its pole, so it tends to be flat instead.
        let (flying, rate) = if self.loose.kind.flies() {
            (0.0, rate + (if self.loose.kind == Kind::Flag { 9.0 + 14.0 * broad } else { 25.0 }) * seconds)
        } else {
            (1.0, rate)
        };
        let firm = rate * rate / (1.0 + rate * rate) / 6.0;
        let mut hinge = |[a, at, b]: [usize; 3], firm: f32, is_rooted: bool| {
            let bend = |all: &[Vec3A]| all[a] + all[b] - 2.0 * all[at];
            let push = (bend(points) - bend(goals) * flying) * firm;
            points[at] += 2.0 * push;
            points[b] -= push;
            points[a] -= if is_rooted { Vec3A::ZERO } else { push };
        };
        let count = if firm > 0.0 { goals.len() } else { 0 };
        (chains..count.saturating_sub(chains))
            .for_each(|at| hinge([at - chains, at, at + chains], firm, at < 2 * chains));
        if self.loose.kind == Kind::Flag {
            let inner = (chains..count).filter(|at| (1..chains - 1).contains(&(at % chains)));
            inner.for_each(|at| hinge([at - 1, at, at + 1], firm.max(0.1 * broad), false));
        }
    }

    /// Springs between the chains.
    pub(super) fn weave(&mut self) {
        let (points, loose) = (&mut self.points, self.loose);
        let mut spring = |a: usize, b: usize, [least, most]: [f32; 2], [stretch, shrink]: [f32; 2]| {
            let way = points[b] - points[a];
            let length = way.length().max(1e-6);
            let push = way * (0.5 * ((length - most).max(0.0) * stretch + (length - least).min(0.0) * shrink) / length);
            points[a] += push;
            points[b] -= push;
        };
        self.tethers.iter().for_each(|&(a, b, most)| spring(a, b, [0.5 * most, most], [0.3, 0.02]));
        if loose.chains < 2 || matches!(loose.kind, Kind::Hair) {
            return;
        }
        let weft = if loose.kind.flies() { [0.9, 0.4] } else { WEFT };
        // A link at a time down each column, so that none waits for the last. The way round changes with each step.
        for turn in 0..loose.chains {
            let chain = if self.count.is_multiple_of(2) { turn } else { loose.chains - 1 - turn };
            for row in 1..loose.rows() {
                let at = row * loose.chains + chain;
                loose.beside(row, chain).into_iter().for_each(|next| spring(at, next, self.wefts[at], weft));
            }
        }
        // Diagonals keep a flag from folding up along its pole.
        let cells =
            (2 * loose.chains..self.wefts.len()).filter(|at| loose.kind == Kind::Flag && (at + 1) % loose.chains > 0);
        for at in cells {
            let diagonal = (self.lengths[at].powi(2) + self.wefts[at][0].powi(2)).sqrt();
            for (a, b) in [(at, at + 1 - loose.chains), (at + 1, at - loose.chains)] {
                spring(a, b, [0.0, 1.1 * diagonal], [0.5, 0.0]);
            }
        }
    }

    /// Keeps folds of cloth apart. Each step looks at the pairs of one distance round the ring.
    pub(super) fn repel(&mut self) {
        let chains = self.loose.chains;
        if !self.loose.kind.is_cloth() || chains < 4 {
            return;
        }
        let gap = 2 + self.count % (chains / 2 - 1);
        for (points, wefts) in self.points.chunks_mut(chains).zip(self.wefts.chunks(chains)).skip(2) {
            let room = THICKNESS * wefts[0][0];
            for (a, b) in (0..chains).zip((gap..chains).chain(0..gap)) {
                let way = points[b] - points[a];
                if way.length_squared() < room * room {
                    let push = way * (0.25 * (room / way.length().max(1e-4) - 1.0));
                    (points[a], points[b]) = (points[a] - push, points[b] + push);
                }
            }
        }
    }

    /// Gives every link of every chain its length at once. A link at a time would leave a long chain stretchy.
    pub(super) fn keep_lengths(&mut self) {
        let (chains, Self { points, links, lengths, .. }) = (self.loose.chains, self);
        for at in chains..points.len() {
            let way = points[at] - points[at - chains];
            let (length, (above, ratio, tension)) = (way.length().max(1e-6), links[at - chains]);
            // The first row has no link, and cannot move.
            let (way, own) = (way / length, if at < 2 * chains { 1.0 } else { 2.0 });
            let coupling = -way.dot(above);
            let pivot = 1.0 / (own + 1e-4 - coupling * coupling * ratio);
            links[at] = (way, pivot, (length - lengths[at] - coupling * tension) * pivot);
        }
        for at in (chains..points.len()).rev() {
            let ((way, pivot, tension), below) = (links[at], links.get(at + chains).copied().unwrap_or_default());
            links[at].2 = tension + way.dot(below.0) * pivot * below.2;
            // Past this the system is no longer near enough to linear, and would fling the node.
            let push = below.0 * below.2 - way * links[at].2;
            points[at] += push.clamp_length_max(lengths[at] + 0.05);
        }
        for at in chains..points.len() {
            let way = points[at] - points[at - chains];
            if way.length_squared() > (LONGEST * lengths[at]).powi(2) {
                points[at] = points[at - chains] + way * (LONGEST * lengths[at] / way.length());
            }
        }
    }

    pub(super) fn collide(&mut self, share: f32, at: Moment) {
        let (loose, [old, new], scale) = (self.loose, &self.aims, self.from_wearer.matrix3.x_axis.length());
        self.capsules.splice(.., old.capsules.iter().zip(&new.capsules).map(|(a, b)| a.toward(b, share)));
        loose.push_out(&self.capsules, scale, &mut self.points, &mut self.contacts);
        // A field beyond the skin turns a strand aside before it gets there.
        let fields = self.capsules.iter().zip(loose.clearances.chunks(loose.nodes.len()));
        for (capsule, clearances) in fields.filter(|_| !loose.kind.is_cloth()) {
            for (point, clearance) in self.points.iter_mut().zip(clearances).skip(loose.chains) {
                let (gap, radius) = capsule.gap(*point);
                let reach = radius + 2.0 * clearance * scale;
                if *clearance > 0.0 && gap.length_squared() < reach * reach {
                    *point += gap * (FIELD * (reach / gap.length().max(1e-6) - 1.0));
                }
            }
        }
        if at.has_floor {
            let up = Vec3A::from(at.world_from_wearer.matrix3.y_axis.as_vec3()) / scale;
            let level = 0.008 * scale - (self.pace * self.seconds).dot(up) * (1.0 - share);
            for (point, before) in self.points.iter_mut().zip(&self.before).skip(loose.chains) {
                let depth = level - point.dot(up);
                if depth > 0.0 {
                    *point = (*point + up * depth).lerp(*before, FLOOR_FRICTION * f32::from(self.pace.length() < 3.0));
                }
            }
        }
    }
}
