//! An `additional_tools` item follows the results, and the request's own tools stay as they are.

use serde_json::{Value, json};

use super::Responses;
use crate::dialect::api::deferred::{Deferred, Found, new_among};

impl Deferred for Responses {
    /// Other servers may drop an item that they do not know, and not say so.
    fn may_suit(&self, model: &str) -> bool {
        let version = model.split_once("gpt-").unwrap_or_default().1.split('-').next();
        let mut numbers = version.unwrap_or_default().split('.').map(|it| it.parse().unwrap_or(0));
        (numbers.next(), numbers.next()) >= (Some(5_u32), Some(4)) && !model.contains("nano")
    }

    fn load(
        &self,
        search: &str,
        found: Found<'_>,
        messages: &mut Vec<Value>,
        tools: &mut Vec<Value>,
    ) -> bool {
        let mut known = tools.iter().map(|tool| tool["name"].clone()).collect();
        let (mut searches, mut waiting, mut has_changed) = (Vec::new(), Vec::new(), false);
        let is_result = |item: &Value| item["type"] == "function_call_output";
        let mut items = std::mem::take(messages).into_iter().peekable();
        while let Some(mut item) = items.next() {
            if item["type"] == "function_call" && item["name"] == search {
                searches.push(item["call_id"].clone());
            } else if is_result(&item)
                && searches.contains(&item["call_id"])
                && let Some(found) = item["output"].as_str().and_then(found)
            {
                let names: Vec<_> = found.iter().filter_map(|it| it["name"].as_str()).collect();
                item["output"] = format!("You can now call: {}", names.join(", ")).into();
                waiting.extend(new_among(&found, &mut known));
                has_changed = true;
            }
            messages.push(item);
            if !waiting.is_empty() && !items.peek().is_some_and(is_result) {
                let tools = std::mem::take(&mut waiting);
                messages
                    .push(json!({"type": "additional_tools", "role": "developer", "tools": tools}));
            }
        }
        has_changed
    }
}
