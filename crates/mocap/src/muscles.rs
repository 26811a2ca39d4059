//! Muscles and correctives: a user's, and the built-in ones, which are written in the same terms.

use glam::{Quat, Vec3};
use walla_anim::{Fit, JointId, Link};
use walla_base::{Diagnostic, Place, Result, did_you_mean};
use walla_rig::{Channel, Character, Controls, Factor, Hinge, Muscle, Reading, Rigging};

use crate::find_joint;

/// A swelling of one side of a bone. Directions are for a body that faces +Z with its arms out and its palms down.
#[derive(Clone, Debug)]
pub struct Belly {
    /// The bone's joint, by name or by its part.
    pub on: String,
    /// From the bone to the belly.
    pub side: Vec3,
    /// Where it begins and ends, as shares of the way along the bone.
    pub span: [f32; 2],
    /// How far round the bone it reaches to either side. Radians.
    pub spread: f32,
    /// How far it swells, as a share of the skin's distance from the bone.
    pub bulge: f32,
}

/// What sets a morph's weight: the product of all that is given.
#[derive(Clone, Debug, Default)]
pub struct Drive {
    /// The joint that bends or twists, by name or by its part.
    pub joint: Option<String>,
    /// The bends from straight at which it is 0 and 1. Radians.
    pub bend: Option<[f32; 2]>,
    /// The only way of bending that counts.
    pub toward: Option<Vec3>,
    /// The same as `bend`, about the bone itself.
    pub twist: Option<[f32; 2]>,
    /// Controls of the face, each as the mean of two channels.
    pub controls: Vec<[Channel; 2]>,
}

/// A morph that the pose or the face drives.
#[derive(Clone, Debug)]
pub struct Corrective {
    /// Its name.
    pub morph: String,
    /// What it is made from, unless the body has it.
    pub belly: Option<Belly>,
    /// What sets it.
    pub drive: Drive,
    /// Where it was written.
    pub place: Place,
}

/// The muscles that `muscles = true` gives a person.
pub(crate) fn built_in() -> Vec<Corrective> {
    let mut all = Vec::new();
    for (side, word, out) in [("left", "Left", 1.0), ("right", "Right", -1.0)] {
        let mut add = |name: &str, on: &str, (way, span, spread, bulge): (Vec3, [f32; 2], f32, f32), drive: Drive| {
            let on = if ["neck_1", "head"].contains(&on) { on.to_owned() } else { format!("{side}_{on}") };
            let belly =
                Belly { on, side: way.with_x(way.x * out).normalize(), span, spread: spread.to_radians(), bulge };
            all.push(Corrective { morph: format!("{name}{word}"), belly: Some(belly), drive, place: Place::default() });
        };
        let bend = |joint: &str, degrees: [f32; 2], toward: Option<Vec3>| Drive {
            joint: Some(format!("{side}_{joint}")),
            bend: Some(degrees.map(f32::to_radians)),
            toward,
            ..Drive::default()
        };
        let control = |pair: [Channel; 2]| Drive { controls: vec![pair], ..Drive::default() };
        add("biceps", "upper_arm", (Vec3::Z, [0.15, 1.0], 95.0, 0.48), bend("forearm", [20.0, 115.0], None));
        add(
            "forearm",
            "forearm",
            (Vec3::new(0.0, 0.6, 1.0), [0.0, 0.7], 100.0, 0.14),
            bend("forearm", [20.0, 115.0], None),
        );
        add(
            "deltoid",
            "upper_arm",
            (Vec3::Y, [-0.15, 0.55], 100.0, 0.18),
            bend("upper_arm", [-45.0, 40.0], Some(Vec3::Y)),
        );
        add("thigh", "thigh", (Vec3::Z, [0.15, 0.95], 95.0, 0.14), bend("shin", [15.0, 90.0], None));
        add("calf", "shin", (Vec3::NEG_Z, [0.0, 0.6], 100.0, 0.2), bend("foot", [0.0, 30.0], Some(Vec3::NEG_Y)));
        add("neck", "neck_1", (Vec3::new(0.65, 0.0, 1.0), [-0.7, 0.9], 24.0, 0.15), control([Channel::JAW_OPEN; 2]));
        let press = control([Channel::PRESS, Channel::PRESS.on(1)]);
        add("masseter", "head", (Vec3::new(1.0, 0.0, 0.55), [-0.5, 0.15], 28.0, 0.06), press);
    }
    all
}

/// A body that is being given its muscles.
pub(crate) struct Anatomist<'a> {
    pub character: &'a mut Character,
    pub fit: &'a Fit,
    pub roles: &'a [(String, JointId)],
    /// Without what it carries.
    pub height: f32,
}

impl Anatomist<'_> {
    fn link(&self, name: &str) -> Result<&Link> {
        let joint = find_joint(&self.character.skeleton, self.roles, name)?;
        let link = self.fit.links.iter().find(|link| link.joint == joint);
        link.ok_or_else(|| Diagnostic::error(format!("nothing moves the joint {name:?}")).into())
    }

    /// From a joint to the end of its bone, in the reference pose. A head's goes to the top of the skull.
    fn bone(&self, link: &Link) -> Vec3 {
        if self.fit.neck.last() == Some(&link.joint) && self.fit.creature.is_none() {
            let from = self.character.skeleton.rest_model()[link.joint.index()].translation;
            return Vec3::Y * (self.height - from.y).max(0.05 * self.height);
        }
        let offsets =
            || self.fit.links.iter().filter(|child| child.anchor == Some(link.joint)).map(|child| child.offset);
        match offsets().sum::<Vec3>().try_normalize() {
            Some(way) => way * offsets().map(|offset| offset.dot(way)).fold(0.0, f32::max),
            None => link.offset.try_normalize().map_or(Vec3::Y * 0.1, |_| link.offset),
        }
    }

    fn factors(&self, drive: &Drive) -> Result<Vec<Factor>> {
        let mut all: Vec<_> =
            drive.controls.iter().map(|&pair| Factor { reading: Reading::Control(pair), range: [0.0, 1.0] }).collect();
        if let Some(link) = drive.joint.as_ref().map(|name| self.link(name)).transpose()? {
            let anchor = self.fit.links.iter().find(|other| Some(other.joint) == link.anchor);
            let anchor =
                anchor.ok_or_else(|| Diagnostic::error("this joint hangs from no other, so it cannot bend"))?;
            let along = self.bone(link).normalize();
            let hinge = Hinge { joints: [anchor, link].map(|link| (link.joint, link.reference)), along };
            let toward = drive.toward.map(|way| {
                let across = way.reject_from_normalized(along);
                let error = || Diagnostic::error("a bone cannot bend toward the way that it points, or away from it");
                (across.length() > 0.3).then(|| across.normalize()).ok_or_else(error)
            });
            let reading = Reading::Bend(hinge, toward.transpose()?);
            all.extend(drive.bend.map(|range| Factor { reading, range }));
            all.extend(drive.twist.map(|range| Factor { reading: Reading::Twist(hinge), range }));
        }
        Ok(all)
    }

    fn muscle(&self, belly: &Belly) -> Result<Muscle> {
        let link = self.link(&belly.on)?;
        let rest = self.character.skeleton.rest_model()[link.joint.index()];
        let (rest_from_reference, bone): (Quat, _) = (rest.rotation * link.reference.conjugate(), self.bone(link));
        let side = belly.side.reject_from(bone);
        if side.length() < 0.3 {
            return Err(Diagnostic::error("a muscle's `side` has to be across its bone, not along it").into());
        }
        // Its skin is that of the bone, and of its twist joints and whatever else has no part of its own.
        let has_role = |joint: JointId| self.roles.iter().any(|role| role.1 == joint);
        let is_neck = |joint: JointId| self.fit.neck.contains(&joint) && self.fit.neck.last() != Some(&joint);
        let is_under = |joint: &JointId| {
            let owner = self.character.skeleton.lineage(*joint).find(|&above| above == link.joint || has_role(above));
            owner == Some(link.joint) || is_neck(link.joint) && is_neck(*joint)
        };
        let top = self.fit.neck.last().filter(|_| is_neck(link.joint));
        let top = top.map(|head| self.character.skeleton.rest_model()[head.index()].translation);
        Ok(Muscle {
            joints: self.character.skeleton.ids().filter(is_under).collect(),
            bone: [rest.translation, top.unwrap_or(rest.translation + rest_from_reference * bone)],
            side: rest_from_reference * side.normalize(),
            span: belly.span,
            spread: belly.spread,
            bulge: belly.bulge,
        })
    }

    /// Makes the morph if it is a muscle, and has the rigging drive it. With `from_rest`, a bend that the body was
    /// modelled with does not count, since its muscle was modelled to suit.
    pub fn add(&mut self, corrective: &Corrective, from_rest: bool, rigging: &mut Rigging) -> Result<()> {
        let (name, mut factors) = (&corrective.morph, self.factors(&corrective.drive)?);
        let rest = self.character.skeleton.rest_model();
        for Factor { reading, range } in factors.iter_mut().filter(|_| from_rest) {
            range[0] = reading.of(&Controls::default(), &rest).clamp(range[0], range[0].midpoint(range[1]));
        }
        match (&corrective.belly, self.character.has_morph(name)) {
            (Some(_), true) => {
                return Err(Diagnostic::error(format!("there is a morph called {name:?} already")).into());
            }
            (Some(belly), false) if !self.muscle(belly)?.add_to(self.character, name) => {
                let error = Diagnostic::error(format!("the muscle {name:?} has no skin over it"));
                return Err(error.hint("see to its `side` and `along`, and that `on` is a joint with weights").into());
            }
            (None, false) => return Err(no_morph(name, self.character).into()),
            _ => rigging.drive(name, factors),
        }
        Ok(())
    }
}

pub(crate) fn no_morph(name: &str, character: &Character) -> Diagnostic {
    let names = character.morph_names();
    let near = did_you_mean(name, names.iter().map(String::as_str));
    let hint = near.unwrap_or("`walla inspect` lists a body's morphs".to_owned());
    Diagnostic::error(format!("no body has a morph called {name:?}")).hint(hint)
}
