//! Puts the host's credentials where the document's security schemes want them.

use std::collections::HashMap;

use base64::Engine;
use serde_json::Value;

use super::OpenApi;
use super::document::{entries, list, text};
use crate::http::HttpConfigError;
use crate::http::endpoint::Fixed;
use crate::http::parameter::{Pairs, encode};
use crate::http::transport::Transport;
use crate::io::names::suggestion;
use crate::io::net;

/// What each scheme that has a credential adds to a request.
pub(super) struct Credentials(HashMap<String, Fixed>);

impl Credentials {
    pub(super) fn new(api: &OpenApi, transport: &mut Transport) -> Result<Self, HttpConfigError> {
        let schemes = &api.document.root()["components"]["securitySchemes"];
        let mut credentials = HashMap::new();
        for (name, secret) in &api.credentials {
            let Some(scheme) = schemes.get(name) else {
                let known: Vec<_> = entries(schemes).map(|(name, _)| name.as_str()).collect();
                let advice = suggestion(name, known.iter().copied());
                return Err(HttpConfigError::new(format!(
                    "no security scheme is `{name}`.{advice}"
                )));
            };
            let scheme = api.document.follow(scheme).map_err(HttpConfigError::new)?;
            let secret = transport.expand(secret)?;
            credentials.insert(name.clone(), place(name, scheme, secret.trim(), transport)?);
        }
        Ok(Self(credentials))
    }

    /// Every credential that one of an operation's alternatives names. One alternative would not
    /// do: FastAPI, for one, lists as alternatives the schemes that it needs together.
    ///
    /// Where two want the same header or key, an alternative that the host meets in full wins, and
    /// then the earlier one.
    pub(super) fn meeting(&self, alternatives: &Value) -> Fixed {
        let mut alternatives: Vec<_> = list(alternatives).iter().collect();
        alternatives
            .sort_by_key(|wanted| entries(wanted).any(|(name, _)| !self.0.contains_key(name)));
        let held =
            alternatives.into_iter().flat_map(entries).filter_map(|(name, _)| self.0.get(name));
        let mut fixed = Fixed::default();
        for credential in held {
            for (name, value) in &credential.headers {
                fixed.headers.entry(name).or_insert_with(|| value.clone());
            }
            add_new(&mut fixed.query, &credential.query);
            add_new(&mut fixed.cookies, &credential.cookies);
        }
        fixed
    }
}

fn add_new(pairs: &mut Pairs, more: &Pairs) {
    for pair in more {
        if pairs.iter().all(|(name, _)| *name != pair.0) {
            pairs.push(pair.clone());
        }
    }
}

fn place(
    name: &str,
    scheme: &Value,
    secret: &str,
    transport: &mut Transport,
) -> Result<Fixed, HttpConfigError> {
    let wrong = |reason| HttpConfigError::new(format!("the security scheme `{name}` {reason}"));
    let [kind, place, method] =
        ["type", "in", "scheme"].map(|key| text(&scheme[key]).to_lowercase());
    let key = text(&scheme["name"]);
    let token = secret.strip_prefix("Bearer ").unwrap_or(secret);
    transport.secrets.add(token);

    let mut fixed = Fixed::default();
    let secret_header =
        |name: &str, value: &str| net::secret_header(name, value).map_err(HttpConfigError::new);
    let mut set_header = |name: &str, value: &str| {
        secret_header(name, value).map(|(name, value)| drop(fixed.headers.insert(name, value)))
    };
    match (kind.as_str(), place.as_str(), method.as_str()) {
        ("apikey", "header", _) => set_header(&key, secret)?,
        ("apikey", "query", _) => fixed.query.push((encode(&key), encode(secret))),
        // Servers compare a cookie as it is sent, so it is not encoded.
        ("apikey", "cookie", _) => {
            secret_header("Cookie", &format!("{key}={secret}"))?;
            fixed.cookies.push((key, secret.to_owned()));
        }
        ("http", _, "basic") => {
            let (_, password) = secret.split_once(':').ok_or(wrong("takes `user:password`"))?;
            let encoded = base64::engine::general_purpose::STANDARD.encode(secret);
            transport.secrets.add(password);
            transport.secrets.add(&encoded);
            set_header("Authorization", &format!("Basic {encoded}"))?;
        }
        ("http", _, "bearer") | ("oauth2" | "openidconnect", ..) => {
            set_header("Authorization", &format!("Bearer {token}"))?;
        }
        _ => return Err(wrong("is not an API key, basic, bearer, OAuth 2 or OpenID Connect")),
    }
    Ok(fixed)
}
