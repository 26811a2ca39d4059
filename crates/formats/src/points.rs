//! Lists of points with attributes, as spreadsheets and 3D programs write them in CSV.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use glam::Vec3;
use walla_base::{Diagnostic, Diagnostics, Place, Result, Space, files};

use crate::decimal::{Cell, Marks};
use crate::sound::LARGEST_NUMBER;
use crate::table::{self, Row};
use crate::text::Source;

/// What the columns of a position may be called, before or after the axis's letter.
const POSITIONS: [&str; 11] =
    ["", "p", "pos", "position", "t", "translate", "translation", "loc", "location", "coord", "coordinate"];
/// Among numbers, these stand for an empty cell.
const BLANKS: [&str; 7] = ["", "-", "#n/a", "n/a", "na", "nan", "null"];
/// What a spreadsheet's last row is called, if it adds up the others.
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// A column that is no part of a point's position.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its heading.
    pub name: String,
    /// For each point, a number or an index into `texts`. NaN where the cell is empty.
    pub values: Vec<f32>,
    /// Its different texts, unless every cell is a number.
    pub texts: Vec<String>,
}

/// Points in their file's own axes.
#[derive(Clone, Debug, PartialEq)]
pub struct PointList {
    /// At least one. An axis that has no column is 0.
    pub points: Vec<Vec3>,
    /// Which axes have one.
    pub axes: [bool; 3],
    /// Each point's `heading` in radians, if there is such a column. NaN where the cell is empty.
    pub headings: Option<Vec<f32>>,
    /// The other columns.
    pub columns: Vec<Column>,
}

/// A column's name in small letters and digits alone, and the unit after it, as in `Pos X (cm)`.
fn named(heading: &str) -> (String, String) {
    let plain = |text: &str| text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    match heading.trim_end_matches([')', ']']).rsplit_once(['(', '[']) {
        Some((name, unit)) if !["x", "y", "z"].contains(&&*plain(unit)) => (plain(name), plain(unit)),
        _ => (plain(heading), String::new()),
    }
}

/// The column of each axis: that with the plainest name, if several could be it.
fn axes_of(names: &[String]) -> [Option<usize>; 3] {
    ['x', 'y', 'z'].map(|axis| {
        let rank = |name: &String| {
            let name = named(name).0;
            let rest = name.strip_suffix(axis).or(name.strip_prefix(axis))?;
            POSITIONS.iter().position(|&known| known == rest)
        };
        names.iter().enumerate().filter_map(|(at, name)| Some((rank(name)?, at))).min().map(|best| best.1)
    })
}

/// A file's rows under their headings.
struct Sheet<'a> {
    source: Source<'a>,
    head: Row<'a>,
    rows: Vec<Row<'a>>,
    marks: Marks,
}

/// Reads a CSV file, in units of some length unless its headings name others. With no headings, its columns are x, y and z.
pub fn read_points(path: &Path, metres_per_unit: f64, diagnostics: &mut Diagnostics) -> Result<PointList> {
    let text = &files::read_text(path)?;
    let read = Sheet::new(Source { path, text }).and_then(|sheet| sheet.points(metres_per_unit));
    let list = read.map_err(|error| error.or_at(&Place::file(path)))?;
    diagnostics.extend(list.columns.iter().filter_map(Column::misspelling).map(|own| own.at(Place::file(path))));
    Ok(list)
}

impl Column {
    /// A warning if two of its texts differ only in their letter case, their spaces or a full stop.
    fn misspelling(&self) -> Option<Diagnostic> {
        let mut seen = HashMap::new();
        let key = |text: &str| text.trim_end_matches('.').to_lowercase().split_whitespace().collect::<String>();
        let (one, other) = self.texts.iter().find_map(|text| Some((seen.insert(key(text), text)?, text)))?;
        let cause = format!("`{}` has both {one:?} and {other:?}, which are different texts", self.name);
        Some(Diagnostic::warning(cause).hint("spell them alike if they are meant as one"))
    }
}

impl<'a> Sheet<'a> {
    fn new(source: Source<'a>) -> Result<Self> {
        if source.text.starts_with("PK\x03\x04") {
            return Err(Diagnostic::error("this is a workbook, and not text").hint("save its sheet as CSV").into());
        }
        let is_number = |cell: &str| Cell::of(cell) != Cell::Text;
        let is_head = |cells: &[String]| axes_of(cells).iter().flatten().count() >= 2;
        let bare = || table::find(source.text, |cells| cells.len() >= 3 && cells[..3].iter().all(|it| is_number(it)));
        let no_axes = |line: &str| source.error(line, "no columns are headed `x`, `y` and `z`");
        let headed = table::find(source.text, is_head);
        let Some(start) = headed.or_else(bare) else {
            let first = source.text.lines().find(|line| !line.trim().is_empty());
            return Err(first.map_or(Diagnostic::error("this file has no points"), no_axes).into());
        };
        let mut rows = table::rows(source, start)?;
        let head = if headed.is_some() {
            rows.remove(0)
        } else {
            // What stands above is a title only if it is neither a damaged row nor headings, which could be in any order.
            for line in source.text[..start.at].lines().filter(|line| !line.starts_with("# ")) {
                let cells = || line.split(char::from(start.delimiter)).map(|cell| cell.trim().trim_matches('"'));
                if cells().filter(|cell| is_number(cell)).count() >= 2 {
                    return Err(source.error(line, "this line does not begin with three numbers").into());
                } else if cells().filter(|cell| !cell.is_empty()).count() >= 3 {
                    return Err(no_axes(line).into());
                }
            }
            Row { line: "", cells: ["x", "y", "z"].map(str::to_owned).into() }
        };
        let cells = rows.iter().flat_map(|row| &row.cells).map(String::as_str);
        let marks = Marks::shown(cells, if start.delimiter == b';' { ',' } else { '.' });
        let sheet = Self { source, head, rows, marks };
        sheet.check().map(|()| sheet)
    }

    fn check(&self) -> Result<()> {
        let (names, mut seen) = (&self.head.cells, HashSet::new());
        let last = self.rows.last().ok_or_else(|| Diagnostic::error("this file has no points"))?;
        if let Some(name) = names.iter().find(|name| !name.is_empty() && !seen.insert(name.to_lowercase())) {
            let error = self.source.error(self.head.line, format!("two columns are headed `{name}`"));
            return Err(error.hint("rename one, or delete it").into());
        }
        if let Some(row) = self.rows.iter().find(|row| row.cells.iter().skip(names.len()).any(|cell| !cell.is_empty()))
        {
            let cause = format!("this line has {} cells, and there are {} headings", row.cells.len(), names.len());
            let hint = "the headings name every column; put quotes round a cell that has a comma";
            return Err(self.source.error(row.line, cause).hint(hint).into());
        }
        if last.cells.iter().any(|cell| TOTALS.contains(&cell.trim_end_matches(':').to_lowercase().as_str())) {
            let error = self.source.error(last.line, "this line looks like a total, and would become an agent");
            return Err(error.hint("delete it, or begin it with `# `").into());
        }
        Ok(())
    }

    /// None if it is text.
    fn number(&self, row: &Row, cell: &str) -> Result<Option<f32>> {
        let read = self.marks.number(cell).map_err(|(cause, hint)| self.source.error(row.line, cause).hint(hint))?;
        Ok(read.map(|number| number as f32).filter(|number| number.abs() <= LARGEST_NUMBER))
    }

    /// A column that has to be of numbers, times what `scale` gives for its unit.
    fn measures(&self, column: usize, may_lack: bool, scale: impl Fn(&str) -> Option<f64>) -> Result<Vec<f32>> {
        let name = &self.head.cells[column];
        let unknown = || self.source.error(self.head.line, format!("Walla does not know the unit of `{name}`"));
        let scale = scale(&named(name).1)
            .ok_or_else(|| unknown().hint("write (m), (cm), (mm), (in), (ft), (deg), (rad) or none"))?;
        let measure = |row: &Row| match (self.number(row, row.cell(column).trim_end_matches('°'))?, row.cell(column)) {
            (Some(number), _) => Ok((f64::from(number) * scale) as f32),
            (None, "") if may_lack => Ok(f32::NAN),
            (None, cell) => {
                Err(self.source.error(row.line, format!("`{name}` has to be a number, and is {cell:?}")).into())
            }
        };
        self.rows.iter().map(measure).collect()
    }

    fn attribute(&self, column: usize) -> Result<Column> {
        let (name, cells) = (self.head.cells[column].clone(), || self.rows.iter().map(|row| row.cell(column)));
        let word = |cell: &str| {
            let is = |word: &&str| cell.eq_ignore_ascii_case(word);
            ["false", "true"].iter().position(is).map(|at| at as f32).or(BLANKS.iter().any(is).then_some(f32::NAN))
        };
        let is_number = |cell: &str| Cell::of(cell) != Cell::Text || word(cell).is_some();
        if cells().all(is_number) && cells().any(|cell| !word(cell).is_some_and(f32::is_nan)) {
            let value = |row: &Row| Ok(self.number(row, row.cell(column))?.or_else(|| word(row.cell(column))));
            if let Some(values) = self.rows.iter().map(value).collect::<Result<_>>()? {
                return Ok(Column { name, values, texts: Vec::new() });
            }
        }
        let mut texts: Vec<_> = cells().filter(|cell| !cell.is_empty()).collect();
        texts.sort_unstable();
        texts.dedup();
        let values = cells().map(|cell| texts.binary_search(&cell).map_or(f32::NAN, |at| at as f32)).collect();
        Ok(Column { name, values, texts: texts.into_iter().map(str::to_owned).collect() })
    }

    fn points(&self, metres_per_unit: f64) -> Result<PointList> {
        let (names, mut points) = (&self.head.cells, vec![Vec3::ZERO; self.rows.len()]);
        let (axes, heading) = (axes_of(names), names.iter().position(|name| named(name).0 == "heading"));
        let length =
            |unit: &str| if unit.is_empty() { Some(1.0) } else { Some(Space::unit_named(unit)? / metres_per_unit) };
        for (axis, column) in axes.into_iter().enumerate().filter_map(|(axis, column)| Some((axis, column?))) {
            points.iter_mut().zip(self.measures(column, false, length)?).for_each(|(point, own)| point[axis] = own);
        }
        let angle = |unit: &str| match unit {
            "" | "deg" | "degrees" => Some(1f64.to_radians()),
            "rad" | "radians" => Some(1.0),
            _ => None,
        };
        let headings = heading.map(|column| self.measures(column, true, angle)).transpose()?;
        let others =
            (0..names.len()).filter(|&at| !axes.contains(&Some(at)) && heading != Some(at) && !names[at].is_empty());
        let columns = others.map(|column| self.attribute(column)).collect::<Result<_>>()?;
        Ok(PointList { points, axes: axes.map(|axis| axis.is_some()), headings, columns })
    }
}
