//! Links: the host's are followed, and a skill's own never lead out of it.

use std::path::Path;
use std::process::Command;

use modis_tools::skills::SkipReason;

use crate::home::{Home, assert_has, assert_warns, clean, names};
use crate::resources::Files;

#[test]
fn the_hosts_links_are_followed_and_a_dangling_one_is_reported() {
    let home = Home::new();
    home.write("../shared/tidy-v2/SKILL.md", clean("tidy"))
        .write("../shared/tidy-v2/notes.md", "Notes.")
        .write("../shared/sort.md", clean("sort"))
        .link("tidy", "../shared/tidy-v2")
        .link("sort/SKILL.md", "../../shared/sort.md")
        .link("gone", "../shared/missing")
        .link("lost/SKILL.md", "missing.md");
    let skills = home.load();
    assert_eq!(names(&skills), ["sort", "tidy"]);
    let (sort, tidy) = (skills.get("sort").unwrap(), skills.get("tidy").unwrap());
    assert_eq!(tidy.warnings(), [""; 0]);
    assert_eq!(Files::of(skills.clone(), "tidy").text("notes.md"), "Notes.");
    assert_eq!(sort.read_body().unwrap(), "Steps.");
    assert_eq!(Files::of(skills.clone(), "sort").paths(), [""; 0]);

    let skipped = skills.inventory().skipped().iter();
    let skipped: Vec<_> =
        skipped.map(|skip| (Path::new(skip.location()).into(), skip.reason())).collect();
    let expected = ["gone", "lost/SKILL.md"].map(|path| (home.path(path), SkipReason::Unreadable));
    assert_eq!(skipped, expected);
}

#[test]
fn cycles_end() {
    let home = Home::with_skills(&["tidy"]);
    home.link("again", ".").link("group/up", "..").link("alias", "tidy").link("tidy/itself", ".");
    let skill = home.only_skill();
    assert_eq!(skill.dir(), Some(&*home.path("tidy")));
    assert_eq!(Files::of(home.load(), "tidy").paths(), [""; 0]);

    let skills = home.link("a", "b").link("b", "a").load();
    assert_eq!((names(&skills), skills.inventory().skipped().len()), (vec!["tidy"], 2));
}

#[test]
fn a_skills_links_stay_inside_it() {
    let home = Home::with_skills(&["tidy"]);
    home.write("../private/key.txt", "secret")
        .write("../private/SKILL.md", clean("private"))
        .write("tidy/docs/notes.md", "Notes.")
        .link("tidy/key.txt", "../../private/key.txt")
        .link("tidy/private", home.path("../private"))
        .link("tidy/relative.md", "docs/notes.md")
        .link("tidy/absolute.md", home.path("tidy/docs/notes.md"));
    let skill = home.only_skill();
    assert_warns(&skill, r#"the link "private""#);
    let files = Files::of(home.load(), "tidy");
    assert_eq!(files.paths(), ["absolute.md", "docs/notes.md", "relative.md"]);
    assert_eq!(files.text("relative.md"), "Notes.");
    assert_eq!(files.text("absolute.md"), "Notes.");
    for path in ["key.txt", "private/key.txt", "private/absent.txt"] {
        files.assert_denied(path);
    }
}

#[test]
fn a_folder_swapped_for_a_link_after_loading_is_refused() {
    let home = Home::with_skills(&["tidy"]);
    let files = Files::of(home.load(), "tidy");
    std::fs::remove_dir_all(home.path("tidy")).unwrap();
    home.write("../private/key.txt", "secret").link("tidy", "../private");
    assert_has(files.failure("key.txt"), "outside");
    assert!(!files.list().is_ok());
}

#[test]
fn a_pipe_is_never_opened() {
    let home = Home::with_skills(&["tidy"]);
    std::fs::create_dir(home.path("pipe")).unwrap();
    let pipes = [home.path("pipe/SKILL.md"), home.path("tidy/pipe")];
    assert!(Command::new("mkfifo").args(pipes).status().unwrap().success());
    let skills = home.load();
    assert_has(skills.inventory().skipped()[0].detail(), "not a regular file");
    assert_has(Files::of(skills, "tidy").failure("pipe"), "no resource");
}
