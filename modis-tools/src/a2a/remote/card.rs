//! Finding and reading an agent's card.
//!
//! Only the fields that are used are read, since SDKs leave out required ones that are empty.

use a2a::AgentInterface;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::RemoteError;
use super::link::{FaultKind, Link, REQUEST_TIMEOUT};
use crate::a2a::{CARD_PATH, is_our_version};
use crate::io::net::is_web;
use crate::io::text::first_chars;

const MAX_NAME_CHARS: usize = 64;
/// The card is a stranger's text, and goes to the model with every request.
const MAX_DESCRIPTION_CHARS: usize = 2000;

pub(super) struct Card {
    fields: Value,
    pub(super) endpoint: Url,
    pub(super) tenant: Option<String>,
}

impl Card {
    /// Tries the well-known path under `given`, then `given` itself, and then takes it for an agent's
    /// endpoint. One that ends in `.json` is the card.
    pub(super) async fn fetch(link: &Link, given: Url) -> Result<Self, RemoteError> {
        let mut url = given.clone();
        if !given.path().ends_with(".json") {
            url.set_path(&format!("{}{CARD_PATH}", given.path().trim_end_matches('/')));
        }
        let fault = match link.json(&url, None, REQUEST_TIMEOUT).await {
            Ok(fields) => return Self::read(fields, &url),
            Err(fault) => fault,
        };
        if url != given && fault.kind == FaultKind::NotFound {
            if let Ok(fields) = link.json(&given, None, REQUEST_TIMEOUT).await {
                return Self::read(fields, &given);
            }
            if let Some(card) = Self::of_endpoint(link, &given).await {
                return card;
            }
        }
        Err(unreadable(&url, &fault.message))
    }

    /// The card at the origin's root, unless it is that of another agent there.
    async fn of_endpoint(link: &Link, endpoint: &Url) -> Option<Result<Self, RemoteError>> {
        let mut url = endpoint.clone();
        url.set_path(CARD_PATH);
        let path = |url: &Url| url.path().trim_end_matches('/').to_owned();
        match link.json(&url, None, REQUEST_TIMEOUT).await {
            Ok(fields) => Self::read(fields, &url)
                .ok()
                .filter(|card| path(&card.endpoint) == path(endpoint))
                .map(Ok),
            Err(fault) if fault.kind == FaultKind::NotFound => None,
            Err(fault) => Some(Err(unreadable(&url, &fault.message))),
        }
    }

    fn read(fields: Value, url: &Url) -> Result<Self, RemoteError> {
        let listed = list(&fields["supportedInterfaces"]);
        let interfaces: Vec<_> =
            listed.filter_map(|it| AgentInterface::deserialize(it).ok()).collect();
        let is_ours = |interface: &&AgentInterface| {
            interface.protocol_binding.eq_ignore_ascii_case(a2a::TRANSPORT_PROTOCOL_JSONRPC)
                && is_our_version(&interface.protocol_version)
        };
        let Some(interface) = interfaces.iter().find(is_ours) else {
            return Err(match offered(&fields, &interfaces) {
                Some(offered) => RemoteError::Unsupported { url: shown(url), offered },
                None => unreadable(url, "it has no `supportedInterfaces`, so it is no agent card"),
            });
        };
        let endpoint = url.join(&interface.url).ok().filter(is_web);
        let endpoint =
            endpoint.ok_or_else(|| unreadable(url, "its JSON-RPC interface has no HTTP URL"))?;
        let tenant = interface.tenant.clone().filter(|tenant| !tenant.is_empty());
        Ok(Self { fields, endpoint, tenant })
    }

    /// `Travel Planner` becomes `travel_planner`.
    pub(super) fn tool_name(&self) -> String {
        let name = text(&self.fields["name"]).to_lowercase();
        let words: Vec<_> =
            name.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        match words.is_empty() {
            true => "agent".to_owned(),
            false => first_chars(&words.join("_"), MAX_NAME_CHARS).to_owned(),
        }
    }

    pub(super) fn tool_description(&self) -> String {
        let (name, about) = (text(&self.fields["name"]), text(&self.fields["description"]));
        let mut description =
            format!("Give a task to the agent \"{name}\", and get its answer. {about}");
        for (at, skill) in list(&self.fields["skills"]).enumerate() {
            let heading = if at == 0 { "\nIts skills:" } else { "" };
            let about = text(&skill["description"]).lines().next().unwrap_or_default();
            description += &format!("{heading}\n- {}: {about}", text(&skill["name"]));
        }
        first_chars(description.trim_end(), MAX_DESCRIPTION_CHARS).to_owned()
    }
}

/// What the card says that its agent speaks. Before 1.0, a card had one `url` at its top.
fn offered(fields: &Value, interfaces: &[AgentInterface]) -> Option<String> {
    let describe =
        |it: &AgentInterface| format!("A2A {} over {}", it.protocol_version, it.protocol_binding);
    match interfaces {
        [] if !fields["url"].is_string() => None,
        [] => {
            Some(format!("A2A {}", fields["protocolVersion"].as_str().unwrap_or("0.3 or earlier")))
        }
        _ => Some(interfaces.iter().map(describe).collect::<Vec<_>>().join(" and ")),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(super) fn shown(url: &Url) -> String {
    url.origin().ascii_serialization() + url.path()
}

fn unreadable(url: &Url, reason: &str) -> RemoteError {
    RemoteError::Card { url: shown(url), reason: reason.to_owned() }
}
