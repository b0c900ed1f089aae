//! The MoDIS wire format of definitions, calls and results.

use std::borrow::Cow;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::arguments_text::ArgumentsText;
use crate::{
    ContentPart, ErrorKind, PartKind, ToolCall, ToolDefinition, ToolError, ToolOutput, ToolResult,
};

/// `"type": "function"`, which may be left out.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Function {
    #[default]
    Function,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

#[derive(Serialize, Deserialize)]
struct Definition<'a> {
    #[serde(default)]
    r#type: Function,
    function: Declaration<'a>,
    /// Ours.
    #[serde(default, rename = "requiresApproval", skip_serializing_if = "is_false")]
    requires_approval: bool,
}

#[derive(Serialize, Deserialize)]
struct Declaration<'a> {
    name: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<Cow<'a, str>>,
    parameters: Option<Cow<'a, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    strict: Option<bool>,
}

impl Serialize for ToolDefinition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let function = Declaration {
            name: self.name().into(),
            description: Some(self.description().into()).filter(|text: &Cow<str>| !text.is_empty()),
            parameters: Some(Cow::Borrowed(self.parameters())),
            strict: self.is_strict().then_some(true),
        };
        let requires_approval = self.requires_approval();
        Definition { r#type: Function::Function, function, requires_approval }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ToolDefinition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Definition { function, requires_approval, .. } = Definition::deserialize(deserializer)?;
        let Declaration { name, description, parameters, strict } = function;
        let schema = parameters
            .map_or_else(|| json!({ "type": "object", "properties": {} }), Cow::into_owned);
        let definition = Self::new(name, description.unwrap_or_default(), schema);
        let definition = definition.map_err(D::Error::custom)?;
        Ok(definition.with_strict(strict == Some(true)).with_approval(requires_approval))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(
    expecting = r#"a call such as {"id": "1", "function": {"name": "...", "arguments": "{}"}}"#
)]
struct Call<'a, A: Default> {
    id: Option<Cow<'a, str>>,
    #[serde(default)]
    r#type: Function,
    function: Invocation<'a, A>,
    /// Ours, so that a stored call that must never run still does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<Cow<'a, str>>,
    /// Ours, so that a stored call is repaired no differently.
    #[serde(default, skip_serializing_if = "is_false")]
    reencoded: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = r#"an object with "name" and "arguments""#)]
struct Invocation<'a, A: Default> {
    name: Cow<'a, str>,
    #[serde(default)]
    arguments: A,
}

impl Serialize for ToolCall {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let function = Invocation { name: self.name().into(), arguments: self.arguments() };
        let (id, refused) = (Some(self.id().into()), self.refusal().map(Cow::from));
        let reencoded = !self.has_digits_as_sent();
        Call { id, r#type: Function::Function, function, refused, reencoded }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ToolCall {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Call::<ArgumentsText> { id, function, refused, reencoded, .. } =
            Call::deserialize(deserializer)?;
        let mut call = Self::new(id.unwrap_or_default(), function.name, function.arguments.text);
        if reencoded || function.arguments.has_float {
            call = call.reencoded();
        }
        Ok(refused.into_iter().fold(call, Self::refused))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome<'a> {
    name: Cow<'a, str>,
    ok: bool,
    content: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_parts: Option<Vec<Part<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    structured_content: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Failure<'a>>,
    #[serde(default)]
    metadata: Cow<'a, Map<String, Value>>,
}

#[derive(Serialize, Deserialize)]
struct Failure<'a> {
    r#type: Cow<'a, str>,
    message: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Cow<'a, Value>>,
}

/// MoDIS has `input_image` only. Sounds and files follow its pattern.
#[derive(Serialize, Deserialize)]
struct Part<'a> {
    #[serde(flatten)]
    location: Location<'a>,
    /// For a part at a URL; a `data:` URL holds its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    mime_type: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    filename: Option<Cow<'a, str>>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type")]
enum Location<'a> {
    #[serde(rename = "input_image")]
    Image { image_url: Cow<'a, str> },
    #[serde(rename = "input_audio")]
    Audio { audio_url: Cow<'a, str> },
    #[serde(rename = "input_file")]
    File { file_url: Cow<'a, str> },
}

impl<'a> From<&'a ContentPart> for Part<'a> {
    fn from(part: &'a ContentPart) -> Self {
        let location = match part.kind() {
            PartKind::Image => Location::Image { image_url: part.url() },
            PartKind::Audio => Location::Audio { audio_url: part.url() },
            PartKind::File => Location::File { file_url: part.url() },
        };
        let mime_type = part.base64().is_none().then(|| part.mime_type().into());
        Self { location, mime_type, filename: part.name().map(Cow::from) }
    }
}

impl From<Part<'_>> for ContentPart {
    fn from(part: Part) -> Self {
        let (unknown_type, url) = match part.location {
            Location::Image { image_url } => ("image/*", image_url),
            Location::Audio { audio_url } => ("audio/*", audio_url),
            Location::File { file_url } => ("application/octet-stream", file_url),
        };
        let unnamed = Self::from_url(part.mime_type.as_deref().unwrap_or(unknown_type), url);
        part.filename.into_iter().fold(unnamed, Self::with_name)
    }
}

impl Serialize for ToolResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (id, parts) = (self.call().id(), self.parts());
        let outcome = Outcome {
            name: self.name().into(),
            ok: self.is_ok(),
            content: self.content().into(),
            content_parts: (!parts.is_empty()).then(|| parts.iter().map(Part::from).collect()),
            tool_call_id: (!id.is_empty()).then(|| id.into()),
            structured_content: self.structured_content(),
            error: self.error().map(|error| Failure {
                r#type: error.kind().as_str().into(),
                message: error.message().into(),
                details: error.details().map(Cow::Borrowed),
            }),
            metadata: Cow::Borrowed(self.metadata()),
        };
        outcome.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ToolResult {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let wire = Outcome::deserialize(deserializer)?;
        let error = match wire.error {
            Some(Failure { r#type, message, details }) => {
                let error = ToolError::new(ErrorKind::custom(r#type.into_owned()), message);
                Some(details.into_iter().map(Cow::into_owned).fold(error, ToolError::with_details))
            }
            None => (!wire.ok).then(|| ToolError::new(ErrorKind::Internal, &*wire.content)),
        };
        let parts = wire.content_parts.into_iter().flatten().map(ContentPart::from);
        let mut output = parts.fold(ToolOutput::text(wire.content), ToolOutput::with_part);
        output.store(wire.structured_content);
        *output.metadata_mut() = wire.metadata.into_owned();
        let call = ToolCall::new(wire.tool_call_id.unwrap_or_default(), wire.name, "");
        Ok(Self::from_wire(call, output, error.map(|error| error.into_parts().0)))
    }
}
