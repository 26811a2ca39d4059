//! A shot's sound track, and the loudspeaker that follows the playhead through it.

use std::io::Cursor;
use std::num::NonZero;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use glam::Vec2;
use rodio::{ChannelCount, Decoder, DeviceSinkBuilder, MixerDeviceSink, Player, SampleRate, Source};
use walla_base::files::{self, Stamp};
use walla_base::{Diagnostic, FrameRange, FrameRate, Place, Result};
use walla_render::Sound;

/// Samples a second.
const RATE: u16 = 48_000;
const STEREO: (ChannelCount, SampleRate) = (NonZero::new(2).unwrap(), NonZero::new(RATE as u32).unwrap());
/// The samples that one peak of the waveform stands for.
const PEAK_SAMPLES: usize = 128;
/// Sound that is further than this from the playhead starts again from there. Samples.
const DRIFT: usize = RATE as usize / 8;

/// All that a track is made from.
#[derive(Clone, PartialEq)]
pub struct Cue {
    file: PathBuf,
    stamp: Option<Stamp>,
    /// The frame at which the file starts.
    start: f64,
    frames: FrameRange,
    rate: FrameRate,
}

impl Cue {
    pub fn of(shot: &walla_shot::Shot) -> Option<Self> {
        let (file, start) = shot.sound.clone()?;
        Some(Self { stamp: files::stamp(&file), file, start, frames: shot.direction.frames, rate: shot.direction.rate })
    }
}

/// The part of a file that falls within a shot and its handles.
pub struct Track {
    pub source: Cue,
    /// The frame of the first sample.
    start: f64,
    fps: f64,
    samples: Vec<[i16; 2]>,
    peaks: Vec<u16>,
}

/// Some samples at [`RATE`], or as many as there are. rodio's own converter gains a third of a second in an hour.
fn resampled(mut source: impl Source, wanted: Range<usize>) -> Vec<[i16; 2]> {
    let (channels, step) =
        (usize::from(source.channels().get()), f64::from(source.sample_rate().get()) / f64::from(RATE));
    let stereo = std::iter::from_fn(|| {
        let mut all = source.by_ref().take(channels);
        let left = all.next()?;
        // Any further channels, such as the dialogue in the centre, go to both sides.
        Some(Vec2::new(left, all.next().unwrap_or(left)) + 0.5 * all.sum::<f32>())
    });
    let first = (wanted.start as f64 * step) as usize;
    let own: Vec<_> = stereo.take((wanted.end as f64 * step) as usize + 2).skip(first).collect();
    let sample = |at: usize| {
        let place = at as f64 * step - first as f64;
        let mixed = own.get(place as usize)?.lerp(*own.get(place as usize + 1)?, place.fract() as f32);
        Some((mixed * 32768.0).round().as_i16vec2().to_array())
    };
    wanted.map_while(sample).collect()
}

impl Track {
    pub fn read(source: Cue) -> Result<Self> {
        let Cue { file: path, start, frames, rate, .. } = &source.clone();
        let decoder = Decoder::try_from(Cursor::new(files::read(path)?)).map_err(|error| {
            let error = Diagnostic::error(format!("cannot read this sound: {error}")).at(Place::file(path));
            error.hint("the viewer plays WAV, AIFF, FLAC, MP3 and Ogg Vorbis")
        })?;
        let frames = frames.with_handles(*rate);
        let mut track = Self { source, start: *start, fps: rate.fps(), samples: Vec::new(), peaks: Vec::new() };
        let [first, end] = [frames.first, frames.last + 1].map(|frame| track.sample(frame.into()).max(0) as usize);
        track.samples = resampled(decoder, first..end);
        track.start += first as f64 * track.fps / f64::from(RATE);
        let peak =
            |some: &[[i16; 2]]| some.as_flattened().iter().map(|sample| sample.unsigned_abs()).max().unwrap_or(0);
        track.peaks = track.samples.chunks(PEAK_SAMPLES).map(peak).collect();
        Ok(track)
    }

    fn sample(&self, frame: f64) -> i64 {
        ((frame - self.start) / self.fps * f64::from(RATE)).round() as i64
    }

    /// There is silence before it and after.
    fn at(&self, sample: i64) -> [i16; 2] {
        usize::try_from(sample).ok().and_then(|at| self.samples.get(at)).copied().unwrap_or_default()
    }

    /// How loud it gets between two frames, from 0 to 1.
    pub fn peak(&self, frames: Range<f64>) -> f32 {
        let [from, to] = [frames.start, frames.end].map(|frame| self.sample(frame).max(0) as usize);
        let peaks = self.peaks.iter().take(to.div_ceil(PEAK_SAMPLES)).skip(from / PEAK_SAMPLES);
        f32::from(peaks.copied().max().unwrap_or(0)) / 32768.0
    }

    /// What goes with some frames of a movie.
    pub fn cut(&self, frames: FrameRange) -> Sound {
        let samples = self.sample(frames.first.into())..self.sample(f64::from(frames.last) + 1.0);
        Sound { rate: RATE, samples: samples.map(|sample| self.at(sample)).collect() }
    }
}

/// A stretch of a track that is being played.
#[derive(Clone)]
struct Passage {
    track: Arc<Track>,
    samples: Range<i64>,
    /// How many samples of either side have been taken.
    taken: Arc<AtomicUsize>,
}

impl Iterator for Passage {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        let taken = self.taken.fetch_add(1, Relaxed);
        let sample = Some(self.samples.start + taken as i64 / 2).filter(|&sample| sample < self.samples.end)?;
        Some(f32::from(self.track.at(sample)[taken % 2]) / 32768.0)
    }
}

impl Source for Passage {
    fn current_span_len(&self) -> Option<usize> {
        None
    }

    fn channels(&self) -> ChannelCount {
        STEREO.0
    }

    fn sample_rate(&self) -> SampleRate {
        STEREO.1
    }

    fn total_duration(&self) -> Option<Duration> {
        None
    }
}

/// It looks for a device only once there is something to play.
#[derive(Default)]
pub struct Speaker {
    device: Option<std::result::Result<MixerDeviceSink, String>>,
    playing: Option<(Player, Passage)>,
    /// The frame at which the playhead last rested.
    rested: Option<f64>,
}

impl Speaker {
    /// Plays along with a playhead that moves at a speed. If that is stepped or scrubbed, it plays the one frame.
    pub fn follow(&mut self, track: Option<&Arc<Track>>, frame: f64, speed: Option<f64>) {
        let rested = std::mem::replace(&mut self.rested, speed.is_none().then_some(frame));
        let Some(track) = track else { return self.playing = None };
        let here = track.sample(frame);
        let is_in_step = |(_, own): &(Player, Passage)| {
            let heard = own.samples.start + own.taken.load(Relaxed) as i64 / 2;
            Arc::ptr_eq(&own.track, track) && own.samples.end == i64::MAX && heard.abs_diff(here) < DRIFT as u64
        };
        match (speed, rested) {
            (Some(_), _) if self.playing.as_ref().is_some_and(is_in_step) => {}
            (Some(_), _) => self.play(track, here..i64::MAX),
            (None, None) => self.playing = None,
            (None, Some(rested)) if rested != frame => self.play(track, here..track.sample(frame + 1.0)),
            (None, Some(_)) => {}
        }
        self.playing.iter().for_each(|(player, _)| player.set_speed(speed.unwrap_or(1.0) as f32));
    }

    fn play(&mut self, track: &Arc<Track>, samples: Range<i64>) {
        let open = || {
            DeviceSinkBuilder::from_default_device()
                .and_then(|device| device.with_error_callback(drop).open_sink_or_fallback())
        };
        let Ok(device) = self.device.get_or_insert_with(|| open().map_err(|error| error.to_string())) else { return };
        device.log_on_drop(false);
        let (player, passage) =
            (Player::connect_new(device.mixer()), Passage { track: track.clone(), samples, taken: Arc::default() });
        player.append(passage.clone());
        self.playing = Some((player, passage));
    }

    /// Why nothing is heard, if that is so.
    pub fn fault(&self) -> Option<&String> {
        self.device.as_ref()?.as_ref().err()
    }
}
