//! Tools as TypeScript, so that a script's author knows what each takes and gives.

use serde_json::Value;

use crate::ToolDefinition;
use crate::call::data::Reach;
use crate::call::schema::resolve;
use crate::io::text::shortened;

/// The most bytes of declarations in the script tool's description.
const MAX_APPENDIX_BYTES: usize = 24 << 10;
/// The most bytes of one type. A larger one loses its notes, and then its deepest levels.
const MAX_TYPE_BYTES: usize = 2000;
const MAX_NOTE_CHARS: usize = 100;
/// The most schemas within each other, counting references and unions.
const MAX_NESTING: usize = 48;

/// What the script tool's description says of the tools that are offered beside it.
pub(super) fn appendix(offered: &[ToolDefinition]) -> String {
    let mut text = "\n\ndeclare const tools: {\n".to_owned();
    for line in offered.iter().filter_map(declaration) {
        if text.len() + line.len() > MAX_APPENDIX_BYTES {
            return text
                + "// The other tools are here too, with the parameters that they list.\n}";
        }
        text.extend([&line, "\n"]);
    }
    if offered.iter().any(|tool| tool.reach() == Reach::Definitions) {
        text += "// The tools that a search finds are here too.\n";
    }
    text + "}"
}

/// The tool as a method of the script's `tools`, unless it only finds or calls other tools.
///
/// Only what it returns is explained, since a model has the rest from the tool's definition.
pub(crate) fn declaration(tool: &ToolDefinition) -> Option<String> {
    if tool.reach() != Reach::None {
        return None;
    }
    let arguments = match type_of(tool.parameters(), false) {
        none if none == "{}" => String::new(),
        some => format!("args: {some}"),
    };
    let returned = tool.output_schema().map_or("any".into(), |schema| type_of(schema, true));
    Some(format!("{}({arguments}): Promise<{returned}>;", key(tool.portable_name())))
}

/// The fullest form of the type that fits its room.
fn type_of(root: &Value, has_notes: bool) -> String {
    let forms = [(has_notes, 8), (false, 8), (false, 4), (false, 2), (false, 1)];
    let written = forms.into_iter().find_map(|(has_notes, levels)| {
        let mut writer = TypeWriter { root, has_notes, room: MAX_TYPE_BYTES, open: Vec::new() };
        Some(writer.choices(root, levels)?.join(" | ")).filter(|it| it.len() <= MAX_TYPE_BYTES)
    });
    written.unwrap_or_else(|| "any".into())
}

/// Its methods give `None` once the room is used up, which also bounds the work.
struct TypeWriter<'a> {
    root: &'a Value,
    has_notes: bool,
    room: usize,
    /// The schemas that are being written, from the root down.
    open: Vec<&'a Value>,
}

impl<'a> TypeWriter<'a> {
    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.room = self.room.checked_sub(bytes)?;
        Some(())
    }

    /// The members of the union that `schema` is, with `levels` of objects spelled out.
    fn choices(&mut self, schema: &'a Value, levels: usize) -> Option<Vec<String>> {
        self.spend(1)?;
        if self.open.iter().any(|outer| std::ptr::eq(*outer, schema)) {
            return Some(vec!["any /* recursive */".into()]);
        }
        if self.open.len() == MAX_NESTING {
            return Some(vec!["any".into()]);
        }
        self.open.push(schema);
        let mut all = vec![self.own_choices(schema, levels)?];
        let referred = schema["$ref"].as_str().and_then(|to| resolve(to, self.root).ok());
        for part in referred.into_iter().chain(items(&schema["allOf"])) {
            all.push(self.choices(part, levels)?);
        }
        for keyword in ["anyOf", "oneOf"] {
            all.push(self.union(items(&schema[keyword]), levels)?);
        }
        self.open.pop();

        let mut choices = intersection(all);
        if schema["nullable"] == true {
            choices.push("null".into());
        }
        Some(choices)
    }

    fn union(&mut self, schemas: &'a [Value], levels: usize) -> Option<Vec<String>> {
        let mut choices = Vec::new();
        for schema in schemas {
            choices.extend(self.choices(schema, levels)?);
        }
        Some(distinct(choices))
    }

    /// What the schema says by itself, without those that it combines. Empty if that is nothing.
    fn own_choices(&mut self, schema: &'a Value, levels: usize) -> Option<Vec<String>> {
        if *schema == false {
            return Some(vec!["never".into()]);
        }
        let values = schema.get("const").map_or(items(&schema["enum"]), std::slice::from_ref);
        let literals: Vec<_> = values.iter().take(MAX_TYPE_BYTES).map(Value::to_string).collect();
        let bytes = literals.iter().map(String::len).sum();
        // A long list, such as that of all countries, would crowd out the rest.
        if !literals.is_empty() && bytes <= MAX_TYPE_BYTES / 4 {
            return self.spend(bytes).map(|()| literals);
        }
        let names = match &schema["type"] {
            Value::String(name) => vec![name.as_str()],
            Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
            _ if schema["properties"].is_object() => vec!["object"],
            _ if schema["items"].is_object() => vec!["array"],
            _ => Vec::new(),
        };
        let types = names.into_iter().map(|name| match name {
            "object" => self.object(schema, levels),
            "array" => self.array(schema, levels),
            "integer" => Some("number".into()),
            "string" | "number" | "boolean" | "null" => Some(name.into()),
            _ => Some("any".into()),
        });
        types.collect::<Option<_>>().map(distinct)
    }

    fn object(&mut self, schema: &'a Value, levels: usize) -> Option<String> {
        let Some(levels) = levels.checked_sub(1) else { return Some("object".into()) };
        let mut fields = Vec::new();
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let is_required = items(&schema["required"]).iter().any(|other| other == name);
            let mark = if is_required { "" } else { "?" };
            let start = format!("{}{}{mark}: ", self.note(field), key(name));
            self.spend(start.len())?;
            fields.push(start + &self.choices(field, levels)?.join(" | "));
        }
        let patterned = schema["patternProperties"].as_object().and_then(|all| all.values().next());
        let others = schema.get("additionalProperties").filter(|others| **others != false);
        Some(match others.or(patterned) {
            Some(values) if fields.is_empty() => {
                format!("Record<string, {}>", self.choices(values, levels)?.join(" | "))
            }
            Some(_) => format!("{{{}; [key: string]: any}}", fields.join("; ")),
            None if schema["properties"].is_object() => format!("{{{}}}", fields.join("; ")),
            None => "object".into(),
        })
    }

    fn array(&mut self, schema: &'a Value, levels: usize) -> Option<String> {
        let (tuple, rest) = match schema["items"].is_array() {
            true => (items(&schema["items"]), &schema["additionalItems"]),
            false => (items(&schema["prefixItems"]), &schema["items"]),
        };
        let rest_type = grouped(self.choices(rest, levels)?) + "[]";
        if tuple.is_empty() {
            return Some(rest_type);
        }
        let members = tuple.iter().map(|member| Some(self.choices(member, levels)?.join(" | ")));
        let mut members: Vec<_> = members.collect::<Option<_>>()?;
        members.extend(rest.is_object().then(|| format!("...{rest_type}")));
        Some(format!("[{}]", members.join(", ")))
    }

    /// A comment with the first line of a field's description, or else its format.
    fn note(&self, field: &Value) -> String {
        let text = field["description"].as_str().or(field["format"].as_str());
        match text.and_then(|text| text.trim().lines().next()).filter(|_| self.has_notes) {
            Some(line) => {
                format!("/* {} */ ", shortened(line, MAX_NOTE_CHARS).replace("*/", "* /"))
            }
            None => String::new(),
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn distinct<T: PartialEq>(all: Vec<T>) -> Vec<T> {
    all.into_iter().fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

/// The choices of what fits all of these unions. Those that add nothing are left out.
fn intersection(mut unions: Vec<Vec<String>>) -> Vec<String> {
    unions.retain(|choices| !choices.is_empty() && !choices.iter().any(|it| it == "any"));
    if unions.iter().any(|choices| *choices != ["object"]) {
        unions.retain(|choices| *choices != ["object"]);
    }
    let mut unions = distinct(unions);
    match unions.len() {
        0 => vec!["any".into()],
        1 => unions.remove(0),
        _ => vec![format!("({})", unions.into_iter().map(grouped).collect::<Vec<_>>().join(" & "))],
    }
}

fn grouped(choices: Vec<String>) -> String {
    match &choices[..] {
        [only] => only.clone(),
        _ => format!("({})", choices.join(" | ")),
    }
}

/// A name as the key of a type: in quotes unless it is an identifier.
fn key(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '$'));
    // As a method's name, a bare `new` would declare a constructor.
    if is_plain && name != "new" { name.into() } else { Value::from(name).to_string() }
}
