//! Tests of the text check and of memory entries.

mod hidden;
mod markup;
mod memory;
mod phrases;
mod properties;

use rulekeep_text::{Class, Mode, check};

fn class(text: &str) -> Option<Class> {
    check(text, Mode::Normal).err().map(|problem| problem.class)
}
