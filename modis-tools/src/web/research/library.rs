//! The ids of a conversation: `src_` for a URL, `doc_` for one reading of it, `img_` for a picture.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::{fault, id, unknown};
use crate::io::lock;
use crate::web::page::Image;
use crate::web::{Page, PageStore, SearchResult, Web, canonical};
use crate::{Session, ToolError};

/// How many `src_` ids stay known, and how many `img_` ids.
const MAX_REFERENCES: usize = 2000;

/// What the ids that a conversation was given stand for.
pub(crate) struct Library<'a> {
    web: &'a Web,
    session: &'a Session,
    catalog: Arc<Mutex<Catalog>>,
}

#[derive(Default)]
struct Catalog {
    sources: Recent<Source>,
    images: Recent<ImageReference>,
}

#[derive(Clone)]
struct Source {
    url: String,
    /// The reading that was shown last, so that its line numbers stay valid.
    snapshot: Option<String>,
}

/// Values by id. The one that was put in longest ago is forgotten first.
struct Recent<T>(VecDeque<(String, T)>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: Clone> Recent<T> {
    fn get(&self, id: &str) -> Option<T> {
        self.0.iter().find(|(known, _)| known == id).map(|(_, value)| value.clone())
    }

    fn put(&mut self, id: &str, value: T) {
        self.0.retain(|(known, _)| known != id);
        if self.0.len() == MAX_REFERENCES {
            self.0.pop_front();
        }
        self.0.push_back((id.to_owned(), value));
    }
}

/// A picture that has been listed but not downloaded.
#[derive(Clone, Default, Serialize)]
pub(crate) struct ImageReference {
    id: String,
    /// The page that shows it.
    pub(crate) url: String,
    pub(crate) image_url: String,
    title: String,
    pub(crate) thumbnail_url: Option<String>,
    source_snapshot: Option<String>,
    alt: String,
    caption: String,
    context: String,
    width: Option<u32>,
    height: Option<u32>,
    pub(crate) variants: Vec<String>,
    engines: Vec<String>,
    published_at: Option<String>,
    asset_role: &'static str,
}

impl<'a> Library<'a> {
    pub(crate) fn of(web: &'a Web, session: &'a Session) -> Self {
        Self { web, session, catalog: session.state() }
    }

    /// The page that a URL, a source id or a snapshot id names. With `refresh`, it is read anew.
    pub(crate) async fn page(&self, target: &str, refresh: bool) -> Result<Arc<Page>, ToolError> {
        let (target, store) = (target.trim(), PageStore::of(self.session));
        let (url, kept) = if is_id(target, "doc_") {
            let gone = || unknown("unknown_snapshot", target, "Open its URL again.");
            let page = store.by_snapshot(target).ok_or_else(gone)?;
            (page.url().to_owned(), Some(page))
        } else if is_id(target, "src_") {
            let source = lock(&self.catalog).sources.get(target);
            let source =
                source.ok_or_else(|| unknown("unknown_reference", target, "Give its URL."))?;
            (source.url, source.snapshot.and_then(|id| store.by_snapshot(&id)))
        } else if is_id(target, "img_") {
            (self.image(target)?.url, None)
        } else {
            (target.to_owned(), None)
        };
        if let Some(page) = kept.filter(|_| !refresh) {
            return Ok(page);
        }
        let page = self.web.read(&url, refresh, self.session).await?;
        // After a redirect, the id of the URL that was asked for names this reading too.
        for url in [url.as_str(), page.url()] {
            let source =
                Source { url: url.to_owned(), snapshot: Some(page.snapshot_id().to_owned()) };
            lock(&self.catalog).sources.put(&source_id(url), source);
        }
        Ok(page)
    }

    /// As [`page`](Self::page); without a target, the page that was opened last.
    pub(crate) async fn page_or_current(
        &self,
        target: Option<&str>,
    ) -> Result<Arc<Page>, ToolError> {
        match target.filter(|target| !target.trim().is_empty()) {
            Some(target) => self.page(target, false).await,
            None => PageStore::of(self.session)
                .current()
                .ok_or_else(|| fault("no_page", "No page is open. Open one, or give a `target`.")),
        }
    }

    /// The source id of `url`, which can be opened from now on.
    pub(crate) fn source(&self, url: &str) -> String {
        self.source_with(url, None)
    }

    fn source_with(&self, url: &str, snapshot: Option<&str>) -> String {
        let (id, sources) = (source_id(url), &mut lock(&self.catalog).sources);
        let shown = sources.get(&id).and_then(|source| source.snapshot);
        sources.put(
            &id,
            Source { url: url.to_owned(), snapshot: shown.or(snapshot.map(str::to_owned)) },
        );
        id
    }

    pub(crate) fn provenance(&self, page: &Page) -> serde_json::Value {
        page.provenance(&self.source_with(page.url(), Some(page.snapshot_id())))
    }

    pub(crate) fn page_image(&self, page: &Page, image: &Image) -> ImageReference {
        self.remember(ImageReference {
            url: page.url().to_owned(),
            image_url: image.url.clone(),
            title: page.title().to_owned(),
            source_snapshot: Some(page.snapshot_id().to_owned()),
            alt: image.alt.clone(),
            caption: image.caption.clone(),
            context: image.context.clone(),
            width: image.width,
            height: image.height,
            variants: image.variants.clone(),
            asset_role: match image {
                Image { is_content: true, .. } => "content",
                Image { is_preview: true, .. } => "preview",
                _ => "decoration",
            },
            ..ImageReference::default()
        })
    }

    pub(crate) fn found_image(&self, hit: SearchResult) -> ImageReference {
        self.remember(ImageReference {
            url: hit.url,
            image_url: hit.image_url.unwrap_or_default(),
            title: hit.title,
            thumbnail_url: hit.thumbnail_url,
            caption: hit.description.unwrap_or_default(),
            width: hit.width,
            height: hit.height,
            engines: hit.engines,
            published_at: hit.publication_date,
            asset_role: "search_result",
            ..ImageReference::default()
        })
    }

    fn remember(&self, mut image: ImageReference) -> ImageReference {
        let place = image.source_snapshot.as_ref().unwrap_or(&image.url);
        image.id = id("img_", &format!("{place} {}", image.image_url), 32);
        lock(&self.catalog).images.put(&image.id, image.clone());
        image
    }

    /// The picture that an image id or a URL names.
    pub(crate) fn image(&self, target: &str) -> Result<ImageReference, ToolError> {
        let target = target.trim();
        if !is_id(target, "img_") {
            return Ok(ImageReference {
                image_url: target.to_owned(),
                ..ImageReference::default()
            });
        }
        let known = lock(&self.catalog).images.get(target);
        known.ok_or_else(|| {
            unknown("unknown_image", target, "List the pictures again, or give a URL.")
        })
    }
}

fn source_id(url: &str) -> String {
    id("src_", &canonical(url), 24)
}

/// A host may start like an id, but has a dot.
fn is_id(target: &str, prefix: &str) -> bool {
    target.starts_with(prefix) && !target.contains('.')
}
