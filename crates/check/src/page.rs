//! The report: one HTML file that needs no other, and runs no script.

use glam::Vec2;
use walla_base::series::quantile;
use walla_crowd::Crowd;
use walla_scene::Set;

use crate::backdrop::backdrop;
use crate::maps::{DENSITY_COLORS, SPEED_COLORS, group_color, round_up};
use crate::plan::Plan;
use crate::{Fault, Quality, head_count};

pub(crate) const STYLE: &str = include_str!("page.css");
/// So many faults of each kind are marked on the plan.
const MARKED: usize = 3;

/// What a report tells beside the crowd's own figures.
pub struct Report<'a> {
    /// The shot's name.
    pub name: &'a str,
    /// Its set.
    pub set: Option<&'a Set>,
    /// The costs, gates and props: a label, and the corners in plan.
    pub regions: &'a [(String, Vec<Vec2>)],
    /// How many edits it has.
    pub edits: usize,
    /// Each motion that the library lacks, and the percentage of agents' steps in which it was made up for.
    pub lacks: &'a [(&'a str, f32)],
    /// The shot's warnings, as a terminal shows them.
    pub warnings: &'a [String],
}

/// Text as HTML and SVG have to have it. XML has no way at all to write most control characters.
pub fn escaped(text: &str) -> String {
    let is_barred = |letter: char| {
        letter.is_control() && !matches!(letter, '\n' | '\t') || matches!(letter, '\u{fffe}' | '\u{ffff}')
    };
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#39;")];
    entities.iter().fold(text.replace(is_barred, "\u{fffd}"), |text, (plain, entity)| text.replace(plain, entity))
}

/// Cells are text, and are escaped here.
fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>, otherwise: &str) -> String {
    let row = |cells: [String; N]| format!("<tr><td>{}</td></tr>", cells.map(|cell| escaped(&cell)).join("</td><td>"));
    let rows: String = rows.map(row).collect();
    if rows.is_empty() {
        return format!("<p>{otherwise}</p>");
    }
    format!("<table><tr><th>{}</th></tr>{rows}</table>", heads.join("</th><th>"))
}

impl Report<'_> {
    /// The whole page.
    pub fn html(&self, crowd: &Crowd, quality: &Quality) -> String {
        let (roster, plan, name) = (crowd.roster(), Plan::new(crowd), escaped(self.name));
        let kinds = [
            ("F", "Foot slip", "cm/s", &quality.worst_slips, "No planted foot slips faster than 10 cm/s."),
            ("O", "Overlap", "m apart", &quality.worst_overlaps, "No two agents come within 0.35 m."),
            ("S", "Stuck", "seconds", &quality.worst_stuck, "Nobody is held up for five seconds."),
            ("T", "Twins side by side", "seconds", &quality.worst_twins, "No neighbours who look alike are in step."),
        ];
        let (mut marks, mut worst) = (Vec::new(), String::new());
        for (letter, title, unit, faults, otherwise) in kinds {
            let labelled = || faults.iter().zip(1..).map(|(&fault, rank)| (format!("{letter}{rank}"), fault));
            marks.extend(labelled().take(MARKED));
            let row = |(label, fault): (String, Fault)| {
                let who: Vec<_> = fault.agents().map(|it| roster.name(it)).collect();
                [label, who.join(" and "), fault.frame.to_string(), format!("{:.2}", fault.amount)]
            };
            let table = table(["", "agent", "frame", unit], labelled().map(row), otherwise);
            worst += &format!("<section><h3>{title}</h3>{table}</section>");
        }
        let swatch = |(at, group): (usize, &walla_crowd::Group)| {
            format!(
                r#"<span><i style="background:{}"></i>{} ({})</span>"#,
                group_color(at),
                escaped(&group.name),
                group.agents.clone().filter(|&agent| crowd.is_ever_present(walla_crowd::AgentId(agent))).count()
            )
        };
        let band = |values: &[Option<f32>], least: f32| {
            round_up((quantile(values.iter().flatten().copied(), 0.99).unwrap_or(0.0) / 6.5).max(least))
        };
        let lacks = self.lacks.iter().map(|(motion, share)| [(*motion).to_owned(), format!("{share:.2}")]);
        let warnings: String = self.warnings.iter().map(|warning| format!("<pre>{}</pre>", escaped(warning))).collect();
        let parts = [
            r#"<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">"#.to_owned(),
            format!("<title>{name}: crowd check</title><style>{STYLE}</style></head><body><h1>{name}</h1>"),
            format!("<p>{} agents, frames {} to {}, with {} edits.</p>", head_count(crowd), roster.frames.first, roster.frames.last, self.edits),
            format!(r#"<div class="figures">{}</div>"#, figures(quality)),
            plan.definitions(self.set.map(|set| backdrop(set, plan.bounds))),
            format!("<h2>Paths</h2>{}", plan.paths(crowd, self.regions, &marks)),
            format!(r#"<p class="key">{}</p>"#, roster.groups.iter().enumerate().map(swatch).collect::<String>()),
            format!("<p>{} paths, each with a dot at its end. Dashed outlines are costs, gates and props. Point at any for its name.</p>", plan.paths.iter().filter(|path| !path.1.is_empty()).count()),
            r#"<div class="pair"><section><h2>Density</h2><p>The most agents a square metre at any moment.</p>"#.to_owned(),
            plan.bands("density", &plan.density, band(&plan.density, 0.01), DENSITY_COLORS),
            "</section><section><h2>Speed</h2><p>The mean, in metres a second.</p>".to_owned(),
            plan.bands("speed", &plan.speed, band(&plan.speed, 0.1), SPEED_COLORS),
            format!(r#"</section></div><h2>The worst agents and frames</h2><div class="pair">{worst}</div>"#),
            "<h2>Motions that the library lacks</h2>".to_owned(),
            table(["motion", "% of steps in which it was made up for"], lacks, "The clips did all that was asked of them."),
            if warnings.is_empty() { warnings } else { format!("<h2>Warnings</h2>{warnings}") },
            "</body></html>\n".to_owned(),
        ];
        parts.join("\n")
    }
}

fn figures(quality: &Quality) -> String {
    let all = [
        (quality.speed, "m/s median speed"),
        (quality.travel, "m median travel"),
        (quality.foot_slide, "cm/s median foot slip"),
        (quality.jolt, "m/s² jolt"),
        (quality.overlap, "% overlapping"),
        (quality.stuck, "% stuck"),
        (quality.twins, "% twins"),
    ];
    all.map(|(value, label)| format!("<div><b>{value:.2}</b>{label}</div>")).concat()
}
