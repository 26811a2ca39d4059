use walla_anim::Motion;
use walla_crowd::{Clock, Recipe};
pub(crate) fn suit_stride(_: &mut Recipe, _: &Motion, _: &Clock, _: f32) {}
