//! What a tool returns.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::call::strict::exact_value;
use crate::{ContentPart, ToolError};

/// What a model is shown for an empty list or object, as in MoDIS.
const EMPTY: &str = "Empty results.";

/// A tool's answer: text for the model and, optionally, content parts and metadata.
///
/// Return one when a plain `Serialize` value is not enough.
///
/// ```
/// use modis_tools::{ContentPart, ToolOutput};
///
/// # let png = [0_u8; 4];
/// let output = ToolOutput::text("Sales by month.")
///     .with_part(ContentPart::from_bytes("image/png", png))
///     .with_metadata("rows", 12);
/// ```
#[derive(Clone, Debug, Default)]
pub struct ToolOutput {
    text: String,
    structure: Structure,
    /// Boxed, so that the usual output is small and quick to move.
    extras: Option<Box<Extras>>,
}

/// Where the structured content comes from, when somebody asks for it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(usize)] // A lone byte among words makes each move of an output stall.
enum Structure {
    /// From [`Extras::structured`], if from anywhere.
    #[default]
    Stored,
    Text,
    Json,
}

#[derive(Clone, Debug, Default)]
struct Extras {
    structured: Option<Value>,
    parts: Vec<ContentPart>,
    metadata: Map<String, Value>,
}

impl ToolOutput {
    /// Text, which the model gets as it is.
    #[inline]
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), structure: Structure::Text, extras: None }
    }

    /// A value, which the model gets as compact JSON.
    ///
    /// A string goes without quotes, null as no text, and an empty list or object as
    /// `Empty results.`
    ///
    /// # Errors
    /// The value cannot be written as JSON, as NaN, infinity and a map with tuples for keys cannot.
    #[inline]
    pub fn json<T: Serialize + ?Sized>(value: &T) -> Result<Self, ToolError> {
        let text = super::json_writer::to_string(value).map_err(unwritable)?;
        match text.as_bytes() {
            [b'"', ..] | b"null" | b"[]" | b"{}" => Self::without_json_text(&text),
            _ => Ok(Self { text, structure: Structure::Json, extras: None }),
        }
    }

    fn without_json_text(json: &str) -> Result<Self, ToolError> {
        Ok(match serde_json::from_str(json)? {
            Value::String(text) => Self::text(text),
            Value::Null => Self::default(),
            empty => Self::text(EMPTY).with_structured(empty),
        })
    }

    /// Adds an image, a sound or a file.
    #[must_use]
    pub fn with_part(mut self, part: ContentPart) -> Self {
        self.extras().parts.push(part);
        self
    }

    /// Adds an entry to the result's metadata, which is for the host and not shown to the model.
    #[must_use]
    pub fn with_metadata(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.metadata_mut().insert(key.into(), value.into());
        self
    }

    /// Sets the structured content, leaving the text as it is.
    #[must_use]
    pub fn with_structured(mut self, value: Value) -> Self {
        self.store(Some(value));
        self
    }

    fn extras(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    pub(crate) fn store(&mut self, structured: Option<Value>) {
        self.structure = Structure::Stored;
        self.extras().structured = structured;
    }

    #[inline]
    pub(crate) fn content(&self) -> &str {
        &self.text
    }

    /// Leaves the structured content as it is.
    pub(crate) fn set_text(&mut self, text: String) {
        self.store(self.structured());
        self.text = text;
    }

    pub(crate) fn structured(&self) -> Option<Value> {
        match self.structure {
            Structure::Stored => self.extras.as_ref()?.structured.clone(),
            Structure::Text => Some(self.text.as_str().into()),
            Structure::Json => exact_value(&self.text),
        }
    }

    pub(crate) fn parts(&self) -> &[ContentPart] {
        self.extras.as_ref().map_or(&[], |extras| &extras.parts)
    }

    pub(crate) fn metadata(&self) -> Option<&Map<String, Value>> {
        self.extras.as_ref().map(|extras| &extras.metadata)
    }

    pub(crate) fn metadata_mut(&mut self) -> &mut Map<String, Value> {
        &mut self.extras().metadata
    }
}

#[cold]
fn unwritable(error: serde_json::Error) -> ToolError {
    format!("It ran, but what it returned cannot be written as JSON: {error}").into()
}

impl From<ContentPart> for ToolOutput {
    fn from(part: ContentPart) -> Self {
        Self::default().with_part(part)
    }
}

/// What a tool may return: any `Serialize` value, a [`ToolOutput`] or a [`ContentPart`].
#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`",
    label = "not serializable",
    note = "derive `serde::Serialize` for it; a tool returns a `Serialize` value, a `ToolOutput`, or a `Result` of one"
)]
pub trait IntoToolOutput {
    /// Makes the conversion.
    ///
    /// # Errors
    /// As [`ToolOutput::json`].
    fn into_tool_output(self) -> Result<ToolOutput, ToolError>;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize> IntoToolOutput for T {
    #[inline]
    fn into_tool_output(self) -> Result<ToolOutput, ToolError> {
        ToolOutput::json(&self)
    }
}

#[diagnostic::do_not_recommend]
impl IntoToolOutput for ToolOutput {
    fn into_tool_output(self) -> Result<ToolOutput, ToolError> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl IntoToolOutput for ContentPart {
    fn into_tool_output(self) -> Result<ToolOutput, ToolError> {
        Ok(self.into())
    }
}
