//! Values that must not reach a log, an error or a result, even if a server echoes them.

use std::fmt;

use serde_json::Value;

/// Anything shorter is no credential, and hiding it would garble ordinary text.
pub(super) const MIN_BYTES: usize = 6;

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    /// Hides a value as it is, and as a server would echo it in a URL, a form or JSON.
    pub(crate) fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if secret.len() < MIN_BYTES {
            return;
        }
        let in_form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let in_query = in_form.replace('+', "%20");
        let by_rfc_3986 = in_query.replace('*', "%2A").replace("%7E", "~");
        let quoted = Value::from(secret).to_string();
        let in_json = quoted[1..quoted.len() - 1].to_owned();
        let by_php = in_json.replace('/', "\\/");
        self.0.extend([secret.to_owned(), in_form, in_query, by_rfc_3986, in_json, by_php]);
        // Longest first, so that a secret which holds another is hidden whole.
        self.0.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.0.dedup();
    }

    pub(crate) fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| match text.contains(secret) {
            true => text.replace(secret, "[redacted]"),
            false => text,
        })
    }

    /// A server's words, made fit for a message. Secrets go first, so that no cut can split one.
    pub(crate) fn quote(&self, text: &str, max_chars: usize) -> String {
        crate::io::text::shortened(&self.hide(text.trim()), max_chars).into_owned()
    }

    /// Hides them in every string of a value.
    pub(crate) fn hide_in(&self, value: &mut Value) {
        self.hide_except(value, |_| false);
    }

    /// The same, but not in the fields whose key `is_spared`.
    pub(crate) fn hide_except(&self, value: &mut Value, is_spared: fn(&str) -> bool) {
        match value {
            Value::String(text) => *text = self.hide(text),
            Value::Array(items) => items.iter_mut().for_each(|it| self.hide_except(it, is_spared)),
            Value::Object(fields) => {
                let shown = fields.iter_mut().filter(|(key, _)| !is_spared(key));
                shown.for_each(|(_, field)| self.hide_except(field, is_spared));
            }
            _ => {}
        }
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}
