//! A real Chromium for each conversation.
//!
//! [`Browser`] is the host's `settings`, and `lease` gives a conversation its [`Chromium`], within the
//! limit of `instances`. That joins the process (`program`, `launch`), its only way to the network
//! (`proxy`), the pipes that steer it (`devtools`, with its `messages`) and what its events have told
//! (`activity`). `navigation`, `rendering`, `actions`, `scripts`, `download` and `crawl` (with
//! `robots`) are what can be done with it.

mod actions;
mod activity;
mod chromium;
mod crawl;
mod devtools;
mod download;
mod instances;
mod launch;
mod lease;
mod messages;
mod navigation;
mod program;
mod proxy;
mod rendering;
mod robots;
mod scripts;
mod settings;

pub(crate) use self::chromium::Chromium;
pub(crate) use self::crawl::Crawl;
pub(crate) use self::download::Trigger;
#[cfg(feature = "a2a")]
pub(crate) use self::instances::Need;
pub(crate) use self::rendering::{Rendered, Snapshot};
pub use self::settings::Browser;
use super::fault;
