//! The stock people: one figure and one head, which are reshaped into every body and face, and a wardrobe.

mod build;
mod figure;
mod hand;
mod head;
mod roll;
mod template;
mod wardrobe;
mod weights;

use std::sync::LazyLock;

use rayon::prelude::*;
use walla_rig::Character;

use template::Template;

static TEMPLATE: LazyLock<Template> = LazyLock::new(Template::new);

/// Two men, two women and a child in their underwear, in metres and facing +Z. They share one topology, and each has
/// the face units of ARKit and six heads as morphs.
pub fn people() -> Vec<Character> {
    let template = &*TEMPLATE;
    roll::PEOPLE.par_iter().map(|person| template.person(person, true)).collect()
}

/// An elf, with the topology and the morphs of the people.
pub fn elf() -> Character {
    TEMPLATE.person(&roll::ELF, true)
}

/// The first of the people as a mannequin, with a mesh for each part that any of them can wear.
pub fn wardrobe() -> Character {
    let mut mannequin = TEMPLATE.person(&roll::PEOPLE[0], false);
    mannequin.meshes.extend(wardrobe::parts());
    Character { name: "wardrobe".to_owned(), ..mannequin }
}

/// The slots, odds, tags, rules and colours that a cast of these bodies starts with: the inside of a cast's table.
pub const CASTING: &str = include_str!("casting.toml");
