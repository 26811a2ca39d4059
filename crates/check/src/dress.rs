//! Whether two agents of one body can be told apart by their colours.

use glam::Vec3;
use rayon::prelude::*;
use walla_crowd::{AgentId, Crowd, Member};

/// Colours differ if they are this far apart, about as a screen shows them, where black to red is 1.
const OTHER_COLOR: f32 = 0.15;
/// Agents are told apart if their colours differ over this share of their surface, which is about a pair of trousers.
const TELLING_SHARE: f32 = 0.15;

pub(crate) struct Wardrobe<'a> {
    crowd: &'a Crowd,
    /// By cast, body and material: its share of the surface.
    shares: Vec<Vec<Vec<f32>>>,
    /// By agent and material.
    colors: Vec<Vec<Vec3>>,
}

impl<'a> Wardrobe<'a> {
    pub fn new(crowd: &'a Crowd) -> Self {
        let worn = |agent: AgentId| {
            let materials = crowd.member(agent).body.materials.iter().enumerate();
            materials.map(|(at, own)| crowd.color(agent, at).unwrap_or(own.color).map(f32::sqrt)).collect()
        };
        let colors = (0..crowd.agents().len() as u32).into_par_iter().map(AgentId).map(worn).collect();
        let shares = crowd.casts().iter().map(|(_, cast)| cast.members.iter().map(surface_shares).collect()).collect();
        Self { crowd, shares, colors }
    }

    /// The two have the same body.
    pub fn are_alike(&self, one: AgentId, other: AgentId) -> bool {
        let own = &self.crowd.roster().agents[one.index()];
        let shares = &self.shares[usize::from(own.cast)][usize::from(own.member)];
        let pairs = self.colors[one.index()].iter().zip(&self.colors[other.index()]).zip(shares);
        pairs.filter(|((a, b), _)| a.distance(**b) > OTHER_COLOR).map(|(_, share)| share).sum::<f32>() < TELLING_SHARE
    }
}

fn surface_shares(member: &Member) -> Vec<f32> {
    let mut areas = vec![0.0; member.body.materials.len()];
    for mesh in member.body.parts().iter().map(|part| &part.source().mesh) {
        let area = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|corner| mesh.positions[corner as usize]);
            (b - a).cross(c - a).length()
        };
        for piece in &mesh.pieces {
            let Some(sum) = areas.get_mut(piece.material as usize) else { continue };
            let triangles = &mesh.triangles[piece.triangles.start as usize..piece.triangles.end as usize];
            *sum += triangles.iter().map(area).sum::<f32>();
        }
    }
    let whole = areas.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    areas.iter().map(|area| area / whole).collect()
}
