//! A server that may still be compiling.

use std::fs::{self, File};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{PATIENCE, Server};
use crate::support::Folder;

const STDOUT: &str = "serve.out";

/// The component, made large by a custom section of 8 MiB. It compiles as quickly as before.
pub fn large(component: Vec<u8>) -> Vec<u8> {
    [component, vec![0, 0x80, 0x80, 0x80, 4], vec![0; 8 << 20]].concat()
}

impl Server {
    /// Returns as soon as it answers calls. Its cache is the folder `cache`.
    pub fn starting(folder: &Folder, arguments: &[&str]) -> Self {
        let log = folder.path().join("serve.log");
        let mut process = folder
            .command(&["serve", "--listen=127.0.0.1:0", "--log-format=json"])
            .args(arguments)
            .env("CAPIWASM_CACHE_DIR", "cache")
            .env("TMPDIR", folder.path())
            .stdout(File::create(folder.path().join(STDOUT)).unwrap())
            .stderr(File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let started = Instant::now();
        loop {
            let text = fs::read_to_string(&log).unwrap();
            if let Some(addresses) = text.lines().find_map(addresses) {
                return Self::at(addresses, process, folder);
            }
            if started.elapsed() > PATIENCE || process.try_wait().unwrap().is_some() {
                _ = process.kill();
                _ = process.wait();
                panic!("it did not start:\n{text}");
            }
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// Whether the server that is [`starting`](Self::starting) there has said that it is ready.
    pub fn has_printed(folder: &Folder) -> bool {
        folder.path().join(STDOUT).metadata().unwrap().len() > 0
    }

    /// What is resident now, in the server and its child processes.
    #[cfg(target_os = "linux")]
    pub fn memory_with_compilers_mib(&self) -> u64 {
        let id = self.process.id();
        let processes = fs::read_dir("/proc").unwrap().flatten();
        let statuses = processes
            .filter_map(|process| fs::read_to_string(process.path().join("status")).ok())
            .filter(|status| status.contains(&format!("Pid:\t{id}\n")));
        let kibibytes = statuses.filter_map(|status| {
            let (_, rest) = status.split_once("VmRSS:")?;
            rest.split_whitespace().next()?.parse::<u64>().ok()
        });
        kibibytes.sum::<u64>() >> 10
    }
}

/// The line that the server will print, from the entry of its log that has the same addresses.
fn addresses(line: &str) -> Option<Value> {
    let entry: Value = serde_json::from_str(line).ok()?;
    Some(json!({
        "url": format!("https://{}", entry["listen"].as_str()?),
        "healthUrl": format!("http://{}", entry["health"].as_str()?),
        "caFile": entry["ca"],
    }))
}
