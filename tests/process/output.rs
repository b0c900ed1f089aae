//! What is kept of a command's output.

use modis_tools_tests::seeded;
use proptest::prelude::*;
use serde_json::json;

use crate::support::{Outcome, Tools};

/// The text before the note, the bytes that it says were left out, and the text after it.
fn split_at_note(text: &str) -> Option<(&str, usize, &str)> {
    let (start, rest) = text.split_once("\n...[truncated ")?;
    let (omitted, end) = rest.split_once(" bytes]...\n")?;
    Some((start, omitted.parse().unwrap(), end))
}

#[tokio::test]
async fn both_ends_of_each_long_stream_are_kept() {
    let report = Tools::trusted().cmd("seq 1000000; seq 1000000 >&2").await.report();
    assert_eq!(report["truncated"], true);
    for stream in ["stdout", "stderr"] {
        let text = report[stream].as_str().unwrap();
        let (start, omitted, end) = split_at_note(text).unwrap();
        assert!(start.starts_with("1\n2\n") && end.ends_with("999999\n1000000\n"));
        assert_eq!((text.len(), start.len() + omitted + end.len()), (20_000, 6_888_896));
    }
}

#[tokio::test]
async fn invalid_utf8_is_replaced() {
    assert_eq!(
        Tools::trusted().cmd(r"printf 'a\377\303\251\303'").await.stdout(),
        "a\u{fffd}é\u{fffd}"
    );
}

#[tokio::test]
async fn at_the_default_limits_the_content_is_json_whatever_is_printed_or_sent() {
    let tools = Tools::trusted();
    let flood = "head -c 100000 /dev/zero";
    let line = format!("{flood}; {flood} >&2 # {}", "\u{1}".repeat(50_000));
    let code = format!(
        "#{}\nimport sys\nfor out in sys.stdout, sys.stderr: print('😀' * 19000, file=out)",
        "x".repeat(200_000)
    );
    for (result, echo) in [
        (tools.cmd(&line).await, "command"),
        (tools.argv(&["sh", "-c", &line]).await, "command"),
        (tools.python(&code).await, "code"),
    ] {
        let report: serde_json::Value = serde_json::from_str(result.content()).unwrap();
        assert_eq!(report["truncated"], true);
        for key in ["stdout", "stderr"] {
            assert!((55_000..=60_002).contains(&report[key].to_string().len()), "{key}");
        }
        assert!(split_at_note(report[echo].as_str().unwrap()).is_some());
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_text_is_whole_or_accounted_for(text in "[aé€😀\n]{0,400}", limit in 1..120_usize) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let arguments = json!({"argv": ["printf", "%s", text], "max_output_chars": limit});
        let result = runtime.block_on(Tools::trusted().shell(arguments));
        let (kept, fits) = (result.stdout(), text.chars().count() <= limit);
        prop_assert_eq!(&result.report()["truncated"], !fits);
        prop_assert!(kept.chars().count() <= limit);
        match split_at_note(&kept) {
            Some((start, omitted, end)) => {
                prop_assert!(!fits && text.starts_with(start) && text.ends_with(end));
                prop_assert_eq!(start.len() + omitted + end.len(), text.len());
            }
            None => {
                prop_assert!(fits || limit < 32);
                prop_assert_eq!(kept, text.chars().take(limit).collect::<String>());
            }
        }
    }
}
