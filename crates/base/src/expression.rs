//! Conditions and formulas over an agent's attributes, such as `team == 'home' and row < 5`.

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, nearest_name};

/// No expression has more parts than this, which bounds how deep its evaluation goes.
const MOST_TOKENS: usize = 256;
/// Operators between two operands, from the loosest to the tightest.
const LEVELS: [&[&str]; 5] = [&["or"], &["and"], &["==", "!=", "<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];
/// The level of the comparisons, which `not` is just looser than.
const COMPARING: usize = 2;
/// Each function, and how many numbers it takes. Angles are in degrees.
const FUNCTIONS: [(&str, usize); 9] =
    [("abs", 1), ("floor", 1), ("sqrt", 1), ("sin", 1), ("cos", 1), ("min", 2), ("max", 2), ("hypot", 2), ("atan2", 2)];

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// A number. True is 1 and false is 0. NaN is an attribute that the agent lacks, which equals nothing.
    Number(f32),
    /// A text.
    Text(&'a str),
}

impl Value<'_> {
    /// What an agent has for an attribute that it lacks.
    pub const MISSING: Self = Self::Number(f32::NAN);

    fn number(self) -> f32 {
        if let Self::Number(number) = self { number } else { f32::NAN }
    }

    fn is_true(self) -> bool {
        self.number().abs() > 0.0
    }
}

/// A name that expressions may use, with every text that it can be. A number has none.
pub type Word = (String, Vec<String>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Node {
    Number(f32),
    Text(String),
    Name(String),
    /// An operator or a function, and its operands.
    Call(String, Vec<Node>),
}

/// An expression whose names and texts have been checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expression {
    text: String,
    root: Node,
}

impl Expression {
    /// Reads one that gives a number or a truth. The fault has no place yet.
    pub fn parse(text: &str, words: &[Word]) -> Result<Self, Diagnostic> {
        let mut parser = Parser { tokens: tokens(text)?, next: 0, words };
        let root = parser.level(0)?;
        if let Some(stray) = parser.tokens.get(parser.next) {
            let hint = if *stray == "=" { "to compare, write ==" } else { "an operator is missing before it" };
            return Err(Diagnostic::error(format!("this expression has a stray `{stray}`")).hint(hint));
        }
        parser.numeric(&root).map(|()| Self { text: text.to_owned(), root })
    }

    /// As it was typed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its number, given what each name stands for.
    pub fn number<'a>(&'a self, named: &dyn Fn(&str) -> Value<'a>) -> f32 {
        self.root.value(named).number()
    }

    /// Whether it is true.
    pub fn holds<'a>(&'a self, named: &dyn Fn(&str) -> Value<'a>) -> bool {
        self.root.value(named).is_true()
    }
}

impl Node {
    fn value<'a>(&'a self, named: &dyn Fn(&str) -> Value<'a>) -> Value<'a> {
        let (operator, operands) = match self {
            Self::Number(number) => return Value::Number(*number),
            Self::Text(text) => return Value::Text(text),
            Self::Name(name) => return named(name),
            Self::Call(operator, operands) => (operator.as_str(), operands),
        };
        let left = operands[0].value(named);
        let right = operands.get(1).map_or(Value::MISSING, |operand| operand.value(named));
        let (a, b) = (left.number(), right.number());
        Value::Number(match operator {
            "or" => f32::from(left.is_true() || right.is_true()),
            "and" => f32::from(left.is_true() && right.is_true()),
            "not" => f32::from(!left.is_true()),
            "==" => f32::from(left == right),
            "!=" => f32::from(left != right),
            "<=" => f32::from(a <= b),
            ">=" => f32::from(a >= b),
            "<" => f32::from(a < b),
            ">" => f32::from(a > b),
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" => a / b,
            "%" => a.rem_euclid(b),
            "abs" => a.abs(),
            "floor" => a.floor(),
            "sqrt" => a.sqrt(),
            "sin" => libm::sinf(a.to_radians()),
            "cos" => libm::cosf(a.to_radians()),
            "min" => a.min(b),
            "max" => a.max(b),
            "hypot" => libm::hypotf(a, b),
            _ => libm::atan2f(a, b).to_degrees(),
        })
    }
}

fn tokens(text: &str) -> Result<Vec<&str>, Diagnostic> {
    let (mut all, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let is_wordy = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
        let length = match first {
            '\'' | '"' => 2 + rest[1..].find(first).ok_or_else(|| Diagnostic::error("a text here is never closed"))?,
            '0'..='9' | '.' => {
                // An exponent's sign is part of its number.
                let goes_on =
                    |&(at, c): &(usize, char)| is_wordy(c) || "+-".contains(c) && rest[..at].ends_with(['e', 'E']);
                rest.char_indices().find(|own| !goes_on(own)).map_or(rest.len(), |own| own.0)
            }
            _ if is_wordy(first) => rest.find(|c| !is_wordy(c)).unwrap_or(rest.len()),
            _ if ["==", "!=", "<=", ">=", "&&", "||"].iter().any(|pair| rest.starts_with(pair)) => 2,
            _ => first.len_utf8(),
        };
        all.push(match &rest[..length] {
            "&&" | "AND" => "and",
            "||" | "OR" => "or",
            "!" | "NOT" => "not",
            other => other,
        });
        rest = rest[length..].trim_start();
    }
    if all.len() > MOST_TOKENS {
        return Err(Diagnostic::error(format!("this expression has more than {MOST_TOKENS} parts")));
    }
    Ok(all)
}

struct Parser<'a> {
    tokens: Vec<&'a str>,
    next: usize,
    words: &'a [Word],
}

impl<'a> Parser<'a> {
    fn take(&mut self, wanted: &[&str]) -> Option<&'a str> {
        let token = self.tokens.get(self.next).copied().filter(|token| wanted.contains(token))?;
        self.next += 1;
        Some(token)
    }

    fn close(&mut self) -> Result<(), Diagnostic> {
        self.take(&[")"]).map(drop).ok_or_else(|| Diagnostic::error("this expression lacks a `)`"))
    }

    fn level(&mut self, level: usize) -> Result<Node, Diagnostic> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        if level == COMPARING && self.take(&["not"]).is_some() {
            let operand = self.level(level)?;
            return self.call("not", vec![operand]);
        }
        let mut left = self.level(level + 1)?;
        while let Some(operator) = self.take(operators) {
            let right = self.level(level + 1)?;
            left = self.call(operator, vec![left, right])?;
            if level == COMPARING && self.take(operators).is_some() {
                return Err(Diagnostic::error("comparisons cannot be chained").hint("write: 1 < a and a < 2"));
            }
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Node, Diagnostic> {
        let token = *self.tokens.get(self.next).ok_or_else(|| Diagnostic::error("this expression ends too soon"))?;
        self.next += 1;
        match token {
            "(" => self.level(0).and_then(|inner| self.close().map(|()| inner)),
            "-" => self.operand().and_then(|operand| self.call("-", vec![Node::Number(0.0), operand])),
            "true" | "false" => Ok(Node::Number(f32::from(token == "true"))),
            _ if token.starts_with(['\'', '"']) => Ok(Node::Text(token[1..token.len() - 1].to_owned())),
            _ if token.starts_with(|c: char| c.is_ascii_digit() || c == '.') => {
                token.parse().map(Node::Number).map_err(|_| Diagnostic::error(format!("`{token}` is not a number")))
            }
            _ if self.take(&["("]).is_some() => self.function(token),
            _ if self.words.iter().any(|word| word.0 == token) => Ok(Node::Name(token.to_owned())),
            _ if self.words.iter().any(|word| word.1.iter().any(|text| text == token)) => {
                Err(Diagnostic::error(format!("no attribute is called `{token}`"))
                    .hint(format!("for the text, write '{token}'")))
            }
            _ => Err(unknown("no attribute is called", token, self.words.iter().map(|word| word.0.as_str()).collect())),
        }
    }

    fn function(&mut self, name: &str) -> Result<Node, Diagnostic> {
        let known = FUNCTIONS.iter().find(|function| function.0 == name);
        let &(_, count) =
            known.ok_or_else(|| unknown("no function is called", name, FUNCTIONS.map(|it| it.0).into()))?;
        let mut operands = vec![self.level(0)?];
        while self.take(&[","]).is_some() {
            operands.push(self.level(0)?);
        }
        self.close()?;
        if operands.len() != count {
            return Err(Diagnostic::error(format!("`{name}` takes {}", ["one number", "two numbers"][count - 1])));
        }
        self.call(name, operands)
    }

    /// The texts that a name can be, unless it is a number.
    fn texts_of(&self, node: &Node) -> Option<&'a Word> {
        let Node::Name(name) = node else { return None };
        self.words.iter().find(|word| word.0 == *name && !word.1.is_empty())
    }

    fn numeric(&self, node: &Node) -> Result<(), Diagnostic> {
        match (node, self.texts_of(node)) {
            (Node::Text(text), _) => Err(Diagnostic::error(format!("'{text}' is a text, where a number is needed"))),
            (_, Some((name, texts))) => Err(Diagnostic::error(format!("`{name}` is a text, where a number is needed"))
                .hint(format!("compare it, as in: {name} == '{}'", texts[0]))),
            _ => Ok(()),
        }
    }

    fn call(&self, operator: &str, operands: Vec<Node>) -> Result<Node, Diagnostic> {
        let is_text = |node: &Node| matches!(node, Node::Text(_)) || self.texts_of(node).is_some();
        if matches!(operator, "==" | "!=") && operands.iter().all(is_text) {
            for (a, b) in [(&operands[0], &operands[1]), (&operands[1], &operands[0])] {
                if let (Some((name, texts)), Node::Text(text)) = (self.texts_of(a), b)
                    && !texts.contains(text)
                {
                    return Err(unknown(
                        &format!("no agent's `{name}` is"),
                        text,
                        texts.iter().map(String::as_str).collect(),
                    ));
                }
            }
        } else {
            operands.iter().try_for_each(|operand| self.numeric(operand))?;
        }
        Ok(Node::Call(operator.to_owned(), operands))
    }
}

fn unknown(cause: &str, typed: &str, known: Vec<&str>) -> Diagnostic {
    let hint = match nearest_name(typed, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("there are `{}`", known[..known.len().min(24)].join("`, `")),
    };
    Diagnostic::error(format!("{cause} `{typed}`")).hint(hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Expression, Diagnostic> {
        let team = ("team".to_owned(), vec!["home".to_owned(), "away".to_owned()]);
        Expression::parse(text, &[team, ("row".to_owned(), Vec::new()), ("zeal".to_owned(), Vec::new())])
    }

    #[test]
    fn operators_bind_as_in_arithmetic() {
        fn named<'a>(name: &str) -> Value<'a> {
            match name {
                "team" => Value::Text("home"),
                "row" => Value::Number(7.0),
                _ => Value::MISSING,
            }
        }
        for (text, wanted) in [
            ("1 + 2 * -row - 4 / 2", -15.0),
            ("-row % 3", 2.0),
            ("25e-1-1 + (row > 1 AND NOT row > 9)", 2.5),
            ("team == 'home' and row < 5 or not row == 3", 1.0),
            ("team != \"home\" || !(row >= 7)", 0.0),
            ("zeal > 0 or zeal <= 0 or zeal", 0.0),
            ("max(hypot(3, 4), atan2(1, 1))", 45.0),
        ] {
            assert_eq!(parse(text).unwrap().number(&|name| named(name)), wanted, "{text}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, wanted) in [
            ("team == 'hom'", "did you mean `home`?"),
            ("team == home", "write 'home'"),
            ("row = 1", "write =="),
            ("team", "compare it"),
            ("rows > 1", "did you mean `row`?"),
            ("1 < row < 3", "chained"),
            ("(row", "lacks a `)`"),
            ("min(row)", "two numbers"),
            ("team == 'é", "never closed"),
            ("", "ends too soon"),
            (&"(".repeat(5000), "parts"),
        ] {
            let fault = parse(text).unwrap_err();
            assert!(format!("{} {:?}", fault.cause, fault.hint).contains(wanted), "{text}: {fault:?}");
        }
    }
}
