//! A toolkit's builtins, with the policy and the web engine that they share.

use std::path::Path;

use super::{About, Builtin, SearchService, ToolkitBuilder, ToolkitError};
use crate::process::{SandboxLevel, ShellPolicy};
use crate::web::{DuckDuckGo, Fetcher, Searxng, Serper, Tavily, Valyu, Web};
use crate::{AnyTool, ToolGroup, builtins};

impl ToolkitBuilder {
    /// The builtins, and the sandbox of those that run commands.
    pub(super) fn builtin_tools(
        &self,
        warnings: &mut Vec<String>,
    ) -> Result<(Vec<AnyTool>, Option<SandboxLevel>), ToolkitError> {
        use Builtin::{Browser, Coding, FileSearch, Python, Research, Shell};
        let wants = |groups: &[Builtin]| groups.iter().any(|group| self.builtins.contains(group));
        let (mut tools, mut level) = (Vec::new(), None);
        if wants(&[Shell, Python, Coding, FileSearch]) {
            let policy = self.make_policy().about("root or policy")?;
            if wants(&[Shell, Python, Coding]) {
                warnings.extend(policy.shortfall().map(String::from));
                level = Some(policy.sandbox_level());
            }
            if wants(&[Shell]) {
                tools.push(builtins::shell_group(policy.clone()).into_tools());
            }
            if wants(&[Python]) {
                tools.push(builtins::python_group(policy.clone()).into_tools());
            }
            if wants(&[Coding]) {
                let coding = builtins::coding_group(policy.clone());
                tools.push(coding.with_fetcher(self.make_fetcher()?).into_tools());
            }
            if wants(&[FileSearch]) {
                tools.push(builtins::file_search_group(policy).into_tools());
            }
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
        if wants(&[Builtin::Script]) {
            #[cfg(feature = "script")]
            tools.push(builtins::script_group().into_tools());
            #[cfg(not(feature = "script"))]
            return Err("this program was built without the feature `script`").about("builtins");
        }
        Ok((tools.concat(), level))
    }

    pub(super) fn root(&self) -> &Path {
        let of_policy = self.policy.as_ref().and_then(ShellPolicy::root);
        of_policy.or(self.root.as_deref()).unwrap_or(Path::new("."))
    }

    fn make_fetcher(&self) -> Result<Fetcher, ToolkitError> {
        if let Some(web) = &self.web {
            return Ok(web.fetcher().clone());
        }
        let mut hosts = self.allowed_hosts.iter();
        hosts.try_fold(Fetcher::new(), |fetcher, host| fetcher.allow_host(host)).about("allow_host")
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
}
