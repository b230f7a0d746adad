//! The program as users run it, in scratch repositories with real git and bash.
#![cfg(test)]

mod support;

mod help;
