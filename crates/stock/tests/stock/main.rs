//! The stock, checked through the data that it hands out.

mod animals;
mod clips;
mod hair;
mod people;
mod square;
mod trees;
mod wolves;

use walla_anim::Skeleton;

fn joint(skeleton: &Skeleton, name: &str) -> usize {
    skeleton.joints().iter().position(|joint| joint.name == name).unwrap_or_else(|| panic!("no joint is called {name}"))
}
