//! A cast's table of transitions: the user's rulings on it, its list, and its picture.

use std::fmt::Write;

use serde_json::{Value, json};
use walla_anim::{ClipId, Motion};
use walla_base::{Diagnostic, Diagnostics, matches, unknown_name};
use walla_check::escaped;
use walla_mocap::{Catalogue, ClipFacts, Moves, Ruling};
use walla_shot::CastPlan;

/// The side of a cell, and the width of a letter in a label. Pixels.
const CELL: usize = 30;
const LETTER: usize = 7;
/// The costs under which each colour is used, and what they mean.
const SHADES: [(f32, &str, &str); 4] = [
    (1.0, "#a6d9a0", "under 1: hard to see"),
    (2.0, "#e9ec9f", "to 2"),
    (3.0, "#f8c480", "to 3"),
    (f32::INFINITY, "#ee8f80", "over 3: rough"),
];

/// Finds the clips and the times that a cast's `transition` tables name.
pub(crate) fn rulings(
    plan: &CastPlan,
    motion: &Motion,
    clips: &[ClipFacts],
    diagnostics: &mut Diagnostics,
) -> Vec<Ruling> {
    let mut all = Vec::new();
    for rule in &plan.transitions {
        let [from, to] = rule.clips.each_ref().map(|(pattern, place)| {
            let found = clips.iter().zip((0..).map(ClipId)).filter(|(facts, _)| matches(pattern, &facts.name));
            let found: Vec<_> = found.collect();
            if found.is_empty() {
                let (cause, holder) = (format!("no clip is called {pattern:?}"), format!("the cast {:?}", plan.name));
                let names = clips.iter().map(|facts| facts.name.as_str());
                diagnostics.push(unknown_name(cause, pattern, &holder, names).at(place.clone()));
            }
            found
        });
        for pair in from.iter().flat_map(|&from| to.iter().map(move |&to| [from, to])) {
            let seconds = |side: usize| {
                let ((frames, place), (facts, clip)) = (rule.frames.as_ref()?, pair[side]);
                let ([first, last], frame) = (facts.frames, frames[side]);
                if !(first..=last + 0.5).contains(&frame) {
                    let cause = format!("{:?} has no frame {frame}: it runs from {first:.0} to {last:.0}", facts.name);
                    diagnostics.push(Diagnostic::error(cause).at(place.clone()));
                }
                Some(motion[clip].duration() * ((frame - first) / (last - first).max(1e-6)).min(1.0))
            };
            let [leaving, entering] = [0, 1].map(seconds);
            let (at, blend, cost) = (leaving.zip(entering).map(Into::into), rule.blend, rule.cost);
            all.push(Ruling { from: pair[0].1, to: pair[1].1, forbids: rule.forbids, at, blend, cost });
        }
    }
    all
}

fn is_by_hand(catalogue: &Catalogue, from: ClipId, to: ClipId) -> bool {
    catalogue.rulings.iter().any(|ruling| (ruling.from, ruling.to) == (from, to))
}

/// Each pair that has a transition from one of some clips, with the frames of its cheapest.
pub(crate) fn listed(moves: &Moves, motion: &Motion, catalogue: &Catalogue, rows: &[ClipId]) -> Value {
    let frame = |clip: ClipId, seconds: f32| {
        let [first, last] = catalogue.clips[usize::from(clip.0)].frames;
        (first + (last - first) * seconds / motion[clip].duration()).round() as i64
    };
    let shown = moves.passages().into_iter().filter(|passage| rows.contains(&passage.from));
    let row = |passage: walla_mocap::Passage| {
        let stated = catalogue.rulings.iter().filter(|ruling| (ruling.from, ruling.to) == (passage.from, passage.to));
        let at = stated.rev().find_map(|ruling| ruling.at).unwrap_or(passage.at);
        json!({
            "from": motion[passage.from].name,
            "to": motion[passage.to].name,
            "count": passage.count,
            "cost": (f64::from(passage.cost) * 100.0).round() / 100.0,
            "frames": [frame(passage.from, at[0]), frame(passage.to, at[1])],
            "by_hand": is_by_hand(catalogue, passage.from, passage.to),
        })
    };
    shown.map(row).collect()
}

/// The table as an SVG: a row for each of some clips, and a column for each clip that agents may choose.
pub(crate) fn drawn(cast: &str, moves: &Moves, catalogue: &Catalogue, rows: &[ClipId]) -> String {
    let name = |clip: ClipId| catalogue.clips[usize::from(clip.0)].name.as_str();
    let columns: Vec<_> =
        moves.reels.iter().filter(|reel| reel.chosen && !reel.mirrored).map(|reel| reel.clip).collect();
    let room = |clips: &[ClipId]| 20 + LETTER * clips.iter().map(|&clip| name(clip).chars().count()).max().unwrap_or(0);
    let (left, top, passages) = (room(rows), room(&columns) + 40, moves.passages());
    let bottom = top + CELL * rows.len();
    let (width, height) =
        ((left + CELL * columns.len() + 20).max(380 + LETTER * cast.chars().count()).max(560), bottom + 66);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' font-family='sans-serif' \
         font-size='12'>\n<rect width='{width}' height='{height}' fill='white'/>\n<text x='10' y='24' font-size='15'>\
         {}: the least cost from each row to each column</text>\n",
        escaped(cast)
    );
    let mut line = |text: std::fmt::Arguments| writeln!(svg, "{text}").expect("a string takes any text");
    for (&to, x) in columns.iter().zip((left + CELL / 2 + 4..).step_by(CELL)) {
        line(format_args!("<text transform='matrix(0 -1 1 0 {x} {})'>{}</text>", top - 8, escaped(name(to))));
    }
    for (&from, y) in rows.iter().zip((top..).step_by(CELL)) {
        let base = y + CELL / 2 + 4;
        line(format_args!("<text x='{}' y='{base}' text-anchor='end'>{}</text>", left - 8, escaped(name(from))));
        for (&to, x) in columns.iter().zip((left..).step_by(CELL)) {
            let passage =
                passages.binary_search_by_key(&(from, to), |each| (each.from, each.to)).map(|at| passages[at]);
            let (cost, by_hand) = (passage.ok().map(|passage| passage.cost), is_by_hand(catalogue, from, to));
            let fill =
                SHADES.iter().find(|shade| cost.is_some_and(|cost| cost < shade.0)).map_or("#f1f1f1", |shade| shade.1);
            let (side, stroke) = (CELL - 2, if by_hand { "black" } else { "none" });
            line(format_args!(
                "<rect x='{x}' y='{y}' width='{side}' height='{side}' fill='{fill}' stroke='{stroke}'/>"
            ));
            if let Some(label) = cost.map(|cost| format!("{cost:.1}")).or(by_hand.then(|| "no".to_owned())) {
                line(format_args!("<text x='{}' y='{base}' text-anchor='middle'>{label}</text>", x + side / 2));
            }
        }
    }
    let mut x = 10;
    for (_, fill, meaning) in SHADES {
        line(format_args!("<rect x='{x}' y='{}' width='14' height='14' fill='{fill}'/>", bottom + 14));
        line(format_args!("<text x='{}' y='{}'>{meaning}</text>", x + 20, bottom + 26));
        x += 40 + LETTER * meaning.len();
    }
    line(format_args!("<text x='10' y='{}'>Empty: none was kept. Outlined: set by hand.</text>\n</svg>", bottom + 50));
    svg
}
