//! Matte paintings, which a camera projects on the set and the sky.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles, Vec4};
use walla_base::Result;

use crate::plate::Plate;
use crate::{MattePainting, Styling};

pub(crate) struct Paintings(Vec<(MattePainting, Plate)>);

impl Paintings {
    pub fn new(styling: &Styling) -> Result<Self> {
        let read = |own: &MattePainting| Ok((*own, Plate::of(&styling.images[own.image.0])?));
        styling.paintings.iter().map(read).collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The paint at a point of the world, multiplied by its cover, and that cover.
    pub fn at(&self, point: DVec3) -> Vec4 {
        let lay =
            |under: Vec4, (MattePainting { projector: (view, size), beyond, strength, .. }, image): &(_, Plate)| {
                let (seen, [low, high]) =
                    (view.rotation.inverse() * (point - view.position).as_vec3(), view.window(*size));
                let at = (seen.xy() / -seen.z - low) / (high - low);
                if -seen.z <= *beyond || at != at.clamp(Vec2::ZERO, Vec2::ONE) {
                    return under;
                }
                let (color, cover): (Vec3, f32) = image.with_alpha([at.x, 1.0 - at.y]);
                (color * *strength).extend(cover) + under * (1.0 - cover)
            };
        self.0.iter().fold(Vec4::ZERO, lay)
    }
}
