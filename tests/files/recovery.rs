//! A patch that a kill cut short is whole or undone at the next start.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use modis_tools::builtins::coding_group;
use modis_tools::process::ShellPolicy;
use modis_tools::{ToolCall, ToolRegistry};

use crate::project::{Project, patch};

const FILES: usize = 400;

fn start(root: &Path) -> ToolRegistry {
    let mut registry = ToolRegistry::new();
    registry.include(coding_group(ShellPolicy::workspace(root).unwrap())).unwrap();
    registry
}

/// Kills another process once its patch has come as far as `is_reached`.
fn cut_short(is_reached: impl Fn(&Project) -> bool) -> Project {
    let project = Project::with("b-gone", "old\n");
    (0..FILES).for_each(|number| _ = project.put(&format!("f{number:03}"), "old\n"));
    let mut host = Command::new(env::current_exe().unwrap());
    host.args(["--exact", std::thread::current().name().unwrap()]).stdout(Stdio::null());
    let mut host = host.env("ROOT_TO_PATCH", &project.root).spawn().unwrap();
    while !is_reached(&project) && host.try_wait().unwrap().is_none() {}
    host.kill().unwrap();
    host.wait().unwrap();
    project
}

fn holding(project: &Project, text: &str) -> usize {
    project.snapshot().into_values().filter(|it| it.as_deref() == Some(text.as_bytes())).count()
}

#[test]
fn the_next_start_leaves_all_or_nothing_and_keeps_later_work() {
    if let Some(root) = env::var_os("ROOT_TO_PATCH") {
        let update = |number| format!("\n*** Update File: f{number:03}\n@@\n-old\n+new");
        let updates: String = (0..FILES).map(update).collect();
        let sections = format!("*** Add File: a/added\n+new\n*** Delete File: b-gone{updates}");
        let call = ToolCall::from_value("1", "apply_patch", &patch(&sections));
        return assert!(start(root.as_ref()).execute_tool_call_blocking(&call).is_ok());
    }
    let is_staging = |project: &Project| project.root.join("a").exists();
    let is_swapping = |project: &Project| project.text("f001") == "new\n";
    let is_tidying = |project: &Project| project.text(&format!("f{}", FILES - 1)) == "new\n";
    for is_reached in [is_staging, is_swapping, is_tidying] {
        let project = cut_short(is_reached);
        project.put("f000", "the user's own\n");
        start(&project.root);

        assert_eq!(project.text("f000"), "the user's own\n");
        let is_whole = project.root.join("a").exists();
        let counts = [holding(&project, "old\n"), holding(&project, "new\n")];
        assert_eq!(counts, if is_whole { [0, FILES] } else { [FILES, 0] });
        assert_eq!(fs::read_dir(&project.root).unwrap().count(), FILES + 1);
    }
}
