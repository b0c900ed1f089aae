//! The `modis` command, run as a user runs it.

mod asking;
mod calls;
mod exec;
mod large;
mod limits;
#[cfg(unix)]
mod plumbing;
mod scripts;
mod serving;
#[cfg(unix)]
mod signing_in;
mod sources;
#[cfg(target_os = "linux")]
mod workspace;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;

/// A scratch folder to run the command in.
struct Project(tempfile::TempDir);

struct Ended {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            let path = project.0.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        project
    }

    fn read(&self, name: &str) -> Option<String> {
        std::fs::read_to_string(self.0.path().join(name)).ok()
    }

    /// `words` are split at spaces; `last` are passed as they are.
    fn command(&self, words: &str, last: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_modis"));
        command.args(words.split(' ')).args(last).current_dir(self.0.path());
        command.env_remove("MODIS_TOKEN").env_remove("MODIS_STORE");
        command
    }

    fn run(&self, words: &str, last: &[&str]) -> Ended {
        let output = self.command(words, last).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ended {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    fn start(&self, words: &str) -> Running {
        Running::new(self.command(words, &[]))
    }
}

/// A command that is still running, and is killed when this is dropped.
struct Running {
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl Running {
    fn new(mut command: Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        Self { stdout: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn send(&mut self, line: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn exchange(&mut self, line: Value) -> Value {
        self.send(line.to_string());
        self.receive()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
