//! Agent Skills: folders of instructions that a model reads when it needs them.
//!
//! A [`SkillLoader`] gathers [`Skill`]s from folders and from [`SkillDef`]s into a
//! [`SkillRegistry`], whose [`SkillInventory`] says what loaded, what did not, and why.
//! [`build_skill_system_prompt`] tells a model about them, and the tools in
//! [`builtins`](crate::builtins) let it read them.
//!
//! ```
//! use modis_tools::skills::{SkillDef, SkillLoader, SkillMode, build_skill_system_prompt};
//!
//! let tidy = SkillDef::new("tidy", "Sort the list.").with_description("Tidies notes.");
//! let skills = SkillLoader::new().with_skill(tidy).load()?;
//! let prompt = build_skill_system_prompt(&skills, SkillMode::ToolsOnly, None);
//! assert!(prompt.contains("- `tidy`: Tidies notes."));
//! # Ok::<(), modis_tools::skills::SkillError>(())
//! ```

// `loader` gathers each `definition`, and each SKILL.md that `discovery` finds, into an `inventory`
// and a `registry`. `file` makes a `skill` of a SKILL.md on `disk` by way of `document` (the fences),
// `yaml` or `rescue` (the syntax), `properties` (the fields) and `rules` (the specification),
// noting its `findings`.
// `resources` finds a skill's other files, `window` reads a piece of one, and `prompt` is what a
// model is told.
mod definition;
mod discovery;
mod disk;
mod document;
mod error;
mod file;
mod findings;
mod inventory;
mod loader;
mod prompt;
mod properties;
mod registry;
mod rescue;
mod resources;
mod rules;
mod skill;
mod window;
mod yaml;

pub use self::{
    definition::SkillDef,
    error::SkillError,
    inventory::{SkillInventory, SkillSkip, SkipReason},
    loader::SkillLoader,
    prompt::{SkillMode, build_skill_system_prompt, build_skill_tool_prompt},
    registry::{PromptSkillEvaluator, SkillRegistry},
    skill::Skill,
};
pub(crate) use self::{
    prompt::wrap_skill,
    window::{ResourceContent, WINDOW_BYTES},
};
