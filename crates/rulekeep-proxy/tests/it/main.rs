//! The proxy between a plain client and a scripted server, with a gate that refuses one word.
#![cfg(test)]

mod api;
mod conversations;
mod faults;
mod refusals;
mod rig;
