//! What a sandbox has to tell the next result of its conversation.

use std::sync::Mutex;

use crate::io::lock;
use crate::io::net::Secrets;

/// Of each kind. More would only repeat the point.
const MAX_NOTICES: usize = 8;

pub(super) struct Notices {
    /// Protected paths that were changed, which fails the call.
    pub(super) breaches: Mutex<Vec<String>>,
    /// Why something may not have worked.
    pub(super) remarks: Mutex<Vec<String>>,
    /// The values of closed env files that a command can get at all the same.
    pub(super) secrets: Mutex<Secrets>,
}

impl Notices {
    pub(super) fn new() -> Self {
        let secrets = Mutex::new(Secrets::foreign());
        Self { breaches: Mutex::default(), remarks: Mutex::default(), secrets }
    }

    pub(super) fn breach(&self, text: String) {
        add(&self.breaches, text);
    }

    pub(super) fn remark(&self, text: String) {
        add(&self.remarks, text);
    }
}

fn add(list: &Mutex<Vec<String>>, text: String) {
    let mut list = lock(list);
    if list.len() < MAX_NOTICES && !list.contains(&text) {
        list.push(text);
    }
}
