//! Tools' state that can leave the process: JSON under a key, until a tool asks for it by its type.

use std::any::{Any, type_name};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::call::data::{has_scalar, json_text};
use crate::io::lock;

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
    /// With what it was when last saved or restored.
    InUse(Arc<dyn Live>, Option<Arc<Value>>),
}

impl Entry {
    /// Whether it exists only because somebody looked.
    fn is_blank(&self) -> bool {
        matches!(self, Self::InUse(live, None) if live.is_default())
    }
}

trait Live: Any + Send + Sync {
    fn to_json(&self) -> serde_json::Result<Value>;
    fn is_default(&self) -> bool;
}

impl<T: Default + Serialize + Any + Send + Sync> Live for T {
    fn to_json(&self) -> serde_json::Result<Value> {
        let json = serde_json::to_value(self)?;
        // A NaN has become one of these, and would not be read back.
        if has_scalar(&json, Value::is_null) {
            json_text(self)?;
        }
        Ok(json)
    }

    fn is_default(&self) -> bool {
        matches!((self.to_json(), T::default().to_json()), (Ok(now), Ok(new)) if now == new)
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
        let (state, saved) = match entries.get(key) {
            None => (T::default(), None),
            // serde's message may quote the value, and this one is shown to the model.
            Some(Entry::Json(json)) => (
                T::deserialize(&**json).map_err(|_| unfit("what was saved has another shape"))?,
                Some(json.clone()),
            ),
            Some(Entry::InUse(live, _)) => {
                let live: Arc<dyn Any + Send + Sync> = live.clone();
                return live.downcast().map_err(|_| unfit("it is in use as another type"));
            }
        };
        let state = Arc::new(state);
        entries.insert(key.to_owned(), Entry::InUse(state.clone(), saved));
        Ok(state)
    }

    /// Writing a state takes its own lock, whose holder may be asking for another. So that is done
    /// on a copy of the entries.
    fn snapshot(&self) -> BTreeMap<String, Entry> {
        lock(&self.0).clone()
    }

    pub(super) fn save(&self) -> Result<Map<String, Value>, StateError> {
        let mut saved = Map::new();
        if self.is_empty() {
            return Ok(saved);
        }
        for (key, entry) in self.snapshot() {
            let json = match entry {
                Entry::Json(json) => Some(json),
                Entry::InUse(live, last) => self.save_one(&key, live, last)?,
            };
            saved.extend(json.map(|json| (key, (*json).clone())));
        }
        Ok(saved)
    }

    fn save_one(
        &self,
        key: &str,
        live: Arc<dyn Live>,
        last: Option<Arc<Value>>,
    ) -> Result<Option<Arc<Value>>, StateError> {
        let (json, next) = match live.to_json().map(Arc::new) {
            Ok(json) => (Some(json.clone()), Some(Entry::InUse(live.clone(), Some(json)))),
            // A tool panicked halfway through a change, and serde tells that only in words.
            Err(error) if error.to_string().starts_with("lock poison") => {
                (last.clone(), last.map(Entry::Json))
            }
            Err(error) => {
                let problem = format!("cannot be saved: {error}");
                return Err(StateError { key: key.to_owned(), problem });
            }
        };
        let mut entries = lock(&self.0);
        if matches!(entries.get(key), Some(Entry::InUse(now, _)) if Arc::ptr_eq(now, &live)) {
            entries.remove(key);
            entries.extend(next.map(|entry| (key.to_owned(), entry)));
        }
        Ok(json)
    }

    pub(super) fn restore(&self, saved: Map<String, Value>) {
        if saved.is_empty() {
            return;
        }
        let mut blank = self.snapshot();
        blank.retain(|key, entry| saved.contains_key(key) && entry.is_blank());
        let mut entries = lock(&self.0);
        entries.retain(|key, _| !blank.contains_key(key));
        for (key, json) in saved {
            entries.entry(key).or_insert_with(|| Entry::Json(json.into()));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }
}
