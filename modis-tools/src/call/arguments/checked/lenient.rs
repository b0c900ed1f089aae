//! Reads JSON as models write it. It forgives spelling, and never supplies what is missing.

use std::fmt;

use super::json::Json;
use crate::call::strict::{number_length, unicode_escape};
use crate::io::text::shortened;

const PYTHON: &str = "Python literals";

/// Why a text has no single reading. Displays as the end of a sentence about the text.
#[derive(Clone, Debug)]
pub(super) enum Fault {
    CutOff,
    TooDeep(usize),
    TwoValues,
    Unexpected { expected: &'static str, found: String, at: usize },
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CutOff => f.write_str(
                "was cut off before its end. Send it again, complete, in smaller parts if it is long",
            ),
            Self::TooDeep(limit) => write!(f, "is nested deeper than the limit of {limit} levels"),
            Self::TwoValues => f.write_str("holds two different values. Make one call for each"),
            Self::Unexpected { expected, found, at } => {
                write!(f, "is not valid JSON: at byte {at}, expected {expected} but found `{found}`")
            }
        }
    }
}

/// The value in `text`, and the kinds of slip that had to be forgiven.
pub(super) fn read(text: &str, max_depth: usize) -> Result<(Json, Vec<&'static str>), Fault> {
    let mut reader = Lenient { rest: text, length: text.len(), max_depth, slips: Vec::new() };
    let value = reader.document()?;
    Ok((value, reader.slips))
}

struct Lenient<'a> {
    rest: &'a str,
    length: usize,
    max_depth: usize,
    slips: Vec<&'static str>,
}

impl Lenient<'_> {
    fn document(&mut self) -> Result<Json, Fault> {
        if self.take("\u{feff}") {
            self.forgive("a byte order mark");
        }
        let fenced = self.take("```");
        if fenced {
            self.forgive("a code fence");
            self.rest = self
                .rest
                .trim_start_matches(|c: char| c == '`' || c.is_ascii_alphanumeric() || c == '_');
        }
        let value = self.value(0)?;
        let mut first = None;
        while matches!(value, Json::Object(_)) && self.peek() == Some('{') {
            if self.value(0)?.fingerprint() != *first.get_or_insert_with(|| value.fingerprint()) {
                return Err(Fault::TwoValues);
            }
            self.forgive("the same object twice");
        }
        while fenced && self.take("`") {}
        match self.peek() {
            None => Ok(value),
            Some(_) => Err(self.unexpected("nothing after the value")),
        }
    }

    fn value(&mut self, depth: usize) -> Result<Json, Fault> {
        match self.peek() {
            Some('{' | '[' | '(') if depth >= self.max_depth => Err(Fault::TooDeep(self.max_depth)),
            Some('{') => {
                self.members("}", |this| this.field(depth)).map(|all| Json::Object(all.into()))
            }
            Some('[') => {
                self.members("]", |this| this.value(depth + 1)).map(|all| Json::Array(all.into()))
            }
            Some('(') => self.tuple(depth),
            Some(quote @ ('"' | '\'')) => self.string(quote).map(|text| Json::String(text.into())),
            Some('-' | '0'..='9') => self.number(),
            _ => self.word(),
        }
    }

    fn field(&mut self, depth: usize) -> Result<(std::rc::Rc<str>, Json), Fault> {
        let Some(quote @ ('"' | '\'')) = self.peek() else {
            return Err(self.unexpected("a key in quotes"));
        };
        let key = self.string(quote)?;
        if !self.take(":") {
            return Err(self.unexpected("`:`"));
        }
        Ok((key.into(), self.value(depth + 1)?))
    }

    fn members<T>(
        &mut self,
        close: &str,
        member: impl Fn(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        self.rest = &self.rest[1..];
        let mut members = Vec::new();
        while !self.take(close) {
            if !members.is_empty() {
                if !self.take(",") {
                    return Err(self.unexpected("`,` or a closing bracket"));
                }
                if self.take(close) {
                    self.forgive("a trailing comma");
                    break;
                }
            }
            members.push(member(self)?);
        }
        Ok(members)
    }

    fn tuple(&mut self, depth: usize) -> Result<Json, Fault> {
        self.forgive(PYTHON);
        let start = self.rest;
        let mut items = self.members(")", |this| this.value(depth + 1))?;
        // `(1)` is a number in brackets; `(1,)` is a tuple.
        let has_comma = start[..start.len() - self.rest.len() - 1].trim_end().ends_with(',');
        Ok(if items.len() == 1 && !has_comma { items.remove(0) } else { Json::Array(items.into()) })
    }

    fn string(&mut self, quote: char) -> Result<String, Fault> {
        if quote == '\'' {
            self.forgive(PYTHON);
        }
        self.rest = &self.rest[1..];
        let mut text = String::new();
        loop {
            let stop = self.rest.find([quote, '\\']).ok_or(Fault::CutOff)?;
            let plain;
            (plain, self.rest) = self.rest.split_at(stop);
            if plain.bytes().any(|byte| byte < b' ') {
                self.forgive("raw line breaks or tabs in a string");
            }
            text.push_str(plain);
            if let Some(rest) = self.rest.strip_prefix(quote) {
                self.rest = rest;
                return Ok(text);
            }
            text.push(self.escape(quote)?);
        }
    }

    fn escape(&mut self, quote: char) -> Result<char, Fault> {
        let hex = |digits: usize| {
            let hex = self.rest.get(2..2 + digits).filter(|hex| !hex.starts_with('+'))?;
            Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, 2 + digits))
        };
        // Python's escapes count only in Python's quotes: in JSON's, `\x41` may be a lost backslash.
        let escape = match (self.rest[1..].chars().next(), quote) {
            (Some('u'), _) => unicode_escape(self.rest),
            (Some('n'), _) => Some(('\n', 2)),
            (Some('t'), _) => Some(('\t', 2)),
            (Some('r'), _) => Some(('\r', 2)),
            (Some('b'), _) => Some(('\u{8}', 2)),
            (Some('f'), _) => Some(('\u{c}', 2)),
            (Some(same @ ('"' | '\\')), _)
            | (Some(same @ '/'), '"')
            | (Some(same @ '\''), '\'') => Some((same, 2)),
            (Some('x'), '\'') => hex(2),
            (Some('U'), '\'') => hex(8),
            _ => None,
        };
        let Some((character, length)) = escape else {
            let closes = self.rest.contains(quote);
            return Err(if closes {
                self.unexpected("a valid escape (write a backslash as `\\\\`)")
            } else {
                Fault::CutOff
            });
        };
        self.rest = &self.rest[length..];
        Ok(character)
    }

    fn number(&mut self) -> Result<Json, Fault> {
        let Some((length, _)) = number_length(self.rest.as_bytes()) else {
            let may_go_on = self.rest.bytes().all(|byte| b"+-.eE0123456789".contains(&byte));
            return Err(if may_go_on { Fault::CutOff } else { self.unexpected("a number") });
        };
        let digits;
        (digits, self.rest) = self.rest.split_at(length);
        Ok(Json::Number(digits.into()))
    }

    fn word(&mut self) -> Result<Json, Fault> {
        let words = [
            ("true", "True", Json::Bool(true)),
            ("false", "False", Json::Bool(false)),
            ("null", "None", Json::Null),
        ];
        for (json, python, value) in words {
            if self.take(json) {
                return Ok(value);
            }
            if self.take(python) {
                self.forgive(PYTHON);
                return Ok(value);
            }
            if json.starts_with(self.rest) || python.starts_with(self.rest) {
                return Err(Fault::CutOff);
            }
        }
        Err(self.unexpected("a value"))
    }

    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start_matches([' ', '\n', '\t', '\r']);
        self.rest.chars().next()
    }

    fn take(&mut self, token: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn forgive(&mut self, slip: &'static str) {
        if !self.slips.contains(&slip) {
            self.slips.push(slip);
        }
    }

    fn unexpected(&self, expected: &'static str) -> Fault {
        if self.rest.is_empty() {
            return Fault::CutOff;
        }
        let found = shortened(self.rest, 20).into_owned();
        Fault::Unexpected { expected, found, at: self.length - self.rest.len() }
    }
}
