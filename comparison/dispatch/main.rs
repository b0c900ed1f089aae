//! Dispatch beside the peers and the hand-written floor: a name and argument text in, result text out.
//!
//! `work` has the tools and the calls, and each other module offers them through one library.

mod floor;
mod llm_tool;
mod ours;
mod rig;
mod rmcp;
mod work;

use std::hint::black_box;

use modis_tools_benches::medians_after;
use serde::Serialize;
use serde_json::Value;

/// Takes a name and argument text, and shows the result's text to its third parameter.
type Dispatch = dyn Fn(&str, &str, &mut dyn FnMut(&str));

struct Contender {
    name: &'static str,
    dispatch: Box<Dispatch>,
    /// The two tools' parameter schemas, as compact JSON.
    schema_bytes: Option<usize>,
}

impl Contender {
    fn new(
        name: &'static str,
        dispatch: impl Fn(&str, &str, &mut dyn FnMut(&str)) + 'static,
    ) -> Self {
        Self { name, dispatch: Box::new(dispatch), schema_bytes: None }
    }

    fn with_schemas(self, schemas: impl Iterator<Item = Value>) -> Self {
        Self { schema_bytes: Some(schemas.map(|schema| schema.to_string().len()).sum()), ..self }
    }

    fn answer(&self, name: &str, arguments: &str) -> Value {
        let mut answer = Value::Null;
        (self.dispatch)(name, arguments, &mut |text| answer = text.parse().expect(text));
        answer
    }
}

fn json_text(value: impl Serialize) -> String {
    serde_json::to_string(&value).unwrap()
}

/// The nanoseconds that one call takes each contender.
fn measure<const N: usize>(contenders: &[Contender; N], name: &str, arguments: &str) -> [f64; N] {
    for contender in contenders {
        let expected = contenders[0].answer(name, arguments);
        assert_eq!(contender.answer(name, arguments), expected, "{}", contender.name);
    }
    let (count, times) = match 20_000 / arguments.len() {
        0 => (31, 1),
        times => (301, times),
    };
    let call = |contender: &Contender| {
        let (name, arguments) = black_box((name, arguments));
        (contender.dispatch)(name, arguments, &mut |text| _ = black_box(text));
    };
    let mut rounds =
        contenders.each_ref().map(|contender| move || (0..times).for_each(|_| call(contender)));
    let rounds = rounds.each_mut().map(|round| round as &mut dyn FnMut());
    // One untimed call, since the allocator tidies up after the contender before on the next allocation.
    medians_after(|at| call(&contenders[at]), count, rounds)
        .map(|time| time.as_nanos() as f64 / times as f64)
}

fn main() {
    let contenders = [
        floor::contender(),
        ours::contender(),
        llm_tool::best(),
        llm_tool::default(),
        rig::best(),
        rig::default(),
        rmcp::best(),
        rmcp::default(),
    ];
    let calls = work::calls();
    let columns = calls.each_ref().map(|(_, name, text)| measure(&contenders, name, text));

    let titles: String = calls.iter().map(|(title, ..)| format!("{title:>22}")).collect();
    println!("{:20}{titles}  schema bytes", "");
    for (row, Contender { name, schema_bytes, .. }) in contenders.iter().enumerate() {
        let cell =
            |times: &[f64; _]| format!("{:>12.0} ns {:5.2}x", times[row], times[row] / times[0]);
        let cells: String = columns.iter().map(cell).collect();
        println!("{name:20}{cells}{:>14}", schema_bytes.map_or(String::new(), |n| n.to_string()));
    }
}
