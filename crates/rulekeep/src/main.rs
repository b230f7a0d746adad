//! The `rulekeep` program.

fn main() {}
