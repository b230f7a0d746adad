//! Each kind of manifest parses without a panic.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    for name in [
        "Cargo.toml",
        "package.json",
        "pyproject.toml",
        "requirements.txt",
        "setup.cfg",
        "setup.py",
        "go.mod",
    ] {
        let _ = rulekeep_core::manifest::dependencies(name, text);
    }
});
