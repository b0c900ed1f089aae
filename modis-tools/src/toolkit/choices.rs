//! The settings that are one of a few names, spelled alike in flags and in `modis.toml`.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

/// A group of ready-made tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Builtin {
    /// `shell.run`.
    Shell,
    /// `python.run`.
    Python,
    /// The ten tools of a coding agent.
    Coding,
    /// `file_search`.
    FileSearch,
    /// `web.search`, `web.open` and `web.find`.
    Web,
    /// The twelve research tools.
    Research,
    /// The tools that drive Chromium. They need the feature `browser`.
    Browser,
    /// `script.run`. It needs the feature `script`, and `enable_scripts` at the start of `main`.
    Script,
}

/// A ready-made [`ShellPolicy`](crate::process::ShellPolicy).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PolicyName {
    /// Read under the root, and change nothing.
    #[default]
    ReadonlyProject,
    /// Run anything, write under the root only, no network.
    Workspace,
    /// No limits on commands.
    TrustedLocal,
    /// Nothing runs.
    Disabled,
}

/// A service that the web and research tools search with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SearchService {
    /// Needs no key.
    DuckDuckGo,
    /// Needs `VALYU_API_KEY`.
    Valyu,
    /// Needs `SERPER_API_KEY`.
    Serper,
    /// Needs `TAVILY_API_KEY`.
    Tavily,
    /// Needs a search URL.
    Searxng,
}

macro_rules! from_str_by_serde {
    ($($choice:ty),*) => {$(
        impl FromStr for $choice {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                Self::deserialize(StrDeserializer::new(&name.trim().replace('_', "-")))
            }
        }
    )*};
}

from_str_by_serde!(Builtin, PolicyName, SearchService);
