//! PDFs, through the real Poppler.

use axum::Router;
use modis_tools::web::{Page, WebErrorKind};
use modis_tools_tests::serve;

use crate::support::{fetcher, file, pdf, site};

async fn read(title: &str, pages: &[&str]) -> Page {
    let server = serve(Router::new().route("/a.pdf", file("text/plain", pdf(title, pages)))).await;
    fetcher().read(&format!("{server}/a.pdf")).await.unwrap()
}

#[tokio::test]
async fn a_pdf_gives_its_title_and_numbered_pages() {
    let page = fetcher().read(&format!("{}/paper.pdf", site().await)).await.unwrap();
    assert_eq!(page.title(), "Tide tables");
    assert_eq!(page.markdown(), "[Page 1]\nHigh water at noon\n\n[Page 2]\nLow water at six");
}

#[tokio::test]
async fn a_page_without_text_says_so() {
    let page = read("", &["", "Text"]).await;
    assert_eq!(page.title(), "a.pdf");
    assert_eq!(
        page.markdown(),
        "[Page 1]\n[This page has no text. It may be a scan.]\n\n[Page 2]\nText"
    );
}

#[tokio::test]
async fn a_long_pdf_says_where_it_was_cut() {
    let page = read("Long", &["Text"; 205]).await;
    assert!(
        page.markdown()
            .ends_with("[Page 200]\nText\n\n[Only the first 200 of 205 pages were read.]")
    );
}

#[tokio::test]
async fn a_broken_pdf_is_an_error() {
    let error = fetcher().read(&format!("{}/broken.pdf", site().await)).await.unwrap_err();
    assert_eq!(error.kind(), WebErrorKind::Unreadable);
    assert!(error.to_string().starts_with("Cannot read the PDF: Syntax Error"), "{error}");
}

/// Runs again in a process whose `PATH` is an empty folder.
#[tokio::test]
async fn without_poppler_the_error_says_how_to_install_it() {
    if std::env::var_os("WITHOUT_POPPLER").is_some() {
        let error = fetcher().read(&format!("{}/paper.pdf", site().await)).await.unwrap_err();
        return println!("{:?}: {error}", error.kind());
    }
    let empty = tempfile::tempdir().unwrap();
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    again
        .args(["without_poppler", "--nocapture"])
        .env("WITHOUT_POPPLER", "1")
        .env("PATH", empty.path());
    let printed = String::from_utf8(again.output().unwrap().stdout).unwrap();
    assert!(
        printed.contains("MissingProgram") && printed.contains("apt install poppler-utils"),
        "{printed}"
    );
}
