//! A JSON object from a service. Known fields are taken out, and the rest becomes metadata.

use serde_json::{Map, Value};

use crate::web::search::result::unless_blank;
use crate::web::{SearchResult, WebError, WebErrorKind};

pub(super) struct Record {
    service: &'static str,
    fields: Map<String, Value>,
}

impl Record {
    pub(super) fn new(service: &'static str, fields: Map<String, Value>) -> Self {
        Self { service, fields }
    }

    pub(super) fn take(&mut self, key: &str) -> Value {
        self.fields.remove(key).unwrap_or_default()
    }

    /// A field that is not empty. One that is no string is written as JSON.
    pub(super) fn text(&mut self, key: &str) -> Option<String> {
        match self.take(key) {
            Value::Null => None,
            Value::String(text) => unless_blank(text),
            other => Some(format!("{other:#}")),
        }
    }

    pub(super) fn pixels(&mut self, key: &str) -> Option<u32> {
        self.take(key).as_u64()?.try_into().ok()
    }

    /// The objects in a list that must be there: a reply without it is not an empty result.
    pub(super) fn list(&mut self, key: &str) -> Result<Vec<Self>, WebError> {
        let Value::Array(items) = self.take(key) else {
            let reason = self.text("error").unwrap_or(format!("its reply has no list of `{key}`"));
            return Err(
                WebErrorKind::Provider.because(format!("{} failed: {reason}", self.service))
            );
        };
        let record = |item| match item {
            Value::Object(fields) => Self::new(self.service, fields),
            // Tavily lists pictures by their URLs alone.
            url => Self::new(self.service, Map::from_iter([("url".to_owned(), url)])),
        };
        Ok(items.into_iter().map(record).collect())
    }

    /// A result with this record's `title`, and the URL under `key`.
    pub(super) fn start_result(&mut self, key: &str) -> SearchResult {
        SearchResult::new(
            self.text("title").unwrap_or_default(),
            self.text(key).unwrap_or_default(),
        )
    }

    /// The fields that were not taken and say something.
    pub(super) fn rest(mut self) -> Map<String, Value> {
        self.fields.retain(|_, value| !value.is_null() && *value != "");
        self.fields
    }
}

/// A request without its unset fields: those that are null or an empty list or object.
pub(super) fn set_fields(mut request: Value) -> Value {
    if let Value::Object(fields) = &mut request {
        fields.retain(|_, value| match value {
            Value::Array(items) => !items.is_empty(),
            Value::Object(fields) => !fields.is_empty(),
            other => !other.is_null(),
        });
    }
    request
}
