//! Any command is read without a panic, into steps that refer only to earlier ones.
#![no_main]

mod board;

libfuzzer_sys::fuzz_target!(|command: &str| board::read(command));
