//! Commands that run on from call to call.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use tokio::sync::{Notify, oneshot, watch};

use super::execution::{Execution, Prepared, Reporter};
use crate::io::lock;
use crate::process::Ending;
use crate::process::capture::Captured;
use crate::process::command::block_on;

/// That run at a time in one conversation. As many more are remembered after their end.
const MAX_JOBS: usize = 32;

/// One conversation's jobs, by their numbers. Dropping it ends them, and waits for that.
#[derive(Default)]
pub(crate) struct Jobs(Mutex<BTreeMap<u64, JobAndThread>>);
type JobAndThread = (Arc<Job>, JoinHandle<()>);

pub(crate) struct Job {
    pub(crate) line: String,
    started: Instant,
    /// What it has written since the last report.
    output: [Mutex<Captured>; 2],
    ending: watch::Sender<Option<(Ending, bool)>>,
    stop: Notify,
    reporter: Reporter,
}

impl Jobs {
    /// Starts a job, and returns it with its number once its program runs.
    pub(crate) async fn start(&self, line: &str, ready: Prepared) -> io::Result<(u64, Arc<Job>)> {
        let job = Arc::new(Job {
            line: line.into(),
            started: Instant::now(),
            output: ready.command.new_output(),
            ending: watch::Sender::new(None),
            stop: Notify::new(),
            reporter: ready.reporter.clone(),
        });
        let (launch, launched) = oneshot::channel();
        let number = {
            let mut jobs = lock(&self.0);
            if jobs.values().filter(|(job, _)| job.is_running()).count() >= MAX_JOBS {
                return Err(io::Error::other(format!(
                    "{MAX_JOBS} jobs are running; stop one first"
                )));
            }
            let number = jobs.last_key_value().map_or(1, |(last, _)| last + 1);
            if jobs.len() >= 2 * MAX_JOBS {
                jobs.extract_if(.., |_, (job, _)| !job.is_running()).next();
            }
            // On a thread of its own, a job goes on while the host's runtime rests.
            let own = job.clone();
            let life = move || drop(block_on(own.live(ready, launch)));
            jobs.insert(number, (job.clone(), thread::Builder::new().spawn(life)?));
            number
        };
        let launched = launched.await.map_err(io::Error::other).flatten();
        launched.inspect_err(|_| drop(lock(&self.0).remove(&number))).map(|()| (number, job))
    }

    pub(crate) fn all(&self) -> BTreeMap<u64, Arc<Job>> {
        lock(&self.0).iter().map(|(number, (job, _))| (*number, job.clone())).collect()
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        let jobs = std::mem::take(&mut *lock(&self.0));
        jobs.values().for_each(|(job, _)| job.stop());
        jobs.into_values().for_each(|(_, thread)| drop(thread.join()));
    }
}

impl Job {
    async fn live(&self, ready: Prepared, launch: oneshot::Sender<io::Result<()>>) {
        let mut ending = (Ending::Cancelled, false);
        match ready.command.start().and_then(|child| Ok((child.lifeline()?, child))) {
            Ok((lifeline, child)) => {
                let _ = launch.send(Ok(()));
                let attended = ready.attend(child, &self.output, self.stop.notified()).await;
                ending = attended.unwrap_or(ending);
                if let Some(mut lifeline) = lifeline {
                    let _ = lifeline.kill().await;
                }
            }
            Err(error) => drop(launch.send(Err(error))),
        }
        self.ending.send_replace(Some(ending));
    }

    pub(crate) fn is_running(&self) -> bool {
        self.ending.borrow().is_none()
    }

    pub(crate) fn stop(&self) {
        self.stop.notify_one();
    }

    pub(crate) async fn ended(&self) {
        let _ = self.ending.subscribe().wait_for(Option::is_some).await;
    }

    /// The job as it starts, which takes nothing from its first report.
    pub(crate) fn announcement(&self) -> Execution {
        self.reporter.blank()
    }

    /// How the job stands, and what it has written since the last report.
    pub(crate) fn report(&self) -> Execution {
        let ending = *self.ending.borrow();
        self.reporter.report(&self.output, ending, self.started.elapsed())
    }
}
