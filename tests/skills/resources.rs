//! Listing and reading a skill's other files.

use modis_tools::skills::{ResourceContent, Skill, SkillDef, SkillError, SkillLoader, TextWindow};
use modis_tools_tests::seeded;
use proptest::prelude::*;

use crate::home::{Home, assert_has, latin1, utf16};

pub(crate) fn paths(skill: &Skill) -> Vec<String> {
    skill.resources().unwrap().iter().map(|resource| resource.path().to_owned()).collect()
}

pub(crate) fn text(skill: &Skill, path: &str) -> String {
    joined_windows(skill, path, usize::MAX)
}

fn window(skill: &Skill, path: &str, offset: u64, limit: usize) -> TextWindow {
    match skill.read_resource(path, offset, limit).unwrap() {
        ResourceContent::Text(window) => window,
        other => panic!("not text: {other:?}"),
    }
}

fn joined_windows(skill: &Skill, path: &str, limit: usize) -> String {
    let first = window(skill, path, 0, limit);
    let next = |last: &TextWindow| Some(window(skill, path, last.next_offset()?, limit));
    std::iter::successors(Some(first), next).map(|window| window.text().to_owned()).collect()
}

fn with_resource(content: impl Into<Vec<u8>>) -> Skill {
    let definition = SkillDef::new("tidy", "").with_resource("data", content);
    SkillLoader::new().with_skill(definition).load().unwrap().skills()[0].clone()
}

#[test]
fn resources_are_listed_by_path_and_read_exactly() {
    let home = Home::with_skills(&["tidy"]);
    home.write("tidy/scripts/run.sh", "echo \r\n\n")
        .write("tidy/a.md", "")
        .write("tidy/z.md", "Z")
        .write("tidy/.git/config", "token");
    let skill = home.only_skill();
    assert_eq!(paths(&skill), ["a.md", "scripts/run.sh", "z.md"]);
    assert_eq!(text(&skill, "a.md"), "");
    let absolute = home.path("tidy/scripts/run.sh").display().to_string();
    for path in ["scripts/run.sh", "./scripts/run.sh", r"scripts\run.sh", &absolute] {
        assert_eq!(text(&skill, path), "echo \r\n\n", "{path}");
    }
}

#[test]
fn a_name_with_separate_accents_is_found() {
    let home = Home::with_skills(&["tidy"]);
    assert_eq!(text(&home.write("tidy/cafe\u{301}.md", "Menu").only_skill(), "café.md"), "Menu");
}

#[test]
fn nothing_outside_the_skill_is_a_resource() {
    let home = Home::with_skills(&["tidy", "tidy-two"]);
    home.write("tidy-two/key.txt", "secret").write("tidy/.git/config", "token");
    let skills = home.load();
    let skill = skills.get("tidy").unwrap();
    let absolute = home.path("tidy-two/key.txt").display().to_string();
    let long = "a/".repeat(3000);
    for path in
        ["../tidy-two/key.txt", "a/../../x", "..", &absolute, "SKILL.md", ".git/config", &long]
    {
        let error = skill.read_resource(path, 0, 100).unwrap_err();
        assert!(matches!(error, SkillError::Refused { .. }), "{path}: {error}");
    }
    for path in ["", "a\0b", r"..\tidy-two\key.txt"] {
        assert!(skill.read_resource(path, 0, 100).is_err(), "{path}");
    }
}

#[test]
fn an_unknown_resource_names_the_nearest() {
    let home = Home::with_skills(&["tidy"]);
    let skill =
        home.write("tidy/assets/a.txt", "").write("tidy/references/forms.md", "").only_skill();
    for path in ["references/form.md", "forms.md", "references"] {
        assert_has(
            skill.read_resource(path, 0, 9).unwrap_err(),
            "Did you mean `references/forms.md`",
        );
    }
}

#[test]
fn a_window_of_a_huge_file_is_bounded_and_ends_with_a_line() {
    let home = Home::with_skills(&["tidy"]);
    home.write("tidy/big.log", "a line of the log\n".repeat(10_000));
    let file = std::fs::File::options().write(true).open(home.path("tidy/big.log")).unwrap();
    file.set_len(1 << 30).unwrap();
    let skill = home.only_skill();
    let first = window(&skill, "big.log", 0, usize::MAX);
    assert_eq!((first.next_offset(), first.size_bytes()), (Some(65_536 / 18 * 18), 1 << 30));
    assert_has(skill.read_resource("big.log", u64::MAX, 9).unwrap_err(), "past the end");
}

#[test]
fn an_offset_inside_a_character_moves_to_the_next() {
    assert_eq!(window(&with_resource("字符"), "data", 1, 100).text(), "符");
}

#[test]
fn legacy_text_is_decoded_even_after_a_long_start_in_ascii() {
    let original = "plain\n".repeat(20_000) + &"Le café est déjà prêt à côté.\n".repeat(3000);
    assert!(text(&with_resource(latin1(&original)), "data") == original);
}

#[test]
fn binary_files_and_huge_images_are_refused_with_the_cause() {
    let huge_image = [&b"\x89PNG\r\n\x1a\n"[..], &vec![0; 10 << 20]].concat();
    for (content, cause) in [(b"PK\x03\x04\0\0".to_vec(), "binary"), (huge_image, "over the limit")]
    {
        assert_has(with_resource(content).read_resource("data", 0, 9).unwrap_err(), cause);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn windows_join_into_the_whole_text(original in "[a \né字😀]{0,80}", limit in 0..24_usize) {
        let marked = format!("\u{feff}{original}");
        for bytes in [
            original.clone().into_bytes(),
            marked.clone().into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ] {
            prop_assert_eq!(&joined_windows(&with_resource(bytes), "data", limit), &original);
        }
    }
}
