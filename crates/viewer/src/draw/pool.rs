//! One buffer for all that the skinning shader looks up. It is added to as things come into view, and never rearranged.

use eframe::wgpu;
use glam::Vec3;

use crate::Gpu;

/// The unit that it is read and counted in.
pub type Word = [u32; 4];

/// It takes no more of a GPU's memory than this. Bytes.
const LARGEST: u64 = 2 << 30;

pub struct Pool {
    pub buffer: wgpu::Buffer,
    /// How many words the buffer has that stay.
    sent: usize,
    /// Those that follow them.
    unsent: Vec<Word>,
    /// The most that it can hold.
    pub room: usize,
}

/// A point, and a vector that is no longer than 2 in ten bits a part.
pub fn with_normal(point: Vec3, normal: Vec3) -> Word {
    let [x, y, z] = (normal * 255.0).round().to_array().map(|part| (part as i32).clamp(-511, 511) as u32 & 0x3FF);
    [point.x.to_bits(), point.y.to_bits(), point.z.to_bits(), x | y << 10 | z << 20]
}

pub fn halves(low: f32, high: f32) -> u32 {
    let [low, high] = [low, high].map(|part| u32::from(half::f16::from_f32(part.min(6e4)).to_bits()));
    low | high << 16
}

impl Pool {
    pub fn new(gpu: &Gpu) -> Self {
        let limits = gpu.device.limits();
        let room = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(LARGEST) as usize
            / size_of::<Word>();
        let buffer = gpu.buffer(0, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC);
        // Nothing lies at 0, which stands for none.
        Self { buffer, sent: 1, unsent: Vec::new(), room }
    }

    /// Where the next word goes.
    pub fn end(&self) -> usize {
        self.sent + self.unsent.len()
    }

    /// Adds some words for good, and says where. With none, that is 0.
    pub fn push(&mut self, words: &[Word]) -> u32 {
        let at = if words.is_empty() { 0 } else { self.end() as u32 };
        self.unsent.extend_from_slice(words);
        at
    }

    pub fn clear(&mut self) {
        (self.sent, self.unsent) = (1, Vec::new());
    }

    /// Sends what is new, and after that some words that last for one frame. The caller has seen that there is room.
    pub fn send(&mut self, gpu: &Gpu, passing: &[Word]) {
        let bytes = |words: usize| (words * size_of::<Word>()) as u64;
        let needed = self.end() + passing.len();
        if self.buffer.size() < bytes(needed) {
            let larger = gpu.buffer(bytes((2 * needed).min(self.room)) as usize, self.buffer.usage());
            // A new pool is first filled in the background, which must submit nothing.
            if self.sent > 1 {
                gpu.submit(|encoder| encoder.copy_buffer_to_buffer(&self.buffer, 0, &larger, 0, bytes(self.sent)));
            }
            self.buffer = larger;
        }
        gpu.queue.write_buffer(&self.buffer, bytes(self.sent), bytemuck::cast_slice(&self.unsent));
        gpu.queue.write_buffer(&self.buffer, bytes(self.end()), bytemuck::cast_slice(passing));
        (self.sent, self.unsent) = (self.end(), Vec::new());
    }
}
