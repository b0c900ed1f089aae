//! The types that the model is shown.

use std::process::Command;

use modis_tools::builtins::ToolSearch;
use modis_tools::{DynamicTool, ToolDefinition, ToolRegistry};
use modis_tools_tests::{call, peer};
use serde_json::{Value, json};

use crate::support::*;

fn declarations(registry: &ToolRegistry) -> String {
    let description = registry.definitions()[0].description().to_owned();
    description[description.find("declare const tools").unwrap()..].to_owned()
}

fn add(registry: &mut ToolRegistry, name: &str, returns: Value) {
    let definition = ToolDefinition::new(name, "", json!({"type": "object", "properties": {}}));
    let definition = definition.unwrap().with_output_schema(returns);
    registry.register(DynamicTool::from_definition(definition, |_, _| async { Ok(()) })).unwrap();
}

/// Schemas, each with its type.
fn kinds() -> Vec<(Value, &'static str)> {
    let a = json!({"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]});
    let b = json!({"properties": {"b-2": {"const": "x", "description": "Ends */ here.\nMore."}}});
    let tree = json!({"properties": {"below": {"type": "array", "items": {"$ref": "#"}}}});
    // Written out, it would have 2 to the 60th fields.
    let doubling = (0..60).map(|n| {
        let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
        (n.to_string(), json!({"anyOf": [next, next]}))
    });
    vec![
        (json!({"type": ["string", "null"]}), "string | null"),
        (json!({"type": "number", "nullable": true}), "number | null"),
        (json!({"type": "array", "items": {"enum": ["a\"", 1]}}), r#"("a\"" | 1)[]"#),
        (
            json!({"type": "string", "enum": Vec::from_iter((0..999).map(|n| n.to_string()))}),
            "string",
        ),
        (json!({"type": "array", "prefixItems": [{"type": "string"}, true]}), "[string, any]"),
        (json!({"type": "object", "additionalProperties": a}), "Record<string, {a: number}>"),
        (json!({"type": "object", "oneOf": [a, false]}), "{a: number} | never"),
        (json!({"allOf": [a, b]}), r#"({a: number} & {/* Ends * / here. */ "b-2"?: "x"})"#),
        (
            json!({"type": "array", "items": {"$ref": "#/$defs/A"}, "$defs": {"A": a}}),
            "{a: number}[]",
        ),
        (tree, "{below?: any /* recursive */[]}"),
        (json!({"$ref": "#/$defs/0", "$defs": Value::from_iter(doubling)}), "any"),
        (json!({"$ref": "#/nowhere", "type": 7}), "any"),
    ]
}

#[test]
fn a_functions_types_reach_the_description_of_each_subset() {
    let (registry, _) = shop();
    let expected = "declare const tools: {
orders_lookup(args: {id: number}): Promise<{id: number; /* In cents. */ total: number; notes: string}>;
note(args: {text: string}): Promise<string>;
}";
    assert_eq!(
        declarations(&registry.subset(["script.run", "orders.*", "note"]).unwrap()),
        expected
    );
    assert!(declarations(&registry).contains("\ninterview(): Promise<any>;\n"));
}

#[test]
fn each_kind_of_schema_has_its_type() {
    for (schema, expected) in kinds() {
        let mut registry = shop().0.subset(["script.run"]).unwrap();
        add(&mut registry, "get-it", schema);
        let expected = format!("\"get-it\"(): Promise<{expected}>;");
        assert_eq!(declarations(&registry).lines().nth(1), Some(&*expected));
    }
}

#[test]
fn many_tools_take_bounded_room() {
    let (mut registry, _) = shop();
    let wide =
        Value::from_iter((0..900).map(|n| (format!("field_{n}"), json!({"type": "string"}))));
    add(&mut registry, "wide", json!({"properties": {"record": {"properties": wide}}}));
    (0..2000).for_each(|n| add(&mut registry, &format!("tool_{n}"), json!({"type": "string"})));
    let text = declarations(&registry);
    assert!(text.contains("wide(): Promise<{record?: object}>;"));
    assert!(text.len() < 25 << 10 && text.contains("// The other tools are here too"));
}

#[tokio::test]
async fn in_a_large_catalogue_they_come_with_the_search_results() {
    let (mut registry, _) = shop();
    registry.include(ToolSearch::new().with_max_tools(2).pin("note")).unwrap();
    let offered = registry.offered();
    let expected = "declare const tools: {
note(args: {text: string}): Promise<string>;
// The tools that a search finds are here too.
}";
    assert!(offered[0].description().ends_with(expected), "{}", offered[0].description());

    let found = call(&registry, "tools.search", json!({"query": "look up an order"})).await;
    assert!(found.content().contains("orders_lookup(args: {id: number}): Promise<{id: number;"));
    let code = "const nested = tools.tools_call({name: 'script.run', arguments: {code: ''}});
        return [await nested.catch(error => error.kind), (await tools.orders_lookup({id: 2})).total]";
    assert_eq!(run(&registry, code).await.content(), r#"["not_started",20]"#);
}

#[test]
fn the_typescript_compiler_reads_them_as_meant() {
    let (mut registry, _) = shop();
    add(&mut registry, "new", json!({"type": "boolean"}));
    for (n, (schema, _)) in kinds().into_iter().enumerate() {
        add(&mut registry, &format!("kind-{n}"), schema);
    }
    let uses = "
        const total: Promise<number> = tools.orders_lookup({id: 1}).then(order => order.total);
        const made: Promise<boolean> = tools.new();
        // @ts-expect-error
        tools.orders_lookup({id: 'one'});";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("tools.ts"), declarations(&registry) + uses).unwrap();
    let mut tsc = Command::new(peer("typescript/node_modules/.bin/tsc"));
    tsc.args(["--noEmit", "--strict", "--lib", "es2022", "tools.ts"]).current_dir(&folder);
    let output = tsc.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}
