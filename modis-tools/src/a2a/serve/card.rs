//! The agent card.

use std::sync::Arc;

use a2a::{AgentCapabilities, AgentCard, AgentInterface, AgentSkill};
use a2a::{HttpAuthSecurityScheme, SecurityScheme};
use axum::http::{HeaderMap, Uri, header};
use axum::routing::get;
use axum::{Json, Router};

use super::RPC_PATH;
use crate::a2a::CARD_PATH;
use crate::server::Access;
use crate::{Tool, ToolRegistry};

pub(super) struct Card {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) version: String,
    pub(super) url: Option<String>,
    pub(super) is_public: bool,
    skills: Vec<AgentSkill>,
}

impl Default for Card {
    fn default() -> Self {
        Self {
            name: "modis".to_owned(),
            description: "An agent that carries out tasks with its tools.".to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            url: None,
            is_public: false,
            skills: Vec::new(),
        }
    }
}

impl Card {
    /// Ids are unique, so the first of a name stays.
    pub(super) fn add_skill(&mut self, name: &str, description: &str, tag: &str) {
        if self.skills.iter().any(|skill| skill.id == name) {
            return;
        }
        self.skills.push(AgentSkill {
            id: name.to_owned(),
            name: name.to_owned(),
            description: description.to_owned(),
            tags: vec![tag.to_owned()],
            examples: None,
            input_modes: None,
            output_modes: None,
            security_requirements: None,
        });
    }

    pub(super) fn router(mut self, registry: &ToolRegistry, access: &Access) -> Router {
        for definition in registry.tools().iter().map(Tool::definition) {
            self.add_skill(definition.name(), definition.description(), "tool");
        }
        // A card must have a skill.
        if self.skills.is_empty() {
            self.add_skill("answer", "Answer a message.", "general");
        }
        let (is_public, needs_token) = (self.is_public, access.needs_token());
        let card = Arc::new(self);
        let show = move |uri: Uri, headers: HeaderMap| {
            let url = card.url.clone().unwrap_or_else(|| url_as_reached(&uri, &headers));
            std::future::ready(Json(card.to_wire(url, needs_token)))
        };
        let router = Router::new().route(CARD_PATH, get(show));
        if is_public { router } else { access.guard(router) }
    }

    fn to_wire(&self, url: String, needs_token: bool) -> AgentCard {
        let bearer = SecurityScheme::HttpAuth(HttpAuthSecurityScheme {
            scheme: "Bearer".to_owned(),
            description: None,
            bearer_format: None,
        });
        AgentCard {
            name: self.name.clone(),
            description: self.description.clone(),
            version: self.version.clone(),
            supported_interfaces: vec![AgentInterface::new(url, a2a::TRANSPORT_PROTOCOL_JSONRPC)],
            capabilities: AgentCapabilities {
                streaming: Some(true),
                push_notifications: Some(false),
                ..AgentCapabilities::default()
            },
            default_input_modes: vec!["text/plain".to_owned(), "application/json".to_owned()],
            default_output_modes: vec!["text/plain".to_owned()],
            skills: self.skills.clone(),
            provider: None,
            documentation_url: None,
            icon_url: None,
            security_schemes: needs_token.then(|| [("bearer".to_owned(), bearer)].into()),
            security_requirements: needs_token
                .then(|| vec![[("bearer".to_owned(), Vec::new())].into()]),
            signatures: None,
        }
    }
}

fn url_as_reached(uri: &Uri, headers: &HeaderMap) -> String {
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let host = text(header::HOST.as_str()).or(uri.authority().map(|host| host.as_str()));
    let scheme = text("x-forwarded-proto").or(uri.scheme_str());
    let scheme = if scheme.is_some_and(|it| it.starts_with("https")) { "https" } else { "http" };
    format!("{scheme}://{}{RPC_PATH}", host.unwrap_or("localhost"))
}
