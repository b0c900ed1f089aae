//! The one way out of a sandbox's own network: an HTTP proxy to the hosts that the policy names.
//! A port of the host's loopback that it names is also passed on as it is.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use url::Url;

use crate::io::{net, runtime};
use crate::process::hosts::AllowedHost;
use crate::process::notices::Notices;

const MAX_HEAD_BYTES: u64 = 64 * 1024;
/// Further connections wait for their turn.
const MAX_CONNECTIONS: usize = 128;
/// For the request's head, and then for the connection to its host.
const WAIT: Duration = Duration::from_secs(30);
const OWN_LOOPBACK: [&str; 4] = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];

/// It serves until it is dropped.
pub(super) struct Proxy {
    /// The variables that lead programs to it.
    pub(super) variables: Vec<(&'static str, String)>,
    _tasks: JoinSet<()>,
}

impl Proxy {
    /// `listen` opens a port in the sandbox.
    pub(super) fn start(
        listen: impl Fn(u16) -> io::Result<std::net::TcpListener>,
        hosts: &[AllowedHost],
        notices: &Arc<Notices>,
    ) -> io::Result<Self> {
        // A background job needs the proxy between calls too, when the host's runtime may rest.
        let background = runtime::background();
        let _entered = background.enter();
        let listen = |port| {
            let listener = listen(port)?;
            listener.set_nonblocking(true)?;
            TcpListener::from_std(listener)
        };
        let mut tasks = JoinSet::new();
        let services: BTreeMap<_, _> =
            hosts.iter().filter_map(AllowedHost::local_service).collect();
        for (port, name) in services {
            let notices = notices.clone();
            let pass = move |client| pass_on(client, name.clone(), port, notices.clone());
            tasks.spawn(serve(listen(port)?, pass));
        }

        let listener = listen(0)?;
        let url = format!("http://{}", listener.local_addr()?);
        // A name that goes to the proxy no longer leads to the commands' own servers.
        let proxied = || hosts.iter().filter(|host| host.local_service().is_none());
        let direct = OWN_LOOPBACK.into_iter().filter(|own| !proxied().any(|it| it.names(own)));
        let direct = direct.collect::<Vec<_>>().join(",");
        let keys = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
        let mut variables = keys.map(|key| (key, url.clone())).to_vec();
        variables.extend(["NO_PROXY", "no_proxy"].map(|key| (key, direct.clone())));
        variables.push(("NODE_USE_ENV_PROXY", "1".into()));
        let (hosts, notices) = (Arc::<[_]>::from(hosts), notices.clone());
        tasks.spawn(serve(listener, move |client| relay(client, hosts.clone(), notices.clone())));
        Ok(Self { variables, _tasks: tasks })
    }
}

async fn serve<F>(listener: TcpListener, attend: impl Fn(TcpStream) -> F)
where
    F: Future<Output = io::Result<()>> + Send + 'static,
{
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((client, _)) => drop(connections.spawn(attend(client))),
                // There is no descriptor to spare just now.
                Err(_) => sleep(Duration::from_millis(100)).await,
            }
        }
    }
}

async fn pass_on(
    mut client: TcpStream,
    name: String,
    port: u16,
    notices: Arc<Notices>,
) -> io::Result<()> {
    let mut server = connect(&name, port, true).await.inspect_err(|error| {
        notices.remark(format!("The sandbox could not reach {name}:{port}: {error}."));
    })?;
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}

/// The status of a refusal, and its reason.
type Refusal = (&'static str, String);

async fn relay(
    client: TcpStream,
    hosts: Arc<[AllowedHost]>,
    notices: Arc<Notices>,
) -> io::Result<()> {
    let mut client = BufReader::new(client);
    let head = timeout(WAIT, read_head(&mut client)).await??;
    match open(&head, &hosts).await {
        Ok((mut server, reply)) => {
            client.write_all(reply.as_bytes()).await?;
            copy_bidirectional(&mut client, &mut server).await.map(drop)
        }
        Err((status, reason)) => {
            // Most clients show nothing of a refused tunnel but its status.
            notices.remark(reason.clone());
            let fields = format!("Content-Length: {}\r\nConnection: close", reason.len() + 1);
            client
                .write_all(format!("HTTP/1.1 {status}\r\n{fields}\r\n\r\n{reason}\n").as_bytes())
                .await
        }
    }
}

async fn read_head(client: &mut BufReader<TcpStream>) -> io::Result<Vec<String>> {
    let (mut lines, mut head) = (client.take(MAX_HEAD_BYTES).lines(), Vec::new());
    loop {
        match lines.next_line().await?.ok_or(io::ErrorKind::UnexpectedEof)? {
            line if line.is_empty() => return Ok(head),
            line => head.push(line),
        }
    }
}

/// A connection that is ready for the rest of what the client sends, and what to tell the client.
async fn open(
    head: &[String],
    hosts: &[AllowedHost],
) -> Result<(TcpStream, &'static str), Refusal> {
    let malformed =
        || ("400 Bad Request", "The sandbox's proxy takes only HTTP and CONNECT.".into());
    let words: Vec<_> = head.first().ok_or_else(malformed)?.split(' ').collect();
    let [method, target, version] = words[..] else { return Err(malformed()) };
    let is_tunnel = method == "CONNECT";
    let url = Url::parse(&if is_tunnel { format!("https://{target}") } else { target.into() });
    let url = url.ok().filter(|url| is_tunnel || url.scheme() == "http").ok_or_else(malformed)?;
    let (host, port) = url.host_str().zip(url.port_or_known_default()).ok_or_else(malformed)?;
    let name = host.trim_matches(['[', ']']).trim_end_matches('.');

    let allowed: Vec<_> = hosts.iter().filter(|allowed| allowed.admits(name, port)).collect();
    if allowed.is_empty() {
        let all = hosts.iter().map(AllowedHost::to_string).collect::<Vec<_>>().join(", ");
        let host = crate::io::text::first_chars(host, 255);
        let reason = format!("The sandbox refused {host}:{port}. The policy allows only {all}.");
        return Err(("403 Forbidden", reason));
    }
    let failed = |error: io::Error| {
        ("502 Bad Gateway", format!("The sandbox could not reach {host}:{port}: {error}."))
    };
    let is_own_address = name == "localhost" || name.parse::<IpAddr>().is_ok();
    let may_be_local = is_own_address && allowed.iter().any(|allowed| allowed.names(name));
    let upstream =
        if may_be_local { None } else { upstream(url.scheme(), name).map_err(failed)? };
    let connecting = async {
        let Some(proxy) = &upstream else { return connect(name, port, may_be_local).await };
        let host = proxy.host_str().unwrap_or_default().trim_matches(['[', ']']);
        connect(host, proxy.port().unwrap_or(80), true).await
    };
    let connected = timeout(WAIT, connecting).await.map_err(io::Error::from);
    let mut server = connected.flatten().map_err(failed)?;
    if is_tunnel && upstream.is_none() {
        return Ok((server, "HTTP/1.1 200 Connection established\r\n\r\n"));
    }

    let path = &url[url::Position::BeforePath..url::Position::AfterQuery];
    let authority = &url[url::Position::BeforeHost..url::Position::AfterPort];
    let target = match &upstream {
        _ if is_tunnel => format!("{host}:{port}"),
        Some(_) => format!("http://{authority}{path}"),
        None => path.into(),
    };
    // One request for each connection, since the next may be for another host.
    let mut request = format!("{method} {target} {version}\r\nHost: {authority}\r\n");
    let is_ours = |line: &str| {
        let name = line.split(':').next().unwrap_or(line).to_ascii_lowercase();
        name == "host" || name == "connection" || name.starts_with("proxy-")
    };
    request.extend(head[1..].iter().filter(|line| !is_ours(line)).map(|it| format!("{it}\r\n")));
    request.extend(upstream.as_ref().and_then(authorization));
    request += if is_tunnel { "\r\n" } else { "Connection: close\r\n\r\n" };
    server.write_all(request.as_bytes()).await.map_err(failed)?;
    Ok((server, ""))
}

/// Connects to an address that was checked, so a name cannot lead elsewhere when asked again.
async fn connect(name: &str, port: u16, may_be_local: bool) -> io::Result<TcpStream> {
    let addresses = lookup_host((name, port)).await?;
    let addresses: Vec<SocketAddr> =
        addresses.filter(|address| may_be_local || !is_local(address.ip())).collect();
    if addresses.is_empty() {
        return Err(io::Error::other("it leads to the host's own machine or link"));
    }
    TcpStream::connect(&addresses[..]).await
}

fn is_local(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(it) => it.is_loopback() || it.is_link_local() || it.octets()[0] == 0,
        IpAddr::V6(it) => it.is_loopback() || it.is_unicast_link_local() || it.is_unspecified(),
    }
}

/// The proxy through which the host itself would reach `name`. One that cannot be used is an error,
/// since the host may not want any connection to go round it.
fn upstream(scheme: &str, name: &str) -> io::Result<Option<Url>> {
    let is_exempt = |entry: &str| {
        let domain = entry.trim().trim_start_matches(['*', '.']);
        entry.trim() == "*" || name == domain || name.ends_with(&format!(".{domain}"))
    };
    let is_direct = net::unproxied_hosts().split(',').any(is_exempt)
        || name == "localhost"
        || name.parse().is_ok_and(is_local);
    let Some(proxy) = net::proxy_for(scheme).filter(|_| !is_direct) else { return Ok(None) };
    let proxy = Url::parse(&if proxy.contains("://") { proxy } else { format!("http://{proxy}") });
    let problem = format!(
        "the host's own proxy is no http:// URL, the only kind that the sandbox can use. The host \
         can name one in {}_PROXY, or list this host in NO_PROXY",
        scheme.to_uppercase()
    );
    proxy.ok().filter(|it| it.scheme() == "http").map(Some).ok_or_else(|| io::Error::other(problem))
}

fn authorization(proxy: &Url) -> Option<String> {
    let login = format!("{}:{}", proxy.username(), proxy.password()?);
    let escaped = login.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    let (login, _) = url::form_urlencoded::parse(escaped.as_bytes()).next()?;
    let login = base64::engine::general_purpose::STANDARD.encode(&*login);
    Some(format!("Proxy-Authorization: Basic {login}\r\n"))
}
