//! Strict mode, beside the specification's reference validator, skills-ref.

use std::path::PathBuf;
use std::process::Command;

use modis_tools::skills::{SkillLoader, SkipReason};
use modis_tools_tests::peer;

use crate::home::{Home, assert_has, clean, fenced, latin1, names, utf16};

/// A skill's file: its path and content.
type Case = (String, Vec<u8>);

fn file(content: impl Into<Vec<u8>>) -> Case {
    ("tidy/SKILL.md".into(), content.into())
}

fn named(name: &str) -> Case {
    (format!("{name}/SKILL.md"), clean(name).into())
}

fn described(yaml: &str) -> Case {
    file(fenced(&format!("name: tidy\ndescription: {yaml}")))
}

fn with_field(yaml: &str) -> Case {
    described(&format!("Tidies.\n{yaml}"))
}

/// Checks that strict mode and the reference validator give these verdicts on every case.
fn assert_verdicts(cases: &[Case], is_valid_here: bool, is_valid_there: bool) {
    let home = Home::new();
    let mut folders: Vec<PathBuf> = Vec::new();
    for (number, (path, content)) in cases.iter().enumerate() {
        let path = format!("{number}/{path}");
        folders.push(home.write(&path, content).path(&path).parent().unwrap().into());
    }
    let script = "import pathlib, sys, skills_ref\n\
                  for folder in sys.argv[1:]:\n  \
                    try: errors = skills_ref.validate(pathlib.Path(folder))\n  \
                    except Exception as crash: errors = [repr(crash)]\n  \
                    print(ascii(errors))";
    let mut python = Command::new(peer("skills-ref/bin/python"));
    let output = python.args(["-X", "utf8", "-c", script]).args(&folders).output().unwrap();
    let verdicts = String::from_utf8(output.stdout).unwrap();
    assert_eq!(verdicts.lines().count(), cases.len(), "{}", output.stderr.escape_ascii());

    let mut disagreements = Vec::new();
    for ((folder, errors), (_, content)) in folders.iter().zip(verdicts.lines()).zip(cases) {
        let load = |strict| SkillLoader::new().with_dir(folder).with_strict(strict).load();
        let (strict, lenient) = (load(true).unwrap(), load(false).unwrap());
        let is_valid = !strict.inventory().has_breaches();
        assert_eq!(strict.skills().len(), usize::from(is_valid));
        assert_eq!(lenient.inventory().has_breaches(), !is_valid);
        if (is_valid, errors == "[]") != (is_valid_here, is_valid_there) {
            disagreements.push(format!(
                "{}\n{}\n{errors}",
                content.escape_ascii(),
                strict.inventory()
            ));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n\n"));
}

#[test]
fn both_accept() {
    let cases = [
        named("tidy"),
        named("pdf-2-text"),
        named("123"),
        named("café"),
        named("整理"),
        named(&"a".repeat(64)),
        ("cafe\u{301}/SKILL.md".into(), clean("café").into()),
        ("tidy/SKILL.md".into(), clean("ｔｉｄｙ").into()),
        ("tidy/skill.md".into(), clean("tidy").into()),
        file(clean("tidy").replace('\n', "\r\n")),
        file(clean("tidy").replace('\n', "\r")),
        file(clean("tidy").replace('\n', " \n")),
        file("---\nname: tidy\ndescription: Tidies.\n---"),
        file(clean("tidy") + "\n---\n\nMore."),
        described(&"字".repeat(1024)),
        described(">-\n  Tidies notes and\n  name: lists."),
        described("|\n  One.\n  Two."),
        described("Tidies\n  notes."),
        described("'Use when: it is messy'"),
        described("Splits at --- marks."),
        described("Posts to #general"),
        described("true"),
        with_field("license: MIT\nallowed-tools: Read Bash(git:*)"),
        with_field(&format!("compatibility: {}", "c".repeat(500))),
        with_field("metadata:\n  version: 1.10\n  author: \"Example\""),
        with_field("metadata:"),
        with_field("# a comment"),
    ];
    assert_verdicts(&cases, true, true);
}

#[test]
fn both_refuse() {
    let cases = [
        named("Tidy"),
        named("tidy_notes"),
        named("tidy notes"),
        named("tidy-"),
        named("-tidy"),
        named("tidy--notes"),
        named("tidy😀"),
        named(&"a".repeat(65)),
        file(clean("other")),
        ("tidy/README.md".into(), clean("tidy").into()),
        #[cfg(target_os = "linux")]
        ("tidy/SKILL.MD".into(), clean("tidy").into()),
        file(""),
        file("Steps."),
        file("---\n---\n"),
        file("---\nname: tidy\ndescription: Tidies."),
        file(format!("\u{feff}{}", clean("tidy"))),
        file(format!("\n{}", clean("tidy"))),
        file(format!("<!-- x -->\n{}", clean("tidy"))),
        file(utf16(&format!("\u{feff}{}", clean("tidy")), u16::to_le_bytes)),
        file(latin1(&(clean("tidy") + "Café."))),
        file(fenced("description: Tidies.")),
        file(fenced("name: tidy")),
        file(fenced("Name: tidy\ndescription: Tidies.")),
        file(fenced("- name\n- description")),
        described(""),
        described("' '"),
        described(&"字".repeat(1025)),
        described("Use when: it is messy"),
        described("Tidies\n\n  Keywords: sort"),
        described("\n  - Sorts"),
        described("[TODO]"),
        described("!!str Tidies."),
        described("&text Tidies.\nlicense: *text"),
        described("\u{1b}[31mTidies."),
        with_field("description: Again."),
        with_field("version: 1"),
        with_field("argument-hint: [file]"),
        with_field("allowed-tools: [Read]"),
        with_field("metadata: {a: b}"),
        with_field("metadata:\n  a: b\n  a: c"),
        with_field("compatibility:\n  - linux"),
        with_field(&format!("compatibility: {}", "c".repeat(501))),
    ];
    assert_verdicts(&cases, false, false);
}

#[test]
fn strict_mode_checks_what_the_reference_leaves_unchecked() {
    let cases = [
        with_field("allowed-tools:\n  - Read"),
        with_field("license:\n  id: MIT"),
        with_field("metadata: text"),
        with_field("metadata:\n  vendor:\n    id: 1"),
        with_field("compatibility: ''"),
        described("null"),
        described("Splits at --- marks.\nversion: 1"),
        file("---\nname: tidy\ndescription: Tidies.\n-----\n"),
        with_field(&format!("license: {}", "x".repeat(65_536))),
    ];
    assert_verdicts(&cases, false, true);
}

#[test]
fn strict_mode_accepts_valid_yaml_that_the_reference_misreads() {
    let cases = [
        described("'Splits at --- marks.'"),
        file(fenced("description: Splits at --- marks.\nname: tidy")),
        file(fenced("name:\ttidy\ndescription: Tidies.")),
        described(&format!("|\n  {}", "x".repeat(1024))),
    ];
    assert_verdicts(&cases, true, false);
}

#[test]
fn strict_mode_skips_with_every_breach_and_loads_the_rest() {
    let home = Home::with_skills(&["good"]);
    home.write("nameless/SKILL.md", fenced("description: Tidies."))
        .write("silent/SKILL.md", fenced("name: silent\nversion: 2"));
    let skills = home.loader().with_strict(true).load().unwrap();
    assert_eq!(names(&skills), ["good"]);
    let [nameless, silent] = skills.inventory().skipped() else { panic!("{skills:?}") };
    assert_eq!(nameless.reason(), SkipReason::MissingName);
    assert_has(silent.detail(), "`description` is missing");
    assert_has(silent.detail(), "`version` is not a field");
}
