//! One loaded skill: its front matter, and the way back to the rest of it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::definition::SkillDef;
use super::disk::{OnDisk, read_text};
use super::document;
use super::error::SkillError;
use super::findings::Findings;
use super::properties::Properties;

/// A skill's front matter and location.
///
/// Its instructions and resources stay on disk. The methods that read them block, and see the
/// files as they are at that moment.
#[derive(Clone, Debug)]
pub struct Skill {
    pub(super) properties: Properties,
    pub(super) findings: Findings,
    pub(super) source: Source,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    Disk(OnDisk),
    Memory(Arc<SkillDef>),
}

impl Skill {
    /// The name that the model asks for it by.
    pub fn name(&self) -> &str {
        &self.properties.name
    }

    /// What it does and when to use it. Empty if the skill does not say.
    pub fn description(&self) -> &str {
        &self.properties.description
    }

    /// The `license` field.
    pub fn license(&self) -> Option<&str> {
        self.properties.license.as_deref()
    }

    /// The `compatibility` field: what the skill needs of its environment.
    pub fn compatibility(&self) -> Option<&str> {
        self.properties.compatibility.as_deref()
    }

    /// The tools in the `allowed-tools` field. This is for the host to act on: it grants nothing.
    pub fn allowed_tools(&self) -> &[String] {
        &self.properties.allowed_tools
    }

    /// The `metadata` field. A nested value is its YAML text.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.properties.metadata
    }

    /// The fields that the specification does not define, such as `argument-hint`, as text.
    pub fn extra_fields(&self) -> &BTreeMap<String, String> {
        &self.properties.extra_fields
    }

    /// Whether a model is offered it. With `disable-model-invocation: true` it is for the user to
    /// call for, and only the host can [make it active](super::build_skill_system_prompt).
    pub fn is_for_model(&self) -> bool {
        !self.extra_fields().iter().any(|(key, value)| {
            key.replace('_', "-").eq_ignore_ascii_case("disable-model-invocation")
                && ["true", "yes", "on", "1"]
                    .iter()
                    .any(|yes| value.trim().eq_ignore_ascii_case(yes))
        })
    }

    /// What was repaired or guessed in loading it, and what else its author should fix.
    pub fn warnings(&self) -> &[String] {
        &self.findings.warnings
    }

    /// The absolute path of its SKILL.md. `None` for a skill defined in memory.
    pub fn file(&self) -> Option<&Path> {
        match &self.source {
            Source::Disk(disk) => Some(&disk.file),
            Source::Memory(_) => None,
        }
    }

    /// The absolute path of its folder. `None` for a skill defined in memory.
    pub fn dir(&self) -> Option<&Path> {
        self.file()?.parent()
    }

    /// The path of its SKILL.md, or the base URI of a skill defined in memory.
    pub fn location(&self) -> Cow<'_, str> {
        match &self.source {
            Source::Disk(disk) => disk.file.to_string_lossy(),
            Source::Memory(definition) => definition.base.as_str().into(),
        }
    }

    /// Reads the whole SKILL.md, in a form that is the same however the file was saved.
    ///
    /// # Errors
    /// If the file is gone, is no longer text, or has grown beyond 4 MiB.
    pub fn read(&self) -> Result<String, SkillError> {
        match &self.source {
            Source::Disk(disk) => read_text(&disk.file, &mut Findings::default())
                .map(|text| document::clean_file(&text))
                .map_err(|cause| SkillError::unreadable(self.location(), cause)),
            Source::Memory(definition) => Ok(definition.content.clone()),
        }
    }

    /// Reads the instructions alone, without the front matter.
    ///
    /// # Errors
    /// As for [`read`](Self::read), and if the front matter is no longer closed.
    pub fn read_body(&self) -> Result<String, SkillError> {
        let text = self.read()?;
        if let Source::Memory(_) = self.source {
            return Ok(text);
        }
        let document =
            document::split(&text).map_err(|e| SkillError::unreadable(self.location(), e))?;
        Ok(document.body.trim_start_matches('\n').trim_end().to_owned())
    }
}

impl Serialize for Skill {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            #[serde(flatten)]
            properties: &'a Properties,
            location: Cow<'a, str>,
            warnings: &'a [String],
        }
        let (location, warnings) = (self.location(), self.warnings());
        Fields { properties: &self.properties, location, warnings }.serialize(serializer)
    }
}
