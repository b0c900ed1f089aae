//! What the tests of all web tools share: a local site, PDFs, a real searx and a stand-in.
#![allow(dead_code, unused_imports, reason = "each suite uses its own part")]

mod endless;
mod pdf;
mod searx;
mod site;

use modis_tools::web::Fetcher;

pub(crate) use self::endless::Endless;
pub(crate) use self::pdf::pdf;
pub(crate) use self::searx::Searx;
pub(crate) use self::site::{file, site, site_with};

/// A fetcher that may reach the servers which tests start.
pub(crate) fn fetcher() -> Fetcher {
    Fetcher::new().allow_host("127.0.0.1").unwrap()
}
