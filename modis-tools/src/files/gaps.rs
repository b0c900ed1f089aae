//! What a search passed over, so that finding nothing is not taken for proof that nothing is there.

use std::sync::atomic::{AtomicBool, Ordering};

/// Set by any of a walk's threads.
#[derive(Default)]
pub(super) struct Flag(AtomicBool);

impl Flag {
    pub(super) fn set(&self) {
        // Reading first keeps the threads from taking the cache line from each other for each file.
        if !self.is_set() {
            self.0.store(true, Ordering::Relaxed);
        }
    }

    pub(super) fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// What a walk came upon.
#[derive(Default)]
pub(super) struct Seen {
    pub(super) selected: Flag,
    pub(super) ignored: Flag,
    pub(super) hidden: Flag,
    pub(super) too_deep: Flag,
}

impl Seen {
    /// A sentence on the kinds of entry that were skipped, if any were.
    pub(super) fn skipped(&self) -> Option<String> {
        let kinds = [
            (&self.ignored, "ignored"),
            (&self.hidden, "hidden"),
            (&self.too_deep, "deeply nested"),
        ];
        let kinds: Vec<_> =
            kinds.iter().filter(|kind| kind.0.is_set()).map(|kind| kind.1).collect();
        (!kinds.is_empty()).then(|| {
            let kinds = kinds.join(" and ");
            format!("Skipped {kinds} files or folders. To search one, start the search there.")
        })
    }
}

/// The likely reason why `glob` selected no file, if its form suggests one.
pub(super) fn glob_advice(glob: &str, starts_at_root: bool) -> Option<&'static str> {
    if glob.contains([',', '|']) && !glob.contains('{') {
        Some("A glob takes alternatives in braces, as in *.{rs,tsx}.")
    } else if glob.contains('[') {
        Some("In a glob, [ starts a set of characters; [[] is the bracket itself.")
    } else if glob.trim_start_matches("**/").contains('/') && !starts_at_root {
        Some("A glob with a slash starts at the folder that is searched.")
    } else {
        None
    }
}
