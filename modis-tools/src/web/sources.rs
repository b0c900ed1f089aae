//! The ids that a conversation cites: `web:3` for a search result, `web:url:0` for a page opened
//! by its URL. An id is never used twice, and keeps naming the text that was first shown under it.

use std::collections::VecDeque;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::{Method, Page, PageStore, SearchResult, Web, WebError, WebErrorKind, canonical};
use crate::Session;
use crate::io::text::first_chars;

/// The most ids that stay known. The oldest is forgotten first.
const MAX_SOURCES: usize = 2000;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Target {
    Index(usize),
    Name(String),
}

pub(crate) struct Opened {
    pub(crate) id: String,
    pub(crate) page: Arc<Page>,
}

struct Source {
    id: String,
    url: String,
    provider_id: Option<String>,
    snapshot: Option<String>,
}

#[derive(Default)]
pub(crate) struct Sources {
    known: VecDeque<Source>,
    /// The numbers of the latest search's results.
    latest: std::ops::Range<usize>,
    urls_opened: usize,
    /// The id of the page last opened, if that was after the latest search.
    open: Option<String>,
}

impl Sources {
    /// Waits for the conversation's earlier calls, so that a `find` sees the `open` before it.
    pub(crate) async fn of(session: &Session) -> OwnedMutexGuard<Self> {
        session.state::<Mutex<Self>>().lock_owned().await
    }

    /// Makes `results` the latest, and gives their ids.
    pub(crate) fn record(
        &mut self,
        results: &[SearchResult],
        web: &Web,
        session: &Session,
    ) -> Vec<String> {
        self.latest = self.latest.end..self.latest.end + results.len();
        self.open = None;
        for (number, hit) in self.latest.clone().zip(results) {
            let page = hit.content.as_ref().map(|content| {
                let whole = web
                    .recent(&hit.url, session)
                    .filter(|page| page.markdown().starts_with(content));
                let given =
                    || Page::new(&hit.title, &hit.url, content).with_method(Method::SearchResult);
                whole.unwrap_or_else(|| web.store(session).insert(given(), None))
            });
            let snapshot = page.map(|page| page.snapshot_id().to_owned());
            let (id, url) = (result_id(number), hit.url.clone());
            self.add(Source { id, url, provider_id: hit.id.clone(), snapshot });
        }
        self.latest.clone().map(result_id).collect()
    }

    fn add(&mut self, source: Source) {
        if self.known.len() == MAX_SOURCES {
            self.known.pop_front();
        }
        self.known.push_back(source);
    }

    /// Makes `target` the current page. With none, that is the open page or else the first result.
    pub(crate) async fn open(
        &mut self,
        target: Option<Target>,
        web: &Web,
        session: &Session,
    ) -> Result<Opened, WebError> {
        let name = match target {
            Some(Target::Index(index)) => self.result_at(index)?,
            Some(Target::Name(name)) if !name.trim().is_empty() => match name.trim().parse() {
                Ok(index) if index < self.latest.len() || self.position(&name).is_none() => {
                    self.result_at(index)?
                }
                _ => name.trim().to_owned(),
            },
            _ if self.open.is_some() || self.latest.is_empty() => return self.current(session),
            _ => self.result_at(0)?,
        };
        let opened = match self.position(&name) {
            Some(at) => self.known[at].open(web, session).await?,
            None if name.starts_with("web:") => {
                let message = format!(
                    "There is no source `{}` in this conversation.",
                    first_chars(&name, 100)
                );
                return Err(WebErrorKind::UnknownReference.because(message));
            }
            None => self.identify(web.open(&name, session).await?),
        };
        PageStore::of(session).set_current(&opened.page);
        self.open = Some(opened.id.clone());
        Ok(opened)
    }

    pub(crate) fn current(&mut self, session: &Session) -> Result<Opened, WebError> {
        let nothing = || {
            WebErrorKind::NoPage.because("No page is open. Open a search result or a URL first.")
        };
        let page = PageStore::of(session).current().ok_or_else(nothing)?;
        let open = self.open.as_ref().and_then(|id| self.position(id)).map(|at| &self.known[at]);
        Ok(match open.filter(|source| source.shows(&page)) {
            Some(source) => Opened { id: source.id.clone(), page },
            None => self.identify(page),
        })
    }

    fn result_at(&self, index: usize) -> Result<String, WebError> {
        self.latest.clone().nth(index).map(result_id).ok_or_else(|| {
            let count = self.latest.len();
            WebErrorKind::UnknownReference.because(format!(
                "There is no result {index}: the latest search has {count}, counted from 0."
            ))
        })
    }

    /// The source with this id, or the result of the latest search with this URL.
    fn position(&self, name: &str) -> Option<usize> {
        let has_id =
            |source: &Source| source.id == name || source.provider_id.as_deref() == Some(name);
        self.known.iter().rposition(has_id).or_else(|| {
            let latest: Vec<_> = self.latest.clone().map(result_id).collect();
            let url = canonical(name);
            self.known
                .iter()
                .position(|source| latest.contains(&source.id) && canonical(&source.url) == url)
        })
    }

    fn identify(&mut self, page: Arc<Page>) -> Opened {
        if let Some(source) = self.known.iter().rev().find(|source| source.shows(&page)) {
            return Opened { id: source.id.clone(), page };
        }
        let (id, snapshot) =
            (format!("web:url:{}", self.urls_opened), Some(page.snapshot_id().to_owned()));
        self.urls_opened += 1;
        self.add(Source { id: id.clone(), url: page.url().into(), provider_id: None, snapshot });
        Opened { id, page }
    }
}

impl Source {
    fn shows(&self, page: &Page) -> bool {
        self.snapshot.as_deref() == Some(page.snapshot_id())
    }

    async fn open(&mut self, web: &Web, session: &Session) -> Result<Opened, WebError> {
        let page =
            match self.snapshot.as_ref().and_then(|id| PageStore::of(session).by_snapshot(id)) {
                Some(page) => page,
                None => web.open(&self.url, session).await?,
            };
        self.snapshot = Some(page.snapshot_id().to_owned());
        Ok(Opened { id: self.id.clone(), page })
    }
}

fn result_id(number: usize) -> String {
    format!("web:{number}")
}
