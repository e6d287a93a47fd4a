//! Long work shows progress on a terminal, and none in a pipe.

use std::ffi::{CStr, c_char, c_int};
use std::fs::File;
use std::io::Read;
use std::net::TcpListener;
use std::os::fd::AsRawFd;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};

use crate::support::Folder;

/// A terminal's screen, and the end of it that a program writes to.
#[allow(unsafe_code)]
fn terminal() -> (File, File) {
    unsafe extern "C" {
        safe fn grantpt(screen: c_int) -> c_int;
        safe fn unlockpt(screen: c_int) -> c_int;
        safe fn ptsname(screen: c_int) -> *const c_char;
    }
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let screen = rustix::fs::open("/dev/ptmx", flags, Mode::empty()).unwrap();
    assert_eq!(grantpt(screen.as_raw_fd()), 0);
    assert_eq!(unlockpt(screen.as_raw_fd()), 0);
    // SAFETY: `ptsname` gives a C string for an unlocked terminal, and no other test calls it.
    let name = unsafe { CStr::from_ptr(ptsname(screen.as_raw_fd())) };
    let program_end = rustix::fs::open(name, flags, Mode::empty()).unwrap();
    (screen.into(), program_end.into())
}

/// Starts a pull from a registry that never answers. It fails when the registry is dropped.
fn pull(folder: &Folder, stderr: impl Into<Stdio>) -> (TcpListener, Child) {
    let registry = TcpListener::bind("127.0.0.1:0").unwrap();
    let source = format!("oci://{}/slow:1", registry.local_addr().unwrap());
    let mut command = folder.command(&["inspect", &source]);
    command.env("TERM", "xterm").stderr(stderr);
    (registry, command.spawn().unwrap())
}

#[test]
fn a_slow_pull_is_shown_only_on_a_terminal() {
    let folder = Folder::new();
    let (silent_registry, piped) = pull(&folder, Stdio::piped());
    let connection = silent_registry.accept().unwrap();

    let (mut screen, program_end) = terminal();
    let (registry, mut on_terminal) = pull(&folder, program_end);
    let mut shown = Vec::new();
    while !String::from_utf8_lossy(&shown).contains("Pulling oci://127.0.0.1") {
        let mut more = [0; 256];
        let length = screen.read(&mut more).expect("it ends without progress");
        shown.extend(&more[..length]);
    }
    drop(registry);
    // On Linux, reading a terminal that nobody holds any more is an error.
    _ = screen.read_to_end(&mut shown);
    on_terminal.wait().unwrap();
    let shown = String::from_utf8_lossy(&shown);
    let (_, last_line) = shown.rsplit_once("\x1b[2K").expect("the line is erased");
    assert!(last_line.contains("cannot be pulled"), "{shown:?}");
    assert!(!last_line.contains("Pulling"), "{shown:?}");

    // This one has by now waited longer than the other.
    sleep(Duration::from_millis(100));
    drop((connection, silent_registry));
    let stderr = String::from_utf8(piped.wait_with_output().unwrap().stderr).unwrap();
    assert!(stderr.starts_with("error"), "{stderr:?}");
    assert!(!stderr.contains("Pulling"), "{stderr:?}");
}
