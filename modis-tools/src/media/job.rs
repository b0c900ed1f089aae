//! A job from start to result: started once, polled patiently, and cancelled if nobody waits.

use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;
use tokio::time::Instant;

use super::error::bad_reply;
use super::exchange::{Exchange, Request};
use super::output::Output;
use super::style::{Address, JobRequest, Operation, Queue};
use super::{JobProgress, MediaCall, MediaError, MediaErrorKind, MediaResult, TransportResponse};
use super::{disk, dotted, request, template};
use crate::io::net::{self, is_web};
use crate::io::runtime::{sleep, until};

/// How many polls in a row a service may refuse outright. One 404 can be a replica lagging.
const MAX_REFUSALS: u32 = 3;
/// A poll that hangs for this long is given up, so that the next one can be sent.
const POLL_TIMEOUT: Duration = Duration::from_secs(60);
/// What the poll at the deadline gets, so that a job which has just finished is not lost.
const LAST_POLL_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ID_BYTES: usize = 1024;

type Outcome = Result<MediaResult, MediaError>;

/// Runs a call to its end. It is cancelled when the sender of `caller` is dropped.
pub(super) async fn run(call: MediaCall, caller: watch::Receiver<()>) -> Outcome {
    let verb = &call.verb;
    let Some((service, operation)) = call.media.find(verb) else {
        let message = format!("media: no style supports \"{verb}\"");
        return Err(MediaError::new(MediaErrorKind::Unsupported, message));
    };
    let exchange = Exchange { settings: &call.media.settings, service };
    let job = Job { call: &call, exchange, operation, caller };
    let advice = service.replacement(operation);
    job.run()
        .await
        .map_err(|error| advice.into_iter().fold(error.of_verb(verb), MediaError::noting))
}

struct Job<'a> {
    call: &'a MediaCall,
    exchange: Exchange<'a>,
    operation: &'a Operation,
    caller: watch::Receiver<()>,
}

/// A job that the service has queued.
struct Ticket<'a> {
    queue: &'a Queue,
    id: String,
    /// The reply to the start request.
    receipt: Value,
}

impl Job<'_> {
    async fn run(&self) -> Outcome {
        let preparing = request::start_request(self.exchange, self.operation, self.call);
        let request = self.while_wanted(preparing).await??;
        disk::prepare_folder(self.exchange.settings).await?;
        let Some(queue) = &self.operation.queue else {
            let reply = self.while_wanted(self.start(request)).await??;
            return self.while_wanted(self.output().read(reply, "completed")).await?;
        };
        // Not interrupted once it is sent: only its reply tells which job to cancel.
        self.while_wanted(async {}).await?;
        let reply = self.start(request).await?;
        let receipt = self.exchange.json(&reply)?;
        let id = dotted::scalar(&receipt, &queue.id_path);
        let Some(id) = id.filter(|id| (1..=MAX_ID_BYTES).contains(&id.len())) else {
            return Err(self
                .exchange
                .unexpected(&format!("no job id at {}", queue.id_path), &reply));
        };
        let shown_id = self.exchange.quote(&id);
        match self.see_through(&Ticket { queue, id, receipt }).await {
            Ok(result) => Ok(MediaResult { job_id: Some(shown_id), ..result }),
            Err(error) => Err(error.of_job(&shown_id)),
        }
    }

    /// Does `work`, unless the caller has gone or goes meanwhile.
    async fn while_wanted<T>(&self, work: impl Future<Output = T>) -> Result<T, MediaError> {
        let mut caller = self.caller.clone();
        // Nothing is ever sent, so the only change is the sender's end.
        match until(caller.changed(), work).await {
            Ok(_) => Err(MediaError::new(MediaErrorKind::Interrupted, "cancelled")),
            Err(done) => Ok(done),
        }
    }

    /// Sends the start request once and for all, since each one may be paid for.
    async fn start(&self, request: Request) -> Result<TransportResponse, MediaError> {
        let in_doubt =
            |error: MediaError| error.noting("the job may have started, so it was not sent again");
        match self.exchange.send(request).await.map_err(in_doubt)? {
            // A gateway gives up on a slow service while that works on.
            reply if reply.status >= 500 => self.exchange.accept(reply).map_err(in_doubt),
            reply => self.exchange.accept(reply),
        }
    }

    async fn see_through(&self, ticket: &Ticket<'_>) -> Outcome {
        let (status, mut reply) = match self.while_wanted(self.wait(ticket)).await {
            Ok(waited) => waited?,
            Err(cancelled) => return Err(cancelled.noting(&self.cancel(ticket).await)),
        };
        if let Some(endpoint) = &ticket.queue.result {
            let last_poll = self.exchange.json(&reply)?;
            let request = self.request(endpoint, ticket, &last_poll)?;
            reply =
                self.while_wanted(self.exchange.send_with_retries(request, self.pause())).await??;
        }
        self.while_wanted(self.output().read(reply, &status)).await?
    }

    /// Polls until the job is done. Gives its last status, and the reply that held it.
    async fn wait(&self, ticket: &Ticket<'_>) -> Result<(String, TransportResponse), MediaError> {
        let queue = ticket.queue;
        let request = self.request(&queue.poll, ticket, &Value::Null)?;
        let began = Instant::now();
        let time_left = || queue.timeout.saturating_sub(began.elapsed());
        let (mut pause, mut refusals) = (queue.interval, 0);
        loop {
            sleep(pause.min(time_left())).await;
            let limit = time_left().clamp(LAST_POLL_TIMEOUT, POLL_TIMEOUT);
            let sent = self.exchange.send_within(request.clone(), limit).await;
            let asked = sent.as_ref().ok().and_then(|it| net::retry_after(|name| it.header(name)));
            pause = asked.unwrap_or_default().max(queue.interval);
            let polled = sent.and_then(|reply| self.exchange.accept(reply));
            let polled = polled.and_then(|reply| Ok((self.exchange.json(&reply)?, reply)));
            let last_poll = match polled {
                Ok((json, reply)) => {
                    let status = dotted::scalar(&json, &queue.status_path).unwrap_or_default();
                    self.report(&ticket.id, &status, None, began);
                    if self.is_done(ticket, &status, &json)? {
                        return Ok((status, reply));
                    }
                    refusals = 0;
                    Ok((status, reply))
                }
                Err(error) => {
                    self.report(&ticket.id, "", Some(&error), began);
                    refusals = if error.is_passing() { 0 } else { refusals + 1 };
                    if refusals == MAX_REFUSALS {
                        return Err(error);
                    }
                    Err(error)
                }
            };
            if time_left().is_zero() {
                return Err(self.timed_out(ticket, last_poll));
            }
        }
    }

    /// Whether the job has succeeded. It is an error if it has failed.
    fn is_done(&self, ticket: &Ticket<'_>, status: &str, poll: &Value) -> Result<bool, MediaError> {
        let Ticket { queue, id, .. } = ticket;
        let reason = queue.error_path.as_ref().and_then(|path| dotted::get(poll, path));
        let reason = reason.map(dotted::text).filter(|reason| !reason.is_empty());
        let is_done = queue.done.iter().any(|done| done == status);
        let message = match reason {
            Some(reason) if is_done && queue.fails_on_error => format!("job {id} failed: {reason}"),
            _ if is_done || !queue.failed.iter().any(|failed| failed == status) => {
                return Ok(is_done);
            }
            Some(reason) => format!("job {id} {status}: {reason}"),
            None => format!("job {id} {status}"),
        };
        Err(MediaError::new(MediaErrorKind::JobFailed, self.exchange.quote(&message)))
    }

    fn timed_out(
        &self,
        ticket: &Ticket<'_>,
        last_poll: Result<(String, TransportResponse), MediaError>,
    ) -> MediaError {
        let (id, limit) = (self.exchange.quote(&ticket.id), ticket.queue.timeout.as_millis());
        let message = format!("job {id} timed out after {limit}ms");
        let error = MediaError::new(MediaErrorKind::Timeout, message);
        let last_poll = match last_poll {
            Ok((status, reply)) if status.is_empty() => {
                let fault = format!("the last poll had no status at {}", ticket.queue.status_path);
                self.exchange.unexpected(&fault, &reply).to_string()
            }
            Ok((status, _)) => format!("its last status was {}", self.exchange.quote(&status)),
            Err(failure) => format!("the last poll failed: {failure}"),
        };
        error.noting(&format!("it was not cancelled; {last_poll}"))
    }

    /// Asks the service to drop the job, and says how that went.
    async fn cancel(&self, ticket: &Ticket<'_>) -> String {
        let Some(endpoint) = &ticket.queue.cancel else {
            return "the style has no cancel request, so the job is still running".into();
        };
        let asking = async {
            let request = self.request(endpoint, ticket, &Value::Null)?;
            self.exchange.send_with_retries(request, self.pause()).await
        };
        match asking.await {
            Ok(_) => "the service was told to stop".into(),
            Err(error) => {
                tracing::warn!(job = %self.exchange.quote(&ticket.id), %error, "cancelling failed");
                format!("the job may still be running: {error}")
            }
        }
    }

    /// A URL that the service supplies is looked for in `last_poll`, then in the receipt.
    fn request(
        &self,
        endpoint: &JobRequest,
        ticket: &Ticket<'_>,
        last_poll: &Value,
    ) -> Result<Request, MediaError> {
        let service = self.exchange.service;
        let mut url = match &endpoint.address {
            Address::Path(path) => service.url(&template::fill(path, |_| id_in_path(&ticket.id))?),
            Address::Supplied(at) => [last_poll, &ticket.receipt]
                .into_iter()
                .find_map(|reply| dotted::strings(reply, at).first().copied())
                .and_then(|supplied| service.base_url.join(supplied).ok())
                .filter(is_web)
                .ok_or_else(|| bad_reply(format!("no web URL at {at}")))?,
        };
        // The style's query may hold a key, just as its headers do.
        if service.owns(&url) {
            for (name, value) in &endpoint.query {
                url.query_pairs_mut().append_pair(name, &value.replace("{id}", &ticket.id));
            }
        }
        Ok(Request::new(&endpoint.method, url))
    }

    fn report(&self, id: &str, status: &str, error: Option<&MediaError>, began: Instant) {
        let progress = JobProgress {
            verb: self.call.verb.clone(),
            job_id: self.exchange.quote(id),
            status: self.exchange.quote(status),
            error: error.map(MediaError::to_string),
            elapsed: began.elapsed(),
        };
        self.exchange.settings.listeners.iter().for_each(|listener| listener(&progress));
    }

    /// How long to wait before a failed request that costs nothing is first repeated.
    fn pause(&self) -> Duration {
        let most = Duration::from_millis(500);
        self.operation.queue.as_ref().map_or(most, |queue| queue.interval.min(most))
    }

    fn output(&self) -> Output<'_> {
        Output { exchange: self.exchange, operation: self.operation, pause: self.pause() }
    }
}

/// Some services' ids are themselves paths, such as `operations/7`.
fn id_in_path(id: &str) -> Result<String, MediaError> {
    let steps: Option<Vec<_>> = id.split('/').map(template::path_step).collect();
    steps.map(|steps| steps.join("/")).ok_or_else(|| bad_reply("the job id cannot go in a URL"))
}
