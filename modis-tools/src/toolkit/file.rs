//! Reads `modis.toml`.
//!
//! The file goes through the checks of a tool's arguments, so every misspelled key and wrong value
//! is reported at once, with the near name, and one item may stand for a list.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::builder::Api;
use super::{About, Builtin, PolicyName, SearchService, ToolkitBuilder, ToolkitError};
use crate::a2a::RemoteAgent;
use crate::http::{HttpOptions, OpenApi};
use crate::mcp::McpConfig;
use crate::{Arguments, ToolDefinition};

const MAX_BYTES: usize = 1 << 20;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    builtins: Vec<Builtin>,
    disable: Vec<String>,
    require_approval: Vec<String>,
    max_tools: Option<usize>,
    max_tool_bytes: Option<usize>,
    pin: Vec<String>,
    embeddings_url: Option<String>,
    embeddings_model: Option<String>,
    root: Option<PathBuf>,
    policy: PolicyName,
    allow_read: Vec<PathBuf>,
    #[serde(flatten)]
    policy_keys: super::policy::PolicyKeys,
    search: Option<SearchService>,
    search_url: Option<String>,
    allow_host: Vec<String>,
    downloads: Option<PathBuf>,
    skills: Vec<PathBuf>,
    skill_mode: Option<String>,
    mcp_config: Vec<PathBuf>,
    mcp: Map<String, Value>,
    openapi: Vec<NameOr<ApiSettings>>,
    media: Vec<PathBuf>,
    agent: Vec<NameOr<AgentSettings>>,
}

/// A source by its file or URL alone, or as a table.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum NameOr<T> {
    Name(String),
    Table(T),
}

#[derive(Default, Deserialize, JsonSchema)]
struct ApiSettings {
    file: PathBuf,
    base_url: Option<String>,
    prefix: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    credentials: BTreeMap<String, String>,
    #[serde(default)]
    include: Vec<String>,
    #[serde(default)]
    exclude: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct AgentSettings {
    url: String,
    name: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    timeout_seconds: Option<u32>,
}

impl ToolkitBuilder {
    /// A builder with the sources in a `modis.toml`, of at most 1 MiB. Its paths are relative to it.
    ///
    /// # Errors
    /// The file cannot be read, is not TOML, or has an unknown key or a wrong value.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, ToolkitError> {
        let path = path.as_ref();
        let settings = read(path).about(path.display())?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let located = |paths: Vec<PathBuf>| paths.iter().map(|path| locate(folder, path)).collect();
        let mode =
            settings.skill_mode.as_deref().map(str::parse).transpose().about("skill_mode")?;
        let mut builder = Self {
            builtins: settings.builtins,
            disabled: settings.disable,
            needing_approval: settings.require_approval,
            root: settings.root.map(|root| locate(folder, &root)),
            policy_name: settings.policy,
            readable: located(settings.allow_read),
            adjustments: vec![settings.policy_keys.into_adjustment(|path| locate(folder, path))],
            config_files: vec![path.to_owned()],
            search: settings.search,
            search_url: settings.search_url,
            allowed_hosts: settings.allow_host,
            download_folder: settings.downloads.map(|downloads| locate(folder, &downloads)),
            skill_folders: located(settings.skills),
            skill_mode: mode.unwrap_or_default(),
            mcp_files: located(settings.mcp_config),
            media_styles: settings.media.into_iter().map(|it| locate_style(folder, it)).collect(),
            agents: settings.agent.into_iter().map(remote_agent).collect(),
            ..Self::default()
        };
        builder = settings.max_tools.into_iter().fold(builder, Self::with_max_tools);
        builder = settings.max_tool_bytes.into_iter().fold(builder, Self::with_max_tool_bytes);
        builder = settings.pin.into_iter().fold(builder, Self::pin);
        builder = match (settings.embeddings_url, settings.embeddings_model) {
            (Some(url), Some(model)) => builder.with_embeddings(&url, &model)?,
            (None, None) => builder,
            _ => return Err("set both, or neither").about("embeddings_url and embeddings_model"),
        };
        if !settings.mcp.is_empty() {
            let servers = json!({ "mcpServers": settings.mcp });
            builder.mcp.push(McpConfig::from_document(&servers, Some(path)).about("mcp")?);
        }
        for api in settings.openapi {
            let api = match api {
                NameOr::Name(file) => ApiSettings { file: file.into(), ..ApiSettings::default() },
                NameOr::Table(table) => table,
            };
            let file = locate(folder, &api.file);
            builder.apis.push(open_api(&file, api)?);
            builder.config_files.push(file);
        }
        Ok(builder)
    }
}

fn read(path: &Path) -> Result<Settings, Box<dyn std::error::Error + Send + Sync>> {
    let text =
        crate::io::read::text_file(path, MAX_BYTES).map_err(|why| format!("the file {why}"))?;
    if text.trim_start().starts_with('{') {
        return Err("it is JSON, not TOML. Name a file of MCP servers with `mcp_config`.".into());
    }
    // The parser's own message would quote the line, which may hold a key.
    let document: Value = toml::from_str(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {}: {}", before.matches('\n').count() + 1, error.message())
    })?;
    let definition = ToolDefinition::for_type::<Settings>("modis.toml", "")?;
    refuse_misplaced(&document, &definition.parameters()["properties"])?;
    let parsed = Arguments::new(&document.to_string(), &definition).parse();
    Ok(parsed.map_err(|error| error.to_string().replacen("arguments", "settings", 1))?)
}

/// In TOML, a line below a table belongs to that table. A server's table may hold other programs'
/// keys, and headers and variables have any name, so a setting there would silently do nothing.
fn refuse_misplaced(document: &Value, settings: &Value) -> Result<(), String> {
    const GUARDS: [&str; 5] = ["disable", "require_approval", "deny_path", "deny_edit", "policy"];
    let settings = settings.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    let mut misplaced = children(document).find_map(|table| key_within(table, &GUARDS));
    for (name, server) in document["mcp"].as_object().into_iter().flatten() {
        let Some(server) = server.as_object() else {
            return Err(format!("`mcp.{name}` is no server. Give each one a table, `[mcp.NAME]`."));
        };
        misplaced =
            misplaced.or(server.keys().find(|key| settings.clone().any(|it| spells(key, it))));
    }
    misplaced.map_or(Ok(()), |key| {
        Err(format!("`{key}` is inside a table. Move it above the first `[table]`."))
    })
}

/// Settings are also taken with dashes or in camel case. A capital starts a variable or a header.
fn spells(key: &str, setting: &str) -> bool {
    key.starts_with(char::is_lowercase)
        && key.replace(['-', '_'], "").eq_ignore_ascii_case(&setting.replace('_', ""))
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let fields = value.as_object().into_iter().flat_map(Map::values);
    fields.chain(value.as_array().into_iter().flatten())
}

/// The TOML parser limits the depth.
fn key_within<'a>(value: &'a Value, settings: &[&str]) -> Option<&'a String> {
    let mut fields = value.as_object().into_iter().flatten();
    let own = fields.find(|(key, it)| !it.is_object() && settings.iter().any(|it| spells(key, it)));
    own.map(|(key, _)| key).or_else(|| children(value).find_map(|it| key_within(it, settings)))
}

fn locate(folder: &Path, path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.join(path),
    }
}

/// A bare word that is no file is the name of a shipped style.
fn locate_style(folder: &Path, style: PathBuf) -> PathBuf {
    let file = locate(folder, &style);
    if file.is_file() || style.extension().is_some() { file } else { style }
}

fn open_api(file: &Path, settings: ApiSettings) -> Result<Api, ToolkitError> {
    let label = file.display().to_string();
    let headers = settings.headers.into_iter();
    let options =
        headers.fold(HttpOptions::new(), |all, (name, value)| all.with_header(name, value));
    let document = OpenApi::from_file(file).about(&label)?.with_options(options);
    let document = settings.base_url.into_iter().fold(document, OpenApi::with_base_url);
    let keys = settings.credentials.into_iter();
    let document = keys.fold(document, |all, (scheme, key)| all.with_credential(scheme, key));
    let document = settings.include.into_iter().fold(document, OpenApi::allow_operation);
    let document = settings.exclude.into_iter().fold(document, OpenApi::deny_operation);
    Ok(Api { label, document, prefix: settings.prefix })
}

fn remote_agent(settings: NameOr<AgentSettings>) -> RemoteAgent {
    let settings = match settings {
        NameOr::Name(url) => AgentSettings { url, ..AgentSettings::default() },
        NameOr::Table(table) => table,
    };
    let timeout = settings.timeout_seconds.map(|seconds| Duration::from_secs(seconds.into()));
    let agent =
        settings.name.into_iter().fold(RemoteAgent::new(settings.url), RemoteAgent::with_name);
    let agent = timeout.into_iter().fold(agent, RemoteAgent::with_timeout);
    settings.headers.into_iter().fold(agent, |agent, (name, value)| agent.with_header(name, value))
}
