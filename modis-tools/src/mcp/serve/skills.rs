//! Agent Skills as prompts and resources.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::McpServer;
use super::offerings::{Prompt, Resource};
use crate::skills::{ResourceContent, Skill, SkillError, SkillRegistry};
use crate::{ContentPart, DynamicTool, ErrorKind, ToolContext, ToolError, ToolOutput};

const IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// As for a skill's images.
const MAX_FILE_BYTES: u64 = 10 << 20;

type Read = fn(&Skill, &str) -> Result<ToolOutput, ToolError>;

impl McpServer {
    /// Offers each skill as a prompt of its name, which holds its instructions, and as the resource
    /// `skill://NAME/SKILL.md`. Its other files are at `skill://NAME/PATH`.
    ///
    /// A host's model may read resources, so instructions that are not
    /// [for the model](Skill::is_for_model) are a prompt alone.
    pub fn with_skills(mut self, skills: &SkillRegistry) -> Self {
        for skill in skills.skills() {
            let reading = |read| {
                let skill = skill.clone();
                reader(skill.description().to_owned(), &[], read, move |_| Ok(skill.clone()))
            };
            let name = skill.name().to_owned();
            if skill.is_for_model() {
                let uri = format!("skill://{}/SKILL.md", utf8_percent_encode(&name, IN_NAME));
                let whole = reading(|skill, _| Ok(ToolOutput::text(skill.read()?)));
                self.resources.push(Resource::new(name.clone(), &uri, "text/markdown", whole));
            }
            let body = reading(|skill, _| Ok(ToolOutput::text(skill.read_body()?)));
            self = self.offering(Prompt::new(name, body));
        }
        if !skills.skills().is_empty() {
            let skills = skills.clone();
            let find = move |name: &str| skills.get(name).cloned();
            let files = reader("A file of a skill.".into(), &["name", "path"], read_file, find);
            let uri = "skill://{name}/{+path}";
            self.resources.push(Resource::new("skill-file".into(), uri, "", files));
        }
        self
    }
}

/// A tool that finds a skill by the argument `name`, and reads it with the argument `path`.
fn reader(
    description: String,
    parameters: &[&str],
    read: Read,
    find: impl Fn(&str) -> Result<Skill, SkillError> + Send + Sync + 'static,
) -> DynamicTool {
    let fields = parameters.iter().map(|name| (*name, json!({"type": "string"})));
    let schema = json!({"type": "object", "properties": Value::from_iter(fields)});
    let run = move |arguments: Value, context: ToolContext| {
        let text = |key: &str| arguments[key].as_str().unwrap_or_default().to_owned();
        let (skill, path) = (find(&text("name")).map_err(absent), text("path"));
        async move { context.run_blocking(move || read(&skill?, &path)).await? }
    };
    DynamicTool::new("skill", description, schema, run).expect("the definition is valid")
}

fn read_file(skill: &Skill, path: &str) -> Result<ToolOutput, ToolError> {
    let (mut text, mut offset) = (String::new(), 0);
    loop {
        let window = match skill.read_resource(path, offset, usize::MAX).map_err(absent)? {
            ResourceContent::Text(window) => window,
            ResourceContent::Media { mime_type, bytes } => {
                return Ok(ContentPart::from_bytes(mime_type, bytes).into());
            }
        };
        if window.size_bytes > MAX_FILE_BYTES {
            return Err(format!("It is larger than the limit of {MAX_FILE_BYTES} bytes.").into());
        }
        text += &window.text;
        if window.end >= window.size_bytes || window.end <= offset {
            return Ok(ToolOutput::text(text));
        }
        offset = window.end;
    }
}

fn absent(error: SkillError) -> ToolError {
    ToolError::from(error).with_kind(ErrorKind::InvalidArguments)
}
