//! What Chromium's events have told about its tabs, their loading and a download.

use std::collections::HashSet;
use std::time::Instant;

use serde_json::{Value, json};

use super::messages::{Message, Order, text};
use crate::io::text::first_chars;

const MAX_TABS: usize = 8;
const MAX_NOTES: usize = 10;
const MAX_NOTE_CHARS: usize = 500;
const MAX_REQUESTS: usize = 1000;

#[derive(Clone)]
pub(super) struct Tab {
    /// The target's id, which is also that of its main frame.
    pub(super) id: String,
    /// `None` until it is attached to.
    pub(super) session: Option<String>,
}

/// The latest request for the front tab's document.
#[derive(Clone, Default)]
pub(super) struct Document {
    request: String,
    pub(super) url: String,
    pub(super) status: u16,
    /// Chromium's name for what went wrong, such as `net::ERR_TOO_MANY_REDIRECTS`.
    pub(super) error: Option<String>,
}

#[derive(Clone)]
pub(super) struct Transfer {
    pub(super) id: String,
    pub(super) url: String,
    pub(super) name: String,
    pub(super) bytes: u64,
    /// `inProgress`, `completed` or `canceled`.
    pub(super) state: String,
}

#[derive(Default)]
pub(super) struct Activity {
    /// The front tab is last. One that a page opens comes to the front.
    pub(super) tabs: Vec<Tab>,
    pub(super) has_crashed: bool,
    /// From the start of a navigation until its document is parsed, or it comes to nothing.
    pub(super) is_navigating: bool,
    is_loading: bool,
    /// The requests of the front tab's scripts that this action has seen start and not end.
    requests: HashSet<String>,
    pub(super) last_change: Option<Instant>,
    pub(super) document: Document,
    /// The first download that began during this action.
    pub(super) transfer: Option<Transfer>,
    /// Whether a question that the page asks is answered with OK.
    pub(super) confirms: bool,
    /// What the model should hear of, as sentences.
    pub(super) notes: Vec<String>,
}

impl Activity {
    /// Forgets what belonged to the previous action.
    pub(super) fn reset(&mut self) {
        self.requests.clear();
        (self.is_loading, self.confirms, self.transfer) = (false, false, None);
    }

    pub(super) fn is_busy(&self) -> bool {
        self.is_loading || !self.requests.is_empty()
    }

    pub(super) fn note(&mut self, note: &str) {
        if self.notes.len() < MAX_NOTES {
            self.notes.push(first_chars(note, MAX_NOTE_CHARS).to_owned());
        }
    }

    /// Takes in an event, and gives the command that must answer it.
    pub(super) fn observe(&mut self, event: &Message) -> Option<Order> {
        let params = &event.params;
        match event.method.as_str() {
            "Page.javascriptDialogOpening" => return Some(self.answer_dialog(event)),
            "Target.targetCreated" => return self.add_popup(&params["targetInfo"]),
            "Target.targetDestroyed" => self.remove_tab(&text(params, "targetId")),
            "Target.targetCrashed" => {
                self.has_crashed |= self.tabs.iter().any(|tab| params["targetId"] == tab.id);
            }
            "Browser.downloadWillBegin" if self.transfer.is_none() => {
                let [id, url, name] =
                    ["guid", "url", "suggestedFilename"].map(|key| text(params, key));
                self.transfer =
                    Some(Transfer { id, url, name, bytes: 0, state: "inProgress".into() });
            }
            "Browser.downloadProgress" => {
                let transfer =
                    self.transfer.as_mut().filter(|transfer| params["guid"] == transfer.id)?;
                transfer.bytes = params["receivedBytes"].as_f64().unwrap_or(0.0) as u64;
                transfer.state = text(params, "state");
            }
            method => {
                let front = self
                    .tabs
                    .last()
                    .filter(|tab| tab.session.is_some() && tab.session == event.session)?;
                self.follow_loading(method, params, params["frameId"] == front.id);
            }
        }
        None
    }

    /// A dialog blocks its page until it is answered.
    fn answer_dialog(&mut self, event: &Message) -> Order {
        let (kind, message) = (text(&event.params, "type"), text(&event.params, "message"));
        let is_question = matches!(kind.as_str(), "confirm" | "prompt");
        let accepts = self.confirms || !is_question;
        if kind != "beforeunload" {
            let answer = if accepts { "OK" } else { "Cancel" };
            self.note(&format!("A dialog ({kind}) was answered with {answer}: {message:?}"));
        }
        Order::new(
            event.session.as_deref(),
            "Page.handleJavaScriptDialog",
            json!({"accept": accepts}),
        )
    }

    fn add_popup(&mut self, target: &Value) -> Option<Order> {
        if target["type"] != "page" || !target["openerId"].is_string() {
            return None;
        }
        let id = text(target, "targetId");
        if self.tabs.len() >= MAX_TABS {
            self.note(&format!("A new tab was closed, since {MAX_TABS} are open."));
            return Some(Order::new(None, "Target.closeTarget", json!({"targetId": id})));
        }
        self.tabs.push(Tab { id, session: None });
        self.change_front();
        None
    }

    pub(super) fn remove_tab(&mut self, id: &str) {
        if self.tabs.last().is_some_and(|front| front.id == id) {
            self.change_front();
        }
        self.tabs.retain(|tab| tab.id != id);
    }

    fn change_front(&mut self) {
        self.requests.clear();
        (self.is_navigating, self.is_loading) = (false, false);
        (self.document, self.last_change) = (Document::default(), Some(Instant::now()));
    }

    fn follow_loading(&mut self, method: &str, params: &Value, is_main_frame: bool) {
        let request = text(params, "requestId");
        match (method, params["type"].as_str()) {
            ("Page.frameStartedLoading", _) if is_main_frame => {
                (self.is_navigating, self.is_loading) = (true, true)
            }
            ("Page.frameStoppedLoading", _) if is_main_frame => {
                (self.is_navigating, self.is_loading) = (false, false)
            }
            ("Page.domContentEventFired", _) => self.is_navigating = false,
            ("Page.frameNavigated", _) if params["frame"]["parentId"].is_null() => {
                self.requests.clear()
            }
            ("Network.requestWillBeSent", Some("Document")) if is_main_frame => {
                self.document = Document {
                    request,
                    url: text(&params["request"], "url"),
                    ..Document::default()
                };
                self.is_navigating = true;
            }
            ("Network.requestWillBeSent", Some("XHR" | "Fetch" | "Script"))
                if self.requests.len() < MAX_REQUESTS =>
            {
                self.requests.insert(request);
            }
            ("Network.responseReceived", _) if request == self.document.request => {
                self.document.status = params["response"]["status"].as_u64().unwrap_or(0) as u16;
            }
            ("Network.loadingFailed", _) if request == self.document.request => {
                self.document.error = Some(text(params, "errorText"));
            }
            ("Network.loadingFinished" | "Network.loadingFailed", _)
                if self.requests.contains(&request) =>
            {
                self.requests.remove(&request);
            }
            _ => return,
        }
        self.last_change = Some(Instant::now());
    }
}
