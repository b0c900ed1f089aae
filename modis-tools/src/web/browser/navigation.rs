//! Goes to a URL, waits until a page has come to rest, and explains one that did not load.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;
use tokio::time::sleep;
use url::Url;

use super::devtools::crashed;
use super::scripts::POLL_INTERVAL;
use super::{Browser, Chromium, fault};
use crate::ToolError;
use crate::io::text::first_chars;
use crate::web::{WebError, parse_url};

/// A page is at rest when it has started and ended no request for this long.
const QUIET: Duration = Duration::from_millis(400);
/// Some pages never rest. They are read this long after their document is parsed.
const MAX_RESTLESS: Duration = Duration::from_secs(5);
/// How long after a navigation has come to nothing Chromium may still announce it as a download.
const MAX_OFFER_DELAY: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
pub(super) struct Location {
    pub(super) url: String,
    pub(super) media_type: String,
    is_parsed: bool,
}

impl Browser {
    /// `url` if the browser may go there. Asking first spares starting one for a refusal.
    pub(crate) async fn permitted(&self, url: &str) -> Result<Url, ToolError> {
        let url = parse_url(url)?;
        self.fetcher.guard().resolve_url(&url).await?;
        Ok(url)
    }
}

impl Chromium {
    /// Opens the page at `url`. An error status fails, though its page stays open.
    pub(crate) async fn visit(&self, url: &Url) -> Result<(), ToolError> {
        if !self.navigate(url).await? {
            self.discard_offer().await;
            let message = format!(
                "{url} is a file or has no content, so the browser has no page to show. The download tool saves a file."
            );
            return Err(fault("unsupported_content", message));
        }
        self.settle().await?;
        self.check_loaded().await.map(drop)
    }

    /// Waits for the download that a navigation became, or the next action would take it for its own.
    async fn discard_offer(&self) {
        let began = Instant::now();
        while self.activity().transfer.take().is_none() && began.elapsed() < MAX_OFFER_DELAY {
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Starts loading `url` in the first tab, and tells whether a document is coming of it.
    pub(super) async fn navigate(&self, url: &Url) -> Result<bool, ToolError> {
        self.close_popups().await;
        let outcome = self.send("Page.navigate", json!({"url": url.as_str()})).await?;
        // Other errors get a document too: Chromium's error page.
        Ok(outcome["errorText"] != "net::ERR_ABORTED")
    }

    /// Waits until the front tab has a parsed document, and its scripts have their answers.
    pub(super) async fn settle(&self) -> Result<(), ToolError> {
        let mut parsed_since = Instant::now();
        loop {
            sleep(POLL_INTERVAL).await;
            self.check_transfer()?;
            // The round trip also brings in the events that the page sent before it.
            let place: Location = self.ask("location", json!([]), Duration::ZERO).await?;
            let activity = self.activity();
            if activity.is_navigating || !place.is_parsed {
                parsed_since = Instant::now();
            }
            let changed =
                activity.last_change.map_or(parsed_since, |change| change.max(parsed_since));
            if (!activity.is_busy() && changed.elapsed() >= QUIET)
                || parsed_since.elapsed() >= MAX_RESTLESS
            {
                return Ok(());
            }
        }
    }

    /// Fails if there is no use in waiting for more from the network.
    pub(super) fn check_transfer(&self) -> Result<(), ToolError> {
        if !self.devtools.is_alive() {
            return Err(crashed());
        }
        let bytes = self.activity().transfer.as_ref().map_or(0, |transfer| transfer.bytes);
        match self.proxy.is_exhausted() || bytes > self.settings.max_bytes {
            true => Err(self.too_many_bytes()),
            false => Ok(()),
        }
    }

    /// Where the front tab is, if that is a page of the web.
    pub(super) async fn location(&self) -> Result<Location, ToolError> {
        let place: Location = self.ask("location", json!([]), Duration::ZERO).await?;
        match place.url.split(':').next() {
            Some("http" | "https") => Ok(place),
            Some("chrome-error") => Err(self.load_failure()),
            _ => {
                let url = first_chars(&place.url, 100);
                Err(fault(
                    "no_page",
                    format!("The browser shows {url}, which is not a web page. Fetch one."),
                ))
            }
        }
    }

    /// As [`location`](Self::location), if the server answered with success too.
    pub(super) async fn check_loaded(&self) -> Result<Location, ToolError> {
        let place = self.location().await?;
        let status = self.activity().document.status;
        if status >= 400 { Err(self.load_failure()) } else { Ok(place) }
    }

    fn load_failure(&self) -> ToolError {
        let document = self.activity().document.clone();
        let url = first_chars(&document.url, 500);
        if document.status >= 400 {
            return WebError::from_status(document.status, url).into();
        }
        // To Chromium every failure of the proxy looks the same. A new tab's request goes unseen.
        let parsed = Url::parse(&document.url).ok();
        let failure = self.proxy.failures().into_iter().rfind(|failure| {
            parsed.as_ref().is_none_or(|url| {
                let host = url.host_str().unwrap_or("").trim_matches(['[', ']']);
                host == failure.host && url.port_or_known_default() == Some(failure.port)
            })
        });
        match (failure, document.error.as_deref()) {
            (Some(failure), _) => failure.error.into(),
            (None, Some("net::ERR_TOO_MANY_REDIRECTS")) => {
                fault("too_many_redirects", format!("{url} redirects without end."))
            }
            (None, Some(error)) => fault("network", format!("Cannot load {url}: {error}")),
            (None, None) => fault("network", "The page did not load."),
        }
    }
}
