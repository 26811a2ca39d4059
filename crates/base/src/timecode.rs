//! Timecode, in whole frames and whole ticks.

use std::fmt;

use crate::{FrameRate, Time};

/// How frames are labelled. Dropping is apart from the rate: 29.97 comes both ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counting {
    /// How fast frames come.
    pub rate: FrameRate,
    drops: bool,
}

/// A frame of a day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timecode {
    /// How it is labelled.
    pub counting: Counting,
    /// Frames since midnight.
    frame: i64,
}

impl Counting {
    /// Only rates of about 30, 60 and 120 can drop labels. Others never do.
    pub fn new(rate: FrameRate, drops: bool) -> Self {
        Self { rate, drops: drops && rate.nominal().is_multiple_of(30) }
    }

    /// Whether it drops labels.
    pub fn drops(self) -> bool {
        self.drops
    }

    /// The labels in a second, and those that nine minutes in ten skip.
    fn labels(self) -> (i64, i64) {
        let second = i64::from(self.rate.nominal());
        (second, if self.drops { second / 15 } else { 0 })
    }

    /// The frame that a second since midnight begins with, or would if no label of it were dropped.
    fn frame_of(self, seconds: i64) -> i64 {
        let ((second, skipped), minutes) = (self.labels(), seconds / 60);
        seconds * second - skipped * (minutes - minutes / 10)
    }

    /// From midnight to midnight.
    pub fn day(self) -> Time {
        self.rate.time(self.frame_of(86_400) as f64)
    }

    /// The short way round the clock from one time of day to another.
    pub fn between(self, from: Time, to: Time) -> Time {
        let day = self.day().0;
        Time((to.0.wrapping_sub(from.0).rem_euclid(day) + day / 2) % day - day / 2)
    }

    /// A frame by its number since some midnight.
    pub fn frame(self, frame: i64) -> Timecode {
        Timecode { counting: self, frame: frame.rem_euclid(self.frame_of(86_400)) }
    }

    /// The frame that is nearest to a time since some midnight.
    pub fn at(self, time: Time) -> Timecode {
        self.frame(self.rate.frame(time).round() as i64)
    }

    /// The frame with some hours, minutes, seconds and frames, or why there is none.
    pub fn labelled(self, [hours, minutes, seconds, frames]: [i64; 4]) -> Result<Timecode, String> {
        let (second, skipped) = self.labels();
        if !((0..=24).contains(&hours) && (0..60).contains(&minutes) && (0..60).contains(&seconds)) {
            return Err("this timecode is no time of day".into());
        }
        if !(0..second).contains(&frames) {
            return Err(format!("at {second} frames a second, timecode has no frame {frames}"));
        }
        if seconds == 0 && minutes % 10 != 0 && frames < skipped {
            return Err("drop-frame timecode skips this label".into());
        }
        Ok(self.frame(self.frame_of(3600 * hours + 60 * minutes + seconds) + frames))
    }

    /// Reads `01:00:02:05`. A semicolon says that it drops frames, whatever this counting does.
    pub fn parse(self, text: &str) -> Result<Timecode, String> {
        let number = |part: &str| part.parse::<u16>().ok().map(i64::from);
        let parts = text.split([':', ';', '.']).map(number).collect::<Option<Vec<_>>>();
        let parts = parts.and_then(|all| all.try_into().ok()).ok_or("expected timecode, as in 01:00:02:05")?;
        let own = Self::new(self.rate, self.drops || text.contains(';'));
        if text.contains(';') && !own.drops {
            return Err(format!("there is no drop-frame timecode at {} frames a second", self.rate.nominal()));
        }
        own.labelled(parts)
    }
}

impl Timecode {
    /// Frames since midnight.
    pub fn frame(self) -> i64 {
        self.frame
    }

    /// How long after midnight it is.
    pub fn time(self) -> Time {
        self.counting.rate.time(self.frame as f64)
    }

    /// The seconds since midnight that its label reads, and the frames.
    fn reading(self) -> (i64, i64) {
        let (second, skipped) = self.counting.labels();
        let (minute, ten_minutes) = (60 * second - skipped, 600 * second - 9 * skipped);
        let short_minutes = (self.frame % ten_minutes - skipped).max(0) / minute;
        let label = self.frame + skipped * (9 * (self.frame / ten_minutes) + short_minutes);
        (label / second, label % second)
    }

    /// The time since midnight at which a clock with another counting reads the same. Clocks are jammed to one
    /// reading, so this does not put 23.976 a minute from 24 by the evening, as counting from midnight would.
    pub fn on(self, other: Counting) -> Time {
        let ((seconds, frames), second) = (self.reading(), other.rate.time(other.labels().0 as f64));
        other.rate.time(other.frame_of(seconds) as f64) + Time(second.0 * frames / self.counting.labels().0)
    }

    /// The frame at another rate that is nearest to some time after it.
    #[must_use]
    pub fn later(self, by: Time, rate: FrameRate) -> Self {
        let counting = Counting::new(rate, self.counting.drops);
        counting.at(self.on(counting) + by)
    }

    /// How long after it another comes, the short way round the clock.
    pub fn until(self, other: Self) -> Time {
        other.counting.between(self.on(other.counting), other.time())
    }
}

impl fmt::Display for Timecode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((seconds, frames), mark) = (self.reading(), if self.counting.drops { ';' } else { ':' });
        write!(f, "{:02}:{:02}:{:02}{mark}{frames:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counting(fps: f64, drops: bool) -> Counting {
        Counting::new(FrameRate::new(fps).unwrap(), drops)
    }

    #[test]
    fn dropping_is_apart_from_the_rate() {
        let labels = [false, true].map(|drops| counting(29.97, drops).frame(107_957).to_string());
        assert_eq!(labels, ["00:59:58:17", "01:00:02;05"]);
        assert!(labels.iter().all(|label| counting(29.97, false).parse(label).unwrap().frame() == 107_957));
    }

    #[test]
    fn every_frame_of_a_day_has_the_label_that_a_plain_counter_gives() {
        for (fps, skipped) in [(23.976, 0), (24.0, 0), (25.0, 0), (29.97, 0), (29.97, 2), (59.94, 4), (120.0, 0)] {
            let (own, mut frame) = (counting(fps, skipped > 0), 0);
            for seconds in 0..86_400 {
                let first = if seconds % 60 == 0 && seconds % 600 != 0 { skipped } else { 0 };
                let labelled = |frames| own.labelled([seconds / 3600, seconds / 60 % 60, seconds % 60, frames]);
                assert_eq!((own.frame(frame).reading(), labelled(first)), ((seconds, first), Ok(own.frame(frame))));
                assert!(labelled(first - 1).is_err());
                frame += fps.round() as i64 - first;
                assert_eq!(own.frame(frame - 1).reading(), (seconds, fps.round() as i64 - 1));
            }
            assert_eq!((own.frame(frame).frame(), own.day()), (0, own.rate.time(frame as f64)));
        }
    }

    #[test]
    fn ninety_minutes_at_23_976_do_not_drift() {
        let film = counting(23.976, false);
        let [start, end] = ["23:00:00:00", "00:30:00:00"].map(|text| film.parse(text).unwrap());
        assert_eq!(start.until(end), Time(5400 * 1001 * Time::TICKS_PER_SECOND / 1000));
        assert_eq!(start.later(start.until(end), film.rate), end);
    }

    #[test]
    fn capture_video_and_film_meet_at_one_reading_across_midnight() {
        let capture = counting(120.0, false).parse("23:59:59:60").unwrap();
        let film = counting(24.0, false).parse("00:00:01:06").unwrap();
        assert_eq!([capture.until(film), film.until(capture)].map(Time::seconds), [1.75, -1.75]);
        let video = capture.later(Time::from_seconds(1.0), FrameRate::new(30.0).unwrap());
        assert_eq!(video.to_string(), "00:00:00:15");
        let evening = counting(30.0, false).parse("20:00:00:15").unwrap();
        assert_eq!(evening.until(counting(23.976, false).parse("20:00:00:12").unwrap()), Time(0));
    }

    #[test]
    fn what_is_no_timecode_says_why() {
        for (text, cause) in [("1:2:3", "expected"), ("00:61:00:00", "time of day"), ("00:00:00:24", "no frame 24")] {
            assert!(counting(24.0, false).parse(text).unwrap_err().contains(cause), "{text}");
        }
        assert!(counting(25.0, false).parse("00:00:00;00").unwrap_err().contains("no drop-frame"));
    }
}
