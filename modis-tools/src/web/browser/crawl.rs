//! Follows links breadth first, within a site and its robots.txt.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use url::{Origin, Url};

use super::robots::Robots;
use super::{Chromium, fault};
use crate::web::{Page, WebError, canonical, parse_url};
use crate::{Session, ToolError};

/// No page is begun after this, so that a crawl ends with what it has rather than time out.
const MAX_DURATION: Duration = Duration::from_secs(75);
const MAX_LINKS_PER_PAGE: usize = 1000;
/// How many pages may fail or be forbidden before a crawl gives up.
const MAX_SKIPPED: usize = 50;

/// A crawl's bounds, and what it has found.
pub(crate) struct Crawl<'a> {
    chromium: &'a Chromium,
    max_depth: usize,
    /// What the URLs to follow start with.
    prefix: Option<String>,
    robots: HashMap<Origin, Result<Robots, WebError>>,
    began: Instant,
    queued: HashSet<String>,
    /// The URLs that were not reached, each with its depth.
    pub(crate) queue: VecDeque<(Url, usize)>,
    pub(crate) pages: Vec<(Arc<Page>, usize)>,
    /// The URLs that failed or are forbidden, each with the reason.
    pub(crate) skipped: Vec<(Url, ToolError)>,
}

impl<'a> Crawl<'a> {
    /// Without a `prefix`, the crawl stays on the origin that `start` leads to.
    pub(crate) fn new(
        chromium: &'a Chromium,
        start: Url,
        max_depth: usize,
        prefix: Option<&str>,
    ) -> Self {
        Self {
            chromium,
            max_depth,
            prefix: prefix.map(str::to_owned),
            robots: HashMap::new(),
            began: Instant::now(),
            queued: HashSet::from([canonical(start.as_str())]),
            queue: VecDeque::from([(start, 0)]),
            pages: Vec::new(),
            skipped: Vec::new(),
        }
    }

    /// Tries the next URL, and tells whether there was one to try. Only the first page's failure
    /// fails the crawl.
    pub(crate) async fn step(&mut self, session: &Session) -> Result<bool, ToolError> {
        let can_go_on = self.began.elapsed() < MAX_DURATION
            && self.skipped.len() < MAX_SKIPPED
            && self.chromium.devtools.is_alive();
        let Some((url, depth)) = self.queue.pop_front_if(|_| can_go_on) else { return Ok(false) };
        match self.read(&url, depth, session).await {
            Err(error) if depth == 0 => return Err(error),
            Err(error) => self.skipped.push((url, error)),
            Ok(()) => {}
        }
        Ok(true)
    }

    async fn read(&mut self, url: &Url, depth: usize, session: &Session) -> Result<(), ToolError> {
        let delay = self.permission(url).await?;
        if depth > 0 {
            if self.began.elapsed().saturating_add(delay) > MAX_DURATION {
                return Err(fault(
                    "robots_txt",
                    format!("robots.txt asks for {delay:?} between pages, and the time is up."),
                ));
            }
            sleep(delay).await;
        }
        let chromium = self.chromium;
        let reached = chromium.act(Duration::ZERO, async {
            chromium.visit(url).await?;
            chromium.location().await
        });
        let reached = parse_url(&reached.await?.url)?;
        let prefix = self
            .prefix
            .get_or_insert_with(|| format!("{}/", reached.origin().ascii_serialization()))
            .clone();
        if depth > 0 && !reached.as_str().starts_with(&prefix) {
            return Err(fault(
                "out_of_scope",
                format!("It redirects out of the crawl, to {reached}"),
            ));
        }
        self.permission(&reached).await?;
        let key = canonical(reached.as_str());
        if self.pages.iter().any(|(page, _)| canonical(page.url()) == key) {
            return Ok(());
        }
        self.queued.insert(key);
        let reading = async {
            let links = chromium.links("a[href], area[href]", &prefix, MAX_LINKS_PER_PAGE).await?;
            Ok((chromium.snapshot(None, session).await?, links))
        };
        let ((page, _), found) = chromium.act(Duration::ZERO, reading).await?;
        self.pages.push((page, depth));
        if depth < self.max_depth {
            let new = found
                .links
                .iter()
                .map(|link| canonical(&link.url))
                .filter(|url| self.queued.insert(url.clone()));
            self.queue.extend(new.filter_map(|url| Some((parse_url(&url).ok()?, depth + 1))));
        }
        Ok(())
    }

    /// The pause that the site asks for between pages, if its robots.txt allows `url`.
    async fn permission(&mut self, url: &Url) -> Result<Duration, ToolError> {
        let robots = match self.robots.entry(url.origin()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                unknown.insert(Robots::fetch(&self.chromium.settings.fetcher, url).await)
            }
        };
        match robots {
            Ok(robots) if robots.allows(url) => Ok(robots.delay),
            Ok(_) => Err(fault("robots_txt", format!("robots.txt forbids crawling {url}"))),
            Err(error) => Err(error.clone().into()),
        }
    }
}
