//! A place in a style's JSON. It knows its key, so every error can name it.

use std::cell::RefCell;
use std::time::Duration;

use serde_json::Value;

use crate::io::net::{self, Secrets, Variables};
use crate::media::{MediaStyleError, dotted};

const MAX_MILLISECONDS: f64 = 7.0 * 24.0 * 3600.0 * 1000.0;

pub(super) struct Reader<'a> {
    style: &'a str,
    /// Absent while a style is only checked, when any value will do.
    variables: Option<&'a Variables>,
    secrets: RefCell<Secrets>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(style: &'a str, variables: Option<&'a Variables>) -> Self {
        Self { style, variables, secrets: RefCell::default() }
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

pub(super) type Parsed<T> = Result<T, MediaStyleError>;

impl<'a> Node<'a> {
    pub(super) fn error(&self, reason: impl ToString) -> MediaStyleError {
        MediaStyleError::new(self.reader.style, &self.key, reason)
    }

    fn expected(&self, what: &str) -> MediaStyleError {
        let is_missing = self.value.is_null();
        self.error(if is_missing { "is missing".into() } else { format!("must be {what}") })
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

    /// Whether it has variables, and their values are not known yet.
    pub(super) fn is_undecided(&self) -> bool {
        self.reader.variables.is_none() && self.value.as_str().is_some_and(|it| it.contains("${"))
    }

    /// The text of a string, number or boolean, with its variables expanded.
    pub(super) fn expanded(&self) -> Parsed<String> {
        if matches!(self.value, Value::Null | Value::Array(_) | Value::Object(_)) {
            return Err(self.expected("a string"));
        }
        let text = dotted::text(self.value);
        let Some(variables) = self.reader.variables else {
            return net::expand(&text, |_| Some("x".into())).map_err(|error| self.error(error));
        };
        let field = self.key.rsplit('.').next().unwrap_or_default();
        let mut secrets = self.reader.secrets.borrow_mut();
        let expanded = variables.expand(&text, |name, value| {
            secrets.add_sent(name, value);
            let field = if self.key.starts_with("headers.") { "secret" } else { field };
            secrets.add_setting(field, value);
        });
        let expanded = expanded.map_err(|error| self.error(error))?;
        // What a body's `defaults` spell out is no secret.
        if !self.key.contains(".defaults.") {
            secrets.add_sent(field, &expanded);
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

    /// The secrets met so far.
    pub(super) fn secrets(&self) -> Secrets {
        self.reader.secrets.borrow().clone()
    }
}
