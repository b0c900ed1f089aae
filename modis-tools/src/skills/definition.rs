//! Skills that the host defines in memory.

use std::collections::BTreeMap;

use super::document::composed;

/// A skill that has no folder: built into the program, or fetched from a database.
#[derive(Clone, Debug)]
#[must_use]
pub struct SkillDef {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) content: String,
    pub(super) base: String,
    pub(super) resources: BTreeMap<String, Vec<u8>>,
}

impl SkillDef {
    /// A skill whose instructions are `content`, which is Markdown with no front matter.
    pub fn new(name: impl Into<String>, content: impl Into<String>) -> Self {
        let name = composed(name.into().trim()).into_owned();
        Self {
            base: format!("skill://{name}/"),
            name,
            description: String::new(),
            content: content.into(),
            resources: BTreeMap::new(),
        }
    }

    /// Says what the skill does and when to use it. Without one it loads with a warning.
    pub fn with_description(mut self, description: impl Into<String>) -> Self {
        self.description = description.into().trim().to_owned();
        self
    }

    /// Adds a file that the model can read at a relative `path`, replacing any that is there.
    pub fn with_resource(mut self, path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        self.resources.insert(path.into(), content.into());
        self
    }

    /// Sets the URI that the skill's paths are relative to. The default is `skill://NAME/`.
    pub fn with_base(mut self, base: impl Into<String>) -> Self {
        self.base = base.into();
        self
    }
}
