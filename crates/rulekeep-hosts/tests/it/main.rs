//! The adapters against payloads captured from the real hosts.
#![cfg(test)]

mod adapters;
mod tools;
