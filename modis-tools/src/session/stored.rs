//! Tools' state that can leave the process: JSON under a key, until a tool asks for it by its type.

use std::any::{Any, type_name};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::lock;

/// A conversation's [stored state](crate::Session::stored_state) cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the stored state `{key}` {problem}")]
pub struct StateError {
    key: String,
    problem: String,
}

#[derive(Default)]
pub(super) struct Stored(Mutex<BTreeMap<String, Entry>>);

#[derive(Clone)]
enum Entry {
    Json(Arc<Value>),
    InUse(Arc<dyn Live>),
}

trait Live: Any + Send + Sync {
    fn to_json(&self) -> serde_json::Result<Value>;
}

impl<T: Serialize + Any + Send + Sync> Live for T {
    fn to_json(&self) -> serde_json::Result<Value> {
        serde_json::to_value(self)
    }
}

impl Stored {
    pub(super) fn get<T>(&self, key: &str) -> Result<Arc<T>, StateError>
    where
        T: Default + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        let unfit = |cause: &str| StateError {
            key: key.to_owned(),
            problem: format!("is no `{}`: {cause}", type_name::<T>()),
        };
        let mut entries = lock(&self.0);
        let state = Arc::new(match entries.get(key) {
            None => T::default(),
            // serde's message may quote the value, and this one is shown to the model.
            Some(Entry::Json(json)) => {
                T::deserialize(&**json).map_err(|_| unfit("what was saved has another shape"))?
            }
            Some(Entry::InUse(live)) => {
                let live: Arc<dyn Any + Send + Sync> = live.clone();
                return live.downcast().map_err(|_| unfit("it is in use as another type"));
            }
        });
        entries.insert(key.to_owned(), Entry::InUse(state.clone()));
        Ok(state)
    }

    pub(super) fn save(&self) -> Result<Map<String, Value>, StateError> {
        // Copied first: writing a state takes its own lock, whose holder may be asking for another.
        let entries = lock(&self.0).clone();
        let written = entries.into_iter().map(|(key, entry)| match entry {
            Entry::Json(json) => Ok((key, (*json).clone())),
            Entry::InUse(live) => match live.to_json() {
                Ok(json) => Ok((key, json)),
                Err(error) => Err(StateError { key, problem: format!("cannot be saved: {error}") }),
            },
        });
        written.collect()
    }

    pub(super) fn restore(&self, saved: Map<String, Value>) {
        let mut entries = lock(&self.0);
        for (key, json) in saved {
            entries.entry(key).or_insert_with(|| Entry::Json(json.into()));
        }
    }

    #[cfg(feature = "mcp")]
    pub(super) fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }
}
