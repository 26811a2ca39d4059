//! A keyed clip's curves on one body.
//!
//! A joint's rotation there is `before * mirror(key) * after`, with two fixed turns that come from the two rest poses.
//! That is linear, so it holds for slopes too. On the clip's own skeleton both turns are none.

use glam::{Quat, Vec3};
use walla_anim::{Authored, Clip, ClipId, Euler, Gimbal, JointId, Key, Keyframe, NodeKeys, Playhead, Rigid, Spline};
use walla_crowd::Pose;
use walla_rig::bare;

use crate::Moving;
use crate::figure::Figure;
use crate::travel::Travel;

/// A curve that changes by less than this is still: radians, or a share of the leg.
const STILL: f32 = 1e-4;
/// Travel is measured this many times a second.
const RATE: f32 = 60.0;
/// Keys that put a joint further than this from where the crowd has it, in legs, do not suit the body.
const ASTRAY: f32 = 0.2;
/// The leg of the motion skeleton. Metres.
const LEG: f32 = 0.85;

/// A clip or its mirror image, in seconds from its start.
#[derive(Clone, Debug)]
pub struct Source {
    /// Beside the body's joints.
    pub(crate) joints: Vec<Moving>,
    pub(crate) goals: Vec<(String, Moving)>,
    /// Controls and morphs.
    pub(crate) numbers: Vec<(String, Spline<f32>)>,
    pub(crate) travel: Travel,
}

/// Relates one image of a take to a body.
struct Map<'a> {
    authored: &'a Authored,
    clip: &'a Clip,
    mirrored: bool,
    /// The body's metres in one of the take's units.
    size: f32,
    /// Beside the take's joints, in the clip's seconds.
    keys: Vec<Moving>,
}

impl<'a> Map<'a> {
    fn new(clip: &'a Clip, authored: &'a Authored, mirrored: bool, size: f32) -> Self {
        let mut map = Self { authored, clip, mirrored, size, keys: Vec::new() };
        let skeleton = &authored.skeleton;
        map.keys = skeleton.ids().map(|joint| map.node(&authored.take.keys_of(joint), skeleton[joint].rest)).collect();
        map
    }

    /// Only the keys within the clip, and in its seconds. Where its range cuts a curve, that gains a key.
    fn timed<T: Key>(&self, keys: &Spline<T>) -> Spline<T> {
        let ([from, to], duration) = (self.authored.range.map(f64::from), f64::from(self.clip.duration()));
        let pace = if to - from > 1e-6 { (to - from) / duration } else { 1.0 };
        let inside = keys.0.iter().copied().filter(|key| key.time > from - 1e-4 && key.time < to + 1e-4);
        let mut all: Vec<_> = inside.collect();
        if all.first().is_none_or(|first| first.time > from + 1e-4 && keys.0[0].time < from) {
            all.insert(0, keys.key_at(from));
        }
        if all[all.len() - 1].time < to - 1e-4 && keys.0[keys.0.len() - 1].time > to {
            all.push(keys.key_at(to));
        }
        let moved = |key: Keyframe<T>| Keyframe {
            time: (key.time - from) / pace,
            slopes: key.slopes.map(|slope| slope * pace as f32),
            ..key
        };
        Spline(all.into_iter().map(moved).collect())
    }

    fn node(&self, keys: &NodeKeys, rest: Rigid) -> Moving {
        let euler = |own: &Euler| Euler { lanes: own.lanes.each_ref().map(|lane| self.timed(lane)), ..*own };
        Moving {
            translation: keys.translation.as_ref().map_or(Spline::held(rest.translation), |keys| self.timed(keys)),
            rotation: keys.rotation.as_ref().map_or(Spline::held(rest.rotation), |keys| self.timed(keys)),
            euler: keys.euler.as_ref().map(euler),
        }
    }

    fn turn(&self, turn: Quat) -> Quat {
        if self.mirrored { Quat::from_xyzw(turn.x, -turn.y, -turn.z, turn.w) } else { turn }
    }

    fn vector(&self, vector: Vec3) -> Vec3 {
        vector * Vec3::new(if self.mirrored { -1.0 } else { 1.0 }, 1.0, 1.0) * self.size
    }

    fn moves(&self, joint: JointId) -> bool {
        let keys = &self.keys[joint.index()];
        keys.rotation.moves(STILL) || keys.translation.moves(STILL * LEG / self.authored.scale)
    }

    /// The take's joint that plays one of the body's: by its role, or else by its name.
    fn player(&self, figure: &Figure, joint: JointId) -> Option<JointId> {
        let Authored { skeleton, roles, twins, .. } = self.authored;
        let found = match figure.look.member.roles.iter().find(|role| role.1 == joint) {
            Some((role, _)) => roles.iter().find(|own| own.0 == *role).map(|own| own.1),
            None => skeleton.ids().find(|&own| {
                bare(&skeleton[own].name) == bare(&figure.skeleton[joint].name)
                    && roles.iter().all(|role| role.1 != own)
            }),
        };
        found.map(|own| if self.mirrored { twins[own.index()] } else { own })
    }

    /// Keys through `before * mirror(key) * after`. A translation is measured from `rests.0`, and put at `rests.1`.
    fn carried(&self, keys: &Moving, [before, after]: [Quat; 2], rests: (Vec3, Vec3)) -> Moving {
        let euler = |Euler { gimbal, lanes }: &Euler| Euler {
            gimbal: Gimbal {
                before: before * self.turn(gimbal.before),
                after: self.turn(gimbal.after) * after,
                ..*gimbal
            },
            lanes: [0, 1, 2].map(|at| lanes[at].map(|angle| if self.mirrored && at > 0 { -angle } else { angle })),
        };
        let linear = |vector: Vec3| before * self.vector(vector);
        Moving {
            translation: keys.translation.map(linear).plus(rests.1 - linear(rests.0)),
            rotation: keys.rotation.map(|key| before * self.turn(key) * after),
            euler: keys.euler.as_ref().map(euler),
        }
    }

    /// The curves of each of the body's joints, and whether each is the first in its line to move. None if the skin
    /// hangs otherwise than the take's joints do. `still` is what a joint with no player does.
    fn joints(&self, figure: &Figure, still: &[Rigid]) -> Option<Vec<(Moving, bool)>> {
        let (Authored { skeleton, upright, reference, .. }, fit) = (self.authored, figure.look.fit());
        let mut opening: Vec<_> = self.keys.iter().map(|keys| keys.at(0.0)).collect();
        skeleton.to_model(&mut opening);
        let mut bound = figure.rest.clone();
        figure.skeleton.to_local(&mut bound);
        let (mut all, mut players, mut turns) = (Vec::new(), Vec::<Option<JointId>>::new(), Vec::<Quat>::new());
        for joint in figure.skeleton.ids() {
            let mut above = figure.skeleton.lineage(joint).skip(1).filter_map(|above| players[above.index()]);
            let carrier = above.find(|&own| skeleton.lineage(own).any(|each| self.moves(each)));
            let hangs_alike = |&player: &JointId| {
                let mut line = skeleton.lineage(player).skip(1);
                line.find(|&own| Some(own) == carrier || self.moves(own)) == carrier
            };
            let player = self.player(figure, joint);
            if player.is_some_and(|player| !hangs_alike(&player) && figure.reach[joint.index()].is_some()) {
                return None;
            }
            let player = player.filter(hangs_alike);
            let parent = figure.skeleton[joint].parent.map_or(Quat::IDENTITY, |parent| turns[parent.index()]);
            let keys = player.zip(fit.links.iter().find(|link| link.joint == joint)).map(|(own, link)| {
                let above = skeleton[own].parent.map_or(Quat::IDENTITY, |parent| opening[parent.index()].rotation);
                let before = parent.conjugate() * self.turn(*upright * above);
                let after = self.turn(reference[own.index()].conjugate()) * link.reference;
                let rests = (skeleton[own].rest.translation, bound[joint.index()].translation);
                self.carried(&self.keys[own.index()], [before, after].map(Quat::normalize), rests)
            });
            let keys = keys.unwrap_or(Moving::held(still[joint.index()]));
            turns.push(parent * keys.rotation.at(0.0));
            all.push((keys, carrier.is_none() && player.is_some_and(|own| self.moves(own))));
            players.push(player);
        }
        Some(all)
    }

    /// What a goal, a control or a morph plays in this image.
    fn named<'k, T>(&self, all: &'k [(String, T)]) -> impl Iterator<Item = (String, &'k T)> {
        all.iter().map(|(name, own)| {
            let twin = self.authored.named_twins.iter().find(|pair| self.mirrored && pair.0 == *name);
            (twin.map_or(name, |pair| &pair.1).clone(), own)
        })
    }

    fn goals(&self) -> Vec<(String, Moving)> {
        let upright = self.authored.upright;
        // A mirror is across the upright space's X, and a goal keeps its own axes.
        let turns = [self.turn(upright), self.turn(upright.conjugate()) * upright];
        let goal = |keys| self.carried(&self.node(keys, Rigid::IDENTITY), turns, (Vec3::ZERO, Vec3::ZERO));
        self.named(&self.authored.take.rig.goals).map(|(name, keys)| (name, goal(keys))).collect()
    }

    fn numbers(&self) -> Vec<(String, Spline<f32>)> {
        let (take, controls) = (&self.authored.take, &self.authored.take.rig.controls);
        let morphs = take.morphs.iter().filter(|curve| controls.iter().all(|own| own.0 != curve.morph));
        let all: Vec<_> =
            morphs.map(|it| (it.morph.clone(), Spline::from(&it.weight))).chain(controls.clone()).collect();
        self.named(&all).map(|(name, keys)| (name, self.timed(keys))).collect()
    }
}

impl Moving {
    /// With some travel taken off. `model_from_parent` is fixed.
    fn rooted(&self, travel: &Travel, model_from_parent: Rigid) -> Self {
        let (course, turns) = (&travel.plain, travel.plain.heading.moves(0.0));
        let undone = |undo: Rigid| model_from_parent.inverse() * undo * model_from_parent;
        // What is still in the take moves under a root that leaves it behind, and is keyed with its other half.
        let (mut translation, mut rotation) = (self.translation.clone(), self.rotation.clone());
        if translation.0.len() < 2 && (turns || course.place.moves(0.0)) {
            translation = Spline(rotation.0.iter().map(|key| Keyframe::flat(key.time, translation.at(0.0))).collect());
        } else if rotation.0.len() < 2 && turns {
            rotation = Spline(translation.0.iter().map(|key| Keyframe::flat(key.time, rotation.at(0.0))).collect());
        }
        let placed = course.take_off(
            &translation.map(|own| model_from_parent.rotation * own).plus(model_from_parent.translation),
            Rigid::point,
        );
        let back = model_from_parent.inverse();
        let euler = self.euler.clone().filter(|_| !turns).map(|mut euler| {
            euler.gimbal.before = undone(course.at(0.0).inverse()).rotation * euler.gimbal.before;
            euler
        });
        Self {
            translation: placed.map(|own| back.rotation * own).plus(back.translation),
            rotation: course.take_off(&rotation, |undo, turn| undone(undo).rotation * turn),
            euler,
        }
    }
}

impl Source {
    /// None if the clip has no keys that suit the body.
    pub(crate) fn new(figure: &Figure, id: ClipId, mirrored: bool) -> Option<Self> {
        let (clip, fit) = (&figure.crowd.cast(figure.agent).motion[id], figure.look.fit());
        let authored = clip.authored.as_deref()?;
        let map = Map::new(clip, authored, mirrored, authored.scale * fit.scale);
        let (steps, mut pose) = ((clip.duration() * RATE).ceil() as usize, Pose::default());
        let mut free = |step: usize| {
            let seconds = clip.duration() * step as f32 / steps as f32;
            figure.crowd.clip_pose(figure.agent, Playhead { clip: id, mirrored, seconds }, &mut pose);
            (f64::from(seconds), pose.joints.clone())
        };
        let frees: Vec<_> = (0..=steps).map(&mut free).collect();
        let mut still = frees[0].1.clone();
        figure.skeleton.to_local(&mut still);
        let joints = map.joints(figure, &still)?;

        let taken = |time: f64| figure.model(&joints.iter().map(|own| own.0.at(time)).collect::<Vec<_>>());
        let hips = |(time, free): &(f64, Vec<Rigid>)| (*time, [&taken(*time), free].map(|pose| pose[fit.hips.index()]));
        let travel = Travel::new(&frees.iter().map(hips).collect::<Vec<_>>(), LEG * fit.scale, clip.looped);
        let opening = taken(0.0);
        let rooted = |(joint, (keys, is_first)): (JointId, &(Moving, bool))| match figure.skeleton[joint].parent {
            _ if !is_first => keys.clone(),
            parent => keys.rooted(&travel, parent.map_or(Rigid::IDENTITY, |parent| opening[parent.index()])),
        };
        let source = Self {
            joints: figure.skeleton.ids().zip(&joints).map(rooted).collect(),
            goals: map.goals().into_iter().map(|(name, keys)| (name, keys.rooted(&travel, Rigid::IDENTITY))).collect(),
            numbers: map.numbers(),
            travel,
        };
        let suits = |(time, free): &(f64, Vec<Rigid>)| {
            let keyed = figure.model(&source.joints.iter().map(|keys| keys.at(*time)).collect::<Vec<_>>());
            figure.look.member.roles.iter().map(|role| role.1.index()).all(|joint| {
                let place = source.travel.sway(*time).point(keyed[joint].translation);
                place.distance(free[joint].translation) < ASTRAY * LEG * fit.scale
            })
        };
        frees.iter().all(suits).then_some(source)
    }

    /// The travel that was taken off its curves, in the body's metres: seconds, a place and a heading.
    pub fn travel(&self) -> impl Iterator<Item = (f64, Vec3, f32)> {
        let (place, heading) = (&self.travel.plain.place, &self.travel.plain.heading);
        let times: Vec<_> =
            if place.0.len() > heading.0.len() { place.marks().collect() } else { heading.marks().collect() };
        times.into_iter().map(|(time, _)| (time, place.at(time), heading.at(time)))
    }
}
