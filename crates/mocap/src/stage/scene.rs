//! Puts performances that were captured together on their players, with the contacts that they had.

use glam::{Quat, Vec3};
use rayon::prelude::*;
use walla_anim::{Curve, Driver, Fit, JointCurves, JointId, Key, Rigid, Root};
use walla_base::Keyed;
use walla_base::math::{plan, raised};
use walla_base::series::smooth;
use walla_crowd::{Effect, Mien, Overlay};
use walla_geom::Triangles;
use walla_rig::Channel;

use super::blending::held;
use super::hands::{Aims, Goals, carry};
use super::performance::Stance;
use super::skin::Skin;
use super::spread::Stiffness;
use super::touches::{Contact, Feeler, Thing, Touch};
use super::{Performance, Player};
use crate::sync::sync;

/// A rigid thing that was captured, in metres.
pub struct PropTake {
    /// What it is called.
    pub name: String,
    /// Its markers, in its own space.
    pub points: Vec<Vec3>,
    /// Where it is on each sample.
    pub places: Vec<Rigid>,
}

/// What is around some performances.
#[derive(Default)]
pub struct Scene<'a> {
    /// The set, at its own size.
    pub set: Option<&'a Triangles>,
    /// How many times that size the stage's copy of it was.
    pub set_scale: Option<f32>,
    /// The props.
    pub props: &'a [PropTake],
    /// Points of the set that actors may have looked at.
    pub marks: &'a [Vec3],
}

/// One player's motion.
pub struct Acted {
    /// parent_from_joint for each joint, on each sample.
    pub poses: Vec<Vec<Rigid>>,
    /// Its pelvis on each.
    pub path: Vec<Vec3>,
    /// Its face's channels on each, or none.
    pub face: Vec<Vec<f32>>,
    /// What its hands touch.
    pub contacts: Vec<Contact>,
    /// The seconds for which it keeps an eye line.
    pub eye_line: f32,
    /// Whether it was given a spine's bend, and clavicles.
    pub spread: [bool; 2],
    /// How many times its own stride the set makes it take.
    pub stride: f32,
}

/// What came of a scene.
pub struct Played {
    /// Beside its performances.
    pub actors: Vec<Acted>,
    /// Beside its props: where each is on each sample.
    pub props: Vec<Vec<Rigid>>,
    /// What the stage's lengths were multiplied by.
    pub scale: f32,
}

/// The set, or else the plane y = 0.
pub(super) struct Ground<'a> {
    set: Option<&'a Triangles>,
    /// What the stage's lengths are multiplied by.
    pub scale: f32,
}

fn normal_of(set: &Triangles, triangle: usize, toward: Vec3) -> Vec3 {
    let [a, b, c] = set.corners(triangle);
    let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
    normal * 1f32.copysign(normal.dot(toward))
}

impl Ground<'_> {
    pub fn is_set(&self) -> bool {
        self.set.is_some()
    }

    /// The height and the normal of what is under a point, within some way.
    pub fn under(&self, point: Vec3, far: f32) -> Option<(f32, Vec3)> {
        let Some(set) = self.set else { return (point.y < far).then_some((0.0, Vec3::Y)) };
        set.cast(point, Vec3::NEG_Y, far).map(|(triangle, down)| (point.y - down, normal_of(set, triangle, Vec3::Y)))
    }

    /// The nearest point of it within some reach, and the way out there, which is to the side that `outside` is on.
    pub fn nearest(&self, point: Vec3, reach: f32, outside: Vec3) -> Option<[Vec3; 2]> {
        let Some(set) = self.set else { return (point.y < reach).then_some([point.with_y(0.0), Vec3::Y]) };
        let (triangle, on) = set.nearest(point, reach)?;
        let (normal, away) = (normal_of(set, triangle, outside - on), (point - on).normalize_or_zero());
        Some([on, if away.dot(normal).abs() < 0.9 && away != Vec3::ZERO { away } else { normal }])
    }
}

/// A performance on its way to a player.
pub(super) struct Actor<'a> {
    pub index: usize,
    pub performance: &'a Performance,
    pub player: &'a Player,
    pub fit: Fit,
    /// The same, with fingers that stay as they are turned.
    pub placing: Fit,
    pub stiffness: Stiffness,
    /// Metres of the set for one of the performance, and the performance's height that is the set's 0.
    pub spread: f32,
    pub floor: f32,
    /// On each sample: as it was captured, and what each hand touched.
    pub captured: Vec<Stance>,
    pub captured_skin: Skin,
    pub touches: [Vec<Option<Touch>>; 2],
    /// On each sample: where it is now, and how much a seat bears it.
    pub roots: Vec<Root>,
    pub stances: Vec<Stance>,
    pub seated: Vec<f32>,
}

impl<'a> Actor<'a> {
    fn new(index: usize, (performance, player): (&'a Performance, &'a Player), ground: &Ground) -> Self {
        let (fit, floor) =
            (sync(&performance.profile, &player.profile), if ground.is_set() { 0.0 } else { performance.floor });
        let (mut placing, mut actual) = (fit.clone(), performance.profile.clone());
        placing
            .links
            .iter_mut()
            .filter(|link| link.coarse.is_some())
            .for_each(|link| link.driver = Driver::Copy(JointId(0)));
        actual.reference.iter_mut().for_each(|joint| joint.translation *= performance.size);
        let (roots, stances, touches) = Default::default();
        let (stiffness, spread, seated) =
            (Stiffness::of(performance), ground.scale * performance.size, vec![0.0; performance.samples.len()]);
        let (captured, captured_skin) = (performance.stances(floor), Skin::standard(&actual));
        Self {
            index,
            performance,
            player,
            fit,
            placing,
            stiffness,
            spread,
            floor,
            captured,
            captured_skin,
            touches,
            roots,
            stances,
            seated,
        }
    }

    /// On a set it is where its actor was. Otherwise it takes its own stride, and is only there when it meets something.
    fn travel(&mut self, ground: &Ground) {
        let (samples, own) = (&self.performance.samples, self.fit.scale);
        let meets = |touch: &Option<Touch>| {
            touch.is_some_and(|touch| match touch.thing {
                Thing::Hand(whose, _) | Thing::Body(whose, _) => whose != self.index,
                thing => thing != Thing::Set,
            })
        };
        let path: Vec<_> = samples.iter().map(|sample| raised(sample.root.position, 0.0)).collect();
        let known: Vec<_> =
            (0..path.len()).map(|at| self.touches.iter().any(|hand| meets(&hand[at])).then_some(path[at])).collect();
        let met = held(&known, |share| share).map(|all| smooth(&all, 0.3 / self.performance.step));
        let anchors = if ground.is_set() {
            path.clone()
        } else {
            met.unwrap_or(vec![path.iter().sum::<Vec3>() / path.len() as f32; path.len()])
        };
        let root =
            |at: usize| Root { position: plan(own * path[at] + (self.spread - own) * anchors[at]), ..samples[at].root };
        self.roots = (0..path.len()).map(root).collect();
    }

    fn acted(self, (contacts, eye_line): (Vec<Contact>, f32), ground: &Ground) -> Acted {
        let Stiffness { spine, clavicles } = self.stiffness;
        let local = |stance: Stance| {
            let mut joints = stance.joints;
            self.player.skeleton.to_local(&mut joints);
            joints
        };
        let travelled: f32 = self.roots.windows(2).map(|pair| pair[0].position.distance(pair[1].position)).sum();
        Acted {
            path: self.stances.iter().map(|stance| stance.pelvis).collect(),
            poses: self.stances.into_iter().map(local).collect(),
            face: self.performance.samples.iter().map(|sample| sample.pose.morphs.clone()).collect(),
            stride: if ground.is_set() && travelled > self.spread { self.spread / self.fit.scale } else { 1.0 },
            spread: [spine, clavicles],
            contacts,
            eye_line,
        }
    }
}

impl Scene<'_> {
    /// There is at least one part. They and the props have the same samples.
    pub fn play(&self, parts: &[(&Performance, &Player)]) -> Played {
        let natural = parts.iter().map(|(performance, player)| player.size() / performance.size).sum::<f32>()
            / parts.len() as f32;
        let scale = self.set_scale.map_or(if self.set.is_some() { 1.0 } else { natural }, f32::recip);
        let ground = &Ground { set: self.set, scale };
        let mut actors: Vec<_> =
            parts.par_iter().enumerate().map(|(index, &part)| Actor::new(index, part, ground)).collect();
        let feel = |actor: usize| {
            [0, 1].map(|side| Feeler { actors: &actors, props: self.props, ground, actor, side }.touches())
        };
        for (actor, touches) in (0..actors.len()).into_par_iter().map(feel).collect::<Vec<_>>().into_iter().enumerate()
        {
            actors[actor].touches = touches;
        }
        let lifts = actors.par_iter_mut().map(|actor| {
            actor.travel(ground);
            actor.stand(ground, &vec![0.0; actor.roots.len()]);
            let lifts = actor.rest(ground);
            actor.stand(ground, &lifts);
            lifts
        });
        let mut lifts: Vec<_> = lifts.collect();
        let shifts = carry(&actors, self.props, scale);
        let goals = |actors: &[Actor]| Aims { actors, shifts: &shifts, scale }.goals();
        // Two who reach for each other each go half of the way, and then half of what is left.
        for _ in 0..2 {
            let wanted = goals(&actors);
            actors.par_iter_mut().zip(&wanted).zip(&mut lifts).for_each(|((actor, goals), lifts)| {
                lifts.iter_mut().zip(actor.approach(goals)).for_each(|(lift, crouch)| *lift += crouch);
                actor.stand(ground, lifts);
                actor.flatten_fingers();
                actor.tip_wrists();
            });
        }
        let wanted = goals(&actors);
        actors.par_iter_mut().zip(&wanted).for_each(|(actor, goals)| actor.lean(goals));

        let moved = |(prop, shifts): (&PropTake, &Vec<Vec3>)| {
            prop.places
                .iter()
                .zip(shifts)
                .map(|(own, shift)| Rigid { translation: scale * own.translation + shift, ..*own })
                .collect()
        };
        let props: Vec<Vec<_>> = self.props.iter().zip(&shifts).map(moved).collect();
        let mut sights: Vec<_> = actors.iter().map(Actor::heads).collect();
        sights.extend(self.props.iter().zip(&props).map(|(prop, now)| {
            prop.places.iter().zip(now).map(|(was, is)| [was.translation, is.translation]).collect()
        }));
        sights.extend(self.marks.iter().map(|&mark| vec![[mark / scale, mark]; actors[0].stances.len()]));
        let look = |actor: &mut Actor| {
            let others: Vec<_> =
                sights.iter().enumerate().filter(|own| own.0 != actor.index).map(|own| &own.1[..]).collect();
            actor.keep_eye_line(&others)
        };
        let eye_lines: Vec<_> = actors.par_iter_mut().map(look).collect();

        // What a hand rests on has moved with the lean and the look.
        let wanted = goals(&actors);
        let finish = |((mut actor, goals), eye_line): ((Actor, Goals), f32)| {
            let contacts = actor.reach(&goals, self.props);
            actor.acted((contacts, eye_line), ground)
        };
        Played { actors: actors.into_par_iter().zip(wanted).zip(eye_lines).map(finish).collect(), props, scale }
    }
}

impl Acted {
    /// What plays it on its player, with samples that are some seconds apart, and some frames.
    pub fn effects(&self, player: &Player, (seconds, frames): (f32, f64)) -> Vec<Effect> {
        let times: Vec<_> = (0..self.poses.len()).map(|at| at as f32 * seconds).collect();
        let keys = Effect::Keys(Box::new(overlay(player, &times, &self.poses)));
        let keyed = |channel: Channel| {
            let keys = self
                .face
                .iter()
                .zip(0..)
                .map(|(own, at)| (f64::from(at) * frames, own.get(channel.index()).copied().unwrap_or(0.0)));
            Keyed::new(keys.collect())
                .filter(|keyed| keyed.keys().iter().any(|key| key.1 != 0.0))
                .map(|keyed| (channel, keyed))
        };
        vec![keys, Effect::Face(Box::new(Mien::keyed(Channel::all().filter_map(keyed).collect())))]
    }
}

/// Keys for all of a player's joints but its face's, from each one's parent_from_joint at some times.
pub(super) fn overlay(player: &Player, times: &[f32], poses: &[Vec<Rigid>]) -> Overlay {
    let curves = |joint: JointId| {
        let (translations, rotations): (Vec<_>, Vec<Quat>) =
            poses.iter().map(|pose| (pose[joint.index()].translation, pose[joint.index()].rotation)).unzip();
        let translation = Some(Curve::through(times, translations, |a, b| a.apart(b) < 2e-5));
        JointCurves { joint, translation, rotation: Some(Curve::through(times, rotations, |a, b| a.apart(b) < 2e-5)) }
    };
    Overlay {
        joints: player.skeleton.ids().filter(|&joint| !player.is_of_face(joint)).map(curves).collect(),
        ..Overlay::default()
    }
}
