//! Links a release build statically on Linux with glibc.
//!
//! A hook is a new process for every tool call, and loading and relocating shared libraries takes
//! longer than all of its own work. Cargo has no setting for this that `cargo install` heeds, hence
//! the linker flags. They are tried on a small program first; `RULEKEEP_LINK=dynamic` turns them off.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The standard library names these, and a linker script of each name leads to the static archives.
const LIBRARIES: &[&str] = &["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];

const PROBE: &str = "fn main() {
    assert!(std::thread::spawn(|| std::panic::resume_unwind(Box::new(()))).join().is_err());
}";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=RULEKEEP_LINK");
    println!("cargo::rustc-check-cfg=cfg(static_glibc)");
    let setting = |name| env::var(name).unwrap_or_default();
    let wanted = setting("PROFILE") == "release"
        && setting("TARGET") == setting("HOST")
        && setting("TARGET").ends_with("-linux-gnu")
        && !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
        && setting("RULEKEEP_LINK") != "dynamic";
    if !wanted {
        return Ok(());
    }
    let folder = PathBuf::from(setting("OUT_DIR"));
    for name in LIBRARIES {
        let own = if *name == "gcc_s" { "gcc" } else { name };
        let script = format!("GROUP(-l:lib{own}.a -l:libc.a -l:libgcc.a -l:libgcc_eh.a)\n");
        fs::write(folder.join(format!("lib{name}.so")), script)?;
    }
    let flags = ["-static".into(), "-no-pie".into(), format!("-L{}", folder.display())];
    if links_and_runs(&setting("RUSTC"), &folder, &flags).unwrap_or(false) {
        println!("cargo::rustc-cfg=static_glibc");
        flags.iter().for_each(|flag| println!("cargo::rustc-link-arg-bins={flag}"));
    }
    Ok(())
}

fn links_and_runs(rustc: &str, folder: &Path, flags: &[String]) -> io::Result<bool> {
    fs::write(folder.join("probe.rs"), PROBE)?;
    let flags = flags.iter().map(|flag| format!("-Clink-arg={flag}"));
    let built = Command::new(rustc).current_dir(folder).arg("probe.rs").args(flags).output()?;
    Ok(built.status.success() && Command::new(folder.join("probe")).output()?.status.success())
}
