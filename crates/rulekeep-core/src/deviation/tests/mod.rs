mod detectors;
mod judging;
mod words;

use crate::effect::{FileEffect, Op, Texts};

fn edit(path: &str, before: &str, after: &str) -> FileEffect {
    let op = match (before, after) {
        ("", _) => Op::Create,
        (_, "") => Op::Delete,
        _ => Op::Modify,
    };
    FileEffect {
        texts: Some(Texts { before: before.into(), after: after.into() }),
        ..FileEffect::new(op, path)
    }
}

fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}
