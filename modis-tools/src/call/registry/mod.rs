//! The tools that a model may call, and the executor that runs its calls.
//!
//! [`ToolRegistry`] keeps tools in a `table`, beside its `settings`. `execute` takes the usual call
//! from its name to its result, under `supervise`, which contains panics, timeouts and cancellation.
//! Any other takes the `full` path to its `target`: in a `span`, through `hooks` and the wrappers
//! `around` it. `batch` decides which calls of one reply run when, and `inner` lets a tool make calls.
//! `live` keeps up with tools that change.

mod around;
mod batch;
mod execute;
mod full;
mod hooks;
mod inner;
mod live;
mod settings;
mod span;
mod supervise;
mod table;
mod target;

use std::fmt;
use std::sync::Arc;

pub use self::around::Next;
#[cfg(feature = "agent")]
pub(crate) use self::batch::Batch;
pub use self::batch::{BatchError, Order};
pub use self::hooks::{CheckedCall, Decision};
pub(crate) use self::inner::{InnerCalls, Watcher};
pub use self::live::LiveTools;
use self::settings::Settings;
use self::table::Table;
use crate::{AnyTool, DefinitionError, Session, Tool, ToolDefinition, ToolGroup};

/// A set of tools and the rules for running them.
///
/// It is a snapshot: a clone is cheap and does not see later changes, so a run's tools cannot
/// shift under it. Clones share the [default session](Self::session).
///
/// Timers and threads come from the host's tokio runtime or, without one, from a background thread
/// that starts on first use. Panics are contained unless the program is built with
/// `panic = "abort"`; the panic hook still prints them.
#[derive(Clone)]
pub struct ToolRegistry {
    table: Arc<Table>,
    settings: Arc<Settings>,
    session: Session,
}

/// A change to a registry was refused, and the registry is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RegistryError {
    /// A tool already has this name.
    #[error("a tool called `{name}` is already registered; rename one, or use `replace`")]
    #[non_exhaustive]
    Duplicate {
        /// The name.
        name: String,
    },
    /// Providers would know two tools by one name.
    #[error("`{name}` and `{other}` would both reach providers as `{portable_name}`; rename one")]
    #[non_exhaustive]
    Clash {
        /// The new tool.
        name: String,
        /// The registered one.
        other: String,
        /// The name that they would share.
        portable_name: String,
    },
    /// No tool has this name, or matches this pattern.
    #[error("no tool matches `{name}`.{suggestion}")]
    #[non_exhaustive]
    Unknown {
        /// The name or pattern.
        name: String,
        /// A sentence that names the nearest tools.
        suggestion: String,
    },
    /// The tool's definition is invalid.
    #[error(transparent)]
    Definition(#[from] DefinitionError),
}

impl ToolRegistry {
    /// An empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a tool.
    ///
    /// # Errors
    /// Its name, or its portable name, is taken; or its definition is invalid.
    pub fn register(&mut self, tool: impl Tool) -> Result<(), RegistryError> {
        Arc::make_mut(&mut self.table).push(AnyTool::new(tool))
    }

    /// Adds all of a group's tools, or none.
    ///
    /// # Errors
    /// As [`register`](Self::register).
    pub fn include(&mut self, group: impl ToolGroup) -> Result<(), RegistryError> {
        let table = Arc::make_mut(&mut self.table);
        let before = table.tools().len();
        let added = group.into_tools().into_iter().try_for_each(|tool| table.push(tool));
        added.inspect_err(|_| table.truncate(before))
    }

    /// Adds a tool, in the place of any that has its name.
    ///
    /// # Errors
    /// Its portable name is another tool's, or its definition is invalid.
    pub fn replace(&mut self, tool: impl Tool) -> Result<(), RegistryError> {
        let name = tool.definition().name();
        match self.table.tools().iter().position(|old| old.definition().name() == name) {
            Some(at) => Arc::make_mut(&mut self.table).set(at, AnyTool::new(tool)),
            None => self.register(tool),
        }
    }

    /// Gives a tool another name.
    ///
    /// # Errors
    /// There is no such tool, or the new name is taken or invalid.
    pub fn rename(&mut self, name: &str, new_name: &str) -> Result<(), RegistryError> {
        let at = self.table.position(name).ok_or_else(|| self.table.unknown(name))?;
        let renamed = self.table.tools()[at].clone().renamed(new_name);
        Arc::make_mut(&mut self.table).set(at, renamed)
    }

    /// Takes a tool out, if there is one of this name.
    pub fn remove(&mut self, name: &str) -> Option<AnyTool> {
        let at = self.table.position(name)?;
        Some(Arc::make_mut(&mut self.table).remove(at))
    }

    /// A registry with the same hooks and settings, and only the tools that these names match.
    /// In a name, `*` stands for any text: `billing.*`.
    ///
    /// # Errors
    /// A name or pattern matches no tool.
    pub fn subset(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, RegistryError> {
        Ok(Self { table: Arc::new(self.table.subset(names)?), ..self.clone() })
    }

    /// The tool with this name or portable name.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&AnyTool> {
        self.table.find(name).map(|(tool, _)| tool)
    }

    /// The tools, in the order of their registration. The registry's hooks do not go with them.
    pub fn tools(&self) -> &[AnyTool] {
        self.table.tools()
    }

    /// The tools' names, in the same order.
    pub fn names(&self) -> Vec<&str> {
        self.table.names().collect()
    }

    /// The tools' definitions, in the same order. With serde they are in the MoDIS format.
    pub fn definitions(&self) -> Vec<ToolDefinition> {
        ToolDefinition::together(self.tools().iter().map(|it| it.definition().clone()).collect())
    }

    /// The session of calls that are not given one.
    pub fn session(&self) -> &Session {
        &self.session
    }
}

impl Default for ToolRegistry {
    fn default() -> Self {
        Self { table: Arc::default(), settings: Arc::default(), session: Session::of_registry() }
    }
}

impl fmt::Debug for ToolRegistry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolRegistry").field("tools", &self.names()).finish_non_exhaustive()
    }
}
