//! What one conversation owns: a sandbox for each policy that it has used, and its jobs.

use std::io;
use std::sync::{Arc, Mutex, Weak};

use super::ShellPolicy;
use super::jobs::Jobs;
use super::setup::{Common, Setup};
use crate::io::lock;

/// Dropping it ends the jobs, and then removes the sandboxes.
#[derive(Default)]
pub(crate) struct Conversation {
    pub(crate) jobs: Jobs,
    setups: Mutex<Vec<(Weak<Common>, Arc<Setup>)>>,
}

impl Conversation {
    /// The sandbox for `policy`, if it is there and can be entered at once.
    pub(super) fn ready(&self, policy: &ShellPolicy) -> Option<Arc<Setup>> {
        let (common, setups) = (Arc::downgrade(policy.common()), self.setups.try_lock().ok()?);
        let (_, setup) = setups.iter().find(|(owner, _)| owner.ptr_eq(&common))?;
        (setup.is_quiet() && setup.is_intact()).then(|| setup.clone())
    }

    /// The sandbox for `policy`, made anew if it has lost a folder or its processes. It blocks.
    pub(super) fn setup(&self, policy: &ShellPolicy) -> io::Result<Arc<Setup>> {
        let common = Arc::downgrade(policy.common());
        let mut setups = lock(&self.setups);
        setups.retain(|(owner, setup)| owner.strong_count() > 0 && setup.is_intact());
        if let Some((_, setup)) = setups.iter().find(|(owner, _)| owner.ptr_eq(&common)) {
            return Ok(setup.clone());
        }
        let setup = Arc::new(Setup::new(policy)?);
        setups.push((common, setup.clone()));
        Ok(setup)
    }
}
