//! Every script ends, and leaves the host as it was.

use std::time::Duration;

use modis_tools::DynamicTool;
use modis_tools_tests::call;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn the_deadline_holds_wherever_the_script_is() {
    let (registry, _) = shop();
    for code in [
        "for (;;) try { for (;;); } catch {}",
        "const text = 'a'.repeat(1e6); for (;;) text.toUpperCase();",
        "/(a+)+b/.test('a'.repeat(99))",
        "for (;;) await null;",
        "for (;;) console.log('again');",
        "return {toJSON() { for (;;); }}",
    ] {
        let result =
            call(&registry, "script.run", json!({"code": code, "timeout_seconds": 0.2})).await;
        assert_fails(&result, "timeout", &["computing for 200ms"]);
    }
    assert_eq!(run(&registry, "return 1 + 1").await.content(), "2");
}

#[tokio::test]
async fn the_host_caps_the_time_that_a_call_asks_for() {
    let (registry, _) = shop_with(scripts().with_max_timeout(Duration::from_millis(100)));
    let asking = |seconds: f64| json!({"code": "for (;;);", "timeout_seconds": seconds});
    assert_fails(&call(&registry, "script.run", asking(1e300)).await, "timeout", &["100ms"]);
    assert_fails(&call(&registry, "script.run", asking(0.0)).await, "invalid_arguments", &[]);
}

#[tokio::test]
async fn waiting_for_a_tool_is_not_the_scripts_time() {
    let (mut registry, _) = shop();
    let slow = DynamicTool::new("slow", "", json!({"type": "object"}), |_, _| async {
        // Longer than the registry's limit for the script would be, and than the script's own.
        tokio::time::sleep(Duration::from_millis(2200)).await;
        Ok("at last")
    });
    let slow = modis_tools::AnyTool::new(slow.unwrap()).with_timeout(Duration::MAX);
    registry.set_timeout(Duration::from_secs(1)).register(slow).unwrap();
    let arguments = json!({"code": "return tools.slow()", "timeout_seconds": 2});
    assert_eq!(call(&registry, "script.run", arguments).await.content(), "at last");
}

#[tokio::test]
async fn memory_and_stack_have_limits() {
    let (registry, _) = shop_with(scripts().with_max_memory_bytes(16 << 20));
    for (code, words) in [
        ("const all = []; for (;;) all.push(new Uint8Array(1e6));", "out of memory"),
        ("globalThis.all = null; for (;;) all = {all};", "out of memory"),
        ("const down = () => 1 + down(); down()", "call stack"),
        ("JSON.parse('['.repeat(1e6))", "call stack"),
    ] {
        assert_fails(&run(&registry, code).await, "script_error", &[words]);
    }
    let deep = "const down = n => n && 1 + down(n - 1); return down(1000)";
    assert_eq!(run(&registry, deep).await.content(), "1000");
}

#[tokio::test]
async fn calls_and_their_arguments_have_limits() {
    let (registry, shop) = shop_with(scripts().with_max_calls(20));
    let endless = run(&registry, "for (;;) await tools.note({text: 'a'}).catch(() => {})").await;
    assert_fails(&endless, "limit_exceeded", &["20 calls", "20. note("]);
    assert_eq!(shop.ran().len(), 20);

    for (code, words) in [
        ("for (;;) tools.note({text: 'a'})", "20 calls"),
        ("const text = 'a'.repeat(4e6); for (;;) tools.note({text})", "64 MiB of arguments"),
        ("return 'a'.repeat(17 << 20)", "16 MiB in one value"),
    ] {
        assert_fails(&run(&registry, code).await, "limit_exceeded", &[words, "No call had run"]);
    }
}

#[tokio::test]
async fn a_long_log_is_cut_and_the_value_is_kept() {
    let result =
        run(&shop().0, "for (let n = 0; n < 100; n++) console.log('é'.repeat(999)); return 7")
            .await;
    assert!(result.content().ends_with("more bytes of the log left out …]\n7"));
    assert!((32 << 10..33 << 10).contains(&result.content().len()));
}

#[tokio::test]
async fn a_full_journal_only_keeps_a_script_from_waiting() {
    let (mut registry, shop) = shop();
    let large = DynamicTool::new("large", "", json!({"type": "object"}), |_, _| async {
        Ok(modis_tools::ToolOutput::text("a".repeat(6 << 20)))
    });
    registry.register(large.unwrap()).unwrap();
    let reads = "let sum = 0; for (let n = 0; n < 3; n++) sum += (await tools.large()).length;";
    assert_eq!(run(&registry, &format!("{reads} return sum >> 20")).await.content(), "18");
    let result = run(&registry, &format!("{reads} await tools.pay({{cents: 1}})")).await;
    assert_fails(
        &result,
        "limit_exceeded",
        &["16 MiB", "4. pay({\"cents\":1}): stopped at a question"],
    );
    assert!(shop.ran().is_empty());
}
