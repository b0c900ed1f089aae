//! The flags that say which tools there are.

use std::path::PathBuf;

use modis_tools::a2a::RemoteAgent;
use modis_tools::mcp::McpConfig;
use modis_tools::toolkit::{
    Builtin, PolicyName, SearchService, Toolkit, ToolkitBuilder, ToolkitError,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Tool sources")]
pub(crate) struct Sources {
    /// A modis.toml, with a key for each of these flags. Flags add to its lists and override the rest
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Any of shell, python, coding, file-search, web, research, browser, script
    #[arg(long, value_name = "GROUPS", value_delimiter = ',')]
    builtins: Vec<Builtin>,
    /// The folder that commands and file tools work in [default: .]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// readonly-project, workspace, trusted-local or disabled [default: readonly-project]
    #[arg(long)]
    policy: Option<PolicyName>,
    /// Let commands read this path too
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathBuf>,
    /// A folder of skills
    #[arg(long, value_name = "DIR")]
    skills: Vec<PathBuf>,
    /// A file of MCP servers, as Claude, VS Code, Cursor or opencode has it
    #[arg(long, value_name = "FILE")]
    mcp_config: Vec<PathBuf>,
    /// The value of ${input:ID} in those files. For a secret, set MODIS_INPUT_ID instead
    #[arg(long, value_name = "ID=VALUE", value_parser = input)]
    mcp_input: Vec<McpConfig>,
    /// An OpenAPI or Swagger file or URL, with a tool for each operation
    #[arg(long, value_name = "FILE")]
    openapi: Vec<PathBuf>,
    /// Where those operations are sent, in place of the file's own servers
    #[arg(long, value_name = "URL", requires = "openapi")]
    openapi_base_url: Option<String>,
    /// A remote A2A agent, as a tool
    #[arg(long, value_name = "CARD_URL")]
    agent: Vec<String>,
    /// A media style: a file, or openai, fal or elevenlabs
    #[arg(long, value_name = "STYLE_FILE")]
    media: Vec<PathBuf>,
    /// duckduckgo, valyu, serper, tavily or searxng [default: searxng with --search-url, else duckduckgo]
    #[arg(long = "search-service", value_name = "SERVICE")]
    search: Option<SearchService>,
    /// The address of the search service
    #[arg(long, value_name = "URL")]
    search_url: Option<String>,
    /// Let the web tools reach this private or loopback host
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
    /// The folder for the browser's downloads and generated media
    #[arg(long, value_name = "DIR")]
    downloads: Option<PathBuf>,
    /// Leave out these tools; * stands for any text
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    disable: Vec<String>,
    /// Ask a person before these tools run; * stands for any text
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    require_approval: Vec<String>,
    /// Above this many tools, a model searches for them instead of seeing all [default: 128]
    #[arg(long, value_name = "COUNT")]
    pub(crate) max_tools: Option<usize>,
    /// The same, above this size of their definitions [default: 100000]
    #[arg(long, value_name = "BYTES")]
    max_tool_bytes: Option<usize>,
    /// Keep these tools in the model's view even then; * stands for any text
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pin: Vec<String>,
    /// An OpenAI-compatible server, for finding tools by meaning. Its key comes from EMBEDDINGS_API_KEY
    #[arg(long, value_name = "URL", requires = "embeddings_model")]
    embeddings_url: Option<String>,
    /// That server's embedding model
    #[arg(long, value_name = "NAME", requires = "embeddings_url")]
    embeddings_model: Option<String>,
    #[command(flatten)]
    policy_flags: modis_tools::toolkit::PolicyKeys,
}

fn input(text: &str) -> Result<McpConfig, &'static str> {
    let (id, value) = text.split_once('=').ok_or("write it as ID=VALUE")?;
    Ok(McpConfig::new().with_variable(format!("input:{id}"), value))
}

impl Sources {
    pub(crate) fn into_builder(self) -> Result<ToolkitBuilder, ToolkitError> {
        type B = ToolkitBuilder;
        let mut builder = self.config.map_or_else(|| Ok(Toolkit::builder()), B::from_file)?;
        builder = builder.with_builtins(self.builtins);
        builder = self.root.into_iter().fold(builder, B::with_root);
        builder = self.policy.into_iter().fold(builder, B::with_policy_name);
        builder = self.allow_read.into_iter().fold(builder, B::allow_read);
        builder = builder.adjust_policy(self.policy_flags.into_adjustment(PathBuf::clone));
        builder = self.skills.into_iter().fold(builder, B::with_skill_dir);
        builder = self.mcp_config.into_iter().fold(builder, B::with_mcp_file);
        builder = self.mcp_input.into_iter().fold(builder, B::with_mcp);
        builder = self.openapi.into_iter().fold(builder, B::with_openapi_file);
        builder = self.openapi_base_url.into_iter().fold(builder, B::with_openapi_base_url);
        builder = self.agent.into_iter().map(RemoteAgent::new).fold(builder, B::with_agent);
        builder = self.media.into_iter().fold(builder, B::with_media_style);
        builder = self.search.into_iter().fold(builder, B::with_search);
        builder = self.search_url.into_iter().fold(builder, B::with_search_url);
        builder = self.allow_host.into_iter().fold(builder, B::allow_host);
        builder = self.downloads.into_iter().fold(builder, B::with_download_dir);
        builder = self.max_tools.into_iter().fold(builder, B::with_max_tools);
        builder = self.max_tool_bytes.into_iter().fold(builder, B::with_max_tool_bytes);
        builder = self.pin.into_iter().fold(builder, B::pin);
        if let Some((url, model)) = self.embeddings_url.zip(self.embeddings_model) {
            builder = builder.with_embeddings(&url, &model)?;
        }
        builder = self.disable.into_iter().fold(builder, B::disable);
        Ok(self.require_approval.into_iter().fold(builder, B::require_approval))
    }
}
