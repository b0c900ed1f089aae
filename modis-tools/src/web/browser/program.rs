//! Finds Chromium, and starts it with the two pipes that steer it.

use std::path::{Path, PathBuf};
use std::{env, io};

use tokio::process::{ChildStdin, ChildStdout};

use crate::process::{Child, Command};

const NAMES: [&str; 9] = [
    "chrome",
    "chrome-browser",
    "google-chrome-stable",
    "google-chrome",
    "chromium",
    "chromium-browser",
    "msedge",
    "microsoft-edge",
    "microsoft-edge-stable",
];

/// Where installers put one that is not on `PATH`.
const PLACES: [&str; 5] = [
    "/opt/google/chrome/chrome",
    "/opt/chromium.org/chromium/chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];
const WINDOWS_FOLDERS: [&str; 3] = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"];
const WINDOWS_PLACES: [&str; 2] =
    [r"Google\Chrome\Application\chrome.exe", r"Microsoft\Edge\Application\msedge.exe"];

/// The file of the host's program, or else of the first that is installed.
pub(super) fn find(chosen: Option<&Path>) -> Option<PathBuf> {
    let file_of = |program: PathBuf| Command::new(program).locate().ok().filter(|it| it.is_file());
    if let Some(program) = chosen {
        return file_of(program.to_owned());
    }
    let on_windows = WINDOWS_PLACES.into_iter().flat_map(|place| {
        let folders = WINDOWS_FOLDERS.into_iter().filter_map(env::var_os);
        folders.map(move |folder| Path::new(&folder).join(place))
    });
    let usual = NAMES.into_iter().chain(PLACES).map(PathBuf::from).chain(on_windows);
    env::var_os("CHROME").map(PathBuf::from).into_iter().chain(usual).find_map(file_of)
}

/// The pipe that takes commands, and the one that answers them.
pub(super) type Pipes = (ChildStdin, ChildStdout);

/// Runs `program` as `prepare` says. All that it prints goes to the child's `stderr`.
#[cfg(unix)]
pub(super) fn spawn(
    program: &Path,
    prepare: impl FnOnce(Command) -> Command,
) -> io::Result<(Child, Pipes)> {
    // Chromium expects the pipes as descriptors 3 and 4.
    let rewire = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#;
    let shell = Command::new("/bin/sh").with_args(["-c", rewire]).with_args([program]);
    let mut child = prepare(shell).spawn()?;
    let pipes = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((child, pipes))
}

/// Runs `program` as `prepare` says. It is told which of its inherited handles are the pipes.
#[cfg(windows)]
#[allow(unsafe_code, reason = "std has no way to let a child inherit a handle")]
pub(super) fn spawn(
    program: &Path,
    prepare: impl FnOnce(Command) -> Command,
) -> io::Result<(Child, Pipes)> {
    use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};

    const HANDLE_FLAG_INHERIT: u32 = 1;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }

    let ((their_input, input), (output, their_output)) = (io::pipe()?, io::pipe()?);
    let theirs = [their_input.as_raw_handle(), their_output.as_raw_handle()];
    for handle in theirs {
        // SAFETY: the handle is open until this function returns, and only its flags change.
        if unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) } == 0 {
            return Err(io::Error::last_os_error());
        }
    }
    let flag = format!("--remote-debugging-io-pipes={},{}", theirs[0].addr(), theirs[1].addr());
    let child = prepare(Command::new(program).with_args([flag])).spawn()?;
    let input = ChildStdin::from_std(OwnedHandle::from(input).into())?;
    Ok((child, (input, ChildStdout::from_std(OwnedHandle::from(output).into())?)))
}
