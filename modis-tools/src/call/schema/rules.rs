//! A schema compiled for checking: no references or `allOf` left, only rules that point at rules.

use std::ops::Index;
use std::sync::Arc;

use serde_json::Value;

use super::count::Count;
use super::external::External;
use super::number::{Number, Range};
use super::pattern::Pattern;
use super::types::Types;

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

    /// The properties of every object, at any depth.
    pub(crate) fn properties(&self) -> impl Iterator<Item = &Property> {
        self.all.iter().flat_map(|rule| &rule.properties)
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
    /// The scalars that `not` rules out, where there are no `values` to take them from.
    pub(crate) excluded: Vec<Value>,
    pub(crate) range: Range,
    /// Short numbers from the first up to, but not including, the second need no other check.
    pub(crate) plain_numbers: (f64, f64),
    /// Whether there is any string that the rule refuses for more than its type.
    pub(super) limits_text: bool,
    pub(crate) length: Count,
    pub(crate) patterns: Vec<Arc<Pattern>>,
    /// The `format` of a Rust type. `range` applies to the digits of a `decimal`.
    pub(crate) format: Option<Box<str>>,

    /// The rules of a tuple's items; `items` is for those after them.
    pub(crate) prefix: Vec<RuleId>,
    pub(crate) items: RuleId,
    pub(crate) item_count: Count,
    pub(crate) unique: bool,

    pub(crate) properties: Vec<Property>,
    /// A bit for each required property among the first 64.
    pub(crate) required_bits: u64,
    /// The rule for keys that are not properties, and have none of `key_patterns`.
    pub(super) other_keys: RuleId,
    pub(crate) key_patterns: Vec<Arc<Pattern>>,
    /// The rule for keys that have some, at the number that has a bit for each, less one.
    pub(super) matching_keys: Vec<RuleId>,
    /// Whether other keys are refused only because none is listed. Serde would drop them.
    pub(crate) is_closed_by_default: bool,
    pub(crate) key_count: Count,
    /// Whether a Rust type has optional properties, as one with a flattened `Option` has.
    pub(crate) may_lose_keys: bool,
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

    /// The rule for a key that is not a property.
    pub(crate) fn other_key(&self, key: &str) -> RuleId {
        let patterns = self.key_patterns.iter().rev();
        match patterns.fold(0, |bits, pattern| bits << 1 | usize::from(pattern.is_in(key))) {
            0 => self.other_keys,
            bits => self.matching_keys[bits - 1],
        }
    }

    /// Whether its properties are the only keys.
    pub(crate) fn is_closed(&self) -> bool {
        self.other_keys == RuleId::NEVER && self.key_patterns.is_empty()
    }

    #[inline]
    pub(crate) fn item(&self, index: usize) -> RuleId {
        self.prefix.get(index).copied().unwrap_or(self.items)
    }

    #[inline]
    pub(crate) fn admits_text(&self, text: &str) -> bool {
        !self.limits_text
            || (self.lists(|value| value == text)
                && self.length.holds_characters_of(text)
                && self.patterns.iter().all(|pattern| pattern.is_in(text))
                && self.admits_digits(text))
    }

    /// Whether a string is in range, if it is a decimal.
    pub(crate) fn admits_digits(&self, text: &str) -> bool {
        self.format.as_deref() != Some("decimal")
            || Number::parse(text).is_none_or(|number| self.range.contains(number))
    }

    #[inline]
    pub(crate) fn admits_number(&self, number: Number) -> bool {
        self.lists(|value| Number::of(value) == Some(number)) && self.range.contains(number)
    }

    /// Whether the rule lists the value that `is_it` looks for, or lists none and does not exclude it.
    #[inline]
    pub(crate) fn lists(&self, is_it: impl Fn(&Value) -> bool) -> bool {
        match &self.values {
            Some(values) => values.iter().any(is_it),
            None => !self.excluded.iter().any(is_it),
        }
    }
}
