//! What each agent wears at each level of detail, put on the GPU when it is first seen so.
//!
//! Bodies share their parts' triangles, so a batch draws one piece of a part on all who wear it, whatever their body.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use eframe::wgpu;
use foldhash::{HashMap, HashMapExt};
use glam::Vec3;
use rayon::prelude::*;
use walla_base::Result;
use walla_crowd::{AgentId, Crowd};
use walla_geom::MeshPiece;
use walla_rig::{Body, LEVELS};

use super::Kit;
use super::pool::{Pool, Word, halves};
use super::shapes::{self, Slots};
use super::textures::Film;

/// One body of one cast.
pub struct Player {
    pub cast: usize,
    pub member: usize,
    pub slots: Slots,
    /// Beside its materials.
    films: Vec<Arc<Film>>,
}

/// Triangles that are drawn together.
pub struct Batch {
    pub indices: wgpu::Buffer,
    pub range: Range<u32>,
    pub film: Arc<Film>,
}

/// A player's part at a level, and any other player that it is blended toward.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct CutKey {
    player: usize,
    part: usize,
    level: usize,
    toward: Option<usize>,
}

/// Where one is in the pool. One that is toward another player has only the way there, as its `shape`.
#[derive(Default)]
struct Cut {
    shape: u32,
    /// With the words for each vertex.
    topology: (u32, u32),
    /// Each with its batch.
    pieces: Vec<(MeshPiece, u32)>,
}

/// A piece on an agent, before it has its place in the pool.
struct Fitted {
    batch: u32,
    words: [Word; 3],
    hidden: Vec<Word>,
}

pub struct Wardrobe {
    /// The members of each cast in turn.
    pub players: Vec<Player>,
    /// For each agent.
    pub player_of: Vec<u32>,
    pub batches: Vec<Batch>,
    /// By the player who holds the topology, and the piece and its film.
    batch_of: HashMap<(CutKey, usize, usize), u32>,
    topologies: HashMap<CutKey, ((u32, u32), wgpu::Buffer)>,
    cuts: HashMap<CutKey, Cut>,
    /// Each piece that is worn: its batch, and its place in the pool.
    wears: Vec<[u32; 2]>,
    /// For each level, each agent's run of those, or `None` until it is seen at that level.
    outfits: [Vec<Option<[u32; 2]>>; LEVELS],
    /// For each agent that has been seen, where the weights of its look's morphs are.
    pub weights: Vec<u32>,
}

impl Player {
    pub fn body<'a>(&self, crowd: &'a Crowd) -> &'a Body {
        &crowd.casts()[self.cast].1.members[self.member].body
    }
}

impl Wardrobe {
    pub fn new(kit: &Kit, crowd: &Crowd) -> Result<Self> {
        let casts = crowd.casts().iter().enumerate();
        let members: Vec<_> =
            casts.flat_map(|(cast, own)| own.1.members.iter().enumerate().map(move |it| (cast, it))).collect();
        let index = |own: &walla_crowd::Agent| {
            members.partition_point(|it| it.0 < own.cast.into()) as u32 + u32::from(own.member)
        };
        let player_of: Vec<u32> = crowd.roster().agents.iter().map(index).collect();
        let mut held: Vec<_> = members.iter().map(|(_, (_, own))| vec![false; own.body.morph_names().len()]).collect();
        for (agent, &player) in crowd.agents().zip(&player_of) {
            crowd.look_of(agent).morphs().for_each(|(morph, _)| held[player as usize][morph] = true);
        }
        let player = |(&(cast, (member, own)), held): (&(_, (_, &walla_crowd::Member)), Vec<bool>)| {
            let films = own.body.materials.iter().map(|material| kit.textures.of(material)).collect::<Result<_>>()?;
            Ok(Player { cast, member, slots: Slots::new(&held), films })
        };
        Ok(Self {
            players: members.iter().zip(held).map(player).collect::<Result<_>>()?,
            batches: Vec::new(),
            batch_of: HashMap::new(),
            topologies: HashMap::new(),
            cuts: HashMap::new(),
            wears: Vec::new(),
            outfits: std::array::from_fn(|_| vec![None; player_of.len()]),
            weights: vec![0; player_of.len()],
            player_of,
        })
    }

    /// For when the pool is cleared.
    pub fn forget(&mut self) {
        (self.batches, self.batch_of, self.topologies, self.cuts, self.wears) = Default::default();
        self.outfits.iter_mut().for_each(|all| all.fill(None));
        self.weights.fill(0);
    }

    /// The batch of each piece that an agent wears, and its place in the pool.
    #[inline]
    pub fn outfit(&self, agent: AgentId, level: usize) -> Option<&[[u32; 2]]> {
        self.outfits[level][agent.index()].map(|[start, end]| &self.wears[start as usize..end as usize])
    }

    /// The cuts of an agent's look at a level, each with any that it is blended by.
    fn keys(&self, crowd: &Crowd, (agent, level): (AgentId, usize)) -> impl Iterator<Item = (CutKey, Option<CutKey>)> {
        let (player, own) = (self.player_of[agent.index()] as usize, crowd.roster().agents[agent.index()]);
        let toward = own.blend.map(|(other, _)| player - usize::from(own.member) + usize::from(other));
        let key = move |part: usize| CutKey { player, part, level, toward: None };
        crowd.look_of(agent).parts().map(move |part| (key(part), toward.map(|_| CutKey { toward, ..key(part) })))
    }

    /// Gives some agents their outfits at a level each.
    pub fn dress(&mut self, (kit, crowd): (&Kit, &Crowd), bare: &[(AgentId, usize)], pool: &mut Pool) {
        let keys =
            bare.par_iter().flat_map_iter(|&own| self.keys(crowd, own).flat_map(|(own, toward)| [Some(own), toward]));
        let missing: BTreeSet<CutKey> = keys.flatten().filter(|key| !self.cuts.contains_key(key)).collect();
        self.cut((kit, crowd), missing, pool);
        let fitted: Vec<_> = bare.par_iter().map(|&own| self.fit(crowd, own)).collect();
        for (&(agent, level), pieces) in bare.iter().zip(fitted) {
            let start = self.wears.len() as u32;
            for Fitted { batch, mut words, hidden } in pieces {
                words[1][2] = pool.push(&hidden);
                self.wears.push([batch, pool.push(&words)]);
            }
            self.outfits[level][agent.index()] = Some([start, self.wears.len() as u32]);
            if self.weights[agent.index()] == 0 {
                let slots = &self.players[self.player_of[agent.index()] as usize].slots;
                let mut weights = vec![[0; 4]; slots.held.div_ceil(4)];
                slots.weigh(crowd.look_of(agent).morphs(), &mut weights);
                self.weights[agent.index()] = pool.push(&weights);
            }
        }
    }

    fn cut(&mut self, (kit, crowd): (&Kit, &Crowd), keys: BTreeSet<CutKey>, pool: &mut Pool) {
        let made = keys.into_par_iter().map(|key| {
            let (player, body) = (&self.players[key.player], self.players[key.player].body(crowd));
            let part = &body.parts()[key.part];
            if let Some(other) = key.toward {
                let other = self.players[other].body(crowd).counterpart(body, key.part);
                return (key, other.map_or(Vec::new(), |it| shapes::toward(&part.morph_toward(it, key.level))), None);
            }
            let skinned = part.skinned(key.level, body.morph_names());
            (key, shapes::shape(&skinned, body.morph_names(), &player.slots), Some(skinned))
        });
        for (key, shape, skinned) in made.collect::<Vec<_>>() {
            let mut cut = Cut { shape: pool.push(&shape), ..Cut::default() };
            if let Some(skinned) = skinned.filter(|own| !own.mesh.triangles.is_empty()) {
                let player = &self.players[key.player];
                let (member, part) = player.body(crowd).parts()[key.part].lender().unwrap_or((player.member, key.part));
                let holder = CutKey { player: key.player - player.member + member, part, ..key };
                let (topology, indices) = self.topologies.entry(holder).or_insert_with(|| {
                    let (words, stride) = shapes::topology(&skinned);
                    ((pool.push(&words), stride), kit.gpu.buffer_of(&skinned.mesh.triangles, wgpu::BufferUsages::INDEX))
                });
                cut.topology = *topology;
                for (at, piece) in skinned.mesh.pieces.into_iter().enumerate().filter(|own| !own.1.triangles.is_empty())
                {
                    let film = &player.films[piece.material as usize];
                    let batch = *self.batch_of.entry((holder, at, Arc::as_ptr(film).addr())).or_insert_with(|| {
                        let range = 3 * piece.triangles.start..3 * piece.triangles.end;
                        self.batches.push(Batch { indices: indices.clone(), range, film: film.clone() });
                        self.batches.len() as u32 - 1
                    });
                    cut.pieces.push((piece, batch));
                }
            }
            self.cuts.insert(key, cut);
        }
    }

    fn fit(&self, crowd: &Crowd, (agent, level): (AgentId, usize)) -> Vec<Fitted> {
        let (look, mut all) = (crowd.look_of(agent), Vec::new());
        let (body, worn, share) =
            (&look.member.body, look.parts().collect::<Vec<_>>(), look.toward.map_or(0.0, |own| own.1));
        for (key, toward) in self.keys(crowd, (agent, level)) {
            let (Cut { shape, topology, pieces }, hidden) =
                (&self.cuts[&key], body.parts()[key.part].hidden(level, &worn));
            for (piece, batch) in pieces {
                let hidden =
                    hidden.get(piece.triangles.start as usize..piece.triangles.end as usize).unwrap_or_default();
                if !hidden.is_empty() && !hidden.contains(&false) {
                    continue;
                }
                let material = &body.materials[piece.material as usize];
                let (color, Vec3 { x, y, z }) =
                    (crowd.base_color(agent, piece.material as usize), material.even_emission());
                // The image that would scale it is not drawn, and few surfaces are all metal.
                let metallic = if material.roughness_metallic_texture.is_some() { 0.0 } else { material.metallic };
                let words = [
                    [agent.0, *shape, toward.map_or(0, |key| self.cuts[&key].shape), share.to_bits()],
                    [topology.0, topology.1, 0, look.wardrobe.is_dual.into()],
                    [halves(color.x, color.y), halves(color.z, material.roughness), halves(x, y), halves(z, metallic)],
                ];
                all.push(Fitted { batch: *batch, words, hidden: shapes::hidden(hidden) });
            }
        }
        all
    }
}
