//! A style that has been checked and has had its variables expanded.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value};
use url::Url;

use crate::io::net::Secrets;
use crate::media::verbs::Kind;

pub(in crate::media) struct Service {
    pub(in crate::media) base_url: Url,
    /// With names in lower case.
    pub(in crate::media) headers: Vec<(String, String)>,
    pub(in crate::media) envelope: Option<Envelope>,
    pub(in crate::media) operations: BTreeMap<String, Operation>,
    pub(in crate::media) secrets: Secrets,
}

/// How a service reports an error in a reply whose status is one of success.
pub(in crate::media) struct Envelope {
    pub(in crate::media) code_path: String,
    pub(in crate::media) ok_values: Vec<Value>,
    pub(in crate::media) message_path: Option<String>,
}

/// How a service does one verb.
pub(in crate::media) struct Operation {
    pub(in crate::media) kind: Kind,
    pub(in crate::media) start: Start,
    pub(in crate::media) defaults: Map<String, Value>,
    pub(in crate::media) arguments: BTreeMap<String, Argument>,
    /// Absent if the reply to the start request is the result.
    pub(in crate::media) queue: Option<Queue>,
    pub(in crate::media) is_binary: bool,
    pub(in crate::media) result_path: Option<String>,
    pub(in crate::media) base64_path: Option<String>,
    pub(in crate::media) retired: Option<Retired>,
}

/// A vendor is ending a verb, which servers that speak its protocol go on offering.
pub(in crate::media) struct Retired {
    pub(in crate::media) host: String,
    pub(in crate::media) advice: String,
}

pub(in crate::media) struct Start {
    pub(in crate::media) method: String,
    pub(in crate::media) path: String,
    /// Paths that replace it when the argument they are filed under is given.
    pub(in crate::media) path_with: BTreeMap<String, String>,
    pub(in crate::media) query: BTreeMap<String, String>,
    pub(in crate::media) is_multipart: bool,
}

pub(in crate::media) struct Argument {
    pub(in crate::media) place: Place,
    /// A dotted path in the body, or the name of a query parameter.
    pub(in crate::media) name: String,
    /// Where a URL goes instead, for a service that takes either an upload or a link.
    pub(in crate::media) url_name: Option<String>,
    pub(in crate::media) format: Option<String>,
    pub(in crate::media) default: Option<Value>,
    /// All that it may be. Empty allows anything.
    pub(in crate::media) values: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::media) enum Place {
    Body,
    Path,
    Query,
}

pub(in crate::media) struct Queue {
    pub(in crate::media) id_path: String,
    pub(in crate::media) poll: JobRequest,
    pub(in crate::media) result: Option<JobRequest>,
    pub(in crate::media) cancel: Option<JobRequest>,
    pub(in crate::media) status_path: String,
    pub(in crate::media) done: Vec<String>,
    pub(in crate::media) failed: Vec<String>,
    pub(in crate::media) error_path: Option<String>,
    /// Whether a job that is done has failed if there is anything at `error_path`.
    pub(in crate::media) fails_on_error: bool,
    pub(in crate::media) interval: Duration,
    pub(in crate::media) timeout: Duration,
}

/// A request about a job that has been queued.
pub(in crate::media) struct JobRequest {
    pub(in crate::media) method: String,
    pub(in crate::media) address: Address,
    pub(in crate::media) query: BTreeMap<String, String>,
}

pub(in crate::media) enum Address {
    /// A path under the base URL, with `{id}` in it.
    Path(String),
    /// The dotted path of a URL that the service supplies.
    Supplied(String),
}

impl Service {
    /// What to use in place of `operation`, if this service's host is ending it.
    pub(in crate::media) fn replacement<'a>(&self, operation: &'a Operation) -> Option<&'a str> {
        let retired = operation.retired.as_ref()?;
        self.base_url.host_str()?.eq_ignore_ascii_case(&retired.host).then_some(&retired.advice)
    }

    /// Whether the style's credentials may be sent to this URL.
    pub(in crate::media) fn owns(&self, url: &Url) -> bool {
        url.origin() == self.base_url.origin()
    }

    /// The base URL followed by `path`, which may have a query. No path changes the origin.
    pub(in crate::media) fn url(&self, path: &str) -> Url {
        let (path, query) = path.split_once('?').unwrap_or((path, ""));
        let mut url = self.base_url.clone();
        if !path.is_empty() {
            let base = self.base_url.path().trim_end_matches('/');
            url.set_path(&format!("{base}/{}", path.trim_start_matches('/')));
        }
        if !query.is_empty() {
            let before = self.base_url.query().map(|own| format!("{own}&")).unwrap_or_default();
            url.set_query(Some(&(before + query)));
        }
        url
    }
}
