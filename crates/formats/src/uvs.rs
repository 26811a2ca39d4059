//! Walla's textures all use a mesh's first set of coordinates, where other programs' may each name one and move it.

use glam::Affine2;
use walla_geom::UvSet;

/// Puts first the set at which textures are looked up. Where that takes several sets, or a transform, it is a new one.
/// `mappings` has, for each material with a texture, the name of its set and image_from_uv; `by_corner` indexes it.
pub(crate) fn put_textured_first(sets: &mut Vec<UvSet>, mappings: &[Option<(&str, Affine2)>], by_corner: &[usize]) {
    let found = |(name, moved): (&str, Affine2)| (sets.iter().position(|set| set.name == name).unwrap_or(0), moved);
    let mappings: Vec<_> = mappings.iter().map(|mapping| mapping.map(found)).collect();
    let mut used = by_corner.iter().filter_map(|&material| mappings[material]);
    let Some(first) = used.next().filter(|_| !sets.is_empty()) else { return };
    if first.1 == Affine2::IDENTITY && used.all(|other| other == first) {
        return sets[..=first.0].rotate_right(1);
    }
    let uv = |(corner, &material): (usize, &usize)| {
        let (set, moved) = mappings[material].unwrap_or(first);
        moved.transform_point2(sets[set].values[sets[set].indices[corner] as usize])
    };
    let values = by_corner.iter().enumerate().map(uv).collect();
    sets.insert(0, UvSet { name: "st_textured".into(), values, indices: (0..by_corner.len() as u32).collect() });
}
