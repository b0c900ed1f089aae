//! What the host and its worker say to each other, as a line of JSON each.
//!
//! They take turns. The host sends [`Start`], and later one [`Delivery`] at a time. The worker
//! answers each with [`Report`]s, of which the last says whether the script goes on.

use serde::{Deserialize, Serialize};

/// The only argument of a program that is started as a worker.
pub(super) const WORKER_FLAG: &str = "--modis-script-worker";

/// A worker's first line, which tells it from another program or release.
pub(super) const GREETING: &str = concat!("modis-tools ", env!("CARGO_PKG_VERSION"), " worker\n");

#[derive(Serialize, Deserialize)]
pub(super) struct Start {
    pub(super) code: String,
    pub(super) tools: Vec<String>,
    pub(super) seed: [u32; 4],
    /// Milliseconds since 1970.
    pub(super) time: u64,
    pub(super) max_memory_bytes: usize,
}

/// A call's result, as the script gets it. A journal stores it too, so its form is part of that format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Delivery {
    /// The call's position among those that the script made.
    pub(super) call: usize,
    /// What the script's clock shows from now on.
    pub(super) time: u64,
    /// The value as JSON, which as text survives storage to the digit; or the error's message.
    pub(super) text: String,
    /// The error's kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Call {
        tool: String,
        arguments: String,
    },
    Log(String),
    /// The script can do no more until it gets a result.
    Waiting,
    /// With this JSON, unless it returned nothing. None of its calls is left.
    Returned(Option<String>),
    Failed(String),
}

pub(super) fn to_line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("a message is text and numbers");
    line.push(b'\n');
    line
}
