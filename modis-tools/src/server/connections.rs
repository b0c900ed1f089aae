//! Taking connections, within a limit, and closing those that say nothing.

use std::io::{ErrorKind, Write};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, Semaphore};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

const MAX_CONNECTIONS: u32 = 8192;

/// How long a new connection has to send the head of a request.
const FIRST_REQUEST: Duration = Duration::from_secs(10);
/// How long it has for each later one. Load balancers keep theirs for a minute or more, and fail a
/// request if we close first.
const NEXT_REQUEST: Duration = Duration::from_secs(620);
/// How long a full server lets newcomers wait before it refuses them. Silent connections go sooner.
const PATIENCE: Duration = Duration::from_secs(15);
/// The pause after the system has refused to accept, as it does without a free descriptor.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

const REFUSAL: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n\
    content-length: 37\r\n\r\nThis server has too many connections.";

/// Serves until `closing`, and then until every request has been answered.
pub(super) async fn serve(listener: TcpListener, router: Router, closing: CancellationToken) {
    let (limit, router) = (limit(), router.with_state(()));
    let (slots, crowded) = (Arc::new(Semaphore::new(limit as usize)), Arc::new(Notify::new()));
    let accepting = async {
        let mut full_since = None;
        loop {
            let stream = accept(&listener).await;
            if slots.available_permits() == 0 {
                crowded.notify_waiters();
            }
            let deadline = *full_since.get_or_insert_with(Instant::now) + PATIENCE;
            let Ok(Ok(slot)) = timeout_at(deadline, slots.clone().acquire_owned()).await else {
                _ = stream.into_std().and_then(|mut stream| stream.write(REFUSAL));
                continue;
            };
            full_since = None;
            let talk = talk(stream, router.clone(), closing.clone(), crowded.clone());
            tokio::spawn(async move {
                talk.await;
                drop(slot);
            });
        }
    };
    closing.run_until_cancelled(accepting).await;
    drop(listener);
    _ = slots.acquire_many(limit).await;
}

/// A quarter of the process's descriptors are left for its tools, its model and its store.
fn limit() -> u32 {
    #[cfg(unix)]
    if let Some(files) = rustix::process::getrlimit(rustix::process::Resource::Nofile).current {
        return (files - files / 4).min(MAX_CONNECTIONS.into()) as u32;
    }
    MAX_CONNECTIONS
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset
                ) => {}
            Err(error) => {
                tracing::error!(%error, "cannot accept a connection");
                sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

async fn talk(stream: TcpStream, router: Router, closing: CancellationToken, crowded: Arc<Notify>) {
    // An event stream is many small writes, each of which would wait for the last one's ACK.
    _ = stream.set_nodelay(true);
    // A caller who has vanished, or reads no more, is given up after two minutes.
    #[cfg(target_os = "linux")]
    let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, 120_000);

    let (has_asked, router) = (Notify::new(), TowerToHyperService::new(router));
    let service = service_fn(|request| {
        has_asked.notify_one();
        router.call(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(NEXT_REQUEST);
    let mut connection =
        pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
    tokio::select! {
        biased;
        _ = &mut connection => return,
        asked = timeout(FIRST_REQUEST, has_asked.notified()) => if asked.is_err() { return },
        () = closing.cancelled() => return,
    }
    tokio::select! {
        _ = &mut connection => return,
        () = crowded.notified() => {}
        () = closing.cancelled() => {}
    }
    // It closes now if it is between requests, and otherwise after its response.
    connection.as_mut().graceful_shutdown();
    _ = connection.await;
}
