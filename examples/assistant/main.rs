//! A command-line assistant that exits when it needs approval, and carries on in a later process.
//!
//! It has a notebook, the coding tools, a skill and an MCP server's tool, and talks to any
//! OpenAI-compatible server. The key, if one is needed, comes from `OPENAI_API_KEY`.
//!
//! ```sh
//! export OPENAI_BASE_URL=http://127.0.0.1:11434 ASSISTANT_MODEL=qwen3
//! alias assistant='cargo run -q --features assistant --bin assistant --'
//! assistant ask "Note that the release is out."
//! assistant ask "Clear my notes."   # prints a request's id, and exits with 3
//! assistant approve ID              # or: assistant decline ID "Keep them."
//! ```

mod notebook;
mod store;
mod text_server;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::{Parser, Subcommand};
use modis_tools::Answer;
use modis_tools::agent::{Client, Event, Provider, Run, Status};
use modis_tools::mcp::{McpConfig, ServerConfig};
use modis_tools::toolkit::{Builtin, PolicyName, Toolkit};

use crate::notebook::Notebook;
use crate::store::Store;

/// An assistant whose conversation outlives the process.
#[derive(Parser)]
struct Options {
    /// The model's name.
    #[arg(long, env = "ASSISTANT_MODEL", default_value = "gpt-6.1-sol")]
    model: String,
    /// An OpenAI-compatible server.
    #[arg(long, env = "OPENAI_BASE_URL", default_value = "https://api.openai.com")]
    base_url: String,
    /// Holds `state.json`, and the `workspace` folder in which the model works.
    #[arg(long, env = "ASSISTANT_DIR", default_value = ".assistant")]
    dir: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start the conversation or continue it. Calls that wait for approval are given up.
    Ask { prompt: String },
    /// Let a waiting call run.
    Approve { id: String },
    /// Refuse a waiting call. The model is told the reason.
    Decline { id: String, reason: Option<String> },
    /// Go on after a failure or a crash, or show again what is waiting.
    Resume,
    /// Serve the text tools over MCP on stdio. The assistant starts this itself.
    Serve,
}

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let options = Options::parse();
    if let Command::Serve = options.command {
        text_server::serve().await?;
        return Ok(ExitCode::SUCCESS);
    }

    let store = Store::open(&options.dir)?;
    let run = next_run(options.command, store.load()?)?;

    // A stored run holds neither tools nor a model, so every process sets up the same ones.
    let toolkit = toolkit(&options.dir).await?;
    let provider = Provider::for_model(options.model).with_base_url(options.base_url);
    let client = Client::new(provider)
        .with_system_prompt("You are a concise assistant with a notebook and a workspace.")
        .with_system_prompt(toolkit.system_prompt());

    // With a checkpoint at each step, a crash cannot make an approved call run twice.
    let outcome = client
        .resume(run, toolkit.registry())
        .on_event(show)
        .on_checkpoint(move |run| std::future::ready(store.save(&run)))
        .await;
    toolkit.shutdown().await;
    Ok(report(&outcome.context("the run stopped; `resume` tries again")?))
}

/// Applies the command to the stored conversation.
fn next_run(command: Command, stored: Option<Run>) -> Result<Run> {
    let Some(mut run) = stored else {
        let Command::Ask { prompt } = command else {
            bail!("there is no conversation yet; start one with `ask`");
        };
        return Ok(Run::new(prompt));
    };
    match command {
        Command::Ask { prompt } => run = run.follow_up(prompt),
        Command::Approve { id } => run.answer(&id, Answer::accept())?,
        Command::Decline { id, reason: None } => run.answer(&id, Answer::decline())?,
        Command::Decline { id, reason: Some(reason) } => {
            run.answer(&id, Answer::decline().with_data(reason))?;
        }
        Command::Resume | Command::Serve => {}
    }
    Ok(run)
}

/// Gathers the tools. With no `wait_for` handler, a call that needs approval ends the run.
async fn toolkit(dir: &Path) -> Result<Toolkit> {
    // The state file stays outside the root, or the model could write its own approvals.
    let root = dir.join("workspace");
    std::fs::create_dir_all(&root)?;

    let text_server = ServerConfig::stdio(std::env::current_exe()?).with_args(["serve"]);

    let toolkit = Toolkit::builder()
        .with_group(Notebook)
        .with_builtins([Builtin::Coding]) // Includes `webfetch`, which reads public pages.
        .with_root(root)
        .with_policy_name(PolicyName::Workspace)
        .with_skill_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assistant/skills"))
        .with_mcp(McpConfig::new().with_server("text", text_server))
        .require_approval("bash")
        .disable("question") // The model can ask in its reply, and `ask` answers it.
        .build()
        .await?;
    // A server or a skill that fails to load is a warning, and the other tools still work.
    for warning in toolkit.warnings() {
        eprintln!("warning: {warning}");
    }
    Ok(toolkit)
}

/// Streams the model's text to stdout, and its calls to stderr.
fn show(event: Event) {
    match event {
        Event::Text(text) => {
            print!("{text}");
            let _ = std::io::stdout().flush();
        }
        Event::CallStarted(call) => eprintln!("> {}", call.name()),
        _ => {}
    }
}

/// Says how the run ended. The exit codes are those of `modis ask`.
fn report(run: &Run) -> ExitCode {
    println!();
    match run.status() {
        Status::Done => ExitCode::SUCCESS,
        Status::Pending => {
            for request in run.requests() {
                println!("{request}");
                println!("Answer with `approve` or `decline` and the id: {}", request.id());
            }
            ExitCode::from(3)
        }
        status => {
            eprintln!("the run ended early: {status}");
            ExitCode::from(4)
        }
    }
}
