//! Agents that are not steered: riders, those who are attached to another's joint, and flyers.

use glam::Vec3;
use walla_anim::{ClipId, Motion, Playhead};
use walla_base::math::{direction_of, from_facing, heading_of, plan, raised, wrap_angle};
use walla_base::series::{rates, smooth};
use walla_base::{Diagnostic, Diagnostics, Place, Spread};
use walla_crowd::{AgentId, Carriage, Member, Recipe, RootKey, RootSpace, Roster, Span, Stretch, plant};
use walla_mocap::{Moves, Reel, STANDING_SPEED, find_joint};

use crate::spool::Past;
use crate::{Direction, Flight, Pool, Simulation, Troupe};

/// A rider's clip is put back in phase this often, as its rate is stored too coarsely to stay so. Seconds.
const PHASING_SECONDS: f32 = 1.5;
/// A handler thinks about their gait this often, and blends to another over this long. Seconds.
const GAIT_SECONDS: (f32, f32) = (0.5, 0.35);
/// The bell that takes a carrier's small swerves out of a handler's way. Seconds.
const HANDLER_SIGMA: f32 = 0.3;

/// What bears a group, other than its own steering.
#[derive(Clone, Debug)]
pub enum Aloft {
    /// Each rides the agent with its own number in an earlier group, which was named at a place.
    Ride(usize, Place),
    /// Each goes with a joint of that agent.
    Attach(Attachment),
    /// They follow a path in the air.
    Fly(Flight),
}

/// How a group is attached to another.
#[derive(Clone, Debug)]
pub struct Attachment {
    /// The index of an earlier group.
    pub carriers: usize,
    /// A name or a role.
    pub joint: String,
    /// Where that was written.
    pub place: Place,
    /// From the joint to the agent's root.
    pub offset: Vec3,
    /// Degrees to the carrier's left.
    pub heading: Spread,
    /// Whether they keep that place by walking.
    pub on_foot: bool,
    /// What they play if not.
    pub clips: Option<Pool>,
}

impl Aloft {
    /// The index of the group that carries this one.
    pub fn carriers(&self) -> Option<usize> {
        match self {
            Self::Ride(carriers, _) | Self::Attach(Attachment { carriers, .. }) => Some(*carriers),
            Self::Fly(_) => None,
        }
    }

    /// The clips that it names.
    pub fn pool(&mut self) -> Option<&mut Pool> {
        match self {
            Self::Ride(..) => None,
            Self::Attach(Attachment { clips, .. }) | Self::Fly(Flight { clips, .. }) => clips.as_mut(),
        }
    }
}

/// Reports each group that its carriers cannot carry.
pub(crate) fn check(direction: &Direction, troupes: &[Troupe], diagnostics: &mut Diagnostics) {
    for (group, troupe) in direction.groups.iter().zip(troupes) {
        let Some((aloft, index)) = group.aloft.as_ref().and_then(|aloft| Some((aloft, aloft.carriers()?))) else {
            continue;
        };
        let (name, carriers, bodies) = (&group.name, &direction.groups[index], &troupes[index].cast.members);
        let fault = |cause: String, place: &Place| Diagnostic::error(cause).at(place.clone());
        if group.count > carriers.count {
            let cause = format!("{name:?} has {} agents, and {:?} only {}", group.count, carriers.name, carriers.count);
            diagnostics.push(fault(cause, &group.place).hint("with no `count`, it has one for each"));
        }
        match aloft {
            Aloft::Ride(_, place) if bodies.iter().any(|body| body.fit.creature.is_none()) => {
                let error = fault(format!("{:?} are people, and only an animal can be ridden", carriers.name), place);
                diagnostics.push(error.hint("`attach` puts anyone on anyone's joint"));
            }
            Aloft::Ride(_, place) if troupe.cast.members.iter().any(|body| body.fit.creature.is_some()) => {
                let error = fault(format!("{name:?} are animals, and only a person can ride"), place);
                diagnostics.push(error.hint("`attach` puts anyone on anyone's joint"));
            }
            Aloft::Attach(Attachment { joint, place, on_foot, .. }) => {
                let found =
                    bodies.iter().try_for_each(|body| find_joint(&body.body.skeleton, &body.roles, joint).map(drop));
                diagnostics.keep(found.map_err(|error| error.or_at(place)));
                if *on_foot && (carriers.aloft.is_some() || carriers.on.is_some()) {
                    let cause =
                        format!("nobody can keep up with {:?} `on_foot`, as they are not on the ground", carriers.name);
                    diagnostics.push(fault(cause, place));
                }
            }
            _ => {}
        }
    }
}

/// One cycle from a time of the agent's own: drawn from a pool, or else from the idles.
fn drawn_cycle(
    pool: Option<&Pool>,
    rate: Spread,
    (troupe, group): (Troupe, &crate::GroupDirection),
    walker: &crate::walker::Walker,
) -> Span {
    let (cast, moves, random) = (troupe.cast, troupe.moves_of(walker.barred), walker.random);
    let allows = |&clip: &ClipId| !group.roll_call.bars(walker.barred, clip);
    let idles: Vec<_> = moves.reels.iter().filter(|reel| reel.chosen && reel.is_idle).collect();
    let idle = idles.get(random.named("idle").index(idles.len().max(1)));
    let idle = idle.map_or((ClipId(0), false), |reel| (reel.clip, reel.mirrored));
    let (clip, mirrored) =
        pool.and_then(|pool| pool.clips.draw_among(random.named("clip"), allows)).map_or(idle, |&clip| (clip, false));
    let seconds =
        if cast.motion[clip].looped { random.named("phase").unit() * cast.motion[clip].duration() } else { 0.0 };
    Span::new(0, 0, Playhead { clip, mirrored, seconds }, rate.draw(random.named("rate")) as f32)
}

/// A root that stays at one place in a carrier's space.
fn fixed(space: RootSpace, key: RootKey, (first_key, last_key): (i32, i32)) -> Vec<Stretch> {
    vec![Stretch { space, first_key, keys: vec![key; (last_key - first_key + 1) as usize] }]
}

impl Simulation<'_> {
    fn cycle(&self, agent: usize, pool: Option<&Pool>, rate: Spread) -> Span {
        let company = &self.companies[self.walkers[agent].group as usize];
        drawn_cycle(pool, rate, (company.troupe, company.group), &self.walkers[agent])
    }

    /// Those who are carried appear and leave with their carriers.
    pub(crate) fn share_fates(&mut self) {
        for (group, own) in self.direction.groups.iter().zip(&self.roster.groups) {
            let Some(carriers) = group.aloft.as_ref().and_then(Aloft::carriers) else { continue };
            for (agent, carrier) in own.agents.clone().zip(self.roster.groups[carriers].agents.clone()) {
                let (carrier, agent) = (self.roster.agents[carrier as usize], &mut self.roster.agents[agent as usize]);
                (agent.birth, agent.death) = (carrier.birth, carrier.death);
            }
        }
    }

    fn figure(&self, agent: usize) -> (Troupe<'_>, &Member, f32) {
        let (troupe, drawn) = (self.companies[self.walkers[agent].group as usize].troupe, &self.roster.agents[agent]);
        (troupe, &troupe.cast.members[usize::from(drawn.member)], drawn.scale)
    }

    /// Whoever an agent rides or is attached to.
    pub(crate) fn carrier(&self, agent: usize) -> Option<usize> {
        let group = self.roster.groups.partition_point(|group| group.agents.end as usize <= agent);
        let carriers = self.direction.groups[group].aloft.as_ref()?.carriers()?;
        Some(agent - (self.roster.groups[group].agents.start - self.roster.groups[carriers].agents.start) as usize)
    }

    /// The performance of an agent whose group is aloft.
    pub(crate) fn recipe_aloft(&self, agent: usize, aloft: &Aloft, past: &Past) -> Recipe {
        let (walker, clock, (troupe, _, scale)) = (&self.walkers[agent], &self.roster.clock, self.figure(agent));
        let (keys, random) = (Roster::keys(clock, self.roster.frames), walker.random);
        let carrier = self.carrier(agent).unwrap_or(agent);
        let mut recipe = match aloft {
            Aloft::Ride(..) => self.rider(agent, (carrier, self.recipe(carrier, past)), keys),
            Aloft::Attach(on) => {
                let heading = on.heading.draw(random.named("heading")).to_radians();
                let (_, body, size) = self.figure(carrier);
                let joint = find_joint(&body.body.skeleton, &body.roles, &on.joint).unwrap_or_default();
                if on.on_foot {
                    let offset = body.body.skeleton.rest_model()[joint.index()].translation * size + on.offset;
                    self.handler(agent, &self.recipe(carrier, past), (offset, heading as f32))
                } else {
                    let (space, key) =
                        (RootSpace::Joint(AgentId(carrier as u32), joint), RootKey::new(on.offset, heading as f32));
                    let span = self.cycle(agent, on.clips.as_ref(), Spread { low: 0.9, high: 1.1 });
                    Recipe { stretches: fixed(space, key, keys), spans: vec![span], ..Recipe::default() }
                }
            }
            Aloft::Fly(flight) => {
                // One size for all, so that the lanes of large and small bodies agree.
                let (group, first) = (self.companies[walker.group as usize].group, &troupe.cast.members[0]);
                let size = group.height.map_or(1.0, |height| height.high as f32 / first.height);
                let span = first.footprint.size().max_element() * size;
                let (track, carriage) = flight.track((walker.index_in_group, group.count), (span, random), clock, keys);
                let spans = vec![self.cycle(agent, flight.clips.as_ref(), flight.rate)];
                Recipe { stretches: vec![track], spans, carriage, ..Recipe::default() }
            }
        };
        let fit = troupe.cast.look(&self.roster.agents[agent], &[]).fit();
        plant(&mut recipe, &troupe.cast.motion, (&fit, scale), clock, troupe.ground);
        recipe
    }

    /// What a rider plays while its mount plays a span, and about where its root would be for that, in the mount's space.
    pub(crate) fn in_the_saddle(&self, agent: usize, (mount, span): (usize, Span)) -> (Span, Vec3) {
        let ((troupe, member, scale), (mounts, body, size)) = (self.figure(agent), self.figure(mount));
        let (motion, reel) = (&troupe.cast.motion, &mounts.moves.reels[Moves::reel_of(span.clip, false) as usize]);
        let clip = riding_clip(motion, reel)
            .map(|clip| Span::new(span.start, 0, Playhead { clip, ..Playhead::default() }, 1.0));
        let own = clip.unwrap_or_else(|| self.cycle(agent, None, Spread::exactly(1.0)));
        let (joint, offset) = seat_of(body);
        let seat = (body.body.skeleton.rest_model()[joint.index()].translation + offset) * size;
        (own, seat - Vec3::Y * member.fit.over_saddle(motion[own.clip].pelvis(0.0)) * scale)
    }

    /// A rider plays one cycle for each of the mount's, and changes with it.
    fn rider(&self, agent: usize, (mount, ridden): (usize, Recipe), keys: (i32, i32)) -> Recipe {
        let (clock, (troupe, ..)) = (&self.roster.clock, self.figure(agent));
        let (Troupe { cast, moves, .. }, body, size) = self.figure(mount);
        let ((joint, offset), motion, mut spans) = (seat_of(body), &troupe.cast.motion, Vec::new());
        for (at, span) in ridden.spans.iter().enumerate() {
            let Some(clip) = riding_clip(motion, &moves.reels[Moves::reel_of(span.clip, false) as usize]) else {
                break;
            };
            let ratio = motion[clip].duration() / cast.motion[span.clip].duration();
            let (end, every) = (
                ridden.spans.get(at + 1).map_or(keys.1 * clock.key_beats, |next| next.start),
                clock.beats(PHASING_SECONDS),
            );
            let later = (span.start + span.blend + every..end).step_by(every.max(1) as usize).map(|beat| (beat, 0));
            spans.extend([(span.start, span.blend)].into_iter().chain(later).map(|(beat, blend)| {
                let seconds = span.playhead(&cast.motion, clock, beat.into()).seconds * ratio;
                Span::new(beat, blend, Playhead { clip, mirrored: false, seconds }, span.pace() * ratio)
            }));
        }
        if spans.is_empty() {
            spans.push(self.cycle(agent, None, Spread { low: 0.9, high: 1.1 }));
        }
        let stretches = fixed(RootSpace::Joint(AgentId(mount as u32), joint), RootKey::new(offset * size, 0.0), keys);
        Recipe { stretches, spans, carriage: Carriage::riding(&ridden, clock), ..Recipe::default() }
    }

    /// Someone who walks at an offset from a carrier, and when that stands, turns by an angle from its heading.
    fn handler(&self, agent: usize, led: &Recipe, (offset, turn): (Vec3, f32)) -> Recipe {
        let (clock, (troupe, member, scale), track) = (&self.roster.clock, self.figure(agent), &led.stretches[0]);
        let (step, size, beat) = (clock.key_seconds(), member.fit.scale * scale, |at: usize| {
            (track.first_key + at as i32) * clock.key_beats
        });
        let beside = |at: usize| {
            let (root, heading) = track.root(clock, beat(at).into());
            let point = root.as_vec3() + raised(from_facing(direction_of(heading), plan(offset)), 0.0);
            let hit = troupe.ground.under(point, 0.5 + 0.5 * plan(offset).length());
            point.with_y(hit.map_or(point.y, |hit| hit.height)).extend(heading)
        };
        let way = smooth(&(0..track.keys.len().max(2)).map(beside).collect::<Vec<_>>(), HANDLER_SIGMA / step);
        let velocities: Vec<_> = rates(&way, step).into_iter().map(|rate| plan(rate.truncate())).collect();
        let key = |(at, velocity): (&glam::Vec4, &glam::Vec2)| {
            let facing = direction_of(at.w + turn) * (2.0 * STANDING_SPEED * size - velocity.length()).max(0.0) * 2.0;
            RootKey::new(at.truncate(), at.w + wrap_angle(heading_of(*velocity + facing) - at.w))
        };
        let keys = way.iter().zip(&velocities).map(key).collect();

        let (moves, every) = (troupe.moves, ((GAIT_SECONDS.0 / step) as usize).max(1));
        let idle = Span { start: beat(0), ..self.cycle(agent, None, Spread::exactly(1.0)) };
        let mut spans = vec![idle];
        for (speeds, at) in velocities.chunks(every).zip((0..).step_by(every)) {
            let speed = speeds.iter().map(|velocity| velocity.length()).sum::<f32>() / (speeds.len() as f32 * size);
            let (last, start) = (spans[spans.len() - 1], beat(at));
            let blend = if at == 0 { 0 } else { clock.beats(GAIT_SECONDS.1) };
            let now = last.playhead(&troupe.cast.motion, clock, start.into());
            let next =
                gait(moves, now, speed).map(|(at, rate)| Span::new(start, if at == now { 0 } else { blend }, at, rate));
            let reel = &moves.reels[Moves::reel_of(now.clip, now.mirrored) as usize];
            let rests = !reel.is_idle || reel.left(now.seconds) < 2.0 * GAIT_SECONDS.0;
            spans.extend(next.or(rests.then_some(Span { start, blend, ..idle })));
        }
        spans.drain(..usize::from(spans.get(1).is_some_and(|span| span.start == idle.start)));
        Recipe {
            stretches: vec![Stretch { first_key: track.first_key, keys, ..Stretch::default() }],
            spans,
            ..Recipe::default()
        }
    }
}

/// The joint that a mount is ridden on, and the way from that to the seat.
fn seat_of(mount: &Member) -> (walla_anim::JointId, Vec3) {
    let seat = mount.fit.creature.as_ref().and_then(|creature| creature.tack).map(|tack| tack.seat);
    seat.map_or((mount.fit.hips, Vec3::ZERO), |seat| (seat.joint, seat.offset))
}

/// The clip for riding at a mount's gait, or else the one for all gaits.
fn riding_clip(motion: &Motion, mount: &Reel) -> Option<ClipId> {
    let gait = [(mount.is_idle, "idle"), (mount.runs, "run"), (mount.trots, "trot"), (true, "walk")];
    let own = gait.into_iter().find(|gait| gait.0).and_then(|gait| motion.find(&format!("ride_{}", gait.1)));
    own.or_else(|| motion.find("ride"))
}

/// The moment and the rate at which to go straight on at a speed, in step with what is playing. None, to stand.
fn gait(moves: &Moves, now: Playhead, speed: f32) -> Option<(Playhead, f32)> {
    let playing = &moves.reels[Moves::reel_of(now.clip, now.mirrored) as usize];
    let (ways, lead) = moves.exits(playing, now.seconds);
    let others = ways.iter().map(|way| {
        let reel = &moves.reels[moves.moments[way.to as usize].reel as usize];
        (reel, reel.inside(reel.seconds(way.to) + lead), 0.1 + 0.05 * way.cost)
    });
    let weighed = [(playing, now.seconds, 0.0)].into_iter().chain(others).filter_map(|(reel, seconds, cost)| {
        let moment = &moves.moments[reel.moment(seconds) as usize];
        let (own, lasts) = (moment.path[1].y * 1.5, reel.left(seconds) > 2.0 * GAIT_SECONDS.0);
        let cost = cost + libm::logf(speed / own).abs() + moment.turned[1].abs() + moment.path[1].x.abs();
        (moment.goes() && lasts && own > 0.0).then_some((cost, reel.playhead(seconds), (speed / own).clamp(0.5, 1.6)))
    });
    weighed.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| speed > STANDING_SPEED).map(|best| (best.1, best.2))
}
