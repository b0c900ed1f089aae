//! Skill discovery beside the least it could cost: walking the folders and reading each SKILL.md.
//!
//! `cargo bench -p modis-tools-benches --features skills --bench skills`

use std::fs;
use std::hint::black_box;
use std::path::Path;

use modis_tools::skills::SkillRegistry;
use modis_tools_benches::{medians, peak_memory_mb, report};
use tempfile::TempDir;

const ROUNDS: usize = 31;

fn main() {
    // First, while the peak is still that of an idle process.
    bodies_stay_on_disk();
    time_against_reading("Plain front matter", "");
    time_against_reading("A block scalar, which needs the YAML parser", ">-\n  ");
}

fn bodies_stay_on_disk() {
    let home = write_skills(1_000, "", 100_000);
    let Some(before) = peak_memory_mb() else { return println!("Memory is measured on Linux.") };
    let skills = load(home.path(), 1_000);
    let growth = peak_memory_mb().unwrap_or(before) - before;
    report("MB of peak memory for 1,000 skills with 100 MB of bodies", growth, 5.0);
    black_box(skills);
}

fn time_against_reading(title: &str, style: &str) {
    println!("\n{title}");
    let (few, many) = (write_skills(100, style, 5_000), write_skills(1_000, style, 5_000));
    let [load_few, read_few, load_many, read_many] = medians(
        ROUNDS,
        [
            // Ten times over, so that each turn does equal work and cold caches weigh the same.
            &mut || (0..10).for_each(|_| drop(load(few.path(), 100))),
            &mut || (0..10).for_each(|_| assert_eq!(walk_and_read(few.path()), 100)),
            &mut || drop(load(many.path(), 1_000)),
            &mut || assert_eq!(walk_and_read(many.path()), 1_000),
        ],
    );
    let (load_few, read_few) = (load_few / 10, read_few / 10);
    println!("100 skills: discovery {load_few:.2?}, walking and reading {read_few:.2?}");
    println!("1,000 skills: discovery {load_many:.2?}, walking and reading {read_many:.2?}");
    report("discovery over reading, 100 skills", load_few.div_duration_f64(read_few), 2.0);
    report("discovery over reading, 1,000 skills", load_many.div_duration_f64(read_many), 2.0);
    let growth = load_many.div_duration_f64(load_few * 10);
    report("time per skill at 1,000 over that at 100", growth, 1.5);
    let growth = read_many.div_duration_f64(read_few * 10);
    println!("the same for walking and reading: {growth:.2}");
}

fn load(home: &Path, count: usize) -> SkillRegistry {
    let skills = SkillRegistry::from_home(home).unwrap();
    assert_eq!(skills.skills().len(), count);
    skills
}

/// Returns how many files it read.
fn walk_and_read(folder: &Path) -> usize {
    let mut count = 0;
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        if entry.file_type().unwrap().is_dir() {
            count += walk_and_read(&entry.path());
        } else if entry.file_name() == "SKILL.md" {
            black_box(fs::read(entry.path()).unwrap());
            count += 1;
        }
    }
    count
}

/// Skills with five fields and nothing but a SKILL.md, so that the walk hides no cost of parsing.
/// `style` is the YAML that opens the description.
fn write_skills(count: usize, style: &str, body_bytes: usize) -> TempDir {
    let home = TempDir::new().unwrap();
    let line = "Read the notes — all of them — and sort each list.\n";
    let body = line.repeat(body_bytes.div_ceil(line.len()));
    for number in 0..count {
        let folder = home.path().join(format!("skill-{number}"));
        let text = format!(
            "---\nname: skill-{number}\n\
             description: {style}Tidies notes and merges lists that have grown apart. Use it when the \
             user asks to sort, deduplicate or reformat a list, or mentions messy notes.\n\
             license: MIT\nallowed-tools: Read Grep\nmetadata:\n  version: \"1.{number}\"\n---\n{body}"
        );
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("SKILL.md"), text).unwrap();
    }
    home
}
