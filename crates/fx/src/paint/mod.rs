//! Carries painted key frames through a shot.
//!
//! Paint is never warped from frame to frame, which would blur it. What is handed on is where each pixel lies in a key.

mod files;
mod flow;
mod link;
mod palette;
mod plane;
mod spool;
#[cfg(test)]
mod tests;
mod trail;

use glam::Vec4;
use walla_base::Result;

pub use files::Folders;
use link::Links;
use palette::Palette;
pub use plane::Plane;
use spool::Spool;
use trail::Trail;

/// Colours as their file has them, from 0 to 1, times their alpha.
pub type Image = Plane<Vec4>;

/// One frame of a shot.
#[derive(Clone)]
pub struct Frame {
    /// What the camera saw.
    pub image: Image,
    /// If the renderer gave them: each pixel's travel in a frame, to the right and down, and its depth, or 0.
    pub vectors: Option<Plane<glam::Vec3>>,
}

/// A shot, whose frames are counted from 0 and are all of one size.
pub trait Footage {
    /// How many frames it has.
    fn count(&self) -> usize;
    /// The frames that are painted, in order.
    fn keys(&self) -> Vec<usize>;
    /// Reads a frame.
    fn frame(&self, at: usize) -> Result<Frame>;
    /// Reads the painting of a key.
    fn painting(&self, at: usize) -> Result<Image>;
}

struct Key {
    at: usize,
    frame: Frame,
    painting: Image,
    palette: Palette,
}

impl Key {
    fn read(footage: &dyn Footage, at: usize) -> Result<Self> {
        let (frame, painting) = (footage.frame(at)?, footage.painting(at)?);
        Ok(Self { at, palette: Palette::new(&frame.image, &painting), frame, painting })
    }
}

/// Takes a frame's index and its painting.
pub type Sink<'a> = &'a mut dyn FnMut(usize, &Image) -> Result<()>;

/// Paints every frame once, in no set order. Its memory does not grow with the shot, or with the gap between keys.
pub fn carry(footage: &dyn Footage, sink: Sink) -> Result<()> {
    let mut last: Option<Key> = None;
    for at in footage.keys() {
        let key = Key::read(footage, at)?;
        match &last {
            Some(last) => between(footage, [last, &key], sink)?,
            None => beyond(footage, &key, (0..at).rev(), sink)?,
        }
        sink(at, &key.painting)?;
        last = Some(key);
    }
    last.map_or(Ok(()), |key| beyond(footage, &key, key.at + 1..footage.count(), sink))
}

/// Paints the frames before the first key or after the last, going away from it.
fn beyond(footage: &dyn Footage, key: &Key, frames: impl Iterator<Item = usize>, sink: Sink) -> Result<()> {
    let (mut trail, mut last) = (Trail::new(&key.painting), key.frame.clone());
    for at in frames {
        let frame = footage.frame(at)?;
        let link = match at > key.at {
            true => Links::new(&last, &frame).back,
            false => Links::new(&frame, &last).ahead,
        };
        trail = trail.step(&link, &frame, &key.frame.image);
        sink(at, &blend(&frame.image, &[(key, &trail, 1.0)]))?;
        last = frame;
    }
    Ok(())
}

/// Goes forward from one key, and paints on the way back from the next.
fn between(footage: &dyn Footage, [first, second]: [&Key; 2], sink: Sink) -> Result<()> {
    let (mut spool, mut trail, mut last) = (Spool::new()?, Trail::new(&first.painting), first.frame.clone());
    for at in first.at + 1..=second.at {
        let frame = footage.frame(at)?;
        let links = Links::new(&last, &frame);
        spool.push(&trail.0)?;
        spool.push(&links.ahead)?;
        if at < second.at {
            trail = trail.step(&links.back, &frame, &first.frame.image);
        }
        last = frame;
    }
    let mut trail = Trail::new(&second.painting);
    for at in (first.at + 1..second.at).rev() {
        let (frame, size) = (footage.frame(at)?, first.painting.size);
        trail = trail.step(&spool.pop(size)?, &frame, &second.frame.image);
        let (earlier, share) = (Trail(spool.pop(size)?), (at - first.at) as f32 / (second.at - first.at) as f32);
        sink(at, &blend(&frame.image, &[(first, &earlier, 1.0 - share), (second, &trail, share)]))?;
    }
    Ok(())
}

/// Each key counts by its share of the time, and by how surely it shows the pixel. What none shows is painted by its colour.
fn blend(image: &Image, layers: &[(&Key, &Trail, f32)]) -> Image {
    let likeness: Vec<_> = layers.iter().map(|(key, trail, _)| trail.likeness(image, &key.frame.image)).collect();
    Plane::from_fn(image.size, |at| {
        let (mut paint, mut total, mut surest) = (Vec4::ZERO, 0.0, 0.0_f32);
        for ((key, trail, share), likeness) in layers.iter().zip(&likeness) {
            let step = trail.0.get(at);
            let weight = share * (step.z + 1e-4) * (likeness.get(at) + 1e-3);
            let place = at.as_vec2() + step.truncate();
            // This is what moves a shadow over the paint, and keeps outlines as smooth as the frame's.
            let change = key.palette.paint(image.get(at)) - key.palette.paint(key.frame.image.sharp(place));
            paint += (key.painting.sharp(place) + change) * weight;
            (total, surest) = (total + weight, surest.max(step.z));
        }
        let guess: Vec4 = layers.iter().map(|(key, _, share)| key.palette.paint(image.get(at)) * *share).sum();
        guess.lerp(paint / total, (2.0 * surest).min(1.0)).clamp(Vec4::ZERO, Vec4::ONE)
    })
}
