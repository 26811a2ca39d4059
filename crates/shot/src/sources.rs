//! The texts that make up a shot, laid end to end so that one number says where a value was written.

use std::cell::RefCell;
use std::ops::Range;
use std::path::{Path, PathBuf};

use walla_base::{Diagnostic, Place, nearest_name};

use crate::packing::{Naming, Origins, Written};

/// In double quotes, TOML takes a backslash for an escape.
pub(crate) const WINDOWS_PATH: &str = "put a Windows path in single quotes, or write it with /";

struct Text {
    start: usize,
    /// For messages.
    name: PathBuf,
    /// Where its relative paths are looked for, in order.
    folders: Vec<PathBuf>,
    text: String,
    /// Its turn as the texts are merged.
    rank: usize,
}

#[derive(Default)]
pub(crate) struct Sources(Vec<Text>, RefCell<Vec<Naming>>);

impl Sources {
    /// Adds a text, and gives the number of its first byte.
    pub fn add(&mut self, name: &Path, folders: Vec<PathBuf>, text: &str) -> usize {
        let start = self.0.last().map_or(1, |last| last.start + last.text.len() + 1);
        self.0.push(Text { start, name: name.to_owned(), folders, text: text.to_owned(), rank: usize::MAX });
        start
    }

    fn text_of(&self, span: &Range<usize>) -> &Text {
        &self.0[self.0.partition_point(|text| text.start <= span.start).saturating_sub(1)]
    }

    /// The text that starts at a number.
    pub fn text(&self, start: usize) -> &str {
        &self.text_of(&(start..start)).text
    }

    /// Notes the order that the texts with these starts are merged in. Any other comes after them.
    pub fn merge_in(&mut self, starts: &[usize]) {
        for text in &mut self.0 {
            text.rank = starts.iter().position(|&start| start == text.start).unwrap_or(usize::MAX);
        }
    }

    /// The turn of a span's text.
    pub fn rank(&self, span: &Range<usize>) -> usize {
        self.text_of(span).rank
    }

    pub fn folders(&self, span: &Range<usize>) -> &[PathBuf] {
        &self.text_of(span).folders
    }

    /// Notes the files that the start of a string stands for, from one of its text's folders.
    pub fn found(&self, (span, typed): (&Range<usize>, &str), folder: &Path, files: Vec<PathBuf>) -> Vec<PathBuf> {
        let (span, typed, folder) = (span.clone(), typed.to_owned(), folder.to_owned());
        self.1.borrow_mut().push(Naming { span, typed, folder, files: files.clone() });
        files
    }

    /// The files and the overrides that start at some numbers, with all that has been found from them.
    pub fn origins(&self, files: &[usize], overrides: &[usize]) -> Origins {
        let written = |Text { start, name, text, .. }: &Text| {
            let (file, text) = (files.contains(start).then(|| name.clone()), text.clone());
            (file.is_some() || overrides.contains(start)).then_some(Written { start: *start, file, text })
        };
        Origins { texts: self.0.iter().filter_map(written).collect(), namings: self.1.take() }
    }

    /// A span before the first text stands for the whole of the shot's own file.
    pub fn place(&self, span: &Range<usize>) -> Place {
        let Text { start, name, text, .. } = self.text_of(span);
        match span.start.checked_sub(*start) {
            Some(from) => Place::in_text(name, text, from..span.end.saturating_sub(*start)),
            None => Place::file(name),
        }
    }

    pub fn fault(&self, span: &Range<usize>, cause: impl Into<String>) -> Diagnostic {
        Diagnostic::error(cause).at(self.place(span))
    }

    /// The same for a text that is no TOML, with a hint if its line has a habit from elsewhere.
    pub fn mistyped(&self, error: &toml::de::Error, offset: usize) -> Diagnostic {
        let fault = self.misread(error, offset);
        let line = fault.place.as_ref().and_then(|place| place.excerpt.as_ref()).map_or("", |own| &own.text);
        let value = line.split_once('=').map_or("", |parts| parts.1.trim());
        let hint = match value.as_bytes() {
            _ if line.contains(['“', '”', '‘', '’', '„']) => "use straight quotes: \" or '",
            _ if value.contains('\\') && value.contains('"') => WINDOWS_PATH,
            _ if ["True", "TRUE", "False", "FALSE"].iter().any(|word| value.contains(word)) => {
                "write true or false, in small letters"
            }
            [b'-' | b'0'..=b'9', ..] if value.contains(',') => "write decimals with a point, and a list in [ ]",
            _ => return fault,
        };
        fault.hint(hint)
    }

    /// Puts what the TOML reader says of a value in a shot's own words. `offset` is where its text starts.
    pub fn misread(&self, error: &toml::de::Error, offset: usize) -> Diagnostic {
        let span = error.span().map_or(offset..offset, |span| span.start + offset..span.end + offset);
        let message = error.message().trim().replace('\n', ", ");
        if let Some((typed, rest)) = message.strip_prefix("unknown field `").and_then(|rest| rest.split_once("`, ")) {
            let known: Vec<_> = rest.split('`').skip(1).step_by(2).collect();
            let hint = nearest_name(typed, known.iter().copied()).map(|near| format!("did you mean `{near}`?"));
            let hint = hint.unwrap_or_else(|| format!("the keys here are `{}`", known.join("`, `")));
            return self.fault(&span, format!("unknown key `{typed}`")).hint(hint);
        }
        let plain = [
            ("invalid type: ", "found "),
            ("invalid value: ", "found "),
            ("invalid length ", "found a list of "),
            ("expected u32", "expected a whole number, 0 or more"),
            ("expected u64", "expected a whole number, 0 or more"),
            ("expected i32", "expected a whole number"),
            ("expected i64", "expected a whole number"),
            ("expected f32", "expected a number"),
            ("expected f64", "expected a number"),
            ("a sequence", "a list"),
            ("found sequence", "found a list"),
            ("found map", "found a table"),
            ("expected a map", "expected a table"),
            ("an array of length", "a list of"),
            ("a boolean", "true or false"),
        ];
        let message = plain.iter().fold(message, |text, (from, to)| text.replace(from, to));
        let lacks_brackets = message.contains("expected a list") && !message.starts_with("found a list");
        let fault = self.fault(&span, message);
        if lacks_brackets { fault.hint("a list is in brackets, as in [1, 48] or [\"a.bvh\"]") } else { fault }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn habits_from_other_programs_get_their_fix() {
        let path = "a Windows path";
        for (line, hint) in [
            ("name = “east”", "straight quotes"),
            ("mesh = \"C:\\Users\\a.obj\"", path),
            ("idle = True", "small letters"),
            ("speed = 1,5", "with a point"),
        ] {
            let mut sources = Sources::default();
            let start = sources.add(Path::new("a.toml"), Vec::new(), line);
            let error = crate::merge::parse(&sources, line, start).unwrap_err().to_string();
            assert!(error.contains("a.toml:1:") && error.contains(hint), "{error}");
        }
        let mut sources = Sources::default();
        let start = sources.add(Path::new("a.toml"), vec![PathBuf::new()], "");
        let error = crate::assets::expand(&sources, "mocap\take.bvh", &(start..start)).unwrap_err().to_string();
        assert!(error.contains(path), "{error}");
    }
}
