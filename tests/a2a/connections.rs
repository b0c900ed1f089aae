//! What every server does with its connections, and its health route.

use std::time::Duration;

use axum::Router;
use axum::routing::get;
use modis_tools::server::{Access, Server};
use modis_tools_tests::http_client;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::limits::skip;
use crate::support::*;

pub(crate) async fn comes_to_health(root: &str, status: u16) {
    let probe = async || http_client().get(format!("{root}/health")).send().await.unwrap().status();
    eventually("its health changes", async || (probe().await == status).then_some(())).await;
}

async fn ask_health(connection: &mut TcpStream) {
    connection.write_all(b"GET /health HTTP/1.1\r\nhost: localhost\r\n\r\n").await.unwrap();
    let mut response = Vec::new();
    while !response.ends_with(b"\r\n\r\nok\n") {
        response.push(connection.read_u8().await.unwrap());
    }
}

async fn connect(server: &Server) -> TcpStream {
    TcpStream::connect(server.address()).await.unwrap()
}

#[tokio::test]
async fn silent_and_idle_connections_are_closed() {
    let (server, _) = start(server(&Desk::new())).await;
    let (mut silent, mut slow) = (connect(&server).await, connect(&server).await);
    slow.write_all(b"POST /a2a HTT").await.unwrap();
    let mut idle = connect(&server).await;
    ask_health(&mut idle).await;

    skip(10).await;
    assert!(silent.read_u8().await.is_err() && slow.read_u8().await.is_err());
    skip(590).await;
    ask_health(&mut idle).await;
    skip(621).await;
    assert!(idle.read_u8().await.is_err());
}

#[tokio::test]
async fn health_needs_no_token_and_tells_of_a_drain() {
    let (desk, access) = (Desk::new(), Access::new().with_token("secret"));
    let agent = server(&desk).with_drain_timeout(Duration::from_secs(3600));
    let served = agent.serve("127.0.0.1:0", &access).await.unwrap();
    let root = served.url();
    comes_to_health(&root, 200).await;
    Api::new(&root, "secret").submit(message("/wait")).await;
    let drained = tokio::spawn(served.shutdown());
    comes_to_health(&root, 503).await;
    desk.open_gate();
    drained.await.unwrap();
}

#[tokio::test]
async fn a_hosts_own_health_route_stays() {
    let own = Router::new().route("/health", get("mine"));
    let (served, _) = start(server(&Desk::new()).with_routes(own)).await;
    let response = http_client().get(served.url() + "/health").send().await.unwrap();
    assert_eq!(response.text().await.unwrap(), "mine");
}
