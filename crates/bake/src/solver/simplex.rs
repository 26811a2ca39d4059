//! Least squares over a few weights that are not negative and sum to one.
//!
//! With `alone[j]` the error of candidate `j` by itself, and `gap(j, k)` the squared distance between where two of them
//! put the point, the error of any weights is `Σ w[j] alone[j] - ½ Σ w[j] w[k] gap(j, k)`.

use crate::MOST_INFLUENCES;

/// The most that [`Simplex::spare`] can be.
pub(super) const MOST_SPARE: usize = 6;
const MOST: usize = MOST_INFLUENCES + MOST_SPARE;

/// The candidates in use, with their weights.
#[derive(Clone, Copy, Default)]
pub(super) struct Support {
    len: usize,
    members: [u16; MOST],
    weights: [f64; MOST],
}

impl Support {
    pub fn push(&mut self, member: usize, weight: f64) {
        (self.members[self.len], self.weights[self.len]) = (member as u16, weight);
        self.len += 1;
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.members[..self.len].iter().zip(&self.weights).map(|(&member, &weight)| (member.into(), weight))
    }

    fn member(&self, at: usize) -> usize {
        self.members[at].into()
    }

    fn remove(&mut self, at: usize) {
        self.len -= 1;
        (self.members[at], self.weights[at]) = (self.members[self.len], self.weights[self.len]);
        let total: f64 = self.weights[..self.len].iter().sum();
        let even = 1.0 / self.len as f64;
        self.weights[..self.len].iter_mut().for_each(|own| *own = if total > 0.0 { *own / total } else { even });
    }
}

/// One point's problem, and room to work that is kept from point to point.
#[derive(Default)]
pub(super) struct Simplex {
    pub alone: Vec<f64>,
    /// The share of the error that each candidate has to take away to be worth a weight.
    pub tolls: Vec<f64>,
    /// An error as good as none.
    pub floor: f64,
    /// So many more than are allowed are taken in before the least useful go, since a bone may help only beside another.
    pub spare: usize,
    /// Where each candidate's gaps to all the others start, once it has been in use.
    rows: Vec<usize>,
    gaps: Vec<f64>,
    /// Cholesky's factor of the members' products about the first, with the reciprocals of its diagonal.
    factor: [[f64; MOST]; MOST],
}

impl Simplex {
    /// The best that it finds with at most `most` members: no worse than `start`, which may be empty.
    pub fn solve(&mut self, mut start: Support, most: usize, gap: &impl Fn(usize, usize) -> f64) -> Support {
        self.rows.clear();
        self.rows.resize(self.alone.len(), usize::MAX);
        self.gaps.clear();
        if start.len == 0 || most == 1 {
            let cost = |at: &usize| (self.alone[*at].max(0.0) + self.floor) / (1.0 - self.tolls[*at]);
            start = Support::default();
            start.push((0..self.alone.len()).min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(0), 1.0);
        }
        if most == 1 {
            return start;
        }
        start.iter().for_each(|(member, _)| self.learn(member, gap));
        self.settle(&mut start);
        self.prune(&mut start, most);
        for _ in 0..4 {
            let (mut tried, mut added) = (start, 0);
            while tried.len < most + self.spare && added < 2 * self.spare + most {
                let Some(best) = self.best_to_add(&tried) else { break };
                self.learn(best, gap);
                tried.push(best, 0.0);
                self.settle(&mut tried);
                added += 1;
            }
            self.prune(&mut tried, most);
            if added == 0 || self.score(&tried) >= self.score(&start) * 0.9999 {
                break;
            }
            let is_slight = self.score(&tried) > self.score(&start) * 0.9;
            start = tried;
            if is_slight {
                break;
            }
        }
        start
    }

    fn learn(&mut self, member: usize, gap: &impl Fn(usize, usize) -> f64) {
        if self.rows[member] == usize::MAX {
            self.rows[member] = self.gaps.len();
            self.gaps.extend((0..self.alone.len()).map(|other| if other == member { 0.0 } else { gap(member, other) }));
        }
    }

    #[inline]
    fn gap(&self, member: usize, other: usize) -> f64 {
        self.gaps[self.rows[member] + other]
    }

    #[inline]
    fn slope(&self, support: &Support, candidate: usize) -> f64 {
        self.alone[candidate] - support.iter().map(|(own, weight)| weight * self.gap(own, candidate)).sum::<f64>()
    }

    fn error(&self, support: &Support) -> f64 {
        let halves = support.iter().map(|(own, weight)| weight * (self.alone[own] + self.slope(support, own)));
        (0.5 * halves.sum::<f64>()).max(0.0) + self.floor
    }

    fn score(&self, support: &Support) -> f64 {
        self.error(support) / support.iter().map(|(own, _)| 1.0 - self.tolls[own]).product::<f64>()
    }

    /// A candidate's products with the members from the second to `end`, divided by the factor, and what is left of its
    /// own square.
    #[inline]
    fn reduce(&self, support: &Support, end: usize, candidate: usize, row: &mut [f64; MOST]) -> f64 {
        let first = support.member(0);
        let own = self.gap(first, candidate);
        let mut left = own;
        for at in 1..end {
            let member = support.member(at);
            let product = 0.5 * (own + self.gap(first, member) - self.gap(member, candidate));
            let known: f64 = (1..at).map(|before| self.factor[at][before] * row[before]).sum();
            row[at] = (product - known) * self.factor[at][at];
            left -= row[at] * row[at];
        }
        left.max(own * 1e-11 + self.floor * 1e-6)
    }

    /// Gives the members their best weights, and drops those that would go below zero: Lawson and Hanson's inner loop.
    fn settle(&mut self, support: &mut Support) {
        let (mut row, mut best) = ([0.0; MOST], [0.0; MOST]);
        loop {
            let (first, len) = (support.member(0), support.len);
            for at in 1..len {
                let member = support.member(at);
                row[at] = self.reduce(support, at, member, &mut row).sqrt().recip();
                self.factor[at][1..=at].copy_from_slice(&row[1..=at]);
                let pull = 0.5 * (self.alone[first] + self.gap(first, member) - self.alone[member]);
                best[at] = (pull - (1..at).map(|before| row[before] * best[before]).sum::<f64>()) * row[at];
            }
            for at in (1..len).rev() {
                let known: f64 = (at + 1..len).map(|after| self.factor[after][at] * best[after]).sum();
                best[at] = (best[at] - known) * self.factor[at][at];
            }
            best[0] = 1.0 - best[1..len].iter().sum::<f64>();
            let reach = |at: usize| (support.weights[at] / (support.weights[at] - best[at]).max(1e-300), at);
            let stop = (0..len).filter(|&at| best[at] <= 0.0).map(reach).min_by(|a, b| a.0.total_cmp(&b.0));
            let share = stop.map_or(1.0, |stop| stop.0);
            (0..len).for_each(|at| support.weights[at] += (best[at] - support.weights[at]) * share);
            match stop {
                Some((_, at)) => support.remove(at),
                None => return,
            }
        }
    }

    /// The candidate that would gain most once the members had made room for it, if that pays its toll.
    fn best_to_add(&self, support: &Support) -> Option<usize> {
        let (error, level) = (self.error(support), self.slope(support, support.member(0)));
        let (mut best, mut row) = ((error, None), [0.0; MOST]);
        for (candidate, toll) in self.tolls.iter().enumerate() {
            let fall = level - self.slope(support, candidate);
            if fall > error * toll && support.iter().all(|each| each.0 != candidate) {
                let curve = self.reduce(support, support.len, candidate, &mut row);
                let weight = (0.5 * fall / curve).min(1.0);
                let score = (error - weight * (fall - curve * weight)).max(self.floor) / (1.0 - toll);
                best = if score < best.0 { (score, Some(candidate)) } else { best };
            }
        }
        best.1
    }

    /// Drops the least useful members while there are too many, or one does not pay its toll.
    fn prune(&mut self, support: &mut Support, most: usize) {
        let mut column = [0.0; MOST];
        while support.len > 1 {
            let (error, mut worst) = (self.error(support), (f64::INFINITY, 0));
            for out in 0..support.len {
                // The diagonal of the inverse says how well the others could stand in for it.
                let (from, mut give) = (out.max(1), 0.0);
                for at in from..support.len {
                    let known: f64 = (from..at).map(|before| self.factor[at][before] * column[before]).sum();
                    column[at] = (f64::from(out == 0 || out == at) - known) * self.factor[at][at];
                    give += column[at] * column[at];
                }
                let score = (error + support.weights[out].powi(2) / give) * (1.0 - self.tolls[support.member(out)]);
                worst = if score < worst.0 { (score, out) } else { worst };
            }
            if support.len <= most && worst.0 >= error {
                return;
            }
            support.remove(worst.1);
            self.settle(support);
        }
    }
}
