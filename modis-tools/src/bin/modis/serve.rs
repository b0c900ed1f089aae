//! `modis serve`: MCP on stdio or over HTTP and, given a model, an A2A agent on the same port.

mod log;

use std::convert::Infallible;
use std::process::ExitCode;
use std::time::Duration;

use modis_tools::a2a::A2aServer;
use modis_tools::mcp::McpServer;
use modis_tools::server::Access;
use modis_tools::store::{TaskStore, home};
use modis_tools::toolkit::Toolkit;

use self::log::Log;
use crate::model::ModelArgs;
use crate::{Outcome, terminal};

/// A variable, not a flag, so that the token is not in the list of processes.
const TOKEN_VARIABLE: &str = "MODIS_TOKEN";
const STORE_VARIABLE: &str = "MODIS_STORE";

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
    /// Where the agent keeps its tasks: a SQLite file or a postgres:// URL. A URL with a password goes in MODIS_STORE [default: MODIS_STORE, or a file in your state folder]
    #[arg(long, value_name = "FILE|URL")]
    store: Option<String>,
    /// Delete tasks this long after they have ended, such as 12h or 30d [default: keep them for ever]
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "model")]
    retention: Option<Duration>,
    /// List only tools.search, tools.call and the pinned tools, so that a client's model searches for the rest
    #[arg(long)]
    pub(crate) search_only: bool,
    /// The name that clients see, and that the agent's tasks are stored under
    #[arg(long, default_value = "modis")]
    name: String,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) async fn run(args: Args, toolkit: &Toolkit) -> Outcome {
    // Not left to clap, whose error would quote the URL.
    if args.store.as_deref().is_some_and(home::has_password) {
        return Err(format!(
            "--store holds a password, which any process can read in the list of processes: \
             put the URL in {STORE_VARIABLE}, or the password in PGPASSWORD"
        )
        .into());
    }
    let named_store = args.store.clone().or_else(|| std::env::var(STORE_VARIABLE).ok());
    let (log, mut registry) = (Log::start(), toolkit.registry().clone());
    log.calls_of(&mut registry);
    let mcp = McpServer::new(registry.clone()).with_name(&args.name);
    // Prompts and resources must be no way round a guard on the tools that read skills.
    let is_open = |name| {
        registry.get(name).is_some_and(|it| !modis_tools::Tool::definition(it).requires_approval())
    };
    let skills =
        toolkit.skills().filter(|_| is_open("skills.read") && is_open("skills.read_resource"));
    let mcp = skills.into_iter().fold(mcp, McpServer::with_skills);
    let mcp = mcp.with_instructions(toolkit.system_prompt()).with_offered_only(args.search_only);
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
            if named_store.is_some() {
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
            let home;
            let store = match named_store.filter(|location| !location.is_empty()) {
                Some(location) => TaskStore::open(&location).await?,
                None => {
                    home = home::open(toolkit.root(), &args.name).await?;
                    home.notes.iter().for_each(terminal::note);
                    home.store.clone()
                }
            };
            let client = crate::model::following(client, toolkit.mcp());
            let agent = A2aServer::new(client, registry).with_name(&args.name);
            let agent = args.retention.into_iter().fold(agent, A2aServer::with_retention);
            let agent = agent.on_task(move |task| log.task(task));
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

fn duration(text: &str) -> Result<Duration, &'static str> {
    let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400)];
    let seconds = units.into_iter().find_map(|(unit, seconds)| {
        text.strip_suffix(unit)?
            .parse::<u64>()
            .ok()
            .filter(|count| *count > 0)?
            .checked_mul(seconds)
    });
    seconds
        .map(Duration::from_secs)
        .ok_or("give a whole number above 0 and s, m, h or d, such as 30d")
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
