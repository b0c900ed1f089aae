//! Shows that an OpenAPI document loads in time linear in its size.
//!
//! With paths as arguments, it loads those documents instead.

use std::hint::black_box;
use std::time::Instant;

use modis_tools::ToolRegistry;
use modis_tools::http::OpenApi;
use modis_tools_benches::{medians, peak_memory_mb, report};
use serde_json::{Map, Value, json};

const SIZES: [usize; 3] = [250, 1_000, 4_000];

/// The time for each byte at one size, over that at a quarter of it. Quadratic time would give 4.
const MAX_GROWTH: f64 = 1.5;

fn main() {
    let paths: Vec<_> = std::env::args().skip(1).filter(|path| !path.starts_with('-')).collect();
    if !paths.is_empty() {
        return paths.iter().for_each(|path| load_file(path));
    }
    compare("JSON", 7, |operations| document(operations, false).to_string());
    compare("YAML", 5, |operations| yaml(&document(operations, false), 0));
    compare("JSON, all components linked", 3, |operations| document(operations, true).to_string());
}

fn compare(title: &str, rounds: usize, write: fn(usize) -> String) {
    let texts = SIZES.map(write);
    let [mut small, mut medium, mut large] = [0, 1, 2].map(|at| {
        let text = &texts[at];
        move || assert_eq!(black_box(load(text)).tools().len(), SIZES[at])
    });
    let times = medians(rounds, [&mut small, &mut medium, &mut large]);
    println!("{title}");
    for ((operations, text), time) in SIZES.iter().zip(&texts).zip(times) {
        println!("  {operations} operations, {} kB: {time:.1?}", text.len() / 1_000);
    }
    let per_byte = |at: usize| times[at].as_secs_f64() / texts[at].len() as f64;
    for at in [1, 2] {
        let what = format!("  time per byte, {} over {}", SIZES[at], SIZES[at - 1]);
        report(&what, per_byte(at) / per_byte(at - 1), MAX_GROWTH);
    }
}

fn load(text: &str) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.include(OpenApi::from_text(text).unwrap().import().unwrap()).unwrap();
    registry
}

fn load_file(path: &str) {
    let start = Instant::now();
    let api = OpenApi::from_file(path).unwrap().import().unwrap();
    let [tools, skipped, abridged] = [api.tools().len(), api.skipped().len(), api.abridged().len()];
    let (time, memory) = (start.elapsed(), peak_memory_mb().unwrap_or(f64::NAN));
    println!(
        "{path}: {tools} tools, {skipped} skipped, {abridged} abridged, {time:.1?}, {memory:.0} MB"
    );
}

/// An API with two operations and one component for each resource. If `linked`, every component
/// leads to every other, as in large real APIs.
fn document(operations: usize, linked: bool) -> Value {
    let resources = operations / 2;
    let component = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let (mut paths, mut schemas) = (Map::new(), Map::new());
    for n in 0..resources {
        let [next, far] = if linked { [n + 1, 7 * n + 3] } else { [n, n] };
        let [own, next, far] = [n, next, far].map(|n| component(&format!("R{}", n % resources)));
        let properties = json!({
            "id": {"type": "integer", "readOnly": true},
            "name": {"type": "string", "description": "What people call it. ".repeat(12)},
            "state": {"type": "string", "enum": ["new", "open", "closed"], "nullable": true},
            "address": component("Address"),
            "parent": next,
            "children": {"type": "array", "items": far},
        });
        let schema =
            json!({"type": "object", "required": ["id", "name"], "properties": properties});
        schemas.insert(format!("R{n}"), schema);
        let content = json!({"application/json": {"schema": own}});
        let item = json!({
            "parameters": [{"name": "key", "in": "path", "schema": {"type": "integer"}}],
            "get": {"operationId": format!("get{n}"), "responses": {"200": {"content": content}}},
            "put": {"operationId": "update", "requestBody": {"required": true, "content": content}},
        });
        paths.insert(format!("/r{n}/{{key}}"), item);
    }
    schemas.insert("Address".into(), json!({"properties": {"street": {"type": "string"}}}));
    json!({
        "openapi": "3.0.3",
        "servers": [{"url": "https://api.example"}],
        "paths": paths,
        "components": {"schemas": schemas},
    })
}

/// Objects in block style, and everything else as JSON, which is also YAML.
fn yaml(value: &Value, indent: usize) -> String {
    let Value::Object(fields) = value else { return format!(" {value}") };
    let line = |(key, field)| format!("\n{:indent$}{key:?}:{}", "", yaml(field, indent + 2));
    fields.iter().map(line).collect()
}
