//! Reading a caller's JSON into a type, with errors that name the field.

use std::error::Error;

use axum::Json;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The error starts with the path of the field at fault, as in `message.parts[0]: ...`.
pub(super) fn read<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    T::deserialize(value)
        .map_err(|error| with_path::<T>(value).unwrap_or_else(|| error.to_string()))
}

/// axum's reader tracks the path. Its line and column are of our text, not the caller's, so they go.
fn with_path<T: DeserializeOwned>(value: &Value) -> Option<String> {
    let rejection = Json::<T>::from_bytes(value.to_string().as_bytes()).err()?;
    let message = rejection.source()?.to_string();
    Some(message.rsplit_once(" at line ")?.0.to_owned())
}
