//! A take's markers as one picture: a row for each, with its faults along the take and its residual beside it.

use std::ops::Range;

use walla_base::files;
use walla_check::escaped;
use walla_markers::{MarkerTake, Report};

use crate::describe::millimetres;

/// Pixels.
const ROW: usize = 16;
const TOP: usize = 64;
const LEFT: usize = 170;
const WIDTH: usize = 820;
/// What is marked, in the order that it is drawn.
const KEY: [(&str, &str); 5] = [
    ("filled", "#56b4e9"),
    ("unfilled", "#333333"),
    ("swapped", "#e69f00"),
    ("ghost", "#cc79a7"),
    ("spike", "#d50000"),
];

pub(super) fn drawn(take: &MarkerTake, report: &Report) -> String {
    let (frames, first, height) =
        (take.file.header.frames, take.file.header.first_frame as usize, TOP + ROW * report.markers.len() + 28);
    let along = |frame: usize| LEFT as f32 + (WIDTH * frame) as f32 / frames as f32;
    let mut lines = vec![
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{height}' font-family='sans-serif' font-size='11'>",
            LEFT + WIDTH + 210
        ),
        "<rect width='100%' height='100%' fill='white'/>".into(),
        format!("<text x='12' y='24' font-size='16'>{}</text>", escaped(&files::stem(&take.file.path))),
        format!("<text x='{}' y='{}'>residual, mm: mean and worst</text>", LEFT + WIDTH + 16, TOP - 12),
    ];
    for ((name, color), x) in KEY.into_iter().zip((LEFT..).step_by(90)) {
        lines.push(format!(
            "<rect x='{x}' y='{}' width='14' height='11' fill='{color}'/><text x='{}' y='{}'>{name}</text>",
            TOP - 22,
            x + 19,
            TOP - 12
        ));
    }
    let most = report.markers.iter().filter_map(|own| own.residual()).fold(0.01, |most, own| own[0].max(most));
    for (at, own) in report.markers.iter().enumerate() {
        let (y, swaps): (_, Vec<_>) = (
            TOP + ROW * at,
            report.swaps.iter().filter(|swap| swap.markers.contains(&at)).map(|swap| swap.frames.clone()).collect(),
        );
        lines.push(format!("<text x='{}' y='{}' text-anchor='end'>{}</text>", LEFT - 8, y + 10, escaped(&own.label)));
        lines.push(format!("<rect x='{LEFT}' y='{y}' width='{WIDTH}' height='12' fill='#eeeeee'/>"));
        for (all, (_, color)) in [&own.gaps, &own.unfilled, &swaps, &own.ghosts, &own.spikes].into_iter().zip(KEY) {
            let bar = |own: &Range<usize>| {
                format!("M{:.1} {y}v12H{:.1}v-12z", along(own.start), along(own.end).max(along(own.start) + 1.5))
            };
            lines.extend(
                (!all.is_empty())
                    .then(|| format!("<path d='{}' fill='{color}'/>", all.iter().map(bar).collect::<String>())),
            );
        }
        if let Some([mean, worst]) = own.residual() {
            let (x, width, [mean, worst]) = (LEFT + WIDTH + 16, 100.0 * mean / most, [mean, worst].map(millimetres));
            lines.push(format!("<rect x='{x}' y='{y}' width='{width:.1}' height='12' fill='#009e73'/><text x='{}' y='{}'>{mean:.1}, {worst:.0}</text>", x + 108, y + 10));
        }
    }
    for frame in (0..=8).map(|eighth| (frames - 1) * eighth / 8) {
        lines.push(format!(
            "<text x='{:.1}' y='{}' text-anchor='middle'>{}</text>",
            along(frame),
            height - 12,
            first + frame
        ));
    }
    lines.join("\n") + "\n</svg>\n"
}
