//! How many pictures a conversation may be shown. Each counts for a while, and then no more.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::fault;
use crate::ToolError;

/// The most pictures, and bytes of PNG, within any `period`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub(crate) images: usize,
    pub(crate) bytes: usize,
    pub(crate) period: Duration,
}

/// When each picture that still counts was shown, and its bytes. The newest is last.
#[derive(Default)]
pub(super) struct Spending(VecDeque<(Instant, usize)>);

impl Spending {
    /// Fails unless one more picture of `bytes` fits.
    pub(super) fn check(&mut self, bytes: usize, budget: Budget) -> Result<(), ToolError> {
        self.0.retain(|(shown, _)| shown.elapsed() < budget.period);
        let left = budget.bytes.saturating_sub(self.0.iter().map(|(_, bytes)| bytes).sum());
        let mut message = if self.0.len() >= budget.images {
            format!("This conversation has been shown its {} pictures.", budget.images)
        } else if bytes > left {
            format!(
                "The picture takes {bytes} bytes, and this conversation has {left} left for \
                 pictures. Try a smaller `max_edge`."
            )
        } else {
            return Ok(());
        };
        if let Some((oldest, _)) = self.0.front().filter(|_| budget.period < Duration::MAX) {
            let minutes = budget.period.saturating_sub(oldest.elapsed()).as_secs() / 60 + 1;
            message += &format!(" There is more room within {minutes} min.");
        }
        Err(fault("image_budget", message))
    }

    /// Counts a picture of `bytes` if it fits, and gives the number that may still be shown.
    pub(super) fn charge(&mut self, bytes: usize, budget: Budget) -> Result<usize, ToolError> {
        self.check(bytes, budget)?;
        self.0.push_back((Instant::now(), bytes));
        Ok(budget.images - self.0.len())
    }
}
