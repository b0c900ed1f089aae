//! Values that must not reach a log, an error or a result, even if a server echoes them.

use std::fmt;
use std::sync::{Arc, LazyLock, Mutex, Weak};

use serde_json::Value;

use crate::io::lock;

/// Anything shorter is no credential, and hiding it would garble ordinary text.
pub(super) const MIN_BYTES: usize = 6;

/// The values of all sets, for as long as one has them.
static HELD: Mutex<Vec<Weak<str>>> = Mutex::new(Vec::new());

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Secrets {
    /// Longest first, so that a secret which holds another is hidden whole.
    values: Vec<Arc<str>>,
    is_foreign: bool,
}

impl Secrets {
    /// An empty set for secrets that are someone else's, and so not among the [held](Self::held).
    pub(crate) fn foreign() -> Self {
        Self { values: Vec::new(), is_foreign: true }
    }

    /// Every key that this process holds: in its environment, or in any other set.
    pub(crate) fn held() -> Self {
        static ENVIRONMENT: LazyLock<Secrets> = LazyLock::new(|| {
            let mut secrets = Secrets::default();
            for (name, value) in std::env::vars_os() {
                secrets.add_setting(&name.to_string_lossy(), &value.to_string_lossy());
            }
            secrets
        });
        LazyLock::force(&ENVIRONMENT);
        let mut held = Self::foreign();
        held.extend(lock(&HELD).iter().filter_map(Weak::upgrade));
        held
    }

    pub(crate) fn include(&mut self, other: &Self) {
        self.extend(other.values.iter().cloned());
    }

    fn extend(&mut self, values: impl IntoIterator<Item = Arc<str>>) {
        self.values.extend(values);
        self.values.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.values.dedup();
    }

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
        let forms = [secret.to_owned(), in_form, in_query, by_rfc_3986, in_json, by_php];
        let forms = forms.map(Arc::<str>::from);
        if !self.is_foreign {
            let mut held = lock(&HELD);
            if held.len() + forms.len() > held.capacity() {
                held.retain(|value| value.strong_count() > 0);
            }
            held.extend(forms.iter().map(Arc::downgrade));
        }
        self.extend(forms);
    }

    pub(crate) fn hide(&self, text: &str) -> String {
        self.values.iter().fold(text.to_owned(), |text, secret| match text.contains(&**secret) {
            true => text.replace(&**secret, "[redacted]"),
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
