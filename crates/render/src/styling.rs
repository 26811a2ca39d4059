//! What a shot adds to its materials and its set, for the picture alone.

use glam::{Vec2, Vec3};
use walla_base::{Keyed, Spread};
use walla_geom::Texture;
use walla_scene::{Set, View};

use crate::{Forest, Groom};

/// An index into [`Styling::images`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageId(pub usize);

/// All that is added.
#[derive(Clone, Copy, Default)]
pub struct Styling<'a> {
    /// The images that the rest name.
    pub images: &'a [Texture],
    /// Changes to materials, of which a later wins.
    pub surfaces: &'a [Surfacing],
    /// Hair. A triangle has the last that fits it.
    pub grooms: &'a [Groom],
    /// In the order in which they are laid on.
    pub paintings: &'a [MattePainting],
    /// The sky in latitude and longitude.
    pub sky: Option<ImageId>,
    /// What is scattered over the set.
    pub forests: &'a [Forest],
    /// What bounced light meets in place of the set, and how many metres that may stand proud of it.
    pub stand_in: Option<(&'a Set, f32)>,
}

/// Changes to the materials that a pattern fits. What it leaves out stays as it was.
#[derive(Clone, Debug, Default)]
pub struct Surfacing {
    /// Of materials' names.
    pub pattern: String,
    /// Linear. An agent's own colour still wins.
    pub color: Option<Vec3>,
    /// As a material's.
    pub roughness: Option<f32>,
    /// As a material's.
    pub metallic: Option<f32>,
    /// Linear radiance.
    pub emission: Option<Vec3>,
    /// The colour's image.
    pub texture: Option<ImageId>,
    /// In tangent space, with +Y up.
    pub normal_map: Option<ImageId>,
    /// A grey image, and the metres by which its white and its black are apart. Middle grey stays where it is.
    pub displacement: Option<(ImageId, f32)>,
    /// The metres of the world that one repeat of its images covers, in place of the mesh's UVs.
    pub tile: Option<f32>,
    /// Whether its images are shuffled, so that no repeat shows.
    pub hides_repeats: Option<bool>,
    /// How light goes under it.
    pub subsurface: Option<Subsurface>,
    /// From 0 to 1.
    pub wet: Option<Keyed<f32>>,
    /// Whether it is an eye, whatever its name suggests.
    pub is_eye: Option<bool>,
    /// Laid on in order, after any that it has.
    pub layers: Vec<Layer>,
}

/// Light that enters a surface and leaves it elsewhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subsurface {
    /// The share of the diffuse light that does.
    pub share: f32,
    /// For each channel, `d` of Burley's profile, in metres. Light goes 2.5 times that on average.
    pub reach: Vec3,
}

/// Something that lies on a surface: dirt, oil, freckles or paint.
#[derive(Clone, Debug)]
pub struct Layer {
    /// Where it lies.
    pub mask: Mask,
    /// Multiplies that. Each agent draws its own.
    pub amount: Spread,
    /// Multiplies the colour under it.
    pub tint: Vec3,
    /// The roughness that it has, unless it leaves that alone.
    pub roughness: Option<f32>,
}

/// Where a layer lies.
#[derive(Clone, Copy, Debug)]
pub enum Mask {
    /// Everywhere.
    All,
    /// In blotches of about so many metres.
    Blotches(f32),
    /// In spots of about so many metres.
    Spots(f32),
    /// Where an image is white. It is laid by UVs, or from above between two corners of the plan.
    Grey(ImageId, Option<[Vec2; 2]>),
    /// Where an image, laid so, is opaque. Its colours replace those under it.
    Paint(ImageId, Option<[Vec2; 2]>),
}

/// An image that a camera projects on the set and the sky, which show it as it is.
#[derive(Clone, Copy, Debug)]
pub struct MattePainting {
    /// Its alpha says where it covers.
    pub image: ImageId,
    /// The camera, and the size of the picture that the image fills.
    pub projector: (View, [u32; 2]),
    /// What is nearer to that than so many metres is left alone.
    pub beyond: f32,
    /// Multiplies it.
    pub strength: f32,
}
