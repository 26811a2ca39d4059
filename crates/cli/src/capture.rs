//! The commands of the mocap stage. Their comments are the help.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use serde_json::Value;
use walla::Diagnostic;
use walla::capture::{self, Assembling, Cleaning, Gains, Reading, Retargeting, Solving, Staging};
use walla_base::{Axis, FrameRate, Place};

use crate::terminal::Terminal;
use crate::values::{axis, height, numbers, pair, place, rate, seconds, share, unit};

#[derive(Subcommand)]
pub enum Command {
    /// Mend a take of markers: labels, swaps, spikes, ghosts, gaps and noise
    Clean {
        #[command(flatten)]
        markers: Markers,
        /// The file to write [default: none, and only the report]
        #[arg(short, long, value_name = "X.c3d")]
        output: Option<PathBuf>,
    },
    /// Clean a take of markers, and fit each actor's skeleton, each prop and each face to it
    Solve {
        #[command(flatten)]
        markers: Markers,
        /// The file to write: .bvh, .glb or .gltf. Several subjects go to X.NAME.bvh
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Measure the subjects from this range-of-motion take [default: the take itself]
        #[arg(long, value_name = "ROM.c3d")]
        rom: Option<PathBuf>,
        /// Only this actor, prop or face
        #[arg(long, value_name = "NAME")]
        subject: Option<String>,
        /// The character whose face's morphs are solved for [default: a stock person]
        #[arg(long, value_name = "CHARACTER")]
        head: Option<PathBuf>,
        /// A frame on which the face is at rest [default: the first]
        #[arg(long, value_name = "FRAME")]
        neutral: Option<u32>,
        /// Multiply the face's controls: child, 0.8, or by region, as in brows=0.5,jaw=0.8
        #[arg(long, value_name = "GAINS")]
        gain: Option<Gains>,
    },
    /// Put takes on characters of any size, with their contacts and eye lines
    Retarget {
        /// Takes, FILE#CLIP, or folders of takes
        #[arg(required = true, value_name = "TAKE")]
        takes: Vec<PathBuf>,
        /// The file to write: .glb, .gltf, .usdc, .usda, .fbx or .bvh. For several takes, a folder
        #[arg(short, long, value_name = "FILE|DIR")]
        output: PathBuf,
        /// What the files in a folder end in
        #[arg(long, value_name = "glb", default_value = "glb")]
        format: String,
        /// The takes are the actors and props of one scene
        #[arg(long)]
        together: bool,
        /// Lay a face take on each actor in turn, by timecode
        #[arg(long, value_name = "TAKE")]
        face: Vec<PathBuf>,
        /// Scale time, so that a giant falls slowly and a tiny character quickly
        #[arg(long)]
        gravity: bool,
        /// The frame rate to write [default: the take's]
        #[arg(long, value_name = "N", value_parser = rate)]
        fps: Option<FrameRate>,
        #[command(flatten)]
        stage: Stage,
        #[command(flatten)]
        read: Read,
    },
    /// Cut takes together as an EDL or an OTIO timeline does, with a character for each track
    Assemble {
        /// The cut: .edl or .otio
        cut: PathBuf,
        /// The folder of its takes
        #[arg(long, value_name = "DIR")]
        takes: PathBuf,
        /// The file to write: .glb, .gltf, .usdc, .usda, .fbx or .bvh [default: none, and only the sync report]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// The cut's frame rate [default: an EDL's is 24, or 29.97 if it drops frames]
        #[arg(long, value_name = "N", value_parser = rate)]
        fps: Option<FrameRate>,
        /// Frames more at each end
        #[arg(long, value_name = "FRAMES", default_value_t = 0)]
        handles: u16,
        /// The least that a join blends for [default: half a second]
        #[arg(long, value_name = "FRAMES")]
        blend: Option<u16>,
        /// How far each side of a join may leave its timecode, so that the feet agree [default: 0.3 seconds]
        #[arg(long, value_name = "FRAMES")]
        slip: Option<u16>,
        /// Where a track begins, in metres and degrees [default: where it was captured]
        #[arg(long, value_name = "TRACK=X,Z,HEADING", value_parser = place)]
        place: Vec<(String, [f32; 3])>,
        /// The folder that has each take's reference frames in a folder of its name [default: that of the takes]
        #[arg(long, value_name = "DIR", requires = "preview")]
        reference: Option<PathBuf>,
        #[command(flatten)]
        stage: Stage,
        #[command(flatten)]
        read: Read,
    },
    /// Replay a take as a live stream: VMC over OSC
    Stream {
        /// The take, or FILE#CLIP
        take: PathBuf,
        /// Where it goes [default: 127.0.0.1:39539]
        #[arg(long, value_name = "[HOST:]PORT")]
        to: Option<String>,
        /// Frames a second [default: 60]
        #[arg(long, value_name = "N", value_parser = rate)]
        fps: Option<FrameRate>,
        /// Play it again and again
        #[arg(long = "loop")]
        loops: bool,
        #[command(flatten)]
        read: Read,
    },
    /// Record a live VMC stream as a take, until it falls silent or Enter is pressed
    Record {
        /// A new file: .bvh, .glb or .gltf
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Where to listen. With no host, only to this machine [default: 39539]
        #[arg(long, value_name = "[HOST:]PORT")]
        listen: Option<String>,
        /// Stop after this long
        #[arg(long, value_name = "SECONDS", value_parser = seconds)]
        seconds: Option<Duration>,
        /// Frames a second [default: 60]
        #[arg(long, value_name = "N", value_parser = rate)]
        fps: Option<FrameRate>,
    },
}

#[derive(Args)]
pub struct Spaces {
    /// The take's unit, in place of what is found: a name such as mm, or a length in metres
    #[arg(long, value_name = "UNIT", value_parser = unit)]
    units: Option<f64>,
    /// Its up axis, in place of what is found
    #[arg(long, value_name = "AXIS", value_parser = axis, allow_hyphen_values = true)]
    up: Option<Axis>,
}

#[derive(Args)]
pub struct Markers {
    /// The take: .c3d or .trc
    take: PathBuf,
    /// Label its points from this take, which has labels and a frame with all of them
    #[arg(long, value_name = "POSE.c3d")]
    pose: Option<PathBuf>,
    /// Say where markers are worn that Walla does not know
    #[arg(long, value_name = "SET.toml")]
    markers: Option<PathBuf>,
    /// Smooth what is faster than this, but for impacts. 0 smooths nothing [default: 15]
    #[arg(long, value_name = "HZ")]
    cutoff: Option<u16>,
    /// Draw each marker's gaps, faults and residual
    #[arg(long, value_name = "X.svg")]
    report: Option<PathBuf>,
    #[command(flatten)]
    space: Spaces,
}

#[derive(Args)]
pub struct Read {
    #[command(flatten)]
    space: Spaces,
    /// Name a joint of the take that is not found, as in left_thigh=Bone07
    #[arg(long, value_name = "ROLE=JOINT", value_parser = pair)]
    map: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Stage {
    /// The character: a file, or stock:people#ada. Several are taken in turn [default: the stock people]
    #[arg(long, value_name = "CHARACTER")]
    to: Vec<PathBuf>,
    /// Scale each character in turn to this height
    #[arg(long, value_name = "1.2m", value_parser = height)]
    height: Vec<f32>,
    /// Leave out these meshes of the characters, as in "*Shield*"
    #[arg(long, value_name = "MESH,...", value_delimiter = ',')]
    without: Vec<String>,
    /// Name a joint of the character that is not found
    #[arg(long, value_name = "ROLE=JOINT", value_parser = pair)]
    to_map: Vec<(String, String)>,
    /// The set at its own size, with the stage's origin, for feet, hands and seats to meet
    #[arg(long, value_name = "FILE")]
    set: Option<PathBuf>,
    /// The size at which the stage's copy of the set was built [default: 100%]
    #[arg(long, value_name = "120%", value_parser = share)]
    set_scale: Option<f32>,
    /// A point of the set that an actor looks at, in metres
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers, allow_hyphen_values = true)]
    eye_line: Vec<[f32; 3]>,
    /// Make X.mp4 too, with the capture or the reference beside the result
    #[arg(long)]
    preview: bool,
    /// A smaller, quicker preview
    #[arg(long, requires = "preview")]
    draft: bool,
}

fn mapped(map: Vec<(String, String)>, flag: &str) -> Reading {
    Reading {
        map: map.into_iter().map(|(role, joint)| (role, joint, Place::file(flag))).collect(),
        ..Reading::default()
    }
}

impl From<Read> for Reading {
    fn from(Read { space, map }: Read) -> Self {
        Self { up: space.up, metres_per_unit: space.units, ..mapped(map, "--map") }
    }
}

impl From<&Markers> for Cleaning {
    fn from(own: &Markers) -> Self {
        let (pose, marker_set, cutoff) =
            (own.pose.clone(), own.markers.clone(), own.cutoff.map_or(Self::default().cutoff, f32::from));
        Self { pose, marker_set, metres_per_unit: own.space.units, up: own.space.up, cutoff }
    }
}

impl From<Stage> for Staging {
    fn from(Stage { to, height, without, to_map, set, set_scale, eye_line, preview, draft }: Stage) -> Self {
        let (marks, reading) = (eye_line.into_iter().map(Into::into).collect(), mapped(to_map, "--to-map"));
        Self {
            characters: to,
            heights: height,
            without,
            reading,
            set,
            set_scale,
            marks,
            preview: preview.then_some(draft),
        }
    }
}

/// Faults that did not stop the whole command go into `errors`.
pub fn run(command: Command, terminal: &Terminal, errors: &mut Vec<Diagnostic>) -> walla::Result<Value> {
    match command {
        Command::Clean { markers, output } => {
            capture::clean(&markers.take, &(&markers).into(), [output.as_deref(), markers.report.as_deref()], terminal)
        }
        Command::Solve { markers, output, rom, subject, head, neutral, gain } => {
            let solving = Solving {
                cleaning: (&markers).into(),
                range_of_motion: rom,
                subject,
                head,
                neutral,
                gains: gain.unwrap_or_default(),
            };
            capture::solve(&markers.take, &solving, (&output, markers.report.as_deref()), terminal)
        }
        Command::Retarget { takes, output, format, together, face, gravity, fps, stage, read } => {
            let (reading, staging, output) =
                (read.into(), stage.into(), (output, format.trim_start_matches('.').to_owned()));
            let (result, faults) = capture::retarget(
                &Retargeting { takes, reading, together, faces: face, staging, output, rate: fps, gravity },
                terminal,
            )?;
            errors.extend(faults);
            Ok(result)
        }
        Command::Assemble { cut, takes, output, fps, handles, blend, slip, place, reference, stage, read } => {
            let (reading, staging, [blend, slip]) =
                (read.into(), stage.into(), [blend, slip].map(|own| own.map(u32::from)));
            capture::assemble(
                &Assembling {
                    cut,
                    rate: fps,
                    takes,
                    reading,
                    output,
                    staging,
                    handles: handles.into(),
                    blend,
                    slip,
                    places: place,
                    reference,
                },
                terminal,
            )
        }
        Command::Stream { take, to, fps, loops, read } => {
            capture::stream((&take, &read.into()), to.as_deref(), (fps, loops), terminal)
        }
        Command::Record { output, listen, seconds, fps } => {
            let (enter, pressed) = std::sync::mpsc::channel();
            // An input that has ended, as a script's may have, is no Enter.
            std::thread::spawn(move || {
                std::io::stdin().read_line(&mut String::new()).is_ok_and(|read| read > 0).then(|| enter.send(()))
            });
            capture::record((listen.as_deref(), &output), (fps, seconds), &|| pressed.try_recv().is_ok(), terminal)
        }
    }
}
