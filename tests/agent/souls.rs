//! System prompts from files.

use std::fs;

use modis_tools::ToolRegistry;
use modis_tools::agent::{Agent, ScriptedModel, compose_soul};

use crate::support::assert_contains;

#[test]
fn a_folders_files_are_joined_in_order_however_they_were_saved() {
    let folder = tempfile::tempdir().unwrap();
    let utf16: Vec<u8> = "\u{feff}Likes tea ☕".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join("MEMORY.md"), utf16).unwrap();
    fs::write(folder.path().join("SOUL.md"), "\u{feff}\nBe kind.\r\n").unwrap();
    fs::write(folder.path().join("README.md"), "Not a part.").unwrap();
    let soul = compose_soul(folder.path()).unwrap();
    assert_eq!(soul.text(), "## SOUL.md\n\nBe kind.\n\n## MEMORY.md\n\nLikes tea ☕");
    assert_eq!(soul.files(), ["SOUL.md", "MEMORY.md"]);
}

#[test]
fn a_long_file_is_cut_between_characters_with_a_note() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("SOUL.md"), "☕".repeat(1 << 20)).unwrap();
    let soul = compose_soul(folder.path()).unwrap();
    assert!(soul.text().ends_with("☕\n\n[The rest of this file, past 2 MiB, is left out.]"));
    assert_eq!(soul.text().matches('☕').count(), (2 << 20) / 3);
}

#[test]
fn what_cannot_be_read_is_named() {
    let folder = tempfile::tempdir().unwrap();
    assert_contains(compose_soul(folder.path().join("missing")).unwrap_err(), "missing");
    assert_contains(compose_soul(folder.path()).unwrap_err(), "has none of AGENTS.md, SOUL.md");
    fs::write(folder.path().join("USER.md"), b"\x89PNG\0").unwrap();
    assert_contains(compose_soul(folder.path()).unwrap_err(), "USER.md: it is binary");
    assert_contains(Agent::new("a", "").with_soul_file(folder.path()).unwrap_err(), "not a file");
}

#[tokio::test]
async fn a_soul_file_is_the_system_prompt() {
    let (file, model) =
        (tempfile::NamedTempFile::new().unwrap(), ScriptedModel::new().says("Arr."));
    fs::write(&file, "Be a pirate.\n").unwrap();
    let agent = Agent::new("a", "").with_model(model.clone()).with_soul_file(&file).unwrap();
    agent.run("Hello", &ToolRegistry::new()).await.unwrap();
    assert_eq!(model.requests()[0]["system"], "Be a pirate.");
}

#[test]
fn a_file_from_windows_reads_like_any_other() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("SOUL.md");
    fs::write(&file, b"Run the caf\xe9.").unwrap();
    assert!(compose_soul(folder.path()).unwrap_err().to_string().contains("not valid UTF-8"));
    fs::write(&file, "\u{feff}Run the café.\r\nSay “hello”.\r\n").unwrap();
    let soul = compose_soul(folder.path()).unwrap();
    assert_eq!(soul.text(), "## SOUL.md\n\nRun the café.\nSay “hello”.");
}
