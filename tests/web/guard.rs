//! The address guard, against servers that the tests start on loopback. Its pure checks of
//! addresses are unit tests.

use modis_tools::web::{Fetcher, WebErrorKind};

use crate::mock::Service;
use crate::support::{fetcher, site};

fn port(url: &str) -> &str {
    url.rsplit(':').next().unwrap()
}

#[test]
fn what_is_no_host_cannot_be_allowed() {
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
