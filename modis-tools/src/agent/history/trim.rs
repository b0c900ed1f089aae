//! Makes room in a request that is too large, by the steps that lose least.
//!
//! Each change loses the provider's cache from that place on, so a step frees far more than it must.

use super::{Record, Summary, View, found, weight};
use crate::dialect::api::messages::Role;

/// The least that is shown of a result which the model has not answered yet.
const MIN_RESULT_BYTES: u64 = 400;

pub(in crate::agent) struct Trim<'a> {
    record: Record<'a>,
    pub(in crate::agent) view: &'a mut View,
    /// The weight of what always stays: the tools, the system prompt and the latest prompt.
    fixed: u64,
    /// The weight of all else.
    rest: u64,
    /// What the rest may weigh, which leaves space for a reply.
    room: u64,
    newest: usize,
    prompt: Option<usize>,
}

impl<'a> Trim<'a> {
    /// Gives none if messages of this weight fit in `capacity` with the request's `overhead`.
    pub(in crate::agent) fn needed(
        record: Record<'a>,
        view: &'a mut View,
        messages: u64,
        overhead: u64,
        capacity: u64,
    ) -> Option<Self> {
        let prompt = (0..record.len()).rfind(|at| record.is_users(*at) && !view.is_withdrawn(*at));
        let own = prompt.and_then(|at| view.show(record, at)).map_or(0, |it| weight(&it));
        let (fixed, rest) = (overhead + own, messages.saturating_sub(own));
        let room = capacity.saturating_sub(fixed) / 5 * 4;
        (rest > room).then(|| Self {
            record,
            view,
            fixed,
            rest,
            room,
            newest: record.newest(),
            prompt,
        })
    }

    fn weight_at(&self, at: usize) -> u64 {
        self.view.show(self.record, at).map_or(0, |message| weight(&message))
    }

    fn weight_of(&self, places: &[usize]) -> u64 {
        places.iter().map(|at| self.weight_at(*at)).sum()
    }

    fn with_role(&self, role: Role, places: std::ops::Range<usize>) -> Vec<usize> {
        places.filter(|at| self.record.role(*at) == role).collect()
    }

    /// Makes a change to the messages at these places, and gives the weight that it saves.
    fn change(&mut self, places: &[usize], change: impl FnOnce(&mut View)) -> u64 {
        let before = self.weight_of(places);
        change(self.view);
        let saved = before.saturating_sub(self.weight_of(places));
        self.rest = self.rest.saturating_sub(saved);
        saved
    }

    /// Whether clearing results would cost reasoning, which the server's own clearing keeps.
    pub(in crate::agent) fn would_cost_reasoning(&self) -> bool {
        !self.with_role(Role::Results, self.view.start()..self.newest).is_empty()
            && self.view.has_reasoning(self.record)
    }

    /// Turns results into handles, the oldest first, and says whether that saved anything.
    pub(in crate::agent) fn clear(&mut self) -> bool {
        let (first, mut saved) = (self.view.cleared, 0);
        for at in self.with_role(Role::Results, first.max(self.view.start())..self.newest) {
            if self.rest <= self.room / 3 {
                break;
            }
            saved += self.change(&[at], |view| view.cleared = at + 1);
        }
        if saved == 0 {
            self.view.cleared = first;
        }
        // A search that was too large to show whole is cleared like any result.
        let (record, cleared) = (self.record, self.view.cleared);
        self.view.cut.retain(|at, _| *at >= cleared || found::follows_search(record, *at));
        saved > 0
    }

    /// A summary that is worth its request, as yet with the text of the last one, and the most bytes
    /// for its own.
    pub(in crate::agent) fn plan_summary(&self) -> Option<(Summary, usize)> {
        let (record, start) = (self.record, self.view.start());
        if self.rest <= self.room / 4 * 3 {
            return None;
        }
        // The arguments of one call can be too much for the window.
        let reply = self.weight_of(&self.with_role(Role::Reply, self.newest..record.len()));
        let until = if reply > self.room { record.len() } else { self.newest };
        let last = self.view.summary.as_ref();
        let older: Vec<usize> = last
            .iter()
            .flat_map(|it| &it.kept)
            .copied()
            .chain(start..until)
            .filter(|at| *at < until)
            .collect();
        let kept = self.to_keep(&older);
        let saved = self.weight_of(&older) - self.weight_of(&kept);
        let text = last.map(|it| it.text.clone()).unwrap_or_default();
        let most = usize::try_from(self.room / 5).unwrap_or(usize::MAX);
        (saved > (self.room / 4).max(self.fixed / 10) && self.room > 0)
            .then_some((Summary { until, kept, text }, most))
    }

    /// The host's instructions, the latest prompt, and as many others as fit: the first, then the newest.
    fn to_keep(&self, older: &[usize]) -> Vec<usize> {
        let is_fixed =
            |at: &usize| Some(*at) == self.prompt || self.record.role(*at) == Role::Instruction;
        let (mut kept, mut others): (Vec<_>, Vec<_>) = older.iter().copied().partition(is_fixed);
        others.retain(|at| self.record.is_users(*at) && !self.view.is_withdrawn(*at));
        let mut left = self.room / 4;
        for at in others.iter().take(1).chain(others.iter().skip(1).rev()) {
            if let Some(less) = left.checked_sub(self.weight_at(*at)) {
                left = less;
                kept.push(*at);
            }
        }
        kept.sort_unstable();
        kept
    }

    pub(in crate::agent) fn set_summary(&mut self, summary: Summary) {
        let rest = summary.kept.iter().copied().chain(summary.until..self.record.len());
        let rest: Vec<usize> = rest.filter(|at| Some(*at) != self.prompt).collect();
        self.rest = self.weight_of(&rest) + summary.text.len() as u64;
        self.view.summary = Some(summary);
    }

    /// Shows only the start of the newest results, or else leaves out their files, if they still do
    /// not fit. Says whether that saved anything.
    pub(in crate::agent) fn cut(&mut self) -> bool {
        let record = self.record;
        let results =
            self.with_role(Role::Results, self.newest.max(self.view.start())..record.len());
        if self.rest <= self.room || results.is_empty() {
            return false;
        }
        let others = self.rest.saturating_sub(self.weight_of(&results));
        let allowed = (self.room / 4 * 3).saturating_sub(others).max(self.room / 4);
        let lengths = |at: &usize| {
            let mut message = record.messages[*at].clone();
            Vec::from_iter(
                record.api.result_texts(&mut message).into_iter().map(|text| text.len() as u64),
            )
        };
        let share = fair_share(results.iter().flat_map(lengths).collect(), allowed);
        let share = usize::try_from(share.max(MIN_RESULT_BYTES)).unwrap_or(usize::MAX);
        let before = self.view.cut.clone();
        let saved = self.change(&results, |view| {
            for at in &results {
                view.cut.entry(*at).and_modify(|bytes| *bytes = share.min(*bytes)).or_insert(share);
            }
        });
        if saved == 0 {
            self.view.cut = before;
        }
        saved > 0 || self.view.drop_files_at(record, results)
    }
}

/// The most that each of these lengths may keep, for all of them to come to `total`.
pub(super) fn fair_share(mut lengths: Vec<u64>, mut total: u64) -> u64 {
    lengths.sort_unstable();
    for (waiting, length) in (1..=lengths.len() as u64).rev().zip(lengths) {
        if length > total / waiting {
            return total / waiting;
        }
        total -= length;
    }
    u64::MAX
}
