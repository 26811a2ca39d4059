//! Tables, markers, cuts, streams, expressions and shots.

use walla_base::{Counting, Expression, FrameRate, Value};
use walla_formats::{Cut, MarkerFile, read_points, slate, vmc};
use walla_shot::Shot;

use crate::files::{accepted, split, write};

/// Markers are read so many frames at a time, at each end of the take.
const WINDOW: usize = 64;
/// With these, a shot could search the whole machine for its files.
const WAYS_OUT: [&str; 8] = ["\"/", "'/", "\"\\", "'\\", "=/", "= /", "\n/", ".."];
const STOCK_CASTING: &str = include_str!("../../crates/stock/src/people/casting.toml");

pub fn points(bytes: &[u8]) {
    let path = &write(&["a.csv"], bytes);
    let Some(list) = accepted(|warnings| read_points(path, 1.0, warnings)) else { return };
    assert!(!list.points.is_empty() && list.points.iter().all(|point| point.is_finite()));
    assert!(list.columns.iter().map(|own| &own.values).chain(&list.headings).all(|own| own.len() == list.points.len()));
}

pub fn markers(name: &str, bytes: &[u8]) {
    let path = &write(&[name], bytes);
    let Some(file) = accepted(|warnings| MarkerFile::open(path, warnings)) else { return };
    let (frames, markers) = (file.header.frames, file.header.labels.len());
    for window in [0..frames.min(WINDOW), frames.saturating_sub(WINDOW)..frames] {
        assert!(accepted(|_| file.read(window.clone())).is_none_or(|points| points.len() == window.len() * markers));
    }
}

pub fn cut(name: &str, bytes: &[u8]) {
    let path = &write(&[name], bytes);
    for rate in [None, FrameRate::new(59.94)] {
        let Some(cut) = accepted(|warnings| Cut::read(path, rate, warnings)) else { continue };
        cut.counting.at(cut.start + cut.length).to_string();
        for track in &cut.tracks {
            assert!(track.events.windows(2).all(|pair| pair[0].record.end <= pair[1].record.start), "events overlap");
            track.events.iter().for_each(|own| drop(own.counting.at(own.source_at(own.record.end)).to_string()));
        }
    }
}

pub fn osc(bytes: &[u8]) {
    let (mut frame, (first, second)) = (vmc::Frame::default(), split(bytes));
    for packet in [first, second] {
        frame.hear(packet, |own| assert!(own.bones.iter().flatten().all(|bone| bone.rotation.is_normalized())));
    }
    frame.pause(|own| drop(own.packets()));
}

pub fn expression(bytes: &[u8]) {
    let words = [("team".to_owned(), vec!["home".to_owned(), "away".to_owned()]), ("row".to_owned(), Vec::new())];
    if let Ok(own) = Expression::parse(&String::from_utf8_lossy(bytes), &words) {
        own.number(&|name| if name == "team" { Value::Text("home") } else { Value::Number(7.0) });
    }
}

pub fn timecode(bytes: &[u8]) {
    let path = &write(&["a.bvh.tc"], bytes).with_extension("");
    let Some(Some(start)) = accepted(|_| slate::read(path)) else { return };
    assert_eq!(start.counting.parse(&start.to_string()), Ok(start));
    start.until(Counting::new(FrameRate::FILM, false).frame(0));
}

/// The shot, a file that it may include, a list of points, and an override on each line.
pub fn shot(bytes: &[u8]) {
    let text = walla_base::files::decode_text(bytes.to_vec());
    if WAYS_OUT.iter().any(|way| text.contains(way)) {
        return;
    }
    let path = &write(&["a.toml", "b.toml", "a.csv", "overrides"], text.as_bytes());
    let overrides = std::fs::read_to_string(path.with_file_name("overrides")).unwrap();
    let overrides: Vec<_> = overrides.lines().map(str::to_owned).collect();
    overrides.iter().for_each(|typed| drop(walla_shot::wedge(typed)));
    if let Some(shot) = accepted(|warnings| Shot::open(path, &overrides, STOCK_CASTING, warnings)) {
        shot.origins.relative();
    }
}
