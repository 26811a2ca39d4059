//! Tests of the kernels. Those of whole pictures are in tests/pictures.

mod kernels;
mod rays;
#[path = "../../tests/pictures/scenes.rs"]
mod scenes;

use glam::Vec3;
use walla_base::{Interval, Time};

use self::scenes::*;
use crate::{Figures, RenderSettings};
