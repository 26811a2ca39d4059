//! The common set of face controls, and the 52 units that they move. The units are those of ARKit.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// What a control's travel is measured against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feature {
    /// From the middle of one eye to that of the other.
    EyeSpan,
    /// From lid to lid, over the pupil.
    EyeOpening,
    /// An eyeball's radius, so that travel is an angle.
    Eyeball,
    /// From corner to corner.
    MouthWidth,
    /// From between the eyes to the chin.
    FaceHeight,
}

impl Feature {
    /// Its size on an average adult, in metres.
    pub(crate) fn usual(self) -> f32 {
        match self {
            Self::EyeSpan => 0.063,
            Self::EyeOpening => 0.010,
            Self::Eyeball => 0.013,
            Self::MouthWidth => 0.053,
            Self::FaceHeight => 0.117,
        }
    }
}

/// One number of a face's state: a unit, or a motion that is worked out from time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Channel(u8);

struct Row {
    control: &'static str,
    arkit: &'static str,
    first: Channel,
    is_paired: bool,
    feature: Feature,
    /// How far the skin that moves most goes at 1, over the feature's size.
    travel: f32,
}

macro_rules! units {
    ($($name:ident = $at:literal, $control:literal, $arkit:literal, $sides:literal, $feature:ident, $travel:expr;)*) => {
        impl Channel {$(
            #[doc = concat!("ARKit's `", $arkit, "`. Of a pair, it is the left one.")]
            pub const $name: Self = Self($at);
        )*}
        const ROWS: &[Row] = &[$(Row {
            control: $control,
            arkit: $arkit,
            first: Channel($at),
            is_paired: $sides == 2,
            feature: Feature::$feature,
            travel: $travel,
        }),*];
    };
}

/// How far an eye turns at 1: to a side, up and down. Radians.
pub const EYE_REACH: [f32; 3] = [0.42, 0.24, 0.35];

units! {
    BROW_INNER_UP = 0, "brow_inner_up", "browInnerUp", 1, EyeSpan, 0.095;
    BROW_OUTER_UP = 1, "brow_outer_up", "browOuterUp", 2, EyeSpan, 0.11;
    BROW_DOWN = 3, "brow_down", "browDown", 2, EyeSpan, 0.11;
    BLINK = 5, "blink", "eyeBlink", 2, EyeOpening, 1.0;
    EYE_WIDE = 7, "eye_wide", "eyeWide", 2, EyeOpening, 0.33;
    SQUINT = 9, "squint", "eyeSquint", 2, EyeOpening, 0.33;
    LOOK_UP = 11, "look_up", "eyeLookUp", 2, Eyeball, EYE_REACH[1];
    LOOK_DOWN = 13, "look_down", "eyeLookDown", 2, Eyeball, EYE_REACH[2];
    LOOK_OUT = 15, "look_left", "eyeLookOut", 2, Eyeball, EYE_REACH[0];
    LOOK_IN = 17, "look_right", "eyeLookIn", 2, Eyeball, EYE_REACH[0];
    CHEEK_RAISE = 19, "cheek_raise", "cheekSquint", 2, EyeSpan, 0.12;
    CHEEK_PUFF = 21, "cheek_puff", "cheekPuff", 1, EyeSpan, 0.2;
    SNEER = 22, "sneer", "noseSneer", 2, EyeSpan, 0.075;
    JAW_OPEN = 24, "jaw_open", "jawOpen", 1, FaceHeight, 0.3;
    JAW_FORWARD = 25, "jaw_forward", "jawForward", 1, FaceHeight, 0.07;
    JAW_LEFT = 26, "jaw_left", "jawLeft", 1, FaceHeight, 0.07;
    JAW_RIGHT = 27, "jaw_right", "jawRight", 1, FaceHeight, 0.07;
    LIPS_CLOSE = 28, "lips_close", "mouthClose", 1, FaceHeight, 0.28;
    SMILE = 29, "smile", "mouthSmile", 2, MouthWidth, 0.3;
    FROWN = 31, "frown", "mouthFrown", 2, MouthWidth, 0.13;
    DIMPLE = 33, "dimple", "mouthDimple", 2, MouthWidth, 0.14;
    STRETCH = 35, "stretch", "mouthStretch", 2, MouthWidth, 0.16;
    PRESS = 37, "press", "mouthPress", 2, MouthWidth, 0.11;
    UPPER_LIP_UP = 39, "upper_lip_up", "mouthUpperUp", 2, MouthWidth, 0.11;
    LOWER_LIP_DOWN = 41, "lower_lip_down", "mouthLowerDown", 2, MouthWidth, 0.1;
    PUCKER = 43, "pucker", "mouthPucker", 1, MouthWidth, 0.18;
    FUNNEL = 44, "funnel", "mouthFunnel", 1, MouthWidth, 0.19;
    MOUTH_LEFT = 45, "mouth_left", "mouthLeft", 1, MouthWidth, 0.2;
    MOUTH_RIGHT = 46, "mouth_right", "mouthRight", 1, MouthWidth, 0.2;
    UPPER_LIP_ROLL = 47, "upper_lip_roll", "mouthRollUpper", 1, MouthWidth, 0.15;
    LOWER_LIP_ROLL = 48, "lower_lip_roll", "mouthRollLower", 1, MouthWidth, 0.13;
    UPPER_LIP_SHRUG = 49, "upper_lip_shrug", "mouthShrugUpper", 1, MouthWidth, 0.09;
    CHIN_RAISE = 50, "chin_raise", "mouthShrugLower", 1, MouthWidth, 0.12;
    TONGUE_OUT = 51, "tongue_out", "tongueOut", 1, MouthWidth, 0.6;
}

/// The channels after the units, by the names that shots use.
const MOTIONS: [&str; 4] = ["hold_gaze", "hold_lids", "talk", "cheer"];

impl Channel {
    /// How many of the channels are units. They come first.
    pub const UNITS: usize = 52;
    /// How many channels there are.
    pub const COUNT: usize = Self::UNITS + MOTIONS.len();
    /// At 1, the eyes do not wander by themselves.
    pub const HOLD_GAZE: Self = Self(52);
    /// At 1, they do not blink by themselves.
    pub const HOLD_LIDS: Self = Self(53);
    /// How strongly the mouth talks.
    pub const TALK: Self = Self(54);
    /// How strongly it cheers.
    pub const CHEER: Self = Self(55);

    /// All of them, units first.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..Self::COUNT as u8).map(Self)
    }

    /// The units.
    pub fn units() -> impl Iterator<Item = Self> + Clone {
        Self::all().take(Self::UNITS)
    }

    /// For indexing.
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Whether one that was read from a file is one of them.
    pub fn is_sound(self) -> bool {
        self.index() < Self::COUNT
    }

    /// Of the pair that this is the left one of, the left for 0 and the right for 1.
    #[inline]
    #[must_use]
    pub const fn on(self, side: usize) -> Self {
        Self(self.0 + side as u8)
    }

    fn row(self) -> Option<&'static Row> {
        ROWS.iter().rfind(|row| row.first <= self).filter(|_| self.index() < Self::UNITS)
    }

    /// 0 for the left one of a pair, and 1 for the right.
    pub fn side(self) -> Option<usize> {
        self.row().filter(|row| row.is_paired).map(|row| self.index() - row.first.index())
    }

    /// The left one of its pair, or itself.
    #[must_use]
    pub fn left(self) -> Self {
        self.row().map_or(self, |row| row.first)
    }

    /// What it is in a mirror.
    #[must_use]
    pub fn twin(self) -> Self {
        match self {
            Self::JAW_LEFT | Self::MOUTH_LEFT => self.on(1),
            Self::JAW_RIGHT | Self::MOUTH_RIGHT => Self(self.0 - 1),
            _ => self.side().map_or(self, |side| self.left().on(1 - side)),
        }
    }

    /// What a unit is measured against, and its travel at 1 over the size of that.
    pub(crate) fn measure(self) -> (Feature, f32) {
        self.row().map_or((Feature::EyeSpan, 0.0), |row| (row.feature, row.travel))
    }

    /// A unit's name in ARKit, or another channel's in shots.
    pub fn name(self) -> String {
        let side = self.side().map_or("", |side| ["Left", "Right"][side]);
        self.row().map_or_else(|| MOTIONS[self.index() - Self::UNITS].to_owned(), |row| format!("{}{side}", row.arkit))
    }

    /// The names of the controls that shape a face. Those of pairs also take `_left` or `_right`.
    pub fn controls() -> impl Iterator<Item = &'static str> + Clone {
        ROWS.iter().map(|row| row.control)
    }

    /// Every name that [`of_control`](Self::of_control) knows, but for ARKit's.
    pub fn control_names() -> Vec<String> {
        let sided = ROWS.iter().filter(|row| row.is_paired && row.feature != Feature::Eyeball);
        let sided = sided.flat_map(|row| ["left", "right"].map(|side| format!("{}_{side}", row.control)));
        Self::controls().chain(MOTIONS).map(str::to_owned).chain(sided).collect()
    }

    /// The channels that a control moves. A unit's name in ARKit does too.
    pub fn of_control(name: &str) -> Option<Vec<Self>> {
        let whole = |row: &Row| match row.first {
            Self::LOOK_OUT => vec![Self::LOOK_OUT, Self::LOOK_IN.on(1)],
            Self::LOOK_IN => vec![Self::LOOK_IN, Self::LOOK_OUT.on(1)],
            first => (0..=usize::from(row.is_paired)).map(|side| first.on(side)).collect(),
        };
        let sided = |row: &Row| {
            let side = ["_left", "_right"].iter().position(|side| name.strip_prefix(row.control) == Some(side))?;
            (row.is_paired && row.feature != Feature::Eyeball).then(|| vec![row.first.on(side)])
        };
        let exact = || Self::all().find(|channel| channel.name() == name).map(|channel| vec![channel]);
        ROWS.iter().find(|row| row.control == name).map(whole).or_else(|| ROWS.iter().find_map(sided)).or_else(exact)
    }

    /// The unit that a morph's name spells, and whether it surely does. A prefix such as `blendShape1.` leaves no
    /// doubt; `fix_jawOpen` may be a corrective.
    pub fn of_morph(name: &str) -> Option<(Self, bool)> {
        let squashed = |text: &str| -> String {
            text.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
        };
        let own = squashed(name);
        let spellings = ROWS.iter().flat_map(|row| {
            let stem = squashed(row.arkit);
            let endings = [("left", 0), ("l", 0), ("right", 1), ("r", 1)].into_iter();
            // Many rigs split the units that ARKit keeps whole, and shorten `jawLeft` to `jaw_L`.
            let sided =
                endings.map(|(end, side)| (format!("{stem}{end}"), row.first.on(side * usize::from(row.is_paired))));
            let short =
                stem.strip_suffix("eft").or(stem.strip_suffix("ight")).map(|short| (short.to_owned(), row.first));
            sided.chain(short).chain((!row.is_paired).then(|| (stem.clone(), row.first))).collect::<Vec<_>>()
        });
        let (spelling, unit) = spellings.filter(|each| own.ends_with(&each.0)).max_by_key(|each| each.0.len())?;
        let mut starts = std::iter::once(0).chain(name.match_indices(['.', ':', '|']).map(|(at, _)| at));
        Some((unit, starts.any(|at| squashed(&name[at..]) == spelling)))
    }
}

/// A value for each channel, as a rule from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Controls(pub [f32; Channel::COUNT]);

impl Default for Controls {
    fn default() -> Self {
        Self([0.0; Channel::COUNT])
    }
}

impl Controls {
    /// Adds to both of a pair.
    #[inline]
    pub fn add_to_both(&mut self, left: Channel, amount: f32) {
        self[left] += amount;
        self[left.on(1)] += amount;
    }
}

impl Index<Channel> for Controls {
    type Output = f32;
    #[inline]
    fn index(&self, channel: Channel) -> &f32 {
        &self.0[channel.index()]
    }
}

impl IndexMut<Channel> for Controls {
    #[inline]
    fn index_mut(&mut self, channel: Channel) -> &mut f32 {
        &mut self.0[channel.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_controls_cover_each_unit_once_and_mirror_back() {
        let mut all: Vec<_> = Channel::controls().flat_map(|name| Channel::of_control(name).unwrap()).collect();
        all.sort();
        assert_eq!(all, Channel::units().collect::<Vec<_>>());
        assert!(Channel::all().all(|channel| channel.twin().twin() == channel));
        assert!(Channel::control_names().iter().all(|name| Channel::of_control(name).is_some()));
        assert!(Channel::units().all(|unit| Channel::of_morph(&unit.name()) == Some((unit, true))));
    }

    #[test]
    fn morphs_are_known_in_the_usual_spellings() {
        for name in ["mouthSmile_R", "MouthSmileRight", "blendShape1.mouthSmile.R", "rig:Mouth_Smile_R"] {
            assert_eq!(Channel::of_morph(name), Some((Channel::SMILE.on(1), true)), "{name}");
        }
        assert_eq!(Channel::of_morph("browInnerUp_R"), Some((Channel::BROW_INNER_UP, true)));
        assert_eq!(Channel::of_morph("Jaw_R"), Some((Channel::JAW_RIGHT, true)));
        assert_eq!(Channel::of_morph("A25_Jaw_Open"), Some((Channel::JAW_OPEN, false)));
        assert_eq!(["head_round", "mouthSmile_fix", ""].map(Channel::of_morph), [None; 3]);
    }
}
