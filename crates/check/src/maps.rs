//! Draws a plan as SVG. +X is to the right, and +Z is down.

use glam::Vec2;
use walla_base::math::plan;
use walla_crowd::Crowd;

use crate::Fault;
use crate::page::escaped;
use crate::plan::Plan;

/// Units along a map's width.
const WIDTH: f32 = 1000.0;
const GROUP_COLORS: [&str; 8] =
    ["#1f6fb2", "#d9730d", "#2e8b57", "#8e44ad", "#b8860b", "#0e9aa7", "#c2487c", "#555555"];
/// From the least to the most.
pub(crate) const DENSITY_COLORS: [&str; 6] = ["#fde9a9", "#fbc56b", "#f5933f", "#e05a2b", "#b1232a", "#650d24"];
pub(crate) const SPEED_COLORS: [&str; 6] = ["#3b1a63", "#3a4f94", "#2a82a0", "#2fae8b", "#88cf5a", "#ecdf3a"];

/// The shapes that every map has under its own.
const SHARED: &str = "set";

pub(crate) fn group_color(group: usize) -> &'static str {
    GROUP_COLORS[group % GROUP_COLORS.len()]
}

/// The least of a few round numbers that is at least `value`.
pub(crate) fn round_up(value: f32) -> f32 {
    let steps = (-3..7).flat_map(|power| [1.0, 2.0, 2.5, 5.0].map(|digit| digit * 10f32.powi(power)));
    steps.into_iter().find(|&step| step >= value).unwrap_or(value)
}

impl Plan {
    fn scale(&self) -> f32 {
        WIDTH / self.bounds.size().x
    }

    fn on_map(&self, point: Vec2) -> Vec2 {
        (point - plan(self.bounds.min)) * self.scale()
    }

    /// What is defined once for all of a page's maps. `backdrop` is a PNG in base 64.
    pub fn definitions(&self, backdrop: Option<String>) -> String {
        let height = self.bounds.size().z * self.scale();
        let image = backdrop.map_or(format!(r##"<rect width="{WIDTH}" height="{height:.1}" fill="#eee"/>"##), |png| {
            format!(r#"<image width="{WIDTH}" height="{height:.1}" preserveAspectRatio="none" href="data:image/png;base64,{png}"/>"#)
        });
        format!(
            r#"<svg width="0" height="0" style="position:absolute"><defs><g id="{SHARED}">{image}</g></defs></svg>"#
        )
    }

    fn map(&self, label: &str, shapes: &str) -> String {
        let (height, metres) = (self.bounds.size().z * self.scale(), round_up(self.bounds.size().x / 12.0));
        let (bar, y) = (metres * self.scale(), height - 14.0);
        format!(
            r##"<svg class="map" role="img" aria-label="{label}" viewBox="0 0 {WIDTH} {height:.1}"><use href="#{SHARED}"/>{shapes}<path d="M14 {y:.1}h{bar:.1}" stroke="#000" stroke-width="3"/><text x="14" y="{:.1}" font-size="18">{metres} m</text></svg>"##,
            y - 8.0
        )
    }

    /// Each path, with a dot at its end, and a mark for each fault.
    pub fn paths(&self, crowd: &Crowd, regions: &[(String, Vec<Vec2>)], marks: &[(String, Fault)]) -> String {
        let (roster, mut shapes) = (crowd.roster(), String::new());
        let listed = |points: &[Vec2]| points.iter().map(|at| format!("{:.1},{:.1} ", at.x, at.y)).collect::<String>();
        for (label, corners) in regions {
            let corners = listed(&corners.iter().map(|&corner| self.on_map(corner)).collect::<Vec<_>>());
            shapes +=
                &format!(r#"<polygon class="region" points="{corners}"><title>{}</title></polygon>"#, escaped(label));
        }
        for (agent, points) in &self.paths {
            let mut points: Vec<_> = points.iter().map(|&point| self.on_map(point)).collect();
            points.dedup_by(|next, kept| next.distance(*kept) < 3.0);
            let Some(Vec2 { x, y }) = points.last() else { continue };
            let color = group_color(roster.groups.partition_point(|group| group.agents.end <= agent.0));
            shapes += &format!(
                r#"<g class="path" stroke="{color}"><title>{}</title><polyline points="{}"/><circle cx="{x:.1}" cy="{y:.1}" r="2.2" fill="{color}"/></g>"#,
                escaped(&roster.name(*agent)),
                listed(&points)
            );
        }
        for (label, fault) in marks {
            let Vec2 { x, y } =
                self.on_map(plan(crowd.root(fault.agent, roster.clock.rate.time(fault.frame.into())).as_vec3()));
            shapes += &format!(
                r#"<g class="mark"><title>{} at frame {}</title><circle cx="{x:.1}" cy="{y:.1}" r="11"/><text x="{x:.1}" y="{:.1}">{label}</text></g>"#,
                escaped(&roster.name(fault.agent)),
                fault.frame,
                y + 4.0
            );
        }
        self.map("paths", &shapes)
    }

    /// A value for each square in bands of `step`, and the key to those.
    pub fn bands(&self, label: &str, values: &[Option<f32>], step: f32, colors: [&str; 6]) -> String {
        let (mut outlines, side) = (colors.map(|_| String::new()), self.side * self.scale());
        for (at, value) in (0..).zip(values).filter_map(|(at, value): (i32, _)| Some((at, (*value)?))) {
            let [x, y] = [at % self.size.x, at / self.size.x].map(|squares| squares as f32 * side);
            outlines[((value / step) as usize).min(colors.len() - 1)] +=
                &format!("M{x:.1} {y:.1}h{side:.1}v{side:.1}h-{side:.1}z");
        }
        let band = |(color, outline)| format!(r#"<path fill="{color}" shape-rendering="crispEdges" d="{outline}"/>"#);
        let key = |(at, color): (u8, &str)| {
            format!(r#"<span><i style="background:{color}"></i>{}+</span>"#, (f32::from(at) * step * 1e3).round() / 1e3)
        };
        let (shapes, keys): (String, String) =
            (colors.iter().zip(&outlines).map(band).collect(), (0..).zip(colors).map(key).collect());
        format!(r#"{}<p class="key">{keys}</p>"#, self.map(label, &shapes))
    }
}
