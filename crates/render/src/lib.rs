//! The path tracer, its denoiser, and picture and movie files. docs/rendering.md explains the method.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

// So that the tests inside and outside can share their scenes.
#[cfg(test)]
extern crate self as walla_render;

mod agents;
mod bsdf;
mod bvh;
mod cache;
mod cards;
mod denoise;
mod detail;
mod dome;
mod exposing;
mod exr;
mod eyes;
mod figures;
mod film;
mod finish;
mod forest;
mod fragments;
mod grass;
mod hair;
mod halves;
mod haze;
mod irradiance;
mod lamps;
mod lanes;
mod lens;
mod lighting;
mod models;
mod movie;
mod mp4;
mod noise;
mod outfit;
mod painting;
mod passes;
mod patchwork;
mod paths;
mod picture;
mod plate;
mod props;
mod refine;
mod relief;
mod renderer;
mod sampler;
mod scenery;
mod settings;
mod shape;
mod skin;
mod sky;
mod special;
mod sprites;
mod stereo;
mod still;
mod strays;
mod styling;
mod surface;
mod sway;
#[cfg(test)]
mod tests;
mod texture;
mod texturing;
mod thickets;
mod tile;
mod trace;
mod trampling;
mod twins;

pub use self::exr::Delivery;
pub use denoise::oidn::find_oidn;
pub use detail::{Grade, color_of as level_color};
pub use figures::{Figure, Figures, Likeness, Model, Worn, shown_triangles};
pub use forest::{Forest, Instance};
pub use hair::{Groom, GroomLevel, Growth};
pub use lens::Focus;
pub use lighting::{Bounce, Chosen, Haze, Light, LightForm, Lighting, Link, STANDING_GROUPS};
pub use movie::{Movie, Sound, check_movie_size, write_movie};
pub use passes::{Layers, Pass, Seen, Watch};
pub use patchwork::Patchwork;
pub use picture::{Picture, Stats, view_curve};
pub use plate::{Backing, Holdouts, Plate};
pub use props::WithProps;
pub use relief::{Lattice, Relief};
pub use renderer::{Renderer, Shooting};
pub use scenery::Ground as EndlessGround;
pub use settings::RenderSettings;
pub use sprites::{Brushwork, Card, Field, LitSprites, Outline, Shade, Sheet, Slab, Sprite, Sprites};
pub use stereo::{Pairing, SecondEye, Stereo};
pub use styling::{ImageId, Layer, Mask, MattePainting, Styling, Subsurface, Surfacing};
pub use sway::{Sway, Swaying};
pub use trampling::Trampling;
