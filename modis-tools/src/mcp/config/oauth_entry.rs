//! An entry's `oauth`, in any program's spelling.

use serde_json::Value;

use super::OAuth;
use super::entry::{Key, Reader};

const ENABLED: Key = &["enabled"];
const CLIENT_ID: Key = &["clientId", "client_id", "CLIENT_ID"];
const CLIENT_SECRET: Key = &["clientSecret", "client_secret", "CLIENT_SECRET"];
const CLIENT_METADATA: Key = &["clientMetadataUrl", "client_metadata_url"];
const SCOPES: Key = &["scopes", "scope"];
const REDIRECT_URI: Key = &["redirectUri", "redirect_uri", "redirectUrl", "redirect_url"];
const CALLBACK_PORT: Key = &["callbackPort", "callback_port"];
const METADATA: Key = &["authServerMetadataUrl", "auth_server_metadata_url"];
const GRANT_TYPE: Key = &["grantType", "grant_type"];

#[rustfmt::skip]
const KEYS: [Key; 9] = [
    ENABLED, CLIENT_ID, CLIENT_SECRET, CLIENT_METADATA, SCOPES, REDIRECT_URI, CALLBACK_PORT, METADATA,
    GRANT_TYPE,
];

impl<'a> Reader<'a> {
    /// None if the entry switches it off.
    pub(super) fn oauth(&mut self, key: Key) -> Result<Option<OAuth>, String> {
        let (key, fields) = match self.get(key)? {
            Some((key, Value::Object(fields))) => (key, fields),
            Some((_, Value::Bool(false))) => return Ok(None),
            _ => return Ok(Some(OAuth::new())),
        };
        let entry = std::mem::replace(&mut self.fields, fields);
        let oauth = self.oauth_fields().map_err(|reason| format!("under `{key}`, {reason}"));
        self.fields = entry;
        oauth
    }

    fn oauth_fields(&mut self) -> Result<Option<OAuth>, String> {
        self.refuse_misspelled_keys(&KEYS)?;
        if self.flag(ENABLED)? == Some(false) {
            return Ok(None);
        }
        let scopes = match self.get(SCOPES)? {
            Some((_, Value::Array(_))) => self.list(SCOPES)?.map(|scopes| scopes.join(" ")),
            _ => self.text(SCOPES)?,
        };
        let mut text = |key| {
            let text = self.text(key)?.map(|text| text.trim().to_owned());
            Ok::<_, String>(text.filter(|text| !text.is_empty()))
        };
        let port = text(CALLBACK_PORT)?.map(|port| port.parse::<u16>()).transpose();
        let port = port.map_err(|_| "`callbackPort` must be a port's number")?;
        let is_unattended = match text(GRANT_TYPE)?.as_deref() {
            None | Some("authorization_code") => false,
            Some("client_credentials") => true,
            _ => Err("`grantType` must be `authorization_code` or `client_credentials`")?,
        };
        Ok(Some(OAuth {
            client_id: text(CLIENT_ID)?,
            client_secret: text(CLIENT_SECRET)?,
            client_metadata_url: text(CLIENT_METADATA)?,
            scopes: scopes.unwrap_or_default().split_whitespace().map(str::to_owned).collect(),
            // This is the address that Claude Code has people register.
            redirect_uri: text(REDIRECT_URI)?
                .or(port.map(|port| format!("http://localhost:{port}/callback"))),
            metadata_url: text(METADATA)?,
            is_unattended,
        }))
    }
}
