//! Each stated limit, at its edge and just past it.

use std::fs;
use std::time::Duration;

use modis_tools::ErrorKind;
use modis_tools::process::ShellPolicy;
use serde_json::json;

use crate::support::{Outcome, Project, Tools};

#[tokio::test]
async fn each_profile_allows_its_most_time_and_output_and_no_more() {
    let project = Project::new();
    for (policy, seconds, chars) in [
        (ShellPolicy::trusted_local(), 86_400, 1_000_000),
        (project.workspace(), 3600, 1_000_000),
        (project.restricted(&["pwd"]), 30, 20_000),
        (project.readonly(), 30, 50_000),
    ] {
        let tools = Tools::new(policy);
        for (key, most) in [("timeout_seconds", seconds), ("max_output_chars", chars)] {
            tools.shell(json!({"argv": ["pwd"], key: most})).await.stdout();
            let denial = tools.shell(json!({"argv": ["pwd"], key: most + 1})).await.denial();
            assert!(denial.contains(&format!("at most {most} ")), "{denial}");
        }
    }
}

/// The clock is simulated: it jumps to the next timer whenever the runtime waits.
#[tokio::test(start_paused = true)]
async fn a_call_that_names_no_timeout_gets_thirty_seconds() {
    let tools = Tools::trusted();
    let within =
        |seconds| tokio::time::timeout(Duration::from_secs(seconds), tools.words("sleep 600"));
    assert!(within(29).await.is_err());
    assert_eq!(within(33).await.unwrap().report()["timedOut"], true);
}

#[tokio::test]
async fn a_stream_is_whole_up_to_its_limit() {
    let mut tools = Tools::trusted();
    tools.0.set_max_content_bytes(8 << 20);
    for (asked, limit) in [(None, 20_000), (Some(200_000), 200_000), (Some(1_000_000), 1_000_000)] {
        for size in [limit, limit + 1] {
            let cmd = format!("head -c {size} /dev/zero | tr '\\0' x");
            let result = tools.shell(json!({"cmd": cmd, "max_output_chars": asked})).await;
            assert_eq!(result.report()["truncated"], size > limit);
            let text = result.stdout();
            assert_eq!(text.contains("...[truncated "), size > limit);
            assert!((limit - 10..=limit).contains(&text.len()), "{} of {size}", text.len());
        }
    }
}

#[tokio::test]
async fn a_stream_takes_at_most_60_000_bytes_of_json() {
    // A NUL takes six.
    for (count, is_cut) in [(10_000, false), (10_001, true)] {
        let report = Tools::trusted().cmd(&format!("head -c {count} /dev/zero")).await.report();
        assert_eq!(report["truncated"], is_cut);
        assert!(report["stdout"].to_string().len() <= 60_002);
    }
}

#[tokio::test]
async fn a_result_repeats_4000_bytes_of_what_was_sent() {
    let tools = Tools::trusted();
    for (size, is_whole) in [(4000, true), (4001, false)] {
        let comment = "#".repeat(size);
        assert_eq!(tools.cmd(&comment).await.report()["command"] == comment, is_whole);
        assert_eq!(tools.python(&comment).await.report()["code"] == comment, is_whole);
        let word = "x".repeat(size - r#"["true",""]"#.len());
        assert_eq!(tools.argv(&["true", &word]).await.report().get("argv").is_some(), is_whole);
    }
}

#[tokio::test]
async fn a_decision_names_255_characters_of_a_program() {
    for length in [255, 256] {
        let result = Tools::new(ShellPolicy::disabled()).cmd(&"é".repeat(length)).await;
        assert_eq!(result.metadata()["policyDecision"]["metadata"]["command"], "é".repeat(255));
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_long_command_runs_until_the_system_refuses_it() {
    let line = |bytes: usize| format!("echo ok #{}", "x".repeat(bytes));
    assert_eq!(Tools::trusted().cmd(&line(100_000)).await.stdout(), "ok\n");
    let refusal = Tools::trusted().cmd(&line(3 << 20)).await.failure(ErrorKind::InvalidArguments);
    assert!(refusal.contains("put it in a file"), "{refusal}");
}

#[tokio::test]
async fn a_wildcard_matches_up_to_2000_paths() {
    let project = Project::new();
    let tools = Tools::new(project.readonly().with_shell(true));
    let add = |number| fs::write(project.root.join(format!("{number}.o")), "").unwrap();
    (0..2000).for_each(add);
    assert_eq!(tools.cmd("ls *.o | wc -l").await.stdout().trim(), "2000");
    add(2000);
    assert!(tools.cmd("ls *.o | wc -l").await.denial().contains("over 2000 paths"));
}
