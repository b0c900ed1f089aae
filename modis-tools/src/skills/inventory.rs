//! The account of a load: what loaded, what was skipped and why.

use std::fmt::{self, Display};
use std::path::Path;

use serde::{Serialize, Serializer};

use super::document::one_line;
use super::skill::Skill;
use crate::io::text::shortened;

/// How much of a description a terminal listing shows.
const SHOWN_CHARS: usize = 96;

/// Everything that a [`SkillLoader`](super::SkillLoader) came across.
///
/// It serializes as `{skills, skipped, disabled, warnings}`, and displays as a report for a
/// terminal.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SkillInventory {
    pub(super) skills: Vec<Skill>,
    skipped: Vec<SkillSkip>,
    pub(super) disabled: Vec<Skill>,
    warnings: Vec<String>,
}

impl SkillInventory {
    /// The skills in use, by name.
    pub fn skills(&self) -> &[Skill] {
        &self.skills
    }

    /// What could not be loaded.
    pub fn skipped(&self) -> &[SkillSkip] {
        &self.skipped
    }

    /// The skills that loaded but that the host does not allow, by name.
    pub fn disabled(&self) -> &[Skill] {
        &self.disabled
    }

    /// Warnings that belong to no one skill, such as an allowed name that no skill has.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether anything was skipped, a skill breaks the specification, or there is no skill at all.
    ///
    /// A [strict](super::SkillLoader::with_strict) load lists each breach under
    /// [`skipped`](Self::skipped).
    pub fn has_breaches(&self) -> bool {
        let mut loaded = self.skills.iter().chain(&self.disabled).peekable();
        !self.skipped.is_empty()
            || loaded.peek().is_none()
            || loaded.any(|skill| !skill.findings.breaches.is_empty())
    }

    pub(super) fn skip(&mut self, skip: SkillSkip) {
        tracing::warn!("skipped the skill {skip}");
        self.skipped.push(skip);
    }

    pub(super) fn warn(&mut self, warning: String) {
        tracing::warn!("{}", one_line(&warning));
        self.warnings.push(warning);
    }
}

impl Display for SkillInventory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for skill in &self.skills {
            writeln!(f, "{}  {}", one_line(skill.name()), one_line(&skill.location()))?;
            let description = one_line(skill.description());
            if !description.is_empty() {
                writeln!(f, "    {}", shortened(&description, SHOWN_CHARS))?;
            }
            for warning in skill.warnings() {
                writeln!(f, "    warning: {}", one_line(warning))?;
            }
        }
        for skill in &self.disabled {
            writeln!(f, "disabled: {}  {}", one_line(skill.name()), one_line(&skill.location()))?;
        }
        for skip in &self.skipped {
            writeln!(f, "skipped: {skip}")?;
        }
        for warning in &self.warnings {
            writeln!(f, "warning: {}", one_line(warning))?;
        }
        let (loaded, skipped) = (self.skills.len(), self.skipped.len());
        let warned = self.skills.iter().filter(|skill| !skill.warnings().is_empty()).count();
        write!(f, "{loaded} loaded ({warned} with warnings), {skipped} skipped")
    }
}

/// A skill that was not loaded, or a place that could not be searched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SkillSkip {
    location: String,
    reason: SkipReason,
    detail: String,
}

impl SkillSkip {
    pub(super) fn new(location: impl AsRef<Path>, reason: SkipReason, detail: String) -> Self {
        Self { location: location.as_ref().to_string_lossy().into_owned(), reason, detail }
    }

    /// The path of the file, folder or link, or the base URI of a skill defined in memory.
    pub fn location(&self) -> &str {
        &self.location
    }

    /// The kind of cause.
    pub fn reason(&self) -> SkipReason {
        self.reason
    }

    /// The cause, in words.
    pub fn detail(&self) -> &str {
        &self.detail
    }
}

impl Display for SkillSkip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}", one_line(&self.location), self.reason, one_line(&self.detail))
    }
}

/// Why a skill was skipped. It displays and serializes in kebab case, as `missing-name`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SkipReason {
    /// It has no name, and no folder's name may stand in.
    MissingName,
    /// Its front matter is beyond rescue or over a limit, or breaks a rule in strict mode.
    MalformedFrontmatter,
    /// An earlier skill has its name.
    DuplicateName,
    /// The file, folder, link or provider could not be read.
    Unreadable,
}

impl Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::MissingName => "missing-name",
            Self::MalformedFrontmatter => "malformed-frontmatter",
            Self::DuplicateName => "duplicate-name",
            Self::Unreadable => "unreadable",
        })
    }
}

impl Serialize for SkipReason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
