//! The casts that a shot calls for: each prepared and given its wardrobe, and what each group asks of its own.

use walla_base::{Diagnostics, Progress, Result};
use walla_crowd::LoosePlan;
use walla_rig::casting::Call;
use walla_shot::{CastPlan, Casting};

use crate::Shot;
use crate::preparing::casting::{self, Prepared};
use crate::preparing::rules::Rulebook;
use crate::preparing::wardrobe::{self, Inventory};
use crate::store::{Key, with_warnings};

/// A cast that some group plays, before anything large of it is loaded.
pub(crate) struct Booking<'a> {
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
    pub casts: Vec<Booking<'a>>,
    /// Beside the groups: an index into those, and what the group asks of it.
    pub calls: Vec<(usize, Call)>,
}

impl Shot<'_> {
    /// Prepares and dresses a cast unless that has been done, and checks its rules.
    pub(crate) fn booking(&self, index: usize, diagnostics: &mut Diagnostics) -> Result<Booking<'_>> {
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
        Ok(Booking { index, plan, bare, dressed, book })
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
            let warning = cast.lack(|member| member.fit.arms.is_empty(), "no hands to dent with");
            own.extend(warning.zip(plan.bodies.first()).map(|(warning, body)| warning.at(body.place.clone())));
            walla_dynamics::add_dents(&mut cast);
        }
        walla_dynamics::rig(&mut cast, &plan.loose, own)?;
        self.watching.advance(1);
        self.store.save(dressed, &cast).map(|block| (block, inventory))
    }

    /// A cast with its wardrobe, as it goes into a cache.
    pub(crate) fn dressed_block(&self, cast: &Booking) -> Result<Vec<u8>> {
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
            let one = self.booking(index, diagnostics);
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
}
