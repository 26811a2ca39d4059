//! A body that a performance is put on.

use glam::{Quat, Vec3};
use walla_anim::{Detail, Driver, Fit, Foothold, JointId, MotionPose, Rigid, Root, Skeleton};
use walla_base::math::{direction_of, plan, raised, to_facing};
use walla_base::{Axis, Place, Result};
use walla_crowd::Member;
use walla_rig::Character;

use super::performance::Stance;
use super::skin::Skin;
use crate::profile::Profile;
use crate::{BodySource, JointMap, ROLES, Reading, STANDARD_LEG, Survey};

/// What a body is scaled to.
#[derive(Clone, Copy, Debug)]
pub enum Size {
    /// So many metres tall.
    Height(f32),
    /// The legs of an actor with this size over the standard.
    Actor(f32),
}

impl Size {
    /// Gives a body the unit that makes it so.
    pub fn give_to(self, body: &mut BodySource) -> Result<()> {
        let survey = Survey::new(&body.character, &body.reading)?;
        let unit = match self {
            Self::Height(metres) => metres / body.character.bounds().size().dot(survey.space.up.vector().abs()),
            Self::Actor(size) => size * STANDARD_LEG / survey.leg,
        };
        body.reading.metres_per_unit = Some(unit.into());
        Ok(())
    }
}

/// A skeleton in metres, and its skin if it has any.
pub struct Player {
    pub(super) skeleton: Skeleton,
    pub(super) profile: Profile,
    pub(super) skin: Skin,
}

/// The profile of a skeleton that stands at rest, facing +Z, in metres.
pub(super) fn profile_of(skeleton: &Skeleton, map: JointMap) -> Result<Profile> {
    let character = Character { skeleton: skeleton.clone(), ..Character::default() };
    let [up, facing] = [Vec3::Y, Vec3::Z].map(|way| Some(Axis::nearest(way)));
    Ok(Profile::new(
        &character,
        &Survey::new(&character, &Reading { up, facing, metres_per_unit: Some(1.0), map })?,
        1.0,
    ))
}

impl Player {
    /// A body of a cast of people.
    pub fn new(member: &Member) -> Result<Self> {
        if member.fit.creature.is_some() {
            let error = walla_base::Diagnostic::error(format!("{} is no person", member.body.name));
            return Err(error.hint("takes are retargeted between people; an animal plays clips in a shot").into());
        }
        let (skeleton, roles) =
            (&member.body.skeleton, member.roles.iter().filter(|own| ROLES.contains(&own.0.as_str())));
        let map = roles.map(|(role, joint)| (role.clone(), skeleton[*joint].name.clone(), Place::default()));
        let mut profile = profile_of(skeleton, map.collect())?;
        // Its fit knows the feet from their skin, which a skeleton alone does not.
        let mut unposed = member.fit.clone();
        unposed.links.iter_mut().for_each(|link| link.driver = Driver::Follow(Quat::IDENTITY));
        let pelvis = profile.anatomy.pelvis(&profile.reference);
        unposed.place_joints(pelvis, Detail::Full, &mut vec![Quat::IDENTITY; skeleton.len()], &mut profile.reference);
        profile.soles = [0, 1].map(|side| member.fit.legs[side].sole);
        Ok(Self { skin: Skin::of(&member.body, &profile), skeleton: skeleton.clone(), profile })
    }

    /// A skeleton with no skin, which stands at rest, facing +Z, in metres.
    pub fn bare(skeleton: &Skeleton) -> Result<Self> {
        let profile = profile_of(skeleton, JointMap::new())?;
        Ok(Self { skin: Skin::standard(&profile), skeleton: skeleton.clone(), profile })
    }

    /// Its size over the standard.
    pub fn size(&self) -> f32 {
        self.profile.anatomy.leg_length(&self.profile.reference) / STANDARD_LEG
    }

    /// Whether a joint is left to the face.
    pub(super) fn is_of_face(&self, joint: JointId) -> bool {
        self.skeleton.lineage(joint).skip(1).any(|above| Some(&above) == self.profile.anatomy.neck.last())
    }
}

/// A foothold in the world, in the space of a root.
pub(super) fn under(root: Root, hold: &Foothold) -> Foothold {
    let local = |own: Vec3, origin| raised(to_facing(direction_of(root.heading), plan(own) - origin), own.y);
    Foothold {
        place: local(hold.place, root.position),
        normal: local(hold.normal, glam::Vec2::ZERO),
        heading: hold.heading - root.heading,
        ..*hold
    }
}

impl Stance {
    /// Stands a body at a root, in a pose of its source, with its feet on footholds in the world.
    pub(super) fn stand(&mut self, fit: &Fit, (root, pose): (Root, &MotionPose), holds: &[Foothold; 2]) {
        fit.solve(pose, &holds.map(|hold| under(root, &hold)), Detail::Full, &mut self.turns, &mut self.joints);
        let world_from_root =
            Rigid { rotation: Quat::from_rotation_y(root.heading), translation: raised(root.position, 0.0) };
        let hips = fit.links.iter().find(|link| link.joint == fit.hips).map_or(Vec3::ZERO, |link| link.offset);
        self.pelvis = world_from_root.point(self.carried(fit.hips, -hips));
        // What nothing carries, such as a root on the ground, stays at the origin.
        for link in fit.links.iter().filter(|link| link.anchor.is_some() || !matches!(link.driver, Driver::Follow(_))) {
            self.turns[link.joint.index()] = world_from_root.rotation * self.turns[link.joint.index()];
        }
        self.place(fit);
    }
}
