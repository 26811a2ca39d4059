//! The playhead.

use walla_base::FrameRange;

pub struct Transport {
    /// Whole unless it is playing.
    pub frame: f64,
    frames: FrameRange,
    /// Those that are played.
    pub range: FrameRange,
    pub loops: bool,
    pub speed: f64,
    pub is_muted: bool,
    /// While it plays: whether it has begun to move. The time before that is none of its own.
    playing: Option<bool>,
}

impl Default for Transport {
    fn default() -> Self {
        let frames = FrameRange { first: 0, last: 0 };
        Self { frame: f64::MIN, frames, range: frames, loops: true, speed: 1.0, is_muted: false, playing: None }
    }
}

impl Transport {
    pub fn fit(&mut self, frames: FrameRange) {
        (self.frames, self.range) = (frames, frames);
        self.frame = self.frame.clamp(frames.first.into(), frames.last.into());
    }

    pub fn whole(&self) -> i32 {
        self.frame.floor() as i32
    }

    /// Its speed, if it is playing.
    pub fn pace(&self) -> Option<f64> {
        self.playing.map(|_| self.speed)
    }

    /// Stops on a frame.
    pub fn go_to(&mut self, frame: i32) {
        (self.frame, self.playing) = (frame.clamp(self.frames.first, self.frames.last).into(), None);
    }

    pub fn play_from(&mut self, frame: i32) {
        (self.frame, self.playing) = (frame.into(), Some(false));
    }

    pub fn play_or_pause(&mut self) {
        match self.playing {
            Some(_) => self.go_to(self.whole()),
            None => self.play_from(
                Some(self.whole())
                    .filter(|at| (self.range.first..self.range.last).contains(at))
                    .unwrap_or(self.range.first),
            ),
        }
    }

    /// Makes the present frame the first that is played, or the last. If it is that already, the shot's own is again.
    pub fn mark(&mut self, is_first: bool) {
        let (here, FrameRange { first, last }) = (self.whole(), self.range);
        self.range = match is_first {
            true if here == first => FrameRange { first: self.frames.first, last },
            false if here == last => FrameRange { first, last: self.frames.last },
            true => FrameRange { first: here, last: if last < here { self.frames.last } else { last } },
            false => FrameRange { first: if first > here { self.frames.first } else { first }, last: here },
        };
    }

    /// Moves on by so many frames of real time, and gives where it was and where it has got to before any loop. A pass
    /// that `is_recorded` goes once through all the shot.
    pub fn advance(&mut self, frames: f64, is_recorded: bool) -> [f64; 2] {
        let (from, range) = (self.frame, if is_recorded { self.frames } else { self.range });
        let Some(true) = self.playing.as_mut().map(|has_begun| std::mem::replace(has_begun, true)) else {
            return [from; 2];
        };
        let to = from + frames * self.speed;
        self.frame = to;
        if self.loops && !is_recorded {
            self.frame = f64::from(range.first) + (to - f64::from(range.first)).rem_euclid(range.count() as f64);
        } else if to >= range.last.into() {
            self.go_to(range.last);
        }
        [from, to]
    }
}
