//! The hits that scatter light in ways of their own, which are worked out one by one after the rest.

use std::f32::consts::FRAC_1_PI;

use glam::Vec3;

use crate::eyes::Iris;
use crate::hair::Fibre;

#[derive(Clone, Copy)]
pub(crate) enum Special {
    Fibre(Fibre),
    Iris(Iris),
    /// With the share of its direct light that goes under it.
    Skin(f32),
}

impl Default for Special {
    fn default() -> Self {
        Self::Skin(0.0)
    }
}

impl Special {
    /// Changes what a plain surface with some diffuse colour reflects from a direction, and the density of that.
    #[inline]
    pub fn reflect(&self, plain: (Vec3, f32), [to_light, normal, diffuse]: [Vec3; 3], is_direct: bool) -> (Vec3, f32) {
        let cosine = to_light.dot(normal).max(0.0);
        let change = match self {
            Self::Fibre(fibre) => return fibre.reflect(to_light),
            Self::Iris(iris) if cosine > 0.0 => (iris.irradiance(to_light) - cosine) * iris.share,
            Self::Skin(share) if is_direct => -cosine * share,
            _ => 0.0,
        };
        ((plain.0 + diffuse * (change * FRAC_1_PI)).max(Vec3::ZERO), plain.1)
    }
}
