//! The patch parser never panics, invents no path, and reads CRLF as it reads LF.
#![no_main]

use libfuzzer_sys::fuzz_target;
use modis_tools::files::Patch;

fuzz_target!(|text: &str| {
    check(text);
    // Random text seldom gets past the markers.
    check(&format!("*** Begin Patch\n{text}\n*** End Patch"));
    check(&format!("*** Begin Patch\n*** Update File: a\n{text}\n*** End Patch"));
});

fn check(text: &str) {
    let parsed = text.parse::<Patch>();
    if let Ok(patch) = &parsed {
        assert!(patch.paths().next().is_some());
        assert!(patch.paths().all(|path| !path.is_empty() && text.contains(path)));
    }
    if !text.contains('\r') {
        assert_eq!(parsed, text.replace('\n', "\r\n").parse::<Patch>());
    }
}
