//! `grep` and `glob`.

use std::sync::Arc;

use crate::builtins::file_calls::{in_root, listing};
use crate::files::{Query, Search};
use crate::process::ShellPolicy;
use crate::{ToolContext, ToolError, ToolOutput, tool, tool_group};

/// No more than this would fit in a result.
const MAX_RESULTS: usize = 20_000;
const SHOWN_LINE_BYTES: usize = 500;

pub(super) struct SearchTools {
    pub(super) policy: Arc<ShellPolicy>,
}

#[tool_group]
impl SearchTools {
    /// Find lines that match a regular expression, as path:line:text. Binary files and those that
    /// git ignores are skipped.
    ///
    /// # Arguments
    /// * `pattern` - A regular expression in ripgrep's syntax. Start it with (?i) to ignore case.
    /// * `path` - The folder or file to search. Defaults to the project's root.
    /// * `include` - Search only the files that match this glob, such as *.{ts,tsx}.
    /// * `limit` - The most lines to return.
    #[tool(read_only)]
    async fn grep(
        &self,
        context: &ToolContext,
        pattern: String,
        path: Option<String>,
        include: Option<String>,
        #[arg(default = 100, min = 1)] limit: usize,
    ) -> Result<ToolOutput, ToolError> {
        in_root(&self.policy, context, move |root, is_cancelled| {
            let limit = limit.min(MAX_RESULTS);
            let search =
                Search::new(root, path.as_deref(), include.as_deref(), limit, is_cancelled)?;
            let found = search.lines(&Query {
                pattern: &pattern,
                is_plain: false,
                max_per_file: usize::MAX,
                max_file_bytes: u64::MAX,
                shown_bytes: SHOWN_LINE_BYTES,
            })?;
            let advice = "Narrow the search or raise the limit.";
            Ok(listing(found, advice, |line| {
                format!("{}:{}:{}", line.location, line.number, line.text)
            }))
        })
        .await
    }

    /// Find files by name. Those that git ignores are skipped.
    ///
    /// # Arguments
    /// * `pattern` - A glob such as src/**/*.{ts,tsx}. One without a slash matches at any depth.
    /// * `path` - The folder to search. Defaults to the project's root.
    /// * `limit` - The most paths to return.
    #[tool(read_only)]
    async fn glob(
        &self,
        context: &ToolContext,
        pattern: String,
        path: Option<String>,
        #[arg(default = 100, min = 1)] limit: usize,
    ) -> Result<ToolOutput, ToolError> {
        in_root(&self.policy, context, move |root, is_cancelled| {
            let limit = limit.min(MAX_RESULTS);
            let search = Search::new(root, path.as_deref(), Some(&pattern), limit, is_cancelled)?;
            let advice = "Narrow the pattern or raise the limit.";
            Ok(listing(search.files()?, advice, |location| location.to_string()))
        })
        .await
    }
}
