//! `modis list`: the tools as a table or as a provider takes them, all or those of a search.

use std::io::{self, Write};
use std::process::ExitCode;

use modis_tools::toolkit::Toolkit;
use modis_tools::{Dialect, ToolDefinition};
use serde_json::Value;

use crate::{Outcome, terminal};

const MAX_NAME_COLUMN: usize = 40;
const MAX_SUMMARY_CHARS: usize = 90;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    /// Print JSON definitions for openai-chat, openai-responses, anthropic, gemini or mcp; or the prompt for text
    #[arg(long)]
    dialect: Option<Dialect>,
    /// Show only what `tools.search` finds for these words, best first
    #[arg(long = "search", value_name = "QUERY")]
    query: Option<String>,
    /// How many matches to show
    #[arg(long, value_name = "COUNT", default_value_t = 5, requires = "query")]
    limit: usize,
}

pub(crate) async fn run(args: Args, toolkit: &Toolkit) -> Outcome {
    let (registry, mut out) = (toolkit.registry(), io::stdout());
    let tools = match &args.query {
        Some(query) => toolkit.tool_search().find(registry, query, args.limit).await,
        None => registry.definitions(),
    };
    if registry.tools().is_empty() {
        terminal::note(
            "No source gave any tool. --help lists the sources, such as `--builtins coding`.",
        );
    } else if tools.is_empty() {
        terminal::note("No tool matches that search.");
    }
    if let Some(level) = toolkit.sandbox_level().filter(|_| args.dialect.is_none()) {
        terminal::note(format!("The sandbox for commands: {level}."));
    }
    match args.dialect.map(|dialect| dialect.definitions(&tools)).transpose()? {
        Some(Value::String(prompt)) => writeln!(out, "{prompt}")?,
        Some(definitions) => writeln!(out, "{definitions:#}")?,
        None => {
            let width = tools.iter().map(|tool| tool.name().chars().count()).max();
            let width = width.unwrap_or(0).min(MAX_NAME_COLUMN);
            for tool in tools {
                let row =
                    format!("{:width$}  {:9}  {}", tool.name(), access(&tool), summary(&tool));
                writeln!(out, "{}", terminal::printable(row.trim_end()))?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn access(tool: &ToolDefinition) -> &'static str {
    match (tool.requires_approval(), tool.is_read_only()) {
        (true, _) => "asks",
        (false, true) => "read-only",
        (false, false) => "",
    }
}

/// The first sentence of the description.
fn summary(tool: &ToolDefinition) -> String {
    let line = tool.description().lines().next().unwrap_or_default();
    let sentence = line.split_inclusive(". ").next().unwrap_or_default();
    terminal::shortened(sentence, MAX_SUMMARY_CHARS).into_owned()
}
