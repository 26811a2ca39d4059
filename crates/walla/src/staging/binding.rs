//! Looks up what a group names in its cast and in the set: clips, joints, bodies and seats.

use walla_anim::ClipId;
use walla_base::math::plan;
use walla_base::{Diagnostic, Diagnostics, Place, Spread, limits, matches, unknown_name};
use walla_crowd::{BODY_PARTS, Cast, joint_mask};
use walla_rig::casting::Call;
use walla_scene::{Ground, Set};
use walla_shot::{Mention, STOCK_CASTING};
use walla_sim::{Action, Gesture, GroupDirection, Layout, Pool, RollCall, Seats, find_seats};

use super::bill::Booking;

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
            self.diagnostics.extend(cue.acting.doubts(self.cast));
            self.diagnostics.extend(cue.look_at.as_ref().and_then(|gaze| gaze.doubt(self.cast)));
            cue.gesture.iter_mut().for_each(|gesture| self.joints(gesture));
            if let Action::Sit(seats) = &mut cue.action {
                seats.iter_mut().for_each(|seats| self.seats(seats, SEAT_PITCH, group.facing));
                self.need_seated(&cue.place);
            }
        }
    }

    fn clips_named(&mut self, pattern: &str, place: &Place) -> Vec<ClipId> {
        let motion = &self.cast.motion;
        let matching = (0..motion.clips.len() as u16).map(ClipId).filter(|&clip| matches(pattern, &motion[clip].name));
        let found: Vec<_> = motion.find(pattern).map_or_else(|| matching.collect(), |exact| vec![exact]);
        if found.is_empty() && place.file != STOCK_CASTING {
            let names = motion.clips.iter().rev().map(|clip| clip.name.as_str());
            let error = unknown_name(format!("no clip is called {pattern:?}"), pattern, &self.holder, names);
            self.diagnostics.push(error.at(place.clone()));
        }
        found
    }

    fn clips(&mut self, pool: &mut Pool) {
        for (pattern, weight) in &pool.names.0 {
            let found = self.clips_named(pattern, &pool.place);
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

    /// What a group draws before it is simulated.
    pub fn roll_call(&mut self, cast: &Booking, call: &Call) -> RollCall {
        let kept = |(_, patterns): &(_, &[Mention])| {
            patterns.iter().flat_map(|(pattern, place)| self.clips_named(pattern, place)).collect()
        };
        let (kept_clips, members) = (cast.book.limits.iter().map(kept).collect(), &self.cast.members);
        let mut blends = vec![(Vec::new(), Spread::exactly(0.0)); members.len()];
        for (names, amount) in &cast.plan.wardrobe.blends {
            let mut bodies: Vec<_> = cast.book.bodies(names, self.diagnostics).into_iter().map(|body| body.1).collect();
            bodies.sort_unstable();
            bodies.dedup();
            for &body in &bodies {
                let others =
                    bodies.iter().filter(|&&other| other != body && members[body].blends_with(&members[other]));
                blends[body] = (others.map(|&other| other as u16).collect(), *amount);
                if blends[body].0.is_empty() && names[0].1.file != STOCK_CASTING {
                    let cause = format!(
                        "{} is not blended: no other body of this list has its topology",
                        members[body].body.name
                    );
                    self.diagnostics.push(Diagnostic::warning(cause).at(names[0].1.clone()));
                }
            }
        }
        RollCall { call: call.clone(), kept_clips, blends }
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
