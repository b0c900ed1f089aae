//! The `modis` command: the library's tools for hosts in other languages, and for trying them out.
//!
//! `sources` (with `policy`) turns the flags into a toolkit, and `model` into a client. Each subcommand has a file of
//! its own. `terminal` writes notes for the person, and `answers` asks them. Only what was asked for
//! goes to stdout.

mod answers;
mod ask;
mod call;
mod exec;
mod list;
mod login;
mod model;
mod serve;
mod skills;
mod sources;
mod terminal;

use std::error::Error;
use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use self::sources::Sources;

/// How a subcommand ends. An error is shown on stderr, and exits with 2.
type Outcome = Result<ExitCode, Box<dyn Error>>;

/// Tools for language models: list them, call them, serve them, or let a model use them.
#[derive(Parser)]
#[command(name = "modis", version)]
enum Command {
    #[command(flatten)]
    WithTools(Box<ToolCommand>),
    /// Show the skills in a folder, with what was skipped and why
    Skills(skills::Args),
}

#[derive(Subcommand)]
enum ToolCommand {
    /// Show the tools
    List(WithSources<list::Args>),
    /// Call one tool and print its content; exit with 1 if it fails
    Call(WithSources<call::Args>),
    /// Read calls from stdin and write their results to stdout, as JSON Lines
    Exec(WithSources<exec::Args>),
    /// Let a model use the tools to answer a prompt
    Ask(WithSources<ask::Args>),
    /// Serve the tools over MCP and, given a model, as an A2A agent
    Serve(WithSources<serve::Args>),
    /// Sign in to an MCP server that uses OAuth
    Login(login::Args),
    /// Sign out of an MCP server, and remove its tokens
    Logout(login::Args),
}

#[derive(clap::Args)]
#[group(skip)]
struct WithSources<A: clap::Args> {
    #[command(flatten)]
    own: A,
    #[command(flatten)]
    sources: Sources,
}

impl<A: clap::Args> WithSources<A> {
    /// Builds the toolkit, runs the subcommand on it, and shuts it down.
    async fn run(
        self,
        subcommand: impl AsyncFnOnce(A, &modis_tools::toolkit::Toolkit) -> Outcome,
    ) -> Outcome {
        let toolkit = self.sources.into_builder()?.build().await?;
        toolkit
            .warnings()
            .iter()
            .for_each(|warning| terminal::note(format_args!("warning: {warning}")));
        let outcome = subcommand(self.own, &toolkit).await;
        toolkit.shutdown().await;
        outcome
    }
}

fn run(command: Command) -> Outcome {
    let command = match command {
        Command::Skills(args) => return skills::run(args),
        Command::WithTools(command) => *command,
    };
    modis_tools::store::home::keep_private();
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        match command {
            ToolCommand::List(args) => args.run(list::run).await,
            ToolCommand::Call(args) => args.run(call::run).await,
            ToolCommand::Exec(args) => args.run(exec::run).await,
            ToolCommand::Ask(args) => args.run(ask::run).await,
            ToolCommand::Serve(mut args) => {
                args.sources.max_tools =
                    args.sources.max_tools.or(args.own.search_only.then_some(0));
                args.run(serve::run).await
            }
            ToolCommand::Login(args) => login::login(args).await,
            ToolCommand::Logout(args) => login::logout(args).await,
        }
    });
    // A thread may be waiting on stdin, which would never let the runtime end.
    runtime.shutdown_timeout(std::time::Duration::from_millis(200));
    outcome
}

fn main() -> ExitCode {
    modis_tools::builtins::enable_scripts();

    // Our own events only: other crates' may quote what was sent.
    let level = std::env::var("MODIS_LOG").ok().and_then(|level| level.parse().ok());
    let ours = Targets::new().with_target("modis_tools", level.unwrap_or(LevelFilter::ERROR));
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(io::stderr))
        .with(ours)
        .init();

    run(Command::parse()).unwrap_or_else(|error| {
        // As in `modis list | head`: the reader has what it wanted.
        if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        terminal::note(format_args!("error: {error}"));
        ExitCode::from(2)
    })
}
