//! The takes of the example `stage`: the stock clips in a suit of markers, with the faults that capture has.

use std::path::Path;

use glam::Vec3;
use walla_base::{Axis, Counting, Diagnostics, FrameRate, Random, Result, Silent, Space, files};
use walla_formats::{C3dWriter, MarkerHeader};
use walla_markers::Suit;
use walla_mocap::Reading;
use walla_mocap::stage::{Joining, Player, Scene, Segment};

use super::takes;

/// Each take's clip, and how many times that is played.
const TAKES: [(&str, usize); 7] =
    [("idle", 1), ("wave", 1), ("start", 1), ("walk", 6), ("walk_arc", 4), ("walk_turn_45", 1), ("stop", 1)];
const FPS: f32 = 120.0;
/// How far a marker is seen from where it is. Metres.
const NOISE: f32 = 0.0005;

/// Each take begins on its own minute after ten o'clock.
const CUT: &str = "TITLE: One walk from four pieces
FCM: NON-DROP FRAME
001  start    V     C        10:02:00:00 10:02:02:18 01:00:00:00 01:00:02:18
002  walk     V     C        10:03:01:00 10:03:03:00 01:00:02:18 01:00:04:18
003  walk     V     C        10:03:03:00 10:03:03:00 01:00:04:18 01:00:04:18
003  walk_arc V     D    012 10:04:01:00 10:04:03:12 01:00:04:18 01:00:07:06
004  stop     V     C        10:06:00:12 10:06:03:00 01:00:07:06 01:00:09:18
";

/// Gaps, a spike and a swap, in frames of so many markers.
fn spoil(frames: &mut [Vec<Vec3>], random: Random) {
    let (count, markers) = (frames.len(), frames[0].len());
    let stretch = |random: Random, longest: usize| {
        let first = count / 8 + random.with(0).index(count * 3 / 4);
        (random.with(1).index(markers), first..count.min(first + 1 + random.with(2).index(longest)))
    };
    let (marker, swapped) = stretch(random.named("swap"), count / 6);
    frames[swapped].iter_mut().for_each(|frame| frame.swap(marker, (marker + 1) % markers));
    let (marker, spike) = stretch(random.named("spike"), 1);
    frames[spike.start][marker].y += 0.08;
    for (marker, gap) in (0..20).map(|at| stretch(random.named("gap").with(at), 50)) {
        frames[gap].iter_mut().for_each(|frame| frame[marker] = Vec3::NAN);
    }
}

/// Writes those that a folder lacks.
pub(crate) fn write_example(folder: &Path) -> Result<()> {
    let (suit, diagnostics) = (Suit::new(1.0)?, &mut Diagnostics::default());
    let (stock, player) = (
        takes::read(Path::new("stock:clips"), &Reading::default(), &Silent, diagnostics)?,
        Player::bare(&suit.skeleton)?,
    );
    let (rate, up) = (FrameRate::new(FPS.into()).unwrap_or(FrameRate::FILM), Axis::nearest(Vec3::Z));
    for ((name, laps), minute) in TAKES.into_iter().zip(0..) {
        let path = folder.join(format!("takes/{name}.c3d"));
        let Some(take) = stock.iter().find(|take| take.source.name == name).filter(|_| !path.exists()) else {
            continue;
        };
        let (take, random) = (&take.performance(None, diagnostics)?, Random::new(0).named(name));
        let lap = |at: usize| Segment {
            take,
            record: at as f32 * take.duration()..(at + 1) as f32 * take.duration(),
            source: 0.0,
            speed: 1.0,
            dissolve: [0.0; 2],
        };
        let (segments, count): (Vec<_>, _) =
            ((0..laps).map(lap).collect(), (laps as f32 * take.duration() * FPS) as usize);
        let (whole, _) = Joining { blend: 0.0, slip: 0.0, place: None }.join(&segments, FPS.recip(), count);
        let seen = |(mut pose, frame): (Vec<_>, u64)| {
            suit.skeleton.to_model(&mut pose);
            let noise = |marker: u64| {
                Vec3::from([0, 1, 2].map(|axis| random.with(frame).with(marker).with(axis).between(-NOISE, NOISE)))
            };
            suit.markers(&pose)
                .zip(0..)
                .map(|(point, marker)| Space { metres_per_unit: 1.0, up }.walla_to(point + noise(marker)))
                .collect()
        };
        let mut frames: Vec<Vec<_>> = Scene::default()
            .play(&[(&whole, &player)])
            .actors
            .swap_remove(0)
            .poses
            .into_iter()
            .zip(0..)
            .map(seen)
            .collect();
        spoil(&mut frames, random);
        let header = MarkerHeader {
            labels: suit.labels.iter().map(|label| format!("Actor:{label}")).collect(),
            prefixes: vec!["Actor:".into()],
            rate,
            frames: frames.len(),
            first_frame: 1,
            metres_per_unit: None,
            usual_up: up,
            start: Counting::new(FrameRate::FILM, false).labelled([10, minute, 0, 0]).ok(),
            others: Vec::new(),
            analog_channels: 0,
        };
        let mut writer = C3dWriter::create(&path, &header)?;
        writer.add(frames.into_iter().flatten())?;
        writer.finish()?;
    }
    let cut = folder.join("cut.edl");
    if cut.exists() { Ok(()) } else { files::write(&cut, CUT.as_bytes()) }
}
