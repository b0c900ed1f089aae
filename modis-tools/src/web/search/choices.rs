//! The options of a query that are one of a few values.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::web::dates;

/// What kind of sources to search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "a comment on a variant would be sent to the model")]
pub enum SearchType {
    #[default]
    All,
    Web,
    Proprietary,
    News,
    /// Pictures. `web.search` does not offer this.
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    Images,
}

/// A span of time that ends now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "a comment on a variant would be sent to the model")]
pub enum TimeRange {
    Day,
    Week,
    Month,
    Year,
}

impl TimeRange {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
            Self::Year => "year",
        }
    }

    pub(super) fn start(self) -> chrono::NaiveDate {
        dates::days_ago(match self {
            Self::Day => 1,
            Self::Week => 7,
            Self::Month => 31,
            Self::Year => 365,
        })
    }
}

/// How much of each result's content to get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value", rename_all = "lowercase")]
pub(super) enum ResponseLength {
    Short,
    Medium,
    Large,
    Max,
    #[serde(untagged)]
    Characters(usize),
}

impl ResponseLength {
    pub(super) fn characters(self) -> usize {
        match self {
            Self::Short => 25_000,
            Self::Medium => 50_000,
            Self::Large => 100_000,
            Self::Max => usize::MAX,
            Self::Characters(count) => count,
        }
    }
}

impl TryFrom<Value> for ResponseLength {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        Ok(match value.as_str().map_or_else(|| value.to_string(), str::to_owned).as_str() {
            "short" => Self::Short,
            "medium" => Self::Medium,
            "large" => Self::Large,
            "max" => Self::Max,
            other => match other.parse() {
                Ok(count @ 1..) => Self::Characters(count),
                _ => return Err("expected short, medium, large, max or a positive integer"),
            },
        })
    }
}

impl JsonSchema for ResponseLength {
    fn schema_name() -> Cow<'static, str> {
        "ResponseLength".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [
            { "type": "string", "enum": ["short", "medium", "large", "max"] },
            { "type": "integer", "minimum": 1 },
        ] })
    }
}
