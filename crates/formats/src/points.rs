//! Lists of points with attributes, as spreadsheets and 3D programs write them: CSV with commas, semicolons or tabs.

use std::path::Path;

use glam::Vec3;
use walla_base::{Diagnostic, Place, Result, files, limits};

use crate::text::{LARGEST_NUMBER, Source};

/// What the columns of a position may be called, before or after the axis's letter.
const POSITIONS: [&str; 7] = ["", "p", "pos", "position", "t", "translate", "location"];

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

/// Points in their file's own units and axes.
#[derive(Clone, Debug, PartialEq)]
pub struct PointList {
    /// At least one. An axis that has no column is 0.
    pub points: Vec<Vec3>,
    /// Which axes have one.
    pub axes: [bool; 3],
    /// The other columns.
    pub columns: Vec<Column>,
}

/// Reads a CSV file. With no line of headings, its first three columns are x, y and z.
pub fn read_points(path: &Path) -> Result<PointList> {
    let whole = files::read_text(path)?;
    let source = Source { path, text: &whole };
    let is_remark = |line: &&str| {
        line.trim().is_empty() || line.starts_with('#') || line.trim_start_matches('"').starts_with("sep=")
    };
    let text = &whole[whole.split_inclusive('\n').take_while(is_remark).map(str::len).sum()..];
    let first = text.lines().next().unwrap_or_default();
    let delimiter =
        [b'\t', b';', b',', b' '].into_iter().find(|&each| first.contains(char::from(each))).unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut rows = Vec::new();
    for row in reader.from_reader(text.as_bytes()).into_records() {
        let row = row.map_err(|error| Diagnostic::error(error.to_string()).at(Place::file(path)))?;
        let rest = text.get(row.position().map_or(0, |at| at.byte() as usize)..).unwrap_or_default();
        let line = rest.lines().find(|line| !line.is_empty()).unwrap_or(rest);
        // A cell such as #N/A is no remark.
        if line.starts_with("# ") {
            continue;
        }
        let cells = row.iter().filter(|cell| delimiter != b' ' || !cell.is_empty());
        // A space after a comma hides a cell's quotes from the reader.
        let cells: Vec<_> = cells
            .map(|cell| cell.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(cell).to_owned())
            .collect();
        rows.extend(cells.iter().any(|cell| !cell.is_empty()).then_some((line, cells)));
        limits::AGENTS.check(rows.len().saturating_sub(1) as u64).map_err(|error| error.or_at(&Place::file(path)))?;
    }
    let number = |cell: &str| {
        cell.replace(',', ".").replace('−', "-").parse::<f32>().ok().filter(|it| it.abs() <= LARGEST_NUMBER)
    };
    let has_headings = rows.first().is_some_and(|row| row.1.iter().take(3).all(|cell| number(cell).is_none()));
    let (heading_line, names) =
        if has_headings { rows.remove(0) } else { (first, ["x", "y", "z"].map(str::to_owned).into()) };
    if rows.is_empty() {
        return Err(Diagnostic::error("this file has no points").at(Place::file(path)).into());
    }
    let is_axis = |name: &str, axis: char| {
        let plain: String =
            name.split('(').next().unwrap_or(name).to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
        [plain.strip_suffix(axis), plain.strip_prefix(axis)].into_iter().flatten().any(|rest| POSITIONS.contains(&rest))
    };
    let axes = ['x', 'y', 'z'].map(|axis| names.iter().position(|name| is_axis(name, axis)));
    if axes.iter().flatten().count() < 2 {
        return Err(source.error(heading_line, "no columns are headed `x`, `y` and `z`").into());
    }
    let mut points = Vec::with_capacity(rows.len());
    for (line, cells) in &rows {
        if cells.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
            let error = source
                .error(line, format!("this line has {} cells, and there are {} headings", cells.len(), names.len()));
            return Err(error
                .hint("the first line names every column; put quotes round a cell that has a comma")
                .into());
        }
        let coordinate = |column: Option<usize>| {
            let Some(column) = column else { return Ok(0.0) };
            let cell = cells.get(column).map_or("", String::as_str);
            number(cell)
                .ok_or_else(|| source.error(line, format!("`{}` has to be a number, and is {cell:?}", names[column])))
        };
        points.push(Vec3::new(coordinate(axes[0])?, coordinate(axes[1])?, coordinate(axes[2])?));
    }
    let column = |(at, name): (usize, &String)| {
        let cells = || rows.iter().map(|row| row.1.get(at).map_or("", String::as_str));
        let truth =
            |cell: &str| ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word)).map(|at| at as f32);
        let numbers =
            cells().map(|cell| if cell.is_empty() { Some(f32::NAN) } else { number(cell).or_else(|| truth(cell)) });
        if let Some(values) = numbers.collect() {
            return Column { name: name.clone(), values, texts: Vec::new() };
        }
        let mut texts: Vec<_> = cells().filter(|cell| !cell.is_empty()).collect();
        texts.sort_unstable();
        texts.dedup();
        let values = cells().map(|cell| texts.binary_search(&cell).map_or(f32::NAN, |at| at as f32)).collect();
        Column { name: name.clone(), values, texts: texts.into_iter().map(str::to_owned).collect() }
    };
    let others = names.iter().enumerate().filter(|(at, name)| !axes.contains(&Some(*at)) && !name.is_empty());
    Ok(PointList { points, axes: axes.map(|axis| axis.is_some()), columns: others.map(column).collect() })
}
