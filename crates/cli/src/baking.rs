//! The commands of rig baking. Their comments are the help.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::Value;
use walla::baking::{self, Baking, SMOOTH_GARMENTS};
use walla_base::{Axis, FrameRate};

use crate::terminal::Terminal;
use crate::values::{axis, rate, unit};

#[derive(Subcommand)]
pub enum Command {
    /// Find the plain skinning that best matches example poses of any rig
    Bake(Box<Bake>),
    /// Write a rig with each joint taken to its least and its most, and then some combinations
    Calisthenic {
        /// A character, or a bare skeleton
        rig: PathBuf,
        /// The file to write: .glb, .gltf, .usdc or .usda
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// How many combinations [default: as many as the other poses]
        #[arg(long, value_name = "N")]
        combinations: Option<u16>,
        /// Poses a second [default: 24]
        #[arg(long, value_name = "N", value_parser = rate)]
        fps: Option<FrameRate>,
    },
    /// Work out the values of a baked face's controls from its posed bones
    Controls {
        /// An animated skeleton, or FILE#CLIP
        posed: PathBuf,
        /// The file to write
        #[arg(short, long, value_name = "X.json")]
        output: PathBuf,
        /// The baked face [default: the same file]
        #[arg(long, value_name = "FILE")]
        rig: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct Bake {
    /// Moving points in .usd, .abc, .pc2, .fbx or .wpc, or a folder of .obj files; or a character, or a shot with --agent
    poses: PathBuf,
    /// The file to write: .glb, .gltf, .usdc or .usda
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The skeleton as it moves in the poses, or FILE#CLIP. Only weights are then solved
    #[arg(long, value_name = "FILE")]
    skeleton: Option<PathBuf>,
    /// The mesh at rest [default: the skeleton's own, or one of the poses]
    #[arg(long, value_name = "FILE")]
    rest: Option<PathBuf>,
    /// Place and animate this many bones, beside any of --skeleton [default for --face: 40]
    #[arg(long, value_name = "N")]
    bones: Option<usize>,
    /// The most bones on a vertex [default: 4]
    #[arg(long, value_name = "K")]
    influences: Option<usize>,
    /// Draw weights to their neighbours', so that garments do not tear [default: 1; alone, 10]
    #[arg(long, value_name = "AMOUNT", require_equals = true)]
    smooth: Option<Option<f32>>,
    /// Make what is left into this many blend shapes that follow the pose
    #[arg(long, value_name = "N", default_value_t = 0)]
    correctives: usize,
    /// Keep the weights of a mesh, or on a joint. A name may have * in it
    #[arg(long, value_name = "NAME")]
    lock_weights: Vec<String>,
    /// Keep the motion of only these joints, and fit that of the others [default: all are kept]
    #[arg(long, value_name = "NAME")]
    lock_bones: Vec<String>,
    /// Replace a character's face morphs with bones, and a table that moves them
    #[arg(long)]
    face: bool,
    /// Take a character's skinning to be by dual quaternions
    #[arg(long)]
    dual: bool,
    /// Take a character through its calisthenic, even if it has clips
    #[arg(long)]
    calisthenic: bool,
    /// Bake this agent of a shot or a cache, with its look, its muscles and its twist joints
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The poses' unit, in place of what is found: a name such as cm, or a length in metres
    #[arg(long, value_name = "UNIT", value_parser = unit)]
    units: Option<f64>,
    /// Their up axis, in place of what is found
    #[arg(long, value_name = "AXIS", value_parser = axis, allow_hyphen_values = true)]
    up: Option<Axis>,
    /// Their frame rate, in place of what is found
    #[arg(long, value_name = "N", value_parser = rate)]
    fps: Option<FrameRate>,
    /// Where the picture of the errors goes [default: X.heat.png, beside the output]
    #[arg(long, value_name = "X.png")]
    heat_map: Option<PathBuf>,
}

/// `cache_of` gives the cache of a shot.
pub fn run(
    command: Command,
    cache_of: impl Fn(PathBuf) -> walla::Result<PathBuf>,
    terminal: &Terminal,
) -> walla::Result<Value> {
    match command {
        Command::Bake(own) => {
            let Bake {
                poses,
                output,
                skeleton,
                rest,
                bones,
                influences,
                correctives,
                lock_weights,
                lock_bones,
                face,
                dual,
                calisthenic,
                agent,
                units,
                up,
                heat_map,
                ..
            } = *own;
            let (smooth, fps) =
                (own.smooth.map(|amount| amount.unwrap_or(SMOOTH_GARMENTS)), own.fps.map(FrameRate::fps));
            let poses = if agent.is_some() { cache_of(poses)? } else { poses };
            let baking = Baking {
                skeleton,
                rest,
                bones,
                influences,
                smooth,
                correctives,
                face,
                dual,
                calisthenic,
                agent,
                lock_weights,
                lock_bones,
                units,
                up,
                fps,
                heat_map,
            };
            baking::bake(&poses, &output, &baking, terminal)
        }
        Command::Calisthenic { rig, output, combinations, fps } => {
            baking::write_calisthenic(&rig, &output, (combinations.map(usize::from), fps.map(FrameRate::fps)), terminal)
        }
        Command::Controls { posed, output, rig } => baking::controls(&posed, rig.as_deref(), &output, terminal),
    }
}
