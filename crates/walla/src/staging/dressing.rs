//! The stage that gives a simulated crowd its wardrobe, its dials and its colours. It copies the recipes as they are.

use std::path::Path;

use walla_base::{Diagnostic, Diagnostics, FrameRange, Progress, Result};
use walla_crowd::{AgentId, Beat, Crowd, Palette, Roster, cast_blocks};
use walla_rig::casting::{Call, Extra, draw_looks};

use super::bill::{Bill, Booking};
use super::caches::{IfStale, Simulated, writer};
use crate::Shot;

impl Shot<'_> {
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
        let (mut roster, pins) = (crowd.roster().clone(), self.pins()?);
        let is_frozen = |agent: u32| {
            pins.as_ref().and_then(|pins| pins.release(&crowd.roster().name(AgentId(agent)))) == Some(Beat::MAX)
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
        // Those who are frozen need no cast of their own if theirs has not changed, and will not be styled.
        while blocks.len() > bill.casts.len()
            && !self.is_styled()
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
        writer(to, &roster, &blocks)?.finish_from(from)
    }
}

/// Draws the slots and the dials of those of a group's agents who are `free`.
fn draw_group(
    (crowd, roster): (&Crowd, &mut Roster),
    (group, free): (usize, &[bool]),
    call: &Call,
    cast: &Booking,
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
