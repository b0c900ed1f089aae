//! A run as it goes: the model's text on stdout, and everything else on stderr.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use modis_tools::Session;
use modis_tools::agent::Event;

use crate::terminal::{how_far, printable, shortened};

/// The most characters of a call's arguments, or of its result, that a note shows.
const EXCERPT_CHARS: usize = 160;

pub(super) struct Display {
    pub(super) shows_text: bool,
    is_terminal: bool,
    /// Cancelled once stdout takes no more.
    session: Session,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    is_mid_line: bool,
    /// Why stdout takes no more.
    failure: Option<io::Error>,
    /// The ids of the suspended calls, which have been shown and will start again.
    suspended: HashSet<String>,
}

impl Display {
    pub(super) fn new(shows_text: bool, session: Session) -> Self {
        Self {
            shows_text,
            is_terminal: io::stdout().is_terminal(),
            session,
            state: Mutex::default(),
        }
    }

    pub(super) fn show(&self, event: Event) {
        match event {
            Event::Text(text) if self.shows_text && self.is_terminal => {
                self.print(&printable(&text))
            }
            Event::Text(text) if self.shows_text => self.print(&text),
            Event::CallSuspended { call, .. } => {
                self.state().suspended.insert(call.id().to_owned());
            }
            Event::CallStarted(call) if self.state().suspended.remove(call.id()) => {}
            other => describe(other).iter().for_each(|line| self.note(line)),
        }
    }

    pub(super) fn print(&self, text: &str) {
        let (mut state, mut stdout) = (self.state(), io::stdout());
        state.is_mid_line = !text.ends_with('\n');
        if let Err(error) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            state.failure.get_or_insert(error);
            self.session.cancel();
        }
    }

    pub(super) fn note(&self, line: &str) {
        self.end_line();
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }

    /// Ends the output, and says whether all of it was written.
    pub(super) fn finish(&self) -> io::Result<()> {
        self.end_line();
        self.state().failure.take().map_or(Ok(()), Err)
    }

    fn end_line(&self) {
        if self.state().is_mid_line {
            self.print("\n");
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn describe(event: Event) -> Option<String> {
    Some(match event {
        Event::CallStarted(call) => {
            format!("> {}", excerpt(&[call.name(), call.arguments()].join(" ")))
        }
        Event::Progress { call, progress, .. } => {
            format!("  {}: {}", call.name(), excerpt(&how_far(&progress)))
        }
        Event::CallFinished(result) => {
            format!("< {}: {}", excerpt(result.name()), excerpt(result.content()))
        }
        Event::Retrying { delay, cause, .. } if delay.is_zero() => format!("asking again: {cause}"),
        Event::Trimmed { change, .. } => format!("note: {change}"),
        Event::Retrying { delay, cause, .. } => format!("retrying in {delay:.1?}: {cause}"),
        Event::Delegated { agent, event, .. } => format!("[{agent}] {}", describe(*event)?),
        _ => return None,
    })
}

fn excerpt(text: &str) -> String {
    shortened(&text.split_whitespace().collect::<Vec<_>>().join(" "), EXCERPT_CHARS).into_owned()
}
