//! The pieces that a frame draws, sorted so that each batch is one call for the picture and one for each shadow map.

use std::ops::Range;

use eframe::wgpu;

use super::Seen;
use super::cascades::{BANDS, Cascades};
use super::wardrobe::Wardrobe;
use crate::Gpu;

pub struct Queue {
    /// Their places in the pool, by batch and then by band.
    wears: Vec<u32>,
    /// Where each such run ends.
    ends: Vec<u32>,
    buffer: wgpu::Buffer,
}

impl Queue {
    pub fn new(gpu: &Gpu) -> Self {
        Self { wears: Vec::new(), ends: Vec::new(), buffer: gpu.buffer(0, wgpu::BufferUsages::VERTEX) }
    }

    pub fn fill(&mut self, gpu: &Gpu, (seen, wardrobe): (&[Seen], &Wardrobe), cascades: &Cascades) {
        let wears = |seen: &Seen| {
            let (band, outfit) = (cascades.band(seen.distance), wardrobe.outfit(seen.agent, seen.level));
            outfit.unwrap_or_default().iter().map(move |&[batch, wear]| (batch as usize * BANDS + band, wear))
        };
        self.ends.clear();
        self.ends.resize(wardrobe.batches.len() * BANDS, 0);
        seen.iter().flat_map(wears).for_each(|(run, _)| self.ends[run] += 1);
        let count = self.ends.iter_mut().fold(0, |start, own| start + std::mem::replace(own, start));
        self.wears.resize(count as usize, 0);
        seen.iter().flat_map(wears).for_each(|(run, wear)| {
            self.wears[self.ends[run] as usize] = wear;
            self.ends[run] += 1;
        });
        gpu.refill(&mut self.buffer, &self.wears);
    }

    /// Draws those in some bands. Shadows need no films.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, wardrobe: &Wardrobe, bands: Range<usize>, has_films: bool) {
        pass.set_vertex_buffer(0, self.buffer.slice(..));
        let end = |run: usize| run.checked_sub(1).map_or(0, |run| self.ends[run]);
        for (at, batch) in wardrobe.batches.iter().enumerate() {
            let instances = end(at * BANDS + bands.start)..end(at * BANDS + bands.end);
            if !instances.is_empty() {
                if has_films {
                    pass.set_bind_group(2, &batch.film.group, &[]);
                }
                pass.set_index_buffer(batch.indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(batch.range.clone(), 0, instances);
            }
        }
    }
}
