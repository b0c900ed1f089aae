//! `modis ask`: one prompt, through the agent loop.
//!
//! `input` reads the files that it is given, and `display` shows the run as it goes.

mod display;
mod input;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use modis_tools::agent::{Budget, Client, Limit, Run, RunError, Status};
use modis_tools::toolkit::Toolkit;
use modis_tools::{Request, Session, ToolRegistry, ToolResult};
use serde_json::{Value, json};

use self::display::Display;
use crate::model::ModelArgs;
use crate::terminal::{self, INTERRUPTED};
use crate::{Outcome, answers};

const PENDING: u8 = 3;
const INCOMPLETE: u8 = 4;

#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    /// What to ask, or - to read that from stdin
    #[arg(requires = "model")]
    prompt: String,
    /// An image, a PDF or a text file to go with the prompt, or - for stdin; may be repeated
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// A JSON Schema, or a file with one. The answer is then JSON that fits it
    #[arg(long, value_name = "SCHEMA")]
    output_schema: Option<String>,
    /// The most requests to the model [default: 30]
    #[arg(long, value_name = "N")]
    max_turns: Option<u64>,
    /// Print the whole run as one JSON object, instead of the answer
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) async fn run(args: Args, toolkit: &Toolkit) -> Outcome {
    let registry = toolkit.registry();
    let client = args.model.client(toolkit)?.ok_or("name a model with --model")?;
    let budget = args.max_turns.into_iter().fold(Budget::new(), Budget::with_max_turns);
    let mut client = client.with_budget(budget);
    let piped = args.attach.iter().filter(|path| path.as_os_str() == "-").count();
    if piped + usize::from(args.prompt == "-") > 1 {
        return Err(
            "stdin can be read only once, so give - to the prompt or to one --attach".into()
        );
    }
    if let Some(schema) = &args.output_schema {
        client = client.with_output_schema(input::schema(schema)?)?;
    }
    let files =
        args.attach.iter().map(|path| input::attachment(path)).collect::<Result<Vec<_>, _>>()?;
    let prompt = input::prompt(args.prompt)?;

    let session = registry.session().child();
    terminal::cancel_on_interrupt(&session)?;
    let is_typed = args.output_schema.is_some();
    let display = Arc::new(Display::new(!args.json && !is_typed, session.clone()));
    let run = files.into_iter().fold(Run::new(prompt), Run::with_file);
    let outcome = converse(&client, run, registry, &session, &display).await;

    let run = outcome.as_ref().unwrap_or_else(|error| error.run());
    let output = run.output::<Value>().ok().filter(|_| is_typed);
    if args.json {
        let mut summary = summary(run, outcome.as_ref().err());
        if is_typed {
            summary["output"] = output.into();
        }
        display.print(&format!("{summary}\n"));
    } else if let Some(output) = output {
        display.print(&format!("{output}\n"));
    }
    match display.finish() {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(ExitCode::SUCCESS),
        written => written.map_err(|error| format!("cannot write the answer: {error}"))?,
    }
    Ok(match outcome {
        Ok(run) => conclude(&run, &display),
        Err(error) => {
            terminal::note(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    })
}

/// Runs until the run ends, or waits for an answer that stdin does not have.
async fn converse(
    client: &Client,
    mut run: Run,
    registry: &ToolRegistry,
    session: &Session,
    display: &Arc<Display>,
) -> Result<Run, RunError> {
    loop {
        let listener = display.clone();
        let shows_text = display.shows_text;
        let ask =
            client.resume(run, registry).with_session(session).with_text_seen(move || shows_text);
        run = ask.on_event(move |event| listener.show(event)).await?;
        let Some(request) = run.requests().into_iter().next() else { return Ok(run) };
        let answer = tokio::select! {
            answer = answers::ask(request.clone()) => answer,
            () = session.cancelled() => continue,
        };
        if answer.is_none_or(|answer| run.answer(request.id(), answer).is_err()) {
            return Ok(run);
        }
    }
}

/// Says why a run has no answer, and gives the exit code.
fn conclude(run: &Run, display: &Display) -> ExitCode {
    let (code, why) = match run.status() {
        Status::Done => return ExitCode::SUCCESS,
        Status::Pending => (PENDING, "stdin ended before the request was answered".to_owned()),
        Status::Incomplete(Limit::Output) => {
            let reason = run.stop_reason().unwrap_or("no reason given");
            let explanation =
                run.stop_details().and_then(|details| details["explanation"].as_str());
            let explanation = explanation.map(|text| format!(": {text}")).unwrap_or_default();
            (INCOMPLETE, format!("the provider cut the answer off ({reason}){explanation}"))
        }
        Status::Incomplete(limit) => (INCOMPLETE, format!("the run reached {limit}")),
        _ => (INTERRUPTED, "the run was cancelled".to_owned()),
    };
    display.note(&format!("stopped: {why}"));
    ExitCode::from(code)
}

fn summary(run: &Run, error: Option<&RunError>) -> Value {
    let (status, limit) = match run.status() {
        _ if error.is_some() => (json!("failed"), None),
        Status::Incomplete(limit) => (json!("incomplete"), Some(limit)),
        status => (json!(status), None),
    };
    let call = |result: &ToolResult| json!({"call": result.call(), "result": result});
    let request = |request: &Request| {
        let (kind, prompt) = (request.kind(), request.prompt());
        json!({"kind": kind, "prompt": prompt, "url": request.url(), "data": request.data()})
    };
    json!({
        "status": status,
        "limit": limit,
        "error": error.map(ToString::to_string),
        "text": run.text(),
        "stopReason": run.stop_reason(),
        "turns": run.turns(),
        "usage": run.usage(),
        "calls": run.results().iter().map(call).collect::<Value>(),
        "requests": run.requests().iter().map(request).collect::<Value>(),
        "messages": run.messages(),
    })
}
