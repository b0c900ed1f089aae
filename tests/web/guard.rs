//! The address guard: by pure checks, and against servers that the tests start on loopback.

use std::net::{Ipv4Addr, SocketAddr};

use modis_tools::web::{Fetcher, WebErrorKind};
use modis_tools_tests::seeded;
use proptest::prelude::*;

use crate::mock::Service;
use crate::support::{fetcher, site};

fn permits(fetcher: &Fetcher, address: &str, port: u16) -> bool {
    fetcher.permits(SocketAddr::new(address.parse().unwrap(), port))
}

fn port(url: &str) -> &str {
    url.rsplit(':').next().unwrap()
}

#[test]
fn only_public_addresses_are_permitted() {
    let refused = "0.0.0.0 0.1.2.3 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 127.9.9.9 \
        169.254.0.1 172.16.0.0 172.31.255.255 192.0.0.8 192.0.2.1 192.168.1.1 198.19.0.1 203.0.113.5 224.0.0.1 \
        240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 fc00::1 \
        fd12::1 fe80::1 fec0::1 ff02::1 2001::1 2001:db8::1 2002:a00:1::1";
    let public = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 192.169.0.0 \
        223.255.255.255 ::ffff:11.0.0.0 64:ff9b::11.0.0.0 2001:200::1 2a00::1";
    for address in refused.split_whitespace() {
        assert!(!permits(&Fetcher::new(), address, 80), "{address}");
    }
    for address in public.split_whitespace() {
        assert!(permits(&Fetcher::new(), address, 80), "{address}");
    }
}

proptest! {
    #![proptest_config(seeded(2000))]
    #[test]
    fn an_address_is_judged_alike_in_both_families(bits: u32) {
        let (address, fetcher) = (Ipv4Addr::from_bits(bits), Fetcher::new());
        let verdict = fetcher.permits((address, 80).into());
        prop_assert_eq!(verdict, fetcher.permits((address.to_ipv6_mapped(), 80).into()));
        let is_special = address.is_private() || address.is_loopback() || address.is_link_local() || address.is_multicast();
        prop_assert!(!(verdict && is_special));
    }
}

#[test]
fn an_allowance_covers_what_it_names_and_no_more() {
    let hosts = ["10.1.0.0/16", "192.168.0.7:8080", "fd00::7", "[fd00::8]:81"];
    let fetcher = hosts.into_iter().try_fold(Fetcher::new(), Fetcher::allow_host).unwrap();
    for (address, port, expected) in [
        ("10.1.255.255", 1, true),
        ("10.2.0.0", 1, false),
        ("192.168.0.7", 8080, true),
        ("192.168.0.7", 8081, false),
        ("fd00::7", 5, true),
        ("fd00::8", 81, true),
        ("fd00::8", 82, false),
    ] {
        assert_eq!(permits(&fetcher, address, port), expected, "{address} {port}");
    }
    for host in ["", "http://wiki", "wiki:port", "10.0.0.0/33", "a b", "*", "a,b", "*.10.0.0.1"] {
        let error = Fetcher::new().allow_host(host).unwrap_err();
        assert!(error.to_string().contains("is not a host"), "{host}: {error}");
    }
}

#[tokio::test]
async fn loopback_is_refused_however_it_is_spelled() {
    let server = Service::answering(200, "private").await;
    for host in [
        "127.0.0.1",
        "localhost",
        "LOCALHOST.",
        "127.1",
        "2130706433",
        "0x7f.0.0.1",
        "[::ffff:127.0.0.1]",
    ] {
        let error = Fetcher::new().read(&format!("http://{host}:{}/", port(&server.url))).await;
        assert_eq!(error.unwrap_err().kind(), WebErrorKind::UnsafeUrl, "{host}");
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn a_host_is_allowed_by_its_name_or_its_address() {
    let port = port(&Service::answering(200, "private").await.url).to_owned();
    for allowed in ["localhost", "*.localhost", "127.0.0.0/8", &format!("localhost:{port}")] {
        let fetcher = Fetcher::new().allow_host(allowed).unwrap();
        assert_eq!(
            fetcher.read(&format!("http://localhost:{port}")).await.unwrap().markdown(),
            "private"
        );
    }
}

#[tokio::test]
async fn every_hop_is_checked() {
    let private = Service::answering(200, "private").await;
    let forward = format!("<meta http-equiv=refresh content='0; URL={}'>", private.url);
    let site = crate::support::site_with(
        axum::Router::new().route("/forward", crate::support::file("text/html", forward)),
    )
    .await;
    let one_port = Fetcher::new().allow_host(&site["http://".len()..]).unwrap();
    for url in [format!("{site}/redirect?to={}", private.url), format!("{site}/forward")] {
        assert_eq!(one_port.read(&url).await.unwrap_err().kind(), WebErrorKind::UnsafeUrl);
    }
    assert!(private.requests().is_empty());
    assert_eq!(fetcher().read(&format!("{site}/forward")).await.unwrap().markdown(), "private");
}

#[tokio::test]
async fn only_http_and_https_are_read() {
    let (site, file) = (site().await, tempfile::NamedTempFile::new().unwrap());
    let file = format!("file://{}", file.path().display());
    let with_password = site.replace("//", "//user:secret@");
    let too_long = format!("{site}/{}", "a".repeat(5000));
    let redirect = format!("{site}/redirect?to={file}");
    for url in [
        &file,
        &redirect,
        &with_password,
        &too_long,
        &site.replace("http", "ftp"),
        "data:,a",
        "two words",
        "",
    ] {
        let error = fetcher().read(url).await.unwrap_err();
        assert_eq!(error.kind(), WebErrorKind::InvalidUrl, "{url}: {error}");
        assert!(!error.to_string().contains("secret"));
    }
}

#[tokio::test]
async fn a_proxy_carries_only_what_the_guard_permits() {
    let (proxy, site) = (Service::answering(200, "by proxy").await, site().await);
    let refused = Fetcher::new().with_proxy(&proxy.url).unwrap().read(&site).await;
    assert_eq!(refused.unwrap_err().kind(), WebErrorKind::UnsafeUrl);
    let page = fetcher().with_proxy(&proxy.url).unwrap().read(&site).await.unwrap();
    assert_eq!((page.markdown(), proxy.requests().len()), ("by proxy", 1));
}
