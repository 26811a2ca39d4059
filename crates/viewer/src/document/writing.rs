//! Finds where a key or a table goes in TOML, however the user has laid that out.

use std::ops::Range;

use glam::Vec3;
use toml::de::{DeTable, DeValue};
use toml::{Spanned, Value};
use walla_base::{Diagnostic, Result, Space};

use super::Splice;

/// One step down into a shot.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

/// A shot's text, and what it says.
pub struct Parsed<'a> {
    text: &'a str,
    places: Spanned<DeValue<'a>>,
    pub values: Value,
}

pub fn quoted(text: &str) -> String {
    // JSON's escapes are TOML's too, and keep any text on one line.
    serde_json::Value::from(text).to_string().replace('\x7F', "\\u007F")
}

pub fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
    if is_bare { name.to_owned() } else { quoted(name) }
}

/// A number in the shot's units, to a centimetre or better.
fn rounded(number: f32, space: Space) -> String {
    let scale = 10f64.powf((100.0 * space.metres_per_unit).log10().ceil().max(0.0));
    ((f64::from(number) * scale).round() / scale + 0.0).to_string()
}

pub fn length(metres: f32, space: Space) -> String {
    rounded(metres / space.metres_per_unit as f32, space)
}

pub fn point(point: Vec3, space: Space) -> String {
    list(space.walla_to(point).to_array().map(|part| rounded(part, space)))
}

/// On one line if it is short, and otherwise filled.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    const WIDTH: usize = 100;
    let mut lines = vec![String::new()];
    for item in items {
        match lines.last_mut().filter(|line| line.len() + item.len() < WIDTH) {
            Some(line) => *line += &format!(" {item},"),
            None => lines.push(format!(" {item},")),
        }
    }
    match &lines[..] {
        [one] => format!("[{}]", one.trim_matches([' ', ','])),
        all => format!("[\n {}\n]", all.join("\n ")),
    }
}

pub fn number_of(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

pub fn point_of(value: &Value, space: Space) -> Option<Vec3> {
    let [x, y, z] = value.as_array()?.as_slice() else { return None };
    Some(space.to_walla(Vec3::new(number_of(x)? as f32, number_of(y)? as f32, number_of(z)? as f32)))
}

impl<'a> Parsed<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let unread =
            |_| Diagnostic::error("the shot is not TOML as it stands, so it is left alone").hint("mend it first");
        let places = Spanned::new(0..0, DeValue::Table(DeTable::parse(text).map_err(unread)?.into_inner()));
        Ok(Self { text, places, values: Value::Table(text.parse().map_err(unread)?) })
    }

    pub fn get(&self, path: &[Step]) -> Option<&Value> {
        path.iter().try_fold(&self.values, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
        })
    }

    fn span(&self, path: &[Step]) -> Option<Range<usize>> {
        let found = path.iter().try_fold(&self.places, |value, step| match step {
            Step::Key(key) => value.get_ref().get(key.as_str()),
            Step::Index(index) => value.get_ref().get(*index),
        });
        found.map(Spanned::span)
    }

    fn line_of(&self, span: &Range<usize>) -> Range<usize> {
        let first = self.text.len() - self.text.trim_start_matches('\u{FEFF}').len();
        let end = self.text[span.end..].find('\n').map_or(self.text.len(), |at| span.end + at + 1);
        self.text[..span.start].rfind('\n').map_or(first, |at| at + 1)..end
    }

    fn insertion(&self, at: usize, new: &str) -> Splice {
        Splice::new(self.text, at..at, new)
    }

    fn appended(&self, table: &str) -> Splice {
        self.insertion(self.text.len(), &format!("{}\n{table}\n", if self.text.ends_with('\n') { "" } else { "\n" }))
    }

    /// The first of some ways to write something that gives TOML of which a test holds.
    fn first_sound(
        &self,
        ways: impl IntoIterator<Item = Option<Splice>>,
        holds: impl Fn(&Parsed) -> bool,
    ) -> Result<Splice> {
        let is_sound = |way: &Splice| Parsed::new(&way.applied(self.text).0).is_ok_and(|new| holds(&new));
        let error = Diagnostic::error("the viewer cannot fit this into the shot as that is laid out")
            .hint("make this change in an editor");
        ways.into_iter().flatten().find(is_sound).ok_or(error.into())
    }

    /// Gives a key that is there another value, unless that would lose a comment.
    pub fn replace(&self, path: &[Step], value: &str) -> Result<Splice> {
        let has_comment =
            |span: &Range<usize>| self.text[span.clone()].contains('#') && !self.get(path).is_some_and(Value::is_str);
        let way = self.span(path).filter(|span| !has_comment(span)).map(|span| Splice::new(self.text, span, value));
        self.first_sound([way], |new| new.get(path).is_some())
    }

    /// Gives a key of one of the shot's own tables a value, whether or not either is there.
    pub fn set(&self, [table, name]: [&str; 2], value: &str) -> Result<Splice> {
        let path = [table.into(), name.into()];
        if self.get(&path).is_some() {
            return self.replace(&path, value);
        }
        let (line, span) = (format!("{} = {value}", key(name)), self.span(&path[..1]));
        let within = span.iter().flat_map(|span| {
            let (own, inside) =
                (self.line_of(span), span.start + self.text[span.start..].chars().next().map_or(0, char::len_utf8));
            let ways = [
                (own.end, format!("{line}\n")),
                (inside, format!(" {line},")),
                (own.start, format!("{table}.{line}\n")),
            ];
            ways.map(|(at, new)| Some(self.insertion(at, &new)))
        });
        self.first_sound([Some(self.appended(&format!("[{table}]\n{line}")))].into_iter().chain(within), |new| {
            new.get(&path).is_some()
        })
    }

    /// Takes out a key that has a line to itself. A comment on that line stays.
    pub fn remove(&self, path: &[Step]) -> Result<Splice> {
        let way = self.span(path).map(|span| {
            let line = self.line_of(&span);
            let end = self.text[span.end..line.end].find('#').map_or(line.end, |at| span.end + at);
            Splice::new(self.text, line.start..end, "")
        });
        let siblings =
            |own: &Parsed| own.get(&path[..path.len() - 1]).and_then(Value::as_table).map_or(0, |table| table.len());
        self.first_sound([way], |new| new.get(path).is_none() && siblings(new) + 1 == siblings(self))
    }

    /// Adds a table: as the last `[[KIND]]`, or with a name as `[KIND.NAME]`.
    pub fn add(&self, kind: &str, name: Option<&str>, entries: &[(&str, String)]) -> Result<Splice> {
        let lines: Vec<_> = entries.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        let (inline, span) = (format!("{{ {} }}", lines.join(", ")), self.span(&[kind.into()]));
        let count = self.get(&[kind.into()]).and_then(Value::as_array).map_or(0, Vec::len);
        let header = name.map_or(format!("[[{kind}]]"), |name| format!("[{kind}.{}]", key(name)));
        let last = count.checked_sub(1).and_then(|last| self.span(&[kind.into(), Step::Index(last)]));
        let inside = span.filter(|span| self.text[span.start..].starts_with(['[', '{'])).map(|span| span.start + 1);
        let within = match (name, last) {
            (Some(name), _) => inside.map(|at| self.insertion(at, &format!(" {} = {inline},", key(name)))),
            (None, Some(last)) => Some(self.insertion(last.end, &format!(", {inline}"))),
            (None, None) => inside.map(|at| self.insertion(at, &inline)),
        };
        let path = [kind.into(), name.map_or(Step::Index(count), Step::from)];
        self.first_sound([Some(self.appended(&format!("{header}\n{}", lines.join("\n")))), within], |new| {
            new.get(&path).is_some()
        })
    }
}
