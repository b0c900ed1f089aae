//! Loads and connects a toolkit's sources, and puts their tools in one registry.

use std::mem::take;

use futures_util::future::join_all;

use super::builder::Api;
use super::guards::Guards;
use super::{About, Toolkit, ToolkitBuilder, ToolkitError, servers};
use crate::http::{HttpOptions, OpenApi};
use crate::mcp::{McpTools, ServerState};
use crate::media::{Media, load_media_style};
use crate::skills::{SkillRegistry, build_skill_system_prompt};
use crate::{AnyTool, Tool, ToolGroup, ToolRegistry, builtins};

const OWN: &str = "your tools";
const BUILTINS: &str = "builtins";
const MCP: &str = "MCP";

/// The tools so far, each with the source to name if it cannot be registered.
#[derive(Default)]
struct Gathered {
    tools: Vec<(String, AnyTool)>,
    /// What did not load.
    failures: Vec<String>,
    /// Patterns for the names of the tools whose source is down.
    missing: Vec<String>,
}

impl Gathered {
    fn add(&mut self, source: &str, group: impl ToolGroup) {
        self.tools.extend(group.into_tools().into_iter().map(|tool| (source.to_owned(), tool)));
    }
}

impl ToolkitBuilder {
    /// Loads every source, connecting to servers and agents at the same time.
    ///
    /// # Errors
    /// A file is missing or malformed, a setting is invalid, or two tools have one name. A server,
    /// an agent, a skill or an operation that fails is only a [warning](Toolkit::warnings).
    pub async fn build(mut self) -> Result<Toolkit, ToolkitError> {
        let (mut gathered, mut warnings) = (Gathered::default(), Vec::new());
        gathered.add(OWN, take(&mut self.own_tools));
        let (builtins, sandbox_level) = self.builtin_tools(&mut warnings)?;
        gathered.add(BUILTINS, builtins);
        let skills = self.add_skills(&mut gathered)?;
        self.add_apis(&mut gathered).await?;
        self.add_media(&mut gathered)?;
        let mcp = self.connect(&mut gathered).await?;

        warnings.extend_from_slice(&gathered.failures);
        let root = self.root().to_owned();
        let definitions = Vec::from_iter(gathered.tools.iter().map(|(_, tool)| tool.definition()));
        let ours =
            gathered.tools.iter().filter(|(source, _)| source == BUILTINS || source == "skills");
        let ours = ours.map(|(_, tool)| tool.definition().name().to_owned()).collect();
        let search_tools = self.search_tools(&definitions, ours, &mut warnings);
        gathered.add("tool search", search_tools);
        let tool_search = self.tool_search.clone();
        let registry = self.register(gathered, &mcp, &mut warnings)?;
        let (skills, about_skills) = skills.unzip();
        Ok(Toolkit {
            registry,
            skills,
            about_skills,
            mcp,
            tool_search,
            warnings,
            sandbox_level,
            root,
        })
    }

    fn add_skills(
        &mut self,
        gathered: &mut Gathered,
    ) -> Result<Option<(SkillRegistry, String)>, ToolkitError> {
        if self.skills.is_none() && self.skill_folders.is_empty() {
            return Ok(None);
        }
        let loader = self.skills.take().unwrap_or_default();
        let loader =
            self.skill_folders.iter().fold(loader, |loader, folder| loader.with_dir(folder));
        let skills = loader.load().about("skills")?;
        gathered.failures.extend(
            skills.inventory().skipped().iter().map(|skill| format!("skipped skill {skill}")),
        );
        gathered.add("skills", builtins::skills_group(skills.clone()).with_mode(self.skill_mode));
        let prompt = build_skill_system_prompt(&skills, self.skill_mode, None);
        Ok(Some((skills, prompt)))
    }

    async fn add_apis(&mut self, gathered: &mut Gathered) -> Result<(), ToolkitError> {
        for path in &self.api_files {
            let source = path.to_string_lossy();
            let is_url = source.starts_with("http://") || source.starts_with("https://");
            // A URL may hold a key, so messages do not quote it.
            let (label, document) = match is_url {
                true => ("OpenAPI".to_owned(), OpenApi::fetch(&source, &HttpOptions::new()).await),
                false => (source.to_string(), OpenApi::from_file(path)),
            };
            let document = document.about(&label)?;
            let document = self.api_base_url.iter().fold(document, OpenApi::with_base_url);
            self.apis.push(Api { label, document, prefix: None });
        }
        for Api { label, document, prefix } in &self.apis {
            let api = document.import().about(label)?;
            gathered.failures.extend(
                api.skipped().iter().map(|operation| format!("{label}: skipped {operation}")),
            );
            match prefix {
                Some(prefix) => gathered.add(label, api.prefixed(prefix)),
                None => gathered.add(label, api),
            }
        }
        Ok(())
    }

    fn add_media(&self, gathered: &mut Gathered) -> Result<(), ToolkitError> {
        if self.media_styles.is_empty() {
            return Ok(());
        }
        let styles: Result<Vec<_>, _> = self.media_styles.iter().map(load_media_style).collect();
        let folder = self.download_folder.clone().unwrap_or_else(|| self.root().join("media"));
        let media = styles.and_then(Media::new).about("media")?;
        let media = media.with_root(self.root()).with_output_dir(folder);
        gathered.add("media", media.with_downloads(self.download_folder.is_some()).tools());
        Ok(())
    }

    async fn connect(&mut self, gathered: &mut Gathered) -> Result<McpTools, ToolkitError> {
        let servers = self.mcp_config()?;
        let agent_names: Vec<_> = self.agents.iter().map(|agent| agent.name.clone()).collect();
        let agents = join_all(
            take(&mut self.agents).into_iter().map(|agent| async move { agent.connect().await }),
        );
        let (mcp, agents) = tokio::join!(servers.connect(), agents);

        for status in mcp.statuses() {
            if status.error().is_some() || status.state() == ServerState::Disabled {
                gathered.missing.push(servers::tools_of(&status));
                gathered.missing.extend(servers::RESOURCE_TOOLS.map(String::from));
            }
            let problems =
                status.error().into_iter().chain(status.warnings().iter().map(String::as_str));
            gathered.failures.extend(
                problems.map(|problem| format!("MCP server `{}`: {problem}", status.name())),
            );
        }
        gathered.add(MCP, &mcp);
        for ((number, agent), name) in (1..).zip(agents).zip(agent_names) {
            match agent {
                Ok(tool) => gathered.add("remote agent", [tool]),
                Err(error) => {
                    gathered.failures.push(format!("remote agent {number}: {error}"));
                    gathered.missing.extend(name);
                }
            }
        }
        Ok(mcp)
    }

    fn register(
        mut self,
        gathered: Gathered,
        mcp: &McpTools,
        warnings: &mut Vec<String>,
    ) -> Result<ToolRegistry, ToolkitError> {
        let (disabled, needing_approval) = (self.disabled, self.needing_approval);
        let mut guards = Guards { disabled, needing_approval, kept: Vec::new() };
        let definitions: Vec<_> =
            gathered.tools.iter().map(|(_, tool)| tool.definition()).collect();
        warnings.extend(guards.check(&definitions, &gathered.missing)?);
        for (source, tool) in gathered.tools.into_iter().filter(|(source, _)| source != MCP) {
            if let Some(tool) = guards.apply(tool) {
                self.registry.register(tool).about(source)?;
            }
        }
        servers::follow(&mut self.registry, mcp, guards, self.tool_search).about(MCP)?;
        Ok(self.registry)
    }
}
