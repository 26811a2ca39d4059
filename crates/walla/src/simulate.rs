//! The stage that simulates a shot into its cache.

use std::path::PathBuf;

use walla_base::{Diagnostic, Diagnostics, Place, Progress, Result};
use walla_crowd::CacheWriter;
use walla_mocap::Moves;
use walla_nav::{NavMesh, NavSettings};
use walla_scene::{Ground, Set};
use walla_shot::Casting;
use walla_sim::{Direction, GroupDirection, Simulation, Tally, Troupe};

use crate::Shot;
use crate::assets::unknown_name;
use crate::binding::Binder;
use crate::casting::{self, Prepared};
use crate::store::{Key, with_warnings};

/// Up to this many square metres, a set's navigation mesh has its finest cells.
const WHOLE_SET_AREA: f32 = 170.0 * 170.0;
/// With larger cells than this, doors begin to close. Metres.
const COARSE_CELL: f32 = 0.25;

/// Sets a journal's key apart from that of its cache.
const JOURNAL: &str = "journal";

/// A cache that is up to date.
pub(crate) struct Simulated {
    pub path: PathBuf,
    /// Stands for its content and the set's.
    pub key: Key,
    pub tally: Tally,
    /// What the store keeps its journal under.
    pub journal: Key,
}

impl Shot<'_> {
    pub(crate) fn cache(&self, diagnostics: &mut Diagnostics) -> Result<Simulated> {
        self.plan.no_frames.clone().map_or(Ok(()), Err)?;
        let mut used: Vec<_> = self.plan.castings.iter().map(|casting| casting.cast).collect();
        used.sort_unstable();
        used.dedup();
        let casts = used.into_iter().map(|cast| Ok((cast, casting::key(&self.plan.casts[cast])?)));
        let casts = casts.collect::<Result<Vec<_>>>()?;
        let set_key = self.set_key()?;
        let key = self.with_props(set_key)?.with(&self.plan.direction_digest).with_shown(&casts);

        let path = self.simulated_path();
        let (tally, warnings) = match self.fresh_or_borrowed(&path, key) {
            Some(known) => known,
            None => {
                let made = with_warnings(diagnostics, |own| self.simulate_into(&path, &casts, [set_key, key], own))?;
                self.store.stamp(&path, key, &made).map(|()| made)?
            }
        };
        diagnostics.extend::<Diagnostics>(warnings);
        Ok(Simulated { path, key: self.with_scenery(key)?, tally, journal: key.with(JOURNAL) })
    }

    fn simulate_into(
        &self,
        path: &std::path::Path,
        casts: &[(usize, Key)],
        [set_key, key]: [Key; 2],
        diagnostics: &mut Diagnostics,
    ) -> Result<Tally> {
        let mut prepared = Vec::new();
        for &(cast, key) in casts {
            let one = Prepared::new(&self.plan.casts[cast], key, &self.store, &self.watching, diagnostics);
            prepared.extend(diagnostics.keep(one));
        }
        let set = self.set(diagnostics);
        let set = diagnostics.keep(set).flatten();
        diagnostics.stop_on_errors()?;
        let (ground, props) = (Ground::new(set.as_ref()), self.props(diagnostics)?);
        let index_of = |cast: usize| casts.partition_point(|used| used.0 < cast);
        let mut direction = self.plan.direction.clone();
        let mut tables: Vec<((usize, Vec<bool>), Moves)> = Vec::new();
        let mut picks = Vec::new();
        for (group, casting) in self.plan.castings.iter().enumerate() {
            let cast = index_of(casting.cast);
            let holder = format!("the cast {:?}", self.plan.casts[casting.cast].name);
            let choice = (cast, chosen_clips(casting, &prepared[cast], &holder, diagnostics));
            let mut binder =
                Binder { cast: &prepared[cast].cast, holder, set: set.as_ref(), ground: &ground, diagnostics };
            binder.bind(&mut direction.groups[group], casting.fills_seats);
            picks.push((cast, tables.iter().position(|table| table.0 == choice).unwrap_or(tables.len())));
            if picks[group].1 == tables.len() {
                let moves = prepared[cast].moves(&choice.1, &self.store, diagnostics)?;
                tables.push((choice, moves));
            }
        }
        diagnostics.stop_on_errors()?;
        let walks_on_set = |group: &GroupDirection| group.on.is_none() && (group.needs_floors() || !props.is_empty());
        let nav = set.as_ref().zip(self.plan.set.as_ref()).filter(|_| direction.groups.iter().any(walks_on_set));
        let nav =
            nav.map(|(set, plan)| self.floors((set, set_key), &direction, &plan.place, diagnostics)).transpose()?;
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
            let (nav, ground) = decks[deck].as_ref().map_or((nav.as_ref(), &ground), |deck| (Some(&deck.0), &deck.1));
            Troupe { cast_index, cast: &prepared[cast_index].cast, moves: &tables[table].1, nav, ground }
        };
        let troupes: Vec<_> = picks.iter().zip(0..).map(troupe).collect();

        let mut simulation = Simulation::new(&direction, &troupes, &props, diagnostics)?;
        let tally = simulation.run(&self.watching, diagnostics)?;
        self.store.save(key.with(JOURNAL), &simulation.journal())?;
        let blocks =
            casts.iter().zip(&prepared).map(|(&(cast, _), one)| (self.plan.casts[cast].name.as_str(), &one.block[..]));
        CacheWriter::create(path, simulation.roster(), &blocks.collect::<Vec<_>>())?
            .finish(|agent| simulation.recipe(agent))?;
        Ok(tally)
    }

    /// The navigation mesh of a whole set or, of a large one, the part that the crowd may walk on.
    fn floors(
        &self,
        (set, key): (&Set, Key),
        direction: &Direction,
        place: &Place,
        diagnostics: &mut Diagnostics,
    ) -> Result<NavMesh> {
        let size = set.ground_bounds().size();
        let area = (size.x * size.z > WHOLE_SET_AREA).then(|| direction.area());
        self.store.remember(key.with_shown(&area), diagnostics, |own| {
            self.watching.begin("Finding the floors", 1);
            let nav = NavMesh::build(set, &NavSettings { area, ..NavSettings::default() })
                .map_err(|error| error.or_at(place))?;
            if nav.cell_size() > COARSE_CELL {
                let cause = format!(
                    "the crowd ranges so far that passages under {:.1} m wide may be closed",
                    5.0 * nav.cell_size()
                );
                own.push(
                    Diagnostic::warning(cause).at(place.clone()).hint("bring its boxes and goals nearer together"),
                );
            }
            Ok(nav)
        })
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
