//! How far a long call has come.

/// A report from a running tool. The host hears it through [`Session::on_progress`](crate::Session::on_progress).
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    done: f64,
    total: Option<f64>,
    message: Option<String>,
}

impl Progress {
    /// This much is done, in any unit. It should rise from one report to the next.
    pub fn new(done: impl Into<f64>) -> Self {
        Self { done: done.into(), total: None, message: None }
    }

    /// Says how much there is in all.
    #[must_use]
    pub fn with_total(self, total: impl Into<f64>) -> Self {
        Self { total: Some(total.into()), ..self }
    }

    /// Says what is happening.
    #[must_use]
    pub fn with_message(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }

    /// How much is done.
    pub fn done(&self) -> f64 {
        self.done
    }

    /// How much there is in all.
    pub fn total(&self) -> Option<f64> {
        self.total
    }

    /// What is happening.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }
}
