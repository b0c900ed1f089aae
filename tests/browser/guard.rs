//! One loopback server is allowed, and the page on it tries to reach another.

use std::net::{TcpListener, UdpSocket};

use modis_tools::web::{Browser, Fetcher};
use serde_json::json;

use crate::{User, assert_has, browser, shop};

/// Settles once each way of connecting has been tried.
const ATTEMPTS: &str = r#"
    const ended = (target) => new Promise((done) => (target.onload = target.onerror = target.onmessage = done));
    const element = (tag) => ended(document.body.appendChild(Object.assign(document.createElement(tag), { src: `http://${tcp}/` })));
    const work = `fetch("http://${tcp}/").catch(() => {}).then(() => postMessage(0))`;
    const peer = new RTCPeerConnection({
        iceServers: [{ urls: [`stun:${udp}`, `turn:${tcp}?transport=tcp`], username: "a", credential: "b" }],
    });
    peer.createDataChannel("a");
    await peer.setLocalDescription();
    navigator.sendBeacon(`http://${tcp}/`);
    await Promise.allSettled([
        fetch(`http://${tcp}/`), fetch(`https://${tcp}/`), fetch(`http://${tcp.replace("127.0.0.1", "localhost")}/`),
        element("img"), element("script"), element("iframe"),
        ended(new WebSocket(`ws://${tcp}/`)),
        ended(new Worker(URL.createObjectURL(new Blob([work])))),
        new WebTransport(`https://${udp}/`).ready,
        new Promise((done) => setTimeout(done, 1000)),
    ]);
    return "tried";
"#;

#[tokio::test]
async fn nothing_reaches_a_server_that_is_not_allowed() {
    let site = shop::start().await;
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (tcp_address, udp_address) = (tcp.local_addr().unwrap(), udp.local_addr().unwrap());
    let forbidden = format!("http://{tcp_address}/");
    let user = User::new(
        browser().with_fetcher(Fetcher::new().allow_host(&site["http://".len()..]).unwrap()),
    );

    for url in [forbidden.clone(), format!("{site}/redirect?to={forbidden}")] {
        assert_has(user.failure("fetch", json!({ "url": url })).await, "unsafe_url");
    }
    user.fetch(site.clone()).await;
    let tried =
        user.js(&format!("const tcp = '{tcp_address}', udp = '{udp_address}'; {ATTEMPTS}")).await;
    assert_has(&tried, "tried\nNote: A request was refused.");
    for link in ["help", "notes"] {
        user.fetch(site.clone()).await;
        user.js(&format!("document.getElementById('{link}').href = '{forbidden}'")).await;
        assert_has(
            user.failure("click", json!({ "selector": format!("#{link}") })).await,
            "unsafe_url",
        );
    }

    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    assert!(tcp.accept().is_err(), "a connection got through");
    assert!(udp.recv(&mut [0; 2048]).is_err(), "a datagram got through");
}

#[tokio::test]
async fn loopback_is_refused_by_default() {
    let (site, user) = (shop::start().await, User::new(Browser::new()));
    for tool in ["fetch", "crawl", "extract_links"] {
        assert_has(user.failure(tool, json!({ "url": site })).await, "unsafe_url");
    }
}

#[tokio::test]
async fn conversations_share_no_cookies_or_pages() {
    let (site, user) = (shop::start().await, User::new(browser()));
    user.fetch(format!("{site}/login")).await;
    let other = user.another();
    assert_has(other.failure("get_content", json!({})).await, "no_page");
    assert_has(other.fetch(format!("{site}/whoami")).await, "Cookie: none");
    assert_has(user.fetch(format!("{site}/whoami")).await, "Cookie: user=ada");
}
