//! From a SKILL.md on disk, or a definition, to a [`Skill`], or to the reason why it is none.

use std::sync::Arc;

use super::definition::SkillDef;
use super::discovery::SkillFolder;
use super::disk::{OnDisk, read_text};
use super::document::{self, composed};
use super::findings::Findings;
use super::inventory::{SkillSkip, SkipReason};
use super::properties::Properties;
use super::rules;
use super::skill::{Skill, Source};

/// Reads the skill in `folder`, keeping its front matter and dropping its body.
///
/// Gives `None` for a file inside another skill that has no front matter: that is one of the
/// outer skill's resources, such as a page about skills.
pub(super) fn load(folder: SkillFolder, is_strict: bool) -> Result<Option<Skill>, SkillSkip> {
    use SkipReason::{MalformedFrontmatter, MissingName, Unreadable};

    let file = folder.path.join(&folder.file_name);
    let skip = |reason, detail: String| SkillSkip::new(&file, reason, detail);
    let mut findings = Findings { warnings: folder.warnings, ..Findings::default() };
    let text = read_text(&file, &mut findings).map_err(|e| skip(Unreadable, e.to_string()))?;
    let document = document::split(&text).map_err(|e| skip(MalformedFrontmatter, e.to_string()))?;
    if folder.is_inside_skill && document.front_matter.is_none() {
        return Ok(None);
    }
    if text.trim_start().is_empty() {
        return Err(skip(MalformedFrontmatter, "the file is empty".into()));
    }
    if folder.file_name != "SKILL.md" && folder.file_name != "skill.md" {
        findings.quiet_breach("the file must be named SKILL.md");
    }
    let mut properties = Properties::read(&document, &mut findings)
        .map_err(|detail| skip(MalformedFrontmatter, detail))?;

    let folder_name = folder.path.file_name().or(folder.real_path.file_name());
    let folder_name = folder_name.unwrap_or_default().to_string_lossy();
    let mut reason = MalformedFrontmatter;
    if properties.name.is_empty() {
        reason = MissingName;
        properties.name = composed(folder_name.trim()).into_owned();
        if is_strict || properties.name.is_empty() {
            findings.breach("`name` is missing or empty");
        } else {
            findings.breach("`name` is missing or empty, so the folder's name is used");
        }
    }
    rules::check(&properties, Some(&folder_name), &mut findings);
    if properties.name.is_empty() || (is_strict && !findings.breaches.is_empty()) {
        return Err(skip(reason, findings.breaches.join("; ")));
    }
    let source = Source::Disk(OnDisk { file, real_folder: folder.real_path });
    Ok(Some(Skill { properties, findings, source }))
}

impl SkillDef {
    pub(super) fn load(self, is_strict: bool) -> Result<Skill, SkillSkip> {
        if self.name.is_empty() {
            let detail = "a skill defined in memory has an empty name".into();
            return Err(SkillSkip::new(&self.base, SkipReason::MissingName, detail));
        }
        let (name, description) = (self.name.clone(), self.description.clone());
        let properties = Properties { name, description, ..Properties::default() };
        let mut findings = Findings::default();
        rules::check(&properties, None, &mut findings);
        if is_strict && !findings.breaches.is_empty() {
            let detail = findings.breaches.join("; ");
            return Err(SkillSkip::new(&self.base, SkipReason::MalformedFrontmatter, detail));
        }
        Ok(Skill { properties, findings, source: Source::Memory(Arc::new(self)) })
    }
}
