//! The list of a toolkit's sources. Nothing is loaded until it is built.

use std::fmt;
use std::path::PathBuf;

use super::{Builtin, PolicyName, SearchService};
use crate::a2a::RemoteAgent;
use crate::builtins::ToolSearch;
use crate::http::OpenApi;
use crate::mcp::McpConfig;
use crate::process::ShellPolicy;
use crate::skills::{SkillLoader, SkillMode};
use crate::web::Web;
use crate::{Answer, AnyTool, Request, Tool, ToolGroup, ToolRegistry};

/// The sources of a [`Toolkit`](super::Toolkit). A setter of a list adds to it; any other replaces.
#[derive(Default)]
#[must_use]
pub struct ToolkitBuilder {
    /// Holds the settings; the tools come last.
    pub(super) registry: ToolRegistry,
    pub(super) own_tools: Vec<AnyTool>,
    pub(super) builtins: Vec<Builtin>,
    pub(super) disabled: Vec<String>,
    pub(super) needing_approval: Vec<String>,
    pub(super) tool_search: ToolSearch,

    pub(super) policy: Option<ShellPolicy>,
    pub(super) policy_name: PolicyName,
    pub(super) root: Option<PathBuf>,
    pub(super) readable: Vec<PathBuf>,
    pub(super) adjustments: Vec<super::policy::Adjustment>,
    /// The files that this was configured from, which the file tools must not change.
    pub(super) config_files: Vec<PathBuf>,

    pub(super) web: Option<Web>,
    pub(super) search: Option<SearchService>,
    pub(super) search_url: Option<String>,
    pub(super) allowed_hosts: Vec<String>,
    pub(super) download_folder: Option<PathBuf>,

    pub(super) skills: Option<SkillLoader>,
    pub(super) skill_folders: Vec<PathBuf>,
    pub(super) skill_mode: SkillMode,
    pub(super) mcp: Vec<McpConfig>,
    pub(super) mcp_files: Vec<PathBuf>,
    pub(super) apis: Vec<Api>,
    pub(super) api_files: Vec<PathBuf>,
    pub(super) api_base_url: Option<String>,
    pub(super) media_styles: Vec<PathBuf>,
    pub(super) agents: Vec<RemoteAgent>,
}

pub(super) struct Api {
    /// What errors and warnings call it.
    pub(super) label: String,
    pub(super) document: OpenApi,
    pub(super) prefix: Option<String>,
}

impl ToolkitBuilder {
    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Adds one of the host's own tools.
    pub fn with_tool(self, tool: impl Tool) -> Self {
        self.with(|this| this.own_tools.push(AnyTool::new(tool)))
    }

    /// Adds a group: the host's own, or a builtin that it has configured itself.
    pub fn with_group(self, group: impl ToolGroup) -> Self {
        self.with(|this| this.own_tools.extend(group.into_tools()))
    }

    /// Adds groups of builtins. There are none by default.
    pub fn with_builtins(self, builtins: impl IntoIterator<Item = Builtin>) -> Self {
        self.with(|this| this.builtins.extend(builtins))
    }

    /// Leaves out the tools that a name, or a pattern with `*`, matches. It must match some.
    pub fn disable(self, pattern: impl Into<String>) -> Self {
        self.with(|this| this.disabled.push(pattern.into()))
    }

    /// Makes the tools that a name or a pattern matches ask a person first. It must match some.
    pub fn require_approval(self, pattern: impl Into<String>) -> Self {
        self.with(|this| this.needing_approval.push(pattern.into()))
    }

    /// Sets the function that answers requests. See [`ToolRegistry::wait_for`].
    pub fn wait_for<F>(mut self, handler: impl Fn(Request) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        self.registry.wait_for(handler);
        self
    }

    /// Sets the folder that commands and file tools work in. The default is the current one.
    pub fn with_root(self, root: impl Into<PathBuf>) -> Self {
        Self { root: Some(root.into()), ..self }
    }

    /// Sets what commands and file tools may do. The default is [`PolicyName::ReadonlyProject`].
    pub fn with_policy_name(self, policy_name: PolicyName) -> Self {
        Self { policy_name, policy: None, ..self }
    }

    /// Sets a policy of the host's own making, in place of a named one and the root.
    pub fn with_policy(self, policy: ShellPolicy) -> Self {
        Self { policy: Some(policy), ..self }
    }

    /// Lets commands read a file or folder outside the root.
    pub fn allow_read(self, path: impl Into<PathBuf>) -> Self {
        self.with(|this| this.readable.push(path.into()))
    }

    /// Sets the search service. The default is SearXNG if there is a search URL, or else DuckDuckGo.
    pub fn with_search(self, service: SearchService) -> Self {
        Self { search: Some(service), ..self }
    }

    /// Sets the address of the search service.
    pub fn with_search_url(self, url: impl Into<String>) -> Self {
        Self { search_url: Some(url.into()), ..self }
    }

    /// Lets the web tools reach a private or loopback host: `host`, `host:port` or a network.
    pub fn allow_host(self, host: impl Into<String>) -> Self {
        self.with(|this| this.allowed_hosts.push(host.into()))
    }

    /// Sets the folder for the browser's downloads and generated media. Without one the browser
    /// saves nothing, media that comes as bytes goes to `media` under the root, and
    /// media at a URL stays there.
    pub fn with_download_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { download_folder: Some(folder.into()), ..self }
    }

    /// Sets a web engine of the host's own making, in place of the search service and the hosts.
    pub fn with_web(self, web: impl Into<Web>) -> Self {
        Self { web: Some(web.into()), ..self }
    }

    /// Adds a folder of skills, and with it the `skills.*` tools.
    pub fn with_skill_dir(self, folder: impl Into<PathBuf>) -> Self {
        self.with(|this| this.skill_folders.push(folder.into()))
    }

    /// Sets the loader that the folders are added to: for skills in memory, a provider or a filter.
    pub fn with_skills(self, loader: SkillLoader) -> Self {
        Self { skills: Some(loader), ..self }
    }

    /// Sets how the prompt tells a model to read skills. The default is through the tools only.
    pub fn with_skill_mode(self, skill_mode: SkillMode) -> Self {
        Self { skill_mode, ..self }
    }

    /// Adds MCP servers. One that fails is a [warning](super::Toolkit::warnings), and the rest load.
    pub fn with_mcp(self, config: McpConfig) -> Self {
        self.with(|this| this.mcp.push(config))
    }

    /// Adds the MCP servers of a configuration file.
    pub fn with_mcp_file(self, path: impl Into<PathBuf>) -> Self {
        self.with(|this| this.mcp_files.push(path.into()))
    }

    /// Adds a tool for each operation of an API. One that cannot be imported is a warning.
    pub fn with_openapi(self, document: OpenApi) -> Self {
        self.with(|this| this.apis.push(Api { label: "OpenAPI".into(), document, prefix: None }))
    }

    /// Adds the operations of an OpenAPI file, or of the document at an http or https URL.
    pub fn with_openapi_file(self, path: impl Into<PathBuf>) -> Self {
        self.with(|this| this.api_files.push(path.into()))
    }

    /// Sets where the operations of files that were added by path are sent, in place of the
    /// servers that those files name.
    pub fn with_openapi_base_url(self, url: impl Into<String>) -> Self {
        Self { api_base_url: Some(url.into()), ..self }
    }

    /// Adds the media tools of a style: a file, or `openai`, `fal` or `elevenlabs`.
    /// The first style that has a verb serves it.
    pub fn with_media_style(self, style: impl Into<PathBuf>) -> Self {
        self.with(|this| this.media_styles.push(style.into()))
    }

    /// Adds a remote agent as a tool. One that cannot be reached is a warning.
    pub fn with_agent(self, agent: RemoteAgent) -> Self {
        self.with(|this| this.agents.push(agent))
    }
}

impl fmt::Debug for ToolkitBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolkitBuilder").field("builtins", &self.builtins).finish_non_exhaustive()
    }
}
