//! The uncommon keywords, which the jsonschema crate enforces when its feature is on.

use std::collections::BTreeSet;

use serde_json::Value;

use super::conjunction::{Schema, exclusions};

const KEYWORDS: &[&str] = &[
    "$dynamicRef",
    "$recursiveRef",
    "contains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "if",
    "not",
    "propertyNames",
    "unevaluatedItems",
];

pub(super) fn keywords_in(schema: &Schema) -> impl Iterator<Item = &'static str> {
    let is_uncommon = |keyword: &&str| match schema.get(*keyword) {
        Some(negated) if *keyword == "not" => exclusions(negated).is_none(),
        // What zod says of every record.
        Some(names) if *keyword == "propertyNames" => !names
            .as_object()
            .is_some_and(|names| names.iter().all(|(key, it)| key == "type" && it == "string")),
        other => other.is_some(),
    };
    KEYWORDS.iter().copied().filter(is_uncommon)
}

/// Whether a schema, or one of its own properties, has a string format, which nothing checks.
pub(super) fn has_format(schema: &Schema) -> bool {
    let has_one = |schema: &Schema| {
        schema.contains_key("format") && schema.get("type").is_some_and(|t| t == "string")
    };
    let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    has_one(schema) || properties.filter_map(|(_, property)| property.as_object()).any(has_one)
}

/// What a schema demands beyond its rules.
#[derive(Debug, Default)]
pub(crate) struct External {
    validator: Option<Validator>,
    unenforced: Vec<&'static str>,
    /// Why those keywords are not enforced, and what would help.
    reason: Option<String>,
}

impl External {
    /// `unreadable` is a pattern that no engine of this build reads: its keyword, and why not.
    pub(super) fn new(
        schema: &Value,
        mut uncommon: BTreeSet<&'static str>,
        unreadable: Option<(&'static str, String)>,
    ) -> Self {
        const FEATURE: &str = "the `jsonschema` feature of modis-tools";
        let is_on = cfg!(feature = "jsonschema");
        let mut external = Self::default();
        match (!uncommon.is_empty()).then(|| Validator::new(schema)).transpose() {
            Ok(validator) => (external.validator, uncommon) = (validator, BTreeSet::new()),
            Err(error) if is_on => external.reason = Some(format!("invalid schema: {error}")),
            Err(_) => {
                let keywords = Vec::from_iter(uncommon.iter().copied()).join("`, `");
                external.reason = Some(format!("its schema's `{keywords}` needs {FEATURE}"));
            }
        }
        if let Some((keyword, why)) = unreadable {
            uncommon.insert(keyword);
            external.reason = Some(match is_on {
                true => format!("invalid schema: {why}"),
                false => format!("{why}; lookarounds, backreferences and `\\p` need {FEATURE}"),
            });
        }
        Self { unenforced: uncommon.into_iter().collect(), ..external }
    }

    /// Whether [`Self::problems`] has anything to look for.
    #[inline]
    pub(crate) fn is_needed(&self) -> bool {
        self.validator.is_some()
    }

    pub(crate) fn unenforced(&self) -> &[&'static str] {
        &self.unenforced
    }

    pub(crate) fn why_unenforced(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// Reports the JSON pointer and the message of each problem. No message quotes a value.
    pub(crate) fn problems(&self, arguments: &Value, report: impl FnMut(&str, String)) {
        if let Some(validator) = &self.validator {
            validator.problems(arguments, report);
        }
    }
}

#[cfg(not(feature = "jsonschema"))]
#[derive(Debug)]
pub(super) enum Validator {}

#[cfg(not(feature = "jsonschema"))]
impl Validator {
    pub(super) fn new(_: &Value) -> Result<Self, String> {
        Err(String::new())
    }

    pub(super) fn accepts(&self, _: &Value) -> bool {
        match *self {}
    }

    fn problems(&self, _: &Value, _: impl FnMut(&str, String)) {
        match *self {}
    }
}

#[cfg(feature = "jsonschema")]
#[derive(Debug)]
pub(super) struct Validator {
    inner: Box<jsonschema::Validator>,
    /// Whether the schema uses OpenAPI's `nullable`, which only our own rules know.
    has_nullable: bool,
}

#[cfg(feature = "jsonschema")]
impl Validator {
    pub(super) fn new(schema: &Value) -> Result<Self, String> {
        // Offline even if another crate in the program turns on jsonschema's own fetching.
        let build = |options: jsonschema::ValidationOptions| {
            options.offline().should_validate_formats(false).build(schema)
        };
        // Schemas in the wild use draft 4's spellings without saying so.
        let inner = build(jsonschema::options())
            .or_else(|error| build(jsonschema::draft4::options()).map_err(|_| error.to_string()))?;
        let has_nullable = schema.to_string().contains(r#""nullable":true"#);
        Ok(Self { inner: Box::new(inner), has_nullable })
    }

    pub(super) fn accepts(&self, value: &Value) -> bool {
        self.inner.is_valid(value)
    }

    fn problems(&self, arguments: &Value, mut report: impl FnMut(&str, String)) {
        for error in self.inner.iter_errors(arguments) {
            if !(self.has_nullable && error.instance().is_null()) {
                report(error.instance_path().as_str(), error.masked().to_string());
            }
        }
    }
}
