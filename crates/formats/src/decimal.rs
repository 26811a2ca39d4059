//! Numbers as programs and spreadsheets write them in any language.

use std::borrow::Cow;

/// Beside a point or a comma, these part thousands.
const GROUPERS: [char; 6] = [' ', '\u{A0}', '\u{202F}', '\u{2009}', '\'', '’'];

/// A word that a program wrote, as Rust reads numbers. Programs part no thousands, so a comma before digits is decimal.
pub(crate) fn plain(word: &str) -> Cow<'_, str> {
    let is_decimal = |(_, after): (&str, &str)| after.starts_with(|next: char| next.is_ascii_digit());
    let word =
        if word.split_once(',').is_some_and(is_decimal) { word.replacen(',', ".", 1).into() } else { Cow::from(word) };
    if word.contains('−') { word.replace('−', "-").into() } else { word }
}

/// A cell of a spreadsheet, whose thousands may be parted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    /// With the decimal mark that it shows, if it has one.
    Number(f64, Option<char>),
    /// Such as `1,234`: its mark, and its value if that is decimal.
    Doubtful(char, f64),
    Text,
}

/// A whole number without the sign that parts its thousands, if every part is as long as it has to be.
fn ungrouped(whole: &str) -> Option<(String, char)> {
    let digits = whole.trim_start_matches(['-', '−', '+']);
    let grouper = digits.chars().find(|sign| matches!(sign, '.' | ',') || GROUPERS.contains(sign))?;
    let (first, rest) = digits.split_once(grouper)?;
    let is_part = |part: &str| part.bytes().all(|digit| digit.is_ascii_digit());
    let fits = (1..=3).contains(&first.len()) && !first.starts_with('0') && is_part(first);
    (fits && rest.split(grouper).all(|part| part.len() == 3 && is_part(part)))
        .then(|| (whole.replace(grouper, ""), grouper))
}

impl Cell {
    pub fn of(text: &str) -> Self {
        let parse = |word: &str| plain(word).parse::<f64>().ok().filter(|number| number.is_finite());
        let last = text.rfind(['.', ',']);
        let mark = last.map(|at| char::from(text.as_bytes()[at]));
        let read = || match (parse(text), ungrouped(text)) {
            (Some(number), Some((_, mark))) => Some(Self::Doubtful(mark, number)),
            (Some(number), None) => Some(Self::Number(number, mark)),
            (None, Some((whole, _))) => Some(Self::Number(parse(&whole)?, None)),
            (None, None) => {
                let (whole, fraction) = text.split_at(last?);
                let (whole, _) = ungrouped(whole).filter(|own| Some(own.1) != mark)?;
                Some(Self::Number(parse(&(whole + fraction))?, mark))
            }
        };
        read().unwrap_or(Self::Text)
    }
}

/// Which of the point and the comma a table is known to write decimals with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marks {
    pub point: bool,
    comma: bool,
}

impl Marks {
    /// Those that some cells show beyond doubt, or else the `usual` one.
    pub fn shown<'a>(cells: impl Iterator<Item = &'a str>, usual: char) -> Self {
        let mut shown = Self { point: false, comma: false };
        for cell in cells.map(Cell::of) {
            shown.point |= matches!(cell, Cell::Number(_, Some('.')));
            shown.comma |= matches!(cell, Cell::Number(_, Some(',')));
        }
        if shown.point || shown.comma { shown } else { Self { point: usual == '.', comma: usual == ',' } }
    }

    /// A cell's number, or none if it is text. The error is the cause and the hint for one that could be two numbers.
    pub fn number(self, text: &str) -> Result<Option<f64>, (String, String)> {
        match Cell::of(text) {
            Cell::Number(number, _) => Ok(Some(number)),
            Cell::Doubtful(mark, number) if if mark == '.' { self.point } else { self.comma } => Ok(Some(number)),
            Cell::Doubtful(mark, number) => {
                let whole = text.replace(mark, "");
                let hint = format!("write {whole} or {text}0, or save the numbers with no separator of thousands");
                Err((format!("{text} could be {whole} or {number}"), hint))
            }
            Cell::Text => Ok(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_a_number_only_if_it_can_be_but_one() {
        let marks = Marks::shown(["1,234", "0.5"].into_iter(), ',');
        for text in ["-1234.5", "−1234,5", "-1,234.5", "-1.234,50", "-1 234,5", "-1'234.5", "-1,2345E+03"] {
            assert_eq!(marks.number(text), Ok(Some(-1234.5)), "{text}");
        }
        for text in ["1,", "1,2,3", "12,34.5", "1.234.5", "1 2", "NaN", ""] {
            assert_eq!(marks.number(text), Ok(None), "{text}");
        }
        assert_eq!(
            ["1.234", "0,234", "1,234,567"].map(|text| marks.number(text)),
            [1.234, 0.234, 1_234_567.0].map(|it| Ok(Some(it)))
        );
        assert_eq!(marks.number("1,234").unwrap_err().0, "1,234 could be 1234 or 1.234");
    }
}
