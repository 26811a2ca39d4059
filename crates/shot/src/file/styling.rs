//! Materials, hair, scattered copies and matte paintings as they were typed.

use super::RegionTable;
use crate::values::{At, Drawn, KeyedNumber, Maybe, Names, Point, Unit};

tables! {
    pub struct MaterialTable {
        /// The materials that it changes, of the set, the props and the casts. It may have `*`.
        pub name: Maybe<String>,
        /// `"#rrggbb"`. An agent's own colour still wins.
        pub color: Maybe<String>,
        /// From 0, a mirror, to 1. It replaces any map of that.
        pub roughness: Maybe<f32>,
        /// From 0 to 1. It replaces any map of that.
        pub metallic: Maybe<f32>,
        /// The radiance with which it glows, where the sky has about 0.5.
        pub glow: Maybe<f32>,
        /// The colour of that. Default white.
        pub glow_color: Maybe<String>,
        /// An image for its colour. A mesh with no UVs needs `tile`.
        pub texture: Maybe<String>,
        /// An image of normals in tangent space, with +Y up.
        pub normal_map: Maybe<String>,
        /// A grey image that moves its surface. Middle grey stays where it is.
        pub displacement_map: Maybe<String>,
        /// How far that one's white is above its black. Default 0.01 m.
        pub displacement: Maybe<f32>,
        /// Lays its images by position, in place of UVs: the length that one repeat covers.
        pub tile: Maybe<f32>,
        /// Whether its images are shuffled so that no repeat shows. Default: true with `tile`.
        pub hide_repeats: Option<bool>,
        /// From 0 to 1: the share of direct light that goes under it, as in skin. Default 0.
        pub subsurface: Maybe<f32>,
        /// How far that light spreads. Default 0.003 m.
        pub scatter: Maybe<f32>,
        /// The share of that for each channel. Default `"#ffa47c"`, for skin.
        pub scatter_color: Maybe<String>,
        /// From 0 to 1: darker and glossier. Default 0.
        pub wet: Maybe<KeyedNumber>,
        /// Whether it has a cornea. Default: true if its name has "iris" or "eye", and no word such as "brow", "lash" or "lid".
        pub eye: Option<bool>,
        /// What lies on it, in order.
        #[serde(default)]
        pub layer: Vec<At<LayerTable>>,
    }

    pub struct LayerTable {
        /// `"dirt"`, `"oil"`, `"freckles"` or `"paint"`.
        pub kind: Maybe<String>,
        /// A grey image of where it lies. For paint, its colours, and alpha for where. Default: a pattern of its kind.
        pub map: Maybe<String>,
        /// Two corners between which that is laid from above, in place of by UVs.
        pub over: Maybe<[Point; 2]>,
        /// From 0 to 1. Default 1.
        pub amount: Maybe<Drawn>,
        /// Multiplies the colour under it: `"#rrggbb"`. Default: its kind's.
        pub color: Maybe<String>,
        /// From 0 to 1. Default: its kind's.
        pub roughness: Maybe<f32>,
        /// Of its pattern's marks. Default 0.1 m for dirt, 0.05 m for oil, and 0.003 m for freckles.
        pub size: Maybe<f32>,
    }

    pub struct GroomTable {
        /// The materials that it grows on. It may have `*`. A triangle has the last groom that fits it.
        pub material: Maybe<String>,
        /// Only on the meshes or wardrobe parts with these names, which may have `*`.
        pub parts: Maybe<Names>,
        /// `"fur"` grows out of the surface. `"hair"` runs along it, down its v, as over sculpted hair or cards. Or
        /// `"feathers"`. Default `"fur"`.
        pub kind: Maybe<String>,
        /// In place of `kind`: an `.obj` file of lines, root first, on the body at rest.
        pub guides: Maybe<String>,
        /// How many an agent has, before they are thinned with distance. Default 100,000 for hair, and otherwise 400,000.
        pub hairs: Maybe<u32>,
        /// Between guides. Default 0.005 m for hair, and otherwise 0.012 m.
        pub spacing: Maybe<f32>,
        /// The smaller tubes in each guide's tube. Default 7.
        pub clumps: Maybe<u32>,
        /// Default 0.04 m for fur, 0.09 m for hair and 0.045 m for feathers.
        pub length: Maybe<f32>,
        /// Of a hair's root. Default 0.06 mm for fur, 0.08 mm for hair and 0.3 mm for a feather's barb.
        pub width: Maybe<f32>,
        /// The way that it is combed, on the body at rest. Default: back and a little down.
        pub direction: Maybe<Point>,
        /// Degrees at which it leaves the surface. Default 35 for fur, 3 for hair and 14 for feathers.
        pub lift: Maybe<f32>,
        /// From 0 to 1: how far small tubes gather at their tips, and how far the hairs in each do. Default about
        /// `[0.3, 0.5]`.
        pub clumping: Maybe<[f32; 2]>,
        /// The radius of its curls. Default 0.
        pub curl: Maybe<f32>,
        /// Their number along a hair. Default 2.
        pub turns: Maybe<f32>,
        /// How far a hair's tip strays, as a share of its length. Default 0.08 for fur, 0.018 for hair and 0.01 for feathers.
        pub frizz: Maybe<f32>,
        /// `"#rrggbb"`. Default: that of the surface on each agent.
        pub color: Maybe<String>,
        /// Colours that multiply that, from root to tip.
        pub ramp: Maybe<Names>,
        /// From 0 to 1: how much tubes and hairs differ in shade. Default 0.25.
        pub variation: Maybe<f32>,
        /// Of its highlights, from 0 to 1. Default 0.35.
        pub roughness: Maybe<f32>,
        /// From 0 to 1: how dark a hair's shadow is. Less lets light further in. Default 0.6.
        pub self_shadow: Maybe<f32>,
        /// An image whose red and green are the way that it is combed along u and v, with middle grey for none.
        pub direction_map: Maybe<String>,
        /// A grey image that multiplies `length`.
        pub length_map: Maybe<String>,
        /// A grey image of the share of its hairs that grow.
        pub density_map: Maybe<String>,
        /// An image of its colour.
        pub color_map: Maybe<String>,
        /// From 0 to 1: spiky, flat, dark and glossy. Default: as the rain says, or 0.
        pub wet: Maybe<KeyedNumber>,
        /// What presses it flat: materials of the agent's own, such as a belt's, and props.
        pub pressed_by: Maybe<Names>,
        /// The level that is rendered: `"guides"`, `"tubes"`, `"clumps"` or `"hairs"`. Default `"hairs"`.
        pub show: Maybe<String>,
    }

    pub struct ScatterTable {
        /// What passes call it. Default `"scatter"`.
        pub name: Maybe<String>,
        /// A file as for a set, or a stock plant: `"stock:pine"`, `oak`, `daisy`, `poppy`, `tulip`, `lavender` or `ivy`. Its origin stands on the ground.
        pub mesh: Maybe<String>,
        /// The file's unit. Default: what the file says, or else the shot's.
        pub units: Maybe<Unit>,
        /// The file's up axis. Default: what the file says, or else the shot's.
        pub up: Maybe<String>,
        /// The name of the region that it is scattered over.
        pub region: Maybe<String>,
        /// In place of `region`: a shape, as a region has.
        pub area: Maybe<RegionTable>,
        /// In place of `region`: smooth curves, each through some points. Copies crowd along them, and thin out to the sides.
        #[serde(default)]
        pub strokes: Vec<At<Vec<Point>>>,
        /// How wide they spread about a stroke. Default 1 m.
        pub width: Maybe<f32>,
        /// Whether copies join end to end, as a vine that follows each stroke over the set, and branches. Default: true
        /// for `"stock:ivy"`.
        pub vine: Maybe<bool>,
        /// A grey image, laid from above on the box around the region or the strokes. Copies are as dense as it is light.
        pub density_map: Maybe<String>,
        /// A grey image, laid in the same way, that multiplies `scale`.
        pub scale_map: Maybe<String>,
        /// Degrees by which a copy leans in a wind of 5 m/s. Default 12 for the stock's flowers and ivy, 1.2 for its trees,
        /// and otherwise 0.
        pub sway: Maybe<f32>,
        /// Regions that it keeps out of.
        #[serde(default)]
        pub avoid: Vec<At<String>>,
        /// How many are scattered. Default 100.
        pub count: Maybe<u32>,
        /// The least distance between two. Default 0.
        pub spacing: Maybe<f32>,
        /// Points at which it has a copy too, exactly.
        #[serde(default)]
        pub positions: Vec<At<Point>>,
        /// Multiplies a copy's size. Default `[0.8, 1.2]`.
        pub scale: Maybe<Drawn>,
        /// Degrees by which a copy is turned. Default `[0, 360]`.
        pub heading: Maybe<Drawn>,
        /// From 0 to 1: how much copies differ in colour. Default 0.2.
        pub variation: Maybe<f32>,
        /// A copy that is fewer pixels across than this is drawn from cards. At 0 none is. Default 100, or 0 for a vine.
        pub cards: Maybe<f32>,
    }

    pub struct PaintingTable {
        /// It fills the picture at `frame`, and covers where its alpha says.
        pub image: Maybe<String>,
        /// The frame at which the camera projects it. Default: the first.
        pub frame: Maybe<f64>,
        /// What is nearer to that camera than this is left alone. Default 0.
        pub beyond: Maybe<f32>,
        /// Multiplies it. Default 1.
        pub strength: Maybe<f32>,
    }
}
