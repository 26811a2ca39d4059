//! The path tracer, its denoiser, and picture and movie files. docs/rendering.md explains the method.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod agents;
mod bsdf;
mod bvh;
mod cache;
mod denoise;
mod detail;
mod figures;
mod film;
mod grass;
mod lamps;
mod lanes;
mod lens;
mod light;
mod movie;
mod mp4;
mod outfit;
mod paths;
mod picture;
mod plate;
mod props;
mod renderer;
mod sampler;
mod scenery;
mod settings;
mod shape;
mod strays;
mod surface;
#[cfg(test)]
mod tests;
mod texture;
mod tile;
mod trace;
mod twins;

pub use detail::{Grade, color_of as level_color};
pub use figures::{Figure, Figures, Likeness, Model, Worn};
pub use movie::{Movie, Sound, check_movie_size, write_movie};
pub use picture::{Picture, Stats, view_curve};
pub use plate::{Backing, Holdouts, Plate};
pub use props::WithProps;
pub use renderer::Renderer;
pub use scenery::Ground as EndlessGround;
pub use settings::RenderSettings;
pub use texture::decode as decode_image;
