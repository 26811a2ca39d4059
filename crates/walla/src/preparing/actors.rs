//! Solves a take of markers that a shot names among its clips.

use std::path::Path;

use walla_base::{Diagnostic, Diagnostics, Place, Result, Silent, files};
use walla_markers::{Cleaning, Kind, MarkerTake, Report, Solved, Solving};
use walla_rig::Character;

use crate::describe::millimetres;

/// A mean residual over this says that the markers are not where their names have them. Metres.
const POOR_FIT: f32 = 0.025;

/// The actors of a take, for a shot. One who is alone is called after the file.
pub(crate) fn actors(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<Character>> {
    let mut take = MarkerTake::open(path, &Cleaning::default(), diagnostics)?;
    if take.subjects.iter().all(|subject| subject.kind != Kind::Actor) {
        let error = Diagnostic::error("this take has no actor whose markers Walla knows").at(Place::file(path));
        return Err(error.hint("solve it first, with `walla solve` and its --markers or --pose").into());
    }
    take.subjects.retain(|subject| subject.kind == Kind::Actor);
    let (solved, report) = take.solve(&Solving::default(), &Silent, diagnostics)?;
    doubt_fits(&take, &solved, &report, diagnostics);
    let mut all: Vec<_> = solved.into_iter().map(|own| own.take).collect();
    if let [only] = &mut all[..] {
        only.name = files::stem(path);
    }
    Ok(all)
}

/// Warns of each subject whose markers are far from its solve.
pub(crate) fn doubt_fits(take: &MarkerTake, all: &[Solved], report: &Report, diagnostics: &mut Diagnostics) {
    for Solved { subject, .. } in all {
        if let Some(residual) = report.residual(subject.markers.iter().copied()).filter(|&own| own > POOR_FIT) {
            let warning = Diagnostic::warning(format!(
                "the markers of {:?} are {} mm from the solve, on average",
                subject.name,
                millimetres(residual)
            ));
            diagnostics.push(
                warning
                    .at(Place::file(&take.file.path))
                    .hint("see which with --report, and say where they are worn with --markers"),
            );
        }
    }
}
