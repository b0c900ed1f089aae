//! Which tools a model is sent, and the note on those that it must search for.

use std::collections::{HashMap, HashSet};

use super::ToolSearch;
use super::tools::{Search, is_ours};
use super::words::{Splitter, is_filler};
use crate::call::data::Reach;
use crate::io::names::matches;
use crate::{Tool, ToolDefinition, ToolRegistry};

/// The most that every provider takes.
pub(super) const MAX_TOOLS: usize = 128;
const MAX_TOPICS: usize = 60;
/// What tools do to anything, which says nothing of what there is.
const VERBS: &[&str] =
    &["add", "create", "delete", "get", "id", "list", "patch", "post", "put", "set", "update"];

impl ToolRegistry {
    /// The definitions to send a model, for [`Dialect::definitions`](crate::Dialect::definitions).
    ///
    /// These are all of them, unless the registry has a [`ToolSearch`] and is over its limits. Then
    /// imported tools are left out, and the host's own too if they are still too many. The
    /// description of `tools.search` says what there is to find.
    pub fn offered(&self) -> Vec<ToolDefinition> {
        let with = |reach| self.tools().iter().find(|tool| tool.definition().reach() == reach);
        let search = with(Reach::Definitions).and_then(|tool| tool.downcast::<Search>());
        match search.filter(|_| with(Reach::Forward).is_some()) {
            Some(Search { settings, .. }) => {
                let catalogue = settings.catalogues.of(self);
                catalogue.view.get_or_init(|| settings.view(&catalogue.tools)).clone()
            }
            None => self.definitions(),
        }
    }
}

impl ToolDefinition {
    /// Whether either of its names fits a pattern in which `*` stands for any text.
    pub(crate) fn is_named(&self, pattern: &str) -> bool {
        matches(pattern, self.name()) || matches(pattern, self.portable_name())
    }
}

impl ToolSearch {
    /// Whether these tools are over the limits.
    pub(crate) fn is_needed_for<'a>(
        &self,
        tools: impl Iterator<Item = &'a ToolDefinition> + Clone,
    ) -> bool {
        let size = |tool: &ToolDefinition| {
            tool.name().len() + tool.description().len() + tool.parameters().to_string().len()
        };
        tools.clone().count() > self.max_tools || tools.map(size).sum::<usize>() > self.max_bytes
    }

    fn view(&self, tools: &[ToolDefinition]) -> Vec<ToolDefinition> {
        let is_pinned = |tool: &ToolDefinition| {
            is_ours(tool) || self.pinned.iter().any(|pattern| tool.is_named(pattern))
        };
        // Whole kinds stay or go, since some of a kind would look like all of it.
        let kinds: [&dyn Fn(&ToolDefinition) -> bool; 3] =
            [&|_| true, &|tool| !tool.is_imported(), &|tool| {
                tool.reach() == Reach::Calls || self.favoured.iter().any(|it| it == tool.name())
            }];
        let kind = kinds.into_iter().find(|is_of_kind| {
            let shown = tools.iter().filter(|tool| is_of_kind(tool) || is_pinned(tool));
            shown.clone().count() <= MAX_TOOLS.max(self.max_tools)
                && !self.is_needed_for(shown.filter(|tool| !is_ours(tool)))
        });
        let is_shown = |tool: &&ToolDefinition| kind.is_some_and(|it| it(tool)) || is_pinned(tool);
        let (shown, hidden): (Vec<_>, Vec<_>) = tools.iter().partition(is_shown);
        let noted = |tool: &ToolDefinition| match tool.reach() {
            Reach::Definitions if !hidden.is_empty() => tool.clone().with_description(format!(
                "{}\n\n{}",
                tool.description(),
                note(&hidden)
            )),
            _ => tool.clone(),
        };
        ToolDefinition::together(shown.into_iter().map(noted).collect())
    }
}

/// How many tools there are, and the words that their names have most.
fn note(hidden: &[&ToolDefinition]) -> String {
    let (mut splitter, mut counts) = (Splitter::default(), HashMap::<String, usize>::new());
    let mut leading = HashSet::new();
    for tool in hidden {
        let mut is_first = true;
        splitter.split(tool.name(), |word| {
            if !is_filler(word)
                && !VERBS.contains(&word)
                && word.len() > 1
                && word.contains(char::is_alphabetic)
            {
                *counts.entry(word.to_owned()).or_default() += 1;
                leading.extend(is_first.then(|| word.to_owned()));
            }
            is_first = false;
        });
    }
    let mut words: Vec<_> = counts.into_iter().collect();
    words.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    // A first word is often a server's name, which is worth a place however few tools it has.
    let (first, other): (Vec<_>, Vec<_>) =
        words.into_iter().map(|(word, _)| word).partition(|word| leading.contains(word));
    let room = MAX_TOPICS - other.len().min(MAX_TOPICS / 3);
    let topics: Vec<_> = first.into_iter().take(room).chain(other).take(MAX_TOPICS).collect();
    format!("Tools to find: {}. Their subjects include: {}.", hidden.len(), topics.join(", "))
}
