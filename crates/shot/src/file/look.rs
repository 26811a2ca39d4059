//! The camera, the light and the render settings as they were typed.

use crate::values::{At, KeyedNumber, KeyedOrWord, KeyedPoint, Maybe, Unit};

tables! {
    pub struct CameraTable {
        /// An `.abc`, `.usd`, `.fbx` or `.glb` file to take the camera from. `FILE#NAME` picks one of several. The keys
        /// below override what it says.
        pub file: Maybe<String>,
        /// The file's unit. Default: what the file says, or else the shot's.
        pub units: Maybe<Unit>,
        /// The file's up axis. Default: what the file says, or else the shot's.
        pub up: Maybe<String>,
        /// Added to the file's frames. Default 0.
        pub frame_offset: Maybe<f64>,
        /// Where it is.
        pub position: Maybe<KeyedPoint>,
        /// What it aims at.
        pub look_at: Maybe<KeyedPoint>,
        /// Puts it on an arm, whose pivot is at `position`.
        pub crane: Maybe<CraneTable>,
        /// A prop's name or an agent's ID. It rides on that, and `position` and `look_at` are in that one's space, where
        /// the origin is on the ground under an agent. Default then: from behind, looking ahead.
        pub mount: Maybe<String>,
        /// With an agent as `mount`: the joint that it rides on, such as `"head"`, which is then the origin.
        pub joint: Maybe<String>,
        /// A `.take` that was recorded in the viewer. Pictures and exports have its motion and its lens, while cues
        /// and look-ats keep to the travel that the other keys give.
        pub take: Maybe<String>,
        /// Degrees by which it leans to its left. Default 0.
        pub roll: Maybe<KeyedNumber>,
        /// Millimetres. Default 35.
        pub focal_length: Maybe<KeyedNumber>,
        /// Gives it depth of field. Default: everything is sharp.
        pub f_stop: Maybe<KeyedNumber>,
        /// The distance that is sharp. Default: that of `look_at`.
        pub focus: Maybe<KeyedNumber>,
        /// Gives it two eyes.
        pub stereo: Maybe<StereoTable>,
        /// The film back's width in millimetres. Default 36.
        pub film_width: Maybe<f32>,
        /// Its height. Default 24.
        pub film_height: Maybe<f32>,
        /// Millimetres by which it is moved right and up, so that the picture shows more of that side.
        pub film_offset: Maybe<[f32; 2]>,
        /// How it meets a picture of another shape: `"horizontal"`, `"vertical"`, `"fill"` (the film covers the
        /// picture) or `"overscan"` (the picture covers the film). Default `"horizontal"`.
        pub film_fit: Maybe<String>,
        /// When the shutter opens and closes, in frames from each frame. Default `[-0.25, 0.25]`.
        pub shutter: Maybe<[f32; 2]>,
        /// The share by which an EXR is wider and higher than the picture, such as 0.1. Default 0.
        pub overscan: Maybe<f32>,
        /// A PNG, JPEG or EXR that stands behind the crowd in renders. `####` or `%04d` in its name is the frame's number.
        pub plate: Maybe<String>,
        /// Added to the plate's frame numbers. Default: `frame_offset`.
        pub plate_offset: Maybe<f64>,
    }

    pub struct StereoTable {
        /// `"offset"`: the camera is the left eye. `"centred"`: it is between them. Default `"offset"`.
        pub rig: Maybe<String>,
        /// The distance between the eyes, or `"auto"` for the most that `budget` allows. Default 0.064 m.
        pub interocular: Maybe<KeyedOrWord>,
        /// The distance that lies on the screen. Default: the camera's `focus`.
        pub convergence: Maybe<KeyedNumber>,
        /// The most parallax in front of the screen and behind it, in percent of the width. Default `[-1, 2]`.
        pub budget: Maybe<[f32; 2]>,
        /// What the PNG and the movie show: `"side_by_side"`, `"anaglyph"` or `"left"`. Default `"side_by_side"`.
        pub picture: Maybe<String>,
        /// `"traced"`; `"warped"` from the left by depth, with only the holes traced; or shifted `"flat"`, as one
        /// layer. Default `"traced"`.
        pub second_eye: Maybe<String>,
        /// From 0 to 1: the share of the camera's blur that is kept. Default 1.
        pub depth_of_field: Maybe<f32>,
        /// From 0 to 1: how far both eyes see highlights and reflections as the camera would. Default 0.
        pub shared_highlights: Maybe<f32>,
    }

    pub struct CraneTable {
        /// Its length. Default 5 m.
        pub arm: Maybe<KeyedNumber>,
        /// Degrees round from the front toward +X. Default 0.
        pub swing: Maybe<KeyedNumber>,
        /// Degrees above level. Default 0.
        pub boom: Maybe<KeyedNumber>,
    }

    pub struct WheelsTable {
        /// Degrees that the head turns for one turn of a wheel. Default 15.
        pub ratio: Maybe<f32>,
        /// Seconds that the head takes to follow its wheels. At 0 it has no weight. Default 0.15.
        pub inertia: Maybe<f32>,
        /// At 1 it settles as soon as it can without overshooting, and below that it swings. Default 1.
        pub damping: Maybe<f32>,
        /// How much an operator's body adds. 1 is a camera on a steady shoulder. Default 0.
        pub sway: Maybe<f32>,
    }

    pub struct SoundTable {
        /// A WAV, AIFF, FLAC, MP3 or Ogg Vorbis file.
        pub file: Maybe<String>,
        /// The frame at which it starts. Default: the shot's first.
        pub start: Maybe<f64>,
    }

    pub struct SunTable {
        /// Degrees above the horizon. Default 40.
        pub elevation: Maybe<KeyedNumber>,
        /// Degrees round from the front (+Z; with Z up, -Y) toward +X. Default 45.
        pub azimuth: Maybe<KeyedNumber>,
        /// Multiplies its light. Default 1.
        pub strength: Maybe<KeyedNumber>,
        /// Tints it: `"#rrggbb"`.
        pub color: Maybe<String>,
        /// Its width in degrees, which sets how soft shadows are. Default about 1.
        pub size: Maybe<f32>,
        /// The `light_rig` that turns it.
        pub rig: Maybe<String>,
    }

    pub struct SkyTable {
        /// Multiplies its light. Default 1.
        pub strength: Maybe<KeyedNumber>,
        /// Its colour overhead: `"#rrggbb"`.
        pub color: Maybe<String>,
        /// Its colour at the horizon.
        pub horizon: Maybe<String>,
        /// An HDRI in latitude and longitude, in place of those: an `.exr`, `.hdr`, PNG or JPEG. There is then no sun
        /// unless the shot has a `[sun]`.
        pub image: Maybe<String>,
        /// Degrees by which that is turned, round from the front toward +X. At 0 its middle is behind. Default 0.
        pub rotation: Maybe<KeyedNumber>,
        /// The `light_rig` that turns it.
        pub rig: Maybe<String>,
    }

    pub struct RenderTable {
        /// Width and height in pixels. Default `[1280, 720]`.
        pub size: Maybe<[u32; 2]>,
        /// Light paths for each pixel. Default 16.
        pub samples: Maybe<u32>,
        /// After 16 samples, a pixel gets no more once its error is under this share of white. At 0 all get every
        /// sample. Default 0.004.
        pub noise: Maybe<f32>,
        /// How often light may bounce. Default 4.
        pub bounces: Maybe<u32>,
        /// Whether to smooth the noise. Default true.
        pub denoise: Option<bool>,
        /// `"walla"`, `"oidn"` for Open Image Denoise, or `"auto"` for that where the machine has it. Default `"auto"`.
        pub denoiser: Maybe<String>,
        /// From 0 to 3: the most steps of smooth subdivision that agents near the camera get. Default 0, or 2 if a
        /// material is displaced.
        pub subdivide: Maybe<u8>,
        /// How long the shutter is open, centred on the frame: in frames up to 2, in degrees above that. Default:
        /// the camera's.
        pub shutter: Maybe<f32>,
        /// Stops by which the picture is brightened. Default 0.
        pub exposure: Maybe<f32>,
        /// How far a level of detail may stray, in pixels. At 0 every agent has full detail.
        pub detail: Maybe<f32>,
        /// Overrules the level of detail of some agents. The last entry that names an agent holds.
        #[serde(default)]
        pub lod: Vec<At<LodTable>>,
        /// Whether agents are red, orange, yellow, green and blue for levels 0 to 4. Default false.
        pub show_lod: Option<bool>,
        /// Megabytes of deformed geometry to keep. Less costs time, and never changes a pixel. Default 256, or
        /// 1024 with a groom.
        pub geometry_budget: Maybe<f64>,
        /// Whether to write a linear `.exr` beside each `.png`. `passes` ask for it too. Default false.
        pub exr: Option<bool>,
        /// The EXR's layers: any of `"Z"`, `"N"`, `"P"`, `"albedo"`, `"motion"`, `"ao"`, `"lights"`, `"cryptomatte"` and `"effects"`,
        /// and `"deep"` for a deep EXR beside it.
        #[serde(default)]
        pub passes: Vec<At<String>>,
        /// With the pass `effects`: three light groups, whose light on sprites is then the red, green and blue of one layer.
        pub pack_lights: Maybe<[String; 3]>,
        /// The EXR's: `"linear_srgb"` or `"acescg"`. Default `"linear_srgb"`.
        pub color_space: Maybe<String>,
        /// How near something has to be to count in `ao`. Default 1 m.
        pub ao_distance: Maybe<f32>,
        /// What hides the rest and is left out itself, with the sky: groups and props, which may have `*`, agents'
        /// IDs, and `"set"`, which takes in the ground and all that is scattered.
        #[serde(default)]
        pub holdouts: Vec<At<String>>,
        /// Whether the holdouts, or with none the set, catch the shadows of the rest. Default false.
        pub shadow_catcher: Option<bool>,
    }

    pub struct LodTable {
        /// A group. With neither this nor `agents`, it is for everyone.
        pub group: Maybe<String>,
        /// IDs.
        #[serde(default)]
        pub agents: Vec<At<String>>,
        /// The level that every ray sees, from 0, the finest, to 4.
        pub level: Maybe<u32>,
        /// Each step doubles the error that `detail` allows, or below 0 halves it.
        pub bias: Maybe<f32>,
    }
}
