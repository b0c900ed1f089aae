//! Tools that change while the host runs, and registries that follow them.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::future::poll_fn;
use std::sync::{Arc, Mutex, Weak};
use std::task::Poll;

use tokio::sync::watch;

use super::table::Table;
use super::{RegistryError, ToolRegistry};
use crate::call::data::Reach;
use crate::io::lock;
use crate::{AnyTool, Tool, ToolCall};

/// A set of tools that may change, for a registry to [follow](ToolRegistry::follow).
///
/// ```
/// use std::sync::{Arc, Mutex};
/// use modis_tools::{AnyTool, LiveTools, ToolRegistry, tool};
///
/// /// Greet.
/// #[tool]
/// fn greet() {}
///
/// let plugins = Arc::new(Mutex::new(Vec::new()));
/// let loaded = plugins.clone();
/// let live = LiveTools::new(move || loaded.lock().unwrap().clone());
/// let mut registry = ToolRegistry::new();
/// registry.follow(live.clone())?;
///
/// plugins.lock().unwrap().push(AnyTool::new(GreetTool));
/// live.announce_change();
/// assert!(registry.names().is_empty());
/// assert_eq!(registry.latest().names(), ["greet"]);
/// # Ok::<(), modis_tools::RegistryError>(())
/// ```
#[derive(Clone)]
pub struct LiveTools {
    version: watch::Sender<u64>,
    read: Arc<dyn Fn() -> Vec<AnyTool> + Send + Sync>,
}

impl LiveTools {
    /// The tools that `read` gives. It is asked again after each announced change.
    pub fn new(read: impl Fn() -> Vec<AnyTool> + Send + Sync + 'static) -> Self {
        Self::counted_by(watch::Sender::default(), read)
    }

    /// The same, for a source that counts its changes itself.
    pub(crate) fn counted_by(
        version: watch::Sender<u64>,
        read: impl Fn() -> Vec<AnyTool> + Send + Sync + 'static,
    ) -> Self {
        Self { version, read: Arc::new(read) }
    }

    /// Tells the registries that follow these tools that they have changed.
    pub fn announce_change(&self) {
        self.version.send_modify(|version| *version += 1);
    }

    /// The same set, with each tool changed or left out, whenever it arrives.
    #[must_use]
    pub fn filter_map(
        self,
        change: impl Fn(AnyTool) -> Option<AnyTool> + Send + Sync + 'static,
    ) -> Self {
        self.map_all(move |tools| tools.into_iter().filter_map(&change).collect())
    }

    pub(crate) fn map_all(
        self,
        change: impl Fn(Vec<AnyTool>) -> Vec<AnyTool> + Send + Sync + 'static,
    ) -> Self {
        let Self { version, read } = self;
        Self::counted_by(version, move || change(read()))
    }
}

impl fmt::Debug for LiveTools {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LiveTools").finish_non_exhaustive()
    }
}

/// What a table follows.
#[derive(Clone, Default)]
pub(super) struct Following {
    sources: Vec<Followed>,
    memo: Arc<Mutex<Option<Memo>>>,
}

/// The table that was last brought up to date, and what came of it.
type Memo = (Weak<Table>, Arc<Table>);

#[derive(Clone)]
struct Followed {
    live: LiveTools,
    version: u64,
    /// The tools that the table was given.
    given: Vec<AnyTool>,
    /// The names of those that the host has removed or replaced. They stay as it left them.
    overruled: HashSet<String>,
}

impl Following {
    fn is_current(&self) -> bool {
        self.sources.iter().all(|source| *source.live.version.borrow() == source.version)
    }
}

impl ToolRegistry {
    /// Adds the tools as they are now, and has [`latest`](Self::latest) keep up with them.
    ///
    /// The MCP and A2A servers do that themselves. A tool that the host removes or replaces stays
    /// as the host left it, and a [`subset`](Self::subset) follows nothing.
    ///
    /// # Errors
    /// As [`include`](Self::include).
    pub fn follow(&mut self, live: LiveTools) -> Result<(), RegistryError> {
        let version = *live.version.borrow();
        let given = (live.read)();
        self.include(given.clone())?;
        let source = Followed { live, version, given, overruled: HashSet::new() };
        Arc::make_mut(&mut self.table).following.sources.push(source);
        Ok(())
    }

    /// This registry with the tools that it [follows](Self::follow) as they are now. Take one for
    /// each new conversation. A new tool whose name is taken is left out, with a warning in the log.
    #[must_use]
    pub fn latest(&self) -> Self {
        let following = &self.table.following;
        if following.is_current() {
            return self.clone();
        }
        let (mut memo, ours) = (lock(&following.memo), Arc::downgrade(&self.table));
        memo.take_if(|(of, table)| !of.ptr_eq(&ours) || !table.following.is_current());
        let (_, table) = memo.get_or_insert_with(|| (ours, Arc::new(updated(&self.table))));
        Self { table: table.clone(), ..self.clone() }
    }

    /// Completes once [`latest`](Self::latest) may have other tools than this registry.
    pub async fn outdated(&self) {
        let change = |source: &Followed| {
            let (mut versions, known) = (source.live.version.subscribe(), source.version);
            Box::pin(async move { _ = versions.wait_for(|version| *version != known).await })
        };
        let mut changes: Vec<_> = self.table.following.sources.iter().map(change).collect();
        poll_fn(|task| match changes.iter_mut().any(|it| it.as_mut().poll(task).is_ready()) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        })
        .await;
    }

    /// The registry that a call runs in, if that is not this one. A tool that reaches the others,
    /// as search does, is how a running conversation finds those that came after its start.
    pub(super) fn latest_for(&self, call: &ToolCall, may_be_resumed: bool) -> Option<Self> {
        let reaches = || match self.get(call.name()) {
            Some(tool) => tool.definition().reach() != Reach::None,
            // A call that was suspended may have waited for its tool to come back.
            None if may_be_resumed => true,
            // A tool that search has found may be called by its own name.
            None => self.tools().iter().any(|it| it.definition().reach() == Reach::Definitions),
        };
        (!self.table.following.is_current() && reaches()).then(|| self.latest())
    }

    /// The tools as they were when this conversation first asked, so that its cache holds.
    #[cfg(feature = "a2a")]
    pub(crate) fn as_at_start_of(&self, conversation: &crate::Session) -> Self {
        if self.table.following.sources.is_empty() {
            return self.clone();
        }
        let first = conversation.state::<std::sync::OnceLock<Arc<Table>>>();
        Self { table: first.get_or_init(|| self.latest().table).clone(), ..self.clone() }
    }

    pub(crate) fn follows_any(&self) -> bool {
        !self.table.following.sources.is_empty()
    }
}

/// Tools keep their places, and new ones come last.
fn updated(table: &Table) -> Table {
    let name = |tool: &AnyTool| tool.definition().name().to_owned();
    let (mut sources, mut arrivals) = (table.following.sources.clone(), Vec::new());
    let mut successors: HashMap<String, Option<AnyTool>> = HashMap::new();
    for source in &mut sources {
        source.version = *source.live.version.borrow();
        let mut own = HashSet::new();
        for old in &source.given {
            match table.find(old.definition().name()).is_some_and(|(it, _)| it.is_same_as(old)) {
                true => own.insert(name(old)),
                false => source.overruled.insert(name(old)),
            };
        }
        successors.extend(own.iter().map(|name| (name.clone(), None)));
        source.given = (source.live.read)();
        for new in source.given.iter().filter(|new| !source.overruled.contains(&name(new))) {
            match own.contains(&name(new)) {
                true => drop(successors.insert(name(new), Some(new.clone()))),
                false => arrivals.push(new.clone()),
            }
        }
    }
    let successor =
        |tool: &AnyTool| successors.remove(&name(tool)).unwrap_or_else(|| Some(tool.clone()));
    let mut fresh = Table::default();
    for tool in table.tools().iter().filter_map(successor).chain(arrivals) {
        if let Err(error) = fresh.push(tool) {
            tracing::warn!(%error, "a new tool is left out");
        }
    }
    fresh.following.sources = sources;
    fresh
}
