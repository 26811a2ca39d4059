//! Time in whole ticks, so that long shots do not drift.

use std::ops::{Add, RangeInclusive, Sub};

use serde::{Deserialize, Serialize};

use crate::{Counting, Timecode};

/// A moment, counted from frame 0, or a duration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    /// A frame at any film, video or capture rate, the NTSC ones included, is a whole number of these.
    pub const TICKS_PER_SECOND: i64 = 705_600_000;

    /// The nearest tick.
    pub fn from_seconds(seconds: f64) -> Self {
        Self((seconds * Self::TICKS_PER_SECOND as f64).round() as i64)
    }

    /// In seconds.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / Self::TICKS_PER_SECOND as f64
    }
}

impl Add for Time {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Time {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// A stretch of time with both ends included, such as a shutter's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interval {
    /// The first moment.
    pub start: Time,
    /// The last.
    pub end: Time,
}

impl Interval {
    /// A single moment.
    pub fn at(time: Time) -> Self {
        Self { start: time, end: time }
    }
}

/// Frames a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameRate {
    ticks_per_frame: i64,
}

impl FrameRate {
    /// 24 frames a second.
    pub const FILM: Self = Self { ticks_per_frame: Time::TICKS_PER_SECOND / 24 };

    /// A rate from 1 to 1,000. The usual roundings of NTSC rates (23.976, 29.97) become the exact ones.
    pub fn new(fps: f64) -> Option<Self> {
        let ntsc = fps.ceil() / 1.001;
        let exact = if fps.fract() > 0.0 && (fps - ntsc).abs() < 0.005 { ntsc } else { fps };
        (1.0..=1000.0).contains(&fps).then(|| Self { ticks_per_frame: Time::from_seconds(1.0 / exact).0 })
    }

    /// Frames a second.
    #[inline]
    pub fn fps(self) -> f64 {
        Time::TICKS_PER_SECOND as f64 / self.ticks_per_frame as f64
    }

    /// When a frame, whole or not, falls.
    pub fn time(self, frame: f64) -> Time {
        let whole = (frame.trunc() as i64).saturating_mul(self.ticks_per_frame);
        Time(whole) + Time((frame.fract() * self.ticks_per_frame as f64).round() as i64)
    }

    /// The frames in a second of timecode.
    pub fn nominal(self) -> u32 {
        self.fps().round() as u32
    }

    /// A frame as non-drop timecode, in which frame 0 is 00:00:00:00.
    pub fn timecode(self, frame: i32) -> Timecode {
        Counting::new(self, false).frame(frame.into())
    }

    /// The frame, whole or not, at a time.
    pub fn frame(self, time: Time) -> f64 {
        let ticks = self.ticks_per_frame;
        time.0.div_euclid(ticks) as f64 + time.0.rem_euclid(ticks) as f64 / ticks as f64
    }
}

/// Whole frames, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameRange {
    /// The first frame.
    pub first: i32,
    /// The last, which is not before the first.
    pub last: i32,
}

impl FrameRange {
    /// How many frames.
    pub fn count(self) -> u64 {
        (i64::from(self.last) - i64::from(self.first) + 1).max(0) as u64
    }

    /// With so many more at each end.
    #[must_use]
    pub fn grown(self, by: i32) -> Self {
        Self { first: self.first - by, last: self.last + by }
    }

    /// With the handles that a cache has: a second at each end, rounded up to whole frames.
    #[must_use]
    pub fn with_handles(self, rate: FrameRate) -> Self {
        let handle = rate.fps().ceil() as i32;
        Self { first: self.first.saturating_sub(handle), last: self.last.saturating_add(handle) }
    }

    /// Whether another range runs forward, and within this one.
    pub fn holds(self, other: Self) -> bool {
        self.first <= other.first && other.first <= other.last && other.last <= self.last
    }

    /// The frames that are wanted, which may reach into the handles, or else all of these. `owner` is what has them.
    pub fn part(self, wanted: Option<Self>, rate: FrameRate, owner: &str) -> crate::Result<Self> {
        let wanted = wanted.unwrap_or(self);
        if self.with_handles(rate).holds(wanted) {
            return Ok(wanted);
        }
        let error = crate::Diagnostic::error(format!("the {owner} has no frames {}-{}", wanted.first, wanted.last));
        Err(error.hint(format!("it has frames {}-{}, and a second either side", self.first, self.last)).into())
    }

    /// Each frame in turn.
    pub fn iter(self) -> RangeInclusive<i32> {
        self.first..=self.last
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ninety_minutes_at_an_ntsc_rate_do_not_drift() {
        let rate = FrameRate::new(23.976).unwrap();
        assert_eq!(rate.time(24_000.0 * 6.0), Time(1001 * 6 * Time::TICKS_PER_SECOND));
        assert_eq!(rate.frame(rate.time(129_470.25)), 129_470.25);
        assert_eq!(rate.frame(rate.time(-3.5)), -3.5);
    }

    #[test]
    fn handles_are_a_whole_second_at_an_ntsc_rate() {
        let all = FrameRange { first: 1, last: 10 }.with_handles(FrameRate::new(23.976).unwrap());
        let holds = |(first, last)| all.holds(FrameRange { first, last });
        assert_eq!([(-23, 34), (-24, 1), (1, 35), (5, 4)].map(holds), [true, false, false, false]);
    }

    #[test]
    fn timecode_drops_no_frame_and_goes_round_at_midnight() {
        assert_eq!(FrameRate::new(29.97).unwrap().timecode(107_957).to_string(), "00:59:58:17");
        assert_eq!([1001, -1].map(|frame| FrameRate::FILM.timecode(frame).to_string()), ["00:00:41:17", "23:59:59:23"]);
    }
}
