//! The keywords that each provider takes.

use serde_json::Value;

use crate::dialect::schema::Subset;

const STRICT_FORMATS: &[&str] =
    &["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

impl Subset {
    pub(super) fn is_strict(self) -> bool {
        self != Self::Gemini
    }

    pub(super) fn accepts(self, keyword: &str, value: &Value) -> bool {
        let shared = ["type", "title", "properties", "required", "additionalProperties", "items"];
        shared.contains(&keyword)
            || match self {
                Self::OpenAiStrict => openai_accepts(keyword, value),
                Self::AnthropicStrict => anthropic_accepts(keyword, value),
                Self::Gemini => gemini_accepts(keyword, value),
            }
    }
}

fn openai_accepts(keyword: &str, value: &Value) -> bool {
    match keyword {
        "const" | "enum" | "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum"
        | "multipleOf" | "minLength" | "maxLength" | "minItems" | "maxItems" => true,
        "format" => is_strict_format(value),
        "pattern" => true,
        _ => false,
    }
}

fn anthropic_accepts(keyword: &str, value: &Value) -> bool {
    let is_primitive = |value: &Value| !value.is_array() && !value.is_object();
    match keyword {
        "default" => true,
        "const" => is_primitive(value),
        "enum" => value.as_array().is_some_and(|values| values.iter().all(is_primitive)),
        "minItems" => value == 0 || value == 1,
        "format" => is_strict_format(value) || value == "uri",
        "pattern" => value.as_str().is_some_and(|pattern| !has_contextual_escape(pattern)),
        _ => false,
    }
}

fn gemini_accepts(keyword: &str, value: &Value) -> bool {
    let is_listable = |value: &Value| value.is_string() || value.is_number();
    match keyword {
        "minimum" | "maximum" | "minItems" | "maxItems" | "prefixItems" => true,
        "enum" => value.as_array().is_some_and(|values| values.iter().all(is_listable)),
        _ => false,
    }
}

fn is_strict_format(value: &Value) -> bool {
    value.as_str().is_some_and(|format| STRICT_FORMATS.contains(&format))
}

/// Whether `pattern` has a backreference or a word boundary.
fn has_contextual_escape(pattern: &str) -> bool {
    let mut letters = pattern.chars();
    while letters.any(|letter| letter == '\\') {
        if matches!(letters.next(), Some('1'..='9' | 'k' | 'b' | 'B')) {
            return true;
        }
    }
    false
}
