//! An agent's meshes, morphs and materials, for the writers that give each agent its own.

use walla_crowd::{AgentId, Crowd};
use walla_geom::Material;
use walla_rig::{Body, Morph, SkinnedMesh};

use crate::framing::Framing;
use crate::performance::blend_shape;

/// What an agent looks like.
#[derive(Clone, Copy)]
pub struct Costume<'a> {
    crowd: &'a Crowd,
    id: AgentId,
    level: usize,
    pub body: &'a Body,
}

impl<'a> Costume<'a> {
    pub fn new(crowd: &'a Crowd, agent: Framing) -> Self {
        Self { crowd, id: agent.id, level: agent.level, body: &crowd.member(agent.id).body }
    }

    /// Its parts, as indices into its body's, rising.
    pub fn parts(self) -> Vec<usize> {
        let mut parts: Vec<_> = self.crowd.look_of(self.id).parts().collect();
        parts.sort_unstable();
        parts
    }

    pub fn mesh(self, part: usize) -> SkinnedMesh {
        self.body.parts()[part].skinned(self.level, self.body.morph_names())
    }

    /// For each triangle of a part, whether the others cover it. It is empty if none covers any.
    pub fn hidden(self, part: usize) -> Vec<bool> {
        self.body.parts()[part].hidden(self.level, &self.parts())
    }

    /// What one of a puppet's morphs does to a part, whose [`mesh`](Self::mesh) is given, if anything.
    pub fn shape(self, (part, mesh): (usize, &SkinnedMesh), morph: usize) -> Option<Morph> {
        let shape = match self.body.morph_names().get(morph) {
            Some(name) => {
                let own: Vec<_> = mesh.morphs.iter().filter(|own| own.name == *name).map(|own| (own, 1.0)).collect();
                Morph::sum(name.clone(), &own)
            }
            None => {
                let other = &self.crowd.cast(self.id).members[morph - blend_shape(self.body, 0)].body;
                let shape = self.body.parts()[part].morph_toward(other.counterpart(self.body, part)?, self.level);
                Morph { name: format!("toward_{}", other.name), ..shape }
            }
        };
        (!shape.vertices.is_empty()).then_some(shape)
    }

    /// One of its body's materials, in the colour that it drew.
    pub fn material(self, material: usize) -> Material {
        Material { color: self.crowd.base_color(self.id, material), ..self.body.materials[material].clone() }
    }
}
