//! Front matter as people write it, valid or not.

use modis_tools::skills::SkipReason;
use modis_tools_tests::seeded;
use proptest::prelude::*;

use crate::home::{Home, assert_has, assert_warns, fenced, skipped, tidy};

#[test]
fn valid_yaml_means_what_yaml_says() {
    for (yaml, description) in [
        ("description: >-\n  Tidies notes and\n  name: lists.", "Tidies notes and name: lists."),
        ("description: |\n  Tidies notes and\n  name: lists.", "Tidies notes and\nname: lists."),
        ("description: |\n  One.\n\n  ---\n  Two.", "One.\n\n---\nTwo."),
        ("description: One\n  ---\n  two.", "One --- two."),
        ("description: Splits at --- marks.", "Splits at --- marks."),
        (r#"description: "Say \"hi\": caf\u00e9""#, "Say \"hi\": café"),
        ("description: 'It''s #1'", "It's #1"),
        ("description: For C# code", "For C# code"),
        ("description: 1.10", "1.10"),
        ("description: no", "no"),
        ("# a comment\n\"description\" : Tidies.", "Tidies."),
        ("license: &text Tidies.\ndescription: *text", "Tidies."),
        ("base: &base\n  name: other\n  description: Tidies.\n<<: *base", "Tidies."),
        ("description: [TODO: say what it does]", "[TODO: say what it does]"),
        ("description:\n  Use when: a list is messy", "Use when: a list is messy"),
        ("description:\n  - Sorts\n  - Merges", "- Sorts\n- Merges"),
    ] {
        let (skill, _home) = tidy(fenced(&format!("{yaml}\nname: tidy")));
        assert_eq!((skill.name(), skill.description()), ("tidy", description), "{yaml}");
        assert_eq!(skill.warnings(), [""; 0], "{yaml}");
        assert_eq!(skill.read_body().unwrap(), "Steps.");
    }
}

#[test]
fn invalid_yaml_is_rescued_and_the_other_fields_survive() {
    for (yaml, description) in [
        ("description: Tidies. Use when: it is messy", "Tidies. Use when: it is messy"),
        (
            "description: Tidies notes\n  and lists.\n\n  Keywords: sort, merge",
            "Tidies notes and lists.\nKeywords: sort, merge",
        ),
        ("description: Tidies notes\nand lists.", "Tidies notes and lists."),
        ("description: Triggers:\n- sort\n- merge", "Triggers: - sort - merge"),
        (r#"description: "Say "hi" first""#, r#"Say "hi" first"#),
        (r#"description: "sort" or "merge""#, r#""sort" or "merge""#),
        (r#"description: "Reads C:\data""#, r"Reads C:\data"),
        ("description: 'It's tidy'", "It's tidy"),
        ("description: `tidy` sorts", "`tidy` sorts"),
        ("description: **Always** use it", "**Always** use it"),
        ("description: [beta] Tidies", "[beta] Tidies"),
        ("description: @notes: see #12", "@notes: see #12"),
        ("description: >\n\tTidies\n\tnotes.", "Tidies notes."),
        ("description:Tidies.", "Tidies."),
        ("description：整理笔记", "整理笔记"),
        (" description: Tidies.", "Tidies."),
    ] {
        let rest = "allowed-tools:\n  - Read\nlicense: 'MIT'";
        let (skill, _home) = tidy(fenced(&format!("name: tidy\n{yaml}\n{rest}")));
        assert_eq!((skill.name(), skill.description()), ("tidy", description), "{yaml}");
        assert_eq!(skill.allowed_tools(), ["Read"], "{yaml}");
        assert_eq!(skill.license(), Some("MIT"), "{yaml}");
        assert!(skill.extra_fields().is_empty(), "{yaml}");
        assert_warns(&skill, "not valid YAML");
    }
}

#[test]
fn the_warning_gives_the_line_of_the_file() {
    let (skill, _home) = tidy(format!("\n<!-- x -->\n{}", fenced("name: tidy\ndescription: a: b")));
    assert_warns(&skill, "line 5:");
}

#[test]
fn a_bad_line_in_metadata_costs_no_other_entry() {
    let yaml = "name: tidy\ndescription: Tidies.\nmetadata:\n  note: see: this\n  version: '2'";
    let (skill, _home) = tidy(fenced(yaml));
    assert_eq!((&*skill.metadata()["note"], &*skill.metadata()["version"]), ("see: this", "2"));
}

#[test]
fn metadata_indented_with_tabs_and_spaces_keeps_every_entry() {
    for entries in ["\ta: 1\n\tb: 2", "\ta: 1\n  b: 2", "  a: 1\n\tb: 2", "  a: 1\n   b: 2"] {
        let (skill, _home) = tidy(fenced(&format!("name: tidy\nmetadata:\n{entries}")));
        assert_eq!(serde_json::json!(skill.metadata()), serde_json::json!({"a": "1", "b": "2"}));
    }
}

#[test]
fn syntax_that_was_meant_stays_out_of_the_description() {
    for written in ["Tidies. # to do", "!!str Tidies.", "&text Tidies.\nsummary: *text"] {
        let (skill, _home) = tidy(fenced(&format!("name: tidy\ndescription: {written}")));
        assert_eq!(skill.description(), "Tidies.", "{written}");
    }
}

#[test]
fn text_that_yaml_takes_for_syntax_is_kept_and_pointed_out() {
    for (written, warning) in [
        ("Posts to #general daily", "starts a comment"),
        ("!important do it", "first word"),
        ("&more stuff", "first word"),
        (r#""Use C:\new\tools""#, "single quotes"),
        (r#""Use C:\new""#, "single quotes"),
        (r#""Finds \bword""#, "single quotes"),
    ] {
        for other in ["license: MIT", "license: not: YAML"] {
            let (skill, _home) =
                tidy(fenced(&format!("name: tidy\ndescription: {written}\n{other}")));
            assert_eq!(skill.description(), written.trim_matches('"'));
            assert_warns(&skill, warning);
        }
    }
    for written in ["'!important'", r"'C:\new\tools'", r#""C:\\new""#, r#""One.\nTwo.""#] {
        let (skill, _home) = tidy(fenced(&format!("name: tidy\ndescription: {written}")));
        assert_eq!(skill.warnings(), [""; 0], "{written}");
    }
}

#[test]
fn brackets_in_a_hint_stay_text() {
    for hint in ["[file]", "[file] [style]", "<file> [--all]"] {
        let (skill, _home) = tidy(fenced(&format!("name: tidy\nargument-hint: {hint}")));
        assert_eq!(skill.extra_fields()["argument-hint"], hint);
    }
}

#[test]
fn optional_fields_load_in_any_shape() {
    for tools in [
        " Read, Bash(git diff:*)",
        " Read Bash(git diff:*)",
        "\n- Read\n- Bash(git diff:*)",
        " [Read, \"Bash(git diff:*)\"]",
        " [Read, Bash(git diff:*)]",
    ] {
        let (skill, _home) = tidy(fenced(&format!(
            "name: tidy\ndescription: Tidies notes.\nallowed-tools:{tools}\nmetadata:\n  \
             version: 1.10\n  tags: [notes, text]\n  vendor:\n    description: Not this one."
        )));
        assert_eq!(skill.description(), "Tidies notes.");
        assert_eq!(skill.allowed_tools(), ["Read", "Bash(git diff:*)"], "{tools}");
        let metadata: Vec<_> = skill.metadata().iter().map(|(k, v)| format!("{k}={v}")).collect();
        let expected = ["tags=[notes, text]", "vendor=description: Not this one.", "version=1.10"];
        assert_eq!(metadata, expected);
    }
}

#[test]
fn keys_in_another_case_or_given_twice_load_with_a_warning() {
    let (skill, _home) =
        tidy(fenced("Name: tidy\ndescription: One.\ndescription: Two.\nallowed_tools: Read"));
    assert_eq!((skill.description(), skill.allowed_tools()), ("Two.", &["Read".to_owned()][..]));
    assert_warns(&skill, "`Name` was read as `name`");
    assert_warns(&skill, "`description` is given twice");
}

#[test]
fn the_body_keeps_its_rules() {
    let (skill, _home) = tidy("---\nname: tidy\n---\nOne.\n\n---\n\nTwo.\n");
    assert_eq!(skill.read_body().unwrap(), "One.\n\n---\n\nTwo.");
}

#[test]
fn a_file_may_end_at_its_closing_fence() {
    let (skill, _home) = tidy("---\nname: tidy\ndescription: Tidies notes.\n---");
    assert_eq!((skill.description(), &*skill.read_body().unwrap()), ("Tidies notes.", ""));
}

#[test]
fn a_name_unlike_the_folders_wins_and_lengths_count_characters() {
    let file = |length| fenced(&format!("name: tidy-notes\ndescription: {}", "字".repeat(length)));
    let (skill, home) = tidy(file(400));
    assert_eq!((skill.name(), skill.dir()), ("tidy-notes", Some(&*home.path("tidy"))));
    assert_eq!(skill.warnings(), [r#"the name "tidy-notes" differs from its folder's, "tidy""#]);
    assert_warns(&tidy(file(1025)).0, "1025 characters");
}

#[test]
fn a_missing_name_is_the_folders_and_a_missing_description_is_empty() {
    for file in ["Steps.\n", "---\n---\nSteps.", &fenced("name:\ndescription: ''"), &fenced("a: b")]
    {
        let (skill, _home) = tidy(file);
        assert_eq!((skill.name(), skill.description()), ("tidy", ""), "{file}");
        assert_eq!(skill.read_body().unwrap(), "Steps.");
        assert_warns(&skill, "the folder's name is used");
        assert_warns(&skill, "`description` is missing");
    }
}

#[test]
fn what_is_beyond_rescue_is_skipped_with_the_cause() {
    for (file, cause) in [
        ("---\nname: tidy\ndescription: Tidies notes.", "unclosed"),
        ("---\nname: tidy\ndescription: Tidies.\n\n# Title\n\nOne.\n\n---\nTwo.", "not valid YAML"),
        (&fenced("name: [unclosed\ndescription: Tidies."), "not valid YAML"),
        (&fenced("name: [a, b]"), "`name` is a list"),
        (&fenced("- one\n- two"), "not a YAML mapping"),
        (&fenced("Just a sentence."), "not a YAML mapping"),
        ("", "empty"),
    ] {
        let skip = skipped(file);
        assert_eq!(skip.reason(), SkipReason::MalformedFrontmatter, "{file}");
        assert_has(skip.detail(), cause);
    }
}

#[test]
fn front_matter_over_a_budget_is_skipped_with_that_reason() {
    let mut bomb = "name: tidy\na0: &a0 [lol, lol, lol, lol, lol, lol]".to_owned();
    for level in 1..12 {
        bomb += &format!("\na{level}: &a{level} [{}]", format!("*a{},", level - 1).repeat(6));
    }
    for (yaml, cause) in [
        (bomb, "alias budget"),
        (format!("a: &a x\nb: [{}]", "*a,".repeat(101)), "alias budget"),
        (format!("description: {}", "x".repeat(65_536)), "size limit of 65536"),
        (format!("a: {}{}", "[".repeat(40), "]".repeat(40)), "deeper than 32"),
        (format!("a: b: c\nd:\n  {}x", "- ".repeat(20_000)), "deeper than 32"),
    ] {
        let skip = skipped(fenced(&yaml));
        assert_eq!(skip.reason(), SkipReason::MalformedFrontmatter);
        assert_has(skip.detail(), cause);
    }
    tidy(fenced(&format!("a: &a x\nb: [{}]", "*a,".repeat(100))));
}

#[test]
fn a_file_that_is_not_text_or_is_huge_is_unreadable() {
    for (file, cause) in
        [(b"PK\x03\x04\0\0\0\x08".to_vec(), "binary"), (vec![b'x'; 5 << 20], "size limit")]
    {
        let skip = skipped(file);
        assert_eq!(skip.reason(), SkipReason::Unreadable);
        assert_has(skip.detail(), cause);
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn any_file_loads_or_is_reported(
        pieces in prop::collection::vec(prop::sample::select(&[
            "name: ", "description: ", "metadata:", "allowed-tools: ", "<<: ", "a", "字", "é: ", ": ",
            "\n", "\n", "\n  ", "\r", "\t", "\u{a0}", " ", "- ", "? ", "[", "]", "{", "}", ",", "\"", "'",
            "|", ">-", "&a ", "*a", "!t ", " #", "---", "...", "%", "\u{feff}", "<!--",
        ][..]), 0..24),
    ) {
        let home = Home::new();
        let skills = home.write("tidy/SKILL.md", fenced(&pieces.concat())).load();
        prop_assert_eq!(skills.skills().len() + skills.inventory().skipped().len(), 1);
        for skill in skills.skills() {
            prop_assert!(skills.get(skill.name()).is_ok());
            prop_assert!(skill.read_body().unwrap().ends_with("Steps."));
        }
    }
}
