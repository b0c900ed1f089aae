//! What the model sees of a conversation.
//!
//! A run's messages are a record that only grows. Its `view` is a small state beside them, which says
//! what is left out, and `shown` is the messages that follow from the two. When the `gauge` finds a
//! request too large, `trim` changes the view: old results give way to handles, which `recall` reads
//! again, and then old turns to a `summary`. `prompt` and `pictures` make what goes into the record
//! fit to send, and what tool search has `found` stays.

mod found;
mod gauge;
pub(super) mod pictures;
pub(super) mod prompt;
pub(super) mod recall;
mod shown;
pub(super) mod summary;
mod trim;
mod view;

use serde_json::Value;

pub(super) use self::gauge::{Gauge, weight};
pub(super) use self::shown::Shown;
pub(super) use self::trim::Trim;
pub(super) use self::view::{ServerClearing, Summary, View};
use crate::dialect::api::Api;
use crate::dialect::api::messages::Role;

/// How the loop's own messages to the model start.
pub(super) const NOTE: &str = "[Note from the program] ";

/// A run's messages, with the dialect that reads them.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub(super) api: &'static dyn Api,
    pub(super) messages: &'a [Value],
}

impl Record<'_> {
    pub(super) fn len(self) -> usize {
        self.messages.len()
    }

    pub(super) fn role(self, at: usize) -> Role {
        self.api.role(&self.messages[at])
    }

    /// Whether the user wrote the message, and not the loop.
    fn is_users(self, at: usize) -> bool {
        self.role(at) == Role::Prompt && !self.api.opening(&self.messages[at]).starts_with(NOTE)
    }

    pub(super) fn ends_in_prompt(self) -> bool {
        self.len().checked_sub(1).is_some_and(|last| self.is_users(last))
    }

    /// Where the run of messages with this role starts that ends at `end`.
    fn start_of(self, role: Role, end: usize) -> usize {
        (0..end).rfind(|at| self.role(*at) != role).map_or(0, |at| at + 1)
    }

    /// Where the messages start that no reply follows.
    pub(super) fn unanswered(self) -> usize {
        (0..self.len()).rfind(|at| self.role(*at) == Role::Reply).map_or(0, |at| at + 1)
    }

    /// Where the part starts that the model must answer now: a prompt, or a reply with its results.
    fn newest(self) -> usize {
        if self.ends_in_prompt() {
            self.len() - 1
        } else {
            self.start_of(Role::Reply, self.unanswered())
        }
    }

    /// Where the prompts at the end start, with the replies to them that had to be asked for again.
    pub(super) fn standing_prompts(self) -> usize {
        let mut start = self.len();
        while let Some(last) = start.checked_sub(1).filter(|at| self.role(*at) == Role::Prompt) {
            start = if self.is_users(last) { last } else { self.start_of(Role::Reply, last) };
        }
        start
    }
}
