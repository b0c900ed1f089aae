//! A real Chromium for each conversation.
//!
//! [`Browser`] is the host's `settings`, and `lease` gives a conversation its [`Chromium`]. That
//! joins the process (`launch`), its only way to the network (`proxy`), the connection that steers
//! it (`devtools`, with its `messages`) and what its events have told (`activity`). `navigation`, `rendering`, `actions`,
//! `scripts`, `download` and `crawl` (with `robots`) are what can be done with it.

mod actions;
mod activity;
mod chromium;
mod crawl;
mod devtools;
mod download;
mod launch;
mod lease;
mod messages;
mod navigation;
mod proxy;
mod rendering;
mod robots;
mod scripts;
mod settings;

pub(crate) use self::chromium::Chromium;
pub(crate) use self::crawl::Crawl;
pub(crate) use self::download::Trigger;
pub(crate) use self::rendering::Snapshot;
pub use self::settings::Browser;
use super::fault;
