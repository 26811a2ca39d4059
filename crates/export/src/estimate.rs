//! About how large a stage will be, from writing a little of it to nowhere.

use std::io::{self, Seek, SeekFrom, Write};

use walla_base::{FrameRange, Result, Silent};

use crate::framing::Framing;
use crate::performance::sampled_frames;
use crate::stage::Stage;
use crate::textures::Textures;
use crate::usd::LayerWriter;

/// So many agents that share nothing are tried, on so many frames.
const TRIAL_AGENTS: usize = 16;
const TRIAL_FRAMES: i32 = 24;
/// So many of one body that share are tried, on every frame.
const SHARING_AGENTS: usize = 600;

/// Counts what is written to it.
struct Counter(u64);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Counter {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Ok(0)
    }
}

fn spread<T: Copy>(all: &[T], most: usize) -> Vec<T> {
    all.iter().copied().step_by(all.len().div_ceil(most).max(1)).collect()
}

impl Stage<'_> {
    /// Bytes, textures included.
    pub fn estimate(&self) -> Result<u64> {
        let mut textures = Textures::beside(self.path);
        let scenery = self.size_of(|layer| self.write_scenery(layer, Vec::new(), &mut textures))?;
        let (sharing, exact): (Vec<_>, Vec<_>) = self.agents.iter().partition(|agent| agent.0.tolerance > 0.0);
        let (far, near): (Vec<_>, Vec<_>) = sharing.into_iter().partition(|agent: &(Framing, _)| agent.0.is_instanced);
        Ok((scenery + self.exact_size(&exact)? + self.shared_size(&near)? + self.shared_size(&far)?) as u64
            + textures.bytes())
    }

    fn size_of(&self, write: impl FnOnce(&mut dyn LayerWriter) -> Result<()>) -> Result<f64> {
        let mut counter = Counter(0);
        let mut layer = self.layer(&mut counter)?;
        write(&mut *layer)?;
        layer.close().and_then(|()| layer.finish()).map_err(|error| self.failed(&error))?;
        drop(layer);
        Ok(counter.0 as f64)
    }

    fn crowd_size(&self, agents: &[(Framing, usize)], frames: FrameRange) -> Result<f64> {
        let size = |agents| {
            self.size_of(|layer| self.write_crowd(layer, (agents, frames), &mut Textures::beside(self.path), &Silent))
        };
        Ok(size(agents)? - size(&[])?)
    }

    /// Agents cost so much each, and so much for each sample. Two short trials give both.
    fn exact_size(&self, agents: &[(Framing, usize)]) -> Result<f64> {
        let (tried, FrameRange { first, last }) = (spread(agents, TRIAL_AGENTS), self.frames);
        let samples =
            |agents: &[_], frames| agents.iter().map(|&agent| self.samples(agent, frames)).sum::<u64>() as f64;
        // The trials begin where most have been born.
        let mut births: Vec<_> =
            tried.iter().map(|own| *sampled_frames(self.crowd, own.0.id, self.frames).start()).collect();
        births.sort_unstable();
        let first = births.get(births.len() / 2).map_or(first, |&birth| (birth as i32 + 1).min(last));
        let trial = |more: i32| -> Result<(f64, f64)> {
            let frames = FrameRange { first, last: first.saturating_add(more).min(last) };
            Ok((self.crowd_size(&tried, frames)?, samples(&tried, frames)))
        };
        let (short, long) = (trial(0)?, trial(TRIAL_FRAMES)?);
        let per_sample = (long.0 - short.0) / (long.1 - short.1).max(1.0);
        let per_agent = (short.0 - short.1 * per_sample) / tried.len().max(1) as f64;
        Ok(per_agent * agents.len() as f64 + per_sample * samples(agents, self.frames))
    }

    /// The more agents a body has, the more each finds to share, so its size goes as a power of their number.
    fn shared_size(&self, agents: &[(Framing, usize)]) -> Result<f64> {
        let of_rig = |rig: usize| agents.iter().copied().filter(|agent| agent.1 == rig).collect::<Vec<_>>();
        let counts: Vec<_> = (0..self.rigs.len()).map(|rig| of_rig(rig).len()).collect();
        let Some(most) = (0..counts.len()).max_by_key(|&rig| counts[rig]).filter(|&rig| counts[rig] > 0) else {
            return Ok(0.0);
        };
        let many = spread(&of_rig(most), SHARING_AGENTS.min(agents.len().div_ceil(8)));
        let few = spread(&many, many.len().div_ceil(3));
        let (small, large) = (self.crowd_size(&few, self.frames)?, self.crowd_size(&many, self.frames)?);
        let power =
            if few.len() < many.len() { (large / small).log(many.len() as f64 / few.len() as f64) } else { 1.0 };
        Ok(counts.iter().map(|&count| large * (count as f64 / many.len() as f64).powf(power.clamp(0.1, 1.0))).sum())
    }
}
