//! Which tool a call means: the one that it names, or the one that it is forwarded to.

use std::borrow::Cow;

use serde::de::{DeserializeOwned, IgnoredAny};

use super::ToolRegistry;
use crate::call::data::Reach;
use crate::io::names::suggestion;
use crate::{
    AnyTool, Arguments, ErrorKind, Tool, ToolCall, ToolContext, ToolDefinition, ToolError,
};

/// The tool that a call runs, and the text of its arguments.
pub(super) struct Target<'a> {
    pub(super) tool: &'a AnyTool,
    pub(super) arguments: Cow<'a, str>,
    pub(super) needs_approval: bool,
}

impl Target<'_> {
    pub(super) fn name(&self) -> &str {
        self.tool.definition().name()
    }
}

impl ToolRegistry {
    /// The definition of the tool that this call would run, whose hints are the ones that count.
    pub(crate) fn definition_of<'a>(&'a self, call: &'a ToolCall) -> Option<&'a ToolDefinition> {
        let named = self.get(call.name())?.definition();
        match named.reach() {
            Reach::Forward => Some(self.target(call).ok()?.tool.definition()),
            _ => Some(named),
        }
    }

    /// What a call runs; or the name for its result, and why it runs nothing.
    pub(super) fn target<'a>(
        &'a self,
        call: &'a ToolCall,
    ) -> Result<Target<'a>, (String, ToolError)> {
        let tool = self.known(call.name())?;
        let front = tool.definition();
        let needs_approval = front.requires_approval();
        if front.reach() != Reach::Forward {
            return Ok(Target { tool, arguments: call.arguments().into(), needs_approval });
        }
        let refuse = |error| (front.name().to_owned(), error);
        let context = ToolContext::unseen();
        let sent = Arguments::as_sent(call, front, &self.settings.arguments, &context);
        let clean = sent.clean().map_err(refuse)?;
        let text_of = |key| {
            let json = member(clean, key).filter(|json| *json != "null")?;
            Some(serde_json::from_str(json).unwrap_or_else(|_| json.to_owned()))
        };
        let tool = self.known(&text_of("name").unwrap_or_default())?;
        if tool.definition().reach() == Reach::Forward {
            let message = "`name` must be that of the tool to run, not of this one.";
            return Err(refuse(ToolError::new(ErrorKind::InvalidArguments, message)));
        }
        let arguments = text_of("arguments").map_or("{}".into(), Cow::Owned);
        let needs_approval = needs_approval || tool.definition().requires_approval();
        Ok(Target { tool, arguments, needs_approval })
    }

    fn known(&self, name: &str) -> Result<&AnyTool, (String, ToolError)> {
        self.get(name).ok_or_else(|| {
            // An unknown name is the model's text, and may be of any length.
            let name = &name[..name.floor_char_boundary(256)];
            let advice = suggestion(name, self.table.names());
            let message = format!("There is no tool called `{name}`.{advice}");
            (name.to_owned(), ToolError::new(ErrorKind::UnknownTool, message))
        })
    }
}

/// One member of a compact JSON object, as it is written: a `Value` would change a number's digits.
fn member<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    /// The value after one byte of punctuation, its text, and the text after it.
    fn next<T: DeserializeOwned>(text: &str) -> Option<(T, (&str, &str))> {
        let text = text.get(1..)?;
        let mut values = serde_json::Deserializer::from_str(text).into_iter();
        Some((values.next()?.ok()?, text.split_at(values.byte_offset())))
    }
    let mut rest = object;
    loop {
        let (name, (_, after_name)) = next::<String>(rest)?;
        let (IgnoredAny, (value, after_value)) = next(after_name)?;
        if name == key {
            return Some(value);
        }
        rest = after_value;
    }
}
