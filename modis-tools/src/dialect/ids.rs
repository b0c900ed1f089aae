//! Ids for calls that came with none, or with one that the conversation has had before.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

pub(super) const INVENTED_PREFIX: &str = "modis_";

/// Gives each call of one response an id that no other call of the conversation has.
pub(super) struct Ids<'a> {
    response: &'a Value,
    earlier: &'a BTreeSet<String>,
    given: BTreeSet<String>,
    fingerprint: Option<u64>,
}

impl<'a> Ids<'a> {
    pub(super) fn new(response: &'a Value, earlier: &'a BTreeSet<String>) -> Self {
        Self { response, earlier, given: BTreeSet::new(), fingerprint: None }
    }

    pub(super) fn unique(&mut self, sent: &Value, name: &str) -> String {
        let sent: Cow<'_, str> = match sent {
            Value::String(id) => id.into(),
            Value::Number(id) => id.to_string().into(),
            _ => "".into(),
        };
        let (mut id, mut number) =
            (sent.clone().into_owned(), self.earlier.len() + self.given.len());
        while id.is_empty() || self.earlier.contains(&id) || self.given.contains(&id) {
            id = self.invent(&sent, name, number);
            number += 1;
        }
        self.given.insert(id.clone());
        id
    }

    /// Kimi's template reads the tool's name from an id, and Mistral refuses any form but its own.
    #[cold]
    fn invent(&mut self, sent: &str, name: &str, number: usize) -> String {
        // Made from the response, so that it is the same on a second reading and differs between turns.
        let fingerprint = *self.fingerprint.get_or_insert_with(|| hash(&self.response.to_string()));
        let other = self.given.first().or(self.earlier.first()).filter(|_| sent.is_empty());
        let example = other.map_or(sent, String::as_str);
        if example.starts_with("functions.") {
            format!("functions.{name}:{number}")
        } else if is_mistrals(example) {
            format!("{:09x}", hash(&(fingerprint, number)) >> 28)
        } else {
            format!("{INVENTED_PREFIX}{fingerprint:016x}_{number}")
        }
    }
}

pub(super) fn is_mistrals(id: &str) -> bool {
    id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
