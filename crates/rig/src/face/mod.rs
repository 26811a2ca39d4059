//! A face: which morphs and joints its units move, and how far on each of its heads. docs/faces.md has the method.

mod controls;
mod cornea;
mod joints;
mod survey;

use std::iter::repeat;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use walla_anim::{JointId, Rigid, Skeleton};

use self::controls::Feature;
pub use self::controls::{Channel, Controls, EYE_REACH};
pub(crate) use self::joints::Branches;
pub use self::joints::FacePart;
use self::joints::Mover;
pub use self::joints::{turn_of, turned};
use self::survey::{Shape, Surface, Survey};
use crate::driven::{Driven, Factor, Reading};
use crate::{Character, Morph};

/// Calibration stops here. Beyond, a feature has more likely been mistaken than a shape sculpted so far out.
const GAINS: (f32, f32) = (0.25, 3.0);
/// Where the lids do not follow by themselves: the blink that comes with looking down, and the widening with up.
const LIDS_FOLLOW: (f32, f32) = (0.35, 0.7);
/// The same for the brows, which always do.
const BROWS_FOLLOW: (f32, f32) = (0.1, 0.3);

/// What a user says that a control moves on a body, in place of what would be found.
#[derive(Clone, Debug)]
pub struct Mapping {
    /// The control's units.
    pub units: Vec<Channel>,
    /// Its morphs.
    pub morphs: Vec<String>,
    /// A joint, with its turn as an axis times an angle and its shift, both in the body's axes.
    pub joint: Option<(JointId, [Vec3; 2])>,
    /// Multiplies the calibrated travel.
    pub gain: f32,
}

/// A joint of the face, and its side if it has one.
pub type FaceJoint = (FacePart, Option<usize>, JointId);

/// A morph that changes a face's features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Head {
    morph: usize,
    /// What it adds to each unit's gain.
    gains: Vec<f32>,
}

/// A body's face. Morphs are known by their places in [`Character::morph_names`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Face {
    /// A bit for each unit that moves anything.
    units: u64,
    /// For each unit, on the plain body.
    gains: Vec<f32>,
    heads: Vec<Head>,
    /// In the order of their joints.
    movers: Vec<Mover>,
    branches: Branches,
    lids_follow: bool,
}

/// Whether a morph is a face's to drive: a unit, an in-between of one, or the bulge of a cornea.
pub fn is_of_face(morph: &str) -> bool {
    morph.starts_with(cornea::NAME)
        || Channel::of_morph(morph.split('@').next().unwrap_or(morph)).is_some_and(|own| own.1)
}

/// For each unit, the morphs among `names` that it moves, with its share in each.
pub fn morphs_of_units<'a>(names: &'a [String], mapped: &[(&[Channel], &[String])]) -> Vec<Vec<(&'a str, f32)>> {
    let spelled: Vec<_> = names.iter().filter_map(|name| Some((name.as_str(), Channel::of_morph(name)?))).collect();
    let of_unit = |unit: Channel| -> Vec<(&str, f32)> {
        let stated =
            mapped.iter().rfind(|(units, morphs)| units.contains(&unit) && morphs.iter().any(|it| names.contains(it)));
        if let Some((units, morphs)) = stated {
            let own = names.iter().filter(|name| morphs.contains(name));
            return own.map(|name| (name.as_str(), 1.0 / units.len() as f32)).collect();
        }
        let is_free = |name: &str| mapped.iter().all(|(_, morphs)| morphs.iter().all(|taken| taken != name));
        let found = || spelled.iter().filter(|(name, (own, _))| *own == unit && is_free(name));
        let any_is_sure = found().any(|each| each.1.1);
        found().filter(|each| each.1.1 == any_is_sure).map(|each| (each.0, 1.0)).collect()
    };
    Channel::units().map(of_unit).collect()
}

impl Face {
    /// Maps and calibrates the face of a character that stands upright in metres, facing +Z. It adds the shapes of the
    /// corneas to the character, and what moves each morph to `driven`. `size` is its head's over an adult's.
    pub(crate) fn new(
        character: &mut Character,
        (joints, size): (&[FaceJoint], f32),
        mapped: &[Mapping],
        driven: &mut Driven,
    ) -> Self {
        let (names, rest) = (character.morph_names(), character.skeleton.rest_model());
        let stated: Vec<_> = mapped.iter().map(|each| (&each.units[..], &each.morphs[..])).collect();
        let morphs = morphs_of_units(&names, &stated);
        let table = &character.playback.drivers.face;
        let controls: Vec<_> = table.rows.iter().map(|row| row.control.clone()).collect();
        let rows = morphs_of_units(&controls, &stated);
        // Bones that were baked from a morph are as sculpted as it was.
        let is_sculpted = |unit: Channel| !morphs[unit.index()].is_empty() || !rows[unit.index()].is_empty();
        if joints.is_empty() && !Channel::units().any(is_sculpted) && mapped.iter().all(|each| each.joint.is_none()) {
            return Self::default();
        }
        let surface = Surface::new(character);
        let whole = |own: &Vec<(&str, f32)>| {
            let scaled = |&(name, share): &(&str, f32)| {
                surface.morph(character, name).into_iter().map(move |(at, offset)| (at, offset * share))
            };
            own.iter().flat_map(scaled).collect()
        };
        let mut shapes: Vec<Shape> = morphs.iter().map(whole).collect();
        let eyes = eye(joints, &rest, Some(0)).zip(eye(joints, &rest, Some(1)));
        let size = eyes.map_or(size, |(left, right)| left.distance(right) / Feature::EyeSpan.usual());
        let has_shape = |unit: Channel| !shapes[unit.index()].is_empty() || !rows[unit.index()].is_empty();
        let mut movers = choose_movers((joints, size), &rest, mapped, has_shape);
        for (unit, &(control, share)) in Channel::units().zip(&rows).flat_map(|(unit, own)| repeat(unit).zip(own)) {
            let moves = table.rows.iter().filter(|row| row.control == control).flat_map(|row| &row.moves);
            movers.extend(moves.map(|own| Mover {
                unit,
                joint: own.joint,
                turn: own.turn * share,
                shift: own.shift * share,
                is_telling: false,
            }));
        }
        movers.sort_by_key(|mover| mover.joint);
        let mut face = Self { movers, gains: vec![1.0; Channel::UNITS], ..Self::default() };
        face.branches = Branches::new(&character.skeleton, |joint| face.movers.iter().any(|it| it.joint == joint));
        let mut is_exact = [false; Channel::UNITS];
        for unit in Channel::units() {
            if face.movers.iter().any(|mover| mover.unit == unit) {
                // An eye's joint turns by its angle, and a user's by what they wrote.
                let is_stated = mapped.iter().any(|each| each.joint.is_some() && each.units.contains(&unit));
                is_exact[unit.index()] = is_stated || !is_sculpted(unit) && unit.measure().0 == Feature::Eyeball;
                shapes[unit.index()].extend(surface.skinned(character, &face.moved(&character.skeleton, &rest, unit)));
                face.units |= 1 << unit.index();
            }
            face.units |= u64::from(!shapes[unit.index()].is_empty()) << unit.index();
        }

        let mut survey = Survey::new(&surface, &shapes);
        let mut own_gains = vec![1.0; Channel::UNITS];
        for (side, unit) in [Channel::BLINK, Channel::BLINK.on(1)].into_iter().enumerate() {
            let is_jointed = !is_sculpted(unit) && !is_exact[unit.index()];
            let found = is_jointed.then(|| face.closed(character, (&surface, &survey), side)).flatten();
            if let Some((closed, shape)) = found {
                (face, shapes[unit.index()]) = (closed, shape);
                survey = Survey::new(&surface, &shapes);
                own_gains[unit.index()] = survey.gains(&surface.points, |_| None)[unit.index()];
            }
        }
        // A morph was sculpted to suit its face, and is left alone if that cannot be measured. A joint's move was not.
        let guess = |unit: Channel| (!is_sculpted(unit)).then_some(size);
        let gains = |points: &[Vec3]| -> Vec<f32> {
            let each = Channel::units().zip(survey.gains(points, guess)).map(|(unit, gain)| {
                let stated: f32 = mapped.iter().filter(|it| it.units.contains(&unit)).map(|it| it.gain).product();
                stated
                    * if is_exact[unit.index()] {
                        1.0
                    } else {
                        (gain / own_gains[unit.index()]).clamp(GAINS.0, GAINS.1)
                    }
            });
            each.collect()
        };
        (face.gains, face.lids_follow) = (gains(&surface.points), survey.lids_follow);
        let is_unit = |name: &str| morphs.iter().flatten().any(|each| each.0 == name);
        for (morph, name) in names.iter().enumerate().filter(|(_, name)| !is_unit(name)) {
            let mut points = surface.points.clone();
            surface.morph(character, name).into_iter().for_each(|(at, offset)| points[at] += offset);
            let gains: Vec<_> = gains(&points).iter().zip(&face.gains).map(|(own, plain)| own - plain).collect();
            face.heads.extend(gains.iter().any(|gain| *gain != 0.0).then_some(Head { morph, gains }));
        }
        for (unit, own) in Channel::units().zip(&morphs).filter(|(unit, _)| face.has(*unit)) {
            own.iter().for_each(|&(name, share)| driven.add_unit(name, unit, share));
        }
        for (side, eye) in survey.eyes.iter().enumerate().filter_map(|(side, eye)| Some((side, eye.as_ref()?))) {
            let blink = Channel::BLINK.on(side);
            for bulge in cornea::bulges(&surface, eye, side, face.gains[blink.index()]) {
                let lid = if bulge.is_shut { [0.0, 1.0] } else { [1.0, 0.0] };
                let factors = [(bulge.look, [0.0, 1.0]), (blink, lid)];
                let factor = |(unit, range)| Factor { reading: Reading::Control([unit; 2]), range };
                add_shape(character, &surface, &bulge.name, &bulge.shape);
                driven.add_product(&bulge.name, factors.map(factor).into());
            }
        }
        face
    }

    /// A lid on a joint goes round, so its drop is not in proportion to its angle. This tries ever wider blinks, and
    /// gives the face with the first that hides the most of the eye, and what that does to the skin.
    fn closed(
        &self,
        character: &Character,
        (surface, survey): (&Surface, &Survey),
        side: usize,
    ) -> Option<(Self, Shape)> {
        let (eye, unit, rest) = (survey.eyes[side].as_ref()?, Channel::BLINK.on(side), character.skeleton.rest_model());
        let tried = (8..=50).map(|step| {
            let (mut face, scale) = (self.clone(), step as f32 / 20.0);
            for mover in face.movers.iter_mut().filter(|mover| mover.unit == unit) {
                (mover.turn, mover.shift) = (mover.turn * scale, mover.shift * scale);
            }
            let (shape, mut points) =
                (surface.skinned(character, &face.moved(&character.skeleton, &rest, unit)), surface.points.clone());
            shape.iter().for_each(|&(at, offset)| points[at] += offset);
            (eye.showing(&points), face, shape)
        });
        let best = tried.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (best.0 < 0.5 * eye.showing(&surface.points)).then_some((best.1, best.2))
    }

    /// Follows the morphs to their places in another list of names.
    pub(crate) fn renumber(&mut self, new_place: impl Fn(usize) -> Option<usize>) {
        self.heads.retain_mut(|head| new_place(head.morph).map(|place| head.morph = place).is_some());
    }

    /// posed_from_rest for the joints that a unit moves.
    fn moved(&self, skeleton: &Skeleton, rest: &[Rigid], unit: Channel) -> Vec<Option<Rigid>> {
        let (mut posed, mut weights) = (rest.to_vec(), Controls::default());
        weights[unit] = 1.0;
        self.pose_joints(&rest.iter().map(|joint| joint.inverse()).collect::<Vec<_>>(), &weights, &mut posed);
        let is_moved = |joint| {
            skeleton.lineage(joint).any(|above| self.movers.iter().any(|it| (it.unit, it.joint) == (unit, above)))
        };
        skeleton
            .ids()
            .map(|joint| is_moved(joint).then(|| posed[joint.index()] * rest[joint.index()].inverse()))
            .collect()
    }

    /// Whether no control does anything to it.
    pub fn is_blank(&self) -> bool {
        self.units == 0
    }

    /// Whether a unit moves anything.
    #[inline]
    pub fn has(&self, unit: Channel) -> bool {
        unit.index() < Channel::UNITS && self.units >> unit.index() & 1 == 1
    }

    /// Whether its eyes can turn.
    #[inline]
    pub fn has_eyes(&self) -> bool {
        self.has(Channel::LOOK_OUT)
    }

    /// The morphs that change its features.
    pub fn heads(&self) -> impl Iterator<Item = usize> {
        self.heads.iter().map(|head| head.morph)
    }

    /// Keeps controls within their range, has lids and brows follow the eyes, and settles what would clash.
    pub(crate) fn settle(&self, controls: &mut Controls) {
        use Channel as C;
        let clamp = |controls: &mut Controls| controls.0.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0));
        for side in 0..2 {
            for [one, other] in
                [[C::LOOK_UP, C::LOOK_DOWN], [C::LOOK_OUT, C::LOOK_IN]].map(|it| it.map(|it| it.on(side)))
            {
                let net = (controls[one] - controls[other]).clamp(-1.0, 1.0);
                (controls[one], controls[other]) = (net.max(0.0), (-net).max(0.0));
            }
            let (up, down) = (controls[C::LOOK_UP.on(side)], controls[C::LOOK_DOWN.on(side)]);
            controls[C::BROW_DOWN.on(side)] += BROWS_FOLLOW.0 * down;
            controls[C::BROW_OUTER_UP.on(side)] += BROWS_FOLLOW.1 * up;
            controls[C::BROW_INNER_UP] += 0.5 * BROWS_FOLLOW.1 * up;
            // Whatever else moves a lid gives way as it closes, so that it meets the other exactly.
            let open = 1.0 - controls[C::BLINK.on(side)].clamp(0.0, 1.0);
            if !self.lids_follow {
                controls[C::BLINK.on(side)] += LIDS_FOLLOW.0 * down * open;
                controls[C::EYE_WIDE.on(side)] += LIDS_FOLLOW.1 * up;
            }
            [C::EYE_WIDE, C::SQUINT].into_iter().for_each(|unit| controls[unit.on(side)] *= open);
            [C::LOOK_UP, C::LOOK_DOWN].into_iter().for_each(|unit| controls[unit.on(side)] *= open * (2.0 - open));
        }
        clamp(controls);
        controls[C::LIPS_CLOSE] = controls[C::LIPS_CLOSE].min(controls[C::JAW_OPEN]);
    }

    /// Each unit's weight on the head that a look's morphs make.
    pub(crate) fn weights(&self, controls: &Controls, look: &[(usize, f32)], toward: Option<(&Self, f32)>) -> Controls {
        let mut weights = Controls::default();
        weights.0.iter_mut().zip(&self.gains).for_each(|(weight, gain)| *weight = *gain);
        if let Some((other, share)) = toward {
            weights.0.iter_mut().zip(&other.gains).for_each(|(weight, gain)| *weight += (gain - *weight) * share);
        }
        for &(morph, share) in look.iter().filter(|each| each.1 != 0.0) {
            let gains = self.heads.iter().filter(|head| head.morph == morph).flat_map(|head| &head.gains);
            weights.0.iter_mut().zip(gains).for_each(|(weight, gain)| *weight += gain * share);
        }
        weights.0.iter_mut().zip(controls.0).for_each(|(weight, control)| *weight = weight.max(0.0) * control);
        weights
    }

    /// Moves its joints in a pose of model_from_joint.
    pub(crate) fn pose_joints(&self, joint_from_rest: &[Rigid], weights: &Controls, joints: &mut [Rigid]) {
        self.branches.repose(joints, |locals| {
            for own in self.movers.chunk_by(|a, b| a.joint == b.joint) {
                let sum = |part: fn(&Mover) -> Vec3| own.iter().map(|it| part(it) * weights[it.unit]).sum::<Vec3>();
                let moved = Rigid { rotation: turned(sum(|it| it.turn)), translation: sum(|it| it.shift) };
                let (joint, parent) = (own[0].joint, self.branches.parent(own[0].joint));
                let above = parent.map_or(Rigid::IDENTITY, |parent| joint_from_rest[parent.index()]);
                locals[joint.index()] = above * joint_from_rest[joint.index()].inverse() * moved;
            }
        });
    }

    /// The controls that best give a pose of its joints. `change` gives a joint's move from rest, in its own axes.
    pub fn read(&self, change: impl Fn(JointId) -> Rigid) -> Controls {
        let (mut sums, mut counts) = (Controls::default(), Controls::default());
        for own in self.movers.chunk_by(|a, b| a.joint == b.joint) {
            let Rigid { rotation, translation } = change(own[0].joint);
            // The unit that explains most is taken off, then the next. A radian counts as much as a decimetre.
            let mut left = [0.1 * turn_of(rotation), translation];
            let mut telling: Vec<_> =
                own.iter().filter(|it| it.is_telling).map(|it| (it.unit, [0.1 * it.turn, it.shift])).collect();
            telling.iter().for_each(|each| counts[each.0] += 1.0);
            let dot = |a: [Vec3; 2], b: [Vec3; 2]| a[0].dot(b[0]) + a[1].dot(b[1]);
            let fit = |way: [Vec3; 2], left: [Vec3; 2]| dot(way, left) / dot(way, way).sqrt().max(1e-9);
            while let Some(best) =
                (0..telling.len()).max_by(|&a, &b| fit(telling[a].1, left).total_cmp(&fit(telling[b].1, left)))
            {
                let way = telling[best].1;
                // A joint in the middle has the same move for both of a pair.
                let units: Vec<_> = telling.extract_if(.., |each| each.1 == way).map(|each| each.0).collect();
                let amount = (dot(way, left) / dot(way, way).max(1e-18)).max(0.0);
                units.iter().for_each(|&unit| sums[unit] += amount / units.len() as f32);
                left = [left[0] - way[0] * amount, left[1] - way[1] * amount];
            }
        }
        Channel::units().zip(&self.gains).for_each(|(unit, gain)| sums[unit] /= (counts[unit] * gain).max(1e-6));
        sums
    }

    pub(crate) fn is_sound(&self, joints: usize, morphs: usize) -> bool {
        self.heads().all(|morph| morph < morphs)
            && self.movers.iter().all(|mover| mover.unit.is_sound() && mover.joint.index() < joints)
            && self.branches.is_sound(joints)
    }
}

/// The middle of an eye that has a joint.
fn eye(joints: &[FaceJoint], rest: &[Rigid], side: Option<usize>) -> Option<Vec3> {
    joints.iter().find(|it| (it.0, it.1) == (FacePart::Eye, side)).map(|it| rest[it.2.index()].translation)
}

/// What the user states, and for each unit that has neither that nor a morph, what the joints' names suggest.
fn choose_movers(
    (joints, size): (&[FaceJoint], f32),
    rest: &[Rigid],
    mapped: &[Mapping],
    has_morph: impl Fn(Channel) -> bool,
) -> Vec<Mover> {
    let mut all = Vec::new();
    for (units, (joint, moves)) in mapped.iter().filter_map(|each| Some((&each.units, each.joint?))) {
        all.extend(units.iter().map(|&unit| Mover::new(unit, joint, rest, moves.map(|way| way / units.len() as f32))));
    }
    let is_free = |mover: &Mover| !has_morph(mover.unit) && all.iter().all(|stated| stated.unit != mover.unit);
    let found: Vec<_> = joints
        .iter()
        .flat_map(|&joint| joints::movers(joint, (rest, size), eye(joints, rest, joint.1)))
        .filter(is_free)
        .collect();
    all.extend(found);
    all
}

fn add_shape(character: &mut Character, surface: &Surface, name: &str, shape: &Shape) {
    if character.has_morph(name) {
        return;
    }
    for (part, &first) in character.meshes.iter_mut().zip(&surface.firsts) {
        let own = shape.iter().filter(|each| (first..first + part.mesh.positions.len()).contains(&each.0));
        let (vertices, position_offsets): (Vec<_>, _) = own.map(|&(at, offset)| ((at - first) as u32, offset)).unzip();
        let morph = Morph { name: name.to_owned(), vertices, position_offsets, normal_offsets: Vec::new() };
        part.morphs.extend((!morph.vertices.is_empty()).then_some(morph));
    }
}
