//! `script.run`: JavaScript that calls the other tools of its registry.
//!
//! `run` takes a script to its end or to a question, and keeps a `journal` from which it can go on.
//! The script itself is in another process: `worker` is our end of that, `engine` with `prelude.js`
//! the other, and `messages` what passes between them. `calls` schedules what the script asks for,
//! and `declarations` tells the model the types.

mod calls;
mod declarations;
mod engine;
mod journal;
mod messages;
mod run;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

#[cfg(feature = "tool_search")]
pub(crate) use self::declarations::declaration;
pub use self::engine::enable_scripts;
use crate::call::data::Reach;
use crate::{AnyTool, ErrorKind, ToolContext, ToolError, ToolGroup, ToolOutput, tool, tool_group};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// The group with `script.run`, which runs JavaScript that calls the registry's other tools.
///
/// Each of a script's calls takes the path of a model's own, and one that needs an answer suspends
/// the script. The program must call [`enable_scripts`] first.
///
/// A call's id is the script's followed by a number, as in `call_1.3`. A wrapper that retries failed
/// calls should leave `script.run` out, since that would repeat the script's earlier calls.
///
/// ```no_run
/// use modis_tools::ToolRegistry;
/// use modis_tools::builtins::{enable_scripts, script_group};
///
/// enable_scripts();
/// let mut registry = ToolRegistry::new();
/// registry.include(script_group().with_max_calls(500))?;
/// # Ok::<(), modis_tools::RegistryError>(())
/// ```
pub fn script_group() -> ScriptGroup {
    ScriptGroup {
        worker: None,
        max_timeout: Duration::from_secs(300),
        max_memory_bytes: 256 << 20,
        max_calls: 10_000,
    }
}

/// What [`script_group`] returns.
#[derive(Clone, Debug)]
#[must_use]
pub struct ScriptGroup {
    worker: Option<PathBuf>,
    max_timeout: Duration,
    max_memory_bytes: usize,
    max_calls: usize,
}

impl ScriptGroup {
    /// Sets the program that runs the scripts, for a host whose `main` is not its own, such as a
    /// test. Any that calls [`enable_scripts`] of this release will do, and `modis` is one. The
    /// default is the host's own program.
    pub fn with_worker(mut self, program: impl Into<PathBuf>) -> Self {
        self.worker = Some(program.into());
        self
    }

    /// Sets the longest that a script may compute, whatever its call asks for. Time spent waiting
    /// for a tool or a person does not count. The default is five minutes.
    pub fn with_max_timeout(mut self, timeout: Duration) -> Self {
        self.max_timeout = timeout;
        self
    }

    /// Sets the most memory of a script; past it, the script gets an error. The default is 256 MiB,
    /// the least 1 MiB.
    pub fn with_max_memory_bytes(mut self, bytes: u64) -> Self {
        self.max_memory_bytes = bytes.max(1 << 20).try_into().unwrap_or(usize::MAX);
        self
    }

    /// Sets how many calls a script may make; one more ends it. The default is 10,000.
    pub fn with_max_calls(mut self, calls: usize) -> Self {
        self.max_calls = calls;
        self
    }
}

impl ToolGroup for ScriptGroup {
    fn into_tools(self) -> Vec<AnyTool> {
        // A script's own time has a limit, and so has each of its calls.
        let prepare = |tool: AnyTool| {
            let tool = tool.with_timeout(Duration::MAX).with_reach(Reach::Calls);
            tool.with(|definition| definition.with_appendix(declarations::appendix))
        };
        Arc::new(Scripts(self)).into_tools().into_iter().map(prepare).collect()
    }
}

struct Scripts(ScriptGroup);

#[tool_group(prefix = "script")]
impl Scripts {
    /// Run JavaScript that calls the other tools, to loop over, combine or filter their results
    /// without reading them. You see only what it returns or passes to `console.log`.
    /// `await tools.name({…})` gives a tool's result as a value, or throws an error with a `kind`.
    /// A result of type `any` may be text. If you expect JSON, pass it through `JSON.parse`.
    /// There are no imports, timers, files or network, and nothing is kept between scripts.
    #[tool]
    async fn run(
        &self,
        context: &ToolContext,
        /// The body of an async function, without type annotations.
        code: String,
        /// Seconds that it may compute, not counting waits for tools. Default: 30.
        timeout_seconds: Option<f64>,
    ) -> Result<ToolOutput, ToolError> {
        let timeout = match timeout_seconds {
            None => DEFAULT_TIMEOUT,
            Some(..=0.0) => {
                let message = "`timeout_seconds` must be more than 0.";
                return Err(ToolError::new(ErrorKind::InvalidArguments, message));
            }
            Some(seconds) => Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
        };
        run::run(&self.0, &code, timeout.min(self.0.max_timeout), context).await
    }
}

fn past_limit(limit: String) -> ToolError {
    let message = format!("The script was stopped at the limit of {limit}.");
    ToolError::new(ErrorKind::custom("limit_exceeded"), message)
}
