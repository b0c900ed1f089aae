//! Decides which programs a command may start, and pins each to the real file.

use std::path::{Path, PathBuf};

use super::invocation::Form;
use super::script::{self, Token, Word};
use super::{Profile, ShellPolicy, from_current_dir, readonly, wildcards};
use crate::io::paths::resolve;
use crate::process::paths::file_name;
use crate::process::{Command, paths, platform};

/// A policy's view of the programs in one invocation. An `Err` is the reason to deny it.
pub(super) struct Programs<'a> {
    pub(super) policy: &'a ShellPolicy,
    pub(super) workdir: Option<&'a Path>,
}

impl Programs<'_> {
    pub(super) fn command(&self, form: &Form) -> Result<Command, String> {
        match form {
            Form::Argv(argv) => self.direct(argv),
            Form::Line { line, .. } if self.policy.has_shell() => self.shell_line(line),
            Form::Line { needs_shell: true, .. } => {
                Err("The policy allows no shell: pass `argv`, not `cmd`.".into())
            }
            Form::Line { line, .. } => {
                let refuse = |what| format!("The policy runs one plain command, without {what}.");
                self.direct(&script::parse(line).and_then(script::into_argv).map_err(refuse)?)
            }
        }
    }

    fn direct(&self, argv: &[String]) -> Result<Command, String> {
        let (program, args) = self.vet(argv)?;
        Ok(Command::new(program).with_args(args))
    }

    fn shell_line(&self, line: &str) -> Result<Command, String> {
        if self.policy.allowed_commands.is_none() {
            self.screen(line)?;
            return Ok(self.in_shell(line));
        }
        let refuse = |what| format!("The policy lists its commands, so a line cannot use {what}.");
        let tokens = script::parse(line).map_err(refuse)?;
        match script::into_argv(tokens.clone()) {
            Ok(argv) => self.direct(&argv),
            // cmd.exe would read the quoting that `rewrite` writes in its own way.
            Err(what) if cfg!(windows) => Err(refuse(what)),
            Err(_) => Ok(self.in_shell(&self.rewrite(tokens)?)),
        }
    }

    fn in_shell(&self, line: &str) -> Command {
        let shell = self.policy.shell_program();
        let mut command = Command::new(shell).with_args(platform::shell_options(shell));
        command.is_shell = true;
        command.with_args([line])
    }

    /// Writes a line anew from its vetted commands, so the shell sees none of the model's syntax.
    fn rewrite(&self, tokens: Vec<Token>) -> Result<String, String> {
        let mut line = Vec::new();
        for token in tokens {
            match token {
                Token::Operator(operator) => line.push(operator.to_owned()),
                Token::Command(words) => line.push(self.rewrite_command(&words)?),
            }
        }
        Ok(line.join(" "))
    }

    fn rewrite_command(&self, words: &[Word]) -> Result<String, String> {
        // Where arguments are checked, the shell must not expand them after the check.
        let checks_arguments = self.policy.profile == Profile::ReadonlyProject;
        let mut argv = Vec::new();
        for word in words {
            match self.workdir.filter(|_| checks_arguments && !argv.is_empty()) {
                Some(workdir) => argv.extend(wildcards::expand(word, self.policy, workdir)?),
                None => argv.push(word.text.clone()),
            }
        }
        let (program, args) = self.vet(&argv)?;
        let args = if checks_arguments {
            script::join(&args)
        } else {
            words.iter().skip(1).map(|word| word.quoted.as_str()).collect::<Vec<_>>().join(" ")
        };
        Ok(format!("{} {args}", script::join(&[program.display().to_string()])))
    }

    /// Looks for denied commands. In a line too intricate to parse, any word may be one.
    fn screen(&self, line: &str) -> Result<(), String> {
        if self.policy.denied_commands.is_empty() {
            return Ok(());
        }
        let Ok(tokens) = script::parse(line) else {
            return script::loose_words(line).try_for_each(|word| self.check_not_denied(word));
        };
        tokens.iter().try_for_each(|token| match token {
            Token::Command(words) => self.check_not_denied(&words[0].text),
            Token::Operator(_) => Ok(()),
        })
    }

    fn check_not_denied(&self, program: &str) -> Result<(), String> {
        let name = file_name(program);
        match self.policy.denied_commands.iter().any(|denied| file_name(denied) == name) {
            true => Err(format!("Command '{name}' is denied by policy.")),
            false => Ok(()),
        }
    }

    /// The program to execute for `argv`, and the arguments to give it.
    fn vet(&self, argv: &[String]) -> Result<(PathBuf, Vec<String>), String> {
        let (asked, args) = argv.split_first().ok_or("The command is empty.")?;
        self.check_not_denied(asked)?;
        let Some(allowed) = &self.policy.allowed_commands else {
            return Ok((asked.into(), args.to_vec()));
        };
        let program = self.pin(asked, allowed)?;
        let args = match (self.policy.profile, self.workdir) {
            (Profile::ReadonlyProject, Some(workdir)) => {
                readonly::vet(file_name(asked), args, self.policy, workdir)?
            }
            _ => args.to_vec(),
        };
        Ok((program, args))
    }

    /// The file of the allowed command that `asked` means.
    fn pin(&self, asked: &str, allowed: &[String]) -> Result<PathBuf, String> {
        let not_allowed = || format!("Command '{asked}' is not allowed by policy.");
        let mut namesakes =
            allowed.iter().filter(|it| file_name(it) == file_name(asked)).peekable();
        namesakes.peek().ok_or_else(not_allowed)?;
        let mut real =
            namesakes.filter_map(|it| self.policy.find(it, &self.policy.common().search_path));
        if paths::is_bare_name(asked.as_ref()) {
            return real.next().ok_or_else(|| format!("Command '{asked}' is not installed."));
        }
        let meant = from_current_dir(&self.workdir.unwrap_or(Path::new(".")).join(asked));
        real.find(|program| resolve(program) == meant).ok_or_else(not_allowed)
    }
}

impl ShellPolicy {
    /// The file that an entry in the list of allowed commands names. Its last symlink stays, since
    /// a program such as busybox or a virtual environment's Python goes by the name it is given.
    pub(super) fn find(&self, entry: &str, search_path: &[PathBuf]) -> Option<PathBuf> {
        if paths::is_bare_name(entry.as_ref()) {
            return paths::search(entry.as_ref(), search_path);
        }
        let path = self.root().unwrap_or(Path::new(".")).join(entry);
        platform::executable(std::path::absolute(path).ok()?)
    }
}
