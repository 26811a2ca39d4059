//! Makes a cast from its characters and its takes, as people or as animals.

use rayon::prelude::*;
use walla_base::{Diagnostics, Result};
use walla_crowd::Cast;

use crate::lend::lend;
use crate::{BodySource, Catalogue, Survey, TakeSource, creature, people};

/// Prepares at least one body, and any takes. Every bad file is reported.
pub fn prepare(
    bodies: Vec<BodySource>,
    takes: &[TakeSource],
    diagnostics: &mut Diagnostics,
) -> Result<(Cast, Catalogue)> {
    let is_dual = bodies.iter().any(|body| body.character.is_dual());
    let takes = lend(&bodies, takes);
    let prepare = if is_animal(&bodies)? { creature::prepare } else { people::prepare };
    let (mut cast, catalogue) = prepare(bodies, &takes, diagnostics)?;
    cast.wardrobe.is_dual = is_dual;
    Ok((cast, catalogue))
}

/// Whether no body is a person. One that has a `map` is meant as a person, whatever it looks like.
fn is_animal(bodies: &[BodySource]) -> Result<bool> {
    let doubt = |source: &BodySource| {
        let is_open = source.reading.map.is_empty() && !source.character.meshes.is_empty();
        Survey::new(&source.character, &source.reading).err().filter(|_| is_open)
    };
    let doubts: Vec<_> = bodies.par_iter().map(doubt).collect();
    let Some((at, doubt)) = doubts.iter().enumerate().find_map(|(at, doubt)| Some((at, doubt.as_ref()?))) else {
        return Ok(false);
    };
    if doubts.iter().all(Option::is_some) {
        return Ok(true);
    }
    let mut error = doubt.diagnostics()[0].clone().at(bodies[at].place.clone());
    error.cause += ", and its cast has people";
    Err(error.hint("an animal needs a cast of its own; if it is a person, give it its `up` axis or a `map`").into())
}
