//! The stage that simulates a shot into its cache.

use std::cell::Cell;
use std::path::Path;

use walla_anim::ClipId;
use walla_base::{Diagnostic, Diagnostics, Progress, Result, unknown_name};
use walla_crowd::{AgentId, Physics};
use walla_dynamics::{Scenery, World};
use walla_mocap::Moves;
use walla_nav::{NavMesh, NavSettings};
use walla_scene::{Ground, Prop, Set};
use walla_shot::Casting;
use walla_sim::{GroupDirection, Helm, Keeping, Simulation, Survey, Tally, Troupe};

use super::bill::{Bill, Booking};
use super::binding::Binder;
use super::caches::{IfStale, Simulated, writer};
use super::freezing::approval;
use super::steering::consult;
use crate::preparing::casting::Prepared;
use crate::store::{Key, with_warnings};
use crate::{Shot, Steering};

/// Sets a journal's key apart from that of its cache.
const JOURNAL: &str = "journal";

impl Shot<'_> {
    pub(crate) fn cache(
        &self,
        bill: &Bill,
        if_stale: IfStale,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Simulated>> {
        let mut quiet = Diagnostics::default();
        let mut cast = |cast: &Booking| {
            let blends = cast.plan.wardrobe.blends.iter().map(|blend| cast.book.bodies(&blend.0, &mut quiet));
            let clips = cast.book.limits.iter().map(|limit| limit.1.iter().map(|clip| clip.0.clone()).collect());
            (cast.index, cast.bare, blends.collect::<Vec<_>>(), clips.collect::<Vec<Vec<_>>>())
        };
        let calls = bill.calls.iter().map(|call| call.1.digest()).collect::<Result<Vec<_>>>()?;
        let casts = (bill.casts.iter().map(&mut cast).collect::<Vec<_>>(), calls);
        let set_key = self.set_key()?;
        let key = self.with_freeze(self.with_props(set_key)?)?.with(&self.plan.direction_digest).with_shown(&casts);
        let has_falls = self.plan.direction.groups.iter().any(GroupDirection::has_falls);
        let key = key.with_shown(&has_falls.then_some(&self.plan.weather.gravity));
        let key = key.with_shown(&self.steering.map(Steering::version));

        let path = self.simulated_path();
        let simulate = || with_warnings(diagnostics, |own| self.simulate_into(&path, bill, [set_key, key], own));
        let Some((tally, warnings)) = self.refresh((&path, key), if_stale, simulate)? else { return Ok(None) };
        if if_stale == IfStale::Make {
            let _ = std::fs::remove_dir_all(self.store.scratch(&path));
        }
        diagnostics.extend::<Diagnostics>(warnings);
        let (journal, lock) = (key.with(JOURNAL), Cell::default());
        Ok(Some(Simulated { path, key: self.with_scenery(key)?, content: key, tally, journal, lock }))
    }

    /// What makes worlds for ragdolls to fall in.
    pub(crate) fn worlds<'a>(
        &'a self,
        set: Option<&'a Set>,
        props: &'a [Prop],
    ) -> impl Fn() -> Box<dyn Physics> + Sync + 'a {
        let scenery = Scenery { set, props, weather: &self.plan.weather };
        move || Box::new(World::new(scenery))
    }

    fn simulate_into(
        &self,
        path: &Path,
        bill: &Bill,
        [set_key, key]: [Key; 2],
        diagnostics: &mut Diagnostics,
    ) -> Result<Tally> {
        // Their warnings came with the bill.
        let casts = &bill.casts;
        let again = |cast: &Booking| {
            Prepared::new(cast.plan, cast.bare, &self.store, &self.watching, &mut Diagnostics::default())
        };
        let prepared = casts.iter().map(again).collect::<Result<Vec<_>>>()?;
        let set = self.set(diagnostics);
        let set = diagnostics.keep(set).flatten();
        diagnostics.stop_on_errors()?;
        let (ground, props) = (Ground::new(set.as_ref()), self.props(diagnostics)?);
        let index_of = |cast: usize| casts.partition_point(|used| used.index < cast);
        let mut direction = self.plan.direction.clone();
        let mut tables: Vec<((usize, Vec<bool>), Moves)> = Vec::new();
        let (mut picks, mut fewer_moves) = (Vec::new(), Vec::new());
        for (group, casting) in self.plan.castings.iter().enumerate() {
            let cast = index_of(casting.cast);
            let holder = format!("the cast {:?}", self.plan.casts[casting.cast].name);
            let choice = (cast, chosen_clips(casting, &prepared[cast], &holder, diagnostics));
            // Those whom a prop carries find their seats on that.
            let deck = direction.groups[group].on.map(|prop| (&props[prop].set, Ground::new(Some(&props[prop].set))));
            let (set, ground) = deck.as_ref().map_or((set.as_ref(), &ground), |deck| (Some(deck.0), &deck.1));
            let mut binder = Binder { cast: &prepared[cast].cast, holder, set, ground, diagnostics };
            binder.bind(&mut direction.groups[group], casting.fills_seats);
            let roll_call = binder.roll_call(&casts[cast], &bill.calls[group].1);
            let fewer = |barred: u8| {
                let left =
                    choice.1.iter().zip(0..).map(|(&chosen, clip)| chosen && !roll_call.bars(barred, ClipId(clip)));
                let moves = prepared[cast].moves(&left.collect::<Vec<_>>(), &self.store, diagnostics)?;
                if moves.reels.iter().all(|reel| !reel.chosen || !reel.is_idle) {
                    let error = Diagnostic::error("this leaves some looks no clip to stand in");
                    let place = &casts[cast].book.limits[barred.trailing_zeros() as usize].1[0].1;
                    return Err(error.at(place.clone()).hint("give the cast an idle that is for everyone").into());
                }
                Ok((barred, moves))
            };
            fewer_moves.push(roll_call.call.barrings()?.into_iter().map(fewer).collect::<Result<Vec<_>>>()?);
            direction.groups[group].roll_call = roll_call;
            if casting.is_unplaced {
                direction.groups[group].make_room(&prepared[cast].cast);
            }
            picks.push((cast, tables.iter().position(|table| table.0 == choice).unwrap_or(tables.len())));
            if picks[group].1 == tables.len() {
                let moves = prepared[cast].moves(&choice.1, &self.store, diagnostics)?;
                tables.push((choice, moves));
            }
        }
        diagnostics.stop_on_errors()?;
        let named = |(cast, one): (&Booking, &Prepared)| (cast.plan.name.clone(), one.block.clone());
        let (mut blocks, approved): (Vec<_>, _) = (casts.iter().zip(&prepared).map(named).collect(), self.approved()?);
        let frozen = self.plan.freeze.as_ref().zip(approved.as_ref());
        let approval = frozen
            .map(|frozen| approval(frozen, &mut direction, (&mut blocks, self.dresses()), diagnostics))
            .transpose()?;
        // The groups that only the approved cache has are never steered, so any troupe does for them.
        picks.resize(direction.groups.len(), (0, 0));
        let may_all_walk =
            !props.is_empty() || self.steering.is_some() || direction.groups.iter().any(GroupDirection::has_falls);
        let walks_on_set = |group: &GroupDirection| group.on.is_none() && (group.needs_floors() || may_all_walk);
        let walking = direction.groups.iter().zip(&self.plan.castings).filter(|(group, _)| walks_on_set(group));
        let walking = walking.map(|(_, casting)| (casting.cast, &prepared[index_of(casting.cast)].cast));
        let floors = self.floors((set.as_ref(), set_key), walking, direction.area(), diagnostics)?;
        let deck = |group: &GroupDirection| {
            let Some(prop) = group.on else { return Ok(None) };
            let nav = NavMesh::build(&props[prop].set, &NavSettings::default());
            Ok(Some((
                nav.map_err(|error| error.or_at(&self.plan.props[prop].place))?,
                Ground::new(Some(&props[prop].set)),
            )))
        };
        let decks = direction.groups.iter().map(deck).collect::<Result<Vec<_>>>()?;
        let troupe = |(&(cast_index, table), deck): (&(usize, usize), usize)| {
            let (nav, ground) = decks[deck]
                .as_ref()
                .map_or((floors.of(casts[cast_index].index), &ground), |deck| (Some(&deck.0), &deck.1));
            let fewer_moves = fewer_moves.get(deck).map_or(&[][..], Vec::as_slice);
            Troupe { cast_index, cast: &prepared[cast_index].cast, moves: &tables[table].1, fewer_moves, nav, ground }
        };
        let troupes: Vec<_> = picks.iter().zip(0..).map(troupe).collect();

        self.watching.begin("Placing", 1);
        let simulation = Simulation::new(&direction, &troupes, (&props, approval.as_ref()), diagnostics)?;
        let helm = self.steering.map(|steering| {
            let roster = simulation.roster();
            let ids: Vec<_> = (0..roster.agents.len() as u32).map(|agent| roster.name(AgentId(agent))).collect();
            move |survey: &mut Survey| consult(steering, &ids, survey)
        });
        // Steering keeps a state of its own, which no checkpoint has.
        let interval = helm.is_none().then_some(self.checkpoint_interval);
        let keeping = Keeping { folder: self.store.scratch(path), identity: key.name(), interval };
        let worlds = self.worlds(set.as_ref(), &props);
        let outcome =
            simulation.run((helm.as_ref().map(|helm| helm as Helm), &keeping, &worlds), &self.watching, diagnostics)?;
        self.store.save(key.with(JOURNAL), &outcome.journal())?;
        writer(path, outcome.roster(), &blocks)?.finish_in_runs(|agents| outcome.recipes(agents))?;
        Ok(outcome.tally)
    }
}

/// The clips that a group's tags choose.
fn chosen_clips(
    casting: &Casting,
    Prepared { catalogue, .. }: &Prepared,
    holder: &str,
    diagnostics: &mut Diagnostics,
) -> Vec<bool> {
    for (tag, place) in casting.tags.iter().filter(|(tag, _)| !catalogue.tags().contains(&tag.as_str())) {
        diagnostics.push(
            unknown_name(format!("no clip has the tag {tag:?}"), tag, holder, catalogue.tags()).at(place.clone()),
        );
    }
    catalogue.chosen(&casting.tags.iter().map(|(tag, _)| tag.clone()).collect::<Vec<_>>())
}
