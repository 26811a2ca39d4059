//! The stages that swing what hangs loose on an edited crowd, and then style it. Styling swings nothing again.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;
use walla_anim::ClipId;
use walla_base::{FrameRange, Progress, Result};
use walla_crowd::{AgentId, Cast, Crowd, LoosePlan, Recipe, Styling};
use walla_dynamics::{bake, retime, swing};

use super::bill::Bill;
use super::caches::{CastBlock, IfStale, Simulated, changed_casts, writer};
use crate::Shot;

/// In a crowd of no more than this, everyone is swung. In a larger one, those within so many metres of the camera.
const NEAR: (usize, f32) = (1000, 30.0);

/// Each of a cache's casts, after a change to those that have something loose in a shot's bill.
fn recast(from: &Path, bill: &Bill, change: impl Fn(usize, &mut Cast)) -> Result<Vec<CastBlock>> {
    changed_casts(from, |index| bill.casts.get(index).is_some_and(|cast| !cast.plan.loose.is_empty()), change)
}

/// What a shot says of an agent's cast. One that is frozen with a cast of its own keeps what it was approved with.
fn plans_of<'a>(bill: &'a Bill, crowd: &Crowd, agent: AgentId) -> &'a [LoosePlan] {
    bill.casts.get(usize::from(crowd.roster().agents[agent.index()].cast)).map_or(&[], |cast| &cast.plan.loose)
}

impl Shot<'_> {
    pub(super) fn loose(&self) -> impl Iterator<Item = &LoosePlan> {
        self.plan.castings.iter().flat_map(|casting| &self.plan.casts[casting.cast].loose)
    }

    pub(super) fn is_styled(&self) -> bool {
        self.loose().any(|plan| plan.styling != Styling::default() || plan.time.is_some())
    }

    /// The cache that every later stage sees, from the edited one.
    pub(crate) fn swung(&self, bill: &Bill, edited: Simulated, if_stale: IfStale) -> Result<Option<Simulated>> {
        if self.loose().next().is_none() {
            return Ok(Some(edited));
        }
        let (plain, last) = (self.swung_path(), self.finished_path());
        let agents = self.plan.direction.agent_count();
        let camera = (self.plan.near.is_some() || agents > NEAR.0 as u64).then_some(&self.plan.look.travel.position);
        let dials: Vec<_> = self.loose().map(|plan| &plan.dials).collect();
        let key = edited.content.with_shown(&(&self.plan.weather, self.plan.near, camera, dials));
        let Some(()) = self.refresh((&plain, key), if_stale, || self.swing(bill, [&edited.path, &plain]))? else {
            return Ok(None);
        };
        let styles: Vec<_> = self.loose().map(|plan| (&plan.styling, &plan.time)).collect();
        let content = key.with_shown(&styles);
        if self.is_styled() && self.refresh((&last, content), if_stale, || self.style(bill, [&plain, &last]))?.is_none()
        {
            return Ok(None);
        }
        Ok(Some(Simulated { path: last, key: edited.key.with_shown(&content), content, ..edited }))
    }

    /// For each agent, whether it is swung for itself.
    fn near(&self, crowd: &Crowd) -> Result<Vec<bool>> {
        let Some(near) = self.plan.near.or((crowd.agents().len() > NEAR.0).then_some(NEAR.1)) else {
            return Ok(vec![true; crowd.agents().len()]);
        };
        let (FrameRange { first, last }, rate, camera) =
            (crowd.roster().frames, crowd.roster().clock.rate, self.travel(Some(crowd))?);
        let frames = (first..last).step_by((0.5 * rate.fps()).ceil() as usize).chain([last]).map(f64::from);
        let eyes: Vec<_> = frames.map(|frame| (rate.time(frame), camera.view(frame).position)).collect();
        // What was baked for a clip knows nothing of keys, or of a fall.
        let is_near = |agent: AgentId| {
            let is_keyed = |time| crowd.sketch(agent, time, &mut Default::default()).is_some_and(|own| own.is_keyed);
            eyes.iter().any(|&(time, eye)| crowd.root(agent, time).distance(eye) < near.into() || is_keyed(time))
        };
        Ok((0..crowd.agents().len() as u32).into_par_iter().map(AgentId).map(is_near).collect())
    }

    fn swing(&self, bill: &Bill, [from, to]: [&Path; 2]) -> Result<()> {
        let (crowd, weather) = (Crowd::open(from, None)?, &self.plan.weather);
        let near = self.near(&crowd)?;
        self.watching.begin("Swinging", near.len() as u64);
        let played = |agent: AgentId| {
            let (drawn, spans) = (&crowd.roster().agents[agent.index()], crowd.whole_recipe(agent).spans);
            let worn = crowd.look_of(agent).loose().filter(|own| !own.1.kind.flies());
            let each = worn.flat_map(|(loose, _)| spans.iter().map(move |span| (loose, span.clip.0, span.mirrored)));
            each.map(|(loose, clip, mirrored)| (drawn.cast, drawn.member, loose, clip, mirrored))
                .collect::<BTreeSet<_>>()
        };
        let far = (0..near.len() as u32).into_par_iter().map(AgentId).filter(|agent| !near[agent.index()]);
        let played = far.flat_map_iter(played).fold(BTreeSet::new, |mut all, own| {
            all.insert(own);
            all
        });
        let played: BTreeSet<_> = played.flatten_iter().collect();
        let blocks = recast(from, bill, |index, cast| {
            let own = played.par_iter().filter(|own| usize::from(own.0) == index);
            let baked = own.map(|&(_, member, loose, clip, mirrored)| {
                let (member, image) = (usize::from(member), usize::from(clip) * 2 + usize::from(mirrored));
                let plan = &bill.casts[index].plan.loose[cast.members[member].loose[loose].plan];
                (member, loose, image, bake(cast, (member, loose), (ClipId(clip), mirrored), plan, weather))
            });
            for (member, loose, image, strays) in baked.collect::<Vec<_>>() {
                let loose = &mut cast.members[member].loose[loose];
                loose.baked.resize(loose.baked.len().max(image + 1), Default::default());
                (loose.reach, loose.baked[image]) = (loose.reach.max(strays.reach()), strays);
            }
        })?;
        let swung = |agent: usize| {
            let (id, mut recipe) = (AgentId(agent as u32), crowd.whole_recipe(AgentId(agent as u32)));
            // Someone who is frozen has been swung.
            if recipe.swings(f64::MIN, f64::MAX).next().is_none() && crowd.is_ever_present(id) {
                recipe.layers.extend(swing(&crowd, (id, near[agent]), plans_of(bill, &crowd, id), weather));
            }
            self.watching.advance(1);
            recipe
        };
        writer(to, crowd.roster(), &blocks)?
            .finish_in_runs(|agents| Ok(agents.into_par_iter().map(swung).collect::<Vec<Recipe>>().into_iter()))
    }

    fn style(&self, bill: &Bill, [from, to]: [&Path; 2]) -> Result<()> {
        let (first, is_retimed) = (self.plan.direction.frames.first, self.loose().any(|plan| plan.time.is_some()));
        let crowd = Crowd::open(from, (!is_retimed).then_some(FrameRange { first, last: first }))?;
        let blocks = recast(from, bill, |index, cast| {
            cast.stylings = bill.casts[index].plan.loose.iter().map(|plan| plan.styling.clone()).collect();
        })?;
        if !is_retimed {
            return writer(to, crowd.roster(), &blocks)?.finish_from(from);
        }
        writer(to, crowd.roster(), &blocks)?.finish(|agent| {
            let (id, mut recipe) = (AgentId(agent as u32), crowd.whole_recipe(AgentId(agent as u32)));
            for (index, loose) in crowd.look_of(id).loose() {
                let time = plans_of(bill, &crowd, id).get(loose.plan).and_then(|plan| plan.time.as_ref());
                time.into_iter()
                    .for_each(|time| retime(&mut recipe, (index, loose.nodes.len()), time, &crowd.roster().clock));
            }
            recipe
        })
    }
}
