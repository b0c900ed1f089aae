//! The body of a request, written from pieces that are JSON already.

use serde::Serialize;
use serde_json::Value;

use crate::agent::Turn;
use crate::agent::model::write_json;
use crate::dialect::api::stream::Fields;
use crate::dialect::api::{Api, Options};

/// What is the same in all of a provider's requests.
pub(super) struct Template {
    api: &'static dyn Api,
    /// The start of the body: its brace, and fields that each end in a comma.
    start: Vec<u8>,
    /// The fields of that start, and as null those that the host has removed.
    pub(super) fields: Fields,
    /// The provider's own tools, which the host has added.
    extra_tools: Vec<Value>,
}

impl Template {
    pub(super) fn new(
        api: &'static dyn Api,
        fields: &Fields,
        options: &Options<'_>,
    ) -> Result<Self, String> {
        let mut fields = fields.clone();
        if let Some(name) =
            [api.layout().history, "stream"].iter().find(|it| fields.contains_key(**it))
        {
            return Err(format!("the request field `{name}` cannot be set"));
        }
        let extra_tools = match fields.remove("tools") {
            Some(Value::Array(tools)) => tools,
            Some(_) => return Err("the request field `tools` must be a list".to_owned()),
            None => Vec::new(),
        };
        if options.model.trim().is_empty() {
            return Err("the model's name is empty".to_owned());
        }
        api.add_fields(&mut fields, options);
        let mut start = vec![b'{'];
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            write_field(&mut start, name, value);
        }
        Ok(Self { api, start, fields, extra_tools })
    }

    /// The body for a turn, with the `extra` fields of this one request.
    pub(super) fn body(&self, turn: Turn<'_>, extra: &[(&str, Value)]) -> Vec<u8> {
        turn.with_encoded_messages(|messages| {
            let varying = turn.offer.json.len() + turn.system_prompt().map_or(0, str::len);
            let mut body = Vec::with_capacity(self.start.len() + varying + messages.len() + 256);
            body.extend(&self.start);
            extra.iter().for_each(|(name, value)| self.write(&mut body, name, value));
            self.write_tools(&mut body, turn);
            self.write_conversation(&mut body, turn, messages);
            body.push(b'}');
            body
        })
    }

    fn write(&self, body: &mut Vec<u8>, name: &str, value: &(impl Serialize + ?Sized)) {
        if !self.fields.contains_key(name) {
            write_field(body, name, value);
        }
    }

    /// Providers refuse an empty list of tools, and a choice without one.
    fn write_tools(&self, body: &mut Vec<u8>, turn: Turn<'_>) {
        let ours = turn.tools().as_array().map_or(&[][..], Vec::as_slice);
        if !self.extra_tools.is_empty() {
            self.write(body, "tools", &[ours, &self.extra_tools].concat());
        } else if !ours.is_empty() {
            body.extend(br#""tools":"#);
            body.extend(turn.offer.json.as_bytes());
            body.push(b',');
        }
        if let Some((name, choice)) =
            self.api.tool_choice(turn.tool_choice()).filter(|_| !ours.is_empty())
        {
            self.write(body, name, &choice);
        }
    }

    fn write_conversation(&self, body: &mut Vec<u8>, turn: Turn<'_>, messages: &[u8]) {
        let with_tools = turn.tools().as_str().filter(|tools| !tools.is_empty()).map(|tools| {
            turn.system_prompt().map_or(tools.to_owned(), |system| format!("{system}\n\n{tools}"))
        });
        let mut system_message = with_tools.as_deref().or(turn.system_prompt());
        if let Some((name, value)) =
            system_message.and_then(|text| self.api.system_field(text, &self.fields))
        {
            self.write(body, name, &value);
            system_message = None;
        }
        write_json(body, self.api.layout().history);
        body.extend(b":[");
        if let Some(text) = system_message {
            body.extend(br#"{"role":"system","content":"#);
            write_json(body, text);
            body.extend(b"},");
        }
        body.extend(messages);
        body.push(b']');
    }
}

fn write_field(body: &mut Vec<u8>, name: &str, value: &(impl Serialize + ?Sized)) {
    write_json(body, name);
    body.push(b':');
    write_json(body, value);
    body.push(b',');
}
