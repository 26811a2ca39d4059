//! Plays whole-body clips, and gets an agent up or down first where a clip or a walk needs that.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_anim::{ClipId, Motion, Playhead};
use walla_base::math::{direction_of, from_facing, plan, raised, wrap_angle};
use walla_crowd::{Beat, Effect, Layer, Span};
use walla_mocap::{Moves, Reel};
use walla_nav::Spot;

use crate::routes::Route;
use crate::walker::{Aim, Company, Step, Walker};
use crate::{Action, Cue, Pool};

/// The blends into and out of a clip. Seconds.
const BLEND: f32 = 0.45;
/// Under these shares of its standing height, a pelvis lies or sits.
const PELVIS: (f32, f32) = (0.38, 0.8);
/// Someone who sits has their feet this far before their pelvis, which someone who crouches has not. Metres.
const FEET_AHEAD: f32 = 0.2;
/// A loop that is drawn from a pool plays for this long before the next is drawn. Seconds.
const LOOP_SECONDS: (f32, f32) = (2.5, 6.0);
/// A sitter's hip joints are this far over the seat, and are raised or lowered by no more than this. Metres.
const OVER_SEAT: f32 = 0.1;
const MOST_LIFT: f32 = 0.17;
/// Someone who flees gets up this many times as fast.
const HASTE: f32 = 1.5;
/// Someone sits down once they face within this of their seat's way. Radians.
const TURNED_ENOUGH: f32 = 0.45;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Posture {
    #[default]
    Standing,
    Seated,
    Prone,
}

/// The clips that the simulation plays by itself, if a cast has clips of these names.
pub(crate) struct Repertoire {
    pub sit: Option<ClipId>,
    pub seated: Vec<ClipId>,
    pub rise: Option<ClipId>,
    pub get_up: Option<ClipId>,
    pub dive: Option<ClipId>,
    pub flinch: Option<ClipId>,
    /// For each idle, how much further it strays from a walker's pose than the quietest. Radians, as a mean over joints.
    pub fuss: Vec<f32>,
    /// For each clip, the postures that it begins and ends in.
    postures: Vec<[Posture; 2]>,
}

impl Repertoire {
    pub fn new(motion: &Motion, moves: &Moves) -> Self {
        let idles = moves.reels.iter().filter(|reel| reel.chosen && reel.is_idle);
        let standing = idles.map(|reel| motion[reel.clip].pelvis(0.0).y).fold(0.0, f32::max);
        let posture = |clip: &walla_anim::Clip, seconds: f32| {
            let (pelvis, legs) = (clip.pelvis(seconds), clip.contacts.len());
            let sits = || legs == 2 && (0..legs).all(|leg| clip.foot(leg, seconds).place.y - pelvis.z > FEET_AHEAD);
            match pelvis.y / standing {
                share if share < PELVIS.0 => Posture::Prone,
                share if share < PELVIS.1 && sits() => Posture::Seated,
                _ => Posture::Standing,
            }
        };
        let ids = (0..motion.clips.len() as u16).map(ClipId);
        Self {
            sit: motion.find("sit"),
            seated: ids.filter(|&clip| motion[clip].name.starts_with("seated")).collect(),
            rise: motion.find("rise"),
            get_up: motion.find("get_up"),
            dive: motion.find("dive"),
            flinch: motion.find("flinch"),
            fuss: fuss(motion, moves),
            postures: motion.clips.iter().map(|clip| [0.0, clip.duration()].map(|at| posture(clip, at))).collect(),
        }
    }

    pub fn posture_after(&self, clip: ClipId) -> Posture {
        self.postures[usize::from(clip.0)][1]
    }

    /// Where the root goes as one of standard size sits down.
    pub fn step_back(&self, motion: &Motion) -> Vec2 {
        self.sit.map_or(Vec2::ZERO, |sit| motion[sit].root(0.0).to(motion[sit].root(motion[sit].duration())).position)
    }
}

fn fuss(motion: &Motion, moves: &Moves) -> Vec<f32> {
    let chosen = || moves.reels.iter().filter(|reel| reel.chosen && !reel.mirrored);
    let goes = |reel: &&Reel| !reel.runs && moves.moments[reel.moment(0.5 * reel.duration) as usize].goes();
    let mut all = vec![0.0; motion.clips.len()];
    let Some(walk) = chosen().find(goes).map(|reel| motion[reel.clip].turns(0.5 * reel.duration)) else { return all };
    let strays = |reel: &Reel| {
        let at = |sample: u8| {
            let (turns, joints) =
                (motion[reel.clip].turns(reel.duration * f32::from(sample) / 12.0), motion.twins.len());
            (0..joints).map(|joint| turns(joint).angle_between(walk(joint))).sum::<f32>() / joints as f32
        };
        (reel.clip, (0..=12).map(at).fold(0.0, f32::max))
    };
    let idles: Vec<_> = chosen().filter(|reel| reel.is_idle).map(strays).collect();
    let least = idles.iter().map(|idle| idle.1).fold(f32::INFINITY, f32::min);
    idles.into_iter().for_each(|(clip, own)| all[usize::from(clip.0)] = own - least);
    all
}

/// What is added to a clip's own move, so that it ends on a mark.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Settling {
    pub offset: Vec2,
    pub turn: f32,
    /// Over which that is still to be added.
    pub seconds: f32,
}

impl Walker {
    /// Plays a clip from a time, no sooner than a beat, and gives the beat at which the next may begin to blend in.
    pub fn perform(&mut self, step: &Step, at: Playhead, rate: f32, (from, blend): (Beat, f32)) -> Beat {
        let seconds = (step.company.troupe.cast.motion[at.clip].duration() - at.seconds) / rate;
        let longest = if step.company.troupe.cast.motion[at.clip].looped { f32::INFINITY } else { 0.3 * seconds };
        let (start, blend) = match self.has_played {
            true => (
                from.max(step.beat()).max(self.playing.start + 1),
                step.clock.beats(blend.min(longest).max(0.15)).max(1),
            ),
            false => (from, 0),
        };
        self.play(Span::new(start, blend, at, rate));
        let end = start.saturating_add(step.clock.beats(seconds - (0.6 * BLEND).min(0.2 * seconds)));
        let [before, after] = step.company.repertoire.postures[usize::from(at.clip.0)];
        // Nobody can be cut short on their way up or down.
        (self.posture, self.is_winded, self.busy_until) = (after, false, (before != after).then_some(end));
        self.acts_until = end;
        end
    }

    /// Lets a clip that changes its posture end.
    pub fn finish_move(&self, step: &Step) -> Option<Aim> {
        self.busy_until.is_some_and(|until| step.beat() < until).then_some(Aim::Act)
    }

    /// None once it is in a posture. Until then, what takes it there.
    #[inline]
    pub fn take_posture(&mut self, step: &Step, wanted: Posture) -> Option<Aim> {
        if self.posture == wanted { self.finish_move(step) } else { self.change_posture(step, wanted) }
    }

    fn change_posture(&mut self, step: &Step, wanted: Posture) -> Option<Aim> {
        if !self.has_played {
            self.posture = wanted;
        }
        let known = &step.company.repertoire;
        while self.finish_move(step).is_none() && self.posture != wanted {
            let (clip, reached) = match self.posture {
                Posture::Prone => (known.get_up, Posture::Standing),
                Posture::Seated if wanted == Posture::Standing => (known.rise, wanted),
                Posture::Standing if wanted == Posture::Seated => (known.sit, wanted),
                Posture::Seated | Posture::Standing => (None, wanted),
            };
            if let Some(clip) = clip {
                // Someone who has fallen gets up on the side that they fell on.
                let mirrored = if self.posture == Posture::Prone {
                    self.playing.mirrored
                } else {
                    self.mood("mirror", step) < 0.5
                };
                let flees = |cue: usize| matches!(step.company.group.cues[cue].action, Action::Flee { .. });
                let haste = if self.escape.is_some() || self.cue.index.is_some_and(flees) { HASTE } else { 1.0 };
                let rate = haste * (0.95 + 0.3 * self.mood("rate", step));
                self.busy_until =
                    Some(self.perform(step, Playhead { clip, mirrored, seconds: 0.0 }, rate, (step.beat(), BLEND)));
            }
            self.posture = reached;
        }
        self.finish_move(step)
    }

    /// A number from 0 to 1 that is new at each step.
    pub fn mood(&self, purpose: &str, step: &Step) -> f32 {
        self.random.named(purpose).with(step.key as u64).unit()
    }

    /// Whether it still has to come to a stand before it can act.
    fn is_moving(&self, step: &Step) -> bool {
        self.has_played && self.aim != Aim::Act && !self.moment(step).stands()
    }

    pub fn act(&mut self, step: &Step, pool: &Pool, index: usize) -> Aim {
        if self.cue.plays > 0 && (!pool.looped || step.beat() < self.acts_until) {
            return Aim::Act;
        }
        let random = self.random.named("play").with(index as u64);
        let random = random.with(self.cue.began as u64).with(self.cue.plays.into());
        let Some(clip) = self.draw_clip(step, pool, random.with(2)) else { return Aim::Stand(None) };
        let (motion, [posture, _]) =
            (&step.company.troupe.cast.motion, step.company.repertoire.postures[usize::from(clip.0)]);
        // A clip that sets off at speed, such as a fall at a run, is cut straight into.
        let opening = step.moves.pace(&step.moves.reels[Moves::reel_of(clip, false) as usize], 0.2).0.length();
        if self.is_moving(step) && self.velocity.length() > opening * self.size + 0.2 && !self.falls(step, clip) {
            return Aim::Stand(None);
        }
        if let Some(aim) = self.take_posture(step, posture) {
            return aim;
        }
        let rate = pool.rate.draw(random.with(1)) as f32;
        let phase =
            if self.cue.plays == 0 || motion[clip].looped { pool.phase.draw(random.with(3)) as f32 } else { 0.0 };
        let at = Playhead {
            clip,
            mirrored: random.with(0).unit() < pool.mirrored,
            seconds: phase * motion[clip].duration(),
        };
        let is_same_loop = self.cue.plays > 0 && self.playing.clip == clip && motion[clip].looped;
        if !is_same_loop {
            self.perform(step, at, rate, (self.cue.began, BLEND));
        }
        self.cue.plays += 1;
        if pool.looped && motion[clip].looped {
            self.acts_until = step.beat() + step.clock.beats(random.with(4).between(LOOP_SECONDS.0, LOOP_SECONDS.1));
        } else if !pool.looped {
            self.cue.ends = Some(self.cue.ends.map_or(self.acts_until, |sooner| sooner.min(self.acts_until)));
        }
        Aim::Act
    }

    fn falls(&self, step: &Step, clip: ClipId) -> bool {
        step.company.repertoire.postures[usize::from(clip.0)] == [Posture::Standing, Posture::Prone]
    }

    /// Goes on sitting, in one way after another.
    pub fn stay_seated(&mut self, step: &Step) -> Aim {
        let (seated, motion) = (&step.company.repertoire.seated, &step.company.troupe.cast.motion);
        let is_sitting = self.has_played && seated.contains(&self.playing.clip);
        let is_due =
            !self.has_played || step.beat() >= self.acts_until || !is_sitting && motion[self.playing.clip].looped;
        if is_due && !seated.is_empty() && self.finish_move(step).is_none() {
            let clip = seated[(self.mood("seated", step) * seated.len() as f32) as usize];
            let seconds = if motion[clip].looped { self.mood("phase", step) * motion[clip].duration() } else { 0.0 };
            let at = Playhead { clip, mirrored: self.mood("mirror", step) < 0.5, seconds };
            self.perform(step, at, self.idle_rate(), (step.beat(), if is_sitting { 1.0 } else { 0.6 }));
            self.posture = Posture::Seated;
            if motion[clip].looped {
                self.acts_until = step.beat() + step.clock.beats(4.0 + 20.0 * self.mood("stay", step));
            }
        }
        Aim::Act
    }

    /// Goes to its seat if the cue has seats, turns round, and sits.
    pub fn sit(&mut self, step: &Step, cue: &Cue, route: Option<&Route>) -> Aim {
        let seat = route.and_then(|route| route.seats.get(self.index_in_group as usize).copied().flatten());
        let is_on = |seat: crate::Mark| self.is_perched && plan(seat.position).distance(self.position()) < 0.7;
        if let Some(route) = route.filter(|_| self.cue.travels && !seat.is_some_and(is_on)) {
            if let Some(aim) = self.take_posture(step, Posture::Standing) {
                return aim;
            }
            self.leave_perch(step);
            let aim = self.go_to(step, route, 0.0, self.pace(step, cue));
            if std::mem::take(&mut self.cue.is_over) {
                self.cue.travels = false;
            }
            return aim;
        }
        self.cue.travels = false;
        if route.is_some() && self.posture == Posture::Standing && self.has_played {
            // Someone who found no seat, or could not get to it, stands by.
            let Some(seat) = seat.filter(|seat| plan(seat.position).distance(self.position()) < 1.5 * self.size) else {
                return Aim::Stand(None);
            };
            let turn = wrap_angle(seat.heading.unwrap_or(self.heading) - self.heading);
            if turn.abs() > TURNED_ENOUGH || self.is_moving(step) {
                return Aim::Stand(seat.heading);
            }
            let back = step.company.repertoire.step_back(&step.company.troupe.cast.motion) * self.size;
            let lands = self.position() + plan(self.aside) + from_facing(direction_of(self.heading + turn), back);
            self.settling = Settling { offset: plan(seat.position) - lands, turn, seconds: 0.9 };
            self.spot.position += std::mem::replace(&mut self.aside, Vec3::ZERO);
            self.is_perched = true;
            self.suit_seat(step.company, seat.seat, step.beat());
        } else if self.is_moving(step) {
            return Aim::Stand(None);
        }
        self.take_posture(step, Posture::Seated).unwrap_or_else(|| self.stay_seated(step))
    }

    /// From a beat on, sits as high as a seat is, whatever its own size and the seat that its clips were made on.
    pub fn suit_seat(&mut self, company: &Company, height: f32, start: Beat) {
        let Some(&clip) = company.repertoire.seated.first().filter(|_| height > 0.0) else { return };
        let own = (company.troupe.cast.motion[clip].pelvis(0.0).y - OVER_SEAT) * self.size;
        let effect = Effect::Lift((height - own).clamp(-MOST_LIFT * self.size, MOST_LIFT * self.size) / self.scale);
        self.layers.push(Layer { start, end: 1 << 29, fade: 0, effect });
    }

    /// Finds the floor that it will walk on, and how far it is from that.
    pub fn leave_perch(&mut self, step: &Step) {
        if std::mem::take(&mut self.is_perched) {
            let lifts = self.layers.iter_mut().filter(|layer| matches!(layer.effect, Effect::Lift(_)));
            lifts.for_each(|layer| layer.end = layer.end.min(step.beat() + step.clock.beats(BLEND)));
            let (here, floor) = (self.spot.position, self.floor_before(step));
            (self.spot, self.aside) = (floor, self.aside + here - floor.position);
        }
    }

    /// The floor that is nearest to its perch.
    pub fn floor_before(&self, step: &Step) -> Spot {
        let (here, ahead) = (self.spot.position, raised(direction_of(self.heading) * 0.3, 0.0));
        let under = step.terrain.locate(here).filter(|spot| (spot.position.y - here.y).abs() < 0.3);
        under.or_else(|| step.terrain.nearest(None, here + ahead)).unwrap_or(self.spot)
    }
}
