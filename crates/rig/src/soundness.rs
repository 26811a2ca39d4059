//! Whether a body that was read from a cache holds together, so that the kernels need no checks of their own.

use walla_anim::JointId;
use walla_geom::MeshPiece;

use crate::topology::{Faces, Topology};
use crate::{Body, Drivers, LEVELS, Origin, Part};

impl Topology {
    fn is_sound(&self, vertices: usize, body: &Body) -> bool {
        let (skin, are_vertices) =
            (&self.skin, |all: &[[u32; 3]]| all.as_flattened().iter().all(|&at| (at as usize) < vertices));
        let is_whole = |faces: &Faces| {
            are_vertices(&faces.triangles)
                && MeshPiece::cover(&faces.pieces, faces.triangles.len(), body.materials.len())
        };
        let has_middles =
            |(middles, faces): (&Vec<_>, &Faces)| middles.len() == faces.triangles.len() && are_vertices(middles);
        let entries = vertices.checked_mul(skin.influences).filter(|_| skin.influences > 0);
        [skin.joints.len(), skin.weights.len()].map(Some) == [entries; 2]
            && JointId::are_among(
                (0..vertices).flat_map(|vertex| skin.of(vertex)).map(|own| own.0),
                body.skeleton.len(),
            )
            && [self.uvs.len(), self.colors.len()].iter().all(|count| [0, vertices].contains(count))
            && [self.levels.len(), self.middles.len() + 1] == [LEVELS; 2]
            && self.levels.iter().all(is_whole)
            && self.middles.iter().zip(&self.levels[1..]).all(has_middles)
            && self.polygons.iter().all(|polygons| polygons.is_sound(vertices, self.levels[0].triangles.len()))
    }
}

impl Part {
    fn is_sound(&self, body: &Body) -> bool {
        let vertices = self.positions.len();
        self.normals.len() == vertices
            && self.topology().is_sound(vertices, body)
            && self.shifts.is_sorted_by_key(|shift| shift.id)
            && self.shifts.iter().all(|shift| shift.id < body.morph_names.len() && shift.is_sound(vertices))
            && self.covers.iter().all(|cover| cover.by < body.parts.len() && cover.vertices.len() * 64 >= vertices)
    }
}

impl Origin {
    fn is_sound(&self, joints: usize) -> bool {
        JointId::are_among(self.joints.iter().map(|own| own.joint), joints)
    }
}

impl Body {
    /// Whether every index in it leads somewhere.
    pub fn is_sound(&self) -> bool {
        let mut maps = self.materials.iter().flat_map(|material| &material.maps);
        self.skeleton.is_sound()
            && self.joint_bounds.len() == self.skeleton.len()
            && self.origin.iter().all(|origin| origin.is_sound(self.skeleton.len()))
            && maps.all(|map| map.channel < 4)
            && !self.parts.is_empty()
            && self.parts.iter().all(|part| part.is_sound(self))
    }
}

impl Drivers {
    pub(crate) fn is_sound(&self, joints: usize) -> bool {
        let moved = self.face.rows.iter().flat_map(|row| &row.moves).map(|own| own.joint);
        JointId::are_among(self.correctives.joints.iter().flat_map(|own| own.joints).chain(moved), joints)
    }
}
