//! Follows the guide as a reader does, and makes a module of the crate as it stands at each step.

mod page;

use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=../../docs/guide.md");
    let (mut library, mut modules, mut mains) = (String::new(), String::new(), Vec::new());
    for (language, text) in page::blocks() {
        match language {
            "rust" if text.starts_with("// src/lib.rs") => library += text,
            "rust" => {
                assert!(text.starts_with("// src/main.rs"), "this block names no file:\n{text}");
                let step = format!("step_{}", mains.len() + 1);
                modules += &format!(
                    "mod {step} {{\n#[allow(unreachable_pub)]\nmod shop {{\n{library}}}\n{text}\
                     pub(super) const MAIN: super::Main = main;\n}}\n"
                );
                mains.push(format!("{step}::MAIN"));
            }
            "diff" => {
                let (old, new) = text[1..].trim_end().split_once("\n+").expect("one line changes");
                assert_eq!(library.matches(old).count(), 1, "the diff does not fit:\n{text}");
                library = library.replace(old, new);
            }
            _ => {}
        }
    }
    let steps = format!("{modules}const STEPS: &[Main] = &[{}];\n", mains.join(", "));
    let folder = env::var("OUT_DIR").expect("cargo sets it");
    fs::write(format!("{folder}/steps.rs"), steps).expect("the folder is writable");
}
