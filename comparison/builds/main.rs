//! Build times beside the peers: a one-tool program from clean, and a crate of 100 tools after an edit.
//!
//! Both are `cargo build`, unoptimised, with the crates already downloaded. The libraries to measure
//! can be named as arguments.

mod programs;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use programs::Library;

const REBUILDS: usize = 5;

/// Runs cargo in `project`, and gives what it printed and the seconds that it took.
fn cargo(project: &Path, arguments: &[&str]) -> (String, f64) {
    let mut command = Command::new(env!("CARGO"));
    // The caller's settings could share a cache between the libraries, or change the profile.
    for (name, _) in std::env::vars() {
        if name.starts_with("CARGO_") && name != "CARGO_HOME" {
            command.env_remove(name);
        }
    }
    let start = Instant::now();
    let output = command.args(arguments).current_dir(project).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (String::from_utf8(output.stdout).unwrap(), start.elapsed().as_secs_f64())
}

fn measure(Library { name, dependencies, source }: &Library) {
    let folder = tempfile::tempdir().unwrap();
    let (project, main) = (folder.path(), folder.path().join("src/main.rs"));
    // Cargo would build ours incrementally, which is slower, only because it comes by its path.
    let package = "[package]\nname = 'program'\nedition = '2024'\nrust-version = '1.95'\n\
        [profile.dev.package.'*']\nincremental = false";
    fs::create_dir(project.join("src")).unwrap();
    fs::write(project.join("Cargo.toml"), format!("{package}\n[dependencies]\n{dependencies}"))
        .unwrap();
    fs::write(project.join("Cargo.lock"), include_str!("../Cargo.lock")).unwrap();
    fs::write(&main, source(1)).unwrap();
    cargo(project, &["fetch"]);

    let tree = cargo(project, &["tree", "--edges=normal,build", "--prefix=none"]).0;
    let crates = tree.lines().skip(1).map(|line| line.trim_end_matches(" (*)"));
    let crates = crates.collect::<std::collections::HashSet<_>>().len();
    let clean = cargo(project, &["build"]).1;

    let many = source(100);
    fs::write(&main, &many).unwrap();
    let first = cargo(project, &["build"]).1;
    let mut rebuilds: [f64; REBUILDS] = std::array::from_fn(|round| {
        let edited = many.replacen("format!(\"50 ", &format!("format!(\"50 edit {round} "), 1);
        assert_ne!(edited, many);
        fs::write(&main, edited).unwrap();
        cargo(project, &["build"]).1
    });
    rebuilds.sort_by(f64::total_cmp);
    println!("{name:12}{crates:8}{clean:14.1} s{first:16.2} s{:16.2} s", rebuilds[REBUILDS / 2]);
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    println!("{:12}  crates  one tool, clean  100 tools, first  100 tools, edited", "");
    for library in programs::libraries() {
        if wanted.is_empty() || wanted.iter().any(|name| name == library.name) {
            measure(&library);
        }
    }
}
