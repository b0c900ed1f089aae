//! The two tools that every contender offers, and the calls that it gets.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Serialize, JsonSchema)]
pub struct Order {
    order_id: String,
    status: &'static str,
    with_history: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct Customer {
    name: String,
    email: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Line {
    sku: String,
    quantity: u32,
    unit_price: f64,
}

#[derive(Serialize, JsonSchema)]
pub struct Invoice {
    to: String,
    lines: usize,
    total: f64,
    note: Option<String>,
}

pub fn order(order_id: String, include_history: Option<bool>) -> Order {
    Order { order_id, status: "processing", with_history: include_history.unwrap_or(false) }
}

pub fn invoice(customer: Customer, lines: Vec<Line>, note: Option<String>) -> Invoice {
    let sold = lines.iter().filter(|line| !line.sku.is_empty());
    let total = sold.map(|line| f64::from(line.quantity) * line.unit_price).sum();
    Invoice { to: customer.email.unwrap_or(customer.name), lines: lines.len(), total, note }
}

/// The parameters as structs, for the contenders that need them so.
#[derive(Deserialize, JsonSchema)]
pub struct OrderArguments {
    /// Order identifier.
    pub order_id: String,
    /// Whether to include status history.
    pub include_history: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub struct InvoiceArguments {
    /// Who pays.
    pub customer: Customer,
    /// What was sold.
    pub lines: Vec<Line>,
    /// Printed at the foot.
    pub note: Option<String>,
}

/// A column of the table: its title, the tool's name and the arguments.
pub fn calls() -> [(&'static str, &'static str, String); 3] {
    let line = |sku, quantity, unit_price| json!({ "sku": sku, "quantity": quantity, "unit_price": unit_price });
    let invoice = |lines: Vec<Value>| {
        let customer = json!({ "name": "Test Shop", "email": "shop@example.com" });
        json!({ "customer": customer, "lines": lines, "note": "Leave at the door" }).to_string()
    };
    let few = vec![line("A1", 2, 4.5), line("B2", 1, 12.25), line("C3", 10, 0.99)];
    [
        ("small", "lookup_order", r#"{"order_id":"A-17","include_history":true}"#.to_owned()),
        ("nested", "create_invoice", invoice(few)),
        ("1 MB", "create_invoice", invoice(vec![line("A1", 2, 4.5); 24_000])),
    ]
}
