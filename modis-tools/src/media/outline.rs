//! Shows an unexpected reply in an error.

use serde_json::Value;

/// A longer word that is no URL is taken for a file in base64.
const MAX_WORD_BYTES: usize = 200;

/// A reply as text, without any files that it holds.
pub(super) fn outline(body: &[u8]) -> String {
    match (serde_json::from_slice::<Value>(body), str::from_utf8(body)) {
        (Ok(mut json), _) => {
            drop_files(&mut json);
            json.to_string()
        }
        (_, Ok(text)) if text.trim().is_empty() => "[empty]".into(),
        (_, Ok(text)) if !text.contains('\0') && !is_encoded(text) => text.into(),
        _ => format!("[{} bytes of data]", body.len()),
    }
}

fn drop_files(json: &mut Value) {
    match json {
        Value::String(text) if is_encoded(text) => *text = format!("[{} bytes]", text.len()),
        Value::Array(items) => items.iter_mut().for_each(drop_files),
        Value::Object(members) => members.values_mut().for_each(drop_files),
        _ => {}
    }
}

fn is_encoded(text: &str) -> bool {
    text.len() > MAX_WORD_BYTES && text.is_ascii() && !text.contains(' ') && !text.contains("://")
}
