//! The program as users run it, in scratch repositories with real git and bash.
#![cfg(test)]

mod support;

mod briefs;
mod chat_rules;
mod check;
mod close_calls;
mod deviations;
mod docs;
mod faults;
mod formats;
mod help;
mod import;
mod install;
mod journal;
mod lab;
mod manual;
mod mcp;
mod memory;
mod patches;
mod promises;
mod proxy;
mod pull_request;
mod questions;
mod rule_model;
mod rule_words;
mod run;
mod saved_runs;
mod scan;
mod shell_cases;
mod staging;
mod story;
mod task;
mod whose_change;
