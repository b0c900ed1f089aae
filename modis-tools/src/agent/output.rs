//! A typed final answer, which the model gives as the arguments of a tool.
//!
//! The providers' own response formats would not do: with one, several servers stop calling tools.

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::ToolChoice;
use crate::{Arguments, DefinitionError, ErrorKind, ToolDefinition, ToolError};

pub(super) const NAME: &str = "final_answer";
const DESCRIPTION: &str =
    "Give your final answer. This ends your work, so call it last and by itself.";

pub(super) struct Output {
    pub(super) definition: ToolDefinition,
    /// Arguments are an object, so an answer of any other kind is their `value`.
    is_wrapped: bool,
    /// What the host's type demands beyond its schema.
    verify: fn(&Value) -> serde_json::Result<()>,
}

#[derive(JsonSchema)]
#[allow(dead_code, reason = "only its schema is used")]
struct Wrapped<T> {
    value: T,
}

impl Output {
    pub(super) fn of_type<T: JsonSchema + DeserializeOwned>() -> Result<Self, DefinitionError> {
        let plain = ToolDefinition::for_type::<T>(NAME, DESCRIPTION).ok();
        let plain = plain.filter(|definition| is_record(definition.parameters()));
        let is_wrapped = plain.is_none();
        let definition =
            plain.map_or_else(|| ToolDefinition::for_type::<Wrapped<T>>(NAME, DESCRIPTION), Ok)?;
        Ok(Self { definition, is_wrapped, verify: |value| T::deserialize(value).map(drop) })
    }

    pub(super) fn of_schema(mut schema: Value) -> Result<Self, DefinitionError> {
        if checks_nothing(&schema) {
            let reason = "the schema has no `type`, so any answer would fit; give the JSON Schema \
                itself, and not an example or a provider's wrapper around one";
            return Err(DefinitionError { tool: NAME.to_owned(), reason: reason.to_owned() });
        }
        let is_wrapped = !is_record(&schema);
        if is_wrapped {
            let mut outer = json!({"type": "object", "required": ["value"]});
            for key in ["$schema", "$id"] {
                if let Some(value) = schema.as_object_mut().and_then(|fields| fields.remove(key)) {
                    outer[key] = value;
                }
            }
            move_references(&mut schema);
            outer["properties"] = json!({"value": schema});
            schema = outer;
        }
        let definition = ToolDefinition::new(NAME, DESCRIPTION, schema)?;
        Ok(Self { definition, is_wrapped, verify: |_| Ok(()) })
    }

    /// What the model is told, in the system prompt and in a reminder.
    pub(super) fn instruction(&self, choice: &ToolChoice) -> String {
        match choice {
            ToolChoice::None => format!(
                "Answer with nothing but JSON that fits this schema: {}",
                self.definition.parameters()
            ),
            _ => format!("When you have finished, give your answer by calling `{NAME}`."),
        }
    }

    /// The answer in a call's arguments, checked and repaired as any others are.
    pub(super) fn read(&self, arguments: &str) -> Result<Value, ToolError> {
        let mut checked = Arguments::new(arguments, &self.definition).checked_value()?;
        let answer = if self.is_wrapped { checked["value"].take() } else { checked };
        (self.verify)(&answer)
            .map_err(|why| ToolError::new(ErrorKind::InvalidArguments, why.to_string()))?;
        Ok(answer)
    }

    /// The answer in a reply that is only its JSON, perhaps in a fence.
    pub(super) fn read_text(&self, text: &str) -> Result<Value, String> {
        let text = text.rsplit_once("</think>").map_or(text, |(_, answer)| answer).trim();
        let fenced = text.strip_prefix("```").and_then(|it| it.strip_suffix("```"));
        let text = fenced.map_or(text, |it| it.trim_start_matches("json").trim());
        let is_object = text.starts_with('{') && text.ends_with('}');
        let is_value = self.is_wrapped && serde_json::from_str::<IgnoredAny>(text).is_ok();
        let bare = is_value.then(|| self.read(&format!(r#"{{"value":{text}}}"#)));
        let whole = is_object.then(|| self.read(text));
        match whole.filter(|whole| whole.is_ok() || bare.is_none()).or(bare) {
            Some(answer) => answer.map_err(|why| format!("Your answer does not fit: {why}")),
            None => Err("Your answer is not in the form that is needed.".to_owned()),
        }
    }
}

/// Whether an object has fields, and none that gives an answer a shape. JSON Schema ignores such fields.
fn checks_nothing(schema: &Value) -> bool {
    let shapes =
        ["type", "properties", "items", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"];
    let is_remark = |key: &String| ["$schema", "title", "description"].contains(&key.as_str());
    schema.as_object().is_some_and(|fields| !fields.keys().all(is_remark))
        && shapes.iter().all(|keyword| schema.get(keyword).is_none())
}

/// Whether a schema is that of a plain object, which a tool can take as it is.
fn is_record(schema: &Value) -> bool {
    let has = |keyword| schema.get(keyword).is_some();
    schema["type"] == "object" && has("properties") && !["anyOf", "oneOf"].into_iter().any(has)
}

/// Points a schema's references to where it is once wrapped.
fn move_references(schema: &mut Value) {
    if let Some(Value::String(reference)) = schema.get_mut("$ref")
        && (reference == "#" || reference.starts_with("#/"))
    {
        reference.insert_str(1, "/properties/value");
    }
    match schema {
        Value::Array(items) => items.iter_mut().for_each(move_references),
        Value::Object(fields) => fields.values_mut().for_each(move_references),
        _ => {}
    }
}
