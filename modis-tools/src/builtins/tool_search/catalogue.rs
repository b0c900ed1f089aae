//! One registry's tools, with all that is worked out from them once.

use std::sync::{Arc, Mutex, OnceLock};

use super::index::{Index, add_scaled};
use super::meaning::{Meanings, Vectors};
use super::tools::is_ours;
use crate::io::lock;
use crate::{Tool, ToolDefinition, ToolRegistry};

/// Subsets of a registry share its search, and each is a catalogue of its own.
const MAX_CATALOGUES: usize = 16;
/// Each name in a query takes a pass over the tools.
const MAX_NAMES: usize = 50;
/// What meaning counts for, where the best match by words has 1.
const MEANING_WEIGHT: f32 = 1.5;

/// The most recently used, last.
#[derive(Default)]
pub(super) struct Catalogues(Mutex<Vec<Arc<Catalogue>>>);

impl Catalogues {
    pub(super) fn of(&self, registry: &ToolRegistry) -> Arc<Catalogue> {
        // Clones of a definition share their memory, and a change to one makes a copy.
        let address = |tool: &ToolDefinition| std::ptr::from_ref(tool.parameters());
        let current = registry.tools().iter().map(|tool| address(tool.definition()));
        let mut all = lock(&self.0);
        let found = all.iter().rposition(|it| it.tools.iter().map(address).eq(current.clone()));
        let catalogue = found.map(|at| all.remove(at)).unwrap_or_else(|| {
            let tools = registry.tools().iter().map(|tool| tool.definition().clone()).collect();
            Arc::new(Catalogue { tools, ..Catalogue::default() })
        });
        if all.len() == MAX_CATALOGUES {
            all.remove(0);
        }
        all.push(catalogue.clone());
        catalogue
    }
}

#[derive(Default)]
pub(super) struct Catalogue {
    pub(super) tools: Arc<[ToolDefinition]>,
    pub(super) view: OnceLock<Vec<ToolDefinition>>,
    index: OnceLock<Index>,
    vectors: Vectors,
}

impl Catalogue {
    pub(super) async fn find(
        &self,
        query: &str,
        limit: usize,
        meanings: Option<&Arc<Meanings>>,
    ) -> Vec<ToolDefinition> {
        let mut scores = self.index.get_or_init(|| Index::new(&self.tools)).scores(query);
        if let Some(meanings) = meanings.filter(|_| !query.trim().is_empty())
            && let Some(nearness) = meanings.nearness(&self.vectors, &self.tools, query).await
        {
            let mut fused = vec![0.0; scores.len()];
            add_scaled(&mut fused, &scores, 1.0);
            add_scaled(&mut fused, &nearness, MEANING_WEIGHT);
            scores = fused;
        }
        for at in self.named(query) {
            scores[at] = f32::INFINITY;
        }
        // The best so far, in order. Ties keep the order of registration.
        let mut best: Vec<(f32, &ToolDefinition)> = Vec::new();
        let mut to_beat = 0.0;
        for (score, tool) in scores.into_iter().zip(&*self.tools) {
            if score > to_beat && !is_ours(tool) {
                best.insert(best.partition_point(|(other, _)| *other >= score), (score, tool));
                best.truncate(limit);
                to_beat = best.last().filter(|_| best.len() == limit).map_or(0.0, |last| last.0);
            }
        }
        best.into_iter().map(|(_, tool)| tool.clone()).collect()
    }

    /// The positions of the tools that a query names, if it is only names.
    fn named(&self, query: &str) -> Vec<usize> {
        let is_between = |c: char| c.is_whitespace() || ",;`\"'".contains(c);
        // Some models have learnt this prefix from other products' searches.
        let query = query.trim_start().trim_start_matches("select:");
        let words: Vec<_> = query.split(is_between).filter(|word| !word.is_empty()).collect();
        let has_parts = |word: &&str| {
            word.contains(['_', '-', '.']) || word.chars().skip(1).any(char::is_uppercase)
        };
        if words.len() > 1 && !words.iter().all(has_parts) {
            return Vec::new();
        }
        let having = |is_it: &dyn Fn(&str) -> bool| -> Vec<usize> {
            let has = |tool: &ToolDefinition| is_it(tool.name()) || is_it(tool.portable_name());
            (0..self.tools.len()).filter(|at| has(&self.tools[*at])).collect()
        };
        let named = |name: &str| match having(&|own| own.eq_ignore_ascii_case(name)) {
            // The name that its own server has for it.
            none if none.is_empty() && has_parts(&name) => {
                having(&|own| own.strip_suffix(name).is_some_and(|it| it.ends_with(['_', '.'])))
            }
            exact => exact,
        };
        words.into_iter().take(MAX_NAMES).flat_map(named).collect()
    }
}
