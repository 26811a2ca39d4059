//! The stages that make a shot's cache, in their order: simulate, dress, edit and swing.

pub mod bill;
mod binding;
pub mod caches;
mod dressing;
pub mod edits;
mod freezing;
mod simulate;
pub mod steering;
mod swinging;

use walla_base::{Diagnostics, Result};

use self::bill::Bill;
use self::caches::{IfStale, Simulated};
use self::edits::Touched;
use crate::Shot;
use crate::store::stamp_key;

impl Shot<'_> {
    /// The cache that every later stage sees. It may hold the only lock, so asking again while it lives waits for ever.
    pub(crate) fn edited(&self, diagnostics: &mut Diagnostics) -> Result<Simulated> {
        self.edited_and_how(diagnostics).map(|(cache, _)| cache)
    }

    pub(crate) fn edited_and_how(&self, diagnostics: &mut Diagnostics) -> Result<(Simulated, Touched)> {
        self.edited_from(&self.bill(diagnostics)?, diagnostics)
    }

    pub(crate) fn edited_from(&self, bill: &Bill, diagnostics: &mut Diagnostics) -> Result<(Simulated, Touched)> {
        let mut warnings = Diagnostics::default();
        if let Ok(Some(found)) = self.locked_stages(bill, IfStale::Stop, &mut warnings) {
            diagnostics.extend(warnings);
            return Ok(found);
        }
        Ok(self.locked_stages(bill, IfStale::Make, diagnostics)?.expect("every stage has been made"))
    }

    /// Many runs can read a shot's caches at once, and one can write them.
    pub(crate) fn locked_stages(
        &self,
        bill: &Bill,
        if_stale: IfStale,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<(Simulated, Touched)>> {
        let waiting = || self.watching.0.note(&format!("Waiting for another run in {}", self.work.display()));
        let lock = self.store.lock(stamp_key(&self.in_work("caches")), if_stale == IfStale::Stop, waiting);
        let found = self.stages(bill, if_stale, diagnostics)?;
        Ok(found.map(|(cache, touched)| (Simulated { lock: lock.into(), ..cache }, touched)))
    }

    pub(crate) fn stages(
        &self,
        bill: &Bill,
        if_stale: IfStale,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<(Simulated, Touched)>> {
        let Some((edited, touched)) = self.with_edits(bill, if_stale, diagnostics)? else { return Ok(None) };
        Ok(self.swung(bill, edited, if_stale)?.map(|cache| (cache, touched)))
    }
}
