//! Runs each step of `docs/guide.md`, and compares what it prints with the page.

mod page;

use std::process::Stdio;

use modis_tools_tests::{http_client, peer, serve_model};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

fn blocks(language: &str) -> Vec<&'static str> {
    page::blocks().filter(|block| block.0 == language).map(|block| block.1).collect()
}

/// Each `cargo run` of a step, with what the page says that it prints.
fn runs(step: usize) -> Vec<(Command, &'static str)> {
    let commands = |block: &'static str| {
        block.split("$ ").skip(1).map(|command| command.split_once('\n').unwrap())
    };
    let consoles = blocks("console");
    assert_eq!(consoles.len(), 5, "each step needs a test here");
    let exports = consoles[..step].iter().copied().flat_map(commands);
    let exports = exports.filter_map(|(line, _)| line.strip_prefix("export ")?.split_once('='));
    let run = |(line, printed): (&str, _)| {
        let arguments = line.strip_prefix("cargo run")?.split_whitespace().skip(1);
        let mut program = Command::new(env!("CARGO_BIN_EXE_guide"));
        program.env_clear().envs(exports.clone()).env("GUIDE_STEP", step.to_string());
        program.args(arguments).kill_on_drop(true);
        Some((program, printed))
    };
    commands(consoles[step - 1]).filter_map(run).collect()
}

async fn printed(program: &mut Command) -> String {
    let output = program.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// `variables` take the place of the page's, whose ports may be in use.
async fn follow(step: usize, variables: &[(&str, &str)]) {
    let (folder, runs) = (TempDir::new().unwrap(), runs(step));
    assert!(!runs.is_empty());
    for (mut program, shown) in runs {
        let printed = printed(program.envs(variables.to_vec()).current_dir(&folder)).await;
        // The model's words come last, and may differ between processors.
        let fixed = |text: &str| match text.split_once("model: ") {
            Some((before, words)) => (before.to_owned(), !words.trim().is_empty()),
            None => (text.to_owned(), false),
        };
        assert_eq!(fixed(&printed), fixed(shown), "step {step} printed:\n{printed}");
    }
}

#[test]
fn the_steps_are_built_with_the_crates_and_features_that_the_page_adds() {
    let manifest = include_str!("Cargo.toml").split_once("[dependencies]\n").unwrap().1;
    let mut dependencies = manifest.lines().take_while(|line| !line.is_empty());
    for added in blocks("sh")[0].lines().filter_map(|line| line.strip_prefix("cargo add ")) {
        let (names, features) = added.split_once(" --features ").unwrap_or((added, ""));
        for name in names.split(' ').take_while(|word| !word.starts_with("--")) {
            let line = dependencies.next().unwrap();
            let listed = line.split(['[', ']']).nth(1).unwrap_or_default().replace(['"', ' '], "");
            assert_eq!((line.split(' ').next().unwrap(), listed.as_str()), (name, features));
        }
    }
    assert_eq!(dependencies.next(), None);
}

#[tokio::test]
async fn a_tool_is_called_with_slips() {
    follow(1, &[]).await;
}

#[tokio::test]
async fn each_customer_reaches_only_their_own_orders() {
    follow(3, &[]).await;
}

#[tokio::test]
#[ignore = "needs a real model"]
async fn a_real_server_calls_a_tool_and_waits_for_an_approval() {
    let (url, _server) = serve_model(2048).await;
    for step in [2, 4] {
        follow(step, &[("OPENAI_BASE_URL", &url)]).await;
    }
}

#[tokio::test]
async fn the_official_mcp_client_is_served_and_asked() {
    const SHOWN_ADDRESS: &str = "127.0.0.1:8081";
    let (mut program, shown) = runs(5).remove(0);
    let mut server = program.env("ADDRESS", "127.0.0.1:0").stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut line).await.unwrap();
    let address = line.split('/').nth(2).expect("the server starts");
    assert_eq!(line, shown.replace(SHOWN_ADDRESS, address));

    let stranger = http_client().post(format!("http://{address}/mcp")).json(&json!({}));
    assert_eq!(stranger.bearer_auth("another-token").send().await.unwrap().status(), 401);

    let mut host = Command::new(peer("mcp-python/bin/python"));
    host.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/host.py"));
    host.arg(blocks("json")[0].replace(SHOWN_ADDRESS, address));
    let seen: Value = serde_json::from_str(&printed(&mut host).await).unwrap();
    assert_eq!(seen["tools"], json!(["cancel", "shipping_price"]));
    assert!(seen["asked"][0].as_str().unwrap().contains("A-17"), "{seen}");
    for (case, text) in [
        ("unable", "error"),
        ("declined", "declined"),
        ("accepted", "Order A-17 is cancelled."),
        ("foreign", "ada has no open order A-18"),
    ] {
        assert!(seen[case].as_str().unwrap().contains(text), "{case}: {seen}");
    }
}
