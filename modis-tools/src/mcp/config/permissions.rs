//! The rules that opencode keeps beside its servers, as patterns for `server_tool`.

use serde_json::Value;

use super::ServerConfig;
use crate::io::names::matches;
use crate::mcp::client::tool_name;

/// Only the rules that restrict. There the last rule wins, but a JSON value may not keep their order.
#[derive(Default)]
pub(super) struct Permissions {
    denied: Vec<String>,
    needing_approval: Vec<String>,
}

impl Permissions {
    pub(super) fn of(document: &Value) -> Self {
        let mut permissions = Self::default();
        permissions.add("*", document["permission"].as_str());
        let tables = ["tools", "permission"].into_iter().filter_map(|it| document[it].as_object());
        for (pattern, rule) in tables.flatten() {
            // A rule may be a table by the call's input, which for an MCP tool is always `*`.
            let action = rule.as_str().or(rule["*"].as_str());
            permissions.add(pattern, if *rule == false { Some("deny") } else { action });
        }
        permissions
    }

    fn add(&mut self, pattern: &str, action: Option<&str>) {
        match action {
            Some("deny") => self.denied.push(pattern.to_owned()),
            Some("ask") => self.needing_approval.push(pattern.to_owned()),
            _ => {}
        }
    }

    pub(super) fn apply(&self, name: &str, mut server: ServerConfig) -> ServerConfig {
        let prefix = tool_name(name, "");
        let asking = self.needing_approval.iter().flat_map(|it| after(&prefix, it));
        server.needing_approval.extend(asking.map(String::from));
        self.denied.iter().flat_map(|it| after(&prefix, it)).fold(server, ServerConfig::deny_tool)
    }
}

/// The patterns that the rest of a name may fit, if it starts with `prefix` and fits `pattern`.
fn after<'a>(prefix: &'a str, pattern: &'a str) -> impl Iterator<Item = &'a str> {
    pattern.char_indices().filter_map(move |(at, next)| {
        // A star may take the prefix's end as well as the start of the rest.
        let head = if next == '*' { &pattern[..=at] } else { &pattern[..at] };
        (matches(head, prefix) && !pattern[..at].ends_with('*')).then_some(&pattern[at..])
    })
}
