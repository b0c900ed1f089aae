//! `disable` and `require_approval`, which fail closed: a misspelled pattern must not leave a tool
//! unguarded.

use super::{About, ToolkitError};
use crate::io::names::{matches, suggestion};
use crate::{AnyTool, Tool, ToolDefinition};

#[derive(Clone, Default)]
pub(super) struct Guards {
    pub(super) disabled: Vec<String>,
    pub(super) needing_approval: Vec<String>,
    /// Each pattern that matches nothing yet, with the missing tools that it could match.
    pub(super) kept: Vec<(String, Vec<String>)>,
}

impl Guards {
    /// The tool as the host wants it, or nothing if it is disabled.
    pub(super) fn apply(&self, tool: AnyTool) -> Option<AnyTool> {
        let covers = |patterns: &[String]| patterns.iter().any(|it| tool.definition().is_named(it));
        match (covers(&self.disabled), covers(&self.needing_approval)) {
            (true, _) => None,
            (false, true) => Some(tool.with_approval(true)),
            (false, false) => Some(tool),
        }
    }

    /// Refuses a pattern that matches no tool, unless it could match one that is `missing` because
    /// its source is down. Those are given as patterns too. Returns a warning for each that is kept.
    pub(super) fn check(
        &mut self,
        tools: &[&ToolDefinition],
        missing: &[String],
    ) -> Result<Vec<String>, ToolkitError> {
        let mut warnings = Vec::new();
        for (setting, patterns) in
            [("disable", &self.disabled), ("require_approval", &self.needing_approval)]
        {
            for pattern in patterns.iter().filter(|it| !tools.iter().any(|tool| tool.is_named(it)))
            {
                let problem = format!("no tool matches `{pattern}`");
                let awaited = missing.iter().filter(|names| could_meet(pattern, names));
                let awaited: Vec<_> = awaited.cloned().collect();
                if awaited.is_empty() {
                    let advice = suggestion(pattern, tools.iter().map(|tool| tool.name()));
                    return Err(format!("{problem}.{advice}")).about(setting);
                }
                warnings.push(format!(
                    "{setting}: {problem} yet. It is kept for a source that has not connected."
                ));
                self.kept.push((pattern.clone(), awaited));
            }
        }
        Ok(warnings)
    }

    /// A kept pattern is misspelled if all that it waited for has `arrived` and it still matches
    /// nothing. It is too late for an error, so those tools are left out.
    pub(super) fn withhold(&self, tools: &mut Vec<AnyTool>, arrived: &[String]) {
        for (pattern, awaited) in &self.kept {
            if awaited.iter().all(|names| arrived.contains(names))
                && !tools.iter().any(|tool| tool.definition().is_named(pattern))
            {
                tracing::error!(pattern, left_out = ?awaited, "a guard matches no tool of its server");
                tools.retain(|tool| !awaited.iter().any(|names| tool.definition().is_named(names)));
            }
        }
    }
}

/// Whether some name fits both `pattern` and `names`, which is one name or ends in `*`.
fn could_meet(pattern: &str, names: &str) -> bool {
    match (names.strip_suffix('*'), pattern.split_once('*')) {
        (None, _) => matches(pattern, names),
        (Some(prefix), None) => pattern.starts_with(prefix),
        (Some(prefix), Some((head, _))) => head.starts_with(prefix) || prefix.starts_with(head),
    }
}
