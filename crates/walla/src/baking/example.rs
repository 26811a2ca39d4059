//! The files of the example `bake`: a stock person as a production rig would give them, and what they bake to.

use std::path::Path;

use walla_base::{Diagnostics, FrameRange, Result};
use walla_export::{Sequences, export_character, export_sequences};
use walla_formats::point_cache::Header;
use walla_shot::Source;

use super::{Baking, bake, rigs};
use crate::Quiet;

const PERSON: &str = "stock:people#ben";
const COMBINATIONS: usize = 80;

/// Writes those that a folder lacks.
pub(crate) fn write_example(folder: &Path) -> Result<()> {
    let [poses, skeleton, body, baked] =
        ["rig/poses.usdc", "rig/skeleton.glb", "body.glb", "baked.glb"].map(|name| folder.join(name));
    if !poses.exists() || !skeleton.exists() {
        let diagnostics = &mut Diagnostics::default();
        let mut rig = rigs::character(&Source::typed(Path::new(PERSON)), diagnostics)?;
        rig.clips = vec![rigs::exercised(&rig, Some(COMBINATIONS), rigs::RATE)?.0];
        rig.playback.rate = Some(rigs::RATE);
        if !skeleton.exists() {
            export_character(&rig, &skeleton, diagnostics)?;
        }
        rigs::make_dual(&mut rig);
        let frames = FrameRange { first: 0, last: (f64::from(rig.clips[0].duration) * rigs::RATE).round() as i32 };
        let (header, read) = (Header { space: None, rate: rigs::RATE }, |_| rig.sequence(&rig.clips[0], rigs::RATE));
        if !poses.exists() {
            export_sequences(&Sequences { header, frames, names: vec![rig.name.clone()], read: &read }, None, &poses)?;
        }
    }
    if !body.exists() {
        bake(&poses, &body, &Baking { skeleton: Some(skeleton), correctives: 16, ..Baking::default() }, &Quiet)?;
    }
    if !baked.exists() {
        bake(&body, &baked, &Baking { face: true, ..Baking::default() }, &Quiet)?;
    }
    Ok(())
}
