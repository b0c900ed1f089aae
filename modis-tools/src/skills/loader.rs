//! Gathers skills from the host's sources, settles clashes of name and applies the filter.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use super::definition::SkillDef;
use super::discovery::Discovery;
use super::document::composed;
use super::error::SkillError;
use super::file;
use super::inventory::{SkillInventory, SkillSkip, SkipReason};
use super::registry::SkillRegistry;
use super::skill::Skill;
use crate::ErrorKind;
use crate::io::names::suggestion;

const PROVIDER_TIMEOUT: Duration = Duration::from_secs(30);

/// Says where skills come from and which to use, then loads them.
///
/// Of two skills with one name, the one from the earlier source is kept. Within a folder that is
/// the shallower one, then the first by path.
#[doc = include_str!("reading.md")]
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SkillLoader {
    sources: Vec<Source>,
    allowed: Option<BTreeSet<String>>,
    denied: BTreeSet<String>,
    is_strict: bool,
}

#[derive(Clone, Debug)]
enum Source {
    Folder { path: PathBuf, is_optional: bool },
    Definition(SkillDef),
    FailedProvider(String),
}

impl SkillLoader {
    /// A lenient loader with no sources.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a folder, which is searched 32 levels deep and may itself be a skill. Loading fails if
    /// it cannot be opened.
    pub fn with_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.push(Source::Folder { path: path.into(), is_optional: false });
        self
    }

    /// Adds a folder that may be absent. If it cannot be opened, the inventory has a warning.
    pub fn with_optional_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.push(Source::Folder { path: path.into(), is_optional: true });
        self
    }

    /// Adds a skill defined in memory.
    pub fn with_skill(mut self, skill: SkillDef) -> Self {
        self.sources.push(Source::Definition(skill));
        self
    }

    /// Awaits `provider` and adds its skills. If it fails or takes over 30 seconds, the inventory
    /// lists it as skipped, and the other sources still load.
    pub async fn with_provider<E: Display>(
        mut self,
        provider: impl Future<Output = Result<Vec<SkillDef>, E>>,
    ) -> Self {
        let failure = match tokio::time::timeout(PROVIDER_TIMEOUT, provider).await {
            Ok(Ok(skills)) => return skills.into_iter().fold(self, Self::with_skill),
            Ok(Err(error)) => format!("the provider failed: {error:#}"),
            Err(_) => format!("the provider gave no answer in {PROVIDER_TIMEOUT:?}"),
        };
        self.sources.push(Source::FailedProvider(failure));
        self
    }

    /// Adds to the list of skills to use. By default there is no list and all are used; this starts
    /// one, even if `names` is empty. A name that no skill has gives a warning.
    pub fn allow_skills(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allowed.get_or_insert_default().extend(names.into_iter().map(listed_name));
        self
    }

    /// Leaves out the skills with these names, allowed or not. A name that no skill has gives a
    /// warning.
    pub fn deny_skills(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.denied.extend(names.into_iter().map(listed_name));
        self
    }

    /// Skips every skill that breaks the Agent Skills specification. Off by default.
    pub fn with_strict(mut self, is_strict: bool) -> Self {
        self.is_strict = is_strict;
        self
    }

    /// Reads every source, blocking while it does. A bad skill is skipped, never an error.
    ///
    /// # Errors
    /// If a folder that is not optional cannot be opened.
    pub fn load(mut self) -> Result<SkillRegistry, SkillError> {
        let mut inventory = SkillInventory::default();
        let mut discovery = Discovery::default();
        let mut skills = Vec::new();
        for source in std::mem::take(&mut self.sources) {
            for outcome in self.read(source, &mut discovery, &mut inventory)? {
                match outcome {
                    Ok(skill) => skills.push(skill),
                    Err(skip) => inventory.skip(skip),
                }
            }
        }
        if skills.is_empty() && inventory.skipped().is_empty() {
            inventory.warn("no SKILL.md was found".into());
        }
        // Where the folder that was searched holds a model's root, it is these that stay read-only.
        let places = skills.iter().flat_map(|skill| skill.dir().into_iter().chain(skill.file()));
        places.for_each(crate::io::private::protect);
        remove_duplicates(&mut skills, &mut inventory);
        self.warn_of_unknown_names(&skills, &mut inventory);
        inventory.disabled = skills.extract_if(.., |skill| !self.uses(skill.name())).collect();
        inventory.skills = skills;
        Ok(SkillRegistry { inventory: inventory.into() })
    }

    fn read(
        &self,
        source: Source,
        discovery: &mut Discovery,
        inventory: &mut SkillInventory,
    ) -> Result<Vec<Result<Skill, SkillSkip>>, SkillError> {
        Ok(match source {
            Source::Definition(definition) => vec![definition.load(self.is_strict)],
            Source::FailedProvider(detail) => {
                vec![Err(SkillSkip::new("provider", SkipReason::Unreadable, detail))]
            }
            Source::Folder { path, is_optional } => match discovery.search(&path, inventory) {
                Ok(folders) => {
                    crate::io::private::protect(&path);
                    let load = |folder| file::load(folder, self.is_strict).transpose();
                    folders.into_iter().filter_map(load).collect()
                }
                Err(cause) => {
                    let message =
                        format!("cannot open the skills folder {}: {cause}", path.display());
                    if !is_optional {
                        return Err(SkillError { kind: ErrorKind::Internal, message });
                    }
                    inventory.warn(message);
                    Vec::new()
                }
            },
        })
    }

    fn uses(&self, name: &str) -> bool {
        !self.denied.contains(name)
            && self.allowed.as_ref().is_none_or(|allowed| allowed.contains(name))
    }

    fn warn_of_unknown_names(&self, sorted: &[Skill], inventory: &mut SkillInventory) {
        for name in self.allowed.iter().flatten().chain(&self.denied) {
            if sorted.binary_search_by_key(&name.as_str(), Skill::name).is_err() {
                let hint = suggestion(name, sorted.iter().map(Skill::name));
                inventory.warn(format!("the filter names {name:?}, which is no skill.{hint}"));
            }
        }
    }
}

fn listed_name(name: impl Into<String>) -> String {
    composed(&name.into()).into_owned()
}

/// Sorts skills by name and keeps the first of each name.
fn remove_duplicates(skills: &mut Vec<Skill>, inventory: &mut SkillInventory) {
    skills.sort_by(|a, b| a.name().cmp(b.name()));
    skills.dedup_by(|later, kept| {
        let is_duplicate = later.name() == kept.name();
        if is_duplicate {
            let detail = format!("the name {:?} is taken by {}", kept.name(), kept.location());
            inventory.skip(SkillSkip::new(&*later.location(), SkipReason::DuplicateName, detail));
        }
        is_duplicate
    });
}

impl SkillRegistry {
    /// Loads every skill in one folder, leniently. [`SkillLoader`] has the other options.
    ///
    /// # Errors
    /// If the folder cannot be opened.
    pub fn from_home(home: impl Into<PathBuf>) -> Result<Self, SkillError> {
        SkillLoader::new().with_dir(home).load()
    }
}
