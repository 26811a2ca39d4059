//! Who the stock people are. Shots name them, so names stay.

use crate::color::material;
use crate::sculpt::surface::Stuff;

#[derive(Clone, Copy)]
pub struct Build {
    /// To the crown, in metres.
    pub height: f32,
    /// From 0 for a man's shape to 1 for a woman's.
    pub feminine: f32,
    /// From -0.4, thin, to 1, stout.
    pub weight: f32,
    /// How far each shoulder joint is from the middle. Stout people need room for their arms to hang. Metres.
    pub shoulders: f32,
    /// How far forward age has carried the head. Metres.
    pub stoop: f32,
}

#[derive(Clone, Copy)]
pub struct Features {
    /// From 0, pointed, to 1, square.
    pub jaw: f32,
    /// Extra length, in metres.
    pub chin: f32,
    /// From 0, a button, to 1.
    pub nose: f32,
    /// Their thickness, about 1.
    pub brows: f32,
    /// How far the corners of the mouth rise, in metres.
    pub smile: f32,
    pub spectacles: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Hair {
    Crop,
    Quiff,
    Parted,
    Curls,
    Bob,
    Long,
    Ponytail,
    Bun,
    Tonsure,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Whiskers {
    None,
    Moustache,
    Beard,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Top {
    Tee,
    Jumper,
    Shirt,
    Jacket,
    Suit,
    Coat,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Legwear {
    Trousers,
    Jeans,
    Shorts,
    Skirt,
}

#[derive(Clone, Copy)]
pub struct Outfit {
    pub top: Top,
    pub legwear: Legwear,
    pub striped: bool,
    pub boots: bool,
    pub cap: bool,
}

pub struct Person {
    pub name: &'static str,
    pub build: Build,
    pub features: Features,
    pub hair: Hair,
    pub whiskers: Whiskers,
    pub outfit: Outfit,
    /// Skin, hair, top, shirt, trousers, shoes, soles, accent and irises.
    colors: [u32; 9],
}

impl Person {
    /// In the order of [`Stuff`].
    pub fn materials(&self) -> [walla_geom::Material; Stuff::Dark as usize + 1] {
        let [skin, hair, top, shirt, trousers, shoes, soles, accent, irises] = self.colors;
        [
            material("skin", skin, 0.55),
            material("hair", hair, 0.62),
            material("top", top, 0.9),
            material("shirt", shirt, 0.9),
            material("trousers", trousers, 0.9),
            material("shoes", shoes, 0.45),
            material("soles", soles, 0.8),
            material("accent", accent, 0.9),
            material("eyes", 0xf4f1ec, 0.25),
            material("irises", irises, 0.2),
            material("lashes", 0x17100e, 0.3),
        ]
    }
}

const MAN: Build = Build { height: 1.78, feminine: 0.0, weight: 0.0, shoulders: 0.174, stoop: 0.0 };
const WOMAN: Build = Build { height: 1.66, feminine: 1.0, weight: 0.0, shoulders: 0.163, stoop: 0.0 };
const HIS: Features = Features { jaw: 0.7, chin: 0.004, nose: 0.6, brows: 1.1, smile: 0.005, spectacles: false };
const HERS: Features = Features { jaw: 0.0, chin: -0.004, nose: 0.0, brows: 0.68, smile: 0.0065, spectacles: false };

const fn outfit(top: Top, legwear: Legwear) -> Outfit {
    Outfit { top, legwear, striped: false, boots: false, cap: false }
}

pub const ROLL: [Person; 10] = [
    Person {
        name: "ada",
        build: WOMAN,
        features: HERS,
        hair: Hair::Bob,
        whiskers: Whiskers::None,
        outfit: Outfit { boots: true, ..outfit(Top::Coat, Legwear::Jeans) },
        colors: [0xd49c78, 0x2a1c18, 0xc8452f, 0xefe8da, 0x2b3040, 0x4a2c1c, 0x241a14, 0xe8d9b5, 0x4f7a52],
    },
    Person {
        name: "ben",
        build: MAN,
        features: HIS,
        hair: Hair::Quiff,
        whiskers: Whiskers::None,
        outfit: outfit(Top::Jacket, Legwear::Jeans),
        colors: [0xc88f68, 0x5a3720, 0x4e6b4a, 0xefe8da, 0x35507a, 0x8a5a34, 0xe6e0d2, 0xb5402f, 0x4a7398],
    },
    Person {
        name: "cleo",
        build: Build { height: 1.72, weight: -0.1, ..WOMAN },
        features: Features { nose: 0.2, smile: 0.008, ..HERS },
        hair: Hair::Curls,
        whiskers: Whiskers::None,
        outfit: outfit(Top::Tee, Legwear::Skirt),
        colors: [0x8d5a3c, 0x1c1412, 0xe8b23a, 0xefe8da, 0x22666e, 0xa8402e, 0x3a2a20, 0xb5402f, 0x5a3820],
    },
    Person {
        name: "dev",
        build: Build { height: 1.87, weight: -0.25, shoulders: 0.17, ..MAN },
        features: Features { jaw: 0.4, chin: 0.009, nose: 0.8, spectacles: true, ..HIS },
        hair: Hair::Parted,
        whiskers: Whiskers::None,
        outfit: outfit(Top::Suit, Legwear::Trousers),
        colors: [0xa87048, 0x181416, 0x2f4468, 0xf2efe8, 0x3a3f4a, 0x3a2418, 0x1c1612, 0xb5402f, 0x4a2e1c],
    },
    Person {
        name: "edith",
        build: Build { height: 1.57, weight: 0.55, shoulders: 0.185, stoop: 0.035, ..WOMAN },
        features: Features { jaw: 0.3, nose: 0.4, spectacles: true, ..HERS },
        hair: Hair::Bun,
        whiskers: Whiskers::None,
        outfit: outfit(Top::Jumper, Legwear::Skirt),
        colors: [0xd2a084, 0xb4b1ae, 0x8a5a8c, 0xefe8da, 0x55504e, 0x3a2a24, 0x1c1612, 0xe8d9b5, 0x5c7c94],
    },
    Person {
        name: "femi",
        build: Build { height: 1.82, weight: 0.15, shoulders: 0.186, ..MAN },
        features: Features { jaw: 0.9, smile: 0.007, ..HIS },
        hair: Hair::Crop,
        whiskers: Whiskers::None,
        outfit: Outfit { striped: true, ..outfit(Top::Tee, Legwear::Shorts) },
        colors: [0x6e4630, 0x141010, 0x2f8a8c, 0xefe8da, 0xb8a27c, 0xe8e4dc, 0xb06a3a, 0xb5402f, 0x40281a],
    },
    Person {
        name: "gus",
        build: Build { height: 1.76, weight: 1.0, shoulders: 0.208, ..MAN },
        features: Features { jaw: 1.0, nose: 0.9, brows: 1.25, ..HIS },
        hair: Hair::Parted,
        whiskers: Whiskers::Beard,
        outfit: outfit(Top::Shirt, Legwear::Trousers),
        colors: [0xcf9070, 0x8a4420, 0x7ca2c8, 0xefe8da, 0x4c4038, 0x4a2c1c, 0x241a14, 0xb5402f, 0x5c7048],
    },
    Person {
        name: "hana",
        build: Build { height: 1.61, weight: -0.2, shoulders: 0.158, ..WOMAN },
        features: Features { smile: 0.007, ..HERS },
        hair: Hair::Ponytail,
        whiskers: Whiskers::None,
        outfit: outfit(Top::Jumper, Legwear::Jeans),
        colors: [0xd0a070, 0x30201a, 0xd9776a, 0xefe8da, 0x4a6a94, 0xe8e4dc, 0xd8d0c0, 0xb5402f, 0x40281a],
    },
    Person {
        name: "ivo",
        build: Build { height: 1.7, weight: 0.35, shoulders: 0.19, stoop: 0.045, ..MAN },
        features: Features { jaw: 0.5, nose: 1.1, brows: 1.35, smile: 0.003, ..HIS },
        hair: Hair::Tonsure,
        whiskers: Whiskers::Moustache,
        outfit: Outfit { cap: true, ..outfit(Top::Jacket, Legwear::Trousers) },
        colors: [0xc48c6c, 0xbdbab5, 0x94693e, 0xb9c8d4, 0x4a4c50, 0x3a2418, 0x1c1612, 0x6c6a58, 0x5c7c94],
    },
    Person {
        name: "june",
        build: Build { height: 1.69, weight: 0.2, shoulders: 0.172, ..WOMAN },
        features: Features { jaw: 0.2, nose: 0.15, ..HERS },
        hair: Hair::Long,
        whiskers: Whiskers::None,
        outfit: outfit(Top::Shirt, Legwear::Trousers),
        colors: [0xd8a482, 0xc2924a, 0xe9e2d2, 0xefe8da, 0x9a5236, 0x5a3420, 0x241a14, 0xb5402f, 0x4a7398],
    },
];
