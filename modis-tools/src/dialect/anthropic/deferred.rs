//! A result names tools in `tool_reference` blocks, and the request has them with `defer_loading`.

use serde_json::{Value, json};

use super::Anthropic;
use crate::dialect::api::deferred::{Deferred, Found, new_among};
use crate::dialect::api::messages::list_mut;

impl Deferred for Anthropic {
    fn may_suit(&self, model: &str) -> bool {
        model.contains("claude")
    }

    fn load(
        &self,
        search: &str,
        found: Found<'_>,
        messages: &mut Vec<Value>,
        tools: &mut Vec<Value>,
    ) -> bool {
        // The server adds to its prompt once any tool is deferred, so one is from the start.
        let mut deferred =
            vec![json!({"name": format!("{search}_unused"), "input_schema": {"type": "object"}})];
        let mut known = tools.iter().chain(&deferred).map(|tool| tool["name"].clone()).collect();
        let mut searches = Vec::new();
        for block in messages.iter_mut().flat_map(|message| list_mut(message.get_mut("content"))) {
            if block["type"] == "tool_use" && block["name"] == search {
                searches.push(block["id"].clone());
            } else if block["type"] == "tool_result"
                && searches.contains(&block["tool_use_id"])
                && let Some(found) = block["content"].as_str().and_then(found)
            {
                // The server refuses any other block beside these.
                let reference =
                    |it: &Value| json!({"type": "tool_reference", "tool_name": it["name"]});
                block["content"] = found.iter().map(reference).collect();
                deferred.extend(new_among(&found, &mut known));
            }
        }
        deferred.iter_mut().for_each(|tool| tool["defer_loading"] = true.into());
        tools.extend(deferred);
        true
    }
}
