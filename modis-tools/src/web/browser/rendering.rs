//! Makes a [`Page`] of the front tab's document, as its scripts have left it.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::{Browser, Chromium, fault};
use crate::web::extract::{html, in_background};
use crate::web::{Method, Page, PageStore, WebError, WebErrorKind, parse_url};
use crate::{Session, ToolError};

const MAX_CONTROLS: usize = 40;

/// What the front tab tells of its document as it is rendered now.
#[derive(Deserialize)]
pub(crate) struct Rendered {
    url: String,
    pub(crate) status: u16,
    /// `None` if it is too large.
    html: Option<String>,
    /// The first visible fields, buttons and frames, each as a selector and a description.
    pub(crate) controls: Vec<String>,
    pub(crate) control_count: usize,
}

pub(crate) type Snapshot = (Arc<Page>, Rendered);

impl Browser {
    /// Loads `url` and reads it, for a [`Web`](crate::web::Web) that has a browser.
    pub(in crate::web) async fn read(
        &self,
        url: &Url,
        session: &Session,
    ) -> Result<Page, WebError> {
        let reading = async {
            let chromium = self.started(session).await?;
            let steps = async {
                chromium.visit(url).await?;
                Ok(chromium.render(None).await?.0)
            };
            chromium.act(Duration::ZERO, steps).await
        };
        reading.await.map_err(|error: ToolError| {
            use WebErrorKind::*;
            let mut shared = [
                MissingProgram,
                Network,
                PageHttp,
                RateLimited,
                Timeout,
                TooLarge,
                TooManyRedirects,
                UnsafeUrl,
            ]
            .into_iter();
            let kind = shared.find(|kind| kind.as_str() == error.kind().as_str());
            kind.unwrap_or(Unreadable).because(error.to_string())
        })
    }
}

impl Chromium {
    /// Reads the page, or the element that `selector` picks, and makes it the conversation's open one.
    pub(crate) async fn snapshot(
        &self,
        selector: Option<&str>,
        session: &Session,
    ) -> Result<Snapshot, ToolError> {
        let (page, rendered) = self.render(selector).await?;
        let store = PageStore::of(session);
        let page = store.insert(page, None);
        store.set_current(&page);
        Ok((page, rendered))
    }

    /// The page, and what else the tab told of it.
    async fn render(&self, selector: Option<&str>) -> Result<(Page, Rendered), ToolError> {
        self.location().await?;
        let max_chars = self.settings.fetcher.max_bytes();
        let arguments = json!([selector, max_chars, MAX_CONTROLS]);
        let mut rendered: Rendered = self.ask("snapshot", arguments, Duration::ZERO).await?;
        let markup = rendered.html.take().ok_or_else(|| {
            let advice = "Read a part of it, by a selector.";
            fault(
                "too_large",
                format!("The page has over {max_chars} characters of markup. {advice}"),
            )
        })?;
        let url = rendered.url.clone();
        let page = in_background(move || {
            html::page(&markup, markup.as_bytes(), &parse_url(&url)?, Method::Browser)
        });
        Ok((page.await?, rendered))
    }
}
