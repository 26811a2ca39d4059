//! Reads the values of options. Each error says how to write one.

use std::ops::RangeInclusive;
use std::time::Duration;

use walla::Tolerance;
use walla_base::{Axis, FrameRate, Space};

pub fn rate(text: &str) -> Result<FrameRate, String> {
    text.parse()
        .ok()
        .and_then(FrameRate::new)
        .ok_or_else(|| "write frames a second from 1 to 1000, as in 23.976".to_owned())
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or_else(|| "write a number of seconds, 0 or more".to_owned())
}

pub fn pixels(text: &str) -> Result<f32, String> {
    match text.parse().or_else(|_| format!("{text}px").parse()) {
        Ok(Tolerance::Pixels(pixels)) => Ok(pixels),
        _ => Err("write a number of pixels, as in 20px".to_owned()),
    }
}

pub fn metres(text: &str) -> Result<f32, String> {
    match text.parse() {
        Ok(Tolerance::Metres(metres)) => Ok(metres),
        _ => Err("write 0, or a length and its unit, as in 5m".to_owned()),
    }
}

/// Reads `12`, `1-48` or `-10--2`.
pub fn frame_range(text: &str) -> Result<RangeInclusive<i32>, String> {
    let dash = text.char_indices().skip(1).find(|&(_, c)| c == '-').map(|(at, _)| at);
    let (first, last) = dash.map_or((text, text), |at| (&text[..at], &text[at + 1..]));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        (Ok(_), Ok(_)) => Err("the last frame comes before the first".to_owned()),
        _ => Err("frames are written 12 or 1-48".to_owned()),
    }
}

pub fn unit(text: &str) -> Result<f64, String> {
    let length = Space::unit_named(text).or(text.parse().ok().filter(|own| (1e-6..=1e3).contains(own)));
    length.ok_or_else(|| "write a unit such as mm, cm or m, or its length in metres".to_owned())
}

pub fn axis(text: &str) -> Result<Axis, String> {
    Axis::parse(text).ok_or_else(|| "write an axis, as in Z or -Y".to_owned())
}

pub fn height(text: &str) -> Result<f32, String> {
    let own = metres(text).or_else(|_| metres(&format!("{text}m"))).ok().filter(|own| (0.01..=200.0).contains(own));
    own.ok_or_else(|| "write a height from 1cm to 200m".to_owned())
}

pub fn share(text: &str) -> Result<f32, String> {
    let own = text.strip_suffix('%').map_or(text.parse(), |own| own.trim().parse().map(|own: f32| own / 100.0));
    own.ok()
        .filter(|own| (0.01..=50.0).contains(own))
        .ok_or_else(|| "write a scale from 1% to 5000%, as in 120% or 1.2".to_owned())
}

pub fn pair(text: &str) -> Result<(String, String), String> {
    text.split_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or_else(|| "this needs an =".to_owned())
}

pub fn numbers(text: &str) -> Result<[f32; 3], String> {
    let all = text
        .split(',')
        .map(|own| own.trim().parse().ok().filter(|own: &f32| own.abs() < 1e5))
        .collect::<Option<Vec<_>>>();
    all.and_then(|all| all.try_into().ok()).ok_or_else(|| "write three numbers with commas".to_owned())
}

pub fn place(text: &str) -> Result<(String, [f32; 3]), String> {
    let (track, own) = text.rsplit_once('=').ok_or("write a track's name or number, an =, and three numbers")?;
    Ok((track.to_owned(), numbers(own)?))
}
