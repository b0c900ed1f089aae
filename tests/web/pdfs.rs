//! PDFs, through the real Poppler.

use axum::Router;
use modis_tools::web::{Page, Web, WebErrorKind};
use modis_tools_tests::serve;
use serde_json::json;

use crate::mock::Canned;
use crate::support::{fetcher, file, pdf, site};
use crate::{ok, registry};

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
async fn a_table_keeps_its_rows_and_columns_of_prose_their_order() {
    let table = "Item\tThen\tNow\nSales\t100\t120\nCosts\t\t80\nTax\t7\t9\nAll are esti-\nmates.";
    let prose = "the left column goes on and on\tthe right column follows after\n".repeat(6);
    let page = read("", &[table, &prose]).await;
    let (table, prose) = page.markdown().split_once("[Page 2]").unwrap();
    let row = |label| table.lines().find(|line| line.starts_with(label)).unwrap();
    assert_eq!(row("Sales").split_whitespace().collect::<Vec<_>>(), ["Sales", "100", "120"]);
    assert_eq!(row("Costs").find("80"), row("Item").find("Now"), "{table}");
    assert!(table.contains("All are estimates."), "{table}");
    assert!(prose.rfind("left") < prose.find("right"), "{prose}");
}

#[tokio::test]
async fn find_names_the_page_of_a_match() {
    let url = format!("{}/paper.pdf", site().await);
    let registry = registry(Web::new(Canned::default()).with_fetcher(fetcher()));
    ok(&registry, "web.open", json!({"id": url})).await;
    for (pattern, page) in [("noon", 1), ("low water", 2), ("page 2", 2)] {
        let found = ok(&registry, "web.find", json!({"pattern": pattern})).await;
        assert!(found.content().ends_with(&format!("[On page {page}.]")), "{}", found.content());
    }
}

#[tokio::test]
async fn a_long_pdf_is_read_to_its_end() {
    let texts: Vec<_> = (1..=405).map(|number| format!("Clause {number}")).collect();
    let page = read("Long", &texts.iter().map(String::as_str).collect::<Vec<_>>()).await;
    let expected: Vec<_> = (1..=405).map(|n| format!("[Page {n}]\nClause {n}")).collect();
    assert_eq!(page.markdown(), expected.join("\n\n"));
}

#[tokio::test]
async fn find_says_which_pages_it_did_not_search() {
    let long = file("application/pdf", pdf("Long", &["Text"; 5001]));
    let url = format!("{}/a.pdf", serve(Router::new().route("/a.pdf", long)).await);
    let registry = registry(Web::new(Canned::default()).with_fetcher(fetcher()));
    ok(&registry, "web.open", json!({"id": url})).await;
    for pattern in ["absent", "text"] {
        let found = ok(&registry, "web.find", json!({"pattern": pattern})).await;
        assert!(found.content().contains("of 5001 pages were read"), "{}", found.content());
    }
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

#[tokio::test]
async fn a_mislabelled_pdf_is_known_behind_a_blank_line_or_a_byte_order_mark() {
    for (kind, start) in [("application/octet-stream", "\r\n"), ("text/html", "\u{feff}")] {
        let body = [start.as_bytes(), &pdf("", &["High water"])].concat();
        let server = serve(Router::new().route("/get", file(kind, body))).await;
        let page = fetcher().read(&format!("{server}/get")).await.unwrap();
        assert_eq!(page.markdown(), "[Page 1]\nHigh water");
    }
}
