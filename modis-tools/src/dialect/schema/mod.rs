//! Rewrites a tool's schema to what a provider accepts.
//!
//! 1. [`normalize`] turns any draft into plain 2020-12, with [`references`] written out in place.
//! 2. [`root`] makes the top a plain object.
//! 3. [`general`] mends the little that providers of general JSON Schema refuse, or [`subset`] cuts
//!    the schema down to a provider's own keywords.
//! 4. [`patterns`] keeps back the expressions that not every server compiles.
//! 5. [`limits`] counts what the strict modes ration.
//!
//! [`merge`] joins two schemas that both apply into one. A rule that a step drops goes into the
//! description ([`notes`]). The registry checks calls against the original schema, so it still holds.

mod general;
mod keywords;
mod limits;
mod merge;
mod normalize;
mod notes;
mod patterns;
mod place;
mod references;
mod root;
mod subset;

use serde_json::{Map, Value};

pub(super) use limits::AnthropicBudget;
pub(super) use place::Unfit;

/// One level of a schema: its keywords and their values.
type Node = Map<String, Value>;

/// The kinds of schema that providers take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    /// Any JSON Schema under an object root.
    General,
    /// The same, with a rule for property names.
    Anthropic,
    /// One provider's selection of keywords.
    Subset(Subset),
}

/// The providers that take only some keywords.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subset {
    OpenAiStrict,
    AnthropicStrict,
    Gemini,
}

/// `schema` in the form that `target` takes.
pub(super) fn rewrite(schema: &Value, target: Target) -> Result<Value, Unfit> {
    let (top, mut definitions) = normalize::normalize(schema)?;
    let mut top = root::flatten(top, &mut definitions)?;
    match target {
        Target::General | Target::Anthropic => {
            definitions.attach_to(&mut top);
            general::mend(&mut top, target == Target::Anthropic);
        }
        Target::Subset(subset) => top = subset::restrict(top, definitions, subset)?,
    }
    patterns::describe_unportable(&mut top);
    if target == Target::Subset(Subset::OpenAiStrict) {
        limits::check_openai(&top)?;
    }
    Ok(top.into())
}
