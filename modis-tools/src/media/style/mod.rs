//! Styles: what a service's requests and replies look like.
//!
//! A [`MediaStyle`] is the JSON as it was written. `parse` reads it through a `node`, which knows
//! each value's key and expands variables, into the `service` that the engine works from.

mod node;
mod parse;
mod service;

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::Path;
use std::{fmt, fs};

use serde_json::Value;

use self::node::Reader;
pub(super) use self::service::{Address, Argument, Endpoint, Operation, Place, Queue, Service};
use super::StyleError;
use crate::{encoding, net};

const MAX_FILE_BYTES: u64 = 1 << 20;

const SHIPPED: &[(&str, &str)] = &[
    ("elevenlabs", include_str!("../styles/elevenlabs.json")),
    ("fal", include_str!("../styles/fal.json")),
    ("openai", include_str!("../styles/openai.json")),
];

/// The description of one service, for [`Media::new`](super::Media::new).
#[derive(Clone)]
pub struct MediaStyle {
    name: String,
    json: Value,
    variables: HashMap<String, String>,
}

/// Loads a shipped style by its name (`openai`, `fal` or `elevenlabs`), or any other by its path.
///
/// # Errors
/// The file cannot be read, is over 1 MiB, or is not a valid style.
pub fn load_media_style(name_or_path: impl AsRef<Path>) -> Result<MediaStyle, StyleError> {
    let path = name_or_path.as_ref();
    let name = path.display().to_string();
    if let Some((_, json)) = SHIPPED.iter().find(|(shipped, _)| *shipped == name) {
        return MediaStyle::from_json(name, json);
    }
    let fail = |reason: String| StyleError::new(&name, "", reason);
    let bytes = read(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            let names: Vec<_> = SHIPPED.iter().map(|entry| entry.0).collect();
            fail(format!("there is no such file, and the shipped styles are {}", names.join(", ")))
        }
        _ => fail(error.to_string()),
    })?;
    let text = encoding::decode(&bytes).map_err(|error| fail(format!("the file is {error}")))?;
    MediaStyle::from_json(name.as_str(), &text)
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        0..=MAX_FILE_BYTES => Ok(bytes),
        _ => Err(io::Error::other(format!("the file is over {MAX_FILE_BYTES} bytes"))),
    }
}

impl MediaStyle {
    /// Reads a style from its text. Errors call it `name`.
    ///
    /// # Errors
    /// The text is not a valid style. Variables are not looked up until it is used.
    pub fn from_json(name: impl Into<String>, json: &str) -> Result<Self, StyleError> {
        let name = name.into();
        let json: Value = serde_json::from_str(json)
            .map_err(|error| StyleError::new(&name, "", format!("it is not JSON: {error}")))?;
        parse::check(&Reader::new(&name, &|_| Some("x".into())).root(&json))?;
        Ok(Self { name, json, variables: HashMap::new() })
    }

    /// Gives `${name}` a value, in place of the environment's.
    #[must_use]
    pub fn with_variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// The name or path that it was loaded by.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn resolve(&self) -> Result<Service, StyleError> {
        let lookup =
            |name: &str| self.variables.get(name).cloned().or_else(|| net::from_environment(name));
        parse::service(&Reader::new(&self.name, &lookup).root(&self.json))
    }
}

/// Shows the name alone, since the rest may hold credentials.
impl fmt::Debug for MediaStyle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MediaStyle").field(&self.name).finish()
    }
}
