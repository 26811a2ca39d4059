//! Errors and warnings as data: a place, a cause and a hint.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// A longer line is cut to a window around the fault, so that one row of a take cannot flood a terminal.
const EXCERPT_CHARS: usize = 140;

/// The result of anything that reads a user's input.
pub type Result<T> = std::result::Result<T, Error>;

/// Whether work can go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The work stops.
    Error,
    /// The work goes on, but the user should know.
    Warning,
}

/// The line of text that holds a fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// The line, or the part of it around the fault.
    pub text: String,
    /// The characters of `text` that are at fault.
    pub marked: Range<usize>,
}

/// Where a fault is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The file, as the user named it.
    pub file: String,
    /// The line, in a text file.
    pub excerpt: Option<Excerpt>,
    /// The part, in a file without lines: `accessor 12`, `byte 4096`.
    pub within: Option<String>,
}

impl Place {
    /// A whole file.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self { file: path.as_ref().display().to_string(), ..Self::default() }
    }

    /// A named part of a file.
    pub fn within(path: impl AsRef<Path>, part: impl Into<String>) -> Self {
        Self { within: Some(part.into()), ..Self::file(path) }
    }

    /// The bytes `span` of a file's `text`. Only the span's first line is kept.
    pub fn in_text(path: impl AsRef<Path>, text: &str, span: Range<usize>) -> Self {
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |at| start + at);
        let end = text.floor_char_boundary(span.end.clamp(start, line_end));
        let before = text[line_start..start].chars().count();
        let skipped = before.saturating_sub(EXCERPT_CHARS * 3 / 4);
        let shown = text[line_start..line_end].chars().skip(skipped).take(EXCERPT_CHARS);
        let from = before - skipped;
        let excerpt = Excerpt {
            line: text[..line_start].bytes().filter(|&byte| byte == b'\n').count() + 1,
            column: before + 1,
            text: shown.map(|c| if c.is_control() { ' ' } else { c }).collect(),
            marked: from..(from + text[start..end].chars().count().max(1)).min(EXCERPT_CHARS),
        };
        Self { excerpt: Some(excerpt), ..Self::file(path) }
    }
}

/// One thing that a user should know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Whether work can go on.
    pub severity: Severity,
    /// What is wrong.
    pub cause: String,
    /// Where.
    pub place: Option<Box<Place>>,
    /// What to do about it.
    pub hint: Option<String>,
    /// How often it came up.
    pub count: usize,
}

impl Diagnostic {
    /// A fault that stops the work.
    pub fn error(cause: impl Into<String>) -> Self {
        Self { severity: Severity::Error, cause: cause.into(), place: None, hint: None, count: 1 }
    }

    /// A fault that was worked around.
    pub fn warning(cause: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(cause) }
    }

    /// A failure of the file system, such as `Diagnostic::io("read", path, &error)`.
    pub fn io(verb: &str, path: impl Into<PathBuf>, error: &std::io::Error) -> Self {
        Self::error(format!("cannot {verb} this file: {error}")).at(Place::file(path.into()))
    }

    /// Says where.
    #[must_use]
    pub fn at(self, place: Place) -> Self {
        Self { place: Some(Box::new(place)), ..self }
    }

    /// Says what to do.
    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(f, "{label}: {}", self.cause)?;
        if self.count > 1 {
            write!(f, " ({} times)", self.count)?;
        }
        match self.place.as_deref() {
            Some(Place { file, excerpt: Some(Excerpt { line, column, text, marked }), .. }) => {
                let margin = " ".repeat(line.to_string().len());
                write!(f, "\n{margin} ┌─ {file}:{line}:{column}\n{line} │ {text}")?;
                write!(f, "\n{margin} │ {}{}", " ".repeat(marked.start), "^".repeat(marked.len()))?;
            }
            Some(Place { file, within: Some(part), .. }) => write!(f, "\n  ┌─ {file}, {part}")?,
            Some(Place { file, .. }) => write!(f, "\n  ┌─ {file}")?,
            None => {}
        }
        self.hint.iter().try_for_each(|hint| write!(f, "\nhelp: {hint}"))
    }
}

/// The diagnostics of a piece of work, in order, with repeats merged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Adds one. The same cause in the same file only raises the count of the first.
    pub fn push(&mut self, new: Diagnostic) {
        let file = |d: &Diagnostic| d.place.as_ref().map(|place| place.file.clone());
        match self.0.iter_mut().find(|old| old.cause == new.cause && file(old) == file(&new)) {
            Some(old) => old.count += new.count,
            None => self.0.push(new),
        }
    }

    /// Takes the value, or keeps the error for later, so that a batch reports all of its bad files.
    pub fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.extend(error.0)).ok()
    }

    /// Fails with the errors gathered so far, if there are any. Warnings stay here.
    pub fn stop_on_errors(&mut self) -> Result<()> {
        let errors: Vec<_> = self.0.extract_if(.., |d| d.severity == Severity::Error).collect();
        if errors.is_empty() { Ok(()) } else { Err(Error(Self(errors))) }
    }

    /// Gives `place` to every diagnostic that has none.
    #[must_use]
    pub fn or_at(mut self, place: &Place) -> Self {
        for diagnostic in &mut self.0 {
            diagnostic.place.get_or_insert_with(|| Box::new(place.clone()));
        }
        self
    }
}

impl std::ops::Deref for Diagnostics {
    type Target = [Diagnostic];
    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;
    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, all: I) {
        all.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }
}

/// Why work stopped: one fault or several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Diagnostics);

impl Error {
    /// Every fault.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    /// Gives `place` to every fault that has none.
    #[must_use]
    pub fn or_at(self, place: &Place) -> Self {
        Self(self.0.or_at(place))
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(Diagnostics(vec![diagnostic]))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts: Vec<_> = self.0.iter().map(Diagnostic::to_string).collect();
        f.write_str(&texts.join("\n\n"))
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_is_underlined_by_characters_not_bytes() {
        let text = "a = 1\r\nné = \"wav\"\r\n";
        let at = text.find('"').unwrap();
        let shown = Diagnostic::error("no such clip").at(Place::in_text("s.toml", text, at..at + 5)).hint("try wave");
        let wanted = "error: no such clip\n  ┌─ s.toml:2:6\n2 │ né = \"wav\"\n  │      ^^^^^\nhelp: try wave";
        assert_eq!(shown.to_string(), wanted);
    }

    #[test]
    fn a_fault_far_along_a_line_is_still_shown() {
        let text = format!("{}oops{}", "1 ".repeat(5000), " 2".repeat(5000));
        let excerpt = Place::in_text("t.bvh", &text, 10_000..10_004).excerpt.unwrap();
        assert_eq!((excerpt.column, &excerpt.text[excerpt.marked]), (10_001, "oops"));
    }

    #[test]
    fn repeats_merge_and_errors_leave_warnings_behind() {
        let mut all = Diagnostics::default();
        all.extend([Diagnostic::warning("w"), Diagnostic::error("e"), Diagnostic::warning("w")]);
        assert_eq!(all.stop_on_errors().unwrap_err().to_string(), "error: e");
        assert_eq!(all[0].to_string(), "warning: w (2 times)");
    }
}
