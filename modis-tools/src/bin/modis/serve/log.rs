//! What `modis serve` writes to stderr as it works: a line for each task and each call.
//!
//! A line has names and states, and never a message, an argument or a result.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::SystemTime;

use chrono::{DateTime, SecondsFormat, Utc};
use modis_tools::ToolRegistry;
use modis_tools::a2a::TaskEvent;
use modis_tools::store::TaskState;

use crate::terminal;

/// Further lines are dropped, so that a stderr which nobody reads does not stop the server.
const MAX_UNWRITTEN: usize = 4096;
const MAX_NAME_CHARS: usize = 128;

#[derive(Clone)]
pub(crate) struct Log(Option<SyncSender<String>>);

impl Log {
    /// It is silent if `MODIS_LOG` asks for less than `info`.
    pub(crate) fn start() -> Self {
        let level = std::env::var("MODIS_LOG").ok().and_then(|level| level.parse().ok());
        if level
            .is_some_and(|level: tracing::level_filters::LevelFilter| level < tracing::Level::INFO)
        {
            return Self(None);
        }
        let (lines, unwritten) = sync_channel(MAX_UNWRITTEN);
        std::thread::spawn(move || unwritten.into_iter().for_each(terminal::note));
        Self(Some(lines))
    }

    pub(crate) fn calls_of(&self, registry: &mut ToolRegistry) {
        let log = self.clone();
        registry.after_call(move |result| {
            let outcome = match (result.pending(), result.error()) {
                (Some(_), _) => "waits for an answer".to_owned(),
                (None, Some(error)) => format!("failed: {}", error.kind()),
                (None, None) => "ok".to_owned(),
            };
            // An unknown tool's name is whatever the caller sent.
            let name = terminal::shortened(result.name(), MAX_NAME_CHARS);
            log.write(format_args!("call {name:?} {outcome}"));
            std::future::ready(result)
        });
    }

    /// The library logs why a task failed.
    pub(crate) fn task(&self, task: &TaskEvent) {
        if task.state() != TaskState::Submitted {
            let caller = task.caller().unwrap_or("an anonymous caller");
            self.write(format_args!("task {} of {caller}: {}", task.id(), task.state()));
        }
    }

    fn write(&self, line: std::fmt::Arguments<'_>) {
        let Some(lines) = &self.0 else { return };
        let now = DateTime::<Utc>::from(SystemTime::now());
        _ = lines.try_send(format!("{} {line}", now.to_rfc3339_opts(SecondsFormat::Micros, true)));
    }
}
