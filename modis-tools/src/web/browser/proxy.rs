//! A SOCKS5 proxy on loopback (RFC 1928), through which pages make every connection.
//!
//! Chromium hands over names unresolved, and the proxy connects only to the addresses that the
//! guard gives for them. That covers redirects, frames, workers and WebSockets alike.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::io::lock;
use crate::web::fetch::AddressGuard;
use crate::web::{WebError, WebErrorKind};

/// What Chromium calls the proxy's host.
pub(super) const NAME: &str = "guard.invalid";

const MAX_CONNECTIONS: usize = 256;
const MAX_FAILURES: usize = 32;
const GREETING_TIMEOUT: Duration = Duration::from_secs(30);
/// For each address that a host has.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

const VERSION: u8 = 5;
/// CONNECT to a host given by its name, which is how Chromium gives addresses too.
const CONNECT_BY_NAME: [u8; 4] = [VERSION, 1, 0, 3];
const GRANTED: u8 = 0;
const REFUSED: u8 = 2;

/// The loopback ports of every browser's proxy in this program.
static PRIVATE_PORTS: Mutex<Vec<u16>> = Mutex::new(Vec::new());

/// While this lives no page can reach the port, even where the host allows all of loopback.
struct PrivatePort(u16);

impl PrivatePort {
    fn new(port: u16) -> Self {
        lock(&PRIVATE_PORTS).push(port);
        Self(port)
    }
}

impl Drop for PrivatePort {
    fn drop(&mut self) {
        let mut ports = lock(&PRIVATE_PORTS);
        if let Some(at) = ports.iter().position(|&port| port == self.0) {
            ports.swap_remove(at);
        }
    }
}

/// A connection that was not made.
#[derive(Clone)]
pub(super) struct Failure {
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) error: WebError,
}

/// Dropping it closes every connection.
pub(super) struct Proxy {
    gate: Arc<Gate>,
    port: PrivatePort,
    _listening: JoinSet<()>,
}

struct Gate {
    guard: AddressGuard,
    max_bytes: u64,
    received: AtomicU64,
    failures: Mutex<Vec<Failure>>,
}

impl Proxy {
    pub(super) async fn start(guard: AddressGuard, max_bytes: u64) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let port = PrivatePort::new(listener.local_addr()?.port());
        let gate = Arc::new(Gate {
            guard,
            max_bytes,
            received: AtomicU64::new(0),
            failures: Mutex::default(),
        });
        let mut listening = JoinSet::new();
        listening.spawn(gate.clone().listen(listener));
        Ok(Self { gate, port, _listening: listening })
    }

    pub(super) fn url(&self) -> String {
        format!("socks5://{NAME}:{}", self.port.0)
    }

    /// Starts counting bytes and failures for another action.
    pub(super) fn reset(&self) {
        self.gate.received.store(0, Relaxed);
        lock(&self.gate.failures).clear();
    }

    /// Whether connections are being cut because too much has been received.
    pub(super) fn is_exhausted(&self) -> bool {
        self.gate.received.load(Relaxed) > self.gate.max_bytes
    }

    /// The latest failure for each host and port, the newest last.
    pub(super) fn failures(&self) -> Vec<Failure> {
        lock(&self.gate.failures).clone()
    }
}

impl Gate {
    async fn listen(self: Arc<Self>, listener: TcpListener) {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                    Ok((client, _)) => drop(connections.spawn(self.clone().serve(client))),
                    Err(_) => sleep(ACCEPT_RETRY).await,
                },
                Some(_) = connections.join_next() => {}
            }
        }
    }

    async fn serve(self: Arc<Self>, mut client: TcpStream) -> io::Result<()> {
        let (host, port) = timeout(GREETING_TIMEOUT, read_request(&mut client)).await??;
        match self.connect(&host, port).await {
            Ok(server) => {
                client.write_all(&reply(GRANTED)).await?;
                self.relay(client, server).await
            }
            Err(error) => {
                self.record(Failure { host, port, error });
                client.write_all(&reply(REFUSED)).await
            }
        }
    }

    async fn connect(&self, host: &str, port: u16) -> Result<TcpStream, WebError> {
        let addresses = self.guard.resolve(host, port).await?;
        if addresses.iter().any(is_private) {
            let message = format!("{host} (port {port}) belongs to a browser itself.");
            return Err(WebError::new(WebErrorKind::UnsafeUrl, message));
        }
        let mut cause = io::Error::from(io::ErrorKind::TimedOut);
        for address in addresses {
            match timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await {
                Ok(Ok(server)) => return Ok(server),
                Ok(Err(error)) => cause = error,
                Err(_) => {}
            }
        }
        Err(WebError::new(WebErrorKind::Network, format!("Cannot reach {host}: {cause}")))
    }

    fn record(&self, failure: Failure) {
        let mut failures = lock(&self.failures);
        failures.retain(|known| (&known.host, known.port) != (&failure.host, failure.port));
        if failures.len() == MAX_FAILURES {
            failures.remove(0);
        }
        failures.push(failure);
    }

    async fn relay(&self, mut client: TcpStream, mut server: TcpStream) -> io::Result<()> {
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
            (client.split(), server.split());
        let receiving = async {
            let mut buffer = vec![0; 32 << 10];
            loop {
                let count = from_server.read(&mut buffer).await?;
                let received = self.received.fetch_add(count as u64, Relaxed) + count as u64;
                if count == 0 || received > self.max_bytes {
                    return Ok(());
                }
                to_client.write_all(&buffer[..count]).await?;
            }
        };
        tokio::select! {
            ended = receiving => ended,
            ended = tokio::io::copy(&mut from_client, &mut to_server) => ended.map(drop),
        }
    }
}

fn is_private(address: &SocketAddr) -> bool {
    let ip = address.ip().to_canonical();
    (ip.is_loopback() || ip.is_unspecified()) && lock(&PRIVATE_PORTS).contains(&address.port())
}

/// Agrees on no authentication, and reads the host and port that the client wants.
async fn read_request(client: &mut TcpStream) -> io::Result<(String, u16)> {
    expect(client, [VERSION]).await?;
    let _methods = read_counted(client).await?;
    client.write_all(&[VERSION, 0]).await?;
    expect(client, CONNECT_BY_NAME).await?;
    let host = String::from_utf8_lossy(&read_counted(client).await?).into_owned();
    Ok((host, client.read_u16().await?))
}

async fn expect<const N: usize>(client: &mut TcpStream, expected: [u8; N]) -> io::Result<()> {
    let mut bytes = [0; N];
    client.read_exact(&mut bytes).await?;
    if bytes == expected { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) }
}

/// As many bytes as the next one says.
async fn read_counted(client: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}

/// A reply with a bound address of 0.0.0.0:0, which Chromium does not read.
fn reply(code: u8) -> [u8; 10] {
    [VERSION, code, 0, 1, 0, 0, 0, 0, 0, 0]
}
