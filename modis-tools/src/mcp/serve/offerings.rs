//! The host's prompts and resources. Each is a tool, so its arguments are checked, and it has a
//! session, a time limit and a way to ask.

use percent_encoding::percent_decode_str;
use regex_lite::Regex;
use rmcp::ErrorData;
use serde_json::{Map, Value, json};

use super::result::translated;
use crate::mcp::MAX_MESSAGE_BYTES;
use crate::{ErrorKind, Tool, ToolDefinition, ToolRegistry, ToolResult};

/// A longer address names no resource.
const MAX_URI_BYTES: usize = 8192;

/// A registry of one tool.
#[derive(Clone)]
pub(super) struct Runner {
    pub(super) registry: ToolRegistry,
    pub(super) definition: ToolDefinition,
}

impl Runner {
    fn new(tool: impl Tool) -> Self {
        let (mut registry, definition) = (ToolRegistry::new(), tool.definition().clone());
        registry.set_max_content_bytes(MAX_MESSAGE_BYTES);
        if let Err(error) = registry.register(tool) {
            tracing::error!(%error, "a prompt or a resource cannot be served");
        }
        Self { registry, definition }
    }
}

#[derive(Clone)]
pub(super) struct Prompt {
    pub(super) name: String,
    pub(super) runner: Runner,
}

impl Prompt {
    pub(super) fn new(name: String, tool: impl Tool) -> Self {
        Self { name, runner: Runner::new(tool) }
    }

    pub(super) fn listed(&self) -> Value {
        let (tool, schema) = (&self.runner.definition, self.runner.definition.parameters());
        let argument = |(name, field): (&String, &Value)| {
            let is_required =
                schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
            json!({"name": name, "description": field["description"].as_str(), "required": is_required})
        };
        let arguments = schema["properties"].as_object().into_iter().flatten().map(argument);
        json!({"name": self.name, "description": tool.description(), "arguments": Value::from_iter(arguments)})
    }

    pub(super) fn messages(&self, result: ToolResult) -> Result<Value, ErrorData> {
        let blocks = translated(checked(result, None)?).content.into_iter();
        let messages = blocks.map(|block| json!({"role": "user", "content": block}));
        let description = self.runner.definition.description();
        Ok(json!({"description": description, "messages": Value::from_iter(messages)}))
    }
}

#[derive(Clone)]
pub(super) struct Resource {
    name: String,
    uri: String,
    mime_type: String,
    /// The variables of a template, and the pattern that finds their values.
    template: Option<(Vec<String>, Regex)>,
    pub(super) runner: Runner,
}

impl Resource {
    pub(super) fn new(name: String, uri: &str, mime_type: &str, tool: impl Tool) -> Self {
        let (mut variables, mut pattern, mut rest) = (Vec::new(), String::from("^"), uri);
        while let Some((before, (variable, after))) =
            rest.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        {
            pattern += &regex_lite::escape(before);
            pattern += if variable.starts_with('+') { "(.+)" } else { "([^/]+)" };
            variables.push(variable.trim_start_matches('+').to_owned());
            rest = after;
        }
        let pattern = Regex::new(&format!("{pattern}{}$", regex_lite::escape(rest))).ok();
        let template = pattern.filter(|_| !variables.is_empty()).map(|it| (variables, it));
        let runner = Runner::new(tool);
        Self { name, uri: uri.into(), mime_type: mime_type.into(), template, runner }
    }

    pub(super) fn is_template(&self) -> bool {
        self.template.is_some()
    }

    pub(super) fn listed(&self) -> Value {
        let key = if self.is_template() { "uriTemplate" } else { "uri" };
        let mime_type = Some(&self.mime_type).filter(|mime_type| !mime_type.is_empty());
        let description = self.runner.definition.description();
        json!({key: self.uri, "name": self.name, "description": description, "mimeType": mime_type})
    }

    /// The resource at an address, with its tool's arguments. One that is listed beats a template.
    pub(super) fn find<'a>(all: &'a [Self], uri: &str) -> Option<(&'a Self, Map<String, Value>)> {
        let listed = all.iter().find(|resource| !resource.is_template() && resource.uri == uri);
        let fitting = || all.iter().find_map(|resource| Some((resource, resource.fill(uri)?)));
        listed.map(|resource| (resource, Map::new())).or_else(fitting)
    }

    fn fill(&self, uri: &str) -> Option<Map<String, Value>> {
        let (variables, pattern) = self.template.as_ref().filter(|_| uri.len() <= MAX_URI_BYTES)?;
        let found = pattern.captures(uri)?;
        let argument = |(at, variable): (usize, &String)| {
            let (written, value) = (&found[at + 1], percent_decode_str(&found[at + 1]));
            let value = value.decode_utf8().ok()?;
            // An encoded `/` must not make one segment into a path.
            let is_same_depth = value.matches('/').count() == written.matches('/').count();
            is_same_depth.then(|| (variable.clone(), value.into()))
        };
        variables.iter().enumerate().map(argument).collect()
    }

    pub(super) fn contents(&self, uri: &str, result: ToolResult) -> Result<Value, ErrorData> {
        let result = checked(result, Some(uri))?;
        let mime_type = if self.mime_type.is_empty() { "text/plain" } else { &self.mime_type };
        let has_text = !result.content().is_empty() || result.parts().is_empty();
        let text = json!({"uri": uri, "mimeType": mime_type, "text": result.content()});
        let files = result.parts().iter().map(|part| match part.base64() {
            Some(data) => json!({"uri": uri, "mimeType": part.mime_type(), "blob": data}),
            None => json!({"uri": uri, "mimeType": "text/uri-list", "text": part.url()}),
        });
        Ok(json!({"contents": Value::from_iter(has_text.then_some(text).into_iter().chain(files))}))
    }
}

fn checked(result: ToolResult, uri: Option<&str>) -> Result<ToolResult, ErrorData> {
    let Some(error) = result.error() else { return Ok(result) };
    let message = error.message().to_owned();
    Err(match (error.kind(), uri) {
        (ErrorKind::InvalidArguments, None) => ErrorData::invalid_params(message, None),
        (ErrorKind::InvalidArguments, Some(uri)) => {
            ErrorData::resource_not_found(message, Some(json!({"uri": uri})))
        }
        _ => ErrorData::internal_error(message, None),
    })
}
