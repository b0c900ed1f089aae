//! A place in a style's JSON. It knows its key, so every error can name it.

use std::cell::RefCell;
use std::time::Duration;

use serde_json::Value;

use crate::media::{StyleError, dotted, template};
use crate::net::{self, Secrets};

const MAX_MILLISECONDS: f64 = 7.0 * 24.0 * 3600.0 * 1000.0;

/// A key or a variable with one of these in its name holds a credential.
const CREDENTIAL_WORDS: &[&str] = &["auth", "cookie", "key", "password", "secret", "token"];

pub(super) struct Reader<'a> {
    style: &'a str,
    lookup: &'a dyn Fn(&str) -> Option<String>,
    secrets: RefCell<Secrets>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(style: &'a str, lookup: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self { style, lookup, secrets: RefCell::default() }
    }

    pub(super) fn root(&'a self, value: &'a Value) -> Node<'a> {
        Node { reader: self, key: String::new(), value }
    }
}

/// A key that is missing reads as null.
pub(super) struct Node<'a> {
    reader: &'a Reader<'a>,
    key: String,
    pub(super) value: &'a Value,
}

type Parsed<T> = Result<T, StyleError>;

impl<'a> Node<'a> {
    pub(super) fn error(&self, reason: impl ToString) -> StyleError {
        StyleError::new(self.reader.style, &self.key, reason)
    }

    fn expected(&self, what: &str) -> StyleError {
        self.error(if self.value.is_null() {
            "is missing".into()
        } else {
            format!("must be {what}")
        })
    }

    pub(super) fn get(&self, name: &str) -> Self {
        self.child(name, &self.value[name])
    }

    fn child(&self, name: &str, value: &'a Value) -> Self {
        let key = if self.key.is_empty() { name.into() } else { format!("{}.{name}", self.key) };
        Self { reader: self.reader, key, value }
    }

    /// What `read` makes of it, unless it is missing.
    pub(super) fn optional<T>(&self, read: impl FnOnce(&Self) -> Parsed<T>) -> Parsed<Option<T>> {
        if self.value.is_null() { Ok(None) } else { read(self).map(Some) }
    }

    pub(super) fn expect_object(&self) -> Parsed<()> {
        if self.value.is_object() { Ok(()) } else { Err(self.expected("an object")) }
    }

    /// The members of an optional object, without those that are null.
    pub(super) fn members(&self) -> Parsed<Vec<(String, Self)>> {
        self.optional(Self::expect_object)?;
        let members = self.value.as_object().into_iter().flatten();
        let present = members.filter(|(_, value)| !value.is_null());
        Ok(present.map(|(name, value)| (name.clone(), self.child(name, value))).collect())
    }

    /// The items of an optional array.
    pub(super) fn list(&self) -> Parsed<Vec<Value>> {
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok(items.clone()),
            _ => Err(self.expected("a list")),
        }
    }

    pub(super) fn text(&self) -> Parsed<String> {
        self.value.as_str().map(String::from).ok_or_else(|| self.expected("a string"))
    }

    pub(super) fn optional_text(&self) -> Parsed<Option<String>> {
        self.optional(Self::text)
    }

    pub(super) fn flag(&self) -> Parsed<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    /// The meaning of whichever of these words it is.
    pub(super) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Parsed<T> {
        let chosen = choices.iter().find(|choice| self.value.as_str() == Some(choice.0));
        chosen.map(|choice| choice.1).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|choice| choice.0).collect();
            self.expected(&format!("one of {}", words.join(", ")))
        })
    }

    pub(super) fn milliseconds(&self) -> Parsed<Duration> {
        let number = self.value.as_f64().filter(|ms| (0.0..=MAX_MILLISECONDS).contains(ms));
        let number = number.ok_or_else(|| self.expected("from 0 milliseconds to a week"))?;
        Ok(Duration::from_millis(number as u64))
    }

    /// The text of a string, number or boolean, with its variables expanded.
    pub(super) fn expanded(&self) -> Parsed<String> {
        if matches!(self.value, Value::Null | Value::Array(_) | Value::Object(_)) {
            return Err(self.expected("a string"));
        }
        let field = self.key.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
        let is_credential = names_credential(&field);
        // Stricter, since a body's `keywords` or `max_tokens` is no secret.
        let takes_secrets = self.key.starts_with("headers.")
            || CREDENTIAL_WORDS.iter().any(|word| field.ends_with(word));
        let expanded = net::expand(&dotted::text(self.value), |name| {
            // A value read from a file often ends in a line break.
            let value = (self.reader.lookup)(name)?.trim().to_owned();
            if takes_secrets || names_credential(name) {
                self.conceal(&value);
            }
            Some(value)
        });
        let expanded = expanded.map_err(|error| self.error(error))?;
        if is_credential && !self.key.contains(".defaults.") {
            // A server may echo the token without the `Bearer` before it.
            self.conceal(expanded.split_whitespace().next_back().unwrap_or_default());
        }
        Ok(expanded)
    }

    /// A copy in which the variables of every string are expanded.
    pub(super) fn expanded_json(&self) -> Parsed<Value> {
        let expand = |name: &str, value: &'a Value| self.child(name, value).expanded_json();
        match self.value {
            Value::String(_) => self.expanded().map(Value::from),
            Value::Array(items) => {
                items.iter().enumerate().map(|(at, item)| expand(&at.to_string(), item)).collect()
            }
            Value::Object(members) => members
                .iter()
                .map(|(name, value)| Ok((name.clone(), expand(name, value)?)))
                .collect(),
            other => Ok(other.clone()),
        }
    }

    /// Hides a secret as it is, and as a server would echo it in a URL or in JSON.
    pub(super) fn conceal(&self, secret: &str) {
        for form in [secret, &template::encode(secret), &secret.replace('/', "\\/")] {
            self.reader.secrets.borrow_mut().add(form);
        }
    }

    /// The secrets met so far.
    pub(super) fn secrets(&self) -> Secrets {
        self.reader.secrets.borrow().clone()
    }
}

fn names_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    CREDENTIAL_WORDS.iter().any(|word| name.contains(word))
}
