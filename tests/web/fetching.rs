//! The fetcher's limits, and bodies in their real type and encoding.

use std::time::Duration;

use axum::Router;
use axum::routing::get;
use modis_tools::web::{Page, WebError, WebErrorKind};
use modis_tools_tests::serve;

use crate::support::{fetcher, file, site, site_with};

async fn read(content_type: &'static str, body: &[u8]) -> Result<Page, WebError> {
    fetcher().read(&serve(Router::new().route("/", file(content_type, body))).await).await
}

#[tokio::test]
async fn failures_name_their_cause() {
    let site = site().await;
    for (path, kind, words) in [
        ("/loop", WebErrorKind::TooManyRedirects, "more than 5 times"),
        ("/endless", WebErrorKind::TooLarge, "12000000 bytes"),
        ("/status/404", WebErrorKind::PageHttp, "HTTP 404 Not Found"),
        ("/status/304", WebErrorKind::PageHttp, "HTTP 304"),
        ("/status/429", WebErrorKind::RateLimited, "HTTP 429"),
    ] {
        let error = fetcher().read(&format!("{site}{path}")).await.unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
    let stalled =
        fetcher().with_timeout(Duration::from_millis(200)).read(&format!("{site}/slow")).await;
    assert_eq!(stalled.unwrap_err().kind(), WebErrorKind::Timeout);
}

#[tokio::test]
async fn redirects_are_followed_up_to_the_limit() {
    let site = site().await;
    let url = format!("{site}/redirect?to=/redirect?to=/article");
    let page = fetcher().with_max_redirects(2).read(&url).await.unwrap();
    assert_eq!(page.url(), format!("{site}/article"));
    assert!(page.markdown().contains(&format!("[field notes]({site}/notes.txt)")));
    let error = fetcher().with_max_redirects(1).read(&url).await.unwrap_err();
    assert_eq!(error.kind(), WebErrorKind::TooManyRedirects);
}

#[tokio::test]
async fn a_refresh_that_is_no_redirect_is_not_followed() {
    for head in [
        "<meta http-equiv=refresh content=30>",
        "<meta http-equiv=refresh content='600;url=/away'>",
        "<meta http-equiv=refresh content='1;url=/'>",
        "<noscript><meta http-equiv=refresh content='0;url=/away'></noscript>",
    ] {
        assert_eq!(
            read("text/html", format!("{head}<p>Here").as_bytes()).await.unwrap().markdown(),
            "Here"
        );
    }
}

#[tokio::test]
async fn size_is_counted_after_decompression() {
    let code = "import gzip, sys; sys.stdout.buffer.write(gzip.compress(b'a' * 1000000))";
    let packed = std::process::Command::new("python3").args(["-c", code]).output().unwrap().stdout;
    assert!(packed.len() < 2000);
    let site =
        site_with(Router::new().route("/packed", get(([("content-encoding", "gzip")], packed))))
            .await;
    let url = format!("{site}/packed");
    assert_eq!(
        fetcher().with_max_response_bytes(1_000_000).read(&url).await.unwrap().markdown().len(),
        1_000_000
    );
    let error = fetcher().with_max_response_bytes(999_999).read(&url).await.unwrap_err();
    assert_eq!(error.kind(), WebErrorKind::TooLarge);
}

#[tokio::test]
async fn text_and_json_pass_as_they_are() {
    let site = site().await;
    let text =
        async |path| fetcher().read(&format!("{site}{path}")).await.unwrap().markdown().to_owned();
    assert_eq!(text("/notes.txt").await, "First  note\n\t<second> note\n");
    assert_eq!(text("/data.json").await, r#"{"tide": "<b>high</b>",  "metres": 4.50}"#);
}

#[tokio::test]
async fn pages_are_read_in_their_stated_encoding() {
    let legacy = fetcher().read(&format!("{}/legacy", site().await)).await.unwrap();
    assert_eq!((legacy.title(), legacy.markdown()), ("Приливы", "Луна поднимает воду."));

    let utf16: Vec<_> = "\u{feff}<p>café".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(_, &[u8], _); 8] = [
        ("text/html; charset=Shift_JIS", b"<p>\x93\xfa\x96\x7b", "日本"),
        ("text/html; charset=iso-2022-jp", b"<p>\x1b$BF|K\\\x1b(B", "日本"),
        (
            "text/html",
            b"<meta http-equiv=Content-Type content='text/html; charset=gb2312'><p>\xd6\xd0",
            "中",
        ),
        ("text/html; charset=\"koi8-r\"", b"<meta charset=windows-1252><p>\xc4\xc1", "да"),
        ("text/html; charset=nonsense", "\u{feff}<p>café".as_bytes(), "café"),
        ("text/html", "<meta charset=utf-16><p>café".as_bytes(), "café"),
        ("text/html; charset=windows-1252", &utf16, "café"),
        ("text/plain; charset=windows-1252", b"\x93caf\xe9\x94", "“café”"),
    ];
    for (content_type, body, expected) in cases {
        assert_eq!(read(content_type, body).await.unwrap().markdown(), expected, "{content_type}");
    }
    let stray_nul =
        read("text/html", b"<p>A page that is long enough for one NUL to be a stray\0 one.").await;
    assert!(stray_nul.unwrap().markdown().ends_with("a stray one."));
    let unstated = read("text/html", b"<p>m\xB9ka").await.unwrap_err().to_string();
    assert!(unstated.contains("is not valid UTF-8, and states no other charset"), "{unstated}");
}

#[tokio::test]
async fn the_content_decides_what_an_unlabelled_body_is() {
    let page =
        read("application/octet-stream", b"\n<!DOCTYPE html><p>A <b>page</b>").await.unwrap();
    assert_eq!(page.markdown(), "A **page**");
    let png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
    for (content_type, body) in
        [("text/html", &png[..]), ("application/zip; charset=utf-8", b"PK\x03\x04\0\0\0")]
    {
        assert_eq!(
            read(content_type, body).await.unwrap_err().kind(),
            WebErrorKind::UnsupportedContent
        );
    }
}
