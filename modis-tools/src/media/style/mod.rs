//! Styles: what a service's requests and replies look like.
//!
//! A [`MediaStyle`] is the JSON as it was written. `parse` reads it through a `node`, which knows
//! each value's key and expands variables, into the `service` that the engine works from.

mod node;
mod parse;
mod service;

use std::fmt;
use std::path::Path;

use serde_json::Value;

use self::node::Reader;
pub(super) use self::service::{Address, Argument, JobRequest, Operation, Place, Queue, Service};
use super::MediaStyleError;
use crate::io::net::Variables;
use crate::io::read;

const MAX_FILE_BYTES: usize = 1 << 20;

const SHIPPED: &[(&str, &str)] = &[
    ("elevenlabs", include_str!("../styles/elevenlabs.json")),
    ("fal", include_str!("../styles/fal.json")),
    ("openai", include_str!("../styles/openai.json")),
];

/// The description of one service, for [`Media::new`](super::Media::new).
#[derive(Clone)]
#[must_use]
pub struct MediaStyle {
    /// The name or path that it was loaded by, if any.
    name: String,
    json: Value,
    variables: Variables,
}

/// Loads a shipped style by its name (`openai`, `fal` or `elevenlabs`), or any other by its path.
///
/// # Errors
/// The file cannot be read, is over 1 MiB, or is not a valid style.
pub fn load_media_style(name_or_path: impl AsRef<Path>) -> Result<MediaStyle, MediaStyleError> {
    let path = name_or_path.as_ref();
    let name = path.display().to_string();
    if let Some((_, json)) = SHIPPED.iter().find(|(shipped, _)| *shipped == name) {
        return MediaStyle::parse(&name, json);
    }
    let fail = |reason: String| MediaStyleError::new(&name, "", reason);
    if !path.exists() {
        let names = SHIPPED.iter().map(|entry| entry.0).collect::<Vec<_>>().join(", ");
        return Err(fail(format!("there is no such file, and the shipped styles are {names}")));
    }
    let text =
        read::text_file(path, MAX_FILE_BYTES).map_err(|why| fail(format!("the file {why}")))?;
    MediaStyle::parse(&name, &text)
}

impl MediaStyle {
    /// Reads a style from its text.
    ///
    /// # Errors
    /// The text is not a valid style. Variables are not looked up until it is used.
    pub fn from_json(text: &str) -> Result<Self, MediaStyleError> {
        Self::parse("", text)
    }

    /// Reads the same style as a value.
    ///
    /// # Errors
    /// As [`from_json`](Self::from_json).
    pub fn from_value(style: &Value) -> Result<Self, MediaStyleError> {
        Self::checked("", style.clone())
    }

    fn parse(name: &str, text: &str) -> Result<Self, MediaStyleError> {
        let unread = |error| MediaStyleError::new(name, "", format!("it is not JSON: {error}"));
        Self::checked(name, serde_json::from_str(text).map_err(unread)?)
    }

    fn checked(name: &str, json: Value) -> Result<Self, MediaStyleError> {
        parse::service(&Reader::new(name, None).root(&json))?;
        Ok(Self { name: name.to_owned(), json, variables: Variables::default() })
    }

    /// Gives `${name}` a value, in place of the environment's.
    pub fn with_variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.set(name.into(), value.into());
        self
    }

    pub(super) fn resolve(&self) -> Result<Service, MediaStyleError> {
        parse::service(&Reader::new(&self.name, Some(&self.variables)).root(&self.json))
    }
}

/// Shows the name alone, since the rest may hold credentials.
impl fmt::Debug for MediaStyle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MediaStyle").field(&self.name).finish()
    }
}
