//! What can be drawn over the crowd, and those of them that move with it.

use std::collections::BTreeSet;

use glam::{Quat, Vec3};
use walla_anim::{Detail, JointId};
use walla_base::{Interval, Time};
use walla_crowd::{AgentId, Crowd, Pose};

use crate::draw::{Framing, Ink, Marks, Pen, Seen, ring};
use crate::guides;
use crate::stage::Stage;

/// Skeletons and contacts are drawn for so many agents: the selected, or else the nearest.
const NEAREST: usize = 60;
/// So many of the selected have a ring at their feet. All have a glow.
const MOST_RINGS: usize = 200;
/// A footprint shows for this long before its foot lands and after it lifts. Seconds.
const FOOTPRINT_SECONDS: f32 = 0.8;
/// A fault is marked for this long either side of its frame. Seconds.
const FAULT_SECONDS: f64 = 1.0;

/// Something that shows why the crowd does what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "`ALL` describes them")]
pub enum Overlay {
    Paths,
    Goals,
    Regions,
    Navmesh,
    Skeletons,
    Contacts,
    Levels,
    Faults,
}

pub type Overlays = BTreeSet<Overlay>;

impl Overlay {
    /// Each with its name and what it shows.
    pub(crate) const ALL: [(Self, &str, &str); 8] = [
        (Self::Paths, "Paths", "Where agents go: the selected, or a sample of all"),
        (Self::Goals, "Goals", "Where cues send each group"),
        (Self::Regions, "Regions", "Named regions, and where groups are placed"),
        (Self::Navmesh, "Navmesh", "The floor that can be walked on: grey where no way leads from the crowd"),
        (Self::Skeletons, "Skeletons", "The joints of the selected, or of the nearest"),
        (Self::Contacts, "Contacts", "Footprints: green while planted, blue before, grey after"),
        (Self::Levels, "Levels", "Levels of detail: red, orange, yellow, green and blue for 0 to 4"),
        (Self::Faults, "Faults", "The worst slips, overlaps, stuck agents and twins that `walla check` finds"),
    ];

    /// The one with a name, in any case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|own| own.1.eq_ignore_ascii_case(name)).map(|own| own.0)
    }
}

fn skeleton(crowd: &Crowd, (agent, time): (AgentId, Time), (pose, width): (&mut Pose, f32), marks: &mut Marks) {
    crowd.pose(agent, time, Detail::Full, pose);
    let at = |joint: JointId| {
        pose.world_from_agent.transform_point3(pose.joints[joint.index()].translation.as_dvec3()).as_vec3()
    };
    let fit = &crowd.member(agent).fit;
    // What carries the hips lies on the ground, and is no bone.
    for (link, anchor) in
        fit.links.iter().filter(|link| link.joint != fit.hips).filter_map(|link| Some((link, link.anchor?)))
    {
        marks.line(Pen { color: [90, 255, 220, 255], width, is_on_top: true }, [at(anchor), at(link.joint)]);
    }
}

fn contacts(crowd: &Crowd, (agent, time): (AgentId, Time), marks: &mut Marks) {
    let (recipe, clock, size) =
        (crowd.recipe(agent, time), &crowd.roster().clock, crowd.roster().agents[agent.index()].scale);
    let (beat, near, space) =
        (clock.beat(time), f64::from(clock.beats(FOOTPRINT_SECONDS)), crowd.space_of(agent, time));
    for fall in (0..recipe.footfalls.len()).flat_map(|leg| recipe.footfalls_during(leg, beat - near, beat + near)) {
        let color = match (f64::from(fall.landing) - beat, beat - f64::from(fall.lifting)) {
            (to_go, gone) if to_go.max(gone) > near => continue,
            (to_go, _) if to_go > 0.0 => [70, 140, 255, 170],
            (_, gone) if gone > 0.0 => [225, 225, 225, 150],
            _ => [40, 255, 70, 230],
        };
        let corners = [(-0.07, -0.1), (0.07, -0.1), (0.09, 0.15), (0.0, 0.26), (-0.09, 0.15)].map(|(x, z)| {
            let own = fall.position + Quat::from_rotation_y(fall.heading) * Vec3::new(x, 0.01, z) * size;
            space.transform_point3(own.as_dvec3()).as_vec3()
        });
        marks.face(Pen { color, width: 0.0, is_on_top: false }, &corners);
    }
}

impl Stage {
    /// The faults near a frame: where each of their agents is, and what is wrong.
    pub fn faults_at(&self, frame: f64) -> impl Iterator<Item = (Vec3, &str)> {
        let (crowd, time) = (&self.scene.crowd, self.rate().time(frame));
        let all = self.guides.faults.get().into_iter().flatten();
        let near =
            all.filter(move |own| (f64::from(own.fault.frame) - frame).abs() <= FAULT_SECONDS * self.rate().fps());
        let each = near.flat_map(|own| {
            [(own.fault.agent, &*own.text)].into_iter().chain(own.fault.other.map(|other| (other, "")))
        });
        let there = each.filter(move |own| crowd.is_present(own.0, Interval::at(time)));
        there.map(move |(agent, text)| (crowd.root(agent, time).as_vec3(), text))
    }
}

/// All the marks of a frame, from the bottom up.
pub fn inks(stage: &Stage, framing: &Framing, seen: &[Seen]) -> Vec<Ink> {
    let (crowd, guides, gpu) = (&*stage.scene.crowd, &stage.guides, &stage.kit.gpu);
    let (shows, time) = (|overlay| framing.overlays.contains(&overlay), stage.rate().time(framing.frame));
    let (mut marks, nudged) = (Marks::default(), |agent| framing.nudge.as_ref()?.of(crowd, agent, time));
    if shows(Overlay::Skeletons) || shows(Overlay::Contacts) {
        let is_meant =
            |own: &&Seen| framing.selection.is_empty() || framing.selection.binary_search(&own.agent).is_ok();
        let (mut nearest, mut pose) = (seen.iter().filter(is_meant).collect::<Vec<_>>(), Pose::default());
        nearest.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
        for own in nearest.into_iter().take(NEAREST) {
            marks.moved(nudged(own.agent), |marks| {
                if shows(Overlay::Contacts) {
                    contacts(crowd, (own.agent, time), marks);
                }
                if shows(Overlay::Skeletons) {
                    // A bone is about 2 cm wide, within what can be read.
                    let width = (0.02 / (own.distance * framing.eye.pixel() * framing.line_scale)).clamp(0.8, 2.5);
                    skeleton(crowd, (own.agent, time), (&mut pose, width), marks);
                }
            });
        }
    }
    for own in seen.iter().filter(|own| framing.selection.binary_search(&own.agent).is_ok()).take(MOST_RINGS) {
        let (pen, girth) = (
            Pen { color: [255, 150, 20, 255], width: 2.5, is_on_top: false },
            crowd.member(own.agent).footprint.size(),
        );
        let around = ring(crowd.root(own.agent, time).as_vec3() + 0.03 * Vec3::Y, 0.15 + 0.5 * girth.x.max(girth.z));
        marks.moved(nudged(own.agent), |marks| marks.line(pen, around));
    }
    for (root, _) in stage.faults_at(framing.frame).filter(|_| shows(Overlay::Faults)) {
        let pen = Pen { color: [255, 40, 40, 255], width: 2.5, is_on_top: true };
        marks.line(pen, ring(root, 0.45));
        marks.line(pen, [root + 1.9 * Vec3::Y, root + 2.5 * Vec3::Y]);
    }
    let paths = || match &*framing.selection {
        [] => guides.paths.clone(),
        some => stage.kit.threads.install(|| guides::paths(crowd, some, 3.0, nudged)).ink(gpu),
    };
    let all = [
        guides.floors.get().filter(|_| shows(Overlay::Navmesh)).cloned(),
        shows(Overlay::Paths).then(paths),
        shows(Overlay::Regions).then(|| guides.regions.clone()),
        shows(Overlay::Goals).then(|| guides.goals.clone()),
        Some(marks.ink(gpu)),
    ];
    all.into_iter().flatten().collect()
}
