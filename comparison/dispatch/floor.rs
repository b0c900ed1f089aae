//! The least that any program must do: match the name, `from_str`, the function, `to_string`.

use serde_json::{from_str, to_string};

use crate::Contender;
use crate::work::{InvoiceArguments, OrderArguments, invoice, order};

pub fn contender() -> Contender {
    Contender::new("By hand, unchecked", |name, arguments, read| {
        let text = match name {
            "lookup_order" => {
                let OrderArguments { order_id, include_history } = from_str(arguments).unwrap();
                to_string(&order(order_id, include_history))
            }
            "create_invoice" => {
                let InvoiceArguments { customer, lines, note } = from_str(arguments).unwrap();
                to_string(&invoice(customer, lines, note))
            }
            _ => unreachable!("there are two tools"),
        };
        read(&text.unwrap());
    })
}
