//! The coding tools. `bash` (with `jobs`), `files`, `search`, `question` and `todos` each hold their own; this
//! file gathers them into a group with a switch for each.

mod bash;
mod files;
mod jobs;
mod question;
mod search;
mod todos;

use std::sync::Arc;

pub use self::todos::Todo;
use crate::process::ShellPolicy;
#[cfg(feature = "web")]
use crate::web::Fetcher;
use crate::{AnyTool, Tool, ToolGroup};

/// The tools of a coding agent: `bash`, `read`, `write`, `edit`, `apply_patch`, `grep`, `glob`,
/// `question`, `todowrite` and, with the feature `web`, `webfetch`.
///
/// `policy` governs them all. Paths stay under its root, or under the current directory if it has
/// none.
///
/// ```
/// use modis_tools::ToolRegistry;
/// use modis_tools::builtins::{CodingTool, coding_group};
/// use modis_tools::process::ShellPolicy;
///
/// let mut registry = ToolRegistry::new();
/// registry.include(coding_group(ShellPolicy::workspace(".")?).with_tool(CodingTool::Bash, false))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Metadata
/// | Tool | Keys |
/// |---|---|
/// | `bash` | `shell`, `exitCode` or `timedOut` and `killedTree`, `truncated`, `sandboxed`, `sandbox`, `policyDecision`, `description` |
/// | `read` | `encoding`, `nextOffset` |
/// | `write`, `edit` | `bytes`, `replacements` |
/// | `apply_patch` | `added`, `updated`, `deleted` |
/// | `grep`, `glob` | `count`, `truncated` |
/// | `todowrite` | `todos` |
///
/// # Where a patch's hunk goes
/// - A hunk matches whole lines, trailing spaces aside. If it fits several places after the
///   previous hunk, it is refused with their line numbers.
/// - An anchor after `@@` is a line, or whole words of one. The hunk must start between it and the
///   next block that is indented no deeper; a C label is no such block. An anchor that opens no
///   indented block, such as a heading, reaches to the end of the file. Several anchors nest.
/// - Under an anchor, too, several matches are refused, unless only one leaves room for the later
///   hunks to follow in order.
/// - A unified diff's line numbers settle ties. Its `--- a/name` and `+++ b/name` lines are
///   ignored, and `@@ ... @@` is a plain `@@`.
/// - `*** End of File` ties a hunk to the end. A hunk that only adds goes below its anchor, or else
///   at the end.
/// - Sections apply in order, so several may name one file. Adding or moving never overwrites.
///   Deleting a link removes the link, and a link cannot be moved.
pub fn coding_group(policy: ShellPolicy) -> CodingGroup {
    CodingGroup {
        policy: Arc::new(policy),
        switched_off: Vec::new(),
        #[cfg(feature = "web")]
        fetcher: Fetcher::new(),
    }
}

/// What [`coding_group`] returns.
#[derive(Clone, Debug)]
#[must_use]
pub struct CodingGroup {
    policy: Arc<ShellPolicy>,
    switched_off: Vec<CodingTool>,
    #[cfg(feature = "web")]
    fetcher: Fetcher,
}

/// One tool of a [`CodingGroup`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CodingTool {
    /// Runs a shell command.
    Bash,
    /// Reads a window of a text file, or an image, PDF or audio file.
    Read,
    /// Creates or replaces a file.
    Write,
    /// Replaces a piece of a file's text.
    Edit,
    /// Changes several files, all or nothing.
    ApplyPatch,
    /// Finds lines by regular expression.
    Grep,
    /// Finds files by name.
    Glob,
    /// Suspends the call to ask the user.
    Question,
    /// Replaces the [todo list](Todo::list).
    TodoWrite,
    /// Reads a URL. The group has it only with the feature `web`.
    WebFetch,
}

impl CodingTool {
    /// The name that a model calls it by.
    fn name(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Read => "read",
            Self::Write => "write",
            Self::Edit => "edit",
            Self::ApplyPatch => "apply_patch",
            Self::Grep => "grep",
            Self::Glob => "glob",
            Self::Question => "question",
            Self::TodoWrite => "todowrite",
            Self::WebFetch => "webfetch",
        }
    }
}

impl CodingGroup {
    /// Switches one tool on or off. All are on by default, and a model never sees one that is off.
    pub fn with_tool(mut self, tool: CodingTool, is_on: bool) -> Self {
        self.switched_off.retain(|off| *off != tool);
        self.switched_off.extend((!is_on).then_some(tool));
        self
    }

    /// Sets what `webfetch` may reach. By default that is public addresses, whatever the policy
    /// says about the network of commands.
    #[cfg(feature = "web")]
    pub fn with_fetcher(self, fetcher: Fetcher) -> Self {
        Self { fetcher, ..self }
    }

    #[cfg(feature = "web")]
    fn webfetch(&self) -> AnyTool {
        use crate::{DynamicTool, ErrorKind, ToolError};

        let tool = super::webfetch_tool(self.fetcher.clone());
        if self.policy.is_enabled() {
            return tool;
        }
        let denial = || ToolError::new(ErrorKind::PolicyDenied, "Tools are disabled by policy.");
        AnyTool::new(DynamicTool::from_definition(
            tool.definition().clone(),
            move |_, _| async move { Err::<(), _>(denial()) },
        ))
    }
}

impl ToolGroup for CodingGroup {
    fn into_tools(self) -> Vec<AnyTool> {
        crate::files::recover(&self.policy);
        let mut tools = bash::tools(self.policy.clone());
        tools.extend(files::FileTools { policy: self.policy.clone() }.into_tools());
        tools.extend(search::SearchTools { policy: self.policy.clone() }.into_tools());
        tools.extend([AnyTool::new(question::QuestionTool), AnyTool::new(todos::TodowriteTool)]);
        #[cfg(feature = "web")]
        tools.push(self.webfetch());
        let is_off = |name: &str| self.switched_off.iter().any(|off| off.name() == name);
        tools.retain(|tool| !is_off(tool.definition().name()));
        tools
    }
}
