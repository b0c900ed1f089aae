//! Search among 10,000 tools: building the index beside registering them, and a search beside the
//! `bm25` crate's on the same text.

use std::cell::RefCell;
use std::hint::black_box;

use bm25::{Language, SearchEngineBuilder};
use modis_tools::builtins::ToolSearch;
use modis_tools::{DynamicTool, ToolRegistry};
use modis_tools_benches::{medians, medians_after, now, report};
use serde_json::{Value, json};

const TOOLS: usize = 10_000;
const QUERIES: usize = 500;

/// Made-up words, of which a few are common and most are rare, as in real text.
struct Words(u64);

impl Words {
    fn next(&mut self) -> String {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let mut rank = 20_000_f64.powf((self.0 >> 11) as f64 / (1_u64 << 53) as f64) as usize + 20;
        let (mut word, ending) = (String::new(), ["", "s", "ing", "ed", "er", "ation"][rank % 6]);
        while rank > 0 {
            word.push(b"bcdfghklmnprstvwz"[rank % 17].into());
            word.push(b"aeiou"[rank % 5].into());
            rank /= 17;
        }
        word + ending
    }

    fn sentence(&mut self, count: usize) -> String {
        let word = |at: usize| match at % 3 {
            1 => ["the", "of", "a", "to"][at % 4].to_owned(),
            _ => self.next(),
        };
        Vec::from_iter((0..count).map(word)).join(" ")
    }
}

#[derive(Clone)]
struct Spec {
    name: String,
    description: String,
    schema: Value,
    /// All of its words, for the peer.
    text: String,
}

fn spec(number: usize, words: &mut Words) -> Spec {
    let (verb, noun, description) = (words.next(), words.next(), words.sentence(24));
    let mut text = format!("{verb} {noun} {number} {description}");
    let mut schema = json!({ "type": "object", "properties": {} });
    for kind in ["string", "integer", "string", "boolean"] {
        let (key, about) = (words.next(), words.sentence(10));
        text += &format!(" {key} {about}");
        schema["properties"][key] = json!({ "type": kind, "description": about });
    }
    Spec { name: format!("{verb}_{noun}_{number}"), description, schema, text }
}

fn register(specs: Vec<Spec>) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    for Spec { name, description, schema, .. } in specs {
        let tool = DynamicTool::new(name, description, schema, async |_, _| Ok(()));
        registry.register(tool.unwrap()).unwrap();
    }
    registry
}

fn main() {
    let mut words = Words(17);
    let specs: Vec<_> = (0..TOOLS).map(|number| spec(number, &mut words)).collect();
    let queries: Vec<_> = (0..QUERIES).map(|_| words.sentence(9)).collect();
    let registry = register(specs.clone());
    let indexed = || {
        let search = ToolSearch::new();
        now(search.find(&registry, "", 5));
        search
    };

    // Copying the input and dropping the outcome are not timed.
    let (input, registered, search) = (RefCell::default(), RefCell::default(), RefCell::default());
    let prepare = |_| drop((input.replace(specs.clone()), registered.take(), search.take()));
    let [registering, indexing] = medians_after(
        prepare,
        9,
        [&mut || drop(registered.replace(register(input.take()))), &mut || {
            drop(search.replace(indexed()))
        }],
    );
    println!("{TOOLS} tools: registered in {registering:.1?}, indexed in {indexing:.1?}");
    report("index / registration", indexing.div_duration_f64(registering), 1.0);

    let texts = specs.iter().map(|spec| spec.text.clone());
    let peer = SearchEngineBuilder::<u32>::with_corpus(Language::English, texts).build();
    let mut theirs = || queries.iter().for_each(|query| drop(black_box(peer.search(query, 5))));
    let mut ours = || {
        let search = search.borrow();
        queries.iter().for_each(|query| drop(black_box(now(search.find(&registry, query, 5)))));
    };
    // A term costs more the first time, so each round has a fresh index.
    let [cold, peers] =
        medians_after(|_| drop(search.replace(indexed())), 5, [&mut ours, &mut theirs]);
    let [warm] = medians(5, [&mut ours]);
    let [cold, warm, peers] = [cold, warm, peers].map(|time| time / QUERIES as u32);
    println!("a search: {cold:.1?} on a fresh index, {warm:.1?} later, {peers:.1?} with bm25");
    report("search / bm25", cold.div_duration_f64(peers), 1.0);
}
