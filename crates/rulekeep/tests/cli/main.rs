//! The program as users run it, in scratch repositories with real git and bash.
#![cfg(test)]

mod support;

mod help;
mod journal;
mod lab;
mod promises;
mod proxy;
mod questions;
mod story;
mod whose_change;
