//! Lets a program overrule what cues want of agents, between their cues and their steering.

use glam::{Affine3A, Vec2, Vec3};
use rayon::prelude::*;
use walla_base::math::{direction_of, heading_of, plan, raised};
use walla_base::{Diagnostic, Result};
use walla_crowd::AgentId;

use crate::Simulation;
use crate::choose::SLOWEST_PACE;
use crate::postures::Posture;
use crate::terrain::Terrain;
use crate::walker::{Aim, Company, Presence, Walker};

/// Someone who is asked for less than this stands. Metres a second.
const STANDING: f32 = 0.05;
/// A way round something is looked for this many metres ahead, in so many steps of so many radians to each side.
const DETOUR: (f32, u8, f32) = (2.0, 6, 0.22);

/// Every agent before a step, in the world.
#[derive(Default)]
pub struct Survey {
    /// The frame that the step starts from.
    pub frame: f64,
    /// How long it lasts.
    pub seconds: f32,
    /// On the ground.
    pub positions: Vec<Vec3>,
    /// Level.
    pub velocities: Vec<Vec3>,
    /// Round from +Z toward +X.
    pub headings: Vec<f32>,
    /// Whether each would heed a change.
    pub is_free: Vec<bool>,
    /// The velocity that each one's cue wants, which may be changed.
    pub wanted: Vec<Vec3>,
}

/// Is shown the crowd before each step.
pub type Helm<'a> = &'a dyn Fn(&mut Survey) -> Result<()>;

impl Walker {
    fn is_free(&self) -> bool {
        let is_afoot = self.presence == Presence::Here && self.posture == Posture::Standing && !self.is_perched;
        is_afoot && self.aim != Aim::Act && self.pin.is_none() && self.escape.is_none()
    }

    /// The nearest direction that is clear. A cue has a route round a pillar, but a velocity has none.
    fn way_round(&self, terrain: Terrain, way: Vec2) -> Vec2 {
        let side = way.perp_dot(direction_of(self.heading)).signum();
        let turns = (0..=DETOUR.1).flat_map(|step| [side, -side].map(|side| side * f32::from(step) * DETOUR.2));
        let mut ways = turns.map(|turn| Vec2::from_angle(turn).rotate(way));
        ways.find(|&own| terrain.is_clear(self.spot, own * DETOUR.0 * self.size)).unwrap_or(way)
    }
}

impl Simulation<'_> {
    pub(crate) fn consult(&mut self, helm: Helm) -> Result<()> {
        let Some(step) = (!self.companies.is_empty()).then(|| self.step_of(0)) else { return Ok(()) };
        let (frame, seconds, companies) = (step.frame(), step.seconds, &self.companies);
        let deck = |walker: &Walker| companies[walker.group as usize].deck.unwrap_or(Affine3A::IDENTITY);
        let turned = |walker: &Walker, way: Vec2| deck(walker).transform_vector3(raised(way, 0.0));
        let all = || self.walkers.in_order();
        let mut survey = Survey {
            frame,
            seconds,
            positions: all().map(|walker| deck(walker).transform_point3(walker.spot.position)).collect(),
            velocities: all().map(|walker| turned(walker, walker.velocity)).collect(),
            headings: all().map(|walker| heading_of(plan(turned(walker, direction_of(walker.heading))))).collect(),
            is_free: all().map(Walker::is_free).collect(),
            wanted: all().map(|walker| turned(walker, walker.aim.velocity())).collect(),
        };
        helm(&mut survey)?;
        for (agent, wanted) in survey.wanted.into_iter().enumerate() {
            let Some(walker) = Some(&mut self.walkers[agent]).filter(|walker| walker.is_free()) else { continue };
            if !wanted.is_finite() {
                let name = self.roster.name(AgentId(walker.agent));
                return Err(Diagnostic::error(format!(
                    "at frame {frame}, the steering gave {name} the velocity {wanted}"
                ))
                .into());
            }
            if wanted != turned(walker, walker.aim.velocity()) {
                let own = plan(deck(walker).inverse().transform_vector3(wanted));
                let Company { top_speed, terrain, .. } = companies[walker.group as usize];
                let fastest = top_speed.max(SLOWEST_PACE) * walker.size;
                let way = own.normalize_or_zero();
                (walker.impasse.bearing.errand, walker.cruise.steps) = (way, 0);
                walker.aim = match own.length() {
                    ..STANDING => Aim::Stand(None),
                    speed => Aim::Go(walker.way_round(terrain, way) * speed.clamp(SLOWEST_PACE * walker.size, fastest)),
                };
            }
        }
        Ok(())
    }
}
