//! Particles, weather and brushwork as they were typed.

use crate::values::{At, Drawn, KeyedNumber, KeyedPoint, Maybe, Names, NumberOrFormula, Point, Unit};

tables! {
    pub struct ParticlesTable {
        /// What it starts from: a `particle_rig`, or `"stock:smoke"`, `"stock:smoke_stack"`, `"stock:steam_vent"`,
        /// `"stock:breath"`, `"stock:dust"`, `"stock:clods"`, `"stock:sparks"`, `"stock:ice_shards"`, `"stock:fireball"`,
        /// `"stock:aurora"` or `"stock:confetti"`. That gives the defaults of the rest. Default `"stock:smoke"`.
        pub rig: Maybe<String>,
        /// What exports call it. Default: the name of its rig.
        pub name: Maybe<String>,
        /// What it rides on: groups and props, which may have `*`, and agents' IDs. Each has an emitter of its own.
        pub on: Maybe<Names>,
        /// With agents as `on`: the joint that it rides on, such as `"head"`.
        pub joint: Maybe<String>,
        /// In place of that: whether it is thrown up by each of their feet as that leaves the ground. Default false.
        pub footfalls: Maybe<bool>,
        /// Where it is, in the space of what it rides on.
        pub position: Maybe<KeyedPoint>,
        /// The radius within which particles are born.
        pub radius: Maybe<f32>,
        /// In place of that: the radius along each axis.
        pub radii: Maybe<Point>,
        /// A mesh, such as a prop's low-resolution stand-in, from whose surface they leave along its normals.
        pub surface: Maybe<String>,
        /// That file's unit. Default: what the file says, or else the shot's.
        pub units: Maybe<Unit>,
        /// Its up axis. Default: what the file says, or else the shot's.
        pub up: Maybe<String>,
        /// Births a second.
        pub rate: Maybe<KeyedNumber>,
        /// The first and the last frame of births. Default: it has always run.
        pub during: Maybe<[f64; 2]>,
        /// For puffs: the seconds from one to the next, and the share of those for which each lasts. A share of 1 is steady.
        pub pulse: Maybe<[f32; 2]>,
        /// Seconds that a particle lasts.
        pub life: Maybe<Drawn>,
        /// The way that they leave.
        pub direction: Maybe<Point>,
        /// Degrees by which they stray from that.
        pub cone: Maybe<f32>,
        /// With which they leave.
        pub speed: Maybe<Drawn>,
        /// The share of the emitter's own velocity that they have too.
        pub inherit: Maybe<f32>,
        /// How quickly they take up the wind, for each second.
        pub drag: Maybe<f32>,
        /// The share of gravity that they feel. Below 0 they rise.
        pub weight: Maybe<f32>,
        /// The speed of the air's eddies.
        pub turbulence: Maybe<f32>,
        /// The size of those.
        pub eddies: Maybe<f32>,
        /// How many billows are born a second, each of which drifts and swells as one. 0 makes an even stream.
        pub billows: Maybe<f32>,
        /// Fields that move them.
        #[serde(default)]
        pub field: Vec<At<FieldTable>>,
        /// Makes them meet the set and the ground: the share of their speed that they keep. At 0 they settle at once.
        pub bounce: Maybe<f32>,
        /// The frames after which it repeats, with no seam.
        pub r#loop: Maybe<f64>,
        /// The effect's own frame at each of the shot's, for slow motion.
        pub time: Maybe<KeyedNumber>,
        /// Frames for which each picture of it is held: 2 shows it on twos.
        pub hold: Maybe<u32>,
        /// `"puff"`, `"glow"`, `"shapes"`, `"ring"`, `"fireball"`, `"drop"`, `"stroke"` or `"ray"`. This and the keys below
        /// simulate nothing again.
        pub sprite: Maybe<String>,
        /// An image with alpha, in place of that.
        pub texture: Maybe<String>,
        /// The cells across and down in that. Default `[1, 1]`.
        pub cells: Maybe<[u32; 2]>,
        /// The number of a particle's cell. Default: each draws one.
        pub cell: Maybe<NumberOrFormula>,
        /// A sprite's width.
        pub size: Maybe<NumberOrFormula>,
        /// From 0 to 1.
        pub opacity: Maybe<NumberOrFormula>,
        /// One colour, or a ramp of them.
        pub color: Maybe<Names>,
        /// From 0 to 1: where along that ramp a particle's colour is.
        pub shade: Maybe<NumberOrFormula>,
        /// The radiance with which it glows.
        pub glow: Maybe<NumberOrFormula>,
        /// The colours of that, from birth to its end.
        pub glow_color: Maybe<Names>,
        /// Degrees by which a sprite is turned.
        pub angle: Maybe<NumberOrFormula>,
        /// From 0 to 4: how dark its shadows are, on itself and on the scene.
        pub shadow: Maybe<f32>,
        /// Multiplies how far agents and props that pass drag and part them.
        pub wakes: Maybe<f32>,
        /// Makes them flat things, which turn over so many times a second and lie down where they settle.
        pub tumble: Maybe<f32>,
        /// How far those swing from side to side.
        pub sway: Maybe<f32>,
    }

    pub struct FieldTable {
        /// Its middle, in the world. Default: the origin.
        pub position: Maybe<KeyedPoint>,
        /// At which it has faded to nothing. Default 5 m.
        pub radius: Maybe<f32>,
        /// Its acceleration toward its middle. Default 0.
        pub pull: Maybe<f32>,
        /// Its acceleration round its upright axis. Default 0.
        pub swirl: Maybe<f32>,
        /// Its acceleration along one way.
        pub push: Maybe<Point>,
    }

    pub struct FallTable {
        /// Flakes or drops in a cubic metre, whatever the shot's units. Default 30 for snow and 40 for rain.
        pub density: Maybe<KeyedNumber>,
        /// The width of one. Default 0.009 m for snow and 0.003 m for rain.
        pub size: Maybe<f32>,
        /// How fast they fall. Default 1 m/s for snow and 8 m/s for rain.
        pub speed: Maybe<f32>,
        /// Their drift. Default: the mean of the shot's winds.
        pub wind: Maybe<Point>,
        /// How far eddies move them. Default 0.3 m for snow and 0.05 m for rain.
        pub turbulence: Maybe<f32>,
        /// How far from the camera there are any. Haze can stand for the rest. Default 25 m.
        pub range: Maybe<f32>,
        /// From 0 to 1: the share of the camera's travel that they share, which lowers their apparent speed. Default 0.
        pub follow: Maybe<f32>,
        /// `"#rrggbb"`. Default white.
        pub color: Maybe<String>,
        /// From 0 to 1. Default 1 for snow and 0.6 for rain.
        pub opacity: Maybe<f32>,
        /// Multiplies how far agents and props drag them. Default 1 for snow and 0 for rain.
        pub wakes: Maybe<f32>,
        /// USD gets those that are so near the camera. Default: none.
        pub export_range: Maybe<f32>,
        /// Ellipsoids that have none.
        #[serde(default)]
        pub void: Vec<At<VoidTable>>,
        /// Rain only: multiplies the number of splashes. Default 1.
        pub splashes: Maybe<f32>,
        /// Rain only: the drops on a square metre of each agent near the camera. Default 500.
        pub drops: Maybe<f32>,
        /// Rain only: how wet it makes every material and groom that has no `wet` of its own. Default 0.8.
        pub wet: Maybe<KeyedNumber>,
    }

    pub struct VoidTable {
        /// Its middle.
        pub position: Maybe<KeyedPoint>,
        /// Along each axis. Default 1 m each.
        pub radii: Maybe<Point>,
    }

    pub struct StrokesTable {
        /// A stroke's width on the set and the sky, in percent of the picture's. Default 1.
        pub size: Maybe<f32>,
        /// The same on agents and props. Default: 0.4 of `size`.
        pub fine_size: Maybe<f32>,
        /// From 0 to 1: how much they differ in colour from what they cover. Default 0.25.
        pub variation: Maybe<f32>,
        /// From 0 to 1: how much they hide it. Default 1.
        pub amount: Maybe<f32>,
    }
}
