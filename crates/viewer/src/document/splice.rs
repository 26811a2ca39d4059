//! One replacement in a text, which can find its place again after the text has changed elsewhere.

use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub struct Splice {
    /// The text that it was made for.
    text: Arc<str>,
    range: Range<usize>,
    with: String,
}

impl Splice {
    /// Line ends in what is new become the text's own.
    pub fn new(text: &str, range: Range<usize>, with: &str) -> Self {
        let with = if text.contains("\r\n") { with.replace('\n', "\r\n") } else { with.to_owned() };
        Self { text: text.into(), range, with }
    }

    /// The least that makes one text another.
    pub fn between(text: &str, new: &str) -> Self {
        let alike = |pair: (char, char)| (pair.0 == pair.1).then_some(pair.0.len_utf8());
        let start: usize = text.chars().zip(new.chars()).map_while(alike).sum();
        let tail: usize = text[start..].chars().rev().zip(new[start..].chars().rev()).map_while(alike).sum();
        Self { text: text.into(), range: start..text.len() - tail, with: new[start..new.len() - tail].to_owned() }
    }

    /// The new text, and the splice that leads back from that.
    pub fn applied(&self, text: &str) -> (String, Self) {
        let Range { start, end } = self.range;
        let new = [&text[..start], &self.with, &text[end..]].concat();
        let back = Self {
            text: new.as_str().into(),
            range: start..start + self.with.len(),
            with: text[start..end].to_owned(),
        };
        (new, back)
    }

    /// It in a later text, if the whole lines that it touches are still there, and it is clear which those are.
    pub fn found_in(&self, later: &str) -> Option<Self> {
        let (text, Range { start, end }) = (&*self.text, self.range.clone());
        let moved =
            |start: usize| Self { text: later.into(), range: start..start + self.range.len(), with: self.with.clone() };
        if later == text || end == text.len() && start == end && self.with.ends_with('\n') {
            return Some(moved(later.len() - (text.len() - start)));
        }
        let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |at| at + 1);
        let line_end = |at: usize| text[at..].find('\n').map_or(text.len(), |own| at + own + 1);
        let ends_a_line = start < end && text[..end].ends_with('\n');
        let (mut from, mut to) = (line_start(start), if ends_a_line { end } else { line_end(end) });
        let found = loop {
            let mut all = later
                .match_indices(&text[from..to])
                .map(|own| own.0)
                .filter(|&at| at == 0 || later[..at].ends_with('\n'));
            let wider = (line_start(from.saturating_sub(1)), line_end(to));
            match (all.next()?, all.next()) {
                (one, None) => break one + start - from,
                _ if wider == (from, to) => return None,
                _ => (from, to) = wider,
            }
        };
        // Keys that were typed under a table's last line would fall to the table before it.
        let mut rest = later[found + self.range.len()..]
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        let is_table = text[start..end].trim_start().starts_with('[') && ends_a_line;
        (!is_table || rest.next().is_none_or(|line| line.starts_with('['))).then(|| moved(found))
    }
}
