//! Builds a tool's definition from its function's parameters.

use schemars::SchemaGenerator;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Codec, Rest};
use crate::call::arguments::check_default;
use crate::call::data::TypeTrial;
use crate::call::schema;
use crate::call::strict::exact_value;
use crate::{ToolContext, ToolDefinition};

type Schema = Map<String, Value>;

pub struct Signature {
    generator: SchemaGenerator,
    parameters: Vec<Declared>,
    trials: Vec<TypeTrial>,
    /// What the flattened parameters have been tried on.
    rest: Rest,
}

/// One parameter. Its methods are the keys of `#[arg]`.
#[derive(Default)]
pub struct Declared {
    key: &'static str,
    /// `None` for the context.
    schema: Option<Schema>,
    /// The JSON types that the schema allows.
    types: Vec<String>,
    required: bool,
    flattened: bool,
    example: Option<Value>,
    fault: Option<String>,
}

impl Default for Signature {
    fn default() -> Self {
        let (parameters, trials, rest) = Default::default();
        Self { generator: schema::generator(), parameters, trials, rest }
    }
}

impl Signature {
    pub fn parameter<T>(&mut self, key: &'static str, codec: Codec<T>) -> &mut Declared {
        self.trials.push(TypeTrial { key: Some(key), takes: codec.takes });
        let schema = (codec.schema)(&mut self.generator);
        let required = (codec.when_absent)(&ToolContext::default()).is_none();
        let types = schema.as_ref().map(types_of).unwrap_or_default();
        // `true`, the schema of any value, has no place for a description.
        let schema = schema.map(|schema| schema.as_object().cloned().unwrap_or_default());
        self.parameters.push_mut(Declared { key, schema, types, required, ..Declared::default() })
    }

    pub fn flatten<T>(&mut self, key: &'static str, codec: Codec<T>) {
        drop((codec.take)(&mut self.rest));
        self.parameter(key, codec).flattened = true;
        self.trials.iter_mut().rev().take(1).for_each(|trial| trial.key = None);
    }

    pub fn define(
        &mut self,
        name: &str,
        description: &str,
        output: Option<Value>,
    ) -> ToolDefinition {
        let examples = self.parameters.iter_mut();
        let examples: Vec<_> =
            examples.filter_map(|it| Some((it.key, it.example.take()?))).collect();
        let mut definition =
            ToolDefinition::generated(name.into(), description.trim().into(), self.schema())
                .with_type_trials(std::mem::take(&mut self.trials), self.rest.was_read_whole);
        for (key, example) in examples {
            if !check_default(&definition, key, &example) {
                let reason = format!("parameter `{key}`: its example does not fit its schema");
                definition = definition.with_fault(reason);
            }
        }
        output.into_iter().fold(definition, ToolDefinition::with_output_schema)
    }

    fn schema(&mut self) -> Result<Value, String> {
        let mut root = Root::default();
        for Declared { key, schema, types, required, flattened, fault, .. } in
            self.parameters.drain(..)
        {
            let added = match (fault, schema) {
                (Some(fault), _) => Err(fault),
                (None, None) => Ok(()),
                (None, Some(schema)) if flattened && types.iter().all(|name| name == "object") => {
                    root.merge(schema)
                }
                (None, Some(_)) if flattened => {
                    Err("`flatten` needs a struct, an enum of structs or a map".into())
                }
                (None, Some(schema)) => root.add(key.to_owned(), schema.into(), required),
            };
            added.map_err(|fault| format!("parameter `{key}`: {fault}"))?;
        }
        Ok(root.finish(self.generator.take_definitions(false)))
    }
}

impl Declared {
    fn set(&mut self, keyword: &str, value: impl Into<Value>) -> &mut Self {
        self.schema.as_mut().map(|schema| schema.insert(keyword.into(), value.into()));
        self
    }

    pub fn describe(&mut self, description: &str) -> &mut Self {
        self.set("description", description.trim())
    }

    /// `shown` is `None` if the type is not `Serialize`.
    pub fn optional(&mut self, shown: Option<Value>) -> &mut Self {
        self.required = false;
        shown.into_iter().fold(self, |this, value| this.set("default", value))
    }

    pub fn min(&mut self, limit: impl Numeric) -> &mut Self {
        self.limit("min", &[("integer", "minimum"), ("number", "minimum")], printed(&limit))
    }

    pub fn max(&mut self, limit: impl Numeric) -> &mut Self {
        self.limit("max", &[("integer", "maximum"), ("number", "maximum")], printed(&limit))
    }

    pub fn min_len(&mut self, limit: usize) -> &mut Self {
        let keywords =
            [("string", "minLength"), ("array", "minItems"), ("object", "minProperties")];
        self.limit("min_len", &keywords, Some(limit.into()))
    }

    pub fn max_len(&mut self, limit: usize) -> &mut Self {
        let keywords =
            [("string", "maxLength"), ("array", "maxItems"), ("object", "maxProperties")];
        self.limit("max_len", &keywords, Some(limit.into()))
    }

    pub fn pattern(&mut self, pattern: &str) -> &mut Self {
        if !self.types.iter().any(|name| name == "string") {
            self.fault = Some("`pattern` does not apply to its type".into());
        }
        // The type's own pattern still holds.
        match self.schema.as_mut().filter(|schema| schema.contains_key("pattern")) {
            Some(schema) => {
                let all = schema.entry("allOf").or_insert(json!([])).as_array_mut();
                all.into_iter().for_each(|all| all.push(json!({ "pattern": pattern })));
                self
            }
            None => self.set("pattern", pattern),
        }
    }

    pub fn example(&mut self, example: impl Example) -> &mut Self {
        let example = printed(&example).unwrap_or_default();
        self.example = Some(example.clone());
        self.set("examples", vec![example])
    }

    /// Sets the keyword that `key` means for the parameter's type, unless the type's own is tighter.
    fn limit(&mut self, key: &str, keywords: &[(&str, &str)], limit: Option<Value>) -> &mut Self {
        let keywords: Vec<_> =
            keywords.iter().filter(|(name, _)| self.types.iter().any(|t| t == name)).collect();
        let Some(limit) = limit.filter(|limit| limit.is_number() && !keywords.is_empty()) else {
            self.fault = Some(format!("`{key}` does not apply to its type"));
            return self;
        };
        for (_, keyword) in keywords {
            let own = self.schema.as_ref().and_then(|schema| schema.get(*keyword)?.as_f64());
            let is_min = key.starts_with("min");
            if own.is_none_or(|own| (limit.as_f64() > Some(own)) == is_min) {
                self.set(keyword, limit.clone());
            }
        }
        self
    }
}

/// The schema of the arguments as a whole.
#[derive(Default)]
struct Root {
    properties: Schema,
    required: Vec<Value>,
    /// What flattened enums demand.
    unions: Vec<Schema>,
    /// The schema of a flattened map's values.
    other_keys: Option<Value>,
}

impl Root {
    fn add(&mut self, key: String, schema: Value, required: bool) -> Result<(), String> {
        if self.properties.contains_key(&key) {
            return Err(format!("the key `{key}` is taken by another parameter"));
        }
        self.required.extend(required.then(|| key.as_str().into()));
        self.properties.insert(key, schema);
        Ok(())
    }

    fn merge(&mut self, schema: Schema) -> Result<(), String> {
        let required =
            schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
        for (keyword, mut value) in schema {
            match (keyword.as_str(), &mut value) {
                ("properties", Value::Object(properties)) => {
                    for (key, property) in std::mem::take(properties) {
                        let required = required.iter().any(|name| *name == key);
                        self.add(key, property, required)?;
                    }
                }
                ("oneOf" | "anyOf" | "allOf", Value::Array(variants)) => {
                    // A variant that refuses other keys would refuse the other parameters.
                    for variant in variants.iter_mut().filter_map(Value::as_object_mut) {
                        variant.retain(|keyword, value| {
                            keyword != "additionalProperties" || *value != false
                        });
                    }
                    self.unions.push(Schema::from_iter([(keyword, value)]));
                }
                ("additionalProperties" | "unevaluatedProperties", open) if *open != false => {
                    self.other_keys = Some(value);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn finish(mut self, definitions: Schema) -> Value {
        let mut root = json!({ "type": "object", "properties": self.properties });
        if !self.required.is_empty() {
            root["required"] = self.required.into();
        }
        match self.other_keys {
            Some(schema) => root["additionalProperties"] = schema,
            None => root["unevaluatedProperties"] = false.into(),
        }
        match &mut self.unions[..] {
            [] => {}
            [only] => only.iter_mut().for_each(|(keyword, it)| root[keyword] = it.take()),
            _ => root["allOf"] = self.unions.into(),
        }
        if !definitions.is_empty() {
            root["$defs"] = definitions.into();
        }
        root
    }
}

fn types_of(schema: &Value) -> Vec<String> {
    match &schema["type"] {
        Value::String(name) => vec![name.clone()],
        Value::Array(names) => {
            names.iter().filter_map(|name| Some(name.as_str()?.to_owned())).collect()
        }
        _ => {
            let unions = ["anyOf", "oneOf", "allOf"]
                .into_iter()
                .filter_map(|keyword| schema[keyword].as_array());
            unions.flatten().flat_map(types_of).collect()
        }
    }
}

/// A value by way of its text, so that an `f32` of 0.1 is not shown as 0.10000000149.
pub(super) fn printed(value: &impl Serialize) -> Option<Value> {
    exact_value(&serde_json::to_string(value).ok()?)
}

/// A value that `example` takes.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be an example",
    label = "not serializable",
    note = "write it as the model would send it: a literal, an array or `serde_json::json!`"
)]
pub trait Example: Serialize {}

#[diagnostic::do_not_recommend]
impl<T: Serialize> Example for T {}

/// A type that `min` and `max` take.
#[diagnostic::on_unimplemented(
    message = "`min` and `max` take a number, not `{Self}`",
    label = "expected a number"
)]
pub trait Numeric: Serialize {}

macro_rules! numeric {
    ($($type:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Numeric for $type {}
    )*};
}

numeric!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);
