//! One server's entry, in any program's spelling.

use std::time::Duration;

use serde_json::{Map, Value};

use super::ServerConfig;
use super::variables::Variables;

/// Each setting's spellings, ours first.
pub(super) type Key = &'static [&'static str];

const TYPE: Key = &["type", "transport", "transportType"];
const COMMAND: Key = &["command"];
const ARGS: Key = &["args"];
const ENV: Key = &["env", "environment"];
const ENV_FILE: Key = &["envFile", "env_file"];
const INHERIT_ENV: Key = &["inheritEnv", "inherit_env"];
const WORKDIR: Key = &["cwd"];
const URL: Key = &["url", "serverUrl", "httpUrl"];
const HEADERS: Key = &["headers"];
const ENABLED: Key = &["enabled"];
const DISABLED: Key = &["disabled"];
const TIMEOUT: Key = &["timeout"];
const TOOLS: Key = &[
    "tools",
    "includeTools",
    "include_tools",
    "enabledTools",
    "enabled_tools",
    "allowedTools",
    "allowed_tools",
];
const DENIED_TOOLS: Key = &[
    "disabledTools",
    "disabled_tools",
    "excludeTools",
    "exclude_tools",
    "deniedTools",
    "denied_tools",
];
const TRUSTED: Key = &["trusted"];
const HANDSHAKE: Key = &["olderHandshake", "older_handshake"];
const OAUTH: Key = &["oauth", "auth"];
const INSTRUCTIONS: Key = &["instructions"];
const RESOURCES: Key = &["resources"];

#[rustfmt::skip]
const KEYS: [Key; 19] = [
    TYPE, COMMAND, ARGS, ENV, ENV_FILE, INHERIT_ENV, WORKDIR, URL, HEADERS, ENABLED, DISABLED,
    TIMEOUT, TOOLS, DENIED_TOOLS, TRUSTED, HANDSHAKE, OAUTH, INSTRUCTIONS, RESOURCES,
];

/// Whether a value says where a server is, and so is no mere container of entries.
pub(super) fn is_entry(value: &Value) -> bool {
    COMMAND.iter().chain(URL).any(|key| value[key].is_string() || value[key].is_array())
}

/// Whether `key` is `known` but for its case, its separators and one slip. Anything further off
/// may be another program's setting.
pub(super) fn is_slip_for(key: &str, known: &str) -> bool {
    let plain = |name: &str| name.replace(['_', '-', ' '], "").to_lowercase();
    key.len() < 64 && strsim::osa_distance(&plain(key), &plain(known)) <= 1
}

/// Whether another program's key may keep tools from running, which ignoring it would not do.
/// Lists of the tools that need no approval only loosen.
fn may_limit_tools(key: &str, value: &Value) -> bool {
    let key = key.to_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| key.contains(word));
    (value.is_array() || value.is_object())
        && has_any(&["tool", "allow", "deny", "block", "include", "exclude", "filter", "list"])
        && !has_any(&["always", "auto", "trust"])
}

pub(super) fn read(entry: &Value, variables: Variables<'_>) -> Result<ServerConfig, String> {
    let fields = entry.as_object().ok_or("its entry must be an object with `command` or `url`")?;
    let mut entry = Reader { fields, variables };
    if entry.flag(DISABLED)? == Some(true) || entry.flag(ENABLED)? == Some(false) {
        return Ok(ServerConfig::stdio("").with_enabled(false));
    }
    entry.refuse_misspelled_keys(&KEYS)?;
    let mut server = entry.located()?;
    server = entry.filtered(server)?;
    if let Some(timeout) = entry.timeout()? {
        server = server.with_timeout(timeout);
    }
    server.is_trusted = entry.flag(TRUSTED)?.unwrap_or_default();
    server.inherits_env = entry.flag(INHERIT_ENV)?.unwrap_or_default();
    server.uses_handshake = entry.flag(HANDSHAKE)?.unwrap_or_default();
    // Other programs keep texts and lists under these two.
    let switch = |key| entry.get(key).map(|found| found.and_then(|(_, value)| boolean(value)));
    server.gives_instructions = switch(INSTRUCTIONS)?.unwrap_or(true);
    server.gives_resources = switch(RESOURCES)?;
    entry.variables.add_secrets_to(&mut server.secrets);
    Ok(server)
}

pub(super) struct Reader<'a> {
    pub(super) fields: &'a Map<String, Value>,
    variables: Variables<'a>,
}

impl<'a> Reader<'a> {
    /// The spelling that is used, and its value. Null is as good as absent.
    pub(super) fn get(&self, key: Key) -> Result<Option<(&'static str, &'a Value)>, String> {
        let fields = self.fields;
        let present = key.iter().filter_map(|name| Some((*name, fields.get(*name)?)));
        let mut present = present.filter(|(_, value)| !value.is_null());
        match (present.next(), present.next()) {
            (Some((first, a)), Some((second, b))) if a != b => {
                Err(format!("`{first}` and `{second}` are one setting; keep one"))
            }
            (found, _) => Ok(found),
        }
    }

    pub(super) fn refuse_misspelled_keys(&self, keys: &[Key]) -> Result<(), String> {
        let known = || keys.iter().flat_map(|key| key.iter().copied());
        for key in self.fields.keys().filter(|key| !known().any(|known| known == *key)) {
            if let Some(meant) = known().find(|known| is_slip_for(key, known)) {
                let meant = if key == "cmd" { "command" } else { meant };
                return Err(format!("`{key}` is no setting. Did you mean `{meant}`?"));
            }
            let value = &self.fields[key];
            if is_slip_for(key, "require_approval") && *value != false && *value != "never" {
                return Err(format!(
                    "`{key}` would do nothing here. Use the toolkit's `require_approval`."
                ));
            }
            if may_limit_tools(key, value) {
                return Err(format!(
                    "`{key}` seems to limit its tools, in a form that is not known. Use `tools` or `disabledTools`."
                ));
            }
        }
        Ok(())
    }

    /// The server where its `type` says that it is, or else where its other keys do.
    fn located(&mut self) -> Result<ServerConfig, String> {
        let Some((key, kind)) = self.get(TYPE)? else {
            return match (self.get(COMMAND)?, self.get(URL)?) {
                (Some(_), Some(_)) => Err("it has `command` and `url`; keep one".to_owned()),
                (None, Some(_)) => self.remote(ServerConfig::http),
                (_, None) => self.local(),
            };
        };
        let spelled = kind.as_str().ok_or(format!("`{key}` must be a string"))?;
        match spelled.trim().replace(['-', '_'], "").to_lowercase().as_str() {
            "stdio" | "local" => self.local(),
            "http" | "streamablehttp" | "remote" => self.remote(ServerConfig::http),
            "sse" => self.remote(ServerConfig::sse),
            _ => Err(format!("`{key}` must be `stdio`, `http` or `sse`, not {kind}")),
        }
    }

    fn remote(&mut self, at: fn(String) -> ServerConfig) -> Result<ServerConfig, String> {
        let server = at(self.text(URL)?.ok_or("it lacks `url`")?.trim().to_owned());
        let before = self.variables.used.len();
        let server = server.with_oauth(self.oauth(OAUTH)?);
        let headers = self.table(HEADERS)?.into_iter();
        self.variables.used[before..].iter_mut().for_each(|(name, _)| *name = "secret".into());
        Ok(headers.fold(server, |server, (name, value)| server.with_header(name, value)))
    }

    fn local(&mut self) -> Result<ServerConfig, String> {
        let mut words = match self.get(COMMAND)?.ok_or("it lacks `command`")? {
            (key, Value::String(program)) => vec![self.expand(key, program)?],
            _ => self.list(COMMAND)?.unwrap_or_default(),
        }
        .into_iter();
        let program = words.next().ok_or("`command` is empty")?;
        let (program, workdir) = (self.variables.with_home(&program), self.text(WORKDIR)?);
        // A bare name is looked up, and with a `cwd` a path starts there.
        let is_path = workdir.is_none()
            && program.starts_with('.')
            && program.contains(std::path::is_separator);
        let program = if is_path { self.variables.in_workspace(&program) } else { program.into() };
        let mut server = ServerConfig::stdio(program)
            .with_args(words.chain(self.list(ARGS)?.unwrap_or_default()));
        server.workdir =
            workdir.map(|it| self.variables.in_workspace(&it)).or(self.variables.project());
        let from_file = self.text(ENV_FILE)?.map(|path| self.variables.read_env_file(&path));
        let env = from_file.transpose()?.into_iter().flatten().chain(self.table(ENV)?);
        Ok(env.fold(server, |server, (name, value)| server.with_env(name, value)))
    }

    /// `tools` is a list of those to take, or toolnexus's switches: any `true` makes it such a list.
    fn filtered(&mut self, mut server: ServerConfig) -> Result<ServerConfig, String> {
        if let Some((key, Value::Object(switches))) = self.get(TOOLS)? {
            for (name, switch) in switches {
                server = match boolean(switch) {
                    Some(true) => server.allow_tool(name),
                    Some(false) => server.deny_tool(name),
                    None => return Err(format!("`{key}.{name}` must be true or false")),
                };
            }
        } else if let Some(allowed) = self.list(TOOLS)? {
            server = server.allow_tools(allowed);
        }
        Ok(self.list(DENIED_TOOLS)?.into_iter().flatten().fold(server, ServerConfig::deny_tool))
    }

    fn timeout(&mut self) -> Result<Option<Duration>, String> {
        let Some(text) = self.text(TIMEOUT)? else { return Ok(None) };
        let milliseconds = text.trim().parse::<f64>().ok().filter(|number| *number >= 1.0);
        let timeout =
            milliseconds.and_then(|number| Duration::try_from_secs_f64(number / 1e3).ok());
        timeout.map(Some).ok_or("`timeout` must be a number of milliseconds, 1 or more".to_owned())
    }

    pub(super) fn flag(&self, key: Key) -> Result<Option<bool>, String> {
        let read = |(key, value)| boolean(value).ok_or(format!("`{key}` must be true or false"));
        self.get(key)?.map(read).transpose()
    }

    pub(super) fn text(&mut self, key: Key) -> Result<Option<String>, String> {
        self.get(key)?.map(|(key, value)| self.scalar(key, value)).transpose()
    }

    pub(super) fn list(&mut self, key: Key) -> Result<Option<Vec<String>>, String> {
        let Some((key, value)) = self.get(key)? else { return Ok(None) };
        let items = value.as_array().ok_or(format!("`{key}` must be a list of strings"))?;
        let read = |(at, item)| self.scalar(&format!("{key}[{at}]"), item);
        items.iter().enumerate().map(read).collect::<Result<_, _>>().map(Some)
    }

    fn table(&mut self, key: Key) -> Result<Vec<(String, String)>, String> {
        let Some((key, value)) = self.get(key)? else { return Ok(Vec::new()) };
        let fields = value.as_object().ok_or(format!("`{key}` must be an object of strings"))?;
        let read = |(name, value): (&String, _)| {
            Ok((name.clone(), self.scalar(&format!("{key}.{name}"), value)?))
        };
        fields.iter().filter(|(_, value)| !value.is_null()).map(read).collect()
    }

    /// People leave the quotes off ports and switches. `1.10` would come back as `1.1`.
    fn scalar(&mut self, place: &str, value: &Value) -> Result<String, String> {
        match value {
            Value::String(text) => self.expand(place, text),
            Value::Number(number) if !number.is_f64() || place == TIMEOUT[0] => {
                Ok(number.to_string())
            }
            Value::Bool(switch) => Ok(switch.to_string()),
            _ => Err(format!("`{place}` must be a string, in quotes")),
        }
    }

    fn expand(&mut self, place: &str, text: &str) -> Result<String, String> {
        self.variables.expand(text).map_err(|reason| format!("in `{place}`, {reason}"))
    }
}

fn boolean(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.trim().to_lowercase().parse().ok())
}
