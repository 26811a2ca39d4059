//! Takes joint names apart, so that `mixamorig:LeftUpLeg`, `DEF-thigh.L` and `lfemur` can be compared.

use walla_rig::bare;

/// Words that say nothing about which joint is meant.
const NOISE: [&str; 12] =
    ["def", "b", "j", "jnt", "joint", "bone", "bn", "bip", "mixamorig", "cc", "bind", "character"];
const SIDES: [&[&str]; 2] = [&["l", "left", "lf", "lft"], &["r", "right", "rt", "rgt"]];
/// Words that some formats run together with a one-letter side.
const RUN_ON: [&str; 20] = [
    "hip", "hipjoint", "femur", "tibia", "thigh", "knee", "shin", "ankle", "foot", "toe", "toes", "clavicle", "collar",
    "shoulder", "humerus", "radius", "elbow", "wrist", "hand", "thumb",
];

/// A joint's name, without its namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Name {
    /// 0 for left and 1 for right.
    pub side: Option<usize>,
    /// Its other words, in lower case, run together.
    pub key: String,
    words: Vec<String>,
    pub numbers: Vec<String>,
}

impl Name {
    pub fn new(spelled: &str) -> Self {
        let mut name = Self::default();
        for word in split(bare(spelled)) {
            let prefixed =
                |prefixes: [&str; 2]| (0..2).find_map(|side| Some((side, word.strip_prefix(prefixes[side])?)));
            let run_on = prefixed(["l", "r"]).filter(|(_, rest)| RUN_ON.contains(rest));
            if let Some(side) = SIDES.iter().position(|words| words.contains(&word.as_str())) {
                name.side = Some(side);
            } else if let Some((side, rest)) = prefixed(["left", "right"]).or(run_on) {
                name.side = Some(side);
                name.words.push(rest.to_owned());
            } else if word.starts_with(|c: char| c.is_ascii_digit()) {
                name.numbers.push(word);
            } else if !NOISE.contains(&word.as_str()) {
                name.words.push(word);
            }
        }
        name.key = name.words.concat();
        name
    }

    /// Whether any of these is one of its words, or how its words end.
    pub fn has(&self, words: &[&str]) -> bool {
        let ends_in = |word: &str| (0..self.words.len()).any(|from| self.words[from..].concat() == word);
        words.iter().any(|&word| self.words.iter().any(|own| own == word) || ends_in(word))
    }

    /// Whether it drives a rig rather than a body.
    pub fn is_helper(&self) -> bool {
        self.has(&["ik", "pole", "target", "ctrl", "control", "mch", "slot", "handslot", "prop", "weapon"])
    }

    /// Whether it shares out the twist of a limb.
    pub fn is_twist(&self) -> bool {
        self.has(&["twist", "roll", "share"])
    }

    /// Whether it only marks the end of a chain.
    pub fn is_end(&self) -> bool {
        self.has(&["end", "leaf", "tip", "nub", "top", "site"])
    }

    /// The same joint on the other side.
    pub fn twin(&self) -> Self {
        Self { side: self.side.map(|side| 1 - side), ..self.clone() }
    }
}

/// Splits at marks, at changes of case, and between letters and digits.
pub(crate) fn split(text: &str) -> Vec<String> {
    let letters: Vec<char> = text.chars().collect();
    let mut words = vec![String::new()];
    for (at, &letter) in letters.iter().enumerate() {
        let before = at.checked_sub(1).map_or(' ', |at| letters[at]);
        let opens_word = before.is_lowercase() || letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        if !before.is_alphanumeric()
            || before.is_numeric() != letter.is_numeric()
            || letter.is_uppercase() && opens_word
        {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_conventions_give_the_same_side_and_words() {
        for spelled in ["rig:LeftFoot", "DEF-foot.L", "foot_l", "lfoot", "Bip01 L Foot", "LEFT_FOOT", "b_LeftFoot_017"]
        {
            let name = Name::new(spelled);
            assert_eq!((name.side, name.key.as_str()), (Some(0), "foot"), "{spelled}");
        }
        assert_eq!(Name::new("RHipJoint").side, Some(1));
        assert_eq!(Name::new("lowerback").side, None);
        assert_eq!(Name::new("ring_01_l").side, Some(0));
        assert!(Name::new("ik_foot_l").is_helper() && Name::new("LeftForeArm").has(&["forearm"]));
    }
}
