//! Search by meaning: with a real model, and with servers that count, change and fail.

use std::future::pending;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use modis_tools::ToolRegistry;
use modis_tools::builtins::{EmbedError, Embedder, OpenAiEmbedder, ToolSearch};
use modis_tools_tests::{peer, serve};
use serde_json::{Value, json};

use crate::{found, searchable, shop};

fn with_server(url: &str, cache: &Path) -> ToolRegistry {
    let embedder = OpenAiEmbedder::new(url, "m").unwrap().with_api_key("test-key-0123");
    searchable(shop(40), ToolSearch::new().with_embedder(embedder.with_cache_dir(cache)))
}

struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[tokio::test]
async fn a_real_model_finds_what_shares_no_word() {
    let mut command = Command::new(peer("embeddings/bin/python"));
    command.args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/search/minilm.py")]);
    let mut server =
        Killed(command.arg(peer("embeddings/model")).stdout(Stdio::piped()).spawn().unwrap());
    let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let cache = tempfile::tempdir().unwrap();
    let (registry, query) = (with_server(&url, cache.path()), "say this in French");
    assert!(
        !found(&searchable(shop(40), ToolSearch::new()), query)
            .await
            .contains(&"translateText".into())
    );
    assert_eq!(found(&registry, query).await[0], "translateText");
    assert_eq!(found(&registry, "sensors.read_17").await[0], "sensors.read_17");
}

/// A model that knows one thing: cash is money.
fn vector(text: &str, is_flipped: bool) -> Vec<f32> {
    let is_money = text.contains("money") || text.contains("cash");
    if is_money == is_flipped { vec![3.0, 0.0] } else { vec![0.0, 3.0] }
}

#[tokio::test]
async fn vectors_are_kept_on_disk_until_the_model_changes() {
    let (texts, is_flipped) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicBool::new(false)));
    let (log, flipped) = (texts.clone(), is_flipped.clone());
    let answer = async move |headers: HeaderMap, Json(body): Json<Value>| {
        assert_eq!(headers["authorization"], "Bearer test-key-0123");
        let input: Vec<String> = serde_json::from_value(body["input"].clone()).unwrap();
        let entry = |(at, text): (usize, &String)| json!({ "index": at, "embedding": vector(text, flipped.load(Relaxed)) });
        let data: Value = input.iter().enumerate().rev().map(entry).collect();
        log.lock().unwrap().extend(input);
        Json(json!({ "data": data }))
    };
    let url = serve(Router::new().route("/v1/embeddings", post(answer))).await;
    let cache = tempfile::tempdir().unwrap();
    let sent_by_a_new_process = async || {
        assert_eq!(found(&with_server(&url, cache.path()), "cash").await[0], "orders.refund");
        std::mem::take(&mut *texts.lock().unwrap()).len()
    };
    // Each time there is the query, and the sample that tells the model.
    assert_eq!(sent_by_a_new_process().await, 49 + 2);
    assert_eq!(sent_by_a_new_process().await, 2);
    is_flipped.store(true, Relaxed);
    assert_eq!(sent_by_a_new_process().await, 49 + 2);
    for damage in [&b""[..], &[0; 8], &[0xff; 8], &[1; 999]] {
        let folder = cache.path().read_dir().unwrap().next().unwrap().unwrap().path();
        let files: Vec<_> = folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
        assert_eq!(files.len(), 49 + 1);
        files.iter().for_each(|file| std::fs::write(file, damage).unwrap());
        assert_eq!(sent_by_a_new_process().await, 49 + 2);
    }
}

#[tokio::test]
async fn search_goes_on_without_a_server_that_fails() {
    let replies = [
        (StatusCode::INTERNAL_SERVER_ERROR, "down"),
        (StatusCode::OK, "<html>"),
        (StatusCode::OK, r#"{"data":[]}"#),
        (StatusCode::OK, r#"{"data":[{"embedding":[]}]}"#),
        (StatusCode::OK, r#"{"data":[{"embedding":[1]}]}"#),
    ];
    for reply in replies {
        let url = serve(Router::new().fallback(async move || reply)).await;
        let cache = tempfile::tempdir().unwrap();
        assert_eq!(found(&with_server(&url, cache.path()), "money").await, ["orders.refund"]);
    }
    assert!(OpenAiEmbedder::new("localhost:8080", "m").is_err());
}

/// Hangs until it is mended, and counts the texts that it is given.
#[derive(Clone, Default)]
struct Stuck(Arc<(AtomicBool, AtomicUsize)>);

impl Embedder for Stuck {
    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, EmbedError> {
        let (is_mended, count) = &*self.0;
        count.fetch_add(texts.len(), Relaxed);
        if !is_mended.load(Relaxed) {
            pending::<()>().await;
        }
        Ok(texts.iter().map(|text| vector(text, false)).collect())
    }
}

#[tokio::test(start_paused = true)]
async fn an_embedder_that_hangs_holds_up_one_search_and_is_tried_again_later() {
    let embedder = Stuck::default();
    let registry = searchable(shop(40), ToolSearch::new().with_embedder(embedder.clone()));
    let start = tokio::time::Instant::now();
    for _ in 0..3 {
        assert_eq!(found(&registry, "money").await, ["orders.refund"]);
    }
    assert_eq!(start.elapsed().as_secs(), 30);

    let (is_mended, count) = &*embedder.0;
    is_mended.store(true, Relaxed);
    tokio::time::sleep(std::time::Duration::from_secs(125)).await;
    assert_eq!(found(&registry, "cash").await[0], "orders.refund");
    count.store(0, Relaxed);
    let subset = registry.subset(["orders.*", "tools.*"]).unwrap();
    assert_eq!(found(&subset, "cash").await[0], "orders.refund");
    assert_eq!(count.load(Relaxed), 1, "a subset shares the vectors");
}
