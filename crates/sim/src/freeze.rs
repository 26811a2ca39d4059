//! Pins agents to an approved cache. They are replayed for the others to meet, and their recipes are kept to the bit.

use glam::Vec3;
use walla_anim::ClipId;
use walla_base::math::plan;
use walla_crowd::{
    Agent, AgentId, Attribute, Beat, Crowd, Effect, Group, Layer, Palette, Recipe, RootSpace, Roster, Sight, Span,
};

use crate::body::Build;
use crate::journal::Note;
use crate::walker::{Aim, Presence, Step, Walker};
use crate::{Simulation, Troupe};

/// An approved crowd, and who is let go of it.
pub struct Approval<'a> {
    /// With all of its frames loaded, on the shot's own clock.
    pub crowd: &'a Crowd,
    /// For each of its casts, the index in the new cache.
    pub casts: Vec<u16>,
    /// For each of its agents, the beat from which it is simulated: `MAX` for never, and none for afresh.
    pub releases: Vec<Option<Beat>>,
}

impl Approval<'_> {
    /// The approved agent that one of the shot's is pinned to, and until when.
    fn pin(&self, group: &str, index: u32) -> Option<(AgentId, Beat)> {
        let mut agents = self.crowd.roster().groups.iter().find(|each| each.name == group)?.agents.clone();
        let agent = agents.nth(index as usize)?;
        Some((AgentId(agent), self.releases[agent as usize]?))
    }

    /// Where an agent is on the first frame, in the space that it walks in, if it is pinned.
    pub(crate) fn start(&self, group: &str, index: u32) -> Option<Vec3> {
        let (agent, Roster { clock, frames, .. }) = (self.pin(group, index)?.0, self.crowd.roster());
        Some(
            self.crowd
                .recipe(agent, clock.rate.time(frames.first.into()))
                .stretch(clock, 0.0)
                .root(clock, 0.0)
                .0
                .as_vec3(),
        )
    }
}

/// What an agent is pinned to.
pub(crate) struct Pin {
    /// In the new roster's terms.
    recipe: Recipe,
    pub drawn: Agent,
    until: Beat,
    /// For each approved clip, that of the same name in the group's cast, or else an idle.
    clips: Vec<ClipId>,
}

impl Pin {
    /// The recipe of an agent that was never let go, for the cast that it has in the new cache.
    pub fn recipe(&self, cast: u16) -> Recipe {
        let mut recipe = self.recipe.clone();
        if cast != self.drawn.cast {
            recipe.spans.iter_mut().for_each(|span| *span = self.recast(span));
            recipe.layers.retain(|layer| layer.effect.suits_any_cast());
        }
        recipe
    }

    fn recast(&self, span: &Span) -> Span {
        Span { clip: self.clips[usize::from(span.clip.0)], ..*span }
    }
}

impl Simulation<'_> {
    /// Gives the agents that are pinned their approved bodies, attributes, colours and recipes.
    pub(crate) fn pin(&mut self, approval: &Approval) {
        let (approved, clock) = (approval.crowd.roster(), self.roster.clock);
        let renumbered: Vec<_> = approval.crowd.agents().map(|agent| self.roster.find(&approved.name(agent))).collect();
        for (roll, company) in self.roster.groups.iter_mut().zip(&mut self.companies) {
            let Some(old) = approved.groups.iter().find(|old| old.name == roll.name) else { continue };
            let pins: Vec<_> = (0..roll.agents.len() as u32).map(|index| approval.pin(&roll.name, index)).collect();
            keep_looks(
                roll,
                old,
                &pins.iter().map(|pin| pin.is_some_and(|pin| pin.1 == Beat::MAX)).collect::<Vec<_>>(),
            );
            company.roll = roll.clone();
            for (agent, pin) in roll.agents.clone().zip(pins) {
                let Some((old, until)) = pin else { continue };
                let (walker, own) = (&mut self.walkers[agent as usize], &mut self.roster.agents[agent as usize]);
                let (mut drawn, member) = (approved.agents[old.index()], approval.crowd.member(old));
                let recipe = renumber(approval.crowd.whole_recipe(old), &renumbered);
                drawn.cast = approval.casts[usize::from(drawn.cast)];
                let Troupe { cast, moves, .. } = company.troupe;
                if until == Beat::MAX {
                    (*own, walker.build) = (drawn, Build::of(member, drawn.scale));
                } else if let Some(same) = cast.members.iter().position(|each| each.body.name == member.body.name) {
                    let toward = approval.crowd.look_of(old).toward.and_then(|(other, share)| {
                        let found = cast.members.iter().position(|each| each.body.name == other.body.name)?;
                        cast.members[same].blends_with(&cast.members[found]).then_some((found as u16, share))
                    });
                    (own.member, own.blend, own.scale) = (same as u16, toward, drawn.scale);
                    walker.build = Build::of(&cast.members[same], drawn.scale);
                    walker.size = cast.look(own, &[]).measure(|body| body.fit.scale) * drawn.scale;
                }
                if until < Beat::MAX && walker.presence == Presence::Aloft {
                    continue;
                }
                let idle =
                    moves.reels.iter().find(|reel| reel.chosen && reel.is_idle).map_or(ClipId(0), |reel| reel.clip);
                let clips = approval
                    .crowd
                    .cast(old)
                    .motion
                    .clips
                    .iter()
                    .map(|clip| cast.motion.find(&clip.name).unwrap_or(idle));
                let is_walking = matches!(
                    (recipe.stretches[0].space, company.group.on),
                    (RootSpace::World, None) | (RootSpace::Prop(_), Some(_))
                );
                let until = until.max(drawn.birth.unwrap_or(Beat::MIN).saturating_add(clock.key_beats));
                walker.presence = if is_walking { Presence::Gone } else { Presence::Aloft };
                walker.pin = Some(Box::new(Pin { recipe, drawn, until, clips: clips.collect() }));
            }
        }
    }
}

/// Frozen agents keep the attributes and the colours that they had.
fn keep_looks(roll: &mut Group, old: &Group, frozen: &[bool]) {
    let limited = |palette: &Palette| {
        let only: Vec<_> = frozen.iter().enumerate().map(|(index, &frozen)| frozen && palette.is_for(index)).collect();
        only.contains(&true).then(|| Palette { only: Some(only), ..palette.clone() })
    };
    roll.palettes = old.palettes.iter().filter_map(limited).collect();
    for before in &old.attributes {
        if roll.attributes.iter().all(|own| own.name != before.name) {
            roll.attributes.push(Attribute { values: vec![f32::NAN; frozen.len()], ..before.clone() });
        }
        let same = |own: &&mut Attribute| own.name == before.name && own.texts.is_empty() == before.texts.is_empty();
        let Some(own) = roll.attributes.iter_mut().find(same) else { continue };
        for index in (0..frozen.len().min(before.values.len())).filter(|&index| frozen[index]) {
            own.values[index] = match before.value(index) {
                walla_base::Value::Number(number) => number,
                walla_base::Value::Text(text) => {
                    own.texts.extend(own.texts.iter().all(|each| each != text).then(|| text.to_owned()));
                    own.texts.iter().position(|each| each == text).unwrap_or(0) as f32
                }
            };
        }
    }
}

/// A recipe with the agents that it names numbered as in the new roster. Nobody looks at someone who has been cut.
fn renumber(mut recipe: Recipe, agents: &[Option<AgentId>]) -> Recipe {
    for stretch in &mut recipe.stretches {
        if let RootSpace::Joint(carrier, joint) = stretch.space {
            stretch.space =
                agents[carrier.index()].map_or(RootSpace::World, |carrier| RootSpace::Joint(carrier, joint));
        }
    }
    recipe.layers.retain_mut(|layer| match &mut layer.effect {
        Effect::LookAt { target: Sight::Agent(other) } => agents[other.index()].map(|new| *other = new).is_some(),
        _ => true,
    });
    recipe
}

impl Walker {
    /// Whether its cues are followed. Those of a frozen agent matter only for what others hear and see of them.
    pub fn is_cued(&self, step: &Step) -> bool {
        self.pin.as_ref().is_none_or(|pin| pin.until < Beat::MAX || step.world.hears_the_frozen)
    }

    /// Puts it where its approved performance is at a step's start, or lets it go on from there by itself.
    pub fn replay(&mut self, step: &Step) {
        let Some(pin) = self.pin.take_if(|_| self.presence != Presence::Aloft) else { return };
        let (beat, key_beats) = (f64::from(step.beat()), f64::from(step.clock.key_beats));
        let root = |beat: f64| pin.recipe.stretch(step.clock, beat).root(step.clock, beat);
        let (position, heading) = (root(beat).0.as_vec3(), root(beat).1);
        let is_there = pin.drawn.is_there(beat);
        self.presence = if is_there { Presence::Here } else { Presence::Gone };
        let moved =
            |from: f64, to: f64| plan((root(beat + to * key_beats).0 - root(beat + from * key_beats).0).as_vec3());
        // What it is about to do is known, so the others are not left to guess.
        (self.heading, self.velocity, self.wish) =
            (heading, moved(-0.5, 0.5) / step.seconds, moved(0.0, 8.0) / (8.0 * step.seconds));
        (self.is_blocked, self.impasse.bearing.onward) =
            (false, if self.wish.length() > 0.2 { self.wish.normalize() } else { glam::Vec2::ZERO });
        let is_on_it = |spot: &walla_nav::Spot| (spot.position.y - position.y).abs() < 0.6;
        let floor = step
            .terrain
            .locate(position)
            .filter(is_on_it)
            .filter(|_| step.world.hears_the_frozen || pin.until < Beat::MAX);
        self.is_perched = floor.is_none();
        self.spot = floor.unwrap_or(walla_nav::Spot { position, ..self.spot });

        let begun = pin.recipe.spans.partition_point(|span| span.start <= step.beat()).max(1);
        let shown = |back: usize| pin.recast(&pin.recipe.spans[begun.saturating_sub(back + 1)]);
        (self.playing, self.fading) = (shown(0), [shown(1), shown(2)]);
        self.posture = step.company.repertoire.posture_after(self.playing.clip);
        self.has_played = true;
        if step.beat() < pin.until || !is_there {
            return self.pin = Some(pin);
        }
        let stretch = pin.recipe.stretch(step.clock, beat);
        let key = |key: i32| stretch.keys[((key - stretch.first_key).max(0) as usize).min(stretch.keys.len() - 1)];
        (self.first_key, self.birth) = (stretch.first_key.min(step.key), pin.drawn.birth);
        self.keys = (self.first_key..=step.key).map(key).collect();
        self.spans = pin.recipe.spans[..begun].iter().map(|span| pin.recast(span)).collect();
        // What it was doing on top fades out as what its cues now say fades in.
        self.asides.retain(|aside| aside.end > step.beat());
        self.asides.iter_mut().for_each(|aside| aside.start = aside.start.max(step.beat()));
        let is_same_cast = usize::from(pin.drawn.cast) == step.company.troupe.cast_index;
        let fits = |layer: &&Layer| {
            layer.start < step.beat()
                && !matches!(layer.effect, Effect::Swing(_))
                && (is_same_cast || layer.effect.suits_any_cast())
        };
        let cut = |layer: &Layer| match &layer.effect {
            Effect::Lift(_) => layer.clone(),
            Effect::Keys(overlay) if !overlay.morphs.is_empty() => layer.clone(),
            _ => Layer { end: layer.end.min(step.beat() + layer.fade), ..layer.clone() },
        };
        self.layers = pin.recipe.layers.iter().filter(fits).map(cut).collect();
        // A clip that its cue plays goes on if it is the approved one, and otherwise starts now.
        let is_acting = !step.moves.reels[walla_mocap::Moves::reel_of(self.playing.clip, false) as usize].chosen;
        if self.aim == Aim::Act && !is_acting {
            (self.cue.plays, self.cue.ends, self.busy_until, self.aim) = (0, None, None, Aim::Stand(None));
        }
        self.note(step.beat(), Note::Released);
    }
}
