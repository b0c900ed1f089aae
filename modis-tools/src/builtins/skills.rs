//! Two ways to give a model skills: the five `skills.*` tools, or the single `skill` tool.

use serde_json::{Value, json};

use super::attachment::attachment;
use crate::skills::{
    ResourceContent, SkillError, SkillMode, SkillRegistry, WINDOW_BYTES, build_skill_system_prompt,
    wrap_skill,
};
use crate::{ToolError, ToolOutput, tool, tool_group};

/// The most JSON in one page of a listing, which keeps it under the executor's text cap.
const PAGE_BYTES: usize = 96 * 1024;

/// `skills.list`, `skills.read`, `skills.list_resources`, `skills.read_resource` and
/// `skills.system_prompt`, for [`ToolRegistry::include`](crate::ToolRegistry::include).
///
/// [`build_skill_system_prompt`] gives the prompt that goes with them.
pub fn skills_group(skills: SkillRegistry) -> SkillsGroup {
    SkillsGroup { skills, mode: SkillMode::default() }
}

/// The tools that [`skills_group`] returns.
#[derive(Clone, Debug)]
#[must_use]
pub struct SkillsGroup {
    skills: SkillRegistry,
    mode: SkillMode,
}

impl SkillsGroup {
    /// Sets the mode that `skills.system_prompt` describes; the default is `tools_only`. All five
    /// tools are there in every mode.
    pub fn with_mode(mut self, mode: SkillMode) -> Self {
        self.mode = mode;
        self
    }
}

#[tool_group(prefix = "skills")]
impl SkillsGroup {
    /// List the available skills, each with what it is for.
    #[tool(read_only, idempotent)]
    fn list(
        &self,
        /// How many skills to pass over, to continue a long list.
        #[arg(default = 0)]
        offset: usize,
    ) -> Result<ToolOutput, ToolError> {
        let offered: Vec<_> = self.skills.for_model().collect();
        let entries = offered.into_iter().map(|skill| {
            json!({
                "name": skill.name(),
                "description": skill.description(),
                "path": skill.dir().map_or(skill.location(), |dir| dir.to_string_lossy()),
                "skillFile": skill.location(),
            })
        });
        page(entries, offset)
    }

    /// Read a skill's instructions.
    #[tool(read_only, idempotent)]
    fn read(
        &self,
        /// The skill's name.
        name: &str,
        /// The byte to start at, to continue long instructions.
        #[arg(default = 0)]
        offset: u64,
    ) -> Result<ToolOutput, ToolError> {
        let window = self.skills.get_for_model(name).and_then(|skill| skill.read_window(offset));
        Ok(output("SKILL.md", window.map_err(tool_error)?))
    }

    /// List the other files that come with a skill: references, scripts and assets.
    #[tool(read_only, idempotent)]
    fn list_resources(
        &self,
        /// The skill's name.
        name: &str,
        /// How many files to pass over, to continue a long list.
        #[arg(default = 0)]
        offset: usize,
    ) -> Result<ToolOutput, ToolError> {
        let skill = self.skills.get(name).map_err(tool_error)?;
        let resources = skill.resources().map_err(tool_error)?;
        let entries = resources.iter().map(|resource| {
            json!({
                "skill": skill.name(),
                "path": resource.path,
                "sizeBytes": resource.size_bytes,
            })
        });
        page(entries, offset)
    }

    /// Read one of a skill's files. Long text comes in pieces; an image comes as an image.
    #[tool(read_only, idempotent)]
    fn read_resource(
        &self,
        /// The skill's name.
        name: &str,
        /// The file's path within the skill, such as references/forms.md.
        path: &str,
        /// The byte to start at.
        #[arg(default = 0)]
        offset: u64,
        /// The most bytes to read; 65536 at most.
        #[arg(default = WINDOW_BYTES, min = 1)]
        limit: usize,
    ) -> Result<ToolOutput, ToolError> {
        let skill = self.skills.get(name).map_err(tool_error)?;
        Ok(output(path, skill.read_resource(path, offset, limit).map_err(tool_error)?))
    }

    /// Get the guidance on which skills there are and how to use them.
    #[tool(read_only, idempotent)]
    fn system_prompt(
        &self,
        /// The name of the skill in use, if any.
        active_skill: Option<String>,
    ) -> Result<ToolOutput, ToolError> {
        let name = active_skill.filter(|name| !name.is_empty());
        let active =
            name.map(|name| self.skills.get_for_model(&name)).transpose().map_err(tool_error)?;
        Ok(ToolOutput::text(build_skill_system_prompt(&self.skills, self.mode, active)))
    }
}

/// The single `skill` tool, for [`ToolRegistry::include`](crate::ToolRegistry::include). It
/// returns a skill's instructions with a sample of its files, which the host's own tools then read.
///
/// [`build_skill_tool_prompt`](crate::skills::build_skill_tool_prompt) gives the prompt that goes
/// with it.
pub fn skill_tool(skills: SkillRegistry) -> SkillTool {
    SkillTool { skills, max_listed_files: 10 }
}

/// The tool that [`skill_tool`] returns.
#[derive(Clone, Debug)]
#[must_use]
pub struct SkillTool {
    skills: SkillRegistry,
    max_listed_files: usize,
}

impl SkillTool {
    /// Sets how many of a skill's files are named; the rest are counted. The default is 10, and
    /// 0 leaves the list out.
    pub fn with_max_listed_files(mut self, files: usize) -> Self {
        self.max_listed_files = files;
        self
    }
}

#[tool_group]
impl SkillTool {
    /// Load a skill's instructions. Use it when the task matches a skill in the system prompt.
    #[tool(read_only, idempotent)]
    fn skill(
        &self,
        /// The skill's name.
        name: &str,
    ) -> Result<ToolOutput, ToolError> {
        let skill = self.skills.get_for_model(name).map_err(tool_error)?;
        Ok(ToolOutput::text(wrap_skill(skill, self.max_listed_files).map_err(tool_error)?))
    }
}

/// The entries from `offset` that fit in one result, as a JSON array.
fn page(
    entries: impl ExactSizeIterator<Item = Value>,
    offset: usize,
) -> Result<ToolOutput, ToolError> {
    let total = entries.len();
    let mut bytes = 0;
    let fits = |entry: &Value| {
        let is_first = bytes == 0;
        bytes += entry.to_string().len() + 1;
        is_first || bytes <= PAGE_BYTES
    };
    let page: Vec<_> = entries.skip(offset).take_while(fits).collect();
    let next = offset + page.len();
    if next >= total {
        return ToolOutput::json(&page);
    }
    let page = Value::from(page);
    let text = format!("{page}\n\n[{next} of {total} listed. Continue with offset={next}.]");
    Ok(ToolOutput::text(text).with_structured(page).with_metadata("nextOffset", next))
}

fn output(path: &str, content: ResourceContent) -> ToolOutput {
    let window = match content {
        ResourceContent::Text(window) => window,
        ResourceContent::Media { mime_type, bytes } => return attachment(path, mime_type, &bytes),
    };
    let (text, offset, end, size) = (window.text, window.offset, window.end, window.size_bytes);
    let output = match end < size {
        false => ToolOutput::text(text),
        true => ToolOutput::text(format!(
            "{text}\n\n[Bytes {offset} to {end} of {size}. Continue with offset={end}.]"
        ))
        .with_metadata("nextOffset", end),
    };
    output.with_metadata("sizeBytes", size)
}

fn tool_error(error: SkillError) -> ToolError {
    ToolError::new(error.kind.clone(), error.to_string())
}
