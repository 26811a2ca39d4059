//! A crowd made ready for one frame: who is seen, at which level of detail, in which pose, and in which batches.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use eframe::wgpu;
use glam::{Quat, Vec3};
use rayon::prelude::*;
use walla_base::{Diagnostic, Interval, Result, Time};
use walla_crowd::{AgentId, Crowd, Pose};
use walla_rig::LEVELS;

use super::cascades::{BANDS, Cascades};
use super::pool::{Pool, Word};
use super::poses::{SharedPoses, write_joints};
use super::wardrobe::Wardrobe;
use super::{Framing, Kit};

/// One who rides or has layers would show a shared pose as much as one who is this many times as near.
const DEPARTING: f32 = 8.0;
/// With the sun lower than this sine, shadows are taken to grow no longer.
const LOW_SUN: f32 = 0.15;

/// So many agents are sketched together.
const CHUNK: usize = 64;

/// As in skin.wgsl.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Placement {
    rotation: Quat,
    position: Vec3,
    scale: f32,
    poses: [u32; 2],
    blend: f32,
    weights: u32,
    is_exact: u32,
    is_selected: u32,
    level: u32,
    height: f32,
}

/// An agent who is in the picture, or whose shadow may be.
#[derive(Clone, Copy)]
pub struct Seen {
    pub agent: AgentId,
    /// Of a ball that holds it, in the world.
    pub middle: Vec3,
    pub radius: f32,
    pub distance: f32,
    pub level: usize,
    /// How much its own pose matters.
    urgency: f32,
    /// Its shared poses.
    moments: [u32; 2],
}

/// What stays the same of an agent. Metres.
#[derive(Clone, Copy)]
struct Stature {
    scale: f32,
    /// Its look's height, and that over its body's.
    height: (f32, f32),
    radius: f32,
}

pub struct Troupe {
    crowd: Arc<Crowd>,
    pub pool: Pool,
    pub wardrobe: Wardrobe,
    shared: SharedPoses,
    statures: Vec<Stature>,
    /// For each player.
    level_errors: Vec<[f32; LEVELS]>,
    placements: Vec<Placement>,
    /// Beside those.
    found: Vec<Option<Seen>>,
    /// Those with poses of their own come first.
    pub seen: Vec<Seen>,
    pub exact: usize,
    /// Their joints and morph weights.
    own_poses: Vec<Word>,
    /// The wears to draw, by batch and then by band, and where each such run ends.
    instances: Vec<u32>,
    ends: Vec<u32>,
    /// The placements, and the instances.
    pub(super) buffers: [wgpu::Buffer; 2],
}

impl Troupe {
    pub fn new(kit: &Kit, crowd: Arc<Crowd>) -> Result<Self> {
        let (pool, count) = (Pool::new(&kit.gpu), crowd.agents().len());
        if count * size_of::<Placement>() > pool.room * size_of::<Word>() {
            return Err(too_much());
        }
        let wardrobe = Wardrobe::new(kit, &crowd)?;
        let members = wardrobe.players.iter().map(|own| &crowd.casts()[own.cast].1.members[own.member]);
        let (girths, level_errors): (Vec<_>, _) =
            members.map(|own| (own.girth(), std::array::from_fn(|level| own.body.level_error(level)))).unzip();
        let stature = |agent: AgentId| {
            let (look, scale) = (crowd.look_of(agent), crowd.roster().agents[agent.index()].scale);
            let (height, girth) =
                (look.measure(|body| body.height), girths[wardrobe.player_of[agent.index()] as usize]);
            Stature { scale, height: (height * scale, height / look.member.height), radius: 0.55 * girth * scale }
        };
        let usages = [wgpu::BufferUsages::STORAGE, wgpu::BufferUsages::VERTEX];
        Ok(Self {
            shared: SharedPoses::new(&crowd, &wardrobe.players),
            statures: crowd.agents().map(stature).collect(),
            placements: vec![Placement::default(); count],
            buffers: usages.map(|usage| kit.gpu.buffer(count * size_of::<Placement>(), usage)),
            found: vec![None; count],
            seen: Vec::new(),
            exact: 0,
            own_poses: Vec::new(),
            instances: Vec::new(),
            ends: Vec::new(),
            crowd,
            pool,
            wardrobe,
            level_errors,
        })
    }

    /// Does all that the CPU has to for a frame, and gives the cascades that it has sorted the crowd into.
    pub fn prepare(&mut self, kit: &Kit, framing: &Framing, to_sun: Vec3) -> Result<Cascades> {
        let time = self.crowd.roster().clock.rate.time(framing.frame);
        kit.threads.install(|| {
            self.survey(framing, time, to_sun);
            self.make_room(kit, framing.exact)?;
            self.pose(time);
            self.mark(framing);
            let cascades = Cascades::new(&framing.eye, to_sun, &self.seen);
            self.sort(&cascades);
            self.pool.send(&kit.gpu, &self.own_poses);
            kit.gpu.refill(&mut self.buffers[0], &self.placements);
            kit.gpu.refill(&mut self.buffers[1], &self.instances);
            Ok(cascades)
        })
    }

    fn survey(&mut self, Framing { eye, detail, .. }: &Framing, time: Time, to_sun: Vec3) {
        let (sides, allowed, half_shadow) = (eye.sides(), detail * eye.pixel(), 0.5 / to_sun.y.max(LOW_SUN));
        let look = |scratch: &mut Pose, (at, placement): (usize, &mut Placement)| {
            let (agent, Stature { scale, height, mut radius }) = (AgentId(at as u32), self.statures[at]);
            let sketch = self.crowd.sketch(agent, time, scratch)?;
            let position = (sketch.position - eye.view.position).as_vec3();
            let mut middle = position + Vec3::Y * (0.5 * height.0);
            if sketch.is_keyed {
                let bounds = self.crowd.bounds(agent, Interval::at(time));
                (middle, radius) = (bounds.centre() - eye.position(), radius.max(0.5 * bounds.size().length()));
            }
            let (shadow, distance) = (half_shadow * height.0, middle.length());
            sides.iter().all(|side| side.dot(middle - to_sun * shadow) > -radius - shadow).then_some(())?;
            let (player, allowed) =
                (self.wardrobe.player_of[at] as usize, allowed * (distance - 0.25 * radius) / scale);
            let level = self.level_errors[player].iter().rposition(|&error| error < allowed).unwrap_or(0);
            let (rotation, blend, scale) = (sketch.rotation, sketch.blend, scale * height.1);
            *placement =
                Placement { rotation, position, scale, blend, height: height.0 / scale, ..Placement::default() };
            Some(Seen {
                agent,
                middle: middle + eye.position(),
                radius,
                distance,
                level,
                urgency: height.0 / distance * if sketch.departs { DEPARTING } else { 1.0 },
                moments: sketch.clips.map(|at| self.shared.moment(player, at)),
            })
        };
        let some = |scratch: &mut Pose,
                    (chunk, (placements, found)): (usize, (&mut [Placement], &mut [Option<Seen>]))| {
            let first = chunk * CHUNK;
            self.crowd.fetch_sketches(first as u32..(first + placements.len()) as u32, time);
            found.iter_mut().zip((first..).zip(placements)).for_each(|(found, own)| *found = look(scratch, own));
        };
        let all = self.placements.par_chunks_mut(CHUNK).zip(self.found.par_chunks_mut(CHUNK));
        all.enumerate().for_each_init(Pose::default, some);
        self.seen.clear();
        self.seen.extend(self.found.iter().flatten());
    }

    /// The words of an agent's own pose: those of its joints, and those of all.
    fn own_words(&self, seen: &Seen) -> [usize; 2] {
        let body = &self.crowd.member(seen.agent).body;
        [0, body.morph_names().len().div_ceil(4)].map(|more| 2 * body.skeleton.len() + more)
    }

    /// Puts what is seen in the pool. If that is full it starts again, and if one frame fills it, detail is given up.
    fn make_room(&mut self, kit: &Kit, exact: usize) -> Result<()> {
        self.exact = exact.min(self.seen.len());
        for least in [0].into_iter().chain(0..LEVELS) {
            if self.exact < self.seen.len() {
                self.seen.select_nth_unstable_by(self.exact, |a, b| b.urgency.total_cmp(&a.urgency));
            }
            self.seen.iter_mut().for_each(|seen| seen.level = seen.level.max(least));
            let all = self.seen.iter().map(|seen| (seen.agent, seen.level));
            let bare: Vec<_> = all.filter(|&(agent, level)| self.wardrobe.outfit(agent, level).is_none()).collect();
            self.wardrobe.dress((kit, &self.crowd), &bare, &mut self.pool);
            let moments = self.seen[self.exact..].iter().flat_map(|seen| seen.moments);
            self.shared.add((&self.crowd, &self.wardrobe.players), moments, &mut self.pool);
            let words: usize = self.seen[..self.exact].iter().map(|seen| self.own_words(seen)[1]).sum();
            if self.pool.end() + words <= self.pool.room {
                self.own_poses.resize(words, [0; 4]);
                return Ok(());
            }
            if words > self.pool.room / 3 {
                self.exact = self.exact * (self.pool.room / 3) / words;
            }
            self.pool.clear();
            self.wardrobe.forget();
            self.shared.places.fill(0);
        }
        self.seen.clear();
        Err(too_much())
    }

    fn pose(&mut self, time: Time) {
        let (mut own_poses, mut at) = (std::mem::take(&mut self.own_poses), self.pool.end() as u32);
        let (mut left, mut rooms) = (&mut own_poses[..], Vec::with_capacity(self.exact));
        for (rank, seen) in self.seen.iter().enumerate() {
            let words = (rank < self.exact).then(|| self.own_words(seen));
            let placement = &mut self.placements[seen.agent.index()];
            placement.level = seen.level as u32;
            if let Some([joints, all]) = words {
                (placement.poses, placement.weights, placement.blend) = ([at; 2], at + joints as u32, 1.0);
                (placement.is_exact, placement.scale) = (1, self.statures[seen.agent.index()].scale);
                rooms.extend(left.split_off_mut(..all).map(|room| room.split_at_mut(joints)));
                at += all as u32;
            } else {
                placement.poses = seen.moments.map(|moment| self.shared.places[moment as usize]);
                placement.weights = self.wardrobe.weights[seen.agent.index()];
            }
        }
        let all = rooms.into_par_iter().zip(&self.seen[..self.exact]).with_min_len(16);
        all.for_each_init(Pose::default, |pose, ((joints, weights), seen)| {
            self.crowd.pose_for_level(seen.agent, time, seen.level, pose);
            write_joints(pose, self.crowd.cast(seen.agent).wardrobe.is_dual, joints);
            weights.fill([0; 4]);
            let player = &self.wardrobe.players[self.wardrobe.player_of[seen.agent.index()] as usize];
            player.slots.weigh(pose.morphs.iter().copied(), weights);
        });
        self.own_poses = own_poses;
    }

    /// Shows who is selected, and where a gesture is taking them.
    fn mark(&mut self, framing: &Framing) {
        framing.selection.iter().for_each(|agent| self.placements[agent.index()].is_selected = 1);
        let Some(nudge) = &framing.nudge else { return };
        for agent in nudge.agents.iter() {
            let placement = &mut self.placements[agent.index()];
            placement.position += nudge.shift;
            placement.rotation = Quat::from_rotation_y(nudge.turn) * placement.rotation;
        }
    }

    fn sort(&mut self, cascades: &Cascades) {
        let wears = |seen: &Seen| {
            let (band, outfit) = (cascades.band(seen.distance), self.wardrobe.outfit(seen.agent, seen.level));
            outfit.unwrap_or_default().iter().map(move |&[batch, wear]| (batch as usize * BANDS + band, wear))
        };
        self.ends.clear();
        self.ends.resize(self.wardrobe.batches.len() * BANDS, 0);
        self.seen.iter().flat_map(wears).for_each(|(run, _)| self.ends[run] += 1);
        let count = self.ends.iter_mut().fold(0, |start, own| start + std::mem::replace(own, start));
        self.instances.resize(count as usize, 0);
        self.seen.iter().flat_map(wears).for_each(|(run, wear)| {
            self.instances[self.ends[run] as usize] = wear;
            self.ends[run] += 1;
        });
    }

    pub fn group(&self, kit: &Kit) -> wgpu::BindGroup {
        kit.gpu.bind(&kit.layouts[1], [&self.pool.buffer, &self.buffers[0]].map(wgpu::Buffer::as_entire_binding))
    }

    /// Draws those in some bands. Shadows need no films.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, bands: Range<usize>, has_films: bool) {
        pass.set_vertex_buffer(0, self.buffers[1].slice(..));
        let end = |run: usize| run.checked_sub(1).map_or(0, |run| self.ends[run]);
        for (at, batch) in self.wardrobe.batches.iter().enumerate() {
            let instances = end(at * BANDS + bands.start)..end(at * BANDS + bands.end);
            if !instances.is_empty() {
                if has_films {
                    pass.set_bind_group(2, &batch.film.group, &[]);
                }
                pass.set_index_buffer(batch.indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(batch.range.clone(), 0, instances);
            }
        }
    }
}

fn too_much() -> walla_base::Error {
    let hint = "view fewer agents, as with --with group.NAME.count=1000, or use `walla render --draft`";
    Diagnostic::error("this crowd does not fit in the GPU's memory").hint(hint).into()
}
