//! Dispatch (a name and argument text in, result text out) beside the least that any program must
//! do: `serde_json::from_str`, the function, `serde_json::to_string`.
//!
//! With the argument `small` it times the small call alone, and with `profile` it only repeats it.

use std::hint::black_box;
use std::time::Duration;

use modis_tools::{AnyTool, ToolCall, ToolRegistry, tool};
use modis_tools_benches::{medians, now, report};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

const ROUNDS: usize = 301;
const ORDER: &str = r#"{"order_id":"A-17","include_history":true}"#;
const INVOICE: &str = r#"{"customer":{"name":"Test Shop","email":"shop@example.com"},"lines":[{"sku":"A1","quantity":2,"unit_price":4.5},{"sku":"B2","quantity":1,"unit_price":12.25},{"sku":"C3","quantity":10,"unit_price":0.99}],"note":"Leave at the door"}"#;

#[derive(Serialize)]
struct Order {
    order_id: String,
    status: &'static str,
    with_history: bool,
}

/// Look up an order.
#[tool]
async fn lookup_order(order_id: String, #[arg(default = false)] include_history: bool) -> Order {
    Order { order_id, status: "processing", with_history: include_history }
}

#[derive(Deserialize, JsonSchema)]
struct Customer {
    name: String,
    email: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Line {
    sku: String,
    quantity: u32,
    unit_price: f64,
}

#[derive(Serialize)]
struct Invoice {
    to: String,
    lines: usize,
    total: f64,
    note: Option<String>,
}

/// Create an invoice.
#[tool]
async fn create_invoice(customer: Customer, lines: Vec<Line>, note: Option<String>) -> Invoice {
    let sold = lines.iter().filter(|line| !line.sku.is_empty());
    let total = sold.map(|line| f64::from(line.quantity) * line.unit_price).sum();
    Invoice { to: customer.email.unwrap_or(customer.name), lines: lines.len(), total, note }
}

fn order_by_hand(text: &str) -> String {
    #[derive(Deserialize)]
    struct Arguments {
        order_id: String,
        #[serde(default)]
        include_history: bool,
    }
    let Arguments { order_id, include_history } = serde_json::from_str(text).unwrap();
    serde_json::to_string(&now(lookup_order(order_id, include_history))).unwrap()
}

fn invoice_by_hand(text: &str) -> String {
    #[derive(Deserialize)]
    struct Arguments {
        customer: Customer,
        lines: Vec<Line>,
        note: Option<String>,
    }
    let Arguments { customer, lines, note } = serde_json::from_str(text).unwrap();
    serde_json::to_string(&now(create_invoice(customer, lines, note))).unwrap()
}

fn repeat<T>(times: usize, work: impl Fn() -> T) -> impl FnMut() {
    move || (0..times).for_each(|_| drop(black_box(work())))
}

fn ratio(a: Duration, b: Duration) -> f64 {
    a.as_secs_f64() / b.as_secs_f64()
}

fn beside_floor(
    registry: &ToolRegistry,
    name: &str,
    text: &str,
    floor: fn(&str) -> String,
    target: f64,
) {
    let (call, times) = (ToolCall::new("call_1", name, text), (400_000 / text.len()).max(1));
    assert_eq!(now(registry.execute_tool_call(&call)).content(), floor(text));
    let [by_hand, ours, with_call] = medians(
        ROUNDS,
        [
            &mut repeat(times, || floor(black_box(text))),
            &mut repeat(times, || now(registry.execute_tool_call(black_box(&call)))),
            &mut repeat(times, || {
                now(registry.execute_tool_call(&ToolCall::new("call_1", name, black_box(text))))
            }),
        ],
    );
    let each = |time: Duration| time / times as u32;
    println!(
        "{name}, {} bytes: {:?} by hand, {:?} dispatched",
        text.len(),
        each(by_hand),
        each(with_call)
    );
    report("  times the floor", ratio(with_call, by_hand), target);
    println!("  with the ToolCall already made: {:.2}", ratio(ours, by_hand));
}

fn among_many_tools() {
    let registry_of = |count: usize| {
        let mut registry = ToolRegistry::new();
        let tools =
            (0..count).map(|n| AnyTool::new(LookupOrderTool).renamed(format!("tool_{n:05}")));
        registry.include(tools.collect::<Vec<_>>()).unwrap();
        registry
    };
    let (few, many, call) =
        (registry_of(10), registry_of(10_000), ToolCall::new("1", "tool_00007", ORDER));
    let [few, many] = medians(
        ROUNDS,
        [
            &mut repeat(5000, || now(few.execute_tool_call(&call))),
            &mut repeat(5000, || now(many.execute_tool_call(&call))),
        ],
    );
    report("10,000 tools against 10", ratio(many, few), 1.1);
}

/// Ten times the input should take ten times as long, up to the size limit, whatever is wrong with it.
fn repair_is_linear(registry: &ToolRegistry) {
    let kinds = [
        ("repaired", r#"{'sku': 7, 'quantity': '2', 'unitPrice': 4.5,},"#),
        ("refused", r#"{"skew": "A1", "quantity": -2, "unit_price": []},"#),
    ];
    for (kind, line) in kinds {
        let call_of = |bytes: usize| {
            let lines = line.repeat(bytes / line.len());
            ToolCall::new(
                "1",
                "create_invoice",
                format!(r#"{{"customer":{{"name":"S"}},"lines":[{lines}]}}"#),
            )
        };
        let (small, large) = (call_of(400_000), call_of(4_000_000));
        assert_eq!(now(registry.execute_tool_call(&large)).is_ok(), kind == "repaired");
        let [small, large] = medians(
            7,
            [
                &mut repeat(10, || now(registry.execute_tool_call(&small))),
                &mut repeat(1, || now(registry.execute_tool_call(&large))),
            ],
        );
        report(
            &format!("4 MB {kind} ({large:.0?}) against ten of 0.4 MB"),
            ratio(large, small),
            1.5,
        );
    }
}

/// The small call by hand and dispatched, 100,000 times each, for a profiler to count.
fn profile(registry: &ToolRegistry) {
    #[inline(never)]
    fn by_hand() -> String {
        order_by_hand(black_box(ORDER))
    }
    #[inline(never)]
    fn dispatched(registry: &ToolRegistry) {
        let [id, name, text] = black_box(["call_1", "lookup_order", ORDER]);
        black_box(now(registry.execute_tool_call(&ToolCall::new(id, name, text))).content());
    }
    repeat(100_000, by_hand)();
    repeat(100_000, || dispatched(registry))();
}

fn main() {
    let mut registry = ToolRegistry::new();
    registry.include([AnyTool::new(LookupOrderTool), AnyTool::new(CreateInvoiceTool)]).unwrap();
    let is_given = |word| std::env::args().any(|argument| argument == word);
    if is_given("profile") {
        return profile(&registry);
    }
    beside_floor(&registry, "lookup_order", ORDER, order_by_hand, 1.25);
    if is_given("small") {
        return;
    }
    beside_floor(&registry, "create_invoice", INVOICE, invoice_by_hand, 1.1);

    let lines = vec![json!({ "sku": "A1", "quantity": 2, "unit_price": 4.5 }); 24_000];
    let large = json!({ "customer": { "name": "Test Shop" }, "lines": lines }).to_string();
    beside_floor(&registry, "create_invoice", &large, invoice_by_hand, 1.1);
    among_many_tools();
    repair_is_linear(&registry);
}
