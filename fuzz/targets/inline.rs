//! The same for the small languages inside commands, with the quoting out of the fuzzer's way.
#![no_main]

mod board;

libfuzzer_sys::fuzz_target!(|code: &str| {
    let quoted = rulekeep_core::command::quote(code);
    for program in ["python -c", "node -e", "perl -pi -e", "ruby -e", "sed -i", "awk", "grep -rE"] {
        board::read(&format!("echo $({program} {quoted} README.md)"));
    }
});
