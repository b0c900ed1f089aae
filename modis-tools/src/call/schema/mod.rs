//! What a tool's JSON Schema demands, and the form in which a model sees it.
//!
//! `compile` turns any schema into [`Rules`], which both argument paths enforce; `conjunction` gathers
//! what applies to one value, across `references`, in `types`, a `count`, a range of exact `number`s,
//! each `pattern`, and an object's `keys`. `external` hands the uncommon keywords to the jsonschema
//! crate. `tidy` shrinks a schema that schemars wrote.

mod compile;
mod conjunction;
mod count;
mod external;
mod keys;
mod number;
mod pattern;
mod references;
mod rules;
mod tidy;
mod types;

use schemars::generate::SchemaSettings;

pub(crate) use self::count::Count;
pub(crate) use self::number::Number;
pub(crate) use self::references::resolve;
pub(crate) use self::rules::{Property, Rule, RuleId, Rules};
pub(crate) use self::tidy::{keep_decimal_digits, make_optional, tidy_input, tidy_output};
pub(crate) use self::types::Types;

/// A generator that writes `$ref` only for recursive types.
pub(crate) fn generator() -> schemars::SchemaGenerator {
    settings().into_generator()
}

/// The same, for what a type serializes to.
pub(crate) fn output_generator() -> schemars::SchemaGenerator {
    settings().for_serialize().into_generator()
}

fn settings() -> SchemaSettings {
    SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true)
}
