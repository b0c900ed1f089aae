//! A schema compiled for checking: no references or `allOf` left, only rules that point at rules.

use std::fmt;
use std::ops::{BitAnd, BitOr, Index};

use serde_json::Value;

use super::external::External;
use super::number::{Number, Range};

/// The rules of one schema.
#[derive(Debug)]
pub(crate) struct Rules {
    pub(super) all: Vec<Rule>,
    pub(crate) root: RuleId,
    pub(crate) external: External,
    /// Whether serde reads the arguments into the Rust types that the schema was made from.
    pub(crate) is_typed: bool,
}

impl Rules {
    pub(crate) fn typed(self) -> Self {
        Self { is_typed: true, ..self }
    }

    /// The forms that the arguments as a whole can take: one, unless they are a union.
    pub(crate) fn root_forms(&self) -> Vec<&Rule> {
        let (mut forms, mut waiting) = (Vec::new(), vec![self.root]);
        while let Some(id) = waiting.pop() {
            match &self[id].variants[..] {
                [] => forms.push(&self[id]),
                variants => waiting.extend(variants),
            }
        }
        forms
    }
}

impl Index<RuleId> for Rules {
    type Output = Rule;

    #[inline]
    fn index(&self, id: RuleId) -> &Rule {
        &self.all[id.0]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RuleId(pub(super) usize);

impl RuleId {
    /// Allows every value.
    pub(crate) const ANY: Self = Self(0);
    /// Allows none.
    pub(crate) const NEVER: Self = Self(1);
}

/// What one value must be: one of `variants` if there are any, otherwise what the other fields say.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rule {
    pub(crate) types: Types,
    pub(crate) variants: Vec<RuleId>,
    /// `oneOf`: matching two variants is an error.
    pub(crate) exclusive: bool,
    /// `enum` or `const`.
    pub(crate) values: Option<Vec<Value>>,
    pub(crate) range: Range,
    /// Short numbers from the first up to, but not including, the second need no other check.
    pub(crate) plain_numbers: (f64, f64),
    pub(crate) length: Count,

    /// The rules of a tuple's items; `items` is for those after them.
    pub(crate) prefix: Vec<RuleId>,
    pub(crate) items: RuleId,
    pub(crate) item_count: Count,
    pub(crate) unique: bool,

    pub(crate) properties: Vec<Property>,
    /// A bit for each required property among the first 64.
    pub(crate) required_bits: u64,
    /// The rule for keys that are not properties.
    pub(crate) other_keys: RuleId,
    /// Whether other keys are refused only because none is listed. Serde would drop them.
    pub(crate) is_closed_by_default: bool,
    pub(crate) key_count: Count,
}

#[derive(Clone, Debug)]
pub(crate) struct Property {
    pub(crate) name: String,
    pub(crate) rule: RuleId,
    pub(crate) required: bool,
    pub(crate) literal: Literal,
}

/// A key as compact JSON has it, `"name":`, so that it can be recognized without being read.
#[derive(Clone, Debug)]
pub(crate) struct Literal {
    text: String,
    /// Its first 16 bytes as two words, each with a mask of the bytes that it has.
    head: [(u64, u64); 2],
}

impl Literal {
    pub(super) fn new(name: &str) -> Self {
        let text = format!("{}:", Value::from(name));
        let head = [0, 8].map(|start| {
            let bytes = text.bytes().skip(start).take(8).rev();
            bytes.fold((0, 0), |(bits, mask), byte| (bits << 8 | u64::from(byte), mask << 8 | 0xff))
        });
        Self { text, head }
    }

    /// Its length, if `input` starts with it.
    #[inline]
    pub(crate) fn length_in(&self, input: &[u8]) -> Option<usize> {
        let differs = |word: &[u8; 8], (bits, mask)| u64::from_le_bytes(*word) & mask != bits;
        let is_there = match input.as_chunks().0 {
            [first, ..] if differs(first, self.head[0]) => false,
            [_, second, ..] if self.text.len() <= 16 => !differs(second, self.head[1]),
            _ => input.starts_with(self.text.as_bytes()),
        };
        is_there.then_some(self.text.len())
    }
}

impl Rule {
    #[inline]
    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        self.properties.iter().position(|property| property.name == key)
    }

    #[inline]
    pub(crate) fn item(&self, index: usize) -> RuleId {
        self.prefix.get(index).copied().unwrap_or(self.items)
    }

    #[inline]
    pub(crate) fn admits_text(&self, text: &str) -> bool {
        self.lists(|value| value == text) && self.length.holds_characters_of(text)
    }

    #[inline]
    pub(crate) fn admits_number(&self, number: Number) -> bool {
        self.lists(|value| Number::of(value) == Some(number)) && self.range.contains(number)
    }

    /// Whether the rule has no list of values, or has the one that `is_it` looks for.
    #[inline]
    pub(crate) fn lists(&self, is_it: impl Fn(&Value) -> bool) -> bool {
        self.values.as_ref().is_none_or(|values| values.iter().any(is_it))
    }
}

/// A set of JSON types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Types(u8);

impl Types {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const NULL: Self = Self(1);
    pub(crate) const BOOLEAN: Self = Self(2);
    pub(crate) const INTEGER: Self = Self(4);
    /// A number written with a point or an exponent.
    pub(crate) const DECIMAL: Self = Self(8);
    pub(crate) const NUMBER: Self = Self(4 | 8);
    pub(crate) const STRING: Self = Self(16);
    pub(crate) const ARRAY: Self = Self(32);
    pub(crate) const OBJECT: Self = Self(64);
    pub(crate) const ALL: Self = Self(127);

    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "null" => Self::NULL,
            "boolean" => Self::BOOLEAN,
            "integer" => Self::INTEGER,
            "number" => Self::NUMBER,
            "string" => Self::STRING,
            "array" => Self::ARRAY,
            "object" => Self::OBJECT,
            _ => return None,
        })
    }

    pub(super) fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.is_f64() => Self::NUMBER,
            Value::Number(_) => Self::INTEGER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// Whether the two sets share a type.
    #[inline]
    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Default for Types {
    fn default() -> Self {
        Self::ALL
    }
}

impl BitOr for Types {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Types {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// Limits on a number of characters, items or keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Count {
    pub(crate) min: usize,
    pub(crate) max: usize,
}

impl Count {
    const ANY: Self = Self { min: 0, max: usize::MAX };

    #[inline]
    pub(crate) fn holds(self, count: usize) -> bool {
        (self.min..=self.max).contains(&count)
    }

    #[inline]
    fn holds_characters_of(self, text: &str) -> bool {
        self == Self::ANY || self.holds(text.chars().count())
    }
}

impl Default for Count {
    fn default() -> Self {
        Self::ANY
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.min, self.max) {
            (min, max) if min == max => write!(f, "exactly {min}"),
            (0, max) => write!(f, "at most {max}"),
            (min, usize::MAX) => write!(f, "at least {min}"),
            (min, max) => write!(f, "{min} to {max}"),
        }
    }
}
