//! The worker's side: a process that runs one script on QuickJS, and knows only its two pipes.

use std::cell::Cell;
use std::io::{self, BufRead, Write};
use std::process::exit;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use rquickjs::context::EvalOptions;
use rquickjs::{Context, Ctx, Function, Object, Persistent, Promise, Runtime, Value};
use serde::de::DeserializeOwned;

use super::messages::{Delivery, GREETING, Report, Start, WORKER_FLAG, to_line};

const PRELUDE: &str = include_str!("prelude.js");
const MAX_STACK_BYTES: usize = 8 << 20;

/// Whether this program, started as a worker, would be one.
pub(super) static IS_OWN_WORKER: AtomicBool = AtomicBool::new(false);

/// Lets this program run [scripts](super::script_group). Call it first thing in `main`.
///
/// Each script runs in a new process of this same program, so that it can be stopped at any point
/// and cannot crash the host. In such a process this function runs the script and exits; in any
/// other it returns at once.
pub fn enable_scripts() {
    if !std::env::args_os().skip(1).eq([WORKER_FLAG]) {
        return IS_OWN_WORKER.store(true, Ordering::Relaxed);
    }
    // The engine measures its own stack, but not that of the code which it calls.
    let thread = std::thread::Builder::new().stack_size(2 * MAX_STACK_BYTES).spawn(work);
    let _ = thread.map(std::thread::JoinHandle::join);
    exit(1);
}

fn work() -> rquickjs::Result<()> {
    write(GREETING.as_bytes());
    give_up_access();
    let start: Start = receive();
    let runtime = Runtime::new()?;
    runtime.set_max_stack_size(MAX_STACK_BYTES);
    let context = Context::full(&runtime)?;
    let calls = Rc::new(Cell::new(0));
    let (driver, track) = context.with(|ctx| {
        let driver = prepare(&ctx, &start, calls.clone())?;
        let track: Function = driver.get("track")?;
        rquickjs::Result::Ok((Persistent::save(&ctx, driver), Persistent::save(&ctx, track)))
    })?;
    runtime.set_host_promise_rejection_tracker(Some(Box::new(
        move |ctx, promise, reason, is_handled| {
            let track = track.clone().restore(&ctx);
            // This fails only where the stack or the memory is at its end.
            if track.and_then(|track| track.call::<_, ()>((promise, reason, is_handled))).is_err() {
                ctx.catch();
            }
        },
    )));
    runtime.set_memory_limit(start.max_memory_bytes);

    context.with(|ctx| {
        let driver = driver.restore(&ctx)?;
        let last = run(&ctx, &driver, &start.code, &calls).unwrap_or_else(|_| {
            let thrown = ctx.catch();
            let described = driver.get::<_, Function>("describe").and_then(|describe| {
                describe.call::<_, rquickjs::String>((thrown,))?.to_string_lossy()
            });
            Report::Failed(described.unwrap_or_else(|_| "The script failed: out of memory".into()))
        });
        send(&last);
        // The system frees everything faster than the engine would.
        exit(0)
    })
}

/// Evaluates the prelude. `calls` counts those that have no result yet.
fn prepare<'js>(
    ctx: &Ctx<'js>,
    start: &Start,
    calls: Rc<Cell<usize>>,
) -> rquickjs::Result<Object<'js>> {
    let call = move |tool: rquickjs::String<'js>, arguments: String| {
        send(&Report::Call { tool: tool.to_string_lossy()?, arguments });
        calls.set(calls.get() + 1);
        rquickjs::Result::Ok(())
    };
    let log = |line: rquickjs::String<'js>| line.to_string_lossy().map(|it| send(&Report::Log(it)));
    ctx.eval::<Function, _>(PRELUDE)?.call((
        Function::new(ctx.clone(), call)?,
        Function::new(ctx.clone(), log)?,
        start.code.as_str(),
        start.tools.clone(),
        start.seed.to_vec(),
        start.time as f64,
    ))
}

/// Runs the script to its end. After each result it goes as far as it can before it gets the next,
/// so that the order of the results decides all that it does.
fn run<'js>(
    ctx: &Ctx<'js>,
    driver: &Object<'js>,
    code: &str,
    calls: &Cell<usize>,
) -> rquickjs::Result<Report> {
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some("script".into()));
    let script: Value =
        ctx.eval_with_options(format!("(async function () {{{code}\n}})"), options)?;
    let running: Promise = driver.get::<_, Function>("start")?.call((script,))?;
    let (settle, outcome): (Function, Function) = (driver.get("settle")?, driver.get("outcome")?);
    loop {
        if let Err(error) = ctx.drain_jobs() {
            return Err(ctx.throw(error.into_value(ctx)?));
        }
        if let Some(Err(error)) = running.result::<()>() {
            return Err(error);
        }
        if calls.get() == 0 {
            return outcome.call(()).map(Report::Returned);
        }
        send(&Report::Waiting);
        let Delivery { call, time, text, error } = receive();
        calls.set(calls.get() - 1);
        settle.call::<_, ()>((call, time as f64, text, error))?;
    }
}

/// The engine offers a script no way out. This holds a script that finds a fault in the engine.
fn give_up_access() {
    #[cfg(target_os = "linux")]
    {
        use landlock::{ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, Scope};
        let ruleset = Ruleset::default()
            .handle_access(AccessFs::from_all(ABI::V6))
            .and_then(|ruleset| ruleset.handle_access(AccessNet::from_all(ABI::V6)))
            .and_then(|ruleset| ruleset.scope(Scope::from_all(ABI::V6)));
        let _ = ruleset.and_then(|ruleset| ruleset.create()?.restrict_self());
    }
}

fn send(report: &Report) {
    write(&to_line(report));
}

// A pipe fails when the host has lost interest, so there is nobody to tell.

fn write(line: &[u8]) {
    io::stdout().write_all(line).unwrap_or_else(|_| exit(1));
}

fn receive<T: DeserializeOwned>() -> T {
    let mut line = Vec::new();
    let _ = io::stdin().lock().read_until(b'\n', &mut line);
    serde_json::from_slice(&line).unwrap_or_else(|_| exit(1))
}
