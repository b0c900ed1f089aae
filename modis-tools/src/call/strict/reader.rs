//! The tokens of exact JSON.

use std::borrow::Cow;

use super::{ReadError, Strict};
use crate::call::schema::{RuleId, Rules};

pub(crate) struct Reader<'de> {
    pub(super) text: &'de str,
    pub(super) at: usize,
    pub(super) rules: &'de Rules,
    pub(super) depth_left: usize,
    /// Outlives the error, which a type that falls back on a default would swallow.
    doubted: bool,
}

/// A number as it is written.
pub(super) struct Digits<'de> {
    pub(super) text: &'de str,
    /// Whether it has neither a point nor an exponent.
    pub(super) is_integer: bool,
}

pub(super) struct ShortNumber {
    pub(super) value: f64,
    pub(super) integer: Option<u64>,
    pub(super) length: usize,
}

impl<'de> Reader<'de> {
    #[inline]
    pub(crate) fn new(text: &'de str, rules: &'de Rules, max_depth: usize) -> Self {
        Self { text, at: 0, rules, depth_left: max_depth, doubted: false }
    }

    /// Reads one value under `rule`, which must be all of the text.
    #[inline]
    pub(crate) fn read_all<T>(
        mut self,
        rule: RuleId,
        read: impl FnOnce(Strict<'_, 'de>) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        let value = read(Strict::new(&mut self, rule))?;
        if self.doubted || self.peek().is_some() {
            return Err(ReadError::DOUBT);
        }
        Ok(value)
    }

    #[cold]
    pub(super) fn doubt(&mut self) -> ReadError {
        self.doubted = true;
        ReadError::DOUBT
    }

    #[inline]
    pub(super) fn require(&mut self, condition: bool) -> Result<(), ReadError> {
        if condition { Ok(()) } else { Err(self.doubt()) }
    }

    /// The next byte that is not white space.
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(byte @ b'!'..) => return Some(*byte),
                Some(b' ' | b'\n' | b'\t' | b'\r') => self.at += 1,
                byte => return byte.copied(),
            }
        }
    }

    #[inline]
    pub(super) fn skip(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, byte: u8) -> Result<(), ReadError> {
        let found = self.skip(byte);
        self.require(found)
    }

    #[inline]
    pub(super) fn word(&mut self, word: &str) -> Result<(), ReadError> {
        let found = self.rest().starts_with(word.as_bytes());
        self.require(found)?;
        self.at += word.len();
        Ok(())
    }

    #[inline]
    pub(super) fn rest(&self) -> &'de [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    pub(super) fn number(&mut self) -> Result<Digits<'de>, ReadError> {
        self.peek();
        let (length, is_integer) = number_length(self.rest()).ok_or_else(|| self.doubt())?;
        self.at += length;
        Ok(Digits { text: &self.text[self.at - length..self.at], is_integer })
    }

    /// The number ahead, if it is the usual kind: no sign, no exponent, and at most 15 digits.
    #[inline]
    pub(super) fn short_number(&self) -> Option<ShortNumber> {
        const POWERS: [f64; 16] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

        let (bytes, mut length, mut digits) = (self.rest(), 0, 0_i64);
        let mut read_digits = |length: &mut usize| {
            let start = *length;
            while let Some(digit @ b'0'..=b'9') = bytes.get(*length) {
                digits = digits.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
                *length += 1;
            }
            Some(*length - start).filter(|count| *count > 0)
        };
        let whole = read_digits(&mut length)?;
        let mut decimals = 0;
        if bytes.get(length) == Some(&b'.') {
            length += 1;
            decimals = read_digits(&mut length)?;
        }
        let has_leading_zero = whole > 1 && bytes[0] == b'0';
        if whole + decimals > 15
            || has_leading_zero
            || matches!(bytes.get(length), Some(b'e' | b'E'))
        {
            return None;
        }
        // Both operands are exact, so the quotient is correctly rounded.
        let value = if decimals == 0 { digits as f64 } else { digits as f64 / POWERS[decimals] };
        Some(ShortNumber {
            value,
            integer: (decimals == 0).then_some(digits.unsigned_abs()),
            length,
        })
    }

    #[inline(always)]
    pub(super) fn string(&mut self) -> Result<Cow<'de, str>, ReadError> {
        self.expect(b'"')?;
        let plain = self.plain_run();
        if self.text.as_bytes().get(self.at) == Some(&b'"') {
            self.at += 1;
            return Ok(Cow::Borrowed(plain));
        }
        self.unescape(plain).map(Cow::Owned).ok_or_else(|| self.doubt())
    }

    /// Advances to the next quote, backslash or control character, eight bytes at a time.
    #[inline]
    fn plain_run(&mut self) -> &'de str {
        const ONES: u64 = u64::MAX / 255;
        // The lowest set bit of `below(word, n)` marks the first byte under `n`.
        let below = |word: u64, n: u64| word.wrapping_sub(ONES * n) & !word & (ONES << 7);
        let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);

        let (bytes, start) = (self.text.as_bytes(), self.at);
        let mut end = start;
        loop {
            let Some(chunk) = bytes[end..].first_chunk() else {
                let is_plain = |byte: &&u8| !matches!(byte, b'"' | b'\\' | ..b' ');
                end += bytes[end..].iter().take_while(is_plain).count();
                break;
            };
            let word = u64::from_le_bytes(*chunk);
            let stops = equal(word, b'"') | equal(word, b'\\') | below(word, 0x20);
            end += stops.trailing_zeros() as usize / 8;
            if stops != 0 {
                break;
            }
        }
        self.at = end;
        &self.text[start..end]
    }

    #[inline(never)]
    fn unescape(&mut self, start: &str) -> Option<String> {
        let mut text = start.to_owned();
        loop {
            let (character, length) = match *self.rest() {
                [b'"', ..] => {
                    self.at += 1;
                    return Some(text);
                }
                [b'\\', b'u', ..] => unicode_escape(&self.text[self.at..])?,
                [b'\\', b'n', ..] => ('\n', 2),
                [b'\\', b't', ..] => ('\t', 2),
                [b'\\', b'r', ..] => ('\r', 2),
                [b'\\', b'b', ..] => ('\u{8}', 2),
                [b'\\', b'f', ..] => ('\u{c}', 2),
                [b'\\', same @ (b'"' | b'\\' | b'/'), ..] => (char::from(same), 2),
                _ => return None,
            };
            self.at += length;
            text.push(character);
            text.push_str(self.plain_run());
        }
    }
}

/// Reads `\u00e9`, or a surrogate pair of such escapes: the character, and the bytes it took.
pub(crate) fn unicode_escape(text: &str) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let hex = text.get(at..at + 6)?.strip_prefix("\\u").filter(|hex| !hex.starts_with('+'))?;
        u16::from_str_radix(hex, 16).ok()
    };
    let character = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?.ok()?;
    Some((character, 6 * character.len_utf16()))
}

/// The length of the JSON number that `bytes` starts with, and whether it is written as an integer.
#[inline]
pub(crate) fn number_length(bytes: &[u8]) -> Option<(usize, bool)> {
    let digits_end = |start: usize| {
        let count = bytes.get(start..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(start + count)
    };
    let first = usize::from(bytes.first() == Some(&b'-'));
    let integer = if bytes.get(first) == Some(&b'0') { first + 1 } else { digits_end(first)? };
    let mut end = integer;
    if bytes.get(end) == Some(&b'.') {
        end = digits_end(end + 1)?;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        end = digits_end(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some((end, end == integer))
}
