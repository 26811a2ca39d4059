//! Markers over some frames, in metres with Y up.

use glam::Vec3;

/// A track for each marker. A sample that was not seen is NaN.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cloud(pub Vec<Vec<Vec3>>);

#[inline]
pub(crate) fn is_seen(point: Vec3) -> bool {
    !point.x.is_nan()
}

pub(crate) fn count_seen(points: &[Vec3]) -> usize {
    points.iter().filter(|&&point| is_seen(point)).count()
}

/// The mean of the points that were seen.
pub(crate) fn centre(points: impl IntoIterator<Item = Vec3>) -> Vec3 {
    let (sum, count) =
        points.into_iter().filter(|&own| is_seen(own)).fold((Vec3::ZERO, 0.0), |all, own| (all.0 + own, all.1 + 1.0));
    sum / count
}

/// No more than `most` of `0..count`, evenly spread.
pub(crate) fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> + Clone {
    (0..count).step_by(count.div_ceil(most).max(1))
}

impl Cloud {
    pub fn frames(&self) -> usize {
        self.0.first().map_or(0, Vec::len)
    }

    /// Every marker on one frame.
    pub fn frame(&self, frame: usize) -> Vec<Vec3> {
        self.0.iter().map(|track| track[frame]).collect()
    }

    /// Some markers on one frame.
    pub fn some(&self, markers: &[usize], frame: usize) -> Vec<Vec3> {
        markers.iter().map(|&marker| self.0[marker][frame]).collect()
    }

    /// The frame on which most of some markers were seen, and the first of those.
    pub fn fullest(&self, markers: &[usize]) -> usize {
        let count = |&frame: &usize| markers.iter().filter(|&&marker| is_seen(self.0[marker][frame])).count();
        (0..self.frames()).rev().max_by_key(count).unwrap_or_default()
    }
}

/// How far a track moves into each frame, as the median over five, which no jump or spike sways.
pub(crate) fn paces(track: &[Vec3]) -> Vec<Vec3> {
    let pace = |frame: usize| {
        let (mut steps, mut count) = ([[0.0f32; 5]; 3], 0);
        for step in (frame.max(3) - 2..track.len().min(frame + 3))
            .map(|at| track[at] - track[at - 1])
            .filter(|&step| is_seen(step))
        {
            (0..3).for_each(|axis| steps[axis][count] = step[axis]);
            count += 1;
        }
        Vec3::from(steps.map(|mut own| {
            own[..count].sort_unstable_by(f32::total_cmp);
            own[count / 2].midpoint(own[count.saturating_sub(1) / 2])
        }))
    };
    (0..track.len()).map(pace).collect()
}

/// How far a marker may be from where its pace takes it in one frame. Metres.
pub(crate) fn leeway(pace: Vec3, fps: f32) -> f32 {
    // What a limb's hardest acceleration does in a frame, or what a camera that comes into view does.
    (60.0 / (fps * fps)).max(0.006) + 0.5 * pace.length()
}
