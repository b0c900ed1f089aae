//! Where skills come from, which of two wins, and what the inventory says.

use std::future::{pending, ready};

use modis_tools::skills::{SkillDef, SkillLoader, SkillRegistry, SkipReason};
use serde_json::json;

use crate::home::{Home, assert_has, clean, fenced, names};

#[test]
fn folders_are_searched_recursively() {
    let home = Home::with_skills(&["top"]);
    home.write("team/docs/deep/SKILL.md", clean("deep"))
        .write(".system/hidden/SKILL.md", clean("hidden"))
        .write("top/parts/inner/SKILL.md", clean("inner"))
        .write("top/references/skill.md", "A page about skills.")
        .write("node_modules/package/SKILL.md", clean("package"))
        .write("README.md", "Not a skill.");
    let skills = home.load();
    assert_eq!(names(&skills), ["deep", "hidden", "inner", "top"]);
    assert!(!skills.inventory().has_breaches(), "{}", skills.inventory());
}

#[test]
fn a_folder_may_itself_be_a_skill() {
    let home = Home::with_skills(&["tidy"]);
    home.write("tidy/notes/a.md", "");
    for path in ["tidy", "tidy/.", "tidy/notes/.."] {
        let skills = SkillRegistry::from_home(home.path(path)).unwrap();
        assert_eq!(skills.get("tidy").unwrap().warnings(), [""; 0], "{path}");
    }
}

#[test]
fn the_earlier_source_wins_then_the_shallower_then_the_first_by_path() {
    let (first, second) = (Home::new(), Home::with_skills(&["tidy"]));
    for folder in ["a/b/tidy", "z/tidy", "m/tidy"] {
        first.write(&format!("{folder}/SKILL.md"), clean("tidy"));
    }
    let loader = first.loader().with_dir(second.root()).with_skill(SkillDef::new("tidy", ""));
    let skills = loader.load().unwrap();
    let winner = skills.get("tidy").unwrap();
    assert_eq!(winner.dir(), Some(&*first.path("m/tidy")));
    assert_eq!(skills.inventory().skipped().len(), 4);
    for skip in skills.inventory().skipped() {
        assert_eq!(skip.reason(), SkipReason::DuplicateName);
        assert_has(skip.detail(), &winner.location());
    }
}

#[test]
fn a_folder_given_twice_is_read_once() {
    let home = Home::with_skills(&["tidy"]);
    let skills = home.loader().with_dir(home.root()).with_dir(home.path("tidy"));
    assert_eq!(skills.load().unwrap().inventory().skipped(), []);
}

#[test]
fn a_missing_folder_is_an_error_unless_it_is_optional() {
    let home = Home::with_skills(&["tidy"]);
    for path in ["absent", "tidy/SKILL.md"] {
        let error = SkillRegistry::from_home(home.path(path)).unwrap_err();
        assert_has(&error, "cannot open the skills folder");
        assert_has(error, path);
    }
    let skills = home.loader().with_optional_dir(home.path("absent")).load().unwrap();
    assert_eq!(names(&skills), ["tidy"]);
    assert_has(&skills.inventory().warnings()[0], "absent");
}

#[test]
fn near_misses_are_reported() {
    let home = Home::new();
    home.write("tidy/SKILL.md.txt", clean("tidy"));
    let skills = home.load();
    assert_has(skills.inventory(), "SKILL.md.txt is not read");
    assert_has(skills.inventory(), "no SKILL.md was found");

    let skills = home.write(&format!("{}SKILL.md", "d/".repeat(33)), clean("d")).load();
    assert_has(skills.inventory().skipped()[0].detail(), "32 levels");
}

#[test]
fn filters_choose_skills_and_the_inventory_keeps_the_rest() {
    let home = Home::with_skills(&["merge", "sort", "tidy"]);
    for (loader, expected) in [
        (home.loader().allow_skills(["tidy", "sort"]), &["sort", "tidy"][..]),
        (home.loader().allow_skills([""; 0]), &[]),
        (home.loader().deny_skills(["sort"]), &["merge", "tidy"]),
        (home.loader().deny_skills(["sort"]).allow_skills(["sort", "tidy"]), &["tidy"]),
        (home.loader().deny_skills([""; 0]), &["merge", "sort", "tidy"]),
    ] {
        let skills = loader.load().unwrap();
        assert_eq!(names(&skills), expected);
        assert_eq!(skills.inventory().disabled().len(), 3 - expected.len());
        assert_eq!(skills.get("sort").is_ok(), expected.contains(&"sort"));
    }
    let skills = home.loader().allow_skills(["tidyy"]).load().unwrap();
    assert_has(
        &skills.inventory().warnings()[0],
        r#""tidyy", which is no skill. Did you mean `tidy`?"#,
    );
}

#[tokio::test(start_paused = true)]
async fn a_provider_that_fails_or_hangs_stops_nothing() {
    let provided = vec![SkillDef::new("sort", "Sort."), SkillDef::new(" ", "No name.")];
    let loader = SkillLoader::new()
        .with_provider(ready(Err("the database is down")))
        .await
        .with_provider(pending::<Result<_, String>>())
        .await
        .with_provider(ready(Ok::<_, String>(provided)))
        .await;
    let skills = loader.load().unwrap();
    assert_eq!(skills.get("sort").unwrap().read_body().unwrap(), "Sort.");
    let [failed, hung, nameless] = skills.inventory().skipped() else { panic!("{skills:?}") };
    assert_has(failed, "(unreadable): the provider failed: the database is down");
    assert_has(hung, "no answer in 30s");
    assert_eq!(nameless.reason(), SkipReason::MissingName);
}

#[test]
fn bodies_are_read_when_asked_for() {
    let home = Home::with_skills(&["tidy"]);
    let skill = home.only_skill();
    home.write("tidy/SKILL.md", clean("tidy") + "More.");
    assert_eq!(skill.read_body().unwrap(), "Steps.\nMore.");
    std::fs::remove_file(home.path("tidy/SKILL.md")).unwrap();
    assert_has(skill.read().unwrap_err(), "SKILL.md");
}

#[test]
fn the_inventory_serializes_and_displays() {
    let home = Home::new();
    home.write("bad/SKILL.md", "---\n")
        .write("tidy/SKILL.md", fenced("license: &red \"Red \\e[31m\\ntext\"\ndescription: *red"));
    let location = |name| home.path(name).join("SKILL.md").display().to_string();
    let (bad, tidy) = (location("bad"), location("tidy"));
    let warning = "`name` is missing or empty, so the folder's name is used";
    let detail = "the front matter is unclosed: no `---` line ends it";
    let skills = home.load();
    assert_eq!(
        json!(skills.inventory()),
        json!({
            "skills": [{
                "name": "tidy", "description": "Red \u{1b}[31m\ntext", "license": "Red \u{1b}[31m\ntext",
                "location": tidy, "warnings": [warning],
            }],
            "skipped": [{"location": bad, "reason": "malformed-frontmatter", "detail": detail}],
            "disabled": [],
            "warnings": [],
        })
    );
    assert_eq!(
        skills.inventory().to_string(),
        format!(
            "tidy  {tidy}\n    Red [31m text\n    warning: {warning}\n\
             skipped: {bad} (malformed-frontmatter): {detail}\n\
             1 loaded (1 with warnings), 1 skipped"
        )
    );
}
