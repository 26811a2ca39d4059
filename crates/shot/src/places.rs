//! Where a group starts.

use std::sync::Arc;

use glam::Vec3;
use walla_base::math::{heading_of, plan};
use walla_base::{Axis, limits};
use walla_geom::{Aabb, Region, Shape};
use walla_sim::{AttributePlan, Figure, Layout, Map, Mark, Origin, Ranks, Rows, Seats};

use crate::file::{GroupTable, PlaceTable};
use crate::regions::ShapeKeys;
use crate::resolver::Resolver;
use crate::values::{At, Maybe, Point};

/// Each agent's room in a group that has no place. Square metres.
const EASY_AREA: f32 = 2.0;
/// From seat to seat, and from row to row. Metres.
const ROW_GAPS: (f32, f32) = (0.55, 0.85);
const FIGURES: [&str; 5] = ["block", "line", "file", "wedge", "ring"];

/// A layout, and the attributes that come with it.
pub(crate) type Placed = (Layout, Vec<AttributePlan>);

impl Resolver<'_> {
    /// `count` is the group's, if it states one.
    pub fn layout(&mut self, group: &At<GroupTable>, count: Option<u32>, facing: Option<Vec3>) -> Placed {
        let half = Vec3::new(0.5, 0.0, 0.5) * (count.unwrap_or(1).saturating_sub(1) as f32 * EASY_AREA).sqrt();
        let usual = Layout::Scatter { shape: Shape::Box([-half, half]), density: None, heights: Region::ALL_FLOORS };
        let placed = group.place.as_ref().map(|table| self.placed(table, count, facing));
        self.lacks_words |= matches!(placed, Some(None)) && !self.is_sound();
        placed.flatten().unwrap_or((usual, Vec::new()))
    }

    fn placed(&mut self, table: &At<PlaceTable>, count: Option<u32>, facing: Option<Vec3>) -> Option<Placed> {
        let PlaceTable { r#box: corners, disc, radius, polygon, curve, width, .. } = &table.value;
        let own = self.shape(&ShapeKeys { corners, disc, radius, polygon, curve, width }, &table.span);
        let has_own = corners.is_some() || disc.is_some() || polygon.is_some() || curve.is_some();
        let kinds = [
            has_own && table.seats.is_none(),
            table.region.is_some() && table.seats.is_none(),
            table.points.is_some(),
            table.seats.is_some(),
            table.formation.is_some(),
        ];
        let cause = "a place has one shape or `region`, or else `points`, `seats` or `formation`";
        self.require(kinds.iter().filter(|&&given| given).count() <= 1, &table.span, cause)?;
        let region = table.region.as_ref().filter(|_| own.is_none()).and_then(|name| self.named_region(name));
        let heights = region.as_ref().map_or(Region::ALL_FLOORS, |region| region.heights);
        let shape = own.or(region.map(|region| region.shape));
        let (in_rows, in_ranks, is_line) =
            (table.rows.is_some(), table.formation.is_some(), curve.is_some() && width.is_none());
        let is_exact = in_ranks || is_line || table.points.is_some();
        self.goes_with(
            &table.density,
            "`density` goes with a shape that has an area",
            (has_own || table.region.is_some()) && !is_line && table.seats.is_none(),
        );
        self.goes_with(&table.rows, "`rows` go with a `curve` that has no `width`", is_line);
        self.goes_with(&table.rise, "`rise` goes with `rows`", in_rows);
        self.goes_with(&table.row_spacing, "`row_spacing` goes with `rows` or `formation`", in_rows || in_ranks);
        self.goes_with(&table.spacing, "`points` are exact places, and have no `spacing`", table.points.is_none());
        self.goes_with(&table.at, "`at` goes with `formation`", in_ranks);
        self.goes_with(&table.columns, "`columns` goes with `formation`", in_ranks);
        self.goes_with(
            &table.jitter,
            "`jitter` goes with `points`, `formation` or a `curve` that has no `width`",
            is_exact,
        );
        let jitter = self.length(&table.jitter, "jitter", 0.0..=100.0).unwrap_or(0.0);
        let row_spacing = self.length(&table.row_spacing, "row_spacing", 0.05..=100.0);

        let layout = if let Some(file) = &table.points {
            return self.points(file, count, jitter);
        } else if let Some(objects) = &table.seats {
            Layout::Seats(Seats {
                objects: objects.value.clone(),
                place: self.sources.place(&objects.span),
                within: shape,
                found: Vec::new(),
            })
        } else if let Some(figure) = &table.formation {
            let at = table.at.as_ref().map_or(Vec3::ZERO, |at| self.point(at.value, &at.span));
            Layout::Formation { at, ranks: Ranks { row_spacing, ..self.ranks(figure, &table.columns)? }, jitter }
        } else {
            match shape? {
                Shape::Strip(front, _) if in_rows => {
                    let across = self.length(&table.spacing, "spacing", 0.05..=100.0).unwrap_or(ROW_GAPS.0);
                    let gaps = Vec3::new(
                        across,
                        row_spacing.unwrap_or(ROW_GAPS.1),
                        self.length(&table.rise, "rise", -100.0..=100.0).unwrap_or(0.0),
                    );
                    let rows = Rows { front, count: self.number(&table.rows, "rows", 1..=1000)?, gaps };
                    let (marks, seats): (Vec<_>, Vec<_>) =
                        rows.marks(facing, limits::AGENTS.most as usize).into_iter().unzip();
                    let listed = |(axis, name): (usize, &str)| {
                        let origin = Origin::Listed(seats.iter().map(|seat| seat[axis] as f32).collect());
                        AttributePlan { name: name.to_owned(), texts: Vec::new(), origin }
                    };
                    return Some((
                        Layout::Marks { marks, jitter },
                        ["row", "column"].into_iter().enumerate().map(listed).collect(),
                    ));
                }
                Shape::Strip(path, _) if is_line => {
                    let spacing = self.length(&table.spacing, "spacing", 0.05..=100.0);
                    let count = count.or(spacing.map(|spacing| (path.length() / spacing) as u32 + 1)).unwrap_or(1);
                    let gap = spacing
                        .unwrap_or(path.length() / (count - u32::from(!path.is_closed()).min(count)).max(1) as f32);
                    let fit =
                        if spacing.is_some() { count.min((path.length() / gap + 0.01) as u32 + 1) } else { count };
                    let marks =
                        (0..fit).map(|at| Mark { position: path.at(at as f32 * gap), heading: None, seat: 0.0 });
                    Layout::Marks { marks: marks.collect(), jitter }
                }
                shape => Layout::Scatter {
                    density: table.density.as_ref().and_then(|file| self.density(file, shape.bounds())),
                    shape,
                    heights,
                },
            }
        };
        Some((layout, Vec::new()))
    }

    pub fn ranks(&mut self, figure: &At<String>, columns: &Maybe<u32>) -> Option<Ranks> {
        let columns = self.number(columns, "columns", 1..=limits::AGENTS.most as u32);
        let (figure, columns) = match FIGURES[self.one_of(figure, "formation", &FIGURES.map(str::to_owned))?] {
            "line" => (Figure::Block, columns.or(Some(u32::MAX))),
            "file" => (Figure::Block, columns.or(Some(1))),
            "wedge" => (Figure::Wedge, columns),
            "ring" => (Figure::Ring, columns),
            _ => (Figure::Block, columns),
        };
        Some(Ranks { figure, columns, row_spacing: None })
    }

    /// A grey image that lies over a box.
    pub fn map(&mut self, file: &At<String>, over: Aabb) -> Option<Map> {
        let path = self.image(file)?;
        let image = self.diagnostics.keep(walla_formats::read_grey(&path))?;
        self.inputs.update(&image.size.x.to_le_bytes());
        image.values.chunks(1 << 12).for_each(|some| {
            self.inputs.update(&some.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
        });
        Some(Map { values: Arc::new(image.values), width: image.size.x as usize, over })
    }

    fn density(&mut self, file: &At<String>, over: Aabb) -> Option<Map> {
        let map = self.map(file, over)?;
        let brightest = map.values.iter().copied().fold(0.0, f32::max);
        self.require(brightest > 0.0, &file.span, "this image is black all over, so it leaves nowhere to stand")?;
        Some(Map { values: Arc::new(map.values.iter().map(|value| value / brightest).collect()), ..map })
    }

    fn points(&mut self, file: &At<String>, count: Option<u32>, jitter: f32) -> Option<Placed> {
        let path = self.image(file)?;
        let list = walla_formats::read_points(&path, self.space.metres_per_unit, self.diagnostics);
        let list = self.diagnostics.keep(list)?;
        self.inputs.update(format!("{list:?}").as_bytes());
        // Two columns are a plan, whatever they are called.
        let is_plan = list.axes == [true, self.space.up == Axis::Y, self.space.up != Axis::Y];
        let mark = |(at, point): (usize, &Vec3)| {
            let typed = if is_plan { [point.x, point.z, point.y] } else { point.to_array() };
            let heading = list.headings.as_ref().map(|all| all[at]).filter(|heading| heading.is_finite());
            let heading = heading.map(|heading| heading_of(plan(glam::Quat::from_rotation_y(heading) * Vec3::Z)));
            Mark { position: self.point(Point::Plain(typed), &file.span), heading, seat: 0.0 }
        };
        let marks =
            list.points.iter().take(count.map_or(usize::MAX, |count| count as usize)).enumerate().map(mark).collect();
        let attribute = |column: walla_formats::Column| {
            let name = column.name.replace(|c: char| !c.is_alphanumeric(), "_");
            AttributePlan { name, texts: column.texts, origin: Origin::Listed(column.values) }
        };
        Some((Layout::Marks { marks, jitter }, list.columns.into_iter().map(attribute).collect()))
    }
}
