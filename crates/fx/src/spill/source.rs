//! Where particles are born. That depends on their number alone.

use glam::{Vec2, Vec3};
use walla_geom::Aabb;
use walla_scene::{PropPath, Weather};

use super::{Parcel, Spill, stray};

/// Radians between two seeds of a sunflower, which fill a disc evenly whatever their number.
const GOLDEN: f32 = 2.399_963;
/// A pour's particles stray by this share of its speed, and it surges by as much, so that it is no rod of glass.
const ROUGHNESS: f32 = 0.08;
/// It leaves with this much foam.
const FROTH: f32 = 0.3;
/// Surges in a second.
const SURGES: f64 = 14.0;
/// A spill has so many particles unless it is given a size, or they would be smaller than this many metres.
const USUAL: (f64, f32) = (20_000.0, 0.01);

/// Where a spill comes from, in the space of what it rides on.
#[derive(Clone, Debug)]
pub enum Source {
    /// A volume that is let go at once.
    Block {
        /// It has some volume.
        bounds: Aabb,
        /// When.
        frame: f64,
    },
    /// A round jet, as wide as its flow and its speed make it.
    Pour {
        /// The middle of its mouth.
        position: Vec3,
        /// It is not zero.
        velocity: Vec3,
        /// Cubic metres a second.
        flow: f32,
        /// The frames between which it runs.
        during: [f64; 2],
    },
}

impl Source {
    /// The frame at which it begins.
    pub fn start(&self) -> f64 {
        match *self {
            Self::Block { frame, .. } | Self::Pour { during: [frame, _], .. } => frame,
        }
    }

    /// The cubic metres that it has given by a frame.
    pub fn volume(&self, by: f64, fps: f64) -> f64 {
        match *self {
            Self::Block { bounds, frame } if by > frame => bounds.size().element_product().into(),
            Self::Block { .. } => 0.0,
            Self::Pour { flow, during: [first, last], .. } => f64::from(flow) * (by.min(last) - first).max(0.0) / fps,
        }
    }

    /// A size of particle that suits all that it gives by a frame.
    pub fn usual_size(&self, by: f64, fps: f64) -> f32 {
        (libm::cbrt(self.volume(by, fps) / USUAL.0) as f32).max(USUAL.1)
    }

    /// About how fast it leaves.
    pub(super) fn speed(&self) -> f32 {
        match self {
            Self::Block { bounds, .. } => (2.0 * Weather::GRAVITY * bounds.size().y).sqrt(),
            Self::Pour { velocity, .. } => velocity.length(),
        }
    }
}

impl Spill {
    /// How many particles there are by a frame.
    pub fn count(&self, by: f64, fps: f64) -> u64 {
        (self.source.volume(by, fps) / f64::from(self.size * self.size * self.size)).round() as u64
    }

    /// Its particles at a frame before it begins: a block waits whole, and a pour has none.
    pub fn waiting(&self, carrier: &PropPath, frame: f64, fps: f64) -> Vec<Parcel> {
        let count = if matches!(self.source, Source::Block { .. }) { self.count(f64::MAX, fps) } else { 0 };
        (0..count as u32).map(|id| self.born(id, carrier, (frame, fps))).collect()
    }

    /// A particle, as it is at about the frame of its birth.
    pub(super) fn born(&self, id: u32, carrier: &PropPath, (frame, fps): (f64, f64)) -> Parcel {
        let (key, each) = (self.random.with(id.into()), self.size * self.size * self.size);
        let (position, velocity) = match self.source {
            Source::Block { bounds, .. } => {
                let [columns, _, rows] = (bounds.size() / self.size).round().max(Vec3::ONE).as_uvec3().to_array();
                let cell = Vec2::new(bounds.size().x / columns as f32, bounds.size().z / rows as f32);
                let at = Vec3::new((id % columns) as f32, (id / columns / rows) as f32, (id / columns % rows) as f32);
                let cell = Vec3::new(cell.x, each / cell.element_product(), cell.y);
                (bounds.min + (at + 0.5 + 0.04 * stray(key)) * cell, Vec3::ZERO)
            }
            Source::Pour { position, velocity, flow, during } => {
                let (way, speed) = velocity.normalize_and_length();
                let (in_layer, (across, up)) =
                    ((flow / speed * self.size / each).round().max(1.0) as u32, way.any_orthonormal_pair());
                let (layer, seed) = (id / in_layer, (id % in_layer) as f32);
                let radius = (flow / speed / std::f32::consts::PI * (seed + 0.3) / in_layer as f32).sqrt();
                let aside = Vec2::from_angle(GOLDEN * seed + 6.3 * self.random.with(layer.into()).with(3).unit());
                // A layer's particles are born one by one, each where its layer has got to.
                let due = (f64::from(layer) + 0.5) * f64::from(in_layer) * f64::from(each / flow);
                let (late, beat) = (((frame - during[0]) / fps - due) as f32, due * SURGES);
                let [last, next] = [0, 1].map(|on| stray(self.random.named("surge").with(beat as u64 + on)));
                let velocity = velocity + (stray(key) + last.lerp(next, beat.fract() as f32)) * (ROUGHNESS * speed);
                (position + (across * aside.x + up * aside.y) * radius + way * (speed * late), velocity)
            }
        };
        let place = |frame: f64| carrier.position.at(frame) + carrier.rotation(frame) * position;
        let velocity = carrier.rotation(frame) * velocity + (place(frame + 0.5) - place(frame - 0.5)) * fps as f32;
        let foam = if matches!(self.source, Source::Pour { .. }) { FROTH } else { 0.0 };
        Parcel { position: place(frame), velocity, foam, density: 1.0, id, ..Parcel::default() }
    }
}
