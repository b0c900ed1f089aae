//! What the servers' tools are called here.

use std::collections::{HashMap, HashSet};

use super::resources;
use crate::io::text::first_chars;
use crate::{AnyTool, Tool};

/// Leaves room for a number within the longest name that a tool may have.
const MAX_NAME_CHARS: usize = 240;

/// The names given so far. One is never given again, so no server can take over another's.
pub(super) struct Names {
    given: HashMap<(String, String), String>,
    portable: HashSet<String>,
}

impl Names {
    pub(super) fn new() -> Self {
        let reserved = resources::NAMES.map(|name| name.replace('.', "_"));
        Self { given: HashMap::new(), portable: reserved.into() }
    }

    /// The tool as `server_tool`; if that is taken, as `server_tool_2`.
    pub(super) fn give(&mut self, server: &str, tool: impl Tool) -> AnyTool {
        let key = (server.to_owned(), tool.definition().name().to_owned());
        let wanted = tool_name(&key.0, &key.1);
        let tool = AnyTool::new(tool);
        let name = self.given.entry(key).or_insert_with(|| {
            let numbered = (2..).map(|number| format!("{wanted}_{number}"));
            let mut is_free = |name: &String| {
                let renamed = tool.clone().renamed(name);
                self.portable.insert(renamed.definition().portable_name().to_owned())
            };
            std::iter::once(wanted.clone()).chain(numbered).find(&mut is_free).unwrap_or_default()
        });
        tool.renamed(name.as_str())
    }
}

/// `server_tool`, in the characters that a name may have.
pub(crate) fn tool_name(server: &str, tool: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    first_chars(&format!("{server}_{tool}"), MAX_NAME_CHARS).chars().map(plain).collect()
}
