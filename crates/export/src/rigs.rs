//! A body as a stage has it: the parts and levels of detail that its agents use, and their names.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use walla_anim::Rigid;
use walla_crowd::{AgentId, Crowd};
use walla_geom::Mesh;
use walla_host::names::identifiers;
use walla_rig::{Body, LEVELS, Morph, Skin, SkinnedMesh};

use crate::framing::Framing;
use crate::materials::Bindings;
use crate::meshes::Surface;
use crate::performance::{Moment, Performance, blend_shape, follow, local_pose};
use crate::referenced::Asset;
use crate::space::StageSpace;

pub const ANIMATION: &str = "Animation";
/// Holds the materials of which an agent needs its own copy.
pub const OWN_MATERIALS: &str = "Materials";
pub const SKELETON: &str = "Skeleton";

/// A part at a level of detail.
pub struct RigPart {
    /// Its name under an agent.
    pub name: String,
    /// Its scope in the library.
    pub path: String,
    /// The name of the scope of its blend shapes.
    pub shapes: String,
    pub surface: Surface,
    pub skin: Skin,
    /// With their indices among the rig's shapes, rising. Several may have one index.
    pub morphs: Vec<(usize, Morph)>,
    /// For each set of parts that cover it on some agent, the name of what is left, unless nothing is.
    pub cuts: BTreeMap<Vec<usize>, Option<String>>,
}

/// A body, and the names of its pieces on the stage.
pub struct Rig<'a> {
    pub body: &'a Body,
    pub name: String,
    /// By their levels, and their indices in the body.
    pub parts: BTreeMap<(usize, usize), RigPart>,
    pub bindings: Bindings<'a>,
    /// Beside the materials: whether agents draw its colour.
    pub is_drawn: Vec<bool>,
    /// Beside the body's morph names, and then beside the bodies of its cast: the tokens that each drives, at least one.
    pub shape_names: Vec<Vec<String>>,
    /// For each level, and beside those: how far each moves any point at a weight of 1.
    pub reaches: [Vec<f32>; LEVELS],
    /// The body's own USD, if that is referenced.
    pub asset: Option<Asset<'a>>,
    pub is_dual: bool,
    /// Each model_from_joint at rest.
    pub rest: Vec<Rigid>,
    pub space: StageSpace,
}

/// What agents ask of a part at a level.
#[derive(Default)]
struct Wants {
    /// The bodies that they are blended toward.
    blends: BTreeSet<u16>,
    coverers: BTreeSet<Vec<usize>>,
}

impl<'a> Rig<'a> {
    /// The rig of some agents, who have one body. There is at least one.
    pub fn new(crowd: &'a Crowd, agents: &[Framing], name: String, asset: Option<Asset<'a>>) -> Self {
        let (cast, body, roster) = (crowd.cast(agents[0].id), &crowd.member(agents[0].id).body, crowd.roster());
        let mut wants: BTreeMap<(usize, usize), Wants> = BTreeMap::new();
        for agent in agents.iter().filter(|agent| !agent.is_instanced) {
            let worn: Vec<_> = crowd.look_of(agent.id).parts().collect();
            for &part in &worn {
                let own = wants.entry((agent.level, part)).or_default();
                own.blends.extend(roster.agents[agent.id.index()].blend.map(|blend| blend.0));
                own.coverers.insert(body.parts()[part].coverers(&worn));
            }
        }
        let meshes: Vec<_> =
            wants.par_iter().map(|(&(level, part), _)| body.parts()[part].skinned(level, body.morph_names())).collect();
        let is_ours = |mesh: &&Mesh| asset.as_ref().is_none_or(|asset| asset.prim_of(mesh).is_none());
        let bindings = Bindings::new(
            &body.materials,
            format!("/World/Materials/{name}"),
            meshes.iter().map(|it| &it.mesh).filter(is_ours),
        );
        let toward: Vec<_> = cast.members.iter().map(|other| format!("toward_{}", other.body.name)).collect();
        let files = asset.as_ref().map_or(&[][..], |asset| &asset.origin.shapes);
        let all = || body.morph_names().iter().chain(&toward).map(String::as_str);
        let tokens = |(name, legal): (&str, String)| {
            let own: Vec<_> = files.iter().filter(|shape| shape[0] == name).map(|shape| shape[1].clone()).collect();
            if own.is_empty() { vec![legal] } else { own }
        };
        let taken: Vec<_> = files.iter().map(|shape| shape[1].as_str()).collect();
        let shape_names: Vec<_> = all().zip(identifiers(all(), &taken)).map(tokens).collect();
        let taken: Vec<_> =
            asset.iter().flat_map(Asset::children).chain([SKELETON, ANIMATION, OWN_MATERIALS]).collect();
        let part_names = identifiers(body.parts().iter().map(|part| part.name()), &taken);
        let one = |((&(level, part), wants), SkinnedMesh { mesh, skin, morphs }): ((_, &Wants), _)| {
            let (source, name_there): (&walla_rig::Part, &String) = (&body.parts()[part], &part_names[part]);
            let index = |morph: &Morph| body.morph_names().iter().position(|name| *name == morph.name);
            let morphs = morphs.into_iter().filter_map(|morph| Some((index(&morph)?, morph)));
            let blends = wants.blends.iter().filter_map(|&other| {
                let toward = cast.members[usize::from(other)].body.counterpart(body, part)?;
                Some((blend_shape(body, other), source.morph_toward(toward, level)))
            });
            let cut = |(by, number): (&Vec<usize>, usize)| {
                let hidden = if level == 0 { Vec::new() } else { source.hidden(level, by) };
                let is_left = hidden.iter().filter(|&&hidden| hidden).count() < mesh.triangles.len();
                (by.clone(), is_left.then(|| if by.is_empty() { "Whole".into() } else { format!("Cut_{number}") }))
            };
            let part_there = RigPart {
                name: name_there.clone(),
                path: format!("/World/Rigs/{name}/Level_{level}/{name_there}"),
                shapes: format!("{name_there}_{level}"),
                cuts: wants.coverers.iter().zip(0..).map(cut).collect(),
                morphs: morphs.chain(blends).filter(|morph| !morph.1.vertices.is_empty()).collect(),
                surface: Surface::new(mesh, level, &bindings),
                skin,
            };
            ((level, part), part_there)
        };
        let parts: BTreeMap<_, _> = wants.iter().zip(meshes).collect::<Vec<_>>().into_par_iter().map(one).collect();
        let mut reaches = [(); LEVELS].map(|()| vec![0.0f32; shape_names.len()]);
        for (&(level, _), part) in &parts {
            for (shape, morph) in &part.morphs {
                let reach = &mut reaches[level][*shape];
                *reach = morph.position_offsets.iter().fold(*reach, |most, offset| most.max(offset.length()));
            }
        }
        let plays = |group: &&walla_crowd::Group| agents.iter().any(|agent| group.agents.contains(&agent.id.0));
        let drawn: Vec<_> = roster.groups.iter().filter(plays).flat_map(|group| &group.palettes).collect();
        let is_drawn = |name: &String| drawn.iter().any(|palette| palette.material == *name);
        Self {
            body,
            name,
            parts,
            bindings,
            is_drawn: body.materials.iter().map(|own| is_drawn(&own.name)).collect(),
            shape_names,
            reaches,
            asset,
            is_dual: cast.wardrobe.is_dual,
            rest: body.skeleton.rest_model(),
            space: StageSpace::new(roster.space),
        }
    }

    pub fn path(&self) -> String {
        format!("/World/Rigs/{}", self.name)
    }

    /// The primvar that holds the colour which an agent drew for a material.
    pub fn color_primvar(&self, material: usize) -> String {
        walla_host::color_primvar(&self.body.materials[material].name)
    }

    /// An agent's parts at a level, in the body's order, each with its index and the parts that cover it.
    pub fn worn(&self, crowd: &Crowd, agent: AgentId, level: usize) -> Vec<(usize, &RigPart, Vec<usize>)> {
        let worn: Vec<_> = crowd.look_of(agent).parts().collect();
        let own = |&part: &usize| (part, &self.parts[&(level, part)], self.body.parts()[part].coverers(&worn));
        let mut all: Vec<_> = worn.iter().map(own).filter(|(_, part, by)| part.cuts[by].is_some()).collect();
        all.sort_by_key(|own| own.0);
        all
    }

    /// The agent_from_joint that skin an agent at a moment if it has the body's own bind pose.
    pub fn as_modelled(&self, own: &Performance, moment: &Moment) -> Vec<Rigid> {
        own.agent_from_rest(moment).zip(&self.rest).map(|(moved, &rest)| moved * rest).collect()
    }

    /// What an animation holds for a pose of agent_from_joint. Each rotation has the sign that is nearer to rest.
    pub fn local_pose(&self, joints: Vec<Rigid>) -> Vec<Rigid> {
        if let Some(asset) = &self.asset {
            return asset.local_pose(&joints, &self.rest);
        }
        let mut local = local_pose(joints, &self.body.skeleton, self.space);
        for (own, joint) in local.iter_mut().zip(self.body.skeleton.joints()) {
            own.rotation = follow(&mut self.space.joint(joint.rest, joint.parent.is_none()).rotation, own.rotation);
        }
        local
    }
}
