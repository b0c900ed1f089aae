//! Each mistake in `ui/` gives the one error that stands beside it.
//! After a change, `TRYBUILD=overwrite` rewrites those files; read the difference.

#[test]
fn each_mistake_gives_its_error() {
    trybuild::TestCases::new().compile_fail("ui/*.rs");
}

#[test]
fn each_mistake_gives_only_one() {
    let files = std::fs::read_dir("ui").unwrap().map(|entry| entry.unwrap().path());
    let outputs: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|e| e == "stderr")).collect();
    assert!(outputs.len() >= 25);
    for path in outputs {
        let output = std::fs::read_to_string(&path).unwrap();
        let reports =
            output.lines().filter(|line| line.starts_with("error") || line.starts_with("warning"));
        assert_eq!(reports.count(), 1, "{}", path.display());
    }
}
