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
