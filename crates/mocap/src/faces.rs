//! Finds a face's joints by their names, and turns what a take does with a face into controls.

use glam::{Quat, Vec3};
use walla_anim::{Curve, JointCurves, JointId, Rigid, Skeleton};
use walla_base::{Place, Result};
use walla_rig::{Channel, Character, Controls, Face, FaceJoint, FacePart, Mapping, Rigging, morphs_of_units};

use crate::names::Name;
use crate::{STANDARD_LEG, Survey, TakeSource, find_joint};

/// What a user says that a control moves.
#[derive(Clone, Debug)]
pub struct FaceRule {
    /// The control's units.
    pub units: Vec<Channel>,
    /// Its morphs.
    pub morphs: Vec<String>,
    /// A joint, with its turn as an axis times an angle and its shift in metres, in the body's axes.
    pub joint: Option<(String, [Vec3; 2])>,
    /// Multiplies the calibrated travel.
    pub gain: f32,
    /// Where it was written.
    pub place: Place,
}

impl FaceRule {
    pub(crate) fn on(&self, skeleton: &Skeleton) -> Mapping {
        let joint = self.joint.as_ref().and_then(|(name, moves)| Some((find_joint(skeleton, &[], name).ok()?, *moves)));
        Mapping { units: self.units.clone(), morphs: self.morphs.clone(), joint, gain: self.gain }
    }
}

fn part_of(spelled: &str) -> Option<FacePart> {
    // Rigify marks the bottom with a lone B, which in other names is a prefix that says nothing.
    let (name, is_lettered_bottom) = (Name::new(spelled), spelled.contains(".B."));
    let has = |words: &[&str]| words.iter().any(|word| name.key.contains(word));
    let is_upper = has(&["upper", "top"]) || name.has(&["up", "t", "u", "upr"]);
    let is_lower = has(&["lower", "bottom"]) || name.has(&["low", "lo", "down", "lwr", "bot"]) || is_lettered_bottom;
    let part = if name.is_helper() || name.has(&["end", "leaf", "nub", "site"]) || has(&["lash", "teeth"]) {
        return None;
    } else if has(&["tongue"]) {
        return Some(FacePart::Tongue);
    } else if has(&["jaw", "mandible"]) {
        return (!is_upper && name.side.is_none()).then_some(FacePart::Jaw);
    } else if has(&["lip", "mouth"]) && !has(&["corner"]) && (is_upper || is_lower) {
        return Some(if is_upper { FacePart::UpperLip } else { FacePart::LowerLip });
    } else if has(&["lip", "mouth"]) {
        FacePart::LipCorner
    } else if has(&["lid"]) {
        if is_lower { FacePart::LowerLid } else { FacePart::UpperLid }
    } else if has(&["brow"]) {
        match (has(&["inner"]) || name.has(&["in"]), has(&["outer"]) || name.has(&["out"])) {
            (true, _) => FacePart::InnerBrow,
            (_, true) => FacePart::OuterBrow,
            _ => FacePart::Brow,
        }
    } else if has(&["cheek"]) {
        FacePart::Cheek
    } else if has(&["nostril", "nose"]) {
        FacePart::Nostril
    } else if has(&["eye"]) && !has(&["socket", "corner", "glass", "eyes"]) {
        FacePart::Eye
    } else {
        return None;
    };
    name.side.map(|_| part)
}

/// The joints under a head that are parts of a face. Of a chain, such as a tongue's, only the first counts.
pub(crate) fn face_joints(skeleton: &Skeleton, head: Option<JointId>) -> Vec<FaceJoint> {
    let mut all: Vec<FaceJoint> = Vec::new();
    for joint in skeleton.ids().filter(|&joint| skeleton.lineage(joint).skip(1).any(|above| Some(above) == head)) {
        let name = Name::new(&skeleton[joint].name);
        let is_first =
            |part: &FacePart| all.iter().all(|it| it.0 != *part || skeleton.lineage(joint).all(|above| above != it.2));
        all.extend(part_of(&skeleton[joint].name).filter(is_first).map(|part| (part, name.side, joint)));
    }
    all
}

/// Whether a joint's curves move it enough to see.
fn moves(curves: &JointCurves) -> bool {
    let turns = |curve: &Curve<Quat>| {
        curve.values.iter().any(|turn| turn.normalize().dot(curve.values[0].normalize()).abs() < 0.9999)
    };
    let slides = |curve: &Curve<Vec3>| {
        curve.values.iter().any(|at| at.distance(curve.values[0]) > 0.004 * curve.values[0].length())
    };
    curves.rotation.as_ref().is_some_and(turns) || curves.translation.as_ref().is_some_and(slides)
}

/// For each unit, which of a take's morph curves are its.
fn curves_of_units(take: &TakeSource, rules: &[FaceRule]) -> Vec<Vec<usize>> {
    let names: Vec<_> = take.raw().morphs.iter().map(|curve| curve.morph.clone()).collect();
    let mapped: Vec<_> = rules.iter().map(|rule| (&rule.units[..], &rule.morphs[..])).collect();
    let places =
        |own: Vec<(&str, f32)>| (0..names.len()).filter(|&at| own.iter().any(|each| each.0 == names[at])).collect();
    morphs_of_units(&names, &mapped).into_iter().map(places).collect()
}

fn moves_face_joints(take: &TakeSource, rules: &[FaceRule]) -> bool {
    let skeleton = &take.character.skeleton;
    let stated: Vec<_> = rules.iter().filter_map(|rule| Some(rule.on(skeleton).joint?.0)).collect();
    let is_of_face = |joint: JointId| stated.contains(&joint) || part_of(&skeleton[joint].name).is_some();
    take.raw().joints.iter().any(|curves| is_of_face(curves.joint) && moves(curves))
}

/// The tracks that a cast's clips have: a face's channels, if any take moves a face, and then other morphs by name.
pub(crate) struct Tracks<'a> {
    pub names: Vec<String>,
    pub face_channels: usize,
    rules: &'a [FaceRule],
}

impl<'a> Tracks<'a> {
    /// `morphs` are all that the takes move.
    pub fn new(takes: &[TakeSource], mut morphs: Vec<String>, rules: &'a [FaceRule]) -> Self {
        let mut has_face = false;
        for take in takes {
            let units = curves_of_units(take, rules).concat();
            morphs.retain(|name| units.iter().all(|&at| take.raw().morphs[at].morph != *name));
            has_face = has_face || !units.is_empty() || moves_face_joints(take, rules);
        }
        let face_channels = if has_face { Channel::COUNT } else { 0 };
        // No morph of a body is called so.
        let channels = Channel::all().take(face_channels).map(|channel| format!("\0{}", channel.name()));
        Self { names: channels.chain(morphs).collect(), face_channels, rules }
    }

    /// Whether any of a take's morph curves is a unit's.
    pub fn has_face_morphs(&self, take: &TakeSource) -> bool {
        curves_of_units(take, self.rules).iter().any(|curves| !curves.is_empty())
    }

    /// For each track, what it is in a mirror.
    pub fn twins(&self) -> Vec<usize> {
        let names: Vec<_> = self.names.iter().map(|name| Name::new(name)).collect();
        let named = (self.face_channels..names.len()).map(|at| {
            let twin = (self.face_channels..names.len()).find(|&other| names[other] == names[at].twin());
            names[at].side.and(twin).unwrap_or(at)
        });
        Channel::all().take(self.face_channels).map(|channel| channel.twin().index()).chain(named).collect()
    }

    /// A take's tracks at each of some times of its own. With no survey, its joints are not looked at.
    pub fn sample(
        &self,
        take: &TakeSource,
        survey: Option<&Survey>,
        times: impl Iterator<Item = f32>,
    ) -> Result<Vec<Vec<f32>>> {
        let (raw, units) = (take.raw(), curves_of_units(take, self.rules));
        let jointed = survey.filter(|_| moves_face_joints(take, self.rules));
        let face = jointed.map(|survey| self.face_of(&take.character, survey)).transpose()?;
        let others: Vec<_> = self.names[self.face_channels..]
            .iter()
            .map(|name| raw.morphs.iter().find(|curve| curve.morph == *name))
            .collect();
        let at = |seconds: f32| {
            let change = |joint: JointId, scale: f32| {
                let (rest, curves) =
                    (take.character.skeleton[joint].rest, raw.joints.iter().find(|it| it.joint == joint));
                let rotation =
                    curves.and_then(|it| it.rotation.as_ref()).map_or(rest.rotation, |curve| curve.at(seconds));
                let translation =
                    curves.and_then(|it| it.translation.as_ref()).map_or(rest.translation, |curve| curve.at(seconds));
                let change = rest.inverse() * Rigid { rotation, translation };
                Rigid { translation: change.translation * scale, ..change }
            };
            let mut controls =
                face.as_ref().map_or_else(Controls::default, |(face, scale)| face.read(|joint| change(joint, *scale)));
            for (unit, curves) in Channel::units().zip(&units).filter(|each| !each.1.is_empty()) {
                controls[unit] =
                    curves.iter().map(|&at| raw.morphs[at].weight.at(seconds)).sum::<f32>() / curves.len() as f32;
            }
            let others = others.iter().map(|curve| curve.map_or(0.0, |curve| curve.weight.at(seconds)));
            controls.0.into_iter().take(self.face_channels).chain(others).collect()
        };
        let mut all: Vec<Vec<f32>> = times.map(at).collect();
        // A take that blinks or glances needs no help with that.
        let looks = [Channel::LOOK_UP, Channel::LOOK_DOWN, Channel::LOOK_IN, Channel::LOOK_OUT];
        for (hold, units, least) in
            [(Channel::HOLD_LIDS, &[Channel::BLINK][..], 0.6), (Channel::HOLD_GAZE, &looks[..], 0.1)]
        {
            let varies =
                |unit: &Channel| all.iter().any(|row| (row[unit.index()] - all[0][unit.index()]).abs() > least);
            if self.face_channels > 0 && units.iter().any(varies) {
                all.iter_mut().for_each(|row| row[hold.index()] = 1.0);
            }
        }
        Ok(all)
    }

    /// The calibrated face of a take's own character, and the scale that it was brought to.
    fn face_of(&self, character: &Character, survey: &Survey) -> Result<(Face, f32)> {
        let Character { name, skeleton, meshes, materials, .. } = character;
        let (name, skeleton, meshes, materials) = (name.clone(), skeleton.clone(), meshes.clone(), materials.clone());
        let mut own = Character { name, skeleton, meshes, materials, ..Character::default() };
        own.meshes.iter_mut().for_each(|part| part.morphs.clear());
        let scale = survey.space.metres_per_unit as f32;
        own.transform(scale, Rigid { rotation: survey.upright_from_base, translation: Vec3::ZERO });
        let pelvis = survey.anatomy.pelvis(&own.skeleton.rest_model());
        own.transform(1.0, Rigid::from_translation(-pelvis));
        let joints = face_joints(&own.skeleton, survey.anatomy.neck.last().copied());
        let mapped: Vec<_> = self.rules.iter().map(|rule| rule.on(&own.skeleton)).collect();
        Ok((Rigging::new(&mut own, (&joints, survey.leg * scale / STANDARD_LEG), &mapped)?.face, scale))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn face_joints_are_known_in_the_usual_conventions() {
        use FacePart::*;
        for (name, part) in [
            ("CC_Base_JawRoot", Some(Jaw)),
            ("CC_Base_UpperJaw", None),
            ("mixamorig:LeftEye", Some(Eye)),
            ("LeftEye_end", None),
            ("lEyelidLower", Some(LowerLid)),
            ("DEF-lid.T.L", Some(UpperLid)),
            ("DEF-lid.B.L", Some(LowerLid)),
            ("eyebrow_inner_r", Some(InnerBrow)),
            ("LipCorner_L", Some(LipCorner)),
            ("lip_lower", Some(LowerLip)),
            ("tongue01", Some(Tongue)),
            ("LeftForeArm", None),
        ] {
            assert_eq!(part_of(name), part, "{name}");
        }
    }
}
