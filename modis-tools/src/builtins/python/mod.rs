//! `python.run`. The interpreter starts on `bootstrap.py`, which reads the model's code from stdin.

use std::path::PathBuf;

use super::commands::{Report, RunOptions, fit_to_policy, invalid, run_under_policy};
use crate::process::{Invocation, ShellPolicy, find_program};
use crate::{AnyTool, ToolContext, ToolError, ToolGroup, ToolOutput, tool, tool_group};

const BOOTSTRAP: &str = include_str!("bootstrap.py");
const SAFE_MODULES: [&str; 9] = [
    "collections",
    "datetime",
    "functools",
    "itertools",
    "json",
    "math",
    "random",
    "re",
    "statistics",
];

/// The group with `python.run`, which runs Python code in a new process under `policy`.
///
/// A list of allowed commands must name the interpreter. `readonly_project` needs no such entry:
/// it runs the interpreter inside the kernel's sandbox, and denies the call where there is none.
///
/// ```
/// use modis_tools::builtins::python_group;
/// use modis_tools::{ToolRegistry, process::ShellPolicy};
///
/// let mut registry = ToolRegistry::new();
/// registry.include(python_group(ShellPolicy::workspace(".")?).with_safe_mode(true))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn python_group(policy: ShellPolicy) -> PythonGroup {
    PythonGroup { policy, executable: None, safe_mode: false }
}

/// What [`python_group`] returns.
#[derive(Clone, Debug)]
#[must_use]
pub struct PythonGroup {
    policy: ShellPolicy,
    executable: Option<String>,
    safe_mode: bool,
}

impl PythonGroup {
    /// Sets the interpreter for calls that name none: a name on `PATH`, or an absolute path. The
    /// default is `python3`, or `python` if only that is installed.
    pub fn with_executable(mut self, executable: impl Into<PathBuf>) -> Self {
        self.executable = Some(executable.into().to_string_lossy().into_owned());
        self
    }

    /// Sets whether code is kept to computation. The default is no.
    ///
    /// In safe mode, code imports only `collections`, `datetime`, `functools`, `itertools`,
    /// `json`, `math`, `random`, `re` and `statistics`, and has no `open`, `eval`, `exec`,
    /// `compile`, `input`, `help` or `breakpoint`. A call can set neither `env` nor another
    /// interpreter. That stops mistakes. Determined code gets round it, as by `random._os`, so the
    /// real boundary is the policy's sandbox.
    pub fn with_safe_mode(mut self, safe_mode: bool) -> Self {
        self.safe_mode = safe_mode;
        self
    }
}

impl ToolGroup for PythonGroup {
    fn into_tools(self) -> Vec<AnyTool> {
        let executable = self.executable.unwrap_or_else(|| default_executable().into());
        let policy = self.policy.admitting_interpreter(&executable);
        let rules = match self.safe_mode {
            true => {
                format!("There are no files, and only these modules: {}.", SAFE_MODULES.join(", "))
            }
            false => policy.summary(),
        };
        let python = Python { policy: policy.clone(), executable, safe_mode: self.safe_mode };
        fit_to_policy(python, &policy, &rules)
    }
}

fn default_executable() -> &'static str {
    // On Windows, `python3` is often only a link to the app store.
    let names = if cfg!(windows) { ["python", "python3"] } else { ["python3", "python"] };
    names.into_iter().find(|name| find_program(name).is_some()).unwrap_or(names[0])
}

struct Python {
    policy: ShellPolicy,
    executable: String,
    safe_mode: bool,
}

#[tool_group(prefix = "python")]
impl Python {
    /// Run Python code in a new process and return its output and exit code. Print what you want
    /// to see; a lone expression prints its value.
    #[tool]
    async fn run(
        &self,
        context: &ToolContext,
        /// The source code.
        code: String,
        /// Another interpreter, such as a virtual environment's.
        python_executable: Option<String>,
        #[arg(flatten)] options: RunOptions,
    ) -> Result<ToolOutput, ToolError> {
        let executable = python_executable.as_ref().filter(|it| !it.is_empty());
        let executable = executable.unwrap_or(&self.executable);
        let sets_env = options.env.as_ref().is_some_and(|env| !env.is_empty());
        if self.safe_mode && (sets_env || *executable != self.executable) {
            return Err(invalid("Safe mode takes neither `python_executable` nor `env`."));
        }
        let invocation =
            Invocation { source: Some(code.clone()), ..Invocation::argv(self.argv(executable)) };
        let execution = run_under_policy(&self.policy, options.apply(invocation)?, context).await?;
        ToolOutput::json(&Report::new(executable, &execution).with_code(&code))
    }

    fn argv(&self, executable: &str) -> Vec<String> {
        let mut argv = vec![executable, "-u", "-X", "utf8"];
        if self.safe_mode {
            // Isolated mode keeps a `json.py` in the workdir from standing in for the real one.
            argv.extend(["-I", "-c", BOOTSTRAP]);
            argv.extend(SAFE_MODULES);
        } else {
            argv.extend(["-c", BOOTSTRAP]);
        }
        argv.into_iter().map(Into::into).collect()
    }
}
