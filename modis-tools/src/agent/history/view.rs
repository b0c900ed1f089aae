//! The state that says how a record is shown to the model. Messages go by their place in the record.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Record, found, recall};
use crate::dialect::api::messages::Role;

/// A text that is over its share by no more than this stays whole, since a note is no shorter.
const NOTE_BYTES: usize = 150;

/// The names of these fields are part of a run's stored form.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::agent) struct View {
    /// The results before this place are handles.
    pub(super) cleared: usize,
    /// Results that keep only so many bytes of each text.
    pub(super) cut: BTreeMap<usize, usize>,
    /// Results that are handles however short they are, since a filter turns them down.
    withheld: BTreeSet<usize>,
    pub(super) without_files: BTreeSet<usize>,
    /// The replies before this place have no reasoning.
    without_reasoning: usize,
    /// Prompts that got no answer.
    withdrawn: BTreeSet<usize>,
    pub(in crate::agent) summary: Option<Summary>,
    pub(in crate::agent) server_clearing: ServerClearing,
}

/// What stands for the messages before `until`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::agent) struct Summary {
    pub(super) until: usize,
    /// The user's and the host's messages that stay as they are.
    pub(super) kept: Vec<usize>,
    pub(in crate::agent) text: String,
}

/// Whether the server clears old results itself, which keeps valid the reasoning that is bound to them.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::agent) enum ServerClearing {
    #[default]
    Untried,
    /// In requests of this many tokens or more.
    From(u64),
    /// The server does not offer it, or it was not enough.
    Spent,
}

impl ServerClearing {
    pub(in crate::agent) fn tokens(self) -> Option<u64> {
        if let Self::From(tokens) = self { Some(tokens) } else { None }
    }
}

impl View {
    pub(in crate::agent) fn has_handles(&self) -> bool {
        self.cleared > 0
            || !self.cut.is_empty()
            || !self.withheld.is_empty()
            || self.summary.is_some()
    }

    /// The place of the first message that no summary stands for.
    pub(super) fn start(&self) -> usize {
        self.summary.as_ref().map_or(0, |summary| summary.until)
    }

    /// One message as the model sees it, if it does.
    pub(super) fn show<'a>(&self, record: Record<'a>, at: usize) -> Option<Cow<'a, Value>> {
        let message = record.messages.get(at).filter(|_| !self.withdrawn.contains(&at))?;
        let (api, mut message) = (record.api, Cow::Borrowed(message));
        if at < self.without_reasoning && record.role(at) == Role::Reply {
            message = Cow::Owned(api.without_reasoning(message.into_owned())?);
        }
        let is_withheld = self.withheld.contains(&at);
        let kept =
            if at < self.cleared || is_withheld { Some(0) } else { self.cut.get(&at).copied() };
        let kept = kept.filter(|_| record.role(at) == Role::Results);
        if let Some(bytes) = kept {
            for (nth, text) in api.result_texts(message.to_mut()).into_iter().enumerate() {
                let stays = text.len() <= bytes.saturating_add(NOTE_BYTES)
                    || !self.cut.contains_key(&at) && found::is_search(record, at, text);
                if is_withheld || !stays {
                    recall::shorten(text, bytes, (at, nth));
                }
            }
        }
        if kept == Some(0) || self.without_files.contains(&at) {
            api.drop_files(message.to_mut());
        }
        Some(message)
    }

    pub(super) fn is_withdrawn(&self, at: usize) -> bool {
        self.withdrawn.contains(&at)
    }

    /// Takes back the prompts that got no answer, so that the model does not act on them later.
    pub(in crate::agent) fn withdraw_prompts(&mut self, record: Record<'_>) {
        self.withdrawn.extend(record.standing_prompts()..record.len());
    }

    /// Leaves only handles of the results that got no answer, and says whether there were any.
    pub(in crate::agent) fn withhold_results(&mut self, record: Record<'_>) -> bool {
        let unanswered = record.unanswered()..record.len();
        let before = self.withheld.len();
        self.withheld.extend(unanswered.filter(|at| record.role(*at) == Role::Results));
        self.withheld.len() > before
    }

    /// Whether a reply has reasoning that the server may refuse to take back.
    pub(super) fn has_reasoning(&self, record: Record<'_>) -> bool {
        let replies = (self.start().max(self.without_reasoning)..record.len()).rev();
        replies.filter(|at| record.role(*at) == Role::Reply).any(|at| {
            let reply = &record.messages[at];
            record.api.without_reasoning(reply.clone()).as_ref() != Some(reply)
        })
    }

    /// Leaves out all reasoning so far, and says whether there was any.
    pub(in crate::agent) fn drop_reasoning(&mut self, record: Record<'_>) -> bool {
        let has_reasoning = self.has_reasoning(record);
        if has_reasoning {
            self.without_reasoning = record.len();
        }
        has_reasoning
    }

    /// Leaves out the files of the newest results, or else all older ones, and says whether there were
    /// any. Those of an unanswered prompt stay, since an answer without them would be a wrong one.
    pub(in crate::agent) fn drop_files(&mut self, record: Record<'_>) -> bool {
        let kept = self.summary.iter().flat_map(|summary| &summary.kept).copied();
        let (unanswered, start) = (record.unanswered(), self.start());
        let newest = (unanswered..record.len()).filter(|at| record.role(*at) == Role::Results);
        let older = kept.chain(start..unanswered).collect();
        self.drop_files_at(record, newest.collect()) || self.drop_files_at(record, older)
    }

    pub(super) fn drop_files_at(&mut self, record: Record<'_>, mut places: Vec<usize>) -> bool {
        places.retain(|at| {
            self.show(record, *at).is_some_and(|it| record.api.drop_files(&mut it.into_owned()))
        });
        self.without_files.extend(&places);
        !places.is_empty()
    }
}
