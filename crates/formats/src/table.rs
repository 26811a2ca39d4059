//! The rows of a CSV file, whatever parts its cells and whatever stands above them.

use walla_base::{Result, limits};

use crate::text::Source;

/// A table begins within so many lines.
const TITLE_LINES: usize = 100;

/// A row that is not empty.
pub(crate) struct Row<'a> {
    /// Its first line.
    pub line: &'a str,
    pub cells: Vec<String>,
}

impl Row<'_> {
    /// A row may stop before its last cells.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

/// Where a table begins, and what parts its cells.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub at: usize,
    pub delimiter: u8,
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::StringRecord> {
    let reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // Text in memory, in rows of any length, gives no errors.
    reader.into_records().flatten()
}

fn cells(record: &csv::StringRecord, delimiter: u8) -> Vec<String> {
    let all = record
        .iter()
        .map(|cell| cell.trim().trim_end_matches('\0'))
        .filter(|cell| delimiter != b' ' || !cell.is_empty());
    // A space after a comma hides a cell's quotes from the reader.
    all.map(|cell| cell.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(cell).to_owned()).collect()
}

/// The first line whose cells are of some kind. Spaces part them only if nothing else does on any line, since a title
/// has those between its words.
pub(crate) fn find(text: &str, is_wanted: impl Fn(&[String]) -> bool) -> Option<Start> {
    let parted_by = |delimiters: &[u8]| {
        text.lines().take(TITLE_LINES).find_map(|line| {
            let at = line.as_ptr().addr() - text.as_ptr().addr();
            let fits = |&delimiter: &u8| {
                let first = || records(&text[at..], delimiter).next();
                line.as_bytes().contains(&delimiter)
                    && first().is_some_and(|record| is_wanted(&cells(&record, delimiter)))
            };
            delimiters.iter().copied().find(fits).map(|delimiter| Start { at, delimiter })
        })
    };
    parted_by(b"\t;,|").or_else(|| parted_by(b" "))
}

/// The rows from there on, but for remarks.
pub(crate) fn rows(source: Source<'_>, Start { at, delimiter }: Start) -> Result<Vec<Row<'_>>> {
    let (text, mut rows) = (&source.text[at..], Vec::new());
    for record in records(text, delimiter) {
        let rest = text.get(record.position().map_or(0, |at| at.byte() as usize)..).unwrap_or_default();
        let line = rest.lines().find(|line| !line.is_empty()).unwrap_or(rest);
        // A quote that is left open would take in the rows after it.
        let is_closed = |cell: &str| rest.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
        if !record.iter().filter(|cell| cell.contains('\n')).all(is_closed) {
            let error = source.error(line, "a quote on this line is never closed");
            return Err(error.hint("close it; a quote inside a cell is written twice").into());
        }
        let cells = cells(&record, delimiter);
        // A cell such as #N/A is no remark.
        if (rows.is_empty() || !line.starts_with("# ")) && cells.iter().any(|cell| !cell.is_empty()) {
            limits::AGENTS.check(rows.len() as u64)?;
            rows.push(Row { line, cells });
        }
    }
    Ok(rows)
}
