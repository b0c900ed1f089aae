//! However a SKILL.md was saved, it is the same skill.

use modis_tools::skills::Skill;
use serde_json::{Value, json};

use crate::home::{Home, assert_warns, latin1, tidy, utf16};
use crate::resources::Files;

const CLEAN: &str = "---\nname: tidy\ndescription: |\n  Tidies the café's notes,\n  déjà vu.\n\
                     allowed-tools: Read Grep\n---\n# Étapes\n\nOne.\n\n---\n\nTwo.\n";

fn meaning(skill: &Skill) -> Value {
    json!([skill.name(), skill.description(), skill.allowed_tools(), skill.read_body().unwrap()])
}

fn expected() -> Value {
    let body = "# Étapes\n\nOne.\n\n---\n\nTwo.";
    json!(["tidy", "Tidies the café's notes,\ndéjà vu.", ["Read", "Grep"], body])
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let marked = format!("\u{feff}{CLEAN}");
    for (how, file) in [
        ("clean", CLEAN.into()),
        ("a byte order mark", marked.clone().into_bytes()),
        ("two marks", format!("\u{feff}{marked}").into()),
        ("UTF-16LE", utf16(&marked.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
        ("CRLF", CLEAN.replace('\n', "\r\n").into()),
        ("CR", CLEAN.replace('\n', "\r").into()),
        ("mixed line ends", CLEAN.replacen('\n', "\r\n", 4).into()),
        ("trailing spaces", CLEAN.replace('\n', " \n").into()),
        ("trailing tabs", CLEAN.replace('\n', "\t\n").into()),
        ("no final newline", CLEAN.trim_end().into()),
        ("blank lines at the end", format!("{CLEAN}\n  \n\n").into()),
        ("separate accents", CLEAN.replace('é', "e\u{301}").into()),
    ] {
        let (skill, _home) = tidy(file);
        assert_eq!(meaning(&skill), expected(), "{how}");
        assert_eq!(skill.read().unwrap(), CLEAN, "{how}");
        assert_eq!(skill.warnings(), [""; 0], "{how}");
    }
}

#[test]
fn a_file_that_is_not_utf8_is_skipped_with_that_reason() {
    for file in [latin1(CLEAN), utf16(CLEAN, u16::to_le_bytes)] {
        assert!(crate::home::skipped(file).detail().contains("UTF-8"));
    }
}

#[test]
fn characters_from_pasting_are_dropped_with_a_warning() {
    for (file, warning) in [
        (CLEAN.replace("name: tidy", "\u{1b}[1;32mname: tidy\u{1b}[0m"), "control characters"),
        (CLEAN.replace("tidy", "“tidy”"), "curly quotes"),
        (CLEAN.replace("tidy", "tidy\0"), "NUL bytes"),
        (CLEAN.replace("\n  ", "\n\u{a0}\u{a0}"), "no-break spaces"),
        (CLEAN.replace(": ", ":\u{a0}"), "no-break spaces"),
    ] {
        let (skill, _home) = tidy(&file);
        assert_eq!(meaning(&skill), expected(), "{file}");
        assert_warns(&skill, warning);
    }
    assert_eq!(meaning(&tidy(CLEAN.replace("the ", "the\u{a0}")).0), expected());
}

#[test]
fn what_surrounds_the_fences_changes_nothing() {
    for file in [
        format!("\n<!-- made by\n a script -->\n{CLEAN}"),
        format!("  {CLEAN}"),
        format!("```markdown\n{CLEAN}```\n"),
        CLEAN.replacen("---\n", "---   \n\n", 2),
        CLEAN.replacen("---", "-----", 2),
        CLEAN.replacen("---", "—", 2),
        CLEAN.replacen("---", "---yaml", 1),
        CLEAN.replace("Grep\n---", "Grep\n ---"),
        CLEAN.replace("Grep\n---", "Grep\n..."),
        CLEAN.replace("name: tidy", "name :   tidy  "),
        CLEAN.replace("name: tidy", "name:\ttidy"),
        CLEAN.replace("name: tidy", " name: tidy"),
    ] {
        assert_eq!(meaning(&tidy(&file).0), expected(), "{file}");
    }
}

#[test]
fn the_case_of_the_files_name_changes_nothing() {
    for name in ["skill.md", "Skill.md", "SKILL.MD", " SKILL.md"] {
        let home = Home::new();
        let skill = home.write(&format!("tidy/{name}"), CLEAN).only_skill();
        assert_eq!(meaning(&skill), expected(), "{name}");
        assert_eq!(Files::of(home.load(), "tidy").paths(), [""; 0]);
    }
}

#[test]
fn markdown_line_breaks_and_indentation_are_kept() {
    let (skill, _home) = tidy("---\nname: tidy\n---\n\n    code\n\nOne  \nTwo\n");
    assert_eq!(skill.read_body().unwrap(), "    code\n\nOne  \nTwo");
}
