//! What the benchmarks share: timing contenders side by side, and reading memory use.

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

/// Times each contender `rounds` times and returns each one's median round.
///
/// The contenders take turns, so a busy machine slows them alike and their ratio holds.
pub fn medians<const N: usize>(rounds: usize, contenders: [&mut dyn FnMut(); N]) -> [Duration; N] {
    medians_after(|_| {}, rounds, contenders)
}

/// Like [`medians`], but before each turn it calls `prepare`, untimed, with the contender's position.
pub fn medians_after<const N: usize>(
    prepare: impl Fn(usize),
    rounds: usize,
    mut contenders: [&mut dyn FnMut(); N],
) -> [Duration; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (at, (contender, times)) in contenders.iter_mut().zip(&mut times).enumerate() {
            prepare(at);
            let start = Instant::now();
            contender();
            times.push(start.elapsed());
        }
    }
    times.map(|mut times| {
        times.sort();
        times[times.len() / 2]
    })
}

/// Polls a future that never waits, so that neither side pays for a runtime.
#[inline]
pub fn now<F: Future>(future: F) -> F::Output {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => unreachable!("these tools do not wait"),
    }
}

/// Prints a measured figure beside the most that it may be, and whether it met that.
pub fn report(what: &str, measured: f64, at_most: f64) {
    let verdict = if measured <= at_most { "met" } else { "MISSED" };
    println!("{what}: {measured:.2} (target: at most {at_most}, {verdict})");
}

/// The most memory that this process has held, in megabytes. `None` off Linux.
pub fn peak_memory_mb() -> Option<f64> {
    process_status_mb("VmHWM:")
}

/// The memory that this process holds now, in megabytes. `None` off Linux.
pub fn resident_memory_mb() -> Option<f64> {
    process_status_mb("VmRSS:")
}

fn process_status_mb(label: &str) -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(label))?;
    let kibibytes: f64 = line.trim().strip_suffix("kB")?.trim().parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}
