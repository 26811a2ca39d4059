//! Names that every version of USD takes, from any text.

use std::collections::{HashMap, HashSet};

use walla_base::free_name;

/// ASCII letters, digits and underscores, with no digit first.
pub fn identifier(text: &str) -> String {
    let legal: String = text.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect();
    if legal.starts_with(|first: char| !first.is_ascii_digit()) { legal } else { format!("_{legal}") }
}

/// An identifier for each text, no two alike and none of them `reserved`. Texts that are legal get first choice.
pub fn identifiers<'a>(texts: impl IntoIterator<Item = &'a str>, reserved: &[&str]) -> Vec<String> {
    let mut taken: HashSet<String> = reserved.iter().map(|&name| name.to_owned()).collect();
    let claim = |text: &str| (identifier(text), identifier(text) == text && taken.insert(text.to_owned()));
    let claims: Vec<(String, bool)> = texts.into_iter().map(claim).collect();
    let mut repeats = HashMap::new();
    let settle = |(wanted, is_kept): (String, bool)| {
        let mut name = wanted.clone();
        while !is_kept && !taken.insert(name.clone()) {
            name = format!("{wanted}_{}", repeats.entry(wanted.clone()).and_modify(|count| *count += 1).or_insert(2));
        }
        name
    };
    claims.into_iter().map(settle).collect()
}

/// Each text as it is, or with a number after it if an earlier one has its place. For formats that take any letters.
pub fn distinct(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut taken = HashSet::from([String::new()]);
    texts.into_iter().map(|text| free_name(&text, |name| taken.insert(name.clone()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_texts_get_legal_names_of_their_own() {
        let names = identifiers(["a-b", "a:b", "a_b", "a_b_2", "", "7", "頭", "Skeleton"], &["Skeleton"]);
        assert_eq!(names, ["a_b_3", "a_b_4", "a_b", "a_b_2", "_", "_7", "__2", "Skeleton_2"]);
    }
}
