//! Puts the library under load, and fails if a call gets a wrong result or memory keeps growing.
//!
//! ```sh
//! cargo bench -p modis-tools-benches --features stress --bench stress -- [PART]... [PERCENT]
//! ```
//!
//! | Part | Does | In |
//! |---|---|---|
//! | `calls` | A million mixed calls | `mixed` |
//! | `mcp-stateless`, `mcp-sessions`, `a2a` | 200 `clients` of one `server`, which is a child process | `mcp`, `a2a` |
//! | `shapes` | The costliest arguments that the size limit allows | `shapes` |
//!
//! By default all parts run. `PERCENT` scales the number of calls. All parts call the same `tools`,
//! and `memory` judges their growth.

mod a2a;
mod clients;
mod mcp;
mod memory;
mod mixed;
mod server;
mod shapes;
mod tools;

use std::time::{Duration, Instant};

use crate::memory::Memory;
use crate::mixed::Mix;

const PARTS: [&str; 5] = ["calls", "mcp-stateless", "mcp-sessions", "a2a", "shapes"];

async fn mixed_calls(calls: u64) {
    let (mut mix, start) = (Mix::new(1), Instant::now());
    let mut run = async |calls| {
        mix.run(calls).await;
        // The threads of interrupted calls end a moment later.
        tokio::time::sleep(Duration::from_millis(100)).await;
        Memory::now()
    };
    let (early, late) = (run(calls / 10).await, run(calls - calls / 10).await);
    let tally = mix.tally();
    println!("calls: {} in {:.1?}: {tally:?}", tally.values().sum::<u64>(), start.elapsed());
    memory::assert_flat("calls", early, late);
}

async fn run(arguments: &[&str]) {
    let (percents, chosen): (Vec<&str>, Vec<&str>) =
        arguments.iter().partition(|word| word.parse::<u64>().is_ok());
    let percent: u64 = percents.last().map_or(100, |percent| percent.parse().unwrap());
    for part in if chosen.is_empty() { &PARTS[..] } else { &chosen } {
        match *part {
            "calls" => mixed_calls(10_000 * percent).await,
            "mcp-stateless" => mcp::stateless(2_000 * percent).await,
            "mcp-sessions" => mcp::sessions(2_000 * percent).await,
            "a2a" => a2a::tasks(1_000 * percent).await,
            "shapes" => shapes::try_all(),
            _ => panic!("there is no part `{part}`; there are {PARTS:?}"),
        }
    }
    println!("Every promise held.");
}

fn main() {
    // Cargo adds `--bench`.
    let arguments: Vec<_> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    // Fixed pools, since each thread adds to resident memory.
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(4).max_blocking_threads(32).enable_all().build().unwrap();
    match arguments[..] {
        ["serve", protocol] => runtime.block_on(server::serve(protocol)),
        ["shape", number] => runtime.block_on(shapes::try_one(number.parse().unwrap())),
        _ => runtime.block_on(run(&arguments)),
    }
}
