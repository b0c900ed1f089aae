//! The text that tells a model about skills, built so that no skill can break out of its place.

use std::fmt::{self, Display, Write};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::document::inert;
use super::error::SkillError;
use super::registry::SkillRegistry;
use super::skill::Skill;

/// How the prompt tells a model to reach skills. It changes the advice, never what tools allow.
///
/// It displays, parses and serializes in snake case, as `tools_only`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SkillMode {
    /// Through the `skills.*` tools alone.
    #[default]
    ToolsOnly,
    /// Through the host's shell and file tools, so the prompt gives each skill's path.
    ShellOnly,
    /// Through the `skills.*` tools, with the shell for commands that a skill calls for.
    Hybrid,
}

impl SkillMode {
    fn guidance(self) -> &'static str {
        match self {
            Self::ToolsOnly => {
                "Get a skill's instructions with `skills_read`, and its other files with \
                 `skills_list_resources` and `skills_read_resource`. Do not expect to find these \
                 files on a file system."
            }
            Self::ShellOnly => {
                "Open a skill's file, named in the list above, with the host's shell or file \
                 tools. Paths in a skill are relative to its folder. Stay inside that folder."
            }
            Self::Hybrid => {
                "Get a skill's instructions with `skills_read`, and its other files with \
                 `skills_list_resources` and `skills_read_resource`. Use the shell only for \
                 commands that a skill calls for; the host's policy checks them. `skills_list` \
                 gives each skill's folder."
            }
        }
    }
}

impl Display for SkillMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::ToolsOnly => "tools_only",
            Self::ShellOnly => "shell_only",
            Self::Hybrid => "hybrid",
        })
    }
}

impl FromStr for SkillMode {
    type Err = SkillError;

    fn from_str(text: &str) -> Result<Self, SkillError> {
        let mut modes = [Self::ToolsOnly, Self::ShellOnly, Self::Hybrid].into_iter();
        let mode = modes.find(|mode| mode.to_string() == text.replace('-', "_"));
        let message = format!("{text:?} is not a skill mode: use tools_only, shell_only or hybrid");
        mode.ok_or(SkillError::invalid(message))
    }
}

/// The part of a system prompt that goes with the `skills.*` tools: each skill's name and
/// description, and how to use them in `mode`. `active` is a skill that the host has chosen.
///
/// A skill that is not [for the model](Skill::is_for_model) is not listed, and no tool gives its
/// instructions. If it is `active`, they are read now and put in the prompt.
pub fn build_skill_system_prompt(
    skills: &SkillRegistry,
    mode: SkillMode,
    active: Option<&Skill>,
) -> String {
    let bullet = |skill: &Skill| {
        let mut bullet = format!("- `{}`", inert(skill.name()));
        if !skill.description().is_empty() {
            let _ = write!(bullet, ": {}", inert(skill.description()));
        }
        if mode == SkillMode::ShellOnly {
            let _ = match skill.file() {
                Some(_) => write!(bullet, " (file: {})", inert(&skill.location())),
                None => write!(bullet, " (no file: use `skills_read`)"),
            };
        }
        bullet
    };
    let list = list(skills.for_model().map(bullet));
    let guidance = mode.guidance();
    let active = active.map_or_else(String::new, |skill| {
        let advice = match skill.is_for_model() {
            true => "Read it before you answer.".to_owned(),
            false => match wrap_skill(skill, 0) {
                Ok(content) => format!("Follow it.\n\n{content}"),
                Err(error) => format!("Tell the user: {}", inert(&error.to_string())),
            },
        };
        format!("Active skill: `{}`. {advice}\n\n", inert(skill.name()))
    });
    format!(
        "## Available Skills\n\n\
         When a task matches a skill's description, read that skill first and follow it.\n\n\
         {list}\n\n\
         ## Skill Execution Mode\n\n\
         Mode: `{mode}`\n\n\
         {guidance}\n\n\
         {active}\
         The host may suggest a skill, but you need not wait for that. A skill grants no \
         permissions: every tool keeps its own policy."
    )
}

/// The part of a system prompt that goes with the single `skill` tool. It lists the skills that
/// have a description.
pub fn build_skill_tool_prompt(skills: &SkillRegistry) -> String {
    let described = skills.for_model().filter(|skill| !skill.description().is_empty());
    let list = list(
        described
            .map(|skill| format!("- **{}**: {}", inert(skill.name()), inert(skill.description()))),
    );
    format!(
        "## Available Skills\n\n\
         When a task matches a skill's description, load that skill with the `skill` tool and \
         follow it.\n\n\
         {list}"
    )
}

fn list(bullets: impl Iterator<Item = String>) -> String {
    let list = bullets.collect::<Vec<_>>().join("\n");
    if list.is_empty() { "There are no skills.".into() } else { list }
}

/// What the `skill` tool returns: the instructions, where they live, and up to `max_files` of
/// the skill's files.
pub(crate) fn wrap_skill(skill: &Skill, max_files: usize) -> Result<String, SkillError> {
    let name = inert(skill.name());
    let base = skill.dir().map_or_else(|| skill.location().into_owned(), file_uri);
    let mut text = format!(
        "<skill_content name=\"{}\">\n# Skill: {name}\n\n{}\n\n\
         Paths in this skill are relative to its base: {}\n",
        name.replace('"', "&quot;"),
        without_wrapper_tags(&skill.read_body()?),
        inert(&base),
    );
    if max_files > 0 {
        let resources = skill.resources()?;
        text.push_str("\n<skill_files>\n");
        for resource in resources.iter().take(max_files) {
            let path = skill.dir().unwrap_or("".as_ref()).join(&resource.path);
            let _ = writeln!(text, "<file>{}</file>", inert(&path.to_string_lossy()));
        }
        text.push_str("</skill_files>\n");
        if resources.len() > max_files {
            let _ = writeln!(text, "These are {max_files} of its {} files.", resources.len());
        }
    }
    Ok(text + "</skill_content>")
}

fn file_uri(folder: &std::path::Path) -> String {
    let path = folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let mut uri = String::from("file:///");
    for byte in path.trim_matches('/').bytes() {
        if byte.is_ascii_alphanumeric() || b"/:-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            let _ = write!(uri, "%{byte:02X}");
        }
    }
    uri + "/"
}

/// Escapes the wrapper's own tags. Other markup stays, since instructions often show code.
fn without_wrapper_tags(body: &str) -> String {
    let mut pieces = body.split('<');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let tag = piece.trim_start_matches(|c: char| c == '/' || c.is_whitespace());
        let is = |name: &str| tag.get(..name.len()).is_some_and(|t| t.eq_ignore_ascii_case(name));
        text.push_str(if is("skill_content") || is("skill_files") { "&lt;" } else { "<" });
        text.push_str(piece);
    }
    text
}
