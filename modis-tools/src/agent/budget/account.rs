//! A running run's budget, which charges every run above it too.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::{Budget, Limit, Usage};
use crate::agent::BoxFuture;
use crate::dialect::api::Tokens;
use crate::io::lock;
use crate::io::runtime::until;

pub(in crate::agent) struct Account {
    budget: Budget,
    used: Mutex<Usage>,
    opened: Instant,
    parent: Option<Arc<Account>>,
    /// A seat for each sub-agent that may be at work below this run.
    seats: Semaphore,
    /// The seat that this run holds with its ancestors, which it lends to one child at a time.
    own_seat: Semaphore,
}

impl Account {
    pub(in crate::agent) fn open(
        budget: Budget,
        used: Usage,
        parent: Option<Arc<Self>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            budget,
            used: Mutex::new(used),
            opened: Instant::now(),
            parent,
            seats: Semaphore::new(budget.concurrent as usize),
            own_seat: Semaphore::new(1),
        })
    }

    pub(in crate::agent) fn usage(&self) -> Usage {
        let mut usage = *lock(&self.used);
        let elapsed = u64::try_from(self.opened.elapsed().as_millis()).unwrap_or(u64::MAX);
        usage.wall_time_ms = usage.wall_time_ms.saturating_add(elapsed);
        usage
    }

    /// The time that this run has left. An ancestor that runs out of its own cancels this one.
    pub(in crate::agent) fn time_left(&self) -> Option<Duration> {
        Some(self.budget.wall_time?.saturating_sub(self.usage().wall_time()))
    }

    pub(in crate::agent) fn charge_turn(&self) -> Result<(), Limit> {
        self.charge(0, &|budget, used, _| match used.total_tokens() < budget.tokens {
            true => count(&mut used.turns, budget.turns, Limit::Turns),
            false => Err(Limit::Tokens),
        })
    }

    pub(in crate::agent) fn charge_tool_call(&self) -> Result<(), Limit> {
        self.charge(0, &|budget, used, _| {
            count(&mut used.tool_calls, budget.tool_calls, Limit::ToolCalls)
        })
    }

    pub(in crate::agent) fn charge_child(&self) -> Result<(), Limit> {
        self.charge(0, &|budget, used, levels_up| match levels_up < budget.depth {
            true => count(&mut used.children, budget.children, Limit::Children),
            false => Err(Limit::Depth),
        })
    }

    pub(in crate::agent) fn charge_tokens(&self, tokens: &Tokens) {
        self.upwards().for_each(|account| lock(&account.used).add_tokens(tokens));
    }

    pub(in crate::agent) fn limits_tokens(&self) -> bool {
        self.upwards().any(|account| account.budget.tokens < u64::MAX)
    }

    fn upwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |account| account.parent.as_deref())
    }

    /// Charges this account and all above it, or none. Locks are only ever taken upwards.
    fn charge(
        &self,
        levels_up: u32,
        spend: &impl Fn(&Budget, &mut Usage, u32) -> Result<(), Limit>,
    ) -> Result<(), Limit> {
        let mut used = lock(&self.used);
        let mut after = *used;
        spend(&self.budget, &mut after, levels_up)?;
        if let Some(parent) = &self.parent {
            parent.charge(levels_up + 1, spend)?;
        }
        *used = after;
        Ok(())
    }

    /// Waits until one more sub-agent may work below this run, in its budget and in every ancestor's.
    ///
    /// A run that waits for its children lends them its own seat. Otherwise parents could hold every
    /// seat, and their children would wait for ever.
    pub(in crate::agent) fn seat(&self) -> BoxFuture<'_, Vec<SemaphorePermit<'_>>> {
        Box::pin(async move {
            // Acquiring fails only on a closed semaphore, and these are never closed.
            let mut permits = Vec::from_iter(self.seats.acquire().await);
            if let Some(parent) = &self.parent {
                match until(self.own_seat.acquire(), parent.seat()).await {
                    Ok(lent) => permits.extend(lent),
                    Err(further) => permits.extend(further),
                }
            }
            permits
        })
    }
}

fn count(used: &mut u64, most: u64, limit: Limit) -> Result<(), Limit> {
    if *used >= most {
        return Err(limit);
    }
    *used += 1;
    Ok(())
}
