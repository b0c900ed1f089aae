//! A script's calls that are under way, which overlap only as those of a batch would.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll};

use crate::call::registry::InnerCalls;
use crate::{ToolCall, ToolResult};

type Outcome<'a> = Pin<Box<dyn Future<Output = ToolResult> + Send + 'a>>;

/// Calls go by their position among those that the script made.
pub(super) struct Calls<'a> {
    inner: &'a InnerCalls,
    running: Vec<(usize, ToolCall, Outcome<'a>)>,
    finished: VecDeque<(usize, ToolResult)>,
}

impl<'a> Calls<'a> {
    pub(super) fn new(inner: &'a InnerCalls) -> Self {
        Self { inner, running: Vec::new(), finished: VecDeque::new() }
    }

    pub(super) fn running(&self) -> usize {
        self.running.len()
    }

    /// Whether another call could start. A result that nobody has seen may be a reason not to.
    pub(super) fn has_room(&self) -> bool {
        self.finished.is_empty() && self.running.len() < self.inner.registry().max_concurrency()
    }

    pub(super) fn may_join(&self, call: &ToolCall) -> bool {
        let registry = self.inner.registry();
        self.running.last().is_none_or(|(_, last, _)| registry.may_overlap(last, call, false))
    }

    pub(super) fn start(&mut self, at: usize, call: ToolCall) {
        let inner = self.inner;
        self.running.push((at, call.clone(), Box::pin(async move { inner.execute(&call).await })));
    }

    /// The next call to finish, or `None` if there is none left.
    pub(super) async fn next(&mut self) -> Option<(usize, ToolResult)> {
        poll_fn(|task| {
            self.advance(task);
            match self.finished.pop_front() {
                None if !self.running.is_empty() => Poll::Pending,
                next => Poll::Ready(next),
            }
        })
        .await
    }

    /// Lets the calls go on while the script computes.
    pub(super) async fn keep_going(&mut self) -> Infallible {
        poll_fn(|task| {
            self.advance(task);
            Poll::Pending
        })
        .await
    }

    fn advance(&mut self, task: &mut Context<'_>) {
        self.running.retain_mut(|(at, _, outcome)| {
            let poll = outcome.as_mut().poll(task);
            poll.map(|result| self.finished.push_back((*at, result))).is_pending()
        });
    }
}
