//! A run's stored form.
//!
//! Version 1 is `State` as serde writes it with its `messages`, and `tests/agent/run-v1*.json` are samples. A later release
//! may add a field that has a default. Any other change needs a new version, and a way to read this one.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Error, Value};

use super::{Run, State};

const VERSION: u64 = 1;
const MESSAGES: &str = "messages";

/// What [`Run::to_nested`] replaces, in this order.
const ESCAPES: &[(&str, &str)] = &[("%", "%25"), ("\"", "%22"), ("\\", "%5C")];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Version(u64);

impl Default for Version {
    fn default() -> Self {
        Self(VERSION)
    }
}

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            state: &'a State,
            messages: &'a [Value],
        }
        Whole { state: &self.state, messages: self.messages() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Run {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_stored(Value::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

impl Run {
    pub(crate) fn from_stored(mut stored: Value) -> serde_json::Result<Self> {
        // The version is read first, wherever a database has put it among the keys.
        match stored["version"].as_u64() {
            Some(VERSION) => {}
            Some(other) => {
                return Err(Error::custom(format_args!(
                    "this run has format version {other}; this release of modis-tools reads version {VERSION}"
                )));
            }
            None => return Err(Error::custom("this is not a stored run: it has no `version`")),
        }
        let Value::Array(messages) = stored[MESSAGES].take() else {
            return Err(Error::custom("this run has no list of `messages`"));
        };
        let mut state: Box<State> = serde_json::from_value(stored)?;
        state.messages = messages;
        if state.dialect.is_none() && (state.open.is_some() || !state.messages.is_empty()) {
            return Err(Error::custom("this run has messages, and no `dialect`"));
        }
        Ok(Self { state, session: None })
    }

    /// The stored form without its messages, and those with their field's name.
    #[cfg(feature = "a2a")]
    pub(crate) fn to_stored_parts(&self) -> (serde_json::Map<String, Value>, (&str, &[Value])) {
        let Ok(Value::Object(rest)) = serde_json::to_value(&self.state) else {
            unreachable!("a run is a JSON object")
        };
        (rest, (MESSAGES, self.messages()))
    }

    /// The run as a string, to be kept inside the run above it.
    ///
    /// As JSON, each level of agents would add to the depth. As plain JSON text, each would double the
    /// backslashes of all below it. So the characters that JSON escapes are percent-encoded.
    pub(in crate::agent) fn to_nested(&self) -> serde_json::Result<String> {
        let text = serde_json::to_string(self)?;
        Ok(ESCAPES.iter().fold(text, |text, (plain, escaped)| text.replace(plain, escaped)))
    }

    pub(in crate::agent) fn from_nested(nested: &str) -> serde_json::Result<Self> {
        let unescape = |text: String, (plain, escaped): &(&str, &str)| text.replace(escaped, plain);
        serde_json::from_str(&ESCAPES.iter().rev().fold(nested.to_owned(), unescape))
    }
}

/// Results with their calls, since a result's own format leaves out the arguments.
pub(super) mod results {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::agent::run::folded;
    use crate::{ToolCall, ToolResult};

    #[derive(Serialize, Deserialize)]
    struct Pair<C, R> {
        call: C,
        result: R,
    }

    pub(in super::super) fn serialize<S: Serializer>(
        results: &[ToolResult],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let pairs = results.iter().map(|result| Pair { call: result.call(), result });
        folded::serialize(&Vec::from_iter(pairs), serializer)
    }

    pub(in super::super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<ToolResult>, D::Error> {
        let pairs: Vec<Pair<ToolCall, ToolResult>> = folded::deserialize(deserializer)?;
        Ok(pairs.into_iter().map(|Pair { call, result }| result.answering(call)).collect())
    }
}

/// The files of a prompt.
pub(super) mod files {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::ContentPart;

    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct File {
        mime_type: String,
        url: String,
        name: Option<String>,
    }

    pub(in super::super) fn serialize<S: Serializer>(
        files: &[ContentPart],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(files.iter().map(|file| File {
            mime_type: file.mime_type().to_owned(),
            url: file.url().into_owned(),
            name: file.name().map(String::from),
        }))
    }

    pub(in super::super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<ContentPart>, D::Error> {
        let part = |File { mime_type, url, name }| {
            name.into_iter().fold(ContentPart::from_url(mime_type, url), ContentPart::with_name)
        };
        Ok(Vec::<File>::deserialize(deserializer)?.into_iter().map(part).collect())
    }
}
