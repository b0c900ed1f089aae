//! What a search finds.

use serde::Serialize;
use serde_json::{Map, Value};

/// One hit. It serialises as in MoDIS, in camel case and without what is unset.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SearchResult {
    /// The page's title.
    pub title: String,
    /// The page's URL. For a picture, the page that shows it.
    pub url: String,
    /// A snippet or summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The page's text. `web.open` shows it rather than fetch the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// When it was published, as the provider writes that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub publication_date: Option<String>,
    /// The picture that was found, or one that illustrates the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_url: Option<String>,
    /// A small copy of the picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thumbnail_url: Option<String>,
    /// The picture's width in pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<u32>,
    /// The picture's height in pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub height: Option<u32>,
    /// The kind of source, such as `paper`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_type: Option<String>,
    /// The provider's id for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The engines of a metasearch service that found it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub engines: Vec<String>,
    /// The provider's other fields, such as scores.
    pub metadata: Map<String, Value>,
}

impl SearchResult {
    /// A hit with nothing else known of it.
    pub fn new(title: impl Into<String>, url: impl Into<String>) -> Self {
        Self { title: title.into(), url: url.into(), ..Self::default() }
    }
}

/// A search's hits, with what a reader should know about them. Make one from a `Vec`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SearchResults {
    /// The hits, best first.
    pub results: Vec<SearchResult>,
    /// Options that had no effect, and other warnings, as sentences.
    pub notices: Vec<String>,
    /// The engines that failed while others answered, each with its reason.
    pub engine_errors: Vec<String>,
    /// How many hits the source and date filters removed.
    pub filtered_count: usize,
    /// How many hits were removed because dates were bounded and theirs is unknown.
    pub undated_count: usize,
    /// How many hits were removed for lack of a URL.
    pub skipped_count: usize,
}

impl From<Vec<SearchResult>> for SearchResults {
    fn from(results: Vec<SearchResult>) -> Self {
        Self { results, ..Self::default() }
    }
}

impl SearchResults {
    /// Keeps the hits that `keeps` accepts, and says how many it did not.
    pub(super) fn retain(&mut self, keeps: impl FnMut(&SearchResult) -> bool) -> usize {
        let before = self.results.len();
        self.results.retain(keeps);
        before - self.results.len()
    }

    /// The notices, failed engines and counts, all as sentences.
    pub(crate) fn remarks(&self) -> Vec<String> {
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
}
