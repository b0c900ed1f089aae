//! `modis call`: one call, from the command line.

use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;

use modis_tools::toolkit::Toolkit;
use modis_tools::{ToolCall, ToolResult};

use crate::exec::MAX_LINE_BYTES;
use crate::{Outcome, answers, terminal};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    /// The tool
    name: String,
    /// Its arguments as a JSON object, or - to read them from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// Print the whole result, with its images, files and metadata
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(args: Args, toolkit: &Toolkit) -> Outcome {
    let arguments = match args.arguments.as_str() {
        "-" => io::read_to_string(io::stdin().take(MAX_LINE_BYTES))?,
        _ => args.arguments,
    };
    let (call, registry) = (ToolCall::new("call_1", args.name, arguments), toolkit.registry());
    let session = registry.session();
    terminal::cancel_on_interrupt(session)?;
    session.on_progress(|_, progress| terminal::note(terminal::how_far(progress)));

    let mut result = registry.execute_tool_call(&call).await;
    while let Some(pending) = result.pending() {
        if !io::stdin().is_terminal() {
            answers::show(pending.request());
            terminal::note(
                "There is no terminal to answer at. `modis exec` takes answers as JSON.",
            );
            break;
        }
        let answer = tokio::select! {
            answer = answers::ask(pending.request().clone()) => answer,
            () = session.cancelled() => None,
        };
        let Some(answer) = answer else { break };
        result = registry.resume(pending, answer).await;
    }
    print(&result, args.json)?;
    let code =
        if session.is_cancelled() { terminal::INTERRUPTED } else { u8::from(!result.is_ok()) };
    Ok(ExitCode::from(code))
}

fn print(result: &ToolResult, as_json: bool) -> io::Result<()> {
    let (mut out, content) = (io::stdout(), result.content());
    if as_json {
        return writeln!(out, "{}", serde_json::to_string_pretty(result)?);
    }
    let shown = if out.is_terminal() { terminal::printable(content) } else { content.to_owned() };
    writeln!(out, "{}", shown.strip_suffix('\n').unwrap_or(&shown))?;
    for part in result.parts() {
        terminal::note(format_args!("There is also {}; --json prints it.", part.mime_type()));
    }
    Ok(())
}
