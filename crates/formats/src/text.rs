//! What the readers of text formats share: numbers, and faults that show their line.

use std::path::Path;

use walla_base::{Diagnostic, Place, Result};

use crate::decimal::plain;
use crate::sound::LARGEST_NUMBER;

/// A text file in memory.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub path: &'a Path,
    pub text: &'a str,
}

impl Source<'_> {
    /// Where `part`, a slice of the text, is.
    pub fn place(self, part: &str) -> Place {
        let start = part.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr()).min(self.text.len());
        Place::in_text(self.path, self.text, start..start + part.len())
    }

    /// Where a fault in its JSON is.
    pub fn json_place(self, error: &serde_json::Error) -> Place {
        let line: usize = self.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let at = self.text.floor_char_boundary(line + error.column().saturating_sub(1));
        Place::in_text(self.path, self.text, at..at)
    }

    pub fn error(self, part: &str, cause: impl Into<String>) -> Diagnostic {
        Diagnostic::error(cause).at(self.place(part))
    }

    pub fn warning(self, part: &str, cause: impl Into<String>) -> Diagnostic {
        Diagnostic::warning(cause).at(self.place(part))
    }

    /// The finite number that `word` spells, with a decimal point or comma.
    #[inline]
    pub fn number(self, word: &str) -> Result<f32> {
        match word.parse::<f32>() {
            Ok(number) if number.abs() <= LARGEST_NUMBER => Ok(number),
            _ => self.odd_number(word),
        }
    }

    #[cold]
    fn odd_number(self, word: &str) -> Result<f32> {
        let error = match plain(word).parse::<f32>() {
            Ok(number) if number.abs() <= LARGEST_NUMBER => return Ok(number),
            Ok(_) if word.contains(|digit: char| digit.is_ascii_digit()) => {
                self.error(word, "this number is too large")
            }
            Ok(_) => self.error(word, "this value is not a finite number"),
            Err(_) if word.is_empty() => self.error(word, "a number is missing here"),
            Err(_) if word.contains([',', ';']) => {
                self.error(word, "expected a number").hint("part numbers with spaces, and do not part their thousands")
            }
            Err(_) => self.error(word, "expected a number"),
        };
        Err(error.into())
    }
}

/// A line's first word and the rest, both trimmed.
pub(crate) fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim();
    let (word, rest) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
    (word, rest.trim_start())
}
