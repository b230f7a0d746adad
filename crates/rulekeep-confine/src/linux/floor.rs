//! Landlock: what the command may do when the broker does not step in.

use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::path::{Path, PathBuf};

use landlock::{
    ABI, AccessFs, AccessNet, BitFlags, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, Scope,
};
use rustix::fs::{OFlags, fcntl_getfl};

use crate::Plan;

const DEVICES: [&str; 9] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/shm",
];

/// What this kernel's Landlock holds.
#[derive(Default)]
pub struct Floor {
    pub files: bool,
    pub signals: bool,
    pub unix_sockets: bool,
}

/// The paths that need no judge, as they really are. One that holds a judged path is left to the judge.
pub fn free_paths(plan: &Plan, temp: &Path) -> Vec<PathBuf> {
    // A file that the user sent the output to can be opened again as `/dev/stdout`.
    let (stdout, stderr) = (io::stdout(), io::stderr());
    let outputs = [stdout.as_fd(), stderr.as_fd()].into_iter();
    let outputs = outputs
        .filter(|fd| fcntl_getfl(fd).is_ok_and(|flags| flags.intersects(OFlags::WRONLY | OFlags::RDWR)));
    let outputs = outputs.map(|fd| PathBuf::from(format!("/proc/self/fd/{}", fd.as_raw_fd())));
    let paths = DEVICES.iter().map(PathBuf::from).chain(outputs).chain(plan.free.iter().cloned());
    let paths = paths.filter_map(|path| path.canonicalize().ok());
    paths
        .filter(|path| !plan.judged.iter().any(|judged| judged.starts_with(path)))
        .chain([temp.to_owned()])
        .collect()
}

/// Takes away every right to write, except on the free paths and, with no broker, the judged ones.
pub fn restrict(free: &[PathBuf], judged: &[PathBuf], brokered: bool, network: bool) -> io::Result<Floor> {
    let version = super::sys::landlock_version();
    // Earlier versions refuse renames between folders, or let a file be truncated.
    if version < ABI::V3 as i64 {
        return Ok(Floor::default());
    }
    apply(free, judged, brokered, network).map_err(io::Error::other)?;
    Ok(Floor { files: true, signals: version >= ABI::V6 as i64, unix_sockets: version >= ABI::V9 as i64 })
}

fn apply(free: &[PathBuf], judged: &[PathBuf], brokered: bool, network: bool) -> Result<(), RulesetError> {
    let all = AccessFs::from_write(ABI::V3) | AccessFs::ResolveUnix;
    let write = all & !(AccessFs::MakeBlock | AccessFs::MakeChar);
    let mut ruleset =
        Ruleset::default().handle_access(all)?.scope(Scope::Signal | Scope::AbstractUnixSocket)?;
    if network && brokered {
        ruleset = ruleset.handle_access(AccessNet::ConnectTcp)?;
    }
    let on_judged: BitFlags<AccessFs> = if brokered { AccessFs::ResolveUnix.into() } else { write };
    let grants = free.iter().map(|path| (path, write)).chain(judged.iter().map(|path| (path, on_judged)));
    let rules =
        grants.filter_map(|(path, access)| Some(Ok(PathBeneath::new(PathFd::new(path).ok()?, access))));
    ruleset.create()?.add_rules::<_, _, _, RulesetError>(rules)?.restrict_self().map(drop)
}
