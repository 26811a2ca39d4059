//! The stage that gives a simulated crowd its wardrobe, its dials and its colours. It copies the recipes as they are.

use std::path::Path;

use walla_base::{Diagnostic, Diagnostics, FrameRange, Progress, Result};
use walla_crowd::{AgentId, Beat, CacheWriter, Crowd, LoosePlan, Palette, Roster, cast_blocks};
use walla_rig::casting::{Call, Extra, draw_looks};
use walla_shot::{CastPlan, Casting};

use super::freezing::releases;
use super::simulate::{IfStale, Simulated};
use crate::Shot;
use crate::preparing::casting::{self, Prepared};
use crate::preparing::rules::Rulebook;
use crate::preparing::wardrobe::{self, Inventory};
use crate::store::{Key, with_warnings};

/// A cast that some group plays, before anything large of it is loaded.
pub(crate) struct Billing<'a> {
    /// Its index in the shot.
    pub index: usize,
    pub plan: &'a CastPlan,
    /// As it is prepared, and as it is dressed.
    pub bare: Key,
    pub dressed: Key,
    pub book: Rulebook<'a>,
}

/// Who a shot calls for.
pub(crate) struct Bill<'a> {
    /// In the order of a cache's casts.
    pub casts: Vec<Billing<'a>>,
    /// Beside the groups: an index into those, and what the group asks of it.
    pub calls: Vec<(usize, Call)>,
}

impl Shot<'_> {
    /// Prepares and dresses a cast unless that has been done, and checks its rules.
    pub(crate) fn billing(&self, index: usize, diagnostics: &mut Diagnostics) -> Result<Billing<'_>> {
        let plan = &self.plan.casts[index];
        let bare = casting::key(plan)?;
        let dressed = if plan.wardrobe.dresses() { wardrobe::key(plan, bare)? } else { bare };
        let rigged: Vec<_> = plan.loose.iter().map(LoosePlan::rigged).collect();
        let dressed =
            if rigged.is_empty() && !plan.dents { dressed } else { dressed.with_shown(&(rigged, plan.dents)) };
        let make = |own: &mut Diagnostics| self.outfit(plan, [bare, dressed], own).map(|made| made.1);
        let inventory = self.store.remember(dressed.with("inventory"), diagnostics, make)?;
        let (book, warnings) = with_warnings(diagnostics, |own| Rulebook::new(plan, inventory, own))?;
        diagnostics.extend::<Diagnostics>(warnings);
        book.check_palettes(&plan.palettes, diagnostics);
        Ok(Billing { index, plan, bare, dressed, book })
    }

    /// A cast with its wardrobe as a block for a cache, and its names.
    fn outfit(
        &self,
        plan: &CastPlan,
        [bare, dressed]: [Key; 2],
        own: &mut Diagnostics,
    ) -> Result<(Vec<u8>, Inventory)> {
        let Prepared { mut cast, block, .. } = Prepared::new(plan, bare, &self.store, &self.watching, own)?;
        if bare == dressed {
            return Ok((block, Inventory::of(&cast)));
        }
        self.watching.begin(&format!("Fitting the wardrobe of {}", plan.name), 1);
        let inventory =
            if plan.wardrobe.dresses() { wardrobe::outfit(plan, &mut cast, own)? } else { Inventory::of(&cast) };
        if plan.dents {
            walla_dynamics::add_dents(&mut cast);
        }
        walla_dynamics::rig(&mut cast, &plan.loose, walla_shot::matches, own)?;
        self.watching.advance(1);
        self.store.save(dressed, &cast).map(|block| (block, inventory))
    }

    /// A cast with its wardrobe, as it goes into a cache.
    pub(crate) fn dressed_block(&self, cast: &Billing) -> Result<Vec<u8>> {
        let again =
            || self.outfit(cast.plan, [cast.bare, cast.dressed], &mut Diagnostics::default()).map(|made| made.0);
        self.store.block(cast.dressed).map_or_else(again, Ok)
    }

    pub(crate) fn bill(&self, diagnostics: &mut Diagnostics) -> Result<Bill<'_>> {
        self.plan.no_frames.clone().map_or(Ok(()), Err)?;
        let mut used: Vec<_> = self.plan.castings.iter().map(|casting| casting.cast).collect();
        used.sort_unstable();
        used.dedup();
        let mut casts = Vec::new();
        for &index in &used {
            let one = self.billing(index, diagnostics);
            casts.extend(diagnostics.keep(one));
        }
        if casts.len() < used.len() {
            // The faults of every file are told at once.
            let set = self.set(diagnostics);
            diagnostics.keep(set);
        }
        diagnostics.stop_on_errors()?;
        let call = |casting: &Casting| {
            let cast = used.partition_point(|&index| index < casting.cast);
            casting.cases.iter().for_each(|case| casts[cast].book.check_palettes(&case.palettes, diagnostics));
            (cast, casts[cast].book.call(casting, diagnostics))
        };
        let calls = self.plan.castings.iter().map(call).collect();
        diagnostics.stop_on_errors().map(|()| Bill { casts, calls })
    }

    /// Whether dressing has anything to do.
    pub(crate) fn dresses(&self) -> bool {
        self.plan.castings.iter().any(|casting| {
            let cast = &self.plan.casts[casting.cast];
            let of_rules = cast.wardrobe.rules.iter().map(|rule| &rule.palettes);
            let mut palettes = of_rules.chain(casting.cases.iter().map(|case| &case.palettes)).chain([&cast.palettes]);
            cast.is_rerigged() || palettes.any(|some| !some.is_empty())
        })
    }

    /// The cache as it is before any edit.
    pub(crate) fn dressed(
        &self,
        bill: &Bill,
        if_stale: IfStale,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Simulated>> {
        let simulated = match self.cache(bill, if_stale, diagnostics)? {
            Some(simulated) if self.dresses() => simulated,
            bare => return Ok(bare),
        };
        let casts: Vec<_> = bill.casts.iter().map(|cast| cast.dressed).collect();
        // A journal's key stands for the crowd alone, without the scenery.
        let (path, key) = (self.unedited_path(), simulated.journal.with(&self.plan.looks_digest).with_shown(&casts));
        let dressed = self.refresh((&path, key), if_stale, || self.dress(bill, &simulated.path, &path))?;
        Ok(dressed.map(|()| Simulated { path, key: simulated.key.with_shown(&key), content: key, ..simulated }))
    }

    fn dress(&self, bill: &Bill, from: &Path, to: &Path) -> Result<()> {
        self.watching.begin("Dressing", bill.calls.len() as u64);
        let first = self.plan.direction.frames.first;
        let crowd = Crowd::open(from, Some(FrameRange { first, last: first }))?;
        let (mut roster, approved) = (crowd.roster().clone(), self.approved()?);
        let pins =
            self.plan.freeze.as_ref().zip(approved.as_ref()).map(|(plan, old)| (old.roster(), releases(plan, old)));
        let is_frozen = |agent: u32| {
            let release = |(old, all): &(&Roster, Vec<Option<Beat>>)| {
                all[old.find(&crowd.roster().name(AgentId(agent)))?.index()]
            };
            pins.as_ref().and_then(release) == Some(Beat::MAX)
        };
        for (group, ((cast, call), casting)) in bill.calls.iter().zip(&self.plan.castings).enumerate() {
            let free: Vec<_> = roster.groups[group].agents.clone().map(|agent| !is_frozen(agent)).collect();
            if bill.casts[*cast].plan.wardrobe.dresses() {
                draw_group((&crowd, &mut roster), (group, &free), call, &bill.casts[*cast])?;
            }
            let roll = &mut roster.groups[group];
            let limited = |palette: &Palette, takers: &[bool]| {
                let only: Vec<_> = free.iter().zip(takers).map(|(&free, &takes)| free && takes).collect();
                Palette { only: only.contains(&false).then_some(only), ..palette.clone() }
            };
            let own = bill.casts[*cast].plan.palettes.iter().map(|(palette, _)| limited(palette, &free));
            let cases = casting.cases.iter().zip(&roll.cases);
            let cases =
                cases.flat_map(|(case, takers)| case.palettes.iter().map(|(palette, _)| limited(palette, takers)));
            let ruled = bill.casts[*cast].book.palettes.iter().map(|palette| limited(palette, &free));
            roll.palettes = own.chain(ruled).chain(cases).chain(roll.palettes.iter().cloned()).collect();
            self.watching.advance(1);
        }
        let mut blocks = cast_blocks(from)?;
        for (block, cast) in blocks.iter_mut().zip(&bill.casts).filter(|(_, cast)| cast.bare != cast.dressed) {
            block.1 = self.dressed_block(cast)?;
        }
        // Those who are frozen need no cast of their own if theirs has not changed.
        while blocks.len() > bill.casts.len()
            && let Some((last, rest)) = blocks.split_last()
            && let Some(same) = rest.iter().position(|own| own.1 == last.1)
        {
            blocks.pop();
            roster
                .agents
                .iter_mut()
                .filter(|own| usize::from(own.cast) == blocks.len())
                .for_each(|own| own.cast = same as u16);
        }
        let blocks: Vec<_> = blocks.iter().map(|(name, block)| (name.as_str(), &block[..])).collect();
        CacheWriter::create(to, &roster, &blocks)?.finish_from(from)
    }
}

/// Draws the slots and the dials of those of a group's agents who are `free`.
fn draw_group(
    (crowd, roster): (&Crowd, &mut Roster),
    (group, free): (usize, &[bool]),
    call: &Call,
    cast: &Billing,
) -> Result<()> {
    let (roll, opening) = (&crowd.roster().groups[group], roster.clock.rate.time(roster.frames.first.into()));
    let (diagrams, own) = call.diagrams(&roll.name, &roll.cases, free.len())?;
    let indices: Vec<u32> = (0..free.len() as u32).filter(|&index| free[index as usize]).collect();
    let id = |index: u32| AgentId(roll.agents.start + index);
    let extra = |&index: &u32| Extra {
        position: crowd.root(id(index), opening).as_vec3(),
        random: Roster::random(roster.seed, &roll.name, index),
        diagram: own[index as usize],
    };
    let early = |&index: &u32| {
        let agent = roster.agents[id(index).index()];
        let drawn = agent.look.map_or(&[][..], |first| &roster.looks[first as usize..][..call.early_slots() - 1]);
        std::iter::once(agent.member).chain(drawn.iter().copied()).collect()
    };
    let (extras, mut looks): (Vec<_>, Vec<_>) =
        (indices.iter().map(extra).collect(), indices.iter().map(early).collect());
    if let Some(at) = draw_looks(&extras, &diagrams, &mut looks, call.rules.slots.len()) {
        let (name, body) =
            (crowd.roster().name(id(indices[at])), &cast.book.inventory.bodies[usize::from(looks[at][0])]);
        let error =
            Diagnostic::error(format!("{name} starts as it was approved, and the rules now allow {body} no look"));
        return Err(error.at(call.rules.rules.last().map(|rule| rule.place.clone()).unwrap_or_default()).into());
    }
    let dials = cast.book.inventory.wardrobe.dials.iter().zip(&cast.book.inventory.dial_plans);
    for ((&index, extra), look) in indices.iter().zip(&extras).zip(&looks) {
        let value = |(dial, &plan): (&(String, _), &usize)| {
            cast.plan.wardrobe.dials[plan].1.draw(extra.random.named("dial").named(&dial.0)) as f32
        };
        roster.set_look(id(index), &look[1..], dials.clone().map(value));
    }
    Ok(())
}
