//! A stereo depth script: the parallax of a list of shots, and what would strain the eyes in it.

use std::fmt::Write;

use crate::escaped;
use crate::page::STYLE;

/// Eyes take a moment to follow a subject whose parallax changes by more than this at a cut. Percent of the width.
const JUMP: f32 = 1.0;
/// What the frame's edge cuts looks wrong once it is further in front of the screen than this.
const IN_FRONT: f32 = -0.25;
/// A budget is broken by more than this share of itself.
const SLACK: f32 = 1.05;
/// The chart's width and height, and the margin for its labels.
const CHART: (f32, f32, f32) = (960.0, 320.0, 44.0);

/// One frame's parallax, in percent of the picture's width. In front of the screen it is negative.
#[derive(Clone, Debug)]
pub struct DepthReading {
    /// Its frame.
    pub frame: i32,
    /// In metres.
    pub interocular: f32,
    /// Of what is nearest, of the subject, and of what is furthest.
    pub parallax: [f32; 3],
    /// What the left or the right edge cuts, which edge, and its parallax.
    pub at_edges: Vec<(String, &'static str, f32)>,
}

/// One shot's.
#[derive(Clone, Debug)]
pub struct DepthShot {
    /// Its name.
    pub name: String,
    /// The most that it means to have in front and behind.
    pub budget: [f32; 2],
    /// From its first frame to its last.
    pub readings: Vec<DepthReading>,
}

/// Something that would strain the eyes.
#[derive(Clone, Debug, PartialEq)]
pub struct DepthFlag {
    /// `"jump"`, `"edge"` or `"budget"`.
    pub kind: &'static str,
    /// Where it is.
    pub shot: String,
    /// When it is worst.
    pub frame: i32,
    /// What it is about.
    pub what: String,
    /// The parallax, or its change.
    pub percent: f32,
}

/// Shots in the order of the cut.
pub struct DepthChart<'a>(pub &'a [DepthShot]);

impl DepthChart<'_> {
    /// Each fault, shot by shot.
    pub fn flags(&self) -> Vec<DepthFlag> {
        let mut all = Vec::<DepthFlag>::new();
        for (at, shot) in self.0.iter().enumerate() {
            let first = all.len();
            let mut flag = |kind, frame, what: String, percent: f32| {
                let new = DepthFlag { kind, shot: shot.name.clone(), frame, what, percent };
                match all[first..].iter_mut().find(|known| (known.kind, &known.what) == (kind, &new.what)) {
                    Some(known) if percent.abs() > known.percent.abs() => *known = new,
                    Some(_) => {}
                    None => all.push(new),
                }
            };
            let before = at.checked_sub(1).and_then(|at| Some((&self.0[at].name, self.0[at].readings.last()?)));
            if let Some(((name, last), next)) = before.zip(shot.readings.first())
                && (next.parallax[1] - last.parallax[1]).abs() > JUMP
            {
                flag("jump", next.frame, format!("the cut from {name}"), next.parallax[1] - last.parallax[1]);
            }
            for &DepthReading { frame, parallax: [near, _, far], ref at_edges, .. } in &shot.readings {
                for (name, side, percent) in at_edges.iter().filter(|own| own.2 < IN_FRONT) {
                    flag("edge", frame, format!("{name} at the {side} edge"), *percent);
                }
                if near < SLACK * shot.budget[0] {
                    flag("budget", frame, "in front of the screen".into(), near);
                }
                if far > SLACK * shot.budget[1] {
                    flag("budget", frame, "behind the screen".into(), far);
                }
            }
        }
        all
    }

    fn svg(&self, flags: &[DepthFlag]) -> String {
        let (width, height, margin) = CHART;
        let values =
            || self.0.iter().flat_map(|shot| shot.readings.iter().flat_map(|own| own.parallax).chain(shot.budget));
        let (low, high) = (values().fold(0.0, f32::min).max(-20.0) - 0.3, values().fold(0.0, f32::max).min(20.0) + 0.3);
        let y = |percent: f32| height * (high - percent.clamp(low, high)) / (high - low);
        let ends =
            |shot: &DepthShot| [shot.readings.first(), shot.readings.last()].map(|own| own.map_or(0, |own| own.frame));
        let frames: i32 = self.0.iter().map(ends).map(|[first, last]| last - first + 1).sum();
        let (pace, mut left) = ((width - margin) / frames.max(1) as f32, margin);
        let mut svg = format!(r#"<svg viewBox="0 0 {width} {}" font-size="12" fill="currentColor">"#, height + 24.0);
        for percent in (low.ceil() as i32..=high as i32).step_by(1 + (high - low) as usize / 12) {
            let (y, strength) = (y(percent as f32), if percent == 0 { 0.8 } else { 0.15 });
            _ = write!(
                svg,
                r#"<path d="M{margin} {y}H{width}" stroke="currentColor" opacity="{strength}"/><text y="{}">{percent}%</text>"#,
                y + 4.0
            );
        }
        for shot in self.0 {
            let ([first, last], name) = (ends(shot), escaped(&shot.name));
            let (x, right) = (
                |frame: i32| left + pace * (frame - first) as f32 + 0.5 * pace,
                left + pace * (last - first + 1) as f32,
            );
            let line = |which: usize| {
                shot.readings.iter().map(move |own| format!("{},{} ", x(own.frame), y(own.parallax[which])))
            };
            let (band, subject): (String, String) = (line(0).chain(line(2).rev()).collect(), line(1).collect());
            _ = write!(svg, r##"<polygon points="{band}" fill="#4a90d9" opacity="0.35"/>"##);
            _ = write!(svg, r##"<polyline points="{subject}" fill="none" stroke="#2a70c9" stroke-width="2"/>"##);
            let [near, far] = shot.budget.map(y);
            _ = write!(
                svg,
                r##"<path d="M{left} {near}H{right}M{left} {far}H{right}" stroke="#c98a2a" stroke-dasharray="5"/>"##
            );
            _ = write!(
                svg,
                r#"<path d="M{left} 0V{height}" stroke="currentColor"/><text x="{}" y="{}">{name}</text>"#,
                left + 4.0,
                height + 16.0
            );
            for flag in flags.iter().filter(|flag| flag.shot == shot.name) {
                let at = if flag.kind == "jump" { shot.readings[0].parallax[1] } else { flag.percent };
                _ = write!(
                    svg,
                    r##"<circle cx="{}" cy="{}" r="5" fill="#d93a2a"><title>{}</title></circle>"##,
                    x(flag.frame),
                    y(at),
                    escaped(&flag.what)
                );
            }
            left = right;
        }
        svg + "</svg>"
    }

    /// One page that needs nothing else.
    pub fn html(&self) -> String {
        let flags = self.flags();
        let row = |DepthFlag { kind, shot, frame, what, percent }: &DepthFlag| {
            format!("<tr><td>{}<td>{frame}<td>{kind}<td>{}<td>{percent:.2}%", escaped(shot), escaped(what))
        };
        let table = match flags.is_empty() {
            true => "<p>Nothing is flagged.</p>".to_owned(),
            false => format!(
                "<table><tr><th>shot<th>frame<th>fault<th>what<th>parallax{}</table>",
                flags.iter().map(row).collect::<String>()
            ),
        };
        let key = "The band runs from the nearest to the furthest parallax, as a share of the picture's width. Its line is the \
                   subject, and the dashes are the budget. Below 0 is in front of the screen.";
        let head = format!(r#"<head><meta charset="utf-8"><title>Depth</title><style>{STYLE}</style></head>"#);
        format!(
            r#"<!DOCTYPE html><html lang="en">{head}<body><h1>Depth</h1><p>{key}</p>{}{table}</body></html>"#,
            self.svg(&flags)
        )
    }
}
