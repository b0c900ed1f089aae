//! `modis skills`: what is in a folder of skills.

use std::io::{self, Write};
use std::path::PathBuf;

use modis_tools::skills::SkillLoader;

use crate::Outcome;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folders to search
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Apply the Agent Skills specification, and exit with 1 on a breach
    #[arg(long)]
    strict: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Outcome {
    let loader = args.folders.into_iter().fold(SkillLoader::new(), SkillLoader::with_dir);
    let skills = loader.with_strict(args.strict).load()?;
    let inventory = skills.inventory();
    let text =
        if args.json { serde_json::to_string_pretty(&inventory)? } else { inventory.to_string() };
    writeln!(io::stdout(), "{}", text.trim_end())?;
    Ok(u8::from(args.strict && inventory.has_breaches()).into())
}
