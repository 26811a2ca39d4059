//! Makes ragdolls of agents after the simulation. They meet the set, the props and each other, but nobody else.

use std::collections::BTreeMap;

use walla_anim::Playhead;
use walla_base::math::{plan, raised, wrap_angle};
use walla_base::{Diagnostic, Result, Time};
use walla_crowd::{AgentId, Beat, Clock, Plight, Pose, Ragdoll, Report, RootSpace, Trip};

use crate::performance::Performance;
use crate::{Edit, Editor};

/// Someone who has got up comes round to the way that they were going in this long. Seconds.
const TURNING_BACK: f32 = 1.2;

/// The least rate that a span can have, at which a clip all but holds.
const SLOWEST: f32 = 1.0 / 128.0;

/// When an agent went down, began to roll over and was free, with where it lay at the last.
#[derive(Clone, Copy, Default)]
struct Course {
    beats: [Option<Beat>; 3],
    last: Option<Report>,
}

impl Performance<'_> {
    /// Stops its clips and its track while it is down, has it get up where it lay, and sends it on from there.
    fn lie_down(&mut self, Course { beats: [down, rolling, free], last }: Course, start: Beat) {
        let (Some(down), Some(last)) = (down, last) else { return };
        let (down, end) = (down.max(start + self.clock.beats(Ragdoll::BLENDS[0])), self.held.1 * self.clock.key_beats);
        let get_up = self.motion.find(Ragdoll::GET_UP).map(|clip| Playhead { clip, ..Playhead::default() });
        let held = get_up.unwrap_or_else(|| self.leading(down.into()).playhead(self.motion, &self.clock, down.into()));
        if down >= end {
            return;
        }
        self.swap(held, Some(SLOWEST), down, Some(free.unwrap_or(end)));
        let (lying, risen) = (down + self.seam()..rolling.unwrap_or(end).max(down + 2 * self.seam()), free.zip(get_up));
        risen.into_iter().for_each(|(free, clip)| self.swap(clip, Some(1.0), free, None));
        let (root, y) = self.at(lying.end.into());
        let (turn, easing) = (wrap_angle(last.heading - root.heading), Some([lying.start, lying.end]));
        self.turn(turn, lying.start, easing);
        self.shift(raised(plan(last.place) - root.position, last.place.y - y), easing);
        if let Some((free, at)) = risen {
            let standing = free + self.clock.beats(0.9 * self.motion[at.clip].duration());
            self.turn(-turn, standing, Some([standing, standing + self.clock.beats(TURNING_BACK)]));
        }
    }
}

impl Editor<'_> {
    /// Gives some agents to physics from the edit's start.
    pub(crate) fn fell(&mut self, (edit, ragdoll): (&Edit, &Ragdoll), agents: &[AgentId]) -> Result<()> {
        self.plant();
        let (clock, crowd) = (self.roster.clock, self.crowd.revised(&self.roster, &self.changed));
        let poser = |agent: AgentId, beat: f64, pose: &mut Pose| {
            let first = clock.rate.time(clock.first_frame.into());
            crowd.stiff_pose(agent, first + Time::from_seconds(beat * clock.beat_seconds()), pose);
        };
        let start = edit.start().map_or(0, |frame| clock.beat_of_frame(frame.round()) as Beat);
        let (mut physics, until) =
            ((self.stage.worlds)(), edit.frames.map(|[_, last]| clock.beat_of_frame(last) as Beat));
        for &agent in agents {
            let (cast, drawn, random) = (self.cast(agent), &self.roster.agents[agent.index()], self.random(agent));
            let deck = match self.recipe(agent).stretches[..] {
                [walla_crowd::Stretch { space: RootSpace::World, .. }] => None,
                [walla_crowd::Stretch { space: RootSpace::Prop(track), .. }] => {
                    self.stage.props.iter().position(|prop| prop.name == self.roster.tracks[track as usize].name)
                }
                _ => {
                    let error =
                        Diagnostic::error(format!("{} is carried, so no edit can drop it", self.roster.name(agent)));
                    return Err(error.hint("give its mount a cue with `throw` or `ragdoll`").into());
                }
            };
            ragdoll.check(cast)?;
            physics.trip(Trip { agent, drawn, cast, ragdoll, deck, until, random }, start, &poser);
        }
        let end = walla_crowd::Roster::keys(&clock, self.roster.frames).1 * clock.key_beats;
        let mut courses = BTreeMap::<AgentId, Course>::new();
        for beat in (start..end).step_by(Clock::FRAME_BEATS as usize).map(|beat| beat + Clock::FRAME_BEATS) {
            for report in physics.advance([beat - Clock::FRAME_BEATS, beat], &poser) {
                let course = courses.entry(report.agent).or_default();
                let stage = [Plight::Down, Plight::Rolling, Plight::Free].iter().position(|own| *own == report.plight);
                stage.into_iter().for_each(|stage| course.beats[stage] = course.beats[stage].or(Some(beat)));
                course.last = Some(report);
            }
        }
        for (&agent, &course) in courses.iter().filter(|own| own.1.beats[0].is_some()) {
            let (mut recipe, mut own) = (self.recipe(agent), self.roster.agents[agent.index()]);
            let ground = self.ground(recipe.stretches[0].space);
            let mut performance = self.performance(agent, &mut recipe, &mut own);
            performance.lie_down(course, start);
            ground
                .zip(course.beats[2])
                .into_iter()
                .for_each(|(ground, free)| _ = performance.lay_on(ground, 0.0, free));
            self.roster.agents[agent.index()] = own;
            self.changed.insert(agent, recipe);
            self.unplanted.insert(agent);
        }
        self.plant();
        for tumble in physics.finish() {
            let (mut recipe, agent) = (self.recipe(tumble.agent), tumble.agent);
            tumble.lay_over(&mut recipe, (self.cast(agent), &self.roster.agents[agent.index()]), &clock, false);
            self.changed.insert(agent, recipe);
        }
        Ok(())
    }
}
