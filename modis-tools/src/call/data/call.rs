//! One call, as a model sent it.

use std::fmt;
use std::sync::Arc;

use arrayvec::ArrayString;
use serde_json::Value;

/// A model's request to run a tool. Cheap to clone.
///
/// With serde it is a MoDIS call, whose arguments may be a string or an object. We add `refused`,
/// which is why it must never run, and `reencoded`, if its floats went through a parser and so may
/// not have the digits that were sent.
#[derive(Clone, PartialEq, Eq)]
pub struct ToolCall {
    // Two fields, since an enum would be copied in odd pieces, which stalls the processor.
    short: Short,
    long: Option<Arc<Long>>,
}

/// The most text that a call holds without allocating: a provider's id, a name and a few arguments.
const SHORT_BYTES: usize = 112;

/// The id, the name and the arguments as one text. Empty if the call is long, or has marks.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(align(8))]
struct Short {
    text: ArrayString<SHORT_BYTES>,
    name_start: u16,
    arguments_start: u16,
}

impl Short {
    #[inline]
    fn empty() -> Self {
        Self { text: ArrayString::new(), name_start: 0, arguments_start: 0 }
    }
}

#[derive(Clone, PartialEq, Eq)]
struct Long {
    text: String,
    name_start: usize,
    arguments_start: usize,
    digits_as_sent: bool,
    refusal: Option<Box<str>>,
}

impl Long {
    #[inline(never)]
    fn new(id: &str, name: &str, arguments: &str) -> Arc<Self> {
        Arc::new(Self {
            text: [id, name, arguments].concat(),
            name_start: id.len(),
            arguments_start: id.len() + name.len(),
            digits_as_sent: true,
            refusal: None,
        })
    }
}

impl ToolCall {
    /// A call whose arguments are text, exactly as the model wrote it.
    #[inline(always)]
    pub fn new(id: impl AsRef<str>, name: impl AsRef<str>, arguments: impl AsRef<str>) -> Self {
        let (id, name, arguments) = (id.as_ref(), name.as_ref(), arguments.as_ref());
        let mut call = Self { short: Short::empty(), long: None };
        if id.len() + name.len() + arguments.len() > SHORT_BYTES {
            call.long = Some(Long::new(id, name, arguments));
        } else {
            let Short { text, name_start, arguments_start } = &mut call.short;
            (*name_start, *arguments_start) = (id.len() as u16, (id.len() + name.len()) as u16);
            text.push_str(id);
            text.push_str(name);
            text.push_str(arguments);
        }
        call
    }

    /// A call whose arguments are already parsed. A string is taken as their text, and null as none.
    pub fn from_value(id: impl AsRef<str>, name: impl AsRef<str>, arguments: &Value) -> Self {
        match arguments {
            Value::Null => Self::new(id, name, ""),
            Value::String(text) => Self::new(id, name, text),
            parsed if has_scalar(parsed, Value::is_f64) => {
                Self::new(id, name, parsed.to_string()).reencoded()
            }
            parsed => Self::new(id, name, parsed.to_string()),
        }
    }

    /// Notes that the text was written from parsed floats, so `3.10` may have become `3.1`.
    pub(crate) fn reencoded(self) -> Self {
        self.marked(|long| long.digits_as_sent = false)
    }

    /// Marks a call that must never run, such as one from a reply that was cut off.
    ///
    /// It still gets a result: a [`NotStarted`](crate::ErrorKind::NotStarted) one, with this reason.
    #[must_use]
    #[cold]
    pub fn refused(self, reason: impl Into<String>) -> Self {
        self.marked(|long| long.refusal = Some(reason.into().into()))
    }

    fn marked(mut self, mark: impl FnOnce(&mut Long)) -> Self {
        let long = self.long.take();
        let mut long = long.unwrap_or_else(|| Long::new(self.id(), self.name(), self.arguments()));
        mark(Arc::make_mut(&mut long));
        Self { short: Short::empty(), long: Some(long) }
    }

    /// The text, and where the name and the arguments start in it.
    #[inline]
    fn parts(&self) -> (&str, usize, usize) {
        let Short { text, name_start, arguments_start } = &self.short;
        match &self.long {
            None => (text, usize::from(*name_start), usize::from(*arguments_start)),
            Some(long) => (&long.text, long.name_start, long.arguments_start),
        }
    }

    /// The provider's id for the call; empty if it gave none.
    #[inline]
    pub fn id(&self) -> &str {
        let (text, name_start, _) = self.parts();
        &text[..name_start]
    }

    /// The tool's name as the model sent it, which may be the portable one.
    #[inline]
    pub fn name(&self) -> &str {
        let (text, name_start, arguments_start) = self.parts();
        &text[name_start..arguments_start]
    }

    /// The text of the arguments.
    #[inline]
    pub fn arguments(&self) -> &str {
        let (text, _, arguments_start) = self.parts();
        &text[arguments_start..]
    }

    /// Why the call must never run, if it was [refused](Self::refused).
    #[inline]
    pub fn refusal(&self) -> Option<&str> {
        self.long.as_ref()?.refusal.as_deref()
    }

    #[inline]
    pub(crate) fn has_digits_as_sent(&self) -> bool {
        self.long.as_ref().is_none_or(|long| long.digits_as_sent)
    }
}

/// Whether a value, or any scalar inside it, passes `test`.
pub(crate) fn has_scalar(value: &Value, test: fn(&Value) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| has_scalar(item, test)),
        Value::Object(fields) => fields.values().any(|field| has_scalar(field, test)),
        scalar => test(scalar),
    }
}

impl fmt::Debug for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolCall")
            .field("id", &self.id())
            .field("name", &self.name())
            .field("arguments", &self.arguments())
            .finish()
    }
}
