//! The command line. Its comments are the help.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use walla::{Detail, Selection, Tolerance};
use walla_base::FrameRate;

use crate::values::{frame_range, metres, pixels, rate, seconds};

/// Keeps the options that all commands share from burying each one's own.
const EVERYWHERE: &str = "Options of every command";

/// An open pipeline for film crowds: from motion capture to a rendered shot, or to USD.
#[derive(Parser)]
#[command(name = "walla", version, after_help = "Start with `walla demo`, or `walla new DIR` for a shot to edit.")]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, help_heading = EVERYWHERE, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Print the result, or the errors, as JSON
    #[arg(long, global = true, help_heading = EVERYWHERE)]
    pub json: bool,
    /// Override a key of the shot, with the value in TOML: render.samples=4, group.east.count=50
    #[arg(long, global = true, help_heading = EVERYWHERE, value_name = "KEY=VALUE")]
    pub with: Vec<String>,
    /// Where the shot's cache and prepared casts are kept [default: out, beside the shot]
    #[arg(long, global = true, help_heading = EVERYWHERE, value_name = "DIR")]
    pub work: Option<PathBuf>,
}

impl CommandLine {
    /// Ends the process if the usage is bad.
    pub fn read(words: Vec<OsString>) -> Self {
        // Of a global option's values, clap keeps only those after the command if there are any.
        let (mut with, mut rest) =
            (Vec::new(), words.iter().map(|word| word.to_string_lossy()).take_while(|word| word != "--"));
        while let Some(word) = rest.next() {
            with.extend(if word == "--with" {
                rest.next().map(String::from)
            } else {
                word.strip_prefix("--with=").map(String::from)
            });
        }
        Self { with, ..Self::parse_from(words) }
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Write DIR/shot.toml, to edit
    New {
        /// The folder
        dir: PathBuf,
        /// Which example to start from; a wrong name lists them
        #[arg(long, value_name = "NAME")]
        example: Option<String>,
    },
    /// Make a movie of the stock crowd: `new`, then `run --no-usd`
    Demo {
        /// Where the shot and its outputs go
        #[arg(short, long, value_name = "DIR", default_value = "walla-demo")]
        output: PathBuf,
        #[command(flatten)]
        pictures: Pictures,
    },
    /// Run every stage that is out of date: cache, USD, frames, movie
    Run {
        /// The shot file
        shot: PathBuf,
        /// Where the outputs go [default: the work folder]
        #[arg(short, long, value_name = "DIR")]
        output: Option<PathBuf>,
        #[command(flatten)]
        pictures: Pictures,
        /// Write USD even at 500,000 agent-frames and above
        #[arg(long)]
        usd: bool,
        /// Write no USD
        #[arg(long, conflicts_with = "usd")]
        no_usd: bool,
    },
    /// Simulate a shot into a cache
    Sim {
        /// The shot file
        shot: PathBuf,
        /// The cache to write [default: the one in the work folder]
        #[arg(short, long, value_name = "X.walla")]
        output: Option<PathBuf>,
        /// The least time between the checkpoints that a killed run goes on from [default: 30]
        #[arg(long, value_name = "SECONDS", value_parser = seconds)]
        checkpoint: Option<Duration>,
    },
    /// Render frames to DIR/NAME.FRAME.png
    Render {
        /// The shot file
        shot: PathBuf,
        /// Where the frames go [default: frames, in the work folder]
        #[arg(short, long, value_name = "DIR")]
        output: Option<PathBuf>,
        #[command(flatten)]
        pictures: Pictures,
        /// Take the crowd from `walla serve`, and simulate nothing here
        #[arg(long, value_name = "URL")]
        server: Option<String>,
        #[command(flatten)]
        token: Token,
    },
    /// Open a shot in a window, to play it, direct it and shoot it; or make movies of the viewport
    View(Viewing),
    /// Give any renderer a crowd's agents on demand, over HTTP
    Serve {
        /// A cache, or a shot file
        #[arg(value_name = "X.walla|SHOT")]
        from: PathBuf,
        /// Where to listen. Port 0 takes a free one. Any address but loopback needs a token [default: 127.0.0.1:7440]
        #[arg(long, value_name = "[HOST:]PORT")]
        listen: Option<String>,
        #[command(flatten)]
        token: Token,
    },
    /// Write a crowd as USD, glTF, FBX, BVH or a point cache; or any file's moving points as USD or a point cache
    Export {
        /// The shot file or a cache; or a character, a mesh sequence, a point cache or a camera take
        #[arg(value_name = "SHOT|X.walla|FILE")]
        from: PathBuf,
        /// The file to write: .usdc, .usda, .glb, .gltf, .fbx, .bvh or .wpc
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        choices: Exporting,
    },
    /// Hand one agent to an animator, with its clips' own keys
    Promote {
        /// The shot file, or a cache
        #[arg(value_name = "SHOT|X.walla")]
        from: PathBuf,
        /// The agent, such as east_12
        #[arg(long, value_name = "ID")]
        agent: String,
        /// The file to write: .glb, .gltf, .fbx, .usda, .usdc or .json
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Only these frames
        #[arg(long, value_name = "A-B", value_parser = frame_range, allow_hyphen_values = true)]
        frames: Option<RangeInclusive<i32>>,
        /// How far the key poses of blends and of capture may leave the skin [default: 5mm]
        #[arg(long, value_name = "5mm", value_parser = metres)]
        tolerance: Option<f32>,
        /// Reduce keyed clips to key poses too, as suits those that were baked to every frame
        #[arg(long)]
        reduce: bool,
    },
    /// Simulate once, then render the frames and make the movie, through a scheduler
    Farm(Farming),
    /// One task of a farm's plan
    #[command(hide = true)]
    FarmTask { plan: PathBuf, stage: String, wedge: usize, index: usize },
    /// Copy a shot with exactly the files that it uses, as a version that every command takes
    Pack {
        /// The shot file; with --verify, a pack
        #[arg(value_name = "SHOT|PACK")]
        from: PathBuf,
        /// A new folder
        #[arg(short, long, value_name = "DIR", required_unless_present = "verify")]
        output: Option<PathBuf>,
        /// Name each file of a pack that has changed, gone or come, and write nothing
        #[arg(long, conflicts_with = "output")]
        verify: bool,
    },
    #[command(flatten)]
    Capture(Box<crate::capture::Command>),
    #[command(flatten)]
    Baking(crate::baking::Command),
    /// Carry a few painted key frames through a shot, along its motion
    Paint {
        /// A folder of numbered images. An EXR beside each may hold its motion vectors
        frames: PathBuf,
        /// A folder of paintings, each numbered as its frame is
        #[arg(long, value_name = "DIR")]
        keys: PathBuf,
        /// Where the painted frames go
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        /// Find the motion from the images alone, even where there are vectors
        #[arg(long)]
        no_vectors: bool,
    },
    /// Show what Walla understands of a take, markers, a character, a set, a camera, a cut, a shot or a cache
    Inspect {
        /// One file or more
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The frame rate of a cut [default: an EDL's is 24, or 29.97 if it drops frames]
        #[arg(long, value_name = "N", value_parser = rate)]
        fps: Option<FrameRate>,
    },
    /// List a shot's clips, and preview each on a body with its contacts marked
    Clips {
        /// The shot file
        shot: PathBuf,
        /// Where the previews go [default: clips, in the work folder]
        #[arg(short, long, value_name = "DIR")]
        output: Option<PathBuf>,
        /// Only the clips with this name, which may have *
        #[arg(long, value_name = "NAME")]
        clip: Option<String>,
        /// Smaller, quicker previews
        #[arg(long)]
        draft: bool,
        /// List them, and render nothing
        #[arg(long, conflicts_with_all = ["output", "draft"])]
        list: bool,
    },
    /// List a shot's looks, and draw sheets of them for approval
    Cast {
        /// The shot file
        shot: PathBuf,
        /// Draw a line-up of looks
        #[arg(long, value_name = "X.png")]
        sheet: Option<PathBuf>,
        /// Draw every control of the face on every head
        #[arg(long, value_name = "X.png")]
        faces: Option<PathBuf>,
        /// List and draw only these agents or groups
        #[arg(long, value_name = "ID,...", value_delimiter = ',')]
        agents: Option<Vec<String>>,
        /// Smaller, quicker sheets
        #[arg(long)]
        draft: bool,
    },
    /// Give a shot's faults and its crowd's quality figures, and write a report of them
    Check {
        /// The shot file
        shot: PathBuf,
        /// The stereo shots that follow it in a cut: chart their depth, and nothing else
        following: Vec<PathBuf>,
        /// Tell why this agent did what it did
        #[arg(long, value_name = "ID", conflicts_with = "following")]
        agent: Option<String>,
    },
    /// Print a script that has a shell complete Walla's commands and options
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct Pictures {
    /// Render only these frames
    #[arg(long, value_name = "A-B", value_parser = frame_range, allow_hyphen_values = true)]
    pub frames: Option<RangeInclusive<i32>>,
    /// Small, with few samples, and denoised
    #[arg(long)]
    pub draft: bool,
}

#[derive(Args)]
pub struct Viewing {
    /// The shot file
    pub shot: PathBuf,
    /// Make a movie of the viewport, and open no window
    #[arg(long, value_name = "X.mp4", group = "movies")]
    pub playblast: Option<PathBuf>,
    /// Make a movie of each camera take with its timecode, and an OTIO timeline of them, and open no window
    #[arg(long, value_name = "DIR", group = "movies")]
    pub dailies: Option<PathBuf>,
    /// Only these frames of a playblast
    #[arg(long, value_name = "A-B", value_parser = frame_range, allow_hyphen_values = true, requires = "playblast")]
    pub frames: Option<RangeInclusive<i32>>,
    /// Smaller, quicker movies
    #[arg(long, requires = "movies")]
    pub draft: bool,
    /// Overlays to draw
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = OVERLAYS)]
    pub show: Vec<String>,
    /// Take wheels and tracked poses over OSC. With no host, only from this machine
    #[arg(long, value_name = "[HOST:]PORT", conflicts_with = "movies")]
    pub osc: Option<String>,
    /// Have a VMC stream perform an agent. With no host, only from this machine [default port: 39539]
    #[arg(long, value_name = "ID[=[HOST:]PORT]", conflicts_with = "movies")]
    pub live: Vec<String>,
}

const OVERLAYS: [&str; 8] = ["paths", "goals", "regions", "navmesh", "skeletons", "contacts", "levels", "faults"];

#[derive(Clone, Copy, ValueEnum)]
pub enum Scheduler {
    /// Job arrays, through sbatch
    Slurm,
    /// A template of Open Job Description. --wait runs it with `openjd run`
    Openjd,
    /// This machine, one task after another
    Local,
}

#[derive(Args)]
pub struct Farming {
    /// The shot file, or a pack
    #[arg(required_unless_present = "status")]
    pub shot: Option<PathBuf>,
    /// Where everything goes. Every machine has to see it, and the shot, at the same path
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Who runs the tasks
    #[arg(long, required_unless_present = "status")]
    pub scheduler: Option<Scheduler>,
    #[command(flatten)]
    pub pictures: Pictures,
    /// Make a version for each value of a key: seed=1,2,3. Several make every combination
    #[arg(long, value_name = "KEY=A,B")]
    pub wedge: Vec<String>,
    /// Frames in a task [default: 1, or as many as keep it to 1,000 tasks]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub chunk: Option<u32>,
    /// How often a task that fails is run again
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u32).range(0..=20))]
    pub retries: u32,
    /// Return when all has ended, and fail if anything is missing
    #[arg(long)]
    pub wait: bool,
    /// Show how far the last run has got, and submit nothing
    #[arg(long)]
    pub status: bool,
    /// Options for sbatch or for `openjd run`
    #[arg(last = true, value_name = "OPTION")]
    pub passed: Vec<String>,
}

#[derive(Args)]
pub struct Exporting {
    /// Only these frames
    #[arg(long, value_name = "A-B", value_parser = frame_range, allow_hyphen_values = true)]
    frames: Option<RangeInclusive<i32>>,
    /// Only these agents or groups
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    agents: Option<Vec<String>>,
    /// The level of detail [default: full, or camera for a large crowd]
    #[arg(long, value_name = "full|camera|0-4")]
    detail: Option<Detail>,
    /// How far a point may stray, so that agents can share motion [default: 0, 1px for a large crowd, 0.5mm in .wpc]
    #[arg(long, value_name = "0|5mm|1px")]
    tolerance: Option<Tolerance>,
    /// Put agents who are never this tall on screen in a PointInstancer
    #[arg(long, value_name = "20px", value_parser = pixels)]
    instance_below: Option<f32>,
    /// Leave out agents who never come this near the camera's view
    #[arg(long, value_name = "5m", value_parser = metres)]
    cull: Option<f32>,
    /// Write USD with points on every frame, for programs that cannot skin
    #[arg(long)]
    baked: bool,
    /// Copy bodies that came from USD, rather than reference them
    #[arg(long)]
    copy_bodies: bool,
    /// Write a small USD stage that names the cache, for Walla's Hydra procedural
    #[arg(long)]
    procedural: bool,
    /// Which of a character's clips to play
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
}

#[derive(Args)]
pub struct Token {
    /// The server's secret. Other users of a machine can see a command line, so prefer the variable
    #[arg(long, env = "WALLA_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

impl Token {
    /// A variable that is set to nothing is not set.
    pub fn given(&self) -> Option<&str> {
        self.token.as_deref().filter(|token| !token.is_empty())
    }
}

impl From<Exporting> for Selection {
    fn from(own: Exporting) -> Self {
        let mut all = Self::default();
        (all.frames, all.agents, all.clip, all.cull) = (own.frames, own.agents, own.clip, own.cull);
        (all.detail, all.tolerance, all.instance_below) = (own.detail, own.tolerance, own.instance_below);
        (all.is_baked, all.copies_bodies, all.is_procedural) = (own.baked, own.copy_bodies, own.procedural);
        all
    }
}
