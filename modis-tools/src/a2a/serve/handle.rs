//! An agent that is being served.

use std::net::SocketAddr;

use crate::a2a::Worker;
use crate::server::{Server, interrupted};

/// An agent that is listening. Dropping it stops the server and interrupts its tasks.
#[derive(Debug)]
#[must_use = "dropping a server stops it"]
pub struct A2aHandle {
    pub(super) server: Server,
    pub(super) worker: Worker,
}

impl A2aHandle {
    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.server.address()
    }

    /// Its root, such as `http://127.0.0.1:8080`, where clients look for the card.
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// [Drains](Worker::drain) its tasks, which can be read and cancelled meanwhile, and stops listening.
    pub async fn shutdown(self) {
        self.worker.drain().await;
        self.server.shutdown().await;
    }

    /// Serves until the process is interrupted (Ctrl-C, or SIGTERM on Unix), then shuts down.
    /// A second interruption cuts the drain short.
    pub async fn run_until_interrupted(self) {
        interrupted().await;
        tokio::select! {
            () = self.shutdown() => {}
            () = interrupted() => {}
        }
    }
}
