//! A run's stored form.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{Run, State};

const VERSION: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Version(u64);

impl Default for Version {
    fn default() -> Self {
        Self(VERSION)
    }
}

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.state.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Run {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The version is read first, wherever a database has put it among the keys.
        let stored = Value::deserialize(deserializer)?;
        let state = match stored["version"].as_u64() {
            Some(VERSION) => serde_json::from_value::<State>(stored).map_err(D::Error::custom)?,
            Some(other) => {
                return Err(D::Error::custom(format_args!(
                    "this run has format version {other}; this release of modis-tools reads version {VERSION}"
                )));
            }
            None => return Err(D::Error::custom("this is not a stored run: it has no `version`")),
        };
        if state.dialect.is_none() && (state.open.is_some() || !state.messages.is_empty()) {
            return Err(D::Error::custom("this run has messages, and no `dialect`"));
        }
        Ok(Self { state, session: None })
    }
}

/// Results with their calls, since a result's own format leaves out the arguments.
pub(super) mod results {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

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
        serializer.collect_seq(results.iter().map(|result| Pair { call: result.call(), result }))
    }

    pub(in super::super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<ToolResult>, D::Error> {
        let pairs = Vec::<Pair<ToolCall, ToolResult>>::deserialize(deserializer)?;
        Ok(pairs.into_iter().map(|Pair { call, result }| result.answering(call)).collect())
    }
}
