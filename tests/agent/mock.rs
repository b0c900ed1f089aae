//! A provider on loopback, written on plain TCP so that it can split, stall and drop a response.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use modis_tools::Dialect;
use modis_tools::agent::{Client, Provider};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

use crate::support::Log;

pub(crate) const KEY: &str = "test-key-0123456789";

#[derive(Clone)]
pub(crate) struct Response {
    status: u16,
    headers: Vec<(&'static str, String)>,
    /// Each is one HTTP chunk, which the client reads by itself.
    chunks: Vec<Vec<u8>>,
    ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    Clean,
    Dropped,
    Stalled,
}

impl Response {
    pub(crate) fn json(status: u16, body: &Value) -> Self {
        Self::of(status, "application/json", body.to_string())
    }

    pub(crate) fn stream(text: impl Into<Vec<u8>>) -> Self {
        Self::of(200, "text/event-stream", text)
    }

    pub(crate) fn of(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let headers = vec![("content-type", content_type.to_owned())];
        Self { status, headers, chunks: vec![body.into()], ending: Ending::Clean }
    }

    /// Not even a status line.
    pub(crate) fn nothing(ending: Ending) -> Self {
        Self { status: 0, headers: Vec::new(), chunks: Vec::new(), ending }
    }

    pub(crate) fn with_header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub(crate) fn len(&self) -> usize {
        self.chunks.iter().map(Vec::len).sum()
    }

    pub(crate) fn split_at(self, at: usize) -> Self {
        let bytes = self.chunks.concat();
        Self { chunks: vec![bytes[..at].to_vec(), bytes[at..].to_vec()], ..self }
    }

    pub(crate) fn bytewise(self) -> Self {
        Self { chunks: self.chunks.concat().into_iter().map(|byte| vec![byte]).collect(), ..self }
    }

    pub(crate) fn cut_at(self, at: usize, ending: Ending) -> Self {
        Self { chunks: vec![self.chunks.concat()[..at].to_vec()], ending, ..self }
    }

    fn bytes(&self) -> Vec<u8> {
        if self.status == 0 {
            return Vec::new();
        }
        let mut head = format!("HTTP/1.1 {} Mock\r\ntransfer-encoding: chunked\r\n", self.status);
        head.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        let mut bytes = (head + "\r\n").into_bytes();
        for chunk in self.chunks.iter().filter(|chunk| !chunk.is_empty()) {
            bytes.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
        }
        if self.ending == Ending::Clean {
            bytes.extend(b"0\r\n\r\n");
        }
        bytes
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Received {
    pub(crate) target: String,
    pub(crate) headers: HashMap<String, String>,
    pub(crate) body: Value,
}

#[derive(Clone)]
pub(crate) struct Mock {
    pub(crate) url: String,
    pub(crate) received: Log<Received>,
    /// Signalled when a response stalls, and again when its client hangs up.
    pub(crate) stall: Arc<Notify>,
    script: Arc<Mutex<VecDeque<Response>>>,
    /// Answers once the script has ended.
    rule: Rule,
}

type Rule = Arc<dyn Fn(&Value) -> Response + Send + Sync>;

impl Mock {
    pub(crate) async fn start(script: impl IntoIterator<Item = Response>) -> Self {
        let mock =
            Self::answering(|_| Response::of(400, "text/plain", "the script has ended")).await;
        script.into_iter().for_each(|response| mock.push(response));
        mock
    }

    pub(crate) async fn answering(
        rule: impl Fn(&Value) -> Response + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mock = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            received: Log::new(),
            stall: Arc::default(),
            script: Arc::default(),
            rule: Arc::new(rule),
        };
        let server = mock.clone();
        tokio::spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                tokio::spawn(server.clone().serve(BufReader::new(connection)));
            }
        });
        mock
    }

    pub(crate) fn push(&self, response: Response) {
        self.script.lock().unwrap().push_back(response);
    }

    pub(crate) fn provider(&self, dialect: Dialect) -> Provider {
        let provider = Provider::new(dialect, "test-model").with_base_url(&self.url);
        provider.with_api_key(KEY).with_retry_delay(Duration::from_millis(1))
    }

    pub(crate) fn client(&self, dialect: Dialect, is_streamed: bool) -> Client {
        Client::new(self.provider(dialect).with_streaming(is_streamed))
    }

    pub(crate) fn bodies(&self) -> Vec<Value> {
        self.received.all().into_iter().map(|request| request.body).collect()
    }

    async fn serve(self, mut connection: BufReader<TcpStream>) -> io::Result<()> {
        loop {
            let request = read_request(&mut connection).await?;
            self.received.push(request.clone());
            let next = self.script.lock().unwrap().pop_front();
            let response = next.unwrap_or_else(|| (self.rule)(&request.body));
            connection.write_all(&response.bytes()).await?;
            if response.ending == Ending::Stalled {
                self.stall.notify_one();
                let _ = connection.read_u8().await;
                self.stall.notify_one();
            }
            if response.ending != Ending::Clean {
                return Ok(());
            }
        }
    }
}

async fn read_request(connection: &mut BufReader<TcpStream>) -> io::Result<Received> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if connection.read_line(&mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let pairs = head.lines().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> =
        pairs.map(|(name, value)| (name.into(), String::from(value))).collect();
    let mut body = vec![0; headers["content-length"].parse().unwrap()];
    connection.read_exact(&mut body).await?;
    let target = head.split(' ').nth(1).unwrap().to_owned();
    Ok(Received { target, headers, body: serde_json::from_slice(&body).unwrap() })
}
