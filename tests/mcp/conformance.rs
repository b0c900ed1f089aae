//! The official conformance suite, against our server and with our client.
//!
//! Every scenario of what we offer runs; docs/mcp.md lists the others. The checks that are known to
//! fail are listed with their reasons, and must still fail. `SCENARIO=word` runs only those with
//! that word in their names.

#[path = "peers/suite_tools.rs"]
mod suite_tools;

use std::collections::BTreeSet;

use modis_tools::server::Access;
use serde_json::Value;
use tokio::process::Command;

use crate::support::{NEWEST, OLDER, OUR_PEER, installed, node};

const SERVER_ON_BOTH: &str = "tools-list tools-call-simple-text tools-call-image tools-call-audio \
    tools-call-embedded-resource tools-call-mixed-content tools-call-error tools-call-with-progress \
    json-schema-2020-12 dns-rebinding-protection server-sse-multiple-streams resources-list \
    resources-read-text resources-read-binary resources-templates-read prompts-list \
    prompts-get-simple prompts-get-with-args prompts-get-embedded-resource prompts-get-with-image";
const SERVER_ON_OLDER: &str = "server-initialize server-session-lifecycle ping \
    tools-call-elicitation elicitation-sep1034-defaults elicitation-sep1330-enums";
const SERVER_ON_NEWEST: &str = "server-stateless caching http-header-validation \
    http-custom-header-server-validation input-required-result-basic-elicitation \
    input-required-result-request-state input-required-result-multi-round \
    input-required-result-missing-input-response input-required-result-result-type \
    input-required-result-unsupported-methods input-required-result-tampered-state \
    input-required-result-ignore-extra-params input-required-result-validate-input \
    input-required-result-non-tool-request sep-2164-resource-not-found";

const CLIENT_ON_BOTH: &str = "tools_call json-schema-2020-12-preservation";
const CLIENT_ON_OLDER: &str = "initialize elicitation-sep1034-client-defaults sse-retry";
const CLIENT_ON_NEWEST: &str = "request-metadata sep-2322-client-request-state \
    http-standard-headers http-custom-headers http-invalid-tool-headers json-schema-ref-no-deref";

const AUTH_ON_BOTH: &str = "auth/metadata-default auth/metadata-var1 auth/metadata-var2 \
    auth/metadata-var3 auth/basic-cimd auth/scope-from-www-authenticate \
    auth/scope-from-scopes-supported auth/scope-omitted-when-undefined auth/scope-step-up \
    auth/scope-retry-limit auth/token-endpoint-auth-basic auth/token-endpoint-auth-post \
    auth/token-endpoint-auth-none auth/pre-registration";
const AUTH_ON_NEWEST: &str = "auth/resource-mismatch auth/offline-access-scope \
    auth/offline-access-not-supported auth/authorization-server-migration auth/iss-supported \
    auth/iss-not-advertised auth/iss-supported-missing auth/iss-wrong-issuer auth/iss-unexpected \
    auth/iss-normalized auth/metadata-issuer-mismatch";
/// These belong to no revision that the suite can be told to use.
const AUTH_ELSEWHERE: &str = "auth/client-credentials-basic auth/2025-03-26-oauth-metadata-backcompat \
    auth/2025-03-26-oauth-endpoint-fallback";

/// A scenario, the check in it that fails or warns, and why.
const EXPECTED_FAILURES: &[(&str, &str, &str)] = &[
    (
        "server-stateless",
        "sep-2575-server-rejects-undeclared-capability",
        "It wants error -32021 to name sampling. Our tools never sample, so it names elicitation.",
    ),
    (
        "input-required-result-ignore-extra-params",
        "sep-2322-ignore-unexpected-params",
        "It answers without `requestState`. We take no answer to a question that we did not ask.",
    ),
];

#[tokio::test]
async fn server_on_the_newest_revision() {
    let server = suite_tools::server().serve_http("127.0.0.1:0", &Access::new()).await.unwrap();
    let url = server.url() + "/mcp";
    run(&["server", "--url", &url], NEWEST, [SERVER_ON_BOTH, SERVER_ON_NEWEST]).await;
}

#[tokio::test]
async fn server_on_the_older_revision() {
    let server = suite_tools::server().serve_http("127.0.0.1:0", &Access::new()).await.unwrap();
    let url = server.url() + "/mcp";
    run(&["server", "--url", &url], OLDER, [SERVER_ON_BOTH, SERVER_ON_OLDER]).await;
}

#[tokio::test]
async fn client_on_the_newest_revision() {
    run(&["client", "--command", &client()], NEWEST, [CLIENT_ON_BOTH, CLIENT_ON_NEWEST]).await;
}

#[tokio::test]
async fn client_on_the_older_revision() {
    run(&["client", "--command", &client()], OLDER, [CLIENT_ON_BOTH, CLIENT_ON_OLDER]).await;
}

#[tokio::test]
async fn signing_in_on_the_newest_revision() {
    run(&["client", "--command", &client()], NEWEST, [AUTH_ON_BOTH, AUTH_ON_NEWEST]).await;
}

#[tokio::test]
async fn signing_in_on_the_older_revisions() {
    run(&["client", "--command", &client()], OLDER, [AUTH_ON_BOTH, ""]).await;
    run(&["client", "--command", &client()], "", [AUTH_ELSEWHERE, ""]).await;
}

fn client() -> String {
    format!("\"{OUR_PEER}\" conform")
}

async fn run(side: &[&str], version: &str, scenarios: [&str; 2]) {
    let mut faults = Vec::new();
    let word = std::env::var("SCENARIO").unwrap_or_default();
    for scenario in
        scenarios.into_iter().flat_map(str::split_whitespace).filter(|it| it.contains(&word))
    {
        let (checks, output) = checks_of(side, version, scenario).await;
        let with = |statuses: &[&str]| {
            let checks = checks
                .iter()
                .filter(|check| statuses.iter().any(|status| check["status"] == *status));
            checks.filter_map(|check| check["id"].as_str()).collect::<BTreeSet<_>>()
        };
        let expected = EXPECTED_FAILURES.iter().filter(|(listed, ..)| *listed == scenario);
        let expected: BTreeSet<_> = expected.map(|(_, check, _)| *check).collect();
        let (passed, failed) = (with(&["SUCCESS"]), with(&["FAILURE", "WARNING"]));
        println!("{} {version} {scenario}: {} passed, failed {failed:?}", side[0], passed.len());
        if failed != expected
            || expected.is_empty() && (passed.is_empty() || !output.status.success())
        {
            let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8);
            faults.push(format!("== {scenario}\n{}{}", stdout.unwrap(), stderr.unwrap()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

async fn checks_of(
    side: &[&str],
    version: &str,
    scenario: &str,
) -> (Vec<Value>, std::process::Output) {
    let results = tempfile::tempdir().unwrap();
    let mut suite = Command::new(node());
    suite.arg(installed("mcp-node/node_modules/@modelcontextprotocol/conformance/dist/index.js"));
    suite.args(side).args(["--spec-version", version].iter().filter(|_| !version.is_empty()));
    suite.args(["--scenario", scenario, "--output-dir"]);
    let output = suite.arg(results.path()).env_clear().output().await.unwrap();

    let group = scenario.rsplit_once('/').map_or("", |(group, _)| group);
    let folders = std::fs::read_dir(results.path().join(group)).into_iter().flatten();
    let files =
        folders.filter_map(|folder| std::fs::read(folder.unwrap().path().join("checks.json")).ok());
    (files.flat_map(|file| serde_json::from_slice::<Vec<Value>>(&file).unwrap()).collect(), output)
}
