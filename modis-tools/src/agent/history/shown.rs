//! The messages of a request, kept from turn to turn so that each is worked out and encoded once.

use std::borrow::Cow;
use std::sync::Mutex;

use serde_json::Value;

use super::{NOTE, Record, View, found, weight};
use crate::agent::model::EncodedHistory;
use crate::dialect::api::Api;
use crate::dialect::api::messages::Role;

/// Follows an old prompt whose reply a summary has taken, which would otherwise read as a new request.
const REPLIED: &str = "[You replied here.]";

#[derive(Default)]
pub(in crate::agent) struct Shown {
    view: View,
    /// The messages, unless they are the record's own.
    edited: Option<Vec<Value>>,
    /// How much of the record has been taken in.
    count: usize,
    pub(in crate::agent) weight: u64,
    pub(in crate::agent) encoded: Mutex<EncodedHistory>,
}

impl Shown {
    /// Catches up with the record, and starts over if the view has changed.
    pub(in crate::agent) fn refresh(&mut self, record: Record<'_>, view: &View) {
        if self.view != *view {
            let (opening, count) = opening(record, view);
            let weight = opening.iter().map(weight).sum();
            *self = Self {
                view: view.clone(),
                edited: Some(opening),
                count,
                weight,
                ..Self::default()
            };
        }
        let known = match &mut self.edited {
            Some(edited) => {
                let (known, fresh) = (edited.len(), self.count..record.len());
                edited.extend(fresh.filter_map(|at| view.show(record, at)).map(Cow::into_owned));
                known
            }
            None => self.count,
        };
        self.weight += self.messages(record.messages).iter().skip(known).map(weight).sum::<u64>();
        self.count = record.len();
    }

    pub(in crate::agent) fn messages<'a>(&'a self, record: &'a [Value]) -> &'a [Value] {
        self.edited.as_deref().unwrap_or(record)
    }
}

/// What stands for the summarised part, and the place where the record goes on.
///
/// The user's side is one message, since many chat templates want the roles to alternate.
fn opening(record: Record<'_>, view: &View) -> (Vec<Value>, usize) {
    let Some(summary) = &view.summary else { return (Vec::new(), 0) };
    let show = |at| view.show(record, at).map(Cow::into_owned);
    let (instructions, kept): (Vec<_>, Vec<_>) =
        summary.kept.iter().copied().partition(|at| record.role(*at) == Role::Instruction);
    let mut opening: Vec<_> = instructions.into_iter().filter_map(show).collect();
    let is_joined = |at: &usize| view.is_withdrawn(*at) || record.role(*at) == Role::Prompt;
    let next = (summary.until..record.len()).find(|at| !is_joined(at)).unwrap_or(record.len());
    // Unless a new prompt follows the summary, the last one before it is still being worked on.
    let current = kept.last().filter(|_| next == summary.until);
    let mut prompts = Vec::new();
    for at in &kept {
        prompts.extend(show(*at));
        if Some(at) != current && record.role(at + 1) == Role::Reply {
            prompts.push(record.api.text_message("user", REPLIED.to_owned()));
        }
    }
    let text =
        format!("{NOTE}Earlier messages were left out to save room. In short:\n{}", summary.text);
    prompts.push(record.api.text_message("user", text + &found::reminder(record, summary.until)));
    prompts.extend((summary.until..next).filter_map(show));
    opening.push(joined(record.api, prompts));
    (opening, next)
}

fn joined(api: &dyn Api, prompts: Vec<Value>) -> Value {
    let texts: Option<Vec<&str>> =
        prompts.iter().map(|it| it[api.content_field()].as_str()).collect();
    match texts {
        Some(texts) => api.text_message("user", texts.join("\n\n")),
        None => api.prompt_of(prompts.into_iter().flat_map(|it| api.parts(it)).collect()),
    }
}
