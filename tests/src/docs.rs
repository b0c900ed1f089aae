//! Compiles the Rust samples of the README and of every page under `docs/`, and runs those that can run.
//!
//! The guide's samples build on each other, so `tests/guide` compiles and runs those.

macro_rules! pages {
    ($($name:ident = $file:literal),* $(,)?) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../docs/", $file))]
            mod $name {}
        )*

        #[test]
        fn every_page_is_compiled_and_in_the_readme() {
            let readme = include_str!("../../README.md");
            for page in std::fs::read_dir("../docs").unwrap() {
                let name = page.unwrap().file_name().into_string().unwrap();
                assert!(["guide.md", $($file),*].contains(&name.as_str()), "{name} is not listed here");
                assert!(readme.contains(&format!("(docs/{name})")), "{name} is not in the README");
            }
        }
    };
}

#[test]
fn every_link_leads_somewhere() {
    use std::fs::{read_dir, read_to_string};

    let slug = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
    };
    let pages = read_dir("../docs").unwrap().map(|page| page.unwrap().path());
    let mut broken = Vec::new();
    for page in pages.chain(["../README.md".into(), "../CHANGELOG.md".into()]) {
        let text = read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let text = read_to_string(&target).unwrap_or_default();
            let has_anchor = text.lines().any(|it| it.starts_with('#') && slug(it) == anchor);
            if !target.exists() || !anchor.is_empty() && !has_anchor {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
mod readme {}

pages! {
    a2a = "a2a.md",
    adapters = "adapters.md",
    agents = "agents.md",
    architecture = "architecture.md",
    arguments = "arguments.md",
    ask = "ask.md",
    browser = "browser.md",
    command = "command.md",
    development = "development.md",
    dialects = "dialects.md",
    executor = "executor.md",
    files = "files.md",
    http = "http.md",
    media = "media.md",
    media_styles = "media-styles.md",
    mcp = "mcp.md",
    models = "models.md",
    performance = "performance.md",
    python = "python.md",
    research = "research.md",
    resuming = "resuming.md",
    scripts = "scripts.md",
    security = "security.md",
    shell_policies = "shell-policies.md",
    shell = "shell.md",
    skills = "skills.md",
    suspension = "suspension.md",
    teams = "teams.md",
    tool_search = "tool-search.md",
    toolkit = "toolkit.md",
    tools = "tools.md",
    web = "web.md",
}
