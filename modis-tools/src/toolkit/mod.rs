//! Every source of tools in one registry.
//!
//! A [`ToolkitBuilder`] names the sources, in code or from a `modis.toml` (`file`), some of them by
//! the names in `choices`. Building it (`assembly`, with `local` and `policy` for the builtins and `servers` for MCP and `guards`) loads and connects
//! them, and gives a [`Toolkit`]: the registry, the skills' prompt, and what must be shut down.
//! If it is `large`, it gets tool search.
//!
//! ```no_run
//! use modis_tools::toolkit::{Builtin, PolicyName, Toolkit};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let toolkit = Toolkit::builder()
//!     .with_builtins([Builtin::Coding])
//!     .with_policy_name(PolicyName::Workspace)
//!     .with_skill_dir("skills")
//!     .build()
//!     .await?;
//! println!("{:?}", toolkit.registry().names());
//! toolkit.shutdown().await;
//! # Ok(())
//! # }
//! ```

mod assembly;
mod builder;
mod choices;
mod file;
mod guards;
mod large;
mod local;
mod policy;
mod servers;

use std::error::Error;
use std::fmt;

pub use self::builder::ToolkitBuilder;
pub use self::choices::{Builtin, PolicyName, SearchService};
#[doc(hidden)]
pub use self::policy::PolicyKeys;
use crate::ToolRegistry;
use crate::builtins::ToolSearch;
use crate::mcp::McpTools;
use crate::process::SandboxLevel;
use crate::skills::SkillRegistry;

/// A registry, with the connections that its tools need.
pub struct Toolkit {
    registry: ToolRegistry,
    skills: Option<SkillRegistry>,
    about_skills: Option<String>,
    mcp: McpTools,
    tool_search: ToolSearch,
    warnings: Vec<String>,
    sandbox_level: Option<SandboxLevel>,
    root: std::path::PathBuf,
}

impl Toolkit {
    /// A builder with no tools.
    pub fn builder() -> ToolkitBuilder {
        ToolkitBuilder::default()
    }

    /// All of the tools, as they were at the start. It [follows](ToolRegistry::follow) the MCP servers.
    pub fn registry(&self) -> &ToolRegistry {
        &self.registry
    }

    /// The registry, for adding hooks, limits or more tools.
    pub fn registry_mut(&mut self) -> &mut ToolRegistry {
        &mut self.registry
    }

    /// The skills, if any source of them was named.
    pub fn skills(&self) -> Option<&SkillRegistry> {
        self.skills.as_ref()
    }

    /// What a model's system prompt should say about those skills, and the instructions of the MCP
    /// servers that are connected now. Take it anew for each conversation, like the
    /// [latest](ToolRegistry::latest) tools.
    pub fn system_prompt(&self) -> String {
        let parts = self.about_skills.clone().into_iter().chain([self.mcp.instructions()]);
        Vec::from_iter(parts.filter(|part| !part.is_empty())).join("\n\n")
    }

    /// The MCP servers, with their statuses.
    pub fn mcp(&self) -> &McpTools {
        &self.mcp
    }

    /// The folder that commands and file tools work in.
    #[doc(hidden)]
    pub fn root(&self) -> &std::path::Path {
        &self.root
    }

    /// What confines the builtins that run commands, if there are any.
    pub fn sandbox_level(&self) -> Option<SandboxLevel> {
        self.sandbox_level
    }

    /// What did not load, or is weaker than was asked, one line each. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Cancels the calls of the default session, and lets MCP servers end in good order.
    /// Dropping the toolkit and its registries ends them too, but at once.
    pub async fn shutdown(self) {
        self.registry.session().cancel();
        self.mcp.shutdown().await;
    }
}

impl fmt::Debug for Toolkit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Toolkit").field("registry", &self.registry).finish_non_exhaustive()
    }
}

/// A toolkit cannot be made. The message names the setting or the file, and the cause.
#[derive(Debug)]
pub struct ToolkitError {
    subject: String,
    cause: Box<dyn Error + Send + Sync>,
}

impl ToolkitError {
    /// The error of the source that failed, such as a `RegistryError`.
    pub fn cause(&self) -> &(dyn Error + Send + Sync + 'static) {
        &*self.cause
    }
}

impl fmt::Display for ToolkitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = crate::io::text::message_with_causes(&*self.cause);
        if cause.contains(&self.subject) {
            f.write_str(&cause)
        } else {
            write!(f, "{}: {cause}", self.subject)
        }
    }
}

impl Error for ToolkitError {}

/// Says what an error is about.
trait About<T> {
    fn about(self, subject: impl fmt::Display) -> Result<T, ToolkitError>;
}

impl<T, E: Into<Box<dyn Error + Send + Sync>>> About<T> for Result<T, E> {
    fn about(self, subject: impl fmt::Display) -> Result<T, ToolkitError> {
        self.map_err(|cause| ToolkitError { subject: subject.to_string(), cause: cause.into() })
    }
}
