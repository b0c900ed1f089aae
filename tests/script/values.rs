//! What a script gets from its calls, and what the model gets from a script.

use modis_tools::tool;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn only_the_returned_value_and_the_log_reach_the_model() {
    let (registry, shop) = shop();
    let code =
        "const all = await Promise.all([...Array(50).keys()].map(id => tools.orders_lookup({id})));
        console.log('read', all.length, {of: [50]});
        return {sum: all.reduce((sum, order) => sum + order.total, 0), all: true};";
    let result = run(&registry, code).await;
    assert_eq!(result.content(), "read 50 {\"of\":[50]}\n{\"sum\":12250,\"all\":true}");
    assert_eq!(result.structured_content(), Some(json!({"sum": 12250, "all": true})));
    assert_eq!(shop.ran().len(), 50);
}

#[tokio::test]
async fn values_keep_their_meaning() {
    let (registry, _) = shop();
    for (code, expected) in [
        ("return await tools.note({text: 'é😀'})", "noted é😀"),
        ("return typeof await tools.echo({value: '[1]'})", "string"),
        (
            "return Promise.all([null, [], {}, '', 0.1].map(value => tools.echo({value})))",
            r#"[null,[],{},"",0.1]"#,
        ),
        (
            "const id = await tools.echo({value: 9007199254740993n}); return [typeof id, id]",
            r#"["bigint",9007199254740993]"#,
        ),
        ("return typeof await tools.echo({value: 9007199254740991})", "number"),
        (
            "return [new Map([['a', 1]]), new Set([2]), [3].keys(), 0 / 0]",
            r#"[{"a":1},[2],[0],"NaN"]"#,
        ),
        ("return [Promise.resolve(1)]", r#"["a promise that lacks its `await`"]"#),
        (
            "return (await Promise.allSettled([tools.orders_lookup({id: 100})]))[0].reason.kind",
            "not_found",
        ),
        (
            "try { await tools.orders_lookup({id: 100}) } catch (error) { return error.message }",
            "Tool orders.lookup failed: No such order.",
        ),
        ("return [new Error('lost')]", r#"[{"message":"lost"}]"#),
        (
            "const a = {}; a.a = a; console.log(a, undefined, '\\ud800')",
            "[an object with no JSON form] undefined \u{fffd}",
        ),
        ("undeclared = 2; return undeclared // a comment at the end", "2"),
        ("return Object.keys(tools).join()", "orders_lookup,note,pay,interview,echo"),
        ("return new Date(2030, 6, 1).toISOString()", "2030-07-01T00:00:00.000Z"),
        ("```js\r\nreturn `a`\r\n```\n", "a"),
        ("return (await tools.orders.lookup({id: 2})).total", "20"),
        ("return tools.note({text: '😀😀'.slice(0, 3)})", "noted 😀\u{fffd}"),
        ("return JSON.stringify(JSON.parse('[9007199254740993]'))", "[9007199254740993]"),
        ("return ['[1]', await tools.echo({value: [2]})].map(JSON.parse)", "[[1],[2]]"),
        (r#"return ['{"a": 1}'.b, '"a":'.a, ''.hasOwnProperty('a')]"#, "[null,null,false]"),
        ("return JSON.parse('[1]', (_, it) => it === 1 ? 2 : it)", "[2]"),
        ("return [...'ZéaBf'].sort((a, b) => a.localeCompare(b, 'en')).join('')", "aBéfZ"),
        ("return new Date(0).toLocaleDateString('en-US')", "01/01/1970"),
    ] {
        let result = run(&registry, code).await;
        assert_eq!((result.is_ok(), result.content()), (true, expected), "{code}");
    }
}

#[tokio::test]
async fn an_integer_beyond_64_bits_keeps_its_digits() {
    /// Give a long id.
    #[tool]
    async fn ids() -> [u128; 1] {
        [12_345_678_901_234_567_890_123]
    }
    let (mut registry, _) = shop();
    registry.register(IdsTool).unwrap();
    let result = run(&registry, "return tools.note({text: (await tools.ids())[0]})").await;
    assert_eq!(result.content(), "noted 12345678901234567890123");
}

#[tokio::test]
async fn a_script_that_forgets_return_is_told_how_many_calls_ran() {
    for (code, calls) in [
        ("", 0),
        ("async () => tools.note({text: 'a'})", 0),
        ("async function main() { return tools.note({text: 'a'}) }\nmain()", 1),
    ] {
        let result = run(&shop().0, code).await;
        assert!(result.is_ok() && result.content().contains("`return`"), "{}", result.content());
        assert!(result.content().ends_with(&format!("Calls that ran: {calls}.")), "{code}");
    }
}

#[tokio::test]
async fn an_error_gives_its_line_and_the_calls_that_had_run() {
    let (registry, shop) = shop();
    let code = "console.log('begun');\nawait tools.note({text: 'a'});
        await Promise.all([tools.note({}), tools.note({text: 'b'})]);";
    let words = [
        "at line 3 (invalid_arguments)",
        "1. note({\"text\":\"a\"}): ok\n2. note({}): invalid_arguments\nCalls that never started: 1.",
        "Output so far:\nbegun",
    ];
    assert_fails(&run(&registry, code).await, "script_error", &words);
    assert_eq!(shop.ran(), ["note a"]);

    let long_line = format!("{0}[].nothing(); {0}", "Math.abs(1); ".repeat(30));
    for (code, words) in [
        ("let a = [];\n  a.nothing();", "not a function\nThe code there: a.nothing();\n"),
        (r#"return (await tools.echo({value: '{"id": 1}'})).id"#, "through JSON.parse first"),
        (&long_line, "[].nothing();"),
        ("new Date().toLocaleTimeString('en', {timeZone: 'Asia/Tokyo'})", "no Intl"),
        ("'a2'.localeCompare('a10', 'en', {numeric: true})", "no Intl"),
        ("\nlet x: number = 1;", "at line 2: SyntaxError"),
        ("\u{feff}\r\n\r\nnull.x", "at line 3: TypeError"),
        ("\n\nnull.x", "at line 3: TypeError"),
        ("throw {code: 7}", "failed: {\"code\":7}\nNo call had run."),
        ("await tools.order_lookup({id: 1})", "`orders.lookup`"),
        ("await tools.echo({value: NaN})", "the arguments of echo hold NaN"),
        ("await tools.echo({value: tools.echo({value: 1})})", "lacks its `await`"),
        ("await new Promise(() => {})", "nothing will settle"),
        (
            "for (let value = 0; value < 90; value++) await tools.echo({value}); x",
            "… 50 more of echo: ok\n71.",
        ),
    ] {
        assert_fails(&run(&registry, code).await, "script_error", &[words]);
    }
}

#[tokio::test]
async fn calls_that_nobody_awaits_still_run_and_their_failures_are_told() {
    let (registry, shop) = shop();
    let code =
        "['a', 'b'].forEach(async text => tools.note({text: await tools.note({text})})); return 1";
    assert_eq!(run(&registry, code).await.content(), "1");
    assert_eq!(shop.ran(), ["note a", "note b", "note noted a", "note noted b"]);

    let forgotten = run(&registry, "tools.orders_lookup({id: 100}); return 'fine'").await;
    assert_fails(&forgotten, "script_error", &["line 1 (not_found)"]);
    let code = "const early = tools.orders_lookup({id: 100}); await tools.note({text: 'c'});
        return early.catch(() => 'handled late')";
    assert_eq!(run(&registry, code).await.content(), "handled late");
}
