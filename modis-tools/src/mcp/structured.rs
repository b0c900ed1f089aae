//! Whether a result's text and its structured content say the same. A model is shown only one.

use std::collections::HashSet;

use serde_json::Value;

/// Whether every value in `structured` can be read in the texts.
pub(super) fn is_in_texts(structured: &Value, texts: &[String]) -> bool {
    let (mut said, mut held) = (Words::default(), Words::default());
    texts.iter().for_each(|text| said.add_text_or_json(text));
    held.add_value(structured, false);
    held.0.is_subset(&said.0)
}

/// Whether every word of `text` can be read in `structured`.
pub(super) fn holds_text(structured: &Value, text: &str) -> bool {
    if serde_json::from_str::<Value>(text).is_ok_and(|parsed| parsed == *structured) {
        return true;
    }
    let (mut said, mut held) = (Words::default(), Words::default());
    said.add_text_or_json(text);
    held.add_value(structured, true);
    said.0.is_subset(&held.0)
}

#[derive(Default)]
struct Words(HashSet<String>);

impl Words {
    fn add_text(&mut self, text: &str) {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        self.0.extend(words.map(str::to_lowercase));
    }

    /// The escapes of JSON would run into the words beside them.
    fn add_text_or_json(&mut self, text: &str) {
        match serde_json::from_str(text) {
            Ok(parsed) => self.add_value(&parsed, true),
            Err(_) => self.add_text(text),
        }
    }

    fn add_value(&mut self, value: &Value, with_keys: bool) {
        match value {
            Value::Null => {}
            Value::String(text) => self.add_text(text),
            Value::Array(items) => items.iter().for_each(|item| self.add_value(item, with_keys)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    if with_keys {
                        self.add_text(key);
                    }
                    self.add_value(field, with_keys);
                }
            }
            scalar => self.add_text(&scalar.to_string()),
        }
    }
}
