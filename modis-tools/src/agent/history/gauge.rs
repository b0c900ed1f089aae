//! How large a request is, and how large it may be, without a tokenizer or a table of models.
//!
//! A request's weight is roughly its bytes. The tokens that the provider reported for the last one
//! turn that into an estimate, and the smallest request that it refused stands for its window.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agent::model::AnyModel;

/// What a file counts for, since a model reads an image in far fewer tokens than its base64 has.
const FILE_WEIGHT: usize = 6_000;

/// The names of these fields are part of a run's stored form.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::agent) struct Gauge {
    weight: u64,
    /// The tokens of the last request, as the provider counted them.
    pub(in crate::agent) tokens: u64,
    /// The tokens of the smallest request that was too large, by model.
    refused: BTreeMap<String, u64>,
}

impl Gauge {
    pub(in crate::agent) fn estimate(&self, weight: u64) -> u64 {
        let tokens = match weight.checked_sub(self.weight) {
            // A little more than prose takes.
            Some(growth) => self.tokens.saturating_add(growth * 3 / 10),
            None => scaled(self.tokens, weight, self.weight),
        };
        tokens.max(1)
    }

    /// The weight that fills a window, for a request like one of this weight.
    pub(in crate::agent) fn capacity(&self, window: u64, weight: u64) -> u64 {
        scaled(weight, window, self.estimate(weight))
    }

    pub(in crate::agent) fn window(&self, model: &dyn AnyModel) -> Option<u64> {
        let learnt = (!self.refused.is_empty()).then(|| self.refused.get(&key(model))).flatten();
        learnt.copied().into_iter().chain(model.context_window()).min()
    }

    /// Notes a request that was answered, with the tokens that were reported if they can be trusted.
    pub(in crate::agent) fn accept(
        &mut self,
        model: &dyn AnyModel,
        weight: u64,
        tokens: Option<u64>,
    ) {
        if let Some(tokens) = tokens {
            (self.weight, self.tokens) = (weight, tokens);
        }
        if !self.refused.is_empty()
            && self.window(model).is_some_and(|window| window <= self.estimate(weight))
        {
            self.refused.remove(&key(model));
        }
    }

    pub(in crate::agent) fn refuse(&mut self, model: &dyn AnyModel, weight: u64) {
        let tokens = self.estimate(weight);
        self.refused.entry(key(model)).and_modify(|it| *it = tokens.min(*it)).or_insert(tokens);
    }

    /// Forgets the last report, which no longer says what a weight comes to.
    pub(in crate::agent) fn reset(&mut self) {
        (self.weight, self.tokens) = (0, 0);
    }
}

/// What was learnt holds no longer once the host states another window.
fn key(model: &dyn AnyModel) -> String {
    format!("{}/{}", model.name(), model.context_window().unwrap_or(0))
}

fn scaled(amount: u64, by: u64, over: u64) -> u64 {
    (u128::from(amount) * u128::from(by) / u128::from(over)).try_into().unwrap_or(u64::MAX)
}

pub(in crate::agent) fn weight(value: &Value) -> u64 {
    let field = |(key, value): (&String, &Value)| match value {
        Value::String(text) if is_file(key, text) => text.len().min(FILE_WEIGHT) as u64,
        value => key.len() as u64 + weight(value),
    };
    2 + match value {
        Value::String(text) => text.len() as u64,
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(field).sum(),
        _ => 2,
    }
}

pub(super) fn is_file(key: &str, text: &str) -> bool {
    matches!(key, "data" | "url" | "image_url" | "file_data")
        && text.as_bytes().get(..512).is_some_and(|start| !start.contains(&b' '))
}
