//! All that a search found.

use super::SearchResult;

/// A search's hits, with what a reader should know about them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SearchResults {
    /// The hits, best first.
    pub(crate) results: Vec<SearchResult>,
    /// Options that had no effect, and other warnings, as sentences.
    pub(crate) notices: Vec<String>,
    /// The engines that failed while others answered, each with its reason.
    pub(crate) engine_errors: Vec<String>,
    /// How many hits the source and date filters removed.
    pub(crate) filtered_count: usize,
    /// How many hits were removed because dates were bounded and theirs is unknown.
    pub(crate) undated_count: usize,
    /// How many hits were removed for lack of a URL.
    pub(crate) skipped_count: usize,
}

impl SearchResults {
    /// These hits, best first.
    pub fn new(results: impl IntoIterator<Item = SearchResult>) -> Self {
        Self { results: results.into_iter().collect(), ..Self::default() }
    }

    /// Adds a sentence for the model, such as that the results are incomplete.
    #[must_use]
    pub fn with_notice(mut self, notice: impl Into<String>) -> Self {
        self.notices.push(notice.into());
        self
    }

    /// The hits, best first.
    pub fn results(&self) -> &[SearchResult] {
        &self.results
    }

    /// The hits, to keep or change.
    pub fn into_results(self) -> Vec<SearchResult> {
        self.results
    }

    /// The options that had no effect, the engines that failed, how many hits were left out, and
    /// the provider's own notices, all as sentences.
    pub fn notices(&self) -> Vec<String> {
        let counts = [
            (self.filtered_count, "outside the given sources or dates"),
            (self.undated_count, "with no date to check"),
            (self.skipped_count, "with no URL"),
        ];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        let failures =
            self.engine_errors.iter().map(|error| format!("An engine failed ({error})."));
        let removals = counts.map(|(count, why)| format!("Results left out {why}: {count}."));
        self.notices.iter().cloned().chain(failures).chain(removals).collect()
    }

    /// Keeps the hits that `keeps` accepts, and says how many it did not.
    pub(super) fn retain(&mut self, keeps: impl FnMut(&SearchResult) -> bool) -> usize {
        let before = self.results.len();
        self.results.retain(keeps);
        before - self.results.len()
    }
}
