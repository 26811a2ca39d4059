//! Figures as people read them.

use walla_crowd::Crowd;

/// To four significant figures, which also drops the digits that widening a single-precision number would add.
pub(crate) fn rounded(value: impl Into<f64>) -> f64 {
    let value = value.into();
    format!("{value:.3e}").parse().unwrap_or(value)
}

pub(crate) fn bytes_in_words(bytes: u64) -> String {
    let (unit, name) =
        [(1e9, "GB"), (1e6, "MB")].into_iter().find(|unit| bytes as f64 >= unit.0).unwrap_or((1e3, "kB"));
    format!("{:.1} {name}", bytes as f64 / unit)
}

/// What the recipes take, handles included, over the agents and frames that are seen.
pub(crate) fn bytes_per_agent_frame(crowd: &Crowd) -> f64 {
    rounded(crowd.recipe_bytes() as f64 / (crowd.agents().len() as u64 * crowd.roster().frames.count()).max(1) as f64)
}
