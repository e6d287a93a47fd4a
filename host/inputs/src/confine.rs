//! What Linux adds to the confinement of a program.
//!
//! Its files already name nothing remote and nothing outside their folder. This guards against a
//! way around that which we do not know, as far as the kernel has Landlock.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread;

use capiwasm_manifest::real_path;
use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    path_beneath_rules,
};
use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::program::TIME_LIMIT;

const MAX_MEMORY: u64 = 4 << 30;

/// Where a program's loader, libraries and interpreter are.
const SYSTEM: [&str; 6] = [
    "/bin",
    "/etc/ld.so.cache",
    "/lib",
    "/lib64",
    "/nix/store",
    "/usr",
];

/// Starts a program that can open no TCP connection, and no file but the system's and those in `folder`.
pub fn spawn(mut command: Command, folder: &Path) -> io::Result<Child> {
    let program = real_path(command.get_program());
    let folder = folder.to_owned();
    // Landlock binds the calling thread for good, and the processes that it starts.
    let starter = thread::Builder::new().spawn(move || {
        restrict_this_thread(program, &folder).map_err(io::Error::other)?;
        command.spawn()
    })?;
    let child = starter
        .join()
        .map_err(|_| io::Error::other("its thread failed"))??;
    // The limit on processor time ends a program that outlives us.
    let seconds = 4 * TIME_LIMIT.as_secs();
    for (resource, limit) in [(Resource::Data, MAX_MEMORY), (Resource::Cpu, seconds)] {
        let limit = Rlimit {
            current: Some(limit),
            maximum: Some(limit),
        };
        // It fails only if the program has ended, or already has a lower limit.
        _ = prlimit(Some(Pid::from_child(&child)), resource, limit);
    }
    Ok(child)
}

fn restrict_this_thread(program: PathBuf, folder: &Path) -> Result<(), RulesetError> {
    let abi = ABI::V4;
    let readable = SYSTEM.map(PathBuf::from).into_iter().chain([program]);
    let writable = [folder, Path::new("/dev/null")];
    Ruleset::default()
        .handle_access(AccessFs::from_all(abi))?
        .handle_access(AccessNet::from_all(abi))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(abi)))?
        .add_rules(path_beneath_rules(writable, AccessFs::from_all(abi)))?
        .restrict_self()
        .map(drop)
}
