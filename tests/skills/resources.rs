//! Listing and reading a skill's other files.

use modis_tools::builtins::skills_group;
use modis_tools::skills::{SkillDef, SkillLoader, SkillRegistry};
use modis_tools::{ErrorKind, ToolCall, ToolRegistry, ToolResult};
use modis_tools_tests::seeded;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::home::{Home, assert_has, latin1, utf16};

const NO_LIMIT: usize = 1 << 30;

/// One skill's files, as the `skills.*` tools show them.
pub(crate) struct Files {
    registry: ToolRegistry,
    name: &'static str,
}

impl Files {
    pub(crate) fn of(skills: SkillRegistry, name: &'static str) -> Self {
        let mut registry = ToolRegistry::new();
        registry.include(skills_group(skills)).unwrap();
        Self { registry, name }
    }

    /// Those of a skill in memory, whose one file is `data`.
    pub(crate) fn with_data(content: impl Into<Vec<u8>>) -> Self {
        let definition = SkillDef::new("tidy", "").with_resource("data", content);
        Self::of(SkillLoader::new().with_skill(definition).load().unwrap(), "tidy")
    }

    pub(crate) fn call(&self, tool: &str, mut arguments: Value) -> ToolResult {
        arguments["name"] = self.name.into();
        self.registry.execute_tool_call_blocking(&ToolCall::new("1", tool, arguments.to_string()))
    }

    pub(crate) fn list(&self) -> ToolResult {
        self.call("skills.list_resources", json!({}))
    }

    pub(crate) fn paths(&self) -> Vec<String> {
        let listed = self.list().structured_content().unwrap();
        let path = |entry: &Value| entry["path"].as_str().unwrap().to_owned();
        listed.as_array().unwrap().iter().map(path).collect()
    }

    pub(crate) fn read(&self, path: &str, offset: u64) -> ToolResult {
        self.window(path, offset, NO_LIMIT)
    }

    fn window(&self, path: &str, offset: u64, limit: usize) -> ToolResult {
        self.call("skills.read_resource", json!({"path": path, "offset": offset, "limit": limit}))
    }

    pub(crate) fn text(&self, path: &str) -> String {
        self.joined_windows(path, NO_LIMIT)
    }

    fn joined_windows(&self, path: &str, limit: usize) -> String {
        let (mut text, mut offset) = (String::new(), 0);
        loop {
            let result = self.window(path, offset, limit);
            assert!(result.is_ok(), "{}", result.content());
            let Some(next) = result.metadata().get("nextOffset") else {
                return text + result.content();
            };
            text += result.content().rsplit_once("\n\n[Bytes").unwrap().0;
            offset = next.as_u64().unwrap();
        }
    }

    /// Why `path` cannot be read.
    #[track_caller]
    pub(crate) fn failure(&self, path: &str) -> String {
        self.read(path, 0).error().expect(path).message().to_owned()
    }

    #[track_caller]
    pub(crate) fn assert_denied(&self, path: &str) {
        let result = self.read(path, 0);
        let kind = result.error().map(|error| error.kind());
        assert_eq!(kind, Some(&ErrorKind::PolicyDenied), "{path}: {}", result.content());
    }
}

#[test]
fn resources_are_listed_by_path_and_read_exactly() {
    let home = Home::with_skills(&["tidy"]);
    home.write("tidy/scripts/run.sh", "echo \r\n\n")
        .write("tidy/a.md", "")
        .write("tidy/z.md", "Z")
        .write("tidy/.git/config", "token");
    let files = Files::of(home.load(), "tidy");
    assert_eq!(files.paths(), ["a.md", "scripts/run.sh", "z.md"]);
    assert_eq!(files.text("a.md"), "");
    let absolute = home.path("tidy/scripts/run.sh").display().to_string();
    for path in ["scripts/run.sh", "./scripts/run.sh", r"scripts\run.sh", &absolute] {
        assert_eq!(files.text(path), "echo \r\n\n", "{path}");
    }
}

#[test]
fn a_name_with_separate_accents_is_found() {
    let home = Home::with_skills(&["tidy"]);
    home.write("tidy/cafe\u{301}.md", "Menu");
    assert_eq!(Files::of(home.load(), "tidy").text("café.md"), "Menu");
}

#[test]
fn nothing_outside_the_skill_is_a_resource() {
    let home = Home::with_skills(&["tidy", "tidy-two"]);
    home.write("tidy-two/key.txt", "secret").write("tidy/.git/config", "token");
    let files = Files::of(home.load(), "tidy");
    let absolute = home.path("tidy-two/key.txt").display().to_string();
    let long = "a/".repeat(3000);
    for path in
        ["../tidy-two/key.txt", "a/../../x", "..", &absolute, "SKILL.md", ".git/config", &long]
    {
        files.assert_denied(path);
    }
    for path in ["", "a\0b", r"..\tidy-two\key.txt"] {
        assert!(!files.read(path, 0).is_ok(), "{path}");
    }
}

#[test]
fn an_unknown_resource_names_the_nearest() {
    let home = Home::with_skills(&["tidy"]);
    home.write("tidy/assets/a.txt", "").write("tidy/references/forms.md", "");
    let files = Files::of(home.load(), "tidy");
    for path in ["references/form.md", "forms.md", "references"] {
        assert_has(files.failure(path), "Did you mean `references/forms.md`");
    }
}

#[test]
fn a_window_of_a_huge_file_is_bounded_and_ends_with_a_line() {
    let home = Home::with_skills(&["tidy"]);
    home.write("tidy/big.log", "a line of the log\n".repeat(10_000));
    let file = std::fs::File::options().write(true).open(home.path("tidy/big.log")).unwrap();
    file.set_len(1 << 30).unwrap();
    let files = Files::of(home.load(), "tidy");
    let first = files.read("big.log", 0);
    assert_eq!(
        json!(first.metadata()),
        json!({"nextOffset": 65_536 / 18 * 18, "sizeBytes": 1 << 30})
    );
    assert_has(files.read("big.log", u64::MAX).content(), "past the end");
}

#[test]
fn an_offset_inside_a_character_moves_to_the_next() {
    assert_eq!(Files::with_data("字符").read("data", 1).content(), "符");
}

#[test]
fn text_that_is_not_utf8_is_refused_with_the_cause() {
    assert_has(Files::with_data(latin1("Le café est prêt.")).failure("data"), "not valid UTF-8");
}

#[test]
fn binary_files_and_huge_images_are_refused_with_the_cause() {
    let huge_image = [&b"\x89PNG\r\n\x1a\n"[..], &vec![0; 10 << 20]].concat();
    for (content, cause) in [(b"PK\x03\x04\0\0".to_vec(), "binary"), (huge_image, "over the limit")]
    {
        assert_has(Files::with_data(content).failure("data"), cause);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn windows_join_into_the_whole_text(original in "[a \né字😀]{0,80}", limit in 1..24_usize) {
        let marked = format!("\u{feff}{original}");
        for bytes in [
            original.clone().into_bytes(),
            marked.clone().into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ] {
            prop_assert_eq!(&Files::with_data(bytes).joined_windows("data", limit), &original);
        }
    }
}
