//! The uncommon keywords, which the jsonschema crate enforces when its feature is on.

use serde_json::Value;

use super::conjunction::Schema;

const KEYWORDS: &[&str] = &[
    "$dynamicRef",
    "contains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "if",
    "not",
    "pattern",
    "patternProperties",
    "propertyNames",
    "unevaluatedItems",
];

pub(super) fn keywords_in(schema: &Schema) -> impl Iterator<Item = &'static str> {
    KEYWORDS.iter().copied().filter(|keyword| schema.contains_key(*keyword))
}

/// Whether a schema, or one of its own properties, has such a keyword or a string format.
pub(super) fn is_inside(schema: &Schema) -> bool {
    let has_one = |schema: &Schema| {
        keywords_in(schema).next().is_some()
            || (schema.contains_key("format") && schema.get("type").is_some_and(|t| t == "string"))
    };
    let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    has_one(schema) || properties.filter_map(|(_, property)| property.as_object()).any(has_one)
}

#[derive(Debug, Default)]
pub(crate) struct External {
    keywords: Vec<&'static str>,
    #[cfg(feature = "jsonschema")]
    validator: Option<jsonschema::Validator>,
}

impl External {
    /// Whether [`Self::problems`] has anything to look for.
    #[inline]
    pub(crate) fn is_needed(&self) -> bool {
        cfg!(feature = "jsonschema") && !self.keywords.is_empty()
    }

    pub(crate) fn unenforced(&self) -> &[&'static str] {
        if self.is_needed() { &[] } else { &self.keywords }
    }
}

#[cfg(not(feature = "jsonschema"))]
impl External {
    pub(super) fn new(_: &Value, keywords: Vec<&'static str>) -> Result<Self, String> {
        Ok(Self { keywords })
    }

    pub(crate) fn problems(&self, _: &Value, _: impl FnMut(&str, String)) {}
}

#[cfg(feature = "jsonschema")]
impl External {
    pub(super) fn new(schema: &Value, keywords: Vec<&'static str>) -> Result<Self, String> {
        let build = || {
            let options = jsonschema::options().with_retriever(NeverFetch);
            options.should_validate_formats(false).build(schema).or_else(|error| {
                // Schemas in the wild use draft 4's spellings without saying so.
                let options = jsonschema::draft4::options().with_retriever(NeverFetch);
                options.should_validate_formats(false).build(schema).map_err(|_| error.to_string())
            })
        };
        let validator = (!keywords.is_empty()).then(build).transpose()?;
        Ok(Self { keywords, validator })
    }

    /// Reports the JSON pointer and the message of each problem. No message quotes a value.
    pub(crate) fn problems(&self, arguments: &Value, mut report: impl FnMut(&str, String)) {
        use jsonschema::error::ValidationErrorKind::{Constant, Enum, Type};

        for error in self.validator.iter().flat_map(|validator| validator.iter_errors(arguments)) {
            // Our own rules judge types, and they know OpenAPI's `nullable`.
            let is_about_type = matches!(error.kind(), Type { .. } | Enum { .. } | Constant { .. });
            if !(is_about_type && error.instance().is_null()) {
                report(error.instance_path().as_str(), error.masked().to_string());
            }
        }
    }
}

/// Holds even if another crate in the program turns on jsonschema's own fetching.
#[cfg(feature = "jsonschema")]
struct NeverFetch;

#[cfg(feature = "jsonschema")]
impl jsonschema::Retrieve for NeverFetch {
    fn retrieve(
        &self,
        uri: &jsonschema::Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Err(format!("{uri} leaves the schema, and nothing is ever fetched").into())
    }
}
