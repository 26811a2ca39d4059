//! Looks up what a group names in its cast and in the set: clips, joints, bodies, materials and seats.

use walla_anim::ClipId;
use walla_base::math::plan;
use walla_base::{Diagnostic, Diagnostics, Place, Severity, limits};
use walla_crowd::{BODY_PARTS, Cast, joint_mask};
use walla_scene::{Ground, Set};
use walla_shot::matches;
use walla_sim::{Action, Gesture, GroupDirection, Layout, Pool, Seats, Variant, find_seats};

use crate::assets::unknown_name;

/// From one seat to the next along a bench, unless the shot says. Metres.
const SEAT_PITCH: f32 = 0.58;

/// What a group's names are looked up in.
pub(crate) struct Binder<'a> {
    pub cast: &'a Cast,
    /// What messages call the cast.
    pub holder: String,
    pub set: Option<&'a Set>,
    pub ground: &'a Ground,
    pub diagnostics: &'a mut Diagnostics,
}

impl Binder<'_> {
    /// `fills_seats` says that the group has an agent for each of its seats.
    pub fn bind(&mut self, group: &mut GroupDirection, fills_seats: bool) {
        group.variants.iter_mut().for_each(|variant| self.bodies(variant));
        if let Layout::Seats(seats) = &mut group.layout {
            self.seats(seats, group.spacing.unwrap_or(SEAT_PITCH), group.facing);
            let found = seats.found.len() as u32;
            group.count = if fills_seats { found } else { group.count };
            self.diagnostics.keep(limits::AGENTS.check(group.count.into()).map_err(|error| error.or_at(&group.place)));
            if group.count > found && found > 0 {
                let cause =
                    format!("the place of {:?} has seats for only {found} of its {} agents", group.name, group.count);
                self.diagnostics
                    .push(Diagnostic::error(cause).at(group.place.clone()).hint("lower `count` or `spacing`"));
            }
            self.need_seated(&group.place);
        }
        group.aloft.iter_mut().filter_map(|aloft| aloft.pool()).for_each(|pool| self.clips(pool));
        for cue in &mut group.cues {
            cue.pools().for_each(|pool| self.clips(pool));
            cue.gesture.iter_mut().for_each(|gesture| self.joints(gesture));
            if let Action::Sit(seats) = &mut cue.action {
                seats.iter_mut().for_each(|seats| self.seats(seats, SEAT_PITCH, group.facing));
                self.need_seated(&cue.place);
            }
        }
    }

    fn clips(&mut self, pool: &mut Pool) {
        let clips = &self.cast.motion.clips;
        for (pattern, weight) in &pool.names.0 {
            let matching =
                (0..clips.len() as u16).map(ClipId).filter(|&clip| matches(pattern, &self.cast.motion[clip].name));
            let found: Vec<_> = self.cast.motion.find(pattern).map_or_else(|| matching.collect(), |exact| vec![exact]);
            if found.is_empty() {
                let names = clips.iter().rev().map(|clip| clip.name.as_str());
                let error = unknown_name(format!("no clip is called {pattern:?}"), pattern, &self.holder, names);
                self.diagnostics.push(error.at(pool.place.clone()));
            }
            pool.clips.0.extend(found.iter().map(|&clip| (clip, weight / found.len() as f32)));
        }
    }

    fn joints(&mut self, gesture: &mut Gesture) {
        for (part, place) in &gesture.parts {
            let mask = joint_mask(self.cast, part);
            if mask.is_empty() {
                let joints = self.cast.members.iter().take(1).flat_map(|member| member.body.skeleton.joints());
                let names =
                    BODY_PARTS.into_iter().filter(|each| each != part).chain(joints.map(|joint| joint.name.as_str()));
                let error =
                    unknown_name(format!("no clip moves a part or a joint called {part:?}"), part, &self.holder, names);
                self.diagnostics.push(error.at(place.clone()));
            }
            gesture.mask.extend(mask);
        }
        gesture.mask.sort_by_key(|joint| joint.index());
        gesture.mask.dedup();
    }

    fn bodies(&mut self, variant: &mut Variant) {
        let names = || self.cast.members.iter().map(|member| member.body.name.as_str());
        for (pattern, place) in &variant.bodies {
            let before = variant.members.len();
            variant
                .members
                .extend(names().zip(0..).filter(|(name, _)| matches(pattern, name)).map(|(_, member)| member));
            if variant.members.len() == before {
                let error = unknown_name(format!("no body is called {pattern:?}"), pattern, &self.holder, names());
                self.diagnostics.push(error.at(place.clone()));
            }
        }
        let all = self.cast.members.iter().flat_map(|member| &member.body.materials);
        let mut materials: Vec<_> = all.map(|material| material.name.as_str()).collect();
        materials.sort_unstable();
        materials.dedup();
        for name in
            variant.palettes.iter().map(|palette| &palette.material).filter(|name| !materials.contains(&name.as_str()))
        {
            let error =
                unknown_name(format!("no body has a material called {name:?}"), name, &self.holder, materials.clone());
            self.diagnostics.push(Diagnostic { severity: Severity::Warning, ..error.at(variant.place.clone()) });
        }
    }

    fn seats(&mut self, seats: &mut Seats, pitch: f32, facing: Option<glam::Vec3>) {
        let meshes = || self.set.iter().flat_map(|set| &set.meshes);
        let named = || meshes().filter(|mesh| matches(&seats.objects, &mesh.name));
        let mut found = find_seats(named(), self.ground, pitch.max(0.2), facing);
        found.retain(|seat| seats.within.as_ref().is_none_or(|shape| shape.contains(plan(seat.position))));
        let error = if named().next().is_none() {
            unknown_name(
                format!("no object is called {:?}", seats.objects),
                &seats.objects,
                "the set",
                meshes().map(|mesh| mesh.name.as_str()),
            )
        } else {
            Diagnostic::error(format!("no seat is found on {:?}", seats.objects))
                .hint("a seat is a level face that points up, from 0.2 to 0.75 m over the ground before it")
        };
        self.diagnostics.extend(found.is_empty().then(|| error.at(seats.place.clone())));
        seats.found = found;
    }

    fn need_seated(&mut self, place: &Place) {
        if !self.cast.motion.clips.iter().any(|clip| clip.name.starts_with("seated")) {
            let error = Diagnostic::error(format!("{} has no clip called \"seated\"", self.holder)).at(place.clone());
            self.diagnostics.push(
                error.hint("give it the actions `sit`, `seated` and `rise`, such as seated = \"stock:clips#seated\""),
            );
        }
    }
}
