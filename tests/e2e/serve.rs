//! `serve`.

mod compiling;
#[cfg(target_os = "linux")]
mod large_plugin;
mod logs;
#[cfg(target_os = "linux")]
mod memory;
mod overload;
mod protocol;
mod replicas;
mod shutdown;
mod stalls;
mod startup;

use std::io::{ErrorKind, Read};

use capiwasm_protocol::API_VERSION;

use crate::serving::{ENDLESS, config, marker};
use crate::support::{Folder, Guest};

/// The plugins `good`, and `stuck`, which never returns.
fn good_and_stuck() -> Folder {
    let folder = Folder::new();
    folder
        .write("good.wasm", marker(1))
        .write("stuck.wasm", Guest::new("(loop (br 0))").build());
    folder.write(
        "capiwasm.yaml",
        config(&["good", &format!("stuck, {ENDLESS}")]),
    );
    folder
}

fn head(handler: &str, timeout: &str, length: usize) -> String {
    format!(
        "POST /{API_VERSION}/generatepatches/{handler}?timeout={timeout} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    )
}

/// Reads until the server closes the connection.
fn until_closed(mut connection: impl Read) -> String {
    let mut bytes = Vec::new();
    if let Err(error) = connection.read_to_end(&mut bytes) {
        assert_ne!(
            error.kind(),
            ErrorKind::WouldBlock,
            "the connection stays open"
        );
    }
    String::from_utf8_lossy(&bytes).into()
}
