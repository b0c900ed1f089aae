//! The loaded skills, and the host's hook for choosing among them.

use std::sync::Arc;

use serde_json::Value;

use super::document::{composed, inert};
use super::error::SkillError;
use super::inventory::SkillInventory;
use super::skill::Skill;
use crate::io::names::suggestion;

/// The skills that were loaded. A snapshot that is cheap to clone: load again to see new ones.
#[derive(Clone, Debug, Default)]
pub struct SkillRegistry {
    pub(super) inventory: Arc<SkillInventory>,
}

impl SkillRegistry {
    /// The skills, by name.
    pub fn skills(&self) -> &[Skill] {
        self.inventory.skills()
    }

    pub(crate) fn for_model(&self) -> impl Iterator<Item = &Skill> + Clone {
        self.skills().iter().filter(|skill| skill.is_for_model())
    }

    /// What [`get`](Self::get) gives, unless that is for the user alone.
    pub(crate) fn get_for_model(&self, name: &str) -> Result<&Skill, SkillError> {
        let skill = self.get(name)?;
        let hint = " The one of that name is for the user to call for.";
        skill.is_for_model().then_some(skill).ok_or_else(|| unknown(skill.name(), hint))
    }

    /// What loaded and what did not.
    pub fn inventory(&self) -> &SkillInventory {
        &self.inventory
    }

    /// The skill with this name, as its author wrote it or as the prompt shows it.
    ///
    /// # Errors
    /// If there is none. The message gives the nearest names.
    pub fn get(&self, name: &str) -> Result<&Skill, SkillError> {
        let (skills, name) = (self.skills(), composed(name.trim()));
        if let Ok(index) = skills.binary_search_by_key(&&*name, Skill::name) {
            return Ok(&skills[index]);
        }
        let shown = skills.iter().find(|skill| inert(skill.name()) == name);
        shown.ok_or_else(|| unknown(&name, &suggestion(&name, self.for_model().map(Skill::name))))
    }
}

fn unknown(name: &str, hint: &str) -> SkillError {
    SkillError::not_found(format!("there is no skill named {name:?}.{hint}"))
}

/// A host's way of picking a skill for a user's message before the model sees it.
///
/// The library never matches skills itself. Pass the suggestion to
/// [`build_skill_system_prompt`](super::build_skill_system_prompt) as the active skill.
pub trait PromptSkillEvaluator: Send + Sync {
    /// The skill that suits `user_prompt`, if any. `context` is whatever else the host knows.
    fn suggested_skill(
        &self,
        user_prompt: &str,
        context: Option<&Value>,
    ) -> impl Future<Output = Option<Skill>> + Send;
}
