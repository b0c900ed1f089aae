//! Each stated limit, at its edge and just past it.

use std::fs;
use std::time::Duration;

use modis_tools::ToolRegistry;
use modis_tools::builtins::{skill_tool, skills_group};
use modis_tools::skills::{SkillDef, SkillLoader};
use modis_tools_tests::call;
use serde_json::json;
use tempfile::TempDir;

use crate::home::{Home, assert_has, clean, fenced, names, skipped, tidy};
use crate::resources::Files;

/// Checks that the file of size `most` loads, and that the next is skipped for `cause`.
#[track_caller]
fn assert_edge(file: impl Fn(usize) -> String, most: usize, cause: &str) {
    assert_eq!(tidy(file(most)).0.name(), "tidy");
    assert_has(skipped(file(most + 1)).detail(), cause);
}

#[test]
fn front_matter_has_at_most_64_kib_and_32_levels() {
    let long = |bytes| fenced(&format!("a: {}", "x".repeat(bytes - "a: \n".len())));
    assert_edge(long, 65_536, "size limit of 65536");
    let deep = |levels| fenced(&format!("a: {}{}", "[".repeat(levels), "]".repeat(levels)));
    assert_edge(deep, 32, "deeper than 32");
}

#[test]
fn there_are_at_most_100_aliases_which_stand_for_64_kib() {
    let many = |count| fenced(&format!("a: &a x\nb: [{}]", "*a,".repeat(count)));
    assert_edge(many, 100, "alias budget");
    let wide = |bytes| fenced(&format!("a: &a {}\nb: [{}]", "x".repeat(bytes), "*a,".repeat(64)));
    assert_edge(wide, 1024, "alias budget");
}

#[test]
fn a_skill_file_has_at_most_4_mib() {
    let file = |bytes| clean("tidy") + &"x".repeat(bytes - clean("tidy").len());
    assert_edge(file, 4 << 20, "size limit of 4194304");
}

#[test]
fn skills_are_found_and_resources_listed_32_levels_deep() {
    let home = Home::with_skills(&["tidy"]);
    let (near, far) = ("d/".repeat(32), "d/".repeat(33));
    home.write(&format!("{near}SKILL.md"), clean("near"))
        .write(&format!("{far}SKILL.md"), clean("far"))
        .write(&format!("tidy/{near}a"), "")
        .write(&format!("tidy/{far}a"), "Deep.");
    let skills = home.load();
    assert_eq!(names(&skills), ["near", "tidy"]);
    assert_has(skills.inventory().skipped()[0].detail(), "more than 32 levels");

    let files = Files::of(skills, "tidy");
    assert_eq!(files.paths(), [format!("{near}a")]);
    assert_eq!(files.text(&format!("{far}a")), "Deep.");
}

#[test]
fn a_search_visits_100_000_folders_and_a_listing_as_many_entries() {
    // So many folders take far longer on a disk than in memory.
    let scratch = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
    let root = scratch.path();
    fs::write(root.join("SKILL.md"), clean("tidy")).unwrap();
    let add = |number: usize| fs::create_dir(root.join(number.to_string())).unwrap();
    let load = || SkillLoader::new().with_dir(root).load().unwrap();
    (0..10_000).for_each(add);
    let skills = load();
    assert_eq!(skills.inventory().skipped(), []);
    let files = Files::of(skills, "tidy");
    assert!(files.list().is_ok());

    // With the skill's own folder for the search, or its SKILL.md for the listing, that is one over.
    (10_000..100_000).for_each(add);
    let skills = load();
    assert_eq!(names(&skills), ["tidy"]);
    assert_has(skills.inventory().skipped()[0].detail(), "limit of 100000 folders");
    assert_has(files.list().content(), "over 100000 entries");
}

#[tokio::test(start_paused = true)]
async fn a_provider_has_thirty_seconds() {
    for (millis, expected) in [(29_999, &["tidy"][..]), (30_001, &[])] {
        let provider = async {
            tokio::time::sleep(Duration::from_millis(millis)).await;
            Ok::<_, String>(vec![SkillDef::new("tidy", "")])
        };
        let skills = SkillLoader::new().with_provider(provider).await.load().unwrap();
        assert_eq!(names(&skills), expected);
        assert_eq!(skills.inventory().skipped().len(), 1 - expected.len());
    }
}

#[test]
fn a_window_spans_64_kib_of_utf8_and_32_of_utf16() {
    for (start, most) in [("café ".into(), 65_536), (b"\xFF\xFE".to_vec(), 32_770)] {
        let next_offset = |size| {
            let mut bytes: Vec<u8> = start.clone();
            bytes.resize(size, b'x');
            Files::with_data(bytes).read("data", 0).metadata().get("nextOffset").cloned()
        };
        assert_eq!((next_offset(most), next_offset(most + 1)), (None, Some(json!(most))));
    }
    for (size, next) in [(65_536, None), (65_537, Some(&json!(65_536)))] {
        let skills = SkillLoader::new().with_skill(SkillDef::new("tidy", "x".repeat(size))).load();
        let result = Files::of(skills.unwrap(), "tidy").call("skills.read", json!({}));
        assert_eq!(result.metadata().get("nextOffset"), next);
    }
}

#[tokio::test]
async fn a_page_of_a_listing_has_96_kib() {
    let list = async |padding: usize| {
        let first = SkillDef::new("a", "").with_description("x".repeat(padding));
        let skills = SkillLoader::new().with_skill(first).with_skill(SkillDef::new("b", ""));
        let mut registry = ToolRegistry::new();
        registry.include(skills_group(skills.load().unwrap())).unwrap();
        call(&registry, "skills.list", "").await
    };
    // The opening bracket is not counted.
    let room = 96 * 1024 + 1 - list(0).await.content().len();
    assert_eq!(list(room).await.metadata().get("nextOffset"), None);
    assert_eq!(list(room + 1).await.metadata()["nextOffset"], 1);
}

#[test]
fn an_image_has_at_most_10_mib() {
    let image = |size| {
        let mut bytes = vec![0; size];
        bytes[..8].copy_from_slice(b"\x89PNG\r\n\x1a\n");
        Files::with_data(bytes)
    };
    assert_eq!(image(10 << 20).read("data", 0).content(), "data (image/png, 10485760 bytes)");
    assert_has(image((10 << 20) + 1).failure("data"), "over the limit of 10485760");
}

#[test]
fn a_resources_path_has_at_most_4096_bytes() {
    let path = "x".repeat(4096);
    let skill = SkillDef::new("tidy", "").with_resource(&path, "Found.");
    let files = Files::of(SkillLoader::new().with_skill(skill).load().unwrap(), "tidy");
    assert_eq!(files.text(&path), "Found.");
    assert_has(files.failure(&(path + "x")), "over 4096 bytes");
}

#[test]
fn a_report_shows_96_characters_of_a_description() {
    for (length, ending) in [(96, "\n"), (97, "…\n")] {
        let skill = SkillDef::new("tidy", "").with_description("é".repeat(length));
        let skills = SkillLoader::new().with_skill(skill).load().unwrap();
        assert_has(skills.inventory(), &format!("    {}{ending}", "é".repeat(96)));
    }
}

#[tokio::test]
async fn the_single_tools_result_is_cut_by_the_executor() {
    for (size, is_whole) in [(100_000, true), (128 * 1024, false)] {
        let body = "x".repeat(size);
        let skills = SkillLoader::new().with_skill(SkillDef::new("tidy", &body)).load().unwrap();
        let mut registry = ToolRegistry::new();
        registry.include(skill_tool(skills)).unwrap();
        let result = call(&registry, "skill", json!({"name": "tidy"})).await;
        assert!(result.is_ok());
        assert_eq!(result.content().contains(&body), is_whole);
    }
}
