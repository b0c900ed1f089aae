//! Applies a policy to an invocation, and builds the command that it allows.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::ShellPolicy;
use super::decision::{Action, Decision, Refusal, Subject};
use super::execution::{Authorized, DEFAULT_OUTPUT_CHARS};
use super::invocation::{Form, Invocation};
use super::programs::Programs;
use crate::io::text::first_chars;
use crate::process::capture::MAX_CHAR_BYTES;
use crate::process::command::DEFAULT_TIMEOUT;
use crate::process::environment::same_key;
use crate::process::paths::file_name;

/// No file has a longer name, but the first word of a line can be of any length.
const MAX_NAME_CHARS: usize = 255;

impl ShellPolicy {
    pub(crate) fn authorize(&self, invocation: Invocation) -> Result<Authorized, Refusal> {
        check_shape(&invocation).map_err(Refusal::Invalid)?;
        let workdir = match invocation.workdir.as_ref().filter(|asked| !asked.is_empty()) {
            Some(asked) => Some(self.locate(asked.as_ref())),
            None => self.root().map(PathBuf::from),
        };
        let decide =
            |action, reason| self.decision(action, reason, &invocation, workdir.as_deref());
        let deny = |reason| Refusal::Denied(Box::new(decide(Action::Deny, reason)));

        if !self.is_enabled() {
            return Err(deny("Running commands is disabled by policy.".into()));
        }
        self.check_denied_paths().map_err(|error| deny(format!("The host {error}.")))?;
        self.check_sandbox().map_err(deny)?;
        let (timeout, max_output_chars) = self.limits_for(&invocation).map_err(deny)?;
        invocation.env.keys().try_for_each(|key| self.check_env_key(key)).map_err(deny)?;
        if let Some(workdir) = &workdir {
            let shown = workdir.display();
            if !self.reaches(workdir) {
                return Err(deny(format!("The workdir '{shown}' is not allowed by policy.")));
            } else if !workdir.is_dir() {
                return Err(Refusal::Invalid(format!("The workdir '{shown}' is not a folder.")));
            }
        }
        let programs = Programs { policy: self, workdir: workdir.as_deref() };
        let mut command = programs.command(&invocation.form).map_err(deny)?;
        let decision = match self.approval {
            true => decide(Action::RequireApproval, "The policy requires approval.".into()),
            false => decide(Action::Allow, "Allowed by policy.".into()),
        };

        let has_ampersand = invocation.has_ampersand();
        if let Some(workdir) = workdir {
            command = command.with_workdir(workdir);
        }
        command.merges_streams = invocation.merges_streams;
        if let Some(source) = invocation.source {
            command = command.with_input(source.into_bytes());
        }
        let command = command
            .with_limits(self.limits)
            .with_timeout(timeout)
            .with_output_limit(max_output_chars.saturating_mul(MAX_CHAR_BYTES));
        Ok(Authorized {
            decision,
            command,
            max_output_chars,
            has_ampersand,
            env: invocation.env,
            policy: self.clone(),
        })
    }

    fn decision(
        &self,
        action: Action,
        reason: String,
        invocation: &Invocation,
        workdir: Option<&Path>,
    ) -> Decision {
        let metadata = Subject {
            command: first_chars(file_name(invocation.program()), MAX_NAME_CHARS).into(),
            shell: match invocation.form {
                Form::Argv(_) => false,
                Form::Line { needs_shell, .. } => needs_shell || self.has_shell(),
            },
            workdir: workdir.map(|workdir| workdir.display().to_string()),
            env_keys: invocation.env.keys().cloned().collect(),
        };
        Decision { action, reason, profile: self.profile.wire_name(), metadata }
    }

    fn limits_for(&self, invocation: &Invocation) -> Result<(Duration, usize), String> {
        let (max_time, max_chars) = (self.max_timeout, self.max_output_chars);
        let timeout = invocation.timeout.unwrap_or(DEFAULT_TIMEOUT.min(max_time));
        let chars = invocation.max_output_chars.unwrap_or(DEFAULT_OUTPUT_CHARS.min(max_chars));
        if timeout > max_time {
            let seconds = max_time.as_secs_f64();
            Err(format!("The policy allows a timeout of at most {seconds} seconds."))
        } else if chars > max_chars {
            Err(format!("The policy allows at most {max_chars} characters of output."))
        } else {
            Ok((timeout, chars))
        }
    }

    fn check_env_key(&self, key: &str) -> Result<(), String> {
        let listed = |keys: &Vec<String>| keys.iter().any(|other| same_key(other, key));
        let allowed =
            self.allowed_env_keys.as_ref().map_or(self.allowed_commands.is_none(), listed);
        if allowed && !listed(&self.denied_env_keys) {
            return Ok(());
        }
        Err(format!("Setting the environment variable '{key}' is not allowed by policy."))
    }
}

fn check_shape(invocation: &Invocation) -> Result<(), String> {
    let (empty, words) = match &invocation.form {
        Form::Argv(argv) => (argv.first().is_none_or(String::is_empty), &argv[..]),
        Form::Line { line, .. } => (line.trim().is_empty(), std::slice::from_ref(line)),
    };
    if empty {
        return Err("The command is empty.".into());
    }
    let mut texts = words.iter().chain(&invocation.workdir).chain(invocation.env.values());
    if texts.any(|text| text.contains('\0')) {
        return Err("A command, its workdir and its environment cannot hold a NUL.".into());
    }
    match invocation.env.keys().find(|key| key.is_empty() || key.contains(['=', '\0'])) {
        Some(key) => Err(format!("{key:?} cannot be the name of an environment variable.")),
        None => Ok(()),
    }
}
