//! What stands still: the set, and an endless ground that carries it to the horizon.

use glam::Vec3;
use walla_base::Result;
use walla_scene::Set;

use crate::finish::{Finish, Finisher};
use crate::forest::Woods;
use crate::lamps::{Facet, facets, note_glowing};
use crate::still::Still;

/// Of the ground where there is no set: worn concrete.
const GROUND_COLOR: Vec3 = Vec3::splat(0.25);
/// The ground lies this far under the set's lowest point, in metres, so that the two never fight.
const GROUND_GAP: f32 = 0.01;

/// An endless level plane.
#[derive(Clone, Copy, Debug)]
pub struct Ground {
    /// Where it is.
    pub height: f32,
    /// Linear.
    pub color: Vec3,
    /// As a material's.
    pub roughness: f32,
}

impl Ground {
    const PLAIN: Self = Self { height: 0.0, color: GROUND_COLOR, roughness: 0.8 };

    /// That which carries a set to the horizon.
    pub fn beyond(set: Option<&Set>) -> Result<Self> {
        let Some(set) = set.filter(|set| set.triangles().next().is_some()) else { return Ok(Self::PLAIN) };
        Finisher::default().all(&set.materials).map(|finishes| Self::matching(set, &finishes))
    }

    /// With the mean colour and roughness of the floors at the set's edge.
    fn matching(set: &Set, finishes: &[Finish]) -> Self {
        let bounds = set.bounds();
        let outward = |point: Vec3| {
            let share = ((point - bounds.centre()) / bounds.size().max(Vec3::splat(1e-6))).abs() * 2.0;
            share.x.max(share.z)
        };
        let (mut color, mut roughness, mut total) = (Vec3::ZERO, 0.0, 0.0);
        for (mesh, piece) in set.meshes.iter().flat_map(|mesh| mesh.pieces.iter().map(move |piece| (mesh, piece))) {
            let finish = &finishes[(piece.material as usize).min(finishes.len() - 1)];
            let texture = finish.color_image.as_ref().map_or(Vec3::ONE, |image| image.mean().truncate());
            for triangle in &mesh.triangles[piece.triangles.start as usize..piece.triangles.end as usize] {
                let corners @ [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
                let low = a.y.min(b.y).min(c.y) <= bounds.min.y + (0.25 * bounds.size().y).max(1.0);
                if low && corners.into_iter().any(|corner| outward(corner) > 0.9) {
                    let area = (b - a).cross(c - a).y.abs();
                    color +=
                        finish.color * texture * mesh.colors.get(triangle[0] as usize).unwrap_or(&Vec3::ONE) * area;
                    roughness += finish.roughness * area;
                    total += area;
                }
            }
        }
        let height = bounds.min.y - GROUND_GAP;
        if total > 0.0 {
            Self { height, color: color / total, roughness: roughness / total }
        } else {
            Self { height, ..Self::PLAIN }
        }
    }
}

pub(crate) struct Scenery {
    pub set: Option<Still>,
    /// With the metres by which it may stand proud of the set.
    pub stand_in: Option<(Still, f32)>,
    pub woods: Option<Woods>,
    /// The set's, in the world.
    pub facets: Vec<Facet>,
    pub ground: Ground,
}

impl Scenery {
    pub fn new(set: Option<&Set>, finisher: &mut Finisher) -> Result<Self> {
        let woods = Woods::new(finisher)?;
        let Some(set) = set.filter(|set| set.triangles().next().is_some()) else {
            return Ok(Self { set: None, stand_in: None, woods, facets: Vec::new(), ground: Ground::PLAIN });
        };
        let mut finishes = finisher.all(&set.materials)?;
        note_glowing(set.meshes.iter(), &mut finishes);
        let facets = set.meshes.iter().flat_map(|mesh| facets(mesh, &finishes, |id| mesh.positions[id])).collect();
        let stand_in = finisher.styling.stand_in.map(|(set, clearance)| -> Result<_> {
            let dark = |own: Finish| Finish { emission: Vec3::ZERO, ..own };
            Ok((Still::new(set, finisher.all(&set.materials)?.into_iter().map(dark).collect()), clearance))
        });
        let sunk = finishes.iter().filter_map(Finish::displacement).map(|own| 0.5 * own.1.abs()).fold(0.0, f32::max);
        let mut ground = Ground::matching(set, &finishes);
        ground.height -= sunk;
        Ok(Self { set: Some(Still::new(set, finishes)), stand_in: stand_in.transpose()?, woods, facets, ground })
    }
}
