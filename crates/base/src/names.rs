//! Names as users type them: patterns, near misses, and names that are taken.

use glob::{MatchOptions, Pattern};

use crate::Diagnostic;

/// Case does not count, and no wildcard stands for a dot that begins a name.
const MATCHING: MatchOptions =
    MatchOptions { case_sensitive: false, require_literal_separator: false, require_literal_leading_dot: true };

/// Whether a name is a pattern, or fits it.
pub fn matches(pattern: &str, name: &str) -> bool {
    pattern == name || Pattern::new(pattern).is_ok_and(|pattern| pattern.matches_with(name, MATCHING))
}

/// The name that `typed` was probably meant to be, if one is near enough to suggest.
pub fn nearest_name<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored = names.into_iter().map(|name| (strsim::damerau_levenshtein(&typed, &name.to_lowercase()), name));
    scored.min_by_key(|&(edits, _)| edits).filter(|&(edits, _)| edits <= typed.len() / 3 + 1).map(|(_, name)| name)
}

/// A hint that asks after the [`nearest_name`], if there is one.
pub fn did_you_mean<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest_name(typed, names).map(|near| format!("did you mean {near:?}?"))
}

/// An error for a name that is not among `known`, which are what `holder` has.
pub fn unknown_name<'a>(
    cause: String,
    typed: &str,
    holder: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    const LISTED: usize = 24;
    let known: Vec<_> = known.into_iter().collect();
    let shown: Vec<_> = match nearest_name(typed, known.iter().copied()) {
        Some(near) => vec![format!("{near:?}")],
        None if known.is_empty() => vec!["none".to_owned()],
        None => known
            .iter()
            .take(LISTED)
            .map(|name| format!("{name:?}"))
            .chain((known.len() > LISTED).then(|| "...".into()))
            .collect(),
    };
    Diagnostic::error(cause).hint(format!("{holder} has {}", shown.join(", ")))
}

/// The first of `name`, `name_2`, `name_3` and so on that is free.
pub fn free_name(name: &str, mut is_free: impl FnMut(&String) -> bool) -> String {
    let (mut free, mut count) = (name.to_owned(), 1u64);
    while !is_free(&free) {
        count += 1;
        free = format!("{name}_{count}");
    }
    free
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_names_are_suggested() {
        assert_eq!(nearest_name("wav", ["idle", "wave"]), Some("wave"));
        assert_eq!(nearest_name("sprint", ["idle", "wave"]), None);
    }
}
