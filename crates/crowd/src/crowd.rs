//! An open crowd: its roster, its casts, and the recipes of the frames that were asked for.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use glam::Vec3;
use rayon::prelude::*;
use walla_base::{FrameRange, Interval, Result, Time};

use crate::cache::{CHUNK_AGENTS, CHUNK_KEYS, CacheFile, damaged};
use crate::likeness::Alphabet;
use crate::sealed::unseal_value;
use crate::{AgentId, Cast, Member, Recipe, Roster, codec};

/// Frames either side of those asked for that are loaded too, for shutters and exported handles.
const LOADED_MARGIN: f64 = 2.0;

/// A simulated crowd. Its functions take any time, in any order, from any thread.
pub struct Crowd {
    /// Its cache, unless it was made in memory.
    file: Option<Arc<CacheFile>>,
    roster: Roster,
    casts: Arc<[(String, Cast)]>,
    /// The beats that the loaded recipes cover.
    loaded: (f64, f64),
    /// The number of the first key of `recipes[0]`.
    first_key: i32,
    /// For each loaded span of time, each agent's recipe.
    recipes: Arc<Vec<Vec<Recipe>>>,
    /// Whole recipes that stand in for some of those.
    revised: BTreeMap<AgentId, Recipe>,
    /// Beside the casts.
    pub(crate) alphabets: Arc<[OnceLock<Alphabet>]>,
}

impl Crowd {
    /// Opens a cache, and loads what `frames` need, or all of it. Whatever is loaded has been checked.
    pub fn open(path: &Path, frames: Option<FrameRange>) -> Result<Self> {
        let file = CacheFile::open(path)?;
        let roster: Roster =
            unseal_value(&file.block(&file.index.roster)).ok_or_else(|| damaged(path, "the roster"))?;
        let casts = file.index.casts.par_iter().map(|(name, block)| {
            let cast = unseal_value(&file.block(block))
                .filter(Cast::is_sound)
                .ok_or_else(|| damaged(path, &format!("the cast {name:?}")))?;
            Ok((name.clone(), cast))
        });
        let casts: Arc<[_]> = casts.collect::<Result<Vec<_>>>()?.into();
        if !roster.is_sound(&casts) {
            return Err(damaged(path, "the roster"));
        }
        let (loaded, first_key, recipes, revised) = Default::default();
        let alphabets = casts.iter().map(|_| OnceLock::new()).collect();
        let mut crowd = Self { file: Some(file.into()), roster, casts, loaded, first_key, recipes, revised, alphabets };

        crowd.load(frames).map(|()| crowd)
    }

    /// A crowd with no cache, from a whole recipe for each agent. The caller sees to it that they name only what is there.
    pub fn of(roster: Roster, casts: Arc<[(String, Cast)]>, recipes: Vec<Recipe>) -> Self {
        let (first_key, last) = Roster::keys(&roster.clock, roster.frames);
        let loaded = [first_key, last].map(|key| f64::from(key * roster.clock.key_beats)).into();
        let (alphabets, revised) = (casts.iter().map(|_| OnceLock::new()).collect(), BTreeMap::new());
        let recipes = Arc::new(vec![recipes]);
        Self { file: None, roster, casts, loaded, first_key, recipes, revised, alphabets }
    }

    /// Lets go of the frames that are loaded, and loads others from the same file. If that fails, it cannot be used.
    pub fn load(&mut self, frames: Option<FrameRange>) -> Result<()> {
        let Some(file) = self.file.clone() else { return Ok(()) };
        let (clock, (first, last)) = (self.roster.clock, Roster::keys(&self.roster.clock, self.roster.frames));
        let whole = (f64::from(first * clock.key_beats), f64::from(last * clock.key_beats));
        let beat = |frame: i32, margin: f64| clock.beat_of_frame(f64::from(frame) + margin).clamp(whole.0, whole.1);
        let loaded = frames.map_or(whole, |some| (beat(some.first, -LOADED_MARGIN), beat(some.last, LOADED_MARGIN)));
        let span = |beat: f64| ((beat.min(whole.1 - 1.0) - whole.0) / f64::from(CHUNK_KEYS * clock.key_beats)) as usize;
        let [from, to] = [loaded.0, loaded.1].map(|beat| beat / f64::from(clock.key_beats));
        let keys = frames.map(|_| (from.floor() as i32, to.ceil() as i32));
        (self.loaded, self.first_key, self.recipes) =
            (loaded, first + span(loaded.0) as i32 * CHUNK_KEYS, Arc::default());
        let recipes =
            (span(loaded.0)..=span(loaded.1)).map(|span| self.read(&file, span, keys)).collect::<Result<_>>()?;
        self.recipes = Arc::new(recipes);
        Ok(())
    }

    /// This crowd with another roster and other recipes for some agents, which include any that are new. It poses as
    /// a cache of them would, to the bit.
    pub fn revised(&self, roster: &Roster, recipes: &BTreeMap<AgentId, Recipe>) -> Self {
        let keys = Roster::keys(&roster.clock, roster.frames);
        let stored = |(&agent, recipe): (&AgentId, &Recipe)| {
            let chunk = codec::encode(std::iter::once(recipe), &roster.clock, &[keys]).concat();
            (agent, codec::decode(&chunk).and_then(|mut one| one.pop()).unwrap_or_else(|| recipe.clone()))
        };
        let (roster, revised) = (roster.clone(), recipes.par_iter().map(stored).collect());
        let (file, casts, recipes) = (self.file.clone(), self.casts.clone(), self.recipes.clone());
        Self { file, roster, casts, recipes, revised, alphabets: self.alphabets.clone(), ..*self }
    }

    /// One span of time, or the part of it between two keys.
    fn read(&self, file: &CacheFile, span: usize, keys: Option<(i32, i32)>) -> Result<Vec<Recipe>> {
        let mut all = vec![Recipe::default(); self.roster.agents.len()];
        let read = |(run, room): (usize, &mut [Recipe])| {
            let agents = run * CHUNK_AGENTS..run * CHUNK_AGENTS + room.len();
            let block = file.index.chunks.get(run).and_then(|blocks| blocks.get(span));
            let sound = |recipes: &Vec<Recipe>| {
                let mut each = recipes.iter().zip(agents.clone());
                recipes.len() == agents.len() && each.all(|(recipe, id)| self.can_follow(AgentId(id as u32), recipe))
            };
            let recipes = block.and_then(|block| codec::decode(&file.block(block))).filter(sound);
            let recipes = recipes.ok_or_else(|| damaged(&file.path, &format!("chunk {span} of agents {agents:?}")))?;
            for (room, recipe) in room.iter_mut().zip(recipes) {
                *room = keys.map(|keys| recipe.cut(&self.roster.clock, keys)).unwrap_or(recipe);
            }
            Ok(())
        };
        let read: Vec<Result<()>> = all.par_chunks_mut(CHUNK_AGENTS).enumerate().map(read).collect();
        read.into_iter().collect::<Result<()>>().map(|()| all)
    }

    /// The frames that are loaded, with their handles.
    pub fn loaded_frames(&self) -> FrameRange {
        let frame = |beat: f64| self.roster.clock.frame_of_beat(beat as crate::Beat);
        FrameRange { first: frame(self.loaded.0).floor() as i32, last: frame(self.loaded.1).ceil() as i32 }
    }

    /// Who is in it, its frames and its units.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// Its casts, with their names in the shot.
    pub fn casts(&self) -> &[(String, Cast)] {
        &self.casts
    }

    /// Every agent.
    pub fn agents(&self) -> impl ExactSizeIterator<Item = AgentId> + use<> {
        (0..self.roster.agents.len() as u32).map(AgentId)
    }

    /// What all the recipes take in the file.
    pub fn recipe_bytes(&self) -> u64 {
        let blocks = self.file.iter().flat_map(|file| &file.index.chunks).flatten();
        blocks.map(|block| block.end.saturating_sub(block.start)).sum()
    }

    /// An agent's cast.
    #[inline]
    pub fn cast(&self, agent: AgentId) -> &Cast {
        &self.casts[usize::from(self.roster.agents[agent.index()].cast)].1
    }

    /// An agent's body.
    #[inline]
    pub fn member(&self, agent: AgentId) -> &Member {
        &self.cast(agent).members[usize::from(self.roster.agents[agent.index()].member)]
    }

    /// The colour that an agent drew for one of its body's materials. It replaces that material's own.
    pub fn color(&self, agent: AgentId, material: usize) -> Option<Vec3> {
        let (group, name) = (self.roster.group(agent), &self.member(agent).body.materials.get(material)?.name);
        let index = agent.0 - group.agents.start;
        let (body, options) = (self.roster.agents[agent.index()].member, self.look_of(agent).options());
        let option_in = |slot: usize| slot.checked_sub(1).map_or(Some(body), |slot| options.get(slot).copied());
        let is_own = |palette: &&crate::Palette| {
            palette.material == *name
                && palette.is_for(index as usize)
                && palette.tests.iter().all(|test| test.passes_with(option_in))
        };
        let palette = group.palettes.iter().rfind(is_own)?;
        Some(palette.draw(Roster::random(self.roster.seed, &group.name, index)))
    }

    /// That colour if it drew one, or else the material's own.
    pub fn base_color(&self, agent: AgentId, material: usize) -> Vec3 {
        self.color(agent, material).unwrap_or(self.member(agent).body.materials[material].color)
    }

    /// Whether an agent is there at any moment of an interval.
    pub fn is_present(&self, agent: AgentId, interval: Interval) -> bool {
        let (agent, clock) = (&self.roster.agents[agent.index()], &self.roster.clock);
        agent.birth.is_none_or(|birth| f64::from(birth) <= clock.beat(interval.end))
            && agent.death.is_none_or(|death| f64::from(death) > clock.beat(interval.start))
    }

    /// Whether an agent is there at any moment of the shot or its handles. One that an edit removed is not.
    pub fn is_ever_present(&self, agent: AgentId) -> bool {
        let (frames, rate, handle) = (self.roster.frames, self.roster.clock.rate, Time::from_seconds(1.0));
        let [start, end] = [rate.time(frames.first.into()) - handle, rate.time(frames.last.into()) + handle];
        self.is_present(agent, Interval { start, end })
    }

    /// The part of an agent's recipe around a time.
    pub fn recipe(&self, agent: AgentId, time: Time) -> &Recipe {
        self.recipe_at(agent, self.beat(time))
    }

    /// All that is loaded of an agent's recipe. Written to another cache, it gives the same poses to the bit.
    pub fn whole_recipe(&self, agent: AgentId) -> Recipe {
        if let Some(revised) = self.revised.get(&agent) {
            return revised.clone();
        }
        let mut whole = self.recipes[0][agent.index()].clone();
        self.recipes[1..].iter().for_each(|chunk| whole.join(&chunk[agent.index()]));
        whole
    }

    /// Stands everyone at the origin, as quietly on the first frame as their cast's clips allow.
    pub fn stand_still(&mut self) {
        let moments: Vec<_> = self.casts.iter().map(|cast| cast.1.quietest()).collect();
        for recipes in Arc::make_mut(&mut self.recipes) {
            recipes
                .iter_mut()
                .zip(&self.roster.agents)
                .for_each(|(own, agent)| own.stand(moments[usize::from(agent.cast)], 0));
        }
    }

    /// The beat at a time, held within what is loaded.
    #[inline]
    pub(crate) fn beat(&self, time: Time) -> f64 {
        self.roster.clock.beat(time).clamp(self.loaded.0, self.loaded.1)
    }

    #[inline]
    pub(crate) fn recipe_at(&self, agent: AgentId, beat: f64) -> &Recipe {
        let keys = beat / f64::from(self.roster.clock.key_beats) - f64::from(self.first_key);
        let chunk = &self.recipes[((keys / f64::from(CHUNK_KEYS)) as usize).min(self.recipes.len() - 1)];
        self.revised.get(&agent).unwrap_or_else(|| &chunk[agent.index()])
    }
}
