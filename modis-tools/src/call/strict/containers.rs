//! The fields of an object and the items of an array, each read under its own rule.

use std::borrow::Cow;
use std::collections::HashSet;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess};

use super::key::Key;
use super::{ReadError, Reader, Step, Strict};
use crate::call::schema::{Rule, RuleId};

/// What objects and arrays share: the brackets, the commas and the count.
struct Members<'a, 'de> {
    reader: &'a mut Reader<'de>,
    rule: &'de Rule,
    count: usize,
}

impl<'a, 'de> Members<'a, 'de> {
    #[inline]
    fn open(reader: &'a mut Reader<'de>, rule: &'de Rule, bracket: u8) -> Result<Self, ReadError> {
        reader.require(reader.depth_left > 0 && rule.values.is_none())?;
        reader.expect(bracket)?;
        reader.depth_left -= 1;
        Ok(Self { reader, rule, count: 0 })
    }

    /// Moves to the next member, if there is one before the closing bracket.
    #[inline]
    fn advance(&mut self, bracket: u8) -> Result<bool, ReadError> {
        if self.reader.peek() == Some(bracket) {
            return Ok(false);
        }
        if self.count > 0 {
            self.reader.expect(b',')?;
        }
        self.count += 1;
        Ok(true)
    }

    #[inline]
    fn close(&mut self, bracket: u8, is_complete: bool) -> Result<(), ReadError> {
        self.reader.depth_left += 1;
        self.reader.require(is_complete)?;
        self.reader.expect(bracket)
    }
}

/// An object being read: a key, then its value, and so on.
pub struct Fields<'a, 'de> {
    members: Members<'a, 'de>,
    /// A bit for each property that has come.
    seen: u64,
    other_keys: Option<HashSet<Cow<'de, str>>>,
    /// Where the current key starts, and the rule for its value.
    current: (usize, RuleId),
}

impl<'a, 'de> Fields<'a, 'de> {
    #[inline]
    pub(super) fn open(reader: &'a mut Reader<'de>, rule: &'de Rule) -> Result<Self, ReadError> {
        reader.require(rule.properties.len() <= 64)?;
        let members = Members::open(reader, rule, b'{')?;
        Ok(Self { members, seen: 0, other_keys: None, current: (0, RuleId::NEVER) })
    }

    #[inline]
    pub(super) fn close(&mut self) -> Result<(), ReadError> {
        let Members { rule, count, .. } = self.members;
        self.members
            .close(b'}', rule.required_bits & !self.seen == 0 && rule.key_count.holds(count))
    }

    /// Leaves an object whose keys serde might drop to the checked path.
    #[inline]
    pub(super) fn require_no_loss(&mut self) -> Result<(), ReadError> {
        self.members.reader.require(!self.members.rule.may_lose_keys)
    }

    /// The next key, which the rule knows and which has not come before.
    #[inline(always)]
    pub fn next_key(&mut self) -> Result<Option<Cow<'de, str>>, ReadError> {
        if !self.members.advance(b'}')? {
            return Ok(None);
        }
        match self.recognize_key() {
            Some(name) => Ok(Some(Cow::Borrowed(name))),
            None => self.read_key().map(Some),
        }
    }

    /// Moves past the key ahead, if it is a property that has not come, in its plain spelling.
    #[inline(always)]
    fn recognize_key(&mut self) -> Option<&'de str> {
        let Members { reader, rule, .. } = &mut self.members;
        reader.peek();
        let (rest, mut unseen) = (reader.rest(), !self.seen);
        loop {
            let index = unseen.trailing_zeros() as usize;
            let property = rule.properties.get(index)?;
            if let Some(length) = property.literal.length_in(rest) {
                self.seen |= 1 << index;
                self.current = (reader.at, property.rule);
                reader.at += length;
                return Some(&property.name);
            }
            unseen &= unseen - 1;
        }
    }

    #[inline(never)]
    fn read_key(&mut self) -> Result<Cow<'de, str>, ReadError> {
        let Members { reader, rule, .. } = &mut self.members;
        let start = reader.at;
        let key = reader.string()?;
        reader.expect(b':')?;
        let (is_new, value_rule) = match rule.position(&key) {
            Some(index) => {
                let is_new = self.seen & (1 << index) == 0;
                self.seen |= 1 << index;
                (is_new, rule.properties[index].rule)
            }
            None => {
                (self.other_keys.get_or_insert_default().insert(key.clone()), rule.other_key(&key))
            }
        };
        reader.require(is_new && value_rule != RuleId::NEVER)?;
        self.current = (start, value_rule);
        Ok(key)
    }

    /// The current key's value.
    #[inline]
    pub fn read<T: Deserialize<'de>>(&mut self) -> Result<T, ReadError> {
        self.next_value_seed(PhantomData)
    }

    /// Checks the current key's value and drops it.
    pub fn skip(&mut self) -> Result<(), ReadError> {
        self.read::<IgnoredAny>().map(drop)
    }

    #[cold]
    fn current_step(&self) -> Step {
        let Reader { text, rules, .. } = *self.members.reader;
        let key = Reader::new(&text[self.current.0..], rules, 0).string();
        Step::Key(key.unwrap_or_default().into_owned())
    }
}

impl<'de> MapAccess<'de> for Fields<'_, 'de> {
    type Error = ReadError;

    #[inline(always)]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, ReadError> {
        let Some(key) = Fields::next_key(self)? else { return Ok(None) };
        seed.deserialize(Key(key)).map(Some).map_err(|error| error.inside(|| self.current_step()))
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, ReadError> {
        let value = seed.deserialize(Strict::new(self.members.reader, self.current.1));
        value.map_err(|error| error.inside(|| self.current_step()))
    }
}

pub(super) struct Items<'a, 'de>(Members<'a, 'de>);

impl<'a, 'de> Items<'a, 'de> {
    #[inline]
    pub(super) fn open(reader: &'a mut Reader<'de>, rule: &'de Rule) -> Result<Self, ReadError> {
        reader.require(!rule.unique)?;
        Members::open(reader, rule, b'[').map(Self)
    }

    #[inline]
    pub(super) fn close(&mut self) -> Result<(), ReadError> {
        self.0.close(b']', self.0.rule.item_count.holds(self.0.count))
    }
}

impl<'de> SeqAccess<'de> for Items<'_, 'de> {
    type Error = ReadError;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, ReadError> {
        let index = self.0.count;
        if !self.0.advance(b']')? {
            return Ok(None);
        }
        let item = seed.deserialize(Strict::new(self.0.reader, self.0.rule.item(index)));
        item.map(Some).map_err(|error| error.inside(|| Step::Index(index)))
    }
}
