//! What was found and done, marker by marker. Frames count from 0.

use std::ops::Range;

/// One marker's history.
#[derive(Clone, Debug, Default)]
pub struct MarkerReport {
    /// Its label.
    pub label: String,
    /// When it was not seen, or what was seen was thrown out.
    pub gaps: Vec<Range<usize>>,
    /// What is left of those.
    pub unfilled: Vec<Range<usize>>,
    /// When it jumped out and back.
    pub spikes: Vec<Range<usize>>,
    /// When something else had its label.
    pub ghosts: Vec<Range<usize>>,
    /// How many of its samples had no label.
    pub labelled: usize,
    /// The sum of its residuals in metres, how many there are, and the greatest.
    residuals: (f64, usize, f32),
}

/// Two markers that had each other's labels.
#[derive(Clone, Debug)]
pub struct Swap {
    /// Their places in the report.
    pub markers: [usize; 2],
    /// When.
    pub frames: Range<usize>,
}

/// A whole take's history.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Each marker's.
    pub markers: Vec<MarkerReport>,
    /// In order of time.
    pub swaps: Vec<Swap>,
    /// How many samples had no label, and were no marker.
    pub stray_samples: usize,
}

impl MarkerReport {
    pub(crate) fn named(label: &str) -> Self {
        Self { label: label.to_owned(), ..Self::default() }
    }

    /// NaN is none.
    pub(crate) fn add_residual(&mut self, metres: f32) {
        let (sum, count, worst) = self.residuals;
        if !metres.is_nan() {
            self.residuals = (sum + f64::from(metres), count + 1, worst.max(metres));
        }
    }

    /// Its mean residual and its greatest, in metres, if it has any.
    pub fn residual(&self) -> Option<[f32; 2]> {
        let (sum, count, worst) = self.residuals;
        (count > 0).then(|| [(sum / count as f64) as f32, worst])
    }
}

impl Report {
    /// The mean residual of some markers over all their samples, in metres, if they have any.
    pub fn residual(&self, markers: impl IntoIterator<Item = usize>) -> Option<f32> {
        let each = markers.into_iter().map(|marker| self.markers[marker].residuals);
        let (sum, count) = each.fold((0.0, 0), |all, own| (all.0 + own.0, all.1 + own.1));
        (count > 0).then(|| (sum / count as f64) as f32)
    }
}

/// Adds some frames to a list, as part of the last if they follow on from that.
pub(crate) fn append(all: &mut Vec<Range<usize>>, new: impl IntoIterator<Item = Range<usize>>) {
    for frames in new {
        match all.last_mut().filter(|last| last.end == frames.start) {
            Some(last) => last.end = frames.end,
            None => all.push(frames),
        }
    }
}
