//! Keeps the protected paths as they are while commands run.
//!
//! The `survey` finds them, and `state` remembers them. In namespaces, those that exist are mounted
//! over. All the others, and without namespaces all of them, are compared with a `snapshot` during
//! and after each command, and put back. A repository that a command makes may stay for as long as
//! it is harmless.

mod snapshot;
mod state;
mod survey;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, Weak};

use self::state::{Moment, State};
use super::Confinement;
use crate::io::lock;
use crate::process::protected::Protection;

/// One for each root, whatever the policy: a command must not take what another has just planted for
/// the way things were.
#[derive(Clone, Default)]
pub(crate) struct Guard(Arc<Mutex<State>>);

impl Guard {
    pub(crate) fn of(root: &Path) -> Self {
        static ALL: Mutex<BTreeMap<PathBuf, Weak<Mutex<State>>>> = Mutex::new(BTreeMap::new());
        let mut all = lock(&ALL);
        all.retain(|_, guard| guard.strong_count() > 0);
        let guard = all.get(root).and_then(Weak::upgrade).map(Self).unwrap_or_default();
        all.insert(root.into(), Arc::downgrade(&guard.0));
        guard
    }

    /// Whether a look at the protected paths will likely cost less than a move to another thread.
    pub(crate) fn is_quiet(&self) -> bool {
        self.0.try_lock().is_ok_and(|state| state.is_quiet())
    }

    /// Makes `sandbox` ready for a command, which must end before the watch is dropped. It blocks.
    pub(in crate::process) fn watch(
        &self,
        sandbox: &Arc<Confinement>,
        protection: &Arc<Protection>,
    ) -> io::Result<Watch> {
        lock(&self.0).update(sandbox, protection, Moment::Start)?;
        let (sandbox, protection) = (sandbox.clone(), protection.clone());
        Ok(Watch { guard: self.clone(), sandbox, protection, has_ended: false.into() })
    }
}

/// The time for which one command runs. Dropping it ends it.
pub(crate) struct Watch {
    guard: Guard,
    sandbox: Arc<Confinement>,
    protection: Arc<Protection>,
    has_ended: AtomicBool,
}

impl Watch {
    pub(crate) fn is_quiet(&self) -> bool {
        self.guard.is_quiet()
    }

    /// Undoes what has changed, and tells each sandbox that could have done it. It blocks.
    pub(crate) fn check(&self) {
        self.review(false);
    }

    /// Checks a last time, once the command has ended.
    pub(crate) fn end(&self) {
        self.review(true);
    }

    fn review(&self, is_last: bool) {
        if is_last && self.protection.writable.is_empty() {
            return;
        }
        let mut state = lock(&self.guard.0);
        if self.has_ended.fetch_or(is_last, SeqCst) {
            return;
        }
        let moment = if is_last { Moment::End } else { Moment::Midway };
        if let Err(error) = state.update(&self.sandbox, &self.protection, moment) {
            let problem = format!("The protected paths could not be checked: {error}.");
            self.sandbox.notices.breach(problem);
            self.sandbox.namespace.iter().for_each(|namespace| namespace.kill());
        }
        let own = state.running.iter().position(|it| Arc::ptr_eq(it, &self.sandbox.notices));
        if let Some(own) = own.filter(|_| is_last) {
            state.running.swap_remove(own);
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if !*self.has_ended.get_mut() {
            self.end();
        }
    }
}
