//! `modis login` and `modis logout`: a person's sign-in to an MCP server.

use std::error::Error;
use std::io;
use std::process::{Command, ExitCode, Stdio};

use modis_tools::mcp::McpConfig;
use modis_tools::{Answer, Request};

use crate::sources::Sources;
use crate::{Outcome, terminal};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    /// The server's name in the config
    server: String,
    #[command(flatten)]
    sources: Sources,
}

pub(crate) async fn login(args: Args) -> Outcome {
    servers(args.sources)?.sign_in(&args.server, ask).await?;
    terminal::note(format_args!("Signed in to `{}`.", args.server));
    Ok(ExitCode::SUCCESS)
}

pub(crate) async fn logout(args: Args) -> Outcome {
    let outcome = match servers(args.sources)?.sign_out(&args.server).await? {
        true => "Signed out of",
        false => "Nobody was signed in to",
    };
    terminal::note(format_args!("{outcome} `{}`.", args.server));
    Ok(ExitCode::SUCCESS)
}

fn servers(sources: Sources) -> Result<McpConfig, Box<dyn Error>> {
    let servers = Some(sources.into_builder()?.mcp_config()?).filter(|it| !it.names().is_empty());
    Ok(servers.ok_or("name the file that has this server, with --mcp-config or --config")?)
}

/// Completes when an address is pasted, or stdin ends. The browser's own return needs neither.
async fn ask(request: Request) -> Answer {
    let url = request.url().unwrap_or_default();
    terminal::note(format_args!("{} Open this address:\n\n{url}\n", request.prompt()));
    terminal::note(
        "If your browser is on another machine, paste the address that it ends at here.",
    );
    open_browser(url);

    let (sender, pasted) = tokio::sync::oneshot::channel();
    // Not on the runtime's pool, which would wait for this read at the end.
    std::thread::spawn(|| {
        sender.send(io::stdin().lines().map_while(Result::ok).find(|line| line.contains('?')))
    });
    pasted.await.ok().flatten().into_iter().fold(Answer::accept(), Answer::with_data)
}

/// The address has been printed, so a machine without a browser is no error.
fn open_browser(url: &str) {
    let chosen = std::env::var("BROWSER").ok().filter(|program| !program.is_empty());
    let (program, first) = match (chosen.as_deref(), std::env::consts::OS) {
        (Some(program), _) => (program, None),
        (None, "macos") => ("open", None),
        (None, "windows") => ("rundll32", Some("url.dll,FileProtocolHandler")),
        (None, _) => ("xdg-open", None),
    };
    let mut browser = Command::new(program);
    browser.args(first).arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    _ = browser.spawn();
}
