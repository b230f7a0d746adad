//! A host's transcript is imported or refused without a panic.
#![no_main]

use rulekeep_core::policy::Policy;
use rulekeep_report::import::{Importer, Search};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = std::env::temp_dir().join(format!("rulekeep-fuzz-{}", std::process::id()));
    let (file, runs) = (folder.join("session-1.jsonl"), folder.join("runs"));
    std::fs::create_dir_all(&runs).unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut search = Search { everywhere: true, roots: vec![folder.clone()], ..Search::default() };
    for mut found in search.look_in(&file) {
        (found.cwd, found.root) = (folder.clone(), folder.clone());
        let _ = Importer { policy: &Policy::default(), runs: &runs, home: None }.import(&found);
    }
    std::fs::remove_dir_all(&folder).unwrap();
});
