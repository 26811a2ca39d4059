//! Whether two agents of one body can be told apart by what they wear and by their colours.

use glam::Vec3;
use rayon::prelude::*;
use walla_crowd::{AgentId, Crowd, Member};

/// Colours differ if they are this far apart, about as a screen shows them, where black to red is 1.
const OTHER_COLOR: f32 = 0.15;
/// Agents are told apart if they differ over this share of their surface, which is about a pair of trousers.
const TELLING_SHARE: f32 = 0.15;

/// For each part of a body, its materials and their areas.
type Areas = Vec<Vec<(usize, f32)>>;

pub(crate) struct Wardrobe<'a> {
    crowd: &'a Crowd,
    /// By cast and body.
    areas: Vec<Vec<Areas>>,
    /// By agent and material.
    colors: Vec<Vec<Vec3>>,
}

impl<'a> Wardrobe<'a> {
    pub fn new(crowd: &'a Crowd) -> Self {
        let worn = |agent: AgentId| {
            (0..crowd.member(agent).body.materials.len()).map(|at| crowd.base_color(agent, at).map(f32::sqrt)).collect()
        };
        let colors = (0..crowd.agents().len() as u32).into_par_iter().map(AgentId).map(worn).collect();
        let areas = crowd.casts().iter().map(|(_, cast)| cast.members.iter().map(areas).collect()).collect();
        Self { crowd, areas, colors }
    }

    /// The two have the same body.
    pub fn are_alike(&self, one: AgentId, other: AgentId) -> bool {
        let (own, shared) =
            (&self.crowd.roster().agents[one.index()], self.crowd.look_of(other).parts().collect::<Vec<_>>());
        let (areas, mut told, mut whole) = (&self.areas[usize::from(own.cast)][usize::from(own.member)], 0.0, 0.0);
        for part in self.crowd.look_of(one).parts() {
            for &(material, area) in &areas[part] {
                let apart = self.colors[one.index()][material].distance(self.colors[other.index()][material]);
                told += if apart > OTHER_COLOR || !shared.contains(&part) { area } else { 0.0 };
                whole += area;
            }
        }
        told < TELLING_SHARE * whole
    }
}

fn areas(member: &Member) -> Areas {
    let of_mesh = |mesh: walla_geom::Mesh| {
        let areas: Vec<f32> = mesh.corners().map(|[a, b, c]| (b - a).cross(c - a).length()).collect();
        let sum =
            |triangles: &std::ops::Range<u32>| areas[triangles.start as usize..triangles.end as usize].iter().sum();
        mesh.pieces.iter().map(|piece| (piece.material as usize, sum(&piece.triangles))).collect()
    };
    member.body.parts().iter().map(|part| of_mesh(part.source())).collect()
}
