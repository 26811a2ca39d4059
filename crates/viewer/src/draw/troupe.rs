//! A crowd made ready for one frame: who is seen, at which level of detail, in which pose, and in which batches.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use eframe::wgpu;
use glam::{Quat, Vec3};
use rayon::prelude::*;
use walla_base::{Diagnostic, Interval, Result, Time};
use walla_crowd::{AgentId, Crowd, Pose};
use walla_rig::LEVELS;

use super::cascades::Cascades;
use super::pool::{Pool, Word};
use super::poses::{SharedPoses, write_joints};
use super::queue::Queue;
use super::wardrobe::Wardrobe;
use super::{Framing, Kit, Live};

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
    /// Its shared poses, and how far they are lowered.
    moments: [u32; 2],
    sunk: f32,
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
    pub queue: Queue,
    /// Of the placements.
    pub(super) buffer: wgpu::Buffer,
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
        Ok(Self {
            shared: SharedPoses::new(&crowd, &wardrobe.players),
            statures: crowd.agents().map(stature).collect(),
            placements: vec![Placement::default(); count],
            buffer: kit.gpu.buffer(count * size_of::<Placement>(), wgpu::BufferUsages::STORAGE),
            found: vec![None; count],
            seen: Vec::new(),
            exact: 0,
            own_poses: Vec::new(),
            queue: Queue::new(&kit.gpu),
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
            let cascades = Cascades::new(&framing.eye, to_sun, &self.seen);
            let (mut own_poses, rooms) = (std::mem::take(&mut self.own_poses), self.place());
            self.mark(framing);
            let Self { crowd, seen, wardrobe, queue, buffer, placements, .. } = self;
            let send = || {
                queue.fill(&kit.gpu, (seen, wardrobe), &cascades);
                kit.gpu.refill(buffer, placements);
            };
            rayon::join(send, || pose((crowd, time, &framing.live), (seen, wardrobe), &rooms, &mut own_poses));
            self.pool.send(&kit.gpu, &own_poses);
            self.own_poses = own_poses;
            Ok(cascades)
        })
    }

    fn survey(&mut self, Framing { eye, detail, live, .. }: &Framing, time: Time, to_sun: Vec3) {
        let (sides, allowed, half_shadow) = (eye.sides(), detail * eye.pixel(), 0.5 / to_sun.y.max(LOW_SUN));
        let look = |scratch: &mut Pose, (at, placement): (usize, &mut Placement)| {
            let (agent, Stature { scale, height, mut radius }) = (AgentId(at as u32), self.statures[at]);
            let (mut sketch, live) =
                (self.crowd.sketch(agent, time, scratch)?, live.iter().find(|own| own.agent == agent));
            live.into_iter()
                .for_each(|own| (sketch.position, sketch.rotation) = (own.position.as_dvec3(), own.rotation));
            let position = (sketch.position - eye.view.position).as_vec3();
            let mut middle = position + Vec3::Y * (0.5 * height.0);
            if let Some(own) = live {
                middle = own.middle - eye.position();
            } else if sketch.is_keyed {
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
                urgency: live.map_or(height.0 / distance * if sketch.departs { DEPARTING } else { 1.0 }, |_| f32::MAX),
                sunk: sketch.sunk * scale,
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
        (self.seen, self.exact) = Default::default();
        Err(too_much())
    }

    /// Tells each placement where its poses are. Gives the words of each pose of an agent's own.
    fn place(&mut self) -> Vec<[usize; 2]> {
        let (rooms, mut at): (Vec<_>, _) =
            (self.seen[..self.exact].iter().map(|seen| self.own_words(seen)).collect(), self.pool.end() as u32);
        for (rank, seen) in self.seen.iter().enumerate() {
            let placement = &mut self.placements[seen.agent.index()];
            placement.level = seen.level as u32;
            if let Some(&[joints, all]) = rooms.get(rank) {
                (placement.poses, placement.weights, placement.blend) = ([at; 2], at + joints as u32, 1.0);
                (placement.is_exact, placement.scale) = (1, self.statures[seen.agent.index()].scale);
                at += all as u32;
            } else {
                placement.poses = seen.moments.map(|moment| self.shared.places[moment as usize]);
                placement.position -= placement.rotation * Vec3::Y * seen.sunk;
                placement.weights = self.wardrobe.weights[seen.agent.index()];
            }
        }
        rooms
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

    pub fn group(&self, kit: &Kit) -> wgpu::BindGroup {
        kit.gpu.bind(&kit.layouts[1], [&self.pool.buffer, &self.buffer].map(wgpu::Buffer::as_entire_binding))
    }
}

/// Writes the joints and the morphs' weights of the first who are seen, one after another.
fn pose(
    (crowd, time, live): (&Crowd, Time, &[Live]),
    (seen, wardrobe): (&[Seen], &Wardrobe),
    rooms: &[[usize; 2]],
    mut words: &mut [Word],
) {
    let rooms: Vec<_> =
        rooms.iter().filter_map(|&[joints, all]| Some(words.split_off_mut(..all)?.split_at_mut(joints))).collect();
    rooms.into_par_iter().zip(seen).with_min_len(16).for_each_init(Pose::default, |pose, ((joints, weights), seen)| {
        match live.iter().find(|own| own.agent == seen.agent) {
            Some(own) => crowd.perform(seen.agent, time, &own.performance, pose),
            None => crowd.pose_for_level(seen.agent, time, seen.level, pose),
        }
        write_joints(pose, crowd.cast(seen.agent).wardrobe.is_dual, joints);
        weights.fill([0; 4]);
        wardrobe.players[wardrobe.player_of[seen.agent.index()] as usize]
            .slots
            .weigh(pose.morphs.iter().copied(), weights);
    });
}

fn too_much() -> walla_base::Error {
    let hint = "view fewer agents, as with --with group.NAME.count=1000, or use `walla render --draft`";
    Diagnostic::error("this crowd does not fit in the GPU's memory").hint(hint).into()
}
