//! Why reading stopped: a doubt, or a type's own complaint.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;

/// How often each message was made.
type Tally = BTreeMap<String, usize>;

thread_local! {
    /// Serde makes an error without its deserializer, so there is nowhere else to count them.
    static MADE: RefCell<Option<Tally>> = const { RefCell::new(None) };
}

/// The errors that types made and then ignored, if `read` succeeds.
pub(crate) fn swallowed_errors(read: impl FnOnce() -> bool) -> Option<Tally> {
    MADE.set(Some(Tally::new()));
    let is_read = read();
    MADE.take().filter(|_| is_read)
}

/// A doubt holds nothing, so giving up is free.
#[derive(Debug)]
pub struct ReadError(Option<Box<Complaint>>);

#[derive(Debug)]
struct Complaint {
    message: String,
    /// The path to the value, from the inside out.
    steps: Vec<Step>,
}

#[derive(Debug)]
pub(crate) enum Step {
    Key(String),
    Index(usize),
}

impl ReadError {
    pub(super) const DOUBT: Self = Self(None);

    #[cold]
    pub(super) fn inside(mut self, step: impl FnOnce() -> Step) -> Self {
        if let Some(complaint) = &mut self.0 {
            complaint.steps.push(step());
        }
        self
    }

    /// The path to the value, from the outside in.
    pub(crate) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.0.iter().flat_map(|complaint| complaint.steps.iter().rev())
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_ref().map_or("does not fit its type", |complaint| &complaint.message))
    }
}

impl std::error::Error for ReadError {}

impl serde::de::Error for ReadError {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        let message = message.to_string();
        MADE.with_borrow_mut(|made| {
            made.iter_mut().for_each(|made| *made.entry(message.clone()).or_default() += 1);
        });
        Self(Some(Box::new(Complaint { message, steps: Vec::new() })))
    }
}
