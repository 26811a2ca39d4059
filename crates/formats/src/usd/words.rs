//! The words and values of `.usda` text.

use walla_base::{Error, Result};

use super::layer::{Item, Retiming, Value};
use crate::text::Source;

/// What is left of a text.
pub(super) struct Words<'a> {
    source: Source<'a>,
    rest: &'a str,
}

/// The leaves of a value.
#[derive(Default)]
struct Leaves {
    numbers: Vec<f64>,
    words: Vec<String>,
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || !letter.is_ascii() || matches!(letter, '_' | ':' | '.' | '-' | '+')
}

/// Takes what follows a backslash, as in C, and gives its byte. A letter beyond ASCII stands for itself, and is left.
fn escaped(letters: &mut std::str::Chars) -> Option<u8> {
    let rest = letters.as_str();
    let (skipped, radix, most) = if rest.starts_with('x') { (1, 16, 2) } else { (0, 8, 3) };
    let end = skipped + rest[skipped..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
    if let Ok(number) = u16::from_str_radix(&rest[skipped..end], radix) {
        *letters = rest[end..].chars();
        return Some(number as u8);
    }
    let letter = rest.bytes().next().filter(u8::is_ascii)?;
    letters.next();
    Some(b"abtnvfr".iter().zip(7..).find(|own| *own.0 == letter).map_or(letter, |own| own.1))
}

impl<'a> Words<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self { source, rest: source.text }
    }

    /// What comes after any space and comments.
    pub fn peek(&mut self) -> &'a str {
        loop {
            self.rest = self.rest.trim_ascii_start();
            let end = match self.rest.as_bytes() {
                [b'#', ..] | [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => return self.rest,
            };
            self.rest = self.rest.split_once(end).map_or(&self.rest[self.rest.len()..], |parts| parts.1);
        }
    }

    pub fn fault(&self, at: &str, cause: impl Into<String>) -> Error {
        self.source.error(at, cause).into()
    }

    pub fn expected(&mut self, what: &str) -> Error {
        let rest = self.peek();
        let cause = if rest.is_empty() { "the file is cut short: expected" } else { "expected" };
        self.fault(&rest[..rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len())], format!("{cause} {what}"))
    }

    /// Steps over a sign, if it is next.
    pub fn eat(&mut self, sign: char) -> bool {
        self.peek().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    pub fn need(&mut self, sign: char) -> Result<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    fn run(&mut self, what: &str, is_in: impl Fn(char) -> bool) -> Result<&'a str> {
        let rest = self.peek();
        let (word, rest) = rest.split_at(rest.find(|letter| !is_in(letter)).unwrap_or(rest.len()));
        self.rest = rest;
        if word.is_empty() { Err(self.expected(what)) } else { Ok(word) }
    }

    pub fn word(&mut self) -> Result<&'a str> {
        self.run("a name", is_in_word)
    }

    pub fn number(&mut self) -> Result<f64> {
        match self.run("a value", |letter| letter.is_ascii_alphanumeric() || matches!(letter, '.' | '-' | '+'))? {
            "true" | "True" => Ok(1.0),
            "false" | "False" => Ok(0.0),
            word => word.parse().map_err(|_| self.fault(word, "expected a number")),
        }
    }

    /// Steps over `None`, if it is next.
    pub fn eat_none(&mut self) -> bool {
        let mut known = ["None", "AnimationBlock"].into_iter();
        known.find_map(|word| self.peek().strip_prefix(word)).map(|rest| self.rest = rest).is_some()
    }

    pub fn is_quoted(&mut self) -> bool {
        self.peek().starts_with(['"', '\'', '@', '<'])
    }

    /// A string, an asset or a path, without its marks.
    pub fn quoted(&mut self) -> Result<String> {
        let start = self.peek();
        let marks = ["\"\"\"", "'''", "@@@", "\"", "'", "@", "<"].into_iter().find(|mark| start.starts_with(mark));
        let open = marks.ok_or_else(|| self.expected("a name in quotes"))?;
        let (close, has_escapes) = (if open == "<" { ">" } else { open }, open.starts_with(['"', '\'']));
        let (mut letters, mut text) = (start[open.len()..].chars(), Vec::new());
        while !letters.as_str().starts_with(close) {
            match letters.next().filter(|&letter| letter != '\n' || open.len() == 3) {
                Some('\\') if has_escapes => text.extend(escaped(&mut letters)),
                Some(letter) => text.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
                None => return Err(self.fault(&start[..open.len()], "this is never closed")),
            }
        }
        self.rest = &letters.as_str()[close.len()..];
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// Steps over what is between two brackets of any kind, of which the first is next.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let (start, mut depth) = (self.peek(), 0);
        loop {
            if self.is_quoted() {
                self.quoted()?;
                continue;
            }
            let next = self.rest.chars().next().ok_or_else(|| self.fault(&start[..1], "this is never closed"))?;
            self.rest = &self.rest[next.len_utf8()..];
            depth += i32::from(matches!(next, '(' | '[' | '{')) - i32::from(matches!(next, ')' | ']' | '}'));
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Calls `each` on what is parted by commas, up to a closing sign. Gives how many there were.
    pub fn list(&mut self, close: char, mut each: impl FnMut(&mut Self) -> Result<()>) -> Result<usize> {
        let mut count = 0;
        while !self.eat(close) {
            each(self)?;
            count += 1;
            if !self.eat(',') && !self.peek().starts_with(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(count)
    }

    /// A value of a type such as `point3f`, or of any if that is empty.
    pub fn value(&mut self, type_name: &str) -> Result<Value> {
        if self.eat_none() {
            return Ok(Value::Blocked);
        }
        if self.peek().starts_with('{') {
            return self.skip_brackets().map(|()| Value::Other);
        }
        let (is_quat, is_whole) = (
            type_name.starts_with("quat"),
            ["int", "uint", "bool", "uchar"].iter().any(|it| type_name.starts_with(it)),
        );
        let digit =
            type_name.bytes().find(|letter| (b'2'..=b'4').contains(letter)).filter(|_| !type_name.ends_with("64"));
        let mut leaves = Leaves::default();
        self.leaves(digit.map(|digit| usize::from(digit - b'0')).or(is_quat.then_some(4)), 0, &mut leaves)?;
        Ok(match leaves {
            Leaves { words, .. } if !words.is_empty() => Value::Words(words.into()),
            Leaves { mut numbers, .. } if is_quat => {
                numbers.chunks_mut(4).for_each(|quat| quat.rotate_left(1));
                Value::Quats(numbers.into())
            }
            Leaves { numbers, .. } if is_whole => Value::Whole(numbers.into()),
            Leaves { numbers, .. } => Value::Real(numbers.into()),
        })
    }

    fn leaves(&mut self, width: Option<usize>, depth: u32, all: &mut Leaves) -> Result<()> {
        let start = self.peek();
        match start.bytes().next() {
            Some(b'[' | b'(') if depth > 3 => return Err(self.expected("a value")),
            Some(open @ (b'[' | b'(')) => {
                self.rest = &start[1..];
                let count = self.list(if open == b'[' { ']' } else { ')' }, |own| own.leaves(width, depth + 1, all))?;
                if let Some(width) = width.filter(|&width| open == b'(' && width != count) {
                    return Err(self.fault(&start[..1], format!("expected {width} values here, and found {count}")));
                }
            }
            Some(b'"' | b'\'' | b'@' | b'<') => all.words.push(self.quoted()?),
            _ => all.numbers.push(self.number()?),
        }
        Ok(())
    }

    /// Names, paths or references: none, one or a list. Paths start from the prim at `base`.
    pub fn items(&mut self, base: &str) -> Result<Vec<Item>> {
        let mut all = Vec::new();
        if self.eat('[') {
            self.list(']', |own| own.item(base).map(|item| all.push(item)))?;
        } else if !self.eat_none() {
            all.push(self.item(base)?);
        }
        Ok(all)
    }

    fn item(&mut self, base: &str) -> Result<Item> {
        let mut item = Item::default();
        if self.peek().starts_with('@') {
            item.asset = self.quoted()?;
        } else if !self.is_quoted() {
            return Ok(Item { text: self.number()?.to_string(), ..item });
        } else if !self.rest.starts_with('<') {
            return Ok(Item { text: self.quoted()?, ..item });
        }
        if self.peek().starts_with('<') {
            item.text = absolute(base, &self.quoted()?);
        }
        // A relationship's own metadata opens the same way.
        let before = self.peek();
        let is_timing =
            self.eat('(') && ["offset", "scale", "customData"].iter().any(|key| self.peek().starts_with(key));
        if !is_timing {
            self.rest = before;
        }
        while is_timing && !self.eat(')') {
            let key = self.word()?;
            let number = self.need('=').and_then(|()| self.metadata_value())?.numbers().first().copied();
            let Retiming { offset, scale } = &mut item.retiming;
            [("offset", offset), ("scale", scale)]
                .into_iter()
                .filter(|it| it.0 == key)
                .zip(number)
                .for_each(|(it, number)| *it.1 = number);
            self.eat(';');
        }
        Ok(item)
    }

    /// A value that may also be a bare word.
    pub fn metadata_value(&mut self) -> Result<Value> {
        let next = self.peek();
        if next.starts_with(char::is_alphabetic)
            && !["true", "false", "True", "False"].iter().any(|it| next.starts_with(it))
        {
            return self.word().map(|_| Value::Other);
        }
        self.value("")
    }
}

/// A path from the root, with no variants in it.
fn absolute(base: &str, path: &str) -> String {
    let plain: String =
        path.split('{').map(|part| part.split_once('}').map_or(part.into(), |it| format!("/{}", it.1))).collect();
    let mut all = if plain.starts_with('/') || plain.is_empty() { String::new() } else { base.to_owned() };
    for name in plain.split('/').filter(|name| !matches!(*name, "" | ".")) {
        match name {
            ".." => all.truncate(all.rfind('/').unwrap_or(0)),
            _ => all.extend([if name.starts_with('.') { "" } else { "/" }, name]),
        }
    }
    all
}
