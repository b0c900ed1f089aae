//! From a file's bytes to the entries of its servers.

use std::collections::HashSet;
use std::path::Path;

use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions, ParseStringErrorKind, ast};
use serde_json::{Map, Value};

use super::McpConfigError;
use super::entry::{is_entry, is_slip_for};

const MAX_FILE_BYTES: usize = 16 << 20;
/// Where each program keeps its servers.
const ROOTS: [&str; 3] = ["mcpServers", "servers", "mcp"];
/// Gemini's lists of servers, inside `mcp`.
const LISTS: [&str; 2] = ["allowed", "excluded"];
/// What may stand beside servers that are listed at the top level.
const RESERVED: [&str; 6] = ["$schema", "inputs", "builtins", "agents", "a2a", "mcpServer"];

/// JSON with comments and trailing commas. Anything looser would turn a slip into another meaning.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Reads a config, or a file that one names.
pub(super) fn read_text(path: &Path) -> Result<String, String> {
    crate::io::private::protect(path);
    crate::io::read::text_file(path, MAX_FILE_BYTES)
}

pub(super) fn parse(text: &str) -> Result<Value, McpConfigError> {
    let text = text.trim_start_matches('\u{feff}');
    let at_line = |line, reason| McpConfigError { line: Some(line), ..McpConfigError::new(reason) };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &JSONC)
        .map_err(|error| at_line(error.line_display(), syntax_fault(&error, text)))?;
    let document = parsed.value.ok_or_else(|| McpConfigError::new("is empty".to_owned()))?;
    match repeated_key(&document) {
        None => Ok(document.into()),
        Some(property) => {
            let line = text[..property.range.start].matches('\n').count() + 1;
            Err(at_line(line, format!("`{}` is given twice", property.name.as_str())))
        }
    }
}

/// The parser's words, with the cure for the usual slips.
fn syntax_fault(error: &ParseError, text: &str) -> String {
    let start = text.trim_start();
    let cure = match error.kind() {
        ParseErrorKind::String(fault)
            if *fault != ParseStringErrorKind::UnterminatedStringLiteral =>
        {
            r"; write each `\` of a path as `\\`"
        }
        _ if start.starts_with('"') => "; put `{` and `}` around the whole",
        _ if start.starts_with("```") => "; take away the Markdown fence",
        _ if text.lines().any(|line| line.starts_with("[mcp")) => "; it looks like TOML",
        _ => "",
    };
    format!("not JSON: {}{cure}", error.kind())
}

/// Of two equal keys a parser keeps the last, which would lose a server without a word.
/// `//` is how people write comments in strict JSON.
fn repeated_key<'a>(value: &'a ast::Value<'a>) -> Option<&'a ast::ObjectProp<'a>> {
    let mut seen = HashSet::new();
    value.as_object()?.properties.iter().find_map(|property| {
        let name = property.name.as_str();
        let is_repeated = !seen.insert(name) && !is_comment(name);
        is_repeated.then_some(property).or_else(|| repeated_key(&property.value))
    })
}

fn is_comment(key: &str) -> bool {
    key.starts_with("//") || key.ends_with("comment") && key.starts_with(['_', '$'])
}

/// Each server's name and entry.
pub(super) fn entries(document: &Value) -> Result<Vec<(&String, &Value)>, String> {
    let top = document.as_object().ok_or("must be an object that has `mcpServers`")?;
    if is_entry(document) {
        return Err(r#"is one server's entry; put it in {"mcpServers": {"NAME": ...}}"#.to_owned());
    }
    refuse_misspelled_root(top)?;
    let roots = ROOTS.iter().filter_map(|key| Some((*key, top.get(*key)?)));
    let roots: Vec<_> = roots.filter(|(_, root)| !is_entry(root)).collect();
    let mut entries = if roots.is_empty() { bare_entries(top)? } else { Vec::new() };
    for (key, root) in roots {
        entries.extend(servers_under(key, root)?);
    }
    let is_list = |name: &str, value: &Value| value.is_array() && LISTS.contains(&name);
    entries.retain(|(name, value)| !is_comment(name) && !is_list(name, value));

    let mut seen = HashSet::new();
    match entries.iter().find(|(name, _)| !seen.insert(*name)) {
        Some((name, _)) => Err(format!("has two servers called `{name}`")),
        None => Ok(entries),
    }
}

/// Whether the document's lists of servers switch this one off.
pub(super) fn leaves_out(document: &Value, name: &str) -> bool {
    let has = |list| Some(document["mcp"][list].as_array()?.iter().any(|it| it == name));
    let [is_allowed, is_excluded] = LISTS.map(has);
    is_allowed == Some(false) || is_excluded == Some(true)
}

fn holds_entries(value: &Value) -> bool {
    !is_entry(value) && value.as_object().is_some_and(|inner| inner.values().any(is_entry))
}

fn refuse_misspelled_root(top: &Map<String, Value>) -> Result<(), String> {
    let is_misspelled =
        |key: &str| !ROOTS.contains(&key) && ROOTS.iter().any(|root| is_slip_for(key, root));
    match top.iter().find(|(key, value)| is_misspelled(key) && holds_entries(value)) {
        Some((key, _)) => Err(format!("has servers under `{key}`. Did you mean `mcpServers`?")),
        None => Ok(()),
    }
}

/// VS Code's settings and newer opencode files have `servers` inside `mcp`.
fn servers_under<'a>(key: &str, root: &'a Value) -> Result<Vec<(&'a String, &'a Value)>, String> {
    let nested = root.get("servers").filter(|nested| key == "mcp" && !is_entry(nested));
    match nested.unwrap_or(root) {
        Value::Object(servers) => Ok(servers.iter().collect()),
        Value::Null => Ok(Vec::new()),
        _ => Err(format!("`{key}` must be an object of names and their servers")),
    }
}

fn bare_entries(top: &Map<String, Value>) -> Result<Vec<(&String, &Value)>, String> {
    let is_server = |(key, _): &(&String, &Value)| !RESERVED.contains(&key.as_str());
    let entries: Vec<_> = top.iter().filter(is_server).collect();
    if entries.is_empty() || entries.iter().any(|(_, entry)| is_entry(entry)) {
        return Ok(entries);
    }
    Err(match entries.iter().find(|(_, value)| holds_entries(value)) {
        Some((key, _)) => format!("has servers under `{key}`. They belong under `mcpServers`."),
        None => "lists no servers. They belong under `mcpServers`.".to_owned(),
    })
}
