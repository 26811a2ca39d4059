//! What a clip's name says that it is. Motion alone cannot tell holding a torch from holding a cup.

use crate::names::split;

/// Stems of the words for ordinary standing and going.
const PLAIN: &str = "walk run jog sprint stroll idl stand turn start stop";
/// The same for animals. One of their clips that turns is mostly a walk with a bent neck.
const PLAIN_ANIMAL: &str = "walk amble trot jog canter lope gallop run sprint bound idl stand flap";
/// Stems of the words for what no passer-by does.
const SPECIAL: &str = "swim fly attack punch kick fight combat melee ranged unarmed block dodg hit hurt death dead die \
                       dying pistol rifl gun shoot aim reload sword bow shield spell spellcast torch danc cheer sit \
                       lie lying sleep kneel crouch crawl sneak climb jump fall roll push pull throw driv pos straf \
                       backward";
const ENDINGS: [&str; 10] = ["", "e", "s", "es", "ed", "ing", "ging", "ming", "ning", "ting"];

pub(crate) fn has_word(name: &str, stems: &str) -> bool {
    let is_form = |word: &str, stem: &str| word.strip_prefix(stem).is_some_and(|ending| ENDINGS.contains(&ending));
    split(name).iter().any(|word| stems.split_whitespace().any(|stem| is_form(word, stem)))
}

/// Whether a name is that of an animal's ordinary cycle, and says nothing else.
pub(crate) fn is_plain_for_animals(name: &str) -> bool {
    has_word(name, PLAIN_ANIMAL) && !has_word(name, SPECIAL) && !has_word(name, "to start stop")
}

/// How many things a name says against its clip. In a file where some clips have plain names, any other name is one.
pub(crate) fn strikes<'a>(name: &str, mut file: impl Iterator<Item = &'a str>, is_animal: bool) -> u8 {
    let plain = if is_animal { PLAIN_ANIMAL } else { PLAIN };
    let is_left_out = !has_word(name, plain) && file.any(|other| has_word(other, plain));
    u8::from(has_word(name, SPECIAL)) + u8::from(is_left_out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_words_count_and_numbers_say_nothing() {
        let alone = |name: &str| strikes(name, std::iter::empty(), false);
        assert_eq!(["Swim_Idle_Loop", "SittingIdle", "driving 2", "T-Pose"].map(alone), [1; 4]);
        assert_eq!(["16_15", "Walking_A", "visitor_white", "position"].map(alone), [0; 4]);
        let in_library = |name: &str| strikes(name, ["Idle", "Use_Item"].into_iter(), false);
        assert_eq!(["Idle", "Use_Item", "Sword_Idle", "Sword_Attack"].map(in_library), [0, 1, 1, 2]);
    }
}
