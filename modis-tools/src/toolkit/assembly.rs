//! Loads and connects a toolkit's sources, and puts their tools in one registry.

use std::mem::take;
use std::path::Path;

use futures_util::future::join_all;

use super::builder::Api;
use super::{About, Builtin, PolicyName, SearchService, Toolkit, ToolkitBuilder, ToolkitError};
use crate::http::{HttpOptions, OpenApi};
use crate::mcp::{McpConfig, McpTools};
use crate::media::{Media, load_media_style};
use crate::process::{PolicyError, Profile, ShellPolicy};
use crate::skills::{SkillRegistry, build_skill_system_prompt};
use crate::web::{DuckDuckGo, Fetcher, Searxng, Serper, Tavily, Valyu, Web};
use crate::{AnyTool, Tool, ToolGroup, ToolRegistry, builtins};

/// The tools so far, each with the source to name if it cannot be registered.
#[derive(Default)]
struct Gathered {
    tools: Vec<(String, AnyTool)>,
    warnings: Vec<String>,
}

impl Gathered {
    fn add(&mut self, source: &str, group: impl ToolGroup) {
        self.tools.extend(group.into_tools().into_iter().map(|tool| (source.to_owned(), tool)));
    }

    /// The positions of the tools that a pattern matches, by either of their names.
    fn matching(&self, pattern: &str) -> Result<Vec<usize>, String> {
        let definitions = self.tools.iter().map(|(_, tool)| tool.definition());
        let is_match = |name| crate::registry::matches(pattern, name);
        let found = definitions
            .clone()
            .enumerate()
            .filter(|(_, d)| is_match(d.name()) || is_match(d.portable_name()));
        let found: Vec<_> = found.map(|(at, _)| at).collect();
        if found.is_empty() {
            let advice =
                crate::tool::suggestion(pattern, definitions.map(|definition| definition.name()));
            return Err(format!("no tool matches `{pattern}`.{advice}"));
        }
        Ok(found)
    }
}

impl ToolkitBuilder {
    /// Loads every source, connecting to servers and agents at the same time.
    ///
    /// # Errors
    /// A file is missing or malformed, a setting is invalid, or two tools have one name. A server,
    /// an agent, a skill or an operation that fails is only a [warning](Toolkit::warnings).
    pub async fn build(mut self) -> Result<Toolkit, ToolkitError> {
        let mut gathered = Gathered::default();
        gathered.add("your tools", take(&mut self.own_tools));
        self.add_builtins(&mut gathered)?;
        let skills = self.add_skills(&mut gathered)?;
        self.add_apis(&mut gathered).await?;
        self.add_media(&mut gathered)?;
        let mcp = self.connect(&mut gathered).await?;

        let mut warnings = take(&mut gathered.warnings);
        let registry = self.register(gathered, &mut warnings)?;
        Ok(Toolkit { registry, skills, mcp, warnings })
    }

    fn add_builtins(&self, gathered: &mut Gathered) -> Result<(), ToolkitError> {
        use Builtin::{Browser, Coding, FileSearch, Python, Research, Shell};
        let wants = |groups: &[Builtin]| groups.iter().any(|group| self.builtins.contains(group));
        let mut tools = Vec::new();
        if wants(&[Shell, Python, Coding, FileSearch]) {
            let policy = self.make_policy().about("policy")?;
            let confines = !matches!(policy.profile(), Profile::TrustedLocal | Profile::Disabled);
            if confines && !policy.is_sandboxed() && wants(&[Shell, Python, Coding]) {
                gathered.warnings.push(
                    "this system has no sandbox, so only the arguments of commands are checked"
                        .into(),
                );
            }
            tools.extend(
                wants(&[Shell]).then(|| builtins::shell_group(policy.clone()).into_tools()),
            );
            tools.extend(
                wants(&[Python]).then(|| builtins::python_group(policy.clone()).into_tools()),
            );
            if wants(&[Coding]) {
                tools.push(
                    builtins::coding_group(policy.clone())
                        .with_fetcher(self.make_fetcher()?)
                        .into_tools(),
                );
            }
            tools.extend(
                wants(&[FileSearch]).then(|| builtins::file_search_group(policy).into_tools()),
            );
        }
        if wants(&[Builtin::Web, Research]) {
            let web = self.make_web()?;
            let research = builtins::research_group(web.clone());
            let research =
                if wants(&[Builtin::Web]) { research.beside_web_group() } else { research };
            tools.extend(wants(&[Builtin::Web]).then(|| builtins::web_group(web).into_tools()));
            tools.extend(wants(&[Research]).then(|| research.into_tools()));
        }
        if wants(&[Browser]) {
            tools.push(self.browser_tools()?);
        }
        gathered.add("builtins", tools.concat());
        Ok(())
    }

    fn root(&self) -> &Path {
        let of_policy = self.policy.as_ref().and_then(ShellPolicy::root);
        of_policy.or(self.root.as_deref()).unwrap_or(Path::new("."))
    }

    fn make_policy(&self) -> Result<ShellPolicy, PolicyError> {
        let policy = match (&self.policy, self.policy_name) {
            (Some(own), _) => own.clone(),
            (None, PolicyName::ReadonlyProject) => ShellPolicy::readonly_project(self.root())?,
            (None, PolicyName::Workspace) => ShellPolicy::workspace(self.root())?,
            (None, PolicyName::TrustedLocal) => {
                ShellPolicy::trusted_local().with_root(self.root())?
            }
            (None, PolicyName::Disabled) => ShellPolicy::disabled().with_root(self.root())?,
        };
        let loaded = self
            .config_files
            .iter()
            .chain(&self.mcp_files)
            .chain(&self.api_files)
            .chain(&self.media_styles);
        let policy = loaded
            .filter_map(|path| std::path::absolute(path).ok())
            .fold(policy, ShellPolicy::protect);
        // A skill's instructions may tell the model to run the scripts beside it.
        let skills = self.skill_folders.iter().filter(|folder| folder.exists());
        self.readable.iter().chain(skills).try_fold(policy, ShellPolicy::allow_read)
    }

    fn make_fetcher(&self) -> Result<Fetcher, ToolkitError> {
        match &self.web {
            Some(web) => Ok(web.fetcher().clone()),
            None => self
                .allowed_hosts
                .iter()
                .try_fold(Fetcher::new(), |f, host| f.allow_host(host))
                .about("allow_host"),
        }
    }

    fn make_web(&self) -> Result<Web, ToolkitError> {
        if let Some(web) = &self.web {
            return Ok(web.clone());
        }
        let url = self.search_url.as_deref();
        macro_rules! at_url {
            ($provider:expr) => {
                Web::new(
                    url.into_iter().fold($provider, |provider, url| provider.with_base_url(url)),
                )
            };
        }
        let default =
            if url.is_some() { SearchService::Searxng } else { SearchService::DuckDuckGo };
        let web = match self.search.unwrap_or(default) {
            SearchService::DuckDuckGo => at_url!(DuckDuckGo::new()),
            SearchService::Valyu => at_url!(Valyu::from_env().about("search")?),
            SearchService::Serper => at_url!(Serper::from_env().about("search")?),
            SearchService::Tavily => at_url!(Tavily::from_env().about("search")?),
            SearchService::Searxng => Web::new(Searxng::new(
                url.ok_or("give its address as the search URL").about("SearXNG")?,
            )),
        };
        Ok(web.with_fetcher(self.make_fetcher()?))
    }

    #[cfg(feature = "browser")]
    fn browser_tools(&self) -> Result<Vec<AnyTool>, ToolkitError> {
        let browser = crate::web::Browser::new().with_fetcher(self.make_fetcher()?);
        Ok(builtins::browser_group(
            self.download_folder.iter().fold(browser, |b, folder| b.with_download_dir(folder)),
        ))
    }

    #[cfg(not(feature = "browser"))]
    fn browser_tools(&self) -> Result<Vec<AnyTool>, ToolkitError> {
        Err("this program was built without the feature `browser`").about("builtins")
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
        gathered.warnings.extend(
            skills.inventory().skipped().iter().map(|skill| format!("skipped skill {skill}")),
        );
        gathered.add("skills", builtins::skills_group(skills.clone()).with_mode(self.skill_mode));
        let prompt = build_skill_system_prompt(&skills, self.skill_mode, None);
        Ok(Some((skills, prompt)))
    }

    async fn add_apis(&mut self, gathered: &mut Gathered) -> Result<(), ToolkitError> {
        for path in &self.api_files {
            let source = path.to_string_lossy();
            // A URL may hold a key, so messages do not quote it.
            let (label, document) = match source.starts_with("http://")
                || source.starts_with("https://")
            {
                true => ("OpenAPI".to_owned(), OpenApi::fetch(&source, &HttpOptions::new()).await),
                false => (source.to_string(), OpenApi::from_file(path)),
            };
            let document = document.about(&label)?;
            let document = self.api_base_url.iter().fold(document, OpenApi::with_base_url);
            self.apis.push(Api { label, document, prefix: None });
        }
        for Api { label, document, prefix } in &self.apis {
            let api = document.import().about(label)?;
            gathered.warnings.extend(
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
        gathered.add(
            "media",
            media
                .with_root(self.root())
                .with_output_dir(folder)
                .with_downloads(self.download_folder.is_some())
                .tools(),
        );
        Ok(())
    }

    async fn connect(&mut self, gathered: &mut Gathered) -> Result<McpTools, ToolkitError> {
        for path in &self.mcp_files {
            self.mcp.push(McpConfig::from_file(path).about(path.display())?);
        }
        let servers = take(&mut self.mcp).into_iter().fold(McpConfig::new(), McpConfig::merge);
        let agents = join_all(
            take(&mut self.agents).into_iter().map(|agent| async move { agent.connect().await }),
        );
        let (mcp, agents) = tokio::join!(servers.connect(), agents);

        for status in mcp.statuses() {
            let problems =
                status.error().into_iter().chain(status.warnings().iter().map(String::as_str));
            gathered.warnings.extend(
                problems.map(|problem| format!("MCP server `{}`: {problem}", status.name())),
            );
        }
        gathered.add("MCP", &mcp);
        for agent in agents {
            match agent {
                Ok(tool) => gathered.add("remote agent", [tool]),
                Err(error) => gathered.warnings.push(format!("remote agent: {error}")),
            }
        }
        Ok(mcp)
    }

    fn register(
        mut self,
        mut gathered: Gathered,
        warnings: &mut Vec<String>,
    ) -> Result<ToolRegistry, ToolkitError> {
        // A misspelled pattern must not leave a tool unguarded. But its tool may be one that failed to load.
        let something_failed = !warnings.is_empty();
        let mut matching = |setting: &str, patterns: &[String]| {
            let mut positions = Vec::new();
            for pattern in patterns {
                match gathered.matching(pattern) {
                    Err(problem) if something_failed => {
                        warnings.push(format!("{setting}: {problem}"))
                    }
                    found => positions.extend(found.about(setting)?),
                }
            }
            Ok(positions)
        };
        let disabled = matching("disable", &self.disabled)?;
        let guarded = matching("require_approval", &self.needing_approval)?;
        for (at, (source, tool)) in
            gathered.tools.drain(..).enumerate().filter(|(at, _)| !disabled.contains(at))
        {
            let tool = if guarded.contains(&at) { tool.with_approval(true) } else { tool };
            self.registry.register(tool).about(source)?;
        }
        Ok(self.registry)
    }
}
