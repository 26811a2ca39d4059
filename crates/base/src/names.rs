//! Names as users type them: patterns, near misses, and names that are taken.

use glob::{MatchOptions, Pattern};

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_names_are_suggested() {
        assert_eq!(nearest_name("wav", ["idle", "wave"]), Some("wave"));
        assert_eq!(nearest_name("sprint", ["idle", "wave"]), None);
    }
}
