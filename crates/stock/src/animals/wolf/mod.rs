//! The stock wolves: grey wolves of 0.8 m at the shoulder. They are modelled at a horse's size, and lean, for fur to
//! be grown on.

mod body;
mod coats;
mod maps;

use walla_anim::Rigid;
use walla_rig::Character;

pub use maps::wolf_maps;

use super::flesh::Weights;
use super::gaits::{WOLF_GAITS, clips};
use super::{Piece, character};
use crate::color::material;
use body::WOLF;
use coats::{COATS, Coat};

/// Five wolves, with the materials `fur`, `amber`, `pads`, `nose` and `pupils`. The first has the clips.
pub fn wolves() -> Vec<Character> {
    let bare: [Piece; 4] = [
        (body::skin(), Weights::body),
        (body::tail(), Weights::tail),
        (body::ears(), Weights::ear),
        (body::face(), Weights::head),
    ];
    let one = |coat: &Coat| {
        let mut pieces = bare.to_vec();
        for (surface, _) in &mut pieces {
            coat.paint(surface);
            surface.project(maps::side_view);
        }
        let materials = vec![
            material("fur", coat.pale, 0.9),
            material("amber", 0xa87420, 0.15),
            material("pads", 0x26211e, 0.8),
            material("nose", 0x121010, 0.42),
            material("pupils", 0x060505, 0.12),
        ];
        let mut wolf = character(coat.name, (&WOLF, WOLF.frame.skeleton(&[])), pieces, materials);
        if coat.name == COATS[0].name {
            wolf.clips = clips(&WOLF.frame, &WOLF_GAITS, coat.size);
        }
        wolf.transform(coat.size, Rigid::IDENTITY);
        wolf
    };
    COATS.iter().map(one).collect()
}
