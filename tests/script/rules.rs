//! A script's calls are held to the rules of a model's own.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use modis_tools::{Answer, Decision, DynamicTool, Order, Session, ToolCall, ToolGroup};
use serde_json::json;
use tokio::sync::Notify;

use crate::support::*;

#[tokio::test]
async fn hooks_wrappers_and_repairs_apply() {
    let (mut registry, shop) = shop();
    registry.before_call(|call| async move {
        match call.arguments()["text"].as_str() {
            Some("secret") => Decision::Deny("Not that.".into()),
            _ => Decision::Allow,
        }
    });
    registry.around_call(|call, next| async move {
        let result = next.run(call).await;
        if result.name() == "note" { result.with_content("wrapped") } else { result }
    });
    registry.after_call(|result| async move {
        if result.name() == "echo" { result.with_content("redacted") } else { result }
    });
    let code = "return [
        await tools.note({text: 'secret'}).catch(error => error.kind),
        await tools.note({text: 'open'}),
        await tools.echo({value: {password: 1}}),
        (await tools.orders_lookup({id: '7'})).total,
    ]";
    assert_eq!(
        run(&registry, code).await.content(),
        r#"["policy_denied","wrapped","redacted",70]"#
    );
    assert_eq!(shop.ran(), ["note open", "lookup 7"]);
}

#[tokio::test]
async fn calls_overlap_only_as_in_a_batch() {
    let reads = "[1, 2, 3, 4, 5].map(id => tools.orders_lookup({id}))";
    let writes = "['a', 'b', 'c'].map(text => tools.note({text}))";
    let mixed =
        "[tools.orders_lookup({id: 1}), tools.note({text: 'a'}), tools.orders_lookup({id: 2})]";
    for (order, calls, most_at_once) in [
        (Order::Safe, reads, 4),
        (Order::Safe, writes, 1),
        (Order::Safe, mixed, 1),
        (Order::Sequential, reads, 1),
        (Order::Concurrent, writes, 3),
    ] {
        let (mut registry, shop) = shop();
        registry.set_order(order).set_max_concurrency(4);
        assert!(run(&registry, &format!("await Promise.all({calls})")).await.is_ok());
        assert_eq!(shop.most_at_once.load(SeqCst), most_at_once, "{order:?}: {calls}");
    }
}

#[tokio::test]
async fn a_script_reaches_only_the_tools_of_the_registry_that_runs_it() {
    let (mut registry, shop) = shop();
    registry.include(scripts().prefixed("other")).unwrap();
    let narrow = registry.subset(["*script.run", "echo"]).unwrap();
    let code = "const kind = call => call.catch(error => error.kind ?? error.name);
        return [
            await kind(tools.note({text: 'a'})),
            await kind(tools.script_run({code: ''})),
            await kind(tools.other_script_run({code: ''})),
            await kind(import('qjs:os')),
            ['std', 'os', 'process', 'require', 'fetch', 'WeakRef'].filter(name => name in globalThis),
        ]";
    let expected = r#"["unknown_tool","not_started","not_started","ReferenceError",[]]"#;
    assert_eq!(run(&narrow, code).await.content(), expected);
    assert!(shop.ran().is_empty());
}

#[tokio::test]
async fn a_handler_answers_in_place() {
    let (mut registry, shop) = shop();
    registry.wait_for(|_| async { Answer::accept() });
    let code = "for (let cents = 0; cents < 40; cents++) await tools.pay({cents}); return 'paid'";
    assert_eq!((run(&registry, code).await.content(), shop.ran().len()), ("paid", 40));
}

#[tokio::test]
async fn calls_have_the_sessions_values_and_end_with_it() {
    let (mut registry, shop) = shop();
    let hang = DynamicTool::new("hang", "", json!({"type": "object"}), |_, context| async move {
        context.value::<Arc<Notify>>().unwrap().notify_one();
        std::future::pending::<Result<(), _>>().await
    });
    registry.register(hang.unwrap()).unwrap();
    let (session, begun) = (Session::new(), Arc::new(Notify::new()));
    session.insert(begun.clone());
    let code = "await tools.hang().catch(() => {}); await tools.note({text: 'late'})";
    let call = ToolCall::from_value("1", "script.run", &json!({ "code": code }));
    let (result, ()) = tokio::join!(registry.execute_tool_call_with(&call, &session), async {
        begun.notified().await;
        session.cancel();
    });
    assert_fails(&result, "cancelled", &["1. hang({}): cancelled"]);
    assert!(shop.ran().is_empty());
}
