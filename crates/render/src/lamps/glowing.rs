//! Finds the triangles that glow.

use glam::Vec3;
use walla_geom::Mesh;

use super::Facet;
use crate::finish::Finish;

/// The triangles of a mesh that glow, each with its finish.
fn glowing<'a>(mesh: &'a Mesh, finishes: &'a [Finish]) -> impl Iterator<Item = (usize, [usize; 3])> + 'a {
    // What is cut away cannot be drawn evenly, so only bounce rays find it.
    let glows = |own: &Finish| own.emission.max_element() > 0.0 && own.alpha_cutoff.is_none();
    let pieces = mesh.pieces.iter().filter(move |piece| finishes.get(piece.material as usize).is_some_and(glows));
    pieces.flat_map(|piece| {
        piece.triangles.clone().map(|at| (piece.material as usize, mesh.triangles[at as usize].map(|id| id as usize)))
    })
}

/// Marks the finishes whose triangles are drawn as lamps.
pub(crate) fn note_glowing<'a>(meshes: impl Iterator<Item = &'a Mesh>, finishes: &mut [Finish]) {
    for mesh in meshes {
        for (material, ids) in glowing(mesh, finishes).collect::<Vec<_>>() {
            let [a, b, c] = ids.map(|id| mesh.positions[id]);
            finishes[material].glowing_area += 0.5 * (b - a).cross(c - a).length();
        }
    }
}

/// Those of one mesh, whose vertices `place` gives.
pub(crate) fn facets(mesh: &Mesh, finishes: &[Finish], place: impl Fn(usize) -> Vec3) -> Vec<Facet> {
    let facet = |(material, ids): (usize, [usize; 3])| {
        let (finish, uvs) = (&finishes[material], ids.map(|id| mesh.uvs.get(id).copied().unwrap_or_default()));
        let image = finish.detailing.as_ref().and_then(|own| own.emission_image.clone()).zip(Some(uvs));
        Facet { corners: ids.map(&place), radiance: finish.emission, image, whole_area: finish.glowing_area }
    };
    glowing(mesh, finishes).map(facet).collect()
}
