//! Sends the results of tool search in the provider's own form, until its server refuses that.
//!
//! The run keeps them as plain text, which any model takes.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;

use super::Provider;
use super::respond::respond as send;
use crate::ToolDefinition;
use crate::agent::model::Offer;
use crate::agent::{ModelError, Turn};
use crate::call::data::Reach;
use crate::io::runtime::on_heap;

impl Provider {
    /// Sets whether the tools that a [search](crate::builtins::ToolSearch) finds are loaded by the
    /// provider's own mechanism, so that the model calls them like any other.
    ///
    /// By default they are for Claude, and in Responses from GPT-5.4 on. Either way, a server that
    /// refuses is sent the plain results from then on.
    pub fn with_deferred_loading(self, is_deferred: bool) -> Self {
        self.with(|settings| settings.deferred_loading = Some(is_deferred))
    }

    /// The messages and tools of a turn, if deferred loading changes them.
    fn deferring(&self, turn: &Turn<'_>) -> Option<(Vec<Value>, Offer)> {
        let (dialect, offer) = (turn.dialect(), turn.offer);
        let wire = dialect.api()?.deferred()?;
        let search = offer.definitions.iter().find(|tool| tool.reach() == Reach::Definitions)?;
        let is_wanted =
            self.settings.deferred_loading.unwrap_or(wire.may_suit(&self.settings.model));
        if !is_wanted || self.endpoints.refuses_deferred.load(Relaxed) {
            return None;
        }
        let found = |text: &str| match dialect.definitions(&definitions_in(text)?) {
            Ok(Value::Array(entries)) if !entries.is_empty() => Some(entries),
            _ => None,
        };
        let (mut messages, mut tools) = (turn.messages().to_vec(), offer.tools.as_array()?.clone());
        wire.load(search.portable_name(), &found, &mut messages, &mut tools).then(|| {
            let (tools, definitions) = (Value::from(tools), offer.definitions.clone());
            (messages, Offer { dialect, definitions, json: tools.to_string(), tools })
        })
    }
}

pub(super) async fn respond(provider: &Provider, turn: &Turn<'_>) -> Result<Value, ModelError> {
    match provider.deferring(turn).map(Box::new) {
        None => send(provider, turn).await,
        Some(changed) => on_heap(|| send_deferred(provider, *turn, *changed)).await,
    }
}

async fn send_deferred(
    provider: &Provider,
    turn: Turn<'_>,
    (messages, offer): (Vec<Value>, Offer),
) -> Result<Value, ModelError> {
    let encoded = Mutex::default();
    let deferring = Turn { messages: &messages, offer: &offer, encoded: &encoded, ..turn };
    match send(provider, &deferring).await {
        Err(error) if matches!(error.status(), Some(400 | 422)) && !turn.has_spoken() => {}
        outcome => return outcome,
    }
    // Servers refuse in any words, so it is the plain request that tells what was wrong.
    let response = send(provider, &turn).await?;
    tracing::info!("the server refuses deferred loading, so found tools go as text");
    provider.endpoints.refuses_deferred.store(true, Relaxed);
    Ok(response)
}

/// The tools of one result, if it has the schema of each.
fn definitions_in(text: &str) -> Option<Vec<ToolDefinition>> {
    let define = |hit: &Value| {
        let mut description = hit["description"].as_str()?.to_owned();
        description.extend(hit["typescript"].as_str().map(|it| format!("\n\nIn a script: {it}")));
        ToolDefinition::new(hit["name"].as_str()?, description, hit.get("parameters")?.clone()).ok()
    };
    serde_json::from_str::<Value>(text).ok()?["tools"].as_array()?.iter().map(define).collect()
}
