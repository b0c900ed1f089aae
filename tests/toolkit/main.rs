//! The toolkit's builder. The tests of the command cover `modis.toml` and the flags.

mod late_tools;
mod spawning;

use axum::Router;
use axum::routing::get;
use modis_tools::mcp::{McpConfig, ServerConfig};
use modis_tools::process::ShellPolicy;
use modis_tools::skills::{SkillDef, SkillLoader};
use modis_tools::toolkit::{Builtin, PolicyName, SearchService, Toolkit};
use modis_tools::{Answer, AnyTool, CallStatus, RegistryError, tool};
use modis_tools_tests::{call, serve};
use serde_json::json;

/// Answer a ping.
#[tool]
async fn ping() -> &'static str {
    "pong"
}

#[tokio::test]
async fn every_source_shares_one_registry_and_one_handler() {
    let root = tempfile::tempdir().unwrap();
    let toolkit = Toolkit::builder()
        .with_tool(PingTool)
        .with_builtins([Builtin::Coding, Builtin::Coding])
        .with_policy(ShellPolicy::workspace(root.path()).unwrap())
        .with_skills(
            SkillLoader::new()
                .with_skill(SkillDef::new("tidy", "Steps.").with_description("Tidies.")),
        )
        .with_mcp(McpConfig::new().with_server("dead", ServerConfig::stdio("no-such-program")))
        .disable("bash")
        .require_approval("ping")
        .require_approval("wri*")
        .require_approval("dead_*")
        .wait_for(|request| async move {
            if request.prompt().contains("ping") { Answer::accept() } else { Answer::decline() }
        })
        .build()
        .await
        .unwrap();
    let registry = toolkit.registry().clone();
    assert_eq!(call(&registry, "ping", "{}").await.content(), "pong");
    assert_eq!(
        call(&registry, "write", json!({ "path": "a", "content": "" })).await.status(),
        CallStatus::Denied
    );
    assert!(registry.get("bash").is_none() && registry.get("skills.read").is_some());
    assert!(toolkit.system_prompt().contains("Tidies."));
    assert!(toolkit.warnings().iter().any(|warning| warning.contains("`dead`")));

    toolkit.shutdown().await;
    assert_eq!(call(&registry, "ping", "{}").await.status(), CallStatus::NotStarted);
}

#[tokio::test]
async fn webfetch_is_a_coding_tool_under_the_hosts_and_the_policy() {
    let url = serve(Router::new().route("/", get("hello"))).await;
    let cases = [
        (PolicyName::ReadonlyProject, Some("127.0.0.1"), CallStatus::Succeeded),
        (PolicyName::ReadonlyProject, None, CallStatus::Failed),
        (PolicyName::Disabled, Some("127.0.0.1"), CallStatus::Denied),
    ];
    for (policy, host, status) in cases {
        let builder = Toolkit::builder().with_builtins([Builtin::Coding]).with_policy_name(policy);
        let toolkit = host
            .into_iter()
            .fold(builder, |builder, host| builder.allow_host(host))
            .build()
            .await
            .unwrap();
        assert_eq!(
            call(toolkit.registry(), "webfetch", json!({ "url": url })).await.status(),
            status
        );
    }
}

#[tokio::test]
async fn a_clash_or_a_bad_setting_is_an_error_that_names_it() {
    let clash = Toolkit::builder()
        .with_tool(AnyTool::new(PingTool).renamed("read"))
        .with_builtins([Builtin::Coding]);
    let error = clash.build().await.unwrap_err();
    assert!(
        matches!(error.cause().downcast_ref(), Some(RegistryError::Duplicate { name, .. }) if name == "read")
    );

    let searxng =
        Toolkit::builder().with_builtins([Builtin::Web]).with_search(SearchService::Searxng);
    assert!(searxng.build().await.unwrap_err().to_string().contains("search URL"));
}

#[tokio::test]
async fn a_guard_that_matches_nothing_is_an_error_unless_its_server_is_down() {
    let down = || {
        let servers =
            McpConfig::new().with_server("git.hub", ServerConfig::stdio("no-such-program"));
        Toolkit::builder().with_tool(PingTool).with_mcp(servers)
    };
    for pattern in ["git_hub_*", "git_hub_delete", "git*", "*_delete"] {
        let toolkit = down().require_approval(pattern).build().await.unwrap();
        assert!(toolkit.warnings().iter().any(|warning| warning.contains(pattern)));
    }
    for pattern in ["git_hbu_*", "pong", "git_hub"] {
        for builder in [down().require_approval(pattern), down().disable(pattern)] {
            assert!(builder.build().await.unwrap_err().to_string().contains("no tool matches"));
        }
    }
}
