//! Patches parse without a panic, and read the same with Windows line ends.
#![no_main]

use rulekeep_shell::patch;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (parsed, intents) = (patch::parse(text), patch::apply_patch(text, "/r".as_ref()));
    if !text.contains('\r') {
        let text = text.replace('\n', "\r\n");
        assert_eq!(patch::parse(&text), parsed);
        assert_eq!(patch::apply_patch(&text, "/r".as_ref()), intents);
    }
});
