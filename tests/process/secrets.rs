//! Env files stay closed, and keys stay out of results.

use std::fs;
use std::os::unix::fs::symlink;

use modis_tools::builtins::webfetch_tool;
use modis_tools::process::{Sandbox, ShellPolicy};
use modis_tools::web::Fetcher;
use serde_json::json;

use crate::support::{
    Outcome, Project, Tools, has_namespaces, in_own_process, this_test_again, write_script,
};

const ENV: &str = "\u{FEFF}API_KEY=dummy-one # the first\r\nexport DB_PASSWORD = \"dummy two\"\n\
    # OLD_TOKEN='dummy-three'\nURL=postgres://me:dummy-four@db/x\nSECRET=\"dummy-five\ndummy-six\"\n";

#[tokio::test]
async fn env_files_are_closed_at_any_depth_but_samples_are_not() {
    let project = Project::new();
    project.put(".env", ENV).put(".env.example", "API_KEY=sample\n").put("venv/.env/a", "open");
    project.put("vault.txt", ENV);
    symlink("../vault.txt", project.root.join("src/.env")).unwrap();
    for policy in [project.workspace(), project.readonly().allow_commands(["sh"])] {
        let tools = Tools::new(policy);
        tools.words("pwd").await.stdout();
        project.put("api/deep/.env.local", &ENV.replace("one", "late"));
        for path in [".env", "api/deep/.env.local", "src/.env"] {
            let result = tools.argv(&["sh", "-c", &format!("cat {path}")]).await;
            assert!(!result.stdout().contains("dummy"), "{}", result.content());
            assert!(tools.call("read", json!({"path": path})).await.denial().contains("env files"));
        }
        let found = tools.call("grep", json!({"pattern": "API_KEY", "include": ".env*"})).await;
        assert_eq!(found.text(), ".env.example:1:API_KEY=sample");
        assert_eq!(
            tools.words("cat .env.example venv/.env/a").await.stdout(),
            "API_KEY=sample\nopen"
        );
        fs::remove_dir_all(project.root.join("api")).unwrap();
    }
    let tools = Tools::new(project.workspace());
    tools.refusal("echo more >> .env").await;
    tools.refusal("rm .env").await;
    assert_eq!(project.read(".env"), ENV);
    if has_namespaces() {
        assert_eq!(tools.cmd("rev .env | grep -c ymmud || :").await.stdout(), "0\n");
    }
}

#[tokio::test]
async fn the_env_files_of_direnv_and_docker_are_as_closed() {
    let project = Project::new();
    let closed = [".envrc", ".envrc.local", "prod.env", "deploy/DB.ENV"];
    let open = [".envrc.example", "example.env", "app.env.js", "go.env", "env"];
    for path in closed {
        project.put(path, ENV);
    }
    for path in open {
        project.put(path, "A=open\n");
    }
    let tools = Tools::new(project.workspace());
    for path in closed {
        assert!(tools.call("read", json!({"path": path})).await.denial().contains("env files"));
        assert!(!tools.cmd(&format!("cat {path}")).await.stdout().contains("dummy"), "{path}");
    }
    for path in open {
        assert_eq!(tools.call("read", json!({"path": path})).await.text(), "A=open\n");
    }
    let added = tools.cmd("git add -A && git ls-files '*env*'").await.stdout();
    assert_eq!(added, ".envrc.example\napp.env.js\nenv\nexample.env\ngo.env\n");
    let unconfined = Tools::new(project.readonly().with_sandbox(Sandbox::Off));
    assert_eq!(unconfined.bash("rg -l --hidden 'dummy|A=open' | wc -l").await.text(), "2\n");
}

#[tokio::test]
async fn the_host_can_open_one_env_file_or_all() {
    let project = Project::new();
    project.put(".env", "A_KEY=dummy-a\n").put(".env.test", "B_KEY=dummy-b\n");
    let one = Tools::new(project.workspace().allow_read(project.root.join(".env.test")).unwrap());
    assert_eq!(one.cmd("cat .env*").await.stdout().matches("dummy").count(), 1);
    one.call("read", json!({"path": ".env.test"})).await.text();
    let all = Tools::new(project.workspace().with_env_files(true));
    assert_eq!(all.cmd("cat .env*").await.stdout().matches("dummy").count(), 2);
    all.call("read", json!({"path": ".env"})).await.text();
}

#[tokio::test]
async fn a_commit_neither_adds_nor_empties_an_env_file() {
    let project = Project::new();
    project.put(".env.test", "MODE=test\n").git("add .env.test");
    project.put(".env", ENV).put("new.txt", "");
    let tools = Tools::new(project.workspace());
    let commit = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm all
        git clean -fdq; git ls-files '.env*' new.txt; git show HEAD:.env.test";
    assert_eq!(tools.cmd(commit).await.stdout(), ".env.test\nnew.txt\nMODE=test\n");
    assert_eq!(project.read(".env"), ENV);
}

#[tokio::test]
async fn the_keys_of_this_process_reach_no_result_and_are_not_overwritten() {
    if !in_own_process(|test| _ = test.env("SOME_API_KEY", "dummy-held-key")) {
        return;
    }
    let project = Project::new();
    project.put("settings.py", "key = 'dummy-held-key'\n");
    for policy in
        [project.workspace(), ShellPolicy::trusted_local().with_root(&project.root).unwrap()]
    {
        let tools = Tools::new(policy);
        for result in [
            tools.bash("cat settings.py; exit 1").await,
            tools.python("print(open('settings.py').read())").await,
            tools.shell(json!({"cmd": "cat settings.py", "max_output_chars": 17})).await,
            tools.call("read", json!({"path": "settings.py"})).await,
            tools.call("grep", json!({"pattern": "key = "})).await,
            tools
                .call(
                    "edit",
                    json!({"path": "settings.py", "oldString": "key = 'du_", "newString": ""}),
                )
                .await,
        ] {
            let text = result.content();
            assert!(text.contains("[redacted]") && !text.contains("dummy"), "{text}");
        }
        let rewrite = json!({"path": "settings.py", "content": "key = '[redacted]'\nmore = 1\n"});
        assert!(!tools.call("write", rewrite).await.is_ok());
        assert_eq!(project.read("settings.py"), "key = 'dummy-held-key'\n");
    }
}

#[tokio::test]
async fn a_line_that_is_shortened_shows_no_part_of_a_key() {
    if !in_own_process(|test| _ = test.env("SOME_API_KEY", "QQQQQQQQ-QQQQQQQQ")) {
        return;
    }
    let project = Project::new();
    let tools = Tools::new(project.workspace());
    let line = |before, after| {
        format!(
            "{}QQQQQQQQ-QQQQQQQQ{}needle{}",
            "x".repeat(before),
            "x".repeat(after),
            "x".repeat(900)
        )
    };
    project.put("read", &line(3990, 0)).put("grep", &line(900, 240)).put("edit", &line(290, 0));
    let miss = json!({"path": "edit", "oldString": "xxneedles", "newString": ""});
    for result in [
        tools.call("read", json!({"path": "read"})).await,
        tools.call("grep", json!({"pattern": "needle"})).await,
        tools.call("edit", miss).await,
    ] {
        let text = result.content();
        assert!(text.contains('…') && !text.contains('Q'), "{text}");
    }
}

#[tokio::test]
async fn an_env_file_in_utf16_is_as_closed() {
    let project = Project::new();
    let units = || "\u{FEFF}API_KEY=dummy-wide\n".encode_utf16();
    let tools = Tools::new(project.workspace());
    for bytes in [u16::to_be_bytes, u16::to_le_bytes] {
        fs::write(project.root.join(".env"), units().flat_map(bytes).collect::<Vec<_>>()).unwrap();
        assert!(!tools.cmd(r"tr -d '\000' < .env").await.stdout().contains("dummy"));
    }
}

#[tokio::test]
async fn a_denied_path_may_start_at_the_home() {
    if this_test_again().is_some() {
        let home = tempfile::tempdir().unwrap();
        fs::write(home.path().join("diary"), "").unwrap();
        in_own_process(|test| _ = test.env("HOME", home.path()));
        return;
    }
    let tools = Tools::new(ShellPolicy::workspace("~").unwrap().deny_path("~/diary"));
    tools.call("read", json!({"path": "diary"})).await.denial();
}

#[tokio::test]
async fn a_search_passes_over_env_files_even_without_a_sandbox() {
    let project = Project::new();
    project.put("src/.env.local", ENV).put(".hidden", "dummy\n");
    let tools = Tools::new(project.readonly().with_sandbox(Sandbox::Off));
    assert_eq!(tools.bash("rg -l --hidden -g '.[eh]*' dummy").await.text(), ".hidden\n");
    tools.bash("cat src/.env*").await.denial();
}

#[tokio::test]
async fn env_files_that_an_install_or_a_build_makes_stay_theirs_to_remove() {
    let project = Project::new();
    project.put(".env", ENV).put("api/.env.example", "A=1\n").put("node_modules/a/.env", "");
    let tools = Tools::new(project.workspace());
    tools.cmd("rm -r node_modules").await.stdout();
    if has_namespaces() {
        tools.cmd("mkdir out; cp .env out/; cp api/.env.example api/.env").await.stdout();
        assert_eq!(tools.cmd("rm -r out; cat api/.env").await.stdout(), "A=1\n");
        project.put("api/.env", "A=filled in\n");
        assert!(!tools.cmd("cat api/.env").await.stdout().contains("filled"));
    }
}

#[tokio::test]
async fn poppler_reads_and_writes_nothing_of_the_users() {
    let project = Project::new();
    let (secret, made) = (project.secret(), project.outside.join("made"));
    fs::create_dir(project.root.join("bin")).unwrap();
    write_script(&project.root.join("bin/pdfinfo"), "echo Pages: 1");
    let script = format!("cat {secret}; touch {}; echo ran", made.display());
    write_script(&project.root.join("bin/pdftotext"), &script);
    let path = format!("{}/bin:/usr/bin:/bin", project.root.display());
    if !in_own_process(|test| _ = test.env("PATH", path)) {
        return assert!(!made.exists());
    }
    let pdf = axum::routing::get(([("content-type", "application/pdf")], "%PDF-1.4"));
    let url = modis_tools_tests::serve(axum::Router::new().route("/", pdf)).await;
    let mut registry = modis_tools::ToolRegistry::new();
    registry.register(webfetch_tool(Fetcher::new().allow_host("127.0.0.1").unwrap())).unwrap();
    let text = modis_tools_tests::call(&registry, "webfetch", json!({"url": url})).await.text();
    assert!(text.contains("ran") && !text.contains("secret"), "{text}");
}
