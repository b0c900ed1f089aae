//! `modis serve`: MCP on stdio or over HTTP and, given a model, an A2A agent on the same port.

use std::convert::Infallible;
use std::process::ExitCode;

use modis_tools::a2a::A2aServer;
use modis_tools::mcp::McpServer;
use modis_tools::server::Access;
use modis_tools::store::TaskStore;
use modis_tools::toolkit::Toolkit;

use crate::model::ModelArgs;
use crate::{Outcome, terminal};

/// A variable, not a flag, so that the token is not in the list of processes.
const TOKEN_VARIABLE: &str = "MODIS_TOKEN";

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_arg("model", |model| model.requires("listen")))]
pub(crate) struct Args {
    /// Serve HTTP at this address, such as 127.0.0.1:8000, instead of stdio. Callers need the bearer token in MODIS_TOKEN, if it is set
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<String>,
    /// Listen beyond loopback without a token
    #[arg(long, requires = "listen")]
    allow_anonymous: bool,
    /// A name that callers may use for this server, besides localhost and its IP addresses
    #[arg(long, value_name = "HOST", requires = "listen")]
    server_name: Vec<String>,
    /// A web origin whose pages may call this server
    #[arg(long, value_name = "ORIGIN", requires = "listen")]
    allow_origin: Vec<String>,
    /// Where the agent keeps its tasks: a SQLite file or a postgres:// URL [default: modis-tasks.db]
    #[arg(long, value_name = "FILE|URL", env = "MODIS_STORE", hide_env_values = true)]
    store: Option<String>,
    /// The name that clients see
    #[arg(long, default_value = "modis")]
    name: String,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) async fn run(args: Args, toolkit: &Toolkit) -> Outcome {
    let mcp = McpServer::new(toolkit.registry().clone()).with_name(&args.name);
    let mcp = mcp.with_instructions(toolkit.system_prompt());
    match (&args.listen, args.model.client(toolkit)?) {
        (None, _) => {
            let session = toolkit.registry().session();
            terminal::cancel_on_interrupt(session)?;
            tokio::select! {
                served = mcp.serve_stdio() => served?,
                () = session.cancelled() => return Ok(terminal::INTERRUPTED.into()),
            }
        }
        (Some(address), None) => {
            if args.store.is_some() {
                terminal::note(
                    "warning: without --model there is no agent, so the store is not used",
                );
            }
            let server = mcp.serve_http(address, &args.access()).await?;
            terminal::note(format_args!("MCP at {}/mcp", server.url()));
            server.run_until_interrupted().await;
        }
        (Some(address), Some(client)) => {
            let access = args.access();
            let store = TaskStore::open(args.store.as_deref().unwrap_or("modis-tasks.db")).await?;
            let agent = A2aServer::new(client, toolkit.registry().clone()).with_name(&args.name);
            let agent = toolkit.skills().into_iter().fold(agent, A2aServer::with_skills);
            let agent = agent.with_store(store).with_routes(mcp.router(&access));
            let server = agent.serve(address, &access).await?;
            terminal::note(format_args!("MCP at {0}/mcp, A2A at {0}/a2a", server.url()));
            server.run_until_interrupted().await;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A port alone is one on loopback.
fn address(text: &str) -> Result<String, Infallible> {
    Ok(text.parse::<u16>().map_or(text.to_owned(), |port| format!("127.0.0.1:{port}")))
}

impl Args {
    fn access(&self) -> Access {
        let token = std::env::var(TOKEN_VARIABLE).ok();
        let access = token.into_iter().fold(Access::new(), Access::with_token);
        let access = self.server_name.iter().fold(access, Access::allow_host);
        let access = self.allow_origin.iter().fold(access, Access::allow_origin);
        if self.allow_anonymous { access.allow_anonymous() } else { access }
    }
}
