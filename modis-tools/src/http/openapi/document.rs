//! A parsed document: checks its version, follows its references, and reads its loose values.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::swagger;
use crate::http::parameter;

/// A longer chain of references that are nothing but references is taken for a loop.
const MAX_HOPS: usize = 32;

#[derive(Clone)]
pub(super) struct Document {
    root: Value,
    /// The other files that it refers to, or why each cannot be read. `source` has rewritten every
    /// reference so that what comes before its `#` is a key of this map, or empty for the root.
    pub(super) files: HashMap<String, Result<Value, String>>,
}

impl Document {
    pub(super) fn new(root: Value) -> Result<Self, String> {
        match text(&root["openapi"]) {
            version if version.split('.').next() == Some("3") => {}
            _ if text(&root["swagger"]).starts_with('2') => {}
            version if version.is_empty() => {
                return Err("it has no `openapi` field, so it is not OpenAPI 3 or Swagger 2".into());
            }
            version => return Err(format!("it is OpenAPI {version}, and only 3 is supported")),
        }
        if !root["paths"].is_object() {
            return Err("it has no `paths` object, so there is nothing to call".into());
        }
        Ok(Self { root, files: HashMap::new() })
    }

    /// The document in the words of OpenAPI 3. Its other files must have been read.
    pub(super) fn upgraded(mut self) -> Result<Self, String> {
        if self.root["openapi"].is_null() {
            for (key, value) in swagger::upgrade(&self)? {
                self.root[key] = value;
            }
        }
        Ok(self)
    }

    pub(super) fn root(&self) -> &Value {
        &self.root
    }

    /// What a `$ref` points at.
    pub(super) fn target(&self, reference: &str) -> Result<&Value, String> {
        let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let unreadable = |reason: &str| format!("the reference `{reference}` {reason}");
        let root = match self.files.get(file) {
            _ if file.is_empty() => &self.root,
            Some(Ok(root)) => root,
            Some(Err(reason)) => return Err(unreadable(&format!("cannot be read: {reason}"))),
            None => return Err(unreadable("is to another document, which is not fetched")),
        };
        let pointer = percent_decode_str(fragment).decode_utf8_lossy();
        root.pointer(&pointer).ok_or_else(|| unreadable("points at nothing"))
    }

    /// What [`follow`](Self::follow) gives, or `value` if its reference is broken. Documents put
    /// references in many places where OpenAPI allows none.
    pub(super) fn resolved<'a>(&'a self, value: &'a Value) -> &'a Value {
        self.follow(value).unwrap_or(value)
    }

    /// `value` itself or, if it is a reference, what that leads to.
    pub(super) fn follow<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value, String> {
        let first = value["$ref"].as_str().unwrap_or_default();
        for _ in 0..=MAX_HOPS {
            match value["$ref"].as_str() {
                Some(reference) => value = self.target(reference)?,
                None => return Ok(value),
            }
        }
        Err(format!("the reference `{first}` leads in a circle, or takes over {MAX_HOPS} steps"))
    }
}

/// A boolean, in any spelling that YAML 1.1 or a pair of quotes gives it.
pub(super) fn flag(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| match value.as_str()?.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    })
}

pub(super) fn is_set(value: &Value) -> bool {
    flag(value) == Some(true)
}

/// A scalar as trimmed text, since YAML reads an unquoted `404` as a number. Empty for all else.
pub(super) fn text(value: &Value) -> String {
    match value {
        Value::Null | Value::Array(_) | Value::Object(_) => String::new(),
        scalar => parameter::text(scalar).trim().to_owned(),
    }
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().map(|object| object.iter()).into_iter().flatten()
}
